//! A person's answer to a suggestion.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::plan::Plan;
use super::plan::checks::Author;
use super::report::Consolidated;
use super::suggest::{self, Suggestion, dismissed};
use super::{Job, review, run};
use crate::agent::Agent;
use crate::agent::model_state::DISMISSED;
use crate::commands::correct::ShownParts;
use crate::commands::{self, Draft};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot;
use crate::snapshot::Fact;
use crate::text::relative;
use crate::transaction::{self, OperationKind};

/// A suggestion as a person needs it.
pub(crate) struct Question {
    /// What [`decide`] takes. It changes when the facts do.
    pub id: String,
    pub suggestion: Suggestion,
    /// The facts that it concerns, oldest first.
    pub facts: Vec<Fact>,
    pub is_dismissed: bool,
}

/// What to do about a suggestion.
pub(crate) enum Decision<'a> {
    /// Archives all its facts but the one with this id.
    Keep(&'a str),
    /// Archives all its facts.
    Retire,
    /// Gives its fact another text.
    Reword(&'a str),
    /// Moves its facts to a topic.
    Move(&'a str),
    Dismiss,
}

/// Returns the suggestions for memory as it stands, the most pressing first.
pub(crate) fn questions(agent: &Agent) -> Result<Vec<Question>> {
    let outcome = snapshot::read(agent, |snapshot| {
        let (live, dismissed) = (snapshot.live()?, dismissed::read(agent));
        let facts = live.files.iter().flat_map(|file| file.facts());
        let facts: HashMap<String, Fact> = facts.map(|fact| (fact.id.clone(), fact)).collect();
        let question = |suggestion: Suggestion| {
            let id = dismissed::id_of(&suggestion);
            let facts = suggestion.ids.iter().filter_map(|id| facts.get(id).cloned()).collect();
            Question { is_dismissed: dismissed.contains(&id), id, suggestion, facts }
        };
        Ok(suggest::all(agent, live, false).into_iter().map(question).collect())
    })?;
    Ok(outcome.value)
}

/// What a decision was about.
pub(crate) struct Decided {
    /// The suggestion's facts, as they were.
    pub facts: Vec<Fact>,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

/// Acts on a suggestion, unless its facts have changed since it was shown.
pub(crate) fn decide(agent: &Agent, id: &str, decision: &Decision<'_>) -> Result<Outcome<Decided>> {
    let questions = questions(agent)?;
    let question = questions.iter().find(|question| question.id == id).ok_or_else(outdated)?;
    let (facts, newest) = (&question.facts, question.facts.last().ok_or_else(outdated)?);
    let reason = format!("the owner's answer to a suggestion ({})", question.suggestion.kind);
    let retire = |fact: &Fact| json!({"op": "retire", "id": fact.id, "reason": reason});
    let decided = |archived| Decided { facts: facts.clone(), archived };
    let outcome = match *decision {
        Decision::Keep(kept) if facts.iter().all(|fact| fact.id != kept) => Err(outdated()),
        // Only a newer fact can be said to supersede another.
        Decision::Keep(kept) => apply_as_person(
            agent,
            facts.iter().filter(|fact| fact.id != kept).map(|fact| match kept == newest.id {
                true => {
                    json!({"op": "supersede", "id": fact.id, "by": kept, "reason": reason})
                }
                false => retire(fact),
            }),
        ),
        Decision::Retire => apply_as_person(agent, facts.iter().map(retire)),
        Decision::Reword(text) if text.trim() == newest.text => {
            let days = newest.date.map(|date| relative::note(text, date)).unwrap_or_default();
            let message = format!("nothing was saved, since the wording is as it was{days}");
            Err(Error::usage(message, "change it, or dismiss the suggestion"))
        }
        Decision::Reword(text) => {
            let Fact { key, until, source, .. } = newest.clone();
            let seen = ShownParts { until, source: source.clone() };
            let draft = Draft { key, until, source, ..Draft::new(text) };
            return Ok(commands::correct(agent, &newest.id, &draft, &seen)?
                .map(|done| decided(done.archived)));
        }
        Decision::Move(topic) => {
            return Ok(commands::move_to(agent, &question.suggestion.ids, topic)?
                .map(|done| decided(done.archived)));
        }
        Decision::Dismiss => keep_dismissed(agent, |earlier| {
            // The ids of suggestions that are no longer made are let go.
            let all = questions.iter().map(|question| question.id.as_str());
            all.filter(|own| *own == id || earlier(own)).map(|id| format!("{id}\n")).collect()
        }),
    };
    Ok(outcome?.map(|()| decided(Vec::new())))
}

/// Archives a fact as outdated by a later one.
pub(crate) fn settle(agent: &Agent, id: &str, by: &str) -> Result<Outcome<()>> {
    let operation =
        json!({"op": "supersede", "id": id, "by": by, "reason": "the owner found it outdated"});
    apply_as_person(agent, [operation].into_iter())
}

/// Has every dismissed suggestion made again.
pub(crate) fn reconsider(agent: &Agent) -> Result<Outcome<()>> {
    keep_dismissed(agent, |_| String::new())
}

/// Applies proposals as [`super::accept`] does, but takes it as a failure if none is sound.
pub(crate) fn accept_or_explain(agent: &Agent, ids: &[String]) -> Result<Outcome<()>> {
    explained(review::accept(agent, ids)?)
}

fn keep_dismissed(
    agent: &Agent,
    lines: impl Fn(&dyn Fn(&str) -> bool) -> String,
) -> Result<Outcome<()>> {
    let changed = transaction::run(agent, OperationKind::Plan, |transaction| {
        let earlier = dismissed::read(agent);
        let bytes = lines(&|id| earlier.contains(id)).into_bytes();
        transaction.erasures.insert(DISMISSED.to_owned(), (!bytes.is_empty()).then_some(bytes));
        Ok(())
    })?;
    Ok(changed.outcome)
}

fn apply_as_person(agent: &Agent, operations: impl Iterator<Item = Value>) -> Result<Outcome<()>> {
    let plan = Plan::new(operations.collect());
    explained(run(agent, &Job { author: Author::Person, ..Job::applying(&plan) }, false)?)
}

/// Turns what the checks rejected into an error or, beside a part that was done, into warnings.
fn explained(mut outcome: Outcome<Consolidated>) -> Result<Outcome<()>> {
    let Consolidated { applied, rejected, .. } = &outcome.value;
    if let Some(rejection) = rejected.first().filter(|_| applied.is_empty()) {
        let message = format!("nothing was changed, since {}", rejection.reason);
        return Err(Error::new(ErrorKind::Conflict, message, "change that fact itself first"));
    }
    let left = rejected.iter().map(|rejection| format!("left as it is: {}", rejection.reason));
    outcome.warnings.extend(left.map(|message| Warning::new(WarningKind::Rejected, message)));
    Ok(outcome.map(drop))
}

fn outdated() -> Error {
    Error::new(
        ErrorKind::NotFound,
        "that suggestion no longer holds, since its facts have changed",
        "look at the suggestions as they are now",
    )
}
