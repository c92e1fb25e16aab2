//! The rules, one file per family of secret.
//!
//! Some read the raw text, because their values span lines or hide inside other strings. The rest
//! are asked about one [`Candidate`] at a time, in order, and the first to answer decides.

mod access_code;
mod command;
mod identity;
mod money;
mod password;
mod pem;
mod phone;
pub mod provider_shapes;
mod providers;
mod record;
mod room;
mod seed_phrase;
mod token;
mod url;

use super::claim::{Candidate, REACH, Sentence};
use super::kind::Kind;
use super::lexer::phrases::role_of;
use super::lexer::{Form, Token};
use super::lexicon::Role;
use super::shape::{self, Digits};
use super::{Finding, Labels, layout};

/// Returns the suspect values in folded `text`, unordered and perhaps overlapping.
pub fn find(labels: Labels<'_>, text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    let public_blocks = pem::find(text, &mut found);
    seed_phrase::find(text, &mut found);
    layout::walk(labels, text, |sentence| judge_sentence(sentence, &mut found));
    if is_name(text) {
        find_in_name(labels, text, &mut found);
    }
    found.retain(|finding| {
        let block = public_blocks.partition_point(|block| block.end <= finding.span.start);
        (public_blocks.get(block)).is_none_or(|block| block.start > finding.span.start)
    });
    found
}

/// Whether the whole text is a topic name, key or path.
fn is_name(text: &str) -> bool {
    text.len() <= 255
        && (text.chars()).all(|c| c.is_alphanumeric() || "-_/.!#".contains(c))
        && text.contains(['-', '_'])
        && !shape::is_uuid(text)
}

/// Reads each part of a path as a sentence of its own, so that "door-code-4821" hides nothing.
fn find_in_name(labels: Labels<'_>, path: &str, found: &mut Vec<Finding>) {
    let mut start = 0;
    for part in path.strip_suffix(".md").unwrap_or(path).split('/') {
        if part.contains(['-', '_']) && shape::wordiness(part) > 0.2 {
            let known = found.len();
            layout::walk(labels, &spaced_out(part), |sentence| judge_sentence(sentence, found));
            for Finding { span, .. } in &mut found[known..] {
                *span = start + span.start..start + span.end;
            }
        }
        start += part.len() + 1;
    }
}

fn spaced_out(name: &str) -> String {
    let is_digit = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let space_out = |(at, c): (usize, char)| {
        let in_number = c == '-' && at > 0 && is_digit(at - 1) && is_digit(at + 1);
        if matches!(c, '-' | '_') && !in_number { ' ' } else { c }
    };
    name.char_indices().map(space_out).collect()
}

fn judge_sentence(sentence: Sentence<'_>, found: &mut Vec<Finding>) {
    let roles = (sentence.tokens.iter()).fold(sentence.heading, |roles, token| roles | token.role);
    let mut previous: Option<(usize, Kind)> = None;
    let mut covered = 0;
    for (at, token) in sentence.tokens.iter().enumerate().skip(sentence.first) {
        // Most tokens are short words in a sentence with no cue.
        let is_ordinary = token.form == Form::Unspaced
            || token.form == Form::Word && (3..12).contains(&token.text.len());
        if is_ordinary && !roles.intersects(Role::CUE | Role::PROGRAM) || token.start < covered {
            continue;
        }
        let path = token.text.rsplit_once('/').filter(|_| token.text.starts_with(['/', '.', '~']));
        if token.is(Role::PROGRAM)
            || path.is_some_and(|(_, name)| role_of(name).contains(Role::PROGRAM))
        {
            command::find(sentence.text, token, found);
        }
        if shape::is_inline_data(token.text) {
            continue;
        }
        if token.text.len() >= 12 && matches!(token.form, Form::Mixed | Form::Word) {
            let known = found.len();
            url::find(token, found);
            record::find(sentence.text, token, found);
            providers::find(token, found);
            if found.len() > known {
                continue;
            }
        }
        if !may_be_value(sentence.tokens, at, roles) {
            continue;
        }
        let candidate = Candidate::new(sentence, at);
        if let Some(finding) = judge(&candidate).or_else(|| next_in_series(&candidate, previous?)) {
            previous = Some((at, finding.kind));
            covered = finding.span.end;
            found.push(finding);
        }
    }
}

