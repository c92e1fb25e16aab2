//! Which part of which transcript is in which segment of the index.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::snapshot::Snapshot;
use crate::store::{Folder, Stat, cache, layout};

const NAME: &str = "turns";
/// A segment is closed at this many turns, which bounds the memory that building takes.
pub(super) const FULL: usize = 50_000;
/// With more small segments than this, some are built again as one.
const MOST_SMALL: usize = 6;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// The id of each segment with its number of turns, oldest first.
    pub segments: Vec<(u64, usize)>,
    pub files: BTreeMap<String, IndexedPart>,
}

/// The part of a file that is in the index, from its start.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct IndexedPart {
    /// The stat at which the file was last seen to hold what the runs were made from.
    pub verified: Option<Stat>,
    pub runs: Vec<Run>,
}

/// Consecutive lines of a file, which follow those of the run before.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Run {
    pub segment: u64,
    /// Its number in that segment.
    pub number: usize,
    pub start: u64,
    pub end: u64,
    /// The hash of its bytes.
    pub hash: u64,
    pub turns: usize,
    /// How many of its lines are no turns.
    pub torn: usize,
}

impl IndexedPart {
    pub fn end(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.end)
    }
}

impl Manifest {
    pub fn load(snapshot: &Snapshot<'_>) -> Self {
        let bytes = snapshot
            .cache_folder()
            .and_then(|folder| cache::load(folder, NAME, snapshot.cache_fingerprint()));
        bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
    }

    /// Saves the manifest, and deletes the segments that it does not list.
    pub fn save(&self, snapshot: &Snapshot<'_>, folder: &Folder) {
        cache::save(
            folder,
            NAME,
            snapshot.cache_fingerprint(),
            postcard::to_allocvec(self).unwrap_or_default(),
        );
        let listed: Vec<String> = self.segments.iter().map(|(id, _)| segment_path(*id)).collect();
        for (name, _) in folder.names(layout::CACHE_FOLDER).unwrap_or_default() {
            let path = format!("{}/{name}", layout::CACHE_FOLDER);
            if name.starts_with(&format!("{NAME}-")) && !listed.contains(&path) {
                let _ = folder.remove(&path);
            }
        }
    }

    /// Keeps the segments that `keep` accepts, and of each file the runs before the first that goes.
    pub fn retain(&mut self, mut keep: impl FnMut(u64) -> bool) {
        let count = self.segments.len();
        self.segments.retain(|(id, _)| keep(*id));
        if self.segments.len() == count {
            return;
        }
        for file in self.files.values_mut() {
            let is_kept = |run: &&Run| self.segments.iter().any(|(id, _)| *id == run.segment);
            file.runs.truncate(file.runs.iter().take_while(is_kept).count());
        }
    }

    /// Drops segments that are mostly dead and, where small ones have piled up, those that are not
    /// much larger than all after them. Their turns are then indexed again, together.
    pub fn compact(&mut self) {
        let mut live: HashMap<u64, usize> = HashMap::default();
        for run in self.files.values().flat_map(|file| &file.runs) {
            *live.entry(run.segment).or_default() += run.turns;
        }
        let is_crowded =
            self.segments.iter().filter(|(_, turns)| *turns < FULL).count() > MOST_SMALL;
        let (mut later, mut dropped) = (0, Vec::new());
        for &(id, turns) in self.segments.iter().rev() {
            let is_merged = is_crowded && turns < FULL && (later == 0 || turns <= 2 * later);
            later += if is_merged { turns } else { 0 };
            dropped.extend(
                (is_merged || live.get(&id).is_none_or(|live| 2 * live < turns)).then_some(id),
            );
        }
        self.retain(|id| !dropped.contains(&id));
    }
}

pub(super) fn segment_path(id: u64) -> String {
    format!("{}/{NAME}-{id:016x}", layout::CACHE_FOLDER)
}
