//! The words the guard knows, one file per language, hashed into a table at compile time.
//!
//! A vocabulary pairs a [`Role`] with a comma-separated list of phrases. Case and accents do not
//! matter, except that a phrase marked `^` matches only in capitals (`^SIN`, not Spanish "sin").
//! A phrase may be listed under several roles, in any language, and then has them all.

mod chinese;
mod english;
mod french;
mod german;
mod japanese;
mod ordinary;
mod portuguese;
mod role;
mod spanish;
mod technical;

pub use self::german::COMPOUND_HEADS;
pub use self::role::Role;

type Vocabulary = &'static [(Role, &'static str)];

const VOCABULARIES: &[Vocabulary] = &[
    english::WORDS,
    ordinary::WORDS,
    technical::WORDS,
    spanish::WORDS,
    german::WORDS,
    french::WORDS,
    portuguese::WORDS,
    chinese::WORDS,
    japanese::WORDS,
];

const SLOTS: usize = 1 << 14;

#[allow(long_running_const_eval, reason = "built once here, so never at start-up")]
static TABLE: [(Phrase, Role); SLOTS] = table();

/// The hash of a sequence of words. Each Chinese or Japanese character counts as a word.
#[derive(Clone, Copy)]
pub struct Phrase(u64);

impl Phrase {
    pub const EMPTY: Self = Self(0xCBF2_9CE4_8422_2325);
    /// Starts a phrase that is written in capitals.
    pub const CAPITALS: Self = Self::EMPTY.push('^');
    const VACANT: Self = Self(0);

    /// Returns this phrase followed by `word`.
    pub fn then(self, word: &str) -> Self {
        if word.is_ascii() {
            let letters = word.bytes().map(|b| char::from(b.to_ascii_lowercase()));
            return letters.fold(self, Self::push).push(' ');
        }
        // A lone accented letter differs from the plain one: "é" is, "e" and.
        let is_lone = word.len() == 2;
        let letters = word.chars().map(|c| if is_lone { c } else { plain_letter(c) });
        letters.fold(self, Self::push).push(' ')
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

/// Whether `c` belongs to a script that is written without spaces.
pub const fn is_unspaced(c: char) -> bool {
    matches!(c, '々' | '\u{3041}'..='\u{30FA}' | 'ー' | '\u{3400}'..='\u{9FFF}')
}

/// Returns `c` in lower case and without its accent.
pub const fn plain_letter(c: char) -> char {
    match c {
        '\0'..='\x7F' => c.to_ascii_lowercase(),
        'à'..='å' | 'À'..='Å' => 'a',
        'ç' | 'Ç' => 'c',
        'è'..='ë' | 'È'..='Ë' => 'e',
        'ì'..='ï' | 'Ì'..='Ï' => 'i',
        'ñ' | 'Ñ' => 'n',
        'ò'..='ö' | 'Ò'..='Ö' => 'o',
        'ù'..='ü' | 'Ù'..='Ü' => 'u',
        _ => c,
    }
}

const fn table() -> [(Phrase, Role); SLOTS] {
    let mut table = [(Phrase::VACANT, Role::empty()); SLOTS];
    let mut vocabularies = VOCABULARIES;
    while let [vocabulary, rest @ ..] = vocabularies {
        let mut lists = *vocabulary;
        while let [(role, phrases), rest @ ..] = lists {
            insert_list(&mut table, *role, phrases.as_bytes());
            lists = rest;
        }
        vocabularies = rest;
    }
    table
}

/// Hashes each phrase as [`Phrase::then`] would, word by word.
const fn insert_list(table: &mut [(Phrase, Role); SLOTS], role: Role, mut list: &[u8]) {
    let mut phrase = Phrase::EMPTY;
    let mut has_words = false;
    let mut in_word = false;
    loop {
        let (c, rest) = next_char(list);
        let ends_word = matches!(c, ',' | ' ' | '\n' | '\'');
        if in_word && (ends_word || is_unspaced(c)) {
            (phrase, in_word) = (phrase.push(' '), false);
        }
        if c == ',' {
            if has_words {
                insert(table, phrase, role);
            }
            if list.is_empty() {
                return;
            }
            (phrase, has_words) = (Phrase::EMPTY, false);
        } else if !ends_word {
            if has_words && !in_word {
                insert(table, phrase, Role::PREFIX);
            }
            let is_lone = !in_word && !c.is_ascii() && matches!(rest, [] | [b',' | b' ', ..]);
            phrase = phrase.push(if is_lone { c } else { plain_letter(c) });
            (has_words, in_word) = (true, !is_unspaced(c));
            if !in_word {
                phrase = phrase.push(' ');
            }
        }
        list = rest;
    }
}

const fn insert(table: &mut [(Phrase, Role); SLOTS], phrase: Phrase, role: Role) {
    let slot = phrase.slot(table);
    table[slot] = (phrase, table[slot].1.union(role));
}

/// Decodes one character, as `str::chars` is not available in constants. The end reads as a comma.
const fn next_char(bytes: &[u8]) -> (char, &[u8]) {
    let (code, rest) = match bytes {
        [] => return (',', bytes),
        [a @ ..0x80, rest @ ..] => return (*a as char, rest),
        [a @ ..0xE0, b, rest @ ..] => ((*a as u32 & 0x1F) << 6 | *b as u32 & 0x3F, rest),
        [a @ ..0xF0, b, c, rest @ ..] => {
            ((*a as u32 & 0x0F) << 12 | (*b as u32 & 0x3F) << 6 | *c as u32 & 0x3F, rest)
        }
        _ => panic!("vocabularies stay within the Basic Multilingual Plane"),
    };
    (char::from_u32(code).expect("valid UTF-8"), rest)
}
