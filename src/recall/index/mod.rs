//! The search index of one log: a stack of immutable layers.
//!
//! The base and a small delta are files, of which a query reads a few places; the records written since are built into a
//! last layer by the process that needs them. One builder makes all three, and every query gives the same
//! answer however the log is divided among them. Adding a memory is therefore only an append to the log,
//! and readers take no lock.

mod build;
mod details;
mod layer;
mod merge;
mod postings;
mod row;

use std::collections::BTreeSet;

pub use build::{ASKED_CHARS, LayerBuilder, Records, Words};
pub use details::RowDetails;
pub use layer::{Layer, LayerBytes, Provenance};
pub use merge::LogEdit;
pub use postings::{ListReader, Posting};
pub use row::{Flag, NO_SLOT, Row, Slot};

use super::terms::{Key, Space};
use crate::base::id::MemoryId;
use crate::memory::{Fact, MemoryState, SessionKey};

/// The memories that a briefing chooses from, and those whose markers a transcript is checked against.
#[derive(Clone, Copy)]
pub enum Listing {
    Profile,
    Pinned,
    /// In each layer, by falling salience when it was built, which a posting's `count` gives in thousandths.
    Proven,
    Forgotten,
    Rule,
    /// The notes and fixes from branches other than the trunk.
    LessonOfBranch,
}

impl Listing {
    pub fn key(self) -> Key {
        Key::numbered(Space::Listing, self as u64)
    }
}

#[derive(Default)]
pub struct Index {
    layers: Vec<Layer>,
}

impl Index {
    pub fn push(&mut self, layer: Layer) {
        self.layers.push(layer);
    }

    pub fn truncate(&mut self, layers: usize) {
        self.layers.truncate(layers);
    }

    /// From the base up.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// How many bytes of the log the layers cover.
    pub fn log_end(&self) -> u64 {
        self.layers.last().map_or(0, |layer| layer.header.provenance.log_end)
    }

    /// How many lines among those could not be read.
    pub fn damaged_lines(&self) -> u64 {
        self.layers.iter().map(|layer| layer.header.provenance.damaged).sum()
    }

    /// Reads every layer in full.
    pub fn is_intact(&self) -> bool {
        self.layers.iter().all(Layer::is_intact)
    }

    pub fn slots(&self) -> Slot {
        self.layers.last().map_or(0, |layer| layer.header.end_slot)
    }

    pub fn documents(&self) -> u32 {
        self.layers.last().map_or(0, |layer| layer.header.documents)
    }

    pub fn total_length(&self) -> u64 {
        self.layers.last().map_or(0, |layer| layer.header.total_length)
    }

    pub fn row(&self, slot: Slot) -> Option<Row> {
        self.layers.iter().rev().find_map(|layer| layer.row(slot))
    }

    /// Every memory that has text.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = (Slot, Row)> {
        self.with_text(0..self.slots())
    }

    /// Those of [`Self::rows`] that are new or have changed since the base was built.
    pub fn rows_above_base(&self) -> impl DoubleEndedIterator<Item = (Slot, Row)> {
        self.with_text(BTreeSet::from_iter(self.layers.iter().skip(1).flat_map(Layer::slots)).into_iter())
    }

    fn with_text(
        &self,
        slots: impl DoubleEndedIterator<Item = Slot>,
    ) -> impl DoubleEndedIterator<Item = (Slot, Row)> {
        slots.filter_map(|slot| Some((slot, self.row(slot)?))).filter(|(_, row)| row.is(Flag::HasText))
    }

    pub fn details(&self, slot: Slot) -> RowDetails {
        let bytes =
            self.layers.iter().rev().find_map(|layer| Some(layer.detail_bytes(layer.row(slot)?.details())));
        bytes.and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    /// All of a memory's facts, in folding order. A hook should not ask, since they may be very many.
    pub fn facts(&self, slot: Slot) -> Vec<Fact> {
        self.details(slot).into_facts(self)
    }

    pub fn state(&self, slot: Slot) -> Option<MemoryState> {
        self.details(slot).state()
    }

    /// Any id that a record names has a slot, even if the memory is forgotten.
    pub fn slot_of(&self, id: MemoryId) -> Option<Slot> {
        self.postings(Key::numbered(Space::Memory, id.bits())).next().map(|posting| posting.slot)
    }

    /// The memories that a session stored or was shown.
    pub fn session_slots(&self, session: SessionKey) -> Vec<Slot> {
        self.distinct_slots(Key::numbered(Space::Session, session.0))
    }

    /// The slots that were ever filed under a key. Whether they still belong there is for the caller to check.
    pub fn distinct_slots(&self, key: Key) -> Vec<Slot> {
        let mut slots: Vec<Slot> = self.postings(key).map(|posting| posting.slot).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// The postings of every layer, withdrawn or not.
    fn postings(&self, key: Key) -> impl Iterator<Item = Posting> {
        self.layers.iter().flat_map(move |layer| layer.postings(key).iter())
    }

    /// Whether a layer above `level` has taken back the terms that it gives a memory.
    pub fn withdraws(&self, level: usize, slot: Slot) -> bool {
        self.layers[level + 1..].iter().any(|above| above.has_terms_of(slot))
    }

    /// The memories whose present text has the key.
    pub fn holders(&self, key: Key) -> impl Iterator<Item = Slot> {
        self.layers.iter().enumerate().flat_map(move |(level, layer)| {
            let slots = layer.postings(key).iter().map(|posting| posting.slot);
            slots.filter(move |&slot| !self.withdraws(level, slot))
        })
    }

    /// How many [`Self::holders`] there are.
    pub fn frequency(&self, key: Key) -> u32 {
        self.layers.iter().fold(0, |sum, layer| sum.saturating_add_signed(layer.holders(key)))
    }

    /// How often the memory's present text has the key.
    pub fn count(&self, key: Key, slot: Slot) -> u16 {
        let layer = self.layers.iter().rev().find(|layer| layer.has_terms_of(slot));
        layer.and_then(|layer| layer.postings(key).reader().find(slot)).map_or(0, |posting| posting.count)
    }
}
