//! How well each memory's words and files match.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::corpus::idf;
use super::index::{Flag, Index, Row};
use super::shortlist::Shortlist;
use super::terms::{Analyser, Key, Space};
use super::words::{self, WordClass};
use super::{Corpus, Doc};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::Scope;

/// BM25's saturation and its weight of length, tuned on the retrieval sets.
const K1: f32 = 0.9;
const B: f32 = 0.4;
/// A prompt is searched by its start and its end, where people put the request around what they paste.
const QUERY_CHARS: usize = 4_000;
/// Tuned with the gate's bars: the length, in terms, at which one use of a term covers half of it, and how
/// much more a longer prompt asks for.
const HALF_COVER_LENGTH: f32 = 50.0;
const PROMPT_LENGTH_EXPONENT: f32 = 0.75;
/// A longer memory counts as this long, so that it can still pass the gate. A choice.
const LENGTH_CAP: u16 = 200;
/// Chosen after reading real injections, among which stale turns were common noise.
const HALF_LIFE_DAYS: f32 = 3.0;

pub struct Term {
    pub key: Key,
    pub word: String,
    pub rarity: f32,
    /// It is the whole of an identifier that has several parts.
    pub is_name: bool,
    idf: f32,
}

pub fn query_terms(corpus: Corpus<'_>, prompt: &str) -> Vec<Term> {
    let (prompt, mut analyser) = (searched_part(prompt), Analyser::default());
    let (terms, names) = (analyser.distinct(&prompt).into_iter(), analyser.names(&prompt));
    terms
        .map(|(key, word)| {
            let frequency = corpus.frequency(key);
            Term {
                key,
                word,
                rarity: corpus.rarity(frequency),
                is_name: names.contains(&key),
                idf: idf(corpus.size(), frequency),
            }
        })
        .collect()
}

/// Without the hosts of its links, which say where something is and not what.
pub fn searched_part(prompt: &str) -> String {
    let start = text::head(prompt, QUERY_CHARS / 2);
    let ends = [start, text::tail(&prompt[start.len()..], QUERY_CHARS / 2)].concat();
    ends.split_whitespace().map(without_host).collect::<Vec<_>>().join(" ")
}

fn without_host(word: &str) -> &str {
    let link = word.strip_prefix("https://").or_else(|| word.strip_prefix("http://"));
    match link.and_then(|link| link.split_once('/')) {
        Some((_, path)) if !path.is_empty() => path,
        _ => word,
    }
}

/// The BM25 score of every memory.
pub struct WordScores([Vec<f32>; 2]);

impl WordScores {
    pub fn of(corpus: Corpus<'_>, terms: &[Term]) -> Self {
        Self(corpus.indexes().map(|(_, index)| bm25(index, terms, corpus.mean_length())))
    }

    pub fn get(&self, doc: Doc) -> f32 {
        self.0[doc.scope as usize].get(doc.slot as usize).copied().unwrap_or(0.0)
    }

    /// Fills a shortlist. The blocks with the highest scores go first, so that most are never looked at again.
    pub fn offer_to(&self, shortlist: &mut Shortlist<'_, impl Fn(&Row) -> bool>) {
        const BLOCK: usize = 64;
        let mut blocks = Vec::new();
        for scope in [Scope::Project, Scope::Global] {
            for (at, scores) in self.0[scope as usize].chunks(BLOCK).enumerate() {
                let highest = scores.iter().map(|score| score.to_bits()).fold(0, u32::max);
                blocks.push((highest, scope, at * BLOCK));
            }
        }
        let mut blocks = BinaryHeap::from(blocks);
        while let Some((highest, scope, start)) = blocks.pop()
            && highest >= shortlist.floor
        {
            for (slot, &score) in self.0[scope as usize].iter().enumerate().skip(start).take(BLOCK) {
                shortlist.offer(Doc { scope, slot: slot as u32 }, score);
            }
        }
    }
}

