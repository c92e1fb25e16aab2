//! A fact as callers get it.

use std::borrow::Cow;

use chrono::NaiveDate;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::document::{SECTION_SEPARATOR, task_box};
use crate::text::names;
use crate::text::visible::visible;

/// One thing that an agent knows. Suspect values in it are redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fact {
    /// A short hash of topic, section, key and text. It changes when they do.
    pub id: String,
    /// The topic that it belongs to.
    pub topic: String,
    /// Its leading bold label.
    pub key: Option<String>,
    /// The headings above it, the title aside, joined by ` > `.
    pub section: Option<String>,
    /// What it says, without key and comment.
    pub text: String,
    /// The day it was last stated.
    pub date: Option<NaiveDate>,
    /// The last day on which it holds.
    pub until: Option<NaiveDate>,
    /// Where it came from.
    pub source: Option<String>,
    /// Whether every recall returns it.
    pub pinned: bool,
    /// For an item of a task list, whether its box is ticked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<bool>,
    /// Whether it is in the archive.
    pub archived: bool,
    /// Its file, relative to the agent's directory.
    pub path: String,
    /// The number of its first line in that file, from 1.
    pub line: usize,
}

impl Fact {
    /// Spells the fact as a list item that names its topic and is safe to print.
    pub fn item(&self) -> String {
        let section = self.section.as_ref().map(|name| format!("{SECTION_SEPARATOR}{name}"));
        self.spell(&format!("[{}{}] ", self.topic, section.unwrap_or_default()))
    }

    /// Spells the fact as a list item that stands under the name of its topic.
    pub(crate) fn bare_item(&self) -> String {
        self.spell("")
    }

    fn spell(&self, place: &str) -> String {
        let date = self.date.map_or_else(|| "undated".to_owned(), |date| date.to_string());
        let key = self.key.as_ref().map(|key| format!("**{key}**: ")).unwrap_or_default();
        let flags = [
            self.pinned.then(|| "pinned".to_owned()),
            self.archived.then(|| "archived".to_owned()),
            self.until.map(|until| format!("until {until}")),
        ];
        let flags: String = flags.iter().flatten().map(|flag| format!("({flag}) ")).collect();
        let item =
            format!("- {} {date} {place}{flags}{}{key}{}", self.id, task_box(self.done), self.text);
        // Indented, no line of a text can pass for another fact or for a heading.
        visible(&item).replace('\n', "\n  ") + "\n"
    }
}

/// Returns the part of a hash that a fact's id spells.
pub(super) fn identity(topic: &str, section: Option<&str>, key: Option<&str>, text: &str) -> u64 {
    let parts = [topic, section.unwrap_or_default(), key.unwrap_or_default(), text];
    names::hash_parts(parts.map(plainly_spelled).iter().map(|part| &**part)) & names::ID_MASK
}

/// Evens out what editors change unasked: the normal form, and no-break spaces.
fn plainly_spelled(text: &str) -> Cow<'_, str> {
    match text.is_ascii() {
        true => Cow::Borrowed(text),
        false => text.nfc().map(|c| if c == '\u{A0}' { ' ' } else { c }).collect(),
    }
}

pub(super) fn identity_of(fact: &Fact) -> u64 {
    identity(&fact.topic, fact.section.as_deref(), fact.key.as_deref(), &fact.text)
}

/// Spells the id of the fact that has `earlier` facts with the same identity before it.
pub(super) fn id(identity: u64, earlier: usize) -> String {
    match earlier {
        0 => names::short_id(identity),
        _ => format!("{}-{}", names::short_id(identity), earlier + 1),
    }
}

/// Spells facts under headings for their topics and sections, in the order given.
pub(crate) fn outline<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> String {
    let mut text = String::new();
    let mut above: Option<&Fact> = None;
    for fact in facts {
        if above.is_none_or(|above| (&above.topic, &above.section) != (&fact.topic, &fact.section))
        {
            text.push_str(&heading(fact));
        }
        text.push_str(&fact.bare_item());
        above = Some(fact);
    }
    text
}

/// Spells the heading under which [`outline`] puts a fact.
pub(super) fn heading(fact: &Fact) -> String {
    let section = fact.section.as_ref().map(|name| format!("{SECTION_SEPARATOR}{name}"));
    format!("## {}{}\n", visible(&fact.topic), visible(&section.unwrap_or_default()))
}
