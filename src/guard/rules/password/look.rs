//! How much a string resembles a password, apart from its sentence.

use crate::guard::lexer::phrases::role_of;
use crate::guard::lexicon::Role;
use crate::guard::shape;

/// The grades, weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum PasswordLikeness {
    /// Letters only: `pineapple`, `correct-horse`.
    Words,
    /// Has a digit or symbol, but so do host names: `db-prod-2`.
    Fair,
    /// A word and a number: `pineapple42`.
    Typical,
    /// Digits amid letters, as products also have: `BrightMoon_61`, `upl0ad_me`.
    Strong,
    /// Written as little else is: `Winter2031!`.
    Unmistakable,
}

pub fn look(value: &str) -> Option<PasswordLikeness> {
    if value.len() > 128 || shape::is_reference(value) || shape::is_measure(value) {
        return None;
    }
    if value.len() >= 3 && value.bytes().all(|b| b.is_ascii_alphabetic()) {
        return Some(PasswordLikeness::Words);
    }
    let letters = value.chars().filter(|c| c.is_alphabetic()).count();
    let digits = shape::count(value, u8::is_ascii_digit);
    let symbols = shape::count(value, |b| b"!#$%&*@?^+=~".contains(b));
    // Names in programs, such as `B2B-Orders` and `ALARM#2`, have digits and symbols too.
    let word = value.trim_end_matches(char::is_numeric);
    let ends_in_number = word.chars().count() == letters;
    let has_word = value.contains(char::is_lowercase) && !value.contains(['/', '=', '[', ':', '|']);
    let has_number = value.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_digit));
    let is_joined_by_digit = (value.split_once(char::is_numeric)).is_some_and(|(a, b)| {
        a.len() >= 5 && b.len() >= 3 && value.chars().all(char::is_alphanumeric)
    });
    let is_mixed = value.contains(char::is_uppercase)
        && value.matches(['_', '.']).count() < 2
        && (has_number
            || word != value
            || is_joined_by_digit
            || !shape::is_readable(value) && value.chars().all(char::is_alphanumeric));
    let is_marked = value.contains(['!', '#', '$', '%', '&', '*', '^'])
        && (digits > 0 || shape::has_both_cases(value))
        || value.contains(['@', '?', '+', '~']) && has_number;
    Some(match (digits, symbols) {
        _ if letters == 0 && symbols == 0
            || letters + digits < 3
            || is_code(value, digits, symbols) =>
        {
            return None;
        }
        (0, 0) => PasswordLikeness::Words,
        _ if value.len() < 6 || letters < 2 || !has_word => PasswordLikeness::Fair,
        // A handle, a class or a percentage.
        _ if value.starts_with(['@', '.', '~'])
            || value.ends_with('%') && !has_number
            || ["<", "%2", "%3"].iter().any(|part| value.contains(part))
                && !value.ends_with(char::is_numeric) =>
        {
            PasswordLikeness::Fair
        }
        // A product and its version.
        _ if role_of(word).contains(Role::TERM) => PasswordLikeness::Fair,
        (_, 1..) if has_password_symbol(value) => PasswordLikeness::Unmistakable,
        (_, 1..) if is_marked => PasswordLikeness::Strong,
        (_, 1..) => PasswordLikeness::Fair,
        _ if shape::is_hex(value) && !ends_in_number || shape::is_uuid(value) => {
            PasswordLikeness::Fair
        }
        _ if value.len() >= 8 && is_mixed || value.len() >= 7 && has_digit_for_letter(value) => {
            PasswordLikeness::Strong
        }
        (2.., _) if ends_in_number && (letters >= 4 || letters == 3 && digits >= 6) => {
            PasswordLikeness::Typical
        }
        _ => PasswordLikeness::Fair,
    })
}

/// Whether it is an option, a call, a pattern, an escape or a colour.
fn is_code(value: &str, digits: usize, symbols: usize) -> bool {
    value.starts_with(['-', '+', '&', '#', '@', '*', '!', '.']) && digits == 0
        || ["()", "a-z", "\\x", "\\n"].iter().any(|part| value.contains(part))
        || value.split_once('(').is_some_and(|(function, _)| function.contains(['.', '_']))
        || value.len() == 7 && value.strip_prefix('#').is_some_and(shape::is_hex)
        || value.contains(['(', '<', '['])
            && (symbols == 0 || digits == 0 || !shape::has_both_cases(value))
            && !(value.contains(')') && value.ends_with(char::is_numeric))
}

/// Whether a symbol sits in a word, other than as in `react@18`, `PR#412`, `US$20` or `Sheet1!A2`.
fn has_password_symbol(value: &str) -> bool {
    let Some((word, rest)) = value.split_once(['!', '#', '$', '%', '&', '*', '@', '^']) else {
        return false;
    };
    let is_cell = rest.len() <= 8
        && rest.starts_with(char::is_uppercase)
        && rest.contains(|c: char| c.is_ascii_digit())
        && !rest.contains(char::is_lowercase);
    word.len() >= 3
        && value.len() >= 8
        && shape::has_both_cases(value)
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(['/', '.', '=', '(', ':', '['])
        // In a file, some characters are spelled as in `&#27;`.
        && !value.contains("&#")
        && !is_cell
        && word.contains(char::is_lowercase)
        && !role_of(word).intersects(Role::REFERENCE | Role::TERM)
}

/// Whether a digit stands for a letter inside a word, as in `upl0ad`.
fn has_digit_for_letter(value: &str) -> bool {
    const SWAPS: [char; 6] = ['0', '1', '3', '4', '5', '7'];
    let is_swap = |w: &[u8]| {
        w[0].is_ascii_alphabetic()
            && SWAPS.contains(&char::from(w[1]))
            && w[2].is_ascii_alphabetic()
    };
    // A fact's id may happen to spell something.
    let is_id = value.len() == 8 && value.bytes().all(|b| matches!(b, b'a'..=b'z' | b'2'..=b'7'));
    let spelt = || {
        let swaps = SWAPS.into_iter().zip(["o", "i", "e", "a", "s", "t"]);
        swaps.fold(value.trim_end_matches(char::is_numeric).to_owned(), |word, (digit, letter)| {
            word.replace(digit, letter)
        })
    };
    value.as_bytes().windows(3).any(is_swap) && !is_id && shape::is_readable(&spelt())
}
