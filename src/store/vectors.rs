//! A cache of vectors by key, in a folder of its own.
//!
//! ```text
//! rows    an edition number, then rows in the order they came: key, vector, checksum
//! index   the same edition number, how many rows it covers, then their entries by key: key, row, signs
//! done    the same edition number, and the mark of a set of keys that all have their rows
//! ```
//!
//! One writer at a time appends rows, and replaces the index when enough have gathered. Readers take no
//! lock: they map the index and read the rows after it. A search scans the signs alone, and then reads
//! the few rows that they favour. A row that is torn or garbled fails its checksum and counts as absent.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memmap2::Mmap;
use rustc_hash::FxHashSet;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use super::file::{self, Durability};
use super::mapped::{self, read_at};
use crate::recall::embedding::{Signs, Vector};

const ROWS: &str = "rows";
const INDEX: &str = "index";
const DONE: &str = "done";
/// Seeds the checksums, so that changing it for a new layout or model makes every old row absent.
const VERSION: u64 = 1;
/// The rows that may gather after the index. Every reader reads them all.
const LONGEST_TAIL: usize = 128;
/// The fewest rows that a search reads, and how many for each one asked for.
const SHORTLIST: usize = 256;
const SHORTLIST_EACH: usize = 6;

/// Drawn afresh whenever the rows are rewritten, so that an index is never used with other rows than its own.
type Edition = u64;

#[derive(Clone, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct VectorRow {
    key: u64,
    vector: Vector,
    checksum: u32,
}

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct VectorIndex {
    edition: Edition,
    covered: u64,
    entries: [KeyedRow],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct KeyedRow {
    key: u64,
    row: u64,
    signs: Signs,
}

impl VectorRow {
    fn new(key: u64, vector: &Vector) -> Self {
        Self { key, vector: vector.clone(), checksum: Self::hash(key, vector) }
    }

    fn hash(key: u64, vector: &Vector) -> u32 {
        xxhash_rust::xxh3::xxh3_64_with_seed(vector.as_bytes(), key ^ VERSION) as u32
    }

    fn is_intact(&self) -> bool {
        self.checksum == Self::hash(self.key, &self.vector)
    }

    fn offset(number: u64) -> u64 {
        number.saturating_mul(size_of::<Self>() as u64).saturating_add(size_of::<Edition>() as u64)
    }
}

/// The open file of rows. They are read rather than mapped, since a read costs less than a page fault.
#[derive(Debug)]
struct Rows {
    file: File,
    edition: Edition,
    count: u64,
}

impl Rows {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut edition: Edition = 0;
        read_at(&file, 0, edition.as_mut_bytes())?;
        let count =
            file.metadata()?.len().saturating_sub(VectorRow::offset(0)) / size_of::<VectorRow>() as u64;
        Ok(Self { file, edition, count })
    }

    fn get(&self, number: u64) -> Option<VectorRow> {
        let mut row = VectorRow::new_zeroed();
        read_at(&self.file, VectorRow::offset(number), row.as_mut_bytes()).ok()?;
        row.is_intact().then_some(row)
    }

    /// The intact rows from `first` on, with their numbers.
    fn since(&self, first: u64) -> impl Iterator<Item = (u64, VectorRow)> {
        (first..self.count).step_by(LONGEST_TAIL).flat_map(|start| {
            let mut rows = vec![VectorRow::new_zeroed(); LONGEST_TAIL.min((self.count - start) as usize)];
            // What could not be read stays zero, and fails its checksum.
            let _ = read_at(&self.file, VectorRow::offset(start), rows.as_mut_bytes());
            (start..).zip(rows).filter(|(_, row)| row.is_intact())
        })
    }
}

#[derive(Debug)]
pub struct Vectors {
    folder: PathBuf,
    rows: Option<Rows>,
    index: Option<Mmap>,
    /// The rows after the index.
    tail: Vec<VectorRow>,
}

impl Vectors {
    /// What is absent or garbled is empty.
    pub fn open(folder: &Path) -> Self {
        let mut vectors = Self { folder: folder.to_owned(), rows: None, index: None, tail: Vec::new() };
        // The index first, so that it cannot cover rows that were added after they were counted.
        vectors.index = File::open(folder.join(INDEX)).and_then(|file| mapped::map(&file)).ok();
        vectors.rows = Rows::open(&folder.join(ROWS)).ok();
        if let Some(rows) = &vectors.rows {
            // With the index lost, a reader makes do with the newest rows until a writer has rebuilt it.
            let first = vectors.covered().max(rows.count.saturating_sub(8 * LONGEST_TAIL as u64));
            vectors.tail = rows.since(first).map(|(_, row)| row).collect();
        }
        vectors
    }

    pub fn contains(&self, key: u64) -> bool {
        self.entry(key).is_some() || self.tail.iter().any(|row| row.key == key)
    }

