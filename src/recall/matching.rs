//! Finding the memories that score highest on some terms, without scoring the rest.
//!
//! Terms are taken rarest first. Once enough memories are found, the commonest terms together are worth less than the
//! last of them, so their long lists put no memory forward and are only asked about those that rarer terms did. A memory
//! is dropped as soon as the remaining terms could not lift it far enough. This is known as MaxScore, and is exact.

use super::Doc;
use super::index::{Cursor, Index, Posting, Slot};
use super::shortlist::Leaders;
use super::terms::Key;
use crate::memory::Scope;

/// Slots are scored a window at a time. The first is small, so that there is soon a score to beat.
const FIRST_WINDOW: Slot = 256;
const LARGEST_WINDOW: usize = 4_096;
/// Keeps rounding from putting a ceiling below the score itself.
const SLACK: f32 = 1.001;

pub trait Scoring {
    /// Whether the keys are those of a memory's present text, which a higher layer may withdraw.
    const IS_OF_TEXT: bool = true;

    /// What a posting adds to a memory's sum, which is at most its term's weight.
    fn gain(&self, weight: f32, posting: Posting) -> f32;

    /// The most that a memory can score with the terms that are left. With none left, it is its score.
    fn ceiling(&self, found: &Match, left: Terms) -> f32;
}

/// A memory, and what the terms so far have given it.
#[derive(Clone, Copy)]
pub struct Match {
    slot: Slot,
    pub sum: f32,
    pub terms: u16,
    /// As its postings give it.
    pub length: u16,
    /// What another matcher has made of it.
    pub boost: f32,
}

impl Match {
    fn new(slot: Slot) -> Self {
        Self { slot, sum: 0.0, terms: 0, length: 0, boost: 1.0 }
    }

    fn add(&mut self, gain: f32, posting: Posting) {
        self.sum += gain;
        (self.terms, self.length) = (self.terms.saturating_add(1), posting.length);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub weight: f32,
    pub count: u16,
}

pub struct Matcher<'a, S> {
    pub scoring: S,
    layers: Vec<LayerLists<'a>>,
}

/// The terms that one layer has, heaviest first.
struct LayerLists<'a> {
    scope: Scope,
    index: &'a Index,
    level: usize,
    lists: Vec<WeightedList<'a>>,
}

struct WeightedList<'a> {
    cursor: Cursor<'a>,
    weight: f32,
    /// This term and those after it.
    left: Terms,
}

impl<'a, S: Scoring> Matcher<'a, S> {
    pub fn new(indexes: &[(Scope, &'a Index)], mut terms: Vec<(Key, f32)>, scoring: S) -> Self {
        // Every sum is taken in this order, so that not even its rounding depends on the layers.
        terms.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut layers = Vec::new();
        for &(scope, index) in indexes {
            for (level, layer) in index.layers().iter().enumerate() {
                let (mut lists, mut left) = (Vec::new(), Terms::default());
                for &(key, weight) in terms.iter().rev() {
                    let postings = layer.postings(key);
                    if postings.counts.postings > 0 {
                        left = Terms {
                            weight: left.weight + weight * SLACK,
                            count: left.count.saturating_add(1),
                        };
                        lists.push(WeightedList { cursor: postings.cursor(), weight, left });
                    }
                }
                lists.reverse();
                layers.push(LayerLists { scope, index, level, lists });
            }
        }
        Self { scoring, layers }
    }

    /// What all the terms give one memory.
    pub fn sum(&mut self, doc: Doc) -> f32 {
        let has_it = |layer: &&mut LayerLists<'_>| {
            layer.scope == doc.scope && layer.index.layers()[layer.level].has_terms_of(doc.slot)
        };
        let mut sum = 0.0;
        for list in self.layers.iter_mut().rfind(has_it).into_iter().flat_map(|layer| &mut layer.lists) {
            if let Some(posting) = list.cursor.find(doc.slot) {
                sum += self.scoring.gain(list.weight, posting);
            }
        }
        sum
    }

    /// Offers every memory that could be among the leaders.
    pub fn search(&mut self, leaders: &mut Leaders) {
        let mut window = Window::new();
        for layer in &mut self.layers {
            window.rewind();
            loop {
                let can_lead = |list: &WeightedList<'_>| {
                    self.scoring.ceiling(&Match::new(0), list.left) >= leaders.floor()
                };
                let leading = layer.lists.partition_point(can_lead);
                if !window.advance(&mut layer.lists[..leading], &self.scoring) {
                    break;
                }
                layer.finish(leading, &mut window.matches, &self.scoring, leaders);
            }
        }
    }

