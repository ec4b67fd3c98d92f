//! Work items, and the drift that the tool hook notices.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn with_login_work() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["work", "start", "Fix the login timeout", "--files", "src/auth/**"]).ok();
    sandbox
}

fn queued(sandbox: &Sandbox) -> usize {
    sandbox.json(&["work", "drift"])["activities"].as_array().unwrap().len()
}

/// Calls an MCP tool, and returns its result.
fn call_tool(sandbox: &Sandbox, name: &str, arguments: Value) -> Value {
    let mut server = sandbox.command(&["mcp"]).spawn().unwrap();
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let reply = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
}

#[test]
fn items_are_started_listed_and_finished() {
    let sandbox = with_login_work();
    assert_eq!(
        sandbox.run(&["work", "start", "Paging", "--type", "epic"]).ok().stdout,
        "Started epic-2: Paging\n"
    );
    sandbox.run(&["work", "start", "Refactor the cart"]).ok();
    sandbox.run(&["work", "start", "One too many"]).fails_with("3 work items are already active");
    assert_eq!(sandbox.run(&["work", "done"]).ok().stdout, "Finished chore-3: Refactor the cart\n");
    let expected = "\
Item     Status  Started   Title                  Files
epic-2   active  just now  Paging
bug-1    active  just now  Fix the login timeout  src/auth/**
chore-3  done    just now  Refactor the cart
";
    assert_eq!(sandbox.run(&["work", "list"]).ok().stdout, expected);
    assert_eq!(sandbox.json(&["work", "done", "bug-1"])["status"], "done");
}

#[test]
fn a_bad_glob_type_title_or_id_gets_a_clear_error_and_stores_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["work", "start", "Paging", "--files", "src/[a"])
        .fails_with("'src/[a': unclosed character class");
    sandbox.run(&["work", "start", "Paging", "--type", "story"]).fails_with("story");
    sandbox.run(&["work", "start", " "]).fails_with("the title is empty");
    sandbox.run(&["work", "done"]).fails_with("no work item is active");
    sandbox.run(&["work", "done", "bug-9"]).fails_with("no work item \"bug-9\"");
    assert_eq!(sandbox.json(&["work", "drift"]), json!({"activities": [], "last_classification": null}));
    assert!(!sandbox.data().exists());
}

#[test]
fn with_no_active_item_nothing_is_said_or_queued() {
    let sandbox = with_login_work();
    sandbox.run(&["work", "done"]).ok();
    assert_eq!(sandbox.file_edited("s", "src/tax.py"), "");
    assert_eq!(queued(&sandbox), 0);
}

#[test]
fn the_running_agent_is_asked_to_classify_and_its_answer_empties_the_queue() {
    let sandbox = with_login_work();
    sandbox.prompt("s", "Carry on");
    assert_eq!(sandbox.file_edited("s", "src/auth/a.py"), "");
    assert!(
        sandbox.file_edited("s", "src/billing/a.py").contains("bug-1 \"Fix the login timeout\": 1 queued")
    );
    sandbox.file_edited("s", "src/billing/b.py");
    let request = sandbox.file_edited("s", "src/billing/c.py");
    assert!(
        request.contains("- Edit: src/billing/a.py (drift 1.00)") && request.contains("`start_work`"),
        "{request}"
    );

    let own_tool = json!({"tool_name": "mcp__afterwit__start_work", "tool_input": {"title": "Tax", "files": ["src/billing"]}});
    let reply = sandbox.hook(&["pre-tool-use"], "s", own_tool).json()["hookSpecificOutput"].take();
    assert_eq!(reply["permissionDecision"], "allow");
    let result = call_tool(&sandbox, "start_work", reply["updatedInput"].clone());
    assert_eq!(result["content"][0]["text"], "Started feature-2.");
    assert_eq!(sandbox.file_edited("s", "src/billing/d.py"), "");
    assert_eq!(queued(&sandbox), 0);
}

#[test]
fn observe_mode_queues_drift_but_asks_for_nothing() {
    let sandbox = with_login_work();
    sandbox.configure("scoring.mode = 'observe'\ndrift.classify_at = 1");
    assert!(!sandbox.file_edited("s", "a.py").contains("start_work"));
    assert_eq!(queued(&sandbox), 1);
}

#[test]
fn an_unattended_run_queues_drift_but_is_asked_for_nothing() {
    let mut sandbox = with_login_work();
    sandbox.configure("drift.classify_at = 1");
    sandbox.env.push(("CLAUDE_CODE_SESSION_ATTENDED".into(), "0".into()));
    assert!(!sandbox.file_edited("s", "a.py").contains("start_work"));
    assert_eq!(queued(&sandbox), 1);
    sandbox.env.clear();
    assert!(sandbox.file_edited("s", "b.py").contains("start_work"));
}

#[test]
fn mild_drift_gets_a_note_and_is_not_queued() {
    let sandbox = with_login_work();
    sandbox.configure("drift.note_above = 0.5");
    assert!(sandbox.file_edited("s", "web/login.js").contains("may not belong to bug-1"));
    assert_eq!(queued(&sandbox), 0);
}

#[test]
fn sessions_that_drift_at_once_lose_no_entry() {
    let sandbox = &with_login_work();
    sandbox.configure("drift.queue_length = 200");
    std::thread::scope(|scope| {
        for session in ["a", "b", "c", "d"] {
            scope.spawn(move || {
                (0..50).for_each(|number| drop(sandbox.file_edited(session, &format!("{number}.py"))))
            });
        }
    });
    assert_eq!(queued(sandbox), 200);
    assert!(
        sandbox
            .run(&["session", "show", "a"])
            .stdout
            .ends_with("Drifting from bug-1: repetitive, wandering\n")
    );
}

#[test]
fn a_damaged_work_file_stops_no_call_and_is_kept() {
    let sandbox = with_login_work();
    std::fs::write(&sandbox.files_holding("Fix the login timeout")[0], "{\"items\": torn").unwrap();
    assert_eq!(sandbox.file_edited("s", "a.py"), "");
    assert_eq!(queued(&sandbox), 0);
    sandbox.run(&["work", "start", "Paging"]).ok();
    assert_eq!(sandbox.files_holding("torn").len(), 1);
}
