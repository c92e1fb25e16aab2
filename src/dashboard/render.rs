//! Numbers, dates and sizes as the pages show them.

use std::borrow::Borrow;

use chrono::{DateTime, Local, NaiveDate, Utc};

use crate::config::Cap;
use crate::snapshot::Fact;
use crate::text::{dates, relative, visible};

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

/// Renders a fact's words for a notice.
pub(super) fn quoted(fact: &Fact) -> String {
    let key = fact.key.as_ref().map(|key| format!("{key}: ")).unwrap_or_default();
    format!("“{key}{}”", visible::excerpt(&fact.text, 120))
}

/// Renders the first few of some facts.
pub(super) fn some_quoted<'f>(facts: impl IntoIterator<Item = &'f Fact>) -> String {
    visible::some_of(&Vec::from_iter(facts.into_iter().map(quoted)), 3)
}

/// Renders the days that a fact's relative dates mean, or nothing.
pub(super) fn days_meant(fact: &Fact) -> String {
    fact.date.map(|date| relative::note(&fact.text, date)).unwrap_or_default()
}

/// Says who made a change, from its interface and the name of whoever used that.
pub(super) fn author(actor: &str, caller: Option<&str>) -> String {
    let through = match actor {
        "hand" => return "edited by hand".to_owned(),
        "cli" => "the command line",
        "dashboard" => "the dashboard",
        "mcp" => "MCP",
        "http" => "the server",
        "tool" => "the memory tool",
        actor => actor,
    };
    format!("{}through {through}", caller.map(|name| format!("by {name}, ")).unwrap_or_default())
}

/// A size against its caps, as a bar that ends at the hard one.
pub(super) struct CapBar {
    pub bytes: u64,
    pub cap: Cap,
    /// Whether a part of it, such as one topic, is over a soft cap of its own.
    pub has_full_part: bool,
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
            bytes if bytes > self.cap.soft || self.has_full_part => "warn",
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
