//! A log that is too large for a hook to read, while its index is missing or cannot be written.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Cap, NOTHING, capped, exchange, file_named, payload, remember, transcript};
use crate::sandbox::{Run, Sandbox};
use crate::upkeep::{digests, eventually};

const RULE: &str = "Use pnpm, never npm";
const PIN: &str = "Staging deploys need the VPN";
const SHARED: &str = "Squash before merging";

fn briefed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "--rule", RULE]).ok();
    sandbox.run(&["remember", "--pin", PIN]).ok();
    sandbox.write("project/.afterwit/shared.jsonl", json!({"text": SHARED, "rule": true}).to_string());
    sandbox
}

/// Puts all that is stored out of a hook's reach. No index can be built while the lock that it returns is held.
fn lose_index(sandbox: &Sandbox) -> File {
    let log = file_named(sandbox, "project.json").with_file_name("memories.jsonl");
    let cache = sandbox.data().join("cache").join(project_key(sandbox));
    fs::create_dir_all(&cache).unwrap();
    let lock = File::create(cache.join(".lock")).unwrap();
    lock.lock().unwrap();
    // Blank lines are as far to read as records, and quicker to index.
    let padding = format!("{}\n", " ".repeat(1 << 10)).repeat(9 << 10);
    File::options().append(true).open(log).unwrap().write_all(padding.as_bytes()).unwrap();
    lock
}

fn restore_index(sandbox: &Sandbox, lock: File) {
    drop(lock);
    sandbox.run(&["gc"]).ok();
}

fn project_key(sandbox: &Sandbox) -> String {
    file_named(sandbox, "project.json").parent().unwrap().file_name().unwrap().to_str().unwrap().to_owned()
}

fn failures_path(sandbox: &Sandbox) -> PathBuf {
    sandbox.data().join(format!("cache/rebuilds/{}.json", project_key(sandbox)))
}

fn failures(sandbox: &Sandbox) -> Value {
    fs::read(failures_path(sandbox)).map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
}

fn times_told(told: &str) -> [usize; 3] {
    [RULE, PIN, SHARED].map(|text| told.matches(text).count())
}

