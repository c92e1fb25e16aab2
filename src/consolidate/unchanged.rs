//! Sparing an agent a consolidation whose result is known.
//!
//! A second run changes nothing, and says what the first did of sizes, caps and suggestions. That
//! holds until a file or a setting changes, or until the calendar makes something due.

use chrono::{DateTime, Days, NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::suggest::{KINDS, STALE_DAYS};
use super::{Consolidated, Job, Plan, Suggestion, report};
use crate::conversation::retention;
use crate::error::{Outcome, Result};
use crate::memory::{Memory, PROPOSALS, Scope, Seal, Shelf, Snapshot, SoftCap};
use crate::store::history::History;

const MEMO: &str = "consolidated";

/// What the next consolidation would answer.
#[derive(Serialize, Deserialize)]
struct Known {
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

impl Memory {
    /// Does what [`Self::consolidate`] does, with the same result. Where nothing has changed since
    /// this was last called, it costs little more than listing the directory.
    ///
    /// An agent with a model is always done in full, since only that tells if the model has work.
    ///
    /// Finding the suggestions is most of the work, so a caller that will not show them can leave
    /// them out, with `with_suggestions` false.
    pub fn consolidate_if_due(&self, with_suggestions: bool) -> Result<Outcome<Consolidated>> {
        if self.settings.model.is_some() || self.agent().is_none() {
            return self.consolidate();
        }
        let known = self.memo::<Known>(MEMO, Scope::WithoutTurns);
        let known = known.filter(|known| known.has_suggestions || !with_suggestions);
        if let Some(mut outcome) = known.and_then(|known| known.outcome(self)) {
            outcome.warnings.extend(self.note_consolidation()?);
            return Ok(outcome);
        }
        let (today, no_plan) = (self.clock().today(), Plan::default());
        let changed = Job::tidying(&no_plan).commit(self)?;
        let tidied = versions(&changed.live);
        let report = if with_suggestions { report::of } else { report::without_suggestions };
        let mut outcome = report(self, changed, false);
        outcome.warnings.extend(self.note_consolidation()?);
        // Failing to remember costs only time.
        let _ = self.read(|snapshot| {
            let seal = Seal::take(&snapshot.view, Scope::WithoutTurns);
            let is_as_left = versions(snapshot.live()?) == tidied;
            if let (Some(seal), Some(known)) =
                (seal.filter(|_| is_as_left), Known::of(snapshot, &outcome, today))
            {
                self.keep_memo(MEMO, &seal, &Known { has_suggestions: with_suggestions, ..known });
            }
            Ok(())
        });
        Ok(outcome)
    }
}

fn versions(live: &Shelf) -> Vec<(String, u64)> {
    live.files.iter().map(|file| (file.head.path.clone(), file.head.hash)).collect()
}

impl Known {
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
        let spell = |it: &Suggestion| {
            let Suggestion { kind, topic, ids, message, command } = it.clone();
            (kind.to_owned(), topic, ids, message, command)
        };
        Some(Self {
            days: (today, next_due_day(snapshot, today)?),
            retention_due: retention_due(snapshot).ok()?,
            bytes: outcome.value.bytes_after,
            soft_cap,
            has_suggestions: true,
            suggestions: outcome.value.suggestions.iter().map(spell).collect(),
        })
    }

    fn outcome(self, memory: &Memory) -> Option<Outcome<Consolidated>> {
        let clock = memory.clock();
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
    let (live, soft) = (snapshot.live().ok()?, snapshot.memory.settings.caps.topic.soft);
    if live.files.iter().any(|file| file.head.bytes > soft) {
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
    let kept = snapshot.memory.settings.retention;
    let after = |since: Option<DateTime<Utc>>, days: Option<u32>| {
        since?.checked_add_signed(TimeDelta::days(days?.into()))
    };
    let history = after(History::read(&snapshot.view)?.earliest(), kept.history);
    Ok(history.into_iter().chain(after(retention::earliest(snapshot)?, kept.transcripts)).min())
}
