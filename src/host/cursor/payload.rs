//! Cursor's payloads. Each holds the user's email address, which is never read.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::transcript;
use crate::base::skim;
use crate::host::payload::{self, Payload};
use crate::host::reply::HookEvent;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    conversation_id: Option<String>,
    session_id: Option<String>,
    generation_id: Option<String>,
    hook_event_name: Option<String>,
    workspace_roots: Vec<String>,
    cwd: Option<String>,
    transcript_path: Option<PathBuf>,
    prompt: Option<String>,
    /// The answer, which has an event of its own.
    text: Option<String>,
    status: Option<String>,
    trigger: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    tool_input: Value,
    tool_output: Value,
    error_message: Option<String>,
    failure_type: Option<String>,
    is_interrupt: bool,
}

pub(super) fn translate(event: HookEvent, raw: &[u8]) -> Result<Option<Payload>> {
    let wire: Wire = payload::fields(raw)?;
    let is_given = |text: &String| !text.is_empty();
    let session = wire.conversation_id.filter(is_given).or(wire.session_id);
    // The hook's own folder is no project: a window with no folder open has none.
    let Some(cwd) = wire.cwd.iter().chain(&wire.workspace_roots).find(|it| is_given(it)) else {
        return Ok(None);
    };
    let session = session.context("the hook's payload has no `conversation_id`")?;
    let mut common = Payload {
        cwd: Some(local_path(cwd).into()),
        workspace_roots: wire.workspace_roots.iter().map(|root| local_path(root).into()).collect(),
        transcript_path: wire.transcript_path.map(Some),
        hook_event_name: wire.hook_event_name,
        turn_id: wire.generation_id.filter(is_given),
        prompt: wire.prompt,
        trigger: wire.trigger,
        tool_name: wire.tool_name.into(),
        tool_use_id: wire.tool_use_id.into(),
        tool_input: unpacked(wire.tool_input),
        tool_response: response(unpacked(wire.tool_output)),
        error: wire.error_message.into(),
        is_interrupt: (wire.is_interrupt || wire.failure_type.as_deref() == Some("permission_denied")).into(),
        ..Payload::of_session(&session)?
    };
    match (event, wire.text) {
        (HookEvent::SubagentStart, _) => return Ok(None),
        // A turn may have several, of which the last stands.
        (HookEvent::Stop, Some(text)) => {
            (common.last_assistant_message, common.stop_hook_active) = (Some(text), true)
        }
        // Claude Code's registration has no event for the answer. The transcript may be a turn behind, so the
        // turn is named by the prompt that the transcript has.
        (HookEvent::Stop, None) => {
            let path = common.transcript().filter(|_| wire.status.as_deref() == Some("completed"));
            let Some((prompt, answer)) = path.and_then(transcript::last_turn) else { return Ok(None) };
            (common.turn_id, common.prompt, common.last_assistant_message) =
                (None, Some(prompt), Some(answer));
        }
        _ => {}
    }
    Ok(Some(common))
}

/// On Windows a root is written as in a URL: `/c:/work`.
fn local_path(root: &str) -> &str {
    root.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(root)
}

/// JSON that was sent in a string.
fn unpacked(value: Value) -> Value {
    let packed = value.as_str().filter(|text| text.trim_start().starts_with('{'));
    packed.and_then(|text| skim::tree(text.as_bytes()).ok()).unwrap_or(value)
}

fn response(mut output: Value) -> Value {
    if output.get("exitCode").is_none() {
        return output;
    }
    let stdout = if output.get("stdout").is_some() { "stdout" } else { "output" };
    let names = [("exit_code", "exitCode"), ("stdout", stdout), ("stderr", "stderr")];
    names.into_iter().map(|(usual, own)| (usual, output[own].take())).collect()
}
