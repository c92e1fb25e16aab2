//! Finding purged words in a text by their hash alone.
//!
//! A purge's key is the hash and the length of its words, evened out as `Phrase` matches them. Each
//! stretch of a text that has that length, and starts and ends with a word, is hashed and compared.

use std::collections::{BTreeMap, BTreeSet};

use siphasher::sip::SipHasher24;

use super::event::RemovalKey;
use crate::text::phrase::{self, Phrase, evened};

/// Is set in the length of words whose punctuation has to be there.
const LITERAL: u32 = 1 << 31;

impl RemovalKey {
    pub fn of_phrase(text: &str) -> Self {
        let (words, is_literal) =
            Phrase::new(text).map(|it| (it.words, it.is_literal)).unwrap_or_default();
        Self {
            words: hash(&words),
            place: words.len() as u32 | if is_literal { LITERAL } else { 0 },
        }
    }
}

fn hash(words: &str) -> u64 {
    SipHasher24::new().hash(words.as_bytes())
}

/// Returns the words of each of the `purges` that a text holds, with the purge's time.
pub(super) fn find(purges: &BTreeMap<RemovalKey, i64>, text: &str) -> Vec<(String, i64)> {
    let mut found = BTreeMap::new();
    for is_literal in [false, true] {
        let places = purges.keys().map(|key| key.place);
        let places: BTreeSet<u32> =
            places.filter(|place| (place & LITERAL != 0) == is_literal).collect();
        if places.is_empty() {
            continue;
        }
        let text = evened(text, is_literal);
        let is_edge = |at: usize| phrase::is_edge(&text, at);
        for (start, _) in text.char_indices().filter(|(at, c)| *c != ' ' && is_edge(*at)) {
            for place in &places {
                let end = start + (place & !LITERAL) as usize;
                let Some(words) = text.get(start..end).filter(|_| is_edge(end)) else { continue };
                if let Some(time) = purges.get(&RemovalKey { words: hash(words), place: *place }) {
                    found.insert(words.to_owned(), *time);
                }
            }
        }
    }
    found.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_finds_what_its_words_do() {
        let texts = [
            "Ask _ANN_'s team",
            "Anna is planning",
            "RENE\u{301}E\n  Roth",
            "renée-roth.md",
            "renee.roth@example.com",
            "[x](Renée%20Roth.md)",
            "明日は東京で会議",
            "c++ (x)",
            "order 4821-7",
            "order 4821 7",
            "order 14821-7",
        ];
        for words in ["ann", "Renée Roth", "東京", "C++ (", "4821-7"] {
            let purges = BTreeMap::from([(RemovalKey::of_phrase(words), 1)]);
            for text in texts {
                let found = find(&purges, text);
                let is_found =
                    found.iter().any(|(words, _)| Phrase::new(words).unwrap().is_in(text));
                assert_eq!(
                    (is_found, found.len() == 1),
                    (Phrase::new(words).unwrap().is_in(text), is_found),
                    "{words} in {text}"
                );
            }
        }
    }
}
