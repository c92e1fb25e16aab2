//! Letting old transcripts go, and the states of conversations that have ended.

use chrono::{DateTime, Utc};
use foldhash::HashSet;

use super::state::{self, Stored};
use super::{place, transcript};
use crate::error::Result;
use crate::memory::Transaction;
use crate::memory::layout::CONVERSATIONS;

/// Destroys each day of transcript that ended before `cutoff`, and each state that is as old and
/// has no transcript left. Returns how many of each.
pub fn apply(transaction: &mut Transaction<'_>, cutoff: DateTime<Utc>) -> Result<(usize, usize)> {
    let snapshot = transaction.snapshot;
    let files = place::transcripts(snapshot, None)?;
    let is_old =
        |path: &&String| transcript::day_of(path).is_some_and(|day| day < cutoff.date_naive());
    let (old, kept): (Vec<&String>, Vec<&String>) =
        files.iter().map(|file| &file.path).partition(is_old);
    let alive: HashSet<&str> = kept.iter().map(|path| place::name_in(path)).collect();
    let is_dead = |path: &String| {
        *path == format!("{CONVERSATIONS}/{}/{}", place::name_in(path), state::FILE)
            && !alive.contains(place::name_in(path))
            && Stored::read(snapshot, path)
                .is_ok_and(|stored| stored.state.updated.is_some_and(|updated| updated < cutoff))
    };
    let states = snapshot.view.list(CONVERSATIONS, state::FILE, &|_| true)?.files;
    let dead: HashSet<String> = states.into_iter().map(|file| file.path).filter(is_dead).collect();
    let has_ended = |path: &str| {
        path.starts_with(&format!("{CONVERSATIONS}/"))
            && !alive.contains(place::name_in(path))
            && (dead.contains(path) || !snapshot.view.exists(path))
    };
    if !(old.is_empty() && dead.is_empty()) {
        // Earlier versions of a state go with it.
        transaction.rewrite_history(
            |entry| {
                // An import also holds facts, which can still be undone.
                let (count, is_old) = (entry.patches.len(), entry.at < cutoff);
                entry.patches.retain(|patch| !(is_old && has_ended(&patch.path)));
                count == 0 || !entry.patches.is_empty()
            },
            |_| true,
        )?;
    }
    transaction.erasures.extend(old.iter().copied().chain(&dead).map(|path| (path.clone(), None)));
    // The index holds the words of those turns.
    transaction.clears_caches |= !old.is_empty();
    Ok((old.len(), dead.len()))
}
