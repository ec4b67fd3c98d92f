//! Cursor, as its documentation describes it.

mod payload;
mod settings;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::payload::{Payload, has_field};
use super::prompt::Additions;
use super::reply::HookEvent;
use super::setup::SettingsLayout;
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::Action;

pub struct Cursor;

const ADDITIONS: Additions = Additions {
    appendices: &[],
    context: &["system_reminder"],
    fragments: &[],
    preambles: &[],
    envelopes: &["system_notification"],
    notices: &[],
    wrappers: &[],
};

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn protocol(&self) -> Protocol {
        Protocol {
            shows_notices: false,
            starts_late: true,
            restarts_after_compaction: false,
            names_prompt_at_stop: true,
            announces_subagents: false,
            workspace_variable: Some("WORKSPACE_FOLDER_PATHS"),
            ..Protocol::USUAL
        }
    }

    fn additions(&self) -> &'static Additions {
        &ADDITIONS
    }

    fn settings(&self) -> &'static SettingsLayout {
        &settings::LAYOUT
    }

    fn transcripts(&self) -> &'static TranscriptFormat {
        &transcript::FORMAT
    }

    fn instruction_files(&self, _folder: &Path, root: &Path) -> Vec<PathBuf> {
        vec![root.join("AGENTS.md"), root.join(".cursorrules")]
    }

    fn read_payload(&self, event: HookEvent, raw: Vec<u8>) -> Result<Option<(HookEvent, Payload)>> {
        Ok(payload::translate(event, &raw)?.map(|payload| (event, payload)))
    }

    /// It does not say which server a tool is of, and only one of afterwit's has a name that no other would use.
    fn action(&self, name: &str, input: &Value) -> Option<Action> {
        Some(match name {
            "Shell" => tool::shell(input),
            "StrReplace" | "Delete" => Action::Edit { paths: tool::paths(input) },
            "MCP:record_response" => Action::Afterwit,
            _ => return None,
        })
    }

    fn event_name(&self, event: HookEvent) -> &'static str {
        match event {
            HookEvent::SessionStart => "sessionStart",
            HookEvent::Prompt => "beforeSubmitPrompt",
            HookEvent::PreToolUse => "preToolUse",
            HookEvent::PostToolUse => "postToolUse",
            HookEvent::SubagentStart => "subagentStart",
            HookEvent::Stop => "stop",
            HookEvent::Compact => "preCompact",
            HookEvent::SessionEnd => "sessionEnd",
        }
    }

    fn context_reply(&self, event_name: &str, _payload: &Payload, text: &str) -> Value {
        let mut reply = json!({"additional_context": text});
        if event_name == self.event_name(HookEvent::Prompt) {
            reply["continue"] = true.into();
        }
        reply
    }

    fn hold_reply(&self, reason: &str) -> Value {
        json!({"permission": "deny", "agent_message": reason})
    }

    fn consent(&self) -> Option<Value> {
        Some(json!({"permission": "allow"}))
    }

    fn session_reply(&self, _event_name: &str, payload: &Payload) -> Option<Value> {
        Some(json!({"permission": "allow", "updated_input": payload.input_with_session()?}))
    }

    fn task_reply(&self, _event_name: &str, payload: &Payload, text: &str) -> Option<Value> {
        Some(json!({"permission": "allow", "updated_input": payload.input_with_task(text)?}))
    }

    fn is_borrowing(&self, payload: &[u8]) -> bool {
        has_field(payload, "cursor_version")
    }
}
