//! The table from word pieces to token ids.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::Path;

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use crate::embedding::error::ModelError;

/// A row of the model's word table.
pub type TokenId = u32;

/// The word pieces that a model knows.
///
/// Every process builds this anew, so the pieces stay in the text they came in and the table
/// holds only their ids: a map of strings would make 30,000 allocations.
pub struct Vocabulary {
    text: String,
    /// Where each piece lies in `text`, by id.
    spans: Vec<Range<usize>>,
    ids: HashTable<TokenId>,
}

impl Vocabulary {
    /// Indexes a text with one piece on each line, in the order of their ids.
    pub fn from_lines(mut text: String) -> Self {
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let bytes = text.as_bytes();
        let count = memchr::memchr_iter(b'\n', bytes).count();
        let mut spans: Vec<Range<usize>> = Vec::with_capacity(count);
        let mut ids = HashTable::with_capacity(count);
        let mut start = 0;
        for (id, line_end) in (0..).zip(memchr::memchr_iter(b'\n', bytes)) {
            let line = &bytes[start..line_end];
            let piece = line.strip_suffix(b"\r").unwrap_or(line);
            spans.push(start..start + piece.len());
            start = line_end + 1;
            let piece_of = |id: &TokenId| &bytes[spans[*id as usize].clone()];
            // As in the reference tokenizer, a repeated piece takes its last id.
            ids.entry(xxh3_64(piece), |id| piece_of(id) == piece, |id| xxh3_64(piece_of(id)))
                .insert(id);
        }
        Self { text, spans, ids }
    }

    pub fn id(&self, piece: &str) -> Option<TokenId> {
        let is_piece = |id: &TokenId| self.text[self.spans[*id as usize].clone()] == *piece;
        self.ids.find(xxh3_64(piece.as_bytes()), is_piece).copied()
    }

    /// Returns the id of a piece that the tokenizer in the file at `path` cannot do without.
    pub fn marker(&self, path: &Path, marker: &str) -> Result<TokenId, ModelError> {
        let lacking = || ModelError::unsupported(path, format!("a vocabulary without {marker}"));
        self.id(marker).ok_or_else(lacking)
    }

    /// Returns the number of pieces; every id is below it.
    pub fn size(&self) -> usize {
        self.spans.len()
    }
}

impl Hash for Vocabulary {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}
