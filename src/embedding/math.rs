//! A transformer's steps between its matrix products.
//!
//! The loops have no branches or calls, and are inlined, so that the compiler vectorises them for
//! each kind of CPU. They fuse no operations and add in a fixed order, so every CPU gets the same
//! bits. A difference in the last bit could otherwise round an activation to another byte.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// How many numbers are worked on side by side.
pub const LANES: usize = 16;

/// Adding 1.5 · 2^23 rounds to an integer and leaves it in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// Rounds a number that is within a byte's range.
#[inline(always)]
pub fn nearest(value: f32) -> i8 {
    (value + ROUNDER).to_bits() as i8
}

/// Rounds values to whole numbers from `-most` to `most`, and returns what one unit stands for.
pub fn round_to_bytes(values: &[f32], most: i8, bytes: &mut [i8]) -> f32 {
    let (lowest, highest) = bounds(values);
    let scale = highest.max(-lowest).max(1e-20) / f32::from(most);
    bytes.iter_mut().zip(values).for_each(|(byte, value)| *byte = nearest(value / scale));
    scale
}

#[inline(always)]
pub fn add(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

#[inline(always)]
fn sum(values: &[f32]) -> f32 {
    reduce(values, 0.0, |value| value, |a, b| a + b)
}

/// Returns the least and the greatest value.
#[inline(always)]
pub fn bounds(values: &[f32]) -> (f32, f32) {
    (reduce(values, f32::MAX, |it| it, |a, b| if a < b { a } else { b }), greatest(values))
}

#[inline(always)]
fn greatest(values: &[f32]) -> f32 {
    reduce(values, f32::MIN, |it| it, |a, b| if a > b { a } else { b })
}

#[inline(always)]
pub fn mean_and_variance(values: &[f32]) -> (f32, f32) {
    let mean = sum(values) / values.len() as f32;
    let squares = reduce(values, 0.0, |value| (value - mean) * (value - mean), |a, b| a + b);
    (mean, squares / values.len() as f32)
}

/// Turns values into shares that sum to one, in proportion to `e^value`.
#[inline(always)]
pub fn softmax(blocks: &mut [[f32; LANES]]) {
    let peak = greatest(blocks.as_flattened());
    for block in blocks.iter_mut() {
        for value in block {
            *value = exp_of_negative(*value - peak);
        }
    }
    let scale = sum(blocks.as_flattened()).recip();
    for block in blocks {
        for value in block {
            *value *= scale;
        }
    }
}

#[inline(always)]
fn reduce(
    values: &[f32],
    initial: f32,
    term: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [initial; LANES];
    for block in blocks {
        for (lane, value) in lanes.iter_mut().zip(block) {
            *lane = join(*lane, term(*value));
        }
    }
    for half in [8, 4, 2, 1] {
        for at in 0..half {
            lanes[at] = join(lanes[at], lanes[at + half]);
        }
    }
    rest.iter().fold(lanes[0], |result, value| join(result, term(*value)))
}

/// Applies BERT's activation, `x · (1 + erf(x / √2)) / 2`.
#[inline(always)]
pub fn gelu(values: &mut [f32]) {
    // Abramowitz and Stegun's formula 7.1.26 for erfc, rounded to `f32`.
    const P: f32 = 0.327_591_1;
    const A: [f32; 5] = [0.254_829_6, -0.284_496_72, 1.421_413_8, -1.453_152_1, 1.061_405_4];
    for value in values {
        let z = value.abs() * FRAC_1_SQRT_2;
        let t = 1.0 / (1.0 + P * z);
        let erfc = t * polynomial(A, t) * exp_of_negative(-z * z);
        *value = 0.5 * (*value + value.abs() * (1.0 - erfc));
    }
}

/// Returns `e^x` for `x ≤ 0`. `f32::exp` is a library call, which keeps a loop scalar.
#[inline(always)]
fn exp_of_negative(x: f32) -> f32 {
    // Results below this are as good as zero, and would lead to slow subnormal numbers.
    const FLOOR: f32 = -40.0;
    const TAYLOR: [f32; 7] = [1., 1., 1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720.];

    // e^x = 2^n · e^r, where n is whole and r is small.
    let x = if x < FLOOR { FLOOR } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * LN_2;
    let power_of_two = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    power_of_two * polynomial(TAYLOR, r)
}

/// Evaluates a polynomial whose coefficients start with the constant one.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let lower = coefficients[..N - 1].iter();
    lower.rfold(coefficients[N - 1], |sum, term| sum * x + term)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library() {
        for step in 0..4000 {
            let x = step as f32 / -100.0;
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() < 5e-6, "at {x}");
        }
        assert!(exp_of_negative(f32::NEG_INFINITY) < 1e-17);
    }

    #[test]
    fn gelu_matches_the_normal_distribution() {
        let mut values = [-30.0, -2.0, -0.5, 0.0, 1.0, 3.0, 30.0];
        let expected = [0.0, -0.045_500, -0.154_269, 0.0, 0.841_345, 2.995_95, 30.0];
        gelu(&mut values);
        for (value, expected) in values.iter().zip(expected) {
            assert!((value - expected).abs() < 2e-6, "{value} for {expected}");
        }
    }
}
