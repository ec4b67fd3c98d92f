//! Dense layers in 8-bit integers, which are nearly all of the network's work.
//!
//! The arithmetic is that of ONNX's `DynamicQuantizeLinear` and `MatMulInteger`. General matrix libraries
//! first copy the weights into the order that their kernels read; here the file is in that order already.

use std::array;

use rten_simd::SimdOp;
use rten_vecmath::MinMax;
use zerocopy::native_endian::{F32, I32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::vectorised;

/// The outputs that are computed together.
pub const PANEL: usize = 32;
/// The tokens that are computed together, so that each weight is loaded once for all of them.
const TILE: usize = 4;

/// For each four inputs, their weights in each output: what one dot-product instruction takes.
type Matrix<const QUADS: usize> = [[[i8; 4]; PANEL]; QUADS];
type Tile<const QUADS: usize> = [[[u8; 4]; QUADS]; TILE];
type Sums = [[i32; PANEL]; TILE];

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
        self.bytes.resize(numbers.len() + TILE * super::weights::INNER_WIDTH, 0);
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
        let kernel = kernels().next().unwrap_or(portable);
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

type Kernel<const QUADS: usize> = fn(&Tile<QUADS>, &Matrix<QUADS>) -> Sums;

/// The kernels written for this processor, fastest first. All give the sums that [`portable`] does.
fn kernels<const QUADS: usize>() -> impl Iterator<Item = Kernel<QUADS>> {
    #[cfg(target_arch = "x86_64")]
    return x86::kernels();
    #[cfg(not(target_arch = "x86_64"))]
    std::iter::empty()
}

fn portable<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
    tile.each_ref().map(|token| {
        let mut sums = [0; PANEL];
        for (inputs, weights) in token.iter().zip(matrix) {
            for (sum, weights) in sums.iter_mut().zip(weights) {
                let product = |at: usize| i16::from(inputs[at]) * i16::from(weights[at]);
                let pair = |at| i32::from(product(at).wrapping_add(product(at + 1)));
                *sum += pair(0) + pair(2);
            }
        }
        sums
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Kernel, Matrix, PANEL, Sums, TILE, Tile};

    pub fn kernels<const QUADS: usize>() -> impl Iterator<Item = Kernel<QUADS>> {
        // SAFETY: each is offered only if the processor has its instructions.
        let kernels: [(bool, Kernel<QUADS>); 2] = [
            (is_x86_feature_detected!("avx512vnni"), |tile, matrix| unsafe { vnni(tile, matrix) }),
            (is_x86_feature_detected!("avx2"), |tile, matrix| unsafe { avx2(tile, matrix) }),
        ];
        kernels.into_iter().filter_map(|(is_supported, kernel)| is_supported.then_some(kernel))
    }

    #[target_feature(enable = "avx512vnni")]
    fn vnni<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
        let mut sums = [[_mm512_setzero_si512(); 2]; TILE];
        for (quad, weights) in matrix.iter().enumerate() {
            // SAFETY: here and below, both types are plain integers of one size.
            let weights = unsafe { transmute::<[[i8; 4]; PANEL], [__m512i; 2]>(*weights) };
            for (sums, token) in sums.iter_mut().zip(tile) {
                let inputs = _mm512_set1_epi32(i32::from_ne_bytes(token[quad]));
                *sums = [0, 1].map(|half| _mm512_dpbusd_epi32(sums[half], inputs, weights[half]));
            }
        }
        unsafe { transmute(sums) }
    }

    #[target_feature(enable = "avx2")]
    fn avx2<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
        let mut sums = [[[_mm256_setzero_si256(); 2]; 2]; TILE];
        // Half a panel at a time, or the sums would not fit in the registers.
        for half in 0..2 {
            for (quad, weights) in matrix.iter().enumerate() {
                // SAFETY: here and below, both types are plain integers of one size.
                let weights = unsafe { transmute::<&[[i8; 4]; PANEL], &[[[i8; 32]; 2]; 2]>(weights) }[half];
                let weights = unsafe { transmute::<[[i8; 32]; 2], [__m256i; 2]>(weights) };
                for (sums, token) in sums.iter_mut().zip(tile) {
                    let inputs = _mm256_set1_epi32(i32::from_ne_bytes(token[quad]));
                    for (sum, weights) in sums[half].iter_mut().zip(weights) {
                        // Two products fit in 16 bits, because no weight is beyond 64.
                        let pairs = _mm256_maddubs_epi16(inputs, weights);
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
                    }
                }
            }
        }
        unsafe { transmute(sums) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_plain_sums_even_at_the_extremes() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut tile: Tile<8> = [(); TILE].map(|()| array::from_fn(|_| random.u32(..).to_ne_bytes()));
        let mut matrix: Matrix<8> =
            array::from_fn(|_| array::from_fn(|_| array::from_fn(|_| random.i8(-64..=64))));
        (tile[0][0], matrix[0][0], matrix[0][1]) = ([255; 4], [64; 4], [-64; 4]);
        let plain: Sums = tile.map(|token| {
            array::from_fn(|output| {
                let weights = matrix.iter().flat_map(|quad| quad[output]);
                token.as_flattened().iter().zip(weights).map(|(&a, b)| i32::from(a) * i32::from(b)).sum()
            })
        });
        for kernel in kernels().chain([portable as Kernel<8>]) {
            assert_eq!(kernel(&tile, &matrix), plain);
        }
    }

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
