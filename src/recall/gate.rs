//! Deciding whether the best memories are good enough to show unasked. Usually they are not.

use super::index::Flag;
use super::terms::{self, Analyser};
use super::words::{self, Weight};
use super::{Corpus, Doc, Hit, Ranking, relevance};
use crate::base::id::MemoryId;

/// Ranked memories that the gate looks at.
pub const CANDIDATES: usize = 5;

/// What a prompt gives recall to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// Filler or a routine order, such as "commit and push".
    Nothing,
    /// A short question, such as "how do I deploy?". Only a note made on purpose can answer so little.
    Question,
    Subject,
}

impl Cue {
    pub fn of(prompt: &str) -> Self {
        let prompt = relevance::searched_part(prompt);
        let weights: Vec<Weight> =
            Analyser::default().distinct(&prompt).iter().map(|(_, word)| words::weight(word)).collect();
        let count = |weight| weights.iter().filter(|&&other| other == weight).count();
        if count(Weight::Subject) >= 2 || terms::identifiers(&prompt).next().is_some() {
            Self::Subject
        } else if count(Weight::Filler) < weights.len() && words::is_question(&prompt) {
            Self::Question
        } else {
            Self::Nothing
        }
    }
}

/// The memories worth showing, best first. `mid_work` says that the session has touched a file.
pub fn pass<'a>(corpus: Corpus<'_>, ranking: &'a Ranking, cue: Cue, mid_work: bool) -> Vec<&'a (Doc, Hit)> {
    let top = &ranking.hits[..ranking.hits.len().min(CANDIDATES)];
    let is_exchange = |doc| corpus.row(doc).is(Flag::Exchange);
    let convinces = |(doc, hit): &&(Doc, Hit)| {
        // In the middle of work a prompt leans on the conversation, so another session's turn must share files too.
        let caution = if mid_work && is_exchange(*doc) { 0.15 - 0.6 * hit.files } else { 0.0 };
        is_singled_out(hit) || margin(corpus, ranking, *doc, hit) >= caution
    };
    let convincing: Vec<MemoryId> =
        top.iter().filter(convinces).map(|&(doc, _)| corpus.row(doc).id()).collect();
    let is_vouched_for = |(doc, hit): &&(Doc, Hit)| {
        convincing.iter().any(|&id| id == corpus.row(*doc).id() || Some(id) == hit.drawn_from)
    };

    // Relative to the best, so that advice which failed once gets a second verdict if nothing else is known.
    // Notes rank above exchanges by their kind, so one that is not shown does not set the bar.
    let best = top
        .iter()
        .find(|hit| is_exchange(hit.0) || is_vouched_for(hit))
        .map_or(1.0, |(_, hit)| hit.rank_score.min(1.0));
    let is_close = |(_, hit): &&(Doc, Hit)| {
        hit.rank_score >= best * if hit.meaning.is_some() { 0.7 } else { 0.6 } && hit.outcomes.penalty() > 0.4
    };
    let fits_cue = |(doc, _): &&(Doc, Hit)| cue == Cue::Subject || !is_exchange(*doc);
    let passed: Vec<_> = top.iter().filter(is_vouched_for).filter(is_close).filter(fits_cue).collect();

    // A takeaway on the same subject says in a line what its exchange says in a page.
    let is_summed_up =
        |doc| passed.iter().any(|(_, hit)| hit.drawn_from == Some(corpus.row(doc).id()) && hit.words > 0.0);
    passed.iter().copied().filter(|(doc, _)| !is_summed_up(*doc)).collect()
}

/// Whether the part of an exchange that would be shown is itself about the prompt.
///
/// A long answer matches many prompts by common words scattered through it. Its excerpt must hold the
/// prompt's subject: in a store of a thousand, two words that few memories have, or several that more
/// have. Meaning counts as one.
pub fn bears_on_prompt(corpus: Corpus<'_>, excerpt: &str, ranking: &Ranking, hit: &Hit) -> bool {
    let mut shown = Vec::new();
    Analyser::default().terms(excerpt, |key, _| shown.push(key));
    let subject = ranking
        .terms
        .iter()
        .filter(|term| shown.contains(&term.key) && words::weight(&term.word) == Weight::Subject);
    let cosine = hit.meaning.unwrap_or(0.0);
    is_singled_out(hit)
        || cosine >= 0.6
        || subject.map(|term| term.rarity).sum::<f32>() + cosine >= (corpus.size().log10() / 2.0).min(1.5)
}

/// By a rare identifier, or by having worked for this very prompt.
fn is_singled_out(hit: &Hit) -> bool {
    hit.identifier.is_some() || hit.outcomes.worked - hit.outcomes.failed >= 1.0
}

/// How far a memory's match is above what chance gives in a store of this size.
fn margin(corpus: Corpus<'_>, ranking: &Ranking, doc: Doc, hit: &Hit) -> f32 {
    let coverage = relevance::coverage(corpus, &ranking.terms, doc, &corpus.row(doc));
    let magnitude = corpus.size().max(1.0).log10();
    match hit.meaning {
        Some(cosine) => cosine + coverage - (0.40 + 0.10 * magnitude),
        None => coverage - (0.15 + 0.06 * magnitude),
    }
}
