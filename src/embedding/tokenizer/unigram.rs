//! SentencePiece's Unigram tokenizer, which multilingual models use.
//!
//! A model carries its normal form as a compiled table. That is NFKC but for control characters, so
//! NFKC is used in its place.

use std::hash::{Hash, Hasher};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::vocabulary::{TokenId, Vocabulary};
use crate::embedding::config::Config;
use crate::embedding::error::ModelError;

/// Stands before each word.
const WORD_START: char = '▁';
/// SentencePiece makes no longer piece.
const LONGEST_PIECE: usize = 16;
/// The log probability of a character that no piece spells, which is below that of any piece.
const UNKNOWN_SCORE: f32 = -100.0;

pub struct Unigram {
    vocabulary: Vocabulary,
    /// The log probability of each piece.
    scores: Vec<f32>,
    lowercase: bool,
    max_tokens: usize,
    opening: TokenId,
    closing: TokenId,
    unknown: TokenId,
}

impl Unigram {
    pub(super) fn new(
        path: &Path,
        vocabulary: Vocabulary,
        scores: Vec<f32>,
        config: &Config,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            opening: vocabulary.marker(path, "<s>")?,
            closing: vocabulary.marker(path, "</s>")?,
            unknown: vocabulary.marker(path, "<unk>")?,
            lowercase: config.lowercase,
            max_tokens: config.max_tokens,
            vocabulary,
            scores,
        })
    }

    pub fn encode(&self, text: &str) -> Vec<TokenId> {
        let read = text.nfkc().take(self.max_tokens * LONGEST_PIECE);
        let text: String = read.filter(|c| c.is_whitespace() || !c.is_control()).collect();
        let text = if self.lowercase { text.to_lowercase() } else { text };
        let mut tokens = vec![self.opening];
        for word in text.split_whitespace() {
            tokens.extend(self.pieces(&format!("{WORD_START}{word}")));
        }
        tokens.truncate(self.max_tokens - 1);
        tokens.push(self.closing);
        tokens
    }

    /// Returns the likeliest spelling of a word.
    fn pieces(&self, word: &str) -> Vec<TokenId> {
        let edges: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        // For each edge, the best score up to there, and the start and id of its last piece.
        let mut best = vec![(f32::NEG_INFINITY, 0, self.unknown); edges.len()];
        best[0].0 = 0.0;
        for end in 1..edges.len() {
            best[end] = (best[end - 1].0 + UNKNOWN_SCORE, end - 1, self.unknown);
            for start in end.saturating_sub(LONGEST_PIECE)..end {
                let Some(id) = self.vocabulary.id(&word[edges[start]..edges[end]]) else {
                    continue;
                };
                let score = best[start].0 + self.scores[id as usize];
                if score > best[end].0 {
                    best[end] = (score, start, id);
                }
            }
        }
        let ends = std::iter::successors(Some(edges.len() - 1), |end| Some(best[*end].1));
        let mut pieces: Vec<TokenId> =
            ends.take_while(|end| *end > 0).map(|end| best[end].2).collect();
        pieces.reverse();
        pieces.dedup_by(|a, b| a == b && *a == self.unknown);
        pieces
    }
}

impl Hash for Unigram {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.vocabulary, self.lowercase, self.max_tokens).hash(state);
        state.write(bytemuck::cast_slice(&self.scores));
    }
}
