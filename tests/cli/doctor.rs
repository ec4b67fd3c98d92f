//! Each of `doctor`'s findings, caused and then mended.

use std::fs::{self, File};
#[cfg(unix)]
use std::os::unix::{fs::MetadataExt, process::CommandExt};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::install::{CLAUDE, CLAUDE_STATE, CODEX_CONFIG, GEMINI};
use crate::sandbox::{Sandbox, portable};

const PROJECT_CODEX_HOOKS: &str = "project/.codex/hooks.json";
const PROJECT_CODEX_CONFIG: &str = "project/.codex/config.toml";

fn installed(host: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".gemini/trustedFolders.json",
        json!({sandbox.cwd.to_str().unwrap(): "TRUST_PARENT"}).to_string(),
    );
    sandbox.run(&["install", "--host", "gemini", "--host", host]).ok();
    assert_eq!(complaints(&sandbox), [] as [Value; 0]);
    sandbox
}

fn trusted_codex() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.install_trusted_codex_project();
    finds(&sandbox, "problem", "trust", "folder is not trusted");
    let trust = format!("\n[projects.{:?}]\ntrust_level = \"trusted\"\n", sandbox.cwd);
    sandbox.write(CODEX_CONFIG, sandbox.text(CODEX_CONFIG) + &trust);
    assert_eq!(complaints(&sandbox), [] as [Value; 0]);
    sandbox
}

/// The findings, once the exit code has been checked against them.
fn findings(sandbox: &Sandbox) -> Vec<Value> {
    let run = sandbox.run(&["doctor", "--json"]);
    let diagnosis: Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = diagnosis["findings"].as_array().unwrap().clone();
    let is_healthy = findings.iter().all(|finding| finding["level"] != "problem");
    assert_eq!((run.code, &diagnosis["healthy"]), (i32::from(!is_healthy), &json!(is_healthy)), "{run:#?}");
    findings
}

fn complaints(sandbox: &Sandbox) -> Vec<Value> {
    findings(sandbox).into_iter().filter(|finding| finding["level"] != "ok").collect()
}

/// Asserts a finding, and returns its remedy.
#[track_caller]
fn finds(sandbox: &Sandbox, level: &str, check: &str, words: &str) -> String {
    let findings = findings(sandbox);
    let found = findings.iter().find(|finding| {
        finding["level"] == level
            && finding["check"] == check
            && portable(finding["message"].as_str().unwrap()).contains(&portable(words))
    });
    let found = found.unwrap_or_else(|| panic!("{findings:#?}"));
    assert_eq!(found["remedy"].is_string(), level != "ok", "{found}");
    found["remedy"].as_str().unwrap_or_default().to_owned()
}

/// Asserts a finding, and that the command in its remedy leaves nothing to complain of.
#[track_caller]
fn finds_and_mends(sandbox: &Sandbox, level: &str, check: &str, words: &str) {
    let remedy = finds(sandbox, level, check, words);
    let command: Vec<_> = remedy.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    sandbox.run(&command).ok();
    assert_eq!(complaints(sandbox), [] as [Value; 0]);
}

#[test]
fn a_machine_with_no_hooks_is_unhealthy() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, "{}");
    let run = sandbox.run(&["doctor"]);
    assert!(run.stdout.contains("remedy   run `afterwit install`"), "{run:#?}");
    run.fails_with("unhealthy: 1 problem");
    finds_and_mends(&sandbox, "problem", "hooks", "no host has");
}

#[test]
fn a_host_that_was_left_out_is_a_warning() {
    let sandbox = installed("gemini");
    sandbox.write(CLAUDE, "{}");
    finds_and_mends(&sandbox, "warning", "hooks", "not installed");
}

#[test]
fn hooks_that_something_else_removed_are_reported_with_the_way_back() {
    for (host, path) in [("claude", CLAUDE), ("gemini", GEMINI)] {
        let sandbox = installed(host);
        sandbox.write(path, "{\"theme\": \"dark\"}");
        finds_and_mends(&sandbox, "problem", "hooks", "hooks are missing");
    }
}

