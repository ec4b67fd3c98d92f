//! One immutable layer of the index, covering a range of a log's bytes.
//!
//! ```text
//! Header
//! [Bucket]    an open-addressed table from key to postings: one page touched for each look-up
//! [Row]       the memories first seen in this layer, by slot, then the older ones that it changes
//! [u32]       the slots of those older ones, ascending
//! [u32]       the slots whose terms in lower layers this one withdraws, ascending
//! [Posting]
//! [u8]        each row's `RowDetails`, as postcard
//! ```
//!
//! Numbers are in the machine's byte order, which the magic number checks. Every access is bounds-checked,
//! so a garbled file can give a wrong answer until it is noticed, but never a crash.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::base::id::MemoryId;
use crate::base::time::Timestamp;
use crate::memory::{Fact, SessionKey};
use crate::recall::terms::Key;

/// Raise the last byte with any change to the layout, the terms or the folding rules.
const MAGIC: u64 = u64::from_be_bytes(*b"afterwi\x04");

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

/// A memory's number in its index, in order of first appearance.
pub type Slot = u32;
pub const NO_SLOT: Slot = Slot::MAX;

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
    start: u32,
    count: u32,
    /// Memories that have this key in lower layers, and whose terms this layer withdraws.
    withdrawn: u32,
}

#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
pub struct Posting {
    pub slot: Slot,
    pub count: u16,
    /// The memory's length in terms, kept here so that scoring touches no row.
    pub length: u16,
}

/// What ranking needs to know of a memory without folding its facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
pub struct Row {
    pub(super) id: u64,
    pub(super) created: i64,
    pub(super) withdrawn_from: i64,
    pub(super) dormant_from: i64,
    pub(super) session: u64,
    pub(super) details: u64,
    /// Its neighbours in its session.
    pub previous: Slot,
    pub next: Slot,
    pub length: u16,
    /// In thousandths; zero until a briefing could need it.
    pub(super) importance: u16,
    pub(super) flags: u8,
}

#[derive(Clone, Copy)]
pub enum Flag {
    /// It was stored and is not forgotten.
    HasText = 1,
    Exchange = 2,
    EditedFiles = 4,
    Summarised = 8,
    /// Its prompt's terms are indexed, because a verdict was earned on it.
    Asked = 16,
    BareCode = 32,
    Commit = 64,
    Shared = 128,
}

impl Row {
    pub fn id(&self) -> MemoryId {
        MemoryId::from_bits(self.id)
    }

    pub fn created(&self) -> Timestamp {
        Timestamp::from_millis(self.created)
    }

    pub fn session(&self) -> Option<SessionKey> {
        (self.session != 0).then_some(SessionKey(self.session))
    }

    pub fn is(&self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }

    pub(super) fn set(&mut self, flag: Flag, on: bool) {
        self.flags = if on { self.flags | flag as u8 } else { self.flags & !(flag as u8) };
    }

    pub fn is_withdrawn(&self, now: Timestamp) -> bool {
        now.millis() >= self.withdrawn_from
    }

    /// Active or dormant.
    pub fn is_current(&self, now: Timestamp) -> bool {
        self.is(Flag::HasText) && !self.is_withdrawn(now)
    }

    pub fn is_active(&self, now: Timestamp) -> bool {
        self.is_current(now) && now.millis() < self.dormant_from
    }

    pub fn importance(&self) -> f64 {
        f64::from(self.importance) / 1_000.0
    }

    /// Breaks ties in the same way however the index is layered: the newer memory is the greater.
    pub fn seniority(&self) -> (Timestamp, MemoryId) {
        (self.created(), self.id())
    }
}

/// The rest of what the index knows of a memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowDetails {
    pub facts: Vec<Fact>,
    pub edited: Vec<Key>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
struct PackedSlot(Slot);

pub struct Layer {
    pub header: Header,
    bytes: Box<dyn AsRef<[u8]>>,
}

/// A layer's content, before it is laid out.
#[derive(Default)]
pub struct LayerParts {
    pub header: Header,
    /// Those of new slots in order, then those of `changed`.
    pub rows: Vec<Row>,
    pub changed: Vec<Slot>,
    pub withdrawn: Vec<Slot>,
    pub lists: rustc_hash::FxHashMap<Key, PostingList>,
    pub details: Vec<u8>,
}

#[derive(Default)]
pub struct PostingList {
    pub postings: Vec<Posting>,
    pub withdrawn: u32,
}

impl Layer {
    const CHECKSUM: Range<usize> = 8..16;

