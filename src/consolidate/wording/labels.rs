//! Whether a fact's own words bear out the key or the last day that a rewrite gives it.

use chrono::{Datelike, Days, NaiveDate};

use super::cover::{Fault, doubt};
use super::tokens::{Token, clauses, content, has, has_any};
use super::vocabulary::List;
use super::{Role, words_of_day};
use crate::text::relative;

/// How many days a fact may outlast the day that it names.
const GRACE_DAYS: u64 = 7;

/// A key is served with its fact, so it must not claim what the fact does not.
pub fn fits_key(key: &[Token], fact: &[Token]) -> Result<(), Fault> {
    let is_foreign = |word: &&Token| !has(fact, word) && !word.is_in(List::Attribute);
    match content(key).find(is_foreign) {
        Some(word) => doubt(format!("its key has `{}`, which the fact does not", word.spelling)),
        None => Ok(()),
    }
}

/// Checks that all of a fact, which was `stated` on a day, is over after `until`.
pub fn fits_until(
    until: NaiveDate,
    text: &str,
    tokens: &[Token],
    stated: NaiveDate,
) -> Result<(), Fault> {
    let is_relative = relative::find(text)
        .is_some_and(|phrase| phrase.possible_days(stated).any(|day| day == until));
    let has_year = tokens.iter().any(|word| word.role == Role::Year);
    let is_named = (has_year || (0..366).contains(&(until - stated).num_days()))
        && (0..=GRACE_DAYS)
            .filter_map(|days| until.checked_sub_days(Days::new(days)))
            .any(|day| is_last_date(day, tokens));
    if !is_named && !is_relative {
        return doubt(format!("the fact does not name {until} as its last day"));
    }
    let has_end = has_any(tokens, "until through expir");
    let lasts = |word: &Token| {
        word.is_in(List::Lasting)
            || word.is_in(List::Change) && !word.is("reschedul postpon")
            || word.is("each since after")
            || word.is("from") && !has_any(tokens, "to")
            || word.is_past == Some(true)
            // "Returns are due on 31 January" holds every year.
            || word.spelling == "are due" && !has_year
    };
    let is_undated = |clause: &[Token]| {
        let is_date = |word: &Token| matches!(word.role, Role::Month | Role::Time);
        content(clause).any(|word| !word.is_figure()) && !clause.iter().any(is_date)
    };
    let has_other_part = clauses(tokens).count() > 1 && clauses(tokens).any(is_undated);
    match has_other_part || !has_end && tokens.iter().any(lasts) {
        true => doubt(format!("some of the fact may still hold after {until}")),
        false => Ok(()),
    }
}

/// Tells whether the last date in a text is this day, or a month that ends with it.
fn is_last_date(day: NaiveDate, tokens: &[Token]) -> bool {
    let Some(at) = tokens.iter().rposition(|word| word.role == Role::Month) else {
        return false;
    };
    let [year, month, number] = words_of_day(day).map(|word| word.term);
    let is_number = |word: &&Token| word.role == Role::Number;
    let before = tokens[..at].iter().rev().find(|word| !word.is("of")).filter(is_number);
    let own_number = before.or(tokens.get(at + 1).filter(is_number));
    let ends_month = day.succ_opt().is_some_and(|next| next.day() == 1);
    tokens[at].term == month
        && own_number.map_or(ends_month, |word| word.term == number)
        && tokens.iter().rfind(|word| word.role == Role::Year).is_none_or(|word| word.term == year)
}
