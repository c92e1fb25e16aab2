//! The words the guard knows, one file per language, hashed into a table at compile time.
//!
//! A vocabulary pairs a [`Role`] with a comma-separated list of phrases. Case, accents and some
//! inflections (`spelling`) do not matter, except that a phrase marked `^` matches only in capitals
//! (`^SIN`, not Spanish "sin"). A phrase may be listed under several roles, in any language, and
//! then has them all.

mod chinese;
mod dutch;
mod english;
mod french;
mod german;
mod italian;
mod japanese;
mod korean;
mod ordinary;
mod other;
mod polish;
mod portuguese;
pub mod programs;
mod role;
mod russian;
mod spanish;
mod spelling;
mod technical;

pub use self::german::COMPOUND_HEADS;
pub use self::role::Role;
pub use self::spelling::{is_hangul, is_letter, is_unspaced, plain_letter};
use self::spelling::{next_char, stem};

type Vocabulary = &'static [(Role, &'static str)];

/// Each vocabulary, with the role that all its cues have.
const VOCABULARIES: &[(Vocabulary, Role)] = &[
    (english::WORDS, Role::empty()),
    (ordinary::WORDS, Role::empty()),
    (technical::WORDS, Role::empty()),
    (chinese::WORDS, Role::empty()),
    (dutch::WORDS, Role::empty()),
    (german::WORDS, Role::empty()),
    (japanese::WORDS, Role::empty()),
    (korean::WORDS, Role::empty()),
    (french::WORDS, Role::HEAD_FIRST),
    (italian::WORDS, Role::HEAD_FIRST),
    (polish::WORDS, Role::HEAD_FIRST),
    (portuguese::WORDS, Role::HEAD_FIRST),
    (russian::WORDS, Role::HEAD_FIRST),
    (spanish::WORDS, Role::HEAD_FIRST),
    (other::ARABIC, Role::HEAD_FIRST),
    (other::HEBREW, Role::HEAD_FIRST),
    (other::THAI, Role::HEAD_FIRST),
    (other::PASSWORDS_ONLY, Role::HEAD_FIRST),
];

const SLOTS: usize = 1 << 15;

#[allow(long_running_const_eval, reason = "built once here, so never at start-up")]
static TABLE: [(Phrase, Role); SLOTS] = table();

/// The hash of a sequence of words. Each character of an unspaced script counts as a word.
#[derive(Clone, Copy)]
pub struct Phrase(u64);

impl Phrase {
    pub const EMPTY: Self = Self(0xCBF2_9CE4_8422_2325);
    /// Starts a phrase that is written in capitals.
    pub const CAPITALS: Self = Self::EMPTY.push('^');
    const VACANT: Self = Self(0);

    /// Returns this phrase followed by `word`.
    #[inline]
    pub fn then(self, word: &str) -> Self {
        if word.is_ascii() {
            let letters = word.bytes().map(|b| char::from(b.to_ascii_lowercase()));
            return letters.fold(self, Self::push).push(' ');
        }
        self.then_any(word.as_bytes())
    }

    const fn then_any(mut self, word: &[u8]) -> Self {
        if let [0xE0..0xF0, _, _] = word {
            // One character of an unspaced script, which has no other spelling.
            return self.push(next_char(word).0).push(' ');
        }
        // A lone accented letter differs from the plain one: "é" is, "e" and.
        let is_lone = matches!(word, [0xC3, _]);
        let mut rest = stem(word);
        while !rest.is_empty() {
            let c;
            (c, rest) = next_char(rest);
            self = self.push(if is_lone { c } else { plain_letter(c) });
        }
        self.push(' ')
    }

    pub fn role(self) -> Role {
        TABLE[self.slot(&TABLE)].1
    }

    const fn push(self, c: char) -> Self {
        Self((self.0 ^ c as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26))
    }

    const fn slot(self, table: &[(Self, Role); SLOTS]) -> usize {
        let mut slot = self.0 as usize % SLOTS;
        while table[slot].0.0 != self.0 && table[slot].0.0 != Self::VACANT.0 {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }
}

const fn table() -> [(Phrase, Role); SLOTS] {
    let mut table = [(Phrase::VACANT, Role::empty()); SLOTS];
    let mut vocabularies = VOCABULARIES;
    while let [(vocabulary, of_cues), rest @ ..] = vocabularies {
        let mut lists = *vocabulary;
        while let [(role, phrases), rest @ ..] = lists {
            let role = if role.intersects(Role::CUE) { role.union(*of_cues) } else { *role };
            insert_list(&mut table, role, phrases.as_bytes());
            lists = rest;
        }
        vocabularies = rest;
    }
    let mut programs = programs::PROGRAMS;
    while let [(names, _), rest @ ..] = programs {
        insert_list(&mut table, Role::PROGRAM, names.as_bytes());
        programs = rest;
    }
    table
}

const fn insert_list(table: &mut [(Phrase, Role); SLOTS], role: Role, mut list: &[u8]) {
    let mut phrase = Phrase::EMPTY;
    while let [first, rest @ ..] = list {
        if matches!(first, b',' | b' ' | b'\n' | b'\'') {
            list = rest;
            continue;
        }
        let word;
        (word, list) = list.split_at(word_length(list));
        phrase = phrase.then_any(word);
        let is_last = matches!(list, [] | [b',', ..]);
        let slot = phrase.slot(table);
        table[slot] = (phrase, table[slot].1.union(if is_last { role } else { Role::PREFIX }));
        if is_last {
            phrase = Phrase::EMPTY;
        }
    }
}

/// Returns the length of the first word of `list`, as the lexer would cut it.
const fn word_length(list: &[u8]) -> usize {
    let mut rest = list;
    while !matches!(rest, [] | [b',' | b' ' | b'\n' | b'\'', ..]) {
        let (c, after) = next_char(rest);
        if is_unspaced(c) {
            return list.len() - if rest.len() == list.len() { after.len() } else { rest.len() };
        }
        rest = after;
    }
    list.len() - rest.len()
}
