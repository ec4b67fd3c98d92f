//! A key's postings, packed so that a search can jump to a slot without reading what lies before it.
//!
//! ```text
//! Counts      as postcard
//! [Skip]      one for each full block
//! [block]     128 postings, as three columns of bits: gaps between slots, counts and lengths
//! [u8]        the same three numbers of each further posting, as postcard
//! ```

use std::ops::Range;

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
            let mut reader = self.reader();
            reader.load(number);
            reader.complete();
            (0..reader.size).map(move |at| reader.posting(at))
        })
    }

    pub fn reader(self) -> ListReader<'a> {
        ListReader { list: self, block: None, size: 0, columns: Vec::new(), is_complete: false, absent: 0..0 }
    }

    /// The slot before a block, and the bytes from its start on.
    fn start_of(self, block: usize) -> (Slot, &'a [u8]) {
        let before = block.checked_sub(1).map(|before| self.skips[before]);
        let (slot, start) = before.map_or((0, 0), |skip| (skip.last_slot, skip.end));
        (slot, self.blocks.get(start as usize..).unwrap_or_default())
    }

    /// The bits of one column of a full block, and their width.
    fn column(self, block: usize, column: usize) -> Option<(&'a [u8], u8)> {
        let widths = self.skips[block].widths.map(|width| width.min(32));
        let start = widths[..column].iter().map(|&width| BitPacker4x::compressed_block_size(width)).sum();
        let bits = self.start_of(block).1.get(start..)?;
        Some((bits.get(..BitPacker4x::compressed_block_size(widths[column]))?, widths[column]))
    }
}

/// A place in a list that is in order of slot. Moving a little way is cheap, in either direction.
pub struct ListReader<'a> {
    list: Postings<'a>,
    /// The one that is loaded. The one after the last skip is the rest of the list.
    block: Option<usize>,
    size: usize,
    /// Its slots, its counts and its lengths, `size` of each.
    columns: Vec<u32>,
    /// Most blocks are only asked for slots that they lack, so the other columns are unpacked when first needed.
    is_complete: bool,
    /// Slots that the last search showed the list to lack.
    absent: Range<Slot>,
}

impl ListReader<'_> {
    /// The posting of a slot, if the list has one.
    #[inline]
    pub fn find(&mut self, slot: Slot) -> Option<Posting> {
        if self.absent.contains(&slot) {
            return None;
        }
        let at = self.seek(slot);
        self.absent = slot..self.columns[..self.size].get(at).copied().unwrap_or(Slot::MAX);
        (at < self.size && self.absent.end == slot).then(|| {
            self.complete();
            self.posting(at)
        })
    }

    /// The first slot that the list has, from one on.
    pub fn next_slot(&mut self, from: Slot) -> Option<Slot> {
        let at = self.seek(from);
        self.columns[..self.size].get(at).copied()
    }

    /// Gives the postings of some slots, in order.
    #[inline]
    pub fn visit(&mut self, slots: Range<Slot>, mut give: impl FnMut(Posting)) {
        let mut start = self.seek(slots.start);
        while let Some(block) = self.block {
            let end = self.columns[..self.size].partition_point(|&slot| slot < slots.end).max(start);
            self.complete();
            let column = |number: usize| &self.columns[number * self.size..][start..end];
            for ((&slot, &count), &length) in column(0).iter().zip(column(1)).zip(column(2)) {
                give(Posting { slot, count: count as u16, length: length as u16 });
            }
            if end < self.size || block == self.list.skips.len() {
                return;
            }
            self.load(block + 1);
            start = 0;
        }
    }

    /// Loads the block that would hold a slot, and gives the place there of the first posting from it on.
    fn seek(&mut self, slot: Slot) -> usize {
        let skips = self.list.skips;
        let holds_it = |block: usize| {
            (block == 0 || skips[block - 1].last_slot < slot)
                && skips.get(block).is_none_or(|skip| slot <= skip.last_slot)
        };
        if !self.block.is_some_and(holds_it) {
            self.load(skips.partition_point(|skip| skip.last_slot < slot));
        }
        self.columns[..self.size].partition_point(|&other| other < slot)
    }

    fn load(&mut self, block: usize) {
        let is_full = block < self.list.skips.len();
        let size = if is_full { BLOCK } else { self.list.counts.postings as usize % BLOCK };
        (self.block, self.size, self.is_complete) = (Some(block), size, !is_full);
        self.columns.resize(self.columns.len().max(3 * size), 0);
        let (mut slot, mut bytes) = self.list.start_of(block);
        if is_full {
            if let Some((bits, width)) = self.list.column(block, 0) {
                BitPacker4x::new().decompress_sorted(slot, bits, &mut self.columns[..BLOCK], width);
            }
            return;
        }
        for at in 0..size {
            let Ok(([gap, count, length], rest)) = postcard::take_from_bytes::<[u32; 3]>(bytes) else {
                break;
            };
            (slot, bytes) = (slot.wrapping_add(gap), rest);
            (self.columns[at], self.columns[size + at], self.columns[2 * size + at]) = (slot, count, length);
        }
    }

    fn complete(&mut self) {
        let Some(block) = self.block.filter(|_| !self.is_complete) else { return };
        for column in 1..3 {
            if let Some((bits, width)) = self.list.column(block, column) {
                BitPacker4x::new().decompress(bits, &mut self.columns[column * BLOCK..][..BLOCK], width);
            }
        }
        self.is_complete = true;
    }

    fn posting(&self, at: usize) -> Posting {
        let [slot, count, length] = [0, 1, 2].map(|column| self.columns[column * self.size + at]);
        Posting { slot, count: count as u16, length: length as u16 }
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
            let mut reader = Postings::of(&bytes).reader();
            for slot in (0..9 * size + 20).chain((0..500).map(|_| random.u32(..9 * size + 20))) {
                assert_eq!(reader.find(slot), postings.iter().copied().find(|posting| posting.slot == slot));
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
                list.reader().find(600);
            }
        }
    }
}
