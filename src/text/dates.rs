//! The clock, and dates as people and scripts give them.

use std::ops::Range;
use std::time::SystemTime;

use chrono::{
    DateTime, Datelike, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, SubsecRound,
    TimeDelta, TimeZone, Utc, Weekday,
};
use unicode_normalization::UnicodeNormalization;

use super::names;
use super::visible::excerpt;
use crate::error::{Error, Result};

/// A fact's comment has four digits for the year.
const LAST_YEAR: i32 = 9999;

/// The formats of a day, as [`read_days`] joins its words. `%B` is a month's name, short or in full.
const YEAR_FIRST: [&str; 2] = ["%Y-%m-%d", "%Y-%B-%d"];
const NAMED_MONTH: [&str; 2] = ["%d-%B-%Y", "%B-%d-%Y"];
const YEAR_LAST: [&str; 2] = ["%d-%m-%Y", "%m-%d-%Y"];
/// The formats of a day in a file's name.
const NAME_DAYS: [&str; 3] = ["%Y-%m-%d", "%Y_%m_%d", "%Y.%m.%d"];
/// The formats of a time of day, without its spaces and offset.
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p"];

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

    /// Returns the milliseconds since 1970, which order changes that are made within one second.
    pub(crate) fn milliseconds(&self) -> i64 {
        self.fixed.unwrap_or_else(Utc::now).timestamp_millis()
    }

    /// Returns [`Self::milliseconds`] for when a file was `modified`. A fixed clock knows only its
    /// own time.
    pub(crate) fn milliseconds_at(&self, modified: SystemTime) -> i64 {
        self.fixed.unwrap_or_else(|| Utc::now().min(modified.into())).timestamp_millis()
    }

    /// Returns the local calendar day.
    pub fn today(&self) -> NaiveDate {
        local_day(self.now())
    }

    /// Reads a day as [`Self::parse_day`] does, and perhaps a time of day after it, which is local
    /// unless it has an offset. Returns all that it covers: an instant, or that local day.
    pub fn parse_span(&self, text: &str) -> Result<Range<DateTime<Utc>>> {
        let hint = "write it as 2026-03-31T09:00:00Z, 2026-03-31 09:00 or 2026-03-31";
        Ok(match self.parse(text, "time", hint)? {
            (_, Some(time)) => time..time + TimeDelta::microseconds(1),
            (day, None) => {
                let start = day.and_time(NaiveTime::MIN);
                from_local(start)..from_local(start + TimeDelta::days(1))
            }
        })
    }

    /// Reads `2026-03-31`, `2026/3/31`, `31 Mar 2026`, `Mar 31, 2026`, `31/03/2026`, a time, `today`,
    /// `yesterday` or `tomorrow` as a day. One that could be two days, as `01/02/2026`, is refused.
    pub fn parse_day(&self, text: &str) -> Result<NaiveDate> {
        let (day, time) = self.parse(text, "date", "write it as YYYY-MM-DD, such as 2026-03-31")?;
        Ok(time.map(local_day).filter(|day| day.year() <= LAST_YEAR).unwrap_or(day))
    }

    fn parse(
        &self,
        text: &str,
        what: &str,
        hint: &str,
    ) -> Result<(NaiveDate, Option<DateTime<Utc>>)> {
        let unreadable = || Error::usage(format!("`{}` is not a {what}", excerpt(text, 40)), hint);
        let plain: String = text.trim().nfkc().collect();
        let hour = plain
            .find(':')
            .map(|colon| plain[..colon].trim_end_matches(|c: char| c.is_ascii_digit()));
        let (day, time) = plain.split_at(hour.map_or(plain.len(), str::len));
        let day = if time.is_empty() { day } else { day.strip_suffix(['T', 't']).unwrap_or(day) };
        let day = match self.days_meant(day)[..] {
            [day] => day,
            [first, second] => {
                let (text, [one, other]) =
                    (excerpt(text, 40), [first, second].map(|day| day.format("%-d %B")));
                return Err(Error::usage(
                    format!("`{text}` is ambiguous: it could be {one} or {other}"),
                    format!("write it as YYYY-MM-DD: {first} or {second}"),
                ));
            }
            _ => return Err(unreadable()),
        };
        let time = (!time.is_empty()).then(|| time_on(day, time).ok_or_else(unreadable));
        Ok((day, time.transpose()?))
    }

    /// Returns each day that a text could mean.
    fn days_meant(&self, text: &str) -> Vec<NaiveDate> {
        let text = text.to_lowercase().replace(['年', '月', '日'], " ");
        let is_filler =
            |word: &&str| ["at", "of", "the"].contains(word) || word.parse::<Weekday>().is_ok();
        let words: Vec<&str> =
            words_of(&text).into_iter().filter(|word| !is_filler(word)).collect();
        match words[..] {
            ["today"] => vec![self.today()],
            ["yesterday"] => Vec::from_iter(self.today().pred_opt()),
            ["tomorrow"] => Vec::from_iter(self.today().succ_opt()),
            // `%Y` alone would also read the `27` of `16/01/27`.
            [year, _, _] if is_year(year) => read_days(&words, &YEAR_FIRST),
            [_, _, year] if is_year(year) => read_days(&words, &[NAMED_MONTH, YEAR_LAST].concat()),
            _ => Vec::new(),
        }
    }
}

