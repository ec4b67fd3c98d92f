//! OpenCode, from recorded sessions: as it exports them, and in a database with its tables.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};
use crate::upkeep::digests;

const MAIN: &str = "ses_d4f5311e2ffeOQujpr4x0TJG58";
const SUBAGENT: &str = "ses_d4f528d42ffePqGVNPVXxll8uW";
const INTERACTIVE: &str = "ses_d4f510acdffezRaCldCl8E9sJG";

fn database(sandbox: &Sandbox) -> Connection {
    let database = Connection::open(sandbox.write(".local/share/opencode/opencode.db", "")).unwrap();
    let tables = "CREATE TABLE session (id, parent_id, directory, revert, time_created, time_updated);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data); BEGIN";
    database.execute_batch(tables).unwrap();
    for id in [MAIN, SUBAGENT, INTERACTIVE] {
        let file = std::fs::read(fixture(&format!("transcripts/opencode/{id}.json"))).unwrap();
        let export: Value = serde_json::from_slice(&file).unwrap();
        let row = params![id, export["info"]["parentID"].as_str(), sandbox.cwd.to_str()];
        database.execute("INSERT INTO session VALUES (?, ?, ?, NULL, 1, 1)", row).unwrap();
        for message in export["messages"].as_array().unwrap() {
            let info = &message["info"];
            let row = params![info["id"].as_str(), id, info["time"]["created"].as_i64(), info.to_string()];
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row).unwrap();
            for part in message["parts"].as_array().unwrap() {
                let row = params![part["id"].as_str(), info["id"].as_str(), id, part.to_string()];
                database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", row).unwrap();
            }
        }
    }
    database.execute_batch("COMMIT").unwrap();
    database
}

fn fire(sandbox: &Sandbox, command: &str, input: Value, output: Value) -> Value {
    let payload = json!({"cwd": sandbox.cwd, "argv": [], "input": input, "output": output});
    let run = sandbox.pipe(&[command, "--host", "opencode"], payload.to_string()).ok();
    serde_json::from_str(&run.stdout).unwrap_or_default()
}

fn prompt(sandbox: &Sandbox, session: &str, text: &str) -> Value {
    let parts = json!([{"id": "prt_1", "type": "text", "text": text},
        {"id": "prt_2", "type": "text", "text": "the text of an attached file", "synthetic": true}]);
    let output = json!({"message": {"id": "msg_1", "sessionID": session}, "parts": parts});
    fire(sandbox, "user-prompt-submit", json!({"sessionID": session}), output)
}

fn history(sandbox: &Sandbox, session: &str) -> Vec<Value> {
    let history = sandbox.json(&["session", "history", session]);
    history.as_array().unwrap().iter().map(|message| message["content"].clone()).collect()
}

#[test]
fn the_database_and_an_export_give_the_same_turns_and_tokens() {
    let export = fixture("transcripts/opencode");
    for arguments in [&["import"][..], &["import", export.to_str().unwrap()]] {
        let sandbox = Sandbox::new();
        database(&sandbox);
        assert_eq!(sandbox.json(arguments)["problems"], json!([]));
        assert_eq!(history(&sandbox, MAIN), ["Create a.txt.", "Created a.txt.", "Resumed?", "Yes."]);
        assert_eq!(history(&sandbox, INTERACTIVE).last().unwrap(), "Still here.");
        let digest = digests(&sandbox).into_iter().find(|it| it["session_uid"] == format!("opencode:{MAIN}"));
        // The host's own totals for the session and its subagent.
        assert_eq!(digest.unwrap()["cost"]["input_tokens"], 720 + 100);
        assert!(sandbox.files_holding("use tabs").is_empty() && sandbox.files_holding("Greeted").is_empty());
        assert_eq!(sandbox.json(arguments)["sessions"], 0);
    }
}

