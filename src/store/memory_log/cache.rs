//! The index's files: checking them against the log, completing them in memory, and rebuilding them.

use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::Xxh3;

use super::MemoryLog;
use crate::base::json::{self, Line, Lines};
use crate::base::record::Record;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::memory::{Entry, Location};
use crate::recall::index::{Index, Layer, LayerBuilder, Provenance, Records, Words};
use crate::store::file::{self, Durability, NewerFormat};
use crate::store::lock::Lock;
use crate::store::mapped::{self, SparseFile};
use crate::store::{log, warn};

const LAYER_FILES: [&str; 2] = ["base", "delta"];
/// Each reader indexes the records past the files itself, at about 0.05 ms a kilobyte.
const TAIL_BYTES: u64 = 6 << 10;
/// What a reader indexes when it cannot afford all that is missing. A choice: its answer is partial anyway.
const PARTIAL_READ_BYTES: u64 = 32 << 10;
/// The delta is rebuilt every few turns, so past this size, which is a choice, it is folded into the base.
const DELTA_BYTES: u64 = 1 << 20;

/// A log as it was when opened, and its index.
#[derive(Default)]
pub struct Snapshot {
    pub index: Index,
    log: Option<LogFile>,
    /// The index files are missing, stale or well behind the log.
    pub is_behind: bool,
    /// Some records are in no index file and were not read.
    pub is_partial: bool,
    /// Records that are in no log, at the offsets from `UNLOGGED` on.
    unlogged: Vec<Record<Entry>>,
}

/// Beyond the end of any log.
const UNLOGGED: u64 = 1 << 62;

impl Snapshot {
    /// Indexes records on top of the log's, for as long as this snapshot lasts. What the log says of them counts.
    pub fn add_unlogged(&mut self, records: Vec<Record<Entry>>, now: Timestamp) -> Result<()> {
        let first = self.unlogged.len();
        self.unlogged.extend(records);
        let mut builder = LayerBuilder::new(&self.index, now);
        for (number, record) in self.unlogged.iter().enumerate().skip(first) {
            builder.add(record, Location { offset: UNLOGGED + number as u64, length: 0 });
        }
        let layer =
            builder.finish(self, Provenance { log_end: self.index.log_end(), ..Provenance::default() })?;
        self.index.push(layer);
        Ok(())
    }
}

pub(super) struct LogFile {
    file: File,
    pub length: u64,
    epoch: Option<u64>,
}

impl MemoryLog {
    /// Opens the log, taking no lock. If more than `most_unindexed` bytes of records are in no index
    /// file, only the newest few of those are read.
    pub fn snapshot(&self, now: Timestamp, most_unindexed: u64, words: Words) -> Result<Snapshot> {
        let path = self.file().path().to_owned();
        let Some(file) = file::if_present(File::open(&path), &path)? else { return Ok(Snapshot::default()) };
        let attempt = || -> Result<Snapshot> {
            // Layers first, so that they cannot be ahead of the length that is then measured.
            let layers = self.open_layers();
            let log = self.with_length_and_epoch(file)?;
            let (mut index, is_trusted) = log.valid_part(layers);
            let is_behind = !is_trusted
                || log.length - index.log_end() > TAIL_BYTES
                || index.layers().iter().any(|layer| is_from_the_future(layer, now));
            let is_partial = log.length - index.log_end() > most_unindexed;
            if index.log_end() < log.length {
                let start = match log.length - index.log_end() {
                    unindexed if unindexed <= most_unindexed => index.log_end(),
                    _ => log.length - PARTIAL_READ_BYTES.min(most_unindexed),
                };
                index.push(log.layer(&index, start..log.length, LayerUse::Reading(words), now)?);
            }
            Ok(Snapshot { index, log: Some(log), is_behind, is_partial, unlogged: Vec::new() })
        };
        let snapshot = attempt().with_context(|| format!("could not read {}", path.display()))?;
        let damaged = snapshot.index.damaged_lines();
        if damaged > 0 {
            let lines = text::count(damaged as usize, "damaged line", "damaged lines");
            warn(format_args!("skipped {lines} of {}; see `afterwit doctor`", path.display()));
        }
        Ok(snapshot)
    }

    /// The right to rebuild this log's caches, unless another process is at it.
    pub fn try_lock_cache(&self) -> Result<Option<Lock>> {
        Lock::try_acquire(&self.cache)
    }

    pub fn lock_cache(&self) -> Result<Lock> {
        self.store.lock(&self.cache)
    }

