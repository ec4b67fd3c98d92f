//! Codex CLI gives a hook no exit code, and of a slow command only what its last poll returned. The rollout
//! has both, under the call's id.

use std::path::Path;

use memchr::{memchr, memmem, memrchr};
use serde_json::Value;

use crate::activity::call::CallStatus;
use crate::base::skim;
use crate::host::kept::{KeptFile, KeptResult};

/// A command's record is usually the last line.
const NEAR_BYTES: u64 = 32 << 10;
/// Room for the largest record: a mebibyte of output, with its escapes.
const FAR_BYTES: u64 = 4 << 20;

pub(super) fn kept_result(rollout: &Path, call_id: &str) -> Option<KeptResult> {
    let mut rollout = KeptFile::open(rollout).ok()?;
    let near = rollout.tail(NEAR_BYTES).ok()?;
    if let Some(result) = find(&near, call_id) {
        return Some(result);
    }
    // A release that records no commands must not pay for a long read at every call.
    if !holds(&near, "\"exit_code\":") && !ends_in_poll(&near) {
        return None;
    }
    let far = rollout.tail(FAR_BYTES).ok()?;
    find(&far, call_id).or_else(|| ends_in_poll(&far).then_some(KeptResult::Lost))
}

fn find(lines: &[u8], call_id: &str) -> Option<KeptResult> {
    let quoted = format!("\"{call_id}\"");
    memmem::rfind_iter(lines, &quoted).find_map(|at| result_in(line_around(lines, at), call_id))
}

fn result_in(line: &[u8], call_id: &str) -> Option<KeptResult> {
    let record: Value = skim::tree(line).ok()?;
    let event = &record["payload"];
    let command = match event["type"].as_str()? {
        "item_completed" if event["item"]["id"] == call_id => &event["item"],
        "exec_command_end" if event["call_id"] == call_id => event,
        _ => return None,
    };
    let status = match command["exit_code"].as_i64() {
        _ if command["status"] == "declined" => CallStatus::Stopped,
        Some(0) => CallStatus::Succeeded,
        Some(_) => CallStatus::Failed,
        None => CallStatus::Unknown,
    };
    Some(KeptResult::Found {
        status: Some(status),
        output: command["aggregated_output"].as_str()?.to_owned(),
    })
}

/// Whether the model's last call asked a running command for more output.
fn ends_in_poll(lines: &[u8]) -> bool {
    let calls = ["\"function_call\"", "\"custom_tool_call\""];
    let last = calls.iter().filter_map(|kind| memmem::rfind(lines, kind.as_bytes())).max();
    last.is_some_and(|at| holds(line_around(lines, at), "write_stdin"))
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memmem::find(bytes, text.as_bytes()).is_some()
}

fn line_around(lines: &[u8], at: usize) -> &[u8] {
    let start = memrchr(b'\n', &lines[..at]).map_or(0, |newline| newline + 1);
    let end = memchr(b'\n', &lines[at..]).map_or(lines.len(), |newline| at + newline);
    &lines[start..end]
}