#[test]
fn an_undone_turn_is_not_imported() {
    let sandbox = Sandbox::new();
    let revert = json!({"messageID": "msg_2b0ade71b0010vkvQymn8CGjRD"}).to_string();
    database(&sandbox).execute("UPDATE session SET revert = ? WHERE id = ?", [&revert, MAIN]).unwrap();
    sandbox.run(&["import"]).ok();
    assert_eq!(history(&sandbox, MAIN), ["Create a.txt.", "Created a.txt."]);
}

#[test]
fn a_damaged_database_is_named() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("opencode.db", "no database, but long enough to be looked at".repeat(9));
    sandbox.run(&["import", file.to_str().unwrap()]).fails_with("file is not a database");
}

#[test]
fn a_session_and_its_subagent_get_the_rules_and_only_the_session_has_a_turn() {
    let sandbox = Sandbox::new();
    database(&sandbox);
    sandbox.run(&["remember", "--rule", "Use pnpm, never npm."]).ok();
    for (session, text) in [(MAIN, r#""Is it \"resumed\" now?""#), (SUBAGENT, "List the files.")] {
        let part = prompt(&sandbox, session, text)["merge"]["parts"]["2"].take();
        assert!(
            part["id"] == "prt_2z" && part["sessionID"] == session && part["synthetic"] == true,
            "{part}"
        );
        assert!(part["text"].as_str().unwrap().contains("pnpm"));
    }
    for session in [SUBAGENT, MAIN, MAIN] {
        fire(&sandbox, "stop", json!({"sessionID": session}), Value::Null);
    }
    assert_eq!(history(&sandbox, MAIN), [r#"Is it "resumed" now?"#, "Yes."]);
    assert_eq!(sandbox.json(&["session", "list"]).as_array().unwrap().len(), 1);
}

#[test]
fn a_turn_that_was_stopped_or_only_compacted_has_no_answer() {
    for first_to_go in [1_798_260_609_732_i64, 1_798_260_614_261] {
        let sandbox = Sandbox::new();
        database(&sandbox).execute("DELETE FROM message WHERE time_created >= ?", [first_to_go]).unwrap();
        prompt(&sandbox, INTERACTIVE, "Take your time with the importer.");
        fire(&sandbox, "stop", json!({"sessionID": INTERACTIVE}), Value::Null);
        assert_eq!(sandbox.json(&["list"]), json!([]));
    }
}

#[test]
fn the_answer_to_a_synthetic_message_is_not_that_of_an_earlier_prompt() {
    let sandbox = Sandbox::new();
    database(&sandbox);
    prompt(&sandbox, MAIN, "Take your time with the importer.");
    prompt(&sandbox, MAIN, "");
    fire(&sandbox, "stop", json!({"sessionID": MAIN}), Value::Null);
    assert_eq!(sandbox.json(&["list"]), json!([]));
}

#[test]
fn the_rules_come_again_once_the_first_turn_is_undone() {
    let sandbox = Sandbox::new();
    let database = database(&sandbox);
    sandbox.run(&["remember", "--rule", "Use pnpm, never npm."]).ok();
    let gets_rules = |text| prompt(&sandbox, MAIN, text).to_string().contains("pnpm");
    assert!(gets_rules("Add a parser.") && !gets_rules("Add a lexer."));
    database.execute("DELETE FROM message", []).unwrap();
    assert!(gets_rules("Add a printer."));
}

#[test]
fn a_call_that_threw_is_recorded_as_failed() {
    let sandbox = Sandbox::new();
    let state = json!({"status": "error", "input": {"filePath": "missing.txt"}, "error": "File not found"});
    let input = json!({"sessionID": MAIN, "part": {"tool": "read", "callID": "1", "state": state}});
    assert_eq!(fire(&sandbox, "post-tool-use", input, Value::Null), Value::Null);
    let call = sandbox.json(&["session", "show", MAIN])["tree"][0].take();
    assert_eq!((&call["success"], &call["file_paths"]), (&json!(false), &json!(["missing.txt"])));
}
