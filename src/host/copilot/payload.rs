//! Copilot CLI's payloads, which have no answer and no ids, and name a subagent as if it were a session.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::{settings, transcript};
use crate::activity::call::Action;
use crate::base::id::short_hash;
use crate::base::json;
use crate::host::payload::{self, Payload, Start};
use crate::host::reply::HookEvent;
use crate::host::tool;

/// A subagent's start has its keys in camel case.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    #[serde(alias = "transcriptPath")]
    transcript_path: Option<PathBuf>,
    hook_event_name: Option<String>,
    timestamp: Value,
    cwd: Option<PathBuf>,
    agent_id: Option<String>,
    parent_agent_id: Option<String>,
    #[serde(deserialize_with = "json::or_default")]
    source: Start,
    trigger: Option<String>,
    prompt: Option<String>,
    stop_hook_active: bool,
    tool_name: Option<String>,
    tool_input: Value,
    #[serde(alias = "tool_response")]
    tool_result: Value,
    error: Option<String>,
}

pub(super) fn translate(event: HookEvent, raw: &[u8]) -> Result<Payload> {
    let wire: Wire = payload::fields(raw)?;
    let tool_use_id = wire.call_id();
    let session_id =
        wire.parent_agent_id.or(wire.session_id).context("the hook's payload has no `session_id`")?;
    let transcript_path = wire.transcript_path.or_else(|| settings::transcript_of(&session_id));
    let sent_at = wire.timestamp.as_str().and_then(|time| time.parse().ok());
    let has_answer = event == HookEvent::Stop && wire.agent_id.is_none();
    Ok(Payload {
        last_assistant_message: transcript_path
            .as_deref()
            .filter(|_| has_answer)
            .and_then(|path| transcript::answer(path, sent_at)),
        transcript_path: transcript_path.map(Some),
        tool_use_id: tool_use_id.into(),
        cwd: wire.cwd,
        hook_event_name: wire.hook_event_name,
        agent_id: wire.agent_id,
        source: wire.source,
        trigger: wire.trigger,
        prompt: wire.prompt,
        stop_hook_active: wire.stop_hook_active,
        tool_name: wire.tool_name.into(),
        tool_input: wire.tool_input,
        tool_response: wire.tool_result,
        error: wire.error.into(),
        ..Payload::of_session(&session_id)?
    })
}

impl Wire {
    /// The same for each hook that is told of one call. A call that is announced keeps it until it ends.
    fn call_id(&self) -> Option<String> {
        let name = self.tool_name.as_deref()?;
        let is_announced =
            matches!(tool::action(name, &self.tool_input), Action::Delegate { .. } | Action::Skill { .. });
        let moment = if is_announced { String::new() } else { self.timestamp.as_str()?.to_owned() };
        Some(short_hash(&[name, &self.tool_input.to_string(), &moment]))
    }
}
