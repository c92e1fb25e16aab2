//! The actions on whole topics.

use super::{Answer, done, id, required};
use crate::commands;
use crate::dashboard::data::contents;
use crate::dashboard::feedback::Notice;
use crate::dashboard::link::Fields;
use crate::dashboard::request::AgentRequest;
use crate::error::Result;
use crate::text::visible::{counted, excerpt};

pub fn rename(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let old = id(form)?;
    let outcome =
        commands::rename_topic(&request.agent, old, required(form, "name", "the new name")?)?;
    let topic = &outcome.value.topic;
    let notice =
        Notice::of(&outcome, format!("Renamed to {topic}.")).and([format!("It was {old}.")]);
    Ok(Answer::Done(notice, request.view().with("topic", topic)))
}

pub fn describe(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let (topic, text) = (id(form)?, form.get("description"));
    let (topics, _) = contents::contents(&request.agent, Some(topic))?.value;
    let old = topics.into_iter().find(|it| it.name == topic).and_then(|it| it.description);
    let outcome = commands::describe_topic(&request.agent, topic, text)?;
    let old = old.map(|old| format!("The description of {topic} read “{}”.", excerpt(&old, 120)));
    let new = form.given("description").map(|text| format!("“{}”", excerpt(text, 120)));
    done(request, Notice::of(&outcome, "Saved.").and(new.into_iter().chain(old)))
}

pub fn archive(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let topic = id(form)?;
    let outcome = commands::archive(&request.agent, topic)?;
    let facts = counted(outcome.value.moved, "fact");
    done(request, Notice::of(&outcome, format!("Moved {facts} of {topic} to the archive.")))
}

pub fn restore(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::restore(&request.agent, id(form)?)?;
    let (facts, topic) = (counted(outcome.value.restored, "fact"), &outcome.value.topic);
    let (_, live) = contents::contents(&request.agent, Some(topic))?.value;
    let expired = live.iter().filter(|fact| request.has_expired(fact)).count();
    let expired = (expired > 0).then(|| {
        format!("The agent is not given {} whose last day has passed.", counted(expired, "fact"))
    });
    done(request, Notice::of(&outcome, format!("Restored {facts} to {topic}.")).and(expired))
}
