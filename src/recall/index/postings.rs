//! A key's postings, packed so that a search can jump to a slot without reading what lies before it.
//!
//! ```text
//! Counts      as postcard
//! [Skip]      one for each full block
//! [block]     128 postings, as three columns of bits: gaps between slots, counts and lengths
//! [u8]        the same three numbers of each further posting, as postcard
//! ```

use anyhow::Result;
use bitpacking::{BitPacker, BitPacker4x};
use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::Slot;

const BLOCK: usize = BitPacker4x::BLOCK_LEN;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Posting {
    pub slot: Slot,
    pub count: u16,
    /// The memory's length in terms, kept here so that scoring touches no row.
    pub length: u16,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    pub postings: u32,
    /// Memories that have this key in lower layers, and whose terms this layer withdraws.
    pub withdrawn: u32,
}

impl Counts {
    pub const MOST_BYTES: usize = 10;
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C, packed)]
struct Skip {
    last_slot: Slot,
    /// Of the block's bytes, counted from the first block.
    end: u32,
    /// In bits, of each column.
    widths: [u8; 3],
}

/// Appends a list. It may be in any order, but only one in order of slot is small and can be sought in.
pub fn pack(postings: &[Posting], withdrawn: u32, bytes: &mut Vec<u8>) -> Result<()> {
    postcard::to_io(&Counts { postings: postings.len() as u32, withdrawn }, &mut *bytes)?;
    let (blocks, rest) = postings.as_chunks::<BLOCK>();
    let (packer, first_skip) = (BitPacker4x::new(), bytes.len());
    let first_block = first_skip + blocks.len() * size_of::<Skip>();
    bytes.resize(first_block, 0);
    let mut last_slot: Slot = 0;
    for (number, block) in blocks.iter().enumerate() {
        let mut columns = [[0; BLOCK]; 3];
        for (at, posting) in block.iter().enumerate() {
            columns[0][at] = posting.slot.wrapping_sub(last_slot);
            (columns[1][at], columns[2][at]) = (posting.count.into(), posting.length.into());
            last_slot = posting.slot;
        }
        let widths = columns.each_ref().map(|column| packer.num_bits(column));
        for (column, width) in columns.iter().zip(widths) {
            let start = bytes.len();
            bytes.resize(start + BitPacker4x::compressed_block_size(width), 0);
            packer.compress(column, &mut bytes[start..], width);
        }
        let skip = Skip { last_slot, end: (bytes.len() - first_block) as u32, widths };
        bytes[first_skip + number * size_of::<Skip>()..][..size_of::<Skip>()]
            .copy_from_slice(skip.as_bytes());
    }
    for &Posting { slot, count, length } in rest {
        postcard::to_io(&(slot.wrapping_sub(last_slot), count, length), &mut *bytes)?;
        last_slot = slot;
    }
    Ok(())
}

/// What [`pack`] wrote. Garbled bytes give wrong postings or none.
#[derive(Clone, Copy, Default)]
pub struct Postings<'a> {
    pub counts: Counts,
    skips: &'a [Skip],
    blocks: &'a [u8],
}

