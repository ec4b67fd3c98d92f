//! What is left out, and what happens while the settings are wrong.

#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::projects::{add_submodule, git, repository};
use crate::sandbox::{Run, Sandbox};

const NOTHING: [PathBuf; 0] = [];

fn exclude(sandbox: &Sandbox, entry: &str) {
    sandbox.configure(&format!("[capture]\nexclude = ['other', '{entry}']"));
}

fn is_captured(sandbox: &Sandbox) -> bool {
    let mark = format!("mark{}", fastrand::u64(..));
    sandbox.prompt(&mark, &format!("Explain {mark}"));
    !sandbox.files_holding(&mark).is_empty()
}

fn write_transcript(sandbox: &Sandbox) -> PathBuf {
    let line = |role: &str, text: &str| {
        let message = json!({"role": role, "content": text});
        let at = "2026-01-05T10:00:00Z";
        json!({"type": role, "uuid": role, "sessionId": "past", "cwd": sandbox.cwd, "timestamp": at, "message": message})
    };
    sandbox.write(
        "past.jsonl",
        format!("{}\n{}\n", line("user", "Explain zebras"), line("assistant", "Striped.")),
    )
}

/// Tries every way in but a person's own commands. The agent must be told `cause`.
#[track_caller]
fn assert_nothing_gets_in(sandbox: &Sandbox, cause: &str) {
    let transcript = write_transcript(sandbox);
    let fields = json!({
        "transcript_path": transcript, "prompt": "Explain zebras", "last_assistant_message": "The zebras ran.",
        "tool_name": "Bash", "tool_input": {"command": "grep zebras"},
    });
    for hook in ["session-start", "user-prompt-submit", "post-tool-use", "stop", "compact", "session-end"] {
        assert_eq!(sandbox.hook(&[hook], "s", fields.clone()).stdout, "");
    }
    sandbox.run(&["import", transcript.to_str().unwrap()]);
    sandbox.run(&["record-response", "--takeaway", "Feed the zebras"]).fails_with(cause);
    let mut client = Client::start(sandbox);
    for (tool, field) in [("remember", "text"), ("start_work", "title"), ("record_response", "key_takeaway")]
    {
        let refusal = client.call(tool, json!({field: "Feed the zebras"})).unwrap_err();
        assert!(refusal.contains(cause), "{tool}: {refusal}");
    }
    client.call("search", json!({"query": "queue"})).unwrap();
    assert_eq!(sandbox.files_holding("zebras"), NOTHING);
}

fn config_finding(sandbox: &Sandbox) -> Value {
    let diagnosis: Value = serde_json::from_str(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
    diagnosis["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["check"] == "config")
        .unwrap()
        .clone()
}

#[test]
fn a_folder_is_excluded_in_every_spelling() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("WORK".into(), sandbox.cwd.to_str().unwrap().into()));
    #[cfg(unix)]
    symlink(&sandbox.cwd, sandbox.home().join("link")).unwrap();
    let root = sandbox.move_to("project/src").to_str().unwrap().to_owned();
    #[rustfmt::skip]
    let entries = [
        &root, &format!("file://{root}"), "~", "~/project/", " ~//project/. ", "~/project/**", "~/link", "~/link/s*",
        "~/pro*", "~/{project,x}", "$HOME/project", "${HOME}/link/", "$WORK", "~/project/src/..", "project",
        "project/src", "*ject", "**/src", "~/project/src/*", "~/project/src/**/*", "src/*", "~/x/../project",
        "~/x/../link/s*",
    ];
    for entry in entries.into_iter().filter(|entry| cfg!(unix) || !entry.contains("link")) {
        exclude(&sandbox, entry);
        assert!(!is_captured(&sandbox), "{entry}");
    }
    for entry in [
        "~/proj",
        "~/project/src/deep",
        "$HOME/projects",
        "ject*",
        "/project*",
        "~/project/src/deep/*",
        "~/project/x/../y",
        "~/Acme, Inc./a b",
        "{a,~/b}",
    ] {
        exclude(&sandbox, entry);
        assert!(is_captured(&sandbox), "{entry}");
    }
}