    pub fn get(&self, key: u64) -> Option<Vector> {
        let indexed = self.entry(key).and_then(|entry| self.read(entry));
        indexed.or_else(|| self.tail.iter().find(|row| row.key == key).cloned()).map(|row| row.vector)
    }

    pub fn cosine(&self, query: &Vector, key: u64) -> Option<f32> {
        self.get(key).map(|vector| query.cosine(&vector))
    }

    /// The keys of the `count` nearest vectors with their cosines, nearest first. Among many, a few may be missed.
    pub fn nearest(&self, query: &Vector, count: usize) -> Vec<(u64, f32)> {
        let entries = self.entries();
        let wanted = count.saturating_mul(SHORTLIST_EACH).max(SHORTLIST).min(entries.len());
        let shortlist = query.shortlist(entries.iter().map(|entry| &entry.signs), wanted);
        let score = |row: &VectorRow| (row.key, query.cosine(&row.vector));
        let indexed =
            shortlist.into_iter().filter_map(|place| self.read(&entries[place]).as_ref().map(score));
        let mut found: Vec<_> = indexed.chain(self.tail.iter().map(score)).collect();
        found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        found.truncate(count);
        found
    }

    /// Adds the vectors of keys that have none. The caller holds the lock that keeps other writers out.
    pub fn add(&mut self, vectors: &[(u64, Vector)]) -> Result<()> {
        let mut seen = FxHashSet::default();
        let new = vectors.iter().filter(|(key, _)| !self.contains(*key) && seen.insert(*key));
        let new: Vec<_> = new.map(|(key, vector)| VectorRow::new(*key, vector)).collect();
        let Some(rows) = &self.rows else {
            return self.rewrite(new.into_iter()).and_then(|()| self.settle());
        };
        let path = self.folder.join(ROWS);
        let mut file = file::open_private(&path, OpenOptions::new().write(true))?;
        // After the last whole row, and so over any that a killed writer left torn.
        file.seek(SeekFrom::Start(VectorRow::offset(rows.count)))
            .and_then(|_| file.write_all(new.as_bytes()))
            .with_context(|| format!("could not write {}", path.display()))?;
        self.settle()
    }

    /// Whether [`Self::mark_done`] was last given this mark, and no row has been dropped since.
    pub fn is_done(&self, mark: u64) -> bool {
        let noted = std::fs::read(self.folder.join(DONE)).unwrap_or_default();
        self.rows.as_ref().is_some_and(|rows| noted == [rows.edition, mark].as_bytes())
    }

    /// Notes that every key of some set has its vector.
    pub fn mark_done(&self, mark: u64) -> Result<()> {
        let Some(rows) = &self.rows else { return Ok(()) };
        let note = [rows.edition, mark];
        file::replace(&self.folder.join(DONE), Durability::Buffered, |writer| {
            Ok(writer.write_all(note.as_bytes())?)
        })
    }

    /// Erases the vectors of other keys, and mends any damage. The caller holds the writers' lock.
    pub fn retain(&mut self, keep: impl Fn(u64) -> bool) -> Result<()> {
        let Some(rows) = &self.rows else { return Ok(()) };
        let mut seen = FxHashSet::default();
        let is_sound = |row: &VectorRow| keep(row.key) && self.contains(row.key);
        let sound = rows.since(0).filter(|(_, row)| is_sound(row)).count();
        if sound as u64 == rows.count && sound == self.entries().len() + self.tail.len() {
            return Ok(());
        }
        self.rewrite(rows.since(0).map(|(_, row)| row).filter(|row| keep(row.key) && seen.insert(row.key)))?;
        // The old index has the signs of what was erased.
        *self = Self::open(&self.folder);
        self.write_index()
    }

    fn rewrite(&self, mut rows: impl Iterator<Item = VectorRow>) -> Result<()> {
        file::replace(&self.folder.join(ROWS), Durability::Buffered, |writer| {
            writer.write_all(fastrand::u64(..).as_bytes())?;
            Ok(rows.try_for_each(|row| writer.write_all(row.as_bytes()))?)
        })
    }

    /// Reads what was just written, and indexes it if the tail has grown long.
    fn settle(&mut self) -> Result<()> {
        *self = Self::open(&self.folder);
        if self.tail.len() > LONGEST_TAIL { self.write_index() } else { Ok(()) }
    }

    fn write_index(&mut self) -> Result<()> {
        let Some(rows) = &self.rows else { return Ok(()) };
        let entry = |(number, row): (u64, VectorRow)| KeyedRow {
            key: row.key,
            row: number,
            signs: row.vector.signs(),
        };
        let mut entries = self.entries().to_vec();
        entries.extend(rows.since(self.covered()).map(entry));
        entries.sort_by_key(|entry| entry.key);
        entries.dedup_by_key(|entry| entry.key);
        file::replace(&self.folder.join(INDEX), Durability::Buffered, |writer| {
            writer.write_all([rows.edition, rows.count].as_bytes())?;
            Ok(writer.write_all(entries.as_bytes())?)
        })?;
        *self = Self::open(&self.folder);
        Ok(())
    }

