//! A folder's lock. The operating system releases it when its holder dies, so none is ever stale.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
// Called by name, because `File` has methods of its own that shadow these.
use fs2::FileExt;

use super::file;

pub const FILE_NAME: &str = ".lock";
const PERIODS: usize = 3;
/// A longer wait is announced, if anyone is listening.
const SILENT_WAIT: Duration = Duration::from_secs(1);

/// Held until dropped.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

/// A lock that was not released in time.
#[derive(Debug)]
pub struct Busy(PathBuf);

impl std::fmt::Display for Busy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "another process holds the lock {}", self.0.display())
    }
}

impl std::error::Error for Busy {}

impl Lock {
    /// Waits for the folder, which is made on demand: for `patience`, or up to [`PERIODS`] times that
    /// while the folder keeps changing, which shows a long queue and not a holder that is stuck.
    pub fn acquire(folder: &Path, patience: Duration) -> Result<Self> {
        Ok(Self::within(folder, patience)?.ok_or_else(|| Busy(path_in(folder)))?)
    }

    /// `None` if another process has the folder.
    pub fn try_acquire(folder: &Path) -> Result<Option<Self>> {
        Self::within(folder, Duration::ZERO)
    }

    fn within(folder: &Path, patience: Duration) -> Result<Option<Self>> {
        let path = path_in(folder);
        loop {
            let file = file::open_private(&path, OpenOptions::new().write(true))?;
            let locked =
                lock(file, folder, patience).with_context(|| format!("could not lock {}", path.display()))?;
            // `gc` may have deleted the folder meanwhile, and a lock on a deleted file keeps nobody out.
            if locked.as_ref().is_none_or(|file| is_at(file, &path)) {
                return Ok(locked.map(|file| Self { _file: file }));
            }
        }
    }
}

fn path_in(folder: &Path) -> PathBuf {
    folder.join(FILE_NAME)
}

fn lock(file: File, folder: &Path, patience: Duration) -> io::Result<Option<File>> {
    match FileExt::try_lock_exclusive(&file) {
        Ok(()) => return Ok(Some(file)),
        Err(error) if error.raw_os_error() != fs2::lock_contended_error().raw_os_error() => {
            return Err(error);
        }
        Err(_) if patience.is_zero() => return Ok(None),
        Err(_) => {}
    }
    // Waiters that poll starve, and take the processor from the holder. A blocking lock cannot time out,
    // so a thread waits in the kernel's queue, and lets go at once if its turn comes too late.
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(FileExt::lock_exclusive(&file).map(|()| file)))?;
    if super::LISTENER.get().is_some() && patience > SILENT_WAIT {
        if let Ok(locked) = receiver.recv_timeout(SILENT_WAIT) {
            return locked.map(Some);
        }
        super::warn(format_args!("waiting for another process to release {}", path_in(folder).display()));
    }
    wait_while_changing(folder, || receiver.recv_timeout(patience).ok()).transpose()
}

/// Waits one period, and another for each in which the folder changed, up to [`PERIODS`].
fn wait_while_changing<T>(folder: &Path, mut wait: impl FnMut() -> Option<T>) -> Option<T> {
    for _ in 0..PERIODS {
        let before = last_change(folder);
        let outcome = wait();
        if outcome.is_some() || last_change(folder) == before {
            return outcome;
        }
    }
    None
}

/// When a write in the folder was last completed.
fn last_change(folder: &Path) -> Option<SystemTime> {
    let files = fs::read_dir(folder).ok()?.flatten();
    let whole =
        files.filter(|entry| !entry.file_name().to_string_lossy().starts_with(file::TEMPORARY_PREFIX));
    whole.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|named| file.metadata().map_or(true, |held| held.ino() == named.ino()))
}

#[cfg(not(unix))]
fn is_at(_file: &File, path: &Path) -> bool {
    fs::metadata(path).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    #[test]
    fn a_waiter_that_gave_up_does_not_keep_the_lock() {
        let folder = tempfile::tempdir().unwrap();
        let held = Lock::acquire(folder.path(), LONG).unwrap();
        assert!(Lock::acquire(folder.path(), Duration::from_millis(10)).is_err());
        drop(held);
        Lock::acquire(folder.path(), LONG).unwrap();
    }

    #[test]
    fn a_waiter_stays_past_its_patience_only_while_writes_go_on() {
        // The periods that have a write, the one in which the lock comes free, and how the wait ends.
        for (writes, freed, expected) in
            [(0, 2, (None, 1)), (1, 2, (Some(()), 2)), (1, 3, (None, 2)), (9, 9, (None, PERIODS))]
        {
            let (folder, mut period) = (tempfile::tempdir().unwrap(), 0);
            let outcome = wait_while_changing(folder.path(), || {
                period += 1;
                if period <= writes {
                    let state = File::create(folder.path().join("state.json")).unwrap();
                    state.set_modified(SystemTime::UNIX_EPOCH + LONG * period as u32).unwrap();
                }
                (period == freed).then_some(())
            });
            assert_eq!((outcome, period), expected);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_lock_still_excludes_when_its_folder_was_deleted_during_the_wait() {
        let root = tempfile::tempdir().unwrap();
        let folder = dunce::canonicalize(root.path()).unwrap().join("session");
        let times_open = || {
            let files = fs::read_dir("/proc/self/fd").unwrap().flatten();
            files.filter(|file| fs::read_link(file.path()).is_ok_and(|path| path == path_in(&folder))).count()
        };
        let held = Lock::acquire(&folder, LONG).unwrap();
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| Lock::acquire(&folder, LONG).unwrap());
            while times_open() < 2 && !waiter.is_finished() {
                std::thread::yield_now();
            }
            fs::remove_dir_all(&folder).unwrap();
            drop(held);
            let _second = waiter.join().unwrap();
            assert!(Lock::try_acquire(&folder).unwrap().is_none());
        });
    }
}
