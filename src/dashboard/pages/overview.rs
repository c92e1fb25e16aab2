//! The list of agents, each with its status.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use askama::Template;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use rayon::prelude::*;

use super::shell::{self, Shell, rendered};
use crate::dashboard::link::{Fields, Link, Pager};
use crate::dashboard::scope::Scope;
use crate::dashboard::shared::{CachedSummary, SharedState};
use crate::dashboard::tab::Tab;
use crate::dashboard::{feedback, render};
use crate::error::Result;
use crate::store::{AgentName, Root};
use crate::text::{names, visible};

const PAGE: usize = 50;
/// How many tenants are offered as links.
const TENANTS: usize = 60;
/// Each column's name in an address, and its heading.
const COLUMNS: [(&str, &str); 6] = [
    ("name", "Agent"),
    ("fill", "Memory used"),
    ("facts", "Facts"),
    ("tokens", "Tokens per task"),
    ("consolidated", "Last consolidated"),
    ("problems", "Needs attention"),
];

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    shared: &'a SharedState,
    query: &'a Fields,
    /// This list, from its first page.
    view: Link,
    totals: Totals,
    tenants: BTreeSet<&'a str>,
    columns: Vec<Column>,
    rows: Vec<&'a Row>,
    pager: Pager,
    /// Where a first fact can be added, while there is no agent.
    first: Option<Link>,
}

struct Row {
    tenant: String,
    agent: String,
    /// Its pages, if it can be opened.
    link: Option<Link>,
    /// Its status, or why that cannot be read.
    figures: Result<Arc<CachedSummary>, String>,
}

struct Column {
    heading: &'static str,
    link: Link,
    /// Its `aria-sort`.
    order: &'static str,
}

#[derive(Default)]
struct Totals {
    agents: usize,
    facts: usize,
    over_soft: usize,
    problems: usize,
    pending: usize,
}

pub fn show(shared: &SharedState, query: &Fields, headers: &HeaderMap) -> Result<Response> {
    let root = shared.root()?;
    let listing = shared.scope.list(&root)?;
    let mut all = read_rows(shared, &root, &listing.agents);
    all.extend(listing.unlisted.iter().map(|(tenant, error)| Row {
        tenant: root.redact(tenant),
        agent: "…".to_owned(),
        link: None,
        figures: Err(root.redact(&feedback::explain(error))),
    }));
    let version = version_of(&all);
    if let Some(response) = shell::unchanged(headers, version) {
        return Ok(response);
    }
    let query = &query.converted(|name, value| {
        ["q", "tenant", "sort", "order", "page"].contains(&name).then(|| root.redact(value))
    });
    let here = shared.link("/").with_all(query);
    let view = here.with("page", "");

    let words = names::fold(query.get("q"));
    let is_meant = |row: &&Row| {
        query.given("tenant").is_none_or(|tenant| row.tenant == tenant)
            && (words.is_empty() || {
                let name = names::fold(&format!("{}/{}", row.tenant, row.agent));
                words.split(['-', ' ']).all(|word| name.contains(word))
            })
    };
    let mut rows: Vec<&Row> = all.iter().filter(is_meant).collect();
    let sort = query.given("sort").unwrap_or("name");
    let is_descending = query.get("order") == "descending";
    rows.sort_by(|a, b| if is_descending { b.compare(a, sort) } else { a.compare(b, sort) });
    let column = |(name, heading): (&str, &'static str)| {
        // At first, each column puts on top what most needs a look.
        let turns_down =
            if name == sort { !is_descending } else { !["name", "consolidated"].contains(&name) };
        let order = |is_descending| if is_descending { "descending" } else { "ascending" };
        Column {
            heading,
            link: view.with("sort", name).with("order", order(turns_down)),
            order: if name == sort { order(is_descending) } else { "none" },
        }
    };

    let pager = Pager::new(&view, query.get("page").parse().unwrap_or(1), PAGE, rows.len());
    let first = shared.scope.first_agent(&root).filter(|_| all.is_empty() && !shared.is_read_only);
    let overview = Overview {
        shared,
        query,
        totals: Totals::of(&all),
        tenants: all.iter().map(|row| row.tenant.as_str()).collect(),
        columns: COLUMNS.into_iter().map(column).collect(),
        rows: pager.take(rows),
        pager,
        first: first.map(|name| Link::to_agent(&name, &shared.access.token)),
        view,
    };
    let around = Shell::around(shared, rendered(&overview));
    let shell = Shell { title: "Agents".to_owned(), here: Some(here), version, ..around };
    Ok(shell.respond(StatusCode::OK))
}

/// Reads every agent, on all cores. One that fails gets a row that says why.
fn read_rows(shared: &SharedState, root: &Root, agents: &[AgentName]) -> Vec<Row> {
    let row = |name: &AgentName| {
        let figures = shared.scope.open(root, name)?.and_then(|agent| shared.figures(name, &agent));
        // An agent whose name looks like a secret cannot be opened, so the others need no scan.
        let shown = |part: &str| if figures.is_ok() { part.to_owned() } else { root.redact(part) };
        let (tenant, agent_name) = match &shared.scope {
            Scope::Folder(path) => (String::new(), root.redact(&path.display().to_string())),
            _ => (shown(name.tenant()), shown(name.agent())),
        };
        Some(Row {
            tenant,
            agent: agent_name,
            link: figures.is_ok().then(|| Link::to_agent(name, &shared.access.token)),
            figures: figures.map_err(|error| root.redact(&feedback::explain(&error))),
        })
    };
    agents.par_iter().filter_map(row).collect()
}

fn version_of(rows: &[Row]) -> Option<u64> {
    let part = |row: &Row| {
        let state = match &row.figures {
            Ok(figures) => figures.version?.to_string(),
            Err(reason) => reason.clone(),
        };
        Some(format!("{}/{} {state}", row.tenant, row.agent))
    };
    let parts: Vec<String> = rows.iter().map(part).collect::<Option<_>>()?;
    Some(names::hash_parts(parts.iter().map(String::as_str)))
}

impl Row {
    /// Compares by a column. The rows come sorted by name, and equal ones stay so.
    fn compare(&self, other: &Self, column: &str) -> Ordering {
        let figure = |row: &Self| {
            // An agent that cannot be read needs the most attention, and has nothing else to show.
            let Ok(figures) = &row.figures else {
                return if column == "problems" { f64::MAX } else { -1.0 };
            };
            let summary = &figures.summary;
            match column {
                "fill" => {
                    summary.status.bytes as f64 / summary.status.caps.agent.soft.max(1) as f64
                }
                "facts" => summary.status.facts as f64,
                "tokens" => summary.status.recall_tokens as f64,
                "consolidated" => {
                    summary.status.last_consolidation.map_or(0, |at| at.timestamp()) as f64
                }
                _ => {
                    (summary.problems + figures.pending + usize::from(summary.status.over_soft))
                        as f64
                }
            }
        };
        match column {
            "name" => (&self.tenant, &self.agent).cmp(&(&other.tenant, &other.agent)),
            _ => figure(self).total_cmp(&figure(other)),
        }
    }
}

impl Totals {
    fn of(rows: &[Row]) -> Self {
        let mut totals = Self { agents: rows.len(), ..Self::default() };
        for row in rows {
            let Ok(figures) = &row.figures else {
                totals.problems += 1;
                continue;
            };
            totals.facts += figures.summary.status.facts;
            totals.over_soft += usize::from(figures.summary.status.over_soft);
            totals.problems += figures.summary.problems;
            totals.pending += figures.pending;
        }
        totals
    }
}
