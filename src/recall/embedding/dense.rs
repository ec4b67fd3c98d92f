//! Dense layers in 8-bit integers, which are nearly all of the network's work.
//!
//! The arithmetic is that of ONNX's `DynamicQuantizeLinear` and `MatMulInteger`. General matrix libraries
//! first copy the weights into the order that their kernels read; here the file is in that order already.

use std::array;

use rten_simd::SimdOp;
use rten_vecmath::MinMax;
use zerocopy::native_endian::{F32, I32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::kernel::{self, Matrix, PANEL, TILE, Tile};
use super::vectorised;
use super::weights::INNER_WIDTH;

/// `PANEL` outputs of a layer with `4 * QUADS` inputs.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Panel<const QUADS: usize> {
    matrix: Matrix<QUADS>,
    /// The sum of each output's weights, by which the inputs' zero point is taken out afterwards.
    totals: [I32; PANEL],
    scales: [F32; PANEL],
    biases: [F32; PANEL],
}

impl<const QUADS: usize> Panel<QUADS> {
    /// `weight` takes an input and an output, and is at most 64 either way, as in the published model.
    pub fn new(weight: impl Fn(usize, usize) -> i8, scales: [f32; PANEL], biases: [f32; PANEL]) -> Self {
        let quad = |quad, output| array::from_fn(|input| weight(4 * quad + input, output));
        let total = |output| (0..4 * QUADS).map(|input| i32::from(weight(input, output))).sum();
        let totals = array::from_fn(total).map(I32::new);
        let matrix = array::from_fn(|number| array::from_fn(|output| quad(number, output)));
        Self { matrix, totals, scales: scales.map(F32::new), biases: biases.map(F32::new) }
    }
}

/// A layer's inputs as bytes. Each number is `(byte - zero) * scale`.
#[derive(Default)]
pub struct Inputs {
    bytes: Vec<u8>,
    zero: i32,
    scale: f32,
}

impl Inputs {
    /// Takes the numbers of every token, and spreads their range over that of a byte.
    pub fn quantise(&mut self, numbers: &[f32]) -> &Self {
        /// Adding this rounds to the nearest whole number and leaves it in the low bits. A cast would not vectorise.
        const ROUNDER: f32 = (3 << 22) as f32;
        let (least, most) = MinMax::new(numbers).dispatch();
        let (least, most) = (least.min(0.0), most.max(0.0));
        let scale = if least == most { 1.0 } else { (most - least) / 255.0 };
        let zero = (-least / scale).round_ties_even();
        (self.zero, self.scale) = (zero as i32, scale);
        // The last tile may read past the last token.
        self.bytes.resize(numbers.len() + TILE * INNER_WIDTH, 0);
        vectorised(
            #[inline(always)]
            || {
                for (byte, number) in self.bytes.iter_mut().zip(numbers) {
                    let rounded = number / scale + ROUNDER + zero;
                    *byte = rounded.clamp(ROUNDER, ROUNDER + 255.0).to_bits() as u8;
                }
            },
        );
        self
    }

    /// Fills `outputs`, token by token, with the outputs of all the panels.
    pub fn multiply<const QUADS: usize>(&self, panels: &[Panel<QUADS>], outputs: &mut [f32]) {
        let tiles: &[Tile<QUADS>] = self.bytes.as_chunks().0.as_chunks().0.as_chunks().0;
        let outputs = outputs.as_chunks_mut::<PANEL>().0;
        let kernel = kernel::fastest();
        vectorised(
            #[inline(always)]
            || {
                for (number, panel) in panels.iter().enumerate() {
                    for (tile, tokens) in tiles.iter().zip(outputs.chunks_mut(TILE * panels.len())) {
                        let sums = kernel(tile, &panel.matrix);
                        for (sums, token) in sums.iter().zip(tokens.chunks_exact_mut(panels.len())) {
                            for (at, output) in token[number].iter_mut().enumerate() {
                                let sum =
                                    sums[at].wrapping_sub(self.zero.wrapping_mul(panel.totals[at].get()));
                                *output = sum as f32 * (self.scale * panel.scales[at].get())
                                    + panel.biases[at].get();
                            }
                        }
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_gives_what_floats_would_for_any_number_of_tokens() {
        let weight = |input: usize, output: usize| ((input * 37 + output * 11) % 127) as i8 - 63;
        let panels = [0, PANEL].map(|first| {
            Panel::<2>::new(|input, output| weight(input, first + output), [0.01; PANEL], [0.5; PANEL])
        });
        let mut random = fastrand::Rng::with_seed(2);
        for tokens in 1..=2 * TILE + 1 {
            let inputs: Vec<f32> = (0..tokens * 8).map(|_| random.f32() * 3.0 - 1.0).collect();
            let mut outputs = vec![f32::NAN; tokens * 2 * PANEL];
            Inputs::default().quantise(&inputs).multiply(&panels, &mut outputs);
            for (inputs, outputs) in inputs.chunks(8).zip(outputs.chunks(2 * PANEL)) {
                for (at, output) in outputs.iter().enumerate() {
                    let sum: f32 = (0..8).map(|input| inputs[input] * f32::from(weight(input, at))).sum();
                    assert!((output - (sum * 0.01 + 0.5)).abs() < 0.03, "{tokens} tokens, output {at}");
                }
            }
        }
    }
}
