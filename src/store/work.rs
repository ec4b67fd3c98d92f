//! A project's `work.json`: its work items and the drift queue, which change together.

use anyhow::Result;

use super::Store;
use super::file::{self, Durability};
use crate::activity::work::Work;

pub(super) const FILE_NAME: &str = "work.json";

impl Store {
    /// For a reader. A damaged file is reported, and reads as empty.
    pub fn work(&self, project: &str) -> Result<Work> {
        Ok(file::read_json_or_warn(&self.project_folder(project).join(FILE_NAME))?.unwrap_or_default())
    }

    /// Reads, changes and writes under the project's lock. Nothing is written if `change` fails.
    pub fn change_work<T>(
        &self,
        project: &str,
        durability: Durability,
        change: impl FnOnce(&mut Work) -> Result<T>,
    ) -> Result<T> {
        let folder = self.project_folder(project);
        let (_lock, path) = (self.lock(&folder)?, folder.join(FILE_NAME));
        let before: Work = file::read_json_or_set_aside(&path)?.unwrap_or_default();
        let mut work = before.clone();
        let result = change(&mut work)?;
        if work != before {
            file::write_json(&path, durability, &work)?;
        }
        Ok(result)
    }
}
