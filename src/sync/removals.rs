//! Bringing both sides in line with the record of removals, ahead of the merge.
//!
//! The merge sees only what differs from the commit that the sides last shared. That commit may be
//! unknown or old, and it cannot tell which of two changes was the later. The record can. A side
//! has always applied its own record, so a fact that it has in spite of it was let in again.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};

use super::files::{self, Files, is_conversation, parse};
use super::merge::Sides;
use crate::commands::purge::purge_files;
use crate::conversation::StoredState;
use crate::snapshot::Snapshot;
use crate::snapshot::removals::{Event, EventKind, RemovalKey, Removals};
use crate::store::history::History;
use crate::store::{self, TextFile, layout};
use crate::text::lines;
use crate::transaction::OperationKind;
use crate::transaction::events::{FactChanges, FileChange, keys_in};

/// Returns the keys of the facts in some of the files.
fn keys<'a>(files: &Files, paths: impl IntoIterator<Item = &'a str>) -> HashSet<RemovalKey> {
    let paths = paths.into_iter().filter(|path| !is_conversation(path));
    paths.flat_map(|path| keys_of(path, files.get(path))).collect()
}

fn keys_of(path: &str, file: Option<&TextFile>) -> Vec<RemovalKey> {
    keys_in(path, &parse(path, file)).map(|(_, key)| key).collect()
}

/// Takes out of each side what the other knows to be removed, and out of the base what one side
/// has stated since the other removed it. Returns the record of both. With `keeps_ours`, no fact
/// here counts as removed, unless it was purged.
pub fn apply(
    sides: &mut Sides<Files>,
    mut records: Sides<Removals>,
    keeps_ours: bool,
    now: DateTime<Utc>,
) -> Removals {
    let paths: Vec<String> =
        files::changed(&sides.ours, &sides.theirs).into_iter().map(str::to_owned).collect();
    let paths = || paths.iter().map(String::as_str);
    let [ours, theirs] = [&sides.ours, &sides.theirs].map(|files| keys(files, paths()));
    ours.iter().for_each(|key| records.ours.vouch_for(*key));
    theirs.iter().for_each(|key| records.theirs.vouch_for(*key));
    let mut record = records.ours.clone();
    record.join(&records.theirs);
    ours.iter().filter(|_| keeps_ours).for_each(|key| record.vouch_for(*key));
    purge_files(&record, &mut sides.base, &records.base, now);
    purge_files(&record, &mut sides.theirs, &records.theirs, now);

    let base = keys(&sides.base, paths());
    let standing = ours.union(&theirs).filter(|key| !record.times(**key).has_left());
    let standing: HashSet<u64> = standing.map(|key| key.words).collect();
    // What the base has is left to the merge, in which an edit beats a removal.
    let is_stale = |key: &RemovalKey| {
        !base.contains(key) && record.is_stale(*key, standing.contains(&key.words))
    };
    let is_restated = |key: &RemovalKey| {
        let lacking = if ours.contains(key) { &records.theirs } else { &records.ours };
        let (times, known) =
            (record.times(*key), [lacking, &records.base].map(|it| it.times(*key).arrived()));
        ours.contains(key) != theirs.contains(key)
            && !times.has_left()
            && known.iter().all(|time| times.arrived() > *time)
    };
    for path in paths() {
        if is_conversation(path) {
            [&mut sides.ours, &mut sides.theirs]
                .into_iter()
                .for_each(|side| drop_turns(&record, side, path));
            continue;
        }
        let is_shared = sides.ours.contains_key(path) && sides.theirs.contains_key(path);
        let may_go = layout::is_archived(path) || !is_shared;
        drop_facts(&mut sides.ours, path, may_go, is_stale);
        drop_facts(&mut sides.theirs, path, may_go, is_stale);
        drop_facts(&mut sides.base, path, false, is_restated);
    }
    record
}

/// Returns the files that are missing here though nothing records that their facts left. They may
/// have been lost, so the remote's copies are to come back.
pub fn missing_files(sides: &Sides<&Files>, record: &Removals) -> Vec<String> {
    let paths = sides.base.keys().filter(|path| !is_conversation(path));
    let missing: Vec<&String> = paths
        .filter(|path| !sides.ours.contains_key(*path) && sides.theirs.contains_key(*path))
        .collect();
    if missing.is_empty() {
        return Vec::new();
    }
    let here = keys(sides.ours, files::changed(sides.base, sides.ours));
    let here: HashSet<u64> = here.iter().map(|key| key.words).collect();
    let is_unexplained =
        |key: &RemovalKey| !record.times(*key).has_left() && !here.contains(&key.words);
    let is_lost = |path: &&String| keys_of(path, sides.base.get(*path)).iter().any(is_unexplained);
    missing.into_iter().filter(is_lost).cloned().collect()
}

