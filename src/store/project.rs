//! Projects: their folders and their `project.json`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::{self, Durability};
use super::lock::Lock;
use super::log::Log;
use super::{MemoryLog, Store, scrub, torn, work};
use crate::activity::work::Work;
use crate::base::id::{self, SessionId};
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::turn::SessionState;

pub(super) const FILE_NAME: &str = "project.json";
/// A choice: enough for the sessions that one person has open at once.
pub const RECENT_SESSIONS: usize = 8;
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
    pub checkouts: Vec<KnownCheckout>,
    pub created_at: Timestamp,
    pub last_accessed_at: Timestamp,
    /// Newest last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recent_sessions: Vec<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sync_remote: Option<String>,
    /// The ids of projects whose memories it took over. Unlike aliases, they lead no checkout here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited_ids: Vec<String>,
    /// The keys of the projects for which checkouts left it, on getting remotes of their own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forks: Vec<String>,
    /// The key of the project that has taken over its records.
    #[serde(default, skip_serializing_if = "is_default")]
    merged_into: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownCheckout {
    pub path: String,
    /// Microseconds since 1970 at which its `.git` was made; 0 outside git; absent if the file system does not say.
    pub born: Option<u64>,
    /// Its canonical id when it was last seen. The first release kept none, so its checkouts are assigned anew.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Project {
    pub store: Store,
    /// Its folder's name under `projects/`.
    pub key: String,
    pub info: ProjectInfo,
}

impl ProjectInfo {
    /// Every other id from which one of its memories may have got its own.
    pub fn former_ids(&self) -> impl Iterator<Item = &String> {
        self.aliases.iter().chain(&self.inherited_ids)
    }

    /// A project that is known only from other stores has no checkout.
    pub fn was_used_here(&self) -> bool {
        !self.path.as_os_str().is_empty()
    }

    pub fn note_session(&mut self, session: &SessionId, now: Timestamp) {
        self.last_accessed_at = now;
        self.recent_sessions.retain(|known| known != session);
        self.recent_sessions.push(session.clone());
        self.recent_sessions.drain(..self.recent_sessions.len().saturating_sub(RECENT_SESSIONS));
    }
}

impl Store {
    /// The project that an id led to before, if `is_right` accepts it. This spares a search of all projects.
    pub fn project_by_hint(&self, id: &str, is_right: impl Fn(&Project) -> bool) -> Result<Option<Project>> {
        // A project's folder is named after its first id. Any other id has a file in the cache.
        if let Some(project) = self.project(&key_of(id, 0))?.filter(&is_right) {
            return Ok(Some(project));
        }
        let Ok(key) = fs::read_to_string(self.hint_path(id)) else { return Ok(None) };
        Ok(self.project(&key)?.filter(is_right))
    }

    /// A hint only saves time, so failing to write it is harmless.
    pub fn save_hint(&self, id: &str, project: &Project) {
        if project.key != key_of(id, 0) && project.folder().exists() {
            let key = project.key.as_bytes();
            let _ = file::replace(&self.hint_path(id), Durability::Buffered, |out| Ok(out.write_all(key)?));
        }
    }

    fn hint_path(&self, id: &str) -> PathBuf {
        self.cache().join("projects").join(id::short_hash(&[id]))
    }

    /// Nothing is written yet.
    pub fn new_project(&self, id: &str, now: Timestamp) -> Result<Project> {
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
        let mut projects = self.projects_merged_or_not()?;
        projects.retain(|project| project.info.merged_into.is_none());
        Ok(projects)
    }

    /// The merged projects in whose folders a process that ran during the merge has left records.
    pub fn unfinished_merges(&self) -> Result<Vec<Project>> {
        let has_records = |project: &Project| {
            project.memory_log().file().path().exists()
                || project.digest_log().path().exists()
                || project.report_log().path().exists()
                || project.folder().join(work::FILE_NAME).exists()
        };
        let mut projects = self.projects_merged_or_not()?;
        projects.retain(|project| project.info.merged_into.is_some() && has_records(project));
        Ok(projects)
    }

