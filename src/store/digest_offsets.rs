//! Finding one session's digest without reading the others.
//!
//! A file in the cache has a [`Header`], and then an [`Offset`] for each line of `digests.jsonl` up to some point, in
//! order of their hashes. A reader looks through the lines after that point itself, and adds them once they are many.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::digests::DigestRecord;
use super::file::{self, Durability};
use super::{Project, log, mapped};
use crate::base::json::Lines;
use crate::digest::Digest;

/// About two dozen digests. A choice.
const TAIL_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    offsets: u64,
    log_end: u64,
    /// Where the last line that it covers starts, and its hash. A rewrite of the log moves or changes that line.
    last_line: u64,
    last_line_hash: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Offset {
    session_hash: u64,
    start: u64,
}

pub enum StoredDigest {
    Best(Box<Digest>),
    None,
    /// Finding out would mean reading more of the log than was allowed.
    Unknown,
}

impl Project {
    /// The best digest of one session, unless more than `most_unlisted` bytes of the log have no offsets yet.
    pub fn digest_of(&self, session_uid: &str, most_unlisted: u64) -> Result<StoredDigest> {
        let path = self.digest_log().path().to_owned();
        let Some(log) = file::if_present(File::open(&path), &path)? else { return Ok(StoredDigest::None) };
        let attempt = || -> Result<StoredDigest> {
            let Some(starts) = self.starts_of(&log, xxh3_64(session_uid.as_bytes()), most_unlisted)? else {
                return Ok(StoredDigest::Unknown);
            };
            let mut best: Option<Digest> = None;
            for start in starts {
                // Reporting a damaged line is left to those who read them all.
                if let Some(line) = lines_from(&log, start)?.next_line()?
                    && let Ok(DigestRecord::Digest(digest)) = log::parse(&line).map(|record| record.body)
                    && digest.session_uid == session_uid
                    && !best.as_ref().is_some_and(|known| known.supersedes(&digest))
                {
                    best = Some(digest);
                }
            }
            Ok(best.map_or(StoredDigest::None, |digest| StoredDigest::Best(Box::new(digest))))
        };
        attempt().with_context(|| format!("could not read {}", path.display()))
    }

    fn starts_of(&self, log: &File, session_hash: u64, most_unlisted: u64) -> Result<Option<Vec<u64>>> {
        let map = File::open(self.offsets_path()).and_then(|file| mapped::map(&file)).ok();
        let length = log.metadata()?.len();
        let (mut header, listed) =
            map.as_ref().and_then(|map| valid_table(map, log, length)).unwrap_or_default();
        let unlisted_bytes = length - header.log_end;
        if unlisted_bytes > most_unlisted {
            return Ok(None);
        }
        let mut unlisted = read_on(log, &mut header)?;
        let from = listed.partition_point(|offset| offset.session_hash < session_hash);
        let is_wanted = |offset: &&Offset| offset.session_hash == session_hash;
        let found = listed[from..].iter().take_while(is_wanted).chain(unlisted.iter().filter(is_wanted));
        let starts = found.map(|offset| offset.start).collect();

        if unlisted_bytes > TAIL_BYTES {
            unlisted.retain(|offset| offset.start < header.log_end);
            let mut all = [listed, &unlisted].concat();
            drop(map);
            all.sort();
            (header.offsets, header.last_line_hash) = (all.len() as u64, last_line_hash(log, &header)?);
            // Only a cache.
            let _ = file::replace(&self.offsets_path(), Durability::Buffered, |out| {
                out.write_all(header.as_bytes())?;
                Ok(out.write_all(all.as_bytes())?)
            });
        }
        Ok(Some(starts))
    }

    fn offsets_path(&self) -> PathBuf {
        self.store.cache().join(file::safe_name(&self.key)).join("digest-offsets")
    }
}

fn valid_table<'a>(bytes: &'a [u8], log: &File, length: u64) -> Option<(Header, &'a [Offset])> {
    let (header, rest) = Header::read_from_prefix(bytes).ok()?;
    let offsets = <[Offset]>::ref_from_bytes(rest).ok()?;
    let is_valid = offsets.len() as u64 == header.offsets
        && header.log_end <= length
        && last_line_hash(log, &header).ok()? == header.last_line_hash;
    is_valid.then_some((header, offsets))
}

