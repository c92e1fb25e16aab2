//! Dates that depend on the day on which they were said.

use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate, TimeDelta, Weekday};

const COUNTS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];
/// Beside one of these, "in two days" is how long something always takes.
const HABIT_WORDS: [&str; 8] =
    ["always", "are", "each", "every", "must", "normally", "should", "usually"];

/// A phrase such as "next Tuesday" or "in two weeks".
pub struct Relative {
    /// Where it is in the text.
    pub span: Range<usize>,
    /// How many units it lies after the day on which it was said.
    count: i64,
    unit: Unit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Day,
    Weekday(Weekday),
    Weekend,
    Week,
    Month,
    Year,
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
        let (length, count, unit) = read(phrase)?;
        // "The last Friday of the month" and "the next day" are the same whenever they are said.
        let is_in_path = text[..start(at)].ends_with(['/', '_', '-', '.']);
        // In "USA Today", the capital is that of a name.
        let before = text[..start(at)].trim_end();
        let is_name = length == 1
            && before.ends_with(char::is_alphabetic)
            && text[start(at)..].starts_with(char::is_uppercase)
            && text[start(at) + 1..].starts_with(char::is_lowercase);
        let is_definite = is_in_path
            || is_name
            || at > 0
                && ["the", "each", "every"].contains(&spellings[at - 1])
                && phrase[0] != "day";
        let span = start(at)..start(at + length - 1) + phrase[length - 1].len();
        (!is_definite).then_some(Relative { span, count, unit })
    })
}

/// Returns a note such as ` ("tomorrow" = 2026-04-01)` for the relative dates in a text that was
/// said `on` a day, or nothing.
pub fn note(text: &str, on: NaiveDate) -> String {
    const MOST_NOTED: usize = 3;
    let is_habit = || {
        let mut words = text.split(|c: char| !c.is_alphanumeric());
        words.any(|word| HABIT_WORDS.iter().any(|habit| habit.eq_ignore_ascii_case(word)))
    };
    let (mut rest, mut notes) = (text, Vec::new());
    for _ in 0..MOST_NOTED {
        let Some(relative) = find(rest) else { break };
        let phrase = &rest[relative.span.clone()];
        let is_duration = phrase[..2].eq_ignore_ascii_case("in") && is_habit();
        let meant = relative.meant(on).filter(|_| !is_duration);
        notes.extend(meant.map(|meant| format!("\"{phrase}\" = {meant}")));
        rest = &rest[relative.span.end..];
    }
    if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) }
}

/// Returns the number of words that a phrase takes, and what they say.
fn read(phrase: &[&str]) -> Option<(usize, i64, Unit)> {
    let unit_of = |word: &str| match word.trim_end_matches('s') {
        "day" => Some(Unit::Day),
        "week" => Some(Unit::Week),
        "weekend" => Some(Unit::Weekend),
        "month" => Some(Unit::Month),
        "year" => Some(Unit::Year),
        // In "last sat" or "this sun", the short form is more often another word.
        _ => word.parse().ok().filter(|_| word.len() > 5).map(Unit::Weekday),
    };
    let count_of = |word: &str| match COUNTS.iter().position(|count| *count == word) {
        Some(at) => Some(at as i64 + 1),
        None if word == "a" => Some(1),
        None => word.parse().ok().filter(|count| *count < 1000),
    };
    let counted =
        |word: &str| unit_of(word).filter(|unit| !matches!(unit, Unit::Weekday(_) | Unit::Weekend));
    Some(match *phrase {
        ["day", "after", "tomorrow"] => (3, 2, Unit::Day),
        ["day", "before", "yesterday"] => (3, -2, Unit::Day),
        ["last", "night", ..] => (2, -1, Unit::Day),
        ["today" | "tonight", ..] => (1, 0, Unit::Day),
        ["tomorrow", ..] => (1, 1, Unit::Day),
        ["yesterday", ..] => (1, -1, Unit::Day),
        [direction @ ("next" | "this" | "last"), unit, ..] => {
            let count = i64::from(direction == "next") - i64::from(direction == "last");
            (2, count, unit_of(unit).filter(|unit| *unit != Unit::Day)?)
        }
        ["in", count, unit] => (3, count_of(count)?, counted(unit)?),
        [count, unit, "ago"] => (3, -count_of(count)?, counted(unit)?),
        _ => return None,
    })
}

impl Relative {
    /// Spells the day, week, month or year that this most likely meant `on` a day.
    fn meant(&self, on: NaiveDate) -> Option<String> {
        let shift = |days: i64| on.checked_add_signed(TimeDelta::days(days));
        let until = |weekday: Weekday| i64::from(weekday.days_since(on.weekday()));
        let to_monday = -i64::from(on.weekday().num_days_from_monday());
        let months = Months::new(self.count.unsigned_abs() as u32);
        Some(match (self.unit, self.count) {
            (Unit::Day, count) => shift(count)?.to_string(),
            (Unit::Weekday(day), 1) if until(day) == 0 => shift(7)?.to_string(),
            (Unit::Weekday(day), count) => shift(until(day) + 7 * count.min(0))?.to_string(),
            (Unit::Weekend, count) => {
                format!("the weekend of {}", shift(to_monday + 5 + 7 * count)?)
            }
            (Unit::Week, count) => format!("the week of {}", shift(7 * count)?),
            (Unit::Month, ..0) => on.checked_sub_months(months)?.format("%B %Y").to_string(),
            (Unit::Month, _) => on.checked_add_months(months)?.format("%B %Y").to_string(),
            (Unit::Year, count) => (i64::from(on.year()) + count).to_string(),
        })
    }

    /// Returns every day that a speaker could have meant `on` a day.
    pub fn possible_days(&self, on: NaiveDate) -> impl Iterator<Item = NaiveDate> {
        let length = match self.unit {
            Unit::Day => 1,
            Unit::Weekday(_) | Unit::Weekend | Unit::Week => 7,
            Unit::Month => 31,
            Unit::Year => 366,
        };
        let slack = length - 1 + self.count.abs() * (length / 31);
        let offsets = self.count * length - slack..=self.count * length + slack;
        let days = offsets.filter_map(move |days| on.checked_add_signed(TimeDelta::days(days)));
        days.filter(|day| !matches!(self.unit, Unit::Weekday(own) if own != day.weekday()))
    }

    pub fn is_in_years(&self) -> bool {
        self.unit == Unit::Year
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

    #[test]
    fn a_note_gives_the_day_that_was_meant() {
        let tuesday = NaiveDate::from_ymd_opt(2026, 3, 31).unwrap();
        for (phrase, meant) in [
            ("Tomorrow", "2026-04-01"),
            ("next Tuesday", "2026-04-07"),
            ("this Friday", "2026-04-03"),
            ("last Tuesday", "2026-03-24"),
            ("last Monday", "2026-03-30"),
            ("in two weeks", "the week of 2026-04-14"),
            ("this weekend", "the weekend of 2026-04-04"),
            ("next month", "April 2026"),
            ("3 years ago", "2023"),
        ] {
            assert_eq!(note(phrase, tuesday), format!(" (\"{phrase}\" = {meant})"));
        }
        assert_eq!(note("Invoices are due in 30 days.", tuesday), "");
    }
}
