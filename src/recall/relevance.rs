//! How well each memory's words and files match.

use std::cell::RefCell;

use super::corpus::idf;
use super::index::{Flag, Posting, Row};
use super::matching::{Found, Matcher, Scoring, Terms};
use super::shortlist::Leaders;
use super::terms::{self, Key, Space};
use super::words::{self, WordClass};
use super::{Corpus, Doc};
use crate::base::text;
use crate::base::time::Timestamp;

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
    let prompt = searched_part(prompt);
    let (terms, names) = (terms::distinct(&prompt).into_iter(), terms::names(&prompt));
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

/// The BM25 score of any memory.
pub struct WordScores<'a>(RefCell<Matcher<'a, Bm25>>);

struct Bm25 {
    slope: f32,
    /// What every memory scores before its words.
    head_start: f32,
}

impl Scoring for Bm25 {
    fn gain(&self, weight: f32, posting: Posting) -> f32 {
        let count = f32::from(posting.count);
        weight * count / (count + K1 * (1.0 - B) + self.slope * f32::from(posting.length))
    }

    fn ceiling(&self, found: Found, left: Terms) -> f32 {
        self.head_start + found.sum + left.weight
    }
}

/// Each term that a memory holds counts in full.
pub(super) struct Presence;

impl Scoring for Presence {
    fn gain(&self, weight: f32, _: Posting) -> f32 {
        weight
    }

    fn ceiling(&self, found: Found, left: Terms) -> f32 {
        found.sum + left.weight
    }
}

impl<'a> WordScores<'a> {
    pub fn of(corpus: Corpus<'a>, terms: &[Term]) -> Self {
        let weights = terms.iter().map(|term| (term.key, term.idf * (K1 + 1.0))).collect();
        let scoring = Bm25 { slope: K1 * B / corpus.mean_length(), head_start: 0.0 };
        Self(RefCell::new(Matcher::new(&corpus.indexes(), weights, scoring)))
    }

    pub fn get(&self, doc: Doc) -> f32 {
        self.0.borrow_mut().sum(doc)
    }

    pub fn search(&self, leaders: &mut Leaders) {
        self.0.borrow_mut().search(leaders);
    }

    /// Searches the memories that edited a touched file. `boost` is given a guess at [`FileOverlap::cosine`] that
    /// reads nothing of the memory.
    pub fn search_sharing(
        &self,
        files: &FileOverlap<'_>,
        head_start: f32,
        boost: impl Fn(f32) -> f32,
        leaders: &mut Leaders,
    ) {
        let mut words = self.0.borrow_mut();
        words.scoring.head_start = head_start;
        words.search_among(
            &mut files.dot_products.borrow_mut(),
            |dot| boost((dot / files.norm).min(1.0)),
            leaders,
        );
        words.scoring.head_start = 0.0;
    }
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
pub fn shared(corpus: Corpus<'_>, terms: &[Term], doc: Doc) -> f32 {
    subject_words(corpus, terms).sum(doc)
}

/// For [`shared`] of many memories.
pub(super) fn subject_words<'a, 't>(
    corpus: Corpus<'a>,
    terms: impl IntoIterator<Item = &'t Term>,
) -> Matcher<'a, Presence> {
    let subject = terms.into_iter().filter(|term| words::class(&term.word) == WordClass::Subject);
    Matcher::new(&corpus.indexes(), subject.map(|term| (term.key, term.rarity)).collect(), Presence)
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
pub struct FileOverlap<'a> {
    /// Gives a memory's dot product with that vector.
    dot_products: RefCell<Matcher<'a, Presence>>,
    norm: f32,
}

impl<'a> FileOverlap<'a> {
    pub fn of(corpus: Corpus<'a>, touched: &[String]) -> Self {
        let keys = touched.iter().map(|path| Key::new(Space::EditedFile, path));
        let weights: Vec<_> = keys.map(|key| (key, file_weight(corpus, key))).collect();
        let norm = weights.iter().map(|(_, weight)| weight).sum::<f32>().sqrt();
        Self { dot_products: RefCell::new(Matcher::new(&corpus.indexes(), weights, Presence)), norm }
    }

    pub fn cosine(&self, corpus: Corpus<'_>, doc: Doc) -> f32 {
        let dot = self.dot_products.borrow_mut().sum(doc);
        if dot == 0.0 {
            return 0.0;
        }
        let edited = corpus.index(doc.scope).details(doc.slot).edited;
        let norm: f32 = edited.iter().map(|&key| file_weight(corpus, key)).sum();
        (dot / self.norm / norm.sqrt()).min(1.0)
    }
}

fn file_weight(corpus: Corpus<'_>, file: Key) -> f32 {
    corpus.rarity(corpus.frequency(file)).powi(2)
}
