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
use crate::search::{Neighbours, Place};
use crate::snapshot::changes::{self, FactChange};
use crate::snapshot::shared::{self, pinned_key};
use crate::snapshot::updates::Updates;
use crate::snapshot::{Fact, FileFacts, Scanner};
use crate::store::layout;
use crate::text::lines;
use crate::text::visible::some_of;

const ALL_ARE_REVIEWED: &str = "the owner reviews each of a model's changes";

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
                Some("the change touches a fact that a person pinned")
            }
            _ if changes.iter().flat_map(|it| &it.after).any(hides_shared) => {
                Some("it would take the place of a shared fact that is pinned")
            }
            _ => agent.settings.reviews_all.then_some(ALL_ARE_REVIEWED),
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
    let reason = match rules.reason(agent, &changes) {
        Some(reason) => reason,
        None if outdates_a_pin(transaction, &changes)? => {
            "it would outdate a fact that a person pinned"
        }
        None if changes.is_empty()
            && agent.settings.reviews_all
            && changes_other_text(transaction) =>
        {
            return Err(not_proposable(ALL_ARE_REVIEWED));
        }
        None => return Ok(()),
    };
    let operations = changes
        .iter()
        .map(operation)
        .collect::<Option<Vec<_>>>()
        .filter(|all| !all.iter().all(Value::is_null))
        .ok_or_else(|| not_proposable(reason))?;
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
        "nothing has changed yet: {reason}, so it waits for review as proposal{} {}; until then memory holds as it was",
        if transaction.proposed.len() == 1 { "" } else { "s" },
        some_of(&transaction.proposed, 5)
    );
    snapshot.warn_verbatim(Warning::new(WarningKind::Proposed, message));
    proposals.save(transaction).map(drop)
}

fn not_proposable(reason: &str) -> Error {
    let message = format!("nothing was changed: {reason}, and such a change cannot be proposed");
    Error::new(
        ErrorKind::Conflict,
        message,
        "add, reword or remove plain list items only, or ask the owner",
    )
}

/// Tells whether a new wording has the key of a fact that a person pinned, or would be served as its
/// update.
fn outdates_a_pin(transaction: &mut Transaction<'_>, changes: &[FactChange]) -> Result<bool> {
    let is_reworded = |it: &&FactChange| {
        it.before.as_ref().map(|old| (&old.text, &old.key))
            != it.after.as_ref().map(|new| (&new.text, &new.key))
    };
    let new: Vec<&Fact> = changes.iter().filter(is_reworded).flat_map(|it| &it.after).collect();
    let live = transaction.live()?;
    let files: Vec<&FileFacts> = live.files.iter().map(|file| &**file).collect();
    let pins = files.iter().enumerate().flat_map(|(term_table, file)| {
        file.info
            .pinned
            .iter()
            .filter(|at| file.row(**at).is_owners)
            .map(move |&fact| Place { term_table, fact })
    });
    let fact_at = |place: Place| files[place.term_table].fact(place.fact);
    let is_new = |place: Place| new.iter().any(|it| it.id == fact_at(place).id);
    let pins: Vec<Place> = pins.filter(|place| !is_new(*place)).collect();
    if new.is_empty() || pins.is_empty() {
        return Ok(false);
    }
    let term_tables = live.term_tables();
    let today = transaction.snapshot.agent.clock().today();
    let updates = Updates::new(&files, Neighbours::only_of(&term_tables, &pins), today);
    let key =
        |fact: &Fact| Some((pinned_key(&fact.topic, fact.key.as_ref()?), fact.section.clone()));
    Ok(pins.into_iter().any(|pin| {
        key(&fact_at(pin)).is_some_and(|own| new.iter().any(|it| key(it).as_ref() == Some(&own)))
            || updates.of(pin).is_some_and(|update| update.replaces && is_new(update.place))
    }))
}

/// Tells whether the memory tool has edited what is no fact, such as a description, which is served too.
fn changes_other_text(transaction: &Transaction<'_>) -> bool {
    let words = |text: &str| {
        Vec::from_iter(
            text.lines().map(lines::unstamped).map(str::trim).filter(|it| !it.is_empty()),
        )
        .concat()
    };
    matches!(transaction.kind, OperationKind::ToolCreate | OperationKind::ToolEdit)
        && transaction.changed().any(|file| {
            words(file.document().source()) != words(file.before.as_ref().map_or("", |it| &it.text))
        })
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
        (None, Some(new)) if new.done.is_some() => return None,
        // A write makes no list, so each item says what its lead-in did.
        (None, Some(new)) if new.introduces && new.text.ends_with(':') => return Some(Value::Null),
        (None, Some(new)) => {
            let text = new
                .lead_in
                .as_ref()
                .map_or(new.text.clone(), |it| format!("{} {}", it.replace('\n', " "), new.text));
            return Some(write(&Fact { text, ..new.clone() }));
        }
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
