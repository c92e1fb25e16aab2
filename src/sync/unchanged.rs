//! The files that a round leaves unread, since both sides are known to have them alike.
//!
//! A cache holds a hash of the path, the stat here and the object id there of each file that a sync
//! has found equal on both sides. Such a file merges to itself whatever the base has, so it is left
//! out of all sides, unless what happens to another file depends on it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::expiry;
use super::files::is_conversation;
use crate::conversation::day_of;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::Snapshot;
use crate::snapshot::removals::{REMOVALS, Removals};
use crate::store::{Listed, Stat, cache, layout};

const CACHE: &str = "synced-files";
/// How a line of the record of removals ends if it is about no topic, as for a turn or a state.
const NO_PLACE: &str = " 00000000";

#[derive(Default)]
pub struct Unchanged {
    /// Each file's stat and [`fingerprint`].
    files: BTreeMap<String, (Stat, u64)>,
    /// Is there if all facts and the record of removals are among the files. It is then the part of
    /// that record which conversations need.
    pub record: Option<Removals>,
    is_outdated: Cell<bool>,
}

pub fn fingerprint(path: &str, stat: Stat, id: &str) -> u64 {
    xxh3_64(&Vec::from_iter(stat.to_bytes().chain(id.bytes()).chain(path.bytes())))
}

impl Unchanged {
    /// Compares the files `here` with the object ids of those `there`.
    pub fn find(
        snapshot: &Snapshot<'_>,
        here: &[Listed],
        there: &HashMap<&str, &str>,
    ) -> Result<Self> {
        let folder = snapshot.view.folder().filter(|_| !snapshot.view.has_pending_commit());
        let Some(bytes) = folder.and_then(|folder| cache::load(folder, CACHE, 0)) else {
            return Ok(Self::default());
        };
        let known = bytes.as_chunks::<8>().0;
        let same = |Listed { path, stat }: &Listed| {
            let hash = fingerprint(path, *stat, there.get(path.as_str())?);
            known.binary_search(&hash.to_be_bytes()).ok().map(|_| (path.clone(), (*stat, hash)))
        };
        let mut files: BTreeMap<_, _> = here.iter().filter_map(same).collect();
        let paths = || here.iter().map(|file| file.path.as_str()).chain(there.keys().copied());

        // Facts move between files, so they are left out together or not at all.
        let has_facts = paths().all(|path| is_conversation(path) || files.contains_key(path));
        // Retention is yet to take earlier days from the remote.
        let first_kept = expiry::applied(snapshot);
        files.retain(|path, _| match (is_conversation(path), layout::stem(path)) {
            (false, _) => has_facts,
            (true, Some(_)) => true,
            (true, None) => day_of(path).is_some_and(|day| Some(day) >= first_kept),
        });
        // A state expires unless a transcript is seen beside it.
        let is_state = |path: &&str| is_conversation(path) && layout::stem(path).is_some();
        for state in paths().filter(is_state).collect::<BTreeSet<_>>() {
            let folder = state.trim_end_matches(layout::STATE).to_owned();
            match files.range(folder..state.to_owned()).next_back().map(|(path, _)| path.clone()) {
                Some(last_day) if !files.contains_key(state) => _ = files.remove(&last_day),
                None if first_kept.is_some() => _ = files.remove(state),
                _ => {}
            }
        }
        let record = has_facts.then(|| record_of_conversations(snapshot)).transpose()?;
        Ok(Self { files, record, is_outdated: Cell::new(false) })
    }

    pub fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    /// Returns as much of this machine's record of removals as the round needs.
    pub fn own_record(&self, snapshot: &Snapshot<'_>) -> Result<Removals> {
        self.record.clone().map_or_else(|| snapshot.read_removals(), Ok)
    }

    /// Fails unless the files are still as they were found, and no facts have joined them.
    pub fn confirm(&self, snapshot: &Snapshot<'_>, here: &[Listed]) -> Result<()> {
        let is_same =
            |file: &&Listed| self.files.get(&file.path).is_some_and(|(stat, _)| *stat == file.stat);
        let (same, others): (Vec<_>, Vec<_>) = here.iter().partition(is_same);
        let has_other_facts = snapshot.view.has_pending_commit()
            || others.iter().any(|it| !is_conversation(&it.path));
        if same.len() == self.files.len() && !(self.record.is_some() && has_other_facts) {
            return Ok(());
        }
        self.is_outdated.set(true);
        Err(Error::new(ErrorKind::Conflict, "a file changed during the sync", "sync again"))
    }

    /// Tells whether [`Self::confirm`] has failed.
    pub fn is_outdated(&self) -> bool {
        self.is_outdated.get()
    }

    /// Saves these files for the next sync, with the fingerprints of others that were found equal.
    pub fn save_with(&self, snapshot: &Snapshot<'_>, mut others: Vec<u64>) {
        let Some(folder) = snapshot.view.folder().filter(|_| !others.is_empty()) else { return };
        others.extend(self.files.values().map(|(_, hash)| hash));
        others.sort_unstable();
        cache::save(folder, CACHE, 0, others.into_iter().flat_map(u64::to_be_bytes).collect());
    }
}

/// Parsing the whole record would take longer than all the rest of a sync.
fn record_of_conversations(snapshot: &Snapshot<'_>) -> Result<Removals> {
    let bytes = snapshot.view.read(REMOVALS)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().filter(|line| line.trim_end().ends_with(NO_PLACE));
    Ok(Removals::parse(&lines.collect::<Vec<_>>().join("\n")))
}
