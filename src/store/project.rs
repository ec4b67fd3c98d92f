//! Projects: their folders, their `project.json`, and which one a checkout belongs to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::file::{self, Survive};
use super::lock::Lock;
use super::{Shelf, Store};
use crate::base::id::{self, SessionId};
use crate::base::json::is_default;
use crate::base::time::Timestamp;

const FILE_NAME: &str = "project.json";
const RECENT_SESSIONS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProjectInfo {
    pub id: String,
    pub name: String,
    /// The checkout used last on this machine.
    #[serde(default)]
    pub path: PathBuf,
    /// The ids that it had before its remote was added or renamed.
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KnownCheckout {
    path: String,
    /// Microseconds since 1970 at which its `.git` was made; 0 outside git; absent if the file system does not say.
    born: Option<u64>,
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
        self.id == id || (!Path::new(id).is_absolute() && self.aliases.iter().any(|alias| alias == id))
    }

    pub fn note_session(&mut self, session: &SessionId, now: Timestamp) {
        self.last_accessed_at = now;
        self.recent_sessions.retain(|known| known != session);
        self.recent_sessions.push(session.clone());
        self.recent_sessions.drain(..self.recent_sessions.len().saturating_sub(RECENT_SESSIONS));
    }

    fn add_alias(&mut self, id: String) {
        if !self.aliases.contains(&id) {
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
    /// The project of a checkout. One that is new is not written until it is [`Project::register`]ed.
    pub fn project_of(&self, checkout: &Checkout, now: Timestamp) -> Result<Project> {
        let (id, present) = (checkout.id(), KnownCheckout::of(checkout));
        let is_settled =
            |project: &Project| project.info.answers_to(&id) && project.info.checkouts.contains(&present);
        if let Some(project) = self.project(&key_of(&id, 0))?.filter(is_settled) {
            return Ok(project);
        }
        let all = self.projects()?;
        let by_checkout =
            all.iter().find(|project| project.info.checkouts.iter().any(|known| known.became(&present)));
        let by_id = all.iter().find(|project| project.info.answers_to(&id));
        let Some(mut project) = by_id.or(by_checkout).cloned() else {
            let mut project = self.new_project(&id, &all, now);
            project.info.adopt(checkout);
            return Ok(project);
        };
        // The folder has gained the remote of a project that is known from another clone.
        if let Some(former) = by_checkout.filter(|former| former.key != project.key) {
            project.shelf().merge(former.shelf().log().read()?)?;
            project.merge_digests(former.digest_log().read()?)?;
            project.update(|info| info.add_alias(former.info.id.clone()))?;
            former.clone().update(|info| info.checkouts.retain(|known| known.path != present.path))?;
        }
        if !is_settled(&project) && (checkout.remote.is_some() || !project.info.checkouts.contains(&present))
        {
            // The next event tries again, so a store that is busy or read-only can still be read.
            if let Err(error) = project.update(|info| info.adopt(checkout)) {
                super::warn(format_args!("{error:#}"));
            }
        }
        Ok(project)
    }

    /// The project with an id that came from another store.
    pub fn project_with_id(&self, id: &str, now: Timestamp) -> Result<Project> {
        let all = self.projects()?;
        Ok(all
            .iter()
            .find(|project| project.info.answers_to(id))
            .cloned()
            .unwrap_or_else(|| self.new_project(id, &all, now)))
    }

    fn new_project(&self, id: &str, all: &[Project], now: Timestamp) -> Project {
        let is_free = |key: &String| all.iter().all(|project| project.key != *key);
        let key = (0..).map(|attempt| key_of(id, attempt)).find(is_free).unwrap_or_default();
        let info = ProjectInfo {
            id: id.to_owned(),
            name: name_of(id),
            created_at: now,
            last_accessed_at: now,
            ..Default::default()
        };
        Project { store: self.clone(), key, info }
    }

    /// The project in a folder of `projects/`. A damaged `project.json` reads as absent until it is written again.
    pub fn project(&self, key: &str) -> Result<Option<Project>> {
        let info = file::read_json_or_warn(&self.project_folder(key).join(FILE_NAME))?;
        Ok(info.map(|info| Project { store: self.clone(), key: key.to_owned(), info }))
    }

    pub fn projects(&self) -> Result<Vec<Project>> {
        let keys = file::names_in(&self.root.join("projects"))?;
        keys.iter().filter_map(|key| self.project(key).transpose()).collect()
    }

    /// The shelf of the project in a folder of `projects/`, or the global one.
    pub fn shelf(&self, project: Option<&str>) -> Shelf {
        match project {
            Some(key) => Shelf::new(self, self.project_folder(key), &file::safe_name(key)),
            None => Shelf::new(self, self.root.join("global"), "global"),
        }
    }

    /// A key read from a file cannot lead outside `projects/`.
    pub(super) fn project_folder(&self, key: &str) -> PathBuf {
        self.root.join("projects").join(file::safe_name(key))
    }
}

impl Project {
    pub fn shelf(&self) -> Shelf {
        self.store.shelf(Some(&self.key))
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
        let is_vital = stored.is_none() || !info.aliases.is_empty() || info.sync_remote.is_some();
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
