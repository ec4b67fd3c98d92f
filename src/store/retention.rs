//! Measuring and removing what may go: sessions' logs, and the temporary files of killed writers.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::TimeDelta;
use walkdir::{DirEntry, WalkDir};

use super::file::{self, Durability};
use super::lock::{self, Lock};
use super::{SessionFolder, Store};
use crate::base::time::Timestamp;

/// A temporary file that no lock guards is abandoned once it has not been written to for this long. A choice.
const ABANDONED: TimeDelta = TimeDelta::hours(1);
const DAY: TimeDelta = TimeDelta::days(1);

fn files(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file())
}

fn bytes_in(path: &Path) -> u64 {
    files(path).filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}

fn modified(path: &Path) -> Option<Timestamp> {
    Some(Timestamp::of_file(path.metadata().ok()?.modified().ok()?))
}

/// A time far in the future is no more recent than one long past.
fn is_abandoned(path: &Path) -> bool {
    modified(path).is_some_and(|at| (Timestamp::now() - at).abs() > ABANDONED)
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
        files(self.path()).filter_map(|entry| modified(entry.path())).max().unwrap_or_default()
    }
}

impl Store {
    /// Removes a session's files, the state last, so that what a kill leaves is evicted next time.
    pub fn evict(&self, session: &SessionFolder, _lock: Lock) -> Result<()> {
        let (folder, was_idle) = (session.path(), is_abandoned(session.path()));
        let mut paths: Vec<_> =
            files(folder).map(DirEntry::into_path).filter(|path| !path.ends_with(lock::FILE_NAME)).collect();
        paths.sort_by_key(|path| path.ends_with("state.json"));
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
        self.discard_former_progress()?;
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
                    && (lock.is_some() || is_abandoned(entry.path()))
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

    /// Whether a day has passed since this last returned true, or the clock has been set back.
    pub fn claim_daily_sweep(&self, now: Timestamp) -> Result<bool> {
        let last = modified(&self.sweep_path());
        if last.is_some_and(|last| !last.is_ahead_of(now) && now - last <= DAY) {
            return Ok(false);
        }
        // The file's own time is this sweep's, and it holds that of the one before.
        file::replace(&self.sweep_path(), Durability::Buffered, |out| {
            if let Some(last) = last.filter(|&last| last < now) {
                write!(out, "{last}")?;
            }
            out.flush()?;
            Ok(out.get_ref().set_modified(now.utc().into())?)
        })?;
        Ok(true)
    }

    /// The time of the daily sweep before the latest, which was at least a day earlier.
    pub fn earlier_sweep(&self) -> Option<Timestamp> {
        fs::read_to_string(self.sweep_path()).ok()?.parse().ok()
    }

    fn sweep_path(&self) -> PathBuf {
        self.cache().join("swept")
    }
}
