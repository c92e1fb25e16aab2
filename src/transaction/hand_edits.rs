//! Noticing what was changed outside mem, by comparing the files with their copies in the base.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use foldhash::HashSet;

use super::base_check::{BaseCheck, RECENT};
use super::events::{self, FactChanges, FileChange, keys_in};
use super::history;
use super::policy::OperationKind;
use crate::document::{Document, Gist};
use crate::error::{Result, Warning, WarningKind};
use crate::snapshot::removals::{Event, RemovalKey};
use crate::snapshot::{self, Snapshot};
use crate::store::base::{self, KnownCopies, KnownCopy};
use crate::store::history::{Entry, History, PATH, probe};
use crate::store::{self, Listed, Patch, TextFile, layout};
use crate::text::dates::local_day;
use crate::text::lines::{self, unstamped};
use crate::text::visible::{counted, some_of};

/// The differences between the files and the base.
#[derive(Default)]
pub(crate) struct HandEdits {
    patches: Vec<Patch>,
    /// The path of each edited file, and its document before and afterwards.
    documents: Vec<(String, Document, Option<Document>)>,
    /// When the last of them was saved.
    saved: Option<SystemTime>,
    /// What brings the base up to date.
    pub copies: BTreeMap<String, Option<String>>,
    pub seen: KnownCopies,
    /// Whether `seen` knows more than its cache did.
    pub has_news: bool,
    /// The description that each edited topic had before, by path.
    pub old_descriptions: BTreeMap<String, Option<String>>,
    pub history_length: u64,
    /// The files that are being saved just now. What they hold so far is no edit yet.
    pub unfinished: BTreeSet<String>,
    /// The files whose copies are damaged, and so say nothing.
    disowned: Vec<String>,
}

impl HandEdits {
    pub fn find(snapshot: &Snapshot<'_>) -> Result<Self> {
        let view = &snapshot.view;
        let (history_length, is_sound) = probe(view)?;
        let mut edits = Self { history_length, ..Self::default() };
        // With no base, mem meets this directory for the first time, and nothing in it is an edit.
        let known = base::seen(view)?;
        if known.is_some() && !is_sound {
            let message = format!(
                "{PATH} is missing or damaged; facts are not affected, but some earlier changes cannot be undone"
            );
            snapshot.warn(Warning::new(WarningKind::History, message));
        }
        let base_check = BaseCheck::new(view, history_length);
        let listings = [snapshot.live_listing()?, snapshot.archive_listing()];
        let base_check = known.is_some().then_some(&base_check);
        let (mut unlisted, mut seen) = (known.unwrap_or_default(), KnownCopies::default());
        seen.reserve(unlisted.len());
        for file in listings.iter().flat_map(|listing| &listing.files) {
            let known = unlisted.remove_entry(&file.path);
            let is_known = known.is_some();
            let (path, mark) = known.unwrap_or_else(|| (file.path.clone(), KnownCopy::default()));
            if mark.stat == Some(file.stat) && view.is_settled(file) {
                seen.insert(path, mark);
            } else if is_known || snapshot.scanner.in_path(&path).is_none() {
                let mut mark = KnownCopy { stat: None, ..mark };
                // An unreadable file is not an empty one: its copy stays as it is.
                if let Ok(Some(content)) = view.read_text(&path) {
                    mark = edits.compare(snapshot, base_check, &path, mark, Some((content, file)));
                }
                edits.has_news |= mark.stat.is_some();
                seen.insert(path, mark);
            }
        }
        let skipped = || listings.iter().flat_map(|listing| &listing.skipped);
        for (path, mark) in BTreeMap::from_iter(unlisted) {
            if skipped()
                .any(|(skipped, _)| path == *skipped || path.starts_with(&format!("{skipped}/")))
            {
                seen.insert(path, KnownCopy { stat: None, ..mark });
            } else {
                edits.compare(snapshot, base_check, &path, mark, None);
            }
        }
        edits.seen = seen;
        if !edits.disowned.is_empty() {
            let message = format!(
                "{} has no sound copy of {}; facts are not affected and the base is renewed from them, but a hand edit there since the last change cannot be undone",
                layout::BASE_FOLDER,
                some_of(&edits.disowned, 3)
            );
            snapshot.warn(Warning::new(WarningKind::Base, message));
        }
        Ok(edits)
    }

