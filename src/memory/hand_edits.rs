//! Noticing what was changed outside mem, by comparing the files with their copies in the base.

use std::collections::{BTreeMap, BTreeSet};

use super::{Snapshot, history, layout, page};
use crate::error::{Result, Warning};
use crate::store::base::{self, Seen};
use crate::store::history::{Entry, PATH, probe};
use crate::store::{Patch, TextFile};
use crate::text::visible::some_of;

/// The differences between the files and the base.
#[derive(Default)]
pub(super) struct HandEdits {
    patches: Vec<Patch>,
    /// What brings the base up to date.
    pub copies: BTreeMap<String, Option<String>>,
    pub seen: Seen,
    /// Whether `seen` knows more than its cache did.
    pub has_news: bool,
    /// The description that each edited topic had before, by path.
    pub old_descriptions: BTreeMap<String, Option<String>>,
    pub history_length: u64,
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
            snapshot.warn(Warning::new("history", message));
        }
        let listings = [snapshot.live_listing()?, snapshot.archive_listing()];
        let mut listed = BTreeSet::new();
        for file in listings.iter().flat_map(|listing| &listing.files) {
            listed.insert(file.path.as_str());
            let seen = known.as_ref().and_then(|known| known.get(&file.path));
            if seen == Some(&Some(file.stat)) && view.is_settled(file) {
                edits.seen.insert(file.path.clone(), Some(file.stat));
            } else if seen.is_some() || snapshot.screen.in_path(&file.path).is_none() {
                // An unreadable file is not an empty one: its copy stays as it is.
                let content = view.read_text(&file.path).ok().flatten();
                let is_same = content
                    .is_some_and(|content| edits.compare(snapshot, &file.path, Some(content)));
                let stat = (is_same && view.is_settled(file)).then_some(file.stat);
                edits.has_news |= stat.is_some();
                edits.seen.insert(file.path.clone(), stat);
            }
        }
        let skipped = || listings.iter().flat_map(|listing| &listing.skipped);
        for path in known.iter().flat_map(Seen::keys).filter(|path| !listed.contains(path.as_str()))
        {
            if skipped()
                .any(|(skipped, _)| path == skipped || path.starts_with(&format!("{skipped}/")))
            {
                edits.seen.insert(path.clone(), None);
            } else {
                edits.compare(snapshot, path, None);
            }
        }
        if known.is_none() {
            edits.patches.clear();
        }
        Ok(edits)
    }

    /// Notes how a file differs from its copy, and tells whether it is the same.
    fn compare(&mut self, snapshot: &Snapshot<'_>, path: &str, file: Option<TextFile>) -> bool {
        let copy = base::copy_of(&snapshot.view, path);
        if copy.as_ref().is_ok_and(|copy| copy.as_ref() == file.as_ref().map(|file| &file.text)) {
            return true;
        }
        let file = file.map(|file| file.with_text(snapshot.screen.redact_file(path, &file.text)));
        let text = file.as_ref().map(|file| file.text.clone());
        if copy.as_ref().is_ok_and(|copy| *copy == text) {
            return true;
        }
        self.copies.insert(path.to_owned(), text);
        let Ok(copy) = copy else {
            return false;
        };
        // The guard may have become stricter since the copy was made.
        let copy = copy.map(|copy| snapshot.screen.redact_file(path, &copy));
        if let Some(copy) = &copy {
            let document = page::parse(path, copy.clone());
            let description = document.front_matter().and_then(|front| front.text("description"));
            self.old_descriptions.insert(path.to_owned(), description);
        }
        let before = copy.map(|copy| match &file {
            Some(file) => file.with_text(copy),
            None => TextFile::new(copy),
        });
        if before != file {
            let versions = [before.as_ref(), file.as_ref()];
            self.patches.push(history::patch(path, versions, versions));
        }
        false
    }

    /// Returns the edits as one operation, if there are any. Its id is the same before it is
    /// recorded as after.
    pub fn entry(&self, snapshot: &Snapshot<'_>) -> Option<Entry> {
        if self.patches.is_empty() {
            return None;
        }
        let id = history::operation_id(self.history_length, history::HAND_EDIT, &self.patches);
        let paths: Vec<&str> = self.patches.iter().map(|patch| patch.path.as_str()).collect();
        Some(Entry {
            id,
            at: snapshot.memory.clock().now(),
            kind: history::HAND_EDIT.to_owned(),
            actor: "hand".to_owned(),
            reason: format!("changed {} outside mem", some_of(&paths, 3)),
            undoes: None,
            patches: self.patches.clone(),
        })
    }
}

/// Says which files vanished, since that is as likely an accident as an edit.
pub(super) fn warn_of_deletions(snapshot: &Snapshot<'_>, entry: &Entry) {
    let gone =
        entry.patches.iter().filter(|patch| patch.after.is_none() && patch.path != layout::INDEX);
    let gone: Vec<&str> = gone.map(|patch| patch.path.as_str()).collect();
    if !gone.is_empty() {
        let message = format!(
            "deleted outside mem: {}; `mem undo {}` reverses that",
            some_of(&gone, 5),
            entry.id
        );
        snapshot.warn(Warning::new("deleted", message));
    }
}
