//! The owner's `guard` settings, and their checked form.

use std::ops::Range;

use memchr::memmem;
use regex::Regex;
use serde::Deserialize;

use super::Kind;

/// The `guard` section of the settings file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    /// Kinds to accept. Only `phone`, `room` and `document-id` may be named.
    pub allow_kinds: Vec<String>,
    /// Exact values to accept.
    pub allow: Vec<String>,
    /// Regular expressions whose matches are refused as [`Kind::Denied`].
    pub deny: Vec<String>,
}

/// Settings that are known to be valid.
#[derive(Clone, Default)]
pub(super) struct Policy {
    allowed_kinds: Vec<Kind>,
    allowed_values: Vec<String>,
    denied: Vec<Regex>,
}

impl Policy {
    pub fn new(settings: &GuardSettings) -> Result<Self, String> {
        if let Some(index) = settings.allow.iter().position(|v| v.trim().is_empty()) {
            return Err(format!(
                "guard.allow: entry {} is empty; give the exact value to accept, or remove it",
                index + 1
            ));
        }
        Ok(Self {
            allowed_kinds: (settings.allow_kinds.iter())
                .map(|name| optional_kind(name))
                .collect::<Result<_, _>>()?,
            allowed_values: settings.allow.clone(),
            denied: (settings.deny.iter().zip(1..))
                .map(|(pattern, entry)| deny_pattern(pattern, entry))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn allows_kind(&self, kind: Kind) -> bool {
        self.allowed_kinds.contains(&kind)
    }

    /// Whether `span` is an allowed value or lies inside one, as an id does in an allowed link.
    pub fn allows_value(&self, text: &str, span: &Range<usize>) -> bool {
        self.allowed_values.iter().any(|value| {
            value.len().checked_sub(span.len()).is_some_and(|slack| {
                let around = span.start.saturating_sub(slack)..text.len().min(span.end + slack);
                memmem::find(&text.as_bytes()[around], value.as_bytes()).is_some()
            })
        })
    }

    pub fn denied_spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        (self.denied.iter()).flat_map(|pattern| pattern.find_iter(text).map(|hit| hit.range()))
    }
}

fn optional_kind(name: &str) -> Result<Kind, String> {
    const CHOICES: &str = "only phone, room and document-id can be allowed";
    match Kind::ALL.into_iter().find(|kind| kind.name() == name) {
        Some(kind) if kind.is_optional() => Ok(kind),
        Some(kind) => Err(format!(
            "guard.allow_kinds: `{kind}` cannot be switched off; {CHOICES}, \
             so list single values under guard.allow instead"
        )),
        None => Err(format!("guard.allow_kinds: `{name}` is not a kind; {CHOICES}")),
    }
}

/// Errors give the entry's number and not its text, which may spell out what it protects.
fn deny_pattern(pattern: &str, entry: usize) -> Result<Regex, String> {
    match Regex::new(pattern) {
        Ok(regex) if regex.is_match("") => Err(format!(
            "guard.deny: entry {entry} matches empty text; make it match at least one character"
        )),
        Ok(regex) => Ok(regex),
        Err(error) => {
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default();
            Err(format!(
                "guard.deny: entry {entry} is not a regular expression ({}); \
                 put a backslash before punctuation that is meant literally",
                cause.trim_start_matches("error: ")
            ))
        }
    }
}
