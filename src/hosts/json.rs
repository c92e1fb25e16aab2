//! mem's entries in a JSON settings file. Only their own bytes change.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::entries::{Content, LaunchCommand, SERVER, taken_by_another};

/// The events that the hook acts on, each with the tools that it is for.
const EVENTS: [(&str, Option<&str>); 6] = [
    ("SessionStart", None),
    ("UserPromptSubmit", None),
    ("PreToolUse", Some("Write|Edit|MultiEdit")),
    ("PostToolUse", Some("Write|Edit|MultiEdit")),
    ("Stop", None),
    ("SessionEnd", None),
];
const APPROVED: &str = "enabledMcpjsonServers";

type Edited<T = ()> = Result<T, String>;

pub(super) fn edit(
    text: &str,
    content: Content,
    launch: &LaunchCommand,
    remove: bool,
) -> Edited<String> {
    let source = if text.trim().is_empty() { "{}\n" } else { text };
    // The parser's own messages quote the file, which may hold keys.
    let broken = |line: usize| format!("line {line} is not valid JSON");
    let root = CstRootNode::parse(source, &ParseOptions::default())
        .map_err(|fault| broken(fault.line_display()))?;
    if let Err(fault) = serde_json::from_str::<serde::de::IgnoredAny>(source) {
        let has_only_comments = content == Content::ServerAmidComments
            && CstRootNode::parse(source, &only_comments()).is_ok();
        has_only_comments.then_some(()).ok_or_else(|| broken(fault.line()))?;
    }
    let top = root.object_value().ok_or("it does not hold a JSON object")?;
    let before = top.to_serde_value();
    match (content, remove) {
        (Content::Hooks | Content::HooksAndApproval, false) => set_hooks(&top, launch)?,
        (Content::Hooks | Content::HooksAndApproval, true) => remove_hooks(&top, launch),
        (_, false) => set_server(&top, launch)?,
        (_, true) => remove_server(&top, launch),
    }
    if content == Content::HooksAndApproval {
        approve(&top, !remove)?;
    }
    let edited = root.to_string();
    Ok(match edited.split_whitespace().collect::<String>() {
        _ if top.to_serde_value() == before => text.to_owned(),
        bare if bare == "{}" => String::new(),
        _ => edited,
    })
}

/// Returns the command lines of the server called `mem`, and of every hook.
pub(super) fn commands(text: &str) -> Vec<Vec<String>> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok();
    let top = root.and_then(|root| root.to_serde_value()).unwrap_or_default();
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let server = &top["mcpServers"][SERVER];
    let words = [server["command"].clone()].into_iter().chain(items(&server["args"]));
    let groups =
        top["hooks"].as_object().into_iter().flat_map(|events| events.values()).flat_map(items);
    let hooks = groups
        .flat_map(|group| items(&group["hooks"]))
        .filter_map(|hook| shlex::split(hook["command"].as_str()?));
    let hooks = hooks.filter(|words| words.iter().any(|word| word == "hook"));
    hooks.chain([words.filter_map(|word| word.as_str().map(str::to_owned)).collect()]).collect()
}

fn only_comments() -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

fn set_server(top: &CstObject, launch: &LaunchCommand) -> Edited {
    let server = object(&object(top, "mcpServers")?, SERVER)?;
    let old = server.to_serde_value().unwrap_or_default();
    if old != json!({}) && !old["command"].as_str().is_some_and(|program| launch.is_mem(program)) {
        return Err(taken_by_another());
    }
    let arguments = old["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    set(&server, "command", &json!(launch.program));
    set(&server, "args", &json!(launch.server_arguments(arguments)));
    Ok(())
}

fn remove_server(top: &CstObject, launch: &LaunchCommand) {
    let server = top.object_value("mcpServers").and_then(|servers| servers.get(SERVER));
    let is_ours =
        |server: Value| server["command"].as_str().is_some_and(|program| launch.is_mem(program));
    if let Some(server) = server.filter(|server| server.to_serde_value().is_some_and(is_ours)) {
        server.remove();
        remove_if_empty(top, "mcpServers");
    }
}

fn set_hooks(top: &CstObject, launch: &LaunchCommand) -> Edited {
    let (events, command) = (object(top, "hooks")?, json!(launch.shell_line("hook")));
    for (event, matcher) in EVENTS {
        let groups = array(&events, event)?;
        let ours: Vec<CstObject> =
            objects(&groups).flat_map(|group| our_hooks(&group, launch)).collect();
        ours.iter().for_each(|hook| set(hook, "command", &command));
        if ours.is_empty() {
            let hooks = json!([{"type": "command", "command": command, "timeout": 10}]);
            let group = matcher.map_or_else(
                || json!({"hooks": hooks}),
                |tools| json!({"matcher": tools, "hooks": hooks}),
            );
            groups.ensure_multiline();
            groups.append(input(&group));
        }
    }
    Ok(())
}

fn remove_hooks(top: &CstObject, launch: &LaunchCommand) {
    let Some(events) = top.object_value("hooks") else { return };
    for event in events.properties().iter().filter_map(|event| event.decoded_name()) {
        for group in events.array_value(&event).iter().flat_map(objects) {
            let ours = our_hooks(&group, launch);
            if ours.is_empty() {
                continue;
            }
            ours.into_iter().for_each(CstObject::remove);
            if group.array_value("hooks").is_some_and(|hooks| hooks.elements().is_empty()) {
                group.remove();
                remove_if_empty(&events, &event);
                remove_if_empty(top, "hooks");
            }
        }
    }
}

fn our_hooks(group: &CstObject, launch: &LaunchCommand) -> Vec<CstObject> {
    let is_ours = |hook: &CstObject| {
        let words = hook
            .to_serde_value()
            .and_then(|hook| shlex::split(hook["command"].as_str()?))
            .unwrap_or_default();
        words.first().is_some_and(|program| launch.is_mem(program))
            && words.iter().any(|word| word == "hook")
    };
    group.array_value("hooks").iter().flat_map(objects).filter(is_ours).collect()
}

fn approve(top: &CstObject, is_wanted: bool) -> Edited {
    let names = top.array_value(APPROVED).map(|names| names.elements()).unwrap_or_default();
    match names.into_iter().find(|name| name.to_serde_value() == Some(json!(SERVER))) {
        None if is_wanted => _ = array(top, APPROVED)?.append(input(&json!(SERVER))),
        Some(name) if !is_wanted => {
            name.remove();
            remove_if_empty(top, APPROVED);
        }
        _ => {}
    }
    Ok(())
}

fn object(parent: &CstObject, name: &str) -> Edited<CstObject> {
    parent.object_value_or_create(name).ok_or_else(|| format!("`{name}` is not an object"))
}

fn array(parent: &CstObject, name: &str) -> Edited<CstArray> {
    parent.array_value_or_create(name).ok_or_else(|| format!("`{name}` is not a list"))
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
