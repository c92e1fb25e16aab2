//! BERT's forward pass.
//!
//! Activations are matrices with a row for each feature and a column for each token. In that
//! layout a product vectorises across tokens and takes the weights as the file has them,
//! with no repacking. The texts of a batch lie side by side. Only attention mixes
//! columns, and it works on one text at a time, so a text's vector does not depend on its batch.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::config::{Architecture, Pooling};
use super::error::ModelError;
use super::math;
use super::matrix::{Factor, Matrix, TILE_COLUMNS, TILE_ROWS, add_product};
use super::tokenizer::TokenId;
use super::weights::{Tensor, Weights};

/// The weight rows that are read at once: few enough to stay in the CPU's cache.
const BLOCK_ROWS: usize = 8 * TILE_ROWS;

/// A BERT encoder over an open weights file.
pub struct Encoder {
    weights: Weights,
    heads: usize,
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
    input_norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    expansion: Linear,
    contraction: Linear,
    output_norm: Norm,
}

struct Linear {
    matrix: Tensor,
    bias: Vec<f32>,
}

struct Norm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

/// One batch on its way through the layers.
struct Pass<'a> {
    encoder: &'a Encoder,
    /// The columns of each text.
    spans: Vec<Range<usize>>,
    columns: usize,
    /// The input of the next projection.
    input: Factor,
    /// The block of weights in use.
    block: Vec<f32>,
}

/// Intermediate activations, kept between layers and batches to spare the page faults.
#[derive(Default)]
pub struct Scratch {
    queries: Vec<f32>,
    keys: Vec<f32>,
    values: Vec<f32>,
    attended: Vec<f32>,
    expanded: Vec<f32>,
}

impl Encoder {
    /// Finds every tensor that the architecture calls for.
    pub fn new(weights: Weights, shape: &Architecture) -> Result<Self, ModelError> {
        let (hidden, wide) = (shape.hidden_size, shape.intermediate_size);
        let table = |name: &str, rows| {
            weights.tensor(&format!("embeddings.{name}.weight"), &[rows, hidden])
        };
        let linear = |name: String, rows, columns| {
            Ok::<_, ModelError>(Linear {
                matrix: weights.tensor(&format!("{name}.weight"), &[rows, columns])?,
                bias: weights.vector(&format!("{name}.bias"), rows)?,
            })
        };
        let norm = |name: String| {
            Ok::<_, ModelError>(Norm {
                gain: weights.vector(&format!("{name}.LayerNorm.weight"), hidden)?,
                bias: weights.vector(&format!("{name}.LayerNorm.bias"), hidden)?,
                epsilon: shape.layer_norm_eps,
            })
        };
        let layer = |index| {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            Ok(Layer {
                query: linear(name("attention.self.query"), hidden, hidden)?,
                key: linear(name("attention.self.key"), hidden, hidden)?,
                value: linear(name("attention.self.value"), hidden, hidden)?,
                attention_output: linear(name("attention.output.dense"), hidden, hidden)?,
                attention_norm: norm(name("attention.output"))?,
                expansion: linear(name("intermediate.dense"), wide, hidden)?,
                contraction: linear(name("output.dense"), hidden, wide)?,
                output_norm: norm(name("output"))?,
            })
        };
        Ok(Self {
            heads: shape.num_attention_heads,
            words: table("word_embeddings", shape.vocab_size)?,
            positions: table("position_embeddings", shape.max_position_embeddings)?,
            segments: table("token_type_embeddings", shape.type_vocab_size)?,
            input_norm: norm("embeddings".into())?,
            layers: (0..shape.num_hidden_layers).map(layer).collect::<Result<_, ModelError>>()?,
            weights,
        })
    }

    pub fn dimensions(&self) -> usize {
        self.words.columns
    }

    /// Returns a unit vector for each text. There must be a text, and each must have a token.
    pub fn encode(
        &self,
        texts: &[Vec<TokenId>],
        pooling: Pooling,
        scratch: &mut Scratch,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut pass = Pass::new(self, texts);
        let mut state = pass.look_up(texts)?;
        self.input_norm.apply(&mut state, pass.columns);
        for layer in &self.layers {
            pass.run_layer(layer, &mut state, scratch)?;
        }
        self.weights.check_unchanged()?;
        (pass.spans.iter()).map(|span| pass.pool(&state, span, pooling)).collect()
    }
}

/// Hashes the file's stamp and a sample of its numbers, which tells two models apart even when
/// one overwrites the other within a tick of the clock.
impl Hash for Encoder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.weights.hash(state);
        for layer in &self.layers {
            state.write(bytemuck::cast_slice(&layer.contraction.bias));
        }
    }
}

impl<'a> Pass<'a> {
    fn new(encoder: &'a Encoder, texts: &[Vec<TokenId>]) -> Self {
        let mut end = 0;
        let spans = (texts.iter())
            .map(|text| {
                end += text.len();
                end - text.len()..end
            })
            .collect();
        Self {
            encoder,
            spans,
            columns: end.next_multiple_of(TILE_COLUMNS),
            input: Factor::default(),
            block: Vec::new(),
        }
    }

