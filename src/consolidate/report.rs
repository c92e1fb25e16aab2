//! What a consolidation tells its caller.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::step::{Rejection, Step};
use super::suggest::{self, Suggestion};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Outcome};
use crate::store::{self, TextFile};
use crate::text::encoding::readable;
use crate::text::visible::counted;
use crate::transaction::Changed;

/// What a consolidation did, or would do.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Consolidated {
    /// What was done.
    pub applied: Vec<Step>,
    /// What needs judgement.
    pub suggestions: Vec<Suggestion>,
    /// The operations of a plan that failed their checks.
    pub rejected: Vec<Rejection>,
    /// How many proposals wait for a person.
    pub pending: usize,
    /// How many turns a plan has dealt with, which the brief no longer offers.
    #[serde(skip_serializing_if = "is_zero")]
    pub turns_read: usize,
    /// The size of all live topics before.
    pub bytes_before: u64,
    /// The size of all live topics afterwards.
    pub bytes_after: u64,
    /// The archive files that were made.
    pub archived: Vec<String>,
    /// The live files that could not be read, and so were left as they are.
    pub unreadable: Vec<String>,
    /// For a rehearsal, the changes as a unified diff, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// Why the configured model's part was not done, or not all of it.
    #[serde(skip)]
    pub failure: Option<Error>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Consolidated {
    /// Returns why a consolidation counts as failed, though part of it is done. An unreadable file is
    /// such a reason, so that cron reports it.
    pub fn error(&self) -> Option<Error> {
        let message = format!("could not read {}", self.unreadable.join(", "));
        let hint = "the rest is consolidated; `mem check` says what is wrong";
        let unreadable = Error::new(ErrorKind::Damaged, message, hint);
        self.failure.clone().or((!self.unreadable.is_empty()).then_some(unreadable))
    }

    /// Returns the error of a plan that was rejected whole.
    pub fn plan_error(&self) -> Option<Error> {
        let hint = "each rejection says why; `mem consolidate --brief` gives the current ids";
        (self.applied.is_empty() && !self.rejected.is_empty())
            .then(|| Error::new(ErrorKind::Conflict, "no operation of the plan is valid", hint))
    }

    /// Renders what was applied and what was rejected, a line each.
    pub fn steps_text(&self) -> String {
        let applied = self.applied.iter().map(|step| {
            let topic = step.topic.as_ref().map(|topic| format!("{topic}: ")).unwrap_or_default();
            format!("{topic}{}\n", step.reason)
        });
        let rejected = self.rejected.iter().map(|Rejection { index, op, ids, reason, .. }| {
            let named = [vec![op.to_string()], ids.clone()].concat().join(" ");
            format!("rejected operation {} ({named}): {reason}\n", index + 1)
        });
        let turns = (self.turns_read > 0)
            .then(|| format!("{} will not be offered again\n", counted(self.turns_read, "turn")));
        applied.chain(rejected).chain(turns).collect()
    }
}

/// What a transaction did before the hard caps were applied.
#[derive(Default)]
pub(super) struct AppliedSteps {
    pub steps: Vec<Step>,
    pub rejected: Vec<Rejection>,
    pub pending: usize,
    pub bytes_before: u64,
    /// How many of the transaction's archive files it made.
    pub archive_files: usize,
    /// The ids of the facts that a plan made.
    pub made: Vec<String>,
}

pub(super) fn of(
    agent: &Agent,
    changed: Changed<AppliedSteps>,
    with_diff: bool,
) -> Outcome<Consolidated> {
    let suggestions = suggest::for_files(agent, &changed.live, false);
    without_suggestions(agent, changed, with_diff).map(|done| Consolidated { suggestions, ..done })
}

pub(super) fn without_suggestions(
    agent: &Agent,
    changed: Changed<AppliedSteps>,
    with_diff: bool,
) -> Outcome<Consolidated> {
    let Changed { mut outcome, live, archived, versions } = changed;
    let AppliedSteps { steps, archive_files, made, .. } = &mut outcome.value;
    for file in archived.iter().skip(*archive_files) {
        let reason =
            format!("archived {} to get under a hard cap", counted(file.info.facts, "fact"));
        steps.push(Step::new("cap", Some(file.topic()), reason));
    }
    // The line of a topic that a plan made is part of that operation.
    let has_index = versions.iter().any(|(path, ..)| path == store::INDEX)
        && made.is_empty()
        && steps.iter().all(|step| step.ids.is_empty());
    if has_index || (steps.is_empty() && !versions.is_empty()) {
        steps.push(Step::new(
            "index",
            None,
            "brought the index and the links to the archive up to date".to_owned(),
        ));
    }
    outcome.map(|done| Consolidated {
        applied: done.steps,
        suggestions: Vec::new(),
        rejected: done.rejected,
        pending: done.pending,
        turns_read: 0,
        bytes_before: done.bytes_before,
        bytes_after: live.bytes(),
        archived: archived.iter().map(|file| file.info.path.clone()).collect(),
        unreadable: live.skipped.iter().map(|(path, _)| agent.redact(path)).collect(),
        diff: with_diff.then(|| {
            versions.iter().map(|(path, before, after)| diff(path, [before, after])).collect()
        }),
        failure: None,
    })
}

fn diff(path: &str, versions: [&Option<TextFile>; 2]) -> String {
    let name = |side: &str, file: &Option<TextFile>| {
        if file.is_some() { format!("{side}/{path}") } else { "/dev/null".to_owned() }
    };
    let [old, new] =
        versions.map(|file| readable(file.as_ref().map_or("", |file| &file.text)).into_owned());
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
    diff.unified_diff().header(&name("a", versions[0]), &name("b", versions[1])).to_string()
}
