//! Finding a phrase as whole words, in any case, with or without accents, and across any separator.
//!
//! Both the phrase and the text are evened out, and then compared. A name such as `Marta Kowalski` so
//! matches `marta.kowalski@` too. A phrase such as `C++` or `4821-7` depends on its punctuation, which
//! then has to be there.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const LONGEST: usize = 16 << 10;
/// What a name may have between its words.
const IN_NAMES: &str = "-_.,'’・";
/// After a word of up to this many letters, as in `Mrs.`, a full stop need not end a sentence.
const ABBREVIATION: usize = 4;

/// A phrase to look for.
#[derive(Clone)]
pub struct Phrase {
    /// Evened out.
    pub words: String,
    pub is_literal: bool,
}

impl Phrase {
    /// Returns `None` for a phrase that is blank, or too long to look for.
    pub fn new(phrase: &str) -> Option<Self> {
        let phrase = Some(phrase.trim()).filter(|it| (1..=LONGEST).contains(&it.len()))?;
        let marks = || phrase.chars().filter(|c| !is_letter(*c) && !c.is_whitespace());
        let is_literal = !(phrase.starts_with(is_letter) && phrase.ends_with(is_letter))
            || marks().any(|mark| !IN_NAMES.contains(mark) || phrase.contains(char::is_numeric));
        let words = evened(phrase, is_literal);
        (!words.is_empty()).then_some(Self { words, is_literal })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.places(&evened(text, self.is_literal)).next().is_some()
    }

    /// Returns the text with `filler` in each place of the phrase.
    pub fn replaced(&self, text: &str, filler: &str) -> String {
        let (mut even, mut origins) = (String::new(), Vec::new());
        even_out(text, self.is_literal, |c, origin| {
            even.push(c);
            origins.resize(even.len(), origin);
        });
        let (mut replaced, mut copied) = (String::new(), 0);
        for place in self.places(&even) {
            replaced.extend([&text[copied..origins[place.start].max(copied)], filler]);
            copied = origins.get(place.end).copied().unwrap_or(text.len());
        }
        replaced + &text[copied..]
    }

    fn places<'t>(&'t self, even: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let start = from + even[from..].find(&self.words)?;
                let end = start + self.words.len();
                if is_edge(even, start) && is_edge(even, end) {
                    from = end;
                    return Some(start..end);
                }
                from = start + self.words.chars().next()?.len_utf8();
            }
        })
    }
}

/// Tells whether a word starts or ends at a place.
pub fn is_edge(text: &str, at: usize) -> bool {
    // A syllable of Hangul is taken apart, and its vowel and last consonant follow its first.
    let goes_on = |c: char| is_combining_mark(c) || ('\u{1160}'..='\u{11FF}').contains(&c);
    !(text[at..].starts_with(goes_on)
        || text[..at].ends_with(is_word_letter) && text[at..].starts_with(is_word_letter))
}

/// Returns a text in lower case and without accents.
pub fn folded(text: &str) -> String {
    evened(text, true)
}

/// Returns a text [`folded`], and unless `is_literal` with one space for whatever separates two words.
pub fn evened(text: &str, is_literal: bool) -> String {
    let mut even = String::with_capacity(text.len());
    even_out(text, is_literal, |c, _| even.push(c));
    even
}

/// Gives each character of the evened text, with the offset of that which it stands for.
fn even_out(text: &str, is_literal: bool, mut give: impl FnMut(char, usize)) {
    let is_gap = |at: usize, c: char| match is_literal {
        true => c.is_whitespace(),
        // In a link, `%20` stands for a space.
        false => {
            !is_letter(c)
                || (1..3).any(|back| {
                    at.checked_sub(back).and_then(|it| text.get(it..it + 3)) == Some("%20")
                })
        }
    };
    let (mut gap, mut last, mut length) = (None, ' ', 0);
    for (at, c) in text.char_indices() {
        if is_gap(at, c) {
            gap.get_or_insert(at);
            continue;
        }
        if let Some(start) = gap.take() {
            let between = &text[start..at];
            let ends_sentence = between.contains(['。', '！', '？'])
                || length > ABBREVIATION
                    && [". ", "! ", "? ", ".\n"].iter().any(|end| between.contains(end));
            if ends_sentence {
                give('.', start);
            }
            // Where words have no spaces, one within a name is optional.
            let is_optional = [last, c].iter().all(|c| is_letter(*c) && !is_word_letter(*c))
                && between.chars().all(|c| c.is_whitespace() || c == '・');
            if !is_optional {
                give(' ', start);
            }
            length = 0;
        }
        fold(c, last, |folded| give(folded, at));
        if !is_combining_mark(c) {
            (last, length) = (c, length + 1);
        }
    }
    gap.into_iter().for_each(|start| give(' ', start));
}

