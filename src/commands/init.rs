//! Creating an agent.

use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::transaction::{self, OperationKind};

pub(crate) fn init(agent: &Agent) -> Result<Outcome<()>> {
    let changed = transaction::run(agent, OperationKind::Init, |transaction| {
        transaction.reason = "created the index".to_owned();
        Ok(())
    })?;
    Ok(changed.outcome)
}
