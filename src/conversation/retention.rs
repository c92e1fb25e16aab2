//! Letting old transcripts go, and the states of conversations that have ended.

use chrono::{DateTime, NaiveTime, Utc};
use foldhash::HashSet;

use super::state::Stored;
use super::{place, transcript};
use crate::error::Result;
use crate::memory::layout::{CONVERSATIONS, STATE};
use crate::memory::{Snapshot, Transaction};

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
        *path == format!("{CONVERSATIONS}/{}/{STATE}", place::name_in(path))
            && !alive.contains(place::name_in(path))
            && Stored::read(snapshot, path)
                .is_ok_and(|stored| stored.state.updated.is_some_and(|updated| updated < cutoff))
    };
    let states = snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files;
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

/// Returns the earliest cutoff at which [`apply`] could find something to destroy.
pub fn earliest(snapshot: &Snapshot<'_>) -> Result<Option<DateTime<Utc>>> {
    let files = place::transcripts(snapshot, None)?;
    let days = files.iter().filter_map(|file| transcript::day_of(&file.path)?.succ_opt());
    let alive: HashSet<&str> = files.iter().map(|file| place::name_in(&file.path)).collect();
    let states = snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files;
    let ended = states.iter().filter(|file| !alive.contains(place::name_in(&file.path)));
    let updates = ended.filter_map(|file| Stored::read(snapshot, &file.path).ok()?.state.updated);
    Ok(days.map(|day| day.and_time(NaiveTime::MIN).and_utc()).chain(updates).min())
}
