//! Deciding whether the best memories are good enough to show unasked. Usually they are not.

use super::index::Flag;
use super::terms::{self, Analyser};
use super::words::{self, Weight};
use super::{Corpus, Doc, Hit, Ranking, relevance};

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
pub fn pass(corpus: Corpus<'_>, ranking: &Ranking, cue: Cue, mid_work: bool) -> Vec<Doc> {
    let top = &ranking.hits[..ranking.hits.len().min(CANDIDATES)];
    let is_exchange = |doc| corpus.row(doc).is(Flag::Exchange);
    let convinces = |(doc, hit): &(Doc, Hit)| {
        // In the middle of work a prompt leans on the conversation, so another session's turn must share files too.
        let caution = if mid_work && is_exchange(*doc) { 0.1 - 0.2 * hit.files } else { 0.0 };
        hit.identifier.is_some()
            || hit.outcomes.worked - hit.outcomes.failed >= 1.0
            || margin(corpus, ranking, *doc, hit) >= caution
    };
    let convincing: Vec<Doc> = top.iter().filter(|hit| convinces(hit)).map(|&(doc, _)| doc).collect();
    let is_vouched_for = |(doc, hit): &&(Doc, Hit)| {
        convincing.contains(doc)
            || hit
                .drawn_from
                .is_some_and(|exchange| convincing.iter().any(|&doc| corpus.row(doc).id() == exchange))
    };

    // Relative to the best, so that advice which failed once gets a second verdict if nothing else is known.
    let best = top.first().map_or(1.0, |(_, hit)| hit.rank_score.min(1.0));
    let is_close = |(_, hit): &&(Doc, Hit)| {
        hit.rank_score >= best * if hit.meaning.is_some() { 0.7 } else { 0.6 } && hit.outcomes.penalty() > 0.4
    };
    let fits_cue = |(doc, _): &&(Doc, Hit)| cue == Cue::Subject || !is_exchange(*doc);
    let passed: Vec<_> = top.iter().filter(is_vouched_for).filter(is_close).filter(fits_cue).collect();

    // A takeaway says in a line what its exchange says in a page.
    let is_summed_up = |doc| passed.iter().any(|(_, hit)| hit.drawn_from == Some(corpus.row(doc).id()));
    passed.iter().map(|&&(doc, _)| doc).filter(|&doc| !is_summed_up(doc)).collect()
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
