//! Letting old transcripts go, and the states of conversations that have ended.
//!
//! An adopted folder may have a person's own files under `conversations/`, and a person may type
//! into a transcript, so retention goes by what each line is and not by the file's name.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use foldhash::HashSet;

use super::state::{self, StoredState};
use super::{place, transcript};
use crate::agent::Agent;
use crate::error::{Result, Warning, WarningKind};
use crate::snapshot::{self, Snapshot, TranscriptFile};
use crate::store::layout::{CONVERSATIONS, STATE};
use crate::text::visible::counted;
use crate::transaction::Transaction;

/// What retention destroys of the conversations.
#[derive(Default)]
pub struct Expired {
    pub turns: usize,
    pub states: usize,
    /// The days that the turns are of.
    pub days: BTreeSet<NaiveDate>,
    pub conversations: BTreeSet<String>,
}

/// Destroys the turns that mem logged on each day that ended before `cutoff`, and each state of
/// mem's that is as old and has no later transcript.
pub fn apply(transaction: &mut Transaction<'_>, cutoff: DateTime<Utc>) -> Result<Expired> {
    let (snapshot, mut taken) = (transaction.snapshot, Expired::default());
    let (files, mut alive) = (place::transcripts(snapshot, None)?, HashSet::default());
    for path in files.iter().map(|file| &file.path) {
        let Some(day) = transcript::day_of(path).filter(|day| *day < cutoff.date_naive()) else {
            alive.insert(place::name_in(path));
            continue;
        };
        let read = TranscriptFile::read(&snapshot.view, path);
        let Ok(records) = read.inspect_err(|error| snapshot.warn_of_skipped(error)) else {
            continue;
        };
        let lines = records.iter().map(|record| record.line);
        let (gone, kept): (Vec<&[u8]>, Vec<&[u8]>) =
            lines.partition(|line| transcript::is_logged(line));
        if !gone.is_empty() {
            let rest = Some(kept.concat()).filter(|rest| !rest.trim_ascii().is_empty());
            transaction.erasures.insert(path.clone(), rest);
            taken.turns += gone.len();
            taken.days.insert(day);
            taken.conversations.insert(snapshot.agent.redact(place::name_in(path)));
        }
    }
    let is_dead = |path: &String| {
        *path == format!("{CONVERSATIONS}/{}/{STATE}", place::name_in(path))
            && !alive.contains(place::name_in(path))
            && matches!(snapshot.view.read_text(path), Ok(Some(file)) if state::is_mems(&file.text))
            && StoredState::read(snapshot, path)
                .is_ok_and(|stored| stored.state.updated.is_some_and(|updated| updated < cutoff))
    };
    let states = snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files;
    let dead: HashSet<String> = states.into_iter().map(|file| file.path).filter(is_dead).collect();
    let has_ended = |path: &str| {
        path.starts_with(&format!("{CONVERSATIONS}/"))
            && !alive.contains(place::name_in(path))
            && (dead.contains(path) || !snapshot.view.exists(path))
    };
    taken.states = dead.len();
    taken.conversations.extend(dead.iter().map(|path| snapshot.agent.redact(place::name_in(path))));
    if taken.turns + taken.states > 0 {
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
    transaction.erasures.extend(dead.into_iter().map(|path| (path, None)));
    // The index holds the words of those turns.
    transaction.clears_caches |= taken.turns > 0;
    Ok(taken)
}

/// Returns the earliest cutoff at which [`apply`] could find something to destroy.
pub fn earliest(snapshot: &Snapshot<'_>) -> Result<Option<DateTime<Utc>>> {
    let files = place::transcripts(snapshot, None)?;
    let days = files.iter().filter_map(|file| transcript::day_of(&file.path)?.succ_opt());
    let alive: HashSet<&str> = files.iter().map(|file| place::name_in(&file.path)).collect();
    let states = snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files;
    let ended = states.iter().filter(|file| !alive.contains(place::name_in(&file.path)));
    let updates =
        ended.filter_map(|file| StoredState::read(snapshot, &file.path).ok()?.state.updated);
    Ok(days.map(|day| day.and_time(NaiveTime::MIN).and_utc()).chain(updates).min())
}

/// Returns the warning that some new turns are older than the owner keeps them, if any are.
pub fn warning_for(agent: &Agent, times: impl Iterator<Item = DateTime<Utc>>) -> Option<Warning> {
    let (days, today) = (agent.settings.retention.transcripts?, agent.clock().now().date_naive());
    let count = times.filter(|at| (today - at.date_naive()).num_days() > i64::from(days)).count();
    let message = format!(
        "transcripts are kept for {}, so the next `mem consolidate` destroys {} of these; \
         raise retention.transcripts to keep older ones",
        counted(days as usize, "day"),
        counted(count, "turn")
    );
    (count > 0).then(|| Warning::new(WarningKind::Retention, message))
}

/// Returns the warning that nothing consolidates this agent, so that turns outlive their retention.
pub fn overdue(agent: &Agent) -> Result<Option<Warning>> {
    /// A nightly job may miss some nights, as on a laptop that is shut.
    const GRACE_DAYS: i64 = 7;

    let read = |snapshot: &Snapshot<'_>| Ok((snapshot.last_consolidation(), earliest(snapshot)?));
    let (last, oldest) = snapshot::read(agent, read)?.value;
    let age = |time: DateTime<Utc>| (agent.clock().now() - time).num_days();
    let kept = agent.settings.retention.transcripts.map(i64::from);
    let has_expired = oldest.zip(kept).is_some_and(|(oldest, kept)| age(oldest) > kept);
    let Some(days) =
        last.or(oldest).map(age).filter(|days| *days > if has_expired { 0 } else { GRACE_DAYS })
    else {
        return Ok(None);
    };
    let since = match last {
        Some(_) => format!("last ran {} ago", counted(days as usize, "day")),
        None => "has never run".to_owned(),
    };
    let message = format!(
        "consolidation is overdue: it {since}, and only it deletes old prompts; run `mem consolidate --all`, and `mem setup` to schedule it"
    );
    Ok(Some(Warning::new(WarningKind::Retention, message)))
}
