//! Weighing past verdicts by how like this prompt was the one that each was earned on.
//!
//! A memory's overall score stays out of the ranking: advice that worked for one question would
//! otherwise crowd out the answers to all others. In a simulation of noisy verdicts, the rule here put good
//! advice above bad for 88% of questions, against 47% for a Wilson bound and 3% with verdicts ignored.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::index::Flag;
use super::relevance::Term;
use super::shortlist::Shortlist;
use super::terms::{Key, Space};
use super::{Corpus, Doc, Meaning};
use crate::base::id::MemoryId;
use crate::memory::{FactKind, Outcome, Scope};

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
) -> FxHashMap<Doc, WeighedVerdicts> {
    let by_words = similar_by_words(corpus, terms);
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
    let mut tallies = FxHashMap::default();
    for doc in weights.keys().flat_map(|&exchange| judged_on(corpus, exchange)) {
        tallies.entry(doc).or_insert_with(|| tally(corpus, doc, &weights));
    }
    tallies
}

fn tally(corpus: Corpus<'_>, doc: Doc, weights: &FxHashMap<MemoryId, f32>) -> WeighedVerdicts {
    let mut tally = WeighedVerdicts::default();
    for (outcome, exchange) in corpus.state(doc).map(|state| state.earned).unwrap_or_default() {
        let weight = weights.get(&exchange).copied().unwrap_or(0.0);
        let success = match outcome {
            Outcome::Worked => 1.0,
            Outcome::Partial => 0.5,
            Outcome::Failed | Outcome::Unknown => 0.0,
        };
        tally.worked += weight * success;
        tally.failed += weight * (1.0 - success);
    }
    tally
}

/// The memories that earned a verdict on an exchange's prompt, in either log.
fn judged_on(corpus: Corpus<'_>, exchange: MemoryId) -> impl Iterator<Item = Doc> {
    corpus.indexes().into_iter().flat_map(move |(scope, index)| {
        let facts = index.slot_of(exchange).map(|slot| index.details(slot).facts).unwrap_or_default();
        facts.into_iter().filter_map(move |fact| match fact.change {
            FactKind::Tested { memory } | FactKind::Taught { takeaway: memory } => {
                Some(Doc { scope, slot: index.slot_of(memory)? })
            }
            _ => None,
        })
    })
}

/// The cosine of this prompt's terms and those of the most similar past prompts, each term weighted by its rarity.
///
/// A past prompt's other terms are taken to be as rare as this prompt's are on average, which saves
/// looking each of them up.
fn similar_by_words(corpus: Corpus<'_>, terms: &[Term]) -> Vec<(MemoryId, f32)> {
    let norm: f32 = terms.iter().map(|term| term.rarity.powi(2)).sum();
    let mean = norm / terms.len() as f32;
    // For each past prompt: the dot product, and how many of its terms this prompt lacks.
    let mut overlaps: FxHashMap<u32, (f32, u16)> = FxHashMap::default();
    let mut by_rarity: Vec<&Term> = terms.iter().collect();
    by_rarity.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
    let mut remaining = norm;
    for term in by_rarity {
        let weight = term.rarity.powi(2);
        // A prompt that shares only the commonest terms cannot be similar enough, so they add no new one.
        let can_start = remaining > BY_WORDS.0.powi(2) * norm;
        remaining -= weight;
        for posting in corpus.project.postings(Key::numbered(Space::Asked, term.key.0)) {
            let overlap = if can_start {
                Some(overlaps.entry(posting.slot).or_insert((0.0, posting.length)))
            } else {
                overlaps.get_mut(&{ posting.slot })
            };
            if let Some((dot, others)) = overlap {
                (*dot, *others) = (*dot + weight, others.saturating_sub(1));
            }
        }
    }
    let cosine = |&(dot, others): &(f32, u16)| dot / (norm * (dot + f32::from(others) * mean)).sqrt();
    let similar =
        overlaps.iter().map(|(&slot, overlap)| (Doc { scope: Scope::Project, slot }, cosine(overlap)));
    let similar = similar.filter(|&(_, cosine)| cosine > BY_WORDS.0);
    let nearest = Shortlist::new(corpus, PROMPTS, |row| row.is(Flag::HasText)).best_of(similar);
    nearest.into_iter().map(|doc| (corpus.row(doc).id(), cosine(&overlaps[&doc.slot]))).collect()
}
