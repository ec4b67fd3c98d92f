//! How Codex CLI is running a turn, which only its rollout says.

use std::io::BufReader;
use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use crate::base::json::Lines;
use crate::base::skim;
use crate::host::transcript::latest;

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
    latest::last_line(rollout, |line| {
        memmem::find(line, br#""task_started""#)?;
        let mut record: Value = skim::tree(line).ok()?;
        (record["payload"]["type"] == "task_started").then(|| record["payload"].take())
    })
}

fn source(rollout: &Path) -> Option<String> {
    // Opening a named pipe would wait for ever.
    let file = rollout.is_file().then(|| std::fs::File::open(rollout))?.ok()?;
    let meta: Value = skim::tree(Lines::new(BufReader::new(file), 0).next_line().ok()??.bytes).ok()?;
    Some(meta["payload"]["source"].as_str().or(meta["source"].as_str())?.to_owned())
}
