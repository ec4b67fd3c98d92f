//! Building the next layer from the records that those below do not cover.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::{LayerParts, Provenance};
use super::{Flag, Index, Layer, Listing, NO_SLOT, Posting, Row, RowDetails, Slot};
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::erase::MARK;
use crate::memory::{
    self, Category, Content, Entry, Fact, FactKind, Kind, Location, MemoryState, SessionKey,
};
use crate::recall::terms::{self, Key, Space};

/// Prompts are compared by their start; what follows is usually something pasted.
pub const ASKED_CHARS: usize = 1_000;

/// Whether a layer knows the words of its texts. Finding them is most of the cost of building it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Words {
    #[default]
    Indexed,
    /// For a process that only looks memories up. Such a layer is never kept, and nothing is ranked by it.
    Skipped,
}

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
    /// The memories of which nothing below counts any longer.
    renewed: FxHashSet<Slot>,
    lists: FxHashMap<Key, PostingList>,
    parts: LayerParts,
}

#[derive(Default)]
struct PostingList {
    postings: Vec<Posting>,
    withdrawn: u32,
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
        let (slots, new_facts, rows, sessions, renewed, lists) = Default::default();
        let end_slot = below.slots();
        Self { below, now, slots, new_facts, end_slot, rows, sessions, renewed, lists, parts }
    }

    /// Indexes a memory anew from these facts and any that are added. The layers below keep their postings of it,
    /// so the new layer is only fit to be merged with them.
    pub(super) fn renew(&mut self, slot: Slot, id: MemoryId, facts: Vec<Fact>) {
        if let Some(row) = self.below.row(slot).filter(|row| row.is(Flag::HasText)) {
            self.uncount(&row);
        }
        self.renewed.insert(slot);
        self.rows.insert(slot, Row::blank(id));
        self.new_facts.extend(facts.into_iter().map(|fact| (slot, id, fact)));
    }

    pub fn with(mut self, words: Words) -> Self {
        self.parts.words = words;
        self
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
            self.update(facts[0].0, facts[0].1, &Vec::from_iter(facts.iter().map(|&(.., fact)| fact)), log)?;
        }
        for session in std::mem::take(&mut self.sessions) {
            self.link_neighbours(session)?;
        }
        let Self { mut parts, mut rows, mut lists, end_slot, .. } = self;
        if let Some(list) = lists.get_mut(&Listing::Proven.key()) {
            sort_by_salience(&mut list.postings, |slot| rows.get(&slot).copied());
        }
        for (key, list) in lists {
            parts.add_list(key, &list.postings, list.withdrawn)?;
        }
        let new_rows = rows.split_off(&{ parts.header.first_slot });
        parts.changed = rows.keys().copied().collect();
        parts.rows = new_rows.into_values().chain(rows.into_values()).collect();
        (parts.header.end_slot, parts.header.provenance) = (end_slot, provenance);
        Layer::assemble(parts)
    }

    /// Folds a memory's new facts in with its old ones, and indexes whatever that changes.
    fn update(&mut self, slot: Slot, id: MemoryId, new_facts: &[Fact], log: &impl Records) -> Result<()> {
        let known = self.below.row(slot).filter(|_| !self.renewed.contains(&slot));
        let mut details = known.map(|_| self.below.details(slot)).unwrap_or_default();
        let mut row = known.unwrap_or_else(|| {
            self.file(Key::numbered(Space::Memory, id.bits()), slot);
            Row::blank(id)
        });
        for session in new_facts.iter().filter_map(|fact| fact.change.session()) {
            self.file(Key::numbered(Space::Session, session.0), slot);
        }
        let before = details.state();
        details.add(new_facts, self.below);
        let after = details.state();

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
            let needs_asked =
                self.parts.words == Words::Indexed && !row.is(Flag::Asked) && details.links().any(is_tested);
            let needs_importance = row.importance == 0 && state.kind == Kind::Note && state.is_proven();
            if is_new_text || needs_asked || needs_importance {
                let (content, summary) = log.texts(state)?;
                if is_new_text {
                    self.index_text(slot, &content, summary.as_deref(), &mut row);
                    details.edited =
                        content.edited.iter().map(|path| Key::new(Space::EditedFile, path)).collect();
                    self.sessions.extend(state.session);
                    self.file(Key::of_day(state.created), slot);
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
        } else if details.clone().into_facts(self.below).iter().any(left_traces) {
            self.file(Listing::Forgotten.key(), slot);
        }
        self.write_row(slot, row, details)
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
            self.lists.entry(key).or_default().withdrawn += 1;
        }
        self.uncount(row);
        let asked = row.is(Flag::Asked);
        *row = Row::blank(row.id());
        row.set(Flag::Asked, asked);
        Ok(())
    }

    /// Takes a memory's text out of the totals, and out of its session's chain.
    fn uncount(&mut self, row: &Row) {
        let header = &mut self.parts.header;
        header.documents = header.documents.saturating_sub(1);
        header.total_length = header.total_length.saturating_sub(row.length.into());
        self.sessions.extend(row.session());
    }

    fn terms(&self, content: &Content, summary: Option<&str>) -> TermCounts {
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
        let has_words = self.parts.words == Words::Indexed;
        for (source, times) in tags.chain(paths).chain([(text, 1)]).filter(|_| has_words) {
            terms::each(source, |key, _| {
                count(key, times);
                length = length.saturating_add(times);
            });
        }
        let text = if has_words { text } else { "" };
        let names = terms::identifiers(text).map(|(key, _)| key).chain(terms::ideographs(text));
        let files = content.edited.iter().map(|path| Key::new(Space::EditedFile, path));
        let committed = content.edited.iter().filter(|_| content.commit.is_some());
        let files = files.chain(committed.map(|path| Key::new(Space::CommittedFile, path)));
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
        row.cuts =
            summary.into_iter().chain([&*content.text]).flat_map(|text| text.matches(MARK)).count() as u8;
        row.set(Flag::HasText, true);
        row.set(Flag::EditedFiles, !content.edited.is_empty());
        row.set(Flag::Summarised, summary.is_some());
        row.set(Flag::Shared, content.shared.is_some());
        row.set(Flag::Commit, content.commit.is_some());
    }

    fn index_prompt(&mut self, slot: Slot, prompt: &str, row: &mut Row) {
        let terms = terms::distinct(text::head(prompt, ASKED_CHARS));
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
        if let Some((listing, salience)) = listing(state, row, self.now) {
            self.post(listing.key(), slot, salience, 0);
        }
    }

    /// Chains the memories that a session stored, in order of time.
    fn link_neighbours(&mut self, session: SessionKey) -> Result<()> {
        let list = self.lists.get(&Key::numbered(Space::Session, session.0));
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
                None if linked != row => self.write_row(slot, linked, self.below.details(slot))?,
                None => {}
            }
        }
        Ok(())
    }

    fn post(&mut self, key: Key, slot: Slot, count: u16, length: u16) {
        self.lists.entry(key).or_default().postings.push(Posting { slot, count, length });
    }

    /// Notes a memory under a key that is no term of its text, once.
    fn file(&mut self, key: Key, slot: Slot) {
        let postings = &mut self.lists.entry(key).or_default().postings;
        if postings.last().is_none_or(|last| last.slot != slot) {
            postings.push(Posting { slot, ..Posting::default() });
        }
    }

    fn write_row(&mut self, slot: Slot, row: Row, details: RowDetails) -> Result<()> {
        let place = details.write(self.below.layers().len(), &mut self.parts.details)?;
        self.rows.insert(slot, row.with_details(place));
        Ok(())
    }
}

/// The list from which a briefing may choose a memory, and its salience in thousandths.
pub(super) fn listing(state: &MemoryState, row: &Row, now: Timestamp) -> Option<(Listing, u16)> {
    let listing = match state {
        _ if !row.is_active(now) => return None,
        MemoryState { is_rule: true, .. } => Listing::Rule,
        MemoryState { kind: Kind::Profile, .. } => Listing::Profile,
        MemoryState { pinned: true, .. } => Listing::Pinned,
        MemoryState { kind: Kind::Note, .. } if state.is_proven() && !row.is(Flag::BareCode) => {
            Listing::Proven
        }
        _ => return None,
    };
    Some((listing, row.salience(state, now)))
}

pub(super) fn sort_by_salience(postings: &mut [Posting], row: impl Fn(Slot) -> Option<Row>) {
    postings
        .sort_by_cached_key(|posting| Reverse((posting.count, row(posting.slot).map(|row| row.seniority()))));
}
