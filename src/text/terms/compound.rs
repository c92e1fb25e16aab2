//! Words, and the identifiers that are made of them.
//!
//! A compound yields itself as written, its joined spelling and its parts: `Pre-Edit` gives
//! `pre-edit`, `preedit`, `pre` and `edit`. A text with the same compound therefore matches more
//! terms than a text with only its parts, and `wi-fi` still finds `wifi`.

use super::{Class, Kind, Sink, fold, run_length};

/// These divide a path, address or qualified name into segments that are names in their own right.
const SEGMENT_BREAKS: [char; 4] = ['/', '\\', '@', ':'];

/// Reads the word or compound that `text` starts with, and returns its length. `before` is the
/// text that precedes it.
pub(super) fn read(before: &str, text: &str, sink: &mut Sink<'_>) -> usize {
    let first_length = run_length(text, Class::Letter);
    let mut length = first_length;
    while let Some(joiner) = joiner_length(&text[length..]) {
        length += joiner + run_length(&text[length + joiner..], Class::Letter);
    }
    let prefix = prefix(before);
    let suffix = suffix(&text[length..]);
    let body = without_clitic(&text[..length]);

    let has_affix = !prefix.is_empty() || !suffix.is_empty();
    if has_affix {
        whole(&format!("{prefix}{body}{suffix}"), Kind::Identifier, sink);
    }
    if body.len() == first_length {
        word(body, has_affix, sink);
    } else if body.ends_with("n't") || body.ends_with("N'T") {
        sink.word(&body.replace('\'', ""), false);
    } else {
        compound(body, sink);
    }
    length + suffix.len()
}

/// Returns the length of the punctuation that `text` starts with, if it ties two words together.
fn joiner_length(text: &str) -> Option<usize> {
    let length = match text.as_bytes() {
        [b':', b'/', b'/', ..] => 3,
        [b':', b':', ..] | [b'_', b'_', ..] | [b'/', b'.' | b'_', ..] => 2,
        [b'-' | b'_' | b'.' | b'/' | b'\\' | b':' | b'@' | b'&' | b'\'', ..] => 1,
        _ => return None,
    };
    starts_with_letter(&text[length..]).then_some(length)
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(|next| Class::of(next) == Class::Letter)
}

/// Returns the mark that makes the next word a flag, dotfile, channel, handle or variable.
fn prefix(before: &str) -> &str {
    let length = match before.as_bytes() {
        [.., b'-', b'-'] => 2,
        [.., b'-' | b'.' | b'#' | b'@' | b'$'] => 1,
        _ => return "",
    };
    let (earlier, prefix) = before.split_at(before.len() - length);
    let stands_free = earlier.chars().next_back().is_none_or(|last| {
        matches!(Class::of(last), Class::Space | Class::Unspaced) || "([{'/*".contains(last)
    });
    if stands_free { prefix } else { "" }
}

/// Returns the mark that ends a name such as `C++`, `C#` or `A+`.
fn suffix(after: &str) -> &str {
    let length = match after.as_bytes() {
        [b'+', b'+', ..] => 2,
        [b'+' | b'#', ..] if !starts_with_letter(&after[1..]) => 1,
        _ => 0,
    };
    &after[..length]
}

fn without_clitic(body: &str) -> &str {
    let is_clitic = |ending: &str| {
        ["s", "m", "d", "re", "ve", "ll"].iter().any(|clitic| ending.eq_ignore_ascii_case(clitic))
    };
    match body.bytes().rposition(|byte| byte == b'\'') {
        Some(at) if is_clitic(&body[at + 1..]) => &body[..at],
        _ => body,
    }
}

fn compound(body: &str, sink: &mut Sink<'_>) {
    let is_path = body.contains(SEGMENT_BREAKS);
    if is_path {
        whole(body, Kind::Identifier, sink);
    }
    for segment in body.split(SEGMENT_BREAKS) {
        let parts =
            || segment.split(|c| Class::of(c) != Class::Letter).filter(|part| !part.is_empty());
        if parts().nth(1).is_some() {
            let is_prose = segment.chars().all(|c| c.is_alphabetic() || matches!(c, '-' | '\''));
            whole(segment, if is_prose { Kind::Word } else { Kind::Identifier }, sink);
            // Without their separators, `4.12.1` and `4.1.21` would be the same.
            if parts().filter(|part| part.starts_with(char::is_numeric)).count() <= 1 {
                sink.word(&parts().collect::<String>(), true);
            }
            if let Some(version) = bare_version(segment) {
                whole(version, Kind::Identifier, sink);
            }
        }
        parts().for_each(|part| word(part, true, sink));
    }
}

/// Returns the `1.2.3` of `v1.2.3`.
fn bare_version(segment: &str) -> Option<&str> {
    segment.strip_prefix(['v', 'V']).filter(|rest| rest.starts_with(char::is_numeric))
}

fn whole(text: &str, kind: Kind, sink: &mut Sink<'_>) {
    let mut lowercase = String::new();
    fold::push_lowercase(&mut lowercase, text);
    sink.verbatim(&lowercase, kind, kind != Kind::Identifier);
}

/// Emits a run of letters and digits, and the pieces of `camelCase` or `250kB`.
fn word(word: &str, is_part: bool, sink: &mut Sink<'_>) {
    /// More pieces than this make a hash or an encoded blob, whose pieces mean nothing.
    const MAX_PIECES: usize = 6;

    sink.word(word, is_part);
    let is_plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && !word.starts_with(|first: char| first.is_ascii_digit());
    if is_plain || !word.is_ascii() {
        return;
    }
    let breaks = || (1..word.len()).filter(|&at| starts_piece(word.as_bytes(), at));
    let max_pieces = if word.bytes().any(|byte| byte.is_ascii_digit()) { 3 } else { MAX_PIECES };
    if (1..max_pieces).contains(&breaks().count()) {
        let mut start = 0;
        for end in breaks().chain([word.len()]) {
            sink.word(&word[start..end], true);
            start = end;
        }
    }
}

fn starts_piece(word: &[u8], at: usize) -> bool {
    let (previous, current) = (word[at - 1], word[at]);
    // The `S` of `HTTPServer` starts a piece; the `L` of `URLs` does not.
    let starts_word =
        word.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
    previous.is_ascii_digit() != current.is_ascii_digit()
        || current.is_ascii_uppercase() && (previous.is_ascii_lowercase() || starts_word)
}
