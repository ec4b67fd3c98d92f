//! `install`, `uninstall` and `completions`.

mod generated;
mod hosts;
#[cfg(unix)]
mod session;

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Run, Sandbox, binary, portable};

pub const CLAUDE: &str = ".claude/settings.json";
pub const CLAUDE_STATE: &str = ".claude.json";
pub const CODEX_HOOKS: &str = ".codex/hooks.json";
pub const CODEX_CONFIG: &str = ".codex/config.toml";
pub const GEMINI: &str = ".gemini/settings.json";
const EVERY_HOST: [&str; 7] = ["install", "--host", "claude", "--host", "codex", "--host", "gemini"];

const OTHER_TOOL: &str = r#"{
    "futureKey": [1, 2.50],
    "hooks": {
        "Stop": [{ "hooks": [{ "type": "command", "command": "notify stop" }] }]
    },
    "permissions": { "allow": [], "deny": ["Read(.env)"] }
}
"#;

/// What the Codex review writes for the hooks of `hooks/codex/hooks.json`, as Codex CLI 0.177.3 computed it.
const CODEX_TRUST: &str = include_str!("../../fixtures/codex-trust.toml");

impl Sandbox {
    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.home().join(path)).unwrap()
    }

    pub fn settings(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap()
    }

    pub fn edit_settings(&self, path: &str, edit: impl FnOnce(&mut Value)) {
        let mut settings = self.settings(path);
        edit(&mut settings);
        self.write(path, format!("{settings:#}\n"));
    }

    /// Links the binary into `~/bin`, and puts that on the `PATH`.
    pub fn put_on_path(&mut self) {
        fs::create_dir(self.home().join("bin")).unwrap();
        #[cfg(unix)]
        symlink(BINARY, self.home().join("bin/afterwit")).unwrap();
        // Windows lets few users make a link.
        let folder = if cfg!(unix) { self.home().join("bin") } else { binary().with_file_name("") };
        let path = std::env::join_paths([folder, "/usr/bin".into(), "/bin".into()]).unwrap();
        self.env.push(("PATH".into(), path.into_string().unwrap()));
    }

    /// Installs for Codex in the project, where the commands name no path, and trusts the hooks as Codex does.
    pub fn install_trusted_codex_project(&mut self) {
        self.put_on_path();
        self.run(&["install", "--host", "codex", "--project"]).ok();
        let hooks = self.cwd.join(".codex").join("hooks.json").display().to_string();
        let trust = CODEX_TRUST.replace("{project}/.codex/hooks.json", &hooks.replace('\\', r"\\"));
        self.write(CODEX_CONFIG, format!("model = \"o3\"\n{trust}"));
    }

    /// Runs a second binary, kept at `path` under the home directory.
    pub fn run_copy(&self, path: &str, args: &[&str]) -> Run {
        let copy: PathBuf =
            self.home().join(format!("{path}{}", std::env::consts::EXE_SUFFIX)).components().collect();
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        // By a child process: a file that this one had open for writing could be "busy" in another test's fork.
        if cfg!(unix) {
            Run::of(self.command_of(Path::new("cp"), &[BINARY, copy.to_str().unwrap()]), b"").ok();
        } else {
            fs::copy(BINARY, &copy).unwrap();
        }
        Run::of(self.command_of(&copy, args), b"")
    }

    /// Every folder and file under the home directory.
    fn tree(&self) -> BTreeMap<PathBuf, Option<String>> {
        let paths = walkdir::WalkDir::new(self.home()).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), fs::read_to_string(path).ok())).collect()
    }

    fn hook_commands(&self, path: &str, event: &str) -> Vec<String> {
        let groups = self.settings(path)["hooks"][event].as_array().unwrap().clone();
        let handlers = groups.iter().flat_map(|group| group["hooks"].as_array().unwrap());
        let line = |handler: &Value| {
            let words =
                std::iter::once(&handler["command"]).chain(handler["args"].as_array().into_iter().flatten());
            words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
        };
        handlers.map(line).collect()
    }
}

