//! Counts the tokens that a text costs a language model.
//!
//! Budgets use [`estimate`], which errs on the high side and adds up line by line. It
//! cuts a text into pieces much as `o200k_base` does, and covers each piece with the longest tokens
//! that a compact filter of the vocabulary knows. Rules by length alone cannot serve: a word of ten
//! letters is one token in English and four in Finnish.

mod exact;
#[cfg(test)]
mod tests;
mod vocabulary;

use unicode_normalization::char::is_combining_mark;

pub use self::exact::count;
use self::vocabulary::is_token;

/// What a token is charged, in hundredths, when it is a whole piece and when it is part of one.
/// The filter's false yeses count a little too few, and taking the longest token first more so.
const WHOLE: usize = 105;
const PART: usize = 116;

/// A token is not sought beyond this many characters past the longest one found.
const MAX_MISSES: usize = 3;

/// Estimates the number of tokens in `text`, erring on the high side.
///
/// Every line is charged for a line end, whether it has one or not. So the estimate of joined
/// lines is at most the sum of their estimates, provided that an empty line is given as `"\n"`.
pub fn estimate(text: &str) -> usize {
    let mut hundredths = 0;
    let mut blank_lines = 0_usize;
    for line in text.lines() {
        // A few line ends in a row are one token.
        blank_lines = if line.is_empty() { blank_lines + 1 } else { 0 };
        hundredths += match blank_lines {
            0 => line_cost(line),
            _ if blank_lines % 4 == 2 => 100,
            _ => 0,
        };
    }
    hundredths.div_ceil(100).max(usize::from(!text.is_empty()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Upper,
    /// Any other letter, or a mark on one.
    Lower,
    Digit,
    Space,
    Symbol,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            'a'..='z' => Self::Lower,
            '0'..='9' => Self::Digit,
            _ if character.is_uppercase() => Self::Upper,
            _ if character.is_whitespace() => Self::Space,
            _ if character.is_ascii() => Self::Symbol,
            _ if character.is_numeric() => Self::Digit,
            _ if character.is_alphabetic() || is_combining_mark(character) => Self::Lower,
            _ => Self::Symbol,
        }
    }
}

fn line_cost(line: &str) -> usize {
    let (mut rest, mut piece, mut cost) = (line, "", 0);
    while !rest.is_empty() {
        (piece, rest) = rest.split_at(piece_length(rest));
        cost += if is_token(piece.as_bytes()) { WHOLE } else { PART * cover(piece) };
    }
    let takes_line_end = piece.len() <= 8 && is_token(&[piece.as_bytes(), b"\n"].concat());
    if takes_line_end { cost } else { cost + WHOLE }
}

/// Returns the length of the word, number or run that `text` starts with. No token spans two.
fn piece_length(text: &str) -> usize {
    let run_end = |start: usize, class: Class| {
        text[start..].find(|next| Class::of(next) != class).map_or(text.len(), |at| start + at)
    };
    let word_end = |start: usize| {
        let end = run_end(run_end(start, Class::Upper), Class::Lower);
        let ending = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"];
        end + ending.iter().find(|ending| text[end..].starts_with(**ending)).map_or(0, |e| e.len())
    };
    let mut characters = text.chars();
    let Some(first) = characters.next() else { return 0 };
    match (Class::of(first), characters.next().map(Class::of)) {
        (Class::Upper | Class::Lower, _) => word_end(0),
        (Class::Digit, _) => {
            let digits = text.chars().take(3).take_while(|&next| Class::of(next) == Class::Digit);
            digits.map(char::len_utf8).sum()
        }
        (_, Some(Class::Upper | Class::Lower)) => word_end(first.len_utf8()),
        (Class::Symbol, _) => run_end(0, Class::Symbol),
        (Class::Space, Some(Class::Symbol)) if first == ' ' => run_end(1, Class::Symbol),
        (Class::Space, Some(Class::Space)) => {
            // The last space belongs to what follows.
            let spaces = &text[..run_end(0, Class::Space)];
            spaces.char_indices().next_back().map_or(spaces.len(), |(last, _)| last)
        }
        (Class::Space, _) => first.len_utf8(),
    }
}

/// Returns how many tokens it takes to spell a piece.
fn cover(piece: &str) -> usize {
    let (mut rest, mut tokens) = (piece, 0);
    while !rest.is_empty() {
        let (mut length, mut misses) = (0, 0);
        for (start, character) in rest.char_indices() {
            let end = start + character.len_utf8();
            if is_token(&rest.as_bytes()[..end]) {
                (length, misses) = (end, 0);
            } else {
                misses += 1;
            }
            if misses == MAX_MISSES || length == 0 {
                break;
            }
        }
        let unknown = match rest[length..].chars().next() {
            Some(next) if length == 0 => next.len_utf8(),
            // A space goes with the first bytes of an emoji.
            Some(next) if &rest[..length] == " " && next.len_utf8() == 4 => 4,
            _ => 0,
        };
        let (spelled, after) = rest.split_at(length + unknown);
        tokens += if unknown == 0 { 1 } else { byte_tokens(spelled.as_bytes()) };
        rest = after;
    }
    tokens
}

/// Returns the cost of a character that is no token: a token for its first bytes, and the rest.
fn byte_tokens(bytes: &[u8]) -> usize {
    let known = (1..bytes.len()).rfind(|&length| is_token(&bytes[..length])).unwrap_or(1);
    1 + bytes.len() - known
}
