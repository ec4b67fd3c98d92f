//! The records of a session's `events.jsonl`.

use serde::{Deserialize, Serialize};

use super::link::Link;
use super::seen::{CallKind, ObservedCall};
use super::work::Attribution;
use crate::base::id::RecordId;
use crate::base::json::is_default;
use crate::base::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SessionEvent {
    Prompt {
        turn: RecordId,
        summary: String,
    },
    /// A subagent or a skill is recorded when it starts and again when it ends.
    Call(CallEvent),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallEvent {
    pub call: String,
    /// A turn's id, or a call's. The call that started `agent` outranks it.
    pub parent: Option<String>,
    pub tool: String,
    pub summary: String,
    pub file_paths: Vec<String>,
    /// `None` until the call ends.
    pub success: Option<bool>,
    /// The subagent that made the call.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// Whether the call starts a subagent.
    #[serde(skip_serializing_if = "is_default")]
    pub delegates: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub started_agent: Option<String>,
    /// The work item that the call is attributed to.
    #[serde(skip_serializing_if = "is_default")]
    pub feature_id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub drift_score: Option<f64>,
}

impl SessionEvent {
    pub fn prompt(turn: &RecordId, redacted_prompt: &str) -> Self {
        Self::Prompt { turn: turn.clone(), summary: Self::summary_of(redacted_prompt) }
    }

    pub fn summary_of(redacted_prompt: &str) -> String {
        text::gist(redacted_prompt, 100)
    }
}

impl CallEvent {
    pub fn started(seen: &ObservedCall, link: Link) -> Self {
        Self {
            call: link.call,
            parent: link.parent,
            tool: seen.tool.clone(),
            summary: seen.summary.clone(),
            file_paths: seen.paths.clone(),
            agent: seen.agent.clone(),
            delegates: matches!(seen.kind, CallKind::Delegate),
            ..Self::default()
        }
    }

    pub fn finished(seen: &ObservedCall, link: Link, attribution: Option<Attribution>) -> Self {
        Self {
            success: Some(seen.success),
            started_agent: seen.started_agent.clone(),
            drift_score: attribution.as_ref().and_then(|attribution| attribution.drift),
            feature_id: attribution.map(|attribution| attribution.item),
            ..Self::started(seen, link)
        }
    }
}
