//! SentencePiece's Unigram tokenizer, which multilingual models use.
//!
//! A model carries its normal form as a compiled table. That is NFKC but for control characters, so
//! NFKC is used in its place.

use unicode_normalization::UnicodeNormalization;

use super::vocabulary::{TokenId, Vocabulary};

/// Stands before each word.
const WORD_START: char = '▁';
/// SentencePiece makes no longer piece.
const LONGEST_PIECE: usize = 16;
/// The log probability of a character that no piece spells, which is below that of any piece.
const UNKNOWN_SCORE: f32 = -100.0;

pub(super) struct Unigram<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub lowercase: bool,
    pub max_tokens: usize,
    pub unknown: TokenId,
}

impl Unigram<'_> {
    /// Adds the tokens of a text: at least as many as the model reads.
    pub fn push(&self, text: &str, tokens: &mut Vec<TokenId>) {
        let read = text.nfkc().take(self.max_tokens * LONGEST_PIECE);
        let text: String = read.filter(|c| c.is_whitespace() || !c.is_control()).collect();
        let text = if self.lowercase { text.to_lowercase() } else { text };
        for word in text.split_whitespace() {
            tokens.extend(self.pieces(&format!("{WORD_START}{word}")));
        }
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
                let score = best[start].0 + self.vocabulary.score(id);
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
