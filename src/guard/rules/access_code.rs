//! PINs, door codes, lock combinations and recovery codes.

use crate::guard::Finding;
use crate::guard::claim::{Candidate, LinkStrength, REACH};
use crate::guard::kind::Kind;
use crate::guard::lexer::{Form, phrases};
use crate::guard::lexicon::Role;
use crate::guard::shape::{self, Digits};

pub fn judge_number(candidate: &Candidate, digits: &Digits) -> Option<Finding> {
    let lead = &candidate.sentence.text[..candidate.token.start];
    if candidate.is_quantity()
        || digits.is_date()
        || digits.is_dotted()
        || digits.text.contains('.') && digits.text.contains('-')
        // A port or line number, as in "(:8090)".
        || ["(:", "`:"].iter().any(|mark| lead.ends_with(mark))
        || digits.is_series() && !candidate.is_bound(Role::PIN | Role::CODE, LinkStrength::Stated)
        || digits.text.starts_with('+')
    {
        return None;
    }
    let implied = is_implied(candidate, digits).then_some(LinkStrength::Indirect);
    let is_code = match (bond(candidate).max(implied)?, digits.count()) {
        // Such a bond with "pin" is as likely the verb, or a pin on a chip.
        (LinkStrength::Adjacent, 3) => candidate.nearby.intersects(Role::SHORT_PIN | Role::LOCK),
        (LinkStrength::Stated | LinkStrength::Listed, 3) => true,
        (LinkStrength::Indirect, 3) => candidate.nearby.intersects(Role::SHORT_PIN | Role::KEYPAD),
        (LinkStrength::Stated | LinkStrength::Adjacent | LinkStrength::Listed, 4..=12) => true,
        (LinkStrength::Indirect | LinkStrength::Loose, _) if candidate.may_be_count() => false,
        // An issue number, or the value of some other field.
        (LinkStrength::Loose, _)
            if digits.text.starts_with('#') || candidate.follows_word(&["=", ">="]) =>
        {
            false
        }
        (LinkStrength::Loose | LinkStrength::Indirect, _)
            if is_port(digits)
                && !candidate.is_bound(Role::PIN | Role::CODE, LinkStrength::Indirect) =>
        {
            false
        }
        (LinkStrength::Indirect, 4..=8) => {
            !digits.is_year()
                || candidate.nearby.contains(Role::UNLOCK) && !candidate.precedes(Role::COLON)
        }
        (LinkStrength::Loose, 4..=8) => {
            !digits.is_year()
                && !candidate.is_circumstance()
                && candidate.is_near(Role::PIN | Role::CODE)
        }
        (_, 9..) => candidate.is_bound(Role::RECOVERY, LinkStrength::Indirect),
        _ => false,
    };
    is_code.then(|| with_keypad_symbols(candidate))
}

/// Judges a code with letters in it: `C4590X`, `3f9a1-77c0e`.
pub fn judge_mixed(candidate: &Candidate) -> Option<Finding> {
    let value = candidate.token.text;
    let digits = shape::count(value, u8::is_ascii_digit);
    let is_keyed = |c: char| c.is_alphanumeric() || "-#*".contains(c);
    if candidate.token.form != Form::Mixed
        || candidate.token.is(Role::TERM | Role::UNIT)
        || value.len() < 4
        || !value.chars().all(is_keyed)
        || shape::is_measure(value)
        || shape::is_placeholder(value)
        || value.starts_with("0x")
        || value.starts_with('#') && value.len() == 7 && !value.ends_with('#')
    {
        return None;
    }
    let is_code = if candidate.is_bound(Role::RECOVERY, LinkStrength::Indirect) {
        (value.len() >= 8 || value.len() >= 6 && digits >= 3)
            && (digits > 0 || shape::wordiness(value) < 0.62 || value.len() % 5 == 4)
            && !shape::is_ticket(value)
    } else {
        let is_named = candidate.nearby.intersects(Role::PIN | Role::CODE | Role::UNLOCK);
        let is_mostly_digits = digits >= 3 && digits * 2 >= value.len() && !shape::is_ticket(value);
        // A version is pinned by its hash, and a chip's pins are called GPIO4 or D13.
        let is_hash =
            value.len() >= 7 && shape::is_hex(value) && value.contains(char::is_lowercase);
        let name = value.trim_end_matches(char::is_numeric);
        let is_part =
            (digits <= 2 || name.len() >= 4) && name.bytes().all(|b| b.is_ascii_uppercase());
        value.len() <= 12
            && (!(is_hash || is_part) || candidate.nearby.contains(Role::LOCK))
            && is_named
            && match bond(candidate)? {
                LinkStrength::Stated => {
                    (digits >= 2 || digits == 1 && !shape::is_readable(value))
                        && candidate.nearby.intersects(Role::PIN | Role::LOCK)
                }
                LinkStrength::Adjacent | LinkStrength::Listed | LinkStrength::Indirect => {
                    is_mostly_digits
                }
                LinkStrength::Loose => {
                    is_mostly_digits
                        && candidate.nearby.contains(Role::LOCK)
                        && candidate.ends_clause()
                }
            }
    };
    is_code.then(|| with_keypad_symbols(candidate))
}

