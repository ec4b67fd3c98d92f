//! Making one layer of several, and following a log that was rewritten, both without analysing its texts again.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::build::{self, LayerBuilder, Records};
use super::layer::{LayerParts, Provenance};
use super::{Index, Layer, Listing, Posting, RowDetails, Slot};
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::memory::{self, Entry, Location};
use crate::recall::terms::Key;

/// How a log differs from the one that an index was built on. A record that was changed is removed and added.
#[derive(Default)]
pub struct LogEdit {
    /// The memories that the removed and added records speak of.
    subjects: BTreeSet<MemoryId>,
    /// Offsets in the old log.
    removed: FxHashSet<u64>,
    added: Vec<(Record<Entry>, Location)>,
    /// The old and the new offset of each run of records that stayed together.
    moves: Vec<(u64, u64)>,
}

impl LogEdit {
    pub fn remove(&mut self, record: &Record<Entry>, old: Location) {
        memory::facts_of(record, old, |id, _| _ = self.subjects.insert(id));
        self.removed.insert(old.offset);
    }

    pub fn add(&mut self, record: Record<Entry>, new: Location) {
        memory::facts_of(&record, new, |id, _| _ = self.subjects.insert(id));
        self.added.push((record, new));
    }

    /// To be told of the records that stayed, in order.
    pub fn keep(&mut self, old: u64, new: u64) {
        if self.moved(old) != new {
            self.moves.push((old, new));
        }
    }

    fn moved(&self, offset: u64) -> u64 {
        let before = &self.moves[..self.moves.partition_point(|&(old, _)| old <= offset)];
        before.last().map_or(offset, |(old, new)| (offset - old).saturating_add(*new))
    }
}

impl Index {
    /// One layer that answers as all of them do.
    pub fn merged(&self, provenance: Provenance) -> Result<Layer> {
        self.merge(&LogEdit::default(), &vec![false; self.slots() as usize], provenance)
    }

    /// The one layer of the edited log. Only the memories that the edit touches are indexed again.
    pub fn edited(mut self, edit: &LogEdit, log: &impl Records, provenance: Provenance) -> Result<Layer> {
        let mut is_renewed = vec![false; self.slots() as usize];
        let mut builder = LayerBuilder::new(&self, Timestamp::from_millis(provenance.built_at));
        for &id in &edit.subjects {
            let Some(slot) = self.slot_of(id).filter(|&slot| slot < self.slots()) else { continue };
            let mut facts = self.facts(slot);
            facts.retain(|fact| !edit.removed.contains(&fact.location.offset));
            for fact in &mut facts {
                fact.location.offset = edit.moved(fact.location.offset);
            }
            builder.renew(slot, id, facts);
            is_renewed[slot as usize] = true;
        }
        for (record, location) in &edit.added {
            builder.add(record, *location);
        }
        let renewals = builder.finish(log, provenance)?;
        self.push(renewals);
        is_renewed.resize(self.slots() as usize, true);
        self.merge(edit, &is_renewed, provenance)
    }

    /// Of a renewed memory only the top layer counts, and its locations are those of the edited log already.
    fn merge(&self, edit: &LogEdit, is_renewed: &[bool], provenance: Provenance) -> Result<Layer> {
        let mut parts = LayerParts::default();
        (parts.header.end_slot, parts.header.provenance) = (self.slots(), provenance);
        (parts.header.documents, parts.header.total_length) = (self.documents(), self.total_length());

        let mut keys: Vec<Key> = self.layers.iter().flat_map(Layer::keys).collect();
        keys.sort_unstable();
        keys.dedup();
        let mut postings = Vec::new();
        for key in keys {
            postings.clear();
            self.gather(key, is_renewed, &mut postings);
            if key == Listing::Proven.key() {
                postings = self.proven_at(&postings, Timestamp::from_millis(provenance.built_at));
            }
            parts.add_list(key, &postings, 0)?;
        }

        for (slot, &is_renewed) in (0..).zip(is_renewed) {
            let mut details = self.details(slot);
            let edited = std::mem::take(&mut details.edited);
            let mut facts = details.into_facts(self);
            for fact in facts.iter_mut().filter(|_| !is_renewed) {
                fact.location.offset = edit.moved(fact.location.offset);
            }
            let place = RowDetails::new(facts, edited).write(0, &mut parts.details)?;
            parts.rows.push(self.row(slot).unwrap_or_default().with_details(place));
        }
        Layer::assemble(parts)
    }

    /// The postings of a key that still hold, in order of slot.
    fn gather(&self, key: Key, is_renewed: &[bool], postings: &mut Vec<Posting>) {
        let mut holding = 0;
        for (level, layer) in self.layers.iter().enumerate() {
            let list = layer.postings(key);
            // Only terms of a text are withdrawn, and those of a judged prompt outlast a summary.
            if list.counts.withdrawn > 0 {
                postings.retain(|posting| !layer.has_terms_of(posting.slot));
            }
            if level + 1 == self.layers.len() {
                postings.retain(|posting| is_renewed.get(posting.slot as usize) == Some(&false));
            }
            holding += usize::from(list.counts.postings > 0);
            list.iter().for_each(|posting| postings.push(posting));
        }
        if holding > 1 || key == Listing::Proven.key() {
            postings.sort_by_key(|posting| posting.slot);
            postings.dedup_by_key(|posting| posting.slot);
        }
    }

    /// The listing of proven notes as a new layer would have it, since their salience has fallen meanwhile.
    fn proven_at(&self, filed: &[Posting], now: Timestamp) -> Vec<Posting> {
        let renewed = |slot: Slot| match build::listing(&self.state(slot)?, &self.row(slot)?, now)? {
            (Listing::Proven, salience) => Some(Posting { slot, count: salience, length: 0 }),
            _ => None,
        };
        let mut postings: Vec<Posting> = filed.iter().filter_map(|posting| renewed(posting.slot)).collect();
        build::sort_by_salience(&mut postings, |slot| self.row(slot));
        postings
    }
}
