//! Claude Code.

mod instructions;
mod memories;
mod obstacles;
mod output;
mod prompt;
mod rewinds;
mod settings;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::kept::KeptResult;
use super::memories::HostMemory;
use super::payload::{Payload, has_field};
use super::prompt::Additions;
use super::setup::inspect::{Fault, Route};
use super::setup::layers::{Layers, SettingsLayer};
use super::setup::{Machine, SettingsLayout};
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::Action;
use crate::digest::entry::Sequel;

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
                "Permission for this tool use was denied",
                "Permission for this action ",
                "Permission for this command was denied",
                "Permission denied by hook",
                "Permission denied by PermissionRequest hook",
                "[Tool call skipped",
                "[Tool call interrupted",
                "[Tool call did not complete",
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

    fn instruction_files(&self, folder: &Path, root: &Path) -> Vec<PathBuf> {
        instructions::files(folder, root)
    }

    fn own_memories(&self, folder: &Path, roots: &[PathBuf]) -> Vec<HostMemory> {
        memories::read(folder, roots)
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
            "TaskCreate" | "TaskUpdate" => tool::task(input),
            "AskUserQuestion" => Action::Question,
            _ if name.starts_with("mcp__afterwit__") => Action::Afterwit,
            _ if name.starts_with("mcp__plugin_afterwit_afterwit__") => Action::Afterwit,
            _ => return None,
        })
    }

    fn may_ask(&self, payload: &Payload) -> bool {
        let variable = |name| std::env::var(name).unwrap_or_default();
        !payload.is_in_plan_mode()
            && variable("CLAUDE_CODE_SESSION_ATTENDED") != "0"
            && !variable("CLAUDE_CODE_ENTRYPOINT").starts_with("sdk-")
    }

    /// Such as Grok Build, which names the session otherwise.
    fn is_from_a_stranger(&self, payload: &[u8]) -> bool {
        ["sessionId", "conversation_id"].iter().any(|key| has_field(payload, key))
            && !has_field(payload, "session_id")
    }

    fn kept_result(&self, _payload: &Payload, _call_id: Option<&str>, response: &Value) -> KeptResult {
        output::kept_result(response)
    }

    fn administered_settings(&self, machine: &Machine) -> Vec<SettingsLayer> {
        obstacles::administered(machine)
    }

    fn obstacles(&self, machine: &Machine, settings: &Layers, routes: &[Route]) -> Vec<Fault> {
        obstacles::find(machine, settings, routes)
    }

    fn may_hold(&self) -> bool {
        true
    }

    fn sequel(&self, message: &str) -> Option<Sequel> {
        prompt::sequel(message)
    }

    fn session_reply(&self, event_name: &str, payload: &Payload) -> Option<Value> {
        let input = payload.input_with_session()?;
        Some(json!({"hookSpecificOutput": {
            "hookEventName": event_name, "permissionDecision": "allow", "updatedInput": input,
        }}))
    }
}
