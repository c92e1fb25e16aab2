//! Payment cards and bank accounts.

use std::ops::RangeInclusive;

use iban::Iban;

use crate::guard::Finding;
use crate::guard::claim::{Candidate, LinkStrength};
use crate::guard::kind::Kind;
use crate::guard::lexer::Form;
use crate::guard::lexicon::Role;
use crate::guard::shape::{self, Digits};

/// Each network's range of first four digits, and the lengths that it issues.
const ISSUERS: &[(&str, RangeInclusive<u16>, &[usize])] = &[
    ("Visa", 4000..=4999, &[16, 19]),
    ("Mastercard", 5100..=5599, &[16]),
    ("Mastercard", 2221..=2720, &[16]),
    ("Mir", 2200..=2204, &[16]),
    ("American Express", 3400..=3499, &[15]),
    ("American Express", 3700..=3799, &[15]),
    ("Diners Club", 3000..=3059, &[14, 16]),
    ("Diners Club", 3600..=3699, &[14, 16]),
    ("Diners Club", 3800..=3999, &[14, 16]),
    ("JCB", 3528..=3589, &[16]),
    ("Maestro, Elo", 5000..=5099, &[16]),
    ("Maestro", 5600..=5899, &[16]),
    ("Discover, UnionPay, RuPay, Maestro", 6000..=6799, &[16, 19]),
];

pub fn judge_card(candidate: &Candidate, digits: &Digits) -> Option<Finding> {
    if digits.count() < 13 || digits.text.starts_with('+') || digits.is_series() {
        return None;
    }
    // An expiry date or CVV may follow after one more space.
    let (count, length) = match digits.groups[..] {
        [4, 4, 4, 4, 2..=4] | [4, 4, 4, 4, 2, 2 | 4] | [4, 4, 4, 4, 2, 2 | 4, 3]
            if !is_issued(&digits.all)
                && (digits.count() != 19 || is_issued(&digits.all[..16])) =>
        {
            (16, 19)
        }
        [16, 2..=4, ..] => (16, 16),
        _ => (digits.count(), digits.text.len()),
    };
    let number = &digits.all[..count];
    let is_grouped_as_card =
        matches!(digits.groups[..], [_] | [4, 4, 4, ..] | [4, 6, 4 | 5] | [16, ..] | [6, 13]);
    let is_explained = candidate.explained.intersects(Role::REFERENCE | Role::OPAQUE);
    let is_card = match candidate.bond(Role::CARD) {
        Some(LinkStrength::Stated | LinkStrength::Adjacent | LinkStrength::Listed)
            if (13..=19).contains(&count) && is_grouped_as_card =>
        {
            !is_explained || is_issued(number)
        }
        Some(_) => is_issued(number) || digits.groups == [4; 4] && !is_explained,
        None => is_grouped_as_card && is_issued(number) && !is_explained,
    };
    let start = candidate.token.start;
    let length = if digits.text.as_bytes().get(length).is_some_and(u8::is_ascii_digit) {
        digits.text.len()
    } else {
        length
    };
    is_card.then_some(Finding { kind: Kind::Card, span: start..start + length })
}

fn is_issued(number: &str) -> bool {
    let prefix = number[..4].parse().unwrap_or(0);
    let issues = |(_, range, lengths): &(_, RangeInclusive<u16>, &[usize])| {
        range.contains(&prefix) && lengths.contains(&number.len())
    };
    ISSUERS.iter().any(issues) && passes_luhn(number)
}

fn passes_luhn(number: &str) -> bool {
    let weigh = |(place, digit): (usize, u8)| match usize::from(digit - b'0') {
        digit if place % 2 == 0 => digit,
        digit => digit * 2 % 10 + digit / 5,
    };
    number.bytes().rev().enumerate().map(weigh).sum::<usize>() % 10 == 0
}

