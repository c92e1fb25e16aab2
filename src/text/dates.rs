//! The clock, and dates as people and scripts give them.

use std::ops::Range;

use chrono::{
    DateTime, Local, Month, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, SubsecRound,
    TimeDelta, TimeZone, Utc, Weekday,
};

use super::visible::excerpt;
use crate::error::{Error, Result};

/// Where the time comes from. The default is the system's clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    fixed: Option<DateTime<Utc>>,
}

impl Clock {
    /// Returns a clock that always shows `time`, for tests and simulations.
    pub fn fixed(time: DateTime<Utc>) -> Self {
        Self { fixed: Some(time) }
    }

    /// Returns the time, to the second.
    pub fn now(&self) -> DateTime<Utc> {
        self.fixed.unwrap_or_else(Utc::now).trunc_subsecs(0)
    }

    /// Returns the local calendar day.
    pub fn today(&self) -> NaiveDate {
        local_day(self.now())
    }

    /// Reads a time, as RFC 3339 or as local `YYYY-MM-DD HH:MM[:SS]`, or else a day as
    /// [`Self::parse_day`] does. Returns all that it covers: an instant, or that local day.
    pub fn parse_span(&self, text: &str) -> Result<Range<DateTime<Utc>>> {
        // An hour that the clocks skip is read as the hour after it.
        let local = |time: NaiveDateTime| {
            let earliest = |time| Local.from_local_datetime(&time).earliest();
            earliest(time)
                .or_else(|| earliest(time + TimeDelta::hours(1)))
                .map_or(time.and_utc(), |time| time.to_utc())
        };
        let spaced = text.trim().replacen('T', " ", 1);
        let naive = || {
            ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"]
                .iter()
                .find_map(|form| NaiveDateTime::parse_from_str(&spaced, form).ok())
        };
        let is_dated = spaced.get(..10).and_then(iso_day).is_some();
        let zoned = ["%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M%#z"]
            .iter()
            .find_map(|form| DateTime::parse_from_str(&spaced, form).ok());
        let time = DateTime::parse_from_rfc3339(text.trim())
            .ok()
            .or(zoned.filter(|_| is_dated))
            .map(|time| time.to_utc());
        if let Some(time) = time.or_else(|| is_dated.then(naive).flatten().map(local)) {
            return Ok(time..time + TimeDelta::microseconds(1));
        }
        let hint = "write it as 2026-03-31T09:00:00Z, 2026-03-31 09:00 or 2026-03-31";
        let day = self
            .parse_day(text)
            .map_err(|_| Error::usage(format!("`{}` is not a time", excerpt(text, 40)), hint))?;
        let start = day.and_time(NaiveTime::MIN);
        Ok(local(start)..local(start + TimeDelta::days(1)))
    }

    /// Reads `2026-03-31`, `2026/03/31`, `31 Mar 2026`, an RFC 3339 time, `today`,
    /// `yesterday` or `tomorrow` as a day.
    pub fn parse_day(&self, text: &str) -> Result<NaiveDate> {
        let day =
            match text.trim() {
                "today" => Some(self.today()),
                "yesterday" => self.today().pred_opt(),
                "tomorrow" => self.today().succ_opt(),
                text => day_from(text.as_bytes()).or_else(|| spelled_day(&words_of(text))).or_else(
                    || DateTime::parse_from_rfc3339(text).ok().map(|time| local_day(time.to_utc())),
                ),
            };
        day.ok_or_else(|| {
            Error::usage(
                format!("`{}` is not a date", excerpt(text, 40)),
                "write it as YYYY-MM-DD, such as 2026-03-31",
            )
        })
    }
}

/// Returns the local calendar day of a time.
pub fn local_day(time: DateTime<Utc>) -> NaiveDate {
    time.with_timezone(&Local).date_naive()
}