impl<'a> Postings<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let open = || {
            let (counts, rest) = postcard::take_from_bytes::<Counts>(bytes).ok()?;
            let (skips, blocks) =
                <[Skip]>::ref_from_prefix_with_elems(rest, counts.postings as usize / BLOCK).ok()?;
            Some(Self { counts, skips, blocks })
        };
        open().unwrap_or_default()
    }

    pub fn iter(self) -> impl Iterator<Item = Posting> + use<'a> {
        (0..=self.skips.len()).flat_map(move |number| {
            let mut postings = Vec::new();
            self.unpack(number, &mut postings);
            postings
        })
    }

    pub fn append_to(self, postings: &mut Vec<Posting>) {
        for number in 0..=self.skips.len() {
            self.unpack(number, postings);
        }
    }

    pub fn cursor(self) -> Cursor<'a> {
        Cursor { list: self, block: None, postings: Vec::new(), absent: None }
    }

    /// Appends the postings of one block. The one after the last skip is the rest of the list.
    fn unpack(self, number: usize, postings: &mut Vec<Posting>) -> Option<()> {
        let before = number.checked_sub(1).map(|before| self.skips[before]);
        let mut slot = before.map_or(0, |skip| skip.last_slot);
        let mut bytes = self.blocks.get(before.map_or(0, |skip| skip.end) as usize..)?;
        let mut posting = |gap, count, length| {
            slot = slot.wrapping_add(gap);
            Posting { slot, count, length }
        };
        let Some(skip) = self.skips.get(number) else {
            let rest = self.counts.postings as usize % BLOCK;
            postings.reserve(rest);
            for _ in 0..rest {
                let ((gap, count, length), after) = postcard::take_from_bytes(bytes).ok()?;
                postings.push(posting(gap, count, length));
                bytes = after;
            }
            return Some(());
        };
        let mut columns = [[0; BLOCK]; 3];
        for (column, width) in columns.iter_mut().zip(skip.widths.map(|width| width.min(32))) {
            BitPacker4x::new().decompress(
                bytes.split_off(..BitPacker4x::compressed_block_size(width))?,
                column,
                width,
            );
        }
        let [gaps, counts, lengths] = &columns;
        postings.extend((0..BLOCK).map(|at| posting(gaps[at], counts[at] as u16, lengths[at] as u16)));
        Some(())
    }
}

/// A place in a list that is in order of slot. Moving a little way is cheap, in either direction.
pub struct Cursor<'a> {
    list: Postings<'a>,
    /// The one that `postings` holds.
    block: Option<usize>,
    postings: Vec<Posting>,
    /// The slots before the next posting from where it was last sought, which need no search.
    absent: Option<std::ops::Range<Slot>>,
}

impl Cursor<'_> {
    /// The posting of a slot, if the list has one.
    #[inline]
    pub fn find(&mut self, slot: Slot) -> Option<Posting> {
        if self.absent.as_ref().is_some_and(|slots| slots.contains(&slot)) {
            return None;
        }
        let next = self.from(slot).first().copied();
        self.absent = Some(slot..next.map_or(Slot::MAX, |next| next.slot));
        next.filter(|next| next.slot == slot)
    }

    /// The postings from a slot to the end of their block. Empty at the end of the list.
    pub fn from(&mut self, slot: Slot) -> &[Posting] {
        let skips = self.list.skips;
        let holds_it = |block: usize| {
            (block == 0 || skips[block - 1].last_slot < slot)
                && skips.get(block).is_none_or(|skip| slot <= skip.last_slot)
        };
        if !self.block.is_some_and(holds_it) {
            let block = skips.partition_point(|skip| skip.last_slot < slot);
            self.postings.clear();
            self.list.unpack(block, &mut self.postings);
            self.block = Some(block);
        }
        &self.postings[self.postings.partition_point(|posting| posting.slot < slot)..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(postings: &[Posting]) -> Vec<u8> {
        let mut bytes = Vec::new();
        pack(postings, 0, &mut bytes).unwrap();
        bytes
    }

    #[test]
    fn a_list_of_any_length_and_order_comes_back_and_a_sorted_one_is_sought_in() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [0, 1, 127, 128, 129, 256, 700] {
            let posting =
                |at| Posting { slot: 9 * at + random.u32(..9), count: at as u16, length: random.u16(..) };
            let mut postings: Vec<Posting> = (0..size).map(posting).collect();
            let bytes = packed(&postings);
            let mut cursor = Postings::of(&bytes).cursor();
            for slot in (0..9 * size + 20).chain((0..500).map(|_| random.u32(..9 * size + 20))) {
                assert_eq!(cursor.find(slot), postings.iter().copied().find(|posting| posting.slot == slot));
            }
            random.shuffle(&mut postings);
            assert_eq!(Vec::from_iter(Postings::of(&packed(&postings)).iter()), postings);
        }
    }

    #[test]
    fn garbled_bytes_are_read_to_an_end() {
        let postings = Vec::from_iter((0..300).map(|at| Posting { slot: 3 * at, count: 1, length: 40 }));
        let whole = packed(&postings);
        for at in 0..whole.len() {
            let mut bytes = whole.clone();
            bytes[at] ^= 0xff;
            for list in [Postings::of(&bytes), Postings::of(&whole[..at])] {
                assert!(list.iter().count() <= list.counts.postings as usize);
                list.cursor().find(600);
            }
        }
    }
}
