//! Deciding whether the best memories are good enough to show unasked. Usually they are not.
//!
//! A prompt needs a subject: two words beyond filler, or an identifier. A memory must cover more of it than
//! chance gives in a store of that size, and be near the best. Then the moment decides:
//!
//! - A note that someone chose to store, a proven note or a strongly matching fix may come with any prompt.
//! - One past turn or takeaway may come with the first two requests, or with a question about the past or a
//!   plain "why" or "how", if its own words match strongly.
//! - Later, a past turn must be from this branch and share a rare identifier, or be closely repeated.
//! - An order such as "commit and push" gets no past turn, takeaway or commit.
//!
//! Age does not silence a strong match. A session is not shown its own turns until it has been compacted.

use super::index::Flag;
use super::situation::{Act, Cue, Situation};
use super::terms;
use super::words::{self, WordClass};
use super::{Corpus, Doc, Hit, Ranking, relevance};
use crate::base::id::MemoryId;
use crate::memory::Kind;

/// Ranked memories that the gate looks at.
const CANDIDATES: usize = 5;
/// How far above the bar a strong match is, in its own words. Tuned on the judged prompts.
const STRONG: f32 = 0.05;
/// The same for a match that is worth breaking into the middle of a session.
const COMPELLING: f32 = 0.45;
/// A cosine that is a strong match by itself. Of pairs of prompts from different coding sessions, 0.02% reach it.
const STRONG_COSINE: f32 = 0.7;
/// A lesson is also a strong match if it has worked for a prompt that is this much like the present one.
const TRIED: f32 = 0.7;
/// Tuned on the decisions: what a memory needs if the prompt names something that few sessions have spoken of.
const NAMED_SESSIONS: usize = 2;
const NAMED_SHARE_OF_BAR: f32 = 0.5;
/// A weak match must have this much of the prompt's subject to be the discussion behind it.
const DISCUSSION_SHARED: f32 = 2.5;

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

/// How a memory may be shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leave {
    /// A lesson: someone chose to store it, or it has been tried.
    Always,
    /// A turn, what the agent drew from one, or a commit. A prompt gets one such memory at most.
    Once,
    /// A turn that is too weak a match to show, unless it led to a decision.
    IfDecided,
}

