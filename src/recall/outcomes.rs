//! Weighing past verdicts by how like this prompt was the one that each was earned on.
//!
//! A memory's overall score stays out of the ranking: advice that worked for one question would
//! otherwise crowd out the answers to all others. In a simulation of noisy verdicts, the rule here put good
//! advice above bad for 88% of questions, against 47% for a Wilson bound and 3% with verdicts ignored.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::index::{Flag, Posting};
use super::matching::{Found, Matcher, Scoring, Terms};
use super::relevance::Term;
use super::terms::{Key, Space};
use super::{Corpus, Doc, Meaning, shortlist};
use crate::base::id::MemoryId;
use crate::memory::{Earned, FactKind, Scope};

/// Past prompts that are compared in full.
const PROMPTS: usize = 32;
/// Between these similarities of words, a verdict's weight rises from nothing to full. From the simulation.
const BY_WORDS: (f32, f32) = (0.3, 0.7);
/// The same for the cosine of two prompts' vectors. Of pairs from different coding sessions, 0.9% reach 0.5.
const BY_MEANING: (f32, f32) = (0.5, 0.8);
/// From the simulation: the successes, and as many failures, that every memory is taken to start with, and
/// how steeply more of either then counts.
const PRIOR: f32 = 2.0;
const FAILURE_EXPONENT: i32 = 3;
const SUCCESS_BONUS: f32 = 2.0;

/// A memory's verdicts on prompts like this one, each weighed from 0 to 1. A partial one is half of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct WeighedVerdicts {
    pub worked: f32,
    pub failed: f32,
}

impl WeighedVerdicts {
    /// From 0 to 2, and 1 with no verdicts.
    fn utility(self) -> f32 {
        2.0 * (self.worked + PRIOR) / (self.worked + self.failed + 2.0 * PRIOR)
    }

    /// What failures leave of a memory's relevance: about half after one, under a third after two.
    pub fn penalty(self) -> f32 {
        self.utility().min(1.0).powi(FAILURE_EXPONENT)
    }

    pub fn weigh(self, relevance: f32) -> f32 {
        relevance * self.penalty() + SUCCESS_BONUS * (self.utility() - 1.0).max(0.0)
    }
}

/// The tally of every memory that has a verdict on a prompt like this one.
pub fn tallies(
    corpus: Corpus<'_>,
    terms: &[Term],
    meaning: Option<&dyn Meaning>,
) -> Vec<(Doc, WeighedVerdicts)> {
    let by_words = similar_by_words(corpus, terms, PROMPTS);
    let by_meaning = meaning.map(|meaning| meaning.similar_prompts(PROMPTS)).unwrap_or_default();
    let mut weights: FxHashMap<MemoryId, f32> = FxHashMap::default();
    for (similar, (low, high)) in [(by_words, BY_WORDS), (by_meaning, BY_MEANING)] {
        for (exchange, similarity) in similar {
            let weight = ((similarity - low) / (high - low)).min(1.0);
            if weight > weights.get(&exchange).copied().unwrap_or(0.0) {
                weights.insert(exchange, weight);
            }
        }
    }
    let mut exchanges_of: BTreeMap<Doc, Vec<MemoryId>> = BTreeMap::new();
    for &exchange in weights.keys() {
        for doc in judged_on(corpus, exchange) {
            exchanges_of.entry(doc).or_default().push(exchange);
        }
    }
    let tally = |(doc, exchanges): (Doc, Vec<MemoryId>)| {
        let mut tally = WeighedVerdicts::default();
        for Earned { exchange, halves } in corpus.index(doc.scope).earned(doc.slot, &exchanges) {
            let success = f32::from(halves) / 2.0;
            tally.worked += weights[&exchange] * success;
            tally.failed += weights[&exchange] * (1.0 - success);
        }
        (doc, tally)
    };
    exchanges_of.into_iter().map(tally).collect()
}

/// The memories that earned a verdict on an exchange's prompt, in either log.
fn judged_on(corpus: Corpus<'_>, exchange: MemoryId) -> BTreeSet<Doc> {
    let mut docs = BTreeSet::new();
    for (scope, index) in corpus.indexes() {
        let Some(slot) = index.slot_of(exchange) else { continue };
        for fact in index.details(slot).links() {
            if let FactKind::Tested { memory } | FactKind::Taught { takeaway: memory } = fact.change {
                docs.extend(index.slot_of(memory).map(|slot| Doc { scope, slot }));
            }
        }
    }
    docs
}

/// The past prompts that are most like this one, with their cosines.
pub(super) fn similar_by_words(corpus: Corpus<'_>, terms: &[Term], count: usize) -> Vec<(MemoryId, f32)> {
    let weight = |term: &Term| (Key::numbered(Space::Asked, term.key.0), term.rarity.powi(2));
    let weights: Vec<_> = terms.iter().map(weight).collect();
    let norm: f32 = weights.iter().map(|(_, weight)| weight).sum();
    let cosine = PromptCosine { norm, mean: norm / terms.len() as f32 };
    let mut prompts = Matcher::new(&[(Scope::Project, corpus.project)], weights, cosine);
    let nearest = shortlist::search(
        corpus,
        count,
        |row| row.is(Flag::HasText),
        |leaders| {
            leaders.require_above(BY_WORDS.0);
            prompts.search(leaders);
        },
    );
    nearest.into_iter().map(|(doc, cosine)| (corpus.row(doc).id(), cosine)).collect()
}

/// The cosine of this prompt's terms and a past prompt's, each term weighted by its rarity.
///
/// A past prompt's other terms are taken to be as rare as this prompt's are on average, which saves
/// looking each of them up.
struct PromptCosine {
    norm: f32,
    mean: f32,
}

impl Scoring for PromptCosine {
    const IS_OF_TEXT: bool = false;
    /// A prompt's length alone rules most of them out.
    const UNREAD_SHARE: f32 = 1.0;

    fn gain(&self, weight: f32, _: Posting) -> f32 {
        weight
    }

    fn ceiling(&self, found: Found, left: Terms) -> f32 {
        let dot = found.sum + left.weight;
        let others = found.length.saturating_sub(found.terms).saturating_sub(left.count);
        dot / (self.norm * (dot + f32::from(others) * self.mean)).sqrt()
    }
}
