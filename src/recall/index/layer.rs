//! One immutable layer of the index, covering a range of a log's bytes.
//!
//! ```text
//! Header
//! [Bucket]    an open-addressed table from key to postings
//! [Row]       the memories first seen in this layer, by slot, then the older ones that it changes
//! [u32]       the slots of those older ones, ascending
//! [u32]       the slots whose terms in lower layers this one withdraws, ascending
//! [u8]        each key's postings
//! [u8]        each row's `RowDetails`, as postcard, and their archives
//! ```
//!
//! Numbers are in the machine's byte order, which the magic number checks. Every access is bounds-checked,
//! so a garbled file can give a wrong answer until it is noticed, but never a crash.

use std::ops::Range;

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::postings::{self, Posting, Postings};
use super::{Row, Slot, Words};
use crate::recall::terms::Key;

/// Raise the last byte with any change to the layout, the terms or the folding rules.
const MAGIC: u64 = u64::from_be_bytes(*b"afterwi\x05");

/// The sections, in the order of the file.
#[derive(Clone, Copy)]
enum LayerSection {
    Buckets,
    Rows,
    Changed,
    Withdrawn,
    Postings,
    Details,
}

/// What a layer was built from, by which the store knows whether it still holds.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
pub struct Provenance {
    pub log_start: u64,
    pub log_end: u64,
    pub log_hash: u64,
    /// Stays the same while only afterwit appends to the log.
    pub epoch: u64,
    /// The checksum of the layer below.
    pub below: u64,
    pub built_at: i64,
    /// Lines of the range that could not be read.
    pub damaged: u64,
}

#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
pub struct Header {
    magic: u64,
    /// Of all that follows it.
    pub checksum: u64,
    pub provenance: Provenance,
    pub first_slot: Slot,
    pub end_slot: Slot,
    /// Memories with text, in this layer and those below.
    pub documents: u32,
    /// Their length in terms.
    pub total_length: u64,
    /// Where each section ends.
    ends: [u64; 6],
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
struct Bucket {
    key: u64,
    /// Of its list, in bytes.
    start: u32,
    length: u32,
    /// Its postings less those that it withdraws, which is often all that is asked.
    holders: i32,
}

/// Most look-ups end within this many buckets, which are fetched together.
const BUCKETS_AT_ONCE: usize = 8;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
struct PackedSlot(Slot);

/// Where a layer's bytes are. A file need not be read any further than it is asked for.
pub trait LayerBytes {
    fn length(&self) -> usize;
    fn part(&self, range: Range<usize>) -> Option<&[u8]>;
}

impl LayerBytes for Vec<u8> {
    fn length(&self) -> usize {
        self.len()
    }

    fn part(&self, range: Range<usize>) -> Option<&[u8]> {
        self.get(range)
    }
}

pub struct Layer {
    pub header: Header,
    pub words: Words,
    bytes: Box<dyn LayerBytes>,
}

/// A layer's content, before it is laid out.
#[derive(Default)]
pub struct LayerParts {
    pub header: Header,
    pub words: Words,
    /// Those of new slots in order, then those of `changed`.
    pub rows: Vec<Row>,
    pub changed: Vec<Slot>,
    pub withdrawn: Vec<Slot>,
    pub details: Vec<u8>,
    lists: Vec<Bucket>,
    postings: Vec<u8>,
}

impl LayerParts {
    /// A list that says nothing leaves no trace of its key.
    pub fn add_list(&mut self, key: Key, postings: &[Posting], withdrawn: u32) -> Result<()> {
        if !postings.is_empty() || withdrawn > 0 {
            let start = self.postings.len();
            postings::pack(postings, withdrawn, &mut self.postings)?;
            let (length, holders) = (self.postings.len() - start, postings.len() as i32 - withdrawn as i32);
            self.lists.push(Bucket { key: key.0, start: start as u32, length: length as u32, holders });
        }
        Ok(())
    }
}

impl Layer {
    const CHECKSUM: Range<usize> = 8..16;

    /// `None` if the bytes are cut, or are not a layer of this version.
    pub fn open(bytes: impl LayerBytes + 'static) -> Option<Self> {
        let header = Header::read_from_bytes(bytes.part(0..size_of::<Header>())?).ok()?;
        let ends = header.ends;
        let is_whole =
            ends.is_sorted() && ends[0] >= size_of::<Header>() as u64 && ends[5] == bytes.length() as u64;
        if header.magic != MAGIC || !is_whole {
            return None;
        }
        let layer = Self { header, words: Words::Indexed, bytes: Box::new(bytes) };
        // Some readers allocate for every slot, so a garbled count must not get past.
        let changed = layer.count::<PackedSlot>(LayerSection::Changed);
        let new_rows = layer.count::<Row>(LayerSection::Rows).checked_sub(changed)?;
        (header.end_slot.checked_sub(header.first_slot)? as usize == new_rows).then_some(layer)
    }