/// A quick test that spares most tokens a reading of their sentence.
fn may_be_value(tokens: &[Token], at: usize, roles: Role) -> bool {
    let (token, previous) = (&tokens[at], tokens[..at].last());
    let has_cue = roles.intersects(Role::CUE);
    match token.form {
        Form::Number if token.text.len() < 3 => roles.intersects(Role::ROOM | Role::NATIONAL_ID),
        Form::Number => {
            has_cue || roles.intersects(Role::LODGING | Role::PAYMENT) || token.text.len() >= 9
        }
        Form::Mixed if !token.text.bytes().any(|b| b.is_ascii_digit()) => {
            has_cue || token.text.len() >= 24 || previous.is_some_and(|open| open.is(Role::OPEN))
        }
        Form::Mixed => {
            has_cue
                || token.text.len() >= 9
                || token.text.len() >= 7
                    && previous.is_some_and(|previous| previous.form != Form::Word)
                || money::may_start_iban(token.text)
        }
        Form::Word | Form::Unspaced => {
            // Letters alone are a password only after a link or cue, or first in their clause.
            roles.intersects(Role::PASSWORD | Role::LOGIN | Role::SEED)
                && previous.is_none_or(|previous| {
                    !previous.role.is_empty()
                        || previous.form != Form::Word
                        || token.text.len() >= 8
                })
                || roles.contains(Role::PASS)
                    && previous.is_some_and(|link| link.is(Role::PUNCTUATION | Role::PASS))
                || has_cue && token.is(Role::DIGIT)
                || roles.intersects(Role::TOKEN)
                    && token.text.len() == 4
                    && previous.is_some_and(|link| link.is(Role::IS))
                || token.form == Form::Word && token.text.len() >= 16
                || token.text.len() <= 2
                    && token.text.bytes().all(|b| b.is_ascii_uppercase())
                    && tokens.get(at + 1).is_some_and(|next| next.form == Form::Number)
        }
        Form::Punctuation | Form::Mark => false,
    }
}

fn judge(candidate: &Candidate) -> Option<Finding> {
    if candidate.token.form == Form::Number {
        let digits = Digits::new(candidate.token.text);
        return money::judge_card(candidate, &digits)
            .or_else(|| access_code::judge_number(candidate, &digits))
            .or_else(|| password::judge_number(candidate, &digits))
            .or_else(|| identity::judge(candidate))
            .or_else(|| money::judge_account(candidate, &digits))
            .or_else(|| token::judge_number(candidate))
            .or_else(|| phone::judge(candidate, &digits))
            .or_else(|| room::judge(candidate));
    }
    money::judge_iban(candidate)
        .or_else(|| access_code::judge_spelled(candidate))
        .or_else(|| token::judge_spaced(candidate))
        .or_else(|| password::judge(candidate))
        .or_else(|| token::judge(candidate))
        .or_else(|| access_code::judge_mixed(candidate))
        .or_else(|| identity::judge(candidate))
        .or_else(|| room::judge(candidate))
}

/// Takes a value written like the one just found for another of its kind: "4821, side door 9910".
fn next_in_series(candidate: &Candidate, (at, kind): (usize, Kind)) -> Option<Finding> {
    let (previous, token) = (&candidate.sentence.tokens[at], &candidate.token);
    let between = &candidate.sentence.tokens[at + 1..candidate.at];
    let pattern =
        |token: &Token| token.text.bytes().map(|b| b.is_ascii_alphanumeric()).collect::<Vec<_>>();
    let is_alike = between.len() <= REACH / 3
        && token.form == previous.form
        && token.form != Form::Word
        && token.text.len() == previous.text.len()
        && token.text.contains(|c: char| c.is_ascii_digit())
        && pattern(token) == pattern(previous);
    if !is_alike {
        return None;
    }
    let is_other = between.iter().any(|token| token.is(Role::STOP | Role::HARMLESS))
        || candidate.is_quantity()
        || candidate.is_circumstance()
        || token.form == Form::Number && Digits::new(token.text).is_year();
    (!is_other).then(|| candidate.as_finding(kind))
}

impl Candidate<'_> {
    fn as_finding(&self, kind: Kind) -> Finding {
        Finding { kind, span: self.token.span() }
    }
}
