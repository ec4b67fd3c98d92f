//! Knowing, without reading it, that a log has only been appended to since it was indexed.
//!
//! After each append the seal records the log's size and time, and an epoch. A writer that finds the
//! log otherwise starts a new epoch, so an index of the present epoch is a true prefix. In every other
//! case the log's bytes are hashed: the seal only saves time, and failing to write it is harmless.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{Read, Seek, Write};
use std::time::SystemTime;

use anyhow::Result;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Shelf;
use crate::store::file;
use crate::store::lock::Lock;

const FILE_NAME: &str = "seal";

#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Seal {
    length: u64,
    modified: u64,
    epoch: u64,
}

impl Seal {
    fn of(log: &Metadata, epoch: u64) -> Self {
        let modified = log.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self { length: log.len(), modified: modified.unwrap_or_default().as_nanos() as u64, epoch }
    }
}

fn epoch_in(file: &mut File, log: &Metadata) -> Option<u64> {
    let mut seal = Seal::default();
    file.read_exact(seal.as_mut_bytes()).ok()?;
    (seal == Seal::of(log, seal.epoch)).then_some(seal.epoch)
}

impl Shelf {
    /// The log's epoch, if it is as the last writer left it.
    pub(super) fn epoch(&self, log: &Metadata) -> Option<u64> {
        epoch_in(&mut File::open(self.cache.join(FILE_NAME)).ok()?, log)
    }

    pub(super) fn keeping_seal(&self, _lock: &Lock, append: impl FnOnce() -> Result<()>) -> Result<()> {
        let log = || fs::metadata(self.log().path()).ok();
        let mut seal =
            file::open_private(&self.cache.join(FILE_NAME), OpenOptions::new().read(true).write(true)).ok();
        let epoch = seal.as_mut().zip(log()).and_then(|(seal, log)| epoch_in(seal, &log));
        append()?;
        if let Some((mut seal, log)) = seal.zip(log()) {
            let renewed = Seal::of(&log, epoch.unwrap_or_else(|| crate::base::id::fresh_bits().max(1)));
            let _ = seal.rewind().and_then(|()| seal.write_all(renewed.as_bytes()));
        }
        Ok(())
    }
}
