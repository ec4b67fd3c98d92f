//! Stored digests, `patterns` and `gc`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::projects::{git, repository};
use crate::sandbox::Sandbox;
use crate::transcripts::{Claude, jsonl, recorded};

/// Every stored digest, oldest first.
pub fn digests(sandbox: &Sandbox) -> Vec<Value> {
    let logs =
        sandbox.files_holding("session_uid").into_iter().filter(|path| path.ends_with("digests.jsonl"));
    let text: String = logs.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    text.lines().flat_map(serde_json::from_str).collect()
}

/// Ends a session and waits for its digest, which on a slow machine the hook leaves to the upkeep process.
fn end(sandbox: &Sandbox, session: &str, transcript: &Path) {
    let run = sandbox.hook(&["session-end"], session, json!({"transcript_path": transcript})).ok();
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", ""));
    let uid = format!("claude:{session}");
    eventually(|| digests(sandbox).iter().any(|digest| digest["session_uid"] == uid));
}

fn exchange(sandbox: &Sandbox, session: &str) {
    sandbox.prompt(session, "Which port does the proxy use?");
    sandbox.stop(session, "Port 8081.");
}

fn transcript(sandbox: &Sandbox, session: &str) -> Claude {
    Claude::new(session, &sandbox.cwd).user("Which port does the proxy use?").says("Port 8081.")
}

/// Waits for another process. Only a failure waits to the end.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..24_000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("gave up waiting");
}

#[test]
fn a_session_is_digested_once_however_often_it_ends_and_again_when_it_goes_on() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", transcript(&sandbox, "s").text());
    (0..3).for_each(|_| end(&sandbox, "s", &path));
    assert_eq!(digests(&sandbox).len(), 1);
    sandbox.write(&path, transcript(&sandbox, "s").user("And the admin port?").says("9000.").text());
    end(&sandbox, "s", &path);
    eventually(|| digests(&sandbox).len() > 1);
    let turns: Vec<Value> = digests(&sandbox).iter().map(|digest| digest["cost"]["turns"].clone()).collect();
    assert_eq!(turns, [1, 2]);
}

#[test]
fn a_later_session_completes_the_digest_of_one_that_never_ended() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", transcript(&sandbox, "s").text());
    sandbox
        .hook(&["user-prompt-submit"], "s", json!({"prompt": "Which port?", "transcript_path": path}))
        .ok();
    sandbox.hook(&["session-start"], "next", json!({"source": "startup"})).ok();
    eventually(|| digests(&sandbox).iter().any(|digest| digest["cost"]["output_tokens"] == 10));
}

#[test]
fn a_killed_session_end_leaves_nothing_that_keeps_the_digest_from_being_completed() {
    let sandbox = Sandbox::new();
    let long = (0..3_000).fold(transcript(&sandbox, "s"), |session, _| session.says("More.")).text();
    let payload =
        json!({"session_id": "s", "cwd": sandbox.cwd, "transcript_path": sandbox.write("s.jsonl", long)});
    sandbox.pipe(&["session-start"], payload.to_string()).ok();
    let input = std::fs::File::open(sandbox.write("payload.json", payload.to_string())).unwrap();
    let state = || std::fs::read(sandbox.data().join("sessions/s/state.json")).unwrap();
    let before = state();
    let mut hook = sandbox.command(&["session-end"]).stdin(input).spawn().unwrap();
    // The hook saves the session as ended, and then reads the transcript.
    eventually(|| state() != before);
    hook.kill().and_then(|()| hook.wait()).unwrap();
    assert_eq!(sandbox.json(&["gc"])["warnings"], json!([]));
    assert_eq!(digests(&sandbox).last().unwrap()["cost"]["output_tokens"], 30_010);
}

