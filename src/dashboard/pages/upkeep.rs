//! The problems that a check finds, and the forms that erase.

use askama::Template;

use super::Tab;
use super::shell::rendered;
use crate::dashboard::link::{Link, Pager};
use crate::dashboard::purge::PURGE;
use crate::dashboard::visit::Visit;
use crate::dashboard::{feedback, spell};
use crate::error::Result;
use crate::memory::{Problem, layout};
use crate::text::visible;

const PAGE: usize = 100;

#[derive(Template)]
#[template(path = "problems.html")]
struct Problems<'a> {
    v: &'a Visit<'a>,
    problems: Vec<Problem>,
    has_secrets: bool,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "erase.html")]
struct Erase<'a> {
    v: &'a Visit<'a>,
}

pub fn problems(visit: &Visit<'_>) -> Result<String> {
    let problems = visit.take(visit.memory.check()?).problems;
    let pager = visit.pager(PAGE, problems.len());
    let has_secrets = problems.iter().any(|problem| problem.kind == "secret");
    Ok(rendered(&Problems { v: visit, problems: pager.take(problems), has_secrets, pager }))
}

pub fn erase(visit: &Visit<'_>) -> Result<String> {
    Ok(rendered(&Erase { v: visit }))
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
