//! An append-only file of JSON records, one to a line.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::file::{self, Durability, NewerFormat, write_line};
use super::lock::Lock;
use crate::base::id::RecordId;
use crate::base::json::{Line, Lines};
use crate::base::record::{self, FORMAT, Record};
use crate::base::time::Timestamp;
use crate::memory::union::{Portable, Union};

#[derive(Clone, Debug)]
pub struct Log<T> {
    path: PathBuf,
    body: PhantomData<T>,
}

/// All that a log holds.
pub struct Contents<T> {
    /// In folding order, without repeats.
    pub records: Vec<Record<T>>,
    /// The number and fault of each line that could not be read.
    pub damaged: Vec<(usize, String)>,
}

/// Reads one line of a log or an export. A later format fails with [`NewerFormat`].
pub fn parse<T: DeserializeOwned>(line: &Line<'_>) -> Result<Record<T>> {
    file::check_version(line.bytes)?;
    line.parse()
}

impl<T: Serialize + DeserializeOwned> Log<T> {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, body: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every record in folding order. Damaged lines are reported and skipped.
    pub fn read(&self) -> Result<Vec<Record<T>>> {
        let Contents { records, damaged } = self.inspect()?;
        if let Some((number, fault)) = damaged.first() {
            let lines = crate::base::text::count(damaged.len(), "damaged line", "damaged lines");
            super::warn(format_args!("skipped {lines} of {}; line {number}: {fault}", self.path.display()));
        }
        Ok(records)
    }

    pub fn inspect(&self) -> Result<Contents<T>> {
        let mut contents = Contents { records: Vec::new(), damaged: Vec::new() };
        self.for_each_line(|line| {
            match parse(line) {
                Ok(record) => contents.records.push(record),
                Err(error) if error.is::<NewerFormat>() => return Err(error),
                Err(error) => contents.damaged.push((line.number, error.to_string())),
            }
            Ok(())
        })?;
        record::arrange(&mut contents.records);
        Ok(contents)
    }

    /// The records whose lines hold `word`, without the cost of parsing the others.
    pub fn read_holding(&self, word: &str) -> Result<Vec<Record<T>>> {
        let (finder, mut records) = (memchr::memmem::Finder::new(word), Vec::new());
        self.for_each_line(|line| {
            if finder.find(line.bytes).is_some() {
                records.extend(parse(line).ok());
            }
            Ok(())
        })?;
        Ok(records)
    }

    /// Its length, and when it was last written. `None` if it is absent.
    pub fn stamp(&self) -> Option<(u64, std::time::SystemTime)> {
        let metadata = self.path.metadata().ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    }

