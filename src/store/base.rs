//! `.mem/base`: a redacted copy of each memory file as mem last saw it.
//!
//! A file that differs from its copy was edited by hand. To spare a transaction from reading every
//! file twice, a cache remembers the stat at which each file was last found equal to its copy.

use bytes::Buf;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::cache;
use super::folder::{Folder, Kind};
use super::layout::{BASE_FOLDER, base_path};
use super::platform::Stat;
use super::view::View;
use crate::error::Result;
use crate::text::encoding::{self, Encoding};

const SEEN: &str = "seen";

/// What is known of each copy, by path.
pub type KnownCopies = HashMap<String, KnownCopy>;

/// What is known of one copy.
#[derive(Debug, Clone, Copy, Default)]
pub struct KnownCopy {
    /// The stat at which the file is known to equal it.
    pub stat: Option<Stat>,
    /// The [`hash`] that it had when it was last found sound.
    pub held: Option<u64>,
    /// The [`hash`] that a commit was about to give it. The commit may have failed.
    pub due: Option<u64>,
}

/// Identifies the text of a copy as the history does that of a file, or else its absence.
pub fn hash(text: Option<&str>) -> u64 {
    text.map_or(u64::MAX, |text| xxh3_64(text.as_bytes()))
}

/// Returns what the base holds, or `None` if mem has never changed this directory.
pub fn seen(view: &View<'_>) -> Result<Option<KnownCopies>> {
    let Some(folder) = view.folder().filter(|folder| {
        view.has_pending_commit() || folder.stat_as(BASE_FOLDER, Kind::Folder).is_some()
    }) else {
        return Ok(None);
    };
    let cached = cache::load(folder, SEEN, 0).filter(|_| !view.has_pending_commit());
    if let Some(seen) = cached.and_then(recalled) {
        return Ok(Some(seen));
    }
    let copies = view.list(BASE_FOLDER, ".md", &|_| true)?.files;
    Ok(Some(
        copies
            .into_iter()
            .map(|copy| (copy.path[BASE_FOLDER.len() + 1..].to_owned(), KnownCopy::default()))
            .collect(),
    ))
}

pub fn remember(folder: &Folder, seen: &KnownCopies) {
    let mut bytes = Vec::new();
    for (path, KnownCopy { stat, held, due }) in seen {
        bytes.extend(stat.unwrap_or_default().to_bytes());
        bytes.extend([held, due].map(|hash| hash.unwrap_or(0).to_le_bytes()).as_flattened());
        bytes.extend(path.as_bytes());
        bytes.push(0);
    }
    cache::save(folder, SEEN, 0, bytes);
}

fn recalled(bytes: bytes::Bytes) -> Option<KnownCopies> {
    let (mut rest, mut seen) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        let stat = Some(Stat::take_from(&mut rest)?).filter(|stat| *stat != Stat::default());
        let hashes = [rest.try_get_u64_le().ok()?, rest.try_get_u64_le().ok()?];
        let [held, due] = hashes.map(|hash| (hash != 0).then_some(hash));
        let (path, after) = rest.split_at(memchr::memchr(0, rest)?);
        seen.push((str::from_utf8(path).ok()?.to_owned(), KnownCopy { stat, held, due }));
        rest = &after[1..];
    }
    Some(seen.into_iter().collect())
}

pub(super) fn forget_what_was_seen(folder: &Folder) {
    cache::remove(folder, SEEN);
}

/// Reads the copy of a file. `Err` means that the copy is damaged and says nothing.
pub fn copy_of(view: &View<'_>, path: &str) -> Result<Option<String>> {
    Ok(view.read_text(&base_path(path))?.map(|copy| copy.text))
}

pub(super) fn store(folder: &Folder, path: &str, redacted: Option<&str>) -> Result<()> {
    let copy = base_path(path);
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
        // An entry of the wrong kind is no copy, and is not mem's to delete.
        None if folder.meets_wrong_kind(&copy, Kind::File) => Ok(()),
        None => {
            folder.remove(&copy)?;
            folder.prune_above(&copy);
            folder.create_folders(BASE_FOLDER)
        }
    };
    store().map_err(|cause| folder.error("write", &copy, &cause))
}

/// Has the next transaction compare each file with its copy, though it has not changed.
pub fn forget_stats(folder: &Folder) {
    cache::save(folder, SEEN, 1, Vec::new());
}
