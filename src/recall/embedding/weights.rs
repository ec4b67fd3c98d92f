//! The prepared model. The file is one [`Weights`], byte for byte.

use anyhow::{Context, Result};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::WIDTH;
use super::dense::Panel;
use super::kernel::PANEL;
use super::wordpiece::{PIECES, Vocabulary};

/// Changes with the layout. As a number, it also tells a file of the other byte order.
const MAGIC: u64 = u64::from_le_bytes(*b"awmodel1");

pub const POSITIONS: usize = 256;
/// The width inside a layer's feed-forward network.
pub const INNER_WIDTH: usize = 4 * WIDTH;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Weights {
    /// First, because the panels must start on cache lines.
    pub layers: [EncoderLayer; 6],
    pub first_norm: Norm,
    /// What is added to the token at each position.
    pub positions: [[f32; WIDTH]; POSITIONS],
    /// What is added to every token of a first sentence, which is the only kind here.
    pub sentence: [f32; WIDTH],
    /// Each number is `(byte - word_zero) * word_scale`.
    pub words: [[u8; WIDTH]; PIECES],
    pub word_zero: f32,
    pub word_scale: f32,
    pub vocabulary: Vocabulary,
    magic: u64,
    /// Of everything before it.
    checksum: u64,
}

/// The panels that make `WIDTH` outputs from `WIDTH` inputs.
type Square = [Panel<{ WIDTH / 4 }>; WIDTH / PANEL];

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct EncoderLayer {
    pub query_key_value: [Square; 3],
    pub attention_output: Square,
    pub attention_norm: Norm,
    pub expand: [Panel<{ WIDTH / 4 }>; INNER_WIDTH / PANEL],
    pub contract: [Panel<{ INNER_WIDTH / 4 }>; WIDTH / PANEL],
    pub output_norm: Norm,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Norm {
    pub scale: [f32; WIDTH],
    pub bias: [f32; WIDTH],
}

impl Weights {
    pub fn view(bytes: &[u8]) -> Result<&Self> {
        let weights = Self::ref_from_bytes(bytes).ok().filter(|weights| weights.magic == MAGIC);
        weights.context("it is cut short, or was prepared by another release")
    }

    /// Marks the weights as complete.
    pub fn seal(&mut self) {
        self.magic = MAGIC;
        self.checksum = self.hash();
    }

    pub fn is_intact(&self) -> bool {
        self.checksum == self.hash()
    }

    fn hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.as_bytes()[..std::mem::offset_of!(Self, checksum)])
    }
}
