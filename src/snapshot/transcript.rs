//! The lines of a transcript file: as turns, and for `check` and `purge` as any text that they hold.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Result;
use crate::store::View;
use crate::text::{dates, encoding, json};

/// A turn as it is stored. Only the text is needed, so that a person can add one.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTurn<'a> {
    #[serde(default, borrow)]
    pub id: Cow<'a, str>,
    pub at: Option<DateTime<Utc>>,
    #[serde(default, borrow)]
    pub role: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
    /// The conversation's id, where the folder has an alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// The latest time in the file so far, where that is later than `at`. The last line thus tells
    /// whether a new turn could be a repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<DateTime<Utc>>,
}

impl<'a> StoredTurn<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let bytes = encoding::without_mark(bytes);
        serde_json::from_slice(bytes).ok().or_else(|| Self::parse_typed(bytes))
    }

    /// Reads a line as a person may have typed it: with a local time, a number for an id, or a
    /// stray byte.
    fn parse_typed(bytes: &[u8]) -> Option<Self> {
        let fields = json::typed_line(bytes)?;
        let text = |name: &str| {
            fields[name]
                .as_str()
                .map(str::to_owned)
                .or_else(|| Some(fields[name].as_number()?.to_string()))
        };
        // A word such as "today" would mean another day each time that it is read.
        let time = text("at").filter(|time| dates::has_year(time));
        Some(Self {
            id: text("id").unwrap_or_default().into(),
            at: time.and_then(|time| Some(dates::Clock::default().parse_span(&time).ok()?.start)),
            role: text("role").unwrap_or_default().into(),
            text: fields["text"].as_str()?.to_owned().into(),
            conversation: text("conversation"),
            latest: None,
        })
    }
}

/// The lines of one file.
pub(crate) struct TranscriptFile {
    bytes: Vec<u8>,
}

/// One line, with its end.
pub(crate) struct TranscriptLine<'a> {
    pub line: &'a [u8],
    /// The line as JSON, if it is that.
    value: Option<Value>,
}

impl TranscriptFile {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { bytes }
    }

    pub fn read(view: &View<'_>, path: &str) -> Result<Self> {
        Ok(Self::of_file(view.read(path)?.unwrap_or_default()))
    }

    /// Takes a whole file, in whichever form an editor has saved it.
    pub fn of_file(bytes: Vec<u8>) -> Self {
        Self::of(json::as_lines(&bytes).map_or(bytes, String::into_bytes))
    }

    pub fn iter(&self) -> impl Iterator<Item = TranscriptLine<'_>> {
        let goes_on = |byte: &u8, next: &u8| *byte != b'\n' && (*byte != b'\r' || *next == b'\n');
        self.bytes.chunk_by(goes_on).map(TranscriptLine::of)
    }

    /// Returns the file with each of its texts changed, or `None` if none changes.
    pub fn with_texts(&self, change: impl Fn(&str) -> String) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.bytes.len());
        for record in self.iter() {
            let Some(old) = &record.value else {
                let text = String::from_utf8_lossy(record.line);
                let changed = change(&text);
                bytes.extend(if changed == text { record.line } else { changed.as_bytes() });
                continue;
            };
            let mut new = old.clone();
            each_text(&mut new, &mut |text| *text = change(text));
            bytes.extend(if new == *old {
                record.line.to_vec()
            } else {
                format!("{new}\n").into_bytes()
            });
        }
        (bytes != self.bytes).then_some(bytes)
    }
}

impl<'a> TranscriptLine<'a> {
    pub fn of(line: &'a [u8]) -> Self {
        Self { line, value: serde_json::from_slice(line).ok().or_else(|| json::typed_line(line)) }
    }

    pub fn id(&self) -> Option<&str> {
        self.value.as_ref()?["id"].as_str()
    }

    /// Returns the text at a JSON pointer.
    pub fn field(&self, pointer: &str) -> Option<&str> {
        self.value.as_ref()?.pointer(pointer)?.as_str()
    }

    pub fn time(&self) -> Option<DateTime<Utc>> {
        self.value.as_ref()?["at"].as_str()?.parse().ok()
    }

    pub fn is_torn(&self) -> bool {
        self.value.as_ref().is_none_or(|value| !value["text"].is_string())
            && !self.line.trim_ascii().is_empty()
    }

    /// Returns the strings in the line. A torn line is one string, with its escapes blanked so
    /// that they do not run into the words beside them.
    pub fn texts(&self) -> Vec<String> {
        let Some(mut value) = self.value.clone() else {
            let text = String::from_utf8_lossy(self.line);
            return vec![
                ["\\n", "\\r", "\\t"]
                    .iter()
                    .fold(text.replace("\\\"", "\""), |text, escape| text.replace(escape, " ")),
            ];
        };
        let mut texts = Vec::new();
        each_text(&mut value, &mut |text| texts.push(std::mem::take(text)));
        texts
    }
}

/// Visits the strings that say something, which a turn's id, times and nameless role do not.
fn each_text(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, visit)),
        Value::Object(fields) => {
            let telling = fields.iter_mut().filter(|(name, value)| match name.as_str() {
                "role" => {
                    !["user", "assistant", "system", "tool"].iter().any(|role| *value == role)
                }
                "id" => value.as_str().is_some_and(|id| id.len() > 12),
                name => !["at", "latest"].contains(&name),
            });
            telling.for_each(|(_, field)| each_text(field, visit));
        }
        _ => {}
    }
}
