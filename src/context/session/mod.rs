//! A session while one event changes it: locked, read, and written back as a whole.

mod logs;
mod project;
mod tolerated;

use std::path::Path;

use anyhow::Result;
use chrono::TimeDelta;

use super::{Caller, Context, Memories, memories};
use crate::base::id::{HostId, SessionId};
use crate::memory::{Entry, Scope};
use crate::project::checkout::Checkout;
use crate::store::file::Durability;
use crate::store::lock::Lock;
use crate::store::{Project, SessionFolder};
use crate::turn::SessionState;
use logs::NewRecords;
use tolerated::Tolerated;

pub struct OpenSession<'a> {
    pub context: &'a Context,
    pub folder: SessionFolder,
    pub lock: Lock,
    pub state: SessionState,
    pub logs: NewRecords,
    pub errors: Tolerated,
    project: Option<Project>,
    /// How many of the outbox's records an earlier event left.
    inherited: usize,
}

impl<'a> OpenSession<'a> {
    /// Opens a session for a hook, creating it in the current directory's project if it is new.
    pub fn enter(
        context: &'a Context,
        host: HostId,
        id: &SessionId,
        transcript: Option<&Path>,
    ) -> Result<Self> {
        let folder = context.store.session(id);
        let lock = folder.lock()?;
        let mut session = match folder.load(&lock)? {
            Some(mut state) => {
                state.is_imported = false;
                // Later than the last event even if the clock went back, or this one would count as digested.
                state.last_activity_at = context.now.max(state.last_activity_at + TimeDelta::milliseconds(1));
                Self::new(context, folder, lock, state)
            }
            None => {
                let checkout = Checkout::of(&context.cwd);
                let project = context.store.project_of(&checkout, context.now)?;
                let state =
                    SessionState::new(id.clone(), host, project.key.clone(), checkout.root, context.now);
                let mut session = Self::new(context, folder, lock, state);
                session.errors.tolerate(project.register());
                Self { project: Some(project), ..session }
            }
        };
        if let Some(transcript) = transcript.filter(|_| !session.state.was_excluded) {
            session.state.transcript = Some(transcript.to_owned());
        }
        Ok(session)
    }

    /// Opens a session only if it exists, and does not count as activity in it.
    pub fn existing(context: &'a Context, id: &SessionId) -> Result<Option<Self>> {
        let folder = context.store.session(id);
        if !folder.exists() {
            return Ok(None);
        }
        // A long wait for a busy log must come before the session's lock, for which its hooks wait only briefly.
        if context.caller != Caller::Hook
            && let Some(waiting) = folder.state()?.and_then(|state| state.outbox.into_iter().next())
        {
            context.store.memory_log(waiting.project.as_deref()).wait_for_writer()?;
        }
        let lock = folder.lock()?;
        Ok(folder.load(&lock)?.map(|state| Self::new(context, folder, lock, state)))
    }

    fn new(context: &'a Context, folder: SessionFolder, lock: Lock, state: SessionState) -> Self {
        let inherited = state.outbox.len();
        let errors = Tolerated::new(context.caller == Caller::Hook && inherited == 0);
        Self { context, folder, lock, state, logs: NewRecords::default(), errors, project: None, inherited }
    }

    /// Queues a record for a log of memories. If that is busy or unwritable, it waits in the session's state.
    pub fn store(&mut self, memories: &Memories<'_>, scope: Scope, entry: Entry) {
        self.state.outbox.push(memories.outgoing(scope, self.context.now, entry));
    }

    /// Writes the logs and then the state, so that a kill between them repeats a record rather than losing one.
    /// Returns the first error that was tolerated.
    pub fn save(mut self) -> Result<Option<anyhow::Error>> {
        let now = self.context.now.max(self.state.last_activity_at);
        self.state.log_count += self.logs.events.len() as u64;
        // The memories matter more than the session's own logs.
        self.errors.tolerate(std::mem::take(&mut self.logs).write(&self.folder, &self.lock, now));
        // An event that adds nothing does not wait again for a lock that another has given up on.
        if self.state.outbox.len() > self.inherited {
            let delivered = self.deliver();
            self.errors.tolerate(delivered);
        }
        self.folder.save(&self.lock, &self.state)?;
        Ok(self.errors.first)
    }

    /// Writes the queued records now.
    pub fn deliver(&mut self) -> Result<()> {
        if self.inherited > 0 {
            self.project()?.register()?;
        }
        let delivered = memories::deliver(
            self.context,
            &self.state.project,
            &mut self.state.outbox,
            Durability::Buffered,
        );
        self.inherited = self.state.outbox.len();
        delivered
    }

    /// [`Self::save`] for a command, which tolerates nothing.
    pub fn commit(self) -> Result<()> {
        self.save()?.map_or(Ok(()), Err)
    }
}
