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

pub const FOLDER: &str = ".mem/base";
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
    if let Some(seen) = cached.and_then(recalled) {
        return Ok(Some(seen));
    }
    let copies = view.list(FOLDER, ".md", &|_| true)?.files;
    Ok(Some(
        copies.into_iter().map(|copy| (copy.path[FOLDER.len() + 1..].to_owned(), None)).collect(),
    ))
}

pub fn remember(folder: &Folder, seen: &Seen) {
    let entry = |(path, stat): (&String, &Option<Stat>)| {
        stat.unwrap_or_default().to_bytes().chain(path.bytes()).chain([0]).collect::<Vec<u8>>()
    };
    cache::save(folder, SEEN, SEEN_RULES, seen.iter().flat_map(entry).collect());
}

fn recalled(bytes: bytes::Bytes) -> Option<Seen> {
    let (mut rest, mut seen) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        let stat = Stat::take_from(&mut rest)?;
        let (path, after) = rest.split_at(memchr::memchr(0, rest)?);
        seen.push((
            str::from_utf8(path).ok()?.to_owned(),
            (stat != Stat::default()).then_some(stat),
        ));
        rest = &after[1..];
    }
    Some(seen.into_iter().collect())
}

pub(super) fn forget_what_was_seen(folder: &Folder) {
    cache::remove(folder, SEEN);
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
