//! Pinning and unpinning a fact.

use schemars::JsonSchema;
use serde::Serialize;

use super::capped;
use crate::agent::Agent;
use crate::document::{Document, Wording};
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::removals::{EventKind, RemovalKey};
use crate::snapshot::{Fact, fact};
use crate::transaction::reference::RefResolver;
use crate::transaction::{self, OperationKind, Transaction};

/// The result of pinning or unpinning.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pinned {
    /// The fact as it now stands.
    pub fact: Fact,
}

pub(crate) fn pin(agent: &Agent, reference: &str) -> Result<Outcome<Pinned>> {
    set_pin(agent, reference, true)
}

pub(crate) fn unpin(agent: &Agent, reference: &str) -> Result<Outcome<Pinned>> {
    set_pin(agent, reference, false)
}

fn set_pin(agent: &Agent, reference: &str, pinned: bool) -> Result<Outcome<Pinned>> {
    let kind = if pinned { OperationKind::Pin } else { OperationKind::Unpin };
    let changed = transaction::run(agent, kind, |transaction| {
        let fact = change_pin(transaction, reference, pinned)?;
        transaction.reason = format!("{}ned a fact in {}", kind.name(), fact.topic);
        Ok(fact)
    })?;
    let (live, outcome) = (changed.live, changed.outcome);
    Ok(outcome.map(|fact| Pinned { fact: live.find_again(&fact).unwrap_or(fact) }))
}

pub(crate) fn change_pin(
    transaction: &mut Transaction<'_>,
    reference: &str,
    pinned: bool,
) -> Result<Fact> {
    let snapshot = transaction.snapshot;
    let found = capped::find_live(transaction, &mut RefResolver::of([reference]), reference)?;
    let open_file = transaction.open(&found.path)?;
    let old = wording_at(open_file.document(), found.block);
    let (mut wording, mut block) = (old.clone(), found.block);
    wording.stamp.set_pin(pinned, snapshot.agent.is_model);
    if wording != old {
        block = open_file.edit(|document| document.reword(block, &wording))?;
    }
    let key = open_file.document().gist(block).map(|gist| RemovalKey::in_file(&found.path, gist));
    if !pinned && open_file.document().is_pinned(block) {
        let message = "the line that introduces this fact is pinned, so every recall still gives it; unpin that line";
        snapshot.warn(Warning::new(WarningKind::LeadIn, message));
    }
    let fact = transaction.facts_at(&found.path, &[block].into())?.remove(0);
    if pinned && fact.until.is_some_and(|until| until < snapshot.agent.clock().today()) {
        let message = "its until date is past, so recall leaves this fact out, pinned or not";
        snapshot.warn(Warning::new(WarningKind::Expired, message));
    }
    transaction.events.extend(key.filter(|_| pinned).map(|key| (EventKind::Pinned, key)));
    transaction.mark_fresh(fact::identity_of(&fact));
    Ok(fact)
}

fn wording_at(document: &Document, block: usize) -> Wording {
    document.blocks()[block].statement().map(|fact| fact.wording.clone()).unwrap_or_default()
}
