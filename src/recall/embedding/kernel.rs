//! The innermost loop, for each kind of processor: a few tokens' bytes times a panel of weights.
//!
//! `cargo test` runs the kernels that its processor has, and `.ci/checks/arm` runs the one for ARM in an emulator.
//!
//! The instructions are chosen at run time: AVX-512 VNNI or AVX2 on x86-64, and the dot-product extension on
//! ARM. Other processors get the same results more than ten times slower.

/// The outputs that are computed together.
pub const PANEL: usize = 32;
/// The tokens that are computed together, so that each weight is loaded once for all of them.
pub const TILE: usize = 4;

/// For each four inputs, their weights in each output: what one dot-product instruction takes.
pub type Matrix<const QUADS: usize> = [[[i8; 4]; PANEL]; QUADS];
pub type Tile<const QUADS: usize> = [[[u8; 4]; QUADS]; TILE];
pub type Sums = [[i32; PANEL]; TILE];

type Kernel<const QUADS: usize> = fn(&Tile<QUADS>, &Matrix<QUADS>) -> Sums;

pub fn fastest<const QUADS: usize>() -> Kernel<QUADS> {
    specialised().next().unwrap_or(portable)
}

/// The kernels written for this processor, fastest first. All give the sums that [`portable`] does.
fn specialised<const QUADS: usize>() -> impl Iterator<Item = Kernel<QUADS>> {
    // SAFETY: each is offered only if the processor has its instructions.
    let kernels: [(bool, Kernel<QUADS>); _] = [
        #[cfg(target_arch = "x86_64")]
        (is_x86_feature_detected!("avx512vnni"), |tile, matrix| unsafe { x86::vnni(tile, matrix) }),
        #[cfg(target_arch = "x86_64")]
        (is_x86_feature_detected!("avx2"), |tile, matrix| unsafe { x86::avx2(tile, matrix) }),
        #[cfg(target_arch = "aarch64")]
        (std::arch::is_aarch64_feature_detected!("dotprod"), |tile, matrix| unsafe {
            arm::dotprod(tile, matrix)
        }),
    ];
    kernels.into_iter().filter_map(|(is_supported, kernel)| is_supported.then_some(kernel))
}

/// Shaped for the compiler to vectorise: each of an output's four weights has a sum of its own until the end.
fn portable<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
    tile.each_ref().map(|token| {
        let mut parts = [0; 4 * PANEL];
        for (&inputs, weights) in token.iter().zip(matrix) {
            let inputs = [inputs; PANEL];
            for ((part, &input), &weight) in
                parts.iter_mut().zip(inputs.as_flattened()).zip(weights.as_flattened())
            {
                *part += i32::from(i16::from(input) * i16::from(weight));
            }
        }
        std::array::from_fn(|output| parts[4 * output..][..4].iter().sum())
    })
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{Matrix, PANEL, Sums, TILE, Tile};

    #[target_feature(enable = "avx512vnni")]
    pub fn vnni<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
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
    pub fn avx2<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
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

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;
    use std::arch::asm;
    use std::mem::transmute;

    use super::{Matrix, Sums, TILE, Tile};

    /// The instruction takes signed inputs. So 128 is taken from each, and a row of zeros tells what that did.
    #[target_feature(enable = "dotprod")]
    pub fn dotprod<const QUADS: usize>(tile: &Tile<QUADS>, matrix: &Matrix<QUADS>) -> Sums {
        // Half a panel at a time, or the sums would not fit in the registers.
        let halves = [0, 1].map(|half| {
            let mut sums = [[vdupq_n_s32(0); 4]; TILE + 1];
            for (quad, weights) in matrix.iter().enumerate() {
                // SAFETY: here and below, both types are plain integers of one size.
                let weights =
                    unsafe { transmute::<[[i8; 4]; 16], [int8x16_t; 4]>(weights.as_chunks().0[half]) };
                for (token, sums) in sums.iter_mut().enumerate() {
                    let inputs = tile.get(token).map_or(0, |token| u32::from_ne_bytes(token[quad]));
                    let inputs = veorq_u8(vreinterpretq_u8_u32(vdupq_n_u32(inputs)), vdupq_n_u8(128));
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        // SAFETY: it only touches these registers. Its intrinsic is not stable yet.
                        unsafe {
                            asm!(
                                "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                                inout(vreg) *sum,
                                in(vreg) inputs,
                                in(vreg) weights,
                                options(pure, nomem, nostack),
                            );
                        }
                    }
                }
            }
            sums.map(|token| [0, 1, 2, 3].map(|at| vsubq_s32(token[at], sums[TILE][at])))
        });
        let sums: [_; TILE] = std::array::from_fn(|token| [halves[0][token], halves[1][token]]);
        unsafe { transmute(sums) }
    }
}

#[cfg(test)]
mod tests {
    use std::array;
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    use super::*;

    #[test]
    fn every_kernel_gives_the_plain_sums_even_at_the_extremes() {
        // No crate supplies the numbers, because `.ci/checks/arm` compiles this file alone.
        let byte = |place| BuildHasherDefault::<DefaultHasher>::new().hash_one(place) as u8;
        let quad = |row: usize, column: usize| [0, 1, 2, 3].map(|at| byte((row, column, at)));
        let weight = |byte: u8| (byte / 2).cast_signed() - 64;
        let mut tile: Tile<8> = array::from_fn(|token| array::from_fn(|at| quad(token, at)));
        let mut matrix: Matrix<8> =
            array::from_fn(|at| array::from_fn(|output| quad(TILE + at, output).map(weight)));
        (tile[0][0], matrix[0][0], matrix[0][1]) = ([255; 4], [64; 4], [-64; 4]);
        let plain: Sums = tile.map(|token| {
            array::from_fn(|output| {
                let weights = matrix.iter().flat_map(|quad| quad[output]);
                token.as_flattened().iter().zip(weights).map(|(&a, b)| i32::from(a) * i32::from(b)).sum()
            })
        });
        for kernel in specialised().chain([portable as Kernel<8>]) {
            assert_eq!(kernel(&tile, &matrix), plain);
        }
        println!("specialised kernels tried: {}", specialised::<8>().count());
    }
}
