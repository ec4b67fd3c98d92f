//! The last thing that went wrong in a hook, so that the person is told once and `doctor` has the cause.

use std::fs::File;
use std::io::ErrorKind::AlreadyExists;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Store;
use super::file::{self, Durability};
use crate::base::id::short_hash;
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;

pub(super) const FILE_NAME: &str = "health.json";
/// How many reported causes are kept. A choice.
const MOST_TOLD: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastError {
    pub at: Timestamp,
    /// The hook that met it, or `upkeep`.
    pub event: String,
    pub message: String,
    /// A hash for each session and cause that was reported.
    told: Vec<String>,
}

impl Store {
    pub fn last_trouble(&self, now: Timestamp) -> Option<LastError> {
        let files = self.health_paths().into_iter().filter(|path| path.is_file());
        let troubles = files.filter_map(|path| file::read_json::<LastError>(&path).ok()?);
        troubles.max_by_key(|trouble| (!trouble.at.is_ahead_of(now), trouble.at))
    }

    /// Records an error, and says whether it is news in this session.
    pub fn note_trouble(&self, event: &str, session: &str, error: &anyhow::Error, now: Timestamp) -> bool {
        // One fault, such as a full disk, fails each event on another file: the root cause is what repeats.
        let cause = error.root_cause().to_string();
        let cause = short_hash(&[session, cause.split(" at path").next().unwrap_or_default()]);
        let mut told = self.last_trouble(now).map(|trouble| trouble.told).unwrap_or_default();
        let is_news = !told.contains(&cause);
        if is_news {
            told.push(cause.clone());
        }
        told.drain(..told.len().saturating_sub(MOST_TOLD));
        let trouble = LastError { at: now, event: event.to_owned(), message: describe(error), told };
        if self
            .health_paths()
            .iter()
            .any(|path| file::write_json(path, Durability::Buffered, &trouble).is_ok())
        {
            return is_news;
        }
        // A disk with no room for a byte usually has room for an empty file.
        is_news
            && !File::create_new(self.fallback_path(&cause)).is_err_and(|error| error.kind() == AlreadyExists)
    }

    pub(super) fn health_paths(&self) -> [PathBuf; 2] {
        [self.root.join(FILE_NAME), self.fallback_path(FILE_NAME)]
    }

    /// A place for when the data directory itself is the trouble.
    pub(super) fn fallback_path(&self, name: &str) -> PathBuf {
        std::env::temp_dir().join(format!("afterwit-{}-{name}", short_hash(&[&self.root.to_string_lossy()])))
    }
}

/// An error as one short line that is safe to keep and to show, though it may quote any input.
pub fn describe(error: &anyhow::Error) -> String {
    text::gist(&text::printable(&redact(&format!("{error:#}"))), 500)
}
