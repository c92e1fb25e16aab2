//! mem's entry in Codex's `config.toml`. Comments and layout stay.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::entries::{LaunchCommand, SERVER, taken_by_another};
use crate::text::lines;

const SERVERS: &str = "mcp_servers";

pub(super) fn edit(text: &str, launch: &LaunchCommand, remove: bool) -> Result<String, String> {
    // The parser's own messages quote the file, which may hold keys.
    let mut document: DocumentMut = text.parse().map_err(|fault: toml_edit::TomlError| {
        let before = text.get(..fault.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("line {} is not valid TOML", lines::number_at(before, before.len()))
    })?;
    let old = document.get(SERVERS).and_then(|servers| servers.get(SERVER)).cloned();
    let field = |name: &str| old.as_ref().and_then(|old| old.get(name));
    let program = field("command").and_then(Item::as_str);
    let is_ours = program.is_some_and(|program| launch.is_mem(program));
    let old_arguments: Vec<&str> = field("args")
        .and_then(Item::as_array)
        .into_iter()
        .flatten()
        .filter_map(|word| word.as_str())
        .collect();
    let arguments = launch.server_arguments(old_arguments.iter().copied());
    let is_current = program == Some(&launch.program) && old_arguments == arguments;
    if if remove { !is_ours } else { is_current } {
        return Ok(text.to_owned());
    } else if old.is_some() && !is_ours {
        return Err(taken_by_another());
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
        server["args"] = value(Array::from_iter(arguments));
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
