//! Keeping the few best of many scored memories, and reading the rows of hardly any others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::index::Row;
use super::{Corpus, Doc};

/// The highest scores that were offered, whatever their memories' rows say.
pub struct Leaders {
    count: usize,
    /// As their bits, which for positive floats sort as the floats do.
    scores: BinaryHeap<Reverse<u32>>,
    offered: Vec<(Doc, f32)>,
    floor: f32,
}

impl Leaders {
    /// The least score that can still lead.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    /// Has nothing at or below this score offered.
    pub fn require_above(&mut self, score: f32) {
        self.floor = self.floor.max(score.next_up());
    }

    pub fn offer(&mut self, doc: Doc, score: f32) {
        self.offered.push((doc, score));
        self.scores.push(Reverse(score.to_bits()));
        if self.scores.len() > self.count {
            self.scores.pop();
            self.floor = self.scores.peek().map_or(self.floor, |&Reverse(bits)| f32::from_bits(bits));
        }
    }
}

/// The best `count` memories that are admitted, of those that `search` finds, with their scores.
pub fn search(
    corpus: Corpus<'_>,
    count: usize,
    admits: impl Fn(&Row) -> bool,
    mut search: impl FnMut(&mut Leaders),
) -> Vec<(Doc, f32)> {
    // Few memories are hidden as a rule. If too many of the leaders are, the search is made again for more.
    let mut wanted = count.saturating_add(count / 2 + 1);
    loop {
        let mut leaders = Leaders {
            count: wanted,
            scores: BinaryHeap::new(),
            offered: Vec::new(),
            floor: f32::MIN_POSITIVE,
        };
        search(&mut leaders);
        let Leaders { mut offered, floor, .. } = leaders;
        let is_everything = offered.len() <= wanted;
        offered.retain(|&(_, score)| score >= floor);
        let best = best_of(corpus, count, &admits, offered);
        if is_everything || best.len() == count {
            return best;
        }
        wanted = wanted.saturating_mul(8);
    }
}

/// The best `count` that are admitted and score at all, best first. Of two that tie, the newer is the better.
pub fn best_of(
    corpus: Corpus<'_>,
    count: usize,
    admits: impl Fn(&Row) -> bool,
    mut scored: Vec<(Doc, f32)>,
) -> Vec<(Doc, f32)> {
    scored.retain(|&(_, score)| score > 0.0);
    scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
    let mut best = Vec::new();
    for tie in scored.chunk_by_mut(|a, b| a.1 == b.1) {
        if best.len() >= count {
            break;
        }
        tie.sort_by_cached_key(|&(doc, _)| Reverse((corpus.row(doc).seniority(), doc)));
        best.extend(tie.iter().filter(|&&(doc, _)| admits(&corpus.row(doc))).take(count - best.len()));
    }
    best
}
