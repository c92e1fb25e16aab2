//! Tidying memory between tasks.
//!
//! Code does what is safe (`tidy`), and `suggest`s what needs judgement. Judgement comes back as a
//! `plan`, from the caller (`brief`, with unread `turns`) or from the configured `model`. A model
//! only proposes: the plan's checks decide, by the `wording` of the facts and the evidence cited.
//! What is sound is applied, and what lacks proof waits for a person's `review`.

mod advice;
mod brief;
#[cfg(feature = "dashboard")]
mod decide;
mod held;
mod model;
mod plan;
mod report;
mod review;
mod step;
mod suggest;
mod tidy;
mod turns;
mod unchanged;
mod wording;

use std::collections::BTreeSet;

pub(crate) use self::advice::advise;
pub use self::advice::{Advice, IndexLoad};
pub use self::brief::Brief;
pub(crate) use self::brief::brief;
#[cfg(feature = "mcp")]
pub(crate) use self::brief::brief_closing;
#[cfg(feature = "dashboard")]
pub(crate) use self::decide::{
    Decision, Question, accept_or_explain, decide, questions, reconsider, settle,
};
use self::model::ModelSession;
pub(crate) use self::model::states::refresh_state;
pub use self::plan::Plan;
use self::plan::apply;
use self::plan::checks::Author;
use self::report::AppliedSteps;
pub use self::report::Consolidated;
pub(crate) use self::review::{accept, dismiss, review};
pub use self::step::{Rejection, Step};
pub use self::suggest::Suggestion;
use crate::agent::Agent;
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::FileSet;
use crate::snapshot::memo::LAST_CONSOLIDATION;
use crate::text::visible::{counted, some_of};
pub use crate::transaction::proposals::{Proposal, Review};
use crate::transaction::proposals::{Proposals, StoredProposal};
use crate::transaction::{self, Changed, OperationKind, Transaction};

/// What one transaction is to do.
struct Job<'a> {
    is_tidying: bool,
    plan: &'a Plan,
    /// The proposals to apply instead of a plan.
    accepted: &'a [String],
    author: Author,
}

pub(crate) fn consolidate(agent: &Agent) -> Result<Outcome<Consolidated>> {
    consolidate_if_due(agent, true)
}

pub(crate) fn consolidate_if_due(
    agent: &Agent,
    with_suggestions: bool,
) -> Result<Outcome<Consolidated>> {
    agent.writable_name()?;
    let mut outcome = match agent.settings.model {
        Some(_) => consolidate_with_model(agent)?,
        None => unchanged::tidy_if_due(agent, with_suggestions)?,
    };
    if outcome.value.failure.is_none() {
        outcome.warnings.extend(note_consolidation(agent)?);
    }
    Ok(outcome)
}

pub(crate) fn rehearse_consolidation(agent: &Agent) -> Result<Outcome<Consolidated>> {
    let mut outcome = run(agent, &Job::tidying(&Plan::default()), true)?;
    outcome.warnings.extend(
        agent
            .settings
            .model
            .as_ref()
            .map(|_| Warning::new(WarningKind::Model, "a dry run does not call the model")),
    );
    Ok(outcome)
}

pub(crate) fn apply(agent: &Agent, plan: &Plan) -> Result<Outcome<Consolidated>> {
    let mut outcome = run(agent, &Job::applying(plan), false)?;
    // The plan has taken effect, and a mark that is lost only has its turns offered again.
    match turns::mark_read(agent, plan, &outcome.value.rejected) {
        Ok(count) => outcome.value.turns_read = count,
        Err(error) => outcome.warnings.push(Warning::new(
            WarningKind::Model,
            format!("the turns will be offered again: {}", agent.without_secrets(error)),
        )),
    }
    Ok(outcome)
}

pub(crate) fn rehearse_plan(agent: &Agent, plan: &Plan) -> Result<Outcome<Consolidated>> {
    run(agent, &Job::applying(plan), true)
}

fn run(agent: &Agent, job: &Job<'_>, is_rehearsal: bool) -> Result<Outcome<Consolidated>> {
    let changed = if is_rehearsal { job.rehearse(agent)? } else { job.commit(agent)? };
    Ok(report::of(agent, changed, is_rehearsal))
}

