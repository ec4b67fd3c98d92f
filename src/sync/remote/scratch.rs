//! The temporary folder in which one sync keeps its repositories.
//!
//! It lies outside the data directory, where `forget` could not reach into git's objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::git::{self, ObjectFormat};
use super::settings::GitSettings;
use crate::base::id;
use crate::store::Store;
use crate::store::lock::Lock;

pub struct Scratch {
    folder: TempDir,
    /// Tells the folder from one that a killed sync left.
    _in_use: Lock,
}

impl Scratch {
    /// Also removes those that killed syncs of this store left.
    pub fn create(store: &Store) -> Result<Self> {
        let prefix = format!("afterwit-sync-{}-", id::short_hash(&[&store.root().to_string_lossy()]));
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
        Ok(Self { _in_use: Lock::acquire(folder.path(), Duration::from_secs(20))?, folder })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A bare repository, made on first use.
    pub(super) fn repository(&self, hash: ObjectFormat) -> Result<PathBuf> {
        let path = self.path().join(hash.name());
        if !path.exists() {
            let mut git = git::on_scratch(&path, self.path(), &GitSettings::default());
            git.env("GIT_DEFAULT_HASH", hash.name());
            git::text(git.args(["init", "--quiet", "--bare", "--template="]))?;
        }
        Ok(path)
    }

    pub(super) fn remove_repository(&self, hash: ObjectFormat) -> Result<()> {
        let path = self.path().join(hash.name());
        fs::remove_dir_all(&path).with_context(|| format!("could not remove {}", path.display()))
    }
}
