//! Reading every record in the data directory, and trying its folders, without changing anything.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use walkdir::WalkDir;

use super::log::Log;
use super::{Store, file, memory_log};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::Entry;

impl Store {
    /// Fails with the first folder or log that a hook could not write to.
    pub fn check_writable(&self) -> Result<()> {
        let probe = |path: &Path| {
            let attempt = match path.is_dir() {
                true => tempfile::tempfile_in(path).and_then(|mut file| file.write_all(b"\n")),
                false => OpenOptions::new().append(true).open(path).map(drop),
            };
            attempt.with_context(|| format!("could not write to {}", path.display()))
        };
        let nearest = self.root.ancestors().find(|path| path.exists()).unwrap_or(&self.root);
        anyhow::ensure!(nearest.is_dir(), "{} is not a folder", nearest.display());
        probe(nearest)?;
        self.record_paths().filter(|path| path.is_dir() || is_log(path)).try_for_each(|path| probe(&path))
    }

    /// A line on each file that is damaged. Fails on one that cannot be read at all, or is of a later format.
    pub fn find_damage(&self) -> Result<Vec<String>> {
        self.record_paths().filter_map(|path| damage_in(&path).transpose()).collect()
    }

    /// When a log or a session's state was last written. A file that is dated in the future says nothing of that.
    pub fn last_write(&self, now: Timestamp) -> Option<Timestamp> {
        let is_record = |path: &PathBuf| is_log(path) || path.extension() == Some("json".as_ref());
        let records = self.record_paths().filter(is_record);
        let times = records.filter_map(|path| path.symlink_metadata().ok()?.modified().ok());
        times.map(Timestamp::of_file).filter(|at| !at.is_ahead_of(now)).max()
    }

    /// The files and folders of everything but the caches.
    pub(super) fn record_paths(&self) -> impl Iterator<Item = PathBuf> {
        let folders = ["projects", "global", "sessions"].map(|name| WalkDir::new(self.root.join(name)));
        folders.into_iter().flatten().flatten().map(walkdir::DirEntry::into_path)
    }
}

pub(super) fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "jsonl")
}

fn damage_in(path: &Path) -> Result<Option<String>> {
    match path.extension().and_then(|ending| ending.to_str()).unwrap_or_default() {
        "jsonl" if path.ends_with(memory_log::FILE_NAME) => damaged_lines::<Entry>(path),
        "jsonl" => damaged_lines::<AnyBody>(path),
        "json" => match file::read_json::<IgnoredAny>(path) {
            Err(error) if error.is::<serde_json::Error>() => Ok(Some(format!("{error:#}"))),
            result => result.map(|_| None),
        },
        ending if ending.starts_with("damaged-") => Ok(Some(format!("{} was set aside", path.display()))),
        _ => Ok(None),
    }
}

#[derive(Serialize, serde::Deserialize)]
struct AnyBody {}

fn damaged_lines<T: Serialize + DeserializeOwned>(path: &Path) -> Result<Option<String>> {
    let damaged = Log::<T>::at(path.to_owned()).inspect()?.damaged;
    let lines = text::count(damaged.len(), "damaged line", "damaged lines");
    Ok(damaged
        .first()
        .map(|(number, fault)| format!("{} has {lines}; line {number}: {fault}", path.display())))
}
