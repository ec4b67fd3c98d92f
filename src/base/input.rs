//! Saying why a file that a person gave cannot be read as JSON, and how to mend it. Nothing is converted.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is compressed with {0}; unpack it first, as with `{1}`")]
    Packed(&'static str, &'static str),
    #[error("it is {0}, not UTF-8; convert it with `iconv -f {0} -t UTF-8`")]
    Wide(&'static str),
    #[error(
        "{} is not UTF-8; if the text is Latin-1 or Windows-1252, \
         convert it with `iconv -f WINDOWS-1252 -t UTF-8`",
        .line.map_or("it".to_owned(), |line| format!("line {line}"))
    )]
    NotUtf8 { line: Option<usize> },
    #[error("it is one JSON array, not one object a line; convert it with `jq -c '.[]'`")]
    Array,
    #[error("it is pretty-printed, not one object a line; convert it with `jq -c .`")]
    PrettyPrinted,
    #[error("its lines end in a carriage return alone; convert it with `jq -c .`")]
    CarriageReturns,
}

/// Refuses a file whose first bytes show that it is not UTF-8 text. JSON starts with ASCII, so where the
/// zeros lie gives a wide encoding away even without a byte-order mark.
pub fn check_text(start: &[u8]) -> Result<(), Unreadable> {
    use Unreadable::{Packed, Wide};
    Err(match start {
        [0x1f, 0x8b, ..] => Packed("gzip", "gunzip"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Packed("zstd", "unzstd"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Packed("xz", "unxz"),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Packed("bzip2", "bunzip2"),
        [0x04, 0x22, 0x4d, 0x18, ..] => Packed("lz4", "unlz4"),
        [b'P', b'K', 3, 4, ..] => Packed("zip", "unzip"),
        [b'7', b'z', 0xbc, 0xaf, ..] => Packed("7-Zip", "7z x"),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Wide("UTF-32"),
        [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..] => Wide("UTF-16"),
        [1..=0x7f, 0, 0, 0, _, 0, 0, 0, ..] => Wide("UTF-32LE"),
        [0, 0, 0, 1..=0x7f, 0, 0, 0, ..] => Wide("UTF-32BE"),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => Wide("UTF-16LE"),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => Wide("UTF-16BE"),
        _ => return Ok(()),
    })
}

/// Also refuses an array, and objects that no newline parts.
pub fn check_objects(start: &[u8]) -> Result<(), Unreadable> {
    check_text(start)?;
    let start = json::without_bom(start).trim_ascii_start();
    match start.strip_prefix(b"[").map(<[u8]>::trim_ascii_start) {
        Some([] | [b'{' | b'"' | b']', ..]) => Err(Unreadable::Array),
        _ if memchr::memmem::find(first_line(start), b"}\r{").is_some() => Err(Unreadable::CarriageReturns),
        _ => Ok(()),
    }
}

/// Also refuses objects that are spread over lines, where JSON Lines are expected.
pub fn check_lines(start: &[u8]) -> Result<(), Unreadable> {
    check_objects(start)?;
    let start = json::without_bom(start).trim_ascii_start();
    let first_line = first_line(start);
    let is_spread = first_value_length(start).is_some_and(|length| length > first_line.len());
    if is_spread || first_line.trim_ascii() == b"{" { Err(Unreadable::PrettyPrinted) } else { Ok(()) }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())]
}

/// `None` if `bytes` do not start with a whole JSON value.
pub fn first_value_length(bytes: &[u8]) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(values.byte_offset())
}

/// Tells a file that was saved in a legacy encoding, which is refused, from UTF-8 with a damaged line.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Encoding {
    /// Some record has UTF-8 beyond ASCII.
    is_proven: bool,
    /// The first record that is whole, but not UTF-8.
    foreign_line: Option<usize>,
}

impl Encoding {
    pub fn note(&mut self, record: &[u8], line: usize) {
        if self.is_proven || record.is_ascii() {
            return;
        }
        match str::from_utf8(record) {
            Ok(_) => self.is_proven = true,
            Err(error) if json::from_slice::<IgnoredAny>(record).is_ok() => {
                let lines_before = memchr::memchr_iter(b'\n', &record[..error.valid_up_to()]).count();
                self.foreign_line.get_or_insert(line + lines_before);
            }
            Err(_) => {}
        }
    }

    pub fn check(self) -> Result<(), Unreadable> {
        match self.foreign_line {
            line @ Some(_) if !self.is_proven => Err(Unreadable::NotUtf8 { line }),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_and_foreign_text_are_not_taken_for_another_shape() {
        for start in [
            &b""[..],
            b"{}\r\n{}",
            b"[INFO] up\n",
            b"\0\0\0\0\0\0\0\0{}",
            b"{\"a\":\"cut\n{}\n",
            b"\xff\xfe junk",
        ] {
            assert_eq!(check_lines(start), Ok(()), "{start:?}");
        }
        assert_eq!(check_lines(b"{}\r{}\r"), Err(Unreadable::CarriageReturns));
        assert_eq!(check_lines(b"{ \"a\": 1,\n  \"b\": 2 }"), Err(Unreadable::PrettyPrinted));
    }

    #[test]
    fn a_bad_byte_condemns_only_a_file_that_shows_no_utf8() {
        let check = |records: &[&[u8]]| {
            let mut encoding = Encoding::default();
            records.iter().zip(1..).for_each(|(record, line)| encoding.note(record, line));
            encoding.check()
        };
        assert_eq!(check(&[b"{}", b"\"caf\xe9\""]), Err(Unreadable::NotUtf8 { line: Some(2) }));
        assert_eq!(check(&[b"\"caf\xe9\"", "\"thé\"".as_bytes()]), Ok(()));
        assert_eq!(check(&[b"{\"a\":\"caf\xc3{\"b\":1}"]), Ok(()));
    }
}
