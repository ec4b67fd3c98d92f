//! How `list` and `search` show a memory to a person.

use std::io::{self, Write};

use super::output::{FAINT, ID};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::{Scope, Status};
use crate::search::item::MemoryItem;

pub const TEXT_CHARS: usize = 200;

/// Two lines: the id with what is notable about the memory, then `excerpt`.
pub fn write(out: &mut dyn Write, item: &MemoryItem, excerpt: &str, now: Timestamp) -> io::Result<()> {
    let age = item.created_at.ago(now);
    let remarks = [
        Some(format!("{}, {}, score {:.2}, {age}", item.kind.name(), item.tier, item.score)),
        item.track_record.clone(),
        (item.status != Status::Active).then(|| item.status.to_string()),
        item.commit.as_ref().map(|hash| format!("commit {}", text::printable(hash))),
        item.disputed.then(|| "disputed".to_owned()),
        item.rule.then(|| "rule".to_owned()),
        item.pinned.then(|| "pinned".to_owned()),
        (item.scope == Scope::Global).then(|| "global".to_owned()),
        (!item.missing_files.is_empty()).then(|| "possibly stale".to_owned()),
    ];
    let remarks: Vec<String> = remarks.into_iter().flatten().collect();
    writeln!(out, "{ID}{}{ID:#}  {FAINT}{}{FAINT:#}", item.id, remarks.join(", "))?;
    writeln!(out, "    {}", text::printable(excerpt))
}
