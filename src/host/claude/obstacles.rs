//! The ways in which Claude Code is kept from running afterwit's hooks or server.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wildmatch::WildMatch;

use crate::host::setup::inspect::{Fault, Route};
use crate::host::setup::layers::{self, Layers, NO_HOOKS, NO_SERVER, NO_TOOL, Origin, SettingsLayer};
use crate::host::setup::{Machine, NAME, elements, is_same_file};

const PLUGIN_SERVER: &str = "plugin:afterwit:afterwit";
/// What `--bare` and `--safe-mode` set.
const BARE_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
const NOTHING_RUNS: &str = "turns the hooks and the MCP server off";

fn managed_folder() -> PathBuf {
    layers::path_in("CLAUDE_CODE_MANAGED_SETTINGS_PATH").unwrap_or_else(|| {
        layers::system_folder(
            "/etc/claude-code",
            "/Library/Application Support/ClaudeCode",
            r"C:\Program Files\ClaudeCode",
        )
    })
}

pub(super) fn administered(machine: &Machine) -> Vec<SettingsLayer> {
    let folder = managed_folder();
    let mut files = vec![SettingsLayer::read(Origin::Managed, folder.join("managed-settings.json"))];
    files.extend(SettingsLayer::read_folder(Origin::Managed, &folder.join("managed-settings.d"), "json"));
    // Its copy of what an organisation sets online.
    files.push(SettingsLayer::read(
        Origin::Managed,
        machine.folder(&super::Claude).join("remote-settings.json"),
    ));
    files
}

pub(super) fn find(machine: &Machine, settings: &Layers, routes: &[Route]) -> Vec<Fault> {
    let is_plugin = routes.contains(&Route::Plugin);
    let is_server = |name: &str| name == NAME || is_plugin && name == PLUGIN_SERVER;
    let mut faults = Vec::new();
    faults.extend(settings.flag(&["disableAllHooks"], true, NO_HOOKS));
    faults.extend(settings.listing(&["disabledMcpjsonServers"], is_server, NO_SERVER));
    faults.extend(settings.listing(&["permissions", "deny"], covers_a_tool, NO_TOOL));
    faults.extend(settings.listing(&["permissions", "ask"], covers_a_tool, "asks before each call"));
    faults.extend(switched_off_here(machine, settings, is_server));
    faults.extend(denied_server(settings, is_server));
    faults.extend(unlisted_server(settings, is_server));
    faults.extend(locked_down(settings, is_plugin));
    faults.extend(exclusive_servers());
    faults.extend(BARE_VARIABLES.into_iter().filter_map(|variable| bare_mode(settings, variable)));
    faults
}

fn covers_a_tool(rule: &str) -> bool {
    let servers = ["mcp__afterwit", "mcp__plugin_afterwit_afterwit"];
    servers.into_iter().any(|server| {
        rule == server
            || rule.starts_with(&format!("{server}__"))
            || WildMatch::new(rule).matches(&format!("{server}__record_response"))
    })
}

/// The switch under `/mcp` is kept for each project, in the user's own file.
fn switched_off_here(
    machine: &Machine,
    settings: &Layers,
    is_server: impl Fn(&str) -> bool,
) -> Option<Fault> {
    let folders = machine.project_folders();
    for layer in settings.of(Origin::User) {
        for (path, _) in layer.get(&["projects"]).as_object().into_iter().flatten() {
            for list in ["disabledMcpServers", "disabledMcpjsonServers"] {
                if layer.lists(&["projects", path, list], &is_server)
                    && folders.iter().any(|folder| is_same_file(folder, Path::new(path)))
                {
                    return Some(Fault::Blocked {
                        cause: format!("`{list}` in {} {NO_SERVER} in this project", layer.path.display()),
                        remedy:
                            "start `claude` here and enable afterwit under /mcp, or take it off that list"
                                .into(),
                    });
                }
            }
        }
    }
    None
}

