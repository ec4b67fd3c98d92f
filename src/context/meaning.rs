//! Joining the embedding model and the cached vectors to the ranking.

use anyhow::Result;

use super::Memories;
use crate::base::id::MemoryId;
use crate::base::text;
use crate::memory::Scope;
use crate::recall::Meaning;
use crate::recall::embedding::{Encoder, Use, Vector};
use crate::recall::index::{ASKED_CHARS, Flag, Records, Row, Slot};
use crate::store::vectors::Vectors;
use crate::store::{MemoryLog, Snapshot};

/// Set in the key of a summary's vector, so that a memory is embedded again when it gets one.
const SUMMARISED: u64 = 1 << 62;
/// Vectors written at once: little is lost to a kill, and new memories are soon found.
const BATCH: usize = 32;

fn text_key(row: &Row) -> u64 {
    row.id().bits() | if row.is(Flag::Summarised) { SUMMARISED } else { 0 }
}

pub struct PromptMeaning {
    prompt: Vector,
    texts: [Vectors; 2],
    judged_prompts: Vectors,
}

impl PromptMeaning {
    /// `None` with no model, or a damaged one: recall then goes on by words.
    pub fn of(memories: &Memories<'_>, prompt: &str) -> Option<Self> {
        let (store, memory_log) = (&memories.context.store, memories.project.memory_log());
        Some(Self {
            prompt: store.encoder(Use::Prompt).ok()??.embed(prompt).ok()?,
            texts: [&memory_log, &store.global()].map(|memory_log| Vectors::open(&memory_log.text_vectors())),
            judged_prompts: Vectors::open(&memory_log.prompt_vectors()),
        })
    }
}

impl Meaning for PromptMeaning {
    fn nearest(&self, scope: Scope, count: usize) -> Vec<MemoryId> {
        let nearest = self.texts[scope as usize].nearest(&self.prompt, count);
        nearest.into_iter().map(|(key, _)| MemoryId::from_bits(key & !SUMMARISED)).collect()
    }

    fn cosine(&self, scope: Scope, row: &Row) -> Option<f32> {
        self.texts[scope as usize].cosine(&self.prompt, text_key(row))
    }

    fn similar_prompts(&self, count: usize) -> Vec<(MemoryId, f32)> {
        let nearest = self.judged_prompts.nearest(&self.prompt, count);
        nearest.into_iter().map(|(key, cosine)| (MemoryId::from_bits(key), cosine)).collect()
    }
}

#[derive(Clone, Copy)]
enum EmbeddedText {
    Text,
    JudgedPrompt,
}

impl EmbeddedText {
    const ALL: [Self; 2] = [Self::Text, Self::JudgedPrompt];

    fn vectors(self, memory_log: &MemoryLog) -> Vectors {
        Vectors::open(&match self {
            Self::Text => memory_log.text_vectors(),
            Self::JudgedPrompt => memory_log.prompt_vectors(),
        })
    }

    /// The vectors that should exist, newest first.
    fn wanted(self, snapshot: &Snapshot) -> impl Iterator<Item = (Slot, u64)> {
        snapshot.index.rows().rev().filter_map(move |(slot, row)| match self {
            Self::Text => Some((slot, text_key(&row))),
            Self::JudgedPrompt => row.is(Flag::Asked).then(|| (slot, row.id().bits())),
        })
    }

    fn embed(self, snapshot: &Snapshot, slot: Slot, encoder: &Encoder) -> Result<Vector> {
        let state = anyhow::Context::context(snapshot.index.state(slot), "the index is damaged")?;
        let (content, summary) = snapshot.texts(&state)?;
        encoder.embed(match self {
            Self::Text => summary.as_deref().unwrap_or(&content.text),
            Self::JudgedPrompt => text::head(content.prompt(), ASKED_CHARS),
        })
    }
}

/// How many texts of a log have no vector yet.
pub fn backlog(memory_log: &MemoryLog, snapshot: &Snapshot) -> usize {
    let missing = |part: EmbeddedText| {
        let vectors = part.vectors(memory_log);
        part.wanted(snapshot).filter(|&(_, key)| !vectors.contains(key)).count()
    };
    EmbeddedText::ALL.map(missing).iter().sum()
}

/// Embeds up to `most` texts of each part, telling `advance` of each batch. Returns how many it embedded.
pub fn embed_some(
    memory_log: &MemoryLog,
    snapshot: &Snapshot,
    encoder: &Encoder,
    most: usize,
    advance: &dyn Fn(usize),
) -> Result<usize> {
    let mut embedded = 0;
    for part in EmbeddedText::ALL {
        let mut vectors = part.vectors(memory_log);
        let missing: Vec<_> =
            part.wanted(snapshot).filter(|&(_, key)| !vectors.contains(key)).take(most).collect();
        for batch in missing.chunks(BATCH) {
            let batch = batch
                .iter()
                .map(|&(slot, key)| Ok((key, part.embed(snapshot, slot, encoder)?)))
                .collect::<Result<Vec<_>>>()?;
            vectors.add(&batch)?;
            advance(batch.len());
        }
        embedded += missing.len();
    }
    Ok(embedded)
}

/// Drops the vectors of texts that are gone.
pub fn prune(memory_log: &MemoryLog, snapshot: &Snapshot) -> Result<()> {
    EmbeddedText::ALL.into_iter().try_for_each(|part| {
        let wanted: rustc_hash::FxHashSet<u64> = part.wanted(snapshot).map(|(_, key)| key).collect();
        part.vectors(memory_log).retain(|key| wanted.contains(&key))
    })
}
