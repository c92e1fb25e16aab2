//! What a folder holds.

use std::io;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use super::{Folder, Kind, absent_is_none, link_error};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{INDEX, Stat};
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
        let mut listing = Listing::default();
        let prefix = if start.is_empty() { String::new() } else { format!("{start}/") };
        let walked = self
            .subfolder(start)
            .and_then(|folder| self.walk(&folder.dir, &prefix, suffix, enter, &mut listing));
        self.unless_absent(start, Kind::Folder, walked)
            .map_err(|cause| self.error("list", start, &cause))?;
        listing.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        listing.skipped.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(listing)
    }

    fn walk(
        &self,
        dir: &Dir,
        prefix: &str,
        suffix: &str,
        enter: &dyn Fn(&str) -> bool,
        into: &mut Listing,
    ) -> io::Result<()> {
        for entry in dir.entries()? {
            let entry = entry?;
            let name = entry.file_name();
            let shown = name.to_string_lossy();
            let is_wanted = names::without_suffix(&shown, suffix).is_some();
            if shown.starts_with('.') || (!is_wanted && entry.file_type()?.is_file()) {
                continue;
            }
            let path = format!("{prefix}{shown}");
            let damaged = |cause: &str, hint: &str| {
                Error::new(ErrorKind::Damaged, format!("{path}: {cause}"), hint)
            };
            let fault = match absent_is_none(entry.metadata()) {
                // An editor saved by rename just now.
                Ok(None) => continue,
                Err(cause) => self.error("read", &path, &cause),
                Ok(Some(found)) if found.is_symlink() && (is_wanted || !shown.contains('.')) => {
                    link_error(&path)
                }
                Ok(Some(found)) if !is_wanted && !found.is_dir() => continue,
                Ok(Some(_)) if name.to_str().is_none() => {
                    damaged("its name is not UTF-8", "rename it")
                }
                Ok(Some(found)) if found.is_file() => {
                    let is_index = path.eq_ignore_ascii_case(INDEX)
                        && path != INDEX
                        && path == self.on_disk(INDEX);
                    let path = if is_index { INDEX.to_owned() } else { path };
                    into.files.push(Listed { path, stat: Stat::of(&found) });
                    continue;
                }
                Ok(Some(found)) if !found.is_dir() => {
                    damaged("it is not a regular file", "remove it")
                }
                Ok(Some(_)) if !enter(&path) => continue,
                Ok(Some(_)) if path.matches('/').count() >= DEEPEST => {
                    damaged("it is nested too deeply", "move it up")
                }
                Ok(Some(_)) => {
                    let inner = dir.open_dir_nofollow(&name);
                    match absent_is_none(inner.and_then(|inner| {
                        self.walk(&inner, &format!("{path}/"), suffix, enter, into)
                    })) {
                        Ok(_) => continue,
                        Err(cause) => self.error("list", &path, &cause),
                    }
                }
            };
            into.skipped.push((path, fault));
        }
        Ok(())
    }

    /// Returns the names in a folder, hidden ones too, each with whether it is a folder itself.
    pub fn names(&self, folder: &str) -> io::Result<Vec<(String, bool)>> {
        let Some(folder) = self.unless_absent(folder, Kind::Folder, self.subfolder(folder))? else {
            return Ok(Vec::new());
        };
        let named = |entry: io::Result<cap_std::fs::DirEntry>| {
            let entry = entry?;
            Ok((entry.file_name().to_string_lossy().into_owned(), entry.file_type()?.is_dir()))
        };
        folder.dir.entries()?.map(named).collect()
    }
}
