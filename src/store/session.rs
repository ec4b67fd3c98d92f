//! A session's folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::Store;
use super::file::{self, Durability};
use super::lock::Lock;
use super::log::Log;
use crate::activity::event::SessionEvent;
use crate::base::id::SessionId;
use crate::base::time::Timestamp;
use crate::turn::SessionState;
use crate::turn::record::TurnRecord;

#[derive(Clone, Debug)]
pub struct SessionFolder {
    store: Store,
    path: PathBuf,
}

impl Store {
    pub fn session(&self, id: &SessionId) -> SessionFolder {
        self.session_named(&file::safe_name(id.as_str()))
    }

    pub fn sessions(&self) -> Result<Vec<SessionFolder>> {
        Ok(file::names_in(&self.root.join("sessions"))?.iter().map(|name| self.session_named(name)).collect())
    }

    /// The state of every session that has one.
    pub fn session_states(&self) -> Result<Vec<SessionState>> {
        self.sessions()?.iter().filter_map(|session| session.state().transpose()).collect()
    }

    fn session_named(&self, name: &str) -> SessionFolder {
        SessionFolder { store: self.clone(), path: self.root.join("sessions").join(name) }
    }
}

impl SessionFolder {
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.state_path().exists()
    }

    /// When its state was last saved, by the file system's clock.
    pub fn saved_at(&self) -> Option<Timestamp> {
        Some(Timestamp::of_file(self.state_path().metadata().ok()?.modified().ok()?))
    }

    /// Guards every file in the folder.
    pub fn lock(&self) -> Result<Lock> {
        // A record can wait in the session for a busy log, but an event that misses this lock is lost,
        // and on a loaded machine a healthy holder can stall for over a second.
        let usual = self.store.patience();
        Lock::acquire(&self.path, usual.mul_f32(2.5).min(Duration::from_millis(2_500)).max(usual))
    }

    /// The state as last saved, for a reader. A damaged one is reported, and reads as absent.
    pub fn state(&self) -> Result<Option<SessionState>> {
        Ok(file::read_json_or_warn(&self.state_path())?.map(|state| self.store.follow_merges(state)))
    }

    /// The state, for a writer. A damaged one is set aside, so that the session can go on.
    pub fn load(&self, _lock: &Lock) -> Result<Option<SessionState>> {
        Ok(file::read_json_or_set_aside(&self.state_path())?.map(|state| self.store.follow_merges(state)))
    }

    pub fn save(&self, _lock: &Lock, state: &SessionState) -> Result<()> {
        file::write_json(&self.state_path(), Durability::Buffered, state)
    }

    pub fn turns(&self) -> Log<TurnRecord> {
        Log::at(self.path.join("turns.jsonl"))
    }

    pub fn events(&self) -> Log<SessionEvent> {
        Log::at(self.path.join("events.jsonl"))
    }

    fn state_path(&self) -> PathBuf {
        self.path.join("state.json")
    }
}
