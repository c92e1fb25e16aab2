//! A linear layer in integers: weights are rounded once, and each token's inputs as they come.
//!
//! Every output and every token has a scale of its own. BERT has a few very large activations,
//! which under one scale for a batch would leave little precision for the other tokens.

use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

use super::arrays::Array;
use super::kernels::{self, DEPTH, OUTPUTS, Step, TOKENS};
use super::math;

/// A weight is stored as a number from -63 to 63, plus this.
const ZERO: i8 = 64;

#[derive(Serialize, Deserialize)]
pub struct Linear {
    inputs: usize,
    outputs: usize,
    /// For each `OUTPUTS` outputs, the steps through all inputs.
    steps: Array<Step>,
    /// For each output, the value of one unit of its weights, their sum in units, and its bias.
    scales: Array<f32>,
    totals: Array<i32>,
    biases: Array<f32>,
}

/// The inputs of some tokens, rounded to bytes. It keeps its allocation from one use to the next.
#[derive(Default)]
pub struct Rounded {
    groups: Vec<[i8; DEPTH]>,
    ranges: Vec<Range>,
}

/// One token's inputs are about `scale · (byte + offset)`.
#[derive(Clone, Copy)]
struct Range {
    scale: f32,
    offset: i32,
    sum_of_bytes: i32,
}

impl Linear {
    /// Rounds a matrix with a row for each output, and appends it to `data`.
    pub fn convert(matrix: &[f32], biases: &[f32], data: &mut Vec<u8>) -> Self {
        let (outputs, inputs) = (biases.len(), matrix.len() / biases.len());
        let depth = inputs.div_ceil(DEPTH);
        let mut steps: Vec<Step> = vec![[ZERO; _]; outputs.div_ceil(OUTPUTS) * depth];
        let (mut scales, mut totals) = (Vec::new(), Vec::new());
        let mut bytes = vec![0; depth * DEPTH];
        for (output, row) in matrix.chunks_exact(inputs).enumerate() {
            scales.push(math::round_to_bytes(row, ZERO - 1, &mut bytes));
            totals.push(bytes.iter().map(|byte| i32::from(*byte)).sum());
            let own = &mut steps[output / OUTPUTS * depth..];
            for (step, group) in own.iter_mut().zip(bytes.as_chunks::<DEPTH>().0) {
                step.as_chunks_mut().0[output % OUTPUTS] = group.map(|it| it.wrapping_add(ZERO));
            }
        }
        Self {
            inputs,
            outputs,
            steps: Array::append(data, &steps),
            scales: Array::append(data, &scales),
            totals: Array::append(data, &totals),
            biases: Array::append(data, biases),
        }
    }

    /// Fills `result` with a row of outputs for each row of `input`.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        (simd, data): (S, &[u8]),
        input: &[f32],
        rounded: &mut Rounded,
        result: &mut Vec<f32>,
    ) {
        rounded.set(input, self.inputs);
        let (tokens, depth) = (rounded.ranges.len(), self.inputs.div_ceil(DEPTH));
        result.resize(tokens * self.outputs, 0.0);
        let mut tile = [[0; OUTPUTS]; TOKENS];
        // With the weights outermost, each is fetched from memory once.
        for (strip, steps) in self.steps.of(data).chunks_exact(depth).enumerate() {
            let outputs = strip * OUTPUTS..self.outputs.min((strip + 1) * OUTPUTS);
            let [scales, biases] =
                [self.scales, self.biases].map(|it| &it.of(data)[outputs.clone()]);
            let totals = &self.totals.of(data)[outputs.clone()];
            for first in (0..tokens).step_by(TOKENS) {
                // A tile that overhangs the tokens repeats the last one.
                let row = |at: usize| &rounded.groups[(first + at).min(tokens - 1) * depth..];
                kernels::multiply(simd.level(), steps, std::array::from_fn(row), &mut tile);
                for (token, sums) in (first..tokens).zip(&tile) {
                    let Range { scale, offset, sum_of_bytes } = rounded.ranges[token];
                    let excess = i32::from(ZERO) * sum_of_bytes;
                    let row = &mut result[token * self.outputs..][outputs.clone()];
                    let terms = sums.iter().zip(scales).zip(totals).zip(biases);
                    for (value, (((sum, unit), total), bias)) in row.iter_mut().zip(terms) {
                        let units =
                            sum.wrapping_sub(excess).wrapping_add(total.wrapping_mul(offset));
                        *value = units as f32 * (scale * unit) + bias;
                    }
                }
            }
        }
    }
}

impl Rounded {
    #[inline(always)]
    fn set(&mut self, values: &[f32], width: usize) {
        let depth = width.div_ceil(DEPTH);
        self.groups.resize(values.len() / width * depth, [0; DEPTH]);
        self.ranges.clear();
        for (row, groups) in values.chunks_exact(width).zip(self.groups.chunks_exact_mut(depth)) {
            let (least, most) = math::bounds(row);
            // Zero is kept exact, since most results of GELU lie near it.
            let (least, most) = (least.min(0.0), most.max(0.0));
            let scale = ((most - least) / 253.0).max(1e-20);
            let offset = math::nearest((least + most) / 2.0 / scale);
            let (bytes, padding) = groups.as_flattened_mut().split_at_mut(width);
            let (factor, mut sum_of_bytes) = (scale.recip(), 0_i32);
            for (byte, value) in bytes.iter_mut().zip(row) {
                *byte = math::nearest(value * factor - f32::from(offset));
                sum_of_bytes = sum_of_bytes.wrapping_add(i32::from(*byte));
            }
            padding.fill(0);
            self.ranges.push(Range { scale, offset: offset.into(), sum_of_bytes });
        }
    }
}
