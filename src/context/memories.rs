//! The memories that a project sees: its own and the global ones.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use chrono::TimeDelta;
use rustc_hash::FxHashMap;

use super::place::Here;
use super::shared::{Shared, Wanted};
use super::{Caller, Context, indexing};
use crate::base::days::DayRange;
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::erase::Eraser;
use crate::memory::{Content, Entry, Fact, FactKind, Kind, Memory, Scope, SessionKey};
use crate::project::checkout::Checkout;
use crate::recall::index::{Flag, Listing, Records, RowDetails, Words};
use crate::recall::terms::{Key, Space};
use crate::recall::{Corpus, Doc};
use crate::store::file::Durability;
use crate::store::{Project, Snapshot};
use crate::turn::Outgoing;

/// With no index, a hook reads only this much of the newest records, in about a quarter of a second.
pub const HOOK_READS_BYTES: u64 = 8 << 20;
const GLOBAL_SCOPE: &str = "global";

/// A view of both logs as they were when it was opened. It does not see its own writes.
pub struct Memories<'a> {
    pub context: &'a Context,
    pub project: Project,
    /// The checkout against which paths in memories are resolved.
    pub root: PathBuf,
    pub shared: Shared,
    pub(super) snapshots: [Snapshot; 2],
    /// How the first of each new note was spelled, so that one batch can hold `-d` and `-D`.
    spellings: RefCell<FxHashMap<MemoryId, MemoryId>>,
    pub(super) here: Here,
}

impl<'a> Memories<'a> {
    /// For the project of the current directory, with the lessons that its repository shares.
    pub fn here(context: &'a Context) -> Result<Self> {
        Self::stored_here(context)?.with_shared(Wanted::All)
    }

    pub fn stored_here(context: &'a Context) -> Result<Self> {
        let checkout = Checkout::of(&context.cwd);
        Self::open(context, context.store.project_of(&checkout, context.now)?, checkout.root)
    }

    /// For the project that a session is in, if the session is known, else for that of the current directory.
    pub fn for_session(context: &'a Context, session: Option<&SessionId>) -> Result<Self> {
        let state = session.map(|id| context.store.session(id).state()).transpose()?.flatten();
        let project =
            state.as_ref().map(|state| context.store.project(&state.project)).transpose()?.flatten();
        project.zip(state).map_or_else(
            || Self::here(context),
            |(project, state)| Self::open(context, project, state.project_path)?.with_shared(Wanted::All),
        )
    }

    pub fn open(context: &'a Context, project: Project, root: PathBuf) -> Result<Self> {
        Self::open_with(context, project, root, Words::Indexed)
    }

    pub fn open_with(context: &'a Context, project: Project, root: PathBuf, words: Words) -> Result<Self> {
        let most = if context.caller == Caller::Hook { HOOK_READS_BYTES } else { u64::MAX };
        let snapshots = [
            project.memory_log().snapshot(context.now, most, words)?,
            context.store.global().snapshot(context.now, most, words)?,
        ];
        if snapshots.iter().any(|snapshot| snapshot.is_behind) {
            indexing::request(context, &project.key);
        }
        Ok(Self {
            context,
            project,
            root,
            shared: Shared::default(),
            snapshots,
            spellings: RefCell::default(),
            here: Here::default(),
        })
    }

