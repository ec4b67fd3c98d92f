//! `import` of transcripts.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, eval_data};
use crate::transcripts::{Claude, jsonl, recorded};
use crate::upkeep::digests;

fn session(id: &str, cwd: &Path) -> Claude {
    Claude::new(id, cwd)
        .user("Why is the invoice total off by a cent?")
        .says("Let me look.")
        .calls("Edit", json!({"file_path": cwd.join("src/invoice.rs")}), Ok(""))
        .says("It rounded each line; now it rounds the sum.")
}

fn import(sandbox: &Sandbox, path: &Path) -> Value {
    sandbox.json(&["import", path.to_str().unwrap()])
}

fn texts(sandbox: &Sandbox) -> Vec<String> {
    let items = sandbox.json(&["list"]);
    items.as_array().unwrap().iter().rev().map(|item| item["text"].as_str().unwrap().to_owned()).collect()
}

/// Every log with its content.
fn logs(sandbox: &Sandbox) -> Vec<(PathBuf, Vec<u8>)> {
    let files =
        walkdir::WalkDir::new(sandbox.data().join("projects")).sort_by_file_name().into_iter().flatten();
    files.filter_map(|file| Some((file.path().to_owned(), std::fs::read(file.path()).ok()?))).collect()
}

#[test]
fn an_exchange_keeps_its_time_and_its_edited_files() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", session("s", &sandbox.cwd).text());
    let run = sandbox.run(&["import", path.to_str().unwrap()]).ok();
    assert!(run.stdout.starts_with("Imported 1 exchange and 1 digest from 1 session in 1 project.\n"));
    let item = &sandbox.json(&["search", "invoice rounding"])[0];
    assert_eq!(
        item["text"],
        "Why is the invoice total off by a cent?\nIt rounded each line; now it rounds the sum."
    );
    assert_eq!(
        (&item["created_at"], &item["edited"]),
        (&json!("2025-03-02T09:00:04.000Z"), &json!(["src/invoice.rs"]))
    );
    assert_eq!(digests(&sandbox)[0]["session_uid"], "claude:s");
}

#[test]
fn a_repeated_import_adds_nothing_and_a_grown_file_only_its_new_turn() {
    let sandbox = Sandbox::new();
    let text = session("s", &sandbox.cwd).text();
    let path = sandbox.write("old/s.jsonl", &text);
    import(&sandbox, &path);
    let before = logs(&sandbox);
    assert_eq!(import(&sandbox, &path)["unchanged"], 1);
    sandbox.write("old/copy.jsonl", &text);
    assert_eq!(import(&sandbox, path.parent().unwrap())["unchanged"], 1);
    assert_eq!(logs(&sandbox), before);

    sandbox.write(&path, session("s", &sandbox.cwd).user("And the tax line?").says("Fixed too.").text());
    assert_eq!((&import(&sandbox, &path)["exchanges"], texts(&sandbox).len()), (&json!(1), 2));
}

#[test]
fn an_import_stopped_before_its_digest_is_completed_by_the_next() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", session("s", &sandbox.cwd).text());
    import(&sandbox, &path);
    std::fs::remove_file(&sandbox.files_holding("session_uid")[0]).unwrap();
    let report = import(&sandbox, &path);
    assert_eq!((&report["exchanges"], &report["digests"]), (&json!(0), &json!(1)));
}

#[test]
fn a_dry_run_stores_nothing() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", session("s", &sandbox.cwd).text());
    assert_eq!(sandbox.json(&["import", "--dry-run", path.to_str().unwrap()])["exchanges"], 1);
    assert!(!sandbox.data().exists());
}

#[test]
fn what_the_hooks_captured_is_not_added_again() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", session("s", &sandbox.cwd).text());
    sandbox.prompt("s", "Why is the invoice total off by a cent?");
    sandbox.stop("s", "Let me look. It rounded each line; now it rounds the sum.");
    sandbox.hook(&["session-end"], "s", json!({"transcript_path": path})).ok();
    let before = logs(&sandbox);
    assert_eq!(import(&sandbox, &path)["unchanged"], 1);

    sandbox.configure("retention.days = 0");
    assert_eq!(sandbox.json(&["gc"])["expired"], json!(["s"]));
    assert_eq!(import(&sandbox, &path)["unchanged"], 1);
    assert_eq!(logs(&sandbox), before);
}

