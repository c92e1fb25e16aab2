//! `status` and `check` for agents that have mostly not changed since the last time.

use chrono::NaiveDate;

use super::check::{self, Checked};
use super::recall::{self, Query};
use super::status::{self, Status, Tokens};
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot;
use crate::snapshot::memo::{self, Coverage, DirectoryState, SoftCap};
use crate::store::View;
use crate::text::tokens;

const CHECKED: &str = "checked";

pub(crate) fn status(agent: &Agent, tokens_are: Tokens) -> Result<Outcome<Status>> {
    let mut outcome = own_status(agent, tokens_are)?;
    // Shared facts change on their own, so no memo holds this. Estimates are asked of thousands of
    // agents, each of which would have to weigh all shared facts.
    if tokens_are == Tokens::Counted && !agent.settings.reads.is_empty() {
        let loaded = recall::recall(agent, &Query::new(""))?.value.text;
        outcome.value.recall_tokens = tokens::count(&loaded);
    }
    Ok(outcome)
}

fn own_status(agent: &Agent, tokens_are: Tokens) -> Result<Outcome<Status>> {
    let name = if tokens_are == Tokens::Counted { "status-counted" } else { "status" };
    // What a task loads depends on the day, as facts expire.
    let today = agent.clock().today();
    let known =
        memo::memo::<(NaiveDate, Status, SoftCap)>(agent, name, Coverage::WithoutConversations);
    if let Some((_, known, soft_cap)) = known.filter(|(day, ..)| *day == today) {
        let last_consolidation = agent.folder()?.as_ref().and_then(memo::last_consolidation);
        return Ok(Outcome::new(Status { last_consolidation, ..known }, soft_cap.warnings()));
    }
    let directory_state = directory_state(agent, Coverage::WithoutConversations);
    let outcome = snapshot::read(agent, |snapshot| status::measure(snapshot, tokens_are))?;
    if let Some((directory_state, soft_cap)) =
        directory_state.zip(SoftCap::alone_in(&outcome.warnings))
    {
        memo::keep_memo(agent, name, &directory_state, &(today, &outcome.value, soft_cap));
    }
    Ok(outcome)
}

pub(crate) fn quick_check(agent: &Agent) -> Result<Outcome<Checked>> {
    if let Some(soft_cap) = memo::memo::<SoftCap>(agent, CHECKED, Coverage::WithTurns) {
        let clean = Checked { problems: Vec::new(), fixed: Vec::new() };
        return Ok(Outcome::new(clean, soft_cap.warnings()));
    }
    let directory_state = directory_state(agent, Coverage::WithTurns);
    let outcome = check::check(agent)?;
    let clean = SoftCap::alone_in(&outcome.warnings).filter(|_| outcome.value.problems.is_empty());
    if let Some((directory_state, soft_cap)) = directory_state.zip(clean) {
        memo::keep_memo(agent, CHECKED, &directory_state, &soft_cap);
    }
    Ok(outcome)
}

fn directory_state(agent: &Agent, coverage: Coverage) -> Option<DirectoryState> {
    DirectoryState::take(&View::of(&agent.folder().ok()??).ok()?, coverage)
}
