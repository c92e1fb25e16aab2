//! A reader for each format, and telling which format a JSON file has.

mod claude;
mod codex;
mod graph;
mod json;
mod letta;
pub mod links;
pub mod markdown;
pub mod mem0;
mod own;

use serde_json::Value;

use self::json::JsonValues;
use super::collected::Collected;
use super::format::Format;
use super::over_limit;
use super::sources::Source;
use crate::error::{Error, Result};
use crate::text::json::{JsonRecord, json_records, too_deep};

/// A value is parsed whole, which takes many times its size.
const LARGEST_VALUE: usize = 64 << 20;

pub(crate) fn read_json(
    collected: &mut Collected<'_>,
    source: &Source,
    text: &str,
) -> Result<Format> {
    let values = JsonValues(json_records(text)?);
    if let Some(JsonRecord { line, .. }) =
        values.0.iter().find(|own| own.text.len() > LARGEST_VALUE)
    {
        return Err(over_limit(format!("line {line}: one JSON value has over 64 MiB")));
    }
    let is_wanted = |format: &Format| collected.import.format.is_none_or(|given| given == *format);
    let found = values.readable().find_map(|value| format_of(source, &value).filter(is_wanted));
    let Some(format) = found.or(collected.import.format.filter(|_| values.0.is_empty())) else {
        return Err(unknown(collected, source, &values));
    };
    match format {
        Format::ServerMemory => values.each(collected, graph::read),
        Format::Mem0 => values.each(collected, mem0::read),
        Format::Letta => values.each(collected, letta::read),
        Format::ClaudeCode => claude::read(collected, source, &values),
        Format::Codex => codex::read(collected, source, &values),
        Format::Mem => own::read(collected, source, &values)?,
        // These have no JSON form, so one of them is only ever given for a file with no value.
        Format::Markdown
        | Format::OpenClaw
        | Format::Cline
        | Format::BasicMemory
        | Format::Hermes => {}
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

fn unknown(collected: &Collected<'_>, source: &Source, values: &JsonValues) -> Error {
    let fault =
        values.0.first().and_then(|record| serde_json::from_str::<Value>(&record.text).err());
    if let Some(refusal) = fault.as_ref().and_then(too_deep).filter(|_| source.is_named) {
        return refusal;
    }
    let message = match collected.import.format {
        _ if fault.is_some() && values.readable().next().is_none() => {
            "it is not valid JSON".to_owned()
        }
        Some(format) => format!("it holds no record in the format {}", format.name()),
        None => "it is JSON in none of the formats that can be imported".to_owned(),
    };
    Error::usage(message, "check the file; `mem import --help` lists the formats")
}
