//! Measuring and removing what may go: sessions' logs, and the temporary files of killed writers.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use chrono::{DateTime, Utc};
use walkdir::{DirEntry, WalkDir};

use super::file::{self, Durability};
use super::lock::{self, Lock};
use super::{SessionFolder, Store};
use crate::base::time::Timestamp;

/// A temporary file that no lock guards is abandoned once it has not been written to for this long. A choice.
const ABANDONED: Duration = Duration::from_secs(60 * 60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn files(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file())
}

fn bytes_in(path: &Path) -> u64 {
    files(path).filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}

fn is_older(path: &Path, age: Duration) -> bool {
    path.metadata()
        .and_then(|metadata| metadata.modified())
        .is_ok_and(|time| time.elapsed().is_ok_and(|since| since > age))
}

impl SessionFolder {
    pub fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn bytes(&self) -> u64 {
        bytes_in(self.path())
    }

    /// When any of its files was last written.
    pub fn modified(&self) -> Timestamp {
        let times = files(self.path()).filter_map(|entry| entry.metadata().ok()?.modified().ok());
        DateTime::<Utc>::from(times.max().unwrap_or(SystemTime::UNIX_EPOCH)).into()
    }
}

impl Store {
    /// Removes a session's files, the state last, so that what a kill leaves is evicted next time.
    pub fn evict(&self, session: &SessionFolder, _lock: Lock) -> Result<()> {
        let (folder, was_idle) = (session.path(), is_older(session.path(), ABANDONED));
        let mut paths: Vec<_> =
            files(folder).map(DirEntry::into_path).filter(|path| !path.ends_with(lock::FILE_NAME)).collect();
        paths.sort_by_key(|path| path.ends_with("state.json"));
        file::remove(&self.progress_path(session))?;
        paths.iter().try_for_each(|path| file::remove(path))?;
        // A hook that is waiting must find the same lock, so a folder in recent use stays until a later sweep.
        if was_idle {
            file::remove(&folder.join(lock::FILE_NAME))?;
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Returns the size of each file that it removed.
    pub fn remove_leftovers(&self) -> Result<Vec<u64>> {
        let mut sizes = Vec::new();
        for (name, is_guarded) in
            [("projects", true), ("sessions", true), ("global", true), ("cache", false), ("model", false)]
        {
            for entry in files(&self.root.join(name)) {
                if !entry.file_name().to_string_lossy().starts_with(file::TEMPORARY_PREFIX) {
                    continue;
                }
                let Some(folder) = entry.path().parent() else { continue };
                // Writers hold the folder's lock until their file is renamed, so under it any other is a leftover.
                let lock = if is_guarded { Lock::try_acquire(folder)? } else { None };
                if let Ok(metadata) = entry.path().metadata()
                    && (lock.is_some() || is_older(entry.path(), ABANDONED))
                {
                    file::remove(entry.path())?;
                    sizes.push(metadata.len());
                }
            }
        }
        Ok(sizes)
    }

    pub fn cache_bytes(&self) -> u64 {
        bytes_in(&self.cache())
    }

    pub fn digest_bytes(&self) -> Result<u64> {
        Ok(self.projects()?.iter().map(|project| bytes_in(project.digest_log().path())).sum())
    }

    /// Whether a day has passed since this last returned true.
    pub fn claim_daily_sweep(&self) -> Result<bool> {
        let last_sweep = self.cache().join("swept");
        let is_due = !last_sweep.exists() || is_older(&last_sweep, DAY);
        if is_due {
            file::replace(&last_sweep, Durability::Buffered, |_| Ok(()))?;
        }
        Ok(is_due)
    }
}
