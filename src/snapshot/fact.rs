//! A fact as callers get it.

use std::borrow::Cow;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::store::AgentName;
use crate::text::names;

/// One thing that an agent knows. Suspect values in it are redacted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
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
    /// The line that introduces the list or block that it is in. If that has a lead-in too, both.
    pub lead_in: Option<String>,
    /// What it says, without key and comment.
    pub text: String,
    /// The day it was last stated, or else the day in its file's name.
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
    /// For an item of a numbered list, its number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    /// Whether it stands for the properties in its file's front matter, which only an edit of the
    /// file changes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub properties: bool,
    /// Whether it is in the archive.
    pub archived: bool,
    /// In a recall, the id of a later fact that probably replaces it.
    pub outdated_by: Option<String>,
    /// The agent whose memory it is in, as `tenant/agent`.
    #[schemars(with = "Option<String>")]
    pub agent: Option<AgentName>,
    /// Its file, relative to the agent's directory.
    pub path: String,
    /// The number of its first line in that file, from 1.
    pub line: usize,
    /// Whether it is pinned, itself or by its lead-in, and a person did that.
    #[serde(skip)]
    pub(crate) is_owners: bool,
    /// Whether it is given to an agent other than its own.
    #[serde(skip)]
    pub(crate) is_shared: bool,
    /// How many facts come before it in its file.
    #[serde(skip)]
    pub(crate) position: usize,
    /// The position and text of each lead-in, outermost first.
    #[serde(skip)]
    pub(crate) lead_ins: Vec<(usize, String)>,
    /// The line at which its list starts, or its own.
    #[serde(skip)]
    pub(crate) list: usize,
    /// Whether it is the lead-in of other facts.
    #[serde(skip)]
    pub(crate) introduces: bool,
}

impl Fact {
    /// Tells whether it came from this source, in any case.
    pub(crate) fn is_from(&self, source: &str) -> bool {
        self.source.as_deref().is_some_and(|own| names::same(own, source))
    }

    /// Tells whether two facts are filed so that alike words do not make them alike: under different
    /// lead-ins, or one of them in a place that is part of its meaning.
    pub(crate) fn stands_apart_from(&self, other: &Self) -> bool {
        self.lead_in != other.lead_in
            || (self.path == other.path && self.lead_ins != other.lead_ins)
            || [self, other].iter().any(|fact| fact.introduces || fact.step.is_some())
    }
}

/// Returns the part of a hash that a fact's id spells.
pub(crate) fn identity(topic: &str, section: Option<&str>, key: Option<&str>, text: &str) -> u64 {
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

pub(crate) fn identity_of(fact: &Fact) -> u64 {
    identity(&fact.topic, fact.section.as_deref(), fact.key.as_deref(), &fact.text)
}

/// Renders the id of the fact that has `earlier` facts with the same identity before it.
pub(crate) fn id(identity: u64, earlier: usize) -> String {
    match earlier {
        0 => names::short_id(identity),
        _ => format!("{}-{}", names::short_id(identity), earlier + 1),
    }
}

#[cfg(feature = "dashboard")]
impl Fact {
    /// Tells whether a part of it is redacted.
    pub(crate) fn hides_secret(&self) -> bool {
        let parts = [Some(&self.text), self.key.as_ref(), self.source.as_ref()];
        parts.into_iter().flatten().any(|part| part.contains(crate::guard::REDACTION))
    }
}