    /// Brings the index files up to the end of the log.
    pub fn reindex(&self, cache: &Lock, now: Timestamp) -> Result<()> {
        if !self.file().path().exists() {
            return Ok(());
        }
        match self.extend_index(now) {
            Err(_) if self.discard_damaged_index(cache)? => self.extend_index(now),
            result => result,
        }
    }

    fn extend_index(&self, now: Timestamp) -> Result<()> {
        let log = self.open_for_indexing()?;
        let is_current = |(layer, _): &(Layer, bool)| {
            Some(layer.header.provenance.epoch) == log.epoch && !is_from_the_future(layer, now)
        };
        let (mut index, is_trusted) =
            log.valid_part(self.open_layers().into_iter().take_while(is_current).collect());
        if is_trusted && index.log_end() == log.length {
            return Ok(());
        }
        index.truncate(usize::from(is_trusted));
        let is_due = log.length - index.log_end() > DELTA_BYTES.min(index.log_end());
        // The base is read in full only here, where any damage would be carried into the next.
        if is_due && !index.is_intact() {
            index.truncate(0);
        }
        let mut attempt = || -> Result<(usize, Layer)> {
            let layer = log.layer(&index, index.log_end()..log.length, LayerUse::Keeping, now)?;
            if !is_due || index.layers().is_empty() {
                return Ok((index.layers().len(), layer));
            }
            let Provenance { log_end, built_at, .. } = layer.header.provenance;
            index.push(layer);
            let damaged = index.damaged_lines();
            Ok((0, index.merged(Provenance { built_at, damaged, ..log.provenance(0..log_end)? })?))
        };
        let (level, layer) =
            attempt().with_context(|| format!("could not index {}", self.file().path().display()))?;
        self.publish(level, &layer)
    }

    /// Reads the index files in full, and says whether they had to go.
    pub fn discard_damaged_index(&self, _cache: &Lock) -> Result<bool> {
        let is_damaged = !self.open_layers().iter().all(|(layer, _)| layer.is_intact());
        if is_damaged {
            file::remove(&self.cache.join(LAYER_FILES[0]))?;
        }
        Ok(is_damaged)
    }

    /// Makes a layer the top one of the files.
    pub(super) fn publish(&self, level: usize, layer: &Layer) -> Result<()> {
        file::replace(&self.cache.join(LAYER_FILES[level]), Durability::Synced, |writer| {
            writer.write_all(layer.bytes())?;
            writer.flush()?;
            Ok(writer.get_ref().set_modified(expected_mtime(layer))?)
        })?;
        for name in &LAYER_FILES[level + 1..] {
            let _ = fs::remove_file(self.cache.join(name));
        }
        Ok(())
    }

    /// The log with an epoch, which starts anew if it was rewritten.
    pub(super) fn open_for_indexing(&self) -> Result<LogFile> {
        let lock = self.lock()?;
        self.noting_append(&lock, || Ok(()))?;
        self.with_length_and_epoch(File::open(self.file().path())?)
    }

    /// The log, and as much of an index as the files give.
    pub(super) fn indexed(&self, file: File) -> Result<(LogFile, Index)> {
        let layers = self.open_layers();
        let log = self.with_length_and_epoch(file)?;
        let (index, _) = log.valid_part(layers);
        Ok((log, index))
    }

    pub(super) fn is_only_appended_to(&self, since: &LogFile) -> bool {
        let now = fs::metadata(self.file().path()).ok().and_then(|metadata| self.epoch(&metadata));
        now.is_some() && now == since.epoch
    }

    /// Each layer file up to the first that is missing or cut, and whether nothing has written to it since.
    fn open_layers(&self) -> Vec<(Layer, bool)> {
        let open = |name: &&str| {
            let file = File::open(self.cache.join(name)).ok()?;
            let metadata = file.metadata().ok()?;
            let layer = Layer::open(SparseFile::new(file, metadata.len()))?;
            let is_untouched = metadata.modified().is_ok_and(|time| time == expected_mtime(&layer));
            Some((layer, is_untouched))
        };
        LAYER_FILES.iter().map_while(open).collect()
    }

    fn with_length_and_epoch(&self, file: File) -> Result<LogFile> {
        let metadata = file.metadata()?;
        Ok(LogFile { length: metadata.len(), epoch: self.epoch(&metadata), file })
    }
}

/// Such a layer has left out of its listings the notes that were dormant by its clock.
fn is_from_the_future(layer: &Layer, now: Timestamp) -> bool {
    Timestamp::from_millis(layer.header.provenance.built_at).is_ahead_of(now)
}

