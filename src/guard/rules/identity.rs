//! National identity, tax, passport and licence numbers.

use crate::guard::Finding;
use crate::guard::claim::{Candidate, LinkStrength};
use crate::guard::kind::Kind;
use crate::guard::lexer::{Form, Token};
use crate::guard::lexicon::Role;
use crate::guard::shape::{self, Digits};

/// Checks a number's letters and digits, without their separators.
type Check = fn(&[u8]) -> bool;

/// Formats that need no cue. In a pattern, `9` is a digit, `A` a capital and `X` either.
const FORMATS: &[(&str, &str, Check)] = &[
    ("US social security", "999-99-9999", is_ssn),
    ("US social security", "999 99 9999", is_ssn),
    ("Brazilian CPF", "999.999.999-99", |_| true),
    ("Spanish DNI", "99999999A", is_dni),
    ("Spanish DNI", "99999999-A", is_dni),
    ("Spanish DNI", "99.999.999-A", is_dni),
    ("Spanish NIE", "A9999999A", is_dni),
    ("Spanish NIE", "A-9999999-A", is_dni),
    ("Chinese resident id", "99999999999999999X", is_resident_id),
    ("UK National Insurance", "AA 99 99 99 A", is_nino),
    ("UK National Insurance", "AA999999A", is_nino),
    ("French NIR", "9 99 99 99 999 999 99", |_| true),
    ("French NIR", "999999999999999", is_nir),
    ("Mexican CURP", "AAAA999999AAAAAAX9", |_| true),
    ("Italian codice fiscale", "AAAAAA99A99A999A", |_| true),
    ("Korean resident id", "999999-9999999", |id| matches!(value_of(&id[2..4]), 1..=12)),
    ("Russian SNILS", "999-999-999 99", |_| true),
    ("Thai national id", "9-9999-99999-99-9", |_| true),
    ("Swiss AHV", "999.9999.9999.99", |id| id.starts_with(b"756")),
];

pub fn judge(candidate: &Candidate) -> Option<Finding> {
    let start = candidate.token.start;
    let is_explained = candidate.explained.intersects(Role::REFERENCE | Role::OPAQUE);
    let by_format = || {
        format_length(&candidate.sentence.text[start..])
            .filter(|&length| !is_explained && length >= candidate.token.text.len())
    };
    let length = announced_length(candidate, is_explained).or_else(by_format)?;
    Some(Finding { kind: Kind::NationalId, span: start..start + length })
}

/// Returns the length of whatever digits and capitals follow a cue.
fn announced_length(candidate: &Candidate, is_explained: bool) -> Option<usize> {
    let bond = candidate.bond(Role::NATIONAL_ID)?;
    let is_part = |token: &&Token| match token.form {
        Form::Number => true,
        _ if token.text == "№" => token.start > candidate.token.start,
        Form::Word => {
            token.text.len() <= 3
                && token.text.bytes().all(|b| b.is_ascii_uppercase())
                && !token.is(Role::CUE | Role::UNIT)
        }
        Form::Mixed => {
            token.text.len() <= 24
                && token.text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-./(".contains(&b))
                && shape::count(token.text, u8::is_ascii_lowercase) <= 2
                && !token.is(Role::CUE)
        }
        _ => false,
    };
    let parts = (candidate.sentence.tokens[candidate.at..].iter().take(5)).take_while(is_part);
    let (count, last) = parts.enumerate().last()?;
    let value = &candidate.sentence.text[candidate.token.start..last.end()];
    let digits = Digits::new(value);
    let fewest = match bond {
        LinkStrength::Stated | LinkStrength::Adjacent if value.len() >= 8 => 3,
        LinkStrength::Loose => 7,
        _ => 6,
    };
    let is_quantity = candidate.following().get(count).is_some_and(|next| next.is(Role::UNIT));
    let is_other = digits.is_date()
        || is_quantity
        || !value.starts_with(|c: char| c.is_alphanumeric() || c == '#')
        || is_explained && bond < LinkStrength::Adjacent
        || digits.count() < 7 && (shape::is_ticket(value) || value.contains(' '));
    (digits.count() >= fewest && !is_other).then_some(value.len())
}

fn format_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    // Every format has a digit early on, and none is shorter.
    bytes
        .get(..9)?
        .iter()
        .find(|b| b.is_ascii_digit())
        .filter(|_| !bytes[0].is_ascii_lowercase())?;
    let fits = |(slot, &b): (u8, &u8)| match slot {
        b'9' => b.is_ascii_digit(),
        b'A' => b.is_ascii_uppercase(),
        b'X' => b.is_ascii_digit() || b.is_ascii_uppercase(),
        separator => b == separator,
    };
    FORMATS.iter().find_map(|(_, pattern, check)| {
        let written = bytes.get(..pattern.len())?;
        let compact =
            || written.iter().copied().filter(u8::is_ascii_alphanumeric).collect::<Vec<_>>();
        let ends_there = !bytes.get(pattern.len()).is_some_and(u8::is_ascii_alphanumeric);
        (ends_there && pattern.bytes().zip(written).all(fits) && check(&compact()))
            .then_some(pattern.len())
    })
}

fn value_of(digits: &[u8]) -> u64 {
    (digits.iter()).fold(0, |value, digit| value * 10 + u64::from(digit - b'0'))
}

fn is_ssn(id: &[u8]) -> bool {
    !matches!(value_of(&id[..3]), 0 | 666) && value_of(&id[3..5]) > 0 && value_of(&id[5..]) > 0
}

fn is_dni(id: &[u8]) -> bool {
    let lead = match id[0] {
        b'X'..=b'Z' => id[0] - b'X',
        b'0'..=b'9' => id[0] - b'0',
        _ => return false,
    };
    let number = u64::from(lead) * 10_000_000 + value_of(&id[1..8]);
    b"TRWAGMYFPDXBNJZSQVHLCKE"[(number % 23) as usize] == id[8]
}

/// ISO 7064 MOD 11-2, around a date of birth.
fn is_resident_id(id: &[u8]) -> bool {
    let sum = (id[..17].iter()).fold(0, |sum, digit| (sum + usize::from(digit - b'0')) * 2 % 11);
    matches!(value_of(&id[6..10]), 1900..=2099)
        && matches!(value_of(&id[10..12]), 1..=12)
        && b"10X98765432"[sum] == id[17]
}

fn is_nino(id: &[u8]) -> bool {
    !id[..2].iter().any(|letter| b"DFIUV".contains(letter)) && matches!(id[8], b'A'..=b'D')
}

fn is_nir(id: &[u8]) -> bool {
    matches!(id[0], b'1' | b'2')
        && matches!(value_of(&id[3..5]), 1..=12)
        && 97 - value_of(&id[..13]) % 97 == value_of(&id[13..])
}
