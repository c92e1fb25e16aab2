//! Reading a request's JSON. No error quotes a value, since that may be a secret.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::text::json::{too_deep, without_lone_surrogates};
use crate::text::visible::excerpt;

pub(super) type Fields = Map<String, Value>;

/// Returns the fields that have a value. A flag's name may have its hyphens, as `dry-run` does.
pub(super) fn fields(body: &str) -> Result<Fields> {
    let hint = "send one JSON object, such as {\"text\": \"…\"}";
    let body = body.trim_start_matches('\u{FEFF}').trim();
    if body.is_empty() {
        return Ok(Fields::new());
    }
    let value = serde_json::from_str(&without_lone_surrogates(body)).map_err(|fault| {
        too_deep(&fault)
            .unwrap_or_else(|| Error::usage(format!("the body is not JSON: {fault}"), hint))
    })?;
    let Value::Object(fields) = value else {
        return Err(Error::usage("the body is not a JSON object", hint));
    };
    let given = fields.into_iter().filter(|(_, value)| !value.is_null());
    Ok(given.map(|(name, value)| (name.replace('-', "_"), value)).collect())
}

pub(super) fn arguments<T: DeserializeOwned>(fields: Fields) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|fault| {
        let (place, text) = (excerpt(&fault.path().to_string(), 60), fault.inner().to_string());
        let expected = text.rsplit_once("expected ").map(|(_, expected)| expected);
        match expected {
            _ if text.starts_with("unknown field") => Error::usage(
                format!("there is no field `{place}`"),
                expected.map_or("send none".to_owned(), |known| format!("use {known}")),
            ),
            Some(expected) => Error::usage(
                format!("the field `{place}` has the wrong type"),
                format!("give {}", expected.replace("usize", "a whole number")),
            ),
            None => Error::usage(text, "/openapi.json describes each command"),
        }
    })
}
