//! The only way that text reaches the model.
//!
//! At each [`Moment`], every source makes its [`Offer`]s. [`inject`] fits them to the budgets, leaves out what the
//! model has already, renders the blocks, and records what was shown and why.

mod block;
mod budget;
pub mod notes;
mod offer;
mod record;
mod sources;

use std::rc::Rc;

use anyhow::Result;

use crate::activity::event::CallEvent;
use crate::activity::seen::ObservedCall;
use crate::base::config::BudgetSettings;
use crate::context::{Memories, OpenSession};
use crate::host::Host;
use crate::host::payload::Payload;
use crate::turn::record::Purpose;
use crate::turn::{Finished, SessionState};
use budget::Budget;
use offer::Offer;

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// A session starts, after this other one in the same project.
    Start { previous: Option<&'a SessionState> },
    /// The host has replaced the conversation by a summary.
    Compacted,
    Prompt {
        text: &'a str,
        /// The turn on which a verdict is due.
        asks_about: Option<&'a Finished>,
        /// The host has compacted the conversation, and sent no event since.
        follows_compaction: bool,
    },
    /// A tool call has ended.
    Call { seen: &'a ObservedCall, call: &'a CallEvent },
    /// The agent is stopping, and owes a verdict on this turn.
    Stop { owed: &'a Finished },
}

impl<'a> Moment<'a> {
    /// Each budget in characters, with the blocks that share it. Earlier blocks get room first.
    fn budgets(self, settings: &BudgetSettings) -> Vec<(usize, &'static [Purpose])> {
        use Purpose::{Briefing, Drift, Fix, Handoff, Hold, Recall, Request};
        match self {
            Self::Start { .. } | Self::Compacted => {
                vec![(settings.handoff, &[Handoff]), (settings.briefing, &[Briefing])]
            }
            Self::Prompt { .. } => {
                vec![(settings.handoff, &[Handoff]), (settings.prompt, &[Request, Briefing, Recall])]
            }
            Self::Call { .. } | Self::Stop { .. } => vec![(usize::MAX, &[Fix, Drift, Hold])],
        }
    }

    /// Blocks that tie stand in the order in which they got room.
    fn position_of(self, purpose: Purpose) -> u8 {
        match (self, purpose) {
            (Self::Prompt { .. }, Purpose::Handoff) => 0,
            (_, Purpose::Briefing) => 1,
            _ => 2,
        }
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
}

impl<'c> Occasion<'_, 'c> {
    /// Opened for the first source that asks, since most events need none.
    fn memories(&mut self) -> Result<Rc<Memories<'c>>> {
        if let Some(memories) = &self.memories {
            return Ok(Rc::clone(memories));
        }
        Ok(Rc::clone(self.memories.insert(Rc::new(self.session.memories()?))))
    }
}

/// All that the model is to be told at this moment, if anything. A source that fails does not silence the others.
pub fn inject(
    session: &mut OpenSession<'_>,
    host: &dyn Host,
    payload: &Payload,
    moment: Moment<'_>,
) -> Option<String> {
    let may_ask = &|| host.may_ask(payload);
    let mut occasion = Occasion { session, moment, may_ask, memories: None };
    let mut offers: Vec<Offer> = Vec::new();
    for source in sources::ALL {
        let offered = source(&mut occasion);
        offers.extend(occasion.session.errors.tolerate(offered).unwrap_or_default());
    }
    let (mut budget, mut blocks) = (Budget::new(&host.protocol()), Vec::new());
    for (chars, purposes) in moment.budgets(&occasion.session.context.config.budget) {
        budget.renew(chars);
        for &purpose in purposes {
            let offers = offers.extract_if(.., |offer| offer.purpose == purpose).collect();
            let block = block::fit(purpose, offers, &mut budget, &occasion.session.state.context);
            record::note(&mut occasion, purpose, block.as_ref());
            blocks.extend(block.map(|block| (moment.position_of(purpose), block.text)));
        }
    }
    debug_assert!(offers.is_empty(), "this moment has no block for {:?}", offers[0].purpose);
    if blocks.is_empty() {
        return None;
    }
    blocks.sort_by_key(|&(position, _)| position);
    Some(blocks.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join("\n"))
}
