//! Finding a phrase as whole words, in any case, spacing and normal form.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

/// A phrase to look for.
pub struct Phrase {
    pattern: Regex,
}

impl Phrase {
    /// Returns `None` for a phrase that is blank, or too long to look for.
    pub fn new(phrase: &str) -> Option<Self> {
        let forms: [String; 4] =
            [phrase.into(), phrase.nfc().collect(), phrase.nfd().collect(), phrase.to_uppercase()];
        // In a name a hyphen stands for a space, and in a link `%20` does.
        let words = |form: &String| {
            form.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"(?:[\s_*-]|%20)+")
        };
        let mut forms: Vec<String> = forms.iter().map(words).collect();
        forms.dedup();
        let pattern = RegexBuilder::new(&forms.join("|")).case_insensitive(true).build().ok()?;
        (!phrase.trim().is_empty()).then_some(Self { pattern })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.places(text).next().is_some()
    }

    /// Returns the text with `filler` in each place of the phrase.
    pub fn replaced(&self, text: &str, filler: &str) -> String {
        let (mut replaced, mut copied) = (String::new(), 0);
        for place in self.places(text) {
            replaced.extend([&text[copied..place.start], filler]);
            copied = place.end;
        }
        replaced + &text[copied..]
    }

    fn places<'t>(&'t self, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let runs_on = |at: usize| {
            let (before, after) = (text[..at].chars().next_back(), text[at..].chars().next());
            before.is_some_and(is_word_letter)
                && after.is_some_and(is_word_letter)
                && !text[..at].ends_with("%20")
        };
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let found = self.pattern.find_at(text, from)?;
                if !runs_on(found.start()) && !runs_on(found.end()) {
                    from = found.end();
                    return Some(found.range());
                }
                from = found.start() + found.as_str().chars().next()?.len_utf8();
            }
        })
    }
}

/// Tells whether a character continues a word. In scripts that put no space between words, or
/// before a word's particles, any place is the edge of one.
pub fn is_word_letter(c: char) -> bool {
    let is_unspaced = matches!(c, '\u{0E00}'..='\u{0EFF}' | '\u{1100}'..='\u{11FF}' | '\u{2E80}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..);
    (c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)) && !is_unspaced
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str, phrase: &str) -> bool {
        Phrase::new(phrase).unwrap().is_in(text)
    }

    #[test]
    fn only_whole_words_match() {
        assert!(holds("Ask _ANN_'s team", "ann"));
        assert!(holds("planning, then Ann", "ann"));
        assert!(!holds("Anna is planning", "ann"));
        assert!(!holds("order 148210", "4821"));
    }

    #[test]
    fn case_spacing_and_normal_form_hide_nothing() {
        assert!(holds("RENE\u{301}E\n  Roth", "Renée Roth"));
        assert!(holds("renée-roth.md", "Renée Roth"));
        assert!(holds("明日は東京で会議", "東京"));
        assert!(holds("用Slack发消息", "slack"));
        assert!(holds("c++ (x)", "C++ ("));
    }
}
