//! JSON files: telling their format, and what their readers share.

use crate::error::WarningKind;
use std::borrow::Cow;

use chrono::{DateTime, NaiveDate, Utc};
use serde_json::Value;

use super::haul::{Haul, Spot};
use super::sources::Source;
use super::{Format, claude, codex, graph, letta, mem0, over_limit, own};
use crate::conversation::ArrivingTurn;
use crate::document::{Addition, Wording};
use crate::error::{Error, Result};
use crate::text::json::{JsonRecord, json_records, too_deep};
use crate::text::visible::counted;
use crate::text::{dates, lines};

/// A value is parsed whole, which takes many times its size.
const LARGEST_VALUE: usize = 64 << 20;
pub(super) const INJECTED: &str = "injected by the host";
pub(super) const UNKNOWN: &str = "not a kind of record that this format has";

/// The values of a file, parsed one at a time, since a transcript can be large.
pub(super) struct Values(Vec<JsonRecord>);

impl Values {
    /// Visits each value with its place. One that is not a JSON object is skipped.
    pub fn each(&self, haul: &mut Haul<'_>, mut visit: impl FnMut(&mut Haul<'_>, Spot, &Value)) {
        let mut broken = Vec::new();
        for (position, record) in self.0.iter().enumerate() {
            let mut beside = [position.wrapping_sub(1), position + 1].into_iter();
            let shares_line =
                beside.any(|at| self.0.get(at).is_some_and(|own| own.line == record.line));
            let spot = Spot { line: Some(record.line), item: shares_line.then_some(position + 1) };
            match serde_json::from_str::<Value>(&record.text) {
                Ok(value) if value.is_object() => visit(haul, spot, &value),
                Ok(_) => _ = haul.skip(spot, "it is not a JSON object"),
                Err(fault) => {
                    let reason = too_deep(&fault).map(|refusal| refusal.to_string().into());
                    haul.skip(spot, reason.unwrap_or(Cow::Borrowed("it is not valid JSON")));
                    broken.push(record.line);
                }
            }
        }
        if let Some(first) = broken.first() {
            let count = counted(broken.len(), "line");
            haul.warn(
                WarningKind::Damaged,
                &format!("skipped {count} that cannot be read, from line {first} on"),
            );
        }
    }

    pub fn readable(&self) -> impl Iterator<Item = Value> {
        self.0.iter().filter_map(|record| serde_json::from_str(&record.text).ok())
    }
}

pub(super) fn read(haul: &mut Haul<'_>, source: &Source, text: &str) -> Result<Format> {
    let values = Values(json_records(text)?);
    if let Some(JsonRecord { line, .. }) =
        values.0.iter().find(|own| own.text.len() > LARGEST_VALUE)
    {
        return Err(over_limit(format!("line {line}: one JSON value has over 64 MiB")));
    }
    let is_wanted = |format: &Format| haul.import.format.is_none_or(|given| given == *format);
    let found = values.readable().find_map(|value| format_of(source, &value).filter(is_wanted));
    let Some(format) = found.or(haul.import.format.filter(|_| values.0.is_empty())) else {
        return Err(unknown(haul, source, &values));
    };
    match format {
        Format::ServerMemory => values.each(haul, graph::read),
        Format::Mem0 => values.each(haul, mem0::read),
        Format::Letta => values.each(haul, letta::read),
        Format::ClaudeCode => claude::read(haul, source, &values),
        Format::Codex => codex::read(haul, source, &values),
        _ => own::read(haul, source, &values)?,
    }
    Ok(format)
}

fn format_of(source: &Source, value: &Value) -> Option<Format> {
    match value {
        _ if own::recognises(source, value) => Some(Format::Mem),
        _ if graph::recognises(value) => Some(Format::ServerMemory),
        _ if codex::recognises(value) => Some(Format::Codex),
        _ if claude::recognises(value) => Some(Format::ClaudeCode),
        _ if mem0::recognises(value) => Some(Format::Mem0),
        _ => letta::recognises(value).then_some(Format::Letta),
    }
}

fn unknown(haul: &Haul<'_>, source: &Source, values: &Values) -> Error {
    let fault =
        values.0.first().and_then(|record| serde_json::from_str::<Value>(&record.text).err());
    if let Some(refusal) = fault.as_ref().and_then(too_deep).filter(|_| source.is_named) {
        return refusal;
    }
    let message = match haul.import.format {
        _ if fault.is_some() && values.readable().next().is_none() => {
            "it is not valid JSON".to_owned()
        }
        Some(format) => format!("it holds no record in the format {}", format.name()),
        None => "it is JSON in none of the formats that can be imported".to_owned(),
    };
    Error::usage(message, "check the file; `mem import --help` lists the formats")
}

