//! Where Gemini CLI keeps its settings, and what they must hold.

use crate::host::setup::command::Syntax;
use crate::host::setup::layout::{File, FilePlace, Literal, Part, SettingsLayout};

const FILES: &[File] =
    &[File { place: FilePlace::Inside("settings.json"), parts: &[Part::Hooks, Part::Server] }];

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: "GEMINI_CLI_HOME",
    variable_names_folder: false,
    folder: ".gemini",
    user_files: FILES,
    project_files: FILES,
    replacement: None,
    reads_comments: true,
    watched_tools: "^(mcp_afterwit_.*|invoke_agent|activate_skill)$",
    failure_event: None,
    timeout_units_per_second: 1_000,
    shows_hook_names: true,
    windows_shell: Syntax::PowerShell,
    blocks_on_any_failure: true,
    servers: "mcpServers",
    approval: Some(("trust", Literal::Flag(true))),
    forwarded: &[],
    hook_trust: None,
};
