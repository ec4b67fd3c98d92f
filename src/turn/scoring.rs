//! What the agent says of a turn, and the verdicts that follow from it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Finished;
use crate::base::id::{MemoryId, SessionId};
use crate::base::{json, limits, text};
use crate::memory::{Judge, Outcome, Verdict};

/// The input of `record-response`. Memories are named by their ids, or unique starts of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Response {
    pub session_id: Option<SessionId>,
    pub outcome: Option<Outcome>,
    pub related: Option<Vec<String>>,
    #[serde(deserialize_with = "json::or_default")]
    pub memory_scores: BTreeMap<String, Outcome>,
    pub key_takeaway: Option<String>,
    pub exchange_summary: Option<String>,
    #[serde(deserialize_with = "json::or_default")]
    pub facts: Vec<String>,
}

impl Response {
    /// Drops the blank texts with which models fill optional fields, and refuses what is over a limit.
    pub fn checked(mut self) -> Result<Self> {
        self.key_takeaway.take_if(|text| text.trim().is_empty());
        self.exchange_summary.take_if(|text| text.trim().is_empty());
        self.facts.retain(|text| !text.trim().is_empty());
        let texts = (self.key_takeaway.iter().map(|text| ("key_takeaway", text, limits::TEXT_CHARS)))
            .chain(self.exchange_summary.iter().map(|text| ("exchange_summary", text, limits::SUMMARY_CHARS)))
            .chain(self.facts.iter().map(|text| ("a fact", text, limits::FACT_CHARS)));
        for (name, text, limit) in texts.clone() {
            let length = text::length(text.trim());
            ensure!(length <= limit, "{name} has {length} characters and the limit is {limit}; shorten it");
        }
        ensure!(
            self.facts.len() <= limits::FACTS,
            "there are {} facts and the limit is {}",
            self.facts.len(),
            limits::FACTS
        );
        ensure!(
            self.is_verdict() || texts.count() > 0,
            "nothing to record; give an outcome or a key_takeaway"
        );
        Ok(self)
    }

    pub fn is_verdict(&self) -> bool {
        self.outcome.is_some() || !self.memory_scores.is_empty()
    }
}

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
    /// The evidence's word on a turn that the agent did not judge.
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
        let sharing = self
            .related
            .as_ref()
            .unwrap_or(&turn.shown)
            .iter()
            .map(|&id| (id, (self.outcome, self.related.is_some())));
        let own = self.own_outcomes.iter().map(|(&id, &outcome)| (id, (outcome, true)));
        // For an id given twice, the later and more specific outcome wins.
        let outcomes: BTreeMap<_, _> =
            sharing.chain([(turn.doc_id, (self.outcome, self.by == Judge::Agent))]).chain(own).collect();
        let known = outcomes.into_iter().filter(|(_, (outcome, _))| *outcome != Outcome::Unknown);
        known
            .map(|(memory, (outcome, named))| Verdict {
                memory,
                outcome,
                by: self.judge_of(outcome, turn),
                named,
                session: session.clone(),
                turn: turn.turn.clone(),
                on,
            })
            .collect()
    }
}
