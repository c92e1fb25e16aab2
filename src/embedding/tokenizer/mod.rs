//! Cutting a text into the tokens that a model knows.
//!
//! The `tokenizers` crate is not used, because loading a vocabulary into it takes longer than
//! embedding a query.

mod files;
mod unigram;
mod vocabulary;
mod word_piece;

use std::path::Path;

use serde::{Deserialize, Serialize};

use self::files::Kind;
pub use self::files::{JSON_FILE, SETTINGS_FILE, VOCABULARY_FILE};
use self::unigram::Unigram;
pub use self::vocabulary::{TokenId, Vocabulary};
use self::word_piece::WordPiece;
use super::config::Config;
use super::error::ModelError;

#[derive(Serialize, Deserialize)]
pub struct Tokenizer {
    kind: Kind,
    lowercase: bool,
    max_tokens: usize,
    opening: TokenId,
    closing: TokenId,
    unknown: TokenId,
}

impl Tokenizer {
    /// Returns the tokenizer in `folder`, and the bytes of its [`Vocabulary`].
    pub fn open(folder: &Path, config: &Config) -> Result<(Self, Vec<u8>), ModelError> {
        let (path, bytes, kind) = files::read(folder)?;
        let vocabulary = Vocabulary::new(&bytes);
        // Some word tables are padded with unused rows. A larger gap means that the vocabulary
        // lost its end, which would quietly turn words into other tokens.
        let (pieces, rows) = (vocabulary.size(), config.architecture.vocab_size);
        if pieces > rows || rows - pieces > rows / 100 {
            let reason = format!("it has {pieces} word pieces and the model has {rows}");
            return Err(ModelError::damaged(&path, reason));
        }
        let markers = match kind {
            Kind::WordPiece(_) => ["[CLS]", "[SEP]", "[UNK]"],
            Kind::Unigram => ["<s>", "</s>", "<unk>"],
        };
        let lacking = |it| ModelError::unsupported(&path, format!("a vocabulary without {it}"));
        let [opening, closing, unknown] =
            markers.map(|marker| vocabulary.id(marker).ok_or_else(|| lacking(marker)));
        let (opening, closing, unknown) = (opening?, closing?, unknown?);
        let Config { lowercase, max_tokens, .. } = *config;
        Ok((Self { kind, lowercase, max_tokens, opening, closing, unknown }, bytes))
    }

    /// Returns as many of the text's tokens as the model reads, between its two markers.
    pub fn encode(&self, vocabulary: Vocabulary<'_>, text: &str) -> Vec<TokenId> {
        let Self { lowercase, max_tokens, unknown, .. } = *self;
        let mut tokens = vec![self.opening];
        match self.kind {
            Kind::WordPiece(mut rules) => {
                rules.lowercase |= lowercase;
                WordPiece { vocabulary, rules, max_tokens, unknown }.push(text, &mut tokens);
            }
            Kind::Unigram => {
                Unigram { vocabulary, lowercase, max_tokens, unknown }.push(text, &mut tokens);
            }
        }
        tokens.truncate(max_tokens - 1);
        tokens.push(self.closing);
        tokens
    }
}
