//! How close in meaning a prompt is to each memory, by the cached vectors.
//!
//! Memories are embedded in the background. Until a memory has its vector, or if the model cannot be read, it
//! is found by its words.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::base::id::MemoryId;
use crate::context::Memories;
use crate::context::embedding::{memory_of_key, text_key};
use crate::memory::Scope;
use crate::recall::Meaning;
use crate::recall::embedding::{Use, Vector};
use crate::recall::index::Row;
use crate::store::vectors::Vectors;

pub struct PromptMeaning {
    prompt: Vector,
    texts: [Vectors; 2],
    judged_prompts: Vectors,
    /// Each costs a read, and a memory is asked about again as the neighbour of others.
    cosines: RefCell<FxHashMap<(Scope, u64), Option<f32>>>,
}

impl PromptMeaning {
    /// `None` with no model, or a damaged one: recall then goes on by words.
    pub fn of(memories: &Memories<'_>, prompt: &str) -> Option<Self> {
        let (store, log) = (&memories.context.store, memories.project.memory_log());
        Some(Self {
            prompt: store.encoder(Use::Prompt).ok()??.embed(prompt).ok()?,
            texts: [&log, &store.global()].map(|log| Vectors::open(&log.text_vectors())),
            judged_prompts: Vectors::open(&log.prompt_vectors()),
            cosines: RefCell::default(),
        })
    }
}

impl Meaning for PromptMeaning {
    fn nearest(&self, scope: Scope, count: usize) -> Vec<MemoryId> {
        let nearest = self.texts[scope as usize].nearest(&self.prompt, count);
        self.cosines.borrow_mut().extend(nearest.iter().map(|&(key, cosine)| ((scope, key), Some(cosine))));
        nearest.into_iter().map(|(key, _)| memory_of_key(key)).collect()
    }

    fn cosine(&self, scope: Scope, row: &Row) -> Option<f32> {
        let (mut cosines, key) = (self.cosines.borrow_mut(), text_key(row));
        *cosines.entry((scope, key)).or_insert_with(|| self.texts[scope as usize].cosine(&self.prompt, key))
    }

    fn similar_prompts(&self, count: usize) -> Vec<(MemoryId, f32)> {
        let nearest = self.judged_prompts.nearest(&self.prompt, count);
        nearest.into_iter().map(|(key, cosine)| (memory_of_key(key), cosine)).collect()
    }
}
