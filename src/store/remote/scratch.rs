//! The temporary folder in which one sync keeps its repositories.
//!
//! It lies outside the data directory, where `forget` could not reach into git's objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::git::{self, Hash};
use super::settings::Settings;
use crate::base::id;
use crate::store::Store;
use crate::store::lock::Lock;

pub struct Scratch {
    folder: TempDir,
    /// Tells the folder from one that a killed sync left.
    _in_use: Lock,
}

impl Store {
    pub fn scratch(&self) -> Result<Scratch> {
        let prefix = format!("afterwit-sync-{}-", id::short_hash(&[&self.root.to_string_lossy()]));
        for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(&prefix)
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && let Ok(Some(_abandoned)) = Lock::try_acquire(&entry.path())
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(&prefix).tempdir().context("could not create a temporary folder")?;
        Ok(Scratch { _in_use: Lock::acquire(folder.path(), Duration::from_secs(20))?, folder })
    }
}

impl Scratch {
    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A bare repository, made on first use.
    pub(super) fn repository(&self, hash: Hash) -> Result<PathBuf> {
        let path = self.path().join(hash.name());
        if !path.exists() {
            let mut git = git::on_scratch(&path, self.path(), &Settings::default());
            git::text(git.env("GIT_DEFAULT_HASH", hash.name()).args([
                "init",
                "--quiet",
                "--bare",
                "--template=",
            ]))?;
        }
        Ok(path)
    }
}
