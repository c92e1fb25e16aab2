//! What the readers of JSON formats share.

use std::borrow::Cow;

use chrono::{DateTime, NaiveDate, Utc};
use serde_json::Value;

use crate::document::{Addition, Wording};
use crate::error::{Result, WarningKind};
use crate::import::add::turns::IncomingTurn;
use crate::import::collected::{Collected, RecordPlace};
use crate::text::json::{JsonRecord, too_deep};
use crate::text::visible::counted;
use crate::text::{dates, lines};

pub(crate) const INJECTED: &str = "injected by the host";
pub(crate) const UNKNOWN: &str = "not a kind of record that this format has";

/// The values of a file, parsed one at a time, since a transcript can be large.
pub(crate) struct JsonValues(pub Vec<JsonRecord>);

impl JsonValues {
    /// Visits each value with its place. One that is not a JSON object is skipped.
    pub fn each(
        &self,
        collected: &mut Collected<'_>,
        mut visit: impl FnMut(&mut Collected<'_>, RecordPlace, &Value),
    ) {
        let mut broken = Vec::new();
        for (position, record) in self.0.iter().enumerate() {
            let mut beside = [position.wrapping_sub(1), position + 1].into_iter();
            let shares_line =
                beside.any(|at| self.0.get(at).is_some_and(|own| own.line == record.line));
            let record_place =
                RecordPlace { line: Some(record.line), item: shares_line.then_some(position + 1) };
            match serde_json::from_str::<Value>(&record.text) {
                Ok(value) if value.is_object() => visit(collected, record_place, &value),
                Ok(_) => _ = collected.skip(record_place, "it is not a JSON object"),
                Err(fault) => {
                    let reason = too_deep(&fault).map(|refusal| refusal.to_string().into());
                    collected.skip(
                        record_place,
                        reason.unwrap_or(Cow::Borrowed("it is not valid JSON")),
                    );
                    broken.push(record.line);
                }
            }
        }
        if let Some(first) = broken.first() {
            let count = counted(broken.len(), "line");
            collected.warn(
                WarningKind::Damaged,
                &format!("skipped {count} that cannot be read, from line {first} on"),
            );
        }
    }

    pub fn readable(&self) -> impl Iterator<Item = Value> {
        self.0.iter().filter_map(|record| serde_json::from_str(&record.text).ok())
    }
}

/// Returns an undated fact that says `text`.
pub(crate) fn fact(text: &str) -> Addition {
    Addition::item(Wording { text: lines::with_ending(text, "\n"), ..Wording::default() })
}

/// Returns a field that is a name: text with something in it, or a number.
pub(crate) fn name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Returns the items of a field that is a list.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    value.as_array().into_iter().flatten().enumerate()
}

/// Reads a time that is spelled out, or counted in seconds or milliseconds since 1970.
pub(crate) fn time(collected: &Collected<'_>, value: &Value) -> Option<DateTime<Utc>> {
    match value.as_f64() {
        Some(count) if count > 1e11 => DateTime::from_timestamp_millis(count as i64),
        Some(count) if count >= 1e8 => DateTime::from_timestamp_millis((count * 1e3) as i64),
        // As seconds, `20260302` would be a day in 1970.
        Some(count) => spelled_time(collected, &count.to_string()),
        None => spelled_time(collected, value.as_str()?),
    }
}

/// Reads a date or a time as a local day.
pub(crate) fn day(collected: &Collected<'_>, text: &str) -> Option<NaiveDate> {
    spelled_time(collected, text).and_then(day_of)
}

/// Returns the local day of a time, if a fact's comment can spell it.
pub(crate) fn day_of(time: DateTime<Utc>) -> Option<NaiveDate> {
    dates::iso_day(&dates::local_day(time).to_string())
}

fn spelled_time(collected: &Collected<'_>, text: &str) -> Option<DateTime<Utc>> {
    let is_compact = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    let dashed = is_compact.then(|| format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]));
    let text = dashed.as_deref().unwrap_or(text);
    // A word such as "today" tells nothing of when it was written.
    let span = dates::has_year(text).then(|| collected.agent.clock().parse_span(text));
    Some(span?.ok()?.start)
}

/// Follows the time through a transcript, so that a line with none takes that of the one before.
pub(crate) struct Timeline(Option<DateTime<Utc>>);

impl Timeline {
    pub fn of(collected: &Collected<'_>, values: &JsonValues) -> Self {
        Self(values.readable().find_map(|value| time(collected, &value["timestamp"])))
    }

    /// Takes what a line says, or the reason why it is no turn.
    pub fn take(
        &mut self,
        collected: &mut Collected<'_>,
        (record_place, line): (RecordPlace, &Value),
        conversation: &str,
        said: Result<(&str, String), &'static str>,
    ) {
        let own = time(collected, &line["timestamp"]);
        self.0 = own.or(self.0);
        match (said, self.0) {
            (Err(reason), _) => _ = collected.skip(record_place, reason),
            (Ok(_), None) => {
                _ = collected.skip(record_place, "nothing in the file says when it was said")
            }
            (Ok((role, text)), Some(at)) => {
                let place =
                    if own.is_some() { None } else { record_place.item.or(record_place.line) };
                let turn = IncomingTurn::new(conversation, role, &text, at);
                collected
                    .add_turn(record_place, IncomingTurn { place: place.unwrap_or(0), ..turn });
            }
        }
    }
}
