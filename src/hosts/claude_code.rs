//! Claude Code, which also has a memory of its own.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::entries::{Entry, SERVER, place};
use super::event::{Event, Moment};
use super::file::{Content, SettingsFile, text_of};
use super::json::parsed;
use super::profile::{Profile, home, moved_by};
use crate::agent::Agent;
use crate::error::Result;
use crate::store::{Checkout, Root, as_text, layout};

const EDITS: &str = "Write|Edit|MultiEdit";
const MEMORY_SETTING: &str = "autoMemoryDirectory";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

pub(super) const PROFILE: Profile = Profile {
    title: "Claude Code",
    programs: &["claude"],
    folder,
    files,
    projects: |_, checkout| vec![&checkout.top, checkout.main()],
    events: &[
        Event::new("SessionStart", Moment::Start),
        Event::new("SubagentStart", Moment::SubagentStart),
        Event::new("UserPromptSubmit", Moment::Prompt),
        Event::new("PreToolUse", Moment::BeforeEdit).of_tools(EDITS),
        Event::new("PostToolUse", Moment::AfterEdit).of_tools(EDITS),
        Event::new("Stop", Moment::Answer),
    ],
    keeps_opening: true,
    allows_tools: true,
    to_approve: ["trust this folder, if it asks; it runs no hook before that", ""],
};

fn folder() -> Result<PathBuf> {
    moved_by("CLAUDE_CONFIG_DIR", ".claude")
}

fn files(project: Option<&Path>) -> Result<Vec<SettingsFile>> {
    // Otherwise the model sees only the names of the tools, and seldom loads them.
    let defaults = json!({"alwaysLoad": true});
    let state = moved_by("CLAUDE_CONFIG_DIR", "")?.join(".claude.json");
    let hooks = Entry::GroupedHooks(PROFILE.events, json!({"type": "command", "timeout": 10}));
    let allowed = Entry::Member { place: &["permissions", "allow"], item: "mcp__mem" };
    let Some(project) = project else {
        return Ok(vec![
            SettingsFile::json(state, [Entry::server(defaults)]),
            SettingsFile::json(folder()?.join("settings.json"), [hooks, allowed]),
        ]);
    };
    let enabled = Entry::Member { place: &["enabledMcpjsonServers"], item: SERVER };
    let mut files = vec![
        SettingsFile::json(project.join(".mcp.json"), [Entry::server(defaults.clone())]),
        SettingsFile::json(project.join(LOCAL_SETTINGS), [hooks, enabled, allowed]),
    ];
    // A worktree gets the hooks of the main checkout but not its `.mcp.json`. A server that is
    // listed for the repository in the user's own file reaches all worktrees.
    if project.join(".git/HEAD").is_file() {
        let place = place(&["projects", as_text(project)?, "mcpServers", SERVER]);
        files.push(SettingsFile::json(state, [Entry::RepositoryServer { place, defaults }]));
    }
    Ok(files)
}

/// Adds the setting that sends the host's own memory to the agent's directory. If the user has
/// sent it to a folder of their own in that very file, this returns that folder instead.
pub(super) fn redirect_memory(
    files: &mut [SettingsFile],
    agent: &Agent,
) -> Result<Option<PathBuf>> {
    let Some(file) = files.iter_mut().find(|file| file.has_hooks()) else { return Ok(None) };
    // mem itself spells the path in full.
    let is_ours = |spelled: PathBuf| spelled.is_absolute() && is_agents(&agent.root, &spelled);
    let users =
        memory_folder_in(&file.path).filter(|_| !memory_setting(&file.path).is_some_and(is_ours));
    if let (None, Content::Json(entries)) = (&users, &mut file.content) {
        let path = as_text(&agent.path())?.to_owned();
        entries.push(Entry::MemoryFolder { name: MEMORY_SETTING, path });
    }
    Ok(users)
}

