//! Moving a topic's facts to the archive.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::capped;
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::ArchiveReason;
use crate::text::visible::counted;
use crate::transaction::archive::{Cut, apply, next_path};
use crate::transaction::{self, OperationKind};

/// The result of archiving a topic.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Archived {
    /// The topic.
    pub topic: String,
    /// How many facts a recall no longer finds, those that a cap had archived included.
    pub moved: usize,
    /// The archive file that holds them, if any moved.
    pub archived: Vec<String>,
}

pub(crate) fn archive(agent: &Agent, topic: &str) -> Result<Outcome<Archived>> {
    let changed = transaction::run(agent, OperationKind::Archive, |transaction| {
        let topic = transaction.existing_topic(topic)?;
        let (path, link) = (transaction.snapshot.live_path(&topic), next_path(transaction, &topic));
        let scanner = &transaction.snapshot.scanner;
        let open_file = transaction.open(&path)?;
        let facts = open_file.document().facts().map(|(at, _)| at);
        let (pinned, others): (BTreeSet<usize>, BTreeSet<usize>) = facts
            .partition(|at| open_file.document().is_pinned(*at) || open_file.is_tied(scanner, *at));
        let moved = match Cut::to_stub(open_file, &pinned, &link)? {
            Some(cut) if others.iter().any(|at| cut.gone.contains(at)) => {
                apply(transaction, &path, cut, ArchiveReason::Manual)?
            }
            _ => 0,
        };
        let moved = moved + capped::put_away(transaction, &topic)?;
        transaction.reason = format!("archived {} of {topic}", counted(moved, "fact"));
        Ok(Archived { topic, moved, archived: transaction.archived.clone() })
    })?;
    Ok(changed.outcome)
}
