//! Building the next layer from the records that those below do not cover.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::layer::{LayerParts, Provenance};
use super::{Flag, Index, Layer, Listing, NO_SLOT, Posting, Row, RowDetails, Slot};
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::{
    self, Category, Content, Entry, Fact, FactKind, Kind, Location, MemoryState, SessionKey,
};
use crate::recall::terms::{self, Analyser, Key, Space};

/// Prompts are compared by their start; what follows is usually something pasted.
pub const ASKED_CHARS: usize = 1_000;

/// Reads a record back from the log.
pub trait Records {
    fn record(&self, location: Location) -> Result<Record<Entry>>;

    /// A memory's content and its summary.
    fn texts(&self, state: &MemoryState) -> Result<(Content, Option<String>)> {
        let summary = state.summary.map(|location| self.record(location)).transpose()?;
        match (self.record(state.origin)?.body, summary.map(|record| record.body)) {
            (Entry::Memory(content), None) => Ok((content, None)),
            (Entry::Memory(content), Some(Entry::Summary { text, .. })) => Ok((content, Some(text))),
            _ => bail!("the log changed while it was being read"),
        }
    }
}

pub struct LayerBuilder<'a> {
    below: &'a Index,
    now: Timestamp,
    /// The slot of each memory that the new records name.
    slots: FxHashMap<MemoryId, Slot>,
    new_facts: Vec<(Slot, MemoryId, Fact)>,
    end_slot: Slot,
    rows: BTreeMap<Slot, Row>,
    /// Sessions that gained or lost a memory.
    sessions: BTreeSet<SessionKey>,
    parts: LayerParts,
    analyser: Analyser,
}

/// A text's keys with their counts, and its length in terms.
struct TermCounts {
    counts: FxHashMap<Key, u16>,
    length: u16,
}

impl<'a> LayerBuilder<'a> {
    pub fn new(below: &'a Index, now: Timestamp) -> Self {
        let mut parts = LayerParts::default();
        parts.header.first_slot = below.slots();
        (parts.header.documents, parts.header.total_length) = (below.documents(), below.total_length());
        let (slots, new_facts, rows, sessions, analyser) = Default::default();
        Self { below, now, slots, new_facts, end_slot: below.slots(), rows, sessions, parts, analyser }
    }

    pub fn add(&mut self, record: &Record<Entry>, location: Location) {
        memory::facts_of(record, location, |id, fact| {
            let slot = *self.slots.entry(id).or_insert_with(|| {
                self.below.slot_of(id).unwrap_or_else(|| {
                    self.end_slot += 1;
                    self.end_slot - 1
                })
            });
            self.new_facts.push((slot, id, fact));
        });
    }

    pub fn finish(mut self, log: &impl Records, provenance: Provenance) -> Result<Layer> {
        // In order of slot, so that postings come out sorted.
        let mut new_facts = std::mem::take(&mut self.new_facts);
        new_facts.sort_by_key(|&(slot, ..)| slot);
        for facts in new_facts.chunk_by(|a, b| a.0 == b.0) {
            self.update(facts[0].0, facts[0].1, facts.iter().map(|&(.., fact)| fact), log)?;
        }
        for session in std::mem::take(&mut self.sessions) {
            self.link_neighbours(session)?;
        }
        let Self { mut parts, mut rows, end_slot, .. } = self;
        if let Some(list) = parts.lists.get_mut(&Listing::Proven.key()) {
            let rank = |posting: &Posting| (posting.count, rows.get(&{ posting.slot }).map(Row::seniority));
            list.postings.sort_by_cached_key(|posting| std::cmp::Reverse(rank(posting)));
        }
        let new_rows = rows.split_off(&{ parts.header.first_slot });
        parts.changed = rows.keys().copied().collect();
        parts.rows = new_rows.into_values().chain(rows.into_values()).collect();
        (parts.header.end_slot, parts.header.provenance) = (end_slot, provenance);
        Ok(Layer::assemble(parts))
    }

