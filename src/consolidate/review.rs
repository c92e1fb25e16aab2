//! A person's answer to a proposal.

use super::plan::Plan;
use super::plan::checks::Author;
use super::report::Consolidated;
use super::{Job, run};
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot;
use crate::transaction::proposals::{Proposals, Review};
use crate::transaction::{self, OperationKind};

pub(crate) fn review(agent: &Agent) -> Result<Outcome<Review>> {
    snapshot::read(agent, |snapshot| {
        Ok(Review { proposals: Proposals::read(snapshot)?.waiting(snapshot, snapshot.live()?) })
    })
}

pub(crate) fn accept(agent: &Agent, ids: &[String]) -> Result<Outcome<Consolidated>> {
    run(
        agent,
        &Job { is_tidying: false, plan: &Plan::default(), accepted: ids, author: Author::Person },
        false,
    )
}

pub(crate) fn dismiss(agent: &Agent, ids: &[String]) -> Result<Outcome<Review>> {
    let changed = transaction::run(agent, OperationKind::Plan, |transaction| {
        let mut proposals = Proposals::read(transaction.snapshot)?;
        proposals.named(ids)?.for_each(|stored| stored.is_dismissed = true);
        let review =
            Review { proposals: proposals.waiting(transaction.snapshot, &transaction.live()?) };
        proposals.save(transaction).map(|_| review)
    })?;
    Ok(changed.outcome)
}
