//! Counting how one side has changed.

use super::files::{self, Files, changed};
use super::{Difference, merge};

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
