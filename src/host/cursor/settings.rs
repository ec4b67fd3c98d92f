//! Where Cursor keeps its settings, and what they must hold.

use crate::host::setup::layout::{File, FilePlace, Part, SettingsLayout};

const FILES: &[File] = &[
    File { place: FilePlace::Inside("hooks.json"), parts: &[Part::Version, Part::Hooks] },
    File { place: FilePlace::Inside("mcp.json"), parts: &[Part::Server] },
];

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    folder: ".cursor",
    project_folder: ".cursor",
    user_files: FILES,
    project_files: FILES,
    reads_comments: true,
    watched_tools: "^(MCP:record_response|Task)$",
    failure_event: Some("postToolUseFailure"),
    answer_event: Some("afterAgentResponse"),
    groups_hooks: false,
    ..SettingsLayout::USUAL
};
