//! A session while one event changes it: locked, read, and written back as a whole.

use std::path::Path;

use anyhow::Result;
use chrono::TimeDelta;

use super::{Caller, Context, Memories, memories};
use crate::activity::event::Event;
use crate::base::id::{Host, MemoryId, RecordId, SessionId};
use crate::base::text;
use crate::memory::{Entry, Memory, Scope};
use crate::project::checkout::Checkout;
use crate::store::file::Survive;
use crate::store::lock::{Busy, Lock};
use crate::store::{Project, SessionFolder};
use crate::turn::SessionState;
use crate::turn::record::{Injected, Purpose, TurnRecord};

pub struct OpenSession<'a> {
    pub context: &'a Context,
    pub folder: SessionFolder,
    pub lock: Lock,
    pub state: SessionState,
    project: Option<Project>,
    turn_records: Vec<TurnRecord>,
    events: Vec<Event>,
    /// How many of the outbox's records an earlier event left.
    inherited: usize,
    /// A busy log is no fault until a second event meets it: `forget` or an import may rightly take a while.
    excuses_busy: bool,
    trouble: Option<anyhow::Error>,
}

impl<'a> OpenSession<'a> {
    /// Opens a session for a hook, creating it in the current directory's project if it is new.
    pub fn enter(
        context: &'a Context,
        host: Host,
        id: &SessionId,
        transcript: Option<&Path>,
    ) -> Result<Self> {
        let folder = context.store.session(id);
        let lock = folder.lock()?;
        let mut session = match folder.load(&lock)? {
            Some(mut state) => {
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
                session.tolerate(project.register());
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
        Self {
            context,
            folder,
            lock,
            state,
            project: None,
            turn_records: Vec::new(),
            events: Vec::new(),
            inherited,
            excuses_busy: context.caller == Caller::Hook && inherited == 0,
            trouble: None,
        }
    }

    /// Moves the session to the repository that it is now in. Outside git it stays where it started.
    pub fn follow_cwd(&mut self) -> Result<()> {
        let Some(checkout) = self
            .project
            .is_none()
            .then(|| Checkout::of(&self.context.cwd))
            .filter(|checkout| checkout.is_git)
        else {
            return Ok(());
        };
        let project = self.context.store.project_of(&checkout, self.context.now)?;
        if project.key != self.state.project {
            self.tolerate(project.register());
            self.state.left_off = Default::default();
        }
        (self.state.project, self.state.project_path) = (project.key.clone(), checkout.root);
        self.project = Some(project);
        Ok(())
    }

    pub fn project(&mut self) -> Result<&mut Project> {
        let (store, state) = (&self.context.store, &self.state);
        let project = match self
            .project
            .take()
            .map_or_else(|| store.project(&state.project), |known| Ok(Some(known)))?
        {
            Some(project) => project,
            None => store.project_of(&Checkout::of(&state.project_path), self.context.now)?,
        };
        Ok(self.project.insert(project))
    }

    pub fn memories(&mut self) -> Result<Memories<'a>> {
        Memories::open(self.context, self.project()?.clone(), self.state.project_path.clone())
    }

    /// Lets the event go on after a step that it can do without. The first such error is reported at the end.
    pub fn tolerate<T>(&mut self, result: Result<T>) -> Option<T> {
        let note = |error: anyhow::Error| {
            if !(self.excuses_busy && error.is::<Busy>()) {
                self.trouble.get_or_insert(error);
            }
        };
        result.map_err(note).ok()
    }

    pub fn is_troubled(&self) -> bool {
        self.trouble.is_some()
    }

    pub fn log_turn(&mut self, record: TurnRecord) {
        self.turn_records.push(record);
    }

    pub fn log_event(&mut self, event: Event) {
        self.state.log_count += 1;
        self.events.push(event);
    }

    /// Counts text that goes into the model's context. `about` is the turn on which it asks for a verdict.
    pub fn log_injection(
        &mut self,
        purpose: Purpose,
        text: &str,
        memories: &[MemoryId],
        about: Option<&RecordId>,
    ) {
        let (chars, memories, about) = (text::length(text), memories.to_vec(), about.cloned());
        self.log_turn(TurnRecord::Injected(Injected { purpose, chars, memories, about }));
    }

    /// Queues a record for a log of memories. If that is busy or unwritable, it waits in the session's state.
    pub fn store(&mut self, memories: &Memories<'_>, scope: Scope, entry: Entry) {
        self.state.outbox.push(memories.outgoing(scope, self.context.now, entry));
    }

    /// Records that memories were recalled, which counts as an access to each.
    pub fn mark_recalled(&mut self, memories: &Memories<'_>, recalled: &[Memory]) {
        for scope in [Scope::Project, Scope::Global] {
            let ids: Vec<_> =
                recalled.iter().filter(|memory| memory.scope == scope).map(Memory::id).collect();
            if !ids.is_empty() {
                self.store(memories, scope, Entry::Shown { memories: ids, session: self.state.id.clone() });
            }
        }
        recalled.iter().for_each(|memory| self.state.context.add(memory.id(), memory.summary.is_some()));
    }

    /// Writes the logs and then the state, so that a kill between them repeats a record rather than losing one.
    /// Returns the first error that was tolerated.
    pub fn save(mut self) -> Result<Option<anyhow::Error>> {
        let now = self.context.now.max(self.state.last_activity_at);
        let turn_records = self.turn_records.drain(..).map(|record| (now, record));
        let turns = self.folder.turns().append(&self.lock, Survive::Kill, turn_records);
        let events = self.events.drain(..).map(|event| (now, event));
        let events = self.folder.events().append(&self.lock, Survive::Kill, events);
        // The memories matter more than the session's own logs.
        self.tolerate(turns.and(events));
        // An event that adds nothing does not wait again for a lock that another has given up on.
        if self.state.outbox.len() > self.inherited {
            let delivered = self.deliver();
            self.tolerate(delivered);
        }
        self.folder.save(&self.lock, &self.state)?;
        Ok(self.trouble)
    }

    /// Writes the queued records now.
    pub fn deliver(&mut self) -> Result<()> {
        if self.inherited > 0 {
            self.project()?.register()?;
        }
        let delivered =
            memories::deliver(self.context, &self.state.project, &mut self.state.outbox, Survive::Kill);
        self.inherited = self.state.outbox.len();
        delivered
    }

    /// [`Self::save`] for a command, which tolerates nothing.
    pub fn commit(self) -> Result<()> {
        self.save()?.map_or(Ok(()), Err)
    }
}
