//! mem's entry in Codex's `config.toml`. Comments and layout stay.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::entries::{Edited, LaunchCommand, SERVER, taken_by_another};
use crate::text::lines;

const SERVERS: &str = "mcp_servers";

/// Returns the fields that the server gets unless the user has set them. Without these, Codex asks
/// before each write, and shows a model the tools only once it searches for them.
fn defaults() -> [(&'static str, Item); 2] {
    [
        ("default_tools_approval_mode", value("approve")),
        ("omit_tools_from", value(Array::from_iter(["deferred"]))),
    ]
}

pub(super) fn edit(text: &str, launch: &LaunchCommand, remove: bool) -> Edited<String> {
    // The parser's own messages quote the file, which may hold keys.
    let mut document: DocumentMut = text.parse().map_err(|fault: toml_edit::TomlError| {
        let before = text.get(..fault.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("line {} is not valid TOML", lines::number_at(before, before.len()))
    })?;
    let old = document.get(SERVERS).and_then(|servers| servers.get(SERVER)).cloned();
    let (old_words, words) = (command(text).unwrap_or_default(), launch.server());
    let is_ours = launch.is_mem(&old_words);
    let has = |name: &str| old.as_ref().is_some_and(|old| old.get(name).is_some());
    let is_current = old_words == words && defaults().iter().all(|(name, _)| has(name));
    if if remove { !is_ours } else { is_current } {
        return Ok(text.to_owned());
    } else if old.is_some() && !is_ours {
        return Err(taken_by_another(SERVER));
    }
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(implicit.into());
    let new = if servers.is_inline_table() {
        value(toml_edit::InlineTable::new())
    } else {
        toml_edit::table()
    };
    let servers = servers.as_table_like_mut().ok_or(format!("`{SERVERS}` is not a table"))?;
    if remove {
        servers.remove(SERVER);
    } else {
        let server = servers.entry(SERVER).or_insert(new);
        server["command"] = value(&launch.program);
        server["args"] = value(Array::from_iter(words[1..].iter().copied()));
        for (name, value) in defaults().into_iter().filter(|(name, _)| !has(name)) {
            server[name] = value;
        }
    }
    // The editor spells every line end as a line feed.
    Ok(lines::with_ending(&document.to_string(), lines::ending(text)))
}

/// Returns the command line of the server called `mem`.
pub(super) fn command(text: &str) -> Option<Vec<String>> {
    let document: DocumentMut = text.parse().ok()?;
    let server = document.get(SERVERS)?.get(SERVER)?;
    let arguments = server.get("args").and_then(Item::as_array).into_iter().flatten();
    let words = server
        .get("command")?
        .as_str()
        .into_iter()
        .chain(arguments.filter_map(|word| word.as_str()));
    Some(words.map(str::to_owned).collect())
}
