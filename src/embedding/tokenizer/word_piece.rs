//! BERT's WordPiece tokenizer. It gives the ids that the `tokenizers` crate gives.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::vocabulary::{TokenId, Vocabulary};

/// Marks a piece that continues a word.
pub(super) const CONTINUATION: &str = "##";
/// A longer word is unknown as a whole.
pub(super) const MAX_WORD_CHARS: usize = 100;
/// These stand for themselves wherever a text spells them out.
pub(super) const MARKERS: [&str; 5] = ["[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"];

/// Cuts texts into the word pieces that a model knows.
pub(super) struct WordPiece<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub rules: Rules,
    pub max_tokens: usize,
    pub unknown: TokenId,
}

/// How a text is normalised and split into words.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Rules {
    pub lowercase: bool,
    pub strip_accents: bool,
    pub split_ideographs: bool,
}

impl WordPiece<'_> {
    /// Adds the tokens of a text: at least as many as the model reads.
    pub fn push(&self, text: &str, tokens: &mut Vec<TokenId>) {
        let mut start = 0;
        for (at, _) in text.match_indices('[') {
            if tokens.len() >= self.max_tokens {
                break;
            }
            let marker = MARKERS.iter().find(|&&name| text[at..].starts_with(name));
            if let Some(marker) = marker
                && let Some(id) = self.vocabulary.id(marker)
            {
                self.push_words(&text[start..at], tokens);
                tokens.push(id);
                start = at + marker.len();
            }
        }
        self.push_words(&text[start..], tokens);
    }

    fn push_words(&self, text: &str, tokens: &mut Vec<TokenId>) {
        let mut word = String::new();
        for character in self.rules.normalise(text) {
            if tokens.len() >= self.max_tokens {
                return;
            }
            let stands_alone = self.rules.stands_alone(character);
            if stands_alone || character.is_whitespace() {
                self.push_pieces(&word, tokens);
                word.clear();
            } else {
                word.push(character);
            }
            if stands_alone {
                self.push_pieces(character.encode_utf8(&mut [0; 4]), tokens);
            }
        }
        self.push_pieces(&word, tokens);
    }

    fn push_pieces(&self, word: &str, tokens: &mut Vec<TokenId>) {
        match self.pieces(word) {
            Some(pieces) => tokens.extend(pieces),
            None => tokens.push(self.unknown),
        }
    }

    /// Spells a word with the longest known piece at each step, if it can be spelled at all.
    fn pieces(&self, word: &str) -> Option<Vec<TokenId>> {
        if word.chars().nth(MAX_WORD_CHARS).is_some() {
            return None;
        }
        let mut pieces = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { CONTINUATION };
            let mut candidate = [prefix, rest].concat();
            let id = loop {
                if let Some(id) = self.vocabulary.id(&candidate) {
                    break id;
                }
                candidate.pop();
                if candidate.len() == prefix.len() {
                    return None;
                }
            };
            pieces.push(id);
            rest = &rest[candidate.len() - prefix.len()..];
        }
        Some(pieces)
    }
}

impl Rules {
    /// Normalises lazily, since only the start of a long text is ever read.
    fn normalise<'a>(&self, text: &'a str) -> Box<dyn Iterator<Item = char> + 'a> {
        let mut characters: Box<dyn Iterator<Item = char>> =
            Box::new(text.chars().filter(|&character| !is_dropped(character)));
        if self.strip_accents {
            characters = Box::new(characters.nfd().filter(|&character| !is_accent(character)));
        }
        if self.lowercase {
            characters = Box::new(characters.flat_map(char::to_lowercase));
        }
        characters
    }

    /// Tells whether a character is a word of its own, even with no space around it.
    fn stands_alone(&self, character: char) -> bool {
        if character.is_ascii() {
            return character.is_ascii_punctuation();
        }
        (self.split_ideographs && is_ideograph(character))
            || character.general_category_group() == GeneralCategoryGroup::Punctuation
    }
}

fn is_dropped(character: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    match character {
        '\t' | '\n' | '\r' | ' '..='~' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(character.general_category(), Control | Format | PrivateUse),
    }
}

fn is_accent(character: char) -> bool {
    !character.is_ascii() && character.general_category() == GeneralCategory::NonspacingMark
}

/// These are the reference tokenizer's ranges, which differ a little from Unicode's blocks.
fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF
            | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF
            | 0x2F800..=0x2FA1F
    )
}
