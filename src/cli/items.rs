//! How `list` and `search` show a memory to a person.

use std::io::{self, Write};

use super::output::{FAINT, ID};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::branch::is_trunk;
use crate::memory::{Scope, Status};
use crate::recall::excerpt;
use crate::recall::terms::Key;
use crate::search::item::MemoryItem;

const TEXT_CHARS: usize = 200;

/// The id with what is notable about the memory, then the part of its text that matches `terms`.
pub fn write(out: &mut dyn Write, item: &MemoryItem, terms: &[(Key, f32)], now: Timestamp) -> io::Result<()> {
    let kind = match &item.commit {
        _ if item.rule => "rule".to_owned(),
        Some(hash) => format!("commit {hash}"),
        None => item.kind.name().to_owned(),
    };
    let origin = if item.shared { "shared in this repository".to_owned() } else { item.created_at.ago(now) };
    let remarks = [
        Some(format!("{kind}, {origin}, {}", item.shown)),
        matches!(item.status, Status::Retired | Status::Replaced).then(|| item.status.to_string()),
        item.disputed.then(|| "disputed".to_owned()),
        item.track_record.clone(),
        item.pinned.then(|| "pinned".to_owned()),
        (item.scope == Scope::Global).then(|| "global".to_owned()),
        item.branch.as_ref().filter(|branch| !is_trunk(branch)).map(|branch| format!("from branch {branch}")),
        item.folder.as_ref().map(|folder| format!("about {folder}")),
        (!item.missing_files.is_empty()).then(|| "possibly stale".to_owned()),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    writeln!(out, "{ID}{}{ID:#}  {FAINT}{}{FAINT:#}", item.id, text::one_line(&text::printable(&remarks)))?;
    let part = |text: &str| text::printable(&excerpt::matching(text, terms, TEXT_CHARS)).into_owned();
    match &item.prompt {
        Some(prompt) => {
            writeln!(out, "    {FAINT}Q:{FAINT:#} {}", part(prompt))?;
            writeln!(out, "    {FAINT}A:{FAINT:#} {}", part(&item.text[prompt.len()..]))
        }
        None => writeln!(out, "    {}", part(&item.text)),
    }
}
