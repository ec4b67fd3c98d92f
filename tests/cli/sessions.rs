//! Listing, summarising and ending sessions.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn sessions_list_by_latest_activity_with_their_counts_and_topics() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(
            &["remember", "--jsonl"],
            r#"{"text": "Old", "session": "noted", "timestamp": "2020-01-01T00:00:00Z"}"#,
        )
        .ok();
    for session in ["first", "second", "first"] {
        sandbox.prompt(session, "How do I indent?");
        sandbox.stop(session, "Use tabs.");
    }
    sandbox.run(&["session", "topic", "sec", "Indentation"]).ok();
    let listed = sandbox.json(&["session", "list"]);
    let rows: Vec<_> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["id"], row["topic"], row["memory_count"], row["log_count"]]))
        .collect();
    assert_eq!(
        rows,
        [json!(["first", null, 1, 2]), json!(["second", "Indentation", 1, 1]), json!(["noted", null, 1, 0])]
    );
}

#[test]
fn a_history_limit_of_zero_or_an_unknown_session_gives_nothing() {
    let sandbox = Sandbox::new();
    for prompt in ["First question", "Second question"] {
        sandbox.prompt("s", prompt);
        sandbox.stop("s", "The same answer.");
    }
    assert_eq!(sandbox.json(&["session", "history", "s", "--limit", "2"])[0]["content"], "Second question");
    assert_eq!(sandbox.json(&["session", "history", "s", "--limit", "0"]), json!([]));
    assert_eq!(sandbox.json(&["session", "history", "absent"]), json!([]));
}

#[test]
fn a_summary_counts_every_memory_and_lists_the_most_important() {
    let sandbox = Sandbox::new();
    let texts = (0..600).map(|number| format!("Plain remark {number}"));
    let sorted = [
        "We decided on tabs",
        "Turns out the cache was cold",
        "TODO: split the parser",
        "Plain remark on src/Api and HTTP 1.2.3",
    ];
    let lines: String = texts
        .chain(sorted.map(String::from))
        .map(|text| format!("{}\n", json!({"text": text, "session": "s"})))
        .collect();
    sandbox.pipe(&["remember", "--jsonl"], lines).ok();
    let summary = sandbox.json(&["session", "summary", "s"]);
    assert_eq!(
        summary["summary"],
        json!({"decisions_count": 1, "insights_count": 1, "action_items_count": 1, "context_count": 601})
    );
    assert_eq!(
        ["decisions", "insights", "action_items", "context"].map(|list| summary[list][0]["content"].clone()),
        sorted
    );
    assert_eq!(
        (summary["context"].as_array().unwrap().len(), &summary["context"][1]["content"]),
        (20, &json!("Plain remark 599"))
    );
}

#[test]
fn ending_ranks_every_working_memory_of_the_session() {
    let sandbox = Sandbox::new();
    let recalled = sandbox.verdict("s", json!({"key_takeaway": "The walrus exporter needs a tusk licence"}))
        ["stored"][0]
        .clone();
    for batch in 0..6 {
        sandbox.verdict(
            "s",
            json!({"facts": (0..20).map(|number| format!("Fact {batch} {number}")).collect::<Vec<_>>()}),
        );
    }
    (0..6)
        .for_each(|number| drop(sandbox.prompt(&number.to_string(), "What does the walrus exporter need?")));
    sandbox.configure("[scoring]\npromote_top = false");
    let ended = sandbox.json(&["session", "end", "s"]);
    assert!(ended["episodic_count"].as_u64().unwrap() >= 120);
    assert_eq!((ended["top_memories"].as_array().unwrap().len(), &ended["promoted_count"]), (5, &json!(0)));
    sandbox.configure("");
    sandbox.json(&["session", "end", "s"]);
    assert_eq!(sandbox.json(&["show", recalled.as_str().unwrap()])["promoted_by"], "session_end");
}

#[test]
fn an_unknown_session_is_named_in_the_error() {
    let sandbox = Sandbox::new();
    for command in ["summary", "end"] {
        let run = sandbox.run(&["session", command, "absent", "--json"]);
        assert!(run.stdout.contains("\"success\": false") && run.stdout.contains("absent"));
        run.fails_with("absent");
    }
}