    pub fn assemble(parts: LayerParts) -> Result<Self> {
        ensure!(parts.postings.len().max(parts.details.len()) <= u32::MAX as usize, "the log is too large");
        let mut buckets = vec![Bucket::default(); parts.lists.len() * 3 / 2 + 1];
        for list in &parts.lists {
            let home = home_of(Key(list.key), buckets.len());
            if let Some(free) = (home..buckets.len()).chain(0..home).find(|&at| buckets[at].key == 0) {
                buckets[free] = *list;
            }
        }
        let sections = [
            buckets.as_bytes(),
            parts.rows.as_bytes(),
            parts.changed.as_bytes(),
            parts.withdrawn.as_bytes(),
            &parts.postings,
            &parts.details,
        ];
        let mut end = size_of::<Header>();
        let ends = sections.map(|section| {
            end += section.len();
            end as u64
        });
        let mut header = Header { magic: MAGIC, ends, ..parts.header };
        let mut bytes = Vec::with_capacity(end);
        for section in [header.as_bytes()].into_iter().chain(sections) {
            bytes.extend_from_slice(section);
        }
        header.checksum = xxh3_64(&bytes[Self::CHECKSUM.end..]);
        bytes[Self::CHECKSUM].copy_from_slice({ header.checksum }.as_bytes());
        Ok(Self { header, words: parts.words, bytes: Box::new(bytes) })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.part(0..self.bytes.length()).unwrap_or_default()
    }

    /// Reads the whole layer.
    pub fn is_intact(&self) -> bool {
        self.bytes().get(Self::CHECKSUM.end..).is_some_and(|bytes| xxh3_64(bytes) == self.header.checksum)
    }

    fn place(&self, section: LayerSection) -> Range<usize> {
        let (ends, number) = (self.header.ends, section as usize);
        number.checked_sub(1).map_or(size_of::<Header>(), |before| ends[before] as usize)
            ..ends[number] as usize
    }

    fn count<T>(&self, section: LayerSection) -> usize {
        self.place(section).len() / size_of::<T>()
    }

    /// Those of some items that the section has.
    fn items<T: FromBytes + Immutable + Unaligned>(
        &self,
        section: LayerSection,
        items: Range<usize>,
    ) -> &[T] {
        let (start, end) = (self.place(section).start, items.end.min(self.count::<T>(section)));
        if items.start >= end {
            return &[];
        }
        let bytes = self.bytes.part(start + items.start * size_of::<T>()..start + end * size_of::<T>());
        bytes.and_then(|bytes| <[T]>::ref_from_bytes(bytes).ok()).unwrap_or_default()
    }

    /// An empty one if the layer lacks the key.
    fn bucket(&self, key: Key) -> Bucket {
        let count = self.count::<Bucket>(LayerSection::Buckets);
        let home = home_of(key, count);
        for first in (home..count).step_by(BUCKETS_AT_ONCE).chain((0..home).step_by(BUCKETS_AT_ONCE)) {
            let buckets: &[Bucket] = self.items(LayerSection::Buckets, first..first + BUCKETS_AT_ONCE);
            if let Some(&found) = buckets.iter().find(|bucket| bucket.key == key.0 || bucket.key == 0) {
                return found;
            }
        }
        Bucket::default()
    }

    pub fn postings(&self, key: Key) -> Postings<'_> {
        let Bucket { start, length, .. } = self.bucket(key);
        Postings::of(self.items(LayerSection::Postings, start as usize..start as usize + length as usize))
    }

    /// How many more memories have the key with this layer than without.
    pub(super) fn holders(&self, key: Key) -> i32 {
        self.bucket(key).holders
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        let buckets: &[Bucket] = self.items(LayerSection::Buckets, 0..usize::MAX);
        buckets.iter().map(|bucket| Key(bucket.key)).filter(|key| key.0 != 0)
    }

    /// Those that it has rows for.
    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        let changed = self.items(LayerSection::Changed, 0..usize::MAX).iter().map(|&PackedSlot(slot)| slot);
        changed.chain(self.header.first_slot..self.header.end_slot)
    }

    pub fn row(&self, slot: Slot) -> Option<Row> {
        let Header { first_slot, end_slot, .. } = self.header;
        let at = match slot.checked_sub(first_slot) {
            Some(_) if slot >= end_slot => return None,
            Some(at) => at as usize,
            None => {
                end_slot.saturating_sub(first_slot) as usize + self.position(LayerSection::Changed, slot)?
            }
        };
        self.items(LayerSection::Rows, at..at + 1).first().copied()
    }

    pub(super) fn detail_bytes(&self, range: Range<usize>) -> &[u8] {
        self.items(LayerSection::Details, range)
    }

    /// Whether this layer, rather than one below, holds the slot's terms.
    pub fn has_terms_of(&self, slot: Slot) -> bool {
        slot >= self.header.first_slot || self.position(LayerSection::Withdrawn, slot).is_some()
    }

    fn position(&self, section: LayerSection, slot: Slot) -> Option<usize> {
        self.items(section, 0..usize::MAX).binary_search_by_key(&slot, |&PackedSlot(slot)| slot).ok()
    }
}

fn home_of(key: Key, buckets: usize) -> usize {
    ((u128::from(key.0) * buckets as u128) >> 64) as usize
}
