//! Choosing the memories that a session starts with: rules, the profile, pins and proven notes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::index::{Flag, Listing};
use super::{Corpus, Doc};
use crate::base::time::Timestamp;
use crate::memory::{Kind, MemoryState, Status};

/// More of a profile than this could not be shown, and would take time to read.
const PROFILE: usize = 100;

/// Oldest first, so that of two that disagree the later has the last word.
pub fn rules(corpus: Corpus<'_>, now: Timestamp) -> Vec<Doc> {
    let mut rules = listed(corpus, Listing::Rule, now, |state| state.is_rule);
    rules.reverse();
    rules
}

pub fn pins(corpus: Corpus<'_>, now: Timestamp) -> Vec<Doc> {
    listed(corpus, Listing::Pinned, now, |state| {
        state.pinned && !state.is_rule && state.kind != Kind::Profile
    })
}

/// The most salient of the notes that a verdict has proven.
pub fn proven(corpus: Corpus<'_>, count: usize, now: Timestamp) -> Vec<Doc> {
    let mut best = BTreeSet::new();
    for (scope, index) in corpus.indexes() {
        for layer in index.layers() {
            for posting in layer.postings(Listing::Proven.key()).iter() {
                let doc = Doc { scope, slot: posting.slot };
                let row = corpus.row(doc);
                // Salience only falls with time, so nothing further down this layer's list can do better.
                if best.len() == count
                    && best.first().is_none_or(|&worst| (posting.count, row.seniority(), doc) < worst)
                {
                    break;
                }
                let is_proven =
                    |state: &MemoryState| state.kind == Kind::Note && state.is_proven() && !state.is_kept();
                if row.is_active(now)
                    && !row.is(Flag::BareCode)
                    && let Some(state) = corpus.state(doc).filter(is_proven)
                {
                    best.insert((row.salience(&state, now), row.seniority(), doc));
                    if best.len() > count {
                        best.pop_first();
                    }
                }
            }
        }
    }
    best.into_iter().rev().map(|(.., doc)| doc).collect()
}

pub fn profile(corpus: Corpus<'_>, now: Timestamp) -> Vec<Doc> {
    let mut docs =
        listed(corpus, Listing::Profile, now, |state| state.kind == Kind::Profile && !state.is_rule);
    let older = docs.split_off(PROFILE.min(docs.len()));
    docs.extend(older.into_iter().filter(|&doc| corpus.state(doc).is_some_and(|state| state.pinned)));
    docs
}

/// Newest first.
fn listed(
    corpus: Corpus<'_>,
    listing: Listing,
    now: Timestamp,
    belongs: impl Fn(&MemoryState) -> bool,
) -> Vec<Doc> {
    let filed = corpus.indexes().into_iter().flat_map(|(scope, index)| {
        index.distinct_slots(listing.key()).into_iter().map(move |slot| Doc { scope, slot })
    });
    let still_belongs = |&doc: &Doc| {
        corpus.state(doc).is_some_and(|state| state.status(now) == Status::Active && belongs(&state))
    };
    let mut docs: Vec<Doc> = filed.filter(still_belongs).collect();
    docs.sort_by_cached_key(|&doc| Reverse(corpus.row(doc).seniority()));
    docs
}
