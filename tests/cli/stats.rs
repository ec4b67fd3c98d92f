//! `stats`, on stores that the hooks filled.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};

const NOTE: &str = "The staging database is migrated with make migrate-staging";
const QUESTION: &str = "How is the staging database migrated?";

fn judge(sandbox: &Sandbox, session: &str, outcome: &str) {
    sandbox.run(&["record-response", "--session", session, "--outcome", outcome]).ok();
}

fn shell(sandbox: &Sandbox, session: &str, command: &str, result: Result<&str, &str>) -> String {
    let mut call = match result {
        Ok(output) => json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}),
        Err(error) => {
            json!({"hook_event_name": "PostToolUseFailure", "error": format!("Exit code 1\n{error}")})
        }
    };
    (call["tool_name"], call["tool_input"]) = (json!("Bash"), json!({"command": command}));
    sandbox.hook(&["post-tool-use"], session, call).context()
}

fn edit(sandbox: &Sandbox, session: &str, path: &str) {
    let input = json!({"file_path": sandbox.cwd.join(path), "old_string": "a", "new_string": "b"});
    let call = json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": input, "tool_response": {}});
    sandbox.hook(&["post-tool-use"], session, call).ok();
}

/// A turn that edits a file and then runs the tests.
fn tested_turn(sandbox: &Sandbox, session: &str, passes: bool) {
    sandbox.prompt(session, &format!("Repair the parser for {session}"));
    edit(sandbox, session, "src/parser.py");
    let failure = "FAILED tests/test_parser.py::test_empty - assert 1 == 2\n1 failed in 0.1s";
    shell(sandbox, session, "pytest", if passes { Ok("3 passed in 0.1s") } else { Err(failure) });
    sandbox.stop(session, "I changed the parser.");
}

fn outcomes(worked: u64, partial: u64, failed: u64) -> Value {
    json!({"worked": worked, "partial": partial, "failed": failed, "unknown": 0})
}

#[test]
fn an_empty_store_says_what_to_do_and_gives_every_field() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["stats"]).ok().stdout.contains("afterwit import"));
    let stats = sandbox.json(&["stats"]);
    assert_eq!(stats["memories"]["kinds"], json!({"exchange": 0, "note": 0, "fix": 0, "profile": 0}));
    assert_eq!(stats["turns"]["period"], json!({"from": null, "to": null}));
    assert!(!sandbox.data().exists());
}

#[test]
fn silence_is_counted_as_missing_and_never_as_success() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", NOTE]).ok();
    for turn in 0..20 {
        sandbox.prompt("silent", &format!("{QUESTION} Attempt {turn}"));
        sandbox.stop("silent", "With make.");
    }
    let stats = sandbox.json(&["stats"]);
    let none = outcomes(0, 0, 0);
    assert_eq!(
        stats["verdicts"],
        json!({"given": 0, "missing": 20, "agent": none, "observed": none, "disputed": 0, "asked": 19, "unanswered": 19})
    );
    assert!(stats["recalled"]["shown"].as_u64() > Some(0));
    assert_eq!(stats["recalled"]["unjudged"], stats["recalled"]["shown"]);
    assert_eq!(stats["injected"]["times_by_purpose"]["hold"], 2);
    assert!(sandbox.run(&["stats"]).ok().stdout.contains("given on 0 of 20 turns (0%), missing on 20"));
}

#[test]
fn agent_observed_and_disputed_verdicts_are_told_apart() {
    let sandbox = Sandbox::new();
    tested_turn(&sandbox, "honest", true);
    judge(&sandbox, "honest", "partial");
    tested_turn(&sandbox, "boastful", false);
    judge(&sandbox, "boastful", "worked");
    sandbox.configure("[scoring]\nmode = 'observe'");
    tested_turn(&sandbox, "watched", true);

    let verdicts = &sandbox.json(&["stats"])["verdicts"];
    assert_eq!((&verdicts["agent"], &verdicts["observed"]), (&outcomes(0, 1, 0), &outcomes(1, 0, 0)));
    assert_eq!([&verdicts["disputed"], &verdicts["given"], &verdicts["missing"]], [1, 3, 0]);
}

