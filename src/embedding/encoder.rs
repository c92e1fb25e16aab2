//! BERT's forward pass, over weights that were rounded to bytes.
//!
//! Activations have a row for each token, and the texts of a batch follow each other. Only
//! attention mixes rows, and it works on one text at a time, so a text's vector does not depend on
//! its batch.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

use super::arrays::Array;
use super::attention::Attention;
use super::config::{Architecture, Pooling};
use super::error::ModelError;
use super::linear::{Linear, Rounded};
use super::math;
use super::safetensors::Weights;
use super::tokenizer::TokenId;

/// How many rows of the word table are converted at once.
const WORDS_AT_ONCE: usize = 512;

/// The shape of a BERT encoder, and where its numbers lie in a converted model's data.
#[derive(Serialize, Deserialize)]
pub struct Encoder {
    width: usize,
    heads: usize,
    words: Array<i8>,
    word_scales: Array<f32>,
    /// The vector of each position, with that of the first segment added.
    positions: Array<f32>,
    input_norm: Norm,
    layers: Vec<Layer>,
}

#[derive(Serialize, Deserialize)]
struct Layer {
    /// The query, the key and the value in one.
    projection: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    expansion: Linear,
    contraction: Linear,
    output_norm: Norm,
}

#[derive(Serialize, Deserialize)]
struct Norm {
    gains: Array<f32>,
    biases: Array<f32>,
    epsilon: f32,
}

/// Activations, kept between layers and batches to spare the page faults.
#[derive(Default)]
pub struct Scratch {
    state: Vec<f32>,
    narrow: Vec<f32>,
    wide: Vec<f32>,
    rounded: Rounded,
    attention: Attention,
}

impl Encoder {
    /// Converts every tensor that the architecture calls for, and appends it to `data`.
    pub fn convert(
        weights: &Weights,
        shape: &Architecture,
        data: &mut Vec<u8>,
    ) -> Result<Self, ModelError> {
        let (width, wide) = (shape.hidden_size, shape.intermediate_size);
        let linear = |names: &[String], rows, columns, data: &mut Vec<u8>| {
            let (mut matrix, mut biases) = (Vec::new(), Vec::new());
            for name in names {
                matrix.extend(weights.read(&format!("{name}.weight"), &[rows, columns])?);
                biases.extend(weights.read(&format!("{name}.bias"), &[rows])?);
            }
            Ok::<_, ModelError>(Linear::convert(&matrix, &biases, data))
        };
        let norm = |name: &str, data: &mut Vec<u8>| {
            let read = |part| weights.read(&format!("{name}.LayerNorm.{part}"), &[width]);
            Ok::<_, ModelError>(Norm {
                gains: Array::append(data, &read("weight")?),
                biases: Array::append(data, &read("bias")?),
                epsilon: shape.layer_norm_eps,
            })
        };
        let table = |name: &str| format!("embeddings.{name}_embeddings.weight");
        let (words, word_scales) = convert_words(weights, &table("word"), shape, data)?;
        let segments = weights.read(&table("token_type"), &[shape.type_vocab_size, width])?;
        let mut positions =
            weights.read(&table("position"), &[shape.max_position_embeddings, width])?;
        positions.chunks_exact_mut(width).for_each(|row| math::add(row, &segments[..width]));
        let (positions, input_norm) = (Array::append(data, &positions), norm("embeddings", data)?);
        let layer = |index| {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            let parts = ["query", "key", "value"].map(|it| name(&format!("attention.self.{it}")));
            Ok(Layer {
                projection: linear(&parts, width, width, data)?,
                attention_output: linear(&[name("attention.output.dense")], width, width, data)?,
                attention_norm: norm(&name("attention.output"), data)?,
                expansion: linear(&[name("intermediate.dense")], wide, width, data)?,
                contraction: linear(&[name("output.dense")], width, wide, data)?,
                output_norm: norm(&name("output"), data)?,
            })
        };
        let layers = (0..shape.num_hidden_layers).map(layer).collect::<Result<_, ModelError>>()?;
        let heads = shape.num_attention_heads;
        Ok(Self { width, heads, words, word_scales, positions, input_norm, layers })
    }

