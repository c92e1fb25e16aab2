//! The actions on single facts.

use super::{Answer, capped, done, id, required};
use crate::agent::Agent;
use crate::commands::accept_finding::keep_accepted;
use crate::commands::correct::ShownParts;
use crate::commands::{self, Action, Draft};
use crate::dashboard::feedback::Notice;
use crate::dashboard::link::{Fields, Link};
use crate::dashboard::render::{quoted, some_quoted};
use crate::dashboard::request::AgentRequest;
use crate::error::Result;
use crate::guard::Labels;
use crate::snapshot::Fact;
use crate::text::visible::counted;

pub fn add(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let draft = Draft {
        topic: form.given("topic").map(str::to_owned),
        section: form.given("section").map(str::to_owned),
        pin: form.given("pin").is_some(),
        ..draft(&request.agent, form)?
    };
    let outcome = commands::write(&writer(request, form)?, &draft)?;
    let (written, topic) = (&outcome.value, &outcome.value.fact.topic);
    let text = match written.action {
        Action::Added => format!("Added to {topic}."),
        Action::Replaced => format!("Replaced the fact with that label in {topic}."),
        Action::Superseded => format!("Archived, since a later fact in {topic} has that label."),
        Action::Confirmed => format!("That was in {topic} already, so its date is renewed."),
        Action::Proposed => "It waits for review.".to_owned(),
    };
    let replaced = written.replaced.as_ref().map(|old| format!("It read {}.", quoted(old)));
    let similar = written
        .similar
        .first()
        .map(|it| format!("It may repeat or replace {} in {}.", quoted(it), it.topic));
    let details = [Some(quoted(&written.fact)), replaced, capped(&written.archived), similar];
    let page = showing(request, &written.fact).with("q", "").with("source", "");
    Ok(Answer::Done(Notice::of(&outcome, text).and(details.into_iter().flatten()), page))
}

pub fn edit(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let seen = ShownParts {
        until: form.get("seen-until").parse().ok(),
        source: form.given("seen-source").map(str::to_owned),
    };
    let outcome = commands::correct(
        &writer(request, form)?,
        id(form)?,
        &draft(&request.agent, form)?,
        &seen,
    )?;
    let [new, old] = [&outcome.value.fact, &outcome.value.old].map(quoted);
    let replaced = (old != new).then(|| format!("It read {old}."));
    let details = [new].into_iter().chain(replaced).chain(capped(&outcome.value.archived));
    Ok(Answer::Done(
        Notice::of(&outcome, "Saved.").and(details),
        showing(request, &outcome.value.fact),
    ))
}

pub fn pin(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::pin(&request.agent, id(form)?)?;
    let text = match request.has_expired(&outcome.value.fact) {
        true => "Pinned.",
        false => "Pinned. The agent gets this fact with every task.",
    };
    done(request, Notice::of(&outcome, text).and([quoted(&outcome.value.fact)]))
}

pub fn unpin(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::unpin(&request.agent, id(form)?)?;
    done(request, Notice::of(&outcome, "Unpinned.").and([quoted(&outcome.value.fact)]))
}

pub fn move_to(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome =
        commands::move_to(&request.agent, &[id(form)?], required(form, "topic", "the topic")?)?;
    let (moved, archived) = (&outcome.value.moved, &outcome.value.archived);
    let notice =
        Notice::of(&outcome, format!("Moved to {}.", moved.first().map_or("", |fact| &fact.topic)));
    // The script has an unsaved edit, which goes on in the fact's new place.
    let edited = moved.first().filter(|_| form.given("editing").is_some());
    let page = edited.map_or(request.view(), |fact| showing(request, fact).with("edit", &fact.id));
    Ok(Answer::Done(notice.and([some_quoted(moved)].into_iter().chain(capped(archived))), page))
}

pub fn forget(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::forget(&request.agent, &[id(form)?])?;
    done(request, Notice::of(&outcome, "Forgotten.").and([some_quoted(&outcome.value.removed)]))
}

pub fn forget_source(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::forget_source(&request.agent, id(form)?)?;
    let removed = &outcome.value.removed;
    let notice = Notice::of(&outcome, format!("Forgot {}.", counted(removed.len(), "fact")));
    Ok(Answer::Done(notice.and([some_quoted(removed)]), request.view().with("source", "")))
}

pub fn restore(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome =
        commands::move_to(&request.agent, &[id(form)?], required(form, "topic", "the topic")?)?;
    let (moved, archived) = (&outcome.value.moved, &outcome.value.archived);
    let topic = moved.first().map_or("", |fact| &fact.topic);
    let text = match moved.iter().any(|fact| request.has_expired(fact)) {
        true => format!(
            "Restored to {topic}, but the agent is not given it, since its last day has passed. Edit it to change that day."
        ),
        false => format!("Restored to {topic}."),
    };
    done(
        request,
        Notice::of(&outcome, text).and([some_quoted(moved)].into_iter().chain(capped(archived))),
    )
}

/// Returns the agent to write with: one that takes the form's text for harmless, if the owner says so.
fn writer(request: &AgentRequest<'_>, form: &Fields) -> Result<Agent> {
    let headings: Vec<&str> =
        ["topic", "section"].iter().filter_map(|name| form.given(name)).collect();
    let (text, labels) =
        (form.get("text").trim(), Labels { headings: &headings, key: form.given("key") });
    match form.given("harmless").map(|_| request.agent.guard.scan_under(labels, text)) {
        Some(found) if !found.is_empty() => {
            keep_accepted(&request.agent, found.iter().map(|it| it.hash_in(text)).collect())
        }
        _ => Ok(request.agent.clone()),
    }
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
