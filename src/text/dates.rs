//! The clock, and dates as people and scripts give them.

use chrono::{DateTime, Local, NaiveDate, SecondsFormat, SubsecRound, Utc};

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

    /// Reads `YYYY-MM-DD`, an RFC 3339 time, `today`, `yesterday` or `tomorrow` as a day.
    pub fn parse_day(&self, text: &str) -> Result<NaiveDate> {
        let day = match text.trim() {
            "today" => Some(self.today()),
            "yesterday" => self.today().pred_opt(),
            "tomorrow" => self.today().succ_opt(),
            text => iso_day(text).or_else(|| {
                DateTime::parse_from_rfc3339(text).ok().map(|time| local_day(time.to_utc()))
            }),
        };
        day.ok_or_else(|| {
            Error::usage(
                format!("`{text}` is not a date"),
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
