//! The project's memories and the global ones, as one collection with one set of statistics.

use super::index::{Flag, Index, Row, Slot, Words};
use super::terms::Key;
use crate::base::id::MemoryId;
use crate::memory::{MemoryState, Scope};

#[derive(Clone, Copy)]
pub struct Corpus<'a> {
    pub project: &'a Index,
    pub global: &'a Index,
}

/// A memory's place in a corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Doc {
    pub scope: Scope,
    pub slot: Slot,
}

impl<'a> Corpus<'a> {
    pub fn index(self, scope: Scope) -> &'a Index {
        match scope {
            Scope::Project => self.project,
            Scope::Global => self.global,
        }
    }

    pub fn indexes(self) -> [(Scope, &'a Index); 2] {
        [(Scope::Project, self.project), (Scope::Global, self.global)]
    }

    pub fn row(self, doc: Doc) -> Row {
        self.index(doc.scope).row(doc.slot).unwrap_or_default()
    }

    pub fn state(self, doc: Doc) -> Option<MemoryState> {
        self.index(doc.scope).state(doc.slot)
    }

    /// A verdict in one log may name an exchange in the other, so the one that has the text is preferred.
    pub fn find(self, id: MemoryId) -> Option<Doc> {
        self.indexes()
            .into_iter()
            .filter_map(|(scope, index)| Some(Doc { scope, slot: index.slot_of(id)? }))
            .find(|&doc| self.row(doc).is(Flag::HasText))
    }

    pub fn holders(self, key: Key) -> impl Iterator<Item = Doc> {
        self.indexes()
            .into_iter()
            .flat_map(move |(scope, index)| index.holders(key).map(move |slot| Doc { scope, slot }))
    }

    pub fn frequency(self, key: Key) -> u32 {
        self.project.frequency(key).saturating_add(self.global.frequency(key))
    }

    pub fn size(self) -> f32 {
        self.project.documents() as f32 + self.global.documents() as f32
    }

    pub fn mean_length(self) -> f32 {
        ((self.project.total_length() as f32 + self.global.total_length() as f32) / self.size().max(1.0))
            .max(1.0)
    }

    /// How rare a key is, from 0 to about 1, smoothed so that it means the same in a store of one memory.
    pub fn rarity(self, frequency: u32) -> f32 {
        const UNSEEN_MEMORIES: f32 = 20.0;
        debug_assert!(self.project.layers().iter().all(|layer| layer.words == Words::Indexed));
        idf(self.size() + UNSEEN_MEMORIES, frequency) / idf(self.size() + UNSEEN_MEMORIES, 1)
    }
}

/// BM25's inverse document frequency.
pub(super) fn idf(size: f32, frequency: u32) -> f32 {
    let frequency = (frequency as f32).min(size);
    (1.0 + (size - frequency + 0.5) / (frequency + 0.5)).ln()
}
