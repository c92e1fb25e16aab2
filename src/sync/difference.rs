//! Counting how one side has changed.

use serde::Serialize;

use super::files::{self, Files, changed};
use super::merge;

/// How one side changed. A replaced fact counts as added and removed, a moved one as neither.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// How many facts came.
    pub added: usize,
    /// How many facts went.
    pub removed: usize,
    /// How many turns of transcripts came.
    #[serde(skip_serializing_if = "is_zero")]
    pub turns_added: usize,
    /// How many turns went, by a purge or an undone import, or from the remote by retention.
    #[serde(skip_serializing_if = "is_zero")]
    pub turns_removed: usize,
    /// The files that changed.
    pub files: Vec<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Difference {
    pub(crate) fn between(before: &Files, after: &Files) -> Self {
        let paths = changed(before, after);
        let [old, new] = [before, after].map(|files| {
            let changed = || files.iter().filter(|(path, _)| paths.contains(path.as_str()));
            (files::contents(changed()), merge::turns(changed()))
        });
        Self {
            added: new.0.difference(&old.0).count(),
            removed: old.0.difference(&new.0).count(),
            turns_added: new.1.difference(&old.1).count(),
            turns_removed: old.1.difference(&new.1).count(),
            files: paths.into_iter().map(str::to_owned).collect(),
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        (self.added, self.removed) = (self.added + other.added, self.removed + other.removed);
        self.turns_added += other.turns_added;
        self.turns_removed += other.turns_removed;
        self.files.extend(other.files);
        self.files.sort();
        self.files.dedup();
    }
}
