//! BERT's uncased tokeniser. Unlike the original, it reads a literal `[CLS]` or `[SEP]` as the text that it is.

use anyhow::{Result, ensure};
use unicode_general_category::{GeneralCategory as Category, get_general_category as category};
use unicode_normalization::char::decompose_canonical;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

pub const PIECES: usize = 30_522;

const UNKNOWN: u16 = 100;
const FIRST: u16 = 101;
const LAST: u16 = 102;
/// A longer word is unknown, which also bounds the search for its pieces.
const LONGEST_WORD: usize = 100;

/// In rising order, each piece's 48-bit hash followed by its token.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Vocabulary([u64; PIECES]);

impl Vocabulary {
    /// Takes one piece a line, in the order of their tokens. Those that continue a word start with `##`.
    pub fn fill(&mut self, lines: &str) -> Result<()> {
        ensure!(lines.lines().count() == PIECES, "the vocabulary does not have {PIECES} lines");
        for ((entry, line), token) in self.0.iter_mut().zip(lines.lines()).zip(0..) {
            let hash = line.strip_prefix("##").map_or_else(|| hash(line, false), |piece| hash(piece, true));
            *entry = hash << 16 | token;
        }
        self.0.sort_unstable();
        ensure!(self.0.is_sorted_by(|a, b| a >> 16 < b >> 16), "two pieces have the same hash");
        Ok(())
    }

    /// At most `limit` tokens, counting the two that mark the ends.
    pub fn tokenize(&self, text: &str, limit: usize) -> Vec<u16> {
        let mut tokens = vec![FIRST];
        let mut word = String::new();
        let mut end_word = |word: &mut String| {
            self.split(word, &mut tokens);
            word.clear();
            tokens.len() < limit
        };
        let mut has_room = true;
        for written in text.chars().filter(|&written| !is_ignored(written)) {
            fold(written, |letter| {
                if letter.is_whitespace() {
                    has_room = end_word(&mut word);
                } else if stands_alone(letter) {
                    end_word(&mut word);
                    word.push(letter);
                    has_room = end_word(&mut word);
                } else {
                    word.push(letter);
                }
            });
            if !has_room {
                break;
            }
        }
        end_word(&mut word);
        tokens.truncate(limit - 1);
        tokens.push(LAST);
        tokens
    }

    /// Adds a word's pieces, longest first, or one unknown token if some part of it has no piece.
    fn split(&self, word: &str, tokens: &mut Vec<u16>) {
        if word.chars().nth(LONGEST_WORD).is_some() {
            return tokens.push(UNKNOWN);
        }
        let before = tokens.len();
        let mut rest = word;
        while !rest.is_empty() {
            let continues = rest.len() < word.len();
            let mut ends = (1..=rest.len()).rev().filter(|&end| rest.is_char_boundary(end));
            let Some((token, end)) = ends.find_map(|end| Some((self.token(&rest[..end], continues)?, end)))
            else {
                tokens.truncate(before);
                return tokens.push(UNKNOWN);
            };
            tokens.push(token);
            rest = &rest[end..];
        }
    }

    fn token(&self, piece: &str, continues: bool) -> Option<u16> {
        let at = self.0.binary_search_by_key(&hash(piece, continues), |entry| entry >> 16).ok()?;
        Some(self.0[at] as u16)
    }
}

fn hash(piece: &str, continues: bool) -> u64 {
    xxh3_64(piece.as_bytes()) >> 17 << 1 | u64::from(continues)
}

/// Gives the letters that stand for one as written: in lower case, without accents.
fn fold(written: char, mut take: impl FnMut(char)) {
    if written.is_ascii() {
        return take(written.to_ascii_lowercase());
    }
    decompose_canonical(written, |part| {
        if category(part) != Category::NonspacingMark {
            part.to_lowercase().for_each(&mut take);
        }
    });
}

fn is_ignored(letter: char) -> bool {
    match letter {
        '\t' | '\n' | '\r' | ' '..='~' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(category(letter), Category::Control | Category::Format | Category::PrivateUse),
    }
}

/// Punctuation and Han characters are words by themselves.
fn stands_alone(letter: char) -> bool {
    match u32::from(letter) {
        ..0x80 => letter.is_ascii_punctuation(),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF => true,
        0x2_0000..=0x2_A6DF | 0x2_A700..=0x2_CEAF | 0x2_F800..=0x2_FA1F => true,
        _ => category(letter).abbreviation().starts_with('P'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: [&str; 11] =
        ["un", "##able", "##a", "##b", "unab", "cafe", "[", "]", "cls", "\u{7f13}", "\u{2014}"];

    fn pieces(text: &str, limit: usize) -> String {
        let mut lines: Vec<_> = (0..PIECES).map(|token| format!("<{token}>")).collect();
        lines.splice(..KNOWN.len(), KNOWN.map(str::to_owned));
        let mut vocabulary = Vocabulary([0; PIECES]);
        vocabulary.fill(&lines.join("\n")).unwrap();
        let tokens = vocabulary.tokenize(text, limit);
        let [FIRST, ref inner @ .., LAST] = tokens[..] else { panic!("{tokens:?}") };
        inner
            .iter()
            .map(|&token| *KNOWN.get(usize::from(token)).unwrap_or(&"?"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn text_is_folded_and_cut_into_the_longest_pieces() {
        for (text, expected) in [
            ("", ""),
            ("unabable UNA", "unab ##able un ##a"),
            ("unable cafe", "? cafe"),
            ("CAFÉ\u{a0}cafe\u{301}\r\nca\u{200b}f\0e", "cafe cafe cafe"),
            ("[CLS]", "[ cls ]"),
            ("un\u{7f13}\u{5b58}un\u{2014}un", "un \u{7f13} ? un \u{2014} un"),
            (&format!("un{} un", "a".repeat(99)), "? un"),
        ] {
            assert_eq!(pieces(text, 128), expected, "{text}");
        }
    }

    #[test]
    fn a_long_text_is_cut_at_the_limit_even_inside_a_word() {
        assert_eq!(pieces(&"unaa ".repeat(1_000), 7), "un ##a ##a un ##a");
    }
}
