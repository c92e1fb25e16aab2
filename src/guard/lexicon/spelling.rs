//! Brings the spellings of a word to one form, alike for the vocabularies and for scanned text.

/// Endings of Russian nouns and adjectives, longest first.
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "ами", "ями", "ого", "его", "ому", "ыми", "ией", "ой", "ей", "ый", "ий", "ая", "ое", "ые", "ие",
    "ия", "ии", "ию", "ью", "ом", "ем", "ам", "ям", "ах", "ях", "ов", "ую", "ых", "ым", "а", "я",
    "у", "ю", "е", "и", "ы", "о", "ь", "й",
];

/// The articles and prepositions that Arabic and Hebrew join to the next word.
const PREFIXES: &[&str] = &["ال", "لل", "و", "ب", "ل", "ה", "ו", "ב", "ל"];

/// Three letters of any of those scripts, in bytes.
const SHORTEST_STEM: usize = 6;

/// Whether `c` is of a script whose words, or whose particles, are not set off by spaces.
pub const fn is_unspaced(c: char) -> bool {
    matches!(c, 'ก'..='\u{E4E}' | '々' | '\u{3041}'..='\u{30FA}' | 'ー' | '\u{3400}'..='\u{9FFF}')
        || is_hangul(c)
}

/// Like `char::is_alphabetic`, but spares the commonest scripts its slow search.
pub fn is_letter(c: char) -> bool {
    matches!(c, 'А'..='я') || is_unspaced(c) || c.is_alphabetic()
}

pub const fn is_hangul(c: char) -> bool {
    matches!(c, '가'..='힣')
}

/// Returns `c` in lower case and without its accent.
#[inline]
pub const fn plain_letter(c: char) -> char {
    match c {
        '\0'..='\x7F' => c.to_ascii_lowercase(),
        'à'..='å' | 'À'..='Å' | 'ą' | 'Ą' => 'a',
        'ç' | 'Ç' | 'ć' | 'Ć' => 'c',
        'è'..='ë' | 'È'..='Ë' | 'ę' | 'Ę' => 'e',
        'ì'..='ï' | 'Ì'..='Ï' => 'i',
        'ł' | 'Ł' => 'l',
        'ñ' | 'Ñ' | 'ń' | 'Ń' => 'n',
        'ò'..='ö' | 'Ò'..='Ö' => 'o',
        'ś' | 'Ś' | 'ş' | 'Ş' => 's',
        'ù'..='ü' | 'Ù'..='Ü' => 'u',
        'Ź'..='ż' => 'z',
        'ё' | 'Ё' => 'е',
        'А'..='Я' | 'Α'..='Ρ' => char::from_u32(c as u32 + 0x20).expect("a small letter"),
        'آ' | 'أ' | 'إ' => 'ا',
        'ة' => 'ه',
        'ى' => 'ي',
        _ => c,
    }
}

/// Returns a Russian word without its ending, and an Arabic or Hebrew one without its prefixes.
pub const fn stem(word: &[u8]) -> &[u8] {
    let (mut affixes, is_ending) = match word {
        [.., 0xD0 | 0xD1, _] => (ENDINGS, true),
        [0xD7..=0xD9, ..] => (PREFIXES, false),
        _ => return word,
    };
    while let [affix, rest @ ..] = affixes {
        affixes = rest;
        // Where the last letter is small, its last byte rules out most endings.
        let is_small = matches!(word, [.., 0xD0, 0xB0..0xC0] | [.., 0xD1, 0x80..0x90]);
        if word.len() < affix.len() + SHORTEST_STEM
            || is_small && word[word.len() - 1] != affix.as_bytes()[affix.len() - 1]
        {
            continue;
        }
        let (front, back) =
            word.split_at(if is_ending { word.len() - affix.len() } else { affix.len() });
        if is_ending && is_same(back, affix.as_bytes()) {
            return front;
        } else if !is_ending && is_same(front, affix.as_bytes()) {
            return stem(back);
        }
    }
    word
}

/// Whether `part`, which may begin inside a character, is `affix` in either case.
const fn is_same(mut part: &[u8], mut affix: &[u8]) -> bool {
    while let ([lead @ 0xD0..=0xD9, trail, rest @ ..], [_, _, ..]) = (part, affix) {
        let letter;
        (letter, affix) = next_char(affix);
        if plain_letter(next_char(&[*lead, *trail]).0) != letter {
            return false;
        }
        part = rest;
    }
    affix.is_empty()
}

/// Decodes one character, as `str::chars` is not available in constants.
pub const fn next_char(bytes: &[u8]) -> (char, &[u8]) {
    let (code, rest) = match bytes {
        [a @ ..0x80, rest @ ..] => return (*a as char, rest),
        [a @ ..0xE0, b, rest @ ..] => ((*a as u32 & 0x1F) << 6 | *b as u32 & 0x3F, rest),
        [a @ ..0xF0, b, c, rest @ ..] => {
            ((*a as u32 & 0x0F) << 12 | (*b as u32 & 0x3F) << 6 | *c as u32 & 0x3F, rest)
        }
        // No vocabulary has a character of four bytes.
        [_, _, _, _, rest @ ..] | rest @ [] => return (char::REPLACEMENT_CHARACTER, rest),
        [_, rest @ ..] => return (char::REPLACEMENT_CHARACTER, rest),
    };
    (char::from_u32(code).expect("valid UTF-8"), rest)
}
