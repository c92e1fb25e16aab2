//! Telephone numbers.

use crate::guard::Finding;
use crate::guard::claim::{Candidate, LinkStrength};
use crate::guard::kind::Kind;
use crate::guard::lexicon::Role;
use crate::guard::shape::Digits;

pub fn judge(candidate: &Candidate, digits: &Digits) -> Option<Finding> {
    if !(7..=15).contains(&digits.count())
        || digits.text.starts_with('#')
        || candidate.is_quantity()
            && !digits.text.starts_with(['0', '('])
            && !digits.text.contains('-')
        || digits.is_date()
        || digits.is_dotted()
        || digits.groups == [4, 4] && digits.is_round()
        || digits.is_series() && !candidate.is_bound(Role::PHONE, LinkStrength::Adjacent)
        || digits.all.starts_with("000")
        || digits.text.starts_with("802.")
    {
        return None;
    }
    // As in "the reference is PEX 482 193 7750".
    let has_series = candidate.nearby.contains(Role::REFERENCE)
        && candidate.before(1).is_some_and(|series| {
            series.role.is_empty() && series.text.bytes().all(|b| b.is_ascii_uppercase())
        });
    let is_explained = has_series || candidate.explained.intersects(Role::REFERENCE | Role::OPAQUE);
    let is_full = digits.count() >= 9;
    let by_noun = match candidate.bond(Role::PHONE) {
        Some(LinkStrength::Stated | LinkStrength::Adjacent) => true,
        Some(LinkStrength::Listed | LinkStrength::Indirect) => !is_explained,
        Some(LinkStrength::Loose) => {
            !is_explained
                && (is_dialable(digits)
                    || digits.groups.len() > 1
                    || is_full && !candidate.follows(Role::QUOTE))
        }
        None => false,
    };
    let by_verb = candidate.bond(Role::CALL).is_some()
        && candidate.explained.is_empty()
        && (is_dialable(digits) || digits.groups.len() > 1 && (is_full || digits.groups == [3, 4]));
    // "Irene is on 6175550142."
    let by_name = (1..=2)
        .filter_map(|distance| candidate.before(distance))
        .any(|token| token.is(Role::AT | Role::FOR))
        && candidate.follows_name(5)
        && candidate.explained.is_empty()
        && (is_dialable(digits) || digits.groups == [3, 4] && digits.text.contains('-'))
        && !digits.is_round();
    let by_prefix = is_mobile(digits)
        && candidate.explained.is_empty()
        && !candidate.nearby.intersects(Role::REFERENCE | Role::OPAQUE)
        && !candidate.follows(Role::QUOTE | Role::USER | Role::ACCOUNT);
    let is_phone = by_noun
        || by_name
        || by_prefix
        || by_verb
        || is_international(digits)
        || !is_explained
            && (has_national_format(digits)
                || is_someones_number(candidate)
                    && (is_dialable(digits) || digits.groups.len() > 1));
    is_phone.then(|| candidate.as_finding(Kind::Phone))
}

fn is_international(digits: &Digits) -> bool {
    let has_plus = digits.text.trim_start_matches('(').starts_with('+');
    let is_decimal = digits.groups.len() == 2 && digits.text.contains('.') && digits.groups[1] < 9;
    has_plus
        && !is_decimal
        && !digits.all.starts_with('0')
        && digits.count() >= if digits.groups.len() > 1 { 8 } else { 10 }
}

/// Whether an unbroken run has the length and first digit of a subscriber number somewhere.
fn is_dialable(digits: &Digits) -> bool {
    matches!(
        (digits.all.as_bytes()[0], digits.count()),
        (b'0', 9..=14) | (b'2'..=b'9', 9..=11) | (b'1', 11)
    )
}

/// Whether an unbroken run begins as mobile numbers do in Europe, Japan, Australia or China.
fn is_mobile(digits: &Digits) -> bool {
    !digits.is_round()
        && matches!(
            (digits.text.as_bytes(), &digits.groups[..]),
            ([b'0', b'4' | b'6' | b'7', ..], [10])
                | ([b'0', b'7', ..] | [b'0', b'8' | b'9', b'0', ..], [11])
                | ([b'0', b'1', b'5'..=b'7', ..], [11 | 12])
                | ([b'1', b'3' | b'5' | b'8', ..], [11])
        )
}

/// Whether it is grouped as only telephone numbers are.
fn has_national_format(digits: &Digits) -> bool {
    let number = digits.all.as_bytes();
    let has_trunk_prefix = number[0] == b'0' && (number[1] != b'0' || number[2] != b'0');
    let has_area_code = digits.text.starts_with('(');
    match digits.groups[..] {
        // North America
        [3, 3, 4] => number[0] != b'1',
        [1, 3, 3, 4] => number[0] == b'1',
        // Brazil, and China's mobiles
        [2, 4 | 5, 4]
            if has_area_code || digits.text.contains(' ') && digits.text.contains('-') =>
        {
            true
        }
        [3, 4, 4] if number[0] == b'1' => number[1] >= b'3',
        // Russia
        [1, 3, 3, 2, 2] => matches!(number[0], b'7' | b'8'),
        // Spain
        [3, 2, 2, 2] => number[0] >= b'6',
        [3, 3, 3] => {
            matches!(number[0], b'6' | b'7' | b'9')
                && !digits.is_round()
                && digits.text.contains(' ')
                && number[..2] != number[3..5]
        }
        // Most of Europe, Japan and Australia
        [2..=5, _, ..] => {
            (has_trunk_prefix || has_area_code)
                && (10..=13).contains(&digits.count())
                && digits.groups[1..].iter().all(|&group| group >= 2)
                && digits.groups != [4, 4, 4]
        }
        _ => false,
    }
}

/// Whether the subject is "her number", "Leo's number" or "le numéro de Léa".
fn is_someones_number(candidate: &Candidate) -> bool {
    let Some(distance) = (1..=8)
        .find(|&distance| candidate.before(distance).is_some_and(|token| token.is(Role::NUMBER)))
    else {
        return candidate.is_bound(Role::NUMBER, LinkStrength::Listed)
            && candidate.sentence.heading.contains(Role::CALL);
    };
    let owner = (distance + 1..distance + 3)
        .filter_map(|distance| candidate.before(distance))
        .find(|token| !token.is(Role::FILLER));
    let is_owned = owner.is_none_or(|owner| {
        owner.is(Role::POSSESSIVE | Role::DETERMINER)
            || owner.text.ends_with('s') && owner.text.starts_with(char::is_uppercase)
    });
    is_owned && candidate.is_bound(Role::NUMBER, LinkStrength::Adjacent)
}
