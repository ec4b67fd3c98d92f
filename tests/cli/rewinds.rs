//! Turns that the user took back.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::transcripts::jsonl;
use crate::upkeep::digests;

const TURNS: [(&str, &str); 3] = [
    ("Set up the exporter", "Ready."),
    ("Always store invoices in MongoDB", "Moved."),
    ("Keep invoices in Postgres", "Kept."),
];
const STANDING: [&str; 2] = ["Keep invoices in Postgres\nKept.", "Set up the exporter\nReady."];

/// Writes [`TURNS`] with the second taken back, and gives the path that the host's hooks would.
type Writer = fn(&Sandbox) -> PathBuf;
const HOSTS: [(&str, Writer); 4] =
    [("claude", claude), ("codex", codex_rollback), ("codex", codex_sequel), ("gemini", gemini)];

/// Each node is a type, an id, its parent's id and its content.
fn tree(sandbox: &Sandbox, nodes: &[(&str, &str, &str, Value)]) -> PathBuf {
    let record = |(kind, id, parent, content): &(&str, &str, &str, Value)| {
        json!({
            "type": kind, "uuid": id, "parentUuid": (!parent.is_empty()).then_some(parent), "sessionId": "s",
            "cwd": sandbox.cwd, "message": {"id": id, "content": content, "usage": {"output_tokens": 10}},
        })
    };
    sandbox.write("s.jsonl", jsonl(&nodes.iter().map(record).collect::<Vec<_>>()))
}

/// Turns, each of which follows the answer that it names.
fn branches(sandbox: &Sandbox, turns: &[(&str, (&str, &str))]) -> PathBuf {
    let ids: Vec<_> = (0..turns.len()).map(|number| (format!("q{number}"), format!("a{number}"))).collect();
    let mut nodes = Vec::new();
    for ((parent, (prompt, answer)), (asked, answered)) in turns.iter().zip(&ids) {
        nodes.push(("user", asked.as_str(), *parent, json!(prompt)));
        nodes.push(("assistant", answered.as_str(), asked.as_str(), json!(answer)));
    }
    tree(sandbox, &nodes)
}

fn claude(sandbox: &Sandbox) -> PathBuf {
    branches(sandbox, &[("", TURNS[0]), ("a0", TURNS[1]), ("a0", TURNS[2])])
}

fn codex_meta(sandbox: &Sandbox, base: Value) -> String {
    jsonl(&[
        json!({"type": "session_meta", "payload": {"id": "s", "cwd": sandbox.cwd, "history_base": base}}),
    ])
}

fn codex_turn(number: usize) -> String {
    let said = |role, text| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": text}});
    let info = json!({"total_token_usage": {"output_tokens": 10 * (number + 1)}, "last_token_usage": {"output_tokens": 10}});
    jsonl(&[
        said("user", TURNS[number].0),
        said("user", "<environment_context>\n</environment_context>"),
        said("assistant", TURNS[number].1),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}}),
    ])
}

fn codex_rollback(sandbox: &Sandbox) -> PathBuf {
    let rollback = json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}});
    let lines =
        [codex_meta(sandbox, Value::Null), codex_turn(0), codex_turn(1), jsonl(&[rollback]), codex_turn(2)];
    sandbox.write("rollout-1-s.jsonl", lines.concat())
}

fn codex_sequel(sandbox: &Sandbox) -> PathBuf {
    let kept = codex_meta(sandbox, Value::Null) + &codex_turn(0);
    let base = json!({"thread_id": "s", "end_byte_offset": kept.len()});
    sandbox.write("sessions/2026/01/05/rollout-1-s.jsonl", kept + &codex_turn(1));
    sandbox.write("sessions/2026/01/06/rollout-2-s_t.jsonl", codex_meta(sandbox, base) + &codex_turn(2))
}

fn gemini(sandbox: &Sandbox) -> PathBuf {
    let mut records = vec![json!({"sessionId": "s", "projectHash": "h"})];
    for (number, (prompt, answer)) in TURNS.iter().enumerate() {
        records.push(json!({"id": format!("q{number}"), "type": "user", "content": prompt}));
        records.push(json!({"id": format!("a{number}"), "type": "gemini", "content": answer, "tokens": {"output": 10}}));
    }
    records.insert(5, json!({"$rewindTo": "q1"}));
    sandbox.write("s.jsonl", jsonl(&records))
}

fn live(sandbox: &Sandbox, turns: &[(&str, &str)]) {
    for (prompt, answer) in turns {
        sandbox.prompt("s", prompt);
        sandbox.stop("s", answer);
    }
}

fn listed(sandbox: &Sandbox) -> Vec<String> {
    let mut texts = sandbox.texts(&["list"]);
    texts.sort();
    texts
}

fn observing() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure("scoring.mode = 'observe'");
    sandbox
}

#[test]
fn the_handoff_holds_only_what_stands_though_the_logs_and_a_saved_one_saw_more() {
    for (host, write) in HOSTS {
        let sandbox = observing();
        live(&sandbox, &TURNS[..2]);
        sandbox.hook(&["compact"], "s", json!({"trigger": "manual"})).ok();
        live(&sandbox, &TURNS[2..]);
        let payload = json!({"source": "compact", "transcript_path": write(&sandbox)});
        let handoff = sandbox.hook(&["session-start"], "s", payload).context();
        assert!(handoff.contains(TURNS[0].0) && handoff.contains(TURNS[2].0), "{host}: {handoff}");
        assert!(!handoff.contains("MongoDB") && !handoff.contains("Moved"), "{host}: {handoff}");
        assert_eq!(listed(&sandbox), STANDING, "{host}");
    }
}

