//! Choosing, from the bytes of a file with no index, the few lines that are worth indexing for one text.

use memchr::memmem::Finder;

use super::relevance;
use super::terms;
use super::words::{self, WordClass};
use crate::base::text;

/// A word's start stands in for its stem.
const STEM_CHARS: usize = 5;
/// Each costs a pass over the file.
const MOST_WORDS: usize = 16;

/// The places of the `count` lines that hold most of the text's rarer words. `lines` are slices of `file`, in order.
pub fn best_lines(file: &[u8], lines: &[&[u8]], about: &str, count: usize) -> Vec<usize> {
    if lines.len() <= count {
        return Vec::from_iter(0..lines.len());
    }
    let mut terms = terms::distinct(&relevance::searched_part(about));
    terms.sort_by_key(|(_, word)| words::class(word) != WordClass::Subject);
    let starts: Vec<usize> = lines.iter().map(|line| line.as_ptr().addr() - file.as_ptr().addr()).collect();
    let (lower, mut scores) = (file.to_ascii_lowercase(), vec![0.0f32; lines.len()]);
    for (_, word) in terms.iter().take(MOST_WORDS) {
        let stem = text::head(word, STEM_CHARS).to_lowercase();
        let place = |offset| starts.partition_point(|&start| start <= offset).saturating_sub(1);
        let mut holders: Vec<usize> = Finder::new(&stem).find_iter(&lower).map(place).collect();
        holders.dedup();
        let rarity = (1.0 + lines.len() as f32 / holders.len().max(1) as f32).ln();
        holders.into_iter().for_each(|at| scores[at] += rarity);
    }
    let mut places: Vec<usize> = (0..lines.len()).filter(|&at| scores[at] > 0.0).collect();
    places.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    places.truncate(count);
    places
}
