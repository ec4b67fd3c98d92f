//! Knowing, without reading it, that a log has only been appended to since it was indexed.
//!
//! After each append a small file records the log's size and time, and an epoch. A writer that finds the
//! log otherwise starts a new epoch, so an index of the present epoch is a true prefix. In every other
//! case the log's bytes are hashed: the file only saves time, and failing to write it is harmless.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{Read, Seek, Write};
use std::time::SystemTime;

use anyhow::Result;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::MemoryLog;
use crate::store::file;
use crate::store::lock::Lock;

const FILE_NAME: &str = "last-append";

#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct LastAppend {
    length: u64,
    modified: u64,
    epoch: u64,
}

impl LastAppend {
    fn of(log: &Metadata, epoch: u64) -> Self {
        let modified = log.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self { length: log.len(), modified: modified.unwrap_or_default().as_nanos() as u64, epoch }
    }
}

fn epoch_in(file: &mut File, log: &Metadata) -> Option<u64> {
    let mut last_append = LastAppend::default();
    file.read_exact(last_append.as_mut_bytes()).ok()?;
    (last_append == LastAppend::of(log, last_append.epoch)).then_some(last_append.epoch)
}

impl MemoryLog {
    /// The log's epoch, if it is as the last writer left it.
    pub(super) fn epoch(&self, log: &Metadata) -> Option<u64> {
        epoch_in(&mut File::open(self.cache.join(FILE_NAME)).ok()?, log)
    }

    pub(super) fn noting_append(&self, _lock: &Lock, append: impl FnOnce() -> Result<()>) -> Result<()> {
        let log = || fs::metadata(self.file().path()).ok();
        let mut last_append =
            file::open_private(&self.cache.join(FILE_NAME), OpenOptions::new().read(true).write(true)).ok();
        let epoch = match (&mut last_append, log()) {
            (Some(last_append), Some(log)) => epoch_in(last_append, &log),
            _ => None,
        };
        append()?;
        if let (Some(mut last_append), Some(log)) = (last_append, log()) {
            let renewed = LastAppend::of(&log, epoch.unwrap_or_else(|| crate::base::id::fresh_bits().max(1)));
            let _ = last_append.rewind().and_then(|()| last_append.write_all(renewed.as_bytes()));
        }
        Ok(())
    }
}
