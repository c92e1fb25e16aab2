//! Telling which facts are entries of a journal.

use chrono::Datelike;

use crate::document::Document;

/// The topics, and the folders of topics, in which agents keep a record of their days.
const JOURNALS: [&str; 8] =
    ["activity", "daily", "daily-log", "daily-notes", "diary", "journal", "worklog", "work-log"];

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
