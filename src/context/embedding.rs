//! Embedding the texts of a log that have no vector yet.

use anyhow::{Context as _, Result};

use crate::base::id::MemoryId;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::recall::embedding::{Encoder, Vector};
use crate::recall::index::{ASKED_CHARS, Flag, Records, Row, Slot};
use crate::store::vectors::Vectors;
use crate::store::{MemoryLog, Snapshot};

/// Set in the key of a summary's vector, so that a memory is embedded again when it gets one.
const SUMMARISED: u64 = 1 << 62;
/// Vectors written at once. A choice: little is lost to a kill, and new memories are soon found.
const BATCH: usize = 32;
/// Texts of each kind that are embedded before the index gets its turn again. A choice.
const ROUND: usize = 500;

pub fn text_key(row: &Row) -> u64 {
    row.id().bits() | if row.is(Flag::Summarised) { SUMMARISED } else { 0 }
}

pub fn memory_of_text_key(key: u64) -> MemoryId {
    MemoryId::from_bits(key & !SUMMARISED)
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
            Self::JudgedPrompt => row.is(Flag::Asked).then(|| (slot, row.id().bits())),
        })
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
    let snapshot = log.snapshot(now, u64::MAX)?;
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
    let snapshot = log.snapshot(now, u64::MAX)?;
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
            vectors.mark_done(base)?;
        }
        embedded += missing.len();
    }
    Ok(embedded)
}

/// Drops the vectors of texts that are gone.
pub fn prune(log: &MemoryLog, now: Timestamp) -> Result<()> {
    let snapshot = log.snapshot(now, u64::MAX)?;
    for kind in EmbeddedText::ALL {
        let wanted: rustc_hash::FxHashSet<u64> =
            kind.wanted(snapshot.index.rows()).map(|(_, key)| key).collect();
        kind.vectors(log).retain(|key| wanted.contains(&key))?;
    }
    Ok(())
}