#[test]
fn installing_twice_adds_one_set_of_entries_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, OTHER_TOOL);
    sandbox.run(&["install"]).ok();
    let once = sandbox.tree();
    let again = sandbox.json(&["install"]);

    assert_eq!(sandbox.tree(), once);
    assert_eq!(again["hosts"][0]["files"][0]["effect"], "unchanged");
    assert_eq!(
        sandbox.hook_commands(CLAUDE, "Stop"),
        ["notify stop", &format!("{} stop --host claude", binary().display())]
    );
    assert!(sandbox.text(CLAUDE).starts_with("{\n    \"futureKey\": [1, 2.50],\n    \"hooks\": {\n"));
    assert_eq!(
        sandbox.settings(CLAUDE)["permissions"],
        json!({"allow": ["mcp__afterwit"], "deny": ["Read(.env)"]})
    );
    assert_eq!(
        sandbox.settings(CLAUDE_STATE)["mcpServers"]["afterwit"],
        json!({"command": binary(), "args": ["mcp"]})
    );
}

#[test]
fn every_event_has_the_nested_list_that_the_hosts_demand() {
    let sandbox = Sandbox::new();
    sandbox.run(&EVERY_HOST).ok();
    for (path, events, timeouts) in [(CLAUDE, 9, 1..60), (CODEX_HOOKS, 8, 1..60), (GEMINI, 7, 1_000..60_000)]
    {
        let hooks = sandbox.settings(path)["hooks"].as_object().unwrap().clone();
        assert_eq!(hooks.len(), events, "{path}");
        for (event, groups) in hooks {
            let handler = &groups[0]["hooks"][0];
            assert!(handler["type"] == "command" && handler["command"].is_string(), "{path} {event}");
            assert!(timeouts.contains(&handler["timeout"].as_u64().unwrap()), "{path} {event}");
        }
    }
}

#[test]
fn uninstall_restores_the_bytes_and_says_where_the_memories_are() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, OTHER_TOOL);
    sandbox.write(CLAUDE_STATE, "{ }");
    fs::create_dir(sandbox.home().join(".codex")).unwrap();
    let before = sandbox.tree();
    sandbox.run(&EVERY_HOST).ok();
    let keys: Vec<_> = sandbox.settings(CLAUDE).as_object().unwrap().keys().cloned().collect();
    assert_eq!(keys, ["futureKey", "hooks", "permissions"], "the host's own memory is not switched off");
    let memories = sandbox.write(sandbox.data().join("global/memories.jsonl"), "");

    let run = sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.tree(), before);
    assert!(memories.exists() && run.stdout.contains(sandbox.data().to_str().unwrap()), "{run:#?}");
    assert!(sandbox.run(&["uninstall"]).ok().stdout.contains("Nothing to remove"));
}

#[test]
fn an_unused_installation_leaves_not_even_a_data_directory() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("AFTERWIT_HOME".into(), String::new()));
    let before = sandbox.tree();
    for command in ["install", "uninstall"] {
        for host in ["claude", "codex", "gemini"] {
            sandbox.run(&[command, "--host", host]).ok();
        }
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn uninstall_needs_no_receipt_to_remove_the_entries() {
    let sandbox = Sandbox::new();
    let original = "{\n  \"theme\": \"dark\"\n}\n";
    sandbox.write(CLAUDE, original);
    sandbox.run(&["install"]).ok();
    fs::remove_dir_all(sandbox.data()).unwrap();
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.text(CLAUDE), original);
    assert!(!sandbox.home().join(CLAUDE_STATE).exists());
}

#[test]
fn a_hook_that_a_person_put_beside_ours_survives() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--host", "claude"]).ok();
    let mine = json!({"type": "command", "command": "afterwit stats >> ~/log"});
    sandbox.edit_settings(CLAUDE, |settings| {
        settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    });
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.settings(CLAUDE), json!({"hooks": {"Stop": [{"hooks": [mine]}]}}));
}

