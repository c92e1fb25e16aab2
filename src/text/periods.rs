//! Finds the days, months and years that an English query names.

use std::ops::Range;

use chrono::{Datelike, Days, Month, Months, NaiveDate, Weekday};

use super::dates::plain_word;

const COUNTS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// A text that names more periods than this is a log or a table, and does not ask about them.
const MAX_PERIODS: usize = 4;

/// A run of calendar days.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// The first day.
    pub first: NaiveDate,
    /// The last day, which is part of the period.
    pub last: NaiveDate,
    /// Whether the year was left out, so that the same days of any year are meant.
    pub is_yearly: bool,
}

/// A period, and the words that name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// The days that are meant.
    pub period: Period,
    /// The words, in lowercase.
    pub words: String,
}

impl Period {
    /// Returns how many days `day` lies after the period: zero within it, negative before it.
    pub fn days_after(&self, day: NaiveDate) -> i32 {
        let span = self.days();
        let mut day = day.num_days_from_ce();
        if self.is_yearly {
            let years = (f64::from(day - (span.start + span.end) / 2) / 365.25).round();
            day -= (years * 365.25).round() as i32;
        }
        day - day.clamp(span.start, span.end - 1)
    }

    /// Returns the number of days in the period.
    pub fn length(&self) -> usize {
        self.days().len()
    }

    fn days(&self) -> Range<i32> {
        self.first.num_days_from_ce()..self.last.max(self.first).num_days_from_ce() + 1
    }

    fn of_days(first: NaiveDate, days: u64) -> Option<Self> {
        let last = first.checked_add_days(Days::new(days - 1))?;
        Some(Self { first, last, is_yearly: false })
    }

    fn of_months(year: i32, month: u32, months: u32) -> Option<Self> {
        let first = NaiveDate::from_ymd_opt(year, month, 1)?;
        let last = first.checked_add_months(Months::new(months))?.pred_opt()?;
        Some(Self { first, last, is_yearly: false })
    }
}

/// Returns the periods that `text` names: "2026-03-31", "8 May 2023", "Aug 15th", "in June",
/// "2023", "yesterday", "last week", "last Friday", "three days ago".
pub fn mentions(text: &str, today: NaiveDate) -> Vec<Mention> {
    let text = text.to_ascii_lowercase();
    let words: Vec<&str> = text
        .split(|character: char| !character.is_ascii_alphanumeric() && character != '-')
        .filter(|word| !word.is_empty())
        .collect();
    let mut mentions = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let previous = at.checked_sub(1).map_or("", |before| words[before]);
        let rest = &words[at..];
        let Some((period, length)) =
            calendar(previous, rest, today).or_else(|| relative(rest, today))
        else {
            at += 1;
            continue;
        };
        if mentions.len() == MAX_PERIODS {
            return Vec::new();
        }
        mentions.push(Mention { period, words: rest[..length].join(" ") });
        at += length;
    }
    mentions
}

/// Reads a date from the start of `words`, and returns it with the number of words it takes.
fn calendar(previous: &str, words: &[&str], today: NaiveDate) -> Option<(Period, usize)> {
    let word = |at: usize| words.get(at).copied().unwrap_or("");
    if let Some(period) = numeric(word(0)) {
        return Some((period, 1));
    }
    let (month, day, length) = match (day(word(0)), month(word(0))) {
        (Some(day), _) if word(1) == "of" => (month(word(2))?, Some(day), 3),
        (Some(day), _) => (month(word(1))?, Some(day), 2),
        (None, month) => (month?, day(word(1)), 1 + usize::from(day(word(1)).is_some())),
    };
    let year = year(word(length));
    // "May", "March" and "Jan" are also a verb or a name.
    let is_introduced =
        matches!(previous, "in" | "of" | "during" | "since" | "last" | "this" | "early" | "late");
    if day.is_none() && year.is_none() && !is_introduced {
        return None;
    }
    let in_year = year.unwrap_or(today.year());
    let period = match day {
        Some(day) => Period::of_days(NaiveDate::from_ymd_opt(in_year, month, day)?, 1)?,
        None => Period::of_months(in_year, month, 1)?,
    };
    Some((Period { is_yearly: year.is_none(), ..period }, length + usize::from(year.is_some())))
}

/// Reads `2026`, `2026-03` or `2026-03-31`.
fn numeric(word: &str) -> Option<Period> {
    let mut fields = word.splitn(3, '-');
    let year = year(fields.next()?)?;
    let Some(month) = fields.next() else {
        return Period::of_months(year, 1, 12);
    };
    let month = month.parse().ok()?;
    match fields.next() {
        Some(day) => Period::of_days(NaiveDate::from_ymd_opt(year, month, day.parse().ok()?)?, 1),
        None => Period::of_months(year, month, 1),
    }
}

