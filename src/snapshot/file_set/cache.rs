//! A file set on disk, in two files: the facts of all its files, and of those that have changed
//! since.
//!
//! A write thus saves only what is recent, and now and then folds that into the whole. Each entry
//! says for which stat and text it holds, so any mix of old and new files gives right answers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use bytes::{Buf, Bytes};

use crate::snapshot::Snapshot;
use crate::snapshot::file_facts::FileFacts;
use crate::store::{AgentName, Folder, Stat, cache};

/// Up to this many bytes of files, saving the whole costs no more than saving a part.
const SMALL: u64 = 32 * 1024;
/// The recent entries are folded in once they stand for this many bytes, or for a share of all.
const MOST_RECENT: u64 = 16 * 1024;
const RECENT_SHARE: u64 = 16;

type Entries = Vec<(Rc<FileFacts>, CacheSlot)>;
/// The folder that a cache was read from, its stat, and the rules.
type CacheOrigin = (PathBuf, Stat, u64);

thread_local! {
    /// The whole cache of each name that was read last, which spares a server reading it again.
    static LAST_READ: RefCell<BTreeMap<String, (CacheOrigin, Entries)>> = RefCell::default();
}

/// What is known of a cached file, and where its facts are saved.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct CacheSlot {
    pub stat: Stat,
    /// Whether the entry holds for as long as the stat does.
    pub is_trusted: bool,
    pub saved: SavedCache,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum SavedCache {
    #[default]
    Not,
    Recently,
    InWhole,
}

/// Returns the saved entries. Of two for one path, the later is the newer.
pub(crate) fn load(snapshot: &Snapshot<'_>, folder: &Folder, name: &str) -> Entries {
    let read = |name: &str, saved: SavedCache| {
        entries(
            cache::load(folder, name, snapshot.cache_fingerprint())?,
            saved,
            snapshot.agent.name(),
        )
    };
    let Some(stat) = cache::stat(folder, name) else {
        LAST_READ.with_borrow_mut(|last| last.remove(name));
        return read(&recent(name), SavedCache::Recently).unwrap_or_default();
    };
    let origin = (folder.path().to_owned(), stat, snapshot.cache_fingerprint());
    let mut all = LAST_READ.with_borrow_mut(|last| match last.get(name) {
        Some((known, entries)) if *known == origin => entries.clone(),
        _ => {
            let entries = read(name, SavedCache::InWhole).unwrap_or_default();
            last.insert(name.to_owned(), (origin, entries.clone()));
            entries
        }
    });
    all.extend(read(&recent(name), SavedCache::Recently).unwrap_or_default());
    all
}

/// Lets go of what this thread has read.
pub(crate) fn clear_thread_cache() {
    LAST_READ.with_borrow_mut(BTreeMap::clear);
}

/// Saves what is not saved yet. With `has_lost`, the cache holds a file that is gone.
pub(crate) fn save(
    snapshot: &Snapshot<'_>,
    folder: &Folder,
    name: &str,
    file_set: &[(&FileFacts, CacheSlot)],
    has_lost: bool,
) {
    let unsaved = || file_set.iter().filter(|(_, slot)| slot.saved == SavedCache::Not);
    if !has_lost && unsaved().next().is_none() {
        return;
    }
    let newer = || file_set.iter().filter(|(_, slot)| slot.saved != SavedCache::InWhole);
    let all: u64 = file_set.iter().map(|(file, _)| file.info.bytes).sum();
    let is_long =
        newer().map(|(file, _)| file.info.bytes).sum::<u64>() > MOST_RECENT.max(all / RECENT_SHARE);
    // The older entry for a file may hold a value that the guard has only now had a cue for.
    let is_suspect = unsaved().any(|(file, _)| !file.info.secrets.is_empty());
    if has_lost || is_suspect || is_long || all <= SMALL {
        cache::save(folder, name, snapshot.cache_fingerprint(), encoded(file_set.iter()));
        cache::remove(folder, &recent(name));
    } else {
        cache::save(folder, &recent(name), snapshot.cache_fingerprint(), encoded(newer()));
    }
}

fn recent(name: &str) -> String {
    format!("{name}-recent")
}

fn encoded<'a>(entries: impl Iterator<Item = &'a (&'a FileFacts, CacheSlot)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (file, slot) in entries {
        bytes.extend(slot.stat.to_bytes());
        bytes.push(u8::from(slot.is_trusted));
        file.save(&mut bytes);
    }
    bytes
}

fn entries(mut bytes: Bytes, saved: SavedCache, agent: Option<&AgentName>) -> Option<Entries> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let slot = CacheSlot {
            stat: Stat::take_from(&mut bytes)?,
            is_trusted: bytes.try_get_u8().ok()? == 1,
            saved,
        };
        entries.push((Rc::new(FileFacts::load(&mut bytes, agent)?), slot));
    }
    Some(entries)
}
