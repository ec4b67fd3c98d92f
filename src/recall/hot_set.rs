//! Choosing what a session starts with: the profile and the hot set.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::index::{Flag, Listing};
use super::{Corpus, Doc};
use crate::base::time::Timestamp;
use crate::memory::{Kind, MemoryState, Status, Tier};

/// The size to which established memories fill the hot set. Only the budget limits pins.
const HOT_SET: usize = 10;
/// More of a profile than this could not be shown, and would take time to read.
const PROFILE: usize = 100;

/// Every pinned memory, then the established ones that are most salient.
pub fn hot_set(corpus: Corpus<'_>, now: Timestamp) -> Vec<Doc> {
    let mut hot = listed(corpus, Listing::Pinned, now, |state| state.pinned && state.kind != Kind::Profile);
    let wanted = HOT_SET.saturating_sub(hot.len());

    let mut best = BTreeSet::new();
    for (scope, index) in corpus.indexes() {
        for layer in index.layers() {
            for posting in layer.postings(Listing::Established.key()).0 {
                let doc = Doc { scope, slot: posting.slot };
                let row = corpus.row(doc);
                // Salience only falls with time, so nothing further down this layer's list can do better.
                if best.len() == wanted
                    && best.first().is_none_or(|&worst| (posting.count, row.seniority(), doc) < worst)
                {
                    break;
                }
                let is_established = |state: &MemoryState| {
                    state.tier > Tier::Working && !state.pinned && state.kind != Kind::Profile
                };
                if row.is_active(now)
                    && !row.is(Flag::BareCode)
                    && let Some(state) = corpus.state(doc).filter(is_established)
                {
                    best.insert((
                        (state.salience(row.importance(), now) * 1_000.0).round() as u16,
                        row.seniority(),
                        doc,
                    ));
                    if best.len() > wanted {
                        best.pop_first();
                    }
                }
            }
        }
    }
    hot.extend(best.into_iter().rev().map(|(.., doc)| doc));
    hot
}

pub fn profile(corpus: Corpus<'_>, now: Timestamp) -> Vec<Doc> {
    let mut docs = listed(corpus, Listing::Profile, now, |state| state.kind == Kind::Profile);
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
