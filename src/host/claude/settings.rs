//! Where Claude Code keeps its settings, and what they must hold.

use crate::host::setup::command::Syntax;
use crate::host::setup::layout::{File, FilePlace, NAME, Part, Replacement, SettingsLayout};

const ALLOW_TOOLS: Part = Part::Allow(&["permissions", "allow"], "mcp__afterwit");

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: "CLAUDE_CONFIG_DIR",
    variable_names_folder: true,
    folder: ".claude",
    user_files: &[
        File { place: FilePlace::Inside("settings.json"), parts: &[Part::Hooks, ALLOW_TOOLS] },
        File { place: FilePlace::Beside(".claude.json"), parts: &[Part::Server] },
    ],
    project_files: &[
        File {
            place: FilePlace::Inside("settings.json"),
            parts: &[Part::Hooks, ALLOW_TOOLS, Part::Allow(&["enabledMcpjsonServers"], NAME)],
        },
        File { place: FilePlace::Beside(".mcp.json"), parts: &[Part::Server] },
        File { place: FilePlace::Inside("settings.local.json"), parts: &[] },
    ],
    replacement: Some(Replacement { usual: ".claude.json", preferred: ".config.json" }),
    reads_comments: false,
    watched_tools: "^(mcp__(plugin_afterwit_)?afterwit__.*|Agent|Task|Skill)$",
    failure_event: Some("PostToolUseFailure"),
    timeout_units_per_second: 1,
    shows_hook_names: false,
    windows_shell: Syntax::GitBash,
    blocks_on_any_failure: false,
    servers: "mcpServers",
    approval: None,
    forwarded: &[],
    hook_trust: None,
};
