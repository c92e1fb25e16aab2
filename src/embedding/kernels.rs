//! The integer products that are nearly all of the model's work, once for each kind of CPU.
//!
//! Weights have seven bits. They are then valid as signed and as unsigned bytes, and two products
//! fit in 16 bits, so every kernel is exact and all give the same sums.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x32, i16x16, i32x8};

/// A product is computed in tiles of so many tokens and outputs.
pub const TOKENS: usize = 4;
pub const OUTPUTS: usize = 64;
/// How many inputs one instruction multiplies and adds for each output.
pub const DEPTH: usize = 4;

/// The weights of `DEPTH` inputs for each of `OUTPUTS` outputs, from 0 to 127.
pub type Step = [i8; OUTPUTS * DEPTH];
/// For each token, its inputs in groups of `DEPTH`: one group for each step.
pub type Inputs<'a> = [&'a [[i8; DEPTH]]; TOKENS];
pub type Tile = [[i32; OUTPUTS]; TOKENS];

/// Multiplies with the best instructions that the CPU has.
#[inline(never)]
pub fn multiply(level: Level, steps: &[Step], inputs: Inputs<'_>, tile: &mut Tile) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = level.as_avx512() {
        return x86::with_avx512(avx512, steps, inputs, tile);
    } else if let Some(avx2) = level.as_avx2() {
        return x86::with_avx2(avx2, steps, inputs, tile);
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("dotprod") {
        #[allow(unsafe_code)]
        // SAFETY: the CPU has the feature that the function is compiled for.
        return unsafe { arm::with_dot_product(steps, inputs, tile) };
    }
    dispatch!(level, simd => portably(simd, steps, inputs, tile));
}

/// Multiplies 16-bit lanes, which every CPU can do. Their low bytes are taken first, then the high.
#[inline(always)]
fn portably<S: Simd>(simd: S, steps: &[Step], [a, b, c, d]: Inputs<'_>, tile: &mut Tile) {
    for part in 0..OUTPUTS / 8 {
        let mut sums = [i32x8::splat(simd, 0); TOKENS];
        for ((((step, a), b), c), d) in steps.iter().zip(a).zip(b).zip(c).zip(d) {
            let weights: i16x16<S> = i8x32::from_slice(simd, &step[part * 32..][..32]).bitcast();
            for (sum, input) in sums.iter_mut().zip([a, b, c, d]) {
                let input: i16x16<S> = i32x8::splat(simd, bytemuck::cast(*input)).bitcast();
                *sum += (weights & 0xFF).pairwise_dot_product((input << 8) >> 8)
                    + (weights >> 8).pairwise_dot_product(input >> 8);
            }
        }
        for (row, sum) in tile.iter_mut().zip(sums) {
            sum.store_slice(&mut row[part * 8..][..8]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use fearless_simd::kernel;

    use super::{Inputs, OUTPUTS, Step, TOKENS, Tile};

    kernel!(
        pub fn with_avx512(_cpu: Avx512, steps: &[Step], inputs: Inputs<'_>, tile: &mut Tile) {
            let mut sums = [[_mm512_setzero_si512(); 4]; TOKENS];
            let [a, b, c, d] = inputs;
            for ((((step, a), b), c), d) in steps.iter().zip(a).zip(b).zip(c).zip(d) {
                let weights: [__m512i; 4] = cast(*step);
                for (sums, input) in sums.iter_mut().zip([a, b, c, d]) {
                    let input = _mm512_set1_epi32(cast(*input));
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        *sum = _mm512_dpbusd_epi32(*sum, weights, input);
                    }
                }
            }
            *tile = cast(sums);
        }
    );

    kernel!(
        pub fn with_avx2(_cpu: Avx2, steps: &[Step], inputs: Inputs<'_>, tile: &mut Tile) {
            let (ones, [a, b, c, d]) = (_mm256_set1_epi16(1), inputs);
            // The registers hold the sums of 16 outputs.
            for part in 0..OUTPUTS / 16 {
                let mut sums = [[_mm256_setzero_si256(); 2]; TOKENS];
                for ((((step, a), b), c), d) in steps.iter().zip(a).zip(b).zip(c).zip(d) {
                    let weights: [__m256i; 2] = cast(step.as_chunks::<64>().0[part]);
                    for (sums, input) in sums.iter_mut().zip([a, b, c, d]) {
                        let input = _mm256_set1_epi32(cast(*input));
                        for (sum, weights) in sums.iter_mut().zip(weights) {
                            let pairs = _mm256_maddubs_epi16(weights, input);
                            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
                        }
                    }
                }
                for (row, sums) in tile.iter_mut().zip(sums) {
                    row.as_chunks_mut::<16>().0[part] = cast(sums);
                }
            }
        }
    );
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;
    use std::arch::asm;

    use bytemuck::cast;

    use super::{Inputs, OUTPUTS, Step, TOKENS, Tile};

    #[target_feature(enable = "dotprod")]
    pub fn with_dot_product(steps: &[Step], inputs: Inputs<'_>, tile: &mut Tile) {
        let [a, b, c, d] = inputs;
        // The registers hold the sums of 16 outputs.
        for part in 0..OUTPUTS / 16 {
            let mut sums = [[vdupq_n_s32(0); 4]; TOKENS];
            for ((((step, a), b), c), d) in steps.iter().zip(a).zip(b).zip(c).zip(d) {
                let weights: [int8x16_t; 4] = cast(step.as_chunks::<64>().0[part]);
                for (sums, input) in sums.iter_mut().zip([a, b, c, d]) {
                    let input = vdupq_n_s32(cast(*input));
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        #[allow(unsafe_code)]
                        // SAFETY: the instruction uses only these registers. Its intrinsic,
                        // `vdotq_s32`, is not stable.
                        unsafe {
                            asm!(
                                "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                                inout(vreg) *sum, in(vreg) weights, in(vreg) input,
                                options(pure, nomem, nostack, preserves_flags),
                            );
                        }
                    }
                }
            }
            for (row, sums) in tile.iter_mut().zip(sums) {
                row.as_chunks_mut::<16>().0[part] = cast(sums);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::embedding::testing::levels;

    #[test]
    fn every_kernel_gives_the_exact_sums() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut steps: Vec<Step> = (0..9).map(|_| [0; _].map(|_| random.i8(0..))).collect();
        let mut rows = [[[0; DEPTH]; 9]; TOKENS].map(|row| row.map(|it| it.map(|_| random.i8(..))));
        // The largest products, which would overflow with weights of eight bits.
        (steps[0], rows[0][0], rows[1][0]) = ([127; _], [-128; _], [127; _]);
        let expected: Tile = rows.map(|row| {
            std::array::from_fn(|output| {
                let weights = steps.iter().flat_map(|step| &step[output * DEPTH..][..DEPTH]);
                weights.zip(row.as_flattened()).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum()
            })
        });
        let inputs = rows.each_ref().map(|row| &row[..]);
        for level in levels() {
            let mut tiles = [[[1; OUTPUTS]; TOKENS]; 2];
            multiply(level, &steps, inputs, &mut tiles[0]);
            dispatch!(level, simd => portably(simd, &steps, inputs, &mut tiles[1]));
            assert_eq!(tiles, [expected; 2], "{level:?}");
        }
    }
}
