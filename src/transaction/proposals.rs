//! The queue of operations that wait for a person: those of a plan that lack proof, and the changes
//! that were held for review.

use chrono::{DateTime, TimeDelta, Utc};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Transaction;
use crate::agent::Agent;
use crate::agent::model_state::PROPOSALS;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{Fact, FileSet, Snapshot};
use crate::text::names;
use crate::text::visible::excerpt;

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

/// An operation that waits for a person.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Proposal {
    /// What [`crate::Memory::accept`] and [`crate::Memory::dismiss`] take.
    pub id: String,
    /// The operation, as a plan spells it; or else a `write`, `forget`, `pin`, `unpin` or `move`.
    pub operation: Value,
    /// The facts that it names.
    pub facts: Vec<Fact>,
    /// Why its author proposed it.
    pub reason: String,
    /// Why it waits.
    pub doubt: String,
    /// For a change that was held, who made it.
    pub author: Option<String>,
    /// When it was proposed.
    pub at: DateTime<Utc>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredProposal {
    id: String,
    pub at: DateTime<Utc>,
    pub operation: Value,
    pub reason: String,
    doubt: String,
    /// Who made the change, unless it is a plan's operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// A dismissed proposal is remembered, so that it is not made again.
    pub(crate) is_dismissed: bool,
}

impl StoredProposal {
    /// Tells whether it was to add a fact under a key that this one has got since.
    fn takes_key_of(&self, fact: &Fact) -> bool {
        let is_same = |name: &str, own: Option<&str>| {
            self.operation[name].as_str().zip(own).is_some_and(|(a, b)| names::same(a, b))
        };
        self.ids().next().is_none()
            && !fact.archived
            && is_same("topic", Some(&fact.topic))
            && is_same("key", fact.key.as_deref())
            && (self.operation["section"].is_null() || is_same("section", fact.section.as_deref()))
    }

    /// Returns the ids of the facts that it needs.
    fn ids(&self) -> impl Iterator<Item = &str> {
        let listed = self.operation["ids"].as_array().into_iter().flatten();
        listed.chain([&self.operation["id"], &self.operation["by"]]).filter_map(Value::as_str)
    }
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
            let texts = ["text", "key", "source"].map(|name| stored.operation[name].as_str());
            let mut texts = texts.into_iter().flatten().chain([stored.reason.as_str()]);
            texts.all(|text| snapshot.agent.guard.scan(text).is_empty())
        };
        let all = before
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .filter(is_clean)
            .collect();
        Ok(Self { before, all })
    }

    /// Keeps an operation for review, and returns its id. One that was dismissed before is refused.
    pub fn add(
        &mut self,
        agent: &Agent,
        operation: Value,
        (reason, doubt): (&str, &str),
        author: Option<String>,
    ) -> Result<String> {
        let id = names::short_id(names::hash_parts([operation.to_string().as_str()]));
        match self.all.iter().find(|known| known.id == id) {
            Some(known) if known.is_dismissed => {
                let message = "nothing was changed: the owner has turned this change down";
                return Err(Error::new(ErrorKind::Conflict, message, "leave it, or ask the owner"));
            }
            Some(_) => return Ok(id),
            None => {}
        }
        // Dismissed ones make way, oldest first.
        match self.all.iter().position(|known| known.is_dismissed) {
            _ if self.all.len() < MOST => {}
            Some(oldest) => _ = self.all.remove(oldest),
            None => {
                let message =
                    format!("nothing was changed: {MOST} proposals wait for the owner already");
                return Err(Error::new(ErrorKind::Limit, message, "ask the owner to review them"));
            }
        }
        let (at, reason, doubt) = (agent.clock().now(), reason.to_owned(), doubt.to_owned());
        self.all.push(StoredProposal {
            id: id.clone(),
            at,
            operation,
            reason,
            doubt,
            author,
            is_dismissed: false,
        });
        Ok(id)
    }

    /// Takes proposals out, for a person to accept.
    pub fn take(&mut self, ids: &[String]) -> Result<Vec<StoredProposal>> {
        let taken = self.named(ids)?.map(|stored| stored.clone()).collect();
        self.all.retain(|stored| !ids.contains(&stored.id));
        Ok(taken)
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

    /// Returns when the oldest will be dropped for its age.
    pub fn first_lapse(&self) -> Option<DateTime<Utc>> {
        self.all
            .iter()
            .map(|stored| stored.at)
            .min()?
            .checked_add_signed(TimeDelta::days(KEPT_DAYS))
    }

    /// Drops the proposals that are old or whose facts have changed, and returns the others that
    /// wait.
    pub(crate) fn waiting(&mut self, snapshot: &Snapshot<'_>, live: &FileSet) -> Vec<Proposal> {
        let files = live.files.iter().filter(|_| !self.all.is_empty());
        let mut facts: HashMap<String, Fact> =
            files.flat_map(|file| file.facts()).map(|fact| (fact.id.clone(), fact)).collect();
        // A command reaches the archive too, which a plan does not.
        let is_elsewhere = |stored: &StoredProposal| stored.ids().any(|id| !facts.contains_key(id));
        if self.all.iter().any(|stored| stored.author.is_some() && is_elsewhere(stored)) {
            for fact in snapshot.archive().files.iter().flat_map(|file| file.facts()) {
                facts.entry(fact.id.clone()).or_insert(fact);
            }
        }
        self.all.retain(|stored| {
            let is_there =
                |id| facts.get(id).is_some_and(|it| !it.archived || stored.author.is_some());
            snapshot.agent.clock().now() - stored.at < TimeDelta::days(KEPT_DAYS)
                && stored.ids().all(is_there)
        });
        let proposal = |stored: &StoredProposal| {
            let named = stored.ids().filter_map(|id| facts.get(id));
            let facts = named
                .chain(facts.values().filter(|fact| stored.takes_key_of(fact)))
                .cloned()
                .collect();
            let StoredProposal { id, operation, reason, doubt, author, at, .. } = stored.clone();
            Proposal { id, operation, facts, reason, doubt, author, at }
        };
        self.all.iter().filter(|stored| !stored.is_dismissed).map(proposal).collect()
    }

    /// Has the transaction save the file if it has changed, and returns how many proposals wait.
    pub fn save(mut self, transaction: &mut Transaction<'_>) -> Result<usize> {
        let waiting = self.waiting(transaction.snapshot, &transaction.live()?).len();
        let lines =
            self.all.iter().map(|stored| serde_json::to_string(stored).unwrap_or_default() + "\n");
        let bytes = lines.collect::<String>().into_bytes();
        if bytes != self.before {
            transaction.erasures.insert(PROPOSALS.to_owned(), (!bytes.is_empty()).then_some(bytes));
        }
        Ok(waiting)
    }
}