#[test]
fn a_recall_gets_the_verdict_of_its_own_turn_and_its_characters_are_counted() {
    let sandbox = Sandbox::new();
    let id = sandbox.json(&["remember", NOTE])["id"].as_str().unwrap().to_owned();
    let mut chars = 0;
    for (session, outcome) in [("one", Some("worked")), ("two", Some("failed")), ("three", None)] {
        let injected = sandbox.prompt(session, QUESTION);
        assert!(injected.contains(&id));
        chars += injected.chars().count();
        sandbox.stop(session, "Run it — café.");
        let scores = outcome
            .map(|outcome| json!({"session_id": session, "memory_scores": {&id: outcome}, "related": []}));
        scores.map(|scores| sandbox.pipe(&["record-response"], scores.to_string()).ok());
    }
    let stats = sandbox.json(&["stats"]);
    assert_eq!(
        [&stats["recalled"]["worked"], &stats["recalled"]["failed"], &stats["turns"]["with_recall"]],
        [1, 1, 3]
    );
    assert_eq!(stats["injected"]["chars"], chars);
}

#[test]
fn a_shown_fix_is_counted_by_what_happened_next() {
    let sandbox = Sandbox::new();
    let error = Err("ModuleNotFoundError: No module named 'yaml'");
    let passed = Ok("3 passed in 0.1s");
    for (session, after) in
        [("learns", Some(passed)), ("follows", Some(passed)), ("ignores", None), ("unlucky", Some(error))]
    {
        sandbox.prompt(session, "Go ahead");
        let shown = shell(&sandbox, session, "pytest", error);
        assert_eq!(shown.contains("pip install pyyaml"), session != "learns", "{session}");
        if let Some(result) = after {
            shell(&sandbox, session, "pip install pyyaml", Ok("Successfully installed"));
            shell(&sandbox, session, "pytest", result);
        }
    }
    assert_eq!(
        sandbox.json(&["stats"])["fixes"],
        json!({"shown": 3, "worked": 1, "failed": 1, "unjudged": 1})
    );
}

#[test]
fn drift_counts_the_calls_that_fit_no_item() {
    let sandbox = Sandbox::new();
    sandbox.run(&["work", "start", "Repair the parser", "--files", "src/parser/**"]).ok();
    sandbox.prompt("drifts", "Repair the parser");
    edit(&sandbox, "drifts", "src/parser/lexer.py");
    edit(&sandbox, "drifts", "web/theme.css");
    assert_eq!(sandbox.json(&["stats"])["drift"], json!({"calls": 2, "drifted": 1}));
}

#[test]
fn imported_tokens_are_those_of_the_digest_and_are_compared_with_nothing() {
    let sandbox = Sandbox::new();
    let transcript = fixture("transcripts/claude/11111111-1111-4111-8111-111111111111.jsonl");
    let digest = sandbox.json(&["digest", transcript.to_str().unwrap()]);
    sandbox.run(&["import", transcript.to_str().unwrap()]).ok();

    let stats = sandbox.json(&["stats", "--all"]);
    let sessions = &stats["sessions"];
    assert_eq!(sessions["tokens"]["output"], digest["cost"]["output_tokens"]);
    assert_eq!(sessions["outcomes"][digest["outcome"].as_str().unwrap()], 1);
    assert_eq!(sessions["period"], json!({"from": digest["started_at"], "to": digest["ended_at"]}));
    assert_eq!([&stats["injected"]["compared"]["sessions"], &stats["verdicts"]["missing"]], [0, 0]);
}

#[test]
fn other_projects_count_only_with_all_and_global_memories_once() {
    let mut sandbox = Sandbox::new();
    sandbox.run(&["remember", "--global", "Prefer short commit subjects"]).ok();
    sandbox.run(&["remember", "--pin", NOTE]).ok();
    sandbox.cwd = sandbox.write("other/file", "").parent().unwrap().to_owned();
    sandbox.prompt("elsewhere", "Explain the build");
    sandbox.stop("elsewhere", "It uses make.");
    sandbox.cwd = sandbox.home().join("project");

    for (args, expected) in [(&["stats"][..], [2, 1, 1, 0]), (&["stats", "--all"], [3, 1, 1, 1])] {
        let stats = sandbox.json(args);
        let memories = &stats["memories"];
        assert_eq!(
            [&memories["total"], &memories["global"], &memories["pinned"], &stats["turns"]["total"]],
            expected
        );
    }
}

#[test]
fn a_damaged_line_is_reported_and_the_rest_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.prompt("torn", "Explain the build");
    sandbox.stop("torn", "It uses make.");
    let log = sandbox.data().join("sessions/torn/turns.jsonl");
    let lines = std::fs::read_to_string(&log).unwrap();
    sandbox.write(&log, format!("{lines}{lines}{{\"v\":1,\"id"));
    let run = sandbox.run(&["stats", "--json"]);
    assert!(run.stderr.contains("1 damaged line"), "{run:#?}");
    assert_eq!(run.json()["turns"]["total"], 1);
}