#[test]
fn a_forgotten_exchange_does_not_come_back() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", session("s", &sandbox.cwd).text());
    import(&sandbox, &path);
    sandbox.run(&["forget", sandbox.json(&["list"])[0]["id"].as_str().unwrap()]).ok();
    sandbox.write(&path, session("s", &sandbox.cwd).user("And the tax line?").says("Fixed too.").text());
    import(&sandbox, &path);
    assert_eq!(texts(&sandbox), ["And the tax line?\nFixed too."]);
    assert_eq!(sandbox.files_holding("off by a cent"), [] as [&Path; 0]);
}

#[test]
fn only_answers_to_what_was_typed_become_memories() {
    let sandbox = Sandbox::new();
    let transcript = Claude::new("s", &sandbox.cwd)
        .user("Which port does the proxy use?")
        .says("Port 8081.")
        .user("Stop hook feedback:\nCall the afterwit tool record_response.")
        .says("Recorded.")
        .user("ok")
        .says("Anything else?")
        .user("Delete the staging database.")
        .says("I will start with")
        .user("[Request interrupted by user]")
        .user("<task-notification>done</task-notification>")
        .says("The build finished.");
    import(&sandbox, &sandbox.write("s.jsonl", transcript.text()));
    assert_eq!(texts(&sandbox), ["Which port does the proxy use?\nPort 8081."]);
}

#[test]
fn secrets_are_redacted_before_they_are_cut() {
    let sandbox = Sandbox::new();
    let secret = format!("ghp_{}", "Zq7Kx2".repeat(6));
    let straddling = format!("{} {secret}", "word ".repeat(53));
    let transcript = Claude::new("s", &sandbox.cwd)
        .user(&straddling)
        .calls(
            "Bash",
            json!({"command": format!("deploy {secret}")}),
            Err(&format!("error: bad token {secret}")),
        )
        .says(&format!("<private>my address</private> {straddling}"));
    let path = sandbox.write("s.jsonl", transcript.text());
    assert_eq!(import(&sandbox, &path)["exchanges"], 1);
    sandbox.hook(&["session-end"], "other", json!({"transcript_path": path})).ok();
    for planted in ["Zq7K", "my address"] {
        assert_eq!(sandbox.files_holding(planted), [] as [&Path; 0]);
    }
}

#[test]
fn with_no_path_each_hosts_sessions_go_to_their_own_projects() {
    let mut sandbox = Sandbox::new();
    let (home, other) = (sandbox.home(), sandbox.home().join("other"));
    std::fs::create_dir(&other).unwrap();
    sandbox.env.push(("CODEX_HOME".into(), home.join("moved").to_str().unwrap().into()));
    sandbox.configure("capture.exclude = ['~/client']");
    sandbox.write(".claude/projects/a/s.jsonl", session("s", &sandbox.cwd).text());
    sandbox.write(".claude/projects/a/titles.jsonl", jsonl(&[json!({"type": "summary", "leafUuid": "x"})]));
    sandbox.write(".claude/projects/b/t.jsonl", session("t", &home.join("client/app")).text());
    sandbox
        .write("moved/sessions/2026/01/05/rollout.jsonl", std::fs::read(recorded("codex", "55-45")).unwrap());
    sandbox.write(
        ".gemini/tmp/other/chats/session-1.jsonl",
        std::fs::read(recorded("gemini", "111dc")).unwrap(),
    );
    sandbox.write(".gemini/tmp/other/.project_root", other.to_str().unwrap());
    sandbox.write(".gemini/tmp/other/logs.json", "[]");

    let report = sandbox.json(&["import"]);
    assert_eq!(
        (&report["sessions"], &report["excluded"], &report["problems"]),
        (&json!(3), &json!(1), &json!([]))
    );
    assert_eq!(texts(&sandbox).len(), 1);
    sandbox.cwd = other;
    assert_eq!(texts(&sandbox)[0], "Create a.txt.\nCreated a.txt.");
}

