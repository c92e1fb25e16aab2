//! Size over time, and the changes that made it, each with its undo.

use askama::Template;
use foldhash::HashSet;

use super::shell::rendered;
use crate::commands::{self, Operation};
use crate::dashboard::chart::Chart;
use crate::dashboard::data::growth;
use crate::dashboard::diff::Diff;
use crate::dashboard::link::Link;
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::dashboard::{feedback, render};
use crate::error::Result;

const PAGE: usize = 25;

#[derive(Template)]
#[template(path = "history.html")]
struct History<'a> {
    v: &'a AgentRequest<'a>,
    chart: Option<Chart>,
    events: Vec<Event>,
    newer: Option<Link>,
    older: Option<Link>,
}

struct Event {
    operation: Operation,
    title: String,
    is_undone: bool,
    diffs: Vec<Diff>,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let (topic, number) = (request.query.given("topic"), request.page_number().max(1));
    let end = number.saturating_mul(PAGE);
    let (fact, words) = (request.query.given("fact"), request.query.given("q"));
    let history = request.take(match fact {
        Some(id) => commands::history_of(&request.agent, id, end)?,
        None => commands::history(&request.agent, topic, words, end)?,
    });
    let is_whole = fact.or(words).is_none();
    // An undo that was itself undone no longer counts.
    let mut undone: HashSet<&str> = HashSet::default();
    for operation in &history.operations {
        let holds = !undone.contains(operation.id.as_str());
        undone.extend(operation.undoes.as_deref().filter(|_| holds));
    }
    let event = |operation: &Operation| {
        let reversed =
            history.operations.iter().find(|other| operation.undoes.as_ref() == Some(&other.id));
        let title = match (reversed, &operation.undoes) {
            (Some(reversed), _) if reversed.undoes.is_some() => "Undid an undo".to_owned(),
            (Some(reversed), _) => format!("Undid: {}", reversed.reason),
            (None, Some(_)) => "Undid an earlier change".to_owned(),
            (None, None) if fact.is_some() => what_happened(operation).to_owned(),
            (None, None) => feedback::sentence(&operation.reason).trim_end_matches('.').to_owned(),
        };
        Event {
            title,
            is_undone: undone.contains(operation.id.as_str()),
            diffs: operation.changes.iter().map(Diff::of).collect(),
            operation: operation.clone(),
        }
    };
    let caps = &request.figures.summary.status.caps;
    let cap = if topic.is_some() { caps.topic } else { caps.agent };
    Ok(rendered(&History {
        v: request,
        chart: if is_whole {
            Chart::new(&growth::growth(&request.agent, topic)?, cap)
        } else {
            None
        },
        events: history.operations.iter().skip(end - PAGE).map(event).collect(),
        newer: (number > 1).then(|| request.view().with("page", number - 1)),
        older: history.more.then(|| request.view().with("page", number + 1)),
    }))
}

/// Says what an operation did to the one fact whose history it is in.
fn what_happened(operation: &Operation) -> &'static str {
    match (&operation.before, &operation.after) {
        (None, _) => "Written",
        (_, None) => "Removed",
        (Some(old), Some(new)) => match () {
            () if (&old.text, &old.key) != (&new.text, &new.key) => "Reworded",
            () if old.archived != new.archived && new.archived => "Archived",
            () if old.archived != new.archived => "Restored",
            () if (&old.topic, &old.section) != (&new.topic, &new.section) => "Moved",
            () if old.pinned != new.pinned && new.pinned => "Pinned",
            () if old.pinned != new.pinned => "Unpinned",
            () if (&old.source, old.until, old.done) == (&new.source, new.until, new.done) => {
                "Stated again"
            }
            () => "Changed",
        },
    }
}

impl Event {
    fn author(&self) -> String {
        render::author(&self.operation.actor, self.operation.caller.as_deref())
    }
}