#[test]
fn one_missing_hook_is_named() {
    let sandbox = installed("claude");
    sandbox.edit_settings(CLAUDE, |settings| settings["hooks"]["Stop"] = json!([]));
    finds_and_mends(&sandbox, "problem", "hooks", "settings.json: Stop");
}

#[test]
fn a_missing_server_is_a_problem() {
    let sandbox = installed("claude");
    sandbox.write(CLAUDE_STATE, "{}");
    finds_and_mends(&sandbox, "problem", "server", "server is missing");
}

#[test]
fn a_server_that_would_not_see_the_data_directory_is_pointed_out() {
    let sandbox = trusted_codex();
    sandbox.write(PROJECT_CODEX_CONFIG, sandbox.text(PROJECT_CODEX_CONFIG).replace("AFTERWIT_HOME", "MINE"));
    finds_and_mends(&sandbox, "warning", "server", "hides AFTERWIT_HOME");
    assert!(sandbox.text(PROJECT_CODEX_CONFIG).contains("MINE"));
}

#[test]
fn a_missing_permission_is_a_problem_in_each_host() {
    let sandbox = installed("claude");
    sandbox.edit_settings(CLAUDE, |settings| settings["permissions"] = json!({}));
    finds_and_mends(&sandbox, "problem", "permission", ".claude/settings.json");
    sandbox.edit_settings(GEMINI, |settings| settings["mcpServers"]["afterwit"]["trust"] = json!(false));
    finds_and_mends(&sandbox, "problem", "permission", ".gemini/settings.json");

    let sandbox = trusted_codex();
    sandbox
        .write(PROJECT_CODEX_CONFIG, sandbox.text(PROJECT_CODEX_CONFIG).replace("\"approve\"", "\"prompt\""));
    finds_and_mends(&sandbox, "problem", "permission", "config.toml");
}

#[test]
fn codex_hooks_that_are_untrusted_changed_or_switched_off_are_a_problem() {
    let sandbox = trusted_codex();
    let config = sandbox.text(CODEX_CONFIG);
    sandbox.write(CODEX_CONFIG, "");
    assert!(finds(&sandbox, "problem", "trust", "SessionStart").contains("/hooks"));

    sandbox.write(CODEX_CONFIG, config.replace(":stop:0:0\"]\n", ":stop:0:0\"]\nenabled = false\n"));
    finds(&sandbox, "problem", "trust", "off: Stop");

    sandbox.write(CODEX_CONFIG, config);
    sandbox.edit_settings(PROJECT_CODEX_HOOKS, |file| {
        file["hooks"]["PreCompact"][0]["hooks"][0]["timeout"] = json!(9)
    });
    finds(&sandbox, "problem", "trust", "off: PreCompact");
}

#[test]
fn a_folder_that_gemini_does_not_trust_is_pointed_out() {
    let sandbox = installed("gemini");
    let rules = json!({"/": "TRUST_FOLDER", sandbox.cwd.to_str().unwrap(): "DO_NOT_TRUST"});
    sandbox.write(".gemini/trustedFolders.json", rules.to_string());
    finds(&sandbox, "problem", "trust", "neither the hooks nor");
    sandbox
        .edit_settings(GEMINI, |settings| settings["security"] = json!({"folderTrust": {"enabled": false}}));
    assert_eq!(complaints(&sandbox), [] as [Value; 0]);
}

