//! Holding a change for a person's review, in place of making it.
//!
//! What is judged is the change's effect on the facts, after the command has made it in memory. So no
//! command and no way of editing a file can get round this.

use serde_json::{Value, json};

use super::policy::OperationKind;
use super::proposals::Proposals;
use super::{OpenFile, Transaction};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::changes::{self, FactChange};
use crate::snapshot::shared::{self, pinned_key};
use crate::snapshot::{Fact, FileFacts, Scanner};
use crate::store::layout;
use crate::text::visible::some_of;

/// What decides whether a change waits.
#[derive(Default)]
pub(crate) struct Rules {
    applies: bool,
    /// The keys of the pinned facts that the agent reads from others.
    shared_keys: Vec<String>,
}

impl Rules {
    /// Call this before taking the agent's lock, since it takes those of other agents.
    pub fn of(agent: &Agent, kind: OperationKind) -> Self {
        let applies = (agent.is_model || agent.only_proposes) && kind.is_reviewed();
        Self { applies, shared_keys: if applies { shared::pinned_keys(agent) } else { Vec::new() } }
    }

    /// Returns why some changes have to wait, if they do.
    fn reason(&self, agent: &Agent, changes: &[FactChange]) -> Option<&'static str> {
        let hides_shared = |fact: &Fact| {
            fact.key
                .as_ref()
                .is_some_and(|key| self.shared_keys.contains(&pinned_key(&fact.topic, key)))
        };
        match changes {
            [] => None,
            _ if agent.only_proposes => Some("it was given as a proposal"),
            _ if changes.iter().flat_map(|it| &it.before).any(|it| it.is_owners) => {
                Some("it changes a fact that a person pinned")
            }
            _ if changes.iter().flat_map(|it| &it.after).any(hides_shared) => {
                Some("it would take the place of a shared fact that is pinned")
            }
            _ => {
                agent.settings.reviews_all.then_some("the owner reviews each of a model's changes")
            }
        }
    }
}

/// Returns why a host's own edit of a file needs a person's consent, if it does.
pub(crate) fn reason_for_edit(
    agent: &Agent,
    path: &str,
    [old, new]: [&str; 2],
) -> Option<&'static str> {
    let (scanner, rules) =
        (Scanner::new(agent), Rules::of(&agent.clone().for_model(), OperationKind::ToolEdit));
    let [before, after] = [old, new].map(|text| facts_in(&scanner, path, text));
    rules.reason(agent, &without_renewals(changes::between(before, after, false)))
}

/// Replaces a transaction's changes with proposals, if they have to wait.
pub(super) fn hold(transaction: &mut Transaction<'_>, rules: &Rules) -> Result<()> {
    if !rules.applies {
        return Ok(());
    }
    let (snapshot, agent) = (transaction.snapshot, transaction.snapshot.agent);
    let before = transaction.changed().flat_map(|file| facts_before(&snapshot.scanner, file));
    let after = transaction.changed().filter(|file| layout::topic_of(&file.path).is_some());
    let after = after.filter_map(|file| file.file_facts(&snapshot.scanner));
    let after = after.flat_map(|file| Vec::from_iter(file.facts()));
    let is_deliberate = transaction.kind == OperationKind::Write;
    let changes =
        without_renewals(changes::between(before.collect(), after.collect(), is_deliberate));
    let Some(reason) = rules.reason(agent, &changes) else { return Ok(()) };
    let operations = changes
        .iter()
        .map(operation)
        .collect::<Option<Vec<_>>>()
        .filter(|all| !all.iter().all(Value::is_null))
        .ok_or_else(|| {
            let message =
                format!("nothing was changed: {reason}, and such a change cannot be proposed");
            Error::new(
                ErrorKind::Conflict,
                message,
                "change only the words of facts, or ask the owner",
            )
        })?;
    *transaction = transaction.cleared();
    let mut proposals = Proposals::read(snapshot)?;
    let author =
        agent.caller.as_ref().map_or(agent.actor.clone(), |it| format!("{}:{it}", agent.actor));
    for operation in operations.into_iter().filter(|operation| !operation.is_null()) {
        transaction.proposed.push(proposals.add(
            agent,
            operation,
            ("", reason),
            Some(author.clone()),
        )?);
    }
    let message = format!(
        "nothing has changed yet: {reason}, so it waits for review as proposal {}; until then memory holds as it was",
        some_of(&transaction.proposed, 5)
    );
    snapshot.warn_verbatim(Warning::new(WarningKind::Proposed, message));
    proposals.save(transaction).map(drop)
}

fn facts_in(scanner: &Scanner<'_>, path: &str, text: &str) -> Vec<Fact> {
    let file =
        layout::topic_of(path).map(|_| FileFacts::of_text(scanner, (path, 0), text.to_owned()));
    file.iter().flat_map(FileFacts::facts).collect()
}

fn facts_before(scanner: &Scanner<'_>, file: &OpenFile) -> Vec<Fact> {
    match (file.known(), &file.before) {
        (Some(known), _) => known.facts().collect(),
        (None, Some(before)) => facts_in(scanner, &file.path, &before.text),
        (None, None) => Vec::new(),
    }
}

/// Stating a fact again changes nothing that needs a review.
fn without_renewals(mut changes: Vec<FactChange>) -> Vec<FactChange> {
    changes.retain(|change| !change.is_renewal());
    changes
}

/// Returns the command that makes a change, if one does.
fn operation(change: &FactChange) -> Option<Value> {
    let write = |new: &Fact| {
        let Fact { text, topic, section, key, source, pinned, until, .. } = new;
        json!({"op": "write", "text": text, "topic": topic, "section": section, "key": key, "source": source, "pin": pinned, "until": until})
    };
    let (old, new) = match (&change.before, &change.after) {
        (Some(old), None) => return Some(json!({"op": "forget", "id": old.id})),
        (None, Some(new)) if new.lead_in.is_none() => return Some(write(new)),
        (Some(old), Some(new)) => (old, new),
        _ => return None,
    };
    let is_same_words = (&old.text, &old.key, old.until, &old.source)
        == (&new.text, &new.key, new.until, &new.source);
    match () {
        () if old.section != new.section || old.done != new.done => None,
        () if old.topic != new.topic => {
            is_same_words.then(|| json!({"op": "move", "id": old.id, "topic": new.topic}))
        }
        () if !is_same_words => {
            let mut write = write(new);
            write["id"] = old.id.as_str().into();
            Some(write)
        }
        () if old.pinned != new.pinned => {
            Some(json!({"op": if new.pinned { "pin" } else { "unpin" }, "id": old.id}))
        }
        // It follows from the change to its lead-in.
        () if old.lead_in.is_some() && new.lead_in.is_some() => Some(Value::Null),
        () => None,
    }
}
