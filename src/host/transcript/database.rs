//! Transcripts that a host keeps in a database. Each goes by the path `<database>/<session id>`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::FileFacts;
use crate::host;

pub trait Database: Sync {
    /// Those that the host has on this machine.
    fn files(&self) -> Vec<PathBuf>;

    fn sessions(&self, file: &Path) -> Result<Vec<String>>;

    fn facts(&self, file: &Path, session: &str) -> Result<FileFacts>;

    /// The session as the lines that the host's reader takes.
    fn lines(&self, file: &Path, session: &str) -> Result<Vec<u8>>;
}

pub(super) struct StoredSession<'a> {
    database: &'static dyn Database,
    file: &'a Path,
    id: &'a str,
}

impl StoredSession<'_> {
    pub fn facts(&self) -> Result<FileFacts> {
        self.database.facts(self.file, self.id)
    }

    pub fn lines(&self) -> Result<Vec<u8>> {
        self.database.lines(self.file, self.id)
    }
}

/// The way to read a file, if it is a database.
pub fn of(file: &Path) -> Option<&'static dyn Database> {
    let is_database = file.extension() == Some("db".as_ref()) && file.is_file();
    host::ALL.iter().find_map(|host| host.transcripts().database).filter(|_| is_database)
}

pub(super) fn session_at(path: &Path) -> Option<StoredSession<'_>> {
    let file = path.parent()?;
    Some(StoredSession { database: of(file)?, file, id: path.file_name()?.to_str()? })
}