fn consolidate_with_model(agent: &Agent) -> Result<Outcome<Consolidated>> {
    let no_plan = Plan::default();
    let mut session = match ModelSession::new(agent) {
        Ok(session) => session,
        Err(error) => {
            return Ok(run(agent, &Job::tidying(&no_plan), false)?
                .map(|done| Consolidated { failure: Some(error), ..done }));
        }
    };
    // The model is shown memory as the safe steps will leave it.
    let tidied = Job::tidying(&no_plan).rehearse(agent)?.live;
    let asked = session
        .judge_facts(&tidied)
        .and_then(|()| session.extract(&tidied))
        .and_then(|()| session.refresh_states());
    let plan = std::mem::take(&mut session.plan);
    let (changed, unfit) = match Job::tidying(&plan).commit(agent) {
        Err(error) if !plan.operations.is_empty() => {
            (Job::tidying(&no_plan).commit(agent), Some(error.at("the model's plan")))
        }
        changed => (changed, None),
    };
    let (warnings, malformed) = (std::mem::take(&mut session.warnings), session.failure.take());
    let applied = changed.as_ref().ok().filter(|_| unfit.is_none());
    session
        .done
        .judged
        .extend(applied.iter().flat_map(|changed| changed.outcome.value.made.clone()));
    session.record(applied.map(|changed| ids(&changed.live).collect()))?;

    let mut outcome = report::of(agent, changed?, false);
    outcome.warnings.extend(warnings);
    outcome.value.applied.extend(asked.iter().flatten().cloned());
    let failure = asked.err().or(unfit).or(malformed);
    outcome.value.failure = failure.map(|error| agent.without_secrets(error));
    Ok(outcome)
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
            false if self.accepted.is_empty() => OperationKind::Plan,
            false => OperationKind::Accept,
        }
    }

    fn commit(&self, agent: &Agent) -> Result<Changed<AppliedSteps>> {
        transaction::run(agent, self.kind(), |transaction| self.carry_out(transaction))
    }

    fn rehearse(&self, agent: &Agent) -> Result<Changed<AppliedSteps>> {
        transaction::rehearse(agent, self.kind(), |transaction| self.carry_out(transaction))
    }

    fn carry_out(&self, transaction: &mut Transaction<'_>) -> Result<AppliedSteps> {
        let live = transaction.snapshot.live()?;
        let mut done = AppliedSteps { bytes_before: live.bytes(), ..AppliedSteps::default() };
        if self.is_tidying {
            for file in live.topics().filter(|file| file.info.secret_in_name.is_none()) {
                done.steps.extend(tidy::topic(transaction, &file.info.path)?);
            }
            done.steps.extend(tidy::retention(transaction)?);
        }
        let mut proposals = Proposals::read(transaction.snapshot)?;
        let (held, planned): (Vec<_>, Vec<_>) =
            proposals.take(self.accepted)?.into_iter().partition(|it| it.author.is_some());
        let with_reason = |StoredProposal { mut operation, reason, .. }| {
            operation["reason"] = reason.into();
            operation
        };
        let accepted = Plan::new(planned.into_iter().map(with_reason).collect());
        let plan = if self.accepted.is_empty() { self.plan } else { &accepted };
        let before = transaction.live()?;
        let (steps, rejected) = apply::plan(transaction, plan, self.author, &mut proposals)?;
        for proposal in &held {
            done.steps.push(held::carry_out(transaction, proposal)?);
        }
        transaction.reason = "consolidated".to_owned();
        if !steps.is_empty() {
            let known: foldhash::HashSet<String> = ids(&before).collect();
            done.made = ids(&transaction.live()?).filter(|id| !known.contains(id)).collect();
            transaction.reason =
                format!("consolidated, with {} of a plan", counted(steps.len(), "operation"));
        }
        let authors: BTreeSet<&String> = held.iter().flat_map(|it| &it.author).collect();
        if !authors.is_empty() {
            let authors = some_of(&Vec::from_iter(authors), 3);
            transaction.reason =
                format!("accepted {} of {authors}", counted(held.len(), "proposal"));
        }
        done.steps.extend(steps);
        Ok(AppliedSteps {
            rejected,
            pending: proposals.save(transaction)?,
            archive_files: transaction.archived.len(),
            ..done
        })
    }
}

fn ids(live: &FileSet) -> impl Iterator<Item = String> {
    live.files.iter().flat_map(|file| file.facts()).map(|fact| fact.id)
}

/// Notes that a consolidation has run to its end.
fn note_consolidation(agent: &Agent) -> Result<Vec<Warning>> {
    let Some(folder) = agent.folder()? else {
        return Ok(Vec::new());
    };
    let touched = folder
        .open_to_write(LAST_CONSOLIDATION)
        .and_then(|(file, _)| file.set_modified(agent.clock().now().into()));
    touched.map_err(|cause| folder.error("write", LAST_CONSOLIDATION, &cause))?;
    Ok(agent.warnings_of(&folder).collect())
}
