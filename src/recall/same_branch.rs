//! What other sessions did on this branch.
//!
//! A first prompt such as "address the review comments" resembles nothing, and yet continues that work.

use super::index::{Flag, Row};
use super::relevance::{self, Term, WordScores};
use super::terms::{Key, Space};
use super::{Corpus, Doc, Query, shortlist};
use crate::base::text;
use crate::memory::{Kind, Memory};

const CANDIDATES: usize = 8;
/// A shorter answer only reports that something was done. Tuned on the judged prompts.
const TELLING_CHARS: usize = 200;

/// The memories of a branch that share any word with the prompt, routine ones included. The best is first.
pub fn ranked(corpus: Corpus<'_>, query: &Query<'_>, terms: &[Term], branch: &str) -> Vec<Doc> {
    let mut docs = corpus.holders(Key::new(Space::Branch, branch)).peekable();
    if docs.peek().is_none() {
        return Vec::new();
    }
    let scores = WordScores::of(corpus, terms);
    let matching = docs.map(|doc| (doc, scores.get(doc))).filter(|&(_, score)| score > 0.0);
    let scored = matching.map(|(doc, score)| (doc, score * relevance::discount(&corpus.row(doc), query.now)));
    let admits = |row: &Row| query.admits(row) && !row.is(Flag::Commit);
    shortlist::best_of(corpus, CANDIDATES, admits, scored.collect()).into_iter().map(|(doc, _)| doc).collect()
}

pub fn tells_of_the_work(memory: &Memory) -> bool {
    match memory.state.kind {
        Kind::Exchange => memory.summary.is_some() || text::length(memory.content.answer()) >= TELLING_CHARS,
        Kind::Note => !memory.state.is_rule && !memory.state.is_discredited,
        Kind::Fix | Kind::Profile => false,
    }
}
