//! A project's `git.json`: what has been read from its repository.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::file::{self, Durability};
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::memory::branch::Branches;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RepositoryState {
    /// The commit up to which messages are stored; empty if there was none. `None` until `import --git` asks for them.
    #[serde(skip_serializing_if = "is_default")]
    pub commits_read_to: Option<String>,
    /// When the head had last moved, as upkeep found it.
    #[serde(skip_serializing_if = "is_default")]
    pub moved_at: Option<Timestamp>,
    pub branches: Branches,
}

impl Store {
    /// A file that cannot be read says nothing, and the next change sets it aside.
    pub fn repository(&self, project: &str) -> RepositoryState {
        file::read_json(&self.repository_path(project)).ok().flatten().unwrap_or_default()
    }

    pub fn change_repository(&self, project: &str, change: impl FnOnce(&mut RepositoryState)) -> Result<()> {
        let (_lock, path) = (self.lock(&self.project_folder(project))?, self.repository_path(project));
        let mut state = file::read_json_or_set_aside(&path)?.unwrap_or_default();
        change(&mut state);
        file::write_json(&path, Durability::Buffered, &state)
    }

    fn repository_path(&self, project: &str) -> PathBuf {
        self.project_folder(project).join("git.json")
    }
}
