//! Retention is each machine's own. The remote keeps a day until no machine does.
//!
//! To that end the machines that sync conversations say in the remote's `.mem/retention` how long
//! they keep them. What goes from the remote goes from no machine.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::files::{self, Files, is_conversation};
use crate::config::Retention;
use crate::conversation::{StoredState, day_of, is_logged, is_mems};
use crate::snapshot::Snapshot;
use crate::store::layout;

pub const CLAIMS: &str = ".mem/retention";
/// After this many days a machine says again how long it keeps turns.
const RENEWED_AFTER: i64 = 30;
/// One that has not said so for this many days is taken to be gone.
const LAPSES_AFTER: i64 = 365;

/// The content of the remote's `.mem/retention`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RetentionClaims {
    machines: BTreeMap<String, Claim>,
    /// The days before this have gone from the remote, so a machine that is slow to apply its own
    /// retention need not send them again.
    expired_before: Option<NaiveDate>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Claim {
    /// `None` is for ever.
    days: Option<u32>,
    said: NaiveDate,
}

fn first_kept(days: Option<u32>, time: DateTime<Utc>) -> Option<NaiveDate> {
    Some(Retention::cutoff(days?, time)?.date_naive())
}

/// Returns the first day that retention here kept when it last ran.
pub fn applied(snapshot: &Snapshot<'_>) -> Option<NaiveDate> {
    first_kept(snapshot.agent.settings.retention.transcripts, snapshot.last_consolidation()?)
}

/// Returns files without what retention takes if it keeps from that day.
pub fn without_expired(mut files: Files, first_kept: Option<NaiveDate>) -> Files {
    let Some(first_kept) = first_kept else { return files };
    let paths: Vec<String> = files.keys().filter(|path| is_conversation(path)).cloned().collect();
    let folder = |path: &'_ String| path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    let (states, transcripts): (Vec<_>, Vec<_>) =
        paths.iter().partition(|path| layout::stem(path).is_some());
    let (old, kept): (Vec<_>, Vec<_>) =
        transcripts.into_iter().partition(|path| day_of(path).is_some_and(|day| day < first_kept));
    old.into_iter()
        .for_each(|path| files::retain_turns(&mut files, path, |turn| !is_logged(turn.line)));
    let alive: HashSet<_> = kept.into_iter().map(folder).collect();
    for path in states.into_iter().filter(|path| !alive.contains(&folder(path))) {
        // A state goes by its time, and so may have gone on that very day.
        let updated = StoredState::parse(&files[path].text).state.updated;
        if is_mems(&files[path].text) && updated.is_some_and(|time| time.date_naive() <= first_kept)
        {
            files.remove(path);
        }
    }
    files
}

impl RetentionClaims {
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn render(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Returns the first day that this or any other machine keeps.
    fn first_kept(&self, machine: &str, snapshot: &Snapshot<'_>) -> Option<NaiveDate> {
        let (now, own) =
            (snapshot.agent.clock().now(), snapshot.agent.settings.retention.transcripts);
        let others = self.others(machine, now.date_naive()).map(|claim| claim.days);
        others.chain([own]).map(|days| first_kept(days, now)).min().flatten()
    }

    fn others(&self, machine: &str, today: NaiveDate) -> impl Iterator<Item = &Claim> {
        let others = self.machines.iter().filter(move |(other, _)| *other != machine);
        others
            .map(|(_, claim)| claim)
            .filter(move |claim| (today - claim.said).num_days() <= LAPSES_AFTER)
    }

    /// Takes out of our conversations and the remote's what the remote is to be without.
    pub fn expire(
        &mut self,
        machine: &str,
        snapshot: &Snapshot<'_>,
        ours: &mut Files,
        theirs: &mut Files,
    ) {
        let of_all = self.first_kept(machine, snapshot);
        *ours = without_expired(std::mem::take(ours), of_all.min(self.expired_before));
        let first_kept = of_all.min(applied(snapshot));
        let kept = without_expired(theirs.clone(), first_kept);
        if kept != *theirs {
            (*theirs, self.expired_before) = (kept, self.expired_before.max(first_kept));
        }
    }

    /// Says how long this machine keeps turns. One that only fetches may not be allowed to push, so
    /// unless it `is_pushing` it speaks up only where the remote would keep too little or too much.
    pub fn renew(&mut self, machine: &str, snapshot: &Snapshot<'_>, is_pushing: bool) {
        let (days, today) = (
            snapshot.agent.settings.retention.transcripts,
            snapshot.agent.clock().now().date_naive(),
        );
        let length = |days: Option<u32>| days.unwrap_or(u32::MAX);
        let is_due = match self.machines.get(machine) {
            Some(own) => own.days != days || (today - own.said).num_days() > RENEWED_AFTER,
            None => {
                is_pushing
                    || self.others(machine, today).all(|other| length(other.days) < length(days))
            }
        };
        if is_due {
            self.machines.retain(|_, claim| (today - claim.said).num_days() <= LAPSES_AFTER);
            self.machines.insert(machine.to_owned(), Claim { days, said: today });
        }
    }
}
