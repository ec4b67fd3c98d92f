//! Which memories a turn's outcome falls on, and who stands behind it.
//!
//! What a verdict then does to a memory's score is part of folding its facts, in `memory::state`.
//!
//! The mode `selective` asks after a turn that was shown a note, or met a refusal or an error about usage or
//! the environment. It also asks when a short prompt follows edits, or a prompt objects or sets a rule.

use std::collections::BTreeMap;

use crate::base::config::Mode;
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::text;
use crate::card::requests::SHORT_PROMPT_CHARS;
use crate::memory::{Judge, MemoryState, Outcome, Verdict};
use crate::recall::{speech, words};
use crate::turn::Finished;

/// An outcome for a turn, and for the memories that it drew on.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub outcome: Outcome,
    pub by: Judge,
    /// The memories that share the outcome. With `None`, all that were shown do.
    pub related: Option<Vec<MemoryId>>,
    pub own_outcomes: BTreeMap<MemoryId, Outcome>,
}

impl Judgement {
    /// The evidence's word on a turn that the agent did not judge. No evidence means no verdict.
    pub fn observed(turn: &Finished) -> Option<Self> {
        Some(Self {
            outcome: turn.observed?,
            by: Judge::Observed,
            related: None,
            own_outcomes: BTreeMap::new(),
        })
    }

    /// Who stands behind an outcome for this turn: nobody, if it claims a success that the evidence denies.
    pub fn judge_of(&self, outcome: Outcome, turn: &Finished) -> Judge {
        if outcome == Outcome::Worked && turn.observed == Some(Outcome::Failed) {
            Judge::Disputed
        } else {
            self.by
        }
    }

    /// One for the turn's own exchange and each memory concerned, except where the outcome is unknown.
    /// `on` is the turn's exchange, if that became a memory.
    pub fn verdicts(&self, turn: &Finished, session: &SessionId, on: Option<MemoryId>) -> Vec<Verdict> {
        // For an id given twice, the later and more specific outcome wins.
        let mut outcomes = BTreeMap::new();
        // A correction recalls what it denies, and the turn that follows goes well by doing otherwise.
        let sharing = if turn.corrects && self.outcome != Outcome::Failed { &[][..] } else { &turn.shown };
        for &id in self.related.as_deref().unwrap_or(sharing) {
            outcomes.insert(id, (self.outcome, self.related.is_some()));
        }
        outcomes.insert(turn.doc_id, (self.outcome, self.by == Judge::Agent));
        for (&id, &outcome) in &self.own_outcomes {
            outcomes.insert(id, (outcome, true));
        }
        let mut verdicts = Vec::new();
        for (memory, (outcome, named)) in outcomes {
            if outcome != Outcome::Unknown {
                let (by, session, turn) = (self.judge_of(outcome, turn), session.clone(), turn.turn.clone());
                verdicts.push(Verdict { memory, outcome, by, named, session, turn, on });
            }
        }
        verdicts
    }
}

/// A turn that was warned off some advice, and then went well, does not speak for that advice.
pub fn is_earned(verdict: &Verdict, memory: &MemoryState) -> bool {
    verdict.named || verdict.outcome == Outcome::Failed || !memory.is_discredited
}

/// The outcome that a takeaway starts with.
pub fn filed_as(outcome: Option<Outcome>, is_disputed: bool) -> Option<Outcome> {
    outcome.filter(|&outcome| outcome != Outcome::Unknown && !is_disputed)
}

/// A fix that was followed is judged by itself, whatever becomes of the turn.
pub fn on_fix(memory: MemoryId, outcome: Outcome, session: SessionId, turn: RecordId) -> Verdict {
    Verdict { memory, outcome, by: Judge::Observed, named: true, session, turn, on: None }
}

/// Whether a verdict on a turn can teach something, given the `prompt` that follows it.
/// On 290 real sessions, the same triggers covered every repeated mistake that asking at each prompt did.
pub fn can_teach(turn: &Finished, prompt: &str) -> bool {
    let is_short = text::length(prompt) <= SHORT_PROMPT_CHARS;
    !turn.shown.is_empty()
        || turn.has_setback
        || turn.has_edited && is_short
        || speech::may_set_a_rule(prompt)
}

/// Whether to ask what the `prompt` that follows an interruption teaches. There is no answer to judge.
pub fn may_give_a_reason(prompt: &str, mode: Mode) -> bool {
    if mode == Mode::Selective { !words::is_all_filler(prompt) } else { speech::may_set_a_rule(prompt) }
}