/// Judges digits written as words: "four nine two six".
pub fn judge_spelled(candidate: &Candidate) -> Option<Finding> {
    let is_digit = |word: &str| phrases::role_of(word).contains(Role::DIGIT);
    let token = &candidate.token;
    let (count, end) = if token.is(Role::DIGIT) {
        let run = (candidate.following().iter().take(24))
            .take_while(|next| next.is(Role::DIGIT) || next.text == ",")
            .filter(|next| next.is(Role::DIGIT));
        run.fold((1, token.end()), |(count, _), next| (count + 1, next.end()))
    } else if token.form == Form::Mixed && token.text.split('-').all(is_digit) {
        (token.text.split('-').count(), token.end())
    } else {
        return None;
    };
    let kind = match count {
        7.. if candidate.is_bound(Role::PHONE | Role::NUMBER, LinkStrength::Listed) => Kind::Phone,
        3.. if bond(candidate) >= Some(LinkStrength::Indirect) => Kind::AccessCode,
        4.. if candidate.is_bound(Role::PASSWORD, LinkStrength::Listed) => Kind::Password,
        _ => return None,
    };
    let span = token.start..end;
    Some(Finding { kind, span })
}

/// Returns how firmly the sentence makes the value a code, by any of the ways of saying so.
fn bond(candidate: &Candidate) -> Option<LinkStrength> {
    let nearby = candidate.nearby;
    let has_lock = nearby.contains(Role::LOCK);
    let is_explained = candidate.explained.intersects(Role::REFERENCE | Role::OPAQUE);
    let firm = |cues| candidate.bond(cues).filter(|&bond| bond > LinkStrength::Loose);

    let named =
        (candidate.bond(Role::PIN)).filter(|&bond| bond > LinkStrength::Loose || !is_explained);
    if is_explained {
        return named.filter(|_| !is_postal_pin(candidate));
    }
    let code_of_lock =
        (candidate.bond(Role::CODE)).filter(|_| has_lock && !qualifies_code(candidate));
    let lock_password =
        firm(Role::PASSWORD).filter(|_| has_lock && candidate.token.form == Form::Number);
    let unqualified = firm(Role::CODE).filter(|_| is_bare_code(candidate));
    let keypad = firm(Role::KEYPAD).filter(|_| candidate.explained.is_empty());
    // "The side gate is 9910", but not "the alarm is 0630" or "gate 42".
    let lock_number = firm(Role::LOCK).filter(|&bond| {
        let is_numbered = nearby.contains(Role::NUMBER) && nearby.contains(Role::KEYPAD);
        is_numbered
            || bond == LinkStrength::Listed && candidate.sentence.heading.contains(Role::CODE)
    });
    let is_hours = candidate.follows(Role::UNLOCK)
        && candidate.token.form == Form::Number
        && Digits::new(candidate.token.text).is_round();
    let is_keyed_in = candidate.follows(Role::UNLOCK) && !is_hours
        || candidate.link.contains(Role::WITH)
        || candidate.precedes(Role::UNLOCK | Role::WITH);
    let opens_lock = (has_lock
        && is_keyed_in
        && candidate.explained.is_empty()
        && (candidate.bond(Role::UNLOCK).is_some() || candidate.token.text.contains('#')))
    .then_some(LinkStrength::Indirect);
    [named, code_of_lock, lock_password, unqualified, keypad, lock_number, opens_lock]
        .into_iter()
        .max()?
}

