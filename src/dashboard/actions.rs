//! What the forms do. Each action is one call of the library, and the words for its result.

use axum::response::{IntoResponse, Redirect, Response};

use super::feedback::{self, Notice, ReturnedForm};
use super::link::{Fields, Link};
use super::pages::{self, shell};
use super::purge::{PURGE, PurgePreview, amount};
use super::request::AgentRequest;
use crate::agent::Agent;
use crate::commands::correct::ShownParts;
use crate::commands::{self, Action, Draft};
use crate::consolidate::{self, Decision};
use crate::conversation;
use crate::error::{Error, ErrorKind, Outcome, Result, WarningKind};
use crate::snapshot::Fact;
use crate::text::visible::{counted, excerpt, size};

enum Answer {
    /// It is done, and the browser goes on to a page.
    Done(Notice, Link),
    /// The form comes back with what it would do, and why it was refused, if it was.
    PurgePreview(PurgePreview, Option<Error>),
}

/// Runs an action, and leads back to the page that its form was on.
pub(super) fn run(mut request: AgentRequest<'_>, action: &str, form: &Fields) -> Result<Response> {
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
        _ => return Ok(shell::not_found(request.shared)),
    };
    if form.given("destroy").is_some() {
        request.agent = request.agent.destroying_secrets();
    }
    request.returned = Some(match act(&request, form) {
        Ok(Answer::Done(notice, page)) => {
            let page = page.with("notice", request.shared.post(&request.name, notice));
            return Ok(Redirect::to(&page.address()).into_response());
        }
        Ok(Answer::PurgePreview(preview, refusal)) => {
            let returned = match refusal {
                Some(error) => ReturnedForm::refused(&request.agent, action, form, &error),
                None => ReturnedForm::of(&request.agent, action, form),
            };
            ReturnedForm { preview: Some(preview), ..returned }
        }
        Err(error) => ReturnedForm::refused(&request.agent, action, form, &error),
    });
    Ok(pages::show(&request))
}

fn done<T>(
    request: &AgentRequest<'_>,
    outcome: &Outcome<T>,
    text: impl Into<String>,
) -> Result<Answer> {
    Ok(Answer::Done(Notice::of(outcome, text), request.view()))
}

fn required<'f>(form: &'f Fields, name: &str, what: &str) -> Result<&'f str> {
    let missing = || Error::usage(format!("{what} is missing"), "fill it in and try again");
    form.given(name).ok_or_else(missing)
}

fn id(form: &Fields) -> Result<&str> {
    required(form, "id", "the id")
}

/// Reads the fields that a new fact and a corrected one have in common.
fn draft(agent: &Agent, form: &Fields) -> Result<Draft> {
    let until = form.given("until").map(|day| agent.clock().parse_day(day)).transpose();
    Ok(Draft {
        key: form.given("key").map(str::to_owned),
        source: form.given("source").map(str::to_owned),
        until: until.map_err(|error| agent.without_secrets(error))?,
        ..Draft::new(required(form, "text", "the fact's text")?)
    })
}

/// Returns this page as it has to be for a fact to be on it.
fn showing(request: &AgentRequest<'_>, fact: &Fact) -> Link {
    let topic = request.query.given("topic").map_or("", |_| &fact.topic);
    request.view().with("topic", topic).with("show", &fact.id)
}

/// Says that a hard cap made these archive files, if it made any.
fn capped(archived: &[String]) -> Option<String> {
    let text = "The hard cap was reached, so some facts moved to the archive.";
    (!archived.is_empty()).then(|| text.to_owned())
}

fn add(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::write(
        &request.agent,
        &Draft {
            topic: form.given("topic").map(str::to_owned),
            section: form.given("section").map(str::to_owned),
            pin: form.given("pin").is_some(),
            ..draft(&request.agent, form)?
        },
    )?;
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
    let page = showing(request, &written.fact).with("q", "");
    Ok(Answer::Done(Notice::of(&outcome, text).and(capped.chain(similar)), page))
}

