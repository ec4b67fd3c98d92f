//! A direction in the model's space, in bytes, and a sketch of it in bits.

use std::array;
use std::collections::BinaryHeap;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::{WIDTH, vectorised};

#[derive(Clone, Debug, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Vector {
    steps: [i8; WIDTH],
    /// What makes the length 1.
    scale: f32,
}

/// One bit for each of a vector's numbers: an eighth of the bytes, and enough to tell which vectors are worth reading.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Signs([u64; WIDTH / 64]);

impl Vector {
    /// `None` if the numbers point nowhere.
    pub fn towards(numbers: &[f32; WIDTH]) -> Option<Self> {
        let largest = numbers.iter().map(|number| number.abs()).max_by(f32::total_cmp)?;
        let steps = numbers.map(|number| (number / largest * 127.0).round() as i8);
        largest.is_normal().then(|| Self { steps, scale: (dot(&steps, &steps) as f32).sqrt().recip() })
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.steps, &other.steps) as f32 * self.scale * other.scale
    }

    pub fn signs(&self) -> Signs {
        self.bits(|step| step < 0)
    }

    /// The places of the `count` sketches whose vectors are likely to be nearest to this one, in no order.
    pub fn shortlist<'a>(&self, sketches: impl Iterator<Item = &'a Signs>, count: usize) -> Vec<usize> {
        // A sign that differs counts by the size of this vector's number there, in eight levels of three bits.
        let level = |step: i8| (f32::from(step.unsigned_abs()) * self.scale * 56.0).round().min(7.0) as u8;
        let planes = [0, 1, 2].map(|bit| self.bits(|step| level(step) >> bit & 1 == 1));
        let probe = Probe { signs: self.signs(), planes };
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has the instruction.
            return unsafe { probe.closest_by_popcnt(sketches, count) };
        }
        probe.closest(sketches, count)
    }

    fn bits(&self, is_set: impl Fn(i8) -> bool) -> Signs {
        let word = |steps: &[i8; 64]| steps.iter().fold(0, |word, &step| word << 1 | u64::from(is_set(step)));
        Signs(array::from_fn(|at| word(&self.steps.as_chunks().0[at])))
    }
}

/// A vector as bits, to be compared with sketches.
struct Probe {
    signs: Signs,
    /// The bits of each number's size, lowest first.
    planes: [Signs; 3],
}

impl Probe {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt")]
    fn closest_by_popcnt<'a>(&self, sketches: impl Iterator<Item = &'a Signs>, count: usize) -> Vec<usize> {
        self.closest(sketches, count)
    }

    #[inline(always)]
    fn closest<'a>(&self, sketches: impl Iterator<Item = &'a Signs>, count: usize) -> Vec<usize> {
        let mut best = BinaryHeap::with_capacity(count);
        for (place, sketch) in sketches.enumerate() {
            let mut distance = 0;
            for word in 0..WIDTH / 64 {
                let differing = sketch.0[word] ^ self.signs.0[word];
                for (bit, plane) in self.planes.iter().enumerate() {
                    distance += (differing & plane.0[word]).count_ones() << bit;
                }
            }
            if best.len() < count {
                best.push((distance, place));
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| distance < worst.0) {
                *worst = (distance, place);
            }
        }
        best.into_iter().map(|(_, place)| place).collect()
    }
}

fn dot(left: &[i8; WIDTH], right: &[i8; WIDTH]) -> i32 {
    vectorised(
        #[inline(always)]
        || left.iter().zip(right).map(|(&left, &right)| i32::from(left) * i32::from(right)).sum(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cosine_is_that_of_the_floats() {
        let mut random = fastrand::Rng::with_seed(3);
        let left: [f32; WIDTH] = array::from_fn(|_| random.f32() - 0.5);
        let right = left.map(|number| 9.0 * (number + random.f32() - 0.5));
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let expected = dot(&left, &right) / (dot(&left, &left) * dot(&right, &right)).sqrt();
        let cosine = Vector::towards(&left).unwrap().cosine(&Vector::towards(&right).unwrap());
        assert!((cosine - expected).abs() < 0.001, "{cosine} against {expected}");
    }

    #[test]
    fn numbers_that_point_nowhere_are_no_vector() {
        assert_eq!(Vector::towards(&[0.0; WIDTH]), None);
        for wrong in [f32::NAN, -f32::NAN, f32::INFINITY] {
            assert_eq!(Vector::towards(&array::from_fn(|at| if at == 7 { wrong } else { 1.0 })), None);
        }
    }
}
