//! The ways in which Codex CLI is kept from running afterwit's hooks or server, apart from trust in each hook.

use std::path::Path;

use crate::host::setup::inspect::{Fault, Route};
use crate::host::setup::layers::{self, Layers, NO_HOOKS, NO_SERVER, Origin, SettingsLayer};
use crate::host::setup::{Machine, NAME, SettingsScope, is_same_file};

const REQUIREMENTS: &str = "requirements.toml";

pub(super) fn administered() -> Vec<SettingsLayer> {
    let folder = layers::system_folder("/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex");
    vec![
        SettingsLayer::read(Origin::System, folder.join("config.toml")),
        SettingsLayer::read(Origin::Managed, folder.join("managed_config.toml")),
        SettingsLayer::read(Origin::Managed, folder.join(REQUIREMENTS)),
    ]
}

pub(super) fn find(machine: &Machine, settings: &Layers, routes: &[Route]) -> Vec<Fault> {
    let mut faults = switches(settings);
    if routes == [Route::Settings(SettingsScope::Project)] && !trusts_project(machine, settings) {
        faults.push(Fault::FolderUntrusted { remedy: "start `codex` here and trust the folder" });
    }
    faults
}

fn switches(settings: &Layers) -> Vec<Fault> {
    let server = |key| ["mcp_servers", NAME, key];
    let mut faults = Vec::new();
    // The second is the feature's older name.
    for feature in ["hooks", "codex_hooks"] {
        faults.extend(settings.flag(&["features", feature], false, NO_HOOKS));
    }
    faults.extend(settings.flag(&server("enabled"), false, NO_SERVER));
    faults.extend(settings.tool_filter(&server("enabled_tools"), &server("disabled_tools")));
    for layer in settings.iter().filter(|layer| layer.path.ends_with(REQUIREMENTS)) {
        let keys = ["allow_managed_hooks_only"];
        if layer.get(&keys) == true {
            faults.push(layer.blame(&keys, NO_HOOKS));
        }
        let keys = ["mcp_servers"];
        if layer.get(&keys).as_object().is_some_and(|allowed| !allowed.contains_key(NAME)) {
            faults.push(layer.blame(&keys, "leaves the MCP server out"));
        }
    }
    faults
}

/// Codex reads a project's `.codex` folder only if it does.
fn trusts_project(machine: &Machine, settings: &Layers) -> bool {
    let rules = settings.iter().filter(|layer| layer.origin != Origin::Project);
    let rules: Vec<_> = rules.filter_map(|layer| layer.get(&["projects"]).as_object()).flatten().collect();
    for folder in machine.project_folders() {
        if let Some((_, rule)) = rules.iter().rfind(|(path, _)| is_same_file(Path::new(path), &folder)) {
            return rule["trust_level"] == "trusted";
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_administrators_requirements_are_named() {
        for (text, expected) in [
            ("allow_managed_hooks_only = true", Some("allow_managed_hooks_only")),
            ("[features]\nhooks = false", Some("features.hooks")),
            ("[mcp_servers.docs.identity]\ncommand = 'docs'", Some("mcp_servers")),
            ("[mcp_servers.afterwit.identity]\ncommand = 'afterwit'", None),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join(REQUIREMENTS);
            std::fs::write(&path, text).unwrap();
            let found = match &switches(&Layers::new(vec![SettingsLayer::read(Origin::Managed, path)]))[..] {
                [Fault::SwitchedOff { setting, is_managed: true, .. }] => Some(setting.clone()),
                [] => None,
                faults => panic!("{faults:?}"),
            };
            assert_eq!(found.as_deref(), expected);
        }
    }
}