#[test]
fn a_stop_does_not_read_a_huge_transcript_and_adds_each_turn_once() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("s.jsonl", transcript(&sandbox, "s").text());
    // A hole of a terabyte takes no space, and could not be read in the time that a test has.
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len(1 << 40).unwrap();
    for (prompt, answer) in [("Which port?", "8081."), ("Which host?", "db1.")] {
        sandbox.prompt("s", prompt);
        for _ in 0..2 {
            sandbox
                .hook(&["stop"], "s", json!({"last_assistant_message": answer, "transcript_path": path}))
                .ok();
        }
    }
    file.set_len(0).unwrap();
    assert_eq!(sandbox.json(&["list"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_subagents_usage_is_counted_once_and_marked_when_incomplete() {
    let sandbox = Sandbox::new();
    let reply = json!({
        "type": "assistant", "sessionId": "s", "isSidechain": true,
        "message": {"id": "m", "content": "Found it.", "stop_reason": null, "usage": {"output_tokens": 7}},
    });
    let progress = json!({"type": "progress", "data": {"type": "agent_progress", "message": reply}});
    let path = sandbox.write("s.jsonl", transcript(&sandbox, "s").text() + &jsonl(&[progress]));
    sandbox.write("s/subagents/agent-1.jsonl", jsonl(&[reply.clone(), reply]));
    end(&sandbox, "s", &path);
    let digest = &digests(&sandbox)[0];
    assert_eq!((&digest["cost"]["output_tokens"], &digest["cost"]["incomplete"]), (&json!(17), &json!(true)));
    assert_eq!(digest["last_assistant"], "Port 8081.");
}

#[test]
fn a_codex_subagents_rollout_counts_for_its_parent() {
    let sandbox = Sandbox::new();
    let payload = json!({"transcript_path": recorded("codex", "55-54")});
    sandbox.hook(&["session-end", "--host", "codex"], "c", payload).ok();
    eventually(|| !digests(&sandbox).is_empty());
    let digest = &digests(&sandbox)[0];
    assert_eq!((&digest["cost"]["output_tokens"], &digest["cost"]["turns"]), (&json!(40 + 20), &json!(3)));
}

#[test]
fn a_session_with_no_transcript_is_digested_from_its_logs() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "Rename the flag.");
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "src/flag.rs"}, "tool_response": {}});
    sandbox.hook(&["post-tool-use"], "s", edit).ok();
    sandbox.stop("s", "Renamed.");
    end(&sandbox, "s", Path::new("/absent.jsonl"));
    let digest = &digests(&sandbox)[0];
    assert_eq!((&digest["outcome"], &digest["markers"]["edits"]), (&json!("success"), &json!(1)));
    assert_eq!(digest["cost"]["incomplete"], true);
}

#[test]
fn neither_a_digest_nor_a_handoff_brings_back_what_was_forgotten() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s");
    sandbox.run(&["forget", sandbox.json(&["list"])[0]["id"].as_str().unwrap()]).ok();
    let path = sandbox.write("s.jsonl", transcript(&sandbox, "s").text().replace("2025-", "9025-"));
    sandbox.hook(&["compact"], "s", json!({"transcript_path": path})).ok();
    end(&sandbox, "s", &path);
    assert_eq!(digests(&sandbox).len(), 1);
    assert_eq!(sandbox.files_holding("proxy use"), [] as [&Path; 0]);
}

#[test]
fn patterns_lists_recurring_errors_and_memories() {
    let sandbox = Sandbox::new();
    for session in ["a", "b"] {
        exchange(&sandbox, session);
        let error = format!("error: cannot lock /srv/{session}/db");
        let text =
            transcript(&sandbox, session).calls("Bash", json!({"command": "make"}), Err(&error)).text();
        end(&sandbox, session, &sandbox.write(format!("{session}.jsonl"), text));
    }
    sandbox.run(&["remember", "Stored in no session."]).ok();
    let found = sandbox.json(&["patterns"]);
    let fields = |item: &Value| json!([item["type"], item["session_count"], item["sessions"]]);
    assert_eq!(
        found.as_array().unwrap().iter().map(fields).collect::<Value>(),
        json!([["recurring_error", 2, ["claude:a", "claude:b"]], ["recurring_memory", 2, ["a", "b"]]])
    );
    let table = sandbox.run(&["patterns"]).ok().stdout;
    assert!(table.contains("problem  2         claude  error: cannot lock /srv/a/db"), "{table}");
    assert_eq!(sandbox.json(&["patterns", "--min-sessions", "3"]), json!([]));
}

#[test]
fn gc_evicts_logs_and_leftovers_but_no_memory_digest_or_live_session() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("old.jsonl", transcript(&sandbox, "old").text());
    ["old", "live"].into_iter().for_each(|session| exchange(&sandbox, session));
    end(&sandbox, "old", &path);
    assert_eq!(sandbox.json(&["gc"])["expired"], json!([]));

    let leftover = sandbox.write(sandbox.data().join("sessions/live/.tmpAbc123"), "half");
    sandbox.configure("retention.days = 0");
    let report = sandbox.json(&["gc"]);
    assert_eq!((&report["expired"], &report["temporary_files"]), (&json!(["old"]), &json!(1)));
    assert!(report["bytes_freed"].as_u64() > Some(4) && path.exists() && !leftover.exists());
    let history = |session| sandbox.json(&["session", "history", session]).as_array().unwrap().len();
    assert_eq!((history("old"), history("live"), digests(&sandbox).len()), (0, 2, 2));
    assert_eq!(sandbox.json(&["list"]).as_array().unwrap().len(), 1);
}

