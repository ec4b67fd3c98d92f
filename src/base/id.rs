//! The names of hosts, sessions, records and memories.

use std::fmt;
use std::str::FromStr;

use anyhow::{anyhow, ensure};
use caseless::Caseless;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::time::Timestamp;
use super::{json, limits, text};

/// Crockford's base 32: it sorts as the numbers do and has no look-alike letters.
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

fn encode(value: u64, digits: usize) -> String {
    (0..digits).rev().map(|place| char::from(DIGITS[(value >> (5 * place)) as usize & 31])).collect()
}

fn decode(text: &str) -> Option<u64> {
    const VALUES: [Option<u8>; 256] = {
        let (mut values, mut value) = ([None; 256], 0);
        while value < DIGITS.len() {
            values[DIGITS[value] as usize] = Some(value as u8);
            value += 1;
        }
        values
    };
    let digit = |byte: u8| VALUES[usize::from(byte.to_ascii_lowercase())];
    text.bytes().try_fold(0, |value: u64, byte| Some(value << 5 | u64::from(digit(byte)?)))
}

/// 60 bits of the SHA-256 of some texts.
fn hash(parts: &[&str]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher.finalize().iter().take(8).fold(0, |value, &byte| value << 8 | u64::from(byte)) >> 4
}

/// Twelve characters that stand for some texts, and are safe in a file name.
pub fn short_hash(parts: &[&str]) -> String {
    encode(hash(parts), 12)
}

/// A coding agent's name, as records store it. What the agent can do is for `host` to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId([u8; 16]);

impl HostId {
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl FromStr for HostId {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        let mut padded = [0; 16];
        let is_word =
            (1..=padded.len()).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_lowercase());
        ensure!(is_word, "{:?} is not the name of a host", text::head(name, 40));
        padded[..name.len()].copy_from_slice(name.as_bytes());
        Ok(Self(padded))
    }
}

impl Serialize for HostId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for HostId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        json::parsed(deserializer)
    }
}

/// A host's name for a session: opaque, not blank, and never used as a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct SessionId(String);

impl SessionId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SessionId {
    type Err = anyhow::Error;

    fn from_str(id: &str) -> anyhow::Result<Self> {
        const LIMIT: usize = limits::SESSION_ID_CHARS;
        ensure!(!id.trim().is_empty(), "the session id is blank");
        ensure!(text::length(id) <= LIMIT, "the session id is longer than the limit of {LIMIT} characters");
        Ok(Self(id.to_owned()))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&text::printable(&self.0))
    }
}

impl<'de> Deserialize<'de> for SessionId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        json::parsed(deserializer)
    }
}

/// The id of a record or a turn: ten digits of milliseconds, then ten random ones.
/// A line written by hand may use any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId(String);

impl RecordId {
    pub const LENGTH: usize = 20;

    pub fn new(now: Timestamp) -> Self {
        Self::at(now.millis().unsigned_abs(), fresh_bits())
    }

    /// An id that sorts after `previous`, even if the clock went back.
    pub fn after(previous: &Self, now: Timestamp) -> Self {
        let part =
            |range| previous.0.get(range).filter(|_| previous.0.len() == Self::LENGTH).and_then(decode);
        let now_millis = now.millis().unsigned_abs();
        match part(0..10).zip(part(10..20)) {
            Some((millis, random)) if millis >= now_millis => {
                let next = random + 1 + (fresh_bits() >> 32);
                Self::at(millis + (next >> 50), next)
            }
            _ => Self::new(now),
        }
    }

    fn at(millis: u64, random: u64) -> Self {
        Self(encode(millis, 10) + &encode(random, 10))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The standard library seeds each `RandomState` from the operating system, then counts up.
pub fn fresh_bits() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}

impl From<&str> for RecordId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

/// A memory's id: 60 bits taken from its scope and text when it is created, and then never changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(u64);

impl MemoryId {
    pub const LENGTH: usize = 12;

    /// Texts that differ only in case, whitespace and Unicode normal form get the same id.
    pub fn of(scope: &str, text: &str) -> Self {
        let text = text::one_line(text);
        let folded = if text.is_ascii() {
            text.to_ascii_lowercase()
        } else {
            text.nfd().default_case_fold().nfc().collect()
        };
        Self(hash(&[scope, &folded]))
    }

    /// The id of a text that would share this one, were it not for the case of its flags, paths or code.
    pub fn spelled(self, text: &str) -> Self {
        Self(hash(&[&self.to_string(), &text::code_letters(text)]))
    }

    /// The id under which a whole session is forgotten.
    pub fn of_session(session: &SessionId) -> Self {
        Self(hash(&["", "session", session.as_str()]))
    }

    /// As parsing, for the many texts that turn out to be no id.
    pub fn in_text(text: &str) -> Option<Self> {
        decode(text).filter(|_| text.len() == Self::LENGTH).map(Self)
    }

    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub const fn bits(self) -> u64 {
        self.0
    }

    pub fn starts_with(self, prefix: &str) -> bool {
        (1..=Self::LENGTH).contains(&prefix.len())
            && decode(prefix) == Some(self.0 >> (5 * (Self::LENGTH - prefix.len())))
    }
}

impl FromStr for MemoryId {
    type Err = anyhow::Error;

    fn from_str(id: &str) -> anyhow::Result<Self> {
        Self::in_text(id).ok_or_else(|| anyhow!("{:?} is not a memory id", text::head(id, 40)))
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&encode(self.0, Self::LENGTH))
    }
}

impl Serialize for MemoryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for MemoryId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            json::parsed(deserializer)
        } else {
            u64::deserialize(deserializer).map(Self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memory_id_ignores_case_and_spacing_but_not_scope() {
        let id = MemoryId::of("github/a/b", "Die  Straße\n");
        assert_eq!(id, MemoryId::of("github/a/b", "die STRASSE"));
        assert_eq!(MemoryId::of("", "café"), MemoryId::of("", "CAFE\u{301}"));
        assert_ne!(id, MemoryId::of("github/a/c", "die STRASSE"));
        assert_eq!(id.to_string().parse::<MemoryId>().unwrap(), id);
        assert!(id.starts_with(&id.to_string()[..3]) && !id.starts_with(""));
    }

    #[test]
    fn record_ids_rise_while_the_clock_stands_or_goes_back() {
        let mut previous = RecordId::new(Timestamp::from_millis(5_000));
        for step in 0..2_000 {
            let next = RecordId::after(&previous, Timestamp::from_millis(5_000 - step));
            assert!(next > previous);
            previous = next;
        }
    }
}
