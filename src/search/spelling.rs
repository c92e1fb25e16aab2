//! Decides which other terms a query word may stand for: what a typo meant, and its relatives.

use super::query::{Query, QueryTerm};
use crate::text::terms::{Kind, stem};

/// Each guess costs a pass over the vocabulary, and a long query has enough words that do match.
const MAX_GUESSES: usize = 4;
const MAX_QUERY_TERMS: usize = 24;

/// How many first letters the words of a family share at least.
const ROOT_LETTERS: usize = 4;

/// Endings that the stemmer removes only when they are spelled correctly.
const ENDINGS: [&str; 12] =
    ["ers", "ing", "ings", "ion", "ions", "ation", "ment", "ments", "ance", "ence", "ity", "able"];

/// A query word that the store does not hold.
pub(super) struct Unknown<'a> {
    stem: &'a str,
    spelling: &'a str,
    letters: u32,
    max_edits: usize,
}

/// Returns the words that are worth a guess, each with the position of its query term.
pub(super) fn unknown_words(
    query: &Query,
    is_held: impl Fn(usize) -> bool,
) -> Vec<(usize, Unknown<'_>)> {
    if query.query_terms.len() > MAX_QUERY_TERMS {
        return Vec::new();
    }
    let missing = query.query_terms.iter().enumerate().filter(|(position, _)| !is_held(*position));
    missing
        .filter_map(|(position, query_term)| Some((position, Unknown::new(query_term)?)))
        .take(MAX_GUESSES)
        .collect()
}

impl<'a> Unknown<'a> {
    fn new(query_term: &'a QueryTerm) -> Option<Self> {
        // A number or identifier that is one character off names something else.
        let is_word = query_term.kind == Kind::Word
            && !query_term.is_date
            && query_term.term.chars().all(char::is_alphabetic);
        let length = query_term.spelling.chars().count();
        (is_word && length >= 5).then(|| Self {
            stem: &query_term.term,
            spelling: &query_term.spelling,
            letters: letters(query_term.term.as_bytes()),
            max_edits: if length >= 9 { 2 } else { 1 },
        })
    }

    /// Returns the first letter, which every guess shares: people rarely get it wrong.
    pub fn initial(&self) -> &'a str {
        &self.stem[..self.stem.chars().next().map_or(0, char::len_utf8)]
    }

    /// Quickly rules out most terms, so that few need [`Self::likeness`].
    pub fn may_resemble(&self, term: &[u8]) -> bool {
        let letters = letters(term);
        let (extra, lacking) = (letters & !self.letters, self.letters & !letters);
        term.len() >= 4
            && (extra.count_ones().max(lacking.count_ones()) as usize <= self.max_edits
                || term.get(..4) == self.stem.as_bytes().get(..4))
    }

    /// Returns how much a match of `term` counts for this word, below 1; `None` if it is unrelated.
    pub fn likeness(&self, term: &[u8]) -> Option<f32> {
        let term =
            str::from_utf8(term).ok().filter(|term| term.chars().all(char::is_alphabetic))?;
        if self.is_typo_of(term) || self.has_typo_in_ending(term) {
            Some(0.8)
        } else {
            self.is_relative_of(term).then_some(0.5)
        }
    }

    fn is_typo_of(&self, term: &str) -> bool {
        let (own, other) = (self.stem.chars().count(), term.chars().count());
        if own.abs_diff(other) > self.max_edits || own.max(other) < 5 {
            return false;
        }
        match strsim::osa_distance(self.stem, term) {
            // Changing a letter of a short word mostly gives another word ("water", "later");
            // swapping, dropping or doubling one mostly does not.
            1 if own == other => {
                own >= 7
                    || self.letters == letters(term.as_bytes())
                    || differ_in_vowel(self.stem, term) && own >= 6
            }
            1 => {
                own.min(other) >= 5
                    || is_doubled(self.stem, term)
                    || self.spelling == self.stem && own < other
            }
            2 => self.max_edits == 2 && own.min(other) >= 8,
            _ => false,
        }
    }

    /// Recognises "bookng", whose ending the stemmer has left on.
    fn has_typo_in_ending(&self, term: &str) -> bool {
        let root = term.strip_suffix('e').unwrap_or(term);
        let doubled =
            root.chars().next_back().map(|last| format!("{root}{last}")).unwrap_or_default();
        self.spelling.len() >= root.len() + 2
            && self.spelling.starts_with(root)
            && [root, &doubled].iter().any(|root| {
                ENDINGS.iter().any(|ending| {
                    let form = format!("{root}{ending}");
                    strsim::osa_distance(self.spelling, &form) == 1 && stem(&form) == term
                })
            })
    }

    /// Recognises "postgres" and "postgresql", or "mentor" and "mentorship".
    fn is_relative_of(&self, term: &str) -> bool {
        let (short, long) =
            if term.len() < self.stem.len() { (term, self.stem) } else { (self.stem, term) };
        short.chars().count() >= 6 && long.starts_with(short)
    }
}

/// The words that the stemmer leaves apart from a query word although they are its relatives, such
/// as "healthier" for "health" and "injury" for "injured".
pub(super) struct Family<'a> {
    stem: &'a [u8],
}

impl<'a> Family<'a> {
    pub fn of(query_term: &'a QueryTerm, query: &Query) -> Option<Self> {
        let stem = query_term.term.as_bytes();
        let is_word = query_term.kind == Kind::Word && stem.iter().all(u8::is_ascii_lowercase);
        let is_worth_it = stem.len() >= ROOT_LETTERS && query.query_terms.len() <= MAX_QUERY_TERMS;
        (is_word && !query_term.is_date && is_worth_it).then_some(Self { stem })
    }

    /// Returns the letters that every relative starts with.
    pub fn root(&self) -> &'a [u8] {
        &self.stem[..ROOT_LETTERS]
    }

    /// Returns whether a term that starts with the root is a relative: the shorter of the two stems
    /// starts the longer, but for its last letter if it is long.
    pub fn includes(&self, term: &[u8]) -> bool {
        let shared = self.stem.iter().zip(term).take_while(|(a, b)| a == b).count();
        let slack = usize::from(shared > ROOT_LETTERS);
        shared + slack >= self.stem.len().min(term.len())
            && term != self.stem
            && term.iter().all(u8::is_ascii_lowercase)
    }
}

/// Returns a set of the bytes in `word`, exact for ASCII letters.
fn letters(word: &[u8]) -> u32 {
    word.iter().fold(0, |set, byte| set | 1 << (byte % 32))
}

fn differ_in_vowel(one: &str, other: &str) -> bool {
    let is_vowel = |letter| "aeiouyаеиоя".contains(letter);
    one.chars().zip(other.chars()).all(|(a, b)| a == b || is_vowel(a) && is_vowel(b))
}

fn is_doubled(one: &str, other: &str) -> bool {
    letters(one.as_bytes()) == letters(other.as_bytes())
}
