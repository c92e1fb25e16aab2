//! The history as callers see it.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, TopicName};
use crate::error::{ErrorKind, Outcome, Result};
use crate::snapshot::{self, Fact, Scanner, topics};
use crate::store::history::Entry;
use crate::store::{Patch, layout};
use crate::text::encoding::readable;
use crate::text::{lines, names, phrase};
use crate::transaction::hand_edits;
use crate::transaction::history::{newest_first, redact};

/// A part of the history.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Operations {
    /// The operations, newest first.
    pub operations: Vec<Operation>,
    /// Whether there are older ones than the limit let through.
    pub more: bool,
}

/// One change to memory.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Operation {
    /// What [`crate::Memory::undo`] takes.
    pub id: String,
    /// When it was recorded.
    pub at: DateTime<Utc>,
    /// The command that made it, or `hand-edit`.
    pub kind: String,
    /// The interface that it came through, or `hand`.
    pub actor: String,
    /// Who used that interface: an MCP client's name, or a token's name and id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    /// What it was for.
    pub reason: String,
    /// The operation that it reversed, if it is an undo.
    pub undoes: Option<String>,
    /// What it did to each file.
    pub changes: Vec<Change>,
    /// In the history of one fact, that fact as it was before, unless it is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Fact>,
    /// In the history of one fact, that fact as it was afterwards, unless it went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Fact>,
}

/// The lines that an operation changed in one file, redacted.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The file, relative to the agent's directory.
    pub path: String,
    /// The topic that the file belongs to.
    pub topic: Option<String>,
    /// The lines that went, blank ones aside.
    pub removed: Vec<String>,
    /// The lines that came, blank ones aside.
    pub added: Vec<String>,
}

pub(crate) fn history(
    agent: &Agent,
    topic: Option<&str>,
    words: Option<&str>,
    limit: usize,
) -> Result<Outcome<Operations>> {
    snapshot::read(agent, |snapshot| {
        // A topic that is gone has a history too.
        let topic =
            topic.map(|name| match topics::existing(snapshot, name, &snapshot.topic_names()?) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    TopicName::new(&agent.guard, name).map(|name| name.into_string())
                }
                found => found,
            });
        let topic = topic.transpose()?;
        let is_in_topic = |patch: &Patch, topic: &str| {
            layout::topic_of(&patch.path).is_some_and(|own| names::same(own, topic))
        };
        let is_meant = |entry: &Entry| {
            topic
                .as_ref()
                .is_none_or(|topic| entry.patches.iter().any(|patch| is_in_topic(patch, topic)))
        };
        let mut operations = Vec::new();
        for entry in newest_first(snapshot, hand_edits::pending(snapshot)?)? {
            let Some(entry) = Some(entry?).filter(is_meant) else { continue };
            let operation = Operation::of(&snapshot.scanner, agent, entry);
            operations.extend(match words {
                Some(words) => operation.holding(words),
                None => Some(operation),
            });
            if operations.len() > limit {
                break;
            }
        }
        Ok(Operations::first(limit, operations))
    })
}

impl Operations {
    pub(super) fn first(limit: usize, mut operations: Vec<Operation>) -> Self {
        let more = operations.len() > limit;
        operations.truncate(limit);
        Self { operations, more }
    }
}

impl Operation {
    /// Returns it if it holds all of some words. Where its lines hold some, only
    /// those lines are kept.
    fn holding(mut self, words: &str) -> Option<Self> {
        let words: Vec<String> = words.split_whitespace().map(phrase::folded).collect();
        let caller = self.caller.as_deref().unwrap_or_default();
        let about = phrase::folded(&format!(
            "{} {} {} {caller} {}",
            self.id, self.kind, self.actor, self.reason
        ));
        let holds = |line: &String| {
            let line = phrase::folded(line);
            words.iter().any(|word| line.contains(word))
                && words.iter().all(|word| line.contains(word) || about.contains(word))
        };
        let is_found = |change: &Change| change.removed.iter().chain(&change.added).any(holds);
        if !self.changes.iter().any(is_found) {
            return words.iter().all(|word| about.contains(word)).then_some(self);
        }
        self.changes.retain(is_found);
        // A line that was replaced is shown with the other side.
        for change in self.changes.iter_mut().filter(|it| it.removed.len() * it.added.len() != 1) {
            [&mut change.removed, &mut change.added]
                .into_iter()
                .for_each(|lines| lines.retain(holds));
        }
        Some(self)
    }

    pub(crate) fn of(scanner: &Scanner<'_>, agent: &Agent, mut entry: Entry) -> Self {
        // The guard may have become stricter since the entry was made.
        redact(scanner, &mut entry);
        let shown = |lines: &[String]| -> Vec<String> {
            let lines = lines.iter().filter(|line| !lines::is_blank(line));
            lines.map(|line| readable(lines::content(line)).into_owned()).collect()
        };
        let change = |patch: &Patch| {
            let path = scanner.redact_path(&patch.path);
            Change {
                topic: layout::topic_of(&path).map(str::to_owned),
                path,
                removed: patch.hunks.iter().flat_map(|hunk| shown(&hunk.removed)).collect(),
                added: patch.hunks.iter().flat_map(|hunk| shown(&hunk.added)).collect(),
            }
        };
        let Entry { id, at, kind, actor, caller, reason, undoes, patches } = entry;
        Self {
            id,
            at,
            kind,
            actor,
            caller,
            before: None,
            after: None,
            reason: agent.redact(&reason),
            undoes,
            changes: patches.iter().map(change).collect(),
        }
    }
}
