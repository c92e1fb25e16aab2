//! Finding the JSON object in what a model wrote.
//!
//! Errors never quote the answer: it is unchecked text that may repeat anything in the prompt.

use serde_json::{Deserializer, Value};

use super::call::{Failed, Retry, failure};
use crate::error::Result;

/// Returns the one JSON object in `text`, which may have prose or a code fence around it.
pub fn object_in(text: &str) -> Result<Value, Failed> {
    let text = without_thoughts(text.trim_start_matches('\u{feff}').trim())?;
    if text.is_empty() {
        return Err(unusable("is empty"));
    }
    if let Ok(value) = serde_json::from_str(text) {
        return object(value);
    }
    if is_html(text) {
        return Err(failure(
            "the model's answer is HTML, not JSON",
            "check that the `model` setting leads to a model, and not to a login or error page",
        )
        .into());
    }
    let mut found = None;
    let mut rest = text;
    while let Some(start) = start_of_json(rest) {
        let mut values = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        // Reading on after a fault would take a part of a broken answer for the whole.
        let value = match values.next() {
            Some(Ok(value)) => object(value)?,
            Some(Err(error)) if !error.is_eof() => return Err(unusable("is malformed JSON")),
            _ => return Err(cut_off()),
        };
        if found.as_ref().is_some_and(|first| *first != value) {
            return Err(unusable("holds several JSON objects, not one"));
        }
        found = Some(value);
        rest = &rest[start + values.byte_offset()..];
    }
    found.ok_or_else(|| unusable("is prose, with no JSON object in it"))
}

/// Drops the reasoning that some open models write first, which often holds drafts of the answer.
fn without_thoughts(text: &str) -> Result<&str, Failed> {
    if !text.starts_with("<think>") {
        return Ok(text);
    }
    text.split_once("</think>").map(|(_, answer)| answer.trim()).ok_or_else(cut_off)
}

pub fn is_html(text: &str) -> bool {
    let start = text.trim_start().chars().take(9).collect::<String>().to_ascii_lowercase();
    ["<!doctype", "<html", "<head", "<body", "<h1", "<div", "<p>", "<?xml"]
        .iter()
        .any(|tag| start.starts_with(tag))
}

/// Finds where an object or a list of objects opens, passing over the brackets of prose.
fn start_of_json(text: &str) -> Option<usize> {
    let opens = |&(at, bracket): &(usize, &str)| {
        let next = text[at + 1..].trim_start().chars().next();
        matches!((bracket, next), ("{", None | Some('"' | '}')) | ("[", Some('{')))
    };
    text.match_indices(['{', '[']).find(opens).map(|(at, _)| at)
}

fn object(value: Value) -> Result<Value, Failed> {
    let kind = match value {
        Value::Object(_) => return Ok(value),
        Value::Array(_) => "list",
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    Err(unusable(&format!("is a JSON {kind}, not an object")))
}

fn cut_off() -> Failed {
    let error = failure(
        "the model's answer is cut off",
        "allow it a longer answer, or lower `model.context_tokens`",
    );
    Failed { error, retry: Retry::WithLess }
}

fn unusable(fault: &str) -> Failed {
    let error =
        failure(format!("the model's answer {fault}"), "try again, or use a more capable model");
    Failed { error, retry: Retry::WithOther }
}
