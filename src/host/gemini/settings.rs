//! Where Gemini CLI keeps its settings, and what they must hold.

use crate::host::setup::layout::{File, FilePlace, Literal, Part, SettingsLayout};

const FILES: &[File] =
    &[File { place: FilePlace::Inside("settings.json"), parts: &[Part::Hooks, Part::Server] }];

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: Some(("GEMINI_CLI_HOME", "")),
    folder: ".gemini",
    project_folder: ".gemini",
    user_files: FILES,
    project_files: FILES,
    reads_comments: true,
    watched_tools: "^(mcp_afterwit_.*|invoke_agent|activate_skill)$",
    timeout_units_per_second: 1_000,
    shows_hook_names: true,
    blocks_on_any_failure: true,
    approval: Some(("trust", Literal::Flag(true))),
    ..SettingsLayout::USUAL
};
