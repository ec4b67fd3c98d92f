//! The ways in which Gemini CLI is kept from running afterwit's hooks or server.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::host::setup::inspect::Fault;
use crate::host::setup::layers::{self, Layers, NO_HOOKS, NO_SERVER, NO_TOOL, Origin, SettingsLayer};
use crate::host::setup::{Machine, NAME, elements};

fn system_settings() -> PathBuf {
    layers::path_in("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| {
        layers::system_folder(
            "/etc/gemini-cli",
            "/Library/Application Support/GeminiCli",
            r"C:\ProgramData\gemini-cli",
        )
        .join("settings.json")
    })
}

pub(super) fn administered() -> Vec<SettingsLayer> {
    let system = system_settings();
    let defaults = layers::path_in("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        .unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    vec![SettingsLayer::read(Origin::System, defaults), SettingsLayer::read(Origin::Managed, system)]
}

pub(super) fn find(machine: &Machine, settings: &Layers) -> Vec<Fault> {
    let folder = machine.folder(&super::Gemini);
    let server = |key| ["mcpServers", NAME, key];
    let mut faults = Vec::new();
    faults.extend(settings.flag(&["hooksConfig", "enabled"], false, NO_HOOKS));
    faults.extend(settings.listing(
        &["hooksConfig", "disabled"],
        |hook| hook.contains(NAME),
        "turns a hook off",
    ));
    faults.extend(settings.listing(&["mcp", "excluded"], is_server, NO_SERVER));
    faults.extend(settings.listing(&["tools", "exclude"], is_tool, NO_TOOL));
    faults.extend(settings.tool_filter(&server("includeTools"), &server("excludeTools")));
    faults.extend(unlisted_server(settings));
    faults.extend(disabled_server(&folder));
    faults.extend(denying_policy(&folder));
    faults.extend(sandbox(settings));
    faults.extend(distrust(machine, &folder, settings).map(|remedy| Fault::FolderUntrusted { remedy }));
    faults
}

fn is_server(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case(NAME)
}

fn is_tool(name: &str) -> bool {
    name == "mcp_*" || name.starts_with("mcp_afterwit_")
}

/// A server must be on every file's list.
fn unlisted_server(settings: &Layers) -> Option<Fault> {
    let keys = ["mcp", "allowed"];
    let leaves_out = |layer: &&SettingsLayer| {
        elements(layer.get(&keys)).next().is_some() && !layer.lists(&keys, is_server)
    };
    Some(settings.iter().find(leaves_out)?.blame(&keys, "leaves the MCP server out"))
}

fn disabled_server(folder: &Path) -> Option<Fault> {
    let file = SettingsLayer::read(Origin::User, folder.join("mcp-server-enablement.json"));
    (file.get(&[NAME, "enabled"]) == false).then(|| Fault::Blocked {
        cause: format!("{} {NO_SERVER}", file.path.display()),
        remedy: "run `gemini mcp enable afterwit`".into(),
    })
}

/// Only a rule that names afterwit is reported: whether a wider one wins depends on priorities and modes.
fn denying_policy(folder: &Path) -> Option<Fault> {
    let mut policies = SettingsLayer::read_folder(Origin::User, &folder.join("policies"), "toml");
    policies.extend(SettingsLayer::read_folder(
        Origin::Managed,
        &system_settings().with_file_name("policies"),
        "toml",
    ));
    let denies = |rule: &Value| {
        let tools = &rule["toolName"];
        let mut tools = elements(tools).chain([tools]).filter_map(Value::as_str);
        rule["decision"] == "deny"
            && rule["modes"].is_null()
            && (rule["mcpName"] == NAME || tools.any(|tool| tool.starts_with("mcp_afterwit_")))
    };
    Some(policies.iter().find(|file| elements(file.get(&["rule"])).any(denies))?.blame(&["rule"], NO_TOOL))
}

fn sandbox(settings: &Layers) -> Option<Fault> {
    let is_on = |choice: &str| !matches!(choice.trim().to_lowercase().as_str(), "" | "0" | "false");
    let variable = env::var("GEMINI_SANDBOX").unwrap_or_default();
    if !variable.trim().is_empty() {
        return is_on(&variable).then(|| Fault::Sandboxed { setting: "GEMINI_SANDBOX".into() });
    }
    let keys = ["tools", "sandbox"];
    let layer = settings.deciding(&keys)?;
    let choice = layer.get(&keys);
    (choice == true || choice["enabled"] == true || choice.as_str().is_some_and(is_on))
        .then(|| Fault::Sandboxed { setting: format!("`tools.sandbox` in {}", layer.path.display()) })
}

/// The remedy, if it does not trust the project.
fn distrust(machine: &Machine, folder: &Path, settings: &Layers) -> Option<&'static str> {
    if env::var("GEMINI_RESTRICTED_MODE").is_ok_and(|value| value == "true") {
        return Some("unset GEMINI_RESTRICTED_MODE");
    }
    match env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        Ok("true") => return None,
        Ok("false") => return Some("unset GEMINI_CLI_TRUST_WORKSPACE"),
        _ => {}
    }
    // A project cannot vouch for itself.
    let outside = settings.iter().filter(|layer| layer.origin != Origin::Project);
    let is_checked =
        outside.filter_map(|layer| layer.get(&["security", "folderTrust", "enabled"]).as_bool()).next_back();
    let rules = layers::path_in("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or_else(|| folder.join("trustedFolders.json"));
    if is_checked == Some(false)
        || is_trusted(&machine.cwd, &SettingsLayer::read(Origin::User, rules).document)
    {
        return None;
    }
    Some("start `gemini` here and trust the folder, or use /permissions")
}

/// The longest rule that covers the folder decides.
fn is_trusted(folder: &Path, rules: &Value) -> bool {
    let covers = |(path, level): &(&String, &Value)| {
        let top = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        top.and_then(|top| dunce::canonicalize(top).ok()).is_some_and(|top| folder.starts_with(top))
    };
    let rule = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
