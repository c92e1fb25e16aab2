//! Entries in `.mem` of the wrong kind, such as a folder where mem keeps a file.
//!
//! Such an entry holds nothing that mem wrote, so to a reader it is absent. It may be a person's,
//! so a writer renames it and never deletes it. A link does not count as one, and stays refused.
//! Nothing here runs until an operation has failed.

use std::io;

use super::Folder;
use crate::error::{Result, Warning, WarningKind};
use crate::store::platform::{Stat, absent_is_none};
use crate::store::{OWN_FOLDER, layout};

/// What the name of an entry in `.mem` starts with once it is set aside.
pub const ASIDE: &str = "aside-";
const FOLDERS: [&str; 4] = ["base", "hooks", "shown", "tmp"];
const FILES: [&str; 12] = [
    "append",
    "commit",
    "consolidated",
    "dismissed",
    "format",
    "history.jsonl",
    "key",
    "lock",
    "model.json",
    "proposals.jsonl",
    "removals",
    "sync",
];

/// What mem keeps at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "regular file",
            Self::Folder => "folder",
        }
    }

    fn fits(self, found: &cap_std::fs::Metadata) -> bool {
        match self {
            Self::File => found.is_file(),
            Self::Folder => found.is_dir(),
        }
    }
}

impl Folder {
    /// Like [`Self::stat`], but an entry of the wrong kind is absent.
    pub fn stat_as(&self, path: &str, kind: Kind) -> Option<Stat> {
        let found = self.metadata(path)?;
        (kind.fits(&found) || !self.meets_wrong_kind(path, kind)).then(|| Stat::of(&found))
    }

    /// Returns the entries of the wrong kind that were met so far and those directly in `.mem`,
    /// each with what belongs in its place.
    pub fn find_wrong_kinds(&self) -> Vec<(String, Kind)> {
        let files = FILES.map(|name| (name, Kind::File));
        for (name, kind) in files.into_iter().chain(FOLDERS.map(|name| (name, Kind::Folder))) {
            self.stat_as(&format!("{OWN_FOLDER}/{name}"), kind);
        }
        self.notes().wrong_kinds.clone().into_iter().collect()
    }

    /// Sets aside the entries of the wrong kind that were met so far.
    pub(in crate::store) fn set_wrong_kinds_aside(&self) -> Result<()> {
        let wrong_kinds = std::mem::take(&mut self.notes().wrong_kinds);
        wrong_kinds.into_iter().try_for_each(|(path, kind)| {
            self.set_aside(&path, kind).map_err(|cause| self.error("set aside", &path, &cause))
        })
    }

    /// Takes a read that failed on an entry of the wrong kind, or found nothing, for `None`.
    pub(super) fn unless_absent<T>(
        &self,
        path: &str,
        kind: Kind,
        read: io::Result<T>,
    ) -> io::Result<Option<T>> {
        absent_is_none(read)
            .or_else(|cause| if self.meets_wrong_kind(path, kind) { Ok(None) } else { Err(cause) })
    }

    /// Writes to a path, and if an entry of the wrong kind is in the way, sets that aside and
    /// writes again.
    pub(in crate::store) fn making_way<T>(
        &self,
        path: &str,
        kind: Kind,
        write: impl Fn() -> io::Result<T>,
    ) -> io::Result<T> {
        write().or_else(|cause| match self.wrong_kind(path, kind) {
            Some((wrong_kind, kind)) => self.set_aside(wrong_kind, kind).and_then(|()| write()),
            // Another process may have set it aside just now.
            None if cause.kind() == io::ErrorKind::IsADirectory => write(),
            None => Err(cause),
        })
    }

    /// Tells whether an entry of the wrong kind is at `path` or on the way there, and notes it for
    /// the next writer.
    pub(in crate::store) fn meets_wrong_kind(&self, path: &str, kind: Kind) -> bool {
        let wrong_kind = self.wrong_kind(path, kind);
        self.notes().wrong_kinds.extend(wrong_kind.map(|(path, kind)| (path.to_owned(), kind)));
        wrong_kind.is_some()
    }

    fn wrong_kind<'p>(&self, path: &'p str, kind: Kind) -> Option<(&'p str, Kind)> {
        // The caches are disposable, and clear their own way.
        if !path.starts_with(&format!("{OWN_FOLDER}/")) || path.starts_with(layout::CACHE_FOLDER) {
            return None;
        }
        let above = path.match_indices('/').map(|(at, _)| (&path[..at], Kind::Folder));
        for (step, kind) in above.chain([(path, kind)]) {
            let found = self.metadata(step).filter(|found| !found.is_symlink())?;
            if !kind.fits(&found) {
                return (step != OWN_FOLDER).then_some((step, kind));
            }
        }
        None
    }

    fn set_aside(&self, path: &str, kind: Kind) -> io::Result<()> {
        // The entry may be where the agent's lock belongs, so `.mem` itself is locked for the last
        // look. A second writer could otherwise rename the lock that the first has just made.
        let turn = self.subfolder(OWN_FOLDER)?.dir.open(".")?.into_std();
        turn.lock()?;
        if self.wrong_kind(path, kind) != Some((path, kind)) {
            return Ok(());
        }
        // A topic's name is kept out of the new one, where purge could not take it out.
        let name = path.split('/').nth(1).unwrap_or_default();
        let mut names = (1..).map(|number: u64| format!("{OWN_FOLDER}/{ASIDE}{number}-{name}"));
        let aside = names.find(|aside| self.stat(aside).is_none()).unwrap_or_default();
        self.rename(path, &aside, false)?;
        self.notes().wrong_kinds.remove(path);
        let message = format!(
            "{path} was not a {}, so it is set aside as {aside}; delete that unless you need it",
            kind.name()
        );
        self.warn(Warning::new(WarningKind::WrongEntryKind, message));
        Ok(())
    }
}

pub(super) fn warning((path, kind): (&String, &Kind)) -> Warning {
    let message = format!(
        "{path} is not a {}, so it is passed over; `mem check --fix` sets it aside",
        kind.name()
    );
    Warning::new(WarningKind::WrongEntryKind, message)
}
