//! Codex's rollouts. Only what the user and the assistant said to each other is kept.

use foldhash::HashMap;
use serde_json::Value;

use super::json::{self, INJECTED, JsonValues, Timeline};
use crate::conversation::{self, without_opening};
use crate::import::add::turns::words_of;
use crate::import::collected::Collected;
use crate::import::sources::Source;

const KINDS: [&str; 5] =
    ["session_meta", "response_item", "event_msg", "turn_context", "compacted"];
/// Tags that are the host's here, and in any other host may be the user's own.
const TAGS: [&str; 4] = ["INSTRUCTIONS", "image", "permissions", "skill"];

pub(crate) fn recognises(line: &Value) -> bool {
    let kind = line["type"].as_str().unwrap_or_default();
    // Early rollouts have their items with no wrapper.
    (KINDS.contains(&kind) && line["payload"].is_object())
        || (kind == "message" && line["role"].is_string() && line["content"].is_array())
}

pub(crate) fn read(collected: &mut Collected<'_>, source: &Source, values: &JsonValues) {
    let mut timeline = Timeline::of(collected, values);
    let (mut session, mut messages) = (None, HashMap::<u64, usize>::default());
    for line in values.readable() {
        if line["type"] == "session_meta" {
            session = session.or(json::name(&line["payload"]["id"]));
        } else if let Ok((role, text)) = message(&line) {
            *messages.entry(words_of(role, &text)).or_default() += 1;
        }
    }
    let session = session.unwrap_or_else(|| source.name().to_owned());
    values.each(collected, |collected, record_place, line| {
        // An event counts only where the message that it announces is missing.
        let is_new = |(role, text): &(&str, String)| {
            let left = messages.get_mut(&words_of(role, text)).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        };
        let said = match event(line) {
            Some(said) => Some(said).filter(is_new).ok_or("an event that repeats a message"),
            None => message(line),
        };
        timeline.take(collected, (record_place, line), &session, said);
    });
}

/// Returns the role and the words of an item, or why it has none.
fn message(line: &Value) -> Result<(&str, String), &'static str> {
    let item = if line["type"] == "response_item" { &line["payload"] } else { line };
    match item["type"].as_str().unwrap_or_default() {
        "message" => {}
        "reasoning" => return Err("thinking"),
        "compacted" => return Err("a summary of earlier turns"),
        kind if kind.ends_with("_output") => return Err("a tool's result"),
        kind if kind.ends_with("_call") => return Err("a call of a tool"),
        _ => return Err("not a message"),
    }
    let role = item["role"].as_str().filter(|role| ["user", "assistant"].contains(role));
    let role = role.ok_or(INJECTED)?;
    let texts = json::items(&item["content"]).map(|(_, block)| &block["text"]);
    let texts: Vec<&str> = texts.chain([&item["content"]]).filter_map(Value::as_str).collect();
    let own: Vec<String> = texts.iter().filter_map(|text| own_words(role, text)).collect();
    match own.is_empty() {
        true if texts.iter().all(|text| text.trim().is_empty()) => Err("it has no text"),
        true => Err(INJECTED),
        false => Ok((role, own.join("\n\n"))),
    }
}

/// Returns the role and the words of an event that announces a message.
fn event(line: &Value) -> Option<(&str, String)> {
    let role = match line["payload"]["type"].as_str().filter(|_| line["type"] == "event_msg")? {
        "user_message" => "user",
        "agent_message" => "assistant",
        _ => return None,
    };
    Some((role, own_words(role, line["payload"]["message"].as_str()?)?))
}

fn own_words(role: &str, text: &str) -> Option<String> {
    let is_users = role == "user";
    let is_injected =
        text.trim_start().starts_with("# AGENTS.md instructions") || text == "</image>";
    let mut own = text.trim().to_owned();
    // The two kinds of tag may follow each other in any order.
    while is_users
        && let shorter = conversation::own_words(without_opening(&own, &TAGS))
        && shorter != own
    {
        own = shorter;
    }
    (!(own.is_empty() || is_users && is_injected)).then_some(own)
}
