//! A transformer's steps between its matrix products.
//!
//! The loops over elements have no branches or calls, so that the compiler vectorises them.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Gives each column of a row-major matrix a mean of zero and a variance of one.
pub fn standardise_columns(values: &mut [f32], columns: usize, epsilon: f32) {
    let rows = (values.len() / columns) as f32;
    let sums = fold_columns(values, columns, 0.0, |sum, value| sum + value);
    let means: Vec<f32> = sums.iter().map(|sum| sum / rows).collect();
    update_columns(values, &means, |value, mean| value - mean);
    let squares = fold_columns(values, columns, 0.0, |sum, value| sum + value * value);
    let scales: Vec<f32> =
        (squares.iter()).map(|sum| (sum / rows + epsilon).sqrt().recip()).collect();
    update_columns(values, &scales, |value, scale| value * scale);
}

/// Turns each column of a row-major matrix into shares that sum to one, in proportion to
/// `e^(scale · value)`.
pub fn softmax_columns(values: &mut [f32], columns: usize, scale: f32) {
    let peaks = fold_columns(values, columns, f32::MIN, f32::max);
    update_columns(values, &peaks, |value, peak| exp_of_negative(scale * (value - peak)));
    let sums = fold_columns(values, columns, 0.0, |sum, value| sum + value);
    update_columns(values, &sums, |value, sum| value / sum);
}

fn fold_columns(
    values: &[f32],
    columns: usize,
    initial: f32,
    step: impl Fn(f32, f32) -> f32,
) -> Vec<f32> {
    let mut results = vec![initial; columns];
    for row in values.chunks_exact(columns) {
        for (result, &value) in results.iter_mut().zip(row) {
            *result = step(*result, value);
        }
    }
    results
}

fn update_columns(values: &mut [f32], operands: &[f32], update: impl Fn(f32, f32) -> f32) {
    for row in values.chunks_exact_mut(operands.len()) {
        for (value, &operand) in row.iter_mut().zip(operands) {
            *value = update(*value, operand);
        }
    }
}

/// Applies BERT's activation, `x · (1 + erf(x / √2)) / 2`.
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
#[inline]
fn exp_of_negative(x: f32) -> f32 {
    // Results below this are as good as zero, and would lead to slow subnormal numbers.
    const FLOOR: f32 = -40.0;
    // Adding 1.5 · 2^23 rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const TAYLOR: [f32; 7] = [1., 1., 1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720.];

    // e^x = 2^n · e^r, where n is whole and r is small.
    let x = if x < FLOOR { FLOOR } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * LN_2;
    let power_of_two = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    power_of_two * polynomial(TAYLOR, r)
}

/// Evaluates a polynomial whose coefficients start with the constant one.
#[inline]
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