fn bm25(index: &Index, terms: &[Term], mean_length: f32) -> Vec<f32> {
    // Written out, because a fresh page that is read before it is written faults twice.
    let mut scores = Vec::from_iter(std::iter::repeat_n(std::hint::black_box(0.0), index.slots() as usize));
    let (floor, slope) = (K1 * (1.0 - B), K1 * B / mean_length);
    for layer in index.layers() {
        for slot in layer.withdrawn() {
            if let Some(score) = scores.get_mut(slot as usize) {
                *score = 0.0;
            }
        }
        for term in terms {
            let weight = term.idf * (K1 + 1.0);
            for posting in layer.postings(term.key).0 {
                let count = f32::from(posting.count);
                if let Some(score) = scores.get_mut(posting.slot as usize) {
                    *score += weight * count / (count + floor + slope * f32::from(posting.length));
                }
            }
        }
    }
    scores
}

/// How much of the prompt a memory covers, on a scale that means the same in any store.
pub fn coverage(corpus: Corpus<'_>, terms: &[Term], doc: Doc) -> f32 {
    let saturation = f32::from(corpus.row(doc).length.min(LENGTH_CAP)) / HALF_COVER_LENGTH;
    let share = |term: &Term| match corpus.index(doc.scope).count(term.key, doc.slot) {
        0 => 0.0,
        count => term.rarity * f32::from(count) / (f32::from(count) + saturation),
    };
    let total: f32 = terms.iter().map(|term| term.rarity).sum();
    terms.iter().map(share).sum::<f32>() / total.powf(PROMPT_LENGTH_EXPONENT).max(f32::EPSILON)
}

/// The summed rarity of the prompt's subject words that a memory holds.
pub fn shared<'a>(corpus: Corpus<'_>, terms: impl IntoIterator<Item = &'a Term>, doc: Doc) -> f32 {
    let is_held = |term: &&Term| corpus.index(doc.scope).count(term.key, doc.slot) > 0;
    let held = terms.into_iter().filter(is_held);
    held.filter(|term| words::class(&term.word) == WordClass::Subject).map(|term| term.rarity).sum()
}

/// How much a match counts, at most 1, which is what a note made on purpose gets.
///
/// An exchange or a commit loses a third of that as the code moves on from where it left it. One that edited
/// nothing counts half, as tuned on the coding sessions.
pub fn discount(row: &Row, now: Timestamp) -> f32 {
    if !row.is(Flag::Exchange) && !row.is(Flag::Commit) {
        return 1.0;
    }
    let freshness = (-((now - row.created()).num_days().max(0) as f32) / HALF_LIFE_DAYS).exp2();
    let by_age = (2.0 + freshness) / 3.0;
    if row.is(Flag::EditedFiles) { by_age } else { by_age / 2.0 }
}

/// The files that a session has touched, as a vector over edited files.
pub struct FileOverlap {
    /// For each memory that edited one of them, its dot product with that vector.
    dot_products: FxHashMap<Doc, f32>,
    norm: f32,
}

impl FileOverlap {
    pub fn of(corpus: Corpus<'_>, touched: &[String]) -> Self {
        let mut dot_products = FxHashMap::default();
        let mut norm: f32 = 0.0;
        for key in touched.iter().map(|path| Key::new(Space::EditedFile, path)) {
            let weight = corpus.rarity(corpus.frequency(key)).powi(2);
            norm += weight;
            for doc in corpus.holders(key) {
                *dot_products.entry(doc).or_insert(0.0) += weight;
            }
        }
        Self { dot_products, norm: norm.sqrt() }
    }

    /// A guess at [`Self::cosine`] that reads nothing of the memory.
    pub fn estimates(&self) -> impl Iterator<Item = (Doc, f32)> {
        self.dot_products.iter().map(|(&doc, dot)| (doc, (dot / self.norm).min(1.0)))
    }

    pub fn cosine(&self, corpus: Corpus<'_>, doc: Doc) -> f32 {
        let Some(dot) = self.dot_products.get(&doc) else { return 0.0 };
        let edited = corpus.index(doc.scope).details(doc.slot).edited;
        let norm: f32 = edited.iter().map(|&key| corpus.rarity(corpus.frequency(key)).powi(2)).sum();
        (dot / self.norm / norm.sqrt()).min(1.0)
    }
}
