//! A person's answer to a suggestion.

use crate::error::WarningKind;
use crate::memory::OperationKind;
use foldhash::HashMap;
use serde_json::{Value, json};

use super::checks::Author;
use super::{Consolidated, Job, Plan, Suggestion, dismissed, suggest};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning};
use crate::memory::{DISMISSED, Draft, Fact, Memory, Seen};

/// A suggestion as a person needs it.
pub(crate) struct Question {
    /// What [`Memory::decide`] takes. It changes when the facts do.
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

impl Memory {
    /// Returns the suggestions for memory as it stands, the most pressing first.
    pub(crate) fn questions(&self) -> Result<Vec<Question>> {
        let outcome = self.read(|snapshot| {
            let (live, dismissed) = (snapshot.live()?, dismissed::read(self));
            let facts = live.files.iter().flat_map(|file| file.facts());
            let facts: HashMap<String, Fact> = facts.map(|fact| (fact.id.clone(), fact)).collect();
            let question = |suggestion: Suggestion| {
                let id = dismissed::id_of(&suggestion);
                let facts = suggestion.ids.iter().filter_map(|id| facts.get(id).cloned()).collect();
                Question { is_dismissed: dismissed.contains(&id), id, suggestion, facts }
            };
            Ok(suggest::all(self, live, false).into_iter().map(question).collect())
        })?;
        Ok(outcome.value)
    }

    /// Acts on a suggestion, unless its facts have changed since it was shown. Returns the archive
    /// files that a hard cap made.
    pub(crate) fn decide(&self, id: &str, decision: &Decision<'_>) -> Result<Outcome<Vec<String>>> {
        let questions = self.questions()?;
        let question = questions.iter().find(|question| question.id == id).ok_or_else(outdated)?;
        let (facts, newest) = (&question.facts, question.facts.last().ok_or_else(outdated)?);
        let reason = format!("the owner's answer to a suggestion ({})", question.suggestion.kind);
        let retire = |fact: &Fact| json!({"op": "retire", "id": fact.id, "reason": reason});
        let outcome = match *decision {
            Decision::Keep(kept) if facts.iter().all(|fact| fact.id != kept) => Err(outdated()),
            // Only a newer fact can be said to supersede another.
            Decision::Keep(kept) => {
                self.apply_as_person(facts.iter().filter(|fact| fact.id != kept).map(|fact| {
                    match kept == newest.id {
                        true => {
                            json!({"op": "supersede", "id": fact.id, "by": kept, "reason": reason})
                        }
                        false => retire(fact),
                    }
                }))
            }
            Decision::Retire => self.apply_as_person(facts.iter().map(retire)),
            Decision::Reword(text) => {
                let Fact { key, until, source, .. } = newest.clone();
                let seen = Seen { until, source: source.clone() };
                let draft = Draft { key, until, source, ..Draft::new(text) };
                return Ok(self.correct(&newest.id, &draft, &seen)?.map(|done| done.archived));
            }
            Decision::Move(topic) => {
                return Ok(self
                    .move_to(&question.suggestion.ids, topic)?
                    .map(|done| done.archived));
            }
            Decision::Dismiss => self.keep_dismissed(|earlier| {
                // The ids of suggestions that are no longer made are let go.
                let all = questions.iter().map(|question| question.id.as_str());
                all.filter(|own| *own == id || earlier(own)).map(|id| format!("{id}\n")).collect()
            }),
        };
        Ok(outcome?.map(|()| Vec::new()))
    }

    /// Has every dismissed suggestion made again.
    pub(crate) fn reconsider(&self) -> Result<Outcome<()>> {
        self.keep_dismissed(|_| String::new())
    }

    /// Applies proposals as [`Self::accept`] does, but takes it as a failure if none is sound.
    pub(crate) fn accept_or_explain(&self, ids: &[String]) -> Result<Outcome<()>> {
        explained(self.accept(ids)?)
    }

    fn keep_dismissed(
        &self,
        lines: impl Fn(&dyn Fn(&str) -> bool) -> String,
    ) -> Result<Outcome<()>> {
        let changed = self.change(OperationKind::Plan, |transaction| {
            let earlier = dismissed::read(self);
            let bytes = lines(&|id| earlier.contains(id)).into_bytes();
            transaction.erasures.insert(DISMISSED.to_owned(), (!bytes.is_empty()).then_some(bytes));
            Ok(())
        })?;
        Ok(changed.outcome)
    }

    fn apply_as_person(&self, operations: impl Iterator<Item = Value>) -> Result<Outcome<()>> {
        let plan = Plan { operations: operations.collect() };
        explained(self.run(&Job { author: Author::Person, ..Job::applying(&plan) }, false)?)
    }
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
