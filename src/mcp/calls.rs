//! From a tool's arguments to the library, and from its answer to a result.
//!
//! A result has the command's compact text for the model, and its JSON as structured content.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde::Serialize;
use serde_json::{Value, json};

use super::catalog::ToolName;
use crate::agent::Agent;
use crate::arguments::Arguments;
use crate::commands::{self, Draft, Query};
use crate::consolidate::{self, Brief, Consolidated, Plan};
use crate::conversation::{self, Search};
use crate::error::{Error, Outcome, Result, WarningKind};
use crate::text::tokens::estimate;
use crate::text::visible::visible;

pub(super) fn call(
    agent: &Agent,
    tool_name: ToolName,
    given: JsonObject,
) -> Result<CallToolResult> {
    let given = arguments(agent, tool_name, given)?;
    Ok(match tool_name {
        ToolName::Recall => {
            let mut query = Query::new(given.text("query")?.unwrap_or_default());
            (query.topic, query.limit) = (given.label("topic")?, given.count("limit")?);
            query.budget = given.count("budget")?.unwrap_or(query.budget);
            query.archived = given.flag("archived")?.unwrap_or(false);
            let mut outcome = commands::recall(agent, &query)?;
            // The warnings are part of the text, and so of the budget.
            let warnings = estimate(&unsaid_warnings(&outcome, &outcome.value.text));
            if warnings > 0 && outcome.value.tokens + warnings > query.budget {
                query.budget -= warnings.min(query.budget / 2);
                outcome = commands::recall(agent, &query)?;
            }
            answer(&outcome, |recalled| match recalled.text.is_empty() {
                true => "Nothing to recall.\n".to_owned(),
                false => recalled.text.clone(),
            })
        }
        ToolName::Write => {
            answer(&commands::write(agent, &draft(agent, &given)?)?, |written| written.text())
        }
        ToolName::Forget => {
            answer(&commands::forget(agent, &given.texts("refs")?)?, |forgotten| forgotten.text())
        }
        ToolName::Pin => {
            let reference = given.text("ref")?.unwrap_or_default();
            let outcome = match given.flag("pin")? {
                Some(false) => commands::unpin(agent, &reference)?,
                _ => commands::pin(agent, &reference)?,
            };
            answer(&outcome, |pinned| pinned.fact.item())
        }
        ToolName::Search => search(agent, &given)?,
        ToolName::Consolidate => {
            match given.value("plan").filter(|plan| **plan != "" && **plan != json!({})) {
                None => answer(&brief(agent)?, |brief| brief.brief.clone()),
                Some(_) if given.flag("brief")? == Some(true) => {
                    return Err(Error::usage(
                        "`brief` and `plan` are both given",
                        "leave out `brief` to apply the plan",
                    ));
                }
                Some(Value::String(plan)) => {
                    applied(&consolidate::apply(agent, &Plan::parse(plan)?)?)
                }
                Some(plan) => {
                    applied(&consolidate::apply(agent, &Plan::parse(&plan.to_string())?)?)
                }
            }
        }
    })
}

pub(super) fn brief(agent: &Agent) -> Result<Outcome<Brief>> {
    consolidate::brief_closing(
        agent,
        "Give the plan to the tool `consolidate`, as its argument `plan`.\n",
    )
}

fn draft(agent: &Agent, given: &Arguments) -> Result<Draft> {
    let mut draft = Draft {
        text: given.text("text")?.unwrap_or_default(),
        topic: given.label("topic")?,
        key: given.label("key")?,
        replace: given.label("replace")?,
        section: given.label("section")?,
        pin: given.flag("pin")?.unwrap_or(false),
        source: given.label("source")?,
        ..Draft::default()
    };
    if let Some(until) = given.label("until")? {
        draft.set_until(&until, agent.clock())?;
    }
    Ok(draft)
}

fn search(agent: &Agent, given: &Arguments) -> Result<CallToolResult> {
    let mut search = Search::new(given.text("query")?.unwrap_or_default());
    search.limit = given.count("limit")?.unwrap_or(search.limit);
    if given.flag("sources")? == Some(true) {
        let outcome = commands::search_sources(agent, &search.query, search.limit, false)?;
        return Ok(answer(&outcome, |passages| passages.text(&search.query)));
    }
    let span = |name: &str| {
        let span = given.label(name)?.map(|text| agent.clock().parse_span(&text));
        span.transpose().map_err(|error| error.at(name))
    };
    search.conversation = given.label("conversation")?;
    (search.since, search.before) =
        (span("since")?.map(|span| span.start), span("until")?.map(|span| span.end));
    Ok(answer(&conversation::search(agent, &search)?, |searched| searched.text(&search.query)))
}

fn applied(outcome: &Outcome<Consolidated>) -> CallToolResult {
    let mut result = answer(outcome, |done| match done.steps_text() {
        steps if steps.is_empty() => "The plan is empty; nothing changed.\n".to_owned(),
        steps => steps,
    });
    result.is_error = Some(outcome.value.applied.is_empty() && !outcome.value.rejected.is_empty());
    result
}

fn answer<T: Serialize>(outcome: &Outcome<T>, render: impl FnOnce(&T) -> String) -> CallToolResult {
    // Of a change that waits for review, the warning says all that is true.
    let text = if outcome.proposed.is_empty() { render(&outcome.value) } else { String::new() };
    let text = visible(&text).into_owned();
    let mut result =
        CallToolResult::success(vec![ContentBlock::text(unsaid_warnings(outcome, &text) + &text)]);
    result.structured_content = Some(json!(outcome));
    result
}

fn unsaid_warnings<T>(outcome: &Outcome<T>, text: &str) -> String {
    let warnings = outcome.warnings.iter().filter(|warning| warning.kind != WarningKind::NoAgent);
    let messages = warnings.map(|warning| visible(&warning.message));
    messages.filter(|said| !text.contains(&**said)).map(|said| format!("{said}\n")).collect()
}

pub(super) fn refusal(error: &Error) -> CallToolResult {
    let text = visible(&format!("{error}; {}", error.hint())).into_owned();
    let mut result = CallToolResult::error(vec![ContentBlock::text(text)]);
    result.structured_content = Some(json!({"error": error, "warnings": []}));
    result
}

fn arguments(agent: &Agent, tool_name: ToolName, mut given: JsonObject) -> Result<Arguments> {
    given.retain(|_, value| !value.is_null());
    // The answers call a ref an id, and models follow them.
    if let Some(name @ ("ref" | "refs")) =
        tool_name.required().filter(|name| !given.contains_key(*name))
        && let Some(value) = ["ref", "id", "ids"].iter().find_map(|other| given.remove(*other))
    {
        given.insert(name.to_owned(), value);
    }
    let known = rmcp::model::object(tool_name.arguments());
    let known: Vec<&str> = known.keys().map(String::as_str).collect();
    Arguments::of(agent, tool_name.name(), given, &known, tool_name.required().as_slice())
}
