//! Where Claude Code keeps its settings, and what they must hold.

use crate::host::setup::layout::{File, FilePlace, NAME, Part, Replacement, SettingsLayout};

const ALLOW_TOOLS: Part = Part::Allow(&["permissions", "allow"], "mcp__afterwit");

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: Some(("CLAUDE_CONFIG_DIR", ".claude")),
    folder: ".claude",
    project_folder: ".claude",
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
    is_lent: true,
    // The last two are afterwit's tools in the hosts that borrow the hooks.
    watched_tools: "^(mcp__(plugin_afterwit_)?afterwit__.*|Agent|Task|Skill|afterwit-.*|MCP:record_response)$",
    failure_event: Some("PostToolUseFailure"),
    takes_arguments: true,
    ..SettingsLayout::USUAL
};