    /// Folds a memory's new facts in with its old ones, and indexes whatever that changes.
    fn update(
        &mut self,
        slot: Slot,
        id: MemoryId,
        new_facts: impl Iterator<Item = Fact>,
        log: &impl Records,
    ) -> Result<()> {
        let mut details = self.below.details(slot);
        let before = MemoryState::fold(&details.facts);
        let mut row = self.below.row(slot).unwrap_or_else(|| {
            self.post(Key::numbered(Space::Memory, id.bits()), slot, 0, 0);
            Row { id: id.bits(), previous: NO_SLOT, next: NO_SLOT, ..Row::default() }
        });
        for fact in new_facts {
            if let Some(session) = fact.change.session() {
                self.post(Key::numbered(Space::Session, session.0), slot, 0, 0);
            }
            details.facts.push(fact);
        }
        Fact::arrange(&mut details.facts);
        let after = MemoryState::fold(&details.facts);

        let text_of = |state: &MemoryState| (state.origin, state.summary);
        let is_new_text = before.as_ref().map(text_of) != after.as_ref().map(text_of);
        if is_new_text {
            self.withdraw(slot, before.as_ref(), &mut row, log)?;
            details.edited.clear();
        }
        let left_traces = |fact: &Fact| matches!(fact.change, FactKind::Forgotten { has_traces: true, .. });
        if let Some(state) = &after {
            let is_tested =
                |fact: &Fact| matches!(fact.change, FactKind::Tested { .. } | FactKind::Taught { .. });
            let needs_asked = !row.is(Flag::Asked) && details.facts.iter().any(is_tested);
            let needs_importance = row.importance == 0 && state.kind == Kind::Note && state.is_proven();
            if is_new_text || needs_asked || needs_importance {
                let (content, summary) = log.texts(state)?;
                if is_new_text {
                    self.index_text(slot, &content, summary.as_deref(), &mut row);
                    details.edited =
                        content.edited.iter().map(|path| Key::new(Space::EditedFile, path)).collect();
                    self.sessions.extend(state.session);
                }
                if needs_asked {
                    self.index_prompt(slot, content.prompt(), &mut row);
                }
                if needs_importance {
                    let text = summary.as_deref().unwrap_or(&content.text);
                    row.importance = (memory::importance(text) * 1_000.0).round() as u16;
                    row.set(Flag::BareCode, Category::is_bare_code(text));
                }
            }
            self.index_state(slot, state, &mut row);
        } else if details.facts.iter().any(left_traces) {
            self.post(Listing::Forgotten.key(), slot, 0, 0);
        }
        self.write_row(slot, row, &details)
    }

    /// Takes back the terms that lower layers hold for a memory whose text has changed or gone.
    fn withdraw(
        &mut self,
        slot: Slot,
        before: Option<&MemoryState>,
        row: &mut Row,
        log: &impl Records,
    ) -> Result<()> {
        if slot < self.parts.header.first_slot {
            self.parts.withdrawn.push(slot);
        }
        let Some(before) = before else { return Ok(()) };
        let (content, summary) = log.texts(before)?;
        for key in self.terms(&content, summary.as_deref()).counts.into_keys() {
            self.parts.lists.entry(key).or_default().withdrawn += 1;
        }
        let header = &mut self.parts.header;
        header.documents = header.documents.saturating_sub(1);
        header.total_length = header.total_length.saturating_sub(row.length.into());
        self.sessions.extend(before.session);
        let asked = row.is(Flag::Asked);
        *row = Row { id: row.id, previous: NO_SLOT, next: NO_SLOT, ..Row::default() };
        row.set(Flag::Asked, asked);
        Ok(())
    }

    fn terms(&mut self, content: &Content, summary: Option<&str>) -> TermCounts {
        let text = summary.unwrap_or(&content.text);
        let mut counts = FxHashMap::with_capacity_and_hasher(text.len().min(4_000) / 8, Default::default());
        let mut length: u16 = 0;
        let mut count = |key, times: u16| {
            let count: &mut u16 = counts.entry(key).or_default();
            *count = count.saturating_add(times);
        };
        let tags = content.tags.iter().map(|tag| (tag.as_str(), 1));
        // Tuned on the coding sessions: an edited path says more of a turn than most words of its answer.
        let paths = content.edited.iter().map(|path| (path.as_str(), 2));
        for (source, times) in tags.chain(paths).chain([(text, 1)]) {
            self.analyser.terms(source, |key, _| {
                count(key, times);
                length = length.saturating_add(times);
            });
        }
        let names = terms::identifiers(text).map(|(key, _)| key).chain(terms::ideographs(text));
        let files = content.edited.iter().map(|path| Key::new(Space::EditedFile, path));
        let error = content.error.iter().map(|error| Key::new(Space::Error, error));
        let branch = content.branch.iter().map(|branch| Key::new(Space::Branch, branch));
        let is_unmerged = content.branch.as_deref().is_some_and(|branch| !memory::branch::is_trunk(branch));
        let lesson = (is_unmerged && content.kind != Kind::Exchange).then(|| Listing::LessonOfBranch.key());
        for key in names.chain(files).chain(error).chain(branch).chain(lesson) {
            count(key, 1);
        }
        TermCounts { counts, length }
    }

