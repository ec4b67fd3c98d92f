//! Finding the memories that score highest on some terms, without scoring the rest.
//!
//! Once enough memories are found, the commonest terms together are worth less than the last of them. Their long lists
//! then put no memory forward, and are only asked about those that the rarer terms bring near enough. This is known as
//! MaxScore, and is exact.

use std::ops::Range;

use super::Doc;
use super::index::{Index, ListReader, Posting, Slot};
use super::shortlist::Leaders;
use super::terms::Key;
use crate::memory::Scope;

/// Slots are scored a window at a time. The first is small, so that there is soon a score to beat.
const FIRST_WINDOW: usize = 256;
const LARGEST_WINDOW: usize = 2_048;
/// Keeps rounding from putting a ceiling below the score itself.
const SLACK: f32 = 1.001;

pub trait Scoring {
    /// Whether the keys are those of a memory's present text, which a higher layer may withdraw.
    const IS_OF_TEXT: bool = true;
    /// Lists go unread while they alone could give at most this share of the score to beat. Anything up to 1 is exact,
    /// but asking a list about a memory costs as much as reading ten of its postings.
    const UNREAD_SHARE: f32 = 0.5;

    /// What a posting adds to a memory's sum, which is at most its term's weight.
    fn gain(&self, weight: f32, posting: Posting) -> f32;

    /// The most that a memory can score with the terms that are left. With none left, it is its score.
    fn ceiling(&self, found: Found, left: Terms) -> f32;
}

/// What the terms so far have given a memory.
#[derive(Clone, Copy, Default)]
pub struct Found {
    pub sum: f32,
    pub terms: u16,
    /// As its postings give it.
    pub length: u16,
}

impl Found {
    fn add(&mut self, gain: f32, posting: Posting) {
        *self = Self { sum: self.sum + gain, terms: self.terms.wrapping_add(1), length: posting.length };
    }
}

/// A memory that may yet lead.
struct Candidate {
    slot: Slot,
    found: Found,
    /// Multiplies its score.
    boost: f32,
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
    reader: ListReader<'a>,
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
                        lists.push(WeightedList { reader: postings.reader(), weight, left });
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
            if let Some(posting) = list.reader.find(doc.slot) {
                sum += self.scoring.gain(list.weight, posting);
            }
        }
        sum
    }

    /// Offers every memory that could be among the leaders.
    pub fn search(&mut self, leaders: &mut Leaders) {
        let (scoring, mut window) = (&self.scoring, Window::new());
        for layer in &mut self.layers {
            window.slots = 0..0;
            loop {
                let floor = leaders.floor();
                let is_read = |list: &WeightedList<'_>| {
                    scoring.ceiling(Found::default(), list.left) >= floor * S::UNREAD_SHARE
                };
                let read = layer.lists.partition_point(is_read);
                let left = layer.lists.get(read).map(|list| list.left).unwrap_or_default();
                if !window
                    .advance(&mut layer.lists[..read], scoring, |found| scoring.ceiling(found, left) >= floor)
                {
                    break;
                }
                let candidates = window.chosen().map(|(slot, found)| Candidate { slot, found, boost: 1.0 });
                layer.finish(read, candidates, scoring, leaders);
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
        let candidate = |(slot, found): (Slot, Found)| Candidate {
            slot,
            found: Found::default(),
            boost: boost(found.sum),
        };
        for (layer, others) in self.layers.iter_mut().zip(&mut other.layers) {
            window.slots = 0..0;
            while window.advance(&mut others.lists, &other.scoring, |_| true) {
                layer.finish(0, window.chosen().map(candidate), &self.scoring, leaders);
            }
        }
    }
}

impl LayerLists<'_> {
    /// Adds the terms from `first` on to each candidate for as long as it can make it, and offers those that do.
    fn finish<S: Scoring>(
        &mut self,
        first: usize,
        candidates: impl Iterator<Item = Candidate>,
        scoring: &S,
        leaders: &mut Leaders,
    ) {
        'candidates: for Candidate { slot, mut found, boost } in candidates {
            for list in &mut self.lists[first..] {
                if boost * scoring.ceiling(found, list.left) < leaders.floor() {
                    continue 'candidates;
                }
                if let Some(posting) = list.reader.find(slot) {
                    found.add(scoring.gain(list.weight, posting), posting);
                }
            }
            let score = boost * scoring.ceiling(found, Terms::default());
            if score >= leaders.floor() && !(S::IS_OF_TEXT && self.index.withdraws(self.level, slot)) {
                leaders.offer(Doc { scope: self.scope, slot }, score);
            }
        }
    }
}

/// A run of slots over which lists are summed.
struct Window {
    slots: Range<Slot>,
    size: usize,
    cells: [Found; LARGEST_WINDOW],
    /// The places of the cells that are worth a closer look.
    chosen: Vec<u16>,
}

impl Window {
    fn new() -> Self {
        Self {
            slots: 0..0,
            size: FIRST_WINDOW,
            cells: [Found::default(); LARGEST_WINDOW],
            chosen: Vec::new(),
        }
    }

    /// Moves on to the next slots that some lists have, and sums those lists. False if there are none.
    /// What `chooses` accepts, it must accept with more terms too.
    fn advance(
        &mut self,
        lists: &mut [WeightedList<'_>],
        scoring: &impl Scoring,
        chooses: impl Fn(Found) -> bool,
    ) -> bool {
        let firsts = lists.iter_mut().filter_map(|list| list.reader.next_slot(self.slots.end));
        let Some(start) = firsts.min().filter(|&first| first >= self.slots.end) else { return false };
        let Some(end) = start.checked_add(self.size as Slot) else { return false };
        let (cells, chosen) = (&mut self.cells, &mut self.chosen);
        cells[..self.size].fill(Found::default());
        chosen.clear();
        for WeightedList { reader, weight, .. } in lists {
            let weight = *weight;
            reader.visit(start..end, |posting| {
                // The remainder matters only to a garbled list.
                let at = posting.slot.wrapping_sub(start) as usize % LARGEST_WINDOW;
                cells[at].add(scoring.gain(weight, posting), posting);
                if chooses(cells[at]) {
                    chosen.push(at as u16);
                }
            });
        }
        chosen.sort_unstable();
        chosen.dedup();
        (self.slots, self.size) = (start..end, (2 * self.size).min(LARGEST_WINDOW));
        true
    }

    fn chosen(&self) -> impl Iterator<Item = (Slot, Found)> {
        self.chosen.iter().map(|&at| (self.slots.start.wrapping_add(at.into()), self.cells[usize::from(at)]))
    }
}
