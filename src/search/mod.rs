//! Searching, listing and showing a project's memories.

pub mod conclusion;
pub mod diary;
pub mod item;
mod meaning;

use anyhow::{Result, ensure};

use crate::context::{Memories, indexing};
use crate::memory::Memory;
use crate::recall;
use crate::recall::index::Flag;
use crate::recall::terms::Key;
use crate::recall::{Hit, Meaning, Query, Ranking, Reach};
use meaning::PromptMeaning;

pub struct SearchResults {
    pub hits: Vec<(Memory, Hit)>,
    /// The query's terms with their weights, by which an excerpt is chosen.
    pub terms: Vec<(Key, f32)>,
    words: Vec<String>,
}

impl SearchResults {
    /// The query's words that a memory holds.
    pub fn matched_words(&self, memories: &Memories<'_>, memory: &Memory) -> Vec<String> {
        let index = memories.corpus().index(memory.scope);
        let slot = index.slot_of(memory.id());
        let held = self
            .terms
            .iter()
            .zip(&self.words)
            .filter(|((key, _), _)| slot.is_some_and(|slot| index.count(*key, slot) > 0));
        held.map(|(_, word)| word.clone()).collect()
    }
}

pub fn search(memories: &Memories<'_>, text: &str, reach: Reach, limit: usize) -> Result<SearchResults> {
    ensure!(!text.trim().is_empty(), "the query is blank");
    let ranking = rank(memories, &Query { text, touched: &[], reach, limit, now: memories.context.now });
    let terms = weighted_terms(&ranking);
    let hits =
        ranking.hits.into_iter().map(|(doc, hit)| Ok((memories.memory(doc)?, hit))).collect::<Result<_>>()?;
    Ok(SearchResults { hits, terms, words: ranking.terms.into_iter().map(|term| term.word).collect() })
}

pub fn rank(memories: &Memories<'_>, query: &Query<'_>) -> Ranking {
    let meaning = (memories.corpus().size() > 0.0).then(|| PromptMeaning::of(memories, query.text)).flatten();
    let ranking =
        recall::rank(memories.corpus(), query, meaning.as_ref().map(|meaning| meaning as &dyn Meaning));
    if meaning.is_some()
        && ranking
            .hits
            .iter()
            .any(|(doc, hit)| hit.meaning.is_none() && !memories.corpus().row(*doc).is(Flag::Shared))
    {
        indexing::request(memories.context, &memories.project.key);
    }
    ranking
}

pub fn weighted_terms(ranking: &Ranking) -> Vec<(Key, f32)> {
    ranking.terms.iter().map(|term| (term.key, term.rarity)).collect()
}
