//! Tidying memory between tasks.
//!
//! Code does what is safe (`tidy`, `series`), and `suggest`s what needs judgement. Judgement comes
//! back as a `plan`, from the caller (`brief`) or from the configured model (`judge`). A model only
//! proposes: `checks` decides, by the `wording` of the facts and the `evidence` cited, `apply` carries
//! out what is sound, and what wants proof waits among the `proposals`.

mod advice;
mod apply;
mod brief;
mod checks;
#[cfg(feature = "dashboard")]
mod decide;
mod dismissed;
mod evidence;
mod judge;
mod plan;
mod proposals;
mod refresh;
mod report;
mod series;
mod suggest;
mod tidy;
mod unchanged;
mod wording;

pub use self::advice::{Advice, IndexLoad};
pub use self::apply::Rejection;
pub use self::brief::Brief;
use self::checks::Author;
#[cfg(feature = "dashboard")]
pub(crate) use self::decide::{Decision, Question};
use self::judge::Judge;
pub use self::plan::Plan;
use self::proposals::Proposals;
pub use self::proposals::{Proposal, Review};
use self::report::Done;
pub use self::report::{Consolidated, Step};
pub use self::suggest::Suggestion;
use crate::error::WarningKind;
use crate::error::{Outcome, Result, Warning};
use crate::memory::OperationKind;
use crate::memory::{Changed, Memory, Shelf, Transaction};
use crate::text::visible::counted;

/// What one transaction is to do.
struct Job<'a> {
    is_tidying: bool,
    plan: &'a Plan,
    /// The proposals to apply instead of a plan.
    accepted: &'a [String],
    author: Author,
}

impl Memory {
    /// Drops duplicates, archives what has expired and the older part of logs, applies what is sound
    /// of the configured model's plan, applies retention and the hard caps, and mends the index, as
    /// one operation. A second run changes nothing.
    ///
    /// A model that fails does not stop the rest; its error is in [`Consolidated::failure`].
    pub fn consolidate(&self) -> Result<Outcome<Consolidated>> {
        self.writable_agent()?;
        let mut outcome = match self.settings.model {
            Some(_) => self.consolidate_with_model()?,
            None => self.run(&Job::tidying(&Plan::default()), false)?,
        };
        if outcome.value.failure.is_none() {
            outcome.warnings.extend(self.note_consolidation()?);
        }
        Ok(outcome)
    }

    /// Returns what [`Self::consolidate`] would do without a model, with a diff, and changes nothing.
    pub fn rehearse_consolidation(&self) -> Result<Outcome<Consolidated>> {
        let mut outcome = self.run(&Job::tidying(&Plan::default()), true)?;
        outcome.warnings.extend(
            self.settings
                .model
                .as_ref()
                .map(|_| Warning::new(WarningKind::Model, "a dry run does not call the model")),
        );
        Ok(outcome)
    }

    /// Checks each operation of a plan, and applies the sound ones as one operation. What a plan
    /// removes goes to the archive.
    pub fn apply(&self, plan: &Plan) -> Result<Outcome<Consolidated>> {
        self.run(&Job::applying(plan), false)
    }

    /// Returns what [`Self::apply`] would do, with a diff, and changes nothing.
    pub fn rehearse_plan(&self, plan: &Plan) -> Result<Outcome<Consolidated>> {
        self.run(&Job::applying(plan), true)
    }

    fn run(&self, job: &Job<'_>, is_rehearsal: bool) -> Result<Outcome<Consolidated>> {
        let changed = if is_rehearsal { job.rehearse(self)? } else { job.commit(self)? };
        Ok(report::of(self, changed, is_rehearsal))
    }