    fn index_text(&mut self, slot: Slot, content: &Content, summary: Option<&str>, row: &mut Row) {
        let TermCounts { counts, length } = self.terms(content, summary);
        for (key, count) in counts {
            self.post(key, slot, count, length);
        }
        self.parts.header.documents += 1;
        self.parts.header.total_length += u64::from(length);
        row.length = length;
        row.set(Flag::HasText, true);
        row.set(Flag::EditedFiles, !content.edited.is_empty());
        row.set(Flag::Summarised, summary.is_some());
        row.set(Flag::Shared, content.shared.is_some());
        row.set(Flag::Commit, content.commit.is_some());
    }

    fn index_prompt(&mut self, slot: Slot, prompt: &str, row: &mut Row) {
        let terms = self.analyser.distinct(text::head(prompt, ASKED_CHARS));
        for (key, _) in &terms {
            self.post(Key::numbered(Space::Asked, key.0), slot, 1, terms.len() as u16);
        }
        row.set(Flag::Asked, true);
    }

    fn index_state(&mut self, slot: Slot, state: &MemoryState, row: &mut Row) {
        row.created = state.created.millis();
        row.withdrawn_from = state.withdrawn_from().millis();
        row.dormant_from = state.dormant_from().millis();
        row.session = state.session.map_or(0, |session| session.0);
        row.set(Flag::Exchange, state.kind == Kind::Exchange);
        let listing = match state {
            _ if !row.is_active(self.now) => return,
            MemoryState { is_rule: true, .. } => Listing::Rule,
            MemoryState { kind: Kind::Profile, .. } => Listing::Profile,
            MemoryState { pinned: true, .. } => Listing::Pinned,
            MemoryState { kind: Kind::Note, .. } if state.is_proven() && !row.is(Flag::BareCode) => {
                Listing::Proven
            }
            _ => return,
        };
        let salience = state.salience(row.importance(), self.now);
        self.post(listing.key(), slot, (salience * 1_000.0).round() as u16, 0);
    }

    /// Chains the memories that a session stored, in order of time.
    fn link_neighbours(&mut self, session: SessionKey) -> Result<()> {
        let list = self.parts.lists.get(&Key::numbered(Space::Session, session.0));
        let here = list.iter().flat_map(|list| &list.postings);
        let slots = self.below.session_slots(session).into_iter().chain(here.map(|posting| posting.slot));
        let rows = slots
            .filter_map(|slot| Some((slot, self.rows.get(&slot).copied().or_else(|| self.below.row(slot))?)));
        let mut members: Vec<(Slot, Row)> = rows.filter(|(_, row)| row.session() == Some(session)).collect();
        // Memories of one instant keep the order of the log.
        members.sort_by_key(|&(slot, row)| (row.created(), slot));
        members.dedup_by_key(|&mut (slot, _)| slot);
        let slot_at =
            |at: Option<usize>| at.and_then(|at| members.get(at)).map_or(NO_SLOT, |&(slot, _)| slot);
        for (at, &(slot, row)) in members.iter().enumerate() {
            let linked = Row { previous: slot_at(at.checked_sub(1)), next: slot_at(Some(at + 1)), ..row };
            match self.rows.get_mut(&slot) {
                Some(row) => *row = linked,
                None if linked != row => self.write_row(slot, linked, &self.below.details(slot))?,
                None => {}
            }
        }
        Ok(())
    }

    fn post(&mut self, key: Key, slot: Slot, count: u16, length: u16) {
        self.parts.lists.entry(key).or_default().postings.push(Posting { slot, count, length });
    }

    fn write_row(&mut self, slot: Slot, row: Row, details: &RowDetails) -> Result<()> {
        self.rows.insert(slot, Row { details: self.parts.details.len() as u64, ..row });
        postcard::to_io(details, &mut self.parts.details)?;
        Ok(())
    }
}