/// The time set on a layer's file. Any write changes it, which tells readers to check the whole file.
fn expected_mtime(layer: &Layer) -> SystemTime {
    // Even seconds, which every file system keeps exactly, and earlier than any write can be.
    let seconds = (layer.header.provenance.built_at / 2_000).clamp(1, u32::MAX.into()) * 2 - 2;
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64)
}

#[derive(Clone, Copy, PartialEq)]
enum LayerUse {
    Reading(Words),
    /// For a file, which must end at the end of a line and say what it covers.
    Keeping,
}

impl LogFile {
    /// The layers that describe this log, and whether that was known without hashing anything.
    fn valid_part(&self, layers: Vec<(Layer, bool)>) -> (Index, bool) {
        let (mut index, mut is_trusted) = (Index::default(), true);
        for (layer, is_untouched) in layers {
            let Provenance { log_start, log_end, log_hash, epoch, below, .. } = layer.header.provenance;
            let is_appended_only = self.epoch == Some(epoch);
            let follows = log_start == index.log_end()
                && below == checksum_of(&index)
                && layer.header.first_slot == index.slots()
                && (log_start..=self.length).contains(&log_end);
            is_trusted &= is_untouched && is_appended_only;
            if !(follows
                && (is_untouched || layer.is_intact())
                && (is_appended_only || self.hash(log_start..log_end).ok() == Some(log_hash)))
            {
                break;
            }
            index.push(layer);
        }
        (index, is_trusted)
    }

    fn layer(&self, below: &Index, range: Range<u64>, purpose: LayerUse, now: Timestamp) -> Result<Layer> {
        let words = if let LayerUse::Reading(words) = purpose { words } else { Words::Indexed };
        let mut builder = LayerBuilder::new(below, now).with(words);
        let (mut end, mut damaged) = (range.end, 0);
        let mut lines = Lines::new(self.reader(range.clone())?, range.start);
        while let Some(line) = lines.next_line()? {
            if !line.ended && purpose == LayerUse::Keeping {
                end = line.offset;
                break;
            }
            match log::parse(&line) {
                Ok(record) => builder.add(&record, location(&line)),
                Err(error) if error.is::<NewerFormat>() => return Err(error),
                // An unfinished last line is being written, and a first one that follows a gap was cut by us.
                Err(_) => {
                    damaged += u64::from(line.ended && (line.number > 1 || range.start == below.log_end()))
                }
            }
        }
        let covered = match purpose {
            LayerUse::Keeping => self.provenance(range.start..end)?,
            LayerUse::Reading(_) => {
                Provenance { log_start: range.start, log_end: end, ..Provenance::default() }
            }
        };
        builder.finish(
            self,
            Provenance { below: checksum_of(below), built_at: now.millis(), damaged, ..covered },
        )
    }

    /// What a file must say of the bytes that it covers.
    pub fn provenance(&self, range: Range<u64>) -> Result<Provenance> {
        let (log_start, log_end, epoch) = (range.start, range.end, self.epoch.unwrap_or_default());
        Ok(Provenance { log_start, log_end, log_hash: self.hash(range)?, epoch, ..Provenance::default() })
    }

    fn hash(&self, range: Range<u64>) -> Result<u64> {
        let mut hasher = Xxh3::new();
        std::io::copy(&mut self.reader(range)?, &mut hasher)?;
        Ok(hasher.digest())
    }

    pub fn reader(&self, range: Range<u64>) -> Result<BufReader<impl Read>> {
        (&self.file).seek(SeekFrom::Start(range.start))?;
        let length = range.end - range.start;
        Ok(BufReader::with_capacity(length.clamp(1, 1 << 16) as usize, (&self.file).take(length)))
    }
}

pub(super) fn location(line: &Line<'_>) -> Location {
    Location { offset: line.offset, length: line.bytes.len() as u32 }
}

fn checksum_of(index: &Index) -> u64 {
    index.layers().last().map_or(0, |layer| layer.header.checksum)
}

impl Records for LogFile {
    fn record(&self, Location { offset, length }: Location) -> Result<Record<Entry>> {
        ensure!(offset.saturating_add(length.into()) <= self.length, "the index points past the log's end");
        let mut bytes = vec![0; length as usize];
        mapped::read_at(&self.file, offset, &mut bytes)?;
        json::from_slice(&bytes).context("the index does not match the log; run `afterwit gc`")
    }
}

impl Records for Snapshot {
    fn record(&self, location: Location) -> Result<Record<Entry>> {
        match location.offset.checked_sub(UNLOGGED) {
            Some(number) => {
                self.unlogged.get(number as usize).cloned().context("the index is damaged; run `afterwit gc`")
            }
            None => self.log.as_ref().context("the log is absent")?.record(location),
        }
    }
}