/// Whether a number that nothing else accounts for stands beside a lock, with no word for "code".
fn is_implied(candidate: &Candidate, digits: &Digits) -> bool {
    let nearby = candidate.nearby;
    // "Locker 4021" and "porta 8090" give the thing's own number.
    let is_name = candidate.follows(Role::LOCK)
        && !candidate.follows(Role::KEYPAD | Role::UNLOCK | Role::BARRIER);
    let is_accounted_for = candidate.is_labelled_harmless()
        || candidate.explained.intersects(Role::REFERENCE | Role::OPAQUE)
        || candidate.is_model_number()
        || is_name
        || digits.is_year()
        || digits.is_round();
    if digits.text.ends_with('#') {
        return nearby.intersects(Role::LOCK | Role::UNLOCK | Role::CODE);
    }
    // A heading about a building or a rental says little of the numbers under it.
    let is_remote = candidate.sentence.heading.contains(Role::LOCK)
        && !nearby.intersects(Role::BARRIER | Role::KEYPAD)
        && !candidate.sentence.tokens.iter().take(REACH).any(|token| token.is(Role::LOCK));
    if is_accounted_for
        || !nearby.contains(Role::LOCK)
        || !candidate.is_near(Role::LOCK)
        || is_remote
    {
        return false;
    }
    let is_operated = nearby.intersects(Role::UNLOCK | Role::KEYPAD);
    if digits.is_combination() {
        return is_operated || candidate.is_bound(Role::BARRIER, LinkStrength::Listed);
    }
    let is_plain = digits.groups.len() == 1 && digits.count() >= 4 && !digits.text.starts_with('#');
    let least = if candidate.is_bound(Role::NUMBER, LinkStrength::Stated) {
        LinkStrength::Indirect
    } else {
        LinkStrength::Listed
    };
    let is_barrier_named = candidate.is_bound(Role::BARRIER, least)
        && (candidate.link.contains(Role::IS) || nearby.contains(Role::CODE))
        && candidate.explained.is_empty()
        && match candidate.following() {
            // "The shed is 2440 by 1830."
            [by, other, ..] if by.form == Form::Word && other.form == Form::Number => false,
            [next, ..] => next.is(Role::GRAMMAR),
            [] => true,
        };
    // A number that is keyed in counts nothing.
    if candidate
        .following()
        .first()
        .is_some_and(|next| next.form == Form::Word && next.role.is_empty())
        && !candidate.follows(Role::UNLOCK)
        && !candidate.link.contains(Role::WITH)
    {
        return false;
    }
    let is_for_barrier = nearby.contains(Role::BARRIER) && candidate.link.contains(Role::WITH);
    is_plain
        && (is_for_barrier || !candidate.is_circumstance() && (is_operated || is_barrier_named))
}

/// Whether it is a port or size that programs commonly use.
fn is_port(digits: &Digits) -> bool {
    const PORTS: &[u32] = &[3000, 3001, 3306, 5173, 5432, 6379, 8000, 8080, 8081, 8443, 27017];
    (digits.text.parse())
        .is_ok_and(|number: u32| number.is_power_of_two() || PORTS.contains(&number))
}

/// India's postcodes are called PIN codes.
fn is_postal_pin(candidate: &Candidate) -> bool {
    let is_postal = |text: &str| matches!(text, "post" | "postal" | "address" | "delivery");
    (1..8).filter_map(|distance| candidate.before(distance)).any(|token| is_postal(token.text))
        && candidate.token.text.len() == 6
}

/// Returns the nearest "code" before the value, as its distance.
fn code_distance(candidate: &Candidate) -> Option<usize> {
    (1..=12).find(|&distance| candidate.before(distance).is_some_and(|token| token.is(Role::CODE)))
}

/// Whether it is an "error code" or the like, whatever locks the sentence mentions.
fn qualifies_code(candidate: &Candidate) -> bool {
    (code_distance(candidate).and_then(|distance| candidate.before(distance + 1)))
        .is_some_and(|modifier| modifier.is(Role::HARMLESS) && !modifier.is(Role::LOCK))
}

/// Whether it is simply "the code", "her code" or "the code to get in".
fn is_bare_code(candidate: &Candidate) -> bool {
    let Some(distance) = code_distance(candidate) else {
        return false;
    };
    let unmodified = candidate.before(distance + 1).is_none_or(|modifier| {
        modifier.is(Role::DETERMINER | Role::POSSESSIVE | Role::FILLER | Role::STOP)
    });
    let is_grammar =
        |distance| candidate.before(distance).is_some_and(|token| token.is(Role::GRAMMAR));
    let nothing_between = (1..distance).all(is_grammar) && candidate.link.contains(Role::IS);
    // A field or column that is called "code" holds an error's or a product's.
    let is_label = candidate.at - distance < candidate.sentence.first;
    let is_field = candidate.link.contains(Role::COLON)
        && candidate.before(distance).is_some_and(|cue| is_label || cue.text == "code")
        && !candidate.nearby.intersects(Role::UNLOCK | Role::ROOM);
    unmodified
        && !is_field
        && candidate.token.text.len() >= 4
        && candidate.token.text.len() <= 9
        && !candidate.precedes(Role::COLON)
        && !candidate.nearby.intersects(Role::REFERENCE)
        && (nothing_between || candidate.nearby.intersects(Role::UNLOCK | Role::ROOM))
}

/// Takes in the `*` that a keypad wants before or after the digits, unless it is emphasis.
fn with_keypad_symbols(candidate: &Candidate) -> Finding {
    let mut finding = candidate.as_finding(Kind::AccessCode);
    let (text, span) = (candidate.sentence.text, &mut finding.span);
    match (text[..span.start].ends_with('*'), text[span.end..].starts_with('*')) {
        (true, false) => span.start -= 1,
        (false, true) => span.end += 1,
        _ => {}
    }
    finding
}
