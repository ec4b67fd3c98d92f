//! How Codex CLI is running a turn, which only its rollout says.

use std::io::BufReader;
use std::path::Path;

use memchr::{memchr, memmem, memrchr};
use serde_json::Value;

use crate::base::json::Lines;
use crate::host::transcript::latest;

/// How far back a turn's start is looked for. At a prompt it is near the end.
const TAILS: [u64; 3] = [16 << 10, 256 << 10, 8 << 20];

/// A session may be resumed in another way than it began, so the turn's own record comes first.
pub(super) fn may_ask(rollout: &Path) -> bool {
    let turn = latest_start(rollout).unwrap_or_default();
    if turn["collaboration_mode_kind"] == "plan" {
        return false;
    }
    match turn["turn_attribution"]["turn_trigger"].as_str() {
        Some("user") => true,
        Some("exec") => false,
        _ => source(rollout).is_none_or(|source| source != "exec"),
    }
}

fn latest_start(rollout: &Path) -> Option<Value> {
    for bytes in TAILS {
        let tail = latest::tail(rollout, bytes)?;
        for at in memmem::rfind_iter(&tail, br#""task_started""#) {
            let start = memrchr(b'\n', &tail[..at]).map_or(0, |newline| newline + 1);
            let end = memchr(b'\n', &tail[at..]).map_or(tail.len(), |newline| at + newline);
            let mut record: Value = serde_json::from_slice(&tail[start..end]).unwrap_or_default();
            if record["payload"]["type"] == "task_started" {
                return Some(record["payload"].take());
            }
        }
        if (tail.len() as u64) < bytes {
            break;
        }
    }
    None
}

fn source(rollout: &Path) -> Option<String> {
    // Opening a named pipe would wait for ever.
    let file = rollout.is_file().then(|| std::fs::File::open(rollout))?.ok()?;
    let meta: Value = Lines::new(BufReader::new(file), 0).next_line().ok()??.parse().ok()?;
    Some(meta["payload"]["source"].as_str().or(meta["source"].as_str())?.to_owned())
}
