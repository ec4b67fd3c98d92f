//! Where Copilot CLI keeps its settings, and what they must hold.

use std::path::PathBuf;

use serde_json::json;

use super::Copilot;
use crate::host::setup::Machine;
use crate::host::setup::inspect::Fault;
use crate::host::setup::layers::{Layers, NO_HOOKS, NO_SERVER, Origin, SettingsLayer};
use crate::host::setup::layout::{File, FilePlace, NAME, Part, SettingsLayout};

const HOOKS: File =
    File { place: FilePlace::Inside("hooks/afterwit.json"), parts: &[Part::Version, Part::Hooks] };

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: Some(("COPILOT_HOME", ".copilot")),
    folder: ".copilot",
    project_folder: ".github",
    user_files: &[HOOKS, File { place: FilePlace::Inside("mcp-config.json"), parts: &[Part::Server] }],
    project_files: &[HOOKS, File { place: FilePlace::Inside("mcp.json"), parts: &[Part::Server] }],
    watched_tools: "^(afterwit-.*|Agent|Task|Skill|skill)$",
    failure_event: Some("PostToolUseFailure"),
    groups_hooks: false,
    refuses_on_failure: true,
    server: |program| json!({"type": "local", "command": program, "args": ["mcp"], "tools": ["*"]}),
    ..SettingsLayout::USUAL
};

/// Only some events name it.
pub(super) fn transcript_of(session: &str) -> Option<PathBuf> {
    let is_plain = session.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let folder = LAYOUT.user_folder(&std::env::home_dir()?);
    Some(folder.join("session-state").join(session).join("events.jsonl"))
        .filter(|it| is_plain && it.is_file())
}

pub(super) fn obstacles(machine: &Machine, own: &Layers) -> Vec<Fault> {
    let folder = machine.folder(&Copilot);
    let general = Layers::new(vec![
        SettingsLayer::read(Origin::User, folder.join("config.json")),
        SettingsLayer::read(Origin::User, folder.join("settings.json")),
        SettingsLayer::read(Origin::Project, machine.project.join(".github/copilot/settings.json")),
        SettingsLayer::read(Origin::Project, machine.project.join(".github/copilot/settings.local.json")),
    ]);
    let mut faults = Vec::new();
    for layers in [own, &general] {
        faults.extend(layers.flag(&["disableAllHooks"], true, NO_HOOKS));
    }
    faults.extend(general.listing(&["disabledMcpServers"], |name| name == NAME, NO_SERVER));
    faults
}
