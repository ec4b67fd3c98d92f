//! A word of the text with its surroundings, and the small tools that rules read them with.

use std::ops::Range;

use super::command::Invoked;

/// The most that a rule reads of a value to decide.
pub const LOOKAHEAD: usize = 128;
pub const BLANKS: [char; 2] = [' ', '\t'];
pub const QUOTES: [char; 3] = ['"', '\'', '`'];

pub struct Site<'a> {
    pub before: &'a str,
    /// A run of ASCII letters, digits, `_` and `-`, or one character that is not ASCII.
    pub word: &'a str,
    pub after: &'a str,
    /// The word and all that follows.
    pub onward: &'a str,
    /// The command line that the word stands in.
    pub command: Invoked,
}

impl<'a> Site<'a> {
    pub fn new(text: &'a str, word: Range<usize>, command: Invoked) -> Self {
        let (before, onward) = text.split_at(word.start);
        let (word, after) = onward.split_at(word.len());
        Self { before, word, after, onward, command }
    }
}

/// The letters of `\n`, `%3D` and a terminal's colour code are not part of the word after them.
pub fn next_word(text: &str, mut at: usize) -> Option<Range<usize>> {
    loop {
        at += match &text.as_bytes()[at..] {
            [] => return None,
            [first, ..] if is_word_byte(*first) => return Some(at..at + span(&text[at..], is_word_byte)),
            [0x80..=0xff, ..] => return Some(at..text.ceil_char_boundary(at + 1)),
            [b'\\', b'n' | b'r' | b't', ..] => 2,
            [b'%', b'2' | b'3', low, ..] if low.is_ascii_hexdigit() => 3,
            [0x1b, b'[', code @ ..] => {
                2 + code.iter().take(16).position(|&b| b == b'm').map_or(0, |end| end + 1)
            }
            _ => 1,
        };
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The length of the text's start that is all `wanted`.
pub fn span(text: &str, wanted: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !wanted(byte)).unwrap_or(text.len())
}

/// The text's start that is all `wanted`, which must treat all bytes outside ASCII alike.
pub fn leading(text: &str, wanted: impl Fn(u8) -> bool) -> &str {
    &text[..span(text, wanted)]
}

pub fn ahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(LOOKAHEAD)]
}

/// The rest of the line, as far as a long command goes.
pub fn line_ahead(text: &str) -> &str {
    text[..text.floor_char_boundary(4 * LOOKAHEAD)].lines().next().unwrap_or("")
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

pub fn ends_with_ignoring_case(text: &str, end: &str) -> bool {
    text.len() >= end.len() && text.as_bytes()[text.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

pub fn strip_prefix_ignoring_case<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(start.len())?;
    head.eq_ignore_ascii_case(start).then_some(rest)
}

/// Whether the word is one of a list that is separated by spaces, in any case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}
