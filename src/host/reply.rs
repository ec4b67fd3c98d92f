//! What a hook prints. Codex CLI discards a reply with one key that it does not know, so none has a spare.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::payload::Payload;
use crate::base::id::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookEvent {
    SessionStart,
    Prompt,
    PreToolUse,
    PostToolUse,
    Stop,
    Compact,
    SessionEnd,
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Silent,
    /// Added to the model's context.
    Context(String),
    /// Keeps the agent from stopping, and tells it why.
    Hold(String),
    /// Adds the session's id to the input of one of afterwit's own tools.
    SupplySession,
}

impl HookEvent {
    /// The command that handles it.
    pub fn command(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::Prompt => "user-prompt-submit",
            Self::PreToolUse => "pre-tool-use",
            Self::PostToolUse => "post-tool-use",
            Self::Stop => "stop",
            Self::Compact => "compact",
            Self::SessionEnd => "session-end",
        }
    }

    /// What the host calls it.
    pub fn name(self, host: Host) -> &'static str {
        let (usual, gemini) = match self {
            Self::SessionStart => ("SessionStart", "SessionStart"),
            Self::Prompt => ("UserPromptSubmit", "BeforeAgent"),
            Self::PreToolUse => ("PreToolUse", "BeforeTool"),
            Self::PostToolUse => ("PostToolUse", "AfterTool"),
            Self::Stop => ("Stop", "AfterAgent"),
            Self::Compact => ("PreCompact", "PreCompress"),
            Self::SessionEnd => ("SessionEnd", "SessionEnd"),
        };
        if host == Host::Gemini { gemini } else { usual }
    }
}

impl Reply {
    /// The text to print, if any. `notice` is shown to the person, and needs a JSON reply to ride on.
    pub fn render(
        self,
        host: Host,
        event: HookEvent,
        payload: &Payload,
        notice: Option<&str>,
    ) -> Result<Option<String>> {
        // A reply that names another event is ignored, and failed calls have an event of their own.
        let name = payload
            .hook_event_name
            .as_deref()
            .filter(|&name| name == "PostToolUseFailure")
            .unwrap_or(event.name(host));
        let mut reply = match (self, host) {
            // Codex tells the server the session itself.
            (Self::Silent, _) | (Self::SupplySession, Host::Codex) => return Ok(None),
            (Self::Context(text), _) => {
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
            }
            (Self::Hold(reason), _) => json!({"decision": "block", "reason": reason}),
            (Self::SupplySession, Host::Claude) => json!({"hookSpecificOutput": {
                "hookEventName": name, "permissionDecision": "allow", "updatedInput": input_with_session(payload)?,
            }}),
            (Self::SupplySession, Host::Gemini) => {
                json!({"hookSpecificOutput": {"hookEventName": name, "tool_input": input_with_session(payload)?}})
            }
        };
        if let Some(notice) = notice {
            reply["systemMessage"] = notice.into();
        }
        Ok(Some(reply.to_string()))
    }
}

fn input_with_session(payload: &Payload) -> Result<Map<String, Value>> {
    #[derive(serde::Deserialize)]
    struct Fields {
        tool_input: Option<Map<String, Value>>,
    }
    let mut input = crate::base::json::from_slice::<Fields>(&payload.raw)?.tool_input.unwrap_or_default();
    input.insert("session_id".to_owned(), payload.session_id.as_str().into());
    Ok(input)
}
