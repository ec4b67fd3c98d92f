//! The records of a session's `turns.jsonl`, and the history that they add up to.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::id::{MemoryId, RecordId};
use crate::base::json::is_default;
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::memory::{Judge, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TurnRecord {
    /// A later one for the same turn takes its place.
    Exchange(Exchange),
    /// A prompt that got no answer.
    Interrupted {
        turn: RecordId,
        prompt: String,
        /// Nothing shows that the user stopped it: the host may have failed, or been quit.
        #[serde(default, skip_serializing_if = "is_default")]
        lapsed: bool,
    },
    Verdict {
        turn: RecordId,
        outcome: Outcome,
        by: Judge,
    },
    Injected(Injected),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub turn: RecordId,
    /// The id of its memory. Filler has one too, though no memory is stored under it.
    pub doc_id: MemoryId,
    pub prompt: String,
    /// Typed during the turn. It was part of this one unless the next turn has it as its prompt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub queued: Option<String>,
    pub answer: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub shown: Vec<MemoryId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub edited: Vec<String>,
}

/// Text that afterwit added to the model's context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Injected {
    pub purpose: Purpose,
    pub chars: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub memories: Vec<MemoryId>,
    /// The turn on which a verdict was asked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: Option<RecordId>,
    /// Each reason for which something was shown, with the memories that it applies to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reasons: BTreeMap<String, Vec<MemoryId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Briefing,
    Recall,
    Request,
    Hold,
    Handoff,
    Fix,
    Drift,
    Rules,
    Shared,
}

impl Purpose {
    pub fn name(self) -> &'static str {
        match self {
            Self::Briefing => "briefing",
            Self::Recall => "recall",
            Self::Request => "request",
            Self::Hold => "hold",
            Self::Handoff => "handoff",
            Self::Fix => "fix",
            Self::Drift => "drift",
            Self::Rules => "rules",
            Self::Shared => "shared",
        }
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct HistoryMessage {
    pub role: &'static str,
    pub content: String,
    pub timestamp: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc_id: Option<MemoryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scored: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

/// Each finished turn as a user's message and an assistant's, oldest first.
pub fn history(records: &[Record<TurnRecord>]) -> Vec<HistoryMessage> {
    let (mut exchanges, mut outcomes, mut prompts) = (Vec::new(), FxHashMap::default(), Vec::new());
    let mut places = FxHashMap::default();
    for record in records {
        match &record.body {
            TurnRecord::Exchange(exchange) => {
                let place = *places.entry(&exchange.turn).or_insert(exchanges.len());
                if let Some((at, earlier, _)) = exchanges.get_mut(place) {
                    (*at, *earlier) = (record.at, exchange);
                } else {
                    prompts.push(&exchange.prompt);
                    exchanges.push((record.at, exchange, prompts.len()));
                }
            }
            TurnRecord::Interrupted { prompt, .. } => prompts.push(prompt),
            TurnRecord::Verdict { turn, outcome, .. } => drop(outcomes.insert(turn, *outcome)),
            TurnRecord::Injected(_) => {}
        }
    }
    let pair = |(timestamp, exchange, next): (Timestamp, &Exchange, usize)| {
        let had_own_turn = |queued: &str| prompts.get(next).is_some_and(|prompt| prompt.starts_with(queued));
        let content = match &exchange.queued {
            Some(queued) if !had_own_turn(queued) => format!("{}\n\n{queued}", exchange.prompt),
            _ => exchange.prompt.clone(),
        };
        let outcome = outcomes.get(&exchange.turn).copied();
        let (doc_id, scored) = (Some(exchange.doc_id), Some(outcome.is_some()));
        [
            HistoryMessage { role: "user", content, timestamp, doc_id: None, scored: None, outcome: None },
            HistoryMessage {
                role: "assistant",
                content: exchange.answer.clone(),
                timestamp,
                doc_id,
                scored,
                outcome,
            },
        ]
    };
    exchanges.into_iter().flat_map(pair).collect()
}