#[test]
fn above_the_hard_cap_a_session_that_cannot_be_digested_is_reported_as_lost() {
    let sandbox = Sandbox::new();
    ["sound", "damaged"].into_iter().for_each(|session| exchange(&sandbox, session));
    sandbox.write(sandbox.data().join("sessions/damaged/state.json"), "{");
    sandbox.configure("[retention]\nhard_cap_mib = 0\ndigests_warn_mib = 0");
    let report = sandbox.json(&["gc"]);
    assert_eq!((&report["data_loss"], &report["session_bytes"]), (&json!(["damaged"]), &json!(0)));
    assert_eq!((digests(&sandbox).len(), report["warnings"].as_array().unwrap().len()), (1, 1));
}

#[test]
fn gc_beside_live_hooks_loses_no_turn() {
    let sandbox = Sandbox::new();
    sandbox.configure("[retention]\ndays = 0\nsoft_cap_mib = 0");
    std::thread::scope(|scope| {
        let hooks = scope.spawn(|| {
            for turn in 0..15 {
                sandbox.prompt("s", &format!("What is in bin {turn}?"));
                sandbox.stop("s", &format!("Bolts of size {turn}."));
            }
        });
        while !hooks.is_finished() {
            sandbox.run(&["gc"]).ok();
        }
    });
    assert_eq!(sandbox.json(&["session", "history", "s", "--limit", "99"]).as_array().unwrap().len(), 30);
}

#[test]
fn gc_of_an_absent_store_creates_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.run(&["gc"]).ok().stdout,
        "Freed 0 B. Session logs take 0 B, digests 0 B and caches 0 B.\n"
    );
    assert!(!sandbox.data().exists());
}

/// Ends a log with the start of a line, as a kill does.
fn tear(sandbox: &Sandbox, log: &Path, words: &str) {
    let torn = format!(r#"{{"v":1,"id":"0","text":"{words}. And th"#);
    sandbox.write(log, std::fs::read_to_string(log).unwrap() + &torn);
}

fn logs(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut paths = sandbox.files_holding("\"v\":1");
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    paths
}

#[test]
fn gc_sets_torn_lines_aside_where_forget_still_finds_them() {
    let (sandbox, note) = (Sandbox::new(), "The vault opens with the walrus phrase");
    let id = sandbox.remember(note);
    exchange(&sandbox, "s");
    sandbox.run(&["gc"]).ok();
    assert_eq!(logs(&sandbox).len(), 5);
    logs(&sandbox).iter().for_each(|log| tear(&sandbox, log, note));
    sandbox.remember("Rates are in cents");
    assert!(sandbox.run(&["list"]).stderr.contains("1 damaged line"));

    assert_eq!(sandbox.json(&["gc"])["torn_lines"], 5);
    for command in [&["list"][..], &["stats"], &["session", "show", "s"], &["patterns"], &["gc"]] {
        assert_eq!(sandbox.run(command).ok().stderr, "", "{command:?}");
    }
    assert!(sandbox.run(&["doctor"]).stdout.contains("undamaged"));
    assert_eq!((sandbox.files_holding("And th").len(), sandbox.texts(&["list"]).len()), (5, 3));
    sandbox.run(&["forget", &id]).ok();
    assert_eq!(sandbox.files_holding("walrus"), [] as [&Path; 0]);
}

#[test]
fn torn_lines_follow_their_project_into_another() {
    let (mut sandbox, note) = (Sandbox::new(), "The vault opens with the walrus phrase");
    repository(&mut sandbox, "clone", Some("git@example.com:acme/shop.git"));
    sandbox.remember("Rates are in cents");
    repository(&mut sandbox, "shop", None);
    let id = sandbox.remember(note);
    tear(&sandbox, &sandbox.files_holding(note)[0], note);
    assert_eq!(sandbox.json(&["gc"])["torn_lines"], 1);
    git(&sandbox, "remote add origin git@example.com:acme/shop.git");
    assert_eq!((sandbox.texts(&["list"]).len(), sandbox.files_holding("And th").len()), (2, 1));
    sandbox.run(&["forget", &id]).ok();
    assert_eq!(sandbox.files_holding("walrus"), [] as [&Path; 0]);
}

#[test]
fn the_cache_holds_no_text_and_what_an_earlier_release_put_there_goes() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s");
    end(&sandbox, "s", &sandbox.write("s.jsonl", transcript(&sandbox, "s").text()));
    let cache = sandbox.data().join("cache");
    assert!(sandbox.files_holding("proxy use").iter().all(|path| !path.starts_with(&cache)));
    let id = sandbox.json(&["list"])[0]["id"].take();
    for command in [&["gc"][..], &["forget", id.as_str().unwrap()]] {
        let former = sandbox.write(cache.join("digests/gone.json"), "Which port does the proxy use?");
        sandbox.run(command).ok();
        assert!(!former.exists());
    }
    assert_eq!(sandbox.files_holding("proxy use"), [] as [&Path; 0]);
}
