//! The pages. Each file gathers what its template in `templates/` shows.

mod archive;
mod consolidation;
mod context;
mod conversations;
mod facts;
mod history;
pub(super) mod overview;
pub(super) mod shell;
mod upkeep;

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;

use self::shell::{Shell, rendered};
use super::feedback;
use super::link::Link;
use super::spell;
use super::visit::Visit;
use crate::memory::{Scope as Coverage, Summary};

/// One of an agent's pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tab {
    Facts,
    Context,
    Consolidation,
    Conversations,
    History,
    Archive,
    Problems,
    Erase,
}

impl Tab {
    const ALL: [Self; 8] = [
        Self::Facts,
        Self::Context,
        Self::Consolidation,
        Self::Conversations,
        Self::History,
        Self::Archive,
        Self::Problems,
        Self::Erase,
    ];

    pub fn named(slug: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tab| tab.slug() == slug)
    }

    pub fn slug(self) -> &'static str {
        self.names().0
    }

    fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Facts => ("facts", "Facts"),
            Self::Context => ("context", "What the agent sees"),
            Self::Consolidation => ("consolidation", "Consolidation"),
            Self::Conversations => ("conversations", "Conversations"),
            Self::History => ("history", "History"),
            Self::Archive => ("archive", "Archive"),
            Self::Problems => ("problems", "Problems"),
            Self::Erase => ("erase", "Erase"),
        }
    }

    /// Returns the files whose changes show on this page.
    pub fn coverage(self) -> Coverage {
        match self {
            Self::Context | Self::Conversations | Self::Problems => Coverage::WithTurns,
            _ => Coverage::WithoutConversations,
        }
    }
}

/// What is around each of an agent's pages: its name, its figures and its tabs.
#[derive(Template)]
#[template(path = "agent.html")]
struct Agent<'a> {
    v: &'a Visit<'a>,
    summary: &'a Summary,
    /// Each tab, with its address and how many things on it wait for a person.
    tabs: Vec<(Tab, Link, usize)>,
    warnings: Vec<String>,
    content: String,
}

/// Renders the page that a visit is to.
pub(super) fn show(visit: &Visit<'_>) -> Response {
    let content = match visit.tab {
        Tab::Facts => facts::show(visit),
        Tab::Context => context::show(visit),
        Tab::Consolidation => consolidation::show(visit),
        Tab::Conversations => conversations::show(visit),
        Tab::History => history::show(visit),
        Tab::Archive => archive::show(visit),
        Tab::Problems => upkeep::problems(visit),
        Tab::Erase => upkeep::erase(visit),
    };
    let (summary, mut warnings) = (&visit.standing.summary, visit.warnings());
    // A page that fails keeps its tabs, since another of them may mend the cause.
    let failed = content.as_ref().err().inspect(|error| warnings.push(feedback::explain(error)));
    let status =
        visit.returned.as_ref().map(|form| form.status).or(failed.map(feedback::status_of));
    let waiting = |tab| match tab {
        Tab::Consolidation => visit.standing.pending,
        Tab::Problems => summary.problems,
        _ => 0,
    };
    let tabs = Tab::ALL.into_iter().filter(|tab| *tab != Tab::Erase || visit.may_change());
    let agent = Agent {
        v: visit,
        summary,
        tabs: tabs.map(|tab| (tab, visit.to(tab), waiting(tab))).collect(),
        warnings,
        content: content.unwrap_or_default(),
    };
    let shell = Shell {
        title: format!("{} · {}", visit.tab.label(), visit.title()),
        here: Some(visit.here()),
        version: visit.version,
        notice: visit.notice().map(|notice| (notice, visit.view().join("undo"))),
        ..Shell::around(visit.site, rendered(&agent))
    };
    shell.respond(status.unwrap_or(StatusCode::OK))
}