/// Takes facts out of a file. If it `may_go`, it does so with the last of them.
fn drop_facts(files: &mut Files, path: &str, may_go: bool, goes: impl Fn(&RemovalKey) -> bool) {
    let Some(file) = files.get_mut(path) else { return };
    let mut document = parse(path, Some(file));
    let blocks: BTreeSet<usize> =
        keys_in(path, &document).filter(|(_, key)| goes(key)).map(|(at, _)| at).collect();
    // A fact that cannot be taken out safely stays: too much is better than too little.
    if blocks.is_empty() || document.remove(&document.departing(blocks)).is_err() {
        return;
    }
    file.text = document.source().to_owned();
    if may_go && path != store::INDEX && document.facts().next().is_none() {
        files.remove(path);
    }
}

/// Takes out of a transcript the turns whose import was undone, or takes out a state that was
/// cleared.
pub fn drop_turns(record: &Removals, files: &mut Files, path: &str) {
    let Some(file) = files.get_mut(path).filter(|_| !record.is_empty()) else { return };
    if layout::stem(path).is_some() {
        let (times, updated) = (
            record.times(RemovalKey::of_state(path)),
            StoredState::parse(&file.text).state.updated,
        );
        if times.has_left() && updated.is_none_or(|time| time.timestamp_millis() <= times.left()) {
            files.remove(path);
        }
        return;
    }
    let has_left = |id: &str| record.times(RemovalKey::of_turn(path, id)).has_left();
    files::retain_turns(files, path, |turn| !turn.id().is_some_and(has_left));
}

/// Brings the record in line with a merge, which has also taken in edits that left no record, such
/// as one made on the remote by hand. Those count as made at `time`.
pub fn note_merge(record: &mut Removals, [ours, theirs, merged]: [&Files; 3], time: i64) {
    for side in [ours, theirs] {
        let paths = files::changed(side, merged).into_iter().filter(|path| !is_conversation(path));
        let change = |path: &str| FileChange {
            before: keys_of(path, side.get(path)),
            after: merged.get(path).map(|file| keys_of(path, Some(file))),
            is_archived: layout::is_archived(path),
        };
        let movement = FactChanges::of(&paths.map(change).collect::<Vec<_>>());
        for (kind, key) in movement.left {
            if !record.times(key).has_left() {
                record.follow(Event { kind, time, key });
            }
        }
        movement.came.into_iter().for_each(|key| record.vouch_for(key));
    }
}

/// Tells whether a fact that we have and the remote had is gone there, with no record of that.
pub fn is_any_lost(sides: &Sides<Files>, record: &Removals) -> bool {
    let paths = files::changed(&sides.base, &sides.theirs);
    let [base, ours, theirs] =
        [&sides.base, &sides.ours, &sides.theirs].map(|files| keys(files, paths.iter().copied()));
    let there: HashSet<u64> = theirs.iter().map(|key| key.words).collect();
    base.intersection(&ours)
        .any(|key| !there.contains(&key.words) && !record.times(*key).has_left())
}

/// Adds to a record when the history says that the facts were written. That stands in for the
/// statements that are recorded only once an agent has a remote, or were lost with the record.
pub fn recall_statements(record: &mut Removals, snapshot: &Snapshot<'_>, files: &Files) {
    let mut written: HashMap<String, i64> = HashMap::default();
    let history = History::read(&snapshot.view);
    let entries = history.iter().flat_map(History::lines).filter_map(|(_, entry)| entry);
    for entry in entries.filter(|entry| OperationKind::Write.is_kind_of(entry)) {
        let hunks = || entry.patches.iter().flat_map(|patch| &patch.hunks);
        // A cap may have moved other lines in the same operation.
        let moved: HashSet<&String> = hunks().flat_map(|hunk| &hunk.removed).collect();
        let added = hunks().flat_map(|hunk| &hunk.added).filter(|line| !moved.contains(line));
        written.extend(added.map(|line| (line.trim().to_owned(), entry.at.timestamp_millis())));
    }
    for (path, file) in files.iter().filter(|(path, _)| !is_conversation(path)) {
        let document = parse(path, Some(file));
        for (at, key) in keys_in(path, &document) {
            let first = lines::split(document.lines_of(at)).next().unwrap_or_default();
            if let Some(time) = written.get(first.trim()).copied() {
                record.take(Event { kind: EventKind::Stated, time, key });
            }
        }
    }
}
