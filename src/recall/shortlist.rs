//! Keeping the few best of many scored memories.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::index::Row;
use super::{Corpus, Doc};
use crate::base::id::MemoryId;
use crate::base::time::Timestamp;

/// Scores are held as their bits, which for positive floats sort as the floats do.
type Candidate = (u32, (Timestamp, MemoryId), Doc);

pub struct Shortlist<'a, F> {
    corpus: Corpus<'a>,
    count: usize,
    admits: F,
    kept: BinaryHeap<Reverse<Candidate>>,
    /// The least score that can still make the list.
    pub floor: u32,
}

impl<'a, F: Fn(&Row) -> bool> Shortlist<'a, F> {
    pub fn new(corpus: Corpus<'a>, count: usize, admits: F) -> Self {
        Self { corpus, count, admits, kept: BinaryHeap::new(), floor: 1 }
    }

    /// The row is read only if the score could make the list, since each read may touch a new page.
    pub fn offer(&mut self, doc: Doc, score: f32) {
        if score.to_bits() < self.floor {
            return;
        }
        let row = self.corpus.row(doc);
        if (self.admits)(&row) {
            self.kept.push(Reverse((score.to_bits(), row.seniority(), doc)));
        }
        if self.kept.len() > self.count {
            self.kept.pop();
            self.floor = self.kept.peek().map_or(self.floor, |Reverse((bits, ..))| *bits);
        }
    }

    /// Offers them best first, so that few rows are read.
    pub fn best_of(mut self, scored: impl Iterator<Item = (Doc, f32)>) -> Vec<Doc> {
        let mut waiting = BinaryHeap::from_iter(scored.map(|(doc, score)| (score.to_bits(), doc)));
        while let Some((bits, doc)) = waiting.pop()
            && bits >= self.floor
        {
            self.offer(doc, f32::from_bits(bits));
        }
        self.into_docs()
    }

    /// Best first.
    pub fn into_docs(self) -> Vec<Doc> {
        self.kept.into_sorted_vec().into_iter().map(|Reverse((.., doc))| doc).collect()
    }
}
