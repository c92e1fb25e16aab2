//! The table from word pieces to token ids, in a form that is used as it is saved.
//!
//! ```text
//! vocabulary = count:u32  entry{count}  slot:u32{2 · count}  text
//! entry      = start:u32  end:u32  score:f32
//! ```
//!
//! The slots are a hash table with linear probing. Each holds an id plus one, or zero.

use xxhash_rust::xxh3::xxh3_64;

/// A row of the model's word table.
pub type TokenId = u32;

type Word = [u8; 4];

/// The word pieces that a model knows.
#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    entries: &'a [[Word; 3]],
    slots: &'a [Word],
    text: &'a [u8],
}

/// Returns the saved form of some pieces, each with its log probability, in the order of their ids.
pub fn build<'a>(pieces: impl Iterator<Item = (&'a str, f32)>) -> Vec<u8> {
    let (mut entries, mut text) = (Vec::new(), Vec::new());
    for (piece, score) in pieces {
        let start = text.len() as u32;
        text.extend(piece.as_bytes());
        entries.push([start, text.len() as u32, score.to_bits()].map(u32::to_le_bytes));
    }
    let mut slots = vec![[0; 4]; 2 * entries.len()];
    for id in 0..entries.len() as TokenId {
        let vocabulary = Vocabulary { entries: &entries, slots: &slots, text: &text };
        // As in the reference tokenizer, a repeated piece takes its last id.
        let slot = vocabulary.slot(vocabulary.piece(id));
        slots[slot] = (id + 1).to_le_bytes();
    }
    let count = (entries.len() as u32).to_le_bytes();
    [&count, entries.as_flattened().as_flattened(), slots.as_flattened(), &text].concat()
}

impl<'a> Vocabulary<'a> {
    /// Takes what [`build`] gave.
    pub fn new(bytes: &'a [u8]) -> Self {
        let words = bytes.as_chunks().0;
        let count = u32::from_le_bytes(words[0]) as usize;
        let (entries, slots) = words[1..][..5 * count].split_at(3 * count);
        Self { entries: entries.as_chunks().0, slots, text: &bytes[4 + 20 * count..] }
    }

    pub fn id(self, piece: &str) -> Option<TokenId> {
        (self.size() > 0).then(|| self.id_in(self.slot(piece.as_bytes())))?
    }

    pub fn score(self, id: TokenId) -> f32 {
        f32::from_le_bytes(self.entries[id as usize][2])
    }

    /// Returns the number of pieces; every id is below it.
    pub fn size(self) -> usize {
        self.entries.len()
    }

    /// Returns the slot that holds a piece, or the empty one where it belongs.
    fn slot(self, piece: &[u8]) -> usize {
        let mut slot = xxh3_64(piece) as usize % self.slots.len();
        while self.id_in(slot).is_some_and(|id| self.piece(id) != piece) {
            slot = (slot + 1) % self.slots.len();
        }
        slot
    }

    fn id_in(self, slot: usize) -> Option<TokenId> {
        u32::from_le_bytes(self.slots[slot]).checked_sub(1)
    }

    fn piece(self, id: TokenId) -> &'a [u8] {
        let [start, end, _] = self.entries[id as usize].map(|it| u32::from_le_bytes(it) as usize);
        &self.text[start..end]
    }
}
