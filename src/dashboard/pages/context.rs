//! The block of memory that the agent is given for a message.

use askama::Template;

use super::shell::rendered;
use crate::context::{self, Context};
use crate::conversation::{self, ConversationSummary};
use crate::dashboard::render;
use crate::dashboard::request::AgentRequest;
use crate::error::Result;

const DEFAULT_BUDGET: usize = 2000;
const LARGEST_BUDGET: usize = 1_000_000;
/// How many of the latest conversations are offered. Any other can be typed.
const OFFERED: usize = 30;

#[derive(Template)]
#[template(path = "context.html")]
struct Preview<'a> {
    v: &'a AgentRequest<'a>,
    threads: Vec<ConversationSummary>,
    budget: usize,
    context: Context,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let (agent, query) = (&request.agent, &request.query);
    let budget = query.get("budget").parse().unwrap_or(DEFAULT_BUDGET).min(LARGEST_BUDGET);
    let context =
        context::context(agent, query.given("conversation"), query.get("message"), budget)?;
    let (_, threads) = request.take(conversation::threads(agent, |total| 0..total.min(OFFERED))?);
    Ok(rendered(&Preview { v: request, threads, budget, context: request.take(context) }))
}
