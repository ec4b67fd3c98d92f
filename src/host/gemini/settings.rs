//! Where Gemini CLI keeps its settings, and what they must hold.

use std::path::Path;

use serde_json::Value;

use crate::host::setup::command::Syntax;
use crate::host::setup::layout::{
    File, FilePlace, Literal, NAME, NO_HOOKS, NO_SERVER, Part, SettingsLayout, Switch,
};
use crate::host::setup::{Machine, json};

const FILES: &[File] =
    &[File { place: FilePlace::Inside("settings.json"), parts: &[Part::Hooks, Part::Server] }];

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: "GEMINI_CLI_HOME",
    variable_names_folder: false,
    folder: ".gemini",
    user_files: FILES,
    project_files: FILES,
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
    switches: &[
        Switch { keys: &["hooksConfig", "enabled"], when: Literal::Flag(false), effect: NO_HOOKS },
        Switch { keys: &["hooksConfig", "disabled"], when: Literal::Text(NAME), effect: "turns a hook off" },
        Switch { keys: &["mcp", "excluded"], when: Literal::Text(NAME), effect: NO_SERVER },
    ],
    hook_trust: None,
};

/// Whether Gemini CLI trusts the project, as it must to start an MCP server there. The longest rule decides.
pub(super) fn trusts_project(machine: &Machine, settings: &Value) -> bool {
    if settings["security"]["folderTrust"]["enabled"] == false {
        return true;
    }
    let text = std::fs::read_to_string(machine.folder(&super::Gemini).join("trustedFolders.json"));
    let rules = json::read(&text.unwrap_or_default()).unwrap_or_default();
    let covers = |(path, level): &(&String, &Value)| {
        let folder = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        folder
            .and_then(|folder| folder.canonicalize().ok())
            .is_some_and(|folder| machine.project.starts_with(folder))
    };
    let rule = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
