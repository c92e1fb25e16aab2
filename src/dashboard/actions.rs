//! What the forms do. Each action is one call of the library, and the words for its result.

use crate::error::WarningKind;
use axum::response::{IntoResponse, Redirect, Response};

use super::feedback::{self, Notice, Returned};
use super::link::{Fields, Link};
use super::pages::{self, shell};
use super::purge::{PURGE, Preview, amount};
use super::visit::Visit;
use crate::consolidate::Decision;
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::memory::{Action, Draft, Fact, Memory, Seen};
use crate::text::visible::{counted, excerpt, size};

enum Answer {
    /// It is done, and the browser goes on to a page.
    Done(Notice, Link),
    /// The form comes back with what it would do, and why it was refused, if it was.
    Preview(Preview, Option<Error>),
}

/// Runs an action, and leads back to the page that its form was on.
pub(super) fn run(mut visit: Visit<'_>, action: &str, form: &Fields) -> Result<Response> {
    let act = match action {
        "add" => add,
        "edit" => edit,
        "pin" => pin,
        "unpin" => unpin,
        "move" => move_fact,
        "forget" => forget,
        "rename" => rename_topic,
        "describe" => describe_topic,
        "archive" => archive_topic,
        "restore" => restore_fact,
        "restore-topic" => restore_topic,
        "undo" => undo,
        "consolidate" => consolidate,
        "accept" => accept_suggestion,
        "dismiss" => dismiss_suggestion,
        "reconsider" => reconsider,
        "accept-proposal" => accept_proposal,
        "dismiss-proposal" => dismiss_proposal,
        "state" => set_state,
        "fix" => fix,
        "clear" => clear,
        "purge" => purge,
        _ => return Ok(shell::not_found(visit.site)),
    };
    if form.given("destroy").is_some() {
        visit.memory = visit.memory.destroying_secrets();
    }
    visit.returned = Some(match act(&visit, form) {
        Ok(Answer::Done(notice, page)) => {
            let page = page.with("notice", visit.site.post(&visit.name, notice));
            return Ok(Redirect::to(&page.address()).into_response());
        }
        Ok(Answer::Preview(preview, refusal)) => {
            let returned = match refusal {
                Some(error) => Returned::refused(&visit.memory, action, form, &error),
                None => Returned::of(&visit.memory, action, form),
            };
            Returned { preview: Some(preview), ..returned }
        }
        Err(error) => Returned::refused(&visit.memory, action, form, &error),
    });
    Ok(pages::show(&visit))
}

fn done<T>(visit: &Visit<'_>, outcome: &Outcome<T>, text: impl Into<String>) -> Result<Answer> {
    Ok(Answer::Done(Notice::of(outcome, text), visit.view()))
}

fn required<'f>(form: &'f Fields, name: &str, what: &str) -> Result<&'f str> {
    let missing = || Error::usage(format!("{what} is missing"), "fill it in and try again");
    form.given(name).ok_or_else(missing)
}

fn id(form: &Fields) -> Result<&str> {
    required(form, "id", "the id")
}

/// Reads the fields that a new fact and a corrected one have in common.
fn draft(memory: &Memory, form: &Fields) -> Result<Draft> {
    let until = form.given("until").map(|day| memory.clock().parse_day(day)).transpose();
    Ok(Draft {
        key: form.given("key").map(str::to_owned),
        source: form.given("source").map(str::to_owned),
        until: until.map_err(|error| memory.without_secrets(error))?,
        ..Draft::new(required(form, "text", "the fact's text")?)
    })
}

/// Returns this page as it has to be for a fact to be on it.
fn showing(visit: &Visit<'_>, fact: &Fact) -> Link {
    let topic = visit.query.given("topic").map_or("", |_| &fact.topic);
    visit.view().with("topic", topic).with("show", &fact.id)
}

/// Says that a hard cap made these archive files, if it made any.
fn capped(archived: &[String]) -> Option<String> {
    let text = "The hard cap was reached, so older facts moved to the archive.";
    (!archived.is_empty()).then(|| text.to_owned())
}