/// Returns the folders to which settings have moved the host's own memory in a project.
pub(crate) fn moved_memory_folders(directory: &Path) -> Vec<PathBuf> {
    let checkout = Checkout::around(directory);
    let files = [directory, checkout.top.as_path(), checkout.main()]
        .map(|folder| [LOCAL_SETTINGS, ".claude/settings.json"].map(|file| folder.join(file)));
    let files = files.into_iter().flatten().chain(folder().map(|own| own.join("settings.json")));
    files.filter_map(|file| memory_folder_in(&file)).collect()
}

/// Returns the folders in which the host has notes of a project that no agent has.
pub(crate) fn own_notes(root: &Root, directory: &Path) -> Vec<PathBuf> {
    let main = Checkout::around(directory).main().to_string_lossy().into_owned();
    let name = main.encode_utf16().map(|unit| match char::from_u32(unit.into()) {
        Some(letter) if letter.is_ascii_alphanumeric() => letter,
        _ => '-',
    });
    let name: String = name.collect();
    let usual = folder().map(|own| own.join("projects").join(name).join("memory"));
    let is_note =
        |entry: std::fs::DirEntry| layout::stem(&entry.path().to_string_lossy()).is_some();
    let has_notes =
        |folder: &PathBuf| folder.read_dir().into_iter().flatten().flatten().any(is_note);
    let mut folders: Vec<PathBuf> =
        moved_memory_folders(directory).into_iter().chain(usual).collect();
    folders.dedup();
    folders.retain(|folder| has_notes(folder) && !is_agents(root, folder));
    folders
}

/// Returns a file's path inside a folder in which the host keeps memory by default: its own, or
/// a subagent's.
pub(crate) fn path_in_own_memory(file: &Path, transcript: Option<&Path>) -> Option<PathBuf> {
    let configured = folder().ok().and_then(|own| own.canonicalize().ok());
    let beside_transcript = transcript.and_then(|it| it.ancestors().nth(3)?.canonicalize().ok());
    let is_hosts = |folder: &Path| {
        folder.ends_with(".claude")
            || [&configured, &beside_transcript].iter().any(|own| own.as_deref() == Some(folder))
    };
    let is_in = |folder: &Path, names: &[&str]| {
        let holder = folder.parent().filter(|it| names.iter().any(|name| it.ends_with(name)));
        holder.and_then(Path::parent).is_some_and(is_hosts)
    };
    let is_memory = |folder: &&Path| {
        is_in(folder, &["agent-memory", "agent-memory-local"])
            || (folder.ends_with("memory")
                && folder.parent().is_some_and(|project| is_in(project, &["projects"])))
    };
    Some(file.strip_prefix(file.ancestors().skip(1).find(is_memory)?).ok()?.to_owned())
}

/// Tells whether mem's plugin is enabled in the user's settings.
pub(super) fn has_plugin() -> bool {
    let settings = folder().map(|own| parsed(&text_of(&own.join("settings.json"))));
    let is_ours = |(name, is_on): (&String, &Value)| name.starts_with("mem@") && *is_on == true;
    settings.is_ok_and(|all| all["enabledPlugins"].as_object().into_iter().flatten().any(is_ours))
}

fn memory_setting(settings: &Path) -> Option<PathBuf> {
    parsed(&text_of(settings))[MEMORY_SETTING].as_str().map(PathBuf::from)
}

fn memory_folder_in(settings: &Path) -> Option<PathBuf> {
    let path = memory_setting(settings)?;
    let path = match path.strip_prefix("~") {
        Ok(rest) => home().ok()?.join(rest),
        Err(_) => path,
    };
    path.is_absolute().then(|| path.canonicalize().unwrap_or(path))
}

/// Tells whether a folder is the directory of an agent, in this store or in another.
fn is_agents(root: &Root, folder: &Path) -> bool {
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    real.join(crate::store::FORMAT_FILE).exists() || root.agent_at(&real.join("_")).is_some()
}
