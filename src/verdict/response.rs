//! What the agent says of a turn.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::base::id::SessionId;
use crate::base::{json, limits, text};
use crate::memory::Outcome;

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
    pub rule: Option<String>,
    /// The memories that the user has overruled.
    #[serde(deserialize_with = "json::or_default")]
    pub wrong: Vec<String>,
    pub exchange_summary: Option<String>,
    #[serde(deserialize_with = "json::or_default")]
    pub facts: Vec<String>,
}

impl Response {
    /// Drops the blank texts with which models fill optional fields, and refuses what is over a limit.
    pub fn checked(mut self) -> Result<Self> {
        self.key_takeaway.take_if(|text| text.trim().is_empty());
        self.rule.take_if(|text| text.trim().is_empty());
        self.exchange_summary.take_if(|text| text.trim().is_empty());
        self.facts.retain(|text| !text.trim().is_empty());
        self.wrong.retain(|id| !id.trim().is_empty());
        let texts = (self.key_takeaway.iter().map(|text| ("key_takeaway", text, limits::TEXT_CHARS)))
            .chain(self.rule.iter().map(|text| ("rule", text, limits::RULE_CHARS)))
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
            self.is_verdict() || texts.count() > 0 || !self.wrong.is_empty(),
            "nothing to record; give an outcome or a key_takeaway, or a rule"
        );
        Ok(self)
    }

    pub fn is_verdict(&self) -> bool {
        self.outcome.is_some() || !self.memory_scores.is_empty()
    }
}
