//! Embedding the texts of a log that have no vector yet.

use std::cell::LazyCell;

use anyhow::{Context as _, Result};
use rustc_hash::FxHashSet;

use crate::base::id::MemoryId;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::recall::embedding::{Encoder, Vector};
use crate::recall::index::{ASKED_CHARS, Flag, Index, Records, Row, Slot, Words};
use crate::store::vectors::Vectors;
use crate::store::{MemoryLog, Snapshot};

/// Set in the key of a summary's vector, so that a memory is embedded again when it gets one.
const SUMMARISED: u64 = 1 << 62;
/// The other bits that an id leaves free. They count a text's cuts, so that no vector outlives the words that it lost.
const CUT_BITS: [u32; 3] = [60, 61, 63];
/// Vectors written at once. A choice: little is lost to a kill, and new memories are soon found.
const BATCH: usize = 32;
/// Texts of each kind that are embedded before the index gets its turn again. A choice.
const ROUND: usize = 500;

pub fn text_key(row: &Row) -> u64 {
    prompt_key(row) | if row.is(Flag::Summarised) { SUMMARISED } else { 0 }
}

fn prompt_key(row: &Row) -> u64 {
    (0..)
        .zip(CUT_BITS)
        .fold(row.id().bits(), |key, (digit, bit)| key | u64::from(row.cuts >> digit & 1) << bit)
}

pub fn memory_of_key(key: u64) -> MemoryId {
    MemoryId::from_bits(key & ((1 << CUT_BITS[0]) - 1))
}

#[derive(Clone, Copy)]
enum EmbeddedText {
    Text,
    JudgedPrompt,
}

impl EmbeddedText {
    const ALL: [Self; 2] = [Self::Text, Self::JudgedPrompt];

    fn vectors(self, log: &MemoryLog) -> Vectors {
        Vectors::open(&match self {
            Self::Text => log.text_vectors(),
            Self::JudgedPrompt => log.prompt_vectors(),
        })
    }

    /// The vectors that some memories should have.
    fn wanted(self, rows: impl Iterator<Item = (Slot, Row)>) -> impl Iterator<Item = (Slot, u64)> {
        rows.filter_map(move |(slot, row)| match self {
            Self::Text => Some((slot, text_key(&row))),
            Self::JudgedPrompt => row.is(Flag::Asked).then(|| (slot, prompt_key(&row))),
        })
    }

    fn prune(self, vectors: &mut Vectors, index: &Index) -> Result<()> {
        let wanted = LazyCell::new(|| FxHashSet::from_iter(self.wanted(index.rows()).map(|(_, key)| key)));
        vectors.retain(|key| wanted.contains(&key))
    }

    fn embed(self, snapshot: &Snapshot, slot: Slot, encoder: &Encoder) -> Result<Vector> {
        let state = snapshot.index.state(slot).context("the index is damaged")?;
        let (content, summary) = snapshot.texts(&state)?;
        encoder.embed(match self {
            Self::Text => summary.as_deref().unwrap_or(&content.text),
            Self::JudgedPrompt => text::head(content.prompt(), ASKED_CHARS),
        })
    }
}

/// How many texts of a log have no vector yet.
pub fn backlog(log: &MemoryLog, now: Timestamp) -> Result<usize> {
    let snapshot = log.snapshot(now, u64::MAX, Words::Indexed)?;
    let missing = |kind: EmbeddedText| {
        let vectors = kind.vectors(log);
        kind.wanted(snapshot.index.rows()).filter(|&(_, key)| !vectors.contains(key)).count()
    };
    Ok(EmbeddedText::ALL.map(missing).iter().sum())
}

/// Embeds one round of texts, telling `advance` of each batch. Returns how many it embedded.
pub fn embed_some(
    log: &MemoryLog,
    now: Timestamp,
    encoder: &Encoder,
    advance: &dyn Fn(usize),
) -> Result<usize> {
    let snapshot = log.snapshot(now, u64::MAX, Words::Indexed)?;
    let mut embedded = 0;
    for kind in EmbeddedText::ALL {
        let mut vectors = kind.vectors(log);
        // Once the base of the index is done, a turn costs only a look at what has come since.
        let (index, base) =
            (&snapshot.index, snapshot.index.layers().first().map_or(0, |base| base.header.checksum));
        let is_base_done = vectors.is_done(base);
        let rows: &mut dyn Iterator<Item = _> =
            if is_base_done { &mut index.rows_above_base().rev() } else { &mut index.rows().rev() };
        let missing: Vec<_> =
            kind.wanted(rows).filter(|&(_, key)| !vectors.contains(key)).take(ROUND).collect();
        for batch in missing.chunks(BATCH) {
            let mut new = Vec::new();
            for &(slot, key) in batch {
                new.push((key, kind.embed(&snapshot, slot, encoder)?));
            }
            vectors.add(&new)?;
            advance(new.len());
        }
        if !is_base_done && missing.len() < ROUND {
            // A new base may follow a `forget` that found the caches locked.
            kind.prune(&mut vectors, index)?;
            vectors.mark_done(base)?;
        }
        embedded += missing.len();
    }
    Ok(embedded)
}

/// Drops the vectors of texts that are gone.
pub fn prune(log: &MemoryLog, now: Timestamp) -> Result<()> {
    let snapshot = log.snapshot(now, u64::MAX, Words::Indexed)?;
    EmbeddedText::ALL.into_iter().try_for_each(|kind| kind.prune(&mut kind.vectors(log), &snapshot.index))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_loses_a_quotation_needs_a_new_vector_of_the_same_memory() {
        let mut row = Row::default();
        let keys = FxHashSet::from_iter((0..8).map(|cuts| {
            row.cuts = cuts;
            text_key(&row)
        }));
        assert_eq!(keys.len(), 8);
        assert!(keys.into_iter().all(|key| memory_of_key(key | SUMMARISED) == row.id()));
    }
}
