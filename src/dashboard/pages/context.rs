//! The block of memory that the agent is given for a message.

use askama::Template;

use super::shell::rendered;
use crate::context::Context;
use crate::conversation::Thread;
use crate::dashboard::spell;
use crate::dashboard::visit::Visit;
use crate::error::Result;

const DEFAULT_BUDGET: usize = 2000;
const LARGEST_BUDGET: usize = 1_000_000;
/// How many of the latest conversations are offered. Any other can be typed.
const OFFERED: usize = 30;

#[derive(Template)]
#[template(path = "context.html")]
struct Preview<'a> {
    v: &'a Visit<'a>,
    threads: Vec<Thread>,
    budget: usize,
    context: Context,
}

pub fn show(visit: &Visit<'_>) -> Result<String> {
    let (memory, query) = (&visit.memory, &visit.query);
    let budget = query.get("budget").parse().unwrap_or(DEFAULT_BUDGET).min(LARGEST_BUDGET);
    let context = memory.context(query.given("conversation"), query.get("message"), budget)?;
    let (_, threads) = visit.take(memory.threads(|total| 0..total.min(OFFERED))?);
    Ok(rendered(&Preview { v: visit, threads, budget, context: visit.take(context) }))
}
