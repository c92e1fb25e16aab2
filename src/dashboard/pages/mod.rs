//! The pages. Each file gathers what its template in `templates/` shows.

mod archive;
mod consolidation;
mod context;
mod conversations;
mod editor;
mod facts;
mod history;
pub mod overview;
pub mod problems;
pub mod shell;

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;

use self::shell::{Shell, rendered};
use super::data::Summary;
use super::link::Link;
use super::request::AgentRequest;
use super::tab::Tab;
use super::{feedback, render};

/// What is around each of an agent's pages: its name, its figures and its tabs.
#[derive(Template)]
#[template(path = "agent.html")]
struct AgentFrame<'a> {
    v: &'a AgentRequest<'a>,
    summary: &'a Summary,
    /// Each tab, with its address and how many things on it wait for a person.
    tabs: Vec<(Tab, Link, usize)>,
    warnings: Vec<String>,
    content: String,
}

/// Renders the page that a visit is to.
pub(super) fn show(request: &AgentRequest<'_>) -> Response {
    let content = match request.tab {
        Tab::Facts => facts::show(request),
        Tab::Context => context::show(request),
        Tab::Consolidation => consolidation::show(request),
        Tab::Conversations => conversations::show(request),
        Tab::History => history::show(request),
        Tab::Archive => archive::show(request),
        Tab::Problems => problems::problems(request),
        Tab::Erase => problems::erase(request),
    };
    let (summary, mut warnings) = (&request.figures.summary, request.warnings());
    // A page that fails keeps its tabs, since another of them may fix the cause.
    let failed = content.as_ref().err().inspect(|error| warnings.push(feedback::explain(error)));
    let status =
        request.returned.as_ref().map(|form| form.status).or(failed.map(feedback::status_of));
    let waiting = |tab| match tab {
        Tab::Consolidation => request.figures.pending,
        Tab::Problems => summary.problems,
        _ => 0,
    };
    let tabs = Tab::ALL.into_iter().filter(|tab| *tab != Tab::Erase || request.may_change());
    let frame = AgentFrame {
        v: request,
        summary,
        tabs: tabs.map(|tab| (tab, request.to(tab), waiting(tab))).collect(),
        warnings,
        content: content.unwrap_or_default(),
    };
    let shell = Shell {
        title: format!("{} · {}", request.tab.label(), request.title()),
        here: Some(request.here()),
        version: request.version,
        notice: request.notice().map(|notice| (notice, request.view().join("undo"))),
        ..Shell::around(request.shared, rendered(&frame))
    };
    shell.respond(status.unwrap_or(StatusCode::OK))
}
