//! Operations that failed only for want of proof, and wait for a person.

use chrono::{DateTime, TimeDelta, Utc};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Operation, Plan};
use crate::agent::Agent;
use crate::agent::model_state::PROPOSALS;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{Fact, FileSet, Snapshot};
use crate::text::names;
use crate::text::visible::excerpt;
use crate::transaction::Transaction;

/// A weak model must not bury the reviewer, or fill the disk.
const MOST: usize = 200;
const KEPT_DAYS: i64 = 90;

/// The operations that wait for a person.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Review {
    /// Oldest first.
    pub proposals: Vec<Proposal>,
}

/// An operation that code could not prove sound.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Proposal {
    /// What [`crate::Memory::accept`] and [`crate::Memory::dismiss`] take.
    pub id: String,
    /// The operation, as a plan spells it.
    pub operation: Value,
    /// The facts that it names.
    pub facts: Vec<Fact>,
    /// Why its author proposed it.
    pub reason: String,
    /// What code could not prove.
    pub doubt: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredProposal {
    id: String,
    at: DateTime<Utc>,
    operation: Operation,
    reason: String,
    doubt: String,
    /// A dismissed proposal is remembered, so that it is not made again.
    pub(crate) is_dismissed: bool,
}

/// The file of proposals, as it was and as it will be.
pub(crate) struct Proposals {
    before: Vec<u8>,
    all: Vec<StoredProposal>,
}

impl Proposals {
    pub fn read(snapshot: &Snapshot<'_>) -> Result<Self> {
        let before = snapshot.view.read(PROPOSALS)?.unwrap_or_default();
        // The guard may have become stricter since one was made.
        let is_clean = |stored: &StoredProposal| {
            [stored.operation.text().unwrap_or_default(), &stored.reason]
                .iter()
                .all(|text| snapshot.agent.guard.scan(text).is_empty())
        };
        let all = before
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .filter(is_clean)
            .collect();
        Ok(Self { before, all })
    }

    /// Keeps an operation for review, and returns its id unless it was dismissed before.
    pub fn add(
        &mut self,
        agent: &Agent,
        operation: &Operation,
        reason: &str,
        doubt: &str,
    ) -> Option<String> {
        let id = names::short_id(names::hash_parts([serde_json::to_string(operation)
            .unwrap_or_default()
            .as_str()]));
        if let Some(known) = self.all.iter().find(|known| known.id == id) {
            return (!known.is_dismissed).then_some(id);
        }
        let stored = StoredProposal {
            id: id.clone(),
            at: agent.clock().now(),
            operation: operation.clone(),
            reason: reason.to_owned(),
            doubt: doubt.to_owned(),
            is_dismissed: false,
        };
        (self.all.len() < MOST).then(|| self.all.push(stored)).map(|()| id)
    }

    /// Takes proposals out, for a person to accept.
    pub fn take(&mut self, ids: &[String]) -> Result<Plan> {
        let operations = self.named(ids)?.map(|stored| {
            let mut operation = serde_json::json!(stored.operation);
            operation["reason"] = stored.reason.as_str().into();
            operation
        });
        let plan = Plan::new(operations.collect());
        self.all.retain(|stored| !ids.contains(&stored.id));
        Ok(plan)
    }

    pub(crate) fn named(
        &mut self,
        ids: &[String],
    ) -> Result<impl Iterator<Item = &mut StoredProposal>> {
        if let Some(id) = ids
            .iter()
            .find(|id| !self.all.iter().any(|stored| stored.id == **id && !stored.is_dismissed))
        {
            let message = format!("there is no proposal `{}`", excerpt(id, 40));
            return Err(Error::new(
                ErrorKind::NotFound,
                message,
                "`mem consolidate --review` lists them",
            ));
        }
        Ok(self.all.iter_mut().filter(|stored| ids.contains(&stored.id)))
    }

    /// Drops the proposals that are old or whose facts have changed, and returns the others that
    /// wait.
    pub(crate) fn waiting(&mut self, live: &FileSet, now: DateTime<Utc>) -> Vec<Proposal> {
        let files = live.files.iter().filter(|_| !self.all.is_empty());
        let facts: HashMap<String, Fact> =
            files.flat_map(|file| file.facts()).map(|fact| (fact.id.clone(), fact)).collect();
        self.all.retain(|stored| {
            now - stored.at < TimeDelta::days(KEPT_DAYS)
                && stored.operation.ids().iter().all(|id| facts.contains_key(id))
        });
        let proposal = |stored: &StoredProposal| Proposal {
            id: stored.id.clone(),
            operation: serde_json::json!(stored.operation),
            facts: stored.operation.ids().iter().filter_map(|id| facts.get(id).cloned()).collect(),
            reason: stored.reason.clone(),
            doubt: stored.doubt.clone(),
        };
        self.all.iter().filter(|stored| !stored.is_dismissed).map(proposal).collect()
    }

    /// Has the transaction save the file if it has changed, and returns how many proposals wait.
    pub fn save(mut self, transaction: &mut Transaction<'_>) -> Result<usize> {
        let waiting =
            self.waiting(&transaction.live()?, transaction.snapshot.agent.clock().now()).len();
        let lines =
            self.all.iter().map(|stored| serde_json::to_string(stored).unwrap_or_default() + "\n");
        let bytes = lines.collect::<String>().into_bytes();
        if bytes != self.before {
            transaction.erasures.insert(PROPOSALS.to_owned(), (!bytes.is_empty()).then_some(bytes));
        }
        Ok(waiting)
    }
}
