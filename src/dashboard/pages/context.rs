//! The block of memory that the agent is given for a message.

use askama::Template;

use super::shell::rendered;
use crate::context::{self, Context};
use crate::conversation::{self, ConversationSummary};
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::dashboard::{feedback, render};
use crate::error::Result;
use crate::store::alias;

const DEFAULT_BUDGET: usize = 2000;
const LARGEST_BUDGET: usize = 1_000_000;
/// How many of the latest conversations are offered. Any other can be typed.
const OFFERED: usize = 30;

#[derive(Template)]
#[template(path = "context.html")]
struct Preview<'a> {
    v: &'a AgentRequest<'a>,
    threads: Vec<ConversationSummary>,
    /// The message and the conversation, redacted.
    typed: [String; 2],
    budget: usize,
    /// What the agent is given, or why it would be refused.
    context: Result<Context, String>,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let (agent, query) = (&request.agent, request.unredacted);
    let budget = query.get("budget").parse().unwrap_or(DEFAULT_BUDGET).min(LARGEST_BUDGET);
    let context =
        context::context(agent, query.given("conversation"), query.get("message"), budget);
    let context = context
        .map(|it| request.take(it))
        .map_err(|it| feedback::explain(&agent.without_secrets(it)));
    let (_, threads) = request.take(conversation::threads(agent, |total| 0..total.min(OFFERED))?);
    let typed = ["message", "conversation"].map(|name| match query.get(name) {
        id if alias::is_alias(id) => id.to_owned(),
        text => agent.redact(text),
    });
    Ok(rendered(&Preview { v: request, threads, typed, budget, context }))
}
