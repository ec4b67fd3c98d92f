//! A few of a file's lines, as short hashes, by which it is later known whether the file was rewritten.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// With this many, a file that lost a fifth of its lines passes for rewritten once in 250 times.
const LINES: usize = 12;
/// Too few to tell what a line said.
const DIGITS: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FileSample(String);

impl FileSample {
    /// The lines with the lowest hashes, which are as good as drawn at random.
    pub fn of(file: &[u8]) -> Self {
        let lowest = BTreeSet::from_iter(hashes(file)).into_iter().take(LINES);
        Self(lowest.map(|hash| format!("{:0DIGITS$x}", hash as u16)).collect())
    }

    /// Whether most of the lines have gone. Lines that were added take nothing from what was true.
    pub fn is_outdated_by(&self, file: &[u8]) -> bool {
        let line = |digits| u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let mut lost: Vec<u16> = self.0.as_bytes().chunks(DIGITS).filter_map(line).collect();
        let sampled = lost.len();
        for hash in hashes(file) {
            lost.retain(|&line| line != hash as u16);
        }
        2 * lost.len() > sampled
    }
}

/// Indentation, line ends and lines of punctuation say nothing.
fn hashes(file: &[u8]) -> impl Iterator<Item = u64> {
    let lines = crate::base::json::without_bom(file).split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.iter().all(u8::is_ascii_punctuation)).map(xxh3_64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(lines: std::ops::Range<usize>, end: &str) -> Vec<u8> {
        lines.map(|number| format!("step({number});{end}}}{end}")).collect::<String>().into_bytes()
    }

    #[test]
    fn only_the_loss_of_most_lines_counts() {
        let sample = FileSample::of(&file(0..200, "\n"));
        for (now, is_outdated) in [
            (file(0..200, "\r\n    "), false),
            (file(0..900, "\n"), false),
            (file(20..220, "\n"), false),
            (file(180..380, "\n"), true),
            (Vec::new(), true),
        ] {
            assert_eq!(sample.is_outdated_by(&now), is_outdated);
        }
        assert!(!FileSample::of(b"").is_outdated_by(b"new"));
    }
}