    fn consolidate_with_model(&self) -> Result<Outcome<Consolidated>> {
        let no_plan = Plan::default();
        let mut judge = match Judge::new(self) {
            Ok(judge) => judge,
            Err(error) => {
                return Ok(self
                    .run(&Job::tidying(&no_plan), false)?
                    .map(|done| Consolidated { failure: Some(error), ..done }));
            }
        };
        // The model is shown memory as the safe steps will leave it.
        let tidied = Job::tidying(&no_plan).rehearse(self)?.live;
        let asked = judge
            .judge_facts(&tidied)
            .and_then(|()| judge.extract(&tidied))
            .and_then(|()| judge.refresh_states());
        let plan = std::mem::take(&mut judge.plan);
        let (changed, unfit) = match Job::tidying(&plan).commit(self) {
            Err(error) if !plan.operations.is_empty() => {
                (Job::tidying(&no_plan).commit(self), Some(error.at("the model's plan")))
            }
            changed => (changed, None),
        };
        let warnings = std::mem::take(&mut judge.warnings);
        let applied = changed.as_ref().ok().filter(|_| unfit.is_none());
        judge
            .done
            .judged
            .extend(applied.iter().flat_map(|changed| changed.outcome.value.made.clone()));
        judge.record(applied.map(|changed| ids(&changed.live).collect()))?;

        let mut outcome = report::of(self, changed?, false);
        outcome.warnings.extend(warnings);
        outcome.value.applied.extend(asked.iter().flatten().cloned());
        outcome.value.failure = asked.err().or(unfit).map(|error| self.without_secrets(error));
        Ok(outcome)
    }
}

impl<'a> Job<'a> {
    fn tidying(plan: &'a Plan) -> Self {
        Self { is_tidying: true, plan, accepted: &[], author: Author::Model }
    }

    fn applying(plan: &'a Plan) -> Self {
        Self { is_tidying: false, plan, accepted: &[], author: Author::Agent }
    }

    fn kind(&self) -> OperationKind {
        match self.is_tidying {
            true if self.plan.operations.is_empty() => OperationKind::Consolidate,
            true => OperationKind::ConsolidateWithPlan,
            false => OperationKind::Plan,
        }
    }

    fn commit(&self, memory: &Memory) -> Result<Changed<Done>> {
        memory.change(self.kind(), |transaction| self.carry_out(transaction))
    }

    fn rehearse(&self, memory: &Memory) -> Result<Changed<Done>> {
        memory.rehearse(self.kind(), |transaction| self.carry_out(transaction))
    }

    fn carry_out(&self, transaction: &mut Transaction<'_>) -> Result<Done> {
        let live = transaction.snapshot.live()?;
        let mut done = Done { bytes_before: live.bytes(), ..Done::default() };
        if self.is_tidying {
            for file in live.topics().filter(|file| file.head.secret_in_name.is_none()) {
                done.steps.extend(tidy::topic(transaction, &file.head.path)?);
            }
            done.steps.extend(tidy::retention(transaction)?);
        }
        let mut proposals = Proposals::read(transaction.snapshot)?;
        let accepted =
            (!self.accepted.is_empty()).then(|| proposals.take(self.accepted)).transpose()?;
        let before = transaction.live()?;
        let (steps, rejected) = apply::plan(
            transaction,
            accepted.as_ref().unwrap_or(self.plan),
            self.author,
            &mut proposals,
        )?;
        transaction.reason = "consolidated".to_owned();
        if !steps.is_empty() {
            let known: foldhash::HashSet<String> = ids(&before).collect();
            done.made = ids(&transaction.live()?).filter(|id| !known.contains(id)).collect();
            transaction.reason =
                format!("consolidated, with {} of a plan", counted(steps.len(), "operation"));
        }
        done.steps.extend(steps);
        Ok(Done {
            rejected,
            pending: proposals.save(transaction)?,
            archive_files: transaction.archived.len(),
            ..done
        })
    }
}

fn ids(live: &Shelf) -> impl Iterator<Item = String> {
    live.files.iter().flat_map(|file| file.facts()).map(|fact| fact.id)
}
