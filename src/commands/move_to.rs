//! Moving facts to another topic.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::selection::{find_all, listed, section_named, take_out};
use crate::agent::{Agent, TopicName};
use crate::document::{Addition, Revision};
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::snapshot::{Fact, fact};
use crate::text::visible::{archived_line, counted};
use crate::transaction::{self, OperationKind, Transaction};

/// The result of moving facts.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Moved {
    /// The facts in their new topic, with their new ids.
    pub moved: Vec<Fact>,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

impl Moved {
    /// Says what was moved.
    pub fn text(&self) -> String {
        listed("moved", &self.moved) + &archived_line(&self.archived)
    }
}

pub(crate) fn move_to(
    agent: &Agent,
    references: &[impl AsRef<str>],
    topic: &str,
) -> Result<Outcome<Moved>> {
    let changed = transaction::run(agent, OperationKind::Move, |transaction| {
        move_in(transaction, references, topic)
    })?;
    let archived = changed.archived.iter().map(|file| file.info.path.clone()).collect();
    let file_set = changed
        .live
        .with(changed.archived.iter().map(|file| (file.info.path.as_str(), Some(file.clone()))));
    Ok(changed.outcome.map(|moved| {
        let found = file_set.find_all_again(&moved).into_iter().zip(moved);
        Moved { moved: found.map(|(found, fact)| found.unwrap_or(fact)).collect(), archived }
    }))
}

pub(crate) fn move_in(
    transaction: &mut Transaction<'_>,
    references: &[impl AsRef<str>],
    topic: &str,
) -> Result<Vec<Fact>> {
    let topic = transaction.topic_named(topic)?;
    let target = transaction.snapshot.live_path(&topic);
    let mut moved = Vec::new();
    let (here, elsewhere): (Vec<_>, Vec<_>) =
        find_all(transaction, references)?.into_iter().partition(|(path, _)| *path == target);
    for (path, blocks) in here {
        moved.extend(transaction.facts_at(&path, &blocks)?);
    }
    if !elsewhere.is_empty() {
        moved.extend(transfer(transaction, elsewhere, &topic)?);
    }
    transaction.reason = format!("moved {} to {topic}", counted(moved.len(), "fact"));
    Ok(moved)
}

/// Moves facts, given by file and block, to a topic, and returns them as they stand there.
pub(crate) fn transfer(
    transaction: &mut Transaction<'_>,
    sources: Vec<(String, BTreeSet<usize>)>,
    topic: &TopicName,
) -> Result<Vec<Fact>> {
    let mut incoming_facts = Vec::new();
    for (path, blocks) in sources {
        let blocks = transaction.open(&path)?.document().with_introduced(blocks);
        incoming_facts.extend(cut(transaction, &path, blocks)?.into_values());
    }
    paste(transaction, incoming_facts, topic)
}

/// Takes facts out of a file, and returns them by the blocks that they had.
pub(crate) fn cut(
    transaction: &mut Transaction<'_>,
    path: &str,
    blocks: BTreeSet<usize>,
) -> Result<BTreeMap<usize, Addition>> {
    let facts = transaction.facts_at(path, &blocks)?;
    let open_file = transaction.open(path)?;
    let from = open_file.document();
    let mut additions = from.additions(blocks.iter().copied(), |at, addition| {
        addition.lines = Some(from.lines_of(at).to_owned());
        // The day in the file's name stays behind.
        addition.wording.stamp.date =
            addition.wording.stamp.date.or(open_file.dating.date_of(from, at));
    });
    // A heading may hold a suspect value, which must not be copied.
    additions.values_mut().zip(facts).for_each(|(own, fact)| own.section = fact.section);
    let gone = from.departing(blocks);
    take_out(transaction, path, &gone)?;
    Ok(additions)
}

/// Adds facts that were [`cut`] to a topic, and returns them as they stand there.
pub(crate) fn paste(
    transaction: &mut Transaction<'_>,
    incoming_facts: Vec<Addition>,
    topic: &TopicName,
) -> Result<Vec<Fact>> {
    let open_file = transaction.open_topic(topic)?;
    let (mut revision, mut spots) = (Revision::of(open_file.document()), Vec::new());
    for mut incoming in incoming_facts {
        incoming.section =
            incoming.section.map(|name| section_named(&revision, &name)).transpose()?;
        let key = incoming.wording.key.as_ref().filter(|_| !incoming.wording.text.is_empty());
        if let Some(key) = key.filter(|_| revision.has_key_of(open_file.document(), &incoming)) {
            let message = format!("{} has a fact with the key `{key}` already", open_file.path);
            let hint = "forget or update one of the two first";
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }
        spots.push(revision.add(incoming));
    }
    let (placement, path) =
        (open_file.revise(revision).map_err(|(_, error)| error)?, open_file.path.clone());
    let moved = transaction
        .facts_at(&path, &spots.into_iter().map(|spot| placement.block_of(spot)).collect())?;
    moved.iter().for_each(|fact| transaction.mark_fresh(fact::identity_of(fact)));
    Ok(moved)
}
