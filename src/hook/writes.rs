//! A host's own edits of files: those of a memory directory are guarded and recorded, and others
//! draw the facts that are kept about them.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::event::text_in;
use super::shown::GivenFacts;
use super::{HookEvent, LONGEST_CONTEXT};
use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::hosts::claude_code;
use crate::store::{Checkout, LARGEST_TOPIC, Lock, OWN_FOLDER, Root};
use crate::text::visible::{some_of, visible};
use crate::text::{Clock, encoding};
use crate::transaction::{review, text};
use crate::{commands, context};

/// Refuses an edit that would put a secret in a memory directory. On any other it abstains, so
/// that the user's own permission rules decide.
pub(super) fn before(
    event: &HookEvent,
    root: &Path,
    clock: Clock,
    own: &Result<Agent>,
) -> Result<Option<Value>> {
    let Some(file) = targets(event).next() else { return Ok(None) };
    let plain = Root::unconfigured(root, clock)?;
    let root = Root::open(root, clock).unwrap_or_else(|_| plain.clone());
    let owner = root.agent_at(&file);
    let (agent, path) = match (&owner, hosts_own_memory(event, &file)) {
        (Some((agent_name, path)), _) => (Agent::open(&root, agent_name), path.clone()),
        (None, Some(path)) => (own.clone(), path),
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
    let new = edited(event.tool_input(), old.as_deref().unwrap_or_default());
    let verdict = match path.split('/').next() == Some(OWN_FOLDER) {
        true => Err(Error::usage(
            "that is one of mem's own files",
            "edit a topic, or use the mem tools",
        )),
        false => text::vet_edit(&agent, &path, old.as_deref(), &new),
    };
    if let Err(error) = verdict {
        return Ok(Some(decision("deny", &format!("{error}; {}", error.hint()))));
    }
    // Settings for all projects can name only one folder, and this project may have another agent.
    if let (Some((other, _)), Ok(own)) = (&owner, own)
        && own.name() != Some(other)
        && claude_code::moved_memory_folders(&event.directory()).contains(&agent.real_path())
    {
        let reason =
            "that folder is the memory of other projects; store this with the tool `write`";
        return Ok(Some(decision("deny", reason)));
    }
    if owner.is_some() && agent.name().is_some() && is_soon_free(&agent) {
        // What a person changed until now must not go into the history as the host's doing.
        commands::record_hand_edits(&agent)?;
    }
    // The host writes the file itself, so its own question takes the place of a proposal.
    let texts = [old.as_deref().unwrap_or_default(), &new];
    let reason = owner.and_then(|_| review::reason_for_edit(&agent, &path, texts));
    Ok(reason.map(|reason| {
        decision("ask", &format!("This edit of memory needs your consent: {reason}."))
    }))
}

/// Records an edit of an agent's file and applies the caps. Returns what the model should know.
pub(super) fn after(event: &HookEvent, root: &Path, clock: Clock) -> Result<String> {
    let root = Root::open(root, clock).or_else(|_| Root::unconfigured(root, clock))?;
    let Some((agent_name, path)) = targets(event).find_map(|file| root.agent_at(&file)) else {
        return Ok(String::new());
    };
    // Under settings that do not parse, the caps to apply are unknown.
    let agent = Agent::open(&Root::open(root.path(), clock)?, &agent_name)?.with_actor("hook");
    if !is_soon_free(&agent) {
        return Ok(String::new());
    }
    let outcome = commands::follow_up_host_edit(&agent, &path)?;
    let archived = Some(&outcome.value.archived).filter(|paths| !paths.is_empty()).map(|paths| {
        format!(
            "A hard cap moved some facts to {}; read a file again before you edit it.",
            some_of(paths, 5)
        )
    });
    let notes: Vec<String> =
        outcome.warnings.iter().take(10).map(ToString::to_string).chain(archived).collect();
    Ok(notes.iter().map(|note| format!("{}\n", visible(note))).collect())
}

/// Returns the facts of the topics whose `paths` name an edited file, once in a session.
pub(super) fn facts_for(event: &HookEvent, agent: &Agent) -> Result<String> {
    /// Marks these ids, since a fact that was one of many at the start is still needed now.
    const AT_EDIT: &str = "edit ";

    let directory = event.directory();
    let top = Checkout::around(&directory).top;
    let mut paths = Vec::new();
    for file in targets(event).filter(|_| event.takes_context()) {
        // A worktree may lie inside the project, and has the same paths from its own top.
        let own_top = Some(Checkout::around(&file).top).filter(|own| own.starts_with(&top));
        let bases = [&top, &directory].into_iter().chain(&own_top);
        paths.extend(bases.filter_map(|base| Some(file.strip_prefix(base).ok()?.to_owned())));
    }
    paths.retain(|path| !path.as_os_str().is_empty());
    if paths.is_empty() {
        return Ok(String::new());
    }
    let mut shown = GivenFacts::load(agent, event);
    let is_known = |id: &str| shown.ids.contains(&format!("{AT_EDIT}{id}"));
    let block = context::about_files(agent, &paths, is_known, LONGEST_CONTEXT)?.value;
    if !block.ids.is_empty() {
        shown.ids.extend(block.ids.into_iter().flat_map(|id| [format!("{AT_EDIT}{id}"), id]));
        shown.save();
    }
    Ok(block.text)
}

/// The host must not wait for a long reader. The next change then records the edit as a hand edit.
fn is_soon_free(agent: &Agent) -> bool {
    let Ok(Some(folder)) = agent.folder() else { return true };
    (0..10).any(|attempt| {
        std::thread::sleep(Duration::from_millis(20) * attempt);
        !Lock::is_held(&folder)
    })
}

fn decision(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": format!("mem: {reason}"),
    }})
}

/// Returns the real path of each file that the tool writes, which need not exist.
fn targets(event: &HookEvent) -> impl Iterator<Item = PathBuf> {
    let real = |path: &str| {
        let mut real = PathBuf::new();
        for part in std::path::absolute(event.working_directory().join(path)).ok()?.components() {
            match part {
                Component::ParentDir => _ = real.pop(),
                part => real.push(part),
            }
            real = real.canonicalize().unwrap_or(real);
        }
        Some(real)
    };
    event.edited_files().into_iter().filter_map(real)
}

/// Returns a file's path inside a folder in which Claude Code keeps memory of its own.
fn hosts_own_memory(event: &HookEvent, file: &Path) -> Option<String> {
    let moved = || {
        let folders = claude_code::moved_memory_folders(&event.directory());
        folders.iter().find_map(|folder| Some(file.strip_prefix(folder).ok()?.to_owned()))
    };
    let path = claude_code::path_in_own_memory(file, event.transcript()).or_else(moved)?;
    Some(path.to_string_lossy().into_owned())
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
    if let Some(content) = text_in(input, &["content", "file_text"]) {
        return content.to_owned();
    }
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    edits.iter().fold(old.to_owned(), |text, edit| {
        let [from, to] = [["old_string", "old_str"], ["new_string", "new_str"]]
            .map(|names| text_in(edit, &names).unwrap_or_default());
        let times =
            if edit["replace_all"] == true { LARGEST_TOPIC as usize / (to.len() + 1) } else { 1 };
        match !from.is_empty() && text.contains(from) {
            true => text.replacen(from, to, times.max(1)),
            // The host matches more loosely than this, so the new text is judged all the same.
            false => format!("{text}\n\n{to}"),
        }
    })
}
