//! The part of a memory that the index keeps at a fixed place.

use std::ops::Range;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::base::id::MemoryId;
use crate::base::time::Timestamp;
use crate::memory::{MemoryState, SessionKey};

/// A memory's number in its index, in order of first appearance.
pub type Slot = u32;
pub const NO_SLOT: Slot = Slot::MAX;

/// What ranking needs to know of a memory without folding its facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
pub struct Row {
    pub(super) id: u64,
    pub(super) created: i64,
    pub(super) withdrawn_from: i64,
    pub(super) dormant_from: i64,
    pub(super) session: u64,
    /// Where its details start in its layer's, and their length.
    pub(super) details: [u32; 2],
    /// Its neighbours in its session.
    pub previous: Slot,
    pub next: Slot,
    pub length: u16,
    /// In thousandths; zero until a briefing could need it.
    pub(super) importance: u16,
    pub(super) flags: u8,
    /// How many quotations `forget` has taken out of its texts.
    pub cuts: u8,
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
    pub(super) fn blank(id: MemoryId) -> Self {
        Self { id: id.bits(), previous: NO_SLOT, next: NO_SLOT, ..Self::default() }
    }

    pub(super) fn with_details(self, place: Range<usize>) -> Self {
        Self { details: [place.start as u32, place.len() as u32], ..self }
    }

    pub(super) fn details(&self) -> Range<usize> {
        let [start, length] = self.details.map(|number| number as usize);
        start..start + length
    }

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

    /// In thousandths, as a listing's postings hold it.
    pub fn salience(&self, state: &MemoryState, now: Timestamp) -> u16 {
        (state.salience(self.importance(), now) * 1_000.0).round() as u16
    }

    /// Breaks ties in the same way however the index is layered: the newer memory is the greater.
    pub fn seniority(&self) -> (Timestamp, MemoryId) {
        (self.created(), self.id())
    }
}
