//! JSON of any shape is read in memory that is a small multiple of its size.

use serde_json::{Value, json};

use super::{Cap, capped};
use crate::sandbox::{Run, Sandbox};

/// A twenty-fifth of the largest input, under a twenty-fifth of a gigabyte.
const BYTES: usize = (64 << 20) / 25;
const MEMORY: Cap = Cap::MemoryBytes(40_000_000);

fn rows(bytes: usize) -> String {
    format!("[{}{{}}]", r#"{"a":1},"#.repeat(bytes / 8))
}

fn shapes(bytes: usize) -> [String; 5] {
    let keys: String = (0..bytes / 12).map(|number| format!(r#""{number:07}":0,"#)).collect();
    [
        rows(bytes),
        format!("[{}0]", "0,".repeat(bytes / 2)),
        "[".repeat(bytes / 2) + &"]".repeat(bytes / 2),
        format!("\"{}\"", "a".repeat(bytes)),
        format!(r#"{{{keys}"a":0}}"#),
    ]
}

/// The JSON with `bulk` in place of each `"@"`.
fn filled(frame: &Value, bulk: &str) -> String {
    frame.to_string().replace(r#""@""#, bulk)
}

/// Each host's account of a command that failed, with bulk before what matters in its input and its response.
fn failed_calls(sandbox: &Sandbox) -> [(&'static str, Value); 6] {
    let (input, error) =
        (json!({"a": "@", "command": "make ship"}), "make: *** No rule to make target 'ship'.");
    let usual = |tool: &str, field: &str, response: Value| json!({"tool_input": input, field: response, "tool_name": tool, "session_id": "s", "cwd": sandbox.cwd});
    let report = format!("Output: {error}\nExit Code: 2");
    let ending = format!("{error}\n<shellId: 0 completed with exit code 2>");
    let call = json!({"args": input, "tool": "bash", "sessionID": "s"});
    [
        ("claude", usual("Bash", "tool_response", json!({"a": "@", "stdout": error, "exit_code": 2}))),
        ("codex", usual("shell", "tool_response", json!({"a": "@", "error": error}))),
        ("gemini", usual("run_shell_command", "tool_response", json!({"a": "@", "llmContent": report}))),
        ("copilot", usual("Bash", "tool_result", json!({"a": "@", "text_result_for_llm": ending}))),
        ("cursor", usual("Shell", "tool_output", json!({"a": "@", "stdout": error, "exitCode": 2}))),
        ("opencode", json!({"input": call, "output": {"output": error, "metadata": {"a": "@", "exit": 2}}})),
    ]
}

/// The processor's cap leaves no room for work that grows with the square of the input.
fn run(sandbox: &Sandbox, args: &[&str], stdin: &str) -> Run {
    Run::of(capped(capped(sandbox.command(args), MEMORY), Cap::ProcessorSeconds(20)), stdin.as_bytes())
}

#[track_caller]
fn assert_failure_is_logged(sandbox: &Sandbox) {
    let events = std::fs::read_to_string(super::file_named(sandbox, "events.jsonl")).unwrap();
    assert!(events.contains("make ship") && events.contains(r#""success":false"#), "{events}");
}

#[test]
fn each_hosts_call_is_understood_around_bulk_of_any_shape() {
    for bulk in shapes(BYTES / 2) {
        for host in 0..6 {
            let sandbox = Sandbox::new();
            let (host, frame) = &failed_calls(&sandbox)[host];
            run(&sandbox, &["post-tool-use", "--host", host], &filled(frame, &bulk)).ok();
            assert_failure_is_logged(&sandbox);
        }
    }
}

#[test]
fn the_largest_payload_is_read_within_a_gigabyte() {
    let sandbox = Sandbox::new();
    let [.., (host, frame)] = failed_calls(&sandbox);
    let payload = filled(&frame, &rows((32 << 20) - 1_000));
    let command =
        capped(sandbox.command(&["post-tool-use", "--host", host]), Cap::AddressBytes(1_000_000_000));
    Run::of(command, payload.as_bytes()).ok();
    assert_failure_is_logged(&sandbox);
}

#[test]
fn any_other_field_may_be_bulk() {
    let (sandbox, [rows, .., keys]) = (Sandbox::new(), shapes(BYTES));
    let texts = format!("[{}\"\"]", r#""a","#.repeat(BYTES / 4));
    let patch = format!(r#"{{"command": "*** Begin Patch{}"}}"#, " \\n".repeat(BYTES / 3));
    let packed = json!(format!(r#"{{"rows": {rows}}}"#)).to_string();
    for (args, field, bulk) in [
        (&["stop"][..], "background_tasks", &rows),
        (&["stop"], "session_crons", &rows),
        (&["stop"], "workspace_roots", &texts),
        (&["post-tool-use"], "error", &rows),
        (&["post-tool-use"], "tool_input", &patch),
        (&["post-tool-use", "--host", "copilot"], "timestamp", &rows),
        (&["post-tool-use", "--host", "cursor"], "tool_output", &packed),
        (&["pre-tool-use", "--host", "opencode"], "argv", &texts),
    ] {
        let frame = json!({field: "@", "session_id": "s", "cwd": sandbox.cwd, "tool_name": "apply_patch"});
        run(&sandbox, args, &filled(&frame, bulk)).ok();
    }
    let edit =
        json!({"session_id": "s", "tool_name": "Edit", "tool_input": {"path": "a/".repeat(BYTES / 4)}});
    run(&sandbox, &["post-tool-use"], &edit.to_string()).ok();
    let outermost = keys.replace(r#""a":0"#, r#""session_id": "s", "prompt": "Is cursor_version set?""#);
    run(&sandbox, &["user-prompt-submit"], &outermost).ok();
    run(&sandbox, &["record-response"], &filled(&json!({"facts": "@"}), &texts))
        .fails_with("the limit is 20");
}

#[test]
fn an_input_that_was_read_in_part_is_never_handed_back() {
    let sandbox = Sandbox::new();
    let frame = json!({"session_id": "s", "tool_name": "mcp__afterwit__search", "tool_input": {"a": "@"}});
    assert!(
        run(&sandbox, &["pre-tool-use"], &filled(&frame, &rows(800))).ok().stdout.contains("updatedInput")
    );
    assert_eq!(run(&sandbox, &["pre-tool-use"], &filled(&frame, &rows(BYTES))).ok().stdout, "");
}

#[test]
fn each_hosts_transcript_is_read_past_a_line_of_bulk() {
    let (sandbox, bulk) = (Sandbox::new(), rows(BYTES));
    let (call, said) = (json!({"type": "tool_use", "input": "@"}), json!({"type": "text", "text": "Done."}));
    let part = json!({"type": "tool", "state": {"status": "completed", "input": "@"}});
    let arguments = json!({"type": "function_call", "arguments": bulk});
    for lines in [
        vec![json!({"type": "assistant", "message": {"content": [call, said]}})],
        vec![
            json!({"type": "assistant", "message": {"content": "@"}}),
            json!({"type": "assistant", "message": {"content": [said]}}),
        ],
        vec![
            json!({"type": "response_item", "payload": arguments}),
            json!({"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": "Done."}}),
        ],
        vec![
            json!({"sessionId": "s", "messages": [{"type": "gemini", "toolCalls": [{"result": "@"}], "content": "Done."}]}),
        ],
        vec![
            json!({"type": "session.start", "data": {"result": "@"}}),
            json!({"type": "assistant.message", "data": {"content": "Done."}}),
        ],
        vec![json!({"role": "assistant", "message": {"content": [call, said]}})],
        vec![json!({"info": {}, "messages": [{"info": {"role": "assistant"}, "parts": [part, said]}]})],
    ] {
        let transcript: String = lines.iter().map(|line| filled(line, &bulk) + "\n").collect();
        let digest = run(&sandbox, &["digest", "--json", "-"], &transcript).ok();
        assert!(digest.stdout.contains("Done.") && digest.stderr.is_empty(), "{digest:?}");
    }
}

#[test]
fn a_long_document_loses_no_message_and_names_one_that_is_broken() {
    let sandbox = Sandbox::new();
    let mut messages = vec![json!({"type": "gemini", "content": "Working.", "thoughts": vec![0; 200]}); 400];
    messages.insert(200, json!({"type": "gemini", "model": 1}));
    messages.push(json!({"type": "gemini", "content": "Done."}));
    let document = json!({"sessionId": "s", "messages": messages});
    for text in [format!("{document}\n"), format!("{document:#}")] {
        let digest = run(&sandbox, &["digest", "--json", "-"], &text).ok();
        assert!(digest.stdout.contains("Done.") && digest.stderr.contains("skipped 1"), "{digest:?}");
    }
}

#[test]
fn a_request_to_the_server_is_answered_around_bulk_of_any_shape() {
    let sandbox = Sandbox::new();
    super::remember(&sandbox, "The pelican queue drains at midnight");
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "0"}});
    let mut lines =
        format!("{}\n", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}));
    let call = json!({"name": "search", "arguments": {"a": "@", "query": "pelican"}});
    for (id, bulk) in (1..).zip(shapes(BYTES)) {
        lines += &filled(&json!({"jsonrpc": "2.0", "method": "tools/call", "params": call, "id": id}), &bulk);
        lines += "\n";
    }
    assert_eq!(run(&sandbox, &["mcp"], &lines).ok().stdout.matches("at midnight").count(), 5);
}
