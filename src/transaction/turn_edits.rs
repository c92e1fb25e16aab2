//! Turns that a transaction adds to transcripts or takes out, so that it can be undone.
//!
//! The history names a turn that came by its id alone, since the transcript has it. Only one that
//! an undo took out is kept there whole.

use foldhash::{HashMap, HashSet};

use super::Transaction;
use crate::error::Result;
use crate::snapshot::removals::{EventKind, RemovalKey};
use crate::snapshot::{Scanner, TranscriptFile, TranscriptLine};
use crate::store::layout::{self, CONVERSATIONS};
use crate::store::patch::merge::{self, Anchors};
use crate::store::{Hunk, Patch, TextFile};
use crate::text::lines;
use crate::text::phrase::Phrase;

/// A change to one transcript file.
pub(crate) struct TurnEdit {
    pub before: Option<TextFile>,
    pub after: Option<TextFile>,
    /// What the history keeps of it.
    pub patch: Patch,
}

/// Tells whether a patch of the history is one of these.
pub(crate) fn is_of_turns(patch: &Patch) -> bool {
    patch.path.ends_with(layout::TRANSCRIPT)
        && patch.path.split_once('/').is_some_and(|(folder, _)| folder == CONVERSATIONS)
}

impl Transaction<'_> {
    /// Appends lines, each with its end and its turn's id, to a transcript file that holds `before`.
    pub(crate) fn add_turns(
        &mut self,
        path: &str,
        before: Option<TextFile>,
        turns: Vec<(String, String)>,
    ) -> Result<()> {
        if turns.is_empty() {
            return Ok(());
        }
        let (removals, keys) =
            (self.removals()?, turns.iter().map(|(id, _)| RemovalKey::of_turn(path, id)));
        let returning = keys.filter(|key| removals.times(*key).has_left());
        self.events.extend(returning.map(|key| (EventKind::Restored, key)));
        let (ids, lines): (Vec<String>, Vec<String>) = turns.into_iter().unzip();
        let file = before.clone().unwrap_or_else(|| TextFile::new(String::new()));
        let text = merge::join([file.text.clone()].into_iter().chain(lines));
        let patch = patch(path, Vec::new(), ids.into_iter().map(|id| id + "\n").collect());
        self.turn_edits.push(TurnEdit { before, after: Some(file.with_text(text)), patch });
        Ok(())
    }

    /// Replaces or deletes a transcript file that holds `before`. The history names the turns that
    /// came. Those that went were removed elsewhere, so no copy of them is kept.
    pub(crate) fn set_turns(
        &mut self,
        path: &str,
        before: Option<TextFile>,
        after: Option<TextFile>,
    ) {
        let ids = |file: &Option<TextFile>| -> Vec<String> {
            file.iter().flat_map(|file| lines::split(&file.text)).filter_map(id_of).collect()
        };
        let (old, new) = (HashSet::from_iter(ids(&before)), ids(&after));
        self.clears_caches |= new.iter().filter(|id| old.contains(*id)).count() < old.len();
        let came = new.into_iter().filter(|id| !old.contains(id)).map(|id| id + "\n");
        self.turn_edits.push(TurnEdit {
            before,
            after,
            patch: patch(path, Vec::new(), came.collect()),
        });
    }

    /// Takes out the turns that a patch added, as far as they are still there, or brings back those
    /// that it took out.
    pub(crate) fn reverse_turns(&mut self, recorded: &Patch) -> Result<()> {
        let before = self.snapshot.view.read_text(&recorded.path)?;
        let lines = lines::split(before.as_ref().map_or("", |file| &file.text));
        let mut going: HashMap<&str, usize> = HashMap::default();
        for id in recorded.hunks.iter().flat_map(|hunk| &hunk.added) {
            *going.entry(id.trim_end()).or_default() += 1;
        }
        if going.is_empty() {
            let present: HashSet<String> = lines.filter_map(id_of).collect();
            let coming = recorded.hunks.iter().flat_map(|hunk| &hunk.removed);
            let coming = coming.filter_map(|line| Some((id_of(line)?, line.clone())));
            let coming = coming.filter(|(id, _)| !present.contains(id)).collect();
            return self.add_turns(&recorded.path, before, coming);
        }
        let goes = |line: &&str| {
            let left = id_of(line).and_then(|id| going.get_mut(id.as_str()));
            left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        let (gone, kept): (Vec<&str>, Vec<&str>) = lines.partition(goes);
        if !gone.is_empty() {
            let ids = gone.iter().filter_map(|line| id_of(line));
            self.events.extend(
                ids.map(|id| (EventKind::Dropped, RemovalKey::of_turn(&recorded.path, &id))),
            );
            let gone = gone.iter().map(|line| lines::with_ending(line, "\n")).collect();
            let rest = before.as_ref().filter(|_| !kept.is_empty());
            let after = rest.map(|file| file.with_text(kept.concat()));
            let patch = patch(&recorded.path, gone, Vec::new());
            self.turn_edits.push(TurnEdit { before, after, patch });
        }
        Ok(())
    }
}

/// Drops the turns that a patch keeps whole, where they hold a phrase.
pub(crate) fn purge(phrase: &Phrase, patch: &mut Patch) {
    let holds = |line: &str| {
        TranscriptLine::of(line.as_bytes()).texts().iter().any(|text| phrase.is_in(text))
    };
    patch.hunks.iter_mut().for_each(|hunk| hunk.removed.retain(|line| !holds(line)));
}

/// Redacts the turns that a patch keeps whole, and tells whether that changed any.
pub(crate) fn redact(scanner: &Scanner<'_>, patch: &mut Patch) -> bool {
    let mut is_changed = false;
    for line in patch.hunks.iter_mut().flat_map(|hunk| &mut hunk.removed) {
        let turn = TranscriptFile::of(line.clone().into_bytes());
        if let Some(redacted) = turn.with_texts(|text| scanner.redact_text(text)) {
            (*line, is_changed) = (String::from_utf8_lossy(&redacted).into_owned(), true);
        }
    }
    is_changed
}

fn patch(path: &str, removed: Vec<String>, added: Vec<String>) -> Patch {
    let hunk = Hunk { at: (0, 0), removed, added, near: Anchors::default(), rest: Vec::new() };
    Patch { path: path.to_owned(), before: None, after: None, saved: None, hunks: vec![hunk] }
}

fn id_of(line: &str) -> Option<String> {
    TranscriptLine::of(line.as_bytes()).id().map(str::to_owned)
}