    /// The index, if it is one of these rows.
    fn index(&self) -> Option<&VectorIndex> {
        let (index, rows) = (VectorIndex::ref_from_bytes(self.index.as_ref()?).ok()?, self.rows.as_ref()?);
        (index.edition == rows.edition && index.covered <= rows.count).then_some(index)
    }

    fn covered(&self) -> u64 {
        self.index().map_or(0, |index| index.covered)
    }

    fn entries(&self) -> &[KeyedRow] {
        self.index().map_or(&[], |index| &index.entries)
    }

    fn entry(&self, key: u64) -> Option<&KeyedRow> {
        let entries = self.entries();
        entries.binary_search_by_key(&key, |entry| entry.key).ok().map(|place| &entries[place])
    }

    fn read(&self, entry: &KeyedRow) -> Option<VectorRow> {
        self.rows.as_ref()?.get(entry.row).filter(|row| row.key == entry.key)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use tempfile::TempDir;

    use super::*;

    /// Keys with the same last two digits are near each other.
    fn vector(key: u64) -> Vector {
        let (mut topic, mut own) = (fastrand::Rng::with_seed(key % 100), fastrand::Rng::with_seed(!key));
        Vector::towards(&std::array::from_fn(|_| topic.f32() + own.f32() - 1.0)).unwrap()
    }

    fn add(folder: &Path, keys: Range<u64>) {
        Vectors::open(folder).add(&keys.map(|key| (key, vector(key))).collect::<Vec<_>>()).unwrap();
    }

    fn keys_held(vectors: &Vectors) -> Vec<u64> {
        let held = |&key: &u64| vectors.get(key).inspect(|found| assert_eq!(*found, vector(key))).is_some();
        (0..1_000).filter(held).collect()
    }

    fn change(path: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = std::fs::read(path).unwrap();
        edit(&mut bytes);
        std::fs::write(path, bytes).unwrap();
    }

    #[test]
    fn a_search_finds_what_a_plain_scan_does_in_the_index_and_after_it() {
        let folder = TempDir::new().unwrap();
        (0..14).for_each(|batch| add(folder.path(), batch * 70..batch * 70 + 80));
        add(folder.path(), 990..1_000);
        let vectors = Vectors::open(folder.path());
        assert!(vectors.entries().len() > SHORTLIST && !vectors.tail.is_empty());
        for query in [1_007, 1_095].map(vector) {
            let mut plain: Vec<_> = (0..1_000).map(|key| (key, query.cosine(&vector(key)))).collect();
            plain.sort_by(|a, b| b.1.total_cmp(&a.1));
            assert_eq!(vectors.nearest(&query, 10), plain[..10]);
            assert_eq!(vectors.nearest(&query, usize::MAX).len(), 1_000);
        }
    }

    #[test]
    fn dropped_vectors_leave_the_disk_and_an_open_reader_is_unharmed() {
        let folder = TempDir::new().unwrap();
        add(folder.path(), 0..300);
        let reader = Vectors::open(folder.path());
        Vectors::open(folder.path()).retain(|key| key < 3).unwrap();
        assert_eq!(keys_held(&Vectors::open(folder.path())), [0, 1, 2]);
        assert_eq!(keys_held(&reader).len(), 300);
        let size = |name| std::fs::metadata(folder.path().join(name)).unwrap().len();
        assert_eq!((size(ROWS), size(INDEX)), (VectorRow::offset(3), 16 + 3 * size_of::<KeyedRow>() as u64));
    }

    #[test]
    fn a_torn_last_row_is_written_over() {
        let folder = TempDir::new().unwrap();
        add(folder.path(), 0..3);
        change(&folder.path().join(ROWS), |bytes| bytes.truncate(bytes.len() - 9));
        add(folder.path(), 5..6);
        assert_eq!(keys_held(&Vectors::open(folder.path())), [0, 1, 5]);
    }

    #[test]
    fn damage_never_gives_a_wrong_vector_and_upkeep_mends_it() {
        let mut random = fastrand::Rng::with_seed(5);
        for round in 0..24 {
            let folder = TempDir::new().unwrap();
            add(folder.path(), 0..150);
            change(&folder.path().join([ROWS, INDEX][round % 2]), |bytes| {
                let at = if round < 4 { 0 } else { random.usize(..bytes.len() - 300) };
                if round % 4 < 2 { bytes.truncate(at) } else { random.fill(&mut bytes[at..at + 300]) }
            });
            let mut vectors = Vectors::open(folder.path());
            keys_held(&vectors);
            vectors.nearest(&vector(1), 5);
            vectors.retain(|_| true).unwrap();
            add(folder.path(), 0..150);
            assert_eq!(keys_held(&Vectors::open(folder.path())).len(), 150, "round {round}");
        }
    }
}