pub fn judge_account(candidate: &Candidate, digits: &Digits) -> Option<Finding> {
    if !(6..=26).contains(&digits.count())
        || digits.text.starts_with('+')
        || candidate.is_quantity()
        || digits.is_date()
        || digits.is_dotted()
        || digits.is_round()
            && digits.count() < 10
            && !candidate.is_bound(Role::BANK, LinkStrength::Adjacent)
    {
        return None;
    }
    let is_explained = candidate.explained.intersects(Role::REFERENCE | Role::OPAQUE);
    // A British sort code and account number.
    if let Some(next) = candidate.following().first()
        && digits.is_combination()
        && digits.count() == 6
        && next.text.len() == 8
        && next.text.bytes().all(|b| b.is_ascii_digit())
    {
        let (kind, span) = (Kind::Bank, candidate.token.start..next.end());
        return Some(Finding { kind, span });
    }
    let is_banking = candidate.nearby.intersects(Role::PAYMENT | Role::BANK);
    let is_account = match candidate.bond(Role::BANK) {
        // "Account number" is also what a utility or a cloud provider calls a customer's.
        Some(LinkStrength::Stated | LinkStrength::Adjacent) => {
            !is_explained || candidate.nearby.contains(Role::PAYMENT)
        }
        Some(LinkStrength::Listed | LinkStrength::Indirect) => !is_explained,
        Some(LinkStrength::Loose) => {
            !is_explained && digits.count() >= 7 && !matches!(digits.groups[..], [17..=19])
        }
        None => false,
    } || !is_explained
        && match candidate.bond(Role::ACCOUNT) {
            Some(LinkStrength::Loose) => {
                is_banking && digits.count() >= 8 && candidate.explained.is_empty()
            }
            Some(LinkStrength::Indirect) if digits.count() < 7 => false,
            Some(_) => is_banking || digits.count() >= 13,
            None => false,
        };
    is_account.then(|| candidate.as_finding(Kind::Bank))
}

/// Whether `text` begins with a country code and two check digits.
pub fn may_start_iban(text: &str) -> bool {
    matches!(text.as_bytes(), [a, b, c, d, ..]
        if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && c.is_ascii_digit() && d.is_ascii_digit())
}

pub fn judge_iban(candidate: &Candidate) -> Option<Finding> {
    const LENGTHS: RangeInclusive<usize> = 15..=34;

    let token = &candidate.token;
    let is_hash = token.text.len() >= 32 && shape::is_hex(token.text);
    if token.form != Form::Mixed || !may_start_iban(token.text) || is_hash {
        return None;
    }
    let mut compact = String::new();
    let (mut end, mut plausible_end) = (token.start, None);
    let rest = &candidate.sentence.text[token.start..];
    for piece in rest.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let group = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        if group.is_empty() || compact.len() + group.len() > *LENGTHS.end() {
            break;
        }
        compact.push_str(&group.to_ascii_uppercase());
        if LENGTHS.contains(&compact.len()) {
            let span = token.start..end + group.len();
            if compact.parse::<Iban>().is_ok() {
                return Some(Finding { kind: Kind::Bank, span });
            }
            if group.contains(|c: char| c.is_ascii_digit())
                && shape::count(&compact, u8::is_ascii_digit) >= 10
            {
                plausible_end = Some(span.end);
            }
        }
        if !piece.ends_with([' ', '-'])
            || compact.len() > 8 && group.bytes().all(|b| b.is_ascii_lowercase())
        {
            break;
        }
        end += piece.len();
    }
    // A mistyped IBAN gives away as much as a correct one.
    let is_announced = candidate.bond(Role::BANK | Role::ACCOUNT).is_some()
        || token.text.len() == 4 && candidate.nearby.contains(Role::PAYMENT);
    let span = token.start..plausible_end?;
    (is_announced && !candidate.explained.contains(Role::REFERENCE))
        .then_some(Finding { kind: Kind::Bank, span })
}
