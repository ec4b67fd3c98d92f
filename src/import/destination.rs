//! One project that an import adds to, and what it holds already.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::activity::PastActivity;
use super::plan::PastSession;
use crate::activity::event::{CallEvent, SessionEvent};
use crate::base::id::{MemoryId, SessionId};
use crate::base::path::{relative, with_slashes};
use crate::base::time::Timestamp;
use crate::briefing::counting;
use crate::briefing::past::PastReports;
use crate::card::SessionReport;
use crate::context::{Context, Memories, indexing};
use crate::digest::filter::TranscriptFilter;
use crate::digest::replay::Turn;
use crate::digest::requests::{Requests, opening};
use crate::digest::{Digest, Tally};
use crate::memory::erase::{Eraser, Holder};
use crate::memory::{Content, Entry, Kind, Scope, SessionKey, Source, erase};
use crate::project::checkout::{self, Checkout};
use crate::project::files;
use crate::recall::{excerpt, speech};
use crate::sessions::rewinds;
use crate::store::Project;
use crate::store::file::Durability;
use crate::turn::record::TurnRecord;
use crate::turn::{Outgoing, SessionState, exchange};

/// The project that a recorded folder belongs to, and the root that its paths are relative to.
pub struct SessionProject {
    pub project: Project,
    pub root: PathBuf,
}

impl SessionProject {
    /// The folder may be gone, or on another machine. Then the remote, if one was recorded, finds the project.
    pub fn of(context: &Context, folder: &Path, remote: Option<&str>) -> Result<Self> {
        let (store, now) = (&context.store, context.now);
        if folder.is_absolute() {
            let checkout = Checkout::of(folder);
            if folder.exists() || (checkout.is_git && remote.is_none()) {
                return Ok(Self { project: store.project_of(&checkout, now)?, root: checkout.root });
            }
        }
        let by_path = store.projects()?.into_iter().find(|project| project.info.path == folder);
        let id = remote
            .and_then(|url| checkout::remote_id(url, folder))
            .or(by_path.map(|project| project.info.id));
        let project =
            store.project_with_id(&id.unwrap_or_else(|| folder.to_string_lossy().into_owned()), now)?;
        Ok(Self { project, root: folder.to_owned() })
    }
}

pub struct Destination<'a> {
    memories: Memories<'a>,
    eraser: Eraser,
    digests: BTreeMap<String, Digest>,
    /// `memories` does not see what this import has added.
    added: FxHashSet<(MemoryId, SessionKey)>,
    unwritten: Vec<Outgoing>,
    unwritten_digests: Vec<Digest>,
    /// What each session has reported to the card.
    reported: FxHashMap<String, Vec<SessionReport>>,
    unwritten_reports: Vec<(Timestamp, SessionReport)>,
    unwritten_trees: Vec<(SessionState, Vec<(Timestamp, SessionEvent)>)>,
}

pub enum Staged {
    /// With the start of its prompt, if that says what the work was.
    New(Option<String>),
    Forgotten,
    Nothing,
}

/// What the hooks saw of a session. They may have been installed in the middle of it.
#[derive(Default)]
pub struct Captured {
    since: Option<Timestamp>,
    openings: FxHashSet<String>,
    /// They have not written its digest yet, and will.
    pub is_live: bool,
    pub has_forgotten_text: bool,
}

impl Captured {
    /// Hooks and transcripts may word an answer differently, so turns are known by their times and prompts.
    pub fn holds(&self, turn: &Turn) -> bool {
        self.since.is_some()
            && (turn.at >= self.since || self.openings.contains(&opening(&exchange::clean(&turn.prompt))))
    }

    fn note(&mut self, at: Timestamp, prompt: &str) {
        self.since = Some(self.since.map_or(at, |since| since.min(at)));
        self.openings.insert(opening(prompt));
    }
}

impl<'a> Destination<'a> {
    pub fn open(context: &'a Context, place: &SessionProject) -> Result<Self> {
        let memories = Memories::open(context, place.project.clone(), place.root.clone())?;
        let mut reported: FxHashMap<String, Vec<SessionReport>> = FxHashMap::default();
        for record in place.project.report_log().read()? {
            reported.entry(record.body.session_uid.clone()).or_default().push(record.body);
        }
        Ok(Self {
            eraser: memories.eraser()?,
            memories,
            digests: place.project.digests()?,
            added: FxHashSet::default(),
            unwritten: Vec::new(),
            unwritten_digests: Vec::new(),
            reported,
            unwritten_reports: Vec::new(),
            unwritten_trees: Vec::new(),
        })
    }

