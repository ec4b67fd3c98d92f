//! `sync.json`: the remotes that the user chose, and what each is known to hold. And `cache/sync/`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::{self, Durability};
use super::lock::Lock;
use super::{Project, Store};
use crate::base::id;
use crate::base::json::is_default;

const FILE_NAME: &str = "sync.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncState {
    /// The remote of `--all`.
    #[serde(skip_serializing_if = "is_default")]
    pub all: Option<ChosenRemote>,
    /// By the name of the project's folder.
    pub projects: BTreeMap<String, ChosenRemote>,
    /// By destination.
    pub sent: BTreeMap<String, SentLogs>,
}

/// For each log that a remote was sent, by [`log_name`], the ids of the forget markers that it has.
pub type SentLogs = BTreeMap<String, BTreeSet<String>>;

/// A remote as the user named it. No URL here holds credentials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChosenRemote {
    pub url: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Where git's settings made it lead.
    pub destination: String,
    /// Where it was named.
    pub folder: String,
}

/// A project's folder has a hash in its name, so none is called `global`.
pub fn log_name(project: Option<&Project>) -> &str {
    project.map_or("global", |project| &project.key)
}

impl SyncState {
    /// `project.json` has the last word on the URL, since the first release keeps it only there.
    pub fn choice_of(&self, project: &Project) -> Option<&ChosenRemote> {
        let choice = self.projects.get(&project.key)?;
        (project.info.sync_remote.as_ref() == Some(&choice.url)).then_some(choice)
    }
}

impl Store {
    /// One sync at a time in a store. It guards `sync.json` and the notes.
    pub fn lock_for_sync(&self) -> Result<Lock> {
        Lock::acquire(&self.cache().join("sync"), Duration::from_secs(300))
    }

    pub fn sync_state(&self) -> Result<SyncState> {
        Ok(file::read_json_or_warn(&self.root.join(FILE_NAME))?.unwrap_or_default())
    }

    pub fn save_sync_state(&self, _lock: &Lock, state: &SyncState) -> Result<()> {
        let path = self.root.join(FILE_NAME);
        if file::read_json_or_set_aside::<SyncState>(&path)?.as_ref() == Some(state) {
            return Ok(());
        }
        file::write_json(&path, Durability::Synced, state)
    }

    /// What an earlier sync cached under `key`. `None` also if it cannot be read.
    pub fn sync_note<T: DeserializeOwned>(&self, key: &[&str]) -> Option<T> {
        file::read_json(&self.sync_note_path(key)).ok()?
    }

    pub fn save_sync_note(&self, _lock: &Lock, key: &[&str], note: &impl Serialize) -> Result<()> {
        file::write_json(&self.sync_note_path(key), Durability::Buffered, note)
    }

    fn sync_note_path(&self, key: &[&str]) -> PathBuf {
        self.cache().join("sync").join(id::short_hash(key)).with_added_extension("json")
    }
}
