//! The part of a long text that matches a prompt.

use super::terms::{self, Key};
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
    let terms = &terms[..terms.len().min(u128::BITS as usize)];
    // For each piece, a bit for each term that it holds, and its length.
    let mut held = Vec::with_capacity(pieces.len());
    for piece in &pieces {
        let mut bits = 0u128;
        terms::each(piece, |key, _| {
            bits |= terms.iter().position(|term| term.0 == key).map_or(0, |at| 1 << at)
        });
        held.push((bits, text::length(piece) + 1));
    }
    let (mut start, mut best_weight) = (0, f32::NEG_INFINITY);
    // From a match, since an answer's opening is mostly pleasantries.
    for first in (0..pieces.len()).filter(|&at| held[at].0 != 0) {
        let (mut bits, mut used) = held[first];
        for &(more, length) in &held[first + 1..] {
            used += length;
            if used > limit {
                break;
            }
            bits |= more;
        }
        let weight: f32 = (0..terms.len()).filter(|at| bits >> at & 1 == 1).map(|at| terms[at].1).sum();
        if weight > best_weight {
            (start, best_weight) = (first, weight);
        }
    }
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

/// The prose of a text in Markdown, or all of it if it is only code.
pub fn without_code_blocks(text: &str) -> String {
    let prose: String = text.split("```").step_by(2).collect();
    if prose.trim().is_empty() { text.to_owned() } else { prose }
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
        let terms: Vec<_> = terms::distinct(prompt).into_iter().map(|(key, _)| (key, 1.0)).collect();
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
