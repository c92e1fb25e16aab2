//! Telling whether a file differs from its copy in the base because the copy has changed.
//!
//! The base is not synced, so a power cut may leave a copy empty, short or old. Taken for a hand
//! edit, that would put an operation in the history whose undo removes real facts.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::policy::OperationKind;
use crate::store::base::{self, KnownCopy};
use crate::store::history::{History, PATH};
use crate::store::{Listed, View};

/// How many bytes of history are searched for what was done to a file lately.
pub(crate) const RECENT: u64 = 256 << 10;

/// The [`base::hash`] of each file as its last recorded change left it, by path.
type Versions = HashMap<String, u64>;

/// What the history says of the files. It is read when a file first differs from its copy.
pub(crate) struct BaseCheck<'a> {
    view: &'a View<'a>,
    history_length: u64,
    recent: OnceCell<Versions>,
    all: OnceCell<Versions>,
}

impl<'a> BaseCheck<'a> {
    pub fn new(view: &'a View<'a>, history_length: u64) -> Self {
        Self { view, history_length, recent: OnceCell::new(), all: OnceCell::new() }
    }

    /// Tells whether a copy is not what mem last saw of a file. Both texts are redacted.
    pub fn disowns(
        &self,
        path: &str,
        copy: Option<&str>,
        mark: KnownCopy,
        file: Option<(&str, &Listed)>,
    ) -> bool {
        let (text, listed) = file.unzip();
        let copy = base::hash(copy);
        let is_expected = [mark.held, mark.due].contains(&Some(copy));
        let recent =
            self.recent.get_or_init(|| self.versions(self.history_length.saturating_sub(RECENT)));
        // A hand edit is as a rule newer than the history, and is spared the reading of all of it.
        let is_worth_all = || {
            !is_expected && mark.held.is_none() && listed.is_some_and(|file| self.came_after(file))
        };
        let recorded = recent.get(path).or_else(|| {
            is_worth_all().then(|| self.all.get_or_init(|| self.versions(0)).get(path))?
        });
        match recorded {
            Some(recorded) if *recorded == base::hash(text) => true,
            // Of a deleted file, even a part is worth having in the history.
            _ if text.is_none() || is_expected => false,
            Some(recorded) => *recorded != copy,
            None => mark.held.is_some(),
        }
    }

    /// Tells whether the history was written to since a file last was.
    fn came_after(&self, file: &Listed) -> bool {
        let history = self.view.folder().and_then(|folder| folder.stat(PATH));
        history.is_some_and(|history| history.modified() >= file.stat.modified())
    }

    fn versions(&self, from: u64) -> Versions {
        let mut versions = Versions::default();
        for entry in History::between(self.view, from..self.history_length) {
            // A purge changes files and leaves no patch.
            if OperationKind::Purge.is_kind_of(&entry) {
                versions.clear();
            }
            for patch in entry.patches {
                let hash = patch
                    .after
                    .map_or(Ok(base::hash(None)), |after| u64::from_str_radix(&after.hash, 16));
                versions.extend(hash.ok().map(|hash| (patch.path, hash)));
            }
        }
        versions
    }
}
