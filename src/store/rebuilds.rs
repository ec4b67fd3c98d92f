//! The note that a log's index could not be rebuilt. It is there only until a rebuild succeeds.

use std::path::PathBuf;

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::file::{self, Durability};
use super::{MemoryLog, Store};
use crate::base::time::Timestamp;

/// The pause doubles with each failure, between these. Choices.
const FIRST_PAUSE: TimeDelta = TimeDelta::minutes(1);
const LONGEST_PAUSE: TimeDelta = TimeDelta::hours(1);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FailedRebuilds {
    pub count: u32,
    pub last_at: Timestamp,
    /// `None` while the first is running, and if that was killed: once is no reason to pause.
    pub cause: Option<String>,
    pub is_told: bool,
}

impl FailedRebuilds {
    /// Whether it is too soon for another. A note from a clock that was ahead holds nothing up.
    pub fn is_pausing(&self, now: Timestamp) -> bool {
        let pause = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << self.count.saturating_sub(1).min(10)));
        self.cause.is_some() && !self.last_at.is_ahead_of(now) && now - self.last_at < pause
    }
}

impl Store {
    pub fn failed_rebuilds(&self, log: &MemoryLog) -> Option<FailedRebuilds> {
        let files = self.rebuild_paths(log).into_iter().filter(|path| path.is_file());
        let notes = files.filter_map(|path| file::read_json::<FailedRebuilds>(&path).ok()?);
        notes.max_by_key(|note| (note.count, note.is_told, note.cause.is_some()))
    }

    pub fn save_failed_rebuilds(&self, log: &MemoryLog, note: &FailedRebuilds) -> Result<()> {
        let [usual, fallback] = self.rebuild_paths(log);
        file::write_json(&usual, Durability::Buffered, note)
            .or_else(|error| file::write_json(&fallback, Durability::Buffered, note).or(Err(error)))
    }

    pub fn clear_failed_rebuilds(&self, log: &MemoryLog) {
        for path in self.rebuild_paths(log) {
            let _ = std::fs::remove_file(path);
        }
    }

    fn rebuild_paths(&self, log: &MemoryLog) -> [PathBuf; 2] {
        let name = format!("{}.json", log.folder.file_name().unwrap_or_default().display());
        [self.cache().join("rebuilds").join(&name), self.fallback_path(&name)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_an_hour() {
        let now = Timestamp::from_millis(1 << 40);
        // The failures, the minutes since the last, and whether it is too soon.
        for (count, minutes, expected) in [
            (1, 0, true),
            (1, 1, false),
            (3, 3, true),
            (3, 4, false),
            (u32::MAX, 59, true),
            (u32::MAX, 60, false),
            (9, -1_000, false),
        ] {
            let (last_at, cause) = (now + TimeDelta::minutes(-minutes), Some("full".to_owned()));
            let note = FailedRebuilds { count, last_at, cause, is_told: false };
            assert_eq!(note.is_pausing(now), expected, "{note:?}");
            assert!(!FailedRebuilds { cause: None, ..note }.is_pausing(now));
        }
    }
}