/// Gives a character in lower case, in its usual width and without its accents. `before` is the last
/// one that is no accent. Marks that make another letter, as in `й` or `が`, stay.
fn fold(c: char, mut before: char, mut give: impl FnMut(char)) {
    if c.is_ascii() {
        return give(c.to_ascii_lowercase());
    }
    // A sign such as `™` would run into the word before it.
    if !is_letter(c) {
        return give(c);
    }
    decompose_compatible(c, |part| {
        let is_cyrillic = ('\u{400}'..='\u{52F}').contains(&before);
        match part {
            '\u{306}' if is_cyrillic => give(part),
            '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5BD}' | '\u{64B}'..='\u{652}' => {}
            _ => {
                before = part;
                for lower in part.to_uppercase().flat_map(char::to_lowercase) {
                    let plain = [('ł', 'l'), ('ø', 'o'), ('đ', 'd'), ('ħ', 'h')]
                        .into_iter()
                        .find(|it| it.0 == lower);
                    give(plain.map_or(lower, |it| it.1));
                }
            }
        }
    });
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// Tells whether a character continues a word. In scripts that put no space between words, or
/// before a word's particles, any place is the edge of one.
pub fn is_word_letter(c: char) -> bool {
    let is_unspaced = matches!(c, '\u{0E00}'..='\u{0EFF}' | '\u{1100}'..='\u{11FF}' | '\u{2E80}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..);
    is_letter(c) && !is_unspaced
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn holds(text: &str, phrase: &str) -> bool {
        Phrase::new(phrase).unwrap().is_in(text)
    }

    #[test]
    fn only_whole_words_match() {
        assert!(holds("Ask _ANN_'s team", "ann"));
        assert!(holds("planning, then Ann", "ann"));
        for (text, phrase) in [
            ("Anna is planning", "ann"),
            ("order 148210", "4821"),
            ("I met Marta. Kowalski Ltd paid.", "Marta Kowalski"),
            ("written in C", "C++"),
            ("1,5 litres", "1.5"),
            ("мои", "мой"),
            ("ガイ", "カ"),
            ("김민숙", "김민수"),
        ] {
            assert!(!holds(text, phrase), "{phrase} in {text}");
        }
    }

    #[test]
    fn case_accents_separators_and_normal_form_hide_nothing() {
        for (text, phrase) in [
            ("RENE\u{301}E\n  Roth", "Renée Roth"),
            ("renee.roth@example.com", "Renée Roth"),
            ("[x](Renée%20Roth.md)", "Renee Roth"),
            ("renée/roth", "renee-roth"),
            ("Lukasz STRASSER", "Łukasz Straßer"),
            ("Mrs. O’Brien", "Mrs O'Brien"),
            ("Семен Иванов", "Семён Иванов"),
            ("明日は東京で会議", "東京"),
            ("山田太郎さん", "山田 太郎"),
            ("김민수는", "김민수"),
            ("用Slack发消息", "slack"),
            ("c++ (x)", "C++ ("),
        ] {
            assert!(holds(text, phrase), "{phrase} in {text}");
        }
    }

    #[test]
    fn only_the_phrase_is_replaced() {
        let phrase = Phrase::new("Renée Roth").unwrap();
        assert_eq!(phrase.replaced("Of RENEE_Roth, and renée.roth.", "x"), "Of x, and x.");
    }

    proptest! {
        #[test]
        fn what_is_replaced_is_gone(text in "[aé \u{301}.%20½ß山-]{0,12}", phrase in "[aes1 山.]{1,3}") {
            if let Some(phrase) = Phrase::new(&phrase) {
                prop_assert_eq!(phrase.is_in(&text), phrase.replaced(&text, "x") != text);
            }
        }
    }
}