    /// Notes how a file differs from its copy, and returns what is now known of the copy. There is
    /// no `base_check` where there is no base.
    fn compare(
        &mut self,
        snapshot: &Snapshot<'_>,
        base_check: Option<&BaseCheck<'_>>,
        path: &str,
        mark: KnownCopy,
        found: Option<(TextFile, &Listed)>,
    ) -> KnownCopy {
        let (file, listed) = found.unzip();
        let same_as = |text: Option<&str>| KnownCopy {
            stat: listed
                .filter(|listed| snapshot.view.is_settled(listed))
                .map(|listed| listed.stat),
            held: Some(base::hash(text)),
            due: None,
        };
        let copy = base::copy_of(&snapshot.view, path);
        if let Ok(copy) = &copy
            && copy.as_ref() == file.as_ref().map(|file| &file.text)
        {
            return same_as(copy.as_deref());
        }
        let file = file.map(|file| file.with_text(snapshot.scanner.redact_file(path, &file.text)));
        let text = file.as_ref().map(|file| file.text.as_str());
        if copy.as_ref().is_ok_and(|copy| copy.as_deref() == text) {
            return same_as(text);
        }
        if listed.is_some_and(|listed| snapshot.view.is_being_saved(listed)) {
            self.unfinished.insert(path.to_owned());
            return mark;
        }
        self.copies.insert(path.to_owned(), text.map(str::to_owned));
        let Some(base_check) = base_check else {
            return KnownCopy { stat: None, ..same_as(text) };
        };
        match copy {
            Ok(copy) if !base_check.disowns(path, copy.as_deref(), mark, text.zip(listed)) => {
                let held = Some(base::hash(copy.as_deref()));
                self.saved = self
                    .saved
                    .max(Some(listed.map_or_else(SystemTime::now, |it| it.stat.modified())));
                let saved = listed.map(|it| DateTime::<Utc>::from(it.stat.modified()));
                let saved = saved.filter(|time| local_day(*time) < snapshot.agent.clock().today());
                self.note_edit(snapshot, (path, saved), copy, file);
                KnownCopy { held, ..KnownCopy::default() }
            }
            _ => {
                self.disowned.push(path.to_owned());
                mark
            }
        }
    }

    fn note_edit(
        &mut self,
        snapshot: &Snapshot<'_>,
        (path, saved): (&str, Option<DateTime<Utc>>),
        copy: Option<String>,
        file: Option<TextFile>,
    ) {
        // The guard may have become stricter since the copy was made.
        let copy = copy.map(|copy| snapshot.scanner.redact_file(path, &copy));
        if let Some(copy) = &copy {
            let document = snapshot::parse(path, copy.clone());
            let description = document.front_matter().and_then(|front| front.text("description"));
            self.old_descriptions.insert(path.to_owned(), description);
        }
        let before = copy.map(|copy| match &file {
            Some(file) => file.with_text(copy),
            None => TextFile::new(copy),
        });
        if before != file {
            let versions = [before.as_ref(), file.as_ref()];
            self.patches.push(Patch { saved, ..history::patch(path, versions, versions) });
            let parsed = |file: TextFile| snapshot::parse(path, file.text);
            let before = parsed(before.unwrap_or_else(|| TextFile::new(String::new())));
            self.documents.push((path.to_owned(), before, file.map(parsed)));
        }
    }

    fn movement(&self) -> FactChanges {
        let change = |(path, before, after): &(String, Document, Option<Document>)| {
            let keys = |document: &Document| keys_in(path, document).map(|(_, key)| key).collect();
            FileChange {
                before: keys(before),
                after: after.as_ref().map(keys),
                is_archived: layout::is_archived(path),
            }
        };
        FactChanges::of(&self.documents.iter().map(change).collect::<Vec<_>>())
    }

    /// Returns what the edits add to the record of removals.
    pub fn events(&self, snapshot: &Snapshot<'_>) -> Vec<Event> {
        let time = self.saved.map(|saved| snapshot.agent.clock().milliseconds_at(saved));
        let Some(time) = time else { return Vec::new() };
        let head_lines = self.documents.iter().filter_map(|(_, before, after)| {
            Some(events::new_head_lines(before.source(), after.as_ref()?))
        });
        let head_lines = head_lines.flatten().collect();
        events::of_files(&self.movement(), head_lines, time, snapshot.is_synced())
    }

    /// Warns of what the edits, whose `entry` this is, took or brought back perhaps by accident.
    pub fn warn(&self, snapshot: &Snapshot<'_>, entry: &Entry) {
        warn_of_losses(snapshot, entry, self.history_length);
        let new: HashSet<RemovalKey> = self.movement().new_facts().collect();
        // A record that cannot be read stops the next change that has to add to it.
        let Some(Ok(removals)) = (!new.is_empty()).then(|| snapshot.read_removals()) else {
            return;
        };
        for (path, document) in
            self.documents.iter().filter_map(|(path, _, after)| Some((path, after.as_ref()?)))
        {
            let is_back = |(at, gist): &(usize, Gist)| {
                let date = document.reading(*at).and_then(|fact| fact.wording.stamp.date);
                new.contains(&RemovalKey::in_file(path, *gist))
                    && (removals.is_removed(layout::topic_of(path).unwrap_or_default(), *gist)
                        || removals.is_purged(document.lines_of(*at), date))
            };
            let lines = document
                .gists()
                .filter(is_back)
                .map(|(at, _)| document.blocks()[at].line.to_string());
            let lines: Vec<String> = lines.collect();
            if !lines.is_empty() {
                let message = format!(
                    "{path} was saved with {} that had been forgotten, replaced or purged (line {}), perhaps from a stale editor buffer; `mem undo {}` reverses that save, and a new purge takes purged words out of the history again",
                    counted(lines.len(), "fact"),
                    some_of(&lines, 5),
                    entry.id
                );
                snapshot.warn(Warning::new(WarningKind::Revived, message));
            }
        }
    }

