//! The host's own Write and Edit, where they touch a memory directory.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::HookEvent;
use crate::agent::Agent;
use crate::commands;
use crate::error::{Error, Result};
use crate::store::{LARGEST_TOPIC, OWN_FOLDER, Root};
use crate::text::visible::{some_of, visible};
use crate::text::{Clock, encoding};
use crate::transaction::text;

/// Refuses an edit that would put a secret in a memory directory. On any other it abstains, so
/// that the user's own permission rules decide.
pub(super) fn before(
    event: &HookEvent,
    root: &Path,
    clock: Clock,
    open_own: impl Fn() -> Result<Agent>,
) -> Result<Option<Value>> {
    let Some(file) = target(event) else { return Ok(None) };
    let plain = Root::unconfigured(root, clock)?;
    let root = Root::open(root, clock).unwrap_or_else(|_| plain.clone());
    let owner = root.agent_at(&file);
    let (agent, path) = match (&owner, hosts_own_memory(event, &file)) {
        (Some((agent_name, path)), _) => (Agent::open(&root, agent_name), path.clone()),
        (None, Some(path)) => (open_own(), path),
        (None, None) if is_setting(&root, &file) => {
            return Ok(Some(decision(
                "ask",
                "This changes the rules that the agent's memory is held to.",
            )));
        }
        (None, None) => return Ok(None),
    };
    let agent = agent.or_else(|_| Agent::open_dir(&plain, ""))?;
    let old = text_of(&file);
    let verdict = match path.split('/').next() == Some(OWN_FOLDER) {
        true => Err(Error::usage(
            "that is one of mem's own files",
            "edit a topic, or use the mem tools",
        )),
        false => text::vet_edit(
            &agent,
            &path,
            old.as_deref(),
            &edited(&event.tool_input, old.as_deref().unwrap_or_default()),
        ),
    };
    if let Err(error) = verdict {
        return Ok(Some(decision("deny", &format!("{error}; {}", error.hint()))));
    }
    if owner.is_some() && agent.name().is_some() {
        // What a person changed until now must not go into the history as the host's doing.
        commands::record_hand_edits(&agent)?;
    }
    Ok(None)
}

/// Records an edit of an agent's file and applies the caps. Returns what the model should know.
pub(super) fn after(event: &HookEvent, root: &Path, clock: Clock) -> Result<Option<String>> {
    let Some(file) = target(event) else { return Ok(None) };
    let root = Root::open(root, clock).or_else(|_| Root::unconfigured(root, clock))?;
    let Some((agent_name, path)) = root.agent_at(&file) else { return Ok(None) };
    // Under settings that do not parse, the caps to apply are unknown.
    let agent = Agent::open(&Root::open(root.path(), clock)?, &agent_name)?.with_actor("hook");
    let outcome = commands::follow_up_host_edit(&agent, &path)?;
    let archived = Some(&outcome.value.archived).filter(|paths| !paths.is_empty()).map(|paths| {
        format!(
            "A hard cap moved older facts to {}; read a file again before you edit it.",
            some_of(paths, 5)
        )
    });
    let notes: Vec<String> =
        outcome.warnings.iter().take(10).map(ToString::to_string).chain(archived).collect();
    Ok((!notes.is_empty()).then(|| visible(&notes.join("\n")).into_owned()))
}

fn decision(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": format!("mem: {reason}"),
    }})
}

/// Returns the real path of the file that the tool writes, which need not exist.
fn target(event: &HookEvent) -> Option<PathBuf> {
    ["Write", "Edit", "MultiEdit"].contains(&event.tool_name.as_deref()?).then_some(())?;
    let path = event.cwd.clone().unwrap_or_default().join(event.tool_input["file_path"].as_str()?);
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).ok()?.components() {
        match part {
            Component::ParentDir => _ = real.pop(),
            part => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Some(real)
}

/// Returns the path of a file inside Claude Code's own `projects/<project>/memory`.
fn hosts_own_memory(event: &HookEvent, file: &Path) -> Option<String> {
    let beside_transcript = event
        .transcript_path
        .as_deref()
        .and_then(|path| path.ancestors().nth(2)?.canonicalize().ok());
    let configured =
        std::env::var_os("CLAUDE_CONFIG_DIR").and_then(|path| Path::new(&path).canonicalize().ok());
    let is_projects = |folder: &Path| {
        folder.ends_with(".claude/projects")
            || (folder.ends_with("projects")
                && (Some(folder) == beside_transcript.as_deref()
                    || folder.parent() == configured.as_deref()))
    };
    let is_memory = |folder: &&Path| {
        folder.ends_with("memory") && folder.ancestors().nth(2).is_some_and(is_projects)
    };
    let folder = file.ancestors().skip(1).find(is_memory)?;
    Some(file.strip_prefix(folder).ok()?.to_string_lossy().into_owned())
}

fn is_setting(root: &Root, file: &Path) -> bool {
    file.starts_with(root.real_path()) && file.extension().is_some_and(|suffix| suffix == "yaml")
}

fn text_of(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    file.is_file()
        .then(|| std::fs::File::open(file))?
        .ok()?
        .take(LARGEST_TOPIC)
        .read_to_end(&mut bytes)
        .ok()?;
    encoding::read_stored(&bytes)
}

/// Returns the text that the tool will leave, since a value is judged with the lines around it.
fn edited(input: &Value, old: &str) -> String {
    if let Some(content) = input["content"].as_str() {
        return content.to_owned();
    }
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    edits.iter().fold(old.to_owned(), |text, edit| {
        let [from, to] =
            ["old_string", "new_string"].map(|name| edit[name].as_str().unwrap_or_default());
        let times =
            if edit["replace_all"] == true { LARGEST_TOPIC as usize / (to.len() + 1) } else { 1 };
        match !from.is_empty() && text.contains(from) {
            true => text.replacen(from, to, times.max(1)),
            // The host matches more loosely than this, so the new text is judged all the same.
            false => format!("{text}\n\n{to}"),
        }
    })
}
