//! Working out from the files before and after a change which facts left and which came.

use foldhash::HashSet;

use super::Transaction;
use super::open_file::OpenFile;
use crate::document::Document;
use crate::snapshot::removals::{Event, EventKind, RemovalKey};
use crate::snapshot::{self, FileFacts};
use crate::store::layout;
use crate::text::lines;

/// The facts of one live or archive file, before and after a change.
pub(crate) struct FileChange {
    pub before: Vec<RemovalKey>,
    /// `None` if the file went.
    pub after: Option<Vec<RemovalKey>>,
    pub is_archived: bool,
}

/// Returns the block and key of each fact in the file at `path`.
pub(crate) fn keys_in<'d>(
    path: &'d str,
    document: &'d Document,
) -> impl Iterator<Item = (usize, RemovalKey)> + 'd {
    document.gists().map(move |(at, gist)| (at, RemovalKey::in_file(path, gist)))
}

/// How the facts of some files changed, taken together.
#[derive(Default)]
pub(crate) struct FactChanges {
    /// The facts that left their place, and how.
    pub left: Vec<(EventKind, RemovalKey)>,
    /// Those that came to a place.
    pub came: Vec<RemovalKey>,
    /// The words that came to a live file.
    came_live: HashSet<u64>,
}

impl FactChanges {
    pub fn of(files: &[FileChange]) -> Self {
        let before: HashSet<RemovalKey> =
            files.iter().flat_map(|file| &file.before).copied().collect();
        let (mut movement, mut after) = (Self::default(), HashSet::default());
        for file in files {
            for key in file.after.iter().flatten() {
                if after.insert(*key) && !before.contains(key) {
                    movement.came.push(*key);
                    movement.came_live.extend((!file.is_archived).then_some(key.words));
                }
            }
        }
        let arrived: HashSet<u64> = movement.came.iter().map(|key| key.words).collect();
        for file in files {
            // A file whose facts turn up elsewhere was renamed, and is not just missing.
            let is_there =
                file.after.is_some() || file.before.iter().any(|key| arrived.contains(&key.words));
            let otherwise = if is_there { EventKind::Removed } else { EventKind::Dropped };
            let kind = |key: &RemovalKey| {
                if arrived.contains(&key.words) { EventKind::Moved } else { otherwise }
            };
            let gone = file.before.iter().filter(|key| after.insert(**key));
            movement.left.extend(gone.map(|key| (kind(key), *key)));
        }
        movement
    }

    /// Returns the facts that came, but for those that only moved.
    pub fn new_facts(&self) -> impl Iterator<Item = RemovalKey> {
        let moved: HashSet<u64> = self.left.iter().map(|(_, key)| key.words).collect();
        self.came.iter().copied().filter(move |key| !moved.contains(&key.words))
    }

    /// Leaves out what only another machine needs to know, unless there `is_synced` one.
    fn events(
        &self,
        events: Vec<(EventKind, RemovalKey)>,
        time: i64,
        is_synced: bool,
    ) -> Vec<Event> {
        let is_needed = |(kind, key): &(EventKind, RemovalKey)| match kind {
            EventKind::Moved => is_synced || self.came_live.contains(&key.words),
            EventKind::Dropped | EventKind::Stated | EventKind::Pinned => is_synced,
            EventKind::Removed | EventKind::Returned | EventKind::Restored | EventKind::Purged => {
                true
            }
        };
        events.into_iter().filter(is_needed).map(|(kind, key)| Event { kind, time, key }).collect()
    }
}

/// Returns the events of edits that were made outside mem. A file that is missing leaves none,
/// since it may have been lost.
pub(crate) fn of_files(
    movement: &FactChanges,
    head_lines: Vec<RemovalKey>,
    time: i64,
    is_synced: bool,
) -> Vec<Event> {
    let left = movement.left.iter().copied().filter(|(kind, _)| *kind != EventKind::Dropped);
    let stated = movement.new_facts().chain(head_lines).map(|key| (EventKind::Stated, key));
    movement.events(left.chain(stated).collect(), time, is_synced)
}

