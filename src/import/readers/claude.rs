//! Claude Code's transcripts. Only what the user and the assistant said to each other is kept.

use serde_json::Value;

use super::json::{self, INJECTED, JsonValues, Timeline};
use crate::conversation::own_words;
use crate::import::collected::Collected;
use crate::import::sources::Source;

/// The flags of lines that only look like turns, each with what such a line is.
const FLAGS: [(&str, &str); 4] = [
    ("isMeta", INJECTED),
    ("isSidechain", "a subagent's turn"),
    ("isCompactSummary", "a summary of earlier turns"),
    ("isApiErrorMessage", "an error of the API"),
];

pub(crate) fn recognises(line: &Value) -> bool {
    let is_message = matches!(line["type"].as_str(), Some("user" | "assistant"));
    (is_message && line["message"].is_object())
        || (line["type"].is_string()
            && (line["sessionId"].is_string() || line["leafUuid"].is_string()))
}

pub(crate) fn read(collected: &mut Collected<'_>, source: &Source, values: &JsonValues) {
    let (mut timeline, mut session) = (Timeline::of(collected, values), source.name().to_owned());
    values.each(collected, |collected, record_place, line| {
        if let Some(own) = json::name(&line["sessionId"]) {
            session = own;
        }
        timeline.take(collected, (record_place, line), &session, said(line));
    });
}

/// Returns the role and the words of a line, or why it has none.
fn said(line: &Value) -> Result<(&str, String), &'static str> {
    // A prompt that was typed while the assistant worked is an attachment.
    let is_queued = line["attachment"]["type"] == "queued_command";
    let (role, details, content) = match line["type"].as_str() {
        Some("attachment") if is_queued => {
            ("user", &line["attachment"], &line["attachment"]["prompt"])
        }
        Some(role @ ("user" | "assistant")) => (role, line, &line["message"]["content"]),
        _ => return Err("not a message"),
    };
    if let Some((_, reason)) =
        FLAGS.iter().find(|(flag, _)| line[flag] == true || details[flag] == true)
    {
        return Err(reason);
    }
    let origins = [&details["origin"]["kind"], &details["commandMode"]];
    let is_persons =
        origins.iter().all(|kind| matches!(kind.as_str(), None | Some("human" | "prompt")));
    if role == "user" && !is_persons {
        return Err(INJECTED);
    }
    let blocks = || json::items(content).map(|(_, block)| block);
    let texts = blocks().filter(|block| block["type"] == "text").map(|block| &block["text"]);
    let texts: Vec<&str> = texts.chain([content]).filter_map(Value::as_str).collect();

    let own = texts.iter().filter(|text| !text.starts_with("[Request interrupted by user"));
    let own = own.map(|text| if role == "user" { own_words(text) } else { text.trim().to_owned() });
    let own: Vec<String> = own.filter(|text| !text.is_empty()).collect();
    if !own.is_empty() {
        return Ok((role, own.join("\n\n")));
    }
    let kind = |block: &Value| match block["type"].as_str()? {
        kind if kind.ends_with("tool_result") => Some("a tool's result"),
        kind if kind.ends_with("tool_use") => Some("a call of a tool"),
        kind if kind.ends_with("thinking") => Some("thinking"),
        _ => None,
    };
    let has_words = texts.iter().any(|text| !text.trim().is_empty());
    Err(blocks().find_map(kind).unwrap_or(if has_words { INJECTED } else { "it has no text" }))
}
