//! Claude Code's transcripts. Only what the user and the assistant said to each other is kept.

use serde_json::Value;

use super::json::{self, INJECTED, JsonValues, Timeline};
use crate::import::collected::Collected;
use crate::import::sources::Source;

/// The flags of lines that only look like turns, each with what such a line is.
const FLAGS: [(&str, &str); 4] = [
    ("isMeta", INJECTED),
    ("isSidechain", "a subagent's turn"),
    ("isCompactSummary", "a summary of earlier turns"),
    ("isApiErrorMessage", "an error of the API"),
];
/// The tags around what the host puts in front of a user's message.
const TAGS: [&str; 13] = [
    "bash-input",
    "bash-stderr",
    "bash-stdout",
    "command-args",
    "command-message",
    "command-name",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "system-reminder",
    "task-notification",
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
    let role = line["type"].as_str().filter(|role| ["user", "assistant"].contains(role));
    let role = role.ok_or("not a message")?;
    if let Some((_, reason)) = FLAGS.iter().find(|(flag, _)| line[flag] == true) {
        return Err(reason);
    }
    let content = &line["message"]["content"];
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

/// Returns a user's message without what the host added. A reminder can stand anywhere in it.
fn own_words(text: &str) -> String {
    let mut rest = json::without_opening(text, &TAGS);
    let opening = text.trim().strip_suffix(rest).unwrap_or_default();
    let mut own = typed_command(opening).map(|command| command + "\n\n").unwrap_or_default();
    while let Some((before, inside)) = rest.split_once("<system-reminder>")
        && let Some((_, after)) = inside.split_once("</system-reminder>")
    {
        own.push_str(before);
        rest = after;
    }
    (own + rest).trim().to_owned()
}

/// Returns a slash command as it was typed, if the user gave it any words.
fn typed_command(opening: &str) -> Option<String> {
    let inside = |tag: &str| {
        let (_, rest) = opening.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
    };
    let words = inside("command-args").filter(|words| !words.is_empty())?;
    Some(format!("{} {words}", inside("command-name").unwrap_or_default()))
}