/// Spells a time the way it is stored.
pub fn rfc3339(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Reads exactly `YYYY-MM-DD`.
pub fn iso_day(text: &str) -> Option<NaiveDate> {
    day_from(text.as_bytes()).filter(|_| text.as_bytes()[4] == b'-')
}

/// Finds the first `YYYY-MM-DD` or `YYYY/MM/DD` in a text, and where it starts.
pub fn find_day(text: &str) -> Option<(usize, NaiveDate)> {
    text.as_bytes().windows(10).enumerate().find_map(|(at, window)| Some((at, day_from(window)?)))
}

/// Reads the date with which a journal's entry or heading opens: `2026-12-24`, `December 24, 2026`
/// or `24 Dec 2026`, after nothing but words such as `Run 7 on Thursday`.
pub fn opening_day(text: &str) -> Option<NaiveDate> {
    const LABELS: [&str; 14] = [
        "at", "daily", "date", "entry", "for", "journal", "log", "nightly", "notes", "of", "on",
        "run", "session", "update",
    ];
    let opening = &text[..text.char_indices().nth(48).map_or(text.len(), |(at, _)| at)];
    // Every date has a year.
    memchr::memchr2(b'1', b'2', opening.as_bytes())?;
    let numeric = find_day(opening);
    let before = &opening[..numeric.map_or(opening.len(), |(at, _)| at)];
    let words: Vec<&str> = words_of(before);
    for (at, word) in words.iter().enumerate() {
        if let Some(day) = words.get(at..at + 3).and_then(spelled_day) {
            return Some(day);
        }
        let is_label = LABELS.iter().any(|label| word.eq_ignore_ascii_case(label));
        if !(is_label || word.parse::<Weekday>().is_ok() || word.parse::<u64>().is_ok()) {
            return None;
        }
    }
    numeric.map(|(_, day)| day)
}

fn words_of(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn spelled_day(words: &[&str]) -> Option<NaiveDate> {
    let words: [&str; 3] = words.try_into().ok()?;
    let (month, day) = [(words[0], words[1]), (words[1], words[0])]
        .into_iter()
        .find_map(|(month, day)| Some((month.parse::<Month>().ok()?, day)))?;
    let year = words[2].parse().ok().filter(|year| *year > 999)?;
    NaiveDate::from_ymd_opt(
        year,
        month.number_from_month(),
        day.trim_end_matches(char::is_alphabetic).parse().ok()?,
    )
}

fn day_from(bytes: &[u8]) -> Option<NaiveDate> {
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, digit| Some(sum * 10 + char::from(*digit).to_digit(10)?))
    };
    if bytes.len() != 10 || !matches!(bytes[4], b'-' | b'/') || bytes[7] != bytes[4] {
        return None;
    }
    let year = number(&bytes[..4])?.try_into().ok()?;
    NaiveDate::from_ymd_opt(year, number(&bytes[5..7])?, number(&bytes[8..])?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_may_be_spelled_as_tools_spell_it() {
        for text in [
            "2026-03-17T08:00:00Z",
            "2026-03-17T08:00Z",
            "2026-03-17T13:30:00+0530",
            "2026-03-17 09:00:00.0+01:00",
        ] {
            assert_eq!(
                rfc3339(Clock::default().parse_span(text).unwrap().start),
                "2026-03-17T08:00:00Z"
            );
        }
    }

    #[test]
    fn a_day_may_be_spelled_in_any_way_that_is_not_ambiguous() {
        let read = ["2026/03/01", "1 Mar 2026", "March 1, 2026", "01/03/2026"]
            .map(|text| Clock::default().parse_day(text).ok());
        let day = NaiveDate::from_ymd_opt(2026, 3, 1);
        assert_eq!(read, [day, day, day, None]);
    }

    #[test]
    fn an_entry_opens_with_its_date_and_a_fact_only_mentions_one() {
        for text in [
            "2026-12-24: ok",
            "[2026/12/24 03:00]",
            "December 24th, 2026",
            "Thu 24 Dec 2026 - ok",
            "Run 7 on 2026-12-24",
        ] {
            assert_eq!(opening_day(text), NaiveDate::from_ymd_opt(2026, 12, 24), "{text}");
        }
        for text in ["Ana (joined 2026-12-24)", "Due on December 24, 2026", "May 24 people come"] {
            assert_eq!(opening_day(text), None, "{text}");
        }
    }
}