/// Returns an undated fact that says `text`.
pub(super) fn fact(text: &str) -> Addition {
    Addition::item(Wording { text: lines::with_ending(text, "\n"), ..Wording::default() })
}

/// Returns a field that is a name: text with something in it, or a number.
pub(super) fn name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Returns the items of a field that is a list.
pub(super) fn items(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    value.as_array().into_iter().flatten().enumerate()
}

/// Reads a time that is spelled out, or counted in seconds or milliseconds since 1970.
pub(super) fn time(haul: &Haul<'_>, value: &Value) -> Option<DateTime<Utc>> {
    match value.as_f64() {
        Some(count) if count > 1e11 => DateTime::from_timestamp_millis(count as i64),
        Some(count) if count >= 1e8 => DateTime::from_timestamp_millis((count * 1e3) as i64),
        // As seconds, `20260302` would be a day in 1970.
        Some(count) => spelled_time(haul, &count.to_string()),
        None => spelled_time(haul, value.as_str()?),
    }
}

/// Reads a date or a time as a local day.
pub(super) fn day(haul: &Haul<'_>, text: &str) -> Option<NaiveDate> {
    spelled_time(haul, text).and_then(day_of)
}

/// Returns the local day of a time, if a fact's comment can spell it.
pub(super) fn day_of(time: DateTime<Utc>) -> Option<NaiveDate> {
    dates::iso_day(&dates::local_day(time).to_string())
}

fn spelled_time(haul: &Haul<'_>, text: &str) -> Option<DateTime<Utc>> {
    let is_compact = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    let dashed = is_compact.then(|| format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]));
    let text = dashed.as_deref().unwrap_or(text);
    // A word such as "today" tells nothing of when it was written.
    let span = dates::has_year(text).then(|| haul.memory.clock().parse_span(text));
    Some(span?.ok()?.start)
}

/// Follows the time through a transcript, so that a line with none takes that of the one before.
pub(super) struct Timeline(Option<DateTime<Utc>>);

impl Timeline {
    pub fn of(haul: &Haul<'_>, values: &Values) -> Self {
        Self(values.readable().find_map(|value| time(haul, &value["timestamp"])))
    }

    /// Takes what a line says, or the reason why it is no turn.
    pub fn take(
        &mut self,
        haul: &mut Haul<'_>,
        (spot, line): (Spot, &Value),
        conversation: &str,
        said: Result<(&str, String), &'static str>,
    ) {
        let own = time(haul, &line["timestamp"]);
        self.0 = own.or(self.0);
        match (said, self.0) {
            (Err(reason), _) => _ = haul.skip(spot, reason),
            (Ok(_), None) => _ = haul.skip(spot, "nothing in the file says when it was said"),
            (Ok((role, text)), Some(at)) => {
                let place = if own.is_some() { None } else { spot.item.or(spot.line) };
                let turn = ArrivingTurn::new(conversation, role, &text, at);
                haul.add_turn(spot, ArrivingTurn { place: place.unwrap_or(0), ..turn });
            }
        }
    }
}

/// Returns a message without the parts in one of `tags` with which it opens, which are its host's.
pub(super) fn without_opening<'t>(text: &'t str, tags: &[&str]) -> &'t str {
    let mut text = text.trim();
    while let Some(rest) = tags.iter().find_map(|tag| after_element(text, tag)) {
        text = rest.trim_start();
    }
    text
}

/// Returns what follows the element with which a text opens. A tag that is never closed is the
/// host's only if it is the whole text; with words after it, the user is speaking of it.
fn after_element<'t>(text: &'t str, tag: &str) -> Option<&'t str> {
    let rest = text.strip_prefix('<')?.strip_prefix(tag)?;
    let (attributes, inside) = rest.split_once('>').filter(|_| rest.starts_with(['>', ' ']))?;
    if inside.is_empty() {
        return Some(inside);
    }
    let (_, closing) =
        inside.split_once(&format!("</{tag}")).filter(|_| !attributes.ends_with('/'))?;
    Some(closing.split_once('>')?.1)
}
