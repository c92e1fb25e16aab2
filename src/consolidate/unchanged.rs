//! Sparing an agent a consolidation whose result is known.
//!
//! A second run changes nothing, and says what the first did of sizes, caps and suggestions. That
//! holds until a file or a setting changes, or until the calendar makes something due.

use chrono::{DateTime, Days, NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::Job;
use super::plan::Plan;
use super::report::{self, Consolidated};
use super::suggest::{KINDS, STALE_DAYS, Suggestion};
use crate::agent::Agent;
use crate::conversation::retention;
use crate::error::{Outcome, Result};
use crate::snapshot::memo::{self, Coverage, DirectoryState, SoftCap};
use crate::snapshot::{self, FileSet, Snapshot};
use crate::store::history;
use crate::transaction::proposals::Proposals;

const MEMO: &str = "consolidated";

/// What the next consolidation would answer.
#[derive(Serialize, Deserialize)]
struct CachedResult {
    /// The first day on which it holds, and the first on which it may not.
    days: (NaiveDate, NaiveDate),
    /// When retention may next have something to take, or a proposal lapses.
    due: Option<DateTime<Utc>>,
    bytes: u64,
    pending: usize,
    soft_cap: SoftCap,
    /// `None` if they were not looked for.
    suggestions: Option<Vec<CachedSuggestion>>,
}

/// Kind, topic, ids, message and command.
type CachedSuggestion = (String, String, Vec<String>, String, String);

/// Takes the steps that need no judgement, unless their result is known.
pub(super) fn tidy_if_due(agent: &Agent, with_suggestions: bool) -> Result<Outcome<Consolidated>> {
    let known = memo::memo::<CachedResult>(agent, MEMO, Coverage::WithoutTurns);
    if let Some(outcome) = known.and_then(|known| known.outcome(agent, with_suggestions)) {
        return Ok(outcome);
    }
    let (today, no_plan) = (agent.clock().today(), Plan::default());
    let changed = Job::tidying(&no_plan).commit(agent)?;
    // The state is taken before the report reads what was dismissed. Failing costs only time.
    let left = snapshot::read(agent, |snapshot| {
        let directory_state = DirectoryState::take(&snapshot.view, Coverage::WithoutTurns);
        let (live, mut proposals) = (snapshot.live()?, Proposals::read(snapshot)?);
        let due = (next_due_day(snapshot, today)?, next_due_time(snapshot, &proposals)?);
        let is_as_left = versions(live).eq(versions(&changed.live))
            && proposals.waiting(snapshot, live).len() == changed.outcome.value.pending;
        Ok(directory_state.filter(|_| is_as_left).map(|directory_state| (directory_state, due)))
    });
    let left = left.ok().filter(|left| left.warnings.is_empty());
    let report = if with_suggestions { report::of } else { report::without_suggestions };
    let outcome = report(agent, changed, false);
    if let Some((directory_state, (day, time))) = left.and_then(|left| left.value)
        && let Some(soft_cap) = SoftCap::alone_in(&outcome.warnings)
    {
        let render = |it: &Suggestion| {
            let Suggestion { kind, topic, ids, message, command } = it.clone();
            (kind.to_owned(), topic, ids, message, command)
        };
        let known = CachedResult {
            days: (today, day),
            due: time,
            bytes: outcome.value.bytes_after,
            pending: outcome.value.pending,
            soft_cap,
            suggestions: with_suggestions
                .then(|| outcome.value.suggestions.iter().map(render).collect()),
        };
        memo::keep_memo(agent, MEMO, &directory_state, &known);
    }
    Ok(outcome)
}

fn versions(live: &FileSet) -> impl Iterator<Item = (&str, u64)> {
    live.files.iter().map(|file| (file.info.path.as_str(), file.info.hash))
}

impl CachedResult {
    fn outcome(self, agent: &Agent, with_suggestions: bool) -> Option<Outcome<Consolidated>> {
        let clock = agent.clock();
        if !(self.days.0..self.days.1).contains(&clock.today())
            || self.due.is_some_and(|due| due <= clock.now())
        {
            return None;
        }
        let suggestion = |(kind, topic, ids, message, command): CachedSuggestion| {
            let kind = KINDS.into_iter().find(|known| *known == kind)?;
            Some(Suggestion { kind, topic, ids, message, command })
        };
        let suggestions = if with_suggestions { self.suggestions? } else { Vec::new() };
        let consolidated = Consolidated {
            applied: Vec::new(),
            suggestions: suggestions.into_iter().map(suggestion).collect::<Option<_>>()?,
            rejected: Vec::new(),
            pending: self.pending,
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

/// Returns the first day on which a fact expires, goes stale or gets a date from its file. In a topic
/// over its soft cap, any day may turn a date that lay ahead into an entry of a log.
fn next_due_day(snapshot: &Snapshot<'_>, today: NaiveDate) -> Result<NaiveDate> {
    let (live, soft) = (snapshot.live()?, snapshot.agent.settings.caps.topic.soft);
    if live.files.iter().any(|file| file.info.bytes > soft) {
        return Ok(today.succ_opt().unwrap_or(today));
    }
    let rows = live.files.iter().flat_map(|file| file.rows());
    let last_days = rows.flat_map(|row| {
        let stale = row
            .date
            .and_then(|day| day.date()?.checked_add_days(Days::new(STALE_DAYS.unsigned_abs())));
        [row.until.and_then(|day| day.date()), stale]
    });
    let last = last_days.flatten().filter(|day| *day >= today).min();
    let dated = live.files.iter().filter_map(|file| file.info.calendar.next_after(today));
    Ok(dated.chain(last.and_then(|day| day.succ_opt())).min().unwrap_or(NaiveDate::MAX))
}

fn next_due_time(snapshot: &Snapshot<'_>, proposals: &Proposals) -> Result<Option<DateTime<Utc>>> {
    let kept = snapshot.agent.settings.retention;
    let after = |since: Option<DateTime<Utc>>, days: Option<u32>| {
        since?.checked_add_signed(TimeDelta::days(days?.into()))
    };
    let history = after(history::earliest(&snapshot.view)?, kept.history);
    let transcripts = after(retention::earliest(snapshot)?, kept.transcripts);
    Ok([history, transcripts, proposals.first_lapse()].into_iter().flatten().min())
}