#[test]
fn entries_follow_a_binary_that_moved_and_keep_what_a_person_tuned() {
    let sandbox = Sandbox::new();
    sandbox.run_copy("old/afterwit", &EVERY_HOST).ok();
    sandbox.edit_settings(GEMINI, |settings| {
        settings["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] = json!(99_000);
        settings["mcpServers"]["afterwit"]["env"] = json!({"TZ": "UTC"});
    });
    let paths = [CLAUDE, CLAUDE_STATE, CODEX_HOOKS, CODEX_CONFIG, GEMINI];
    // Each file has its own way of writing a path on Windows.
    let texts = |binary: &Path| {
        paths.map(|path| {
            portable(&sandbox.text(path))
                .replace("//", "/")
                .replace(&portable(binary.to_str().unwrap()), "BINARY")
        })
    };
    let expected = texts(&sandbox.home().join("old").join("afterwit"));
    sandbox.run(&["install"]).ok();
    assert_eq!(texts(&binary()), expected);
}

#[test]
#[cfg(unix)]
fn a_link_on_the_path_is_written_rather_than_the_file_behind_it() {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path();
    sandbox.run(&["install", "--host", "claude"]).ok();
    let expected = format!("{}/bin/afterwit stop --host claude", sandbox.home().display());
    assert_eq!(sandbox.hook_commands(CLAUDE, "Stop"), [expected]);
}

#[test]
#[cfg(unix)]
fn a_deleted_binary_does_not_block_a_gemini_prompt() {
    let sandbox = Sandbox::new();
    sandbox.run_copy("gone/afterwit", &["install", "--host", "gemini"]).ok();
    fs::remove_dir_all(sandbox.home().join("gone")).unwrap();
    let line = &sandbox.hook_commands(GEMINI, "BeforeAgent")[0];
    assert_eq!(Run::of(sandbox.command_of(Path::new("bash"), &["-c", line]), b"").code, 1);
}

#[test]
#[cfg(unix)]
fn links_and_permissions_survive() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("dotfiles/claude.json", OTHER_TOOL);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home().join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", sandbox.home().join(CLAUDE)).unwrap();
    symlink("dotfiles/not-yet.json", sandbox.home().join(CLAUDE_STATE)).unwrap();
    let before = sandbox.tree();

    sandbox.run(&["install"]).ok();
    assert!(sandbox.text("dotfiles/claude.json").contains("session-start"));
    assert!(sandbox.text("dotfiles/not-yet.json").contains("mcpServers"));
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.tree(), before);
    assert!(sandbox.home().join(CLAUDE).is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_read_only_file_is_left_alone() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(CLAUDE_STATE, "{}");
    let mut permissions = file.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(file, permissions).unwrap();
    let before = sandbox.tree();
    sandbox.run(&["install"]).fails_with(".claude.json is read-only");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn settings_that_cannot_be_parsed_are_named_with_their_line_and_left_alone() {
    for (path, text, cause) in [
        (CLAUDE, "{\n  \"a\": 1\n  \"b\": 2\n}", "settings.json as it is: line 2"),
        (CLAUDE, "\n[]", "line 2: the settings are not an object"),
        (CLAUDE, "{\n\n\"hooks\": []}", "line 3: `hooks` is not an object"),
        (CLAUDE, "{\"hooks\": {\n\"Stop\": {}}}", "line 2: `Stop` is not a list"),
        (CLAUDE, "{\"hooks\": {},\n\"hooks\": {}}", "line 2: `hooks` is given twice"),
        (CLAUDE_STATE, "{\"projects\": {", ".claude.json as it is: line 1"),
        (CODEX_CONFIG, "model = \"o3\"\n[broken\n", "config.toml as it is: line 2"),
        (CODEX_CONFIG, "\nmcp_servers = 3\n", "line 2: `mcp_servers` is not a table"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, text);
        let before = sandbox.tree();
        sandbox.run(&["install"]).fails_with(cause);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn one_host_with_broken_settings_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, b"\xff\xfe{\0}\0");
    sandbox.write(GEMINI, "{}");
    sandbox.run(&["install"]).fails_with("settings.json: stream did not contain valid UTF-8");
    assert_eq!(sandbox.settings(GEMINI)["mcpServers"]["afterwit"]["trust"], true);
}

#[test]
fn a_comment_is_kept_and_pointed_out_where_the_host_cannot_read_it() {
    let sandbox = Sandbox::new();
    for path in [CLAUDE, GEMINI] {
        sandbox.write(path, "{\n  // mine\n  \"a\": 1\n}\n");
    }
    let report = sandbox.json(&["install"]);
    assert!(report["hosts"][0]["notes"][0].as_str().unwrap().contains("Claude Code ignores"), "{report}");
    assert_eq!(report["hosts"][1]["notes"], json!([]));
    assert!(sandbox.text(CLAUDE).starts_with("{\n  // mine\n  \"a\": 1,\n"));
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(CODEX_CONFIG, "model = \"o3\"\n");
    let before = sandbox.tree();
    let run = sandbox.run(&["install", "--dry-run"]).ok();
    assert!(run.stdout.contains("\n model = \"o3\"\n+\n+[mcp_servers.afterwit]\n"), "{}", run.stdout);
    assert_eq!((sandbox.tree(), sandbox.data().exists()), (before, false));
}

#[test]
#[cfg(unix)]
fn hosts_are_found_by_their_folder_or_on_the_path() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("PATH".into(), sandbox.home().join("bin").display().to_string()));
    sandbox.run(&["install"]).fails_with("name one with --host");
    fs::create_dir(sandbox.home().join(".gemini")).unwrap();
    fs::set_permissions(sandbox.write("bin/codex", ""), fs::Permissions::from_mode(0o755)).unwrap();
    let report = sandbox.json(&["install"]);
    let hosts: Vec<_> = report["hosts"].as_array().unwrap().iter().map(|host| &host["host"]).collect();
    assert_eq!(hosts, ["codex", "gemini"]);
}

