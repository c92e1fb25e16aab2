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
use crate::transaction::{self, OperationKind};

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
        let found = capped::find_live(transaction, &mut RefResolver::of([reference]), reference)?;
        let open_file = transaction.open(&found.path)?;
        let mut wording = wording_at(open_file.document(), found.block);
        let mut block = found.block;
        if wording.stamp.pinned != pinned {
            wording.stamp.pinned = pinned;
            block = open_file.edit(|document| document.reword(block, &wording))?;
        }
        let key =
            open_file.document().gist(block).map(|gist| RemovalKey::in_file(&found.path, gist));
        if !pinned && open_file.document().is_pinned(block) {
            let message = "the line that introduces this fact is pinned, so every recall still gives it; unpin that line";
            transaction.snapshot.warn(Warning::new(WarningKind::LeadIn, message));
        }
        let fact = transaction.facts_at(&found.path, &[block].into())?.remove(0);
        transaction.events.extend(key.filter(|_| pinned).map(|key| (EventKind::Pinned, key)));
        transaction.mark_fresh(fact::identity_of(&fact));
        transaction.reason = format!("{}ned a fact in {}", kind.name(), fact.topic);
        Ok(fact)
    })?;
    let (live, outcome) = (changed.live, changed.outcome);
    Ok(outcome.map(|fact| Pinned { fact: live.find_again(&fact).unwrap_or(fact) }))
}

fn wording_at(document: &Document, block: usize) -> Wording {
    document.blocks()[block].statement().map(|fact| fact.wording.clone()).unwrap_or_default()
}
