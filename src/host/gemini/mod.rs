//! Gemini CLI.

mod memories;
mod mode;
mod obstacles;
mod output;
mod prompt;
mod rewinds;
mod settings;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::memories::HostMemory;
use super::payload::{Payload, Start};
use super::prompt::Additions;
use super::reply::HookEvent;
use super::setup::inspect::{Fault, LostVariables, Route};
use super::setup::layers::{Layers, SettingsLayer};
use super::setup::{Machine, SettingsLayout};
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::{Action, CallStatus};
use output::shell_report;

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn protocol(&self) -> Protocol {
        Protocol {
            shows_stderr: true,
            restarts_after_compaction: false,
            names_prompt_at_stop: true,
            announces_subagents: false,
            refusals: &[
                "denied by policy",
                "User denied execution",
                "requires user confirmation",
                "[Operation Cancelled]",
                "Tool execution blocked",
                "Command was cancelled by user",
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
        let own =
            memories::files(folder).into_iter().filter(|(project, _)| project == root).map(|(_, file)| file);
        [folder.join("GEMINI.md"), root.join("GEMINI.md")].into_iter().chain(own).collect()
    }

    fn own_memories(&self, folder: &Path, _roots: &[PathBuf]) -> Vec<HostMemory> {
        memories::read(folder)
    }

    fn action(&self, name: &str, input: &Value) -> Option<Action> {
        Some(match name {
            "run_shell_command" => tool::shell(input),
            "write_file" | "replace" => Action::Edit { paths: tool::paths(input) },
            "read_file" => Action::Read { paths: tool::paths(input) },
            "grep_search" | "search_file_content" | "glob" => tool::search(input),
            "invoke_agent" => tool::delegate(input),
            "activate_skill" => tool::skill(input),
            "write_todos" => tool::plan(input),
            "tracker_create_task" | "tracker_update_task" => tool::task(input),
            "ask_user" => Action::Question,
            _ if name.starts_with("mcp_afterwit_") => Action::Afterwit,
            _ => return None,
        })
    }

    fn shell_result<'a>(&self, response: &'a Value) -> Option<(CallStatus, &'a str)> {
        response["llmContent"].as_str().map(shell_report)
    }

    fn event_name(&self, event: HookEvent) -> &'static str {
        match event {
            HookEvent::Prompt => "BeforeAgent",
            HookEvent::PreToolUse => "BeforeTool",
            HookEvent::PostToolUse => "AfterTool",
            HookEvent::Stop => "AfterAgent",
            HookEvent::Compact => "PreCompress",
            HookEvent::SessionStart | HookEvent::SubagentStart | HookEvent::SessionEnd => event.usual_name(),
        }
    }

    fn may_ask(&self, payload: &Payload) -> bool {
        !payload.is_in_plan_mode() && mode::may_ask(payload.transcript())
    }

    fn names_turns(&self) -> bool {
        false
    }

    fn is_feedback(&self, payload: &Payload) -> bool {
        let known = payload.transcript().zip(payload.prompt.as_deref());
        known.is_some_and(|(transcript, prompt)| mode::was_just_blocked_for(transcript, prompt))
    }

    /// It drops the context of the session that `/clear` starts.
    fn context_reaches_model(&self, payload: &Payload) -> bool {
        payload.source != Start::Clear
    }

    /// It sends `auto` before every request, whether or not it compresses anything.
    fn will_compact(&self, payload: &Payload) -> bool {
        payload.trigger.as_deref() == Some("manual")
    }

    fn compacted_silently(&self, payload: &Payload, read_to: &mut u64) -> bool {
        payload.transcript().is_some_and(|path| transcript::has_summary_after(path, read_to).unwrap_or(false))
    }

    fn session_reply(&self, event_name: &str, payload: &Payload) -> Option<Value> {
        let input = payload.input_with_session()?;
        Some(json!({"hookSpecificOutput": {"hookEventName": event_name, "tool_input": input}}))
    }

    fn task_reply(&self, event_name: &str, payload: &Payload, text: &str) -> Option<Value> {
        let input = payload.input_with_task(text)?;
        Some(json!({"hookSpecificOutput": {"hookEventName": event_name, "tool_input": input}}))
    }

    fn administered_settings(&self, _machine: &Machine) -> Vec<SettingsLayer> {
        obstacles::administered()
    }

    fn obstacles(&self, machine: &Machine, settings: &Layers, _routes: &[Route]) -> Vec<Fault> {
        obstacles::find(machine, settings)
    }

    fn lost_variables(&self, _is_disabled: bool) -> Option<LostVariables> {
        Some(LostVariables {
            message: "in GitHub Actions it hides AFTERWIT_DISABLE and AFTERWIT_HOME from its hooks",
            remedy: "to pass them on, list them in its setting `security.environmentVariableRedaction.allowed`",
            matters_now: std::env::var_os("GITHUB_SHA").is_some(),
        })
    }
}