fn add(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.write(&Draft {
        topic: form.given("topic").map(str::to_owned),
        section: form.given("section").map(str::to_owned),
        pin: form.given("pin").is_some(),
        ..draft(&visit.memory, form)?
    })?;
    let (written, topic) = (&outcome.value, &outcome.value.fact.topic);
    let text = match written.action {
        Action::Added => format!("Added to {topic}."),
        Action::Replaced => format!("Replaced the fact with that label in {topic}."),
        Action::Superseded => format!("Archived, since a later fact in {topic} has that label."),
        Action::Confirmed => format!("That was in {topic} already, so its date is renewed."),
    };
    let replaced =
        written.replaced.as_ref().map(|old| format!("It read “{}”.", excerpt(&old.text, 80)));
    let capped = replaced.into_iter().chain(capped(&written.archived));
    let similar = written.similar.first().map(|fact| {
        format!("It may repeat or replace “{}” in {}.", excerpt(&fact.text, 80), fact.topic)
    });
    let page = showing(visit, &written.fact).with("q", "");
    Ok(Answer::Done(Notice::of(&outcome, text).and(capped.chain(similar)), page))
}

fn edit(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let seen = Seen {
        until: form.get("seen-until").parse().ok(),
        source: form.given("seen-source").map(str::to_owned),
    };
    let outcome = visit.memory.correct(id(form)?, &draft(&visit.memory, form)?, &seen)?;
    let notice = Notice::of(&outcome, "Saved.").and(capped(&outcome.value.archived));
    Ok(Answer::Done(notice, showing(visit, &outcome.value.fact)))
}

fn pin(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.pin(id(form)?)?, "Pinned. The agent gets this fact with every task.")
}

fn unpin(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.unpin(id(form)?)?, "Unpinned.")
}

fn move_fact(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.move_to(&[id(form)?], required(form, "topic", "the topic")?)?;
    let topic = outcome.value.moved.first().map_or("", |fact| &fact.topic);
    let notice = Notice::of(&outcome, format!("Moved to {topic}."));
    // The script has an unsaved edit, which goes on in the fact's new place.
    let edited = outcome.value.moved.first().filter(|_| form.given("editing").is_some());
    let page = edited.map_or(visit.view(), |fact| showing(visit, fact).with("edit", &fact.id));
    Ok(Answer::Done(notice.and(capped(&outcome.value.archived)), page))
}

fn forget(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.forget(&[id(form)?])?, "Forgotten.")
}

fn rename_topic(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.rename_topic(id(form)?, required(form, "name", "the new name")?)?;
    let topic = &outcome.value.topic;
    let notice = Notice::of(&outcome, format!("Renamed to {topic}."));
    Ok(Answer::Done(notice, visit.view().with("topic", topic)))
}

fn describe_topic(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.describe_topic(id(form)?, form.get("description"))?, "Saved.")
}

fn archive_topic(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.archive(id(form)?)?;
    done(visit, &outcome, format!("Moved {} to the archive.", counted(outcome.value.moved, "fact")))
}

fn restore_fact(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.move_to(&[id(form)?], required(form, "topic", "the topic")?)?;
    let fact = outcome.value.moved.first();
    let expired = fact.filter(|fact| visit.has_expired(fact)).map(|_| {
        "Its last day has passed. Change that date, and the agent is given it again.".to_owned()
    });
    let text = format!("Restored to {}.", fact.map_or("", |fact| &fact.topic));
    let details = expired.into_iter().chain(capped(&outcome.value.archived));
    Ok(Answer::Done(Notice::of(&outcome, text).and(details), visit.view()))
}

fn restore_topic(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.restore(id(form)?)?;
    let facts = counted(outcome.value.restored, "fact");
    done(visit, &outcome, format!("Restored {facts} to {}.", outcome.value.topic))
}

fn undo(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let outcome = visit.memory.undo(Some(id(form)?))?;
    let is_partial = outcome.warnings.iter().any(|warning| warning.kind == WarningKind::Retention);
    let text = if is_partial {
        "The facts are back as they were, but retention is final."
    } else {
        "Undone."
    };
    let notice = Notice { operation: None, ..Notice::of(&outcome, text) };
    Ok(Answer::Done(notice, visit.view()))
}

