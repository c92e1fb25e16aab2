//! Forgetting facts, a topic or everything.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::capped;
use super::selection::{find_all, listed, take_out};
use crate::agent::Agent;
use crate::document::{Body, Form};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot::Fact;
use crate::store::INDEX;
use crate::store::layout::CONVERSATIONS;
use crate::text::names;
use crate::text::visible::{counted, some_of};
use crate::transaction::{self, OperationKind, Transaction};

/// The result of forgetting.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    /// The facts as they were.
    pub removed: Vec<Fact>,
}

impl Forgotten {
    /// Says what was removed.
    pub fn text(&self) -> String {
        listed("forgot", &self.removed)
    }
}

pub(crate) fn forget(agent: &Agent, references: &[impl AsRef<str>]) -> Result<Outcome<Forgotten>> {
    forgetting(agent, |transaction| remove(transaction, references))
}

pub(crate) fn remove(
    transaction: &mut Transaction<'_>,
    references: &[impl AsRef<str>],
) -> Result<Vec<Fact>> {
    let mut removed = Vec::new();
    for (path, blocks) in find_all(transaction, references)? {
        refuse_to_strand(transaction, &path, &blocks)?;
        removed.extend(transaction.facts_at(&path, &blocks)?);
        take_out(transaction, &path, &blocks)?;
    }
    capped::forget_hidden(transaction, &removed)?;
    Ok(removed)
}

pub(crate) fn forget_source(agent: &Agent, source: &str) -> Result<Outcome<Forgotten>> {
    forgetting(agent, |transaction| {
        let snapshot = transaction.snapshot;
        let (mut ids, mut sources) = (Vec::new(), BTreeSet::new());
        for file in snapshot.live_files()?.into_iter().chain(snapshot.archived_files()?) {
            for at in (0..file.facts.info.facts).filter(|at| file.facts.row(*at).source.is_some()) {
                let fact = file.fact(at)?;
                ids.extend(fact.is_from(source).then_some(fact.id));
                sources.extend(fact.source);
            }
        }
        if ids.is_empty() {
            let near = names::nearest(source, sources.iter().map(String::as_str));
            let hint = near
                .map_or("`mem show` lists facts with their sources".to_owned(), |near| {
                    format!("did you mean `{near}`?")
                });
            return Err(Error::new(ErrorKind::NotFound, "no fact has that source", hint));
        }
        remove(transaction, &ids)
    })
}

pub(crate) fn forget_topic(agent: &Agent, topic: &str) -> Result<Outcome<Forgotten>> {
    forgetting(agent, |transaction| {
        let topic = transaction.existing_topic(topic)?;
        let mut removed = empty(transaction, &transaction.snapshot.live_path(&topic))?;
        for file in transaction.snapshot.capped_files(&topic) {
            removed.extend(empty(transaction, &file.info.path)?);
        }
        if !transaction.archives_of(&topic).is_empty() {
            let message = format!(
                "{topic} still has facts in the archive; `mem recall --archived -t {topic}` lists them"
            );
            transaction.snapshot.warn(Warning::new(WarningKind::ArchiveRemains, message));
        }
        Ok(removed)
    })
}

pub(crate) fn forget_everything(agent: &Agent) -> Result<Outcome<Forgotten>> {
    forgetting(agent, |transaction| {
        let snapshot = transaction.snapshot;
        let mut removed = Vec::new();
        for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
            match empty(transaction, &file.info.path) {
                Err(error) if error.kind() == ErrorKind::Secret => snapshot.warn_of_skipped(&error),
                facts => removed.extend(facts?),
            }
        }
        snapshot.warn_of_instructions()?;
        let message = format!(
            "transcripts and states remain in {CONVERSATIONS}/, and the history keeps these facts for undo; `mem purge` destroys text"
        );
        snapshot.warn(Warning::new(WarningKind::TranscriptsRemain, message));
        Ok(removed)
    })
}

fn forgetting(
    agent: &Agent,
    remove: impl Fn(&mut Transaction<'_>) -> Result<Vec<Fact>>,
) -> Result<Outcome<Forgotten>> {
    let changed = transaction::run(agent, OperationKind::Forget, |transaction| {
        let removed = remove(transaction)?;
        transaction.reason = format!("forgot {}", described(&removed));
        Ok(Forgotten { removed })
    })?;
    let is_held = !changed.outcome.proposed.is_empty();
    Ok(changed.outcome.map(|it| if is_held { Forgotten { removed: Vec::new() } } else { it }))
}

/// Refuses to remove a lead-in without which its facts would say something else. One that is a
/// statement by itself may go, with a warning.
fn refuse_to_strand(
    transaction: &mut Transaction<'_>,
    path: &str,
    gone: &BTreeSet<usize>,
) -> Result<()> {
    for at in gone {
        let document = transaction.open(path)?.document();
        let stranded: BTreeSet<usize> =
            document.introduced_by(*at).filter(|at| !gone.contains(at)).collect();
        if stranded.is_empty() {
            continue;
        }
        let block = &document.blocks()[*at];
        let is_statement = block
            .statement()
            .is_some_and(|fact| fact.form == Form::Paragraph && !fact.wording.is_label());
        let message = format!(
            "{path}:{}: this line introduces {}",
            block.line,
            counted(stranded.len(), "more fact")
        );
        if !is_statement {
            let ids: Vec<String> =
                transaction.facts_at(path, &stranded)?.into_iter().map(|fact| fact.id).collect();
            let hint = format!(
                "forget those with it ({}), or change its words with `mem update`",
                some_of(&ids, 30).replace(',', "")
            );
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("{message}, which would mean something else without it"),
                hint,
            ));
        }
        transaction.snapshot.warn(Warning::new(
            WarningKind::LeadIn,
            format!("{message}, which now stand without it"),
        ));
    }
    Ok(())
}

/// Deletes a file and returns its facts. Of the index, only the facts go.
fn empty(transaction: &mut Transaction<'_>, path: &str) -> Result<Vec<Fact>> {
    let blocks =
        transaction.open(path)?.document().find(|body| matches!(body, Body::Fact(_))).collect();
    let facts = transaction.facts_at(path, &blocks)?;
    match path {
        INDEX => take_out(transaction, path, &blocks)?,
        _ => transaction.open(path)?.set(None),
    }
    Ok(facts)
}

fn described(facts: &[Fact]) -> String {
    let topics: BTreeSet<&str> = facts.iter().map(|fact| fact.topic.as_str()).collect();
    let topics = some_of(&topics.into_iter().collect::<Vec<_>>(), 3);
    if facts.is_empty() {
        "a topic with no facts".to_owned()
    } else {
        format!("{} in {topics}", counted(facts.len(), "fact"))
    }
}
