//! The part of a long text that matches a prompt.

use super::terms::{Analyser, Key};
use crate::base::text;

/// A sentence longer than this is divided, so that a match in the middle of a wall of text can be shown.
const PIECE_BYTES: usize = 160;

/// The run of sentences that holds the most of the weighted terms, on one line of at most `limit`
/// characters, with `...` where text was left out.
pub fn matching(text: &str, terms: &[(Key, f32)], limit: usize) -> String {
    let whole = text::gist(text, limit);
    if text::length(&whole) <= limit {
        return whole;
    }
    let limit = limit.saturating_sub("......".len());
    let pieces: Vec<&str> = pieces(text).collect();
    let mut analyser = Analyser::default();
    // For each piece, a bit for each of the first 128 terms that it holds.
    let mut bits_of = |piece| {
        let mut bits = 0u128;
        analyser.terms(piece, |key, _| {
            bits |= terms.iter().take(128).position(|term| term.0 == key).map_or(0, |at| 1 << at)
        });
        bits
    };
    let held: Vec<(u128, usize)> =
        pieces.iter().map(|piece| (bits_of(piece), text::length(piece) + 1)).collect();
    let weight_from = |start: usize| {
        let fitting = held[start..].iter().scan(0, |used, &(bits, length)| {
            let is_first = *used == 0;
            *used += length;
            (is_first || *used <= limit).then_some(bits)
        });
        let bits = fitting.fold(0, |all, bits| all | bits);
        terms
            .iter()
            .take(128)
            .enumerate()
            .filter(|&(at, _)| bits >> at & 1 == 1)
            .map(|(_, term)| term.1)
            .sum::<f32>()
    };
    // From a match, since an answer's opening is mostly pleasantries.
    let starts = (0..pieces.len()).filter(|&at| held[at].0 != 0);
    let weighed = starts.map(|start| (start, weight_from(start)));
    let start = weighed
        .reduce(|best, other| if other.1 > best.1 { other } else { best })
        .map_or(0, |(start, _)| start);
    let offset = pieces.get(start).map_or(0, |piece| piece.as_ptr().addr() - text.as_ptr().addr());
    format!("{}{}", if start > 0 { "..." } else { "" }, to_word_end(&text[offset..], limit))
}

/// [`text::gist`], but not ending in half a word.
pub fn to_word_end(text: &str, limit: usize) -> String {
    let gist = text::gist(text, limit);
    match gist.rsplit_once(' ') {
        Some((whole_words, last)) if text::length(&gist) > limit && last.len() < 40 => {
            format!("{whole_words}...")
        }
        _ => gist,
    }
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let sentences =
        text.lines().flat_map(|line| line.split_inclusive(". ")).flat_map(|part| part.split_inclusive('。'));
    let divided = sentences.flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let most = rest.floor_char_boundary(PIECE_BYTES);
            let end = if most == rest.len() {
                most
            } else {
                rest[..most].rfind(' ').map_or(most, |space| space + 1)
            };
            let piece;
            (piece, rest) = rest.split_at(end);
            (!piece.is_empty()).then_some(piece)
        })
    });
    divided.map(str::trim).filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(text: &str, prompt: &str, limit: usize) -> String {
        let terms: Vec<_> =
            Analyser::default().distinct(prompt).into_iter().map(|(key, _)| (key, 1.0)).collect();
        matching(text, &terms, limit)
    }

    #[test]
    fn a_long_text_is_shown_from_the_sentence_that_matches() {
        let text = format!("{0}Rotate the signing key yearly. {0}", "Nothing to see here. ".repeat(50));
        assert_eq!(
            excerpt(&text, "rotating keys", 52),
            "...Rotate the signing key yearly. Nothing to see..."
        );
        assert!(excerpt(&text, "zebra", 52).starts_with("Nothing to see"));
        assert_eq!(excerpt("Short\ntext.", "zebra", 52), "Short text.");
    }

    #[test]
    fn an_excerpt_never_exceeds_its_limit_or_splits_a_character() {
        for limit in 6..80 {
            assert!(text::length(&excerpt(&"Привет🙂用户".repeat(90), "用户", limit)) <= limit);
        }
    }
}
