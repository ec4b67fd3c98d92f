//! What the plugin passes on: the two arguments of one of OpenCode's hooks, or the properties of an event.
//!
//! They say neither whose subagent a session is nor what was answered, so that is read from the database.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::database::{self, LiveSession};
use super::transcript;
use crate::activity::call::Action;
use crate::host::payload::{self, Payload};
use crate::host::reply::HookEvent;
use crate::host::tool;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    cwd: Option<PathBuf>,
    /// OpenCode's own arguments.
    argv: Vec<String>,
    input: Value,
    output: Value,
}

pub(super) fn translate(event: HookEvent, raw: &[u8]) -> Result<Option<(HookEvent, Payload)>> {
    let Wire { cwd, argv, input, output } = payload::fields(raw)?;
    let text = |value: &Value| value.as_str().map(str::to_owned);
    // A call that threw has no hook, and comes as a changed part of a message.
    let call = input.get("part").unwrap_or(&input);
    let tool_input =
        [&output["args"], &input["args"], &call["state"]["input"]].into_iter().find(|it| !it.is_null());
    let tool_input = tool_input.cloned().unwrap_or_default();
    let action = tool::action(call["tool"].as_str().unwrap_or_default(), &tool_input);
    let is_watched = matches!(action, Action::Afterwit | Action::Delegate { .. } | Action::Skill { .. });
    if event == HookEvent::PreToolUse && !is_watched {
        return Ok(None);
    }

    let id = text(&input["sessionID"]).context("the hook's payload has no `input.sessionID`")?;
    let session = database::find(&id);
    let root = session.as_ref().map_or(&id, |session| &session.root);
    let mut common = Payload {
        transcript_path: session.as_ref().map(LiveSession::transcript).map(Some),
        agent_id: (*root != id).then(|| id.clone()),
        cwd,
        tool_name: call["tool"].clone(),
        tool_use_id: call["callID"].clone(),
        tool_input,
        error: call["state"]["error"].clone(),
        // At any event, it is what a reply adds to.
        tool_response: output,
        ..Payload::of_session(root)?
    };
    let is_subagent = common.agent_id.is_some();
    common.signs.is_attended = !argv.iter().any(|word| word == "run");
    let output = &mut common.tool_response;
    match event {
        HookEvent::Prompt if is_subagent => return Ok(Some((HookEvent::SubagentStart, common))),
        HookEvent::Prompt => {
            // A message that is all synthetic counts as the host's own, so its answer is not taken for a prompt's.
            common.prompt = Some(transcript::typed_text(&output["parts"]).unwrap_or_default());
            let last = session.and_then(|session| session.last_message().ok());
            common.signs.is_mid_turn = last.as_deref().is_some_and(transcript::is_unfinished);
            common.signs.is_empty = last.as_deref() == Some("");
            common.permission_mode = text(&output["message"]["agent"]);
        }
        HookEvent::PreToolUse => {}
        HookEvent::PostToolUse => {
            if let Some(agent) = output["metadata"].get("sessionId").cloned() {
                output["agentId"] = agent;
            }
        }
        _ if is_subagent => return Ok(None),
        HookEvent::Stop => {
            let session =
                session.context("the session is in no database of OpenCode's that could be read")?;
            let Some(answer) = transcript::answer(&session.last_message()?) else { return Ok(None) };
            common.last_assistant_message = Some(answer);
        }
        _ => {}
    }
    Ok(Some((event, common)))
}

/// The change to a hook's output that adds a text for the model.
pub(super) fn addition(output: &Value, text: &str) -> Value {
    if let Some(parts) = output["parts"].as_array() {
        // Parts are ordered by their ids.
        let last = parts.iter().filter_map(|part| part["id"].as_str()).max().unwrap_or("prt_");
        let message = &output["message"];
        let part = json!({
            "id": format!("{last}z"), "sessionID": message["sessionID"], "messageID": message["id"],
            "type": "text", "text": text, "synthetic": true,
        });
        json!({"merge": {"parts": {parts.len().to_string(): part}}})
    } else if let Some(content) = output["content"].as_array() {
        json!({"merge": {"content": {content.len().to_string(): {"type": "text", "text": text}}}})
    } else {
        json!({"set": {"output": format!("{}\n{text}", output["output"].as_str().unwrap_or_default())}})
    }
}