    /// Whether a session was imported from files with this fingerprint, or was forgotten.
    pub fn is_done_with(&self, session: &SessionId, uid: &str, fingerprint: &str) -> bool {
        let imported_from = self.digests.get(uid).and_then(|digest| digest.imported_from.as_deref());
        imported_from == Some(fingerprint) || self.memories.has_forgotten(session)
    }

    /// Takes out of a session's digest all that has been forgotten.
    pub fn erase_tally(&self, tally: &mut Tally, session: &SessionId, session_uid: &str) {
        TranscriptFilter::new(&self.eraser, session).erase_tally(tally);
        if self.digests.get(session_uid).is_some_and(Digest::has_erasure) {
            tally.unquote();
        }
    }

    pub fn captured(&self, session: &SessionId) -> Result<Captured> {
        let (folder, mut captured) = (self.memories.context.store.session(session), Captured::default());
        let turns = folder.turns().read()?;
        captured.has_forgotten_text = TranscriptFilter::has_erased(&turns);
        for record in turns {
            if let TurnRecord::Exchange(exchange) = record.body {
                captured.note(record.at, &exchange.prompt);
            }
        }
        // These outlive the session's logs.
        for doc in self.memories.of_session(session.into()) {
            let memory = self.memories.memory(doc)?;
            if memory.content.source == Source::Hook && memory.content.session.as_ref() == Some(session) {
                captured.note(memory.state.created, memory.content.prompt());
            }
        }
        if let Some(state) = folder.state()? {
            for prompt in state.turns.prompts() {
                captured.note(state.last_activity_at, &prompt.text);
            }
            captured.is_live = state.is_unfinished() && captured.since.is_some();
        }
        Ok(captured)
    }

    pub fn stage_turn(&mut self, turn: &Turn, session: &SessionId, root: &Path) -> Staged {
        let Some(answer) = &turn.answer else { return Staged::Nothing };
        let inside = |path: &String| relative(Path::new(path), root).map_or(path.clone(), with_slashes);
        let edited: Vec<String> = turn.edited.iter().map(inside).collect();
        let (prompt, answer) = (exchange::clean(&turn.prompt), exchange::clean(answer));
        let content = exchange::content(&prompt, &answer, &edited, session, Source::Import);
        let package = relative(&turn.folder, root).and_then(|folder| files::package(root, folder));
        let content = Content {
            branch: turn.branch.clone(),
            folder: package.or_else(|| files::common_package(root, &edited)),
            overturns: turn.overturns,
            ..content
        };
        if !exchange::is_worth_remembering(&content) {
            return Staged::Nothing;
        }
        // Its id comes from the text as it was, so that it is known whether or not something was erased since.
        let (memory, Some(mut entry)) = self.memories.stage(Scope::Project, content) else {
            return Staged::Forgotten;
        };
        if self.memories.has_forgotten(session)
            || TranscriptFilter::new(&self.eraser, session).is_forgotten(turn)
        {
            return Staged::Forgotten;
        }
        self.eraser.erase_entry(&mut entry);
        if matches!(&entry, Entry::Memory(content) if erase::is_emptied(&content.text)) {
            return Staged::Forgotten;
        }
        let facts = self.memories.facts(Scope::Project, memory);
        let is_stored = facts.iter().any(|fact| fact.change.stored_by() == Some(session.into()));
        if is_stored || !self.added.insert((memory, session.into())) {
            return Staged::Nothing;
        }
        let now = self.memories.context.now;
        let at = turn.at.unwrap_or(now).min(now);
        let example = match &entry {
            Entry::Memory(content) if speech::is_real_request(content.prompt()) => {
                Some(excerpt::to_word_end(content.prompt(), 100))
            }
            _ => None,
        };
        self.unwritten.push(self.memories.outgoing(Scope::Project, at, entry));
        Staged::New(example)
    }

    /// Hides what the hooks or an earlier import stored of the turns that the user has since taken back.
    pub fn stage_rewinds(&mut self, session: &SessionId, requests: &Requests) -> Result<()> {
        for mark in rewinds::marks(&self.memories, session, requests)? {
            self.unwritten.push(self.memories.outgoing(Scope::Project, self.memories.context.now, mark));
        }
        Ok(())
    }

    pub fn has_reports_of(&self, session_uid: &str) -> bool {
        self.reported.contains_key(session_uid)
    }

    /// What the hooks have reported is left as it is, since they know what still fails.
    pub fn stage_reports(&mut self, past: PastReports, session: &SessionId, uid: &str, captured: &Captured) {
        if captured.since.is_some() && self.has_reports_of(uid) || self.memories.has_forgotten(session) {
            return;
        }
        let has_erasure =
            captured.has_forgotten_text || self.digests.get(uid).is_some_and(Digest::has_erasure);
        let filter = TranscriptFilter::new(&self.eraser, session);
        let mut reports = past.finish(uid, &filter, has_erasure, self.memories.context.now);
        reports.retain(|(_, report)| !self.reported.get(uid).is_some_and(|known| known.contains(report)));
        self.unwritten_reports.extend(reports);
    }

