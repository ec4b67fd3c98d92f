//! Claude Code.

mod prompt;
mod settings;
mod transcript;

use anyhow::Result;
use serde_json::{Value, json};

use super::payload::Payload;
use super::prompt::Additions;
use super::setup::SettingsLayout;
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::Action;

pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn protocol(&self) -> Protocol {
        Protocol {
            session_variable: Some("CLAUDE_CODE_SESSION_ID"),
            folder_variable: Some("CLAUDE_PROJECT_DIR"),
            refusals: &[
                "The user doesn't want to ",
                "[Request interrupted by user",
                "Claude requested permissions to ",
                "Permission to use ",
                "requires approval",
                "require approval",
                "was blocked. For security",
            ],
            ..Protocol::USUAL
        }
    }

    fn additions(&self) -> &'static Additions {
        &prompt::ADDITIONS
    }

    fn settings(&self) -> &'static SettingsLayout {
        &settings::LAYOUT
    }

    fn transcripts(&self) -> &'static TranscriptFormat {
        &transcript::FORMAT
    }

    fn action(&self, name: &str, input: &Value) -> Option<Action> {
        Some(match name {
            "Bash" | "PowerShell" => tool::shell(input),
            "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => Action::Edit { paths: tool::paths(input) },
            "Read" | "NotebookRead" => Action::Read { paths: tool::paths(input) },
            "Grep" | "Glob" => tool::search(input),
            "Task" | "Agent" => tool::delegate(input),
            "Skill" => tool::skill(input),
            "TodoWrite" => tool::plan(input),
            "AskUserQuestion" => Action::Question,
            _ if name.starts_with("mcp__afterwit__") => Action::Afterwit,
            _ if name.starts_with("mcp__plugin_afterwit_afterwit__") => Action::Afterwit,
            _ => return None,
        })
    }

    fn is_attended(&self, _payload: &Payload) -> bool {
        let variable = |name| std::env::var(name).unwrap_or_default();
        variable("CLAUDE_CODE_SESSION_ATTENDED") != "0"
            && !variable("CLAUDE_CODE_ENTRYPOINT").starts_with("sdk-")
    }

    fn session_reply(&self, event_name: &str, payload: &Payload) -> Result<Option<Value>> {
        let input = payload.input_with_session()?;
        Ok(Some(json!({"hookSpecificOutput": {
            "hookEventName": event_name, "permissionDecision": "allow", "updatedInput": input,
        }})))
    }
}
