//! The only way that text reaches the model.
//!
//! At each [`Moment`], every source makes its [`Offer`]s. [`inject`] fits them to the budgets, leaves out what the
//! model has already, renders the blocks, and records what was shown and why.

mod block;
mod budget;
pub mod notes;
mod offer;
mod preview;
mod receipt;
mod record;
mod sources;

use std::rc::Rc;

use anyhow::Result;

use crate::activity::event::CallEvent;
use crate::activity::seen::ObservedCall;
use crate::base::config::BudgetSettings;
use crate::briefing::instructions::Instructions;
use crate::context::{Memories, OpenSession, Wanted};
use crate::host::Host;
use crate::host::payload::Payload;
use crate::turn::record::Purpose;
use crate::turn::{Finished, ModelContext};
use block::Block;
use budget::Budget;
use offer::Offer;
pub use preview::{Preview, preview, rules_overflow};

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    Start,
    /// The host has replaced the conversation by a summary.
    Compacted,
    Prompt {
        text: &'a str,
        /// The turn on which a verdict is due.
        asks_about: Option<&'a Finished>,
        /// The user stopped the last turn, and may be saying why.
        asks_for_lesson: bool,
        /// The host has compacted the conversation, and sent no event since.
        follows_compaction: bool,
        /// The host gave no other chance to brief the model.
        stands_for_start: bool,
    },
    /// A subagent starts.
    Subagent {
        agent: &'a str,
    },
    /// A tool call has ended.
    Call {
        seen: &'a ObservedCall,
        call: &'a CallEvent,
    },
    /// The agent is stopping, and owes a verdict on this turn.
    Stop {
        owed: &'a Finished,
    },
}

#[derive(Default)]
pub struct Injection {
    pub text: Option<String>,
    /// For the person.
    pub notice: Option<String>,
}

/// A budget of the settings, which several blocks may share.
#[derive(Clone, Copy)]
enum Share {
    Briefing,
    Handoff,
    Prompt,
    Unlimited,
}

impl<'a> Moment<'a> {
    /// Its blocks, in the order in which they get room.
    fn blocks(self) -> &'static [(Purpose, Share)] {
        use Purpose::{Briefing, Drift, Fix, Handoff, Hold, Recall, Request, Rules, Shared};
        match self {
            Self::Start | Self::Compacted | Self::Prompt { stands_for_start: true, .. } => &[
                (Rules, Share::Briefing),
                (Handoff, Share::Handoff),
                (Request, Share::Prompt),
                (Briefing, Share::Briefing),
                (Shared, Share::Briefing),
                (Recall, Share::Prompt),
            ],
            Self::Prompt { .. } => &[
                (Rules, Share::Briefing),
                (Request, Share::Prompt),
                (Briefing, Share::Prompt),
                (Recall, Share::Prompt),
            ],
            Self::Subagent { .. } | Self::Call { .. } | Self::Stop { .. } => &[
                (Rules, Share::Briefing),
                (Briefing, Share::Briefing),
                (Shared, Share::Briefing),
                (Fix, Share::Unlimited),
                (Recall, Share::Prompt),
                (Drift, Share::Unlimited),
                (Hold, Share::Unlimited),
            ],
        }
    }

    /// Blocks that tie stand in the order in which they got room.
    fn position_of(self, purpose: Purpose) -> u8 {
        match (self, purpose) {
            (_, Purpose::Rules) | (Self::Prompt { .. }, Purpose::Handoff) => 0,
            (_, Purpose::Briefing | Purpose::Shared) => 1,
            _ => 2,
        }
    }

    /// The fingerprints of a failed call's errors, as one text.
    fn errors(self) -> String {
        if let Self::Call { seen, .. } = self { seen.error_keys().join(" ") } else { String::new() }
    }

    fn judged_turn(self) -> Option<&'a Finished> {
        match self {
            Self::Prompt { asks_about, .. } => asks_about,
            Self::Stop { owed } => Some(owed),
            _ => None,
        }
    }
}

