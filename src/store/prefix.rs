//! Telling that a file has only grown since it was read, and reading only what it has gained.

use std::fs::File;
use std::io::{self, BufReader, Read};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::file::{self, NewerFormat};
use super::log::{self, Log};
use crate::base::json::Lines;
use crate::base::record::{self, Record};

/// Stands for the first bytes of a file. By default, none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefix {
    pub length: u64,
    hash: u64,
}

impl Default for Prefix {
    fn default() -> Self {
        Self::of(&[])
    }
}

impl Prefix {
    pub fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len() as u64, hash: xxh3_64(bytes) }
    }

    /// `None` if the bytes do not start with it.
    pub fn rest_of(self, bytes: &[u8]) -> Option<&[u8]> {
        let (start, rest) = bytes.split_at_checked(self.length.try_into().ok()?)?;
        (Self::of(start) == self).then_some(rest)
    }
}

impl<T: Serialize + DeserializeOwned> Log<T> {
    /// The records after `prefix` in folding order, and the prefix that ends with them. `None` if the log no
    /// longer starts so. Damaged lines are skipped.
    pub fn read_after(&self, prefix: Prefix) -> Result<Option<(Vec<Record<T>>, Prefix)>> {
        let Some(file) = file::if_present(File::open(self.path()), self.path())? else {
            return Ok((prefix.length == 0).then(|| (Vec::new(), prefix)));
        };
        read_after(file, prefix).with_context(|| format!("could not read {}", self.path().display()))
    }
}

fn read_after<T: DeserializeOwned>(
    log: impl Read,
    prefix: Prefix,
) -> Result<Option<(Vec<Record<T>>, Prefix)>> {
    let (mut log, mut hasher) = (BufReader::with_capacity(1 << 16, log), Xxh3::new());
    let length = io::copy(&mut log.by_ref().take(prefix.length), &mut hasher)?;
    if (Prefix { length, hash: hasher.digest() }) != prefix {
        return Ok(None);
    }
    let mut rest = Vec::new();
    log.read_to_end(&mut rest)?;
    let (mut lines, mut records, mut end) = (Lines::new(&rest[..], 0), Vec::new(), rest.len());
    while let Some(line) = lines.next_line()? {
        match log::parse(&line) {
            Ok(record) => records.push(record),
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            // Its writer may yet finish it.
            Err(_) if !line.ended => end = line.offset as usize,
            Err(_) => {}
        }
    }
    record::arrange(&mut records);
    hasher.update(&rest[..end]);
    Ok(Some((records, Prefix { length: length + end as u64, hash: hasher.digest() })))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &[u8] = br#"{"v":1,"id":"a","at":"2026-01-31T09:30:00Z"}
{"v":1,"id":"b","at":"2026-01-31T09:31:00Z"}
"#;

    fn ids_after(log: &[u8], prefix: Prefix) -> Option<(String, Prefix)> {
        let (records, prefix) = read_after::<serde_json::Value>(log, prefix).unwrap()?;
        Some((records.iter().map(|record| record.id.as_str()).collect(), prefix))
    }

    #[test]
    fn a_log_that_is_read_at_any_moment_of_a_write_gives_each_record_once() {
        for cut in 0..=LOG.len() {
            let (first, prefix) = ids_after(&LOG[..cut], Prefix::default()).unwrap();
            let (second, prefix) = ids_after(LOG, prefix).unwrap();
            assert_eq!((first + &second, prefix), ("ab".to_owned(), Prefix::of(LOG)), "cut at {cut}");
        }
    }

    #[test]
    fn a_log_that_was_cut_or_edited_has_lost_its_prefix() {
        let edited = String::from_utf8_lossy(LOG).replace("09:30", "09:29");
        for log in [&LOG[..20], edited.as_bytes()] {
            assert_eq!((ids_after(log, Prefix::of(LOG)), Prefix::of(LOG).rest_of(log)), (None, None));
        }
    }
}
