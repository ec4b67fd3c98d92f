//! A folder's lock. The operating system releases it when its holder dies, so none is ever stale.

use std::fs::{File, OpenOptions};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::file;

pub const FILE_NAME: &str = ".lock";

/// Held until dropped.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits at most `patience` for the folder, which is made on demand.
    pub fn acquire(folder: &Path, patience: Duration) -> Result<Self> {
        let started = Instant::now();
        loop {
            if let Some(lock) = Self::try_acquire(folder)? {
                return Ok(lock);
            }
            if started.elapsed() >= patience {
                bail!("another process holds the lock {}", folder.join(FILE_NAME).display());
            }
            // Polling, because a blocking lock cannot time out. The jitter keeps waiters from moving in step.
            std::thread::sleep(Duration::from_micros(fastrand::u64(200..2_000)));
        }
    }

    /// `None` if another process has the folder.
    pub fn try_acquire(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        let file = file::open_private(&path, OpenOptions::new().write(true))?;
        // By name, because `File` has methods of its own that shadow those of fs2.
        match fs2::FileExt::try_lock_exclusive(&file) {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(error) if error.raw_os_error() == fs2::lock_contended_error().raw_os_error() => Ok(None),
            Err(error) => Err(error).with_context(|| format!("could not lock {}", path.display())),
        }
    }
}