fn edit(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let seen = ShownParts {
        until: form.get("seen-until").parse().ok(),
        source: form.given("seen-source").map(str::to_owned),
    };
    let outcome =
        commands::correct(&request.agent, id(form)?, &draft(&request.agent, form)?, &seen)?;
    let notice = Notice::of(&outcome, "Saved.").and(capped(&outcome.value.archived));
    Ok(Answer::Done(notice, showing(request, &outcome.value.fact)))
}

fn pin(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    done(
        request,
        &commands::pin(&request.agent, id(form)?)?,
        "Pinned. The agent gets this fact with every task.",
    )
}

fn unpin(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    done(request, &commands::unpin(&request.agent, id(form)?)?, "Unpinned.")
}

fn move_fact(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome =
        commands::move_to(&request.agent, &[id(form)?], required(form, "topic", "the topic")?)?;
    let topic = outcome.value.moved.first().map_or("", |fact| &fact.topic);
    let notice = Notice::of(&outcome, format!("Moved to {topic}."));
    // The script has an unsaved edit, which goes on in the fact's new place.
    let edited = outcome.value.moved.first().filter(|_| form.given("editing").is_some());
    let page = edited.map_or(request.view(), |fact| showing(request, fact).with("edit", &fact.id));
    Ok(Answer::Done(notice.and(capped(&outcome.value.archived)), page))
}

fn forget(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    done(request, &commands::forget(&request.agent, &[id(form)?])?, "Forgotten.")
}

fn rename_topic(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome =
        commands::rename_topic(&request.agent, id(form)?, required(form, "name", "the new name")?)?;
    let topic = &outcome.value.topic;
    let notice = Notice::of(&outcome, format!("Renamed to {topic}."));
    Ok(Answer::Done(notice, request.view().with("topic", topic)))
}

fn describe_topic(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    done(
        request,
        &commands::describe_topic(&request.agent, id(form)?, form.get("description"))?,
        "Saved.",
    )
}

fn archive_topic(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::archive(&request.agent, id(form)?)?;
    done(
        request,
        &outcome,
        format!("Moved {} to the archive.", counted(outcome.value.moved, "fact")),
    )
}

fn restore_fact(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome =
        commands::move_to(&request.agent, &[id(form)?], required(form, "topic", "the topic")?)?;
    let fact = outcome.value.moved.first();
    let expired = fact.filter(|fact| request.has_expired(fact)).map(|_| {
        "Its last day has passed. Change that date, and the agent is given it again.".to_owned()
    });
    let text = format!("Restored to {}.", fact.map_or("", |fact| &fact.topic));
    let details = expired.into_iter().chain(capped(&outcome.value.archived));
    Ok(Answer::Done(Notice::of(&outcome, text).and(details), request.view()))
}

fn restore_topic(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::restore(&request.agent, id(form)?)?;
    let facts = counted(outcome.value.restored, "fact");
    done(request, &outcome, format!("Restored {facts} to {}.", outcome.value.topic))
}

fn undo(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::undo(&request.agent, Some(id(form)?))?;
    let is_partial = outcome.warnings.iter().any(|warning| warning.kind == WarningKind::Retention);
    let text = if is_partial {
        "The facts are back as they were, but retention is final."
    } else {
        "Undone."
    };
    let notice = Notice { operation: None, ..Notice::of(&outcome, text) };
    Ok(Answer::Done(notice, request.view()))
}

fn consolidate(request: &AgentRequest<'_>, _: &Fields) -> Result<Answer> {
    let outcome = consolidate::consolidate(&request.agent)?;
    let result = &outcome.value;
    let [before, after] = [result.bytes_before, result.bytes_after].map(size);
    let text = match (&result.failure, result.applied.is_empty()) {
        (Some(_), _) => "The safe steps are done, but the model's part is not.".to_owned(),
        (None, true) => "Consolidated. There was nothing to tidy.".to_owned(),
        (None, false) if before == after => format!("Consolidated. Memory stays at {after}."),
        (None, false) => format!("Consolidated, from {before} to {after}."),
    };
    let notice = Notice { is_failure: result.failure.is_some(), ..Notice::of(&outcome, text) };
    let retention = result.applied.iter().filter(|step| step.op == "retention");
    let retention = retention.map(|step| feedback::sentence(&step.reason));
    let retention: Vec<String> = retention.filter(|line| !notice.details.contains(line)).collect();
    let details = result.failure.iter().map(feedback::explain).chain(retention);
    Ok(Answer::Done(notice.and(details), request.view()))
}