fn consolidate(visit: &Visit<'_>, _: &Fields) -> Result<Answer> {
    let outcome = visit.memory.consolidate()?;
    let result = &outcome.value;
    let [before, after] = [result.bytes_before, result.bytes_after].map(size);
    let text = match (&result.failure, result.applied.is_empty()) {
        (Some(_), _) => "The safe steps are done, but the model's part is not.".to_owned(),
        (None, true) => "Consolidated. There was nothing to tidy.".to_owned(),
        (None, false) if before == after => format!("Consolidated. Memory stays at {after}."),
        (None, false) => format!("Consolidated, from {before} to {after}."),
    };
    let notice = Notice { is_failure: result.failure.is_some(), ..Notice::of(&outcome, text) };
    let retention = result
        .applied
        .iter()
        .filter(|step| step.op == "retention");
    let retention = retention.map(|step| feedback::sentence(&step.reason));
    let retention: Vec<String> = retention.filter(|line| !notice.details.contains(line)).collect();
    let details = result.failure.iter().map(feedback::explain).chain(retention);
    Ok(Answer::Done(notice.and(details), visit.view()))
}

fn accept_suggestion(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let (decision, text) = match form.get("how") {
        "keep" => (Decision::Keep(form.get("fact")), "Settled. What gave way is in the archive."),
        "retire" => (Decision::Retire, "Moved to the archive."),
        "reword" => (Decision::Reword(required(form, "text", "the fact's text")?), "Saved."),
        "move" => (Decision::Move(required(form, "topic", "the topic")?), "Moved."),
        _ => return Err(Error::usage("it is not said what to do", "use one of the buttons")),
    };
    let outcome = visit.memory.decide(id(form)?, &decision)?;
    Ok(Answer::Done(Notice::of(&outcome, text).and(capped(&outcome.value)), visit.view()))
}

fn dismiss_suggestion(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    match visit.memory.decide(id(form)?, &Decision::Dismiss) {
        // The person wants it gone, and it is.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let text = "That suggestion is no longer made.".to_owned();
            Ok(Answer::Done(Notice { text, ..Notice::default() }, visit.view()))
        }
        outcome => done(visit, &outcome?, "Dismissed. It comes back only if these facts change."),
    }
}

fn reconsider(visit: &Visit<'_>, _: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.reconsider()?, "The dismissed suggestions are back.")
}

fn accept_proposal(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.accept_or_explain(&[id(form)?.to_owned()])?, "Accepted.")
}

fn dismiss_proposal(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    done(visit, &visit.memory.dismiss(&[id(form)?.to_owned()])?, "Dismissed.")
}

fn set_state(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let revision = required(form, "revision", "the revision")?;
    match visit.memory.set_state(id(form)?, form.get("text"), Some(revision)) {
        Err(error) if error.kind() == ErrorKind::Conflict => Err(Error::new(
            ErrorKind::Conflict,
            "the state was changed while you were editing, and now reads as shown above",
            "save again to replace that with your text",
        )),
        outcome => done(visit, &outcome?, "Saved."),
    }
}

fn fix(visit: &Visit<'_>, _: &Fields) -> Result<Answer> {
    let outcome = visit.memory.fix()?;
    let text = format!("Repaired {}.", counted(outcome.value.fixed.len(), "problem"));
    Ok(Answer::Done(Notice { operation: None, ..Notice::of(&outcome, text) }, visit.view()))
}

fn clear(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    if form.given("confirm").is_none() {
        return Err(Error::usage("nothing was forgotten", "tick the box to confirm"));
    }
    let outcome = visit.memory.forget_everything()?;
    done(visit, &outcome, format!("Forgot {}.", counted(outcome.value.removed.len(), "fact")))
}

fn purge(visit: &Visit<'_>, form: &Fields) -> Result<Answer> {
    let words = required(form, "words", "what to purge")?;
    let preview = Preview::of(visit, words)?;
    let is_seen = form.get("previewed") == preview.seal;
    if form.given("preview").is_some() || (!is_seen && form.given("confirm").is_none()) {
        return Ok(Answer::Preview(preview, None));
    }
    if !is_seen {
        let message = "nothing was destroyed, since you had not seen this preview";
        let refusal = Error::new(ErrorKind::Conflict, message, "read it, and confirm again");
        return Ok(Answer::Preview(preview, Some(refusal)));
    }
    if !form.get("confirm").trim().eq_ignore_ascii_case(PURGE) {
        let hint = format!("a purge cannot be undone, so type `{PURGE}` to confirm");
        return Ok(Answer::Preview(preview, Some(Error::usage("nothing was destroyed", hint))));
    }
    let outcome = visit.memory.purge(words)?;
    let notice = Notice::of(&outcome, format!("Destroyed {}.", amount(&outcome.value)));
    Ok(Answer::Done(Notice { operation: None, ..notice }, visit.view()))
}
