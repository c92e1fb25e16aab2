//! Cutting a text into the tokens that a model knows.
//!
//! The `tokenizers` crate is not used, because loading a vocabulary into it takes longer than
//! embedding a query.

mod files;
mod unigram;
mod vocabulary;
mod word_piece;

use std::path::Path;

use self::files::Described;
pub use self::files::{JSON_FILE, SETTINGS_FILE, VOCABULARY_FILE};
use self::unigram::Unigram;
pub use self::vocabulary::TokenId;
use self::word_piece::WordPiece;
use super::config::Config;
use super::error::ModelError;

#[derive(Hash)]
pub enum Tokenizer {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

impl Tokenizer {
    pub fn open(folder: &Path, config: &Config) -> Result<Self, ModelError> {
        let (path, vocabulary, described) = files::read(folder)?;
        // Some word tables are padded with unused rows. A larger gap means that the vocabulary
        // lost its end, which would quietly turn words into other tokens.
        let (pieces, rows) = (vocabulary.size(), config.architecture.vocab_size);
        if pieces > rows || rows - pieces > rows / 100 {
            let reason = format!("it has {pieces} word pieces and the model has {rows}");
            return Err(ModelError::damaged(&path, reason));
        }
        match described {
            Described::WordPiece(rules) => {
                WordPiece::new(&path, vocabulary, rules, config).map(Self::WordPiece)
            }
            Described::Unigram(scores) => {
                Unigram::new(&path, vocabulary, scores, config).map(Self::Unigram)
            }
        }
    }

    /// Returns as many of the text's tokens as the model reads, between its two markers.
    pub fn encode(&self, text: &str) -> Vec<TokenId> {
        match self {
            Self::WordPiece(tokenizer) => tokenizer.encode(text),
            Self::Unigram(tokenizer) => tokenizer.encode(text),
        }
    }
}