/// The memories worth showing, best first.
pub fn pass<'a>(
    corpus: Corpus<'_>,
    ranking: &'a Ranking,
    situation: Situation,
) -> Vec<(Doc, &'a Hit, Leave)> {
    let top = &ranking.hits[..ranking.hits.len().min(CANDIDATES)];
    let is_exchange = |doc| corpus.row(doc).is(Flag::Exchange);
    let mut above_bar: Vec<MemoryId> = Vec::new();
    for (doc, hit) in top {
        let is_work = is_exchange(*doc) || corpus.row(*doc).is(Flag::Commit);
        let is_aside = situation.mid_work && is_work && situation.act != Act::AsksAboutThePast;
        let rise = if is_aside { MID_WORK_RISE - SHARED_FILES_RELIEF * hit.files } else { 0.0 };
        if is_singled_out(hit)
            || margin(corpus, ranking, *doc, hit) >= rise
            || is_work && !situation.mid_work && is_named(corpus, ranking, *doc)
        {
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
    let mut passed = Vec::new();
    for (doc, hit) in top.iter().filter(qualifies) {
        let share = if hit.meaning.is_some() { CLOSE_WITH_MEANING } else { CLOSE_BY_WORDS };
        if hit.rank_score >= best * share
            && hit.outcomes.penalty() > LEAST_PENALTY
            && let Some(leave) = leave(corpus, ranking, *doc, hit, situation)
        {
            passed.push((*doc, hit, leave));
        }
    }

    // A takeaway on the same subject says in a line what its exchange says in a page.
    let summed_up: Vec<MemoryId> = passed
        .iter()
        .filter(|(_, hit, _)| hit.words > 0.0)
        .filter_map(|(_, hit, _)| hit.drawn_from)
        .collect();
    passed.retain(|(doc, ..)| !summed_up.contains(&corpus.row(*doc).id()));
    passed
}

/// For a memory that is above the bar.
fn leave(corpus: Corpus<'_>, ranking: &Ranking, doc: Doc, hit: &Hit, situation: Situation) -> Option<Leave> {
    let (row, state) = (corpus.row(doc), corpus.state(doc)?);
    let is_exchange = state.kind == Kind::Exchange;
    // A takeaway cannot borrow this from its exchange, since it is often about the next message instead.
    let own_margin = relevance::coverage(corpus, &ranking.terms, doc) - bar_by_words(corpus);
    let is_strong =
        own_margin >= STRONG || hit.meaning >= Some(STRONG_COSINE) || !is_exchange && is_tried(hit);
    // A fix has its own moment, and its commands and paths are in many prompts.
    if state.kind == Kind::Fix {
        return (is_strong || situation.act == Act::AsksAboutThePast).then_some(Leave::Always);
    }
    if state.is_chosen && !row.is(Flag::Commit) || state.is_kept() || state.is_proven() && !is_exchange {
        return (is_strong || is_singled_out(hit) || row.is_active(situation.now)).then_some(Leave::Always);
    }
    match situation.act {
        Act::Ships => return None,
        Act::AsksAboutThePast => return Some(Leave::Once),
        _ if is_exchange && situation.cue != Cue::Subject => return None,
        _ if row.is(Flag::Commit) => return Some(Leave::Once),
        _ => {}
    }

    // A pasted log is full of rare identifiers, so one counts only where the prompt is largely about it.
    let is_named = hit.identifier.is_some() && (own_margin >= 0.0 || situation.act == Act::AsksPlainly);
    let is_welcome = situation.is_early() || situation.act == Act::AsksPlainly;
    let is_compelling = own_margin >= COMPELLING && (situation.act == Act::Asks || !is_exchange);
    let is_on_branch =
        situation.branch.is_some_and(|branch| corpus.index(doc.scope).count(branch, doc.slot) > 0);
    let is_this_work = is_exchange && is_on_branch && hit.identifier.is_some();
    if is_welcome && (is_strong || is_named) || is_compelling || is_this_work {
        return Some(Leave::Once);
    }
    let is_discussed = relevance::shared(corpus, &ranking.terms, doc) >= DISCUSSION_SHARED;
    (is_exchange && situation.is_first() && is_discussed).then_some(Leave::IfDecided)
}

/// Whether the prompt names something from the code, such as `merge_tags`, of which only this memory's session
/// and one other have spoken. A report and the discussion behind it may have little else in common.
fn is_named(corpus: Corpus<'_>, ranking: &Ranking, doc: Doc) -> bool {
    let origin =
        |doc: Doc| corpus.row(doc).session().map_or(corpus.row(doc).id().bits(), |session| session.0);
    let picks_it_out = |term: &relevance::Term| {
        let mut origins = Vec::new();
        for origin in corpus.holders(term.key).map(origin) {
            if !origins.contains(&origin) {
                origins.push(origin);
            }
            if origins.len() > NAMED_SESSIONS {
                return false;
            }
        }
        origins.contains(&origin(doc))
    };
    ranking.terms.iter().filter(|term| term.is_name).any(picks_it_out)
        && relevance::coverage(corpus, &ranking.terms, doc) >= NAMED_SHARE_OF_BAR * bar_by_words(corpus)
        && relevance::shared(corpus, &ranking.terms, doc) >= DISCUSSION_SHARED
}

/// Whether the part of an exchange that would be shown is itself about the prompt.
///
/// A long answer matches many prompts by common words scattered through it. Its excerpt must hold the
/// prompt's subject: in a store of a thousand, two words that few memories have, or several that more
/// have. Meaning counts as one.
pub fn bears_on_prompt(corpus: Corpus<'_>, excerpt: &str, ranking: &Ranking, hit: &Hit) -> bool {
    let mut shown = Vec::new();
    terms::each(excerpt, |key, _| shown.push(key));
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

fn is_tried(hit: &Hit) -> bool {
    hit.words > 0.0 && hit.outcomes.worked - hit.outcomes.failed >= TRIED
}

/// How far a memory's match is above what chance gives in a store of this size.
fn margin(corpus: Corpus<'_>, ranking: &Ranking, doc: Doc, hit: &Hit) -> f32 {
    let chance = bar(corpus, if hit.meaning.is_some() { BAR_WITH_MEANING } else { BAR_BY_WORDS });
    hit.meaning.unwrap_or(0.0) + relevance::coverage(corpus, &ranking.terms, doc) - chance
}

pub(super) fn bar_by_words(corpus: Corpus<'_>) -> f32 {
    bar(corpus, BAR_BY_WORDS)
}

fn bar(corpus: Corpus<'_>, (base, per_tenfold): (f32, f32)) -> f32 {
    base + per_tenfold * corpus.size().max(1.0).log10()
}
