//! The problems that a check finds, and the forms that erase.

use askama::Template;

use super::shell::rendered;
use crate::commands::{self, Doomed, Problem};
use crate::dashboard::link::{Link, Pager};
use crate::dashboard::purge::{self, PURGE};
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::dashboard::{feedback, render};
use crate::error::Result;
use crate::store::layout;
use crate::text::{names, visible};

const PAGE: usize = 100;

#[derive(Template)]
#[template(path = "problems.html")]
struct Problems<'a> {
    v: &'a AgentRequest<'a>,
    problems: Vec<Problem>,
    has_secrets: bool,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "erase.html")]
struct Erase<'a> {
    v: &'a AgentRequest<'a>,
}

pub fn problems(request: &AgentRequest<'_>) -> Result<String> {
    let problems = request.take(commands::check(&request.agent)?).problems;
    let pager = request.pager(PAGE, problems.len());
    let has_secrets = problems.iter().any(|problem| problem.kind == "secret");
    Ok(rendered(&Problems { v: request, problems: pager.take(problems), has_secrets, pager }))
}

pub fn erase(request: &AgentRequest<'_>) -> Result<String> {
    Ok(rendered(&Erase { v: request }))
}

/// Returns what stands for a problem, as long as it reads the same.
pub(in crate::dashboard) fn id_of(problem: &Problem) -> String {
    names::short_id(names::hash_parts([format!("{problem:?}").as_str()]))
}

/// Names the file that something is in, for someone who does not know mem's own files.
fn place(item: &Doomed) -> String {
    let agent =
        item.path.split_once(": ").map(|(agent, _)| format!("{agent}: ")).unwrap_or_default();
    match item.kind {
        "history" => format!("{agent}Earlier wordings in the history"),
        "proposal" => format!("{agent}Proposals"),
        _ => item.path.clone(),
    }
}

impl Problems<'_> {
    /// Returns the page on which a problem can be seen or settled, with the words for its link.
    fn remedy(&self, problem: &Problem) -> Option<(Link, &'static str)> {
        let topic = layout::topic_of(&problem.path);
        match (problem.kind, topic) {
            ("hard-cap", _) => Some((self.v.to(Tab::Consolidation), "Consolidate")),
            ("pinned-cap", _) => Some((self.v.to(Tab::Facts), "See the facts")),
            ("secret" | "conflict", Some(_)) if layout::is_archived(&problem.path) => {
                Some((self.v.to(Tab::Archive), "See the archive"))
            }
            ("secret" | "conflict", Some(topic)) => {
                Some((self.v.to(Tab::Facts).with("topic", topic), "See the topic"))
            }
            _ => None,
        }
    }
}
