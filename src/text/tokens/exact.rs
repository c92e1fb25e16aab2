//! The `o200k_base` tokenizer, over a table that needs no loading.
//!
//! `tiktoken-rs` takes 0.2 seconds and 50 MB to start, so `build.rs` lays its vocabulary out:
//!
//! ```text
//! table = start:u32{BUCKETS + 1}  token*       the tokens, grouped by their hash
//! token = length:u8  rank:u24  bytes
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};
use xxhash_rust::xxh3::xxh3_64;

const BUCKETS: usize = 1 << 16;

static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k.table"));

/// Returns the number of `o200k_base` tokens in `text`.
pub fn count(text: &str) -> usize {
    let (mut rest, mut tokens) = (text, 0);
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(piece_length(rest));
        tokens += if rank(piece.as_bytes()).is_some() { 1 } else { merged(piece.as_bytes()) };
        rest = after;
    }
    tokens
}

fn rank(token: &[u8]) -> Option<u32> {
    let (starts, tokens) = TABLE.split_at(4 * (BUCKETS + 1));
    let start = |bucket: usize| u32::from_le_bytes(starts.as_chunks().0[bucket]) as usize;
    let bucket = xxh3_64(token) as usize % BUCKETS;
    let mut rest = &tokens[start(bucket)..start(bucket + 1)];
    loop {
        let (head, after) = rest.split_first_chunk()?;
        let (bytes, after) = after.split_at(usize::from(head[0]));
        if bytes == token {
            return Some(u32::from_le_bytes(*head) >> 8);
        }
        rest = after;
    }
}

/// Starts from single bytes, joins the neighbours that make the token of lowest rank for as long
/// as any do, and returns how many parts are left.
fn merged(piece: &[u8]) -> usize {
    // For the part that starts at each byte: where the one before it starts, and where it ends.
    let mut parts: Vec<_> = (0..piece.len()).map(|at| Some((at.checked_sub(1), at + 1))).collect();
    let pair =
        |start: usize, end: usize| Some(Reverse((rank(piece.get(start..end)?)?, start, end)));
    let mut pairs: BinaryHeap<_> = (0..piece.len()).filter_map(|at| pair(at, at + 2)).collect();
    let mut count = piece.len();
    while let Some(Reverse((_, start, end))) = pairs.pop() {
        let Some((before, middle)) = parts[start] else { continue };
        if parts.get(middle).copied().flatten().is_none_or(|(_, own_end)| own_end != end) {
            continue;
        }
        (parts[start], parts[middle]) = (Some((before, end)), None);
        pairs.extend(before.and_then(|before| pair(before, end)));
        if let Some(Some((before_next, end_of_next))) = parts.get_mut(end) {
            *before_next = Some(start);
            pairs.extend(pair(start, *end_of_next));
        }
        count -= 1;
    }
    count
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Upper,
    Lower,
    Caseless,
    Mark,
    Digit,
    LineEnd,
    Space,
    Symbol,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            'a'..='z' => Self::Lower,
            'A'..='Z' => Self::Upper,
            '0'..='9' => Self::Digit,
            '\r' | '\n' => Self::LineEnd,
            _ if character.is_whitespace() => Self::Space,
            _ if character.is_ascii() => Self::Symbol,
            _ => match (character.general_category_group(), character.general_category()) {
                (_, GeneralCategory::UppercaseLetter | GeneralCategory::TitlecaseLetter) => {
                    Self::Upper
                }
                (_, GeneralCategory::LowercaseLetter) => Self::Lower,
                (GeneralCategoryGroup::Letter, _) => Self::Caseless,
                (GeneralCategoryGroup::Mark, _) => Self::Mark,
                (GeneralCategoryGroup::Number, _) => Self::Digit,
                _ => Self::Symbol,
            },
        }
    }
}

/// Returns the length of the tokenizer's first match in `text`. Its pattern is written out here,
/// since compiling it would take longer than counting.
fn piece_length(text: &str) -> usize {
    use Class::{Caseless, Digit, LineEnd, Lower, Mark, Space, Symbol, Upper};
    let run_end = |start: usize, classes: &[Class]| {
        let rest = text[start..].trim_start_matches(|next| classes.contains(&Class::of(next)));
        text.len() - rest.len()
    };
    // A word is capitals and then small letters. Letters without case, and marks, are both.
    let word_end = |start: usize| {
        let capitals = run_end(start, &[Upper, Caseless, Mark]);
        let end = run_end(capitals, &[Lower, Caseless, Mark]);
        let kept = text[start..end].trim_end_matches(|last| Class::of(last) == Upper).len();
        if kept > 0 { start + kept } else { end }
    };
    let with_ending = |end: usize| {
        let rest = text[end..].strip_prefix('\'').unwrap_or_default();
        let is_next =
            |it: &&str| rest.get(..it.len()).is_some_and(|at| at.eq_ignore_ascii_case(it));
        let ending = ["s", "ſ", "t", "re", "ve", "m", "ll", "d"].into_iter().find(is_next);
        end + ending.map_or(0, |ending| 1 + ending.len())
    };
    let symbols_end = |start: usize| {
        let rest = text[run_end(start, &[Symbol, Mark])..].trim_start_matches(['\r', '\n', '/']);
        text.len() - rest.len()
    };
    let mut characters = text.chars();
    let Some(first) = characters.next() else { return 0 };
    match (Class::of(first), characters.next().map(Class::of)) {
        (Upper | Lower | Caseless | Mark, _) => with_ending(word_end(0)),
        (Space | Symbol, Some(Upper | Lower | Caseless | Mark)) => {
            with_ending(word_end(first.len_utf8()))
        }
        (Digit, _) => {
            let digits = text.chars().take(3).take_while(|&next| Class::of(next) == Digit);
            digits.map(char::len_utf8).sum()
        }
        (Symbol, _) => symbols_end(0),
        (Space, Some(Symbol)) if first == ' ' => symbols_end(1),
        (Space | LineEnd, _) => {
            let spaces = &text[..run_end(0, &[Space, LineEnd])];
            // The last space belongs to what follows.
            let last = spaces.char_indices().next_back().map(|(at, _)| at);
            let last = last.filter(|at| *at > 0 && spaces.len() < text.len());
            spaces.rfind(['\r', '\n']).map(|at| at + 1).or(last).unwrap_or(spaces.len())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_those_of_the_reference() {
        let parts: Vec<&str> = "a|Bc|XML|the|Invoices|ß|ǅ|ʰ|東京|ก|\u{301}|é|7|2026|٣|½| |  |\t|\u{a0}|\n|\r\n|/|-|'|'s|'LL|'ſ|…|🍕|<!--|привет|aaaaaaaaa|====="
            .split('|')
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            || (0..random.usize(..12)).map(|_| parts[random.usize(..parts.len())]).collect();
        let made: Vec<String> = (0..20_000).map(|_| text()).collect();
        let reference = tiktoken_rs::o200k_base_singleton();
        for text in made.iter().map(String::as_str).chain([include_str!("../../../README.md")]) {
            assert_eq!(count(text), reference.count_ordinary(text), "{text:?}");
        }
    }
}