    fn projects_merged_or_not(&self) -> Result<Vec<Project>> {
        let mut projects = Vec::new();
        for key in file::names_in(&self.root.join("projects"))? {
            projects.extend(self.project_in(&key)?);
        }
        Ok(projects)
    }

    /// Points a session at the projects that have taken over those which it names.
    pub(super) fn follow_merges(&self, mut state: SessionState) -> SessionState {
        let waiting = state.outbox.iter_mut().filter_map(|record| record.project.as_mut());
        for key in waiting.chain([&mut state.project]) {
            // Every tool call comes here, so the file is parsed only if it has a pointer.
            let bytes = fs::read(self.project_folder(key).join(FILE_NAME)).unwrap_or_default();
            if memchr::memmem::find(&bytes, b"\"merged_into\"").is_some()
                && let Ok(Some(project)) = self.project(key)
            {
                *key = project.key;
            }
        }
        state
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

    /// This project, and then every other.
    pub fn with_others(self) -> Result<Vec<Self>> {
        let mut projects = self.store.projects()?;
        projects.retain(|project| project.key != self.key);
        projects.insert(0, self);
        Ok(projects)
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
        let durability = if is_vital { Durability::Synced } else { Durability::Buffered };
        if stored.as_ref() != Some(&info) {
            file::write_json(&path, durability, &info).context("could not update the project")?;
        }
        self.info = info;
        Ok(())
    }

    /// Once its records have been copied to `heir`, leaves in its folder only a pointer to that.
    pub fn replace_by_pointer(&self, lock: &Lock, heir: &Self) -> Result<()> {
        self.remove_log(&self.memory_log().file(), lock, heir)?;
        self.remove_log(&self.digest_log(), lock, heir)?;
        self.remove_log(&self.report_log(), lock, heir)?;
        self.discard_counts()?;
        let work = self.folder().join(work::FILE_NAME);
        // A damaged one could not be copied, so it is kept.
        file::read_json_or_set_aside::<Work>(&work)?;
        file::if_present(fs::remove_file(&work), &work)?;
        // `forget` looks only in the heir's folder.
        for path in scrub::files_in(&self.folder())? {
            let ending = path.extension().unwrap_or_default().to_string_lossy();
            if ending == torn::ENDING || ending.starts_with("damaged-") {
                self.hand_over(&path, heir)?;
            }
        }

        let pointer = ProjectInfo { merged_into: Some(heir.key.clone()), ..self.info.clone() };
        file::write_json(&self.folder().join(FILE_NAME), Durability::Synced, &pointer)?;
        // Caches hold no text, so one that stays does no harm.
        let _ = fs::remove_dir_all(self.store.cache().join(file::safe_name(&self.key)));
        Ok(())
    }

    /// Lines that could not be read are set aside in the heir's folder.
    fn remove_log<T: Serialize + DeserializeOwned>(
        &self,
        log: &Log<T>,
        lock: &Lock,
        heir: &Self,
    ) -> Result<()> {
        let path = log.path();
        if log.inspect()?.damaged.is_empty() {
            return file::if_present(fs::remove_file(path), path).map(drop);
        }
        log.remove_records(lock, |_| true)?;
        self.hand_over(path, heir)
    }

    fn hand_over(&self, path: &Path, heir: &Self) -> Result<()> {
        let kept = heir.folder().join(path.file_name().unwrap_or_default());
        let hash = id::short_hash(&[&self.key, &String::from_utf8_lossy(&fs::read(path)?)]);
        Ok(fs::rename(path, kept.with_added_extension(format!("damaged-{hash}")))?)
    }
}

/// The owners of logs, in the order in which they are listed: each project, and then `None` for the global log.
pub fn then_global<P>(projects: impl IntoIterator<Item = P>) -> impl Iterator<Item = Option<P>> {
    projects.into_iter().map(Some).chain([None])
}

pub fn name_of(id: &str) -> String {
    id.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("root").to_owned()
}

fn key_of(id: &str, attempt: u32) -> String {
    let hash = if attempt == 0 { id::short_hash(&[id]) } else { id::short_hash(&[id, &attempt.to_string()]) };
    format!("{}-{hash}", file::slug(&name_of(id)))
}