#[test]
fn a_setting_that_switches_afterwit_off_is_named() {
    for (path, key, value, words) in [
        (CLAUDE, "disableAllHooks", json!(true), "`disableAllHooks`"),
        (CLAUDE, "disabledMcpjsonServers", json!(["afterwit"]), "`disabledMcpjsonServers`"),
        (CLAUDE, "permissions", json!({"deny": ["mcp__afterwit__search"]}), "`permissions.deny`"),
        (CLAUDE, "permissions", json!({"deny": ["mcp__*"]}), "`permissions.deny`"),
        (CLAUDE, "permissions", json!({"ask": ["mcp__afterwit"]}), "`permissions.ask`"),
        (CLAUDE, "allowedMcpServers", json!([]), "`allowedMcpServers`"),
        (CLAUDE, "deniedMcpServers", json!([{"serverName": "afterwit"}]), "`deniedMcpServers`"),
        (CLAUDE, "env", json!({"CLAUDE_CODE_SIMPLE": "1"}), "`env.CLAUDE_CODE_SIMPLE`"),
        (GEMINI, "mcp", json!({"allowed": ["docs"]}), "`mcp.allowed`"),
        (GEMINI, "tools", json!({"exclude": ["mcp_afterwit_*"]}), "`tools.exclude`"),
        (GEMINI, "hooksConfig", json!({"enabled": false}), "`hooksConfig.enabled`"),
        (GEMINI, "hooksConfig", json!({"disabled": ["afterwit stop"]}), "`hooksConfig.disabled`"),
        (GEMINI, "mcp", json!({"excluded": ["afterwit"]}), "`mcp.excluded`"),
    ] {
        let sandbox = installed("claude");
        sandbox.edit_settings(path, |settings| settings[key] = value);
        finds(&sandbox, "problem", "settings", words);
    }
    let sandbox = trusted_codex();
    sandbox.write(
        PROJECT_CODEX_CONFIG,
        sandbox.text(PROJECT_CODEX_CONFIG)
            + "enabled = false\nenabled_tools = [\"search\"]\n[features]\nhooks = false",
    );
    finds(&sandbox, "problem", "settings", "`features.hooks`");
    finds(&sandbox, "problem", "settings", "`mcp_servers.afterwit.enabled`");
    finds(&sandbox, "problem", "settings", "`mcp_servers.afterwit.enabled_tools`");
}