    /// Returns the edits as one operation, if there are any. Its id is the same before it is
    /// recorded as after.
    pub fn entry(&self, snapshot: &Snapshot<'_>) -> Option<Entry> {
        if self.patches.is_empty() {
            return None;
        }
        let id = history::operation_id(
            self.history_length,
            OperationKind::HandEdit.name(),
            &self.patches,
        );
        let paths: Vec<&str> = self.patches.iter().map(|patch| patch.path.as_str()).collect();
        Some(Entry {
            id,
            at: snapshot.agent.clock().now(),
            kind: OperationKind::HandEdit.name().to_owned(),
            actor: "hand".to_owned(),
            caller: None,
            reason: format!("changed {} outside mem", some_of(&paths, 3)),
            undoes: None,
            patches: self.patches.clone(),
        })
    }
}

/// Returns the hand edits that no transaction has recorded yet, and warns of what they took.
pub(crate) fn pending(snapshot: &Snapshot<'_>) -> Result<Option<Entry>> {
    let edits = HandEdits::find(snapshot)?;
    let entry = edits.entry(snapshot);
    entry.iter().for_each(|entry| edits.warn(snapshot, entry));
    Ok(entry)
}

/// Warns of what a hand edit took that is as likely an accident as an edit. `at` is where the edit
/// stands, or will stand, in the history.
pub(crate) fn warn_of_losses(snapshot: &Snapshot<'_>, entry: &Entry, at: u64) {
    warn_of_deletions(snapshot, entry);
    let takes_stamped_lines = |patch: &&Patch| {
        patch.after.is_some()
            && patch.hunks.iter().flat_map(|hunk| &hunk.removed).any(|line| is_stamped(line))
    };
    let mut recent: Option<Vec<Entry>> = None;
    for patch in entry.patches.iter().filter(takes_stamped_lines) {
        let recent = recent
            .get_or_insert_with(|| History::between(&snapshot.view, at.saturating_sub(RECENT)..at));
        let count = overwritten(patch, recent);
        if count > 0 {
            let message = format!(
                "{} was saved without {} that mem wrote last, perhaps from a stale editor buffer; `mem undo {}` reverses that save",
                patch.path,
                counted(count, "fact"),
                entry.id
            );
            snapshot.warn(Warning::new(WarningKind::Overwritten, message));
        }
    }
}

fn is_stamped(line: &str) -> bool {
    unstamped(line) != line.trim_end()
}

/// Counts the facts of a file's latest operations that a hand edit takes back. A stale buffer lacks
/// the last operation and all since it was opened; a correction leaves the line's comment in place.
fn overwritten(edit: &Patch, recent: &[Entry]) -> usize {
    let sides = |patch: &'_ Patch| -> [BTreeSet<String>; 2] {
        let stamped = |lines: &[String]| -> Vec<String> {
            lines
                .iter()
                .filter(|line| is_stamped(line))
                .map(|line| lines::content(line).to_owned())
                .collect()
        };
        [
            patch.hunks.iter().flat_map(|hunk| stamped(&hunk.removed)).collect(),
            patch.hunks.iter().flat_map(|hunk| stamped(&hunk.added)).collect(),
        ]
    };
    let [before, after] = sides(edit);
    let (taken, mut added, mut count) = (&before - &after, &after - &before, 0);
    for entry in recent.iter().rev().filter(|entry| !OperationKind::HandEdit.is_kind_of(entry)) {
        let Some(patch) = entry.patches.iter().find(|patch| patch.path == edit.path) else {
            continue;
        };
        let [replaced, written] = sides(patch);
        match written.iter().filter(|line| taken.contains(*line)).count() {
            0 => break,
            lost => count += lost,
        }
        added.retain(|line| !replaced.contains(line));
    }
    // What is left of the added lines are rewordings, first of the lines that were not counted.
    count.min(taken.len().saturating_sub(added.len()))
}

fn warn_of_deletions(snapshot: &Snapshot<'_>, entry: &Entry) {
    let gone =
        entry.patches.iter().filter(|patch| patch.after.is_none() && patch.path != store::INDEX);
    let gone: Vec<&str> = gone.map(|patch| patch.path.as_str()).collect();
    if !gone.is_empty() {
        let message = format!(
            "deleted outside mem: {}; `mem undo {}` reverses that",
            some_of(&gone, 5),
            entry.id
        );
        snapshot.warn(Warning::new(WarningKind::Deleted, message));
    }
}