    pub(super) fn for_each_line(&self, mut visit: impl FnMut(&Line<'_>) -> Result<()>) -> Result<()> {
        let Some(file) = file::if_present(File::open(&self.path), &self.path)? else { return Ok(()) };
        let mut lines = Lines::new(BufReader::with_capacity(1 << 16, file), 0);
        let failed = || format!("could not read {}", self.path.display());
        while let Some(line) = lines.next_line().with_context(failed)? {
            visit(&line).with_context(failed)?;
        }
        Ok(())
    }

    /// Appends new records, each with the time that it happened, giving them rising ids.
    pub fn append(
        &self,
        _lock: &Lock,
        durability: Durability,
        entries: impl IntoIterator<Item = (Timestamp, T)>,
    ) -> Result<()> {
        let mut entries = entries.into_iter().peekable();
        if entries.peek().is_none() {
            return Ok(());
        }
        self.write_at_end(durability, |mut id, buffer| {
            let now = Timestamp::now();
            entries.try_for_each(|(at, body)| {
                id = RecordId::after(&id, now);
                write_line(buffer, &Record { v: FORMAT, id: id.clone(), at, body })
            })
        })
    }

    fn write_at_end(
        &self,
        durability: Durability,
        fill: impl FnOnce(RecordId, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut file = file::open_private(&self.path, OpenOptions::new().read(true).append(true))?;
        let attempt = || -> Result<()> {
            let length = file.seek(SeekFrom::End(0))?;
            let last = last_line(&mut file, length)?;
            file::check_version(&last)?;
            // A torn last line must not swallow the next record.
            let mut buffer = if last.is_empty() || last.ends_with(b"\n") { Vec::new() } else { vec![b'\n'] };
            fill(id_of(&last), &mut buffer)?;
            // On a full disk, take back the part that fitted.
            if let Err(error) = file.write_all(&buffer) {
                let _ = file.set_len(length);
                return Err(error.into());
            }
            if durability == Durability::Synced {
                file.sync_data()?;
                if length == 0 {
                    file::sync_folder_of(&self.path)?;
                }
            }
            Ok(())
        };
        attempt().with_context(|| format!("could not write {}", self.path.display()))
    }

    /// Makes all that has been appended survive a loss of power.
    pub fn sync(&self) -> Result<()> {
        let synced = OpenOptions::new().append(true).open(&self.path).and_then(|file| file.sync_data());
        let synced = synced.and_then(|()| file::sync_folder_of(&self.path));
        synced.with_context(|| format!("could not write {}", self.path.display()))
    }

    /// Replaces the log by what `edit` makes of each line: the same bytes, other bytes, or nothing.
    /// `added` goes at its end.
    pub(super) fn rewrite(
        &self,
        _lock: &Lock,
        mut edit: impl FnMut(&Line<'_>) -> Result<Option<Vec<u8>>>,
        added: &[Record<T>],
    ) -> Result<()> {
        file::replace_log(&self.path, |mut writer| {
            self.for_each_line(|line| {
                anyhow::ensure!(!line.bytes.is_empty(), "line {} is too long to be copied", line.number);
                if let Some(bytes) = edit(line)? {
                    writer.write_all(&bytes)?;
                    writer.write_all(b"\n")?;
                }
                Ok(())
            })?;
            added.iter().try_for_each(|record| write_line(&mut writer, record))
        })
    }

    /// Lines that cannot be read stay.
    pub fn remove_records(&self, lock: &Lock, is_removed: impl Fn(&T) -> bool) -> Result<()> {
        if !self.path.exists() {
            return Ok(());
        }
        let edit = |line: &Line<'_>| match parse(line) {
            Ok(Record { body, .. }) if is_removed(&body) => Ok(None),
            _ => Ok(Some(line.bytes.to_vec())),
        };
        self.rewrite(lock, edit, &[])
    }

    /// `change` says whether it has changed a record.
    pub fn change_records(&self, lock: &Lock, change: impl Fn(&mut T) -> bool) -> Result<()> {
        let edit = |line: &Line<'_>| {
            if let Ok(mut record) = parse(line)
                && change(&mut record.body)
            {
                return Ok(Some(serde_json::to_vec(&record)?));
            }
            Ok(Some(line.bytes.to_vec()))
        };
        self.rewrite(lock, edit, &[])
    }

    /// The id that a record appended now would get.
    pub(super) fn next_id(&self) -> Result<RecordId> {
        let read =
            |mut file: File| file.seek(SeekFrom::End(0)).and_then(|length| last_line(&mut file, length));
        let last = file::if_present(File::open(&self.path).and_then(read), &self.path)?;
        Ok(RecordId::after(&id_of(&last.unwrap_or_default()), Timestamp::now()))
    }
}

impl<T: Portable + Serialize + DeserializeOwned> Log<T> {
    /// A marker and the loss of the text that it voids land in one step. Lines that cannot be read stay.
    pub(super) fn write_union(&self, lock: &Lock, union: &Union<T>) -> Result<()> {
        let added: Vec<_> = union.added().cloned().collect();
        if union.altered() == 0 {
            if added.is_empty() {
                return Ok(());
            }
            return self.write_at_end(Durability::Synced, |_, buffer| {
                added.iter().try_for_each(|record| write_line(buffer, record))
            });
        }
        let rewritten = |line: &Line<'_>| match parse(line) {
            Ok(ours) if union.alters(&ours) => {
                Ok(union.version_of(&ours).map(serde_json::to_vec).transpose()?)
            }
            _ => Ok(Some(line.bytes.to_vec())),
        };
        self.rewrite(lock, rewritten, &added)
    }
}

/// The last line that is not blank with all that follows it, or the last megabyte of that.
fn last_line(file: &mut File, length: u64) -> io::Result<Vec<u8>> {
    let mut block = Vec::new();
    for size in [1 << 11, 1 << 15, 1 << 20] {
        let start = length.saturating_sub(size);
        block.resize((length - start) as usize, 0);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        match memchr::memrchr(b'\n', block.trim_ascii_end()) {
            Some(newline) => return Ok(block.split_off(newline + 1)),
            None if start == 0 => break,
            None => {}
        }
    }
    Ok(block)
}

fn id_of(line: &[u8]) -> RecordId {
    id_in(line).and_then(|id| str::from_utf8(id).ok()).map(RecordId::from).unwrap_or_default()
}

/// The id of a record that afterwit wrote, found without parsing it.
pub(super) fn id_in(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(br#"{"v":1,"id":""#)?.get(..RecordId::LENGTH)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Note {
        n: u8,
    }

    fn append(log: &Log<Note>, numbers: &[u8]) -> Result<()> {
        let lock = Lock::acquire(log.path.parent().unwrap(), Duration::ZERO)?;
        log.append(&lock, Durability::Buffered, numbers.iter().map(|&n| (Timestamp::default(), Note { n })))
    }

    #[test]
    fn a_log_cut_at_any_byte_keeps_its_whole_lines_and_the_next_record() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::at(folder.path().join("log.jsonl"));
        append(&log, &[1, 2]).unwrap();
        let whole = std::fs::read(&log.path).unwrap();
        for cut in 0..=whole.len() {
            std::fs::write(&log.path, &whole[..cut]).unwrap();
            append(&log, &[3]).unwrap();
            let mut numbers: Vec<u8> =
                log.inspect().unwrap().records.iter().map(|record| record.body.n).collect();
            numbers.sort();
            let complete = whole[..cut].iter().filter(|&&byte| byte == b'}').count();
            assert_eq!(numbers, [&[1, 2][..complete], &[3]].concat(), "cut at {cut}");
        }
    }

    #[test]
    fn a_later_format_is_refused_by_number_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::at(folder.path().join("log.jsonl"));
        let later = "{\"v\":2,\"other\":true}\r\n\r\n";
        std::fs::write(&log.path, later).unwrap();
        assert!(format!("{:#}", log.read().unwrap_err()).contains("format 2"));
        assert!(format!("{:#}", append(&log, &[1]).unwrap_err()).contains("format 2"));
        assert_eq!(std::fs::read_to_string(&log.path).unwrap(), later);
    }
}
