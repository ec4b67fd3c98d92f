//! Projects: their folders and their `project.json`.

mod settle;
mod transfer;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::file::{self, Survive};
use super::lock::Lock;
use super::{MemoryLog, Store};
use crate::base::id::{self, SessionId};
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::project::checkout::Checkout;
use crate::project::remote::{canonical, is_path};
use crate::turn::SessionState;

const FILE_NAME: &str = "project.json";
const RECENT_SESSIONS: usize = 8;
/// Pointers that were edited by hand may run in a circle.
const MOST_POINTERS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProjectInfo {
    pub id: String,
    pub name: String,
    /// The checkout used last on this machine.
    #[serde(default)]
    pub path: PathBuf,
    /// Its other ids: those from before its remote was added or renamed, and other spellings.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    checkouts: Vec<KnownCheckout>,
    pub created_at: Timestamp,
    pub last_accessed_at: Timestamp,
    /// Newest last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recent_sessions: Vec<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sync_remote: Option<String>,
    /// The ids of projects whose memories it took over. Unlike aliases, they lead no checkout here.
    #[serde(default, skip_serializing_if = "is_default")]
    inherited_ids: Vec<String>,
    /// The keys of the projects for which checkouts left it, on getting remotes of their own.
    #[serde(default, skip_serializing_if = "is_default")]
    forks: Vec<String>,
    /// The key of the project that has taken over its records.
    #[serde(default, skip_serializing_if = "is_default")]
    merged_into: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KnownCheckout {
    path: String,
    /// Microseconds since 1970 at which its `.git` was made; 0 outside git; absent if the file system does not say.
    born: Option<u64>,
    /// Its canonical id when it was last seen. The first release kept none, so its checkouts are settled anew.
    #[serde(default, skip_serializing_if = "is_default")]
    id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Project {
    store: Store,
    /// Its folder's name under `projects/`.
    pub key: String,
    pub info: ProjectInfo,
}

impl KnownCheckout {
    fn of(checkout: &Checkout) -> Self {
        Self {
            path: checkout.main.to_string_lossy().into_owned(),
            born: if checkout.is_git { checkout.born } else { Some(0) },
            id: Some(canonical(&checkout.id())),
        }
    }

    /// Whether `present` is this same repository, or this folder after `git init`.
    fn became(&self, present: &Self) -> bool {
        self.path == present.path && self.born.is_some_and(|born| born == 0 || Some(born) == present.born)
    }
}

impl ProjectInfo {
    /// A former path does not count: another repository may be there by now.
    fn answers_to(&self, id: &str) -> bool {
        if is_path(id) {
            return self.id == id;
        }
        let id = canonical(id);
        [&self.id].into_iter().chain(&self.aliases).any(|name| canonical(name) == id)
    }

    /// Every other id from which one of its memories may have got its own.
    pub fn former_ids(&self) -> impl Iterator<Item = &String> {
        self.aliases.iter().chain(&self.inherited_ids)
    }

    fn inherit_id(&mut self, id: &String) {
        if self.id != *id && !self.former_ids().any(|known| known == id) {
            self.inherited_ids.push(id.clone());
        }
    }

    /// Stops answering to a canonical id, which its memories' ids may still come from.
    fn retire_alias(&mut self, id: &str) {
        let spellings: Vec<String> = self.aliases.extract_if(.., |alias| canonical(alias) == id).collect();
        for spelling in &spellings {
            self.inherit_id(spelling);
        }
    }

    fn knows(&self, checkout: &KnownCheckout) -> bool {
        self.checkouts.iter().any(|known| known.became(checkout))
    }

    pub fn note_session(&mut self, session: &SessionId, now: Timestamp) {
        self.last_accessed_at = now;
        self.recent_sessions.retain(|known| known != session);
        self.recent_sessions.push(session.clone());
        self.recent_sessions.drain(..self.recent_sessions.len().saturating_sub(RECENT_SESSIONS));
    }

    fn add_alias(&mut self, id: String) {
        if self.id != id && !self.aliases.contains(&id) {
            self.aliases.push(id);
        }
    }

    fn adopt(&mut self, checkout: &Checkout) {
        if let Some(id) = checkout.remote.as_ref().filter(|id| !self.answers_to(id)) {
            let former = std::mem::replace(&mut self.id, id.clone());
            self.add_alias(former);
            self.name = name_of(id);
        }
        let present = KnownCheckout::of(checkout);
        self.path = PathBuf::from(&present.path);
        self.checkouts.retain(|known| known.path != present.path);
        self.checkouts.push(present);
    }
}

impl Store {
    /// The project with an id that came from another store.
    pub fn project_with_id(&self, id: &str, now: Timestamp) -> Result<Project> {
        match self.projects()?.into_iter().find(|project| project.info.answers_to(id)) {
            Some(project) => Ok(project),
            None => self.new_project(id, now),
        }
    }

    fn new_project(&self, id: &str, now: Timestamp) -> Result<Project> {
        let mut attempt = 0;
        while let Some(project) = self.project_in(&key_of(id, attempt))? {
            // Another process has just made it.
            if project.info.id == id && project.info.merged_into.is_none() {
                return Ok(project);
            }
            attempt += 1;
        }
        let info = ProjectInfo {
            id: id.to_owned(),
            name: name_of(id),
            created_at: now,
            last_accessed_at: now,
            ..Default::default()
        };
        Ok(Project { store: self.clone(), key: key_of(id, attempt), info })
    }

    /// The project in a folder of `projects/`, or the one that it was merged into.
    pub fn project(&self, key: &str) -> Result<Option<Project>> {
        let mut key = key.to_owned();
        for _ in 0..MOST_POINTERS {
            let Some(project) = self.project_in(&key)? else { break };
            match project.info.merged_into {
                Some(next) => key = next,
                None => return Ok(Some(project)),
            }
        }
        Ok(None)
    }

    /// A damaged `project.json` reads as absent until it is written again.
    fn project_in(&self, key: &str) -> Result<Option<Project>> {
        let info = file::read_json_or_warn(&self.project_folder(key).join(FILE_NAME))?;
        Ok(info.map(|info| Project { store: self.clone(), key: key.to_owned(), info }))
    }

    /// All but those that were merged into another.
    pub fn projects(&self) -> Result<Vec<Project>> {
        let mut projects = Vec::new();
        for key in file::names_in(&self.root.join("projects"))? {
            projects.extend(self.project_in(&key)?.filter(|project| project.info.merged_into.is_none()));
        }
        Ok(projects)
    }

    /// Points a session at the projects that have taken over those which it names.
    pub(super) fn follow_merges(&self, mut state: SessionState) -> SessionState {
        let waiting = state.outbox.iter_mut().filter_map(|record| record.project.as_mut());
        for key in waiting.chain([&mut state.project]) {
            // Every tool call comes here, so the file is parsed only if it has a pointer.
            let bytes = std::fs::read(self.project_folder(key).join(FILE_NAME)).unwrap_or_default();
            if memchr::memmem::find(&bytes, b"\"merged_into\"").is_some()
                && let Ok(Some(project)) = self.project(key)
            {
                *key = project.key;
            }
        }
        state
    }

    /// The log of the project in a folder of `projects/`, or the global one.
    pub fn memory_log(&self, project: Option<&str>) -> MemoryLog {
        match project {
            Some(key) => MemoryLog::new(self, self.project_folder(key), &file::safe_name(key)),
            None => MemoryLog::new(self, self.root.join("global"), "global"),
        }
    }

    /// A key read from a file cannot lead outside `projects/`.
    pub(super) fn project_folder(&self, key: &str) -> PathBuf {
        self.root.join("projects").join(file::safe_name(key))
    }
}

impl Project {
    pub fn memory_log(&self) -> MemoryLog {
        self.store.memory_log(Some(&self.key))
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.store.project_folder(&self.key)
    }

    /// Guards every file in its folder.
    pub fn lock(&self) -> Result<Lock> {
        self.store.lock(&self.folder())
    }

    /// Writes `project.json` if this is the project's first use.
    pub fn register(&self) -> Result<()> {
        match self.store.project(&self.key)? {
            Some(_) => Ok(()),
            None => self.clone().update(|_| {}),
        }
    }

    pub fn update(&mut self, change: impl FnOnce(&mut ProjectInfo)) -> Result<()> {
        let (_lock, path) = (self.lock()?, self.folder().join(FILE_NAME));
        let stored: Option<ProjectInfo> = file::read_json_or_set_aside(&path)?;
        let mut info = stored.clone().unwrap_or_else(|| self.info.clone());
        change(&mut info);
        // Memories cannot be found without this file, and only a project that kept its first id gets it back.
        let is_vital = stored.is_none() || info.former_ids().next().is_some() || info.sync_remote.is_some();
        let survive = if is_vital { Survive::PowerLoss } else { Survive::Kill };
        if stored.as_ref() != Some(&info) {
            file::write_json(&path, survive, &info).context("could not update the project")?;
        }
        self.info = info;
        Ok(())
    }
}

fn name_of(id: &str) -> String {
    id.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("root").to_owned()
}

fn key_of(id: &str, attempt: u32) -> String {
    let hash = if attempt == 0 { id::short_hash(&[id]) } else { id::short_hash(&[id, &attempt.to_string()]) };
    format!("{}-{hash}", file::slug(&name_of(id)))
}