/// Returns each different day that one of `formats` reads in the words.
fn read_days(words: &[&str], formats: &[&str]) -> Vec<NaiveDate> {
    let text = words.iter().map(|word| plain_word(word)).collect::<Vec<_>>().join("-");
    let days = formats.iter().filter_map(|format| NaiveDate::parse_from_str(&text, format).ok());
    let mut days: Vec<NaiveDate> = days.collect();
    days.dedup();
    days
}

/// Turns `Sept` into `Sep` and `3rd` into `3`, since chrono reads neither.
pub(super) fn plain_word(word: &str) -> &str {
    if word.eq_ignore_ascii_case("sept") {
        return "Sep";
    }
    let number = ["st", "nd", "rd", "th"].iter().find_map(|end| names::without_suffix(word, end));
    number.filter(|number| number.parse::<u8>().is_ok()).unwrap_or(word)
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && has_year(word)
}

/// Reads `09:00`, `9:00:30.5 pm` or the like, with or without an offset, as a time on a day.
fn time_on(day: NaiveDate, text: &str) -> Option<DateTime<Utc>> {
    let time = text.to_uppercase().replace(' ', "").replace("UTC", "Z").replace("GMT", "Z");
    let text = format!("{day} {}", time.replace("Z+", "+").replace("Z-", "-"));
    TIMES.iter().find_map(|form| {
        let zoned = DateTime::parse_from_str(&text, &format!("%Y-%m-%d {form}%#z"));
        let local = || NaiveDateTime::parse_from_str(&text, &format!("%Y-%m-%d {form}"));
        zoned.map(|time| time.to_utc()).or_else(|_| local().map(from_local)).ok()
    })
}

/// An hour that the clocks skip is read as the hour after it.
fn from_local(time: NaiveDateTime) -> DateTime<Utc> {
    let earliest = |time| Local.from_local_datetime(&time).earliest();
    earliest(time)
        .or_else(|| earliest(time + TimeDelta::hours(1)))
        .map_or(time.and_utc(), |time| time.to_utc())
}

/// Returns the local calendar day of a time.
pub fn local_day(time: DateTime<Utc>) -> NaiveDate {
    time.with_timezone(&Local).date_naive()
}

/// Renders a time the way it is stored.
pub fn rfc3339(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Tells whether a text has four digits in a row, as a date has that means the same on any day.
pub fn has_year(text: &str) -> bool {
    text.as_bytes().windows(4).any(|digits| digits.iter().all(u8::is_ascii_digit))
}

/// Reads exactly `YYYY-MM-DD`.
pub fn iso_day(text: &str) -> Option<NaiveDate> {
    day_from(text.as_bytes()).filter(|_| text.as_bytes()[4] == b'-')
}

/// Finds the first `YYYY-MM-DD` or `YYYY/MM/DD` in a text, and where it starts.
pub fn find_day(text: &str) -> Option<(usize, NaiveDate)> {
    text.as_bytes().windows(10).enumerate().find_map(|(at, window)| Some((at, day_from(window)?)))
}

/// Finds the day in a file's name: `2026-03-04`, `2026_03_04` or `2026.03.04` anywhere in it, or
/// `20260304` at its start.
pub fn day_in_name(name: &str) -> Option<NaiveDate> {
    let is_digit = |c: char| c.is_ascii_digit();
    let day_at = |at: usize, format: &str| {
        let (day, _) = NaiveDate::parse_and_remainder(&name[at..], format).ok()?;
        // chrono also reads numbers that are not padded, such as the version `2026.3.4`.
        let rest = name[at..].strip_prefix(&day.format(format).to_string())?;
        ((1900..2100).contains(&day.year()) && !rest.starts_with(is_digit)).then_some(day)
    };
    let digits = name.match_indices(is_digit).map(|(at, _)| at);
    let mut numbers = digits.filter(|at| !name[..*at].ends_with(is_digit));
    day_at(0, "%Y%m%d")
        .or_else(|| numbers.find_map(|at| NAME_DAYS.iter().find_map(|format| day_at(at, format))))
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
        if let Some(date) = words.get(at..at + 3).filter(|date| is_year(date[2]))
            && let Some(day) = read_days(date, &NAMED_MONTH).pop()
        {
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

/// Reads ten bytes as a day. A chrono format would also accept signs, spaces and unpadded numbers.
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
            "Tue, 17 Mar 2026 08:00:00 GMT",
            "2026/3/17 1:00\u{202F}pm +05:00",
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
    fn a_name_holds_a_day_only_with_all_its_digits() {
        for name in ["2026-03-04", "é 7 2026_03_04b", "notes.2026.03.04", "20260304-call"] {
            assert_eq!(day_in_name(name), NaiveDate::from_ymd_opt(2026, 3, 4), "{name}");
        }
        for name in ["v2026.3.4", "12026-03-04", "2026-03-045", "id-20260304", "1026-03-04"] {
            assert_eq!(day_in_name(name), None, "{name}");
        }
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