#[test]
fn a_folder_that_is_gone_is_found_by_its_remote() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.git/config", "[remote \"origin\"]\nurl = git@github.com:acme/shop.git");
    let meta = json!({"id": "c", "cwd": "C:\\work\\shop", "git": {"repository_url": "https://ana:s3cretpass@github.com/acme/shop"}});
    let says = |role, text| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": text}});
    let rollout = [
        json!({"type": "session_meta", "payload": meta}),
        says("user", "Which port?"),
        says("assistant", "8081."),
    ];
    assert_eq!(
        import(&sandbox, &sandbox.write("c.jsonl", jsonl(&rollout)))["projects"],
        json!(["github/acme/shop"])
    );
    assert_eq!(texts(&sandbox), ["Which port?\n8081."]);
    assert!(sandbox.files_holding("s3cretpass").is_empty());
}

#[test]
fn a_forks_copied_replies_belong_to_its_parent() {
    let sandbox = Sandbox::new();
    let fork = recorded("claude", "29293");
    let alone = sandbox.json(&["digest", fork.to_str().unwrap()]);
    import(&sandbox, &fork);
    assert_eq!(
        (&alone["cost"]["output_tokens"], &digests(&sandbox)[0]["cost"]["output_tokens"]),
        (&json!(30), &json!(10))
    );
}

#[test]
fn each_bad_file_is_named_with_its_cause_and_the_rest_is_imported() {
    let sandbox = Sandbox::new();
    sandbox.write("old/a-empty.jsonl", "");
    sandbox.write("old/b-foreign.json", "{\"name\": \"shop\"}");
    sandbox.write("old/c-cut.jsonl", session("s", &sandbox.cwd).text() + "{\"type\":\"us");
    let run = sandbox.run(&["import", "../absent.jsonl", "../old"]);
    assert_eq!((run.code, texts(&sandbox).len()), (1, 1));
    insta::assert_snapshot!(crate::sandbox::portable(&run.stderr), @r"
    afterwit: could not read ../old/a-empty.jsonl: it is empty
    afterwit: could not read ../old/b-foreign.json: it is not a transcript of Claude Code, Codex CLI, Gemini CLI, Copilot CLI, OpenCode or Cursor
    afterwit: ../old/c-cut.jsonl: skipped the last line, which is cut short
    afterwit: could not read ../absent.jsonl: No such file or directory (os error 2)
    ");
}

#[test]
#[ignore = "needs the evaluation data"]
fn published_transcripts_are_imported_once() {
    let data = eval_data();
    let sandbox = Sandbox::new();
    assert!(import(&sandbox, &data.join("transcripts"))["exchanges"].as_u64() > Some(25));
    let before = logs(&sandbox);
    assert_eq!(import(&sandbox, &data.join("transcripts"))["sessions"], 0);
    assert_eq!(logs(&sandbox), before);
}

#[test]
fn an_export_is_taken_by_name_or_on_stdin() {
    let source = Sandbox::new();
    source.run(&["remember", "--global", "The proxy uses port 8081."]).ok();
    let export = source.run(&["export", "--all"]).ok().stdout;
    let (by_name, piped) = (Sandbox::new(), Sandbox::new());
    import(&by_name, &by_name.write("backup.jsonl", &export));
    piped.pipe(&["import", "-"], export).ok();
    assert_eq!([texts(&by_name), texts(&piped)].concat(), ["The proxy uses port 8081."; 2]);
}

#[test]
fn a_transcript_on_stdin_is_refused_rather_than_read_as_an_empty_export() {
    let transcript =
        std::fs::read(crate::sandbox::fixture("transcripts/gemini/session-2026-12-25T10-56-111dc532.jsonl"))
            .unwrap();
    let run = Sandbox::new().pipe(&["import", "-"], transcript);
    assert!(run.code == 1 && run.stderr.contains("must be given by its path"), "{run:#?}");
}