#[test]
fn two_entries_in_one_string_pause_capture() {
    let sandbox = Sandbox::new();
    for entry in
        ["github.com/acme/payroll, ~/x", "~/x ~/y", "~/x;git@github.com:acme/a", "github.com/acme/a,b"]
    {
        exclude(&sandbox, entry);
        assert_nothing_gets_in(&sandbox, "several entries");
    }
    sandbox.write("old site.com/index.html", "");
    exclude(&sandbox, "~/old site.com/index.html");
    assert!(is_captured(&sandbox));
}

#[test]
fn an_entry_names_a_remote_in_every_spelling() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "clone", Some("git@github.com:Acme/App.git"));
    #[rustfmt::skip]
    let entries = [
        "github/acme/app", "github/acme", "ACME/*", "github.com", "github.com/acme/app/", "GitHub.com/Acme/*",
        "git@github.com:acme/app.git", "www.github.com/acme/app", "ssh.github.com:443/acme/app",
        "https://github.com/acme/app/tree/main",
    ];
    for entry in entries {
        exclude(&sandbox, entry);
        assert!(!is_captured(&sandbox), "{entry}");
    }
    for entry in ["github/acme/ap", "gitlab/*", "gitlab.com/acme/app", "git@github.com:acme/app2"] {
        exclude(&sandbox, entry);
        assert!(is_captured(&sandbox), "{entry}");
    }
}

#[test]
fn a_checkout_is_excluded_by_any_remote_in_any_spelling() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "capture.exclude = ['github.com/acme/payroll', 'https://dev.azure.com/acme/shop/_git/api']",
    );
    sandbox.write(".ssh/config", "Host hub.work\n  HostName github.com\nHost lab\n  HostName gitlab.com\n");
    sandbox.write(".config/git/config", "[url \"https://github.com/acme/\"]\ninsteadOf = acme:");
    sandbox.write("remotes", "[remote \"origin\"]\nurl = git@github.com:acme/payroll");
    let is_captured_with = |url: &str, more: &str| {
        sandbox.write("project/.git/config", format!("[remote \"mine\"]\nurl = {url}\n{more}"));
        is_captured(&sandbox)
    };
    for url in [
        "https://github.com/Acme/Payroll.git",
        "git@hub.work:acme/payroll",
        "github-work:acme/payroll",
        "git@github.com-work:acme/payroll.git",
        "acme:payroll",
        "ssh://git@ssh.github.com:443/acme/payroll",
        "https://www.github.com/acme/payroll",
        "git@ssh.dev.azure.com:v3/acme/shop/api",
    ] {
        assert!(!is_captured_with(url, ""), "{url}");
    }
    for more in [
        "[include]\npath = ../../remotes",
        "[remote \"upstream\"]\nurl = https://github.com/acme/payroll",
        "pushurl = https://github.com/acme/payroll",
    ] {
        assert!(!is_captured_with("git@github.com:ana/fork", more), "{more}");
    }
    for url in ["git@github.com:ana/payroll", "lab:acme/payroll", "github-work:acme/site", "acme:site"] {
        assert!(is_captured_with(url, ""), "{url}");
    }
}