fn relative(words: &[&str], today: NaiveDate) -> Option<(Period, usize)> {
    match *words {
        ["today", ..] => Some((back(today, 0, "day")?, 1)),
        ["yesterday", ..] => Some((back(today, 1, "day")?, 1)),
        ["this", unit, ..] => Some((back(today, 0, unit)?, 2)),
        ["last", "night", ..] => Some((back(today, 1, "day")?, 2)),
        ["last", unit, ..] if unit != "day" => {
            // In "last sat" or "last sun", the short form is more often another word.
            let period = match unit.parse::<Weekday>().ok().filter(|_| unit.len() > 3) {
                Some(weekday) => back(today, today.weekday().pred().days_since(weekday) + 1, "day"),
                None => back(today, 1, unit),
            };
            Some((period?, 2))
        }
        [count, unit, "ago", ..] => {
            let count = match COUNTS.iter().position(|word| *word == count) {
                Some(index) => index as u16 + 1,
                None if count == "a" => 1,
                None => count.parse().ok()?,
            };
            Some((back(today, count.into(), unit.trim_end_matches('s'))?, 3))
        }
        _ => None,
    }
}

/// Returns the calendar day, week, month or year that lies `count` of them before today's.
fn back(today: NaiveDate, count: u32, unit: &str) -> Option<Period> {
    let days_back = |days: u32| today.checked_sub_days(Days::new(days.into()));
    match unit {
        "day" => Period::of_days(days_back(count)?, 1),
        "week" => {
            Period::of_days(days_back(7 * count + today.weekday().num_days_from_monday())?, 7)
        }
        "month" => {
            let day = today.checked_sub_months(Months::new(count))?;
            Period::of_months(day.year(), day.month(), 1)
        }
        "year" => Period::of_months(today.year() - count as i32, 1, 12),
        _ => None,
    }
}

fn year(word: &str) -> Option<i32> {
    word.parse().ok().filter(|year| word.len() == 4 && (1970..2100).contains(year))
}

fn month(word: &str) -> Option<u32> {
    plain_word(word).parse().ok().map(|month: Month| month.number_from_month())
}

fn day(word: &str) -> Option<u32> {
    plain_word(word).parse().ok().filter(|day| (1..=31).contains(day))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn date(text: &str) -> NaiveDate {
        text.parse().unwrap()
    }

    /// Today is Friday, 25 December 2026.
    fn periods(text: &str) -> Vec<Period> {
        mentions(text, date("2026-12-25")).iter().map(|mention| mention.period).collect()
    }

    #[test]
    fn reads_absolute_and_relative_dates() {
        for (text, first, last) in [
            ("what broke on 2026-03-31?", "2026-03-31", "2026-03-31"),
            ("on 8 May, 2023", "2023-05-08", "2023-05-08"),
            ("the 8th of May 2023", "2023-05-08", "2023-05-08"),
            ("Aug 15th, 2023", "2023-08-15", "2023-08-15"),
            ("February 2024", "2024-02-01", "2024-02-29"),
            ("in 2023", "2023-01-01", "2023-12-31"),
            ("yesterday", "2026-12-24", "2026-12-24"),
            ("last week", "2026-12-14", "2026-12-20"),
            ("last Friday", "2026-12-18", "2026-12-18"),
            ("two months ago", "2026-10-01", "2026-10-31"),
        ] {
            let expected = Period { first: date(first), last: date(last), is_yearly: false };
            assert_eq!(periods(text), [expected], "{text}");
        }
    }

    #[test]
    fn a_month_without_a_year_means_any_year() {
        let december = periods("in December")[0];
        assert_eq!(december.days_after(date("2021-12-10")), 0);
        assert_eq!(december.days_after(date("2023-01-05")), 5);
    }

    #[test]
    fn words_that_only_look_like_dates_are_left() {
        for text in ["May I ask Jan?", "ticket SW-2023", "31 February", "the last deploy"] {
            assert_eq!(periods(text), [], "{text}");
        }
    }

    proptest! {
        #[test]
        fn any_text_is_read(text in r"(([0-9-]{1,10}|may|of|last|ago|years|weeks|\PC) ){0,8}") {
            for today in [NaiveDate::MIN, date("2026-12-25"), NaiveDate::MAX] {
                for mention in mentions(&text, today) {
                    mention.period.days_after(NaiveDate::MIN);
                    mention.period.days_after(NaiveDate::MAX);
                }
            }
        }
    }
}
