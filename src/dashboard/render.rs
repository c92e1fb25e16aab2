//! Numbers, dates and sizes as the pages show them.

use std::borrow::Borrow;

use chrono::{DateTime, Local, NaiveDate, Utc};

use crate::config::Cap;
use crate::text::{dates, visible};

/// Renders a number with its thousands set apart.
pub(super) fn number(number: impl Borrow<usize>) -> String {
    let digits = number.borrow().to_string();
    let is_apart = |at: usize| at > 0 && (digits.len() - at).is_multiple_of(3);
    digits
        .char_indices()
        .flat_map(|(at, c)| is_apart(at).then_some(',').into_iter().chain([c]))
        .collect()
}

pub(super) fn counted(count: impl Borrow<usize>, noun: &str) -> String {
    let count = *count.borrow();
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub(super) fn size(bytes: impl Borrow<u64>) -> String {
    visible::size(*bytes.borrow())
}

pub(super) fn day(day: &NaiveDate) -> String {
    day.format("%-d %b %Y").to_string()
}

pub(super) fn time(time: &DateTime<Utc>) -> String {
    time.with_timezone(&Local).format("%-d %b %Y, %H:%M").to_string()
}

pub(super) fn day_of(time: &DateTime<Utc>) -> String {
    day(&dates::local_day(*time))
}

/// A size against its caps, as a bar that ends at the hard one.
pub(super) struct CapBar {
    pub bytes: u64,
    pub cap: Cap,
}

impl CapBar {
    /// Returns how far along the bar a size is, in percent.
    pub fn share(&self, bytes: impl Borrow<u64>) -> String {
        format!("{:.1}%", (100.0 * *bytes.borrow() as f64 / self.cap.hard.max(1) as f64).min(100.0))
    }

    /// Returns the class that colours the bar.
    pub fn level(&self) -> &'static str {
        match self.bytes {
            bytes if bytes > self.cap.hard => "bad",
            bytes if bytes > self.cap.soft => "warn",
            _ => "good",
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_set_apart() {
        assert_eq!(
            [0, 999, 1000, 1_234_567].map(super::number),
            ["0", "999", "1,000", "1,234,567"]
        );
    }
}