    /// As [`Self::search`], among the memories that `other` matches, each boosted by its sum there.
    /// Both must have been made for the same indexes.
    pub fn search_among<T: Scoring>(
        &mut self,
        other: &mut Matcher<'_, T>,
        boost: impl Fn(f32) -> f32,
        leaders: &mut Leaders,
    ) {
        let mut window = Window::new();
        for (layer, others) in self.layers.iter_mut().zip(&mut other.layers) {
            window.rewind();
            while window.advance(&mut others.lists, &other.scoring) {
                for found in &mut window.matches {
                    *found = Match { boost: boost(found.sum), ..Match::new(found.slot) };
                }
                layer.finish(0, &mut window.matches, &self.scoring, leaders);
            }
        }
    }
}

impl LayerLists<'_> {
    /// Adds the terms from `first` on to the matches that can still make it, and offers those.
    fn finish<S: Scoring>(
        &mut self,
        first: usize,
        matches: &mut Vec<Match>,
        scoring: &S,
        leaders: &mut Leaders,
    ) {
        let floor = leaders.floor();
        for list in &mut self.lists[first..] {
            matches.retain_mut(|found| {
                let can_lead = scoring.ceiling(found, list.left) >= floor;
                if can_lead && let Some(posting) = list.cursor.find(found.slot) {
                    found.add(scoring.gain(list.weight, posting), posting);
                }
                can_lead
            });
        }
        for found in matches {
            let score = scoring.ceiling(found, Terms::default());
            if score >= leaders.floor() && !(S::IS_OF_TEXT && self.index.withdraws(self.level, found.slot)) {
                leaders.offer(Doc { scope: self.scope, slot: found.slot }, score);
            }
        }
    }
}

/// A run of slots, and the matches among them.
struct Window {
    /// `None` after the last.
    start: Option<Slot>,
    size: Slot,
    /// In order of slot.
    matches: Vec<Match>,
    /// In the order in which they were found, with each slot's place there.
    unsorted: Vec<Match>,
    places: [u16; LARGEST_WINDOW],
}

impl Window {
    fn new() -> Self {
        let (matches, unsorted) = Default::default();
        Self { start: Some(0), size: FIRST_WINDOW, matches, unsorted, places: [0; LARGEST_WINDOW] }
    }

    fn rewind(&mut self) {
        self.start = Some(0);
    }

    /// Moves on to the next slots that some lists have, and sums those lists. False if there are none.
    fn advance(&mut self, lists: &mut [WeightedList<'_>], scoring: &impl Scoring) -> bool {
        let Some(from) = self.start else { return false };
        let firsts = lists.iter_mut().filter_map(|list| Some(list.cursor.from(from).first()?.slot));
        let Some(start) = firsts.min().map(|first| first.max(from)) else { return false };
        let mut is_found = [0u64; LARGEST_WINDOW / 64];
        self.unsorted.clear();
        for list in lists {
            let mut next = Some(start);
            while let Some(from) = next.take() {
                for &posting in list.cursor.from(from) {
                    let at = posting.slot.wrapping_sub(start) as usize;
                    // The second is true only of a garbled list, which must not be read for ever.
                    if at >= self.size as usize || posting.slot < from {
                        next = None;
                        break;
                    }
                    if is_found[at / 64] & 1 << (at % 64) == 0 {
                        is_found[at / 64] |= 1 << (at % 64);
                        self.places[at] = self.unsorted.len() as u16;
                        self.unsorted.push(Match::new(posting.slot));
                    }
                    self.unsorted[self.places[at] as usize].add(scoring.gain(list.weight, posting), posting);
                    next = posting.slot.checked_add(1);
                }
            }
        }
        self.matches.clear();
        for (word, mut bits) in is_found.into_iter().enumerate() {
            while bits != 0 {
                let at = word * 64 + bits.trailing_zeros() as usize;
                self.matches.push(self.unsorted[self.places[at] as usize]);
                bits &= bits - 1;
            }
        }
        self.start = start.checked_add(self.size);
        self.size = (2 * self.size).min(LARGEST_WINDOW as Slot);
        true
    }
}
