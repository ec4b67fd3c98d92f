//! Reading JSON and JSON Lines as hosts and people really write them.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, Read};
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::input::Unreadable;
use super::{limits, text};

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Parses one document. A byte-order mark is ignored, and half a surrogate pair, which JavaScript
/// hosts write when they cut a string, becomes U+FFFD.
pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let bytes = without_bom(bytes);
    let parsed = serde_json::from_slice(bytes).or_else(|error| match mend_surrogates(bytes) {
        Cow::Owned(mended) => serde_json::from_slice(&mended),
        Cow::Borrowed(_) => Err(error),
    });
    match parsed {
        // The parser would speak of an "invalid unicode code point".
        Err(error) if error.is_syntax() && str::from_utf8(bytes).is_err() => {
            Err(serde::de::Error::custom(Unreadable::NotUtf8 { line: None }))
        }
        parsed => parsed,
    }
}

/// Replaces each unpaired `\uD800`-`\uDFFF` escape by `\ufffd`. Borrows when there is none.
fn mend_surrogates(bytes: &[u8]) -> Cow<'_, [u8]> {
    let unit_at = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = Cow::Borrowed(bytes);
    let mut from = 0;
    while let Some(at) = bytes.get(from..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|at| from + at) {
        from = at + 2;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => from = at + 12,
            (Some(0xD800..=0xDFFF), _) => mended.to_mut()[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
    }
    mended
}

/// The same JSON, safe for a terminal. Serde escapes the controls of ASCII only.
pub fn printable(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if text::is_unsafe(c) {
            safe.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Deserializes a string through the type's `FromStr`.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<T, D::Error> {
    Cow::<str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

/// For `#[serde(default, deserialize_with)]`: reads `null` as if the field were absent.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(value)?.unwrap_or_default())
}

/// For `#[serde(skip_serializing_if)]`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The lines of a stream that are not blank, in memory bounded by [`limits::LINE_BYTES`].
pub struct Lines<R> {
    reader: R,
    buffer: Vec<u8>,
    offset: u64,
    number: usize,
}

pub struct Line<'a> {
    /// Counted from 1 at the point where reading began.
    pub number: usize,
    pub offset: u64,
    /// Without the line end. Empty if the line was over the limit.
    pub bytes: &'a [u8],
    /// False for a last line with no newline, which a writer may not have finished.
    pub ended: bool,
}

impl Line<'_> {
    pub fn parse<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        anyhow::ensure!(!self.bytes.is_empty(), "longer than the limit of {} MiB", limits::LINE_BYTES >> 20);
        // The parser's own "at line 1" would contradict the line number that callers add.
        from_slice(self.bytes)
            .map_err(|error| anyhow::anyhow!(error.to_string().replace("line 1 column", "column")))
    }
}

impl<R: BufRead> Lines<R> {
    /// `offset` is the reader's position in its file.
    pub fn new(reader: R, offset: u64) -> Self {
        Self { reader, buffer: Vec::new(), offset, number: 0 }
    }

    /// The position after the last line returned.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        loop {
            self.buffer.clear();
            let offset = self.offset;
            let mut bounded = self.reader.by_ref().take(limits::LINE_BYTES as u64 + 1);
            if bounded.read_until(b'\n', &mut self.buffer)? == 0 {
                return Ok(None);
            }
            self.offset += self.buffer.len() as u64;
            self.number += 1;
            let ended = self.buffer.ends_with(b"\n");
            if !ended && self.buffer.len() > limits::LINE_BYTES {
                self.offset += self.reader.skip_until(b'\n')? as u64;
                return Ok(Some(Line { number: self.number, offset, bytes: &[], ended: true }));
            }
            if !without_bom(&self.buffer).trim_ascii().is_empty() {
                let bytes = self.buffer.trim_ascii_end();
                return Ok(Some(Line { number: self.number, offset, bytes, ended }));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_becomes_the_replacement_character() {
        let parsed: String = from_slice(br#""a\ud83d b\ud83d\ude42 \\ud83d \ude42""#).unwrap();
        assert_eq!(parsed, "a\u{fffd} b🙂 \\ud83d \u{fffd}");
    }

    #[test]
    fn lines_skip_blanks_and_keep_their_numbers() {
        let mut lines = Lines::new("\u{feff}1\r\n\r\n  \n2".as_bytes(), 0);
        let mut seen = Vec::new();
        while let Some(line) = lines.next_line().unwrap() {
            seen.push((line.number, line.parse::<u8>().unwrap(), line.ended));
        }
        assert_eq!(seen, [(1, 1, true), (4, 2, false)]);
    }
}
