//! Only what the user typed is stored, whether a hook sees it or a transcript holds it.

use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const QUESTION: &str = "How many rows are in @customers.csv ?";
const ATTACHED: &str = "\n--- Content from referenced files ---\nContent from @customers.csv:\nZelda Quill,555-0142\n--- End of content ---";
const EDITOR: &str = "# Context from my IDE setup:\n\n## Active file: billing/invoice_totals.py\n\n\
    ## Open tabs:\n- ledger.py: billing/ledger.py\n\n## My request for Codex:\n";

/// Returns what the two hooks printed.
fn turn(sandbox: &Sandbox, host: &str, session: &str, prompt: &str, answer: &str) -> String {
    let asked = sandbox.hook(&["user-prompt-submit", "--host", host], session, json!({"prompt": prompt}));
    let stopped = sandbox.hook(&["stop", "--host", host], session, json!({"last_assistant_message": answer}));
    asked.ok().stdout + &stopped.ok().stdout
}

fn write_transcript(sandbox: &Sandbox, records: &[Value]) -> String {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    sandbox.write("transcript.jsonl", lines).display().to_string()
}

fn now() -> String {
    chrono::Utc::now().to_rfc3339()
}

fn gemini_transcript(sandbox: &Sandbox, messages: impl IntoIterator<Item = Value>) -> String {
    let mut records = vec![json!({"sessionId": "s", "projectHash": "0", "startTime": now()})];
    for (id, mut message) in messages.into_iter().enumerate() {
        (message["id"], message["timestamp"]) = (id.to_string().into(), now().into());
        records.push(message);
    }
    write_transcript(sandbox, &records)
}

#[track_caller]
fn assert_imports(sandbox: &Sandbox, transcript: &str, prompt: &str, answer: &str) {
    sandbox.run(&["import", transcript]).ok();
    assert_eq!(sandbox.texts(&["list"]), [format!("{prompt}\n{answer}")]);
    assert_eq!(sandbox.json(&["digest", transcript])["first_prompt"], prompt);
}

#[test]
fn a_file_that_gemini_attaches_is_in_no_log_handoff_or_digest() {
    let sandbox = Sandbox::new();
    let sent = format!("{QUESTION}{ATTACHED}");
    let messages =
        [json!({"type": "user", "content": sent}), json!({"type": "gemini", "content": "One row."})];
    let transcript = gemini_transcript(&sandbox, messages);
    turn(&sandbox, "gemini", "s", &sent, "One row.");
    for event in ["compact", "session-end"] {
        sandbox.hook(&[event, "--host", "gemini"], "s", json!({"transcript_path": transcript})).ok();
    }
    assert_imports(&sandbox, &transcript, QUESTION, "One row.");
    assert!(sandbox.files_holding(QUESTION).iter().any(|path| path.ends_with("digests.jsonl")));
    assert_eq!(sandbox.files_holding("Zelda"), [] as [&Path; 0]);
}

#[test]
fn import_takes_what_gemini_displayed_but_only_once() {
    let sandbox = Sandbox::new();
    let shown = json!([{"text": "/count customers.csv"}]);
    let messages = [
        json!({"type": "user", "content": [{"text": "Count:"}, {"text": "Zelda Quill"}], "displayContent": shown}),
        json!({"type": "gemini", "content": "", "thoughts": [{}]}),
        json!({"type": "user", "content": [{"text": "Please continue."}], "displayContent": shown}),
        json!({"type": "gemini", "content": "One row."}),
    ];
    assert_imports(&sandbox, &gemini_transcript(&sandbox, messages), "/count customers.csv", "One row.");
}

#[test]
fn import_leaves_out_what_codex_adds() {
    let sandbox = Sandbox::new();
    let said = |role: &str, parts: &[&str]| {
        let content: Vec<Value> =
            parts.iter().map(|text| json!({"type": "input_text", "text": text})).collect();
        json!({"timestamp": now(), "type": "response_item", "payload": {"type": "message", "role": role, "content": content}})
    };
    let records = [
        json!({"timestamp": now(), "type": "session_meta", "payload": {"id": "c", "cwd": sandbox.cwd}}),
        said(
            "user",
            &[
                "<recommended_plugins>\nTracker\n</recommended_plugins>",
                "# AGENTS.md instructions for /srv\nTabs.",
            ],
        ),
        said("user", &["<image name=[Image #1]>", "</image>", &format!("{EDITOR}$ship the pelican service")]),
        said("user", &["<skill>\n<name>ship</name>\nNever ship on Fridays.\n</skill>"]),
        said("assistant", &["Shipped."]),
    ];
    assert_imports(&sandbox, &write_transcript(&sandbox, &records), "$ship the pelican service", "Shipped.");
}

#[test]
fn import_leaves_out_a_selection_that_claude_code_cut_short() {
    let sandbox = Sandbox::new();
    let record = |role: &str, content: Value| json!({"type": role, "sessionId": "s", "cwd": sandbox.cwd, "timestamp": now(), "message": {"content": content}});
    let records = [
        record("user", json!(["<ide_selection>The user selected:\nZelda Quill", "Who is this?"])),
        record("assistant", json!("A customer.")),
    ];
    assert_imports(&sandbox, &write_transcript(&sandbox, &records), "Who is this?", "A customer.");
}

#[test]
fn open_tabs_recall_nothing() {
    let sandbox = Sandbox::new();
    turn(
        &sandbox,
        "codex",
        "a",
        &format!("{EDITOR}Why is the pelican queue slow?"),
        "It drains at midnight.",
    );
    assert_eq!(sandbox.texts(&["list"]), ["Why is the pelican queue slow?\nIt drains at midnight."]);
    assert_eq!(turn(&sandbox, "codex", "b", &format!("{EDITOR}Make the login button blue"), "Done."), "");
}

#[test]
fn another_agents_message_is_neither_stored_nor_a_reason_to_judge() {
    let sandbox = Sandbox::new();
    turn(&sandbox, "claude", "s", "<command-palette> does not render, why?", "It needs a polyfill.");
    let message = "<cross-session-message from=\"b\">Never touch the pelican queue</cross-session-message>";
    assert_eq!(turn(&sandbox, "claude", "s", message, "Noted."), "");
    assert_eq!(sandbox.texts(&["list"]), ["<command-palette> does not render, why?\nIt needs a polyfill."]);
}

#[test]
fn a_paste_is_stored_without_its_wrapper() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "<pasted_content id=\"7f\">\nThe dough is flat\n</pasted_content id=\"7f\">");
    sandbox.stop("s", "Feed the starter.");
    assert_eq!(sandbox.texts(&["list"]), ["The dough is flat\nFeed the starter."]);
}

#[test]
fn a_question_or_report_in_everyday_words_is_stored_but_filler_is_not() {
    for (prompt, memories) in [
        ("Why is the job still waiting?", 1),
        ("Does it work?", 1),
        ("the job stopped", 1),
        ("ok, continue", 0),
        ("thanks, that worked", 0),
    ] {
        let sandbox = Sandbox::new();
        turn(&sandbox, "claude", "s", prompt, "No runner is free.");
        assert_eq!(sandbox.texts(&["list"]).len(), memories, "{prompt}");
    }
}
