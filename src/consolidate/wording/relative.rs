//! Dates that depend on the day on which they were said.

use std::ops::Range;

use chrono::{Datelike, Days, NaiveDate, Weekday};

use super::{ContentWords, Role, Word, number, word, words_of_day};

/// A phrase such as "next Tuesday" or "in two weeks".
pub struct Relative {
    /// Where it is in the text.
    pub span: Range<usize>,
    /// The days that it could mean, counted from the day it was said.
    offsets: Range<i64>,
    weekday: Option<Weekday>,
}

/// Finds the first relative date in a text.
pub fn find(text: &str) -> Option<Relative> {
    // Every phrase is ASCII, and this keeps each word where it is.
    let lower = text.to_ascii_lowercase();
    let spellings: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let start = |at: usize| spellings[at].as_ptr().addr() - lower.as_ptr().addr();
    (0..spellings.len()).find_map(|at| {
        let phrase = &spellings[at..spellings.len().min(at + 3)];
        let (length, offsets, weekday) = read(phrase)?;
        // "The last Friday of the month" and "the next day" are the same whenever they are said.
        let is_in_path = text[..start(at)].ends_with(['/', '_', '-', '.']);
        let is_definite = is_in_path
            || at > 0
                && ["the", "each", "every"].contains(&spellings[at - 1])
                && phrase[0] != "day";
        let span = start(at)..start(at + length - 1) + phrase[length - 1].len();
        (!is_definite).then_some(Relative { span, offsets, weekday })
    })
}

fn read(phrase: &[&str]) -> Option<(usize, Range<i64>, Option<Weekday>)> {
    let days_in = |unit: &str| {
        [("day", 1), ("week", 7), ("month", 31), ("year", 366)]
            .iter()
            .find(|(name, _)| unit.trim_end_matches('s') == *name)
            .map(|(_, days)| *days)
    };
    let count = |word: &str| {
        if word == "a" {
            Some(1)
        } else {
            number(word)?.0.parse::<i64>().ok().filter(|count| *count < 1000)
        }
    };
    let around = |count: i64, unit: i64| {
        count * unit - unit / 2 - count.abs() * (unit / 31)
            ..count * unit + unit / 2 + count.abs() * (unit / 31) + 1
    };
    Some(match *phrase {
        ["day", "after", "tomorrow"] => (3, 2..3, None),
        ["day", "before", "yesterday"] => (3, -2..-1, None),
        ["last", "night", ..] => (2, -1..0, None),
        ["today" | "tonight", ..] => (1, 0..1, None),
        ["tomorrow", ..] => (1, 1..2, None),
        ["yesterday", ..] => (1, -1..0, None),
        [direction @ ("next" | "this" | "last"), unit, ..] => {
            let weekday = unit.parse::<Weekday>().ok().filter(|_| unit.len() > 5);
            let days = weekday
                .map(|_| 7)
                .or((unit == "weekend").then_some(7))
                .or(days_in(unit).filter(|days| *days > 1))?;
            let offsets = match direction {
                "next" => 1..2 * days,
                "last" => 1 - 2 * days..0,
                _ => 1 - days..days,
            };
            (2, offsets, weekday)
        }
        ["in", amount, unit] => (3, around(count(amount)?, days_in(unit)?), None),
        [amount, unit, "ago"] => (3, around(-count(amount)?, days_in(unit)?), None),
        _ => return None,
    })
}

impl Relative {
    /// Returns the words of the day that this means, having been said `on` a day, for which `text`
    /// has the most words; `None` if it has none that fit.
    pub fn resolved_in(&self, text: &ContentWords, on: NaiveDate) -> Option<Vec<Word>> {
        let shift = |days: i64| {
            if days < 0 {
                on.checked_sub_days(Days::new(days.unsigned_abs()))
            } else {
                on.checked_add_days(Days::new(days.unsigned_abs()))
            }
        };
        let days = self
            .offsets
            .clone()
            .filter_map(shift)
            .filter(|day| self.weekday.is_none_or(|weekday| day.weekday() == weekday));
        let spelled = |day: NaiveDate| -> Vec<Word> {
            let weekday = word(&day.weekday().to_string(), "", Role::Time);
            words_of_day(day).into_iter().chain([weekday]).filter(|word| text.has(word)).collect()
        };
        let is_date = |words: &Vec<Word>| {
            words.iter().any(|word| word.role == Role::Month)
                || (self.offsets.clone().count() > 366
                    && words.iter().any(|word| word.role == Role::Year))
        };
        days.map(spelled).filter(is_date).max_by_key(Vec::len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_depends_on_the_day_is_relative() {
        let found = |text: &'static str| find(text).map(|relative| &text[relative.span]);
        let texts = [
            "Due next Tuesday.",
            "Left two weeks ago",
            "Back in 3 days",
            "Paid the last Friday of a month",
            "Lasts 3 days",
            "Use this method",
        ];
        assert_eq!(
            texts.map(found),
            [Some("next Tuesday"), Some("two weeks ago"), Some("in 3 days"), None, None, None]
        );
    }
}