fn index_findings(sandbox: &Sandbox) -> Vec<Value> {
    let diagnosis: Value = serde_json::from_str(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
    diagnosis["findings"].as_array().unwrap().iter().filter(|it| it["check"] == "index").cloned().collect()
}

#[test]
fn the_briefing_comes_once_with_the_first_prompt_at_which_the_index_is_back() {
    let sandbox = briefed();
    sandbox.run(&["remember", "--rule", "--global", "Answer in English"]).ok();
    let lock = lose_index(&sandbox);
    let early = sandbox.start("s") + &sandbox.prompt("s", "Explain the build");
    assert_eq!((times_told(&early), early.matches("in English").count()), ([0; 3], 1), "{early}");
    restore_index(&sandbox, lock);
    let late = sandbox.prompt("s", "Explain the tests");
    assert_eq!((times_told(&late), late.matches("in English").count()), ([1; 3], 0), "{late}");
    assert_eq!(times_told(&sandbox.prompt("s", "Explain the linter")), [0; 3]);
}

#[test]
fn so_it_does_after_a_compaction_and_the_handoff_is_not_repeated() {
    for host in ["claude", "gemini"] {
        let sandbox = briefed();
        let hook = |name, fields| sandbox.hook(&[name, "--host", host], "s", fields).ok().stdout;
        let prompt = |text: &str| hook("user-prompt-submit", json!({"prompt": text}));
        assert_eq!(
            times_told(&(hook("session-start", json!({})) + &prompt("Port the parser to Rust"))),
            [1; 3]
        );
        hook("stop", json!({"last_assistant_message": "It is ported."}));
        let lock = lose_index(&sandbox);
        let mut early = hook("compact", json!({"trigger": "manual"}));
        if host == "claude" {
            early += &hook("session-start", json!({"source": "compact"}));
        }
        early += &(prompt("Explain the build") + &prompt("Explain the release"));
        assert_eq!(
            (times_told(&early), early.matches("Exact facts").count()),
            ([0; 3], 1),
            "{host}: {early}"
        );
        restore_index(&sandbox, lock);
        let late = prompt("Explain the tests");
        assert_eq!(times_told(&late), [1; 3], "{host}: {late}");
        assert!(!late.contains("Exact facts") && !late.contains("The last session"), "{host}: {late}");
        assert_eq!(times_told(&prompt("Explain the linter")), [0; 3]);
    }
}

#[test]
fn a_rule_that_goes_unread_is_not_said_to_have_ended() {
    let sandbox = briefed();
    assert_eq!(times_told(&sandbox.start("s")), [1; 3]);
    let lock = lose_index(&sandbox);
    assert_eq!(sandbox.prompt("s", "Explain the build"), "");
    restore_index(&sandbox, lock);
    assert_eq!(sandbox.prompt("s", "Explain the tests"), "");
}

#[test]
fn a_marker_that_goes_unread_lets_nothing_back_out_of_a_transcript() {
    let (sandbox, secret) = (Sandbox::new(), "The vault opens with the walrus phrase");
    sandbox.run(&["forget", &remember(&sandbox, secret)]).ok();
    let path = sandbox.write("s.jsonl", transcript(&sandbox, "s", &format!("Note this. {secret}"), "Noted."));
    let _lock = lose_index(&sandbox);
    for hook in ["compact", "session-end"] {
        sandbox.hook(&[hook], "s", json!({"transcript_path": path})).ok();
    }
    eventually(|| !digests(&sandbox).is_empty());
    assert_eq!(sandbox.files_holding("walrus"), NOTHING);
}

#[test]
fn doctor_notices_an_index_that_is_far_behind_while_its_lock_is_held() {
    let sandbox = briefed();
    let lock = lose_index(&sandbox);
    let found = &index_findings(&sandbox)[0];
    assert!(
        found["level"] == "problem" && found["message"].to_string().contains("holds its lock"),
        "{found}"
    );
    restore_index(&sandbox, lock);
    assert_eq!(index_findings(&sandbox), [] as [Value; 0]);
}

#[test]
fn a_rebuild_that_fails_is_told_once_and_not_tried_again_until_its_pause_is_over() {
    let sandbox = briefed();
    let notes: String =
        (0..900).map(|n| json!({"text": format!("Bin {n} has bolt{n}")}).to_string() + "\n").collect();
    sandbox.pipe(&["remember", "--jsonl"], notes).ok();
    exchange(&sandbox, "earlier", "Explain the build", "It uses make.");
    sandbox.run(&["gc"]).ok();
    fs::remove_dir_all(sandbox.data().join("cache")).unwrap();
    drop(lose_index(&sandbox));
    // There is room for a session's files, and not for the index.
    let prompt = |session: &str| {
        let input = payload(&sandbox, session, json!({"prompt": "Explain the tests"}));
        Run::of(capped(sandbox.command(&["user-prompt-submit"]), Cap::FileBytes(8 << 10)), input.as_bytes())
    };
    let (key, path) = (project_key(&sandbox), failures_path(&sandbox));
    let note = || failures(&sandbox);
    let wait_for_failure = |count: u32| {
        eventually(|| note()["count"] == count && note()["cause"].is_string());
        File::open(sandbox.data().join("cache").join(&key).join(".lock")).unwrap().lock().unwrap();
    };

    let mut runs = vec![prompt("first")];
    wait_for_failure(1);
    // So that the pause outlasts a slow machine.
    let soon = (chrono::Utc::now() + chrono::TimeDelta::minutes(9)).to_rfc3339();
    sandbox.edit_settings(path.to_str().unwrap(), |note| note["last_at"] = json!(soon));
    runs.extend((0..6).map(|n| prompt(&format!("s{n}"))));
    assert_eq!(note()["count"], 1);
    let found = &index_findings(&sandbox)[0];
    assert!(found["level"] == "problem" && found["message"].to_string().contains("too large"), "{found}");

    sandbox.edit_settings(path.to_str().unwrap(), |note| note["last_at"] = json!("2020-01-01T00:00:00Z"));
    runs.push(prompt("later"));
    wait_for_failure(2);
    runs.push(prompt("last"));
    let said: String = runs.into_iter().map(|run| run.stdout + &run.stderr).collect();
    assert!(said.matches("could not be rebuilt").count() == 1 && said.contains("too large"), "{said}");

    sandbox.run(&["gc"]).ok();
    assert_eq!((note(), index_findings(&sandbox)), (Value::Null, Vec::new()));
}

#[test]
fn a_rebuild_that_is_killed_twice_counts_as_failing() {
    let sandbox = briefed();
    drop(lose_index(&sandbox));
    // A rebuild waits for the log's writer, and is killed there.
    let writer = File::open(file_named(&sandbox, "project.json").with_file_name(".lock")).unwrap();
    writer.lock().unwrap();
    for count in 1..=2 {
        let mut upkeep = sandbox.command(&["upkeep", &project_key(&sandbox)]).spawn().unwrap();
        eventually(|| failures(&sandbox)["count"] == count);
        upkeep.kill().and_then(|()| upkeep.wait()).unwrap();
        assert_eq!(failures(&sandbox)["cause"].is_string(), count == 2);
    }
    drop(writer);
    assert!(index_findings(&sandbox)[0]["message"].to_string().contains("was killed"));
}
