//! How much a fact is worth keeping loaded. The caps and a recall with no query follow this order.

use chrono::Datelike;

use super::file_facts::FileFacts;
use crate::document::Document;
use crate::search::Traits;

/// The topics, and the folders of topics, in which agents keep a record of their days.
const JOURNALS: [&str; 8] =
    ["activity", "daily", "daily-log", "daily-notes", "diary", "journal", "worklog", "work-log"];

/// From least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    /// It is in a journal or a daily note, or opens with a date.
    Journal,
    /// It tells what happened once, or what was going on.
    Event,
    Ordinary,
    /// Someone gave it a key, typed it or kept confirming it, or it is a rule.
    Curated,
}

impl Worth {
    pub fn is_passing(self) -> bool {
        self <= Self::Event
    }
}

pub(super) fn is_journal(topic: &str) -> bool {
    topic.split('/').any(|part| JOURNALS.iter().any(|name| name.eq_ignore_ascii_case(part)))
}

/// Tells whether a fact or its heading opens with a date, as an entry of a journal does. A date
/// ahead of the day on which it was stated is a plan's, and one in the last century a birthday.
pub(super) fn is_entry(document: &Document, block: usize) -> bool {
    let stated = document.reading(block).and_then(|fact| fact.wording.stamp.date);
    let day = document.entry_date(block).filter(|day| day.year() > 2000);
    day.is_some_and(|day| stated.is_none_or(|stated| day <= stated))
}

impl FileFacts {
    pub fn worth(&self, position: usize) -> Worth {
        let (row, traits) = (self.row(position), self.term_table().traits(position));
        let (is_passing, is_rule) = (traits.is_passing(), traits.contains(Traits::RULE));
        // A label in a daily note, such as `**Status**`, is no key that an agent chose.
        let is_keyed = row.key.is_some() && (row.is_stamped || !row.is_in_journal);
        if is_keyed || row.is_confirmed && !is_passing {
            Worth::Curated
        } else if row.is_in_journal {
            Worth::Journal
        } else if is_passing && row.is_stamped {
            Worth::Event
        } else if is_passing || row.is_stamped && !is_rule {
            Worth::Ordinary
        } else {
            Worth::Curated
        }
    }
}
