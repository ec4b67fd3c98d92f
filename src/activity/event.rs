//! The records of a session's `events.jsonl`.

use serde::{Deserialize, Serialize};

use crate::base::id::RecordId;
use crate::base::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Prompt { turn: RecordId, summary: String },
}

impl Event {
    pub fn prompt(turn: &RecordId, redacted_prompt: &str) -> Self {
        Self::Prompt { turn: turn.clone(), summary: text::gist(redacted_prompt, 100) }
    }
}
