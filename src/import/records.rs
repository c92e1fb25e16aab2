//! The lines of an export. Only what makes a fact or a turn is required, so that a file that was
//! filtered, or written by a script, can be imported too.

use std::rc::Rc;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::document::{Addition, Document, Form, Stamp, Wording, last_words};

/// Raise this with a change that an earlier version would misread.
pub(crate) const FORMAT: u32 = 1;
/// The fields that hold a day, and those that hold a time.
pub(crate) const DAYS: [&str; 2] = ["date", "until"];
pub(crate) const TIMES: [&str; 2] = ["at", "updated"];

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum Record {
    Export {
        format: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        alias_key: Option<String>,
    },
    Topic(TopicRecord),
    Fact(FactRecord),
    Turn {
        id: Option<String>,
        conversation: String,
        #[serde(default)]
        role: String,
        text: String,
        at: DateTime<Utc>,
    },
    State {
        conversation: String,
        text: String,
        updated: Option<DateTime<Utc>>,
        after: Option<String>,
    },
}

impl Record {
    pub const KINDS: [&str; 5] = ["export", "topic", "fact", "turn", "state"];

    /// Says which field keeps a value of one of the kinds from being a record. It quotes no value.
    pub fn fault_in(value: &Value) -> String {
        // Serde does not say where a tagged enum failed, so each field is tried in a sound record.
        let sound = json!({
            "type": value["type"], "format": FORMAT, "topic": "", "text": "", "conversation": "",
            "at": DateTime::UNIX_EPOCH,
        });
        let spoils = |name: &&String| {
            let mut trial = sound.clone();
            trial[name.as_str()] = value[name.as_str()].clone();
            Self::deserialize(&trial).is_err()
        };
        let mut names =
            [&sound, value].into_iter().filter_map(Value::as_object).flat_map(|own| own.keys());
        match names.find(spoils) {
            Some(name) if value.get(name).is_none() => format!("`{name}` is missing"),
            Some(name) if DAYS.iter().chain(&TIMES).any(|own| own == name) => {
                format!("`{name}` is ambiguous or no date; write it as YYYY-MM-DD")
            }
            Some(name) => format!("`{name}` has a value of the wrong kind"),
            None => "it cannot be read".to_owned(),
        }
    }
}

/// A live or archive file of a topic.
#[derive(Serialize, Deserialize)]
pub(crate) struct TopicRecord {
    pub topic: String,
    #[serde(default)]
    pub path: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub front_matter: Option<String>,
    #[serde(default)]
    pub has_stub: bool,
    #[serde(default)]
    pub archived: bool,
    pub reason: Option<String>,
}

/// A fact as every command gives it, and what it takes to spell it as it was.
#[derive(Serialize, Deserialize)]
pub(crate) struct FactRecord {
    #[serde(skip_deserializing)]
    pub id: String,
    pub topic: String,
    pub key: Option<String>,
    pub section: Option<String>,
    /// `None` if the record does not say, and then it follows from the record before.
    #[serde(default, deserialize_with = "stated")]
    pub lead_in: Option<Option<String>>,
    pub text: String,
    pub date: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub source: Option<String>,
    #[serde(default)]
    pub pinned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    #[serde(default)]
    pub archived: bool,
    #[serde(default)]
    pub path: String,
    #[serde(skip_deserializing)]
    pub line: usize,
    /// Why it is in the archive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The kind of block that it is, unless a list item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<Shape>,
    /// The words of its comment that mean nothing to mem.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// Its `%%comments%%` and `^block-ids`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asides: Vec<String>,
}

/// Tells `null` from a field that is absent.
fn stated<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Shape {
    Paragraph,
    /// A table, quote, or block of code or HTML.
    Block,
}

impl Shape {
    pub fn of(form: Form) -> Option<Self> {
        match form {
            Form::Item(_) | Form::Entry => None,
            Form::Paragraph => Some(Self::Paragraph),
            Form::Figure | Form::Code => Some(Self::Block),
        }
    }
}

impl FactRecord {
    /// `before` is the fact of the same file that came before it.
    pub fn into_addition(self, before: Option<&Addition>) -> Addition {
        let Self { key, section, text, date, until, source, pinned, done, step, asides, .. } = self;
        let stamp = Stamp { date, pinned, until, source, unknown: self.flags };
        let form = self.form.map_or(Form::Item(2), |shape| match shape {
            Shape::Paragraph => Form::Paragraph,
            Shape::Block if text.starts_with(['`', '~']) => Form::Code,
            Shape::Block => Form::Figure,
        });
        let before = before.filter(|before| before.section == section);
        let lead_in = match self.lead_in {
            Some(stated) => stated.and_then(|line| lead_in_called(&line, before)),
            None => before.and_then(|before| implied_lead_in(before, form)),
        };
        Addition {
            section,
            form,
            lead_in,
            ..Addition::item(Wording { key, text, stamp, done, step, asides })
        }
    }
}

/// Returns the lead-in that ends in these words: the fact `before`, or one of its own. If its record
/// was filtered out, it is made anew.
fn lead_in_called(line: &str, before: Option<&Addition>) -> Option<Rc<Addition>> {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let wanted = letters(line);
    let is_meant = |fact: &&Addition| {
        let Wording { key, text, .. } = &fact.wording;
        let own =
            if text.is_empty() { key.as_deref().unwrap_or_default() } else { last_words(text) };
        wanted.ends_with(&letters(own))
    };
    let mut open: Vec<&Addition> =
        before.into_iter().flat_map(|fact| [fact].into_iter().chain(fact.lead_ins())).collect();
    // An item that ends like the lead-in above it is not the lead-in of the next item.
    open.sort_by_key(|fact| fact.form != Form::Paragraph);
    if let Some(fact) = open.into_iter().find(is_meant) {
        return Some(Rc::new(fact.clone()));
    }
    let alone = Document::parse(line.split('\n').collect::<Vec<_>>().join(" "));
    let wording = Wording { step: None, done: None, ..alone.facts().next()?.1.wording.clone() };
    Some(Rc::new(Addition { form: Form::Paragraph, ..Addition::item(wording) }))
}

fn implied_lead_in(before: &Addition, form: Form) -> Option<Rc<Addition>> {
    match (before.form, form) {
        (Form::Item(_), Form::Item(_)) => before.lead_in.clone(),
        (Form::Paragraph, Form::Item(_) | Form::Figure | Form::Code)
            if before.wording.is_label() =>
        {
            Some(Rc::new(before.clone()))
        }
        _ => None,
    }
}
