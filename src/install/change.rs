//! A change to one of a host's files, and making it safely.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use similar::TextDiff;

use crate::host::setup::inspect::read_text;
use crate::store::file;

/// `None` stands for no file.
#[derive(Debug)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Created,
    Updated,
    Removed,
    Unchanged,
}

impl FileChange {
    pub fn effect(&self) -> Effect {
        match (&self.before, &self.after) {
            (before, after) if before == after => Effect::Unchanged,
            (None, _) => Effect::Created,
            (_, None) => Effect::Removed,
            _ => Effect::Updated,
        }
    }

    pub fn diff(&self) -> String {
        let name =
            |text: &Option<String>| text.as_ref().map_or("/dev/null".into(), |_| self.path.to_string_lossy());
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        let diff = TextDiff::from_lines(before, after);
        diff.unified_diff().context_radius(1).header(&name(&self.before), &name(&self.after)).to_string()
    }

    /// The file itself, where `path` is a symbolic link, also one to a file yet to be made.
    pub fn destination(&self) -> PathBuf {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        // Reading the file has already failed on a loop of links.
        std::iter::successors(Some(self.path.clone()), follow).last().unwrap_or_default()
    }

    /// Renaming over a read-only file would succeed, against the wish of whoever made it so.
    pub fn check_writable(&self) -> Result<()> {
        let is_read_only = self.path.metadata().is_ok_and(|metadata| metadata.permissions().readonly());
        ensure!(self.effect() == Effect::Unchanged || !is_read_only, "{} is read-only", self.path.display());
        Ok(())
    }

    pub fn apply(&self) -> Result<()> {
        let destination = self.destination();
        let result = match &self.after {
            _ if self.effect() == Effect::Unchanged => Ok(()),
            Some(text) => self.replace(&destination, text),
            None => fs::remove_file(&destination).map_err(Into::into),
        };
        result.with_context(|| format!("could not write {}", self.path.display()))
    }

    /// By rename, so that a running host never reads half a file, with the old file's owner and permissions.
    fn replace(&self, destination: &Path, text: &str) -> Result<()> {
        let folder = destination.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut temporary = tempfile::NamedTempFile::with_prefix_in(file::TEMPORARY_PREFIX, folder)?;
        temporary.write_all(text.as_bytes())?;
        if let Ok(old) = destination.metadata() {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and only root could have taken it.
                let _ = fchown(temporary.as_file(), Some(old.uid()), Some(old.gid()));
            }
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file().sync_data()?;
        ensure!(read_text(destination)? == self.before, "another program changed it meanwhile; try again");
        file::persist(temporary, destination)?;
        Ok(file::sync_folder_of(destination)?)
    }
}
