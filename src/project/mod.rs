//! Which repository and project a folder is in, what its remote is called, and whether the settings leave it out.
//!
//! What a hook needs is read from git's and SSH's own files, since a subprocess would cost more than a whole hook.
//! When a remote changes, projects are merged or parted here; `store` only keeps their files.

mod assign;
pub mod checkout;
pub mod exclusion;
pub mod files;
pub mod git;
pub mod git_config;
mod known;
pub mod remote;
pub mod shared_file;
pub mod ssh_config;
mod transfer;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::json::without_bom;

/// A choice, far above any real settings file.
const FILE_BYTES: u64 = 16 << 20;
/// Files may include one another in a circle.
const MOST_INCLUDES: usize = 64;

/// The path with no symbolic link in as much of it as exists: a deleted folder is still in its repository.
pub fn resolve(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .find_map(|known| Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?)));
    resolved.as_deref().unwrap_or(path).components().collect()
}

/// A path as a settings file means it: `~` is the home directory, and a relative one starts at `base`.
fn locate(path: &str, base: &Path) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

fn read_bytes(path: &Path) -> Option<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len().min(FILE_BYTES);
    let mut bytes = Vec::with_capacity(length as usize + 1);
    File::open(path).ok()?.take(FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(without_bom(&read_bytes(path)?)).into_owned())
}
