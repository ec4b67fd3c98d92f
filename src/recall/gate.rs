//! Deciding whether the best memories are good enough to show unasked. Usually they are not.

use super::index::Flag;
use super::terms::{self, Analyser};
use super::words::{self, WordClass};
use super::{Corpus, Doc, Hit, Ranking, relevance};
use crate::base::id::MemoryId;

/// Ranked memories that the gate looks at.
pub const CANDIDATES: usize = 5;

/// The match that a memory needs, and how much more for each tenfold of the store. On the retrieval sets, at
/// every size, these kept 89 to 99% of recall at five and let 2 to 8% of unrelated prompts through.
const BAR_BY_WORDS: (f32, f32) = (0.15, 0.06);
const BAR_WITH_MEANING: (f32, f32) = (0.40, 0.10);
/// The share of the best rank that another memory needs, tuned with the bars.
const CLOSE_BY_WORDS: f32 = 0.6;
const CLOSE_WITH_MEANING: f32 = 0.7;
/// In the middle of work a prompt leans on the conversation, so the bar for another session's turn rises
/// unless it shares files. Tuned on the coding sessions.
const MID_WORK_RISE: f32 = 0.15;
const SHARED_FILES_RELIEF: f32 = 0.6;
/// Chosen to lie between what one failure leaves and what two do.
const LEAST_PENALTY: f32 = 0.4;
/// What an excerpt needs, by meaning alone or with its rare words. Chosen by reading real injections.
const EXCERPT_COSINE: f32 = 0.6;
const EXCERPT_RARITY: f32 = 1.5;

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
        let classes: Vec<WordClass> =
            Analyser::default().distinct(&prompt).iter().map(|(_, word)| words::class(word)).collect();
        let count = |class| classes.iter().filter(|&&other| other == class).count();
        if count(WordClass::Subject) >= 2 || terms::identifiers(&prompt).next().is_some() {
            Self::Subject
        } else if count(WordClass::Filler) < classes.len() && words::is_question(&prompt) {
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
    let mut above_bar: Vec<MemoryId> = Vec::new();
    for (doc, hit) in top {
        let rise =
            if mid_work && is_exchange(*doc) { MID_WORK_RISE - SHARED_FILES_RELIEF * hit.files } else { 0.0 };
        if is_singled_out(hit) || margin(corpus, ranking, *doc, hit) >= rise {
            above_bar.push(corpus.row(*doc).id());
        }
    }
    let qualifies = |(doc, hit): &&(Doc, Hit)| {
        above_bar.iter().any(|&id| id == corpus.row(*doc).id() || Some(id) == hit.drawn_from)
    };

    // Relative to the best, so that advice which failed once gets a second verdict if nothing else is known.
    // Notes rank above exchanges by their kind, so one that is not shown does not set the bar.
    let best = top
        .iter()
        .find(|hit| is_exchange(hit.0) || qualifies(hit))
        .map_or(1.0, |(_, hit)| hit.rank_score.min(1.0));
    let is_close = |(_, hit): &&(Doc, Hit)| {
        let share = if hit.meaning.is_some() { CLOSE_WITH_MEANING } else { CLOSE_BY_WORDS };
        hit.rank_score >= best * share && hit.outcomes.penalty() > LEAST_PENALTY
    };
    let fits_cue = |(doc, _): &&(Doc, Hit)| cue == Cue::Subject || !is_exchange(*doc);
    let passed: Vec<_> = top.iter().filter(qualifies).filter(is_close).filter(fits_cue).collect();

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
    let rarity: f32 = ranking
        .terms
        .iter()
        .filter(|term| shown.contains(&term.key) && words::class(&term.word) == WordClass::Subject)
        .map(|term| term.rarity)
        .sum();
    let cosine = hit.meaning.unwrap_or(0.0);
    let needed = (corpus.size().log10() / 2.0).min(EXCERPT_RARITY);
    is_singled_out(hit) || cosine >= EXCERPT_COSINE || rarity + cosine >= needed
}

/// By a rare identifier, or by having worked for this very prompt.
fn is_singled_out(hit: &Hit) -> bool {
    hit.identifier.is_some() || hit.outcomes.worked - hit.outcomes.failed >= 1.0
}

/// How far a memory's match is above what chance gives in a store of this size.
fn margin(corpus: Corpus<'_>, ranking: &Ranking, doc: Doc, hit: &Hit) -> f32 {
    let coverage = relevance::coverage(corpus, &ranking.terms, doc);
    let (base, per_tenfold) = if hit.meaning.is_some() { BAR_WITH_MEANING } else { BAR_BY_WORDS };
    hit.meaning.unwrap_or(0.0) + coverage - (base + per_tenfold * corpus.size().max(1.0).log10())
}
