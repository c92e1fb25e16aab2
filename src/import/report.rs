//! The account of an import: what became of each record.

use serde::Serialize;

use super::add::{AddedBundles, RecordOutcome};
use super::collected::Collected;
use super::format::Format;

/// The result of an import. `imported`, `duplicate`, `redacted` and `skipped` add up to `records`.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The formats of the files that were read.
    pub formats: Vec<Format>,
    /// How many things the files held. A file that was not read counts as one.
    pub records: usize,
    /// How many were added as they were.
    pub imported: usize,
    /// How many were there already.
    pub duplicate: usize,
    /// How many were added with a suspect value taken out.
    pub redacted: usize,
    /// How many were left out.
    pub skipped: usize,
    /// How many of those added are facts.
    pub facts: usize,
    /// How many are turns.
    pub turns: usize,
    /// How many are states.
    pub states: usize,
    /// The topics that gained facts.
    pub topics: Vec<String>,
    /// The archive files that were made for what was over a hard cap, or superseded.
    pub archived: Vec<String>,
    /// Each record that was not plainly imported, in the order of the files.
    pub details: Vec<Remark>,
    /// Whether this is only what would happen.
    pub dry_run: bool,
}

/// What became of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// It was added as it was.
    Imported,
    /// It was added with a suspect value taken out.
    Redacted,
    /// It was there already.
    Duplicate,
    /// It was left out.
    Skipped,
}

/// The place of a record, what became of it, and why. It never quotes the record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// Its file.
    pub path: String,
    /// The line on which it, or the JSON value that holds it, starts; `None` for a whole file.
    pub line: Option<usize>,
    /// Its number, from 1, among several that start there.
    pub item: Option<usize>,
    /// What became of it.
    pub outcome: Verdict,
    /// Why.
    pub reason: String,
}

impl Verdict {
    /// Returns the name that it has in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Imported => "imported",
            Self::Redacted => "redacted",
            Self::Duplicate => "duplicate",
            Self::Skipped => "skipped",
        }
    }
}

pub(super) fn count_added(outcomes: &[(usize, RecordOutcome)]) -> usize {
    outcomes.iter().filter(|(_, outcome)| matches!(outcome, RecordOutcome::Added(_))).count()
}

impl Imported {
    pub(super) fn account_for(&mut self, collected: &Collected<'_>, added: AddedBundles) {
        let mut outcomes = vec![None; collected.records.len()];
        added.outcomes.into_iter().for_each(|(record, outcome)| outcomes[record] = Some(outcome));
        let mut kinds: Vec<_> = collected.records.iter().map(|record| record.redacted).collect();
        added.redacted.into_iter().for_each(|(record, kind)| kinds[record] = Some(kind));
        for ((record, outcome), kind) in collected.records.iter().zip(outcomes).zip(kinds) {
            let (outcome, reason) = match (outcome, kind) {
                (Some(RecordOutcome::Added(remark)), Some(kind)) => {
                    let rest = remark.map(|remark| format!("; {remark}")).unwrap_or_default();
                    (Verdict::Redacted, Some(format!("held a suspect value ({kind}){rest}")))
                }
                (Some(RecordOutcome::Added(remark)), None) => {
                    (Verdict::Imported, remark.or(record.remark).map(str::to_owned))
                }
                (Some(RecordOutcome::Duplicate(reason)), _) => {
                    (Verdict::Duplicate, Some(reason.to_owned()))
                }
                (Some(RecordOutcome::Skipped(reason)), _) => {
                    (Verdict::Skipped, Some(reason.to_owned()))
                }
                (None, _) => (Verdict::Skipped, record.skipped.as_deref().map(str::to_owned)),
            };
            *match outcome {
                Verdict::Imported => &mut self.imported,
                Verdict::Redacted => &mut self.redacted,
                Verdict::Duplicate => &mut self.duplicate,
                Verdict::Skipped => &mut self.skipped,
            } += 1;
            self.details.extend(reason.map(|reason| Remark {
                path: collected.paths[record.file].clone(),
                line: record.record_place.line,
                item: record.record_place.item,
                outcome,
                reason,
            }));
        }
        self.records = collected.records.len();
        self.formats = collected.formats.iter().copied().collect();
        self.topics = added.topics.into_iter().collect();
        self.dry_run = collected.import.dry_run;
    }
}
