//! The forward pass: six BERT layers, then the sum over the tokens.

use std::array;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Softmax, Sum, SumSquareSub};

use super::dense::Inputs;
use super::weights::{INNER_WIDTH, Norm, POSITIONS, Weights};
use super::{WIDTH, vectorised};

const HEADS: usize = 12;
const HEAD_WIDTH: usize = WIDTH / HEADS;

type TokenState = [f32; WIDTH];
type Head = [f32; HEAD_WIDTH];
/// A token's query, key and value in every head.
type Projections = [[Head; HEADS]; 3];

/// The direction of a text's meaning, from at most `POSITIONS` tokens.
pub fn run(weights: &Weights, tokens: &[u16]) -> TokenState {
    let embed = |(&token, position): (&u16, &TokenState)| -> TokenState {
        let word = weights.words.get(usize::from(token)).unwrap_or(&[0; WIDTH]);
        let word = |at: usize| (f32::from(word[at]) - weights.word_zero) * weights.word_scale;
        array::from_fn(|at| word(at) + weights.sentence[at] + position[at])
    };
    let mut states: Vec<TokenState> = tokens.iter().zip(&weights.positions).map(embed).collect();
    states.iter_mut().for_each(|state| normalise(state, &weights.first_norm));

    // Made once for all the layers: in a new process, each fresh page costs a fault.
    let mut inputs = Inputs::default();
    let mut changes = vec![[0.0; WIDTH]; states.len()];
    let mut inner = vec![0.0; states.len() * INNER_WIDTH];
    for layer in &weights.layers {
        let projections = &mut inner[..states.len() * 3 * WIDTH];
        inputs.quantise(states.as_flattened()).multiply(layer.query_key_value.as_flattened(), projections);
        attend(projections.as_chunks().0.as_chunks().0.as_chunks().0, &mut changes);
        inputs.quantise(changes.as_flattened()).multiply(&layer.attention_output, changes.as_flattened_mut());
        add_and_normalise(&mut states, &changes, &layer.attention_norm);

        inputs.quantise(states.as_flattened()).multiply(&layer.expand, &mut inner);
        Gelu {}.map_mut(&mut inner);
        inputs.quantise(&inner).multiply(&layer.contract, changes.as_flattened_mut());
        add_and_normalise(&mut states, &changes, &layer.output_norm);
    }
    states.iter().fold([0.0; WIDTH], |sum, state| array::from_fn(|at| sum[at] + state[at]))
}

/// Gives each token, in each head, the mean of all tokens' values, weighted by how well their keys meet its query.
fn attend(tokens: &[Projections], outputs: &mut [TokenState]) {
    let scale = 1.0 / (HEAD_WIDTH as f32).sqrt();
    // The keys are turned on their side in blocks, so that one query meets a block of them at once.
    let mut keys = vec![[[0.0; HEAD_WIDTH]; HEAD_WIDTH]; tokens.len().div_ceil(HEAD_WIDTH)];
    let mut values = vec![[0.0; HEAD_WIDTH]; tokens.len()];
    let mut scores = [[0.0; HEAD_WIDTH]; POSITIONS / HEAD_WIDTH];
    vectorised(
        #[inline(always)]
        || {
            for head in 0..HEADS {
                for (at, [_, key, value]) in tokens.iter().enumerate() {
                    let block = &mut keys[at / HEAD_WIDTH];
                    block.iter_mut().zip(key[head]).for_each(|(row, number)| row[at % HEAD_WIDTH] = number);
                    values[at] = value[head];
                }
                for ([query, ..], output) in tokens.iter().zip(&mut *outputs) {
                    for (scores, block) in scores.iter_mut().zip(&keys) {
                        *scores = weighted_sum(&query[head], block);
                        scores.iter_mut().for_each(|score| *score *= scale);
                    }
                    let shares = Softmax::new_mut(&mut scores.as_flattened_mut()[..tokens.len()]).dispatch();
                    output.as_chunks_mut().0[head] = weighted_sum(shares, &values);
                }
            }
        },
    );
}

#[inline(always)]
fn weighted_sum(weights: &[f32], rows: &[Head]) -> Head {
    let mut sums = [0.0; HEAD_WIDTH];
    for (weight, row) in weights.iter().zip(rows) {
        for (sum, number) in sums.iter_mut().zip(row) {
            *sum = weight.mul_add(*number, *sum);
        }
    }
    sums
}

fn add_and_normalise(states: &mut [TokenState], changes: &[TokenState], norm: &Norm) {
    for (state, change) in states.iter_mut().zip(changes) {
        state.iter_mut().zip(change).for_each(|(number, change)| *number += change);
        normalise(state, norm);
    }
}

fn normalise(state: &mut TokenState, norm: &Norm) {
    let mean = Sum::new(state).dispatch() / WIDTH as f32;
    let deviation = (SumSquareSub::new(state, mean).dispatch() / WIDTH as f32 + 1e-12).sqrt();
    for (at, number) in state.iter_mut().enumerate() {
        *number = (*number - mean) / deviation * norm.scale[at] + norm.bias[at];
    }
}
