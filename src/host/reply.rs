//! What a hook prints. Codex CLI discards a reply with one key that it does not know, so none has a spare.

use super::Host;
use super::payload::Payload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookEvent {
    SessionStart,
    Prompt,
    PreToolUse,
    PostToolUse,
    SubagentStart,
    Stop,
    Compact,
    SessionEnd,
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Silent,
    /// Nothing for the model, though there is a notice for the person.
    Empty,
    /// Added to the model's context.
    Context(String),
    /// Added to the task of the subagent that a call starts.
    Task(String),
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
            Self::SubagentStart => "subagent-start",
            Self::Stop => "stop",
            Self::Compact => "compact",
            Self::SessionEnd => "session-end",
        }
    }

    /// What most hosts call it.
    pub(super) fn usual_name(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::Prompt => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::PostToolUse => "PostToolUse",
            Self::SubagentStart => "SubagentStart",
            Self::Stop => "Stop",
            Self::Compact => "PreCompact",
            Self::SessionEnd => "SessionEnd",
        }
    }
}

impl Reply {
    /// The text to print, if any. `notice` is shown to the person, and needs a JSON reply to ride on.
    pub fn render(
        self,
        host: &dyn Host,
        event: HookEvent,
        payload: &Payload,
        notice: Option<&str>,
    ) -> Option<String> {
        // A reply that names another event is ignored, and failed calls have an event of their own.
        let is_failure =
            |name: &&str| super::ALL.iter().any(|host| host.settings().failure_event == Some(*name));
        let name = payload.hook_event_name.as_deref().filter(is_failure).unwrap_or(host.event_name(event));
        let mut reply = match self {
            Self::Silent => None,
            Self::Empty => host.protocol().shows_notices.then(|| serde_json::json!({})),
            Self::Context(text) => Some(host.context_reply(name, payload, &text)),
            Self::Task(text) => host.task_reply(name, payload, &text),
            Self::Hold(reason) => Some(host.hold_reply(&reason)),
            Self::SupplySession => host.session_reply(name, payload),
        }?;
        if let Some(notice) = notice.filter(|_| host.protocol().shows_notices) {
            reply["systemMessage"] = notice.into();
        }
        Some(reply.to_string())
    }
}