    pub fn dimensions(&self) -> usize {
        self.width
    }

    /// Returns a vector of any length for each text. Each must have a token.
    pub fn encode(
        &self,
        (level, data): (Level, &[u8]),
        texts: &[Vec<TokenId>],
        pooling: Pooling,
        scratch: &mut Scratch,
    ) -> Vec<Vec<f32>> {
        self.look_up(data, texts, &mut scratch.state);
        dispatch!(level, simd => self.run_layers((simd, data), texts, scratch));
        let mut rows = scratch.state.chunks_exact(self.width);
        let pool = |text: &Vec<TokenId>| {
            let mut vector = vec![0.0; self.width];
            for (at, row) in rows.by_ref().take(text.len()).enumerate() {
                // The sum has the direction of the mean.
                if at == 0 || matches!(pooling, Pooling::Mean) {
                    math::add(&mut vector, row);
                }
            }
            vector
        };
        texts.iter().map(pool).collect()
    }

    /// Makes the first activations: for each token, the sum of its word and its position.
    fn look_up(&self, data: &[u8], texts: &[Vec<TokenId>], state: &mut Vec<f32>) {
        let positions = || self.positions.of(data).chunks_exact(self.width);
        state.clear();
        for (&token, position) in texts.iter().flat_map(|text| text.iter().zip(positions())) {
            let scale = self.word_scales.of(data)[token as usize];
            let word = self.words.of(data)[token as usize * self.width..].iter().zip(position);
            state.extend(word.map(|(word, position)| f32::from(*word) * scale + position));
        }
    }

    /// This and what it calls must be inlined, to be compiled with the instructions of `S`.
    #[inline(always)]
    fn run_layers<S: Simd>(
        &self,
        on @ (simd, data): (S, &[u8]),
        texts: &[Vec<TokenId>],
        Scratch { state, narrow, wide, rounded, attention }: &mut Scratch,
    ) {
        self.input_norm.apply(data, state);
        narrow.resize(state.len(), 0.0);
        for layer in &self.layers {
            layer.projection.apply(on, state, rounded, wide);
            let mut start = 0;
            for text in texts {
                let end = start + text.len() * self.width;
                let (projected, result) = (&wide[3 * start..3 * end], &mut narrow[start..end]);
                attention.apply(simd, (self.width, self.heads), projected, result);
                start = end;
            }
            layer.attention_output.apply(on, narrow, rounded, wide);
            math::add(state, wide);
            layer.attention_norm.apply(data, state);

            layer.expansion.apply(on, state, rounded, wide);
            math::gelu(wide);
            layer.contraction.apply(on, wide, rounded, narrow);
            math::add(state, narrow);
            layer.output_norm.apply(data, state);
        }
    }
}

/// Rounds the word table, a part at a time because it is most of a model.
fn convert_words(
    weights: &Weights,
    name: &str,
    shape: &Architecture,
    data: &mut Vec<u8>,
) -> Result<(Array<i8>, Array<f32>), ModelError> {
    let (count, width) = (shape.vocab_size, shape.hidden_size);
    let tensor = weights.tensor(name, &[count, width])?;
    let (mut words, mut scales) = (vec![0; count * width], Vec::new());
    for bytes in words.chunks_mut(WORDS_AT_ONCE * width) {
        let values = weights.read_part(tensor, scales.len() * width, bytes.len())?;
        let rows = values.chunks_exact(width).zip(bytes.chunks_exact_mut(width));
        scales.extend(rows.map(|(row, bytes)| math::round_to_bytes(row, i8::MAX, bytes)));
    }
    Ok((Array::append(data, &words), Array::append(data, &scales)))
}

impl Norm {
    #[inline(always)]
    fn apply(&self, data: &[u8], state: &mut [f32]) {
        let (gains, biases) = (self.gains.of(data), self.biases.of(data));
        for row in state.chunks_exact_mut(gains.len()) {
            let (mean, variance) = math::mean_and_variance(row);
            let scale = (variance + self.epsilon).sqrt().recip();
            for ((value, gain), bias) in row.iter_mut().zip(gains).zip(biases) {
                *value = (*value - mean) * scale * gain + bias;
            }
        }
    }
}
