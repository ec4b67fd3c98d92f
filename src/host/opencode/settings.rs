//! Where OpenCode keeps its settings, and what they must hold.

use serde_json::json;

use crate::host::setup::inspect::Fault;
use crate::host::setup::layers::{Layers, NO_SERVER, NO_TOOL};
use crate::host::setup::layout::{File, FilePlace, NAME, Part, SettingsLayout};

const PLUGIN: File = File {
    place: FilePlace::Inside("plugins/afterwit.js"),
    parts: &[Part::Plugin(include_str!("plugin.js"))],
};

pub(super) const LAYOUT: SettingsLayout = SettingsLayout {
    variable: Some(("XDG_CONFIG_HOME", ".config")),
    folder: ".config/opencode",
    project_folder: ".opencode",
    user_files: &[
        PLUGIN,
        File { place: FilePlace::Inside("opencode.json"), parts: &[Part::Server] },
        File { place: FilePlace::Inside("opencode.jsonc"), parts: &[] },
    ],
    project_files: &[
        PLUGIN,
        File { place: FilePlace::Beside("opencode.json"), parts: &[Part::Server] },
        File { place: FilePlace::Beside("opencode.jsonc"), parts: &[] },
    ],
    reads_comments: true,
    reads_trailing_commas: true,
    servers: "mcp",
    server: |program| json!({"type": "local", "command": [program, "mcp"]}),
    ..SettingsLayout::USUAL
};

pub(super) fn obstacles(settings: &Layers) -> Vec<Fault> {
    let mut faults = Vec::from_iter(settings.flag(&["mcp", NAME, "enabled"], false, NO_SERVER));
    for tools in ["afterwit*", "afterwit_*", "afterwit_record_response"] {
        faults.extend(settings.flag(&["tools", tools], false, NO_TOOL));
        let keys = ["permission", tools];
        let denying = settings.deciding(&keys).filter(|layer| layer.get(&keys) == "deny");
        faults.extend(denying.map(|layer| layer.blame(&keys, NO_TOOL)));
    }
    faults
}