#[test]
fn each_hosts_variable_moves_its_files() {
    let mut sandbox = Sandbox::new();
    for (variable, folder) in [("CLAUDE_CONFIG_DIR", "a"), ("CODEX_HOME", "b"), ("GEMINI_CLI_HOME", "c")] {
        sandbox.env.push((variable.into(), sandbox.home().join(folder).display().to_string()));
    }
    sandbox.run(&EVERY_HOST).ok();
    let files: Vec<_> = sandbox.tree().into_iter().filter_map(|(path, text)| text.map(|_| path)).collect();
    let expected =
        ["a/.claude.json", "a/settings.json", "b/config.toml", "b/hooks.json", "c/.gemini/settings.json"];
    assert_eq!(files, expected.map(|path| sandbox.home().join(path)));
}

#[test]
fn a_project_installation_stays_at_the_top_of_its_repository() {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path();
    sandbox.write("project/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.cwd = sandbox.write("project/src/lib.rs", "").parent().unwrap().to_owned();
    let before = sandbox.tree();
    sandbox.run(&[&EVERY_HOST[..], &["--project"]].concat()).ok();

    assert!(
        sandbox
            .tree()
            .keys()
            .all(|path| before.contains_key(path) || path.starts_with(sandbox.home().join("project")))
    );
    assert_eq!(
        sandbox.hook_commands("project/.claude/settings.json", "Stop"),
        ["afterwit stop --host claude"]
    );
    assert_eq!(sandbox.settings("project/.mcp.json")["mcpServers"]["afterwit"]["command"], "afterwit");
    sandbox.run(&["uninstall", "--project"]).ok();
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_home_directory_is_not_a_project() {
    let mut sandbox = Sandbox::new();
    sandbox.cwd = sandbox.home();
    sandbox.run(&["install", "--host", "gemini", "--project"]).fails_with("leave out --project");
}

#[test]
fn codex_trust_is_explained_and_never_forged() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&["install", "--host", "codex"]).ok();
    assert!(run.stdout.contains("until you trust it"), "{run:#?}");
    assert!(!sandbox.text(CODEX_CONFIG).contains("trusted_hash"));
}

#[test]
fn uninstall_takes_the_trust_in_our_hooks_away_and_no_other() {
    let mut sandbox = Sandbox::new();
    sandbox.install_trusted_codex_project();
    assert!(!sandbox.run(&["install", "--host", "codex", "--project"]).ok().stdout.contains("trust"));
    let other = "\n[hooks.state.\"/other/hooks.json:stop:0:0\"]\ntrusted_hash = \"sha256:00\"\n";
    sandbox.write(CODEX_CONFIG, sandbox.text(CODEX_CONFIG) + other);
    sandbox.run(&["uninstall", "--project"]).ok();
    assert_eq!(sandbox.text(CODEX_CONFIG), format!("model = \"o3\"\n\n[hooks.state]\n{other}"));
}

#[test]
#[cfg(unix)]
fn bash_completes_the_commands() {
    let sandbox = Sandbox::new();
    let script = sandbox.run(&["completions", "bash"]).ok().stdout
        + "COMP_WORDS=(afterwit unins); COMP_CWORD=1; _afterwit afterwit unins afterwit; echo ${COMPREPLY[@]}";
    assert_eq!(
        Run::of(sandbox.command_of(Path::new("bash"), &[]), script.as_bytes()).ok().stdout,
        "uninstall\n"
    );
    sandbox.run(&["completions", "csh"]).fails_with("possible values");
}
