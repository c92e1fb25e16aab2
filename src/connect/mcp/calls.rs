//! From a tool's arguments to the library, and from its answer to a result.
//!
//! A result has the command's JSON as its structured content, and its compact text for the model.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde::Serialize;
use serde_json::{Value, json};

use super::catalog::Verb;
use crate::consolidate::{Brief, Consolidated, Plan};
use crate::conversation::Search;
use crate::error::{Error, Outcome, Result};
use crate::memory::{Draft, Memory, Query};
use crate::text::visible::{excerpt, visible};

pub(super) fn call(memory: &Memory, verb: Verb, arguments: JsonObject) -> Result<CallToolResult> {
    let given = Arguments::of(memory, verb, arguments)?;
    Ok(match verb {
        Verb::Recall => {
            let mut query = Query::new(given.text("query")?.unwrap_or_default());
            (query.topic, query.limit) = (given.label("topic")?, given.count("limit")?);
            query.budget = given.count("budget")?.unwrap_or(query.budget);
            query.archived = given.flag("archived")?.unwrap_or(false);
            answer(&memory.recall(&query)?, |recalled| match recalled.text.is_empty() {
                true => "Nothing to recall.\n".to_owned(),
                false => recalled.text.clone(),
            })
        }
        Verb::Write => answer(&memory.write(&draft(memory, &given)?)?, |written| written.text()),
        Verb::Forget => {
            answer(&memory.forget(&given.texts("refs")?)?, |forgotten| forgotten.text())
        }
        Verb::Pin => {
            let reference = given.text("ref")?.unwrap_or_default();
            let outcome = match given.flag("pinned")? {
                Some(false) => memory.unpin(&reference)?,
                _ => memory.pin(&reference)?,
            };
            answer(&outcome, |pinned| pinned.fact.item())
        }
        Verb::Search => search(memory, &given)?,
        Verb::Consolidate => match given.0.get("plan") {
            None => answer(&brief(memory)?, |brief| brief.brief.clone()),
            Some(Value::String(plan)) => applied(&memory.apply(&Plan::parse(plan)?)?),
            Some(plan) => applied(&memory.apply(&Plan::parse(&plan.to_string())?)?),
        },
    })
}

pub(super) fn brief(memory: &Memory) -> Result<Outcome<Brief>> {
    memory.brief_closing("Give the plan to the tool `consolidate`, as its argument `plan`.\n")
}

fn draft(memory: &Memory, given: &Arguments) -> Result<Draft> {
    let until = given.label("until")?.map(|day| memory.clock().parse_day(&day));
    Ok(Draft {
        text: given.text("text")?.unwrap_or_default(),
        topic: given.label("topic")?,
        key: given.label("key")?,
        replace: given.label("replace")?,
        section: given.label("section")?,
        pin: given.flag("pin")?.unwrap_or(false),
        until: until.transpose().map_err(|error| error.at("until"))?,
        on: None,
        source: given.label("source")?,
    })
}

fn search(memory: &Memory, given: &Arguments) -> Result<CallToolResult> {
    let mut search = Search::new(given.text("query")?.unwrap_or_default());
    search.limit = given.count("limit")?.unwrap_or(search.limit);
    if given.flag("sources")? == Some(true) {
        let outcome = memory.search_sources(&search.query, search.limit, false)?;
        return Ok(answer(&outcome, |passages| passages.text(&search.query)));
    }
    let span = |name: &str| {
        let span = given.label(name)?.map(|text| memory.clock().parse_span(&text));
        span.transpose().map_err(|error| error.at(name))
    };
    search.conversation = given.label("conversation")?;
    (search.since, search.before) =
        (span("since")?.map(|span| span.start), span("until")?.map(|span| span.end));
    Ok(answer(&memory.search(&search)?, |searched| searched.text(&search.query)))
}

fn applied(outcome: &Outcome<Consolidated>) -> CallToolResult {
    let mut result = answer(outcome, |done| match done.steps_text() {
        steps if steps.is_empty() => "The plan is empty; nothing changed.\n".to_owned(),
        steps => steps,
    });
    result.is_error = Some(outcome.value.applied.is_empty() && !outcome.value.rejected.is_empty());
    result
}

fn answer<T: Serialize>(outcome: &Outcome<T>, spell: impl FnOnce(&T) -> String) -> CallToolResult {
    let text = visible(&spell(&outcome.value)).into_owned();
    let warnings = outcome.warnings.iter().map(|warning| visible(&warning.message));
    let unsaid: String =
        warnings.filter(|said| !text.contains(&**said)).map(|said| format!("{said}\n")).collect();
    let mut result = CallToolResult::success(vec![ContentBlock::text(unsaid + &text)]);
    result.structured_content = Some(json!(outcome));
    result
}

pub(super) fn refusal(error: &Error) -> CallToolResult {
    let text = visible(&format!("{error}; {}", error.hint())).into_owned();
    let mut result = CallToolResult::error(vec![ContentBlock::text(text)]);
    result.structured_content = Some(json!({"error": error, "warnings": []}));
    result
}

/// A call's arguments, read as generously as models spell them. No error quotes a value.
struct Arguments(JsonObject);

impl Arguments {
    fn of(memory: &Memory, verb: Verb, mut given: JsonObject) -> Result<Self> {
        given.retain(|_, value| !value.is_null());
        // The answers call a ref an id, and models follow them.
        if let Some(name @ ("ref" | "refs")) =
            verb.required().filter(|name| !given.contains_key(*name))
            && let Some(value) = ["ref", "id", "ids"].iter().find_map(|other| given.remove(*other))
        {
            given.insert(name.to_owned(), value);
        }
        let known = rmcp::model::object(verb.arguments());
        let hint = || {
            let names: Vec<&str> = known.keys().map(String::as_str).collect();
            format!("{} takes: {}", verb.name(), names.join(", "))
        };
        if let Some(name) = given.keys().find(|name| !known.contains_key(*name)) {
            let message = format!("there is no argument `{}`", excerpt(&memory.redact(name), 40));
            return Err(Error::usage(message, hint()));
        }
        match verb.required().filter(|name| !given.contains_key(*name)) {
            Some(name) => Err(Error::usage(format!("the argument `{name}` is missing"), hint())),
            None => Ok(Self(given)),
        }
    }

    fn read<T>(
        &self,
        name: &str,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || {
            Error::usage(
                format!("the argument `{name}` has the wrong type"),
                format!("give {wanted}"),
            )
        };
        self.0.get(name).map(|value| read(value).ok_or_else(wrong)).transpose()
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        self.read(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    /// Reads an optional text. Models that must fill in every field leave those empty.
    fn label(&self, name: &str) -> Result<Option<String>> {
        Ok(self.text(name)?.filter(|text| !text.trim().is_empty()))
    }

    fn texts(&self, name: &str) -> Result<Vec<String>> {
        let texts = self.read(name, "a list of one or more strings", |value| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let texts = items.iter().map(|item| item.as_str().map(str::to_owned));
            texts.collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())
        });
        Ok(texts?.unwrap_or_default())
    }

    fn count(&self, name: &str) -> Result<Option<usize>> {
        self.read(name, "a whole number", |value| match value {
            Value::String(text) => text.parse().ok(),
            _ => value.as_f64().filter(|number| *number >= 0.0).map(|number| number as usize),
        })
    }

    fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.read(name, "true or false", |value| {
            value.as_bool().or_else(|| value.as_str()?.parse().ok())
        })
    }
}
