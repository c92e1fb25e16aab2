//! Removes the differences that people do not type when they search: accents, width and case.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Folds everything but case, which is still needed to split `camelCase`.
pub(super) fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    // Normalising is slow, and most texts that need it have only a dash or an accent here and there.
    while !rest.is_empty() {
        let (ascii, tail) = rest.split_at(rest.bytes().take_while(u8::is_ascii).count());
        let (other, tail) = tail.split_at(tail.bytes().take_while(|byte| !byte.is_ascii()).count());
        folded.push_str(ascii);
        push_folded(&mut folded, other);
        rest = tail;
    }
    Cow::Owned(folded)
}

fn push_folded(folded: &mut String, text: &str) {
    let mut previous = ' ';
    // `™` would decompose into letters and join the word before it.
    let bare = text.chars().filter(|&character| character != '™').nfkd().filter(|&character| {
        // Cyrillic `й` is a letter of its own, not an accented `и`.
        let is_short_i = character == '\u{306}' && matches!(previous, 'и' | 'И');
        previous = character;
        is_short_i || !is_ignorable(character)
    });
    for character in bare.nfc() {
        match plain_spelling(character) {
            Some(plain) => folded.push_str(plain),
            None => folded.push(character),
        }
    }
}

/// Accents, Hebrew and Arabic vowel points, invisible marks, and emoji modifiers. The marks of kana
/// and of Indic scripts are not here, because they change the word.
fn is_ignorable(character: char) -> bool {
    matches!(character,
        '\u{ad}'
        | '\u{300}'..='\u{36f}'
        | '\u{591}'..='\u{5bd}'
        | '\u{5c1}'..='\u{5c2}'
        | '\u{640}'
        | '\u{64b}'..='\u{65f}'
        | '\u{200c}'..='\u{200f}'
        | '\u{2060}'
        | '\u{20e3}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{feff}'
        | '\u{1f3fb}'..='\u{1f3ff}'
        | '\u{e0000}'..='\u{e01ef}'
    )
}

/// Renders the letters and punctuation that Unicode does not decompose.
fn plain_spelling(character: char) -> Option<&'static str> {
    Some(match character {
        'ß' => "ss",
        'ẞ' => "SS",
        'æ' => "ae",
        'Æ' => "Ae",
        'œ' => "oe",
        'Œ' => "Oe",
        'ø' => "o",
        'Ø' => "O",
        'ł' => "l",
        'Ł' => "L",
        'đ' | 'ð' => "d",
        'Đ' | 'Ð' => "D",
        'ı' => "i",
        'ς' => "σ",
        '‘' | '’' | 'ʼ' => "'",
        '‐' | '–' | '−' => "-",
        '“' | '”' | '«' | '»' | '。' | '、' | '\u{200b}' => " ",
        _ => return None,
    })
}

pub(super) fn push_lowercase(lowercase: &mut String, word: &str) {
    if word.is_ascii() {
        let start = lowercase.len();
        lowercase.push_str(word);
        lowercase[start..].make_ascii_lowercase();
    } else {
        lowercase.extend(word.chars().flat_map(char::to_lowercase));
    }
}
