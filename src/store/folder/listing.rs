//! What a folder holds.

use std::ffi::{CStr, CString};
use std::io;

use rustix::fs::FileType;

use super::wrong_kind::Kind;
use super::{Folder, link_error};
use crate::error::{Error, ErrorKind, Result};
use crate::store::INDEX;
use crate::store::platform::{ListedFolder, Stat, absent_is_none};
use crate::text::names;

/// The limit on nested folders.
pub const DEEPEST: usize = 32;

#[derive(Debug, Clone)]
pub struct Listed {
    pub path: String,
    pub stat: Stat,
}

/// The result of a walk, sorted by path.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<Listed>,
    /// Files and folders that could not be looked at, each with the reason.
    pub skipped: Vec<(String, Error)>,
}

impl Folder {
    /// Lists the files under `start` whose name ends in `suffix`. Hidden names are passed over,
    /// and so are the folders for whose path `enter` says no.
    pub fn list(&self, start: &str, suffix: &str, enter: &dyn Fn(&str) -> bool) -> Result<Listing> {
        let prefix = if start.is_empty() { String::new() } else { format!("{start}/") };
        let entries = match start {
            "" => ListedFolder::of(&self.dir),
            _ => self.subfolder(start).and_then(|folder| ListedFolder::of(&folder.dir)),
        };
        let (walk, mut listing) = (Walk { folder: self, suffix, enter }, Listing::default());
        let walked = entries.and_then(|entries| walk.through(&entries, &prefix, &mut listing));
        self.unless_absent(start, Kind::Folder, walked)
            .map_err(|cause| self.error("list", start, &cause))?;
        listing.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        listing.skipped.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(listing)
    }

    /// Returns the names in a folder, hidden ones too, each with whether it is a folder itself.
    pub fn names(&self, folder: &str) -> io::Result<Vec<(String, bool)>> {
        let Some(folder) = self.unless_absent(folder, Kind::Folder, self.subfolder(folder))? else {
            return Ok(Vec::new());
        };
        let entries = ListedFolder::of(&folder.dir)?;
        let named = |(name, told): &(CString, FileType)| {
            let is_dir = match told {
                FileType::Unknown => entries.look_at(name).is_ok_and(|(kind, _)| kind.is_dir()),
                told => told.is_dir(),
            };
            (name.to_string_lossy().into_owned(), is_dir)
        };
        Ok(entries.names.iter().map(named).collect())
    }
}

struct Walk<'a> {
    folder: &'a Folder,
    suffix: &'a str,
    enter: &'a dyn Fn(&str) -> bool,
}

impl Walk<'_> {
    fn through(&self, entries: &ListedFolder, prefix: &str, into: &mut Listing) -> io::Result<()> {
        for (name, told) in &entries.names {
            if let Err(fault) = self.visit(entries, name, *told, prefix, into) {
                // Where the folder cannot be searched, the fault is its own.
                entries.look_at(c".")?;
                into.skipped.push((format!("{prefix}{}", name.to_string_lossy()), fault));
            }
        }
        Ok(())
    }

    fn visit(
        &self,
        entries: &ListedFolder,
        name: &CStr,
        told: FileType,
        prefix: &str,
        into: &mut Listing,
    ) -> Result<()> {
        let shown = name.to_string_lossy();
        let is_wanted = names::without_suffix(&shown, self.suffix).is_some();
        if shown.starts_with('.') || (!is_wanted && told.is_file()) {
            return Ok(());
        }
        let path = [prefix, &shown].concat();
        let found = if told.is_dir() { Ok((told, Stat::default())) } else { entries.look_at(name) };
        let found = absent_is_none(found).map_err(|cause| self.folder.error("read", &path, &cause));
        // If it is gone, an editor saved by rename just now.
        let Some((kind, stat)) = found? else { return Ok(()) };
        let damaged = |cause: &str, hint: &str| {
            Err(Error::new(ErrorKind::Damaged, format!("{path}: {cause}"), hint))
        };
        if kind.is_symlink() && (is_wanted || !shown.contains('.')) {
            return Err(link_error(&path));
        } else if !is_wanted && !kind.is_dir() {
            return Ok(());
        } else if name.to_str().is_err() {
            return damaged("its name is not UTF-8", "rename it");
        } else if kind.is_file() {
            let is_index = path.eq_ignore_ascii_case(INDEX)
                && path != INDEX
                && path == self.folder.on_disk(INDEX);
            into.files.push(Listed { path: if is_index { INDEX.to_owned() } else { path }, stat });
        } else if !kind.is_dir() {
            return damaged("it is not a regular file", "remove it");
        } else if (self.enter)(&path) {
            if path.matches('/').count() >= DEEPEST {
                return damaged("it is nested too deeply", "move it up");
            }
            let inner = entries.enter(name);
            absent_is_none(inner.and_then(|inner| self.through(&inner, &format!("{path}/"), into)))
                .map_err(|cause| self.folder.error("list", &path, &cause))?;
        }
        Ok(())
    }
}
