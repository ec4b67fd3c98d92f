//! A direction in the model's space, in bytes, and a sketch of it in bits.

use std::array;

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
        let signs = self.signs();
        let mut best = Vec::with_capacity(2 * count + 1);
        let keep_best = |best: &mut Vec<(u32, usize)>| {
            let first_dropped = (best.len() > count).then(|| best.select_nth_unstable(count).1.0);
            best.truncate(count);
            first_dropped.unwrap_or(u32::MAX)
        };
        vectorised(
            #[inline(always)]
            || {
                let mut too_far = u32::MAX;
                for (place, sketch) in sketches.enumerate() {
                    let mut distance = 0;
                    for (bit, plane) in planes.iter().enumerate() {
                        for word in 0..WIDTH / 64 {
                            distance +=
                                ((sketch.0[word] ^ signs.0[word]) & plane.0[word]).count_ones() << bit;
                        }
                    }
                    if distance < too_far {
                        best.push((distance, place));
                        if best.len() > 2 * count {
                            too_far = keep_best(&mut best);
                        }
                    }
                }
            },
        );
        keep_best(&mut best);
        best.into_iter().map(|(_, place)| place).collect()
    }

    fn bits(&self, is_set: impl Fn(i8) -> bool) -> Signs {
        let word = |steps: &[i8; 64]| steps.iter().fold(0, |word, &step| word << 1 | u64::from(is_set(step)));
        Signs(array::from_fn(|at| word(&self.steps.as_chunks().0[at])))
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