#[test]
fn an_exclusion_covers_submodules_and_worktrees_and_may_name_a_submodule_alone() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "app", Some("git@github.com:acme/payroll.git"));
    add_submodule(&mut sandbox);
    git(&sandbox, "commit -q -m first");
    git(&sandbox, "worktree add -q ../linked");
    repository(&mut sandbox, "app/nested", None);
    for entry in ["github.com/acme/payroll", "~/app"] {
        exclude(&sandbox, entry);
        for folder in ["app/vendor/lib", "app/nested", "linked"] {
            sandbox.move_to(folder);
            assert!(!is_captured(&sandbox), "{entry} in {folder}");
        }
    }
    exclude(&sandbox, "github.com/acme/lib");
    sandbox.move_to("app/vendor/lib");
    git(&sandbox, "remote set-url origin git@github.com:acme/lib.git");
    assert_nothing_gets_in(&sandbox, "capture.exclude");
    sandbox.move_to("app");
    assert!(is_captured(&sandbox));
}

#[test]
fn in_an_excluded_project_only_a_person_can_store_and_nothing_is_shown() {
    let sandbox = Sandbox::new();
    exclude(&sandbox, "~/project");
    assert_nothing_gets_in(&sandbox, "capture.exclude");
    assert_eq!(sandbox.files_holding("home/project"), NOTHING);
    sandbox.run(&["remember", "--pin", "Zones are numbered"]).ok();
    assert_eq!(sandbox.hook(&["session-start"], "s", json!({})).context(), "");
}

#[test]
fn a_session_is_not_digested_once_its_project_is_excluded() {
    let sandbox = Sandbox::new();
    let fields = json!({"prompt": "Explain the queue", "transcript_path": write_transcript(&sandbox)});
    sandbox.hook(&["user-prompt-submit"], "s", fields).ok();
    exclude(&sandbox, "~/project");
    sandbox.run(&["gc"]).ok();
    assert_eq!(sandbox.files_holding("zebras"), NOTHING);
    sandbox.configure("");
    sandbox.run(&["gc"]).ok();
    assert_ne!(sandbox.files_holding("zebras"), NOTHING);
}

#[test]
fn the_variable_turns_off_every_way_in() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("AFTERWIT_DISABLE".into(), "1".into()));
    assert_nothing_gets_in(&sandbox, "AFTERWIT_DISABLE");
}

#[test]
fn wrong_settings_pause_capture_and_the_cause_is_told_once() {
    let wide: Vec<u8> = "\u{feff}capture.exclude = ['x']".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 10] = [
        (b"[capture]\nexclude = '~/project'", "line 2"),
        (b"[capture]\nexlude = ['~/project']", "unknown field"),
        (b"scoring.mode = 'strict'", "unknown variant"),
        (&wide, "UTF-16"),
        (b"\n# caf\xe9", "line 2 is in another encoding"),
        (b"capture.exclude = ['$CLIENTS/a']", "CLIENTS is not set"),
        (b"capture.exclude = ['../app']", "can never match"),
        (b"capture.exclude = ['~ana/app']", "can never match"),
        (b"capture.exclude = ['!app']", "negated"),
        (b"capture.exclude = ['']", "blank"),
    ];
    for (settings, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(sandbox.data().join("config.toml"), settings);
        let prompt =
            || sandbox.hook(&["user-prompt-submit", "--host", "gemini"], "g", json!({"prompt": "zebras?"}));
        let first = prompt();
        assert!(first.stderr.contains("capture is paused"), "{first:?}");
        first.fails_with(cause);
        assert_eq!(prompt().ok().stderr, "");
        assert_nothing_gets_in(&sandbox, cause);
        let finding = config_finding(&sandbox);
        assert!(
            finding["level"] == "problem" && finding["message"].as_str().unwrap().contains(cause),
            "{finding}"
        );
    }
}

#[test]
#[cfg(unix)]
fn settings_behind_a_broken_link_are_not_taken_for_none() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.data()).unwrap();
    symlink(sandbox.home().join("gone.toml"), sandbox.data().join("config.toml")).unwrap();
    assert_nothing_gets_in(&sandbox, "link");
}