    /// For a session that no hook saw, and of which nothing was forgotten. Returns how many fixes are new.
    pub fn stage_activity(
        &mut self,
        activity: PastActivity,
        session: &PastSession,
        uid: &str,
        captured: &Captured,
    ) -> usize {
        let filter = TranscriptFilter::new(&self.eraser, &session.id);
        let quotes_forgotten = |(_, event): &(Timestamp, SessionEvent)| match event {
            SessionEvent::Prompt { summary, .. } | SessionEvent::Call(CallEvent { summary, .. }) => {
                filter.erase(summary).is_some()
            }
        };
        if captured.since.is_some()
            || captured.has_forgotten_text
            || self.digests.get(uid).is_some_and(Digest::has_erasure)
            || activity.events.iter().any(quotes_forgotten)
        {
            return 0;
        }
        let Memories { context, project, root, .. } = &self.memories;
        if let (Some((first, _)), Some((last, _))) = (activity.events.first(), activity.events.last()) {
            let mut state = SessionState::new(
                session.id.clone(),
                session.host.id(),
                project.key.clone(),
                root.clone(),
                *first,
            );
            let last = (*last).min(context.now);
            (state.last_activity_at, state.ended_at, state.finished_at) = (last, Some(last), Some(last));
            state.is_imported = true;
            self.unwritten_trees.push((state, activity.events));
        }
        let fixes = activity.fixes.into_iter();
        let of_session = |fix| Content { source: Source::Import, session: Some(session.id.clone()), ..fix };
        fixes.map(|(at, fix)| usize::from(self.stage_new(of_session(fix), Some(at)))).sum()
    }

    /// Whether it is new.
    pub fn stage_note(&mut self, text: &str, at: Option<Timestamp>) -> bool {
        let text = exchange::clean(text);
        !text.is_empty() && self.stage_new(Content::new(Kind::Note, Source::Import, text), at)
    }

    /// False if it is known, or holds something that was forgotten.
    fn stage_new(&mut self, content: Content, at: Option<Timestamp>) -> bool {
        let is_forgotten = self.eraser.erase(&content.text, Holder::Record(None)).is_some();
        let (id, Some(entry @ Entry::Memory(_))) = self.memories.stage(Scope::Project, content) else {
            return false;
        };
        let (now, is_new) =
            (self.memories.context.now, !is_forgotten && self.added.insert((id, SessionKey(0))));
        if is_new {
            self.unwritten.push(self.memories.outgoing(Scope::Project, at.unwrap_or(now).min(now), entry));
        }
        is_new
    }

    /// Whether it says more than what is stored.
    pub fn stage_digest(&mut self, digest: Digest) -> bool {
        let is_new = digest.event_count > 0 && digest.adds_to(&self.digests);
        if is_new {
            self.unwritten_digests.push(digest);
        }
        is_new
    }

    pub fn write(&mut self) -> Result<()> {
        self.memories.send(std::mem::take(&mut self.unwritten))?;
        if !self.unwritten_reports.is_empty() {
            counting::file(&self.memories, std::mem::take(&mut self.unwritten_reports))?;
        }
        for (mut state, events) in std::mem::take(&mut self.unwritten_trees) {
            self.memories.project.register()?;
            let folder = self.memories.context.store.session(&state.id);
            let lock = folder.lock()?;
            // A transcript that has grown starts as it did before.
            let written = match folder.load(&lock)? {
                Some(known) if !known.is_imported || known.is_unfinished() => continue,
                known => known.map_or(0, |known| known.imported_events),
            };
            state.imported_events = events.len().max(written);
            state.log_count = state.imported_events as u64;
            folder.events().append(&lock, Durability::Buffered, events.into_iter().skip(written))?;
            folder.save(&lock, &state)?;
        }
        if self.unwritten_digests.is_empty() {
            return Ok(());
        }
        self.memories
            .project
            .add_digests(std::mem::take(&mut self.unwritten_digests), self.memories.context.now)
    }

    /// Writes the rest, and indexes it so that the next prompt need not.
    pub fn finish(mut self) -> Result<()> {
        self.write()?;
        if !self.added.is_empty() {
            // The memories are stored whether or not the index can be written.
            let _ = indexing::reindex(self.memories.context, &self.memories.project.memory_log());
        }
        Ok(())
    }
}