/// What a source is given.
struct Occasion<'a, 'c> {
    session: &'a mut OpenSession<'c>,
    moment: Moment<'a>,
    /// Whether the agent may be asked to do anything. Finding out may read a file.
    may_ask: &'a dyn Fn() -> bool,
    memories: Option<Rc<Memories<'c>>>,
    /// What the host sends the model by itself.
    sent: Rc<Instructions<'a>>,
}

impl<'c> Occasion<'_, 'c> {
    /// Opened for the first source that asks, since most events need none.
    fn memories(&mut self) -> Result<Rc<Memories<'c>>> {
        if let Some(memories) = &self.memories {
            return Ok(Rc::clone(memories));
        }
        let (memories, errors) = (self.session.memories()?, self.moment.errors());
        let memories = match self.moment {
            Moment::Start | Moment::Compacted | Moment::Subagent { .. } => {
                memories.with_shared(Wanted::Standing(None))?
            }
            Moment::Prompt { text, stands_for_start: true, .. } => {
                memories.with_shared(Wanted::Standing(Some(text)))?
            }
            Moment::Prompt { text, .. } => memories.with_shared(Wanted::Matching(text))?,
            // A subagent's first call may stand in for its start.
            Moment::Call { seen, .. } if seen.agent.is_some() => {
                memories.with_shared(Wanted::Standing(Some(&errors)))?
            }
            Moment::Call { .. } if !errors.is_empty() => memories.with_shared(Wanted::Matching(&errors))?,
            Moment::Call { .. } | Moment::Stop { .. } => memories,
        };
        Ok(Rc::clone(self.memories.insert(Rc::new(memories))))
    }
}

/// All that the model is to be told at this moment, if anything. A source that fails does not silence the others.
pub fn inject(
    session: &mut OpenSession<'_>,
    host: &dyn Host,
    payload: &Payload,
    moment: Moment<'_>,
) -> Injection {
    let may_ask = &|| host.may_ask(payload);
    let sent = Rc::new(Instructions::new(host, &session.state.project_path));
    let mut occasion = Occasion { session, moment, may_ask, memories: None, sent };
    let mut offers: Vec<Offer> = Vec::new();
    for source in sources::ALL {
        let offered = source(&mut occasion);
        offers.extend(occasion.session.errors.tolerate(offered).unwrap_or_default());
    }
    // Only an event's first error is shown.
    if let Some(memories) = occasion.memories.as_ref().filter(|_| occasion.session.errors.is_empty()) {
        occasion.session.errors.tolerate(memories.report_failed_rebuild());
    }
    let rules = sources::rules::ids(&offers);
    let session = &occasion.session;
    let blocks = fit(moment, offers, host, &session.context.config.budget, &session.state.context);
    record::note(&mut occasion, &blocks);
    let notice = match moment {
        Moment::Start | Moment::Compacted | Moment::Prompt { .. } => sources::rules::overflow(rules, &blocks),
        _ => None,
    };
    let notice = notice.or_else(|| sources::shared::fault(&occasion));
    let receipt = receipt::of(&mut occasion, &blocks);
    Injection {
        text: joined(&blocks),
        notice: notice.or(occasion.session.errors.tolerate(receipt).flatten()),
    }
}

/// The blocks for which there is room, in the order in which they are to stand.
fn fit(
    moment: Moment<'_>,
    mut offers: Vec<Offer>,
    host: &dyn Host,
    settings: &BudgetSettings,
    model: &ModelContext,
) -> Vec<Block> {
    let mut left = [settings.briefing, settings.handoff, settings.prompt, usize::MAX];
    let (mut budget, mut blocks) = (Budget::new(&host.protocol()), Vec::new());
    for &(purpose, share) in moment.blocks() {
        budget.chars = left[share as usize];
        let offers = offers.extract_if(.., |offer| offer.purpose == purpose).collect();
        blocks.extend(block::fit(purpose, offers, &mut budget, model));
        left[share as usize] = budget.chars;
    }
    debug_assert!(offers.is_empty(), "this moment has no block for {:?}", offers[0].purpose);
    blocks.sort_by_key(|block| moment.position_of(block.purpose));
    blocks
}

fn joined(blocks: &[Block]) -> Option<String> {
    let texts: Vec<&str> = blocks.iter().map(|block| block.text.as_str()).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}
