//! The files as they were, worked out by taking the history back one operation at a time.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

use super::hand_edits::HandEdits;
use super::history::newest_first;
use super::policy::OperationKind;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::changes::{self, FactChange};
use crate::snapshot::{self, Fact, FileFacts, Snapshot};
use crate::store::history::Entry;
use crate::store::{Patch, TextFile, layout};
use crate::text::dates::local_day;
use crate::text::lines;

/// Ends the reason of a retention's entry where it took operations, after "older than N days".
pub(crate) const FROM_THE_HISTORY: &str = " days from the history";

/// Returns all operations, newest first, with the hand edits that none has recorded yet.
pub(crate) fn entries<'s>(
    snapshot: &'s Snapshot<'s>,
) -> Result<impl Iterator<Item = Result<Entry>> + 's> {
    newest_first(snapshot, HandEdits::find(snapshot)?.entry(snapshot))
}

/// The topics and the archive at some time, redacted. It starts at the present.
pub(crate) struct Past<'a> {
    snapshot: &'a Snapshot<'a>,
    /// The files that have been taken back.
    pub files: BTreeMap<String, Option<TextFile>>,
}

/// The files that one operation changed.
pub(crate) struct Versions<'a> {
    snapshot: &'a Snapshot<'a>,
    /// Each one's path, and its text before and after.
    pub files: Vec<(String, [Option<TextFile>; 2])>,
    is_deliberate: bool,
}

impl<'a> Past<'a> {
    pub fn of(snapshot: &'a Snapshot<'a>) -> Self {
        Self { snapshot, files: BTreeMap::new() }
    }

    /// Takes back the newest operation that has not been.
    pub fn before(&mut self, entry: &Entry) -> Versions<'a> {
        let files = entry
            .patches
            .iter()
            .filter_map(|patch| Some((patch.path.clone(), self.take_back(patch)?)));
        let is_deliberate = OperationKind::Write.is_kind_of(entry);
        Versions { files: files.collect(), snapshot: self.snapshot, is_deliberate }
    }

    fn take_back(&mut self, patch: &Patch) -> Option<[Option<TextFile>; 2]> {
        layout::topic_of(&patch.path)?;
        let after = self.files.remove(&patch.path).unwrap_or_else(|| {
            let file = self.snapshot.view.read_text(&patch.path).ok()??;
            let known = self.snapshot.loaded_file(&patch.path).map(|known| &known.info);
            if known.is_some_and(|known| known.hash == file.hash() && known.secrets.is_empty()) {
                return Some(file);
            }
            Some(file.with_text(self.snapshot.scanner.redact_file(&patch.path, &file.text)))
        });
        let before = patch.reversed().finish(after.as_ref());
        self.files.insert(patch.path.clone(), before.clone());
        Some([before, after])
    }

    /// Goes back to the end of a day.
    pub fn at_end_of(snapshot: &'a Snapshot<'a>, day: NaiveDate) -> Result<Self> {
        let (mut past, entries) =
            (Self::of(snapshot), entries(snapshot)?.collect::<Result<Vec<_>>>()?);
        for (at, entry) in entries.iter().enumerate() {
            // A file that was copied in keeps an old time, which says nothing of when it came.
            let previous = entries.get(at + 1).map(|entry| entry.at);
            let time_of =
                |patch: &Patch| patch.saved.filter(|it| Some(*it) >= previous).unwrap_or(entry.at);
            for patch in entry.patches.iter().filter(|patch| local_day(time_of(patch)) > day) {
                past.take_back(patch);
            }
        }
        match past.earliest_day(&entries, day)?.filter(|earliest| day < *earliest) {
            Some(earliest) => Err(Error::new(
                ErrorKind::NotFound,
                format!(
                    "the history does not reach back to {day}: the earliest day that it can tell is {earliest}"
                ),
                "give that day or a later one; retention.history says how long it is kept",
            )),
            None => Ok(past),
        }
    }

    /// Returns the first day whose end is known, unless the history has all that ever happened.
    fn earliest_day(&self, entries: &[Entry], day: NaiveDate) -> Result<Option<NaiveDate>> {
        let agent = self.snapshot.agent;
        let oldest = entries.iter().map(|entry| entry.at).min().unwrap_or(agent.clock().now());
        if let Some(cutoff) = entries.iter().find_map(cutoff_of) {
            return Ok(Some(local_day(cutoff.min(oldest))));
        }
        // Facts that are older than the history were adopted, or have lost their record.
        let files = self.snapshot.live()?.files.iter().chain(&self.snapshot.archive().files);
        let mut paths = files.filter(|file| file.is_topic()).map(|file| &file.info.path);
        let began_empty = paths.all(|path| self.files.contains_key(path))
            && self.files.values().all(Option::is_none);
        let kept = agent.settings.retention.history.map(i64::from);
        let is_kept = kept.is_none_or(|days| (agent.clock().today() - day).num_days() <= days);
        Ok((!(began_empty && is_kept)).then(|| local_day(oldest)))
    }
}

/// Returns the time before which a retention took the history.
fn cutoff_of(entry: &Entry) -> Option<DateTime<Utc>> {
    let (start, _) = entry
        .reason
        .split_once(FROM_THE_HISTORY)
        .filter(|_| OperationKind::Retention.is_kind_of(entry))?;
    entry.at.checked_sub_signed(TimeDelta::try_days(start.rsplit(' ').next()?.parse().ok()?)?)
}

impl Versions<'_> {
    /// Returns what became of each fact.
    pub fn changes(&self) -> Vec<FactChange> {
        let [before, after] = [0, 1].map(|side| {
            let texts =
                self.files.iter().filter_map(|(path, files)| Some((path, files[side].as_ref()?)));
            let facts = |(path, file): (&String, &TextFile)| -> Vec<Fact> {
                FileFacts::of_text(&self.snapshot.scanner, (path, 0), file.text.clone())
                    .facts()
                    .collect()
            };
            texts.flat_map(facts).collect()
        });
        changes::between(before, after, self.is_deliberate)
    }

    /// Returns the lines of a fact in the version before, for `side` 0, or after.
    pub fn lines_of(&self, fact: &Fact, side: usize) -> Vec<String> {
        let file = self
            .files
            .iter()
            .find(|(path, _)| *path == fact.path)
            .and_then(|it| it.1[side].as_ref());
        let document =
            snapshot::parse(&fact.path, file.map(|it| it.text.clone()).unwrap_or_default());
        let block = document.facts().nth(fact.position).map(|(at, _)| document.lines_of(at));
        lines::split(block.unwrap_or_default())
            .map(|line| lines::content(line).to_owned())
            .collect()
    }
}