fn accept_suggestion(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let (decision, text) = match form.get("how") {
        "keep" => (Decision::Keep(form.get("fact")), "Settled. What gave way is in the archive."),
        "retire" => (Decision::Retire, "Moved to the archive."),
        "reword" => (Decision::Reword(required(form, "text", "the fact's text")?), "Saved."),
        "move" => (Decision::Move(required(form, "topic", "the topic")?), "Moved."),
        _ => return Err(Error::usage("it is not said what to do", "use one of the buttons")),
    };
    let outcome = consolidate::decide(&request.agent, id(form)?, &decision)?;
    Ok(Answer::Done(Notice::of(&outcome, text).and(capped(&outcome.value)), request.view()))
}

fn dismiss_suggestion(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    match consolidate::decide(&request.agent, id(form)?, &Decision::Dismiss) {
        // The person wants it gone, and it is.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let text = "That suggestion is no longer made.".to_owned();
            Ok(Answer::Done(Notice { text, ..Notice::default() }, request.view()))
        }
        outcome => done(request, &outcome?, "Dismissed. It comes back only if these facts change."),
    }
}

fn reconsider(request: &AgentRequest<'_>, _: &Fields) -> Result<Answer> {
    done(request, &consolidate::reconsider(&request.agent)?, "The dismissed suggestions are back.")
}

fn accept_proposal(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    done(
        request,
        &consolidate::accept_or_explain(&request.agent, &[id(form)?.to_owned()])?,
        "Accepted.",
    )
}

fn dismiss_proposal(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    done(request, &consolidate::dismiss(&request.agent, &[id(form)?.to_owned()])?, "Dismissed.")
}

fn set_state(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let revision = required(form, "revision", "the revision")?;
    match conversation::set_state(&request.agent, id(form)?, form.get("text"), Some(revision)) {
        Err(error) if error.kind() == ErrorKind::Conflict => Err(Error::new(
            ErrorKind::Conflict,
            "the state was changed while you were editing, and now reads as shown above",
            "save again to replace that with your text",
        )),
        outcome => done(request, &outcome?, "Saved."),
    }
}

fn fix(request: &AgentRequest<'_>, _: &Fields) -> Result<Answer> {
    let outcome = commands::fix(&request.agent)?;
    let text = format!("Repaired {}.", counted(outcome.value.fixed.len(), "problem"));
    Ok(Answer::Done(Notice { operation: None, ..Notice::of(&outcome, text) }, request.view()))
}

fn clear(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    if form.given("confirm").is_none() {
        return Err(Error::usage("nothing was forgotten", "tick the box to confirm"));
    }
    let outcome = commands::forget_everything(&request.agent)?;
    done(request, &outcome, format!("Forgot {}.", counted(outcome.value.removed.len(), "fact")))
}

fn purge(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let words = required(form, "words", "what to purge")?;
    let preview = PurgePreview::of(&request.agent, request.token(), words)?;
    let is_seen = form.get("previewed") == preview.confirmation;
    if form.given("preview").is_some() || (!is_seen && form.given("confirm").is_none()) {
        return Ok(Answer::PurgePreview(preview, None));
    }
    if !is_seen {
        let message = "nothing was destroyed, since you had not seen this preview";
        let refusal = Error::new(ErrorKind::Conflict, message, "read it, and confirm again");
        return Ok(Answer::PurgePreview(preview, Some(refusal)));
    }
    if !form.get("confirm").trim().eq_ignore_ascii_case(PURGE) {
        let hint = format!("a purge cannot be undone, so type `{PURGE}` to confirm");
        return Ok(Answer::PurgePreview(
            preview,
            Some(Error::usage("nothing was destroyed", hint)),
        ));
    }
    let outcome = commands::purge(&request.agent, words)?;
    let notice = Notice::of(&outcome, format!("Destroyed {}.", amount(&outcome.value)));
    Ok(Answer::Done(Notice { operation: None, ..notice }, request.view()))
}
