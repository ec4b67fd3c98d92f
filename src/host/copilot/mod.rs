//! GitHub Copilot CLI.

mod output;
mod payload;
mod settings;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::kept::KeptResult;
use super::payload::Payload;
use super::prompt::{self, Additions};
use super::reply::HookEvent;
use super::setup::inspect::{Fault, Route};
use super::setup::layers::Layers;
use super::setup::{Machine, SettingsLayout};
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::{Action, CallStatus};

pub struct Copilot;

const ADDITIONS: Additions = Additions {
    appendices: &[],
    context: &["system_reminder", "current_datetime", "ide_selection", "tagged_files"],
    fragments: &[],
    preambles: &[],
    envelopes: &["system_notification", "skill-context"],
    notices: &["[Scheduled prompt #", "You have not yet marked the task as complete using the task_complete"],
    wrappers: &[],
};

/// It never holds a stop, since the follow-up would be billed as a request of the user's.
impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn protocol(&self) -> Protocol {
        Protocol {
            shows_notices: false,
            starts_late: true,
            restarts_after_compaction: false,
            session_variable: Some("COPILOT_AGENT_SESSION_ID"),
            refusals: &[
                "The user rejected this tool call",
                "Permission denied and could not request permission",
            ],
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

    fn instruction_files(&self, folder: &Path, root: &Path) -> Vec<PathBuf> {
        let own = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"];
        own.iter().map(|name| root.join(name)).chain([folder.join("copilot-instructions.md")]).collect()
    }

    fn read_payload(&self, event: HookEvent, raw: Vec<u8>) -> Result<Option<(HookEvent, Payload)>> {
        Ok(Some((event, payload::translate(event, &raw)?)))
    }

    /// These are a transcript's names. Hooks get Claude Code's.
    fn action(&self, name: &str, input: &Value) -> Option<Action> {
        Some(match name {
            "bash" | "powershell" => tool::shell(input),
            "create" | "edit" => Action::Edit { paths: tool::paths(input) },
            "view" => Action::Read { paths: tool::paths(input) },
            "grep" | "rg" => tool::search(input),
            "task" => tool::delegate(input),
            "skill" => tool::skill(input),
            _ if name.starts_with("afterwit-") => Action::Afterwit,
            _ => return None,
        })
    }

    fn shell_result<'a>(&self, response: &'a Value) -> Option<(CallStatus, &'a str)> {
        response[output::FIELD].as_str().map(output::shell_report)
    }

    fn kept_result(&self, _payload: &Payload, _call_id: Option<&str>, response: &Value) -> KeptResult {
        let is_cut = response[output::FIELD].as_str().is_some_and(output::is_cut);
        if is_cut { KeptResult::Lost } else { KeptResult::InPayload }
    }

    /// No payload says whether someone attends. Only the interactive interface sets this variable.
    fn may_ask(&self, _payload: &Payload) -> bool {
        std::env::var_os("COPILOT_LOADER_PID").is_some()
    }

    fn names_turns(&self) -> bool {
        false
    }

    /// Only its own notices do. What the user types meanwhile reaches no hook.
    fn is_mid_turn(&self, payload: &Payload) -> bool {
        let is_own = payload.prompt.as_deref().is_some_and(|message| prompt::typed(self, message).is_none());
        is_own && payload.transcript().is_some_and(transcript::is_mid_turn)
    }

    fn unannounced_prompts(&self, payload: &Payload) -> Vec<String> {
        payload.transcript().map(transcript::steering).unwrap_or_default()
    }

    fn is_feedback(&self, payload: &Payload) -> bool {
        let known = payload.transcript().zip(payload.prompt.as_deref());
        known.is_some_and(|(path, prompt)| transcript::was_just_blocked_for(path, prompt))
    }

    /// It reads the first form. VS Code's older agent runs the same hooks, and reads the second.
    fn context_reply(&self, event_name: &str, _payload: &Payload, text: &str) -> Value {
        let nested = json!({"hookEventName": event_name, "additionalContext": text});
        json!({"additionalContext": text, "hookSpecificOutput": nested})
    }

    fn hold_reply(&self, reason: &str) -> Value {
        json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
    }

    fn session_reply(&self, event_name: &str, payload: &Payload) -> Option<Value> {
        super::claude::Claude.session_reply(event_name, payload)
    }

    /// Its payloads look like Claude Code's. It sets this for its hooks, and not for its shell.
    fn is_borrowing(&self, _payload: &[u8]) -> bool {
        std::env::var_os("COPILOT_PROJECT_DIR").is_some()
    }

    fn obstacles(&self, machine: &Machine, settings: &Layers, _routes: &[Route]) -> Vec<Fault> {
        settings::obstacles(machine, settings)
    }
}
