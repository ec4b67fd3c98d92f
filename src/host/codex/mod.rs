//! Codex CLI.

mod memories;
mod mode;
mod obstacles;
mod output;
mod prompt;
mod rewinds;
mod settings;
mod transcript;
mod trust;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::kept::KeptResult;
use super::memories::HostMemory;
use super::payload::Payload;
use super::prompt::Additions;
use super::setup::inspect::{Fault, LostVariables, Route};
use super::setup::layers::{Layers, SettingsLayer};
use super::setup::{Machine, SettingsLayout};
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::Action;
use crate::digest::entry::Sequel;

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex CLI"
    }

    fn protocol(&self) -> Protocol {
        Protocol {
            // It counts bytes, and a defused `<` has three.
            measure: |text| text.len() + 2 * text.matches('<').count(),
            session_variable: Some("CODEX_SESSION_ID"),
            refusals: &["rejected by user", "aborted by user"],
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
        let chosen = |folder: &Path| {
            let preferred = folder.join("AGENTS.override.md");
            if preferred.exists() { preferred } else { folder.join("AGENTS.md") }
        };
        vec![chosen(folder), chosen(root)]
    }

    fn own_memories(&self, folder: &Path, _roots: &[PathBuf]) -> Vec<HostMemory> {
        memories::read(folder)
    }

    fn action(&self, name: &str, input: &Value) -> Option<Action> {
        Some(match name {
            "shell" | "shell_command" | "exec_command" => tool::shell(input),
            "apply_patch" => Action::Edit { paths: patched_files(input) },
            "spawn_agent" | "collaborationspawn_agent" => tool::delegate(input),
            "update_plan" => tool::plan(input),
            "request_user_input" => Action::Question,
            _ if name.starts_with("mcp__afterwit__") => Action::Afterwit,
            _ => return None,
        })
    }

    fn may_ask(&self, payload: &Payload) -> bool {
        !payload.is_in_plan_mode() && payload.transcript().is_none_or(mode::may_ask)
    }

    fn may_hold(&self) -> bool {
        true
    }

    fn sequel(&self, message: &str) -> Option<Sequel> {
        prompt::sequel(message)
    }

    /// As with `codex exec --ephemeral`.
    fn is_ephemeral(&self, payload: &Payload) -> bool {
        payload.denies_transcript()
    }

    fn kept_result(&self, payload: &Payload, call_id: Option<&str>, _response: &Value) -> KeptResult {
        let kept =
            payload.transcript().zip(call_id).and_then(|(rollout, id)| output::kept_result(rollout, id));
        kept.unwrap_or(KeptResult::InPayload)
    }

    fn administered_settings(&self, _machine: &Machine) -> Vec<SettingsLayer> {
        obstacles::administered()
    }

    fn obstacles(&self, machine: &Machine, settings: &Layers, routes: &[Route]) -> Vec<Fault> {
        obstacles::find(machine, settings, routes)
    }

    fn lost_variables(&self, is_disabled: bool) -> Option<LostVariables> {
        Some(LostVariables {
            message: "its hooks get AFTERWIT_DISABLE and AFTERWIT_HOME from the run that started its daemon",
            remedy: "to set them for one run, use `codex --no-daemon` or `codex exec`",
            matters_now: is_disabled,
        })
    }
}

fn patched_files(input: &Value) -> Vec<String> {
    const HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    let patch = input
        .as_str()
        .map(str::to_owned)
        .or_else(|| tool::field(input, &["command", "input", "patch", "patchText"]));
    let path_in =
        |line: &str| Some(HEADERS.iter().find_map(|header| line.strip_prefix(header))?.trim().to_owned());
    patch.unwrap_or_default().lines().filter_map(path_in).collect()
}
