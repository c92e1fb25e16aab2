//! Misfits: entries in `.mem` of the wrong kind, such as a folder where mem keeps a file.
//!
//! A misfit holds nothing that mem wrote, so to a reader it is absent. It may be a person's, so a
//! writer renames it and never deletes it. A link is no misfit, and stays refused. Nothing here
//! runs until an operation has failed.

use crate::error::WarningKind;
use std::io;

use super::{Folder, absent_is_none};
use crate::error::{Result, Warning};
use crate::store::{OWN_FOLDER, Stat, cache};

/// What the name of an entry in `.mem` starts with once it is set aside.
pub const ASIDE: &str = "aside-";
const FOLDERS: [&str; 3] = ["base", "shown", "tmp"];
const FILES: [&str; 11] = [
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
    /// Like [`Self::stat`], but a misfit is absent.
    pub fn stat_as(&self, path: &str, kind: Kind) -> Option<Stat> {
        let found = self.metadata(path)?;
        (kind.fits(&found) || !self.meets_misfit(path, kind)).then(|| Stat::of(&found))
    }

    /// Returns the misfits that were met so far and those directly in `.mem`, each with what
    /// belongs in its place.
    pub fn find_misfits(&self) -> Vec<(String, Kind)> {
        let files = FILES.map(|name| (name, Kind::File));
        for (name, kind) in files.into_iter().chain(FOLDERS.map(|name| (name, Kind::Folder))) {
            self.stat_as(&format!("{OWN_FOLDER}/{name}"), kind);
        }
        self.notes().misfits.clone().into_iter().collect()
    }

    /// Sets aside the misfits that were met so far.
    pub(in crate::store) fn set_misfits_aside(&self) -> Result<()> {
        let misfits = std::mem::take(&mut self.notes().misfits);
        misfits.into_iter().try_for_each(|(path, kind)| {
            self.set_aside(&path, kind).map_err(|cause| self.error("set aside", &path, &cause))
        })
    }

    /// Takes a read that failed on a misfit, or found nothing, for `None`.
    pub(super) fn unless_absent<T>(
        &self,
        path: &str,
        kind: Kind,
        read: io::Result<T>,
    ) -> io::Result<Option<T>> {
        absent_is_none(read)
            .or_else(|cause| if self.meets_misfit(path, kind) { Ok(None) } else { Err(cause) })
    }

    /// Writes to a path, and if a misfit is in the way, sets that aside and writes again.
    pub(in crate::store) fn making_way<T>(
        &self,
        path: &str,
        kind: Kind,
        write: impl Fn() -> io::Result<T>,
    ) -> io::Result<T> {
        write().or_else(|cause| match self.misfit(path, kind) {
            Some((misfit, kind)) => self.set_aside(misfit, kind).and_then(|()| write()),
            // Another process may have set it aside just now.
            None if cause.kind() == io::ErrorKind::IsADirectory => write(),
            None => Err(cause),
        })
    }

    /// Tells whether a misfit is at `path` or on the way there, and notes it for the next writer.
    pub(in crate::store) fn meets_misfit(&self, path: &str, kind: Kind) -> bool {
        let misfit = self.misfit(path, kind);
        self.notes().misfits.extend(misfit.map(|(path, kind)| (path.to_owned(), kind)));
        misfit.is_some()
    }

    fn misfit<'p>(&self, path: &'p str, kind: Kind) -> Option<(&'p str, Kind)> {
        // The caches are disposable, and clear their own way.
        if !path.starts_with(&format!("{OWN_FOLDER}/")) || path.starts_with(cache::FOLDER) {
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
        // The misfit may be where the agent's lock belongs, so `.mem` itself is locked for the last
        // look. A second writer could otherwise rename the lock that the first has just made.
        let turn = self.subfolder(OWN_FOLDER)?.dir.open(".")?.into_std();
        turn.lock()?;
        if self.misfit(path, kind) != Some((path, kind)) {
            return Ok(());
        }
        // A topic's name is kept out of the new one, where purge could not take it out.
        let name = path.split('/').nth(1).unwrap_or_default();
        let mut names = (1..).map(|number: u64| format!("{OWN_FOLDER}/{ASIDE}{number}-{name}"));
        let aside = names.find(|aside| self.stat(aside).is_none()).unwrap_or_default();
        self.rename(path, &aside, false)?;
        self.notes().misfits.remove(path);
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