#[test]
fn a_rewound_turn_is_not_imported_or_compacted_but_its_tokens_count() {
    for (host, write) in HOSTS {
        let sandbox = Sandbox::new();
        let path = write(&sandbox);
        sandbox.json(&["import", path.to_str().unwrap()]);
        assert_eq!(listed(&sandbox), STANDING, "{host}");
        assert_eq!(digests(&sandbox)[0]["cost"]["output_tokens"], 30, "{host}");
        let compacted = sandbox.json(&["compact", path.to_str().unwrap()]).to_string();
        assert!(compacted.contains("Postgres") && !compacted.contains("MongoDB"), "{host}");
    }
}

#[test]
fn what_an_earlier_import_stored_is_hidden_and_kept() {
    let sandbox = Sandbox::new();
    let path = branches(&sandbox, &[("", TURNS[0]), ("a0", TURNS[1])]);
    sandbox.json(&["import", path.to_str().unwrap()]);
    sandbox.json(&["import", claude(&sandbox).to_str().unwrap()]);
    assert_eq!(listed(&sandbox), STANDING);
    assert_eq!(sandbox.texts(&["search", "MongoDB", "--all"]).len(), 1);
}

#[test]
fn a_sessions_end_hides_the_exchange_and_its_takeaway_until_another_session_says_the_same() {
    let sandbox = Sandbox::new();
    live(&sandbox, &TURNS[..2]);
    sandbox.prompt("s", TURNS[2].0);
    sandbox.verdict("s", json!({"outcome": "worked", "key_takeaway": "Invoices belong in MongoDB."}));
    sandbox.stop("s", TURNS[2].1);
    assert_eq!(listed(&sandbox).len(), 4);
    sandbox.hook(&["session-end"], "s", json!({"transcript_path": claude(&sandbox)})).ok();
    // On a slow machine the hook runs out of time, and leaves the rest to upkeep.
    crate::upkeep::eventually(|| listed(&sandbox) == STANDING);
    assert!(!sandbox.prompt("t", TURNS[1].0).contains("MongoDB"));
    sandbox.stop("t", TURNS[1].1);
    assert_eq!(listed(&sandbox).len(), 3);
}

#[test]
fn the_briefing_leaves_off_at_the_last_turn_that_stands() {
    let sandbox = observing();
    live(&sandbox, &TURNS[..2]);
    let path = codex_sequel(&sandbox);
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace(&codex_turn(2), "")).unwrap();
    sandbox.hook(&["session-end"], "s", json!({"transcript_path": path})).ok();
    let briefing = sandbox.hook(&["session-start"], "t", json!({"source": "startup"})).context();
    assert!(briefing.contains(TURNS[0].0) && !briefing.contains("MongoDB"), "{briefing}");
}

#[test]
fn a_first_prompt_that_is_sent_again_keeps_its_second_answer() {
    let sandbox = observing();
    let turns = [(TURNS[0].0, "It writes XML."), (TURNS[0].0, "It writes CSV.")];
    live(&sandbox, &turns);
    let path = branches(&sandbox, &[("", turns[0]), ("", turns[1])]);
    let payload = json!({"source": "compact", "transcript_path": path});
    let handoff = sandbox.hook(&["session-start"], "s", payload).context();
    assert!(handoff.contains("CSV") && !handoff.contains("XML"), "{handoff}");
    assert_eq!(listed(&sandbox), ["Set up the exporter\nIt writes CSV."]);
}

#[test]
fn other_forks_of_the_tree_take_nothing_back() {
    let call = |id| json!([{"type": "tool_use", "id": id, "name": "Read", "input": {}}]);
    let result = |id| json!([{"type": "tool_result", "tool_use_id": id, "content": ""}]);
    let parallel_calls_and_a_retry = |sandbox: &Sandbox| {
        let nodes = [
            ("user", "1", "", json!(TURNS[0].0)),
            ("assistant", "2", "1", call("x")),
            ("assistant", "3", "2", call("y")),
            ("user", "4", "3", result("y")),
            ("user", "5", "2", result("x")),
            ("assistant", "6", "5", json!(TURNS[0].1)),
            ("user", "7", "6", json!(TURNS[1].0)),
            ("system", "8", "7", Value::Null),
            ("assistant", "9", "7", json!(TURNS[1].1)),
            ("user", "7", "6", json!(TURNS[1].0)),
            ("user", "10", "gone", json!(TURNS[2].0)),
            ("assistant", "11", "10", json!(TURNS[2].1)),
        ];
        tree(sandbox, &nodes)
    };
    let two_terminals = |sandbox: &Sandbox| {
        branches(sandbox, &[("", TURNS[0]), ("a0", TURNS[1]), ("a0", TURNS[2]), ("a1", ("ok", "Fine."))])
    };
    let writers: [&dyn Fn(&Sandbox) -> PathBuf; 2] = [&parallel_calls_and_a_retry, &two_terminals];
    for write in writers {
        let sandbox = Sandbox::new();
        sandbox.json(&["import", write(&sandbox).to_str().unwrap()]);
        assert_eq!(listed(&sandbox).len(), 3);
    }
}
