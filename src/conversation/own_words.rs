//! What a person said in a message, without what their host put in it.

use crate::guard::close_private;

/// The tags around what a host puts in front of a user's message, or passes off as one.
const TAGS: [&str; 31] = [
    // Claude Code
    "agent-message",
    "bash-input",
    "bash-stderr",
    "bash-stdout",
    "command-args",
    "command-message",
    "command-name",
    "cross-session-message",
    "fork-boilerplate",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "mcp-polling-update",
    "mcp-resource-update",
    "scheduled-task",
    "system-reminder",
    "task-notification",
    "teammate-message",
    // Codex
    "codex_internal_context",
    "environment_context",
    "hook_prompt",
    "recommended_plugins",
    "subagent_notification",
    "turn_aborted",
    "user_instructions",
    "user_shell_command",
    // Gemini CLI, Copilot CLI, and mem's own block
    "hook_context",
    "system_notification",
    "mem-context",
];
/// What opens and closes the parts that a host may put anywhere in a message.
const INSERTS: [(&str, &str); 6] = [
    ("<system-reminder>", "</system-reminder>"),
    ("<task-notification>", "</task-notification>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
    ("<hook_context>", "</hook_context>"),
    ("--- Content from referenced files ---", "--- End of content ---"),
];
/// Lines that a host puts above another agent's message.
const ANNOUNCEMENTS: [&str; 1] = ["Another Claude session sent a message"];

/// Returns a user's message without what a host added; empty if that is all of it.
pub(crate) fn own_words(text: &str) -> String {
    let rest = without_opening(text, &TAGS);
    if ANNOUNCEMENTS.iter().any(|line| rest.starts_with(line)) {
        return String::new();
    }
    let opening = text.trim().strip_suffix(rest).unwrap_or_default();
    let command = typed_command(opening).map(|command| command + "\n\n").unwrap_or_default();
    let own = INSERTS.iter().fold(rest.to_owned(), |text, marks| without_inserts(&text, *marks));
    close_private((command + &own).trim())
}

fn without_inserts(mut text: &str, (opening, closing): (&str, &str)) -> String {
    let mut own = String::new();
    while let Some((before, inside)) = text.split_once(opening)
        && let Some((_, after)) = inside.split_once(closing)
    {
        own.push_str(before);
        text = after;
    }
    own + text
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

/// Returns a message without the parts in one of `tags` with which it opens, which are its host's.
pub(crate) fn without_opening<'t>(text: &'t str, tags: &[&str]) -> &'t str {
    let mut text = text.trim();
    while let Some(rest) = tags.iter().find_map(|tag| after_element(text, tag)) {
        text = rest.trim_start();
    }
    text
}

/// Returns what follows the element with which a text opens. A tag that is never closed is the
/// host's only if it is the whole text; with words after it, the user is speaking of it.
fn after_element<'t>(text: &'t str, tag: &str) -> Option<&'t str> {
    let rest = text.strip_prefix('<')?.strip_prefix(tag)?;
    let (attributes, inside) = rest.split_once('>').filter(|_| rest.starts_with(['>', ' ']))?;
    if inside.is_empty() {
        return Some(inside);
    }
    let (_, closing) =
        inside.split_once(&format!("</{tag}")).filter(|_| !attributes.ends_with('/'))?;
    Some(closing.split_once('>')?.1)
}
