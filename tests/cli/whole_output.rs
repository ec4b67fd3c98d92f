//! A check is judged by its exit code and its whole output, which a host may keep out of the payload.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const PASSED: &str = "===== 5 passed in 0.10s =====\n";
const FAILED: &str = "===== 1 failed, 4 passed in 0.10s =====\n";
const PIPED: &str = "./run_tests.sh 2>&1 | tee log";

/// The outcomes observed of a turn in which an edit is followed by this call.
fn observed(sandbox: &Sandbox, host: &str, call: Value) -> Vec<String> {
    sandbox.configure("[scoring]\nmode = 'observe'");
    sandbox.prompt("s", "Make the tariff parser accept decimals");
    sandbox.file_edited("s", "src/tariff.py");
    sandbox.hook(&["post-tool-use", "--host", host], "s", call).ok();
    sandbox.stop("s", "The parser accepts decimals.");
    let counts = sandbox.json(&["stats"])["verdicts"]["observed"].clone();
    let given = counts.as_object().unwrap().iter().filter(|(_, count)| **count != 0);
    given.map(|(outcome, _)| outcome.clone()).collect()
}

fn command_record(id: &str, code: i32, output: &str) -> Value {
    let item = json!({"type": "CommandExecution", "id": id, "aggregated_output": output, "exit_code": code});
    json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
}

fn model_call(script: &str) -> Value {
    json!({"type": "response_item", "payload": {"type": "custom_tool_call", "name": "exec", "input": script}})
}

#[test]
fn codexs_rollout_outranks_the_last_poll() {
    let (start, poll) = (model_call("tools.exec_command({})"), model_call("tools.write_stdin({})"));
    let long = "collecting\n".repeat(20_000);
    let ours = |code, output: &str| command_record("exec-1", code, output);
    for (records, expected) in [
        (vec![ours(0, PASSED)], &["worked"][..]),
        (vec![ours(1, &format!("{FAILED}{PASSED}"))], &["failed"]),
        (vec![ours(1, &format!("{long}{FAILED}"))], &["failed"]),
        (vec![ours(1, FAILED), command_record("exec-10", 0, &long)], &["failed"]),
        (vec![start.clone(), poll.clone()], &[]),
        (vec![poll, start], &["worked"]),
    ] {
        let sandbox = Sandbox::new();
        let lines: Vec<_> = records.iter().map(|record| format!("{record}\n")).collect();
        let call = json!({
            "tool_name": "Bash", "tool_input": {"command": "./run_tests.sh"}, "tool_use_id": "exec-1",
            "tool_response": PASSED, "transcript_path": sandbox.write("rollout.jsonl", lines.concat()),
        });
        assert_eq!(observed(&sandbox, "codex", call), expected, "{:.300}", lines.concat());
    }
}

#[test]
fn claudes_saved_output_outranks_its_start() {
    let long = |lines, ending| format!("{PASSED}{}{ending}", "collecting\n".repeat(lines));
    for (saved, expected) in [
        (Some(long(4_000, FAILED)), &["failed"][..]),
        (Some(long(100_000, FAILED)), &["failed"]),
        (Some(long(4_000, PASSED)), &["worked"]),
        (Some(long(3_000, "")), &[]),
        (None, &[]),
    ] {
        let sandbox = Sandbox::new();
        let path = saved.map_or(sandbox.home().join("gone.txt"), |text| sandbox.write("saved.txt", text));
        let response =
            json!({"stdout": long(2_700, ""), "persistedOutputPath": path, "persistedOutputSize": 44_000});
        let call = json!({"tool_name": "Bash", "tool_input": {"command": PIPED}, "tool_response": response});
        assert_eq!(observed(&sandbox, "claude", call), expected);
    }
}

#[test]
fn a_check_that_was_refused_shows_nothing() {
    for (error, expected) in [
        ("Exit code 1\nPermission for this tool use was denied", &["failed"][..]),
        ("Permission for this tool use was denied. The tool use was rejected.", &[]),
        ("Permission for this action was denied by the Claude Code auto mode classifier.", &[]),
        ("exec command rejected by user", &[]),
        ("Tool execution denied by policy.", &[]),
    ] {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": error});
        assert_eq!(observed(&Sandbox::new(), "claude", call), expected, "{error}");
    }
}