/// Returns the keys of the lines in a file's title and front matter that it did not have `before`.
/// They have no dates, so only the record can tell a purge from elsewhere that they are later.
pub(crate) fn new_head_lines(before: &str, after: &Document) -> Vec<RemovalKey> {
    let head = after.head().into_iter().flat_map(|at| lines::split(after.lines_of(at)));
    let is_new = |line: &&str| line.contains(char::is_alphanumeric) && !before.contains(line);
    head.filter(is_new).map(RemovalKey::of_head_line).collect()
}

/// Returns the events of a transaction's own changes.
pub(crate) fn of_transaction(transaction: &Transaction<'_>) -> Vec<Event> {
    let (snapshot, is_undo) = (transaction.snapshot, transaction.undoes.is_some());
    let (scanner, is_synced) = (&snapshot.scanner, snapshot.is_synced());
    let keys = |open_file: &OpenFile, file_facts: &FileFacts| -> Vec<RemovalKey> {
        file_facts.rows().map(|row| RemovalKey::in_file(&open_file.path, row.gist())).collect()
    };
    let change = |open_file: &OpenFile| FileChange {
        before: match open_file.known() {
            Some(known) => keys(open_file, known),
            None => {
                let text = open_file.redacted(scanner).0.map(|file| file.text).unwrap_or_default();
                keys_in(&open_file.path, &snapshot::parse(&open_file.path, text))
                    .map(|(_, key)| key)
                    .collect()
            }
        },
        after: open_file.file_facts(scanner).map(|file_facts| keys(open_file, &file_facts)),
        is_archived: layout::is_archived(&open_file.path),
    };
    let (of_facts, states): (Vec<&OpenFile>, Vec<&OpenFile>) =
        transaction.changed().partition(|open_file| layout::topic_of(&open_file.path).is_some());
    let mut events: Vec<(EventKind, RemovalKey)> = Vec::new();
    for open_file in of_facts
        .iter()
        .filter(|open_file| is_synced && !is_undo && !layout::is_archived(&open_file.path))
    {
        let before = open_file.before.as_ref().map_or("", |file| &file.text);
        events.extend(
            new_head_lines(before, open_file.document())
                .into_iter()
                .map(|key| (EventKind::Stated, key)),
        );
    }
    // Most changes only add lines, and need no look at the facts.
    let movement = match is_undo || of_facts.iter().any(|open_file| loses_lines(open_file)) {
        true => FactChanges::of(&of_facts.into_iter().map(change).collect::<Vec<_>>()),
        false => FactChanges::default(),
    };
    let leaving = if is_undo { EventKind::Dropped } else { EventKind::Removed };
    let left = movement
        .left
        .iter()
        .map(|(kind, key)| (if *kind == EventKind::Moved { *kind } else { leaving }, *key));
    events.extend(left);
    if is_undo {
        let new: HashSet<RemovalKey> = movement.new_facts().collect();
        let kind = |key: &RemovalKey| {
            if new.contains(key) { EventKind::Restored } else { EventKind::Returned }
        };
        events.extend(movement.came.iter().map(|key| (kind(key), *key)));
    }
    for open_file in
        transaction.open_files.values().filter(|_| transaction.policy.states_facts && is_synced)
    {
        let file_facts = open_file.file_facts(scanner);
        let rows = file_facts.iter().flat_map(|file_facts| file_facts.rows());
        let fresh = rows.filter(|row| transaction.fresh.contains_key(&row.identity));
        events.extend(
            fresh.map(|row| (EventKind::Stated, RemovalKey::in_file(&open_file.path, row.gist()))),
        );
    }
    for open_file in
        states.into_iter().filter(|open_file| open_file.exists() != open_file.before.is_some())
    {
        let kind = if open_file.exists() { EventKind::Stated } else { leaving };
        events.push((kind, RemovalKey::of_state(&open_file.path)));
    }
    events.extend(&transaction.events);
    movement.events(
        events,
        snapshot.agent.clock().milliseconds().max(transaction.not_before),
        is_synced,
    )
}

/// Tells whether a file's change is more than one run of new lines.
fn loses_lines(open_file: &OpenFile) -> bool {
    let old = open_file.before.as_ref().map_or("", |file| &file.text);
    let new = open_file.document().source();
    let shared: usize = lines::split(old)
        .zip(lines::split(new))
        .take_while(|(a, b)| a == b)
        .map(|(line, _)| line.len())
        .sum();
    let added = new[shared..].strip_suffix(&old[shared..]);
    !added.is_some_and(lines::is_closed)
}
