//! `.mem/base`: a redacted copy of each memory file as mem last saw it.
//!
//! A file that differs from its copy was edited by hand. To spare a transaction from reading every
//! file twice, a cache remembers the stat at which each file was last found equal to its copy.

use std::collections::BTreeMap;

use super::folder::Folder;
use super::platform::Stat;
use super::{View, cache};
use crate::error::Result;
use crate::text::encoding::{self, Encoding};

const FOLDER: &str = ".mem/base";
const SEEN: &str = "seen";
const SEEN_RULES: u64 = 1;

/// The path of each copy, with the stat at which the file is known to equal it.
pub type Seen = BTreeMap<String, Option<Stat>>;

pub(super) fn path_of(path: &str) -> String {
    format!("{FOLDER}/{path}")
}

/// Returns what the base holds, or `None` if mem has never changed this directory.
pub fn seen(view: &View<'_>) -> Result<Option<Seen>> {
    let Some(folder) =
        view.folder().filter(|folder| view.has_pending_commit() || folder.stat(FOLDER).is_some())
    else {
        return Ok(None);
    };
    let cached = cache::load(folder, SEEN, SEEN_RULES).filter(|_| !view.has_pending_commit());
    if let Some(seen) = cached.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(Some(seen));
    }
    let copies = view.list(FOLDER, ".md", &|_| true)?.files;
    Ok(Some(
        copies.into_iter().map(|copy| (copy.path[FOLDER.len() + 1..].to_owned(), None)).collect(),
    ))
}

pub fn remember(folder: &Folder, seen: &Seen) {
    if let Ok(bytes) = postcard::to_allocvec(seen) {
        cache::save(folder, SEEN, SEEN_RULES, bytes);
    }
}

pub(super) fn forget_what_was_seen(folder: &Folder) {
    let _ = folder.remove(&format!("{}/{SEEN}", cache::FOLDER));
}

/// Reads the copy of a file. `Err` means that the copy is damaged and says nothing.
pub fn copy_of(view: &View<'_>, path: &str) -> Result<Option<String>> {
    Ok(view.read_text(&path_of(path))?.map(|copy| copy.text))
}

pub(super) fn store(folder: &Folder, path: &str, redacted: Option<&str>) -> Result<()> {
    let copy = path_of(path);
    let store = || match redacted {
        Some(text) => {
            // With a mark in front, no text can be mistaken for another encoding.
            let encoding = if text.starts_with(|c: char| !c.is_ascii()) {
                Encoding::Utf8Bom
            } else {
                Encoding::Utf8
            };
            folder.overwrite(&copy, &encoding::encode(text, encoding))
        }
        None => {
            folder.remove(&copy)?;
            folder.prune_above(&copy);
            folder.create_folders(FOLDER)
        }
    };
    store().map_err(|cause| folder.error("write", &copy, &cause))
}
