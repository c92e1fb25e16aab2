//! Size over time, and the changes that made it, each with its undo.

use askama::Template;
use foldhash::HashSet;

use super::Tab;
use super::shell::rendered;
use crate::dashboard::chart::Chart;
use crate::dashboard::diff::Diff;
use crate::dashboard::link::Link;
use crate::dashboard::visit::Visit;
use crate::dashboard::{feedback, spell};
use crate::error::Result;
use crate::memory::Operation;

const PAGE: usize = 25;

#[derive(Template)]
#[template(path = "history.html")]
struct History<'a> {
    v: &'a Visit<'a>,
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

pub fn show(visit: &Visit<'_>) -> Result<String> {
    let (topic, number) = (visit.query.given("topic"), visit.page_number().max(1));
    let end = number.saturating_mul(PAGE);
    let history = visit.take(visit.memory.history(topic, end)?);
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
            (None, None) => feedback::sentence(&operation.reason).trim_end_matches('.').to_owned(),
        };
        Event {
            title,
            is_undone: undone.contains(operation.id.as_str()),
            diffs: operation.changes.iter().map(Diff::of).collect(),
            operation: operation.clone(),
        }
    };
    let caps = &visit.standing.summary.status.caps;
    let cap = if topic.is_some() { caps.topic } else { caps.agent };
    Ok(rendered(&History {
        v: visit,
        chart: Chart::new(&visit.memory.growth(topic)?, cap),
        events: history.operations.iter().skip(end - PAGE).map(event).collect(),
        newer: (number > 1).then(|| visit.view().with("page", number - 1)),
        older: history.more.then(|| visit.view().with("page", number + 1)),
    }))
}

impl Event {
    fn author(&self) -> String {
        match self.operation.actor.as_str() {
            "hand" => "edited by hand".to_owned(),
            "cli" => "through the command line".to_owned(),
            "dashboard" => "through the dashboard".to_owned(),
            actor => format!("through {actor}"),
        }
    }
}
