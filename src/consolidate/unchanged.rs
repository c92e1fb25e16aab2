//! Sparing an agent a consolidation whose result is known.
//!
//! A second run changes nothing, and says what the first did of sizes, caps and suggestions. That
//! holds until a file or a setting changes, or until the calendar makes something due.

use chrono::{DateTime, Days, NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::report::{self, Consolidated};
use super::suggest::{KINDS, STALE_DAYS, Suggestion};
use super::{Job, consolidate};
use crate::agent::Agent;
use crate::agent::model_state::PROPOSALS;
use crate::conversation::retention;
use crate::error::{Outcome, Result};
use crate::snapshot::memo::{self, Coverage, DirectoryState, SoftCap};
use crate::snapshot::{self, FileSet, Snapshot};
use crate::store::history::History;

const MEMO: &str = "consolidated";

/// What the next consolidation would answer.
#[derive(Serialize, Deserialize)]
struct CachedResult {
    /// The first day on which it holds, and the first on which it may not.
    days: (NaiveDate, NaiveDate),
    /// When retention may next have something to take.
    retention_due: Option<DateTime<Utc>>,
    bytes: u64,
    soft_cap: SoftCap,
    /// Whether suggestions were looked for.
    has_suggestions: bool,
    /// Kind, topic, ids, message and command.
    suggestions: Vec<(String, String, Vec<String>, String, String)>,
}

pub(crate) fn consolidate_if_due(
    agent: &Agent,
    with_suggestions: bool,
) -> Result<Outcome<Consolidated>> {
    if agent.settings.model.is_some() || agent.name().is_none() {
        return consolidate(agent);
    }
    let known = memo::memo::<CachedResult>(agent, MEMO, Coverage::WithoutTurns);
    let known = known.filter(|known| known.has_suggestions || !with_suggestions);
    if let Some(mut outcome) = known.and_then(|known| known.outcome(agent)) {
        outcome.warnings.extend(super::note_consolidation(agent)?);
        return Ok(outcome);
    }
    let (today, no_plan) = (agent.clock().today(), Plan::default());
    let changed = Job::tidying(&no_plan).commit(agent)?;
    let tidied = versions(&changed.live);
    let report = if with_suggestions { report::of } else { report::without_suggestions };
    let mut outcome = report(agent, changed, false);
    outcome.warnings.extend(super::note_consolidation(agent)?);
    // Failing to remember costs only time.
    let _ = snapshot::read(agent, |snapshot| {
        let directory_state = DirectoryState::take(&snapshot.view, Coverage::WithoutTurns);
        let is_as_left = versions(snapshot.live()?) == tidied;
        if let (Some(directory_state), Some(known)) =
            (directory_state.filter(|_| is_as_left), CachedResult::of(snapshot, &outcome, today))
        {
            memo::keep_memo(
                agent,
                MEMO,
                &directory_state,
                &CachedResult { has_suggestions: with_suggestions, ..known },
            );
        }
        Ok(())
    });
    Ok(outcome)
}

fn versions(live: &FileSet) -> Vec<(String, u64)> {
    live.files.iter().map(|file| (file.info.path.clone(), file.info.hash)).collect()
}

impl CachedResult {
    /// Returns `None` where the next run has to look for itself: at damage, or at proposals.
    fn of(
        snapshot: &Snapshot<'_>,
        outcome: &Outcome<Consolidated>,
        today: NaiveDate,
    ) -> Option<Self> {
        let soft_cap = SoftCap::alone_in(&outcome.warnings)?;
        if snapshot.view.read(PROPOSALS).ok()?.is_some_and(|lines| !lines.is_empty()) {
            return None;
        }
        let render = |it: &Suggestion| {
            let Suggestion { kind, topic, ids, message, command } = it.clone();
            (kind.to_owned(), topic, ids, message, command)
        };
        Some(Self {
            days: (today, next_due_day(snapshot, today)?),
            retention_due: retention_due(snapshot).ok()?,
            bytes: outcome.value.bytes_after,
            soft_cap,
            has_suggestions: true,
            suggestions: outcome.value.suggestions.iter().map(render).collect(),
        })
    }

    fn outcome(self, agent: &Agent) -> Option<Outcome<Consolidated>> {
        let clock = agent.clock();
        if !(self.days.0..self.days.1).contains(&clock.today())
            || self.retention_due.is_some_and(|due| due <= clock.now())
        {
            return None;
        }
        let suggestion = |(kind, topic, ids, message, command): (String, _, _, _, _)| {
            let kind = KINDS.into_iter().find(|known| *known == kind)?;
            Some(Suggestion { kind, topic, ids, message, command })
        };
        let consolidated = Consolidated {
            applied: Vec::new(),
            suggestions: self.suggestions.into_iter().map(suggestion).collect::<Option<_>>()?,
            rejected: Vec::new(),
            pending: 0,
            turns_read: 0,
            bytes_before: self.bytes,
            bytes_after: self.bytes,
            archived: Vec::new(),
            unreadable: Vec::new(),
            diff: None,
            failure: None,
        };
        Some(Outcome::new(consolidated, self.soft_cap.warnings()))
    }
}

/// Returns the first day on which a fact expires or goes stale. In a topic over its soft cap, any
/// day may turn a date that lay ahead into an entry of a log.
fn next_due_day(snapshot: &Snapshot<'_>, today: NaiveDate) -> Option<NaiveDate> {
    let (live, soft) = (snapshot.live().ok()?, snapshot.agent.settings.caps.topic.soft);
    if live.files.iter().any(|file| file.info.bytes > soft) {
        return today.succ_opt();
    }
    let rows = live.files.iter().flat_map(|file| file.rows());
    let last_days = rows.flat_map(|row| {
        let stale = row
            .date
            .and_then(|day| day.date()?.checked_add_days(Days::new(STALE_DAYS.unsigned_abs())));
        [row.until.and_then(|day| day.date()), stale]
    });
    let last = last_days.flatten().filter(|day| *day >= today).min();
    Some(last.and_then(|day| day.succ_opt()).unwrap_or(NaiveDate::MAX))
}

fn retention_due(snapshot: &Snapshot<'_>) -> Result<Option<DateTime<Utc>>> {
    let kept = snapshot.agent.settings.retention;
    let after = |since: Option<DateTime<Utc>>, days: Option<u32>| {
        since?.checked_add_signed(TimeDelta::days(days?.into()))
    };
    let history = after(History::read(&snapshot.view)?.earliest(), kept.history);
    Ok(history.into_iter().chain(after(retention::earliest(snapshot)?, kept.transcripts)).min())
}