/// Whether an entry of a list of servers is afterwit's command line, as some file registers it.
fn names_command(settings: &Layers, entry: &Value) -> bool {
    let Some([program, argument]) = entry["serverCommand"].as_array().map(Vec::as_slice) else {
        return false;
    };
    let mut registered = settings
        .iter()
        .map(|layer| layer.get(&["mcpServers", NAME, "command"]))
        .filter(|command| command.is_string())
        .peekable();
    let is_program = match registered.peek() {
        Some(_) => registered.any(|command| command == program),
        None => program == NAME,
    };
    is_program && argument == "mcp"
}

fn denied_server(settings: &Layers, is_server: impl Fn(&str) -> bool) -> Option<Fault> {
    let keys = ["deniedMcpServers"];
    let is_ours = |entry: &Value| {
        entry["serverName"].as_str().is_some_and(&is_server) || names_command(settings, entry)
    };
    Some(settings.iter().find(|layer| elements(layer.get(&keys)).any(is_ours))?.blame(&keys, NO_SERVER))
}

fn unlisted_server(settings: &Layers, is_server: impl Fn(&str) -> bool) -> Option<Fault> {
    let keys = ["allowedMcpServers"];
    let is_locked =
        settings.of(Origin::Managed).any(|layer| layer.document["allowManagedMcpServersOnly"] == true);
    let counts = |layer: &&SettingsLayer| {
        layer.get(&keys).is_array() && (!is_locked || layer.origin == Origin::Managed)
    };
    let lists: Vec<_> = settings.iter().filter(counts).collect();
    let entries: Vec<_> = lists.iter().flat_map(|layer| elements(layer.get(&keys))).collect();
    // Once any command is listed, a name no longer admits a server that is a command.
    let is_allowed = if entries.iter().any(|entry| entry["serverCommand"].is_array()) {
        entries.iter().any(|entry| names_command(settings, entry))
    } else {
        entries.iter().any(|entry| entry["serverName"].as_str().is_some_and(&is_server))
    };
    if is_allowed {
        return None;
    }
    Some(lists.last()?.blame(&keys, "leaves the MCP server out"))
}

/// What only an administrator can set.
fn locked_down(settings: &Layers, is_plugin: bool) -> Vec<Fault> {
    let is_managed_plugin = settings.of(Origin::Managed).any(|layer| {
        let mut plugins = layer.get(&["enabledPlugins"]).as_object().into_iter().flatten();
        plugins.any(|(id, enabled)| id.starts_with("afterwit@") && enabled == true)
    });
    let mut faults = Vec::new();
    for layer in settings.of(Origin::Managed) {
        let keys = ["allowManagedHooksOnly"];
        if layer.get(&keys) == true && !is_managed_plugin {
            faults.push(layer.blame(&keys, NO_HOOKS));
        }
        let keys = ["strictPluginOnlyCustomization"];
        if !is_plugin
            && (layer.get(&keys) == true || layer.lists(&keys, |kind| matches!(kind, "hooks" | "mcp")))
        {
            faults.push(Fault::Blocked {
                cause: format!("`{}` in {} admits afterwit only as a plugin", keys[0], layer.path.display()),
                remedy: "install afterwit's plugin instead".into(),
            });
        }
    }
    faults
}

fn exclusive_servers() -> Option<Fault> {
    let file = SettingsLayer::read(Origin::Managed, managed_folder().join("managed-mcp.json"));
    let is_left_out = file.path.exists() && file.get(&["mcpServers", NAME]).is_null();
    is_left_out.then(|| file.blame(&["mcpServers"], "leaves the MCP server out"))
}

fn bare_mode(settings: &Layers, variable: &'static str) -> Option<Fault> {
    let is_on = |value: &str| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on");
    let keys = ["env", variable];
    if let Some(layer) = settings.deciding(&keys) {
        return layer.get(&keys).as_str().is_some_and(is_on).then(|| layer.blame(&keys, NOTHING_RUNS));
    }
    is_on(&std::env::var(variable).ok()?).then(|| Fault::Blocked {
        cause: format!("{variable} {NOTHING_RUNS}"),
        remedy: format!("unset {variable}"),
    })
}
