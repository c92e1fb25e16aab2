//! Self-attention within one text, in floating point.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::math::{self, LANES};

/// So many tokens attend at once, which keeps the CPU's adders busy.
const AT_ONCE: usize = 4;

/// Buffers that keep their allocations from one text to the next.
#[derive(Default)]
pub struct Attention {
    /// For each `LANES` tokens, a row for each feature of their keys.
    keys: Vec<[f32; LANES]>,
    /// For each `LANES` features, a row for each token's value.
    values: Vec<[f32; LANES]>,
    shares: Vec<[f32; LANES]>,
}

impl Attention {
    /// Fills a row of `result` for each row of `projected`, which is a token's query, key and value.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &mut self,
        simd: S,
        (width, heads): (usize, usize),
        projected: &[f32],
        result: &mut [f32],
    ) {
        let (tokens, features) = (result.len() / width, width / heads);
        let (blocks, scale) = (tokens.div_ceil(LANES), (features as f32).sqrt().recip());
        self.keys.resize(blocks * features, [0.0; LANES]);
        self.values.resize(features.div_ceil(LANES) * tokens, [0.0; LANES]);
        self.shares.resize(AT_ONCE * blocks, [0.0; LANES]);
        for start in (0..width).step_by(features) {
            let part = |token: usize, part: usize| {
                &projected[(3 * token.min(tokens - 1) + part) * width + start..][..features]
            };
            for token in 0..tokens {
                let rows = &mut self.keys[token / LANES * features..];
                for (row, key) in rows.iter_mut().zip(part(token, 1)) {
                    row[token % LANES] = *key;
                }
                for (block, values) in part(token, 2).chunks(LANES).enumerate() {
                    copy(values, &mut self.values[block * tokens + token]);
                }
            }
            for first in (0..tokens).step_by(AT_ONCE) {
                let queries = std::array::from_fn(|at| part(first + at, 0));
                for (block, keys) in self.keys.chunks_exact(features).enumerate() {
                    for (at, scores) in combine(simd, queries, keys).into_iter().enumerate() {
                        (scores * scale).store_slice(&mut self.shares[at * blocks + block]);
                    }
                }
                for shares in self.shares.chunks_exact_mut(blocks) {
                    shares.as_flattened_mut()[tokens..].fill(f32::MIN);
                    math::softmax(shares);
                }
                let shares = std::array::from_fn(|at| self.shares[at * blocks..].as_flattened());
                for (block, values) in self.values.chunks_exact(tokens).enumerate() {
                    for (token, sums) in (first..tokens).zip(combine(simd, shares, values)) {
                        let own = &mut result[token * width + start..][..features];
                        copy(sums.as_slice(), &mut own[block * LANES..]);
                    }
                }
            }
        }
    }
}

/// Returns the sum of the `rows` under each list of `factors`.
#[inline(always)]
fn combine<S: Simd>(
    simd: S,
    [a, b, c, d]: [&[f32]; AT_ONCE],
    rows: &[[f32; LANES]],
) -> [f32x16<S>; AT_ONCE] {
    let mut sums = [f32x16::splat(simd, 0.0); AT_ONCE];
    for ((((row, a), b), c), d) in rows.iter().zip(a).zip(b).zip(c).zip(d) {
        let row = f32x16::from_slice(simd, row);
        for (sum, factor) in sums.iter_mut().zip([a, b, c, d]) {
            *sum += row * *factor;
        }
    }
    sums
}

/// Copies `LANES` values, or as many as there are. A copy of fixed length needs no call.
#[inline(always)]
fn copy(from: &[f32], to: &mut [f32]) {
    match (from.first_chunk::<LANES>(), to.first_chunk_mut()) {
        (Some(from), Some(to)) => *to = *from,
        _ => to.iter_mut().zip(from).for_each(|(to, from)| *to = *from),
    }
}
