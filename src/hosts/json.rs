//! mem's entries in a JSON settings file. Only their own bytes change.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::entries::{Edited, Entry, LaunchCommand, shell_line, taken_by_another};
use super::event::Event;

pub(super) fn edit(
    text: &str,
    allows_comments: bool,
    entries: &[Entry],
    launch: &LaunchCommand,
    remove: bool,
) -> Edited<String> {
    let source = if text.trim().is_empty() { "{}\n" } else { text };
    let options = ParseOptions {
        allow_comments: allows_comments,
        allow_trailing_commas: allows_comments,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    // The parser's own messages quote the file, which may hold keys.
    let root = CstRootNode::parse(source, &options)
        .map_err(|fault| format!("line {} is not valid JSON", fault.line_display()))?;
    let top = root.object_value().ok_or("it does not hold a JSON object")?;
    let before = top.to_serde_value();
    for entry in entries {
        if remove { take_out(&top, entry, launch) } else { put_in(&top, entry, launch)? }
    }
    let edited = root.to_string();
    Ok(match edited.split_whitespace().collect::<String>().as_str() {
        _ if top.to_serde_value() == before => text.to_owned(),
        "{}" | r#"{"version":1}"# => String::new(),
        _ => edited,
    })
}

/// Returns what a file holds; null if it does not parse.
pub(super) fn parsed(text: &str) -> Value {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok();
    root.and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// Returns the commands that stand where these entries belong, whoever they are of.
pub(super) fn commands(text: &str, entries: &[Entry]) -> Vec<Vec<String>> {
    let top = parsed(text);
    let of_entry = |entry: &Entry| match entry {
        Entry::Server { place, .. }
        | Entry::RepositoryServer { place, .. }
        | Entry::ListedServer { place, .. } => {
            vec![server_command(place.iter().fold(&top, |value, name| &value[name]))]
        }
        Entry::FormerServer(name) => vec![server_command(&top["mcpServers"][name])],
        Entry::GroupedHooks(..) | Entry::FlatHooks(..) => {
            let events = top["hooks"].as_object().into_iter().flat_map(|events| events.values());
            let groups = events.flat_map(items);
            let hooks = groups.flat_map(|group| items(&group["hooks"]).chain([group]));
            hooks.filter_map(hook_command).collect()
        }
        Entry::Member { .. } | Entry::MemoryFolder { .. } => Vec::new(),
    };
    entries.iter().flat_map(of_entry).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn server_command(server: &Value) -> Vec<String> {
    let command = &server["command"];
    let words = [command].into_iter().chain(items(command)).chain(items(&server["args"]));
    words.filter_map(|word| word.as_str().map(str::to_owned)).collect()
}

fn hook_command(hook: &Value) -> Option<Vec<String>> {
    shlex::split(hook["command"].as_str()?).filter(|words| words.iter().any(|it| it == "hook"))
}

fn put_in(top: &CstObject, entry: &Entry, launch: &LaunchCommand) -> Edited {
    match entry {
        Entry::Server { place, defaults }
        | Entry::RepositoryServer { place, defaults }
        | Entry::ListedServer { place, defaults } => {
            let server = object_at(top, place)?;
            let old = server.to_serde_value().unwrap_or_default();
            if old != json!({}) && !launch.is_mem(&server_command(&old)) {
                return Err(taken_by_another(place.last().map_or("", String::as_str)));
            }
            let mut words = launch.server();
            if let Entry::RepositoryServer { .. } = entry
                && let Some(at) = words.iter().position(|word| *word == "--agent")
            {
                words.drain(at..at + 2);
            }
            if let Entry::ListedServer { .. } = entry {
                set(&server, "command", &json!(words));
            } else {
                set(&server, "command", &json!(words[0]));
                set(&server, "args", &json!(words[1..]));
            }
            set_absent(&server, defaults);
        }
        Entry::FormerServer(_) => take_out(top, entry, launch),
        Entry::GroupedHooks(events, fields) => set_hooks(top, events, fields, true, launch)?,
        Entry::FlatHooks(events, fields) => {
            set_absent(top, &json!({"version": 1}));
            set_hooks(top, events, fields, false, launch)?;
        }
        Entry::Member { place, item } => {
            let Some((name, above)) = place.split_last() else { return Ok(()) };
            let list = array(&object_at(top, above)?, name)?;
            if member(&list, item).is_none() {
                list.append(input(&json!(item)));
            }
        }
        Entry::MemoryFolder { name, path } => set(top, name, &json!(path)),
    }
    Ok(())
}

fn take_out(top: &CstObject, entry: &Entry, launch: &LaunchCommand) {
    let remove_server = |node: CstNode| {
        let server = node.as_object().zip(node.to_serde_value());
        let ours = server.filter(|(_, value)| launch.is_mem(&server_command(value)));
        ours.map(|(server, _)| server.replace_with(input(&json!({})))).is_some()
    };
    match entry {
        Entry::Server { place, .. }
        | Entry::RepositoryServer { place, .. }
        | Entry::ListedServer { place, .. } => {
            _ = remove_at(top, place, &remove_server);
        }
        Entry::FormerServer(name) => _ = remove_at(top, &["mcpServers", name], &remove_server),
        Entry::GroupedHooks(..) | Entry::FlatHooks(..) => remove_hooks(top, &[], launch),
        Entry::Member { place, item } => {
            let remove = |list: CstNode| member(&list.as_array()?, item).map(CstNode::remove);
            remove_at(top, place, &|list| remove(list).is_some());
        }
        Entry::MemoryFolder { name, .. } => top.get(name).into_iter().for_each(|it| it.remove()),
    }
}

/// Has `remove` take something out of the value at a place. If it says that it did, what is left
/// empty goes too.
fn remove_at(
    parent: &CstObject,
    place: &[impl AsRef<str>],
    remove: &dyn Fn(CstNode) -> bool,
) -> bool {
    let Some((name, rest)) = place.split_first() else { return false };
    let value = parent.get(name.as_ref()).and_then(|property| property.value());
    let has_removed = value.is_some_and(|value| match rest {
        [] => remove(value),
        _ => value.as_object().is_some_and(|inner| remove_at(&inner, rest, remove)),
    });
    if has_removed {
        remove_if_empty(parent, name.as_ref());
    }
    has_removed
}

fn set_hooks(
    top: &CstObject,
    events: &[Event],
    fields: &Value,
    is_grouped: bool,
    launch: &LaunchCommand,
) -> Edited {
    let (lists, command) = (object_at(top, &["hooks"])?, json!(shell_line(launch.hook())));
    for Event { name, matcher, .. } in events {
        let list = array(&lists, name)?;
        let ours: Vec<CstObject> = objects(&list).flat_map(|it| our_hooks(&it, launch)).collect();
        ours.iter().for_each(|hook| set(hook, "command", &command));
        if ours.is_empty() {
            let mut hook = fields.clone();
            hook["command"] = command.clone();
            let mut item = if is_grouped { json!({"hooks": [hook]}) } else { hook };
            matcher.inspect(|tools| item["matcher"] = json!(tools));
            list.ensure_multiline();
            list.append(input(&item));
        }
    }
    remove_hooks(top, events, launch);
    Ok(())
}

fn remove_hooks(top: &CstObject, kept: &[Event], launch: &LaunchCommand) {
    let remove = |list: CstNode| {
        let mut has_removed = false;
        for item in list.as_array().iter().flat_map(objects) {
            let (ours, group) = (our_hooks(&item, launch), item.array_value("hooks"));
            has_removed |= !ours.is_empty();
            match group.is_some_and(|all| !ours.is_empty() && all.elements().len() == ours.len()) {
                true => item.remove(),
                false => ours.into_iter().for_each(CstObject::remove),
            }
        }
        has_removed
    };
    let events = top.object_value("hooks").map(|lists| lists.properties()).unwrap_or_default();
    for name in events.iter().filter_map(|event| event.decoded_name()) {
        if !kept.iter().any(|event| event.name == name) {
            remove_at(top, &["hooks", &name], &remove);
        }
    }
}

/// Returns mem's hooks in an item of an event's list, which is a group or itself a hook.
fn our_hooks(item: &CstObject, launch: &LaunchCommand) -> Vec<CstObject> {
    let is_ours = |hook: &CstObject| {
        let words = hook.to_serde_value().as_ref().and_then(hook_command);
        words.is_some_and(|words| launch.is_mem(&words))
    };
    let grouped = item.array_value("hooks");
    grouped.iter().flat_map(objects).chain([item.clone()]).filter(is_ours).collect()
}

fn member(list: &CstArray, item: &str) -> Option<CstNode> {
    list.elements().into_iter().find(|own| own.to_serde_value() == Some(json!(item)))
}

fn object_at(top: &CstObject, place: &[impl AsRef<str>]) -> Edited<CstObject> {
    place.iter().map(AsRef::as_ref).try_fold(top.clone(), |parent, name| {
        parent.object_value_or_create(name).ok_or_else(|| format!("`{name}` is not an object"))
    })
}

fn array(parent: &CstObject, name: &str) -> Edited<CstArray> {
    parent.array_value_or_create(name).ok_or_else(|| format!("`{name}` is not a list"))
}

fn set_absent(object: &CstObject, fields: &Value) {
    for (name, value) in fields.as_object().into_iter().flatten() {
        if object.get(name).is_none() {
            object.append(name, input(value));
        }
    }
}

fn objects(array: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    array.elements().into_iter().filter_map(|node: CstNode| node.as_object())
}

fn set(object: &CstObject, name: &str, value: &Value) {
    match object.get(name) {
        Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
        Some(old) => old.set_value(input(value)),
        None => _ = object.append(name, input(value)),
    }
}

fn remove_if_empty(parent: &CstObject, name: &str) {
    let is_empty =
        |value: CstNode| value.to_string().chars().all(|c| c.is_whitespace() || "{}[]".contains(c));
    if let Some(property) =
        parent.get(name).filter(|property| property.value().is_some_and(is_empty))
    {
        property.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}
