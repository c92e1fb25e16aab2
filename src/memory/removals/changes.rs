//! Working out from the files before and after a change which facts left and which came.

use foldhash::HashSet;

use super::{Event, Key, Kind};
use crate::document::Document;
use crate::memory::digest::Digest;
use crate::memory::page::{self, Page};
use crate::memory::{Transaction, layout};
use crate::text::lines;

/// The facts of one live or archive file, before and after a change.
pub(crate) struct FileChange {
    pub before: Vec<Key>,
    /// `None` if the file went.
    pub after: Option<Vec<Key>>,
    pub is_archived: bool,
}

/// Returns the block and key of each fact in the file at `path`.
pub(crate) fn keys_in<'d>(
    path: &'d str,
    document: &'d Document,
) -> impl Iterator<Item = (usize, Key)> + 'd {
    document.gists().map(move |(at, gist)| (at, Key::in_file(path, gist)))
}

/// How the facts of some files changed, taken together.
#[derive(Default)]
pub(crate) struct Movement {
    /// The facts that left their place, and how.
    pub left: Vec<(Kind, Key)>,
    /// Those that came to a place.
    pub came: Vec<Key>,
    /// The words that came to a live file.
    came_live: HashSet<u64>,
}

impl Movement {
    pub fn of(files: &[FileChange]) -> Self {
        let before: HashSet<Key> = files.iter().flat_map(|file| &file.before).copied().collect();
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
            let otherwise = if is_there { Kind::Removed } else { Kind::Dropped };
            let kind =
                |key: &Key| if arrived.contains(&key.words) { Kind::Moved } else { otherwise };
            let gone = file.before.iter().filter(|key| after.insert(**key));
            movement.left.extend(gone.map(|key| (kind(key), *key)));
        }
        movement
    }

    /// Returns the facts that came, but for those that only moved.
    pub fn new_facts(&self) -> impl Iterator<Item = Key> {
        let moved: HashSet<u64> = self.left.iter().map(|(_, key)| key.words).collect();
        self.came.iter().copied().filter(move |key| !moved.contains(&key.words))
    }

    /// Leaves out what only another machine needs to know, unless there `is_synced` one.
    fn events(&self, events: Vec<(Kind, Key)>, time: i64, is_synced: bool) -> Vec<Event> {
        let is_needed = |(kind, key): &(Kind, Key)| match kind {
            Kind::Moved => is_synced || self.came_live.contains(&key.words),
            Kind::Dropped | Kind::Stated | Kind::Pinned => is_synced,
            Kind::Removed | Kind::Returned | Kind::Restored | Kind::Purged => true,
        };
        events.into_iter().filter(is_needed).map(|(kind, key)| Event { kind, time, key }).collect()
    }
}

/// Returns the events of edits that were made outside mem. A file that is missing leaves none,
/// since it may have been lost.
pub(in crate::memory) fn of_files(
    movement: &Movement,
    head_lines: Vec<Key>,
    time: i64,
    is_synced: bool,
) -> Vec<Event> {
    let left = movement.left.iter().copied().filter(|(kind, _)| *kind != Kind::Dropped);
    let stated = movement.new_facts().chain(head_lines).map(|key| (Kind::Stated, key));
    movement.events(left.chain(stated).collect(), time, is_synced)
}

/// Returns the keys of the lines in a file's title and front matter that it did not have `before`.
/// They have no dates, so only the record can tell a purge from elsewhere that they are later.
pub(in crate::memory) fn new_head_lines(before: &str, after: &Document) -> Vec<Key> {
    let head = after.head().into_iter().flat_map(|at| lines::split(after.lines_of(at)));
    let is_new = |line: &&str| line.contains(char::is_alphanumeric) && !before.contains(line);
    head.filter(is_new).map(Key::of_head_line).collect()
}

/// Returns the events of a transaction's own changes.
pub(in crate::memory) fn of_transaction(transaction: &Transaction<'_>) -> Vec<Event> {
    let (snapshot, is_undo) = (transaction.snapshot, transaction.undoes.is_some());
    let (screen, is_synced) = (&snapshot.screen, snapshot.is_synced());
    let keys = |page: &Page, digest: &Digest| -> Vec<Key> {
        digest.rows().map(|row| Key::in_file(&page.path, row.gist())).collect()
    };
    let change = |page: &Page| FileChange {
        before: match page.known() {
            Some(known) => keys(page, known),
            None => {
                let text = page.redacted(screen).0.map(|file| file.text).unwrap_or_default();
                keys_in(&page.path, &page::parse(&page.path, text)).map(|(_, key)| key).collect()
            }
        },
        after: page.digest(screen).map(|digest| keys(page, &digest)),
        is_archived: layout::is_archived(&page.path),
    };
    let (of_facts, states): (Vec<&Page>, Vec<&Page>) =
        transaction.changed().partition(|page| layout::topic_of(&page.path).is_some());
    let mut events: Vec<(Kind, Key)> = Vec::new();
    for page in
        of_facts.iter().filter(|page| is_synced && !is_undo && !layout::is_archived(&page.path))
    {
        let before = page.before.as_ref().map_or("", |file| &file.text);
        events.extend(
            new_head_lines(before, page.document()).into_iter().map(|key| (Kind::Stated, key)),
        );
    }
    // Most changes only add lines, and need no look at the facts.
    let movement = match is_undo || of_facts.iter().any(|page| loses_lines(page)) {
        true => Movement::of(&of_facts.into_iter().map(change).collect::<Vec<_>>()),
        false => Movement::default(),
    };
    let leaving = if is_undo { Kind::Dropped } else { Kind::Removed };
    let left = movement
        .left
        .iter()
        .map(|(kind, key)| (if *kind == Kind::Moved { *kind } else { leaving }, *key));
    events.extend(left);
    if is_undo {
        let new: HashSet<Key> = movement.new_facts().collect();
        let kind = |key: &Key| if new.contains(key) { Kind::Restored } else { Kind::Returned };
        events.extend(movement.came.iter().map(|key| (kind(key), *key)));
    }
    for page in transaction.pages.values().filter(|_| transaction.policy.states_facts && is_synced)
    {
        let digest = page.digest(screen);
        let rows = digest.iter().flat_map(|digest| digest.rows());
        let fresh = rows.filter(|row| transaction.fresh.contains_key(&row.identity));
        events.extend(fresh.map(|row| (Kind::Stated, Key::in_file(&page.path, row.gist()))));
    }
    for page in states.into_iter().filter(|page| page.exists() != page.before.is_some()) {
        let kind = if page.exists() { Kind::Stated } else { leaving };
        events.push((kind, Key::of_state(&page.path)));
    }
    events.extend(&transaction.events);
    movement.events(
        events,
        snapshot.memory.clock().milliseconds().max(transaction.not_before),
        is_synced,
    )
}

/// Tells whether a page's change is more than one run of new lines.
fn loses_lines(page: &Page) -> bool {
    let old = page.before.as_ref().map_or("", |file| &file.text);
    let new = page.document().source();
    let shared: usize = lines::split(old)
        .zip(lines::split(new))
        .take_while(|(a, b)| a == b)
        .map(|(line, _)| line.len())
        .sum();
    let added = new[shared..].strip_suffix(&old[shared..]);
    !added.is_some_and(lines::is_closed)
}
