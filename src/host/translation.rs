//! The usual form of a payload, for the hosts that send another. Only what is named here gets through.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::payload::{Payload, UNEXPECTED};
use super::reply::HookEvent;
use crate::base::json;

#[derive(Debug, Default, Serialize)]
pub(super) struct Translation {
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub workspace_roots: Vec<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub hook_event_name: Option<String>,
    pub turn_id: Option<String>,
    pub agent_id: Option<String>,
    pub source: Option<String>,
    pub trigger: Option<String>,
    pub permission_mode: Option<String>,
    pub prompt: Option<String>,
    pub last_assistant_message: Option<String>,
    pub stop_hook_active: bool,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    pub tool_input: Value,
    pub tool_response: Value,
    pub error: Option<String>,
    pub is_interrupt: bool,
    /// What only its own host reads again, through [`own`].
    pub own: Value,
}

impl Translation {
    pub fn as_event(&self, event: HookEvent) -> Result<Option<(HookEvent, Payload)>> {
        Ok(Some((event, Payload::parse(serde_json::to_vec(self)?)?)))
    }
}

pub(super) fn parse<T: DeserializeOwned>(raw: &[u8]) -> Result<T> {
    json::from_slice(raw).context(UNEXPECTED)
}

pub(super) fn own(payload: &Payload) -> Value {
    #[derive(serde::Deserialize)]
    struct Fields {
        own: Value,
    }
    json::from_slice::<Fields>(&payload.raw).map(|fields| fields.own).unwrap_or_default()
}
