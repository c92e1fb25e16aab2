//! Spelling a fact's text so that it stays text, and reading it back.
//!
//! Only what would change the meaning of the file is escaped, in Markdown's own ways: a backslash
//! before `<!--` and before an opening that looks like a key, heading or rule; a character
//! reference for what a text file cannot hold, or Obsidian would hide. Text that already looks
//! escaped is escaped once more, so that [`unescape`] undoes [`escape`] exactly.

use std::fmt::Write;

use super::{key_label, opening_box};
use crate::document::aside;
use crate::text::encoding::is_stand_in;

/// Renders text for a file. Line breaks stay as they are.
pub fn escape(text: &str) -> String {
    let mut spelled = String::with_capacity(text.len() + 8);
    if opens_like_markup(text) {
        spelled.push('\\');
    }
    let signs = aside::signs(text);
    for (at, c) in text.char_indices() {
        if c == '<' && text[at..].starts_with("<!--") {
            spelled.push_str("\\<");
        } else if needs_reference(c)
            || signs.binary_search(&at).is_ok()
            || (c == '&' && reference(&text[at..]).is_some())
        {
            let _ = write!(spelled, "&#{};", u32::from(c));
        } else {
            spelled.push(c);
        }
    }
    spelled
}

/// Reads text as [`escape`] spelled it.
pub fn unescape(spelled: String) -> String {
    if memchr::memchr2(b'\\', b'&', spelled.as_bytes()).is_none() {
        return spelled;
    }
    let mut text = String::with_capacity(spelled.len());
    let mut rest = spelled.as_str();
    while let Some(c) = rest.chars().next() {
        let (c, length) = match c {
            '\\' if rest.starts_with("\\<!--") => ('<', 2),
            '&' => reference(rest).unwrap_or(('&', 1)),
            c => (c, c.len_utf8()),
        };
        text.push(c);
        rest = &rest[length..];
    }
    if text.starts_with('\\') && opens_like_markup(&text) {
        text.remove(0);
    }
    text
}

fn opens_like_markup(text: &str) -> bool {
    let text = text.trim_start_matches('\\');
    let first_line = text.split('\n').next().unwrap_or_default();
    let after_hashes = first_line.trim_start_matches('#');
    let is_heading =
        text.starts_with('#') && !after_hashes.starts_with(|c: char| c.is_alphanumeric());
    let is_rule = text.starts_with(['-', '*', '_'])
        && first_line.chars().all(|c| matches!(c, '-' | '*' | '_' | ' ' | '\t'));
    is_heading || is_rule || key_label(first_line).is_some() || opening_box(first_line).is_some()
}

fn needs_reference(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || is_stand_in(c)
}

/// Reads one of the references that [`escape`] writes, with its length.
fn reference(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix("&#")?;
    let digits = rest.bytes().take(8).take_while(u8::is_ascii_digit).count();
    let c = char::from_u32(rest[..digits].parse().ok()?)?;
    (rest[digits..].starts_with(';') && (needs_reference(c) || matches!(c, '&' | '%' | '^')))
        .then_some((c, digits + 3))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ordinary_markdown_is_left_alone() {
        for text in ["**Bold** and `code`", r"C:\tmp & more", "#42 is open", "a --> b", "&#169;"] {
            assert_eq!(escape(text), text);
        }
    }

    proptest! {
        #[test]
        fn unescape_undoes_escape(text in r"(\\|<!--|-->|&#|13;|37;|38;|%%| \^a1b2|\*\*|:|#|-|x| |\n|\r|\x00|\u{10FFE9}){0,12}") {
            prop_assert_eq!(unescape(escape(&text)), text);
        }
    }
}
