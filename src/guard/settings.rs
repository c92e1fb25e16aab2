//! The owner's `guard` settings, and their checked form.

use std::ops::Range;

use memchr::memmem;
use regex::Regex;

use super::Finding;
use super::kind::Kind;
use crate::config::GuardSettings;
use crate::error::{Error, ErrorKind, Result};

/// Settings that are known to be valid.
#[derive(Clone, Default)]
pub(super) struct Policy {
    allowed_kinds: Vec<Kind>,
    allowed_values: Vec<String>,
    accepted: Vec<String>,
    denied: Vec<Regex>,
}

impl Policy {
    pub fn new(settings: &GuardSettings) -> Result<Self> {
        if let Some(index) = settings.allow.iter().position(|v| v.trim().is_empty()) {
            let cause = format!("guard.allow: entry {} is empty", index + 1);
            return Err(invalid(cause, "give the exact value to accept, or remove it"));
        }
        Ok(Self {
            allowed_kinds: (settings.allow_kinds.iter())
                .map(|name| optional_kind(name))
                .collect::<Result<_>>()?,
            allowed_values: settings.allow.clone(),
            accepted: settings.accepted.clone(),
            denied: (settings.deny.iter().zip(1..))
                .map(|(pattern, entry)| deny_pattern(pattern, entry))
                .collect::<Result<_>>()?,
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

    pub fn accepts(&self, text: &str, finding: &Finding) -> bool {
        !self.accepted.is_empty()
            && finding.hash_in(text).is_some_and(|hash| self.accepted.contains(&hash))
    }

    pub fn denied_spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        (self.denied.iter()).flat_map(|pattern| pattern.find_iter(text).map(|hit| hit.range()))
    }
}

fn optional_kind(name: &str) -> Result<Kind> {
    const CHOICES: &str = "only phone, room and document-id can be allowed";
    match Kind::ALL.into_iter().find(|kind| kind.name() == name) {
        Some(kind) if kind.is_optional() => Ok(kind),
        Some(kind) => Err(invalid(
            format!("guard.allow_kinds: `{kind}` cannot be switched off"),
            format!("{CHOICES}, so list single values under guard.allow instead"),
        )),
        None => Err(invalid(format!("guard.allow_kinds: `{name}` is not a kind"), CHOICES)),
    }
}

/// Errors give the entry's number and not its text, which may spell out what it protects.
fn deny_pattern(pattern: &str, entry: usize) -> Result<Regex> {
    match Regex::new(pattern) {
        Ok(regex) if regex.is_match("") => Err(invalid(
            format!("guard.deny: entry {entry} matches empty text"),
            "make it match at least one character",
        )),
        Ok(regex) => Ok(regex),
        Err(error) => {
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(invalid(
                format!("guard.deny: entry {entry} is not a regular expression ({cause})"),
                "put a backslash before punctuation that is meant literally",
            ))
        }
    }
}

fn invalid(cause: String, hint: impl Into<String>) -> Error {
    Error::new(ErrorKind::Settings, cause, hint)
}
