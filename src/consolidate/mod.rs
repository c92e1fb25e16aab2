//! Tidying memory between tasks.
//!
//! Code does what is safe (`tidy`, `series`); the gate then applies the hard caps and mends the
//! index. What needs judgement comes back as [`Suggestion`]s.

mod brief;
mod series;
mod suggest;
mod tidy;

use serde::Serialize;

pub use self::brief::Brief;
pub use self::suggest::Suggestion;
use crate::error::{Outcome, Result, Warning};
use crate::memory::{CapRule, Changed, Memory, Transaction, layout};
use crate::text::encoding::readable;
use crate::text::visible::counted;

/// What a consolidation did, or would do.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Consolidated {
    /// What was done.
    pub applied: Vec<Step>,
    /// What needs judgement.
    pub suggestions: Vec<Suggestion>,
    /// The operations of a plan that failed their checks.
    pub rejected: Vec<Step>,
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
}

/// One thing that a consolidation did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// A stable name, such as `duplicates` or `expired`.
    pub op: &'static str,
    /// The topic that it concerns.
    pub topic: Option<String>,
    /// What was done, and why.
    pub reason: String,
}

impl Step {
    fn new(op: &'static str, topic: Option<&str>, reason: String) -> Self {
        Self { op, topic: topic.map(str::to_owned), reason }
    }
}

/// What the steps before the hard caps did.
struct Tidied {
    steps: Vec<Step>,
    bytes_before: u64,
    /// How many of the transaction's archive files they made.
    archive_files: usize,
}

impl Memory {
    /// Drops duplicates, archives what has expired and the older part of logs, applies retention
    /// and the hard caps, and mends the index, as one operation. A second run changes nothing.
    pub fn consolidate(&self) -> Result<Outcome<Consolidated>> {
        let outcome = self.report(self.change("consolidate", tidy_up)?, false);
        self.note_consolidation()?;
        Ok(outcome)
    }

    /// Returns what [`Self::consolidate`] would do, with a diff, and changes nothing.
    pub fn rehearse_consolidation(&self) -> Result<Outcome<Consolidated>> {
        Ok(self.report(self.rehearse(tidy_up)?, true))
    }

    fn report(&self, changed: Changed<Tidied>, with_diff: bool) -> Outcome<Consolidated> {
        let diff = with_diff.then(|| diff(&changed));
        let Changed { mut outcome, live, archived, versions } = changed;
        let steps = &mut outcome.value.steps;
        for file in &archived[outcome.value.archive_files.min(archived.len())..] {
            let reason =
                format!("archived {} to get under a hard cap", counted(file.head.facts, "fact"));
            steps.push(Step::new("cap", Some(file.topic()), reason));
        }
        if versions.iter().any(|(path, ..)| path == layout::INDEX)
            || (steps.is_empty() && !versions.is_empty())
        {
            steps.push(Step::new(
                "index",
                None,
                "brought the index and the links to the archive up to date".to_owned(),
            ));
        }
        if self.settings.model.is_some() {
            let message = "this version does not call the model in the settings; `mem consolidate --brief` gives the task to an agent";
            outcome.warnings.push(Warning::new("model", message));
        }
        outcome.map(|tidied| Consolidated {
            applied: tidied.steps,
            suggestions: suggest::for_shelf(self, &live),
            rejected: Vec::new(),
            bytes_before: tidied.bytes_before,
            bytes_after: live.bytes(),
            archived: archived.iter().map(|file| file.head.path.clone()).collect(),
            unreadable: live.skipped.iter().map(|(path, _)| self.redact(path)).collect(),
            diff,
        })
    }
}

fn tidy_up(transaction: &mut Transaction<'_>) -> Result<Tidied> {
    let live = transaction.snapshot.live()?;
    let mut steps = Vec::new();
    for file in live.topics().filter(|file| file.head.secret_in_name.is_none()) {
        steps.extend(tidy::topic(transaction, &file.head.path)?);
    }
    steps.extend(tidy::retention(transaction)?);
    transaction.caps = CapRule::Everywhere;
    transaction.mends_all_stubs = true;
    transaction.moves_only = true;
    transaction.reason = "consolidated".to_owned();
    Ok(Tidied { steps, bytes_before: live.bytes(), archive_files: transaction.archived.len() })
}

fn diff<T>(changed: &Changed<T>) -> String {
    let file = |(path, before, after): &(
        String,
        Option<crate::store::TextFile>,
        Option<crate::store::TextFile>,
    )| {
        let name = |side: &str, exists: bool| {
            if exists { format!("{side}/{path}") } else { "/dev/null".to_owned() }
        };
        let [old, new] = [before, after]
            .map(|file| readable(file.as_ref().map_or("", |file| &file.text)).into_owned());
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(&old, &new);
        diff.unified_diff()
            .header(&name("a", before.is_some()), &name("b", after.is_some()))
            .to_string()
    };
    changed.versions.iter().map(file).collect()
}
