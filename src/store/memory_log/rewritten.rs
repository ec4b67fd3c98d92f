//! Keeping a log's index through a rewrite, by comparing the new file with the old.

use std::fs::File;

use anyhow::Result;

use super::MemoryLog;
use super::cache::{LogFile, location};
use crate::base::json::Lines;
use crate::recall::index::{Index, LogEdit, Provenance};
use crate::store::file::NewerFormat;
use crate::store::lock::Lock;
use crate::store::log;

impl MemoryLog {
    /// Runs what may replace the log, and then mends the index. If that cannot be done, upkeep builds a new one.
    pub fn rewriting<T>(&self, rewrite: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = File::open(self.file().path()).ok().and_then(|file| self.indexed(file).ok());
        let before = before.filter(|(_, index)| !index.layers().is_empty());
        // Taken first, or a hook that saw the new log would start a whole rebuild.
        let cache = before.as_ref().and_then(|_| self.try_lock_cache().ok()?);
        let result = rewrite()?;
        if let (Some((old, index)), Some(cache)) = (before, cache) {
            let _ = self.mend_index(&cache, &old, index);
        }
        Ok(result)
    }

    fn mend_index(&self, _cache: &Lock, old: &LogFile, index: Index) -> Result<()> {
        if self.is_only_appended_to(old) {
            return Ok(());
        }
        anyhow::ensure!(index.is_intact(), "the index is damaged");
        let new = self.open_for_indexing()?;
        let mut damaged = index.damaged_lines();
        let (mut edit, mut end) = (LogEdit::default(), 0);
        let mut old_lines = Lines::new(old.reader(0..index.log_end())?, 0);
        let mut new_lines = Lines::new(new.reader(0..new.length)?, 0);
        let mut old_line = old_lines.next_line()?;
        loop {
            let new_line = new_lines.next_line()?.filter(|line| line.ended);
            // The old lines that come before this one's are gone, and so is its own if it has changed.
            let mut is_kept = false;
            while let Some(line) = old_line.take() {
                let new_bytes = new_line.as_ref().map(|new| new.bytes);
                let is_same_record = new_bytes.is_some_and(|new| log::id_in(new) == log::id_in(line.bytes));
                is_kept = new_bytes == Some(line.bytes);
                match &new_line {
                    Some(new) if is_kept => edit.keep(line.offset, new.offset),
                    _ => match log::parse(&line) {
                        Ok(record) => edit.remove(&record, location(&line)),
                        Err(_) => damaged = damaged.saturating_sub(1),
                    },
                }
                old_line = old_lines.next_line()?;
                if is_same_record {
                    break;
                }
            }
            let Some(line) = new_line else { break };
            if !is_kept {
                match log::parse(&line) {
                    Ok(record) => edit.add(record, location(&line)),
                    Err(error) if error.is::<NewerFormat>() => return Err(error),
                    Err(_) => damaged += 1,
                }
            }
            end = new_lines.offset();
        }
        // An earlier time is always safe, and this needs no clock.
        let built_at = index.layers().iter().map(|layer| layer.header.provenance.built_at).max().unwrap_or(0);
        let provenance = Provenance { built_at, damaged, ..new.provenance(0..end)? };
        self.publish(0, &index.edited(&edit, &new, provenance)?)
    }
}
