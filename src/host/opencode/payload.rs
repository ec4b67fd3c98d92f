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
use crate::host::call::or_null;
use crate::host::payload::Payload;
use crate::host::reply::HookEvent;
use crate::host::tool;
use crate::host::translation::{self, Translation};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    cwd: Option<PathBuf>,
    /// OpenCode's own arguments.
    argv: Vec<String>,
    #[serde(deserialize_with = "or_null")]
    input: Value,
    #[serde(deserialize_with = "or_null")]
    output: Value,
}

pub(super) fn translate(event: HookEvent, raw: &[u8]) -> Result<Option<(HookEvent, Payload)>> {
    let Wire { cwd, argv, input, output } = translation::parse(raw)?;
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
    let mut common = Translation {
        transcript_path: session.as_ref().map(LiveSession::transcript),
        agent_id: (*root != id).then(|| id.clone()),
        session_id: root.clone(),
        cwd,
        tool_name: text(&call["tool"]),
        tool_use_id: text(&call["callID"]),
        tool_input,
        error: text(&call["state"]["error"]),
        ..Translation::default()
    };
    let is_subagent = common.agent_id.is_some();
    common.own = json!({"is_attended": !argv.iter().any(|word| word == "run"), "output": output});
    match event {
        HookEvent::Prompt if is_subagent => return common.as_event(HookEvent::SubagentStart),
        HookEvent::Prompt => {
            // A message that is all synthetic counts as the host's own, so its answer is not taken for a prompt's.
            common.prompt = Some(transcript::typed_text(&output["parts"]).unwrap_or_default());
            let last = session.and_then(|session| session.last_message().ok());
            common.own["is_mid_turn"] = last.as_deref().is_some_and(transcript::is_unfinished).into();
            common.own["is_empty"] = (last.as_deref() == Some("")).into();
            common.permission_mode = text(&output["message"]["agent"]);
        }
        HookEvent::PreToolUse => {}
        HookEvent::PostToolUse => {
            common.tool_response = output.clone();
            if let Some(agent) = output["metadata"].get("sessionId") {
                common.tool_response["agentId"] = agent.clone();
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
    common.as_event(event)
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