    /// Returns the first activations: for each token, the sum of its word, position and segment.
    fn look_up(&self, texts: &[Vec<TokenId>]) -> Result<Vec<f32>, ModelError> {
        let encoder = self.encoder;
        let (weights, hidden) = (&encoder.weights, encoder.dimensions());
        let longest = texts.iter().map(Vec::len).max().unwrap_or(0);
        let mut positions = vec![0.0; longest * hidden];
        weights.read_rows(encoder.positions, 0, &mut positions)?;
        let mut segment = vec![0.0; hidden];
        weights.read_rows(encoder.segments, 0, &mut segment)?;

        let mut state = vec![0.0; hidden * self.columns];
        let mut word = vec![0.0; hidden];
        let tokens = (texts.iter()).flat_map(|text| text.iter().zip(positions.chunks(hidden)));
        for (column, (&token, position)) in tokens.enumerate() {
            weights.read_rows(encoder.words, token as usize, &mut word)?;
            for (feature, row) in state.chunks_exact_mut(self.columns).enumerate() {
                row[column] = word[feature] + segment[feature] + position[feature];
            }
        }
        Ok(state)
    }

    fn run_layer(
        &mut self,
        layer: &Layer,
        state: &mut [f32],
        scratch: &mut Scratch,
    ) -> Result<(), ModelError> {
        self.set_input(state);
        self.project(&layer.query, &mut scratch.queries)?;
        self.project(&layer.key, &mut scratch.keys)?;
        self.project(&layer.value, &mut scratch.values)?;
        self.attend(scratch);
        self.set_input(&scratch.attended);
        self.add_projection(&layer.attention_output, state)?;
        layer.attention_norm.apply(state, self.columns);

        self.set_input(state);
        self.project(&layer.expansion, &mut scratch.expanded)?;
        math::gelu(&mut scratch.expanded);
        self.set_input(&scratch.expanded);
        self.add_projection(&layer.contraction, state)?;
        layer.output_norm.apply(state, self.columns);
        Ok(())
    }

    fn set_input(&mut self, activations: &[f32]) {
        self.input.set(Matrix::dense(activations, self.columns));
    }

    fn project(&mut self, linear: &Linear, output: &mut Vec<f32>) -> Result<(), ModelError> {
        reset(output, linear.bias.len() * self.columns);
        self.add_projection(linear, output)
    }

    /// Adds `matrix · input + bias` to `output`, reading the matrix a block at a time.
    fn add_projection(&mut self, linear: &Linear, output: &mut [f32]) -> Result<(), ModelError> {
        let (weights, depth) = (&self.encoder.weights, linear.matrix.columns);
        self.block.resize(BLOCK_ROWS * depth, 0.0);
        let output_blocks = output.chunks_mut(BLOCK_ROWS * self.columns);
        for (index, (sums, biases)) in output_blocks.zip(linear.bias.chunks(BLOCK_ROWS)).enumerate()
        {
            for (row, bias) in sums.chunks_exact_mut(self.columns).zip(biases) {
                row.iter_mut().for_each(|sum| *sum += bias);
            }
            let block = &mut self.block[..biases.len() * depth];
            weights.read_rows(linear.matrix, index * BLOCK_ROWS, block)?;
            add_product(sums, self.columns, Matrix::dense(block, depth), &self.input);
        }
        Ok(())
    }

    /// Fills `scratch.attended` from the queries, keys and values.
    fn attend(&self, scratch: &mut Scratch) {
        let head_rows = self.encoder.dimensions() / self.encoder.heads;
        let scale = (head_rows as f32).sqrt().recip();
        reset(&mut scratch.attended, scratch.values.len());
        let (mut factor, mut key_rows) = (Factor::default(), Vec::new());
        // A row for each key and a column for each query.
        let mut shares = Vec::new();
        for head in 0..self.encoder.heads {
            for span in &self.spans {
                let (start, tokens) = (head * head_rows * self.columns + span.start, span.len());
                let [queries, keys, values] = [&scratch.queries, &scratch.keys, &scratch.values]
                    .map(|all| Matrix {
                        values: &all[start..],
                        rows: head_rows,
                        columns: tokens,
                        stride: self.columns,
                    });
                reset(&mut shares, tokens * tokens);
                factor.set(queries);
                add_product(&mut shares, tokens, keys.transpose_into(&mut key_rows), &factor);
                math::softmax_columns(&mut shares, tokens, scale);
                factor.set(Matrix::dense(&shares, tokens));
                add_product(&mut scratch.attended[start..], self.columns, values, &factor);
            }
        }
    }

    fn pool(
        &self,
        state: &[f32],
        span: &Range<usize>,
        pooling: Pooling,
    ) -> Result<Vec<f32>, ModelError> {
        let mut vector: Vec<f32> = (state.chunks_exact(self.columns))
            .map(|row| match pooling {
                // The sum has the direction of the mean, and the length is set below.
                Pooling::Mean => row[span.clone()].iter().sum(),
                Pooling::First => row[span.start],
            })
            .collect();
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err((self.encoder.weights).damaged("its numbers give no usable vector"));
        }
        vector.iter_mut().for_each(|value| *value /= length);
        Ok(vector)
    }
}

impl Norm {
    fn apply(&self, state: &mut [f32], columns: usize) {
        math::standardise_columns(state, columns, self.epsilon);
        let rows = state.chunks_exact_mut(columns);
        for ((row, gain), bias) in rows.zip(&self.gain).zip(&self.bias) {
            for value in row {
                *value = *value * gain + bias;
            }
        }
    }
}

/// Makes `buffer` hold `length` zeros, keeping its allocation.
fn reset(buffer: &mut Vec<f32>, length: usize) {
    buffer.clear();
    buffer.resize(length, 0.0);
}