    /// `None` if the bytes are cut, or are not a layer of this version.
    pub fn open(bytes: impl AsRef<[u8]> + 'static) -> Option<Self> {
        let (header, _) = Header::read_from_prefix(bytes.as_ref()).ok()?;
        let is_whole = header.magic == MAGIC && { header.ends }[5] == bytes.as_ref().len() as u64;
        if !is_whole {
            return None;
        }
        let layer = Self { header, bytes: Box::new(bytes) };
        // Readers allocate for every slot, so a garbled count must not get past.
        let changed = layer.section::<PackedSlot>(LayerSection::Changed).len();
        let new_rows = layer.section::<Row>(LayerSection::Rows).len().checked_sub(changed)?;
        (header.end_slot.checked_sub(header.first_slot)? as usize == new_rows).then_some(layer)
    }

    pub fn assemble(parts: LayerParts) -> Self {
        let mut buckets = vec![Bucket::default(); parts.lists.len() * 3 / 2 + 1];
        let mut start = 0;
        for (key, list) in &parts.lists {
            let count = list.postings.len() as u32;
            if let Some(free) = probe(*key, buckets.len()).find(|&at| buckets[at].key == 0) {
                buckets[free] = Bucket { key: key.0, start, count, withdrawn: list.withdrawn };
            }
            start += count;
        }
        let fixed =
            [buckets.as_bytes(), parts.rows.as_bytes(), parts.changed.as_bytes(), parts.withdrawn.as_bytes()];
        let postings_size = start as usize * size_of::<Posting>();
        let sizes = fixed.iter().map(|section| section.len()).chain([postings_size, parts.details.len()]);
        let (mut ends, mut end) = ([0; 6], size_of::<Header>());
        for (section_end, size) in ends.iter_mut().zip(sizes) {
            end += size;
            *section_end = end as u64;
        }
        let mut header = Header { magic: MAGIC, ends, ..parts.header };
        let mut bytes = Vec::with_capacity(end);
        let postings = parts.lists.values().map(|list| list.postings.as_bytes());
        for section in
            [header.as_bytes()].into_iter().chain(fixed).chain(postings).chain([&parts.details[..]])
        {
            bytes.extend_from_slice(section);
        }
        header.checksum = xxh3_64(&bytes[Self::CHECKSUM.end..]);
        bytes[Self::CHECKSUM].copy_from_slice({ header.checksum }.as_bytes());
        Self { header, bytes: Box::new(bytes) }
    }

    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// Reads the whole layer.
    pub fn is_intact(&self) -> bool {
        xxh3_64(&self.bytes()[Self::CHECKSUM.end..]) == self.header.checksum
    }

    fn section<T: FromBytes + Immutable + Unaligned>(&self, section: LayerSection) -> &[T] {
        let (ends, number) = (self.header.ends, section as usize);
        let start = number.checked_sub(1).map_or(size_of::<Header>(), |before| ends[before] as usize);
        let bytes = self.bytes().get(start..ends[number] as usize);
        bytes.and_then(|bytes| <[T]>::ref_from_bytes(bytes).ok()).unwrap_or_default()
    }

    /// The key's postings here, and how many of those below are withdrawn.
    pub fn postings(&self, key: Key) -> (&[Posting], u32) {
        let buckets: &[Bucket] = self.section(LayerSection::Buckets);
        let found = probe(key, buckets.len())
            .map(|at| buckets[at])
            .find(|bucket| bucket.key == key.0 || bucket.key == 0);
        let Bucket { start, count, withdrawn, .. } = found.unwrap_or_default();
        let range = start as usize..start as usize + count as usize;
        (self.section(LayerSection::Postings).get(range).unwrap_or_default(), withdrawn)
    }

    pub fn row(&self, slot: Slot) -> Option<Row> {
        let Header { first_slot, end_slot, .. } = self.header;
        let at = match slot.checked_sub(first_slot) {
            Some(_) if slot >= end_slot => return None,
            Some(at) => at as usize,
            None => {
                end_slot.saturating_sub(first_slot) as usize
                    + position(self.section(LayerSection::Changed), slot)?
            }
        };
        self.section(LayerSection::Rows).get(at).copied()
    }

    /// The details of a row that this layer gave.
    pub fn details(&self, row: &Row) -> RowDetails {
        let bytes = self.section::<u8>(LayerSection::Details).get(row.details as usize..);
        bytes.and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    pub fn withdrawn(&self) -> impl Iterator<Item = Slot> {
        self.section(LayerSection::Withdrawn).iter().map(|&PackedSlot(slot)| slot)
    }

    /// Whether this layer, rather than one below, holds the slot's terms.
    pub fn has_terms_of(&self, slot: Slot) -> bool {
        slot >= self.header.first_slot || position(self.section(LayerSection::Withdrawn), slot).is_some()
    }
}

fn position(slots: &[PackedSlot], slot: Slot) -> Option<usize> {
    slots.binary_search_by_key(&slot, |&PackedSlot(slot)| slot).ok()
}

fn probe(key: Key, buckets: usize) -> impl Iterator<Item = usize> {
    let home = ((u128::from(key.0) * buckets as u128) >> 64) as usize;
    (home..buckets).chain(0..home)
}
