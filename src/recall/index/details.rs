//! What the index knows of a memory beyond its row: its facts, and the files that it edited.
//!
//! Once a memory has many facts, the older ones move to an archive that hooks do not read, and a checkpoint stands in
//! for them. Using it then costs the same after twenty thousand uses as after twenty.

use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Index, Slot};
use crate::base::id::{MemoryId, RecordId};
use crate::base::time::Timestamp;
use crate::memory::{Checkpoint, Earned, Fact, MemoryState};
use crate::recall::terms::Key;

/// More facts than this are archived. A choice.
const MOST_FACTS: usize = 24;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowDetails {
    folded: Option<Box<Folded>>,
    /// Those after the checkpoint, in folding order.
    facts: Vec<Fact>,
    pub edited: Vec<Key>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Folded {
    checkpoint: Checkpoint,
    archives: Vec<Archive>,
}

/// Where a layer's details hold some of the facts that a checkpoint stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Archive {
    level: usize,
    facts: Range<usize>,
    /// What those facts earned, as [`PackedEarned`] in order of exchange.
    earned: Range<usize>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
struct PackedEarned {
    exchange: u64,
    halves: u8,
}

impl RowDetails {
    /// `facts` are all that the memory has, in folding order.
    pub(super) fn new(facts: Vec<Fact>, edited: Vec<Key>) -> Self {
        Self { folded: None, facts, edited }
    }

    pub fn state(&self) -> Option<MemoryState> {
        self.fold(|_| {})
    }

    fn fold(&self, note: impl FnMut(Earned)) -> Option<MemoryState> {
        match &self.folded {
            Some(folded) => Some(folded.checkpoint.resume(&self.facts, note)),
            None => MemoryState::fold(&self.facts, note),
        }
    }

    /// The facts that tie it to other memories.
    pub fn links(&self) -> impl Iterator<Item = &Fact> {
        let older = self.folded.iter().flat_map(|folded| &folded.checkpoint.links);
        older.chain(self.facts.iter().filter(|fact| fact.change.is_link()))
    }

    /// The time of its newest fact.
    pub fn latest(&self) -> Option<Timestamp> {
        self.facts.last().map(|fact| fact.at).max(self.folded.as_ref().map(|folded| folded.checkpoint.time()))
    }

    /// Takes new facts in. If they do not simply continue the checkpoint, that is given up.
    pub(super) fn add(&mut self, facts: &[Fact], below: &Index) {
        self.facts.extend(facts);
        if self.folded.as_ref().is_some_and(|folded| !folded.checkpoint.is_continued_by(facts)) {
            self.unfold(below);
        }
        Fact::arrange(&mut self.facts);
    }

    /// All the facts, in folding order.
    pub fn into_facts(mut self, index: &Index) -> Vec<Fact> {
        if self.folded.is_some() {
            self.unfold(index);
            Fact::arrange(&mut self.facts);
        }
        self.facts
    }

    fn unfold(&mut self, index: &Index) {
        let mut facts: Vec<Fact> = Vec::new();
        for archive in self.folded.take().into_iter().flat_map(|folded| folded.archives) {
            let bytes = index.archived(archive.level, archive.facts);
            facts.extend(postcard::from_bytes::<Vec<Fact>>(bytes).unwrap_or_default());
        }
        facts.append(&mut self.facts);
        self.facts = facts;
    }

    /// Appends it to the details of the layer at `level`, and says where it went.
    pub(super) fn write(mut self, level: usize, bytes: &mut Vec<u8>) -> Result<Range<usize>> {
        let earlier = self.folded.as_ref().map(|folded| &folded.checkpoint);
        if self.facts.len() > MOST_FACTS
            && let Some((checkpoint, count, mut earned)) = Checkpoint::among(earlier, &self.facts)
        {
            let start = bytes.len();
            postcard::to_io(&self.facts[..count], &mut *bytes)?;
            let middle = bytes.len();
            earned.sort_by_key(|earned| earned.exchange.bits());
            for Earned { exchange, halves } in earned {
                bytes.extend(PackedEarned { exchange: exchange.bits(), halves }.as_bytes());
            }
            let mut archives = self.folded.map(|folded| folded.archives).unwrap_or_default();
            archives.push(Archive { level, facts: start..middle, earned: middle..bytes.len() });
            self.folded = Some(Box::new(Folded { checkpoint, archives }));
            self.facts.drain(..count);
        }
        let start = bytes.len();
        postcard::to_io(&self, &mut *bytes)?;
        Ok(start..bytes.len())
    }
}

impl Index {
    /// What a memory earned on the prompts of some exchanges, in a fixed order.
    pub fn earned(&self, slot: Slot, exchanges: &[MemoryId]) -> Vec<Earned> {
        let (details, mut found) = (self.details(slot), Vec::new());
        details.fold(|earned| found.extend(exchanges.contains(&earned.exchange).then_some(earned)));
        for archive in details.folded.into_iter().flat_map(|folded| folded.archives) {
            let table = self.archived(archive.level, archive.earned);
            let table = <[PackedEarned]>::ref_from_bytes(table).unwrap_or_default();
            for &exchange in exchanges {
                let start = table.partition_point(|earned| earned.exchange < exchange.bits());
                let same = table[start..].iter().take_while(|earned| earned.exchange == exchange.bits());
                found.extend(same.map(|earned| Earned { exchange, halves: earned.halves }));
            }
        }
        found.sort();
        found
    }

    /// Whether the agent has given the memory its verdict for that turn.
    pub fn is_judged(&self, slot: Slot, turn: &RecordId) -> bool {
        let mut details = self.details(slot);
        if details.folded.as_ref().is_some_and(|folded| folded.checkpoint.may_have_judged(turn)) {
            details.unfold(self);
        }
        details.facts.iter().any(|fact| fact.change.judges(turn))
    }

    fn archived(&self, level: usize, range: Range<usize>) -> &[u8] {
        self.layers.get(level).map(|layer| layer.detail_bytes(range)).unwrap_or_default()
    }
}