/// The offsets of the lines that `header` does not cover. It is moved past those that are whole.
fn read_on(log: &File, header: &mut Header) -> Result<Vec<Offset>> {
    #[derive(Deserialize)]
    struct Named {
        session_uid: String,
    }
    let (mut lines, mut offsets) = (lines_from(log, header.log_end)?, Vec::new());
    while let Some(line) = lines.next_line()? {
        let start = line.offset;
        if let Ok(Named { session_uid }) = line.parse() {
            offsets.push(Offset { session_hash: xxh3_64(session_uid.as_bytes()), start });
        }
        if !line.ended {
            break;
        }
        (header.last_line, header.log_end) = (start, lines.offset());
    }
    Ok(offsets)
}

fn lines_from(mut log: &File, start: u64) -> Result<Lines<BufReader<&File>>> {
    log.seek(SeekFrom::Start(start))?;
    Ok(Lines::new(BufReader::new(log), start))
}

fn last_line_hash(mut log: &File, header: &Header) -> Result<u64> {
    let mut line = Vec::new();
    log.seek(SeekFrom::Start(header.last_line))?;
    log.take(header.log_end.saturating_sub(header.last_line)).read_to_end(&mut line)?;
    Ok(xxh3_64(&line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::time::Timestamp;
    use crate::store::Store;

    #[test]
    fn a_lookup_agrees_with_a_reading_of_all_through_appends_rewrites_and_damage() {
        let (folder, now) = (tempfile::tempdir().unwrap(), Timestamp::default());
        let project = Store::at(folder.path()).new_project("shop", now).unwrap();
        let (log, mut random) = (project.digest_log(), fastrand::Rng::with_seed(1));
        let uid = |number: u8| format!("claude:{number}");
        for _ in 0..80 {
            let (lock, chosen) = (project.lock().unwrap(), uid(random.u8(..12)));
            match random.u8(..8) {
                0 => log.remove_records(&lock, |DigestRecord::Digest(it)| it.session_uid == chosen).unwrap(),
                1 => {
                    let table = std::fs::read(project.offsets_path()).unwrap_or_default();
                    let _ = std::fs::write(project.offsets_path(), &table[..random.usize(..=table.len())]);
                }
                _ => {
                    let first_prompt = Some("x".repeat(random.usize(..12_000)));
                    let event_count = random.u64(..9);
                    let digest =
                        Digest { session_uid: chosen, event_count, first_prompt, ..Digest::default() };
                    log.append(&lock, Durability::Buffered, [(now, DigestRecord::Digest(digest))]).unwrap();
                }
            }
            let all = project.digests().unwrap();
            for number in 0..12 {
                let found = match project.digest_of(&uid(number), u64::MAX).unwrap() {
                    StoredDigest::Best(digest) => Some(*digest),
                    _ => None,
                };
                assert_eq!(found.as_ref(), all.get(&uid(number)));
            }
        }

        // As `forget` does: the last line that is listed stays where it is, and grows shorter.
        let add = |number, bytes| {
            let digest = Digest {
                session_uid: uid(number),
                first_prompt: Some("x".repeat(bytes)),
                ..Digest::default()
            };
            project.append_digests(vec![digest], now).unwrap();
        };
        add(20, TAIL_BYTES as usize);
        project.digest_of(&uid(20), u64::MAX).unwrap();
        add(21, 100);
        let shorten = |DigestRecord::Digest(it): &mut _| {
            it.session_uid == uid(20) && it.first_prompt.as_mut().unwrap().pop().is_some()
        };
        log.change_records(&project.lock().unwrap(), shorten).unwrap();
        assert!(matches!(project.digest_of(&uid(21), u64::MAX).unwrap(), StoredDigest::Best(_)));

        assert!(!matches!(project.digest_of(&uid(0), TAIL_BYTES).unwrap(), StoredDigest::Unknown));
        std::fs::remove_file(project.offsets_path()).unwrap();
        assert!(matches!(project.digest_of(&uid(0), TAIL_BYTES).unwrap(), StoredDigest::Unknown));
    }
}