#[test]
fn a_switch_outside_the_persons_settings_is_found_with_its_remedy() {
    let managed = "etc/claude/managed-settings.json";
    for (path, text, remedy) in [
        (managed, r#"{"allowManagedHooksOnly": true}"#, "administrator"),
        (managed, r#"{"strictPluginOnlyCustomization": ["hooks"]}"#, "plugin"),
        ("etc/claude/managed-settings.d/10.json", r#"{"disableAllHooks": true}"#, "administrator"),
        ("etc/claude/managed-mcp.json", r#"{"mcpServers": {}}"#, "administrator"),
        (".claude/remote-settings.json", r#"{"allowedMcpServers": []}"#, "administrator"),
        ("etc/gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "administrator"),
        ("etc/gemini/system-defaults.json", r#"{"mcp": {"allowed": ["docs"]}}"#, "`mcp.allowed`"),
        (".gemini/mcp-server-enablement.json", r#"{"afterwit": {"enabled": false}}"#, "gemini mcp enable"),
        (".gemini/policies/mine.toml", "[[rule]]\nmcpName = 'afterwit'\ndecision = 'deny'", "`rule`"),
    ] {
        let sandbox = installed("claude");
        sandbox.write(path, text);
        assert!(finds(&sandbox, "problem", "settings", path).contains(remedy), "{path}");
    }
}

#[test]
fn a_variable_that_switches_afterwit_off_is_named() {
    for (name, value, level, check, words) in [
        ("CLAUDE_CODE_SAFE_MODE", "1", "problem", "settings", "CLAUDE_CODE_SAFE_MODE"),
        ("GEMINI_SANDBOX", "docker", "warning", "settings", "sandbox"),
        ("GEMINI_CLI_TRUST_WORKSPACE", "false", "problem", "trust", "not trusted"),
    ] {
        let mut sandbox = installed("claude");
        sandbox.env.push((name.into(), value.into()));
        finds(&sandbox, level, check, words);
    }
}

#[test]
fn a_switch_that_is_overridden_or_about_something_else_is_no_fault() {
    let sandbox = installed("claude");
    sandbox.edit_settings(CLAUDE, |settings| {
        settings["disableAllHooks"] = json!(true);
        settings["allowedMcpServers"] = json!([{"serverName": "afterwit"}]);
        settings["disabledMcpjsonServers"] = json!(["afterwit-docs"]);
    });
    sandbox.write("project/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    let off = json!({"disabledMcpServers": ["afterwit"]});
    sandbox.edit_settings(CLAUDE_STATE, |state| state["projects"] = json!({"/elsewhere": off}));
    assert_eq!(complaints(&sandbox), [] as [Value; 0]);

    sandbox
        .edit_settings(CLAUDE_STATE, |state| state["projects"] = json!({sandbox.cwd.to_str().unwrap(): off}));
    assert!(finds(&sandbox, "problem", "settings", "`disabledMcpServers`").contains("/mcp"));
}

#[test]
fn the_server_goes_in_the_file_that_claude_reads_and_is_removed_from_both() {
    let sandbox = installed("claude");
    sandbox.write(".claude/.config.json", "{}");
    finds_and_mends(&sandbox, "problem", "server", ".config.json");
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.text(".claude/.config.json"), "{}");
    assert!(!sandbox.home().join(CLAUDE_STATE).exists());
}

#[test]
fn a_hosts_file_that_it_cannot_read_is_named_with_its_line() {
    let sandbox = installed("claude");
    sandbox.write(CLAUDE, format!("\n// mine\n{}", sandbox.text(CLAUDE)));
    finds(&sandbox, "problem", "settings", "settings.json: line 2");
    sandbox.write(CLAUDE_STATE, "{\n\n!");
    finds(&sandbox, "problem", "settings", ".claude.json: line 3");
}

#[test]
fn a_binary_that_is_another_or_gone_is_found() {
    let sandbox = installed("claude");
    sandbox.run_copy("old/afterwit", &["install", "--host", "claude"]).ok();
    finds(&sandbox, "warning", "binary", "old/afterwit, which is not this binary");
    fs::remove_dir_all(sandbox.home().join("old")).unwrap();
    finds_and_mends(&sandbox, "problem", "binary", "no such binary");
}

#[test]
fn the_plugin_needs_the_binary_on_the_path() {
    let mut sandbox = Sandbox::new();
    sandbox.write(CLAUDE, json!({"enabledPlugins": {"afterwit@afterwit": true}}).to_string());
    assert!(finds(&sandbox, "problem", "binary", "no such binary").contains("PATH"));
    sandbox.put_on_path();
    finds(&sandbox, "ok", "hooks", "through the plugin");
}

#[test]
fn a_double_registration_is_found_in_each_form() {
    let mut sandbox = installed("claude");
    sandbox.put_on_path();
    sandbox.edit_settings(CLAUDE, |settings| {
        let group = settings["hooks"]["Stop"][0].clone();
        settings["hooks"]["Stop"] = json!([group, group]);
    });
    finds_and_mends(&sandbox, "warning", "registration", "a hook is registered twice");

    sandbox.edit_settings(CLAUDE, |settings| settings["enabledPlugins"] = json!({"afterwit@afterwit": true}));
    finds_and_mends(&sandbox, "warning", "registration", "your settings and the plugin");

    sandbox.run(&["install", "--host", "gemini", "--project"]).ok();
    finds_and_mends(&sandbox, "warning", "registration", "your settings and this project's settings");
}

#[test]
fn a_wrong_setting_of_ours_is_named_with_its_line() {
    let sandbox = installed("gemini");
    sandbox.configure("[scoring]\nmode = \"strict\"");
    finds(&sandbox, "problem", "config", "line 2");
}

#[test]
fn being_switched_off_or_excluded_is_pointed_out() {
    let mut sandbox = installed("gemini");
    sandbox.configure("[capture]\nexclude = [\"~/project\"]");
    finds(&sandbox, "warning", "config", "excluded");
    sandbox.env.push(("AFTERWIT_DISABLE".into(), "1".into()));
    finds(&sandbox, "warning", "config", "AFTERWIT_DISABLE");
}

#[test]
fn damaged_lines_and_files_are_counted_and_kept() {
    let sandbox = installed("gemini");
    sandbox.run(&["remember", "--global", "Indent with tabs."]).ok();
    let log = sandbox.data().join("global/memories.jsonl");
    let torn = fs::read_to_string(&log).unwrap() + "{\"v\":1,\"id\n[]\n";
    sandbox.write(&log, &torn);
    finds(&sandbox, "warning", "store", "memories.jsonl has 2 damaged lines; line 2");

    sandbox.write(sandbox.data().join("sessions/a/state.json"), "{");
    finds(&sandbox, "warning", "store", "state.json is damaged");
    for number in 0..5 {
        sandbox.write(sandbox.data().join(format!("sessions/{number}/state.json.damaged-0")), "{");
    }
    finds(&sandbox, "warning", "store", "was set aside");
    finds(&sandbox, "warning", "store", "2 more files");
    assert_eq!(fs::read_to_string(log).unwrap(), torn);
}

#[test]
fn records_of_a_later_release_ask_for_an_upgrade() {
    let sandbox = installed("gemini");
    sandbox.write(sandbox.data().join("global/memories.jsonl"), "{\"v\":2}\n");
    assert_eq!(finds(&sandbox, "problem", "store", "format 2"), "upgrade afterwit");
}

#[test]
fn a_data_directory_that_is_a_file_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.data(), "");
    finds(&sandbox, "problem", "store", "is not a folder");
}

#[test]
fn the_last_error_is_a_problem_until_a_write_succeeds_and_fades_after_a_week() {
    let sandbox = installed("gemini");
    sandbox.pipe(&["stop"], "{broken").fails_with("JSON");
    finds(
        &sandbox,
        "problem",
        "capture",
        "nothing has been written yet; the last error was just now, in stop",
    );

    sandbox.run(&["remember", "--global", "Indent with tabs."]).ok();
    // File times come from a coarser clock than the error's.
    let log = File::options().append(true).open(sandbox.data().join("global/memories.jsonl")).unwrap();
    log.set_modified(SystemTime::now() + Duration::from_secs(1)).unwrap();
    finds(&sandbox, "warning", "capture", "in stop");

    let health = sandbox.data().join("health.json");
    sandbox
        .edit_settings(health.to_str().unwrap(), |trouble| trouble["at"] = json!("2020-01-01T00:00:00.000Z"));
    finds(&sandbox, "ok", "capture", "the last successful write was");
}

#[test]
fn a_damaged_model_is_a_warning() {
    let sandbox = installed("gemini");
    sandbox.write(sandbox.json(&["model"])["path"].as_str().unwrap(), "not a model");
    finds(&sandbox, "warning", "model", "damaged");
}

#[test]
#[cfg(unix)]
fn with_a_read_only_store_the_turn_goes_on_the_user_is_told_and_doctor_has_the_cause() {
    const NOBODY: u32 = 65_534;
    let sandbox = installed("claude");
    sandbox.prompt("before", "Why do the tests hang?");
    sandbox.stop("before", "A stale lock.");
    sandbox.run_copy("afterwit", &["--version"]).ok();
    let top = sandbox.home().parent().unwrap().display().to_string();
    let shell = |script: String| {
        crate::sandbox::Run::of(sandbox.command_of(std::path::Path::new("sh"), &["-c", &script]), b"").ok()
    };
    // Permissions do not bind root.
    let is_root = sandbox.home().metadata().unwrap().uid() == 0;
    if is_root {
        shell(format!("chown -R {NOBODY} '{top}'"));
    }
    let run = |args: &[&str], fields: Value| {
        let mut command = sandbox.command_of(&sandbox.home().join("afterwit"), args);
        if is_root {
            command.uid(NOBODY);
        }
        crate::sandbox::Run::of(command, fields.to_string().as_bytes())
    };

    shell(format!("chmod -R a-w '{top}/data'"));
    let prompt = run(&["user-prompt-submit"], json!({"session_id": "s", "prompt": "And the build?"}));
    let stop = run(&["stop"], json!({"session_id": "s", "last_assistant_message": "It is fine."}));
    let doctor = run(&["doctor"], Value::Null);
    shell(format!("chmod -R u+w '{top}/data'"));

    prompt.fails_with("Permission denied");
    assert_eq!((stop.code, stop.stdout.as_str()), (0, ""), "told once, and never held");
    for words in
        ["problem  could not write to", "the last successful write was", "in stop", "Permission denied"]
    {
        assert!(doctor.stdout.contains(words), "{words}: {doctor:#?}");
    }
    doctor.fails_with("unhealthy");
}

#[test]
fn a_host_that_would_hide_the_variables_is_pointed_out_with_a_way_round() {
    let mut sandbox = installed("gemini");
    sandbox.env.push(("GITHUB_SHA".into(), "0".repeat(40)));
    finds(&sandbox, "warning", "environment", "GitHub Actions");
    let mut sandbox = trusted_codex();
    sandbox.env.push(("AFTERWIT_DISABLE".into(), "1".into()));
    assert!(finds(&sandbox, "warning", "environment", "daemon").contains("--no-daemon"));
}

#[test]
fn settings_in_a_folder_that_is_not_read_are_pointed_out() {
    for folder in
        [".config/afterwit", "Library/Application Support/afterwit", "AppData/Roaming/afterwit/config"]
    {
        let sandbox = installed("claude");
        let stray = sandbox.write(format!("{folder}/config.toml"), "capture.exclude = ['work']");
        let remedy = finds(&sandbox, "warning", "folders", stray.to_str().unwrap());
        assert!(remedy.ends_with(sandbox.data().join("config.toml").to_str().unwrap()), "{remedy}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_store_that_a_terminals_own_variables_hide_is_pointed_out() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("AFTERWIT_HOME".into(), String::new()));
    sandbox.remember("The linter is ruff.");
    assert!(findings(&sandbox).iter().all(|finding| finding["check"] != "folders"));
    sandbox.env.push(("XDG_DATA_HOME".into(), sandbox.home().join("snap").display().to_string()));
    finds(&sandbox, "warning", "folders", ".local/share/afterwit");
}

#[test]
fn the_newer_hosts_faults_are_found() {
    let sandbox = installed("opencode");
    let plugin = ".config/opencode/plugins/afterwit.js";
    sandbox.write(plugin, sandbox.text(plugin).replace("chat.message", "chat.older"));
    finds_and_mends(&sandbox, "problem", "hooks", "out of date");
    fs::remove_file(sandbox.home().join(plugin)).unwrap();
    finds_and_mends(&sandbox, "problem", "hooks", "is missing");
    sandbox.edit_settings(".config/opencode/opencode.json", |it| {
        it["mcp"]["afterwit"]["enabled"] = false.into()
    });
    finds(&sandbox, "problem", "settings", "mcp.afterwit.enabled");

    let sandbox = installed("copilot");
    sandbox.edit_settings(".copilot/hooks/afterwit.json", |it| it["hooks"]["Stop"] = json!([]));
    finds_and_mends(&sandbox, "problem", "hooks", "Stop");
    sandbox.write(".copilot/settings.json", r#"{"disableAllHooks": true}"#);
    finds(&sandbox, "problem", "settings", "disableAllHooks");

    let sandbox = installed("cursor");
    sandbox.write(".cursor/mcp.json", "{}");
    finds_and_mends(&sandbox, "problem", "server", "mcp.json");
}
