//! Retention is each machine's own: what it destroys here is not taken off the remote.

use chrono::{DateTime, NaiveDate, Utc};

use super::files::{Files, is_conversation};
use crate::config::Retention;
use crate::conversation::{Stored, day_of};
use crate::memory::Snapshot;
use crate::memory::layout::TRANSCRIPT;
use crate::store::TextFile;

/// Returns the first day that retention keeps when it runs at `time`.
pub fn first_kept(snapshot: &Snapshot<'_>, time: DateTime<Utc>) -> Option<NaiveDate> {
    let days = snapshot.memory.settings.retention.transcripts?;
    Some(Retention::cutoff(days, time)?.date_naive())
}

/// Returns the first day that retention kept when it last ran.
pub fn applied(snapshot: &Snapshot<'_>) -> Option<NaiveDate> {
    first_kept(snapshot, snapshot.last_consolidation()?)
}

/// Tells whether a file is a transcript or a state that retention takes if it keeps from that day.
pub fn is_expired(path: &str, file: &TextFile, first_kept: Option<NaiveDate>) -> bool {
    let Some(first_kept) = first_kept.filter(|_| is_conversation(path)) else {
        return false;
    };
    if path.ends_with(TRANSCRIPT) {
        return day_of(path).is_some_and(|day| day < first_kept);
    }
    // A state goes by its time, and so may have gone on that very day.
    Stored::parse(&file.text).state.updated.is_some_and(|time| time.date_naive() <= first_kept)
}

/// Returns the files of `other` that `ours` lacks because retention took them.
pub fn dropped(ours: &Files, other: &Files, first_kept: Option<NaiveDate>) -> Files {
    let gone = other
        .iter()
        .filter(|(path, file)| !ours.contains_key(*path) && is_expired(path, file, first_kept));
    gone.map(|(path, file)| (path.clone(), file.clone())).collect()
}