    pub fn corpus(&self) -> Corpus<'_> {
        Corpus { project: &self.snapshots[0].index, global: &self.snapshots[1].index }
    }

    pub fn snapshot(&self, scope: Scope) -> &Snapshot {
        &self.snapshots[scope as usize]
    }

    /// Every memory, whatever its status, newest first.
    pub fn all(&self) -> Vec<Doc> {
        let rows = |(scope, index): (Scope, &'_ crate::recall::index::Index)| {
            index.rows().map(|(slot, row)| (row.created(), Doc { scope, slot })).collect::<Vec<_>>()
        };
        let mut docs: Vec<_> = self.corpus().indexes().into_iter().flat_map(rows).collect();
        docs.sort_unstable();
        docs.into_iter().rev().map(|(_, doc)| doc).collect()
    }

    /// Those of [`Self::all`] that were stored on some days, and perhaps more.
    pub fn around(&self, range: DayRange) -> Vec<Doc> {
        let Some(days) = range.times_of_each_day() else { return self.all() };
        let (corpus, mut docs) = (self.corpus(), Vec::new());
        for day in days {
            for (scope, index) in corpus.indexes() {
                docs.extend(
                    index.distinct_slots(Key::of_day(day)).into_iter().map(|slot| Doc { scope, slot }),
                );
            }
        }
        docs.retain(|&doc| corpus.row(doc).is(Flag::HasText));
        docs.sort_by_cached_key(|&doc| Reverse((corpus.row(doc).created(), doc)));
        docs.dedup();
        docs
    }

    pub fn memory(&self, doc: Doc) -> Result<Memory> {
        let snapshot = self.snapshot(doc.scope);
        let state = self.corpus().state(doc).context("the index is damaged; run `afterwit gc`")?;
        let (mut content, summary) = snapshot.texts(&state)?;
        for &location in &state.restatements {
            if let Entry::Memory(again) = snapshot.record(location)?.body {
                let new: Vec<String> =
                    again.tags.into_iter().filter(|tag| !content.tags.contains(tag)).collect();
                content.tags.extend(new);
                // Whoever stores it again vouches for it, here and now.
                if again.source.is_explicit() {
                    (content.branch, content.folder) = (again.branch, again.folder);
                    (content.mentions, content.samples, content.disputed) =
                        (again.mentions, again.samples, false);
                }
            }
        }
        Ok(Memory { scope: doc.scope, content, summary, state })
    }

    /// The memory that an id, or a unique start of one, names.
    pub fn resolve(&self, id: &str) -> Result<Doc> {
        let id = id.trim().trim_matches(['[', ']']);
        let corpus = self.corpus();
        let found: Vec<Doc> = match id.parse::<MemoryId>() {
            Ok(whole) => corpus.find(whole).into_iter().collect(),
            Err(_) => self.all().into_iter().filter(|&doc| corpus.row(doc).id().starts_with(id)).collect(),
        };
        let id = text::gist(id, 40);
        ensure!(
            found.len() < 2,
            "the id {id:?} is ambiguous: it starts {} and {}",
            corpus.row(found[0]).id(),
            corpus.row(found[1]).id()
        );
        match found.first() {
            Some(&doc) => Ok(doc),
            None => bail!("no memory in this project has the id {id:?}; `afterwit list` shows them"),
        }
    }

    /// The memories that a session stored or was shown.
    pub fn of_session(&self, session: SessionKey) -> Vec<Doc> {
        let corpus = self.corpus();
        let slots = corpus.indexes().into_iter().flat_map(|(scope, index)| {
            index.session_slots(session).into_iter().map(move |slot| Doc { scope, slot })
        });
        slots.filter(|&doc| corpus.row(doc).is(Flag::HasText)).collect()
    }

    /// The fix to offer for an error: the one that worked last, unless it has failed since or lost its files.
    pub fn best_fix(&self, fingerprint: &str) -> Result<Option<Memory>> {
        let mut fixes = self.fixes_for(fingerprint)?;
        fixes.sort_by_cached_key(|fix| {
            let is_whole = self.missing_files(fix).next().is_none();
            (!fix.state.is_discredited, is_whole, self.other_branch(fix).is_none(), fix.state.confirmed)
        });
        Ok(fixes.pop())
    }

    /// The fixes for an error that are neither retired nor replaced. A dormant one wakes when its error returns.
    pub fn fixes_for(&self, fingerprint: &str) -> Result<Vec<Memory>> {
        let corpus = self.corpus();
        let docs = corpus
            .holders(Key::new(Space::Error, fingerprint))
            .filter(|&doc| !corpus.row(doc).is_withdrawn(self.context.now));
        docs.map(|doc| self.memory(doc)).collect()
    }

    /// The id that a note has, or would get. One that differs from another only in the case of its code has its own.
    pub fn id_of_note(&self, scope: Scope, text: &str) -> MemoryId {
        let (usual, index) = (self.id_of(scope, text), self.corpus().index(scope));
        let spelled = usual.spelled(text);
        let taken_as = match index.slot_of(usual).and_then(|slot| index.state(slot)) {
            Some(state) => match self.snapshot(scope).texts(&state) {
                // What was cut by `forget`, or edited by hand, says nothing of how it was spelled.
                Ok((known, _)) if MemoryId::of("", &known.text) == MemoryId::of("", text) => {
                    usual.spelled(&known.text)
                }
                _ => spelled,
            },
            None => *self.spellings.borrow_mut().entry(usual).or_insert(spelled),
        };
        if taken_as != spelled || index.slot_of(spelled).is_some() { spelled } else { usual }
    }

    /// The id that a text has, or would get. It may have been stored while the project had another name.
    pub(super) fn id_of(&self, scope: Scope, text: &str) -> MemoryId {
        let info = &self.project.info;
        match scope {
            Scope::Global => MemoryId::of(GLOBAL_SCOPE, text),
            Scope::Project => {
                let mut former = info.former_ids().map(|alias| MemoryId::of(alias, text));
                former
                    .find(|&id| self.corpus().project.slot_of(id).is_some())
                    .unwrap_or_else(|| MemoryId::of(&info.id, text))
            }
        }
    }

    /// The facts of a memory, forgotten or not, in folding order.
    pub fn facts(&self, scope: Scope, memory: MemoryId) -> Vec<Fact> {
        self.details(scope, memory).into_facts(self.corpus().index(scope))
    }

    /// What a hook may ask of a memory, however many facts it has.
    pub fn details(&self, scope: Scope, memory: MemoryId) -> RowDetails {
        let index = self.corpus().index(scope);
        index.slot_of(memory).map(|slot| index.details(slot)).unwrap_or_default()
    }

    /// Knows every text that is forgotten in the project or globally.
    pub fn eraser(&self) -> Result<Eraser> {
        let mut eraser = Eraser::default();
        for (scope, index) in self.corpus().indexes() {
            for slot in index.distinct_slots(Listing::Forgotten.key()) {
                if index.row(slot).is_some_and(|row| row.is(Flag::HasText)) {
                    continue;
                }
                for fact in index.facts(slot) {
                    if matches!(fact.change, FactKind::Forgotten { has_traces: true, .. })
                        && let Entry::Forget(marker) = self.snapshot(scope).record(fact.location)?.body
                    {
                        eraser.add_marker(&marker);
                    }
                }
            }
        }
        Ok(eraser)
    }

    /// Whether the exchange with this text was forgotten, or lost a quotation.
    pub fn has_erased(&self, exchange: &str) -> bool {
        let facts = self.facts(Scope::Project, self.id_of(Scope::Project, exchange));
        facts.iter().any(|fact| {
            fact.change.is_marker() || matches!(fact.change, FactKind::Stored { is_cut: true, .. })
        })
    }

    /// Whether a whole session was forgotten, so that its transcript is not to be read.
    pub fn has_forgotten(&self, session: &SessionId) -> bool {
        !self.facts(Scope::Project, MemoryId::of_session(session)).is_empty()
    }

    /// Gives clean content its id, and the record that stores it. A text that nobody asked to store makes
    /// only a short record if it is known, and none if it was forgotten.
    pub fn stage(&self, scope: Scope, mut content: Content) -> (MemoryId, Option<Entry>) {
        let memory = match content.kind {
            Kind::Exchange => self.id_of(scope, &content.text),
            _ => self.id_of_note(scope, &content.text),
        };
        let index = self.corpus().index(scope);
        let is_known =
            index.slot_of(memory).and_then(|slot| index.row(slot)).is_some_and(|row| row.is(Flag::HasText));
        if is_known && !content.source.is_explicit() {
            return (
                memory,
                content.session.map(|session| Entry::Repeat { memory, session, rewound: false }),
            );
        }
        let facts = self.facts(scope, memory);
        content.after = facts.iter().filter(|fact| fact.change.is_marker()).map(Fact::record_id).collect();
        if !content.after.is_empty() && !content.source.is_explicit() {
            return (memory, None);
        }
        if scope == Scope::Project {
            self.locate(&mut content);
        }
        (memory, Some(Entry::Memory(Content { memory, ..content })))
    }

    /// Addresses a record, dated after all that is known of its memories even if the clock went back.
    pub fn outgoing(&self, scope: Scope, at: Timestamp, entry: Entry) -> Outgoing {
        let at = entry
            .subjects()
            .iter()
            .filter_map(|&id| self.details(scope, id).latest())
            .max()
            .filter(|&latest| latest > at)
            .map_or(at, |latest| latest + TimeDelta::milliseconds(1));
        Outgoing { project: (scope == Scope::Project).then(|| self.project.key.clone()), at, entry }
    }

    /// Writes what a person or the agent asked for, durably.
    pub fn write(&self, entries: impl IntoIterator<Item = (Scope, Entry)>) -> Result<()> {
        self.send(
            entries.into_iter().map(|(scope, entry)| self.outgoing(scope, self.context.now, entry)).collect(),
        )
    }

    /// [`Self::write`] for records that have their own times.
    pub fn send(&self, mut records: Vec<Outgoing>) -> Result<()> {
        if records.iter().any(|record| record.project.is_some()) {
            self.project.register()?;
        }
        deliver(self.context, &self.project.key, &mut records, Durability::Synced)
    }
}

/// Appends records to their logs, and leaves in `records` those that could not be.
pub(super) fn deliver(
    context: &Context,
    project: &str,
    records: &mut Vec<Outgoing>,
    durability: Durability,
) -> Result<()> {
    let is_embeddable = |record: &Outgoing| {
        matches!(record.entry, Entry::Memory(_) | Entry::Summary { .. } | Entry::Verdict(_))
    };
    let needs_vectors = records.iter().any(is_embeddable) && context.store.model_path().exists();
    while let Some(target) = records.first().map(|record| record.project.clone()) {
        let batch = records
            .iter()
            .filter(|record| record.project == target)
            .map(|record| (record.at, record.entry.clone()));
        context.store.memory_log(target.as_deref()).append(durability, batch.collect())?;
        records.retain(|record| record.project != target);
    }
    if needs_vectors {
        indexing::request(context, project);
    }
    Ok(())
}
