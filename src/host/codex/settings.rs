//! Where Codex CLI keeps its settings, and what they must hold.

use crate::host::setup::layout::{File, FilePlace, Literal, Part, SettingsLayout};

const FILES: &[File] = &[
    File { place: FilePlace::Inside("hooks.json"), parts: &[Part::Hooks] },
    File { place: FilePlace::Inside("config.toml"), parts: &[Part::Server] },
];

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: Some(("CODEX_HOME", ".codex")),
    folder: ".codex",
    project_folder: ".codex",
    user_files: FILES,
    project_files: FILES,
    watched_tools: "^(mcp__afterwit__.*|(collaboration)?spawn_agent)$",
    servers: "mcp_servers",
    approval: Some(("default_tools_approval_mode", Literal::Text("approve"))),
    forwarded: &["AFTERWIT_HOME", "AFTERWIT_DISABLE", "XDG_DATA_HOME", "XDG_CONFIG_HOME"],
    hook_trust: Some(super::trust::HOOK_TRUST),
    ..SettingsLayout::USUAL
};