#[test]
fn nothing_is_deleted_while_a_setting_is_wrong() {
    let sandbox = Sandbox::new();
    let at = "2020-01-05T10:00:00.000Z";
    let state = json!({
        "v": 1, "id": "old", "project": "p", "project_path": sandbox.cwd, "started_at": at,
        "last_activity_at": at, "ended_at": at, "finished_at": at,
    });
    let state = sandbox.write(sandbox.data().join("sessions/old/state.json"), state.to_string());
    for wrong in ["retention.days = 36500\nbudget.promt = 1", "capture.exclude = ['$NOWHERE']"] {
        sandbox.configure(wrong);
        sandbox.run(&["upkeep", "p"]).fails_with("config.toml");
        sandbox.run(&["gc"]).fails_with("config.toml");
        assert!(state.exists());
    }
    sandbox.configure("");
    sandbox.run(&["upkeep", "p"]).ok();
    assert!(!state.exists());
}

#[test]
fn doctor_points_out_an_excluded_folder_that_is_not_there() {
    let sandbox = Sandbox::new();
    exclude(&sandbox, "~/cleints");
    let finding = config_finding(&sandbox);
    assert!(finding["level"] == "warning" && finding["message"].as_str().unwrap().contains("cleints"));
    assert!(is_captured(&sandbox));
}

fn before_tool(sandbox: &Sandbox, host: &str, tool: &str) -> Run {
    let fields =
        json!({"transcript_path": null, "tool_name": format!("mcp__afterwit__{tool}"), "tool_input": {}});
    sandbox.hook(&["pre-tool-use", "--host", host], "s", fields)
}

#[test]
fn an_ephemeral_codex_session_leaves_nothing() {
    let sandbox = Sandbox::new();
    let mut fields =
        json!({"transcript_path": null, "prompt": "Explain zebras", "last_assistant_message": "No."});
    for hook in ["session-start", "user-prompt-submit", "stop", "session-end"] {
        sandbox.hook(&[hook, "--host", "codex"], "s", fields.clone()).ok();
    }
    assert_eq!(before_tool(&sandbox, "codex", "remember").json()["decision"], "block");
    assert_eq!(before_tool(&sandbox, "codex", "search").ok().stdout, "");
    assert!(!sandbox.data().exists());

    fields.as_object_mut().unwrap().remove("transcript_path");
    sandbox.hook(&["user-prompt-submit", "--host", "codex"], "s", fields).ok();
    assert_ne!(sandbox.files_holding("zebras"), NOTHING);
}

#[test]
fn an_agent_that_went_into_an_excluded_folder_cannot_store_through_its_server() {
    let mut sandbox = Sandbox::new();
    exclude(&sandbox, "~/client");
    let start = sandbox.move_to("client");
    sandbox.env.push(("CLAUDE_PROJECT_DIR".into(), start.to_str().unwrap().into()));
    assert_eq!(before_tool(&sandbox, "claude", "start_work").json()["decision"], "block");
}

#[test]
fn the_transcript_of_a_session_that_visited_an_excluded_folder_is_not_read() {
    let mut sandbox = Sandbox::new();
    sandbox.configure("[capture]\nexclude = ['~/clients']");
    let record = |role: &str, text: &str| json!({"type": role, "sessionId": "s", "uuid": role, "message": {"role": role, "content": text}});
    let lines =
        format!("{}\n{}\n", record("user", "Explain the zebra merger"), record("assistant", "A zebra."));
    let fields = json!({"transcript_path": sandbox.write("s.jsonl", lines), "trigger": "manual"});
    sandbox.prompt("s", "Rotate the certificates");
    sandbox.stop("s", "Done.");
    let home = sandbox.move_to("clients/acme");
    sandbox.prompt("s", "Explain the zebra merger");
    sandbox.move_to(home);
    for hook in ["compact", "session-end"] {
        sandbox.hook(&[hook], "s", fields.clone()).ok();
    }
    assert!(sandbox.files_holding("zebra").is_empty());
    assert!(sandbox.files_holding("certificates").iter().any(|path| path.ends_with("digests.jsonl")));
}
