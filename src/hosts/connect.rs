//! Setting up a host: a few entries in its settings files, and an agent for the project.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::edit::Edit;
use super::entries::LaunchCommand;
use super::host::{Host, HostScope};
use super::sharing::Sharing;
use super::{claude_code, claude_desktop, project, survey};
use crate::agent::Agent;
use crate::commands;
use crate::error::{Error, Outcome, Result, Warning, WarningKind};
use crate::store::{AgentName, Checkout, Root, as_text};

/// What to set up, or to take away.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Connection {
    /// The host.
    pub host: Host,
    /// The command that the host is to run: a name on its `PATH`, or an absolute path.
    pub program: PathBuf,
    /// A directory of the project.
    pub directory: PathBuf,
    /// The agent; by default the project gets one of its own.
    pub agent: Option<AgentName>,
    /// Whether to edit the user's settings and not the project's. Unless an agent is named, the
    /// host then gets whichever is meant where it runs.
    pub global: bool,
    /// Agents of the same tenant whose facts the agent is to recall too. They are created if need be.
    /// With `global` and no `agent`, every agent recalls them.
    pub reads: Vec<String>,
    /// A folder of the project that holds a team's memory, which the agent is to recall too.
    pub team: Option<PathBuf>,
    /// Whether to tell the host's command where the store is.
    pub names_root: bool,
    /// Whether to take the entries away.
    pub remove: bool,
    /// Whether to change nothing.
    pub dry_run: bool,
}

/// What was set up or taken away.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Connected {
    /// The host.
    pub host: Host,
    /// The agent that it gets here.
    pub agent: AgentName,
    /// Where that agent's memory is.
    pub path: PathBuf,
    /// The directory in which the command now means that agent, if there is one.
    pub project: Option<PathBuf>,
    /// The agents whose facts it was told to recall too.
    pub reads: Vec<AgentName>,
    /// The host's settings files.
    pub files: Vec<HostFile>,
    /// Whether any file changes.
    pub changed: bool,
    /// What will be stored, and for how long.
    pub stored: String,
    /// What the entries let the host do without asking.
    pub allowed: Vec<String>,
    /// What the user must still approve in the host.
    pub to_approve: Option<&'static str>,
    /// The folders in which the host has notes of its own, which it no longer loads.
    pub to_import: Vec<PathBuf>,
}

/// One of a host's settings files.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HostFile {
    /// Where it is.
    pub path: PathBuf,
    /// `created`, `changed`, `deleted` or `unchanged`.
    pub action: &'static str,
    /// What mem's entries there are. The rest of the file may hold keys, and is never shown.
    pub entries: String,
}

impl Connection {
    /// Returns the set-up of a host for the project that `directory` is in.
    pub fn new(host: Host, program: impl Into<PathBuf>, directory: impl Into<PathBuf>) -> Self {
        Self {
            host,
            program: program.into(),
            directory: directory.into(),
            agent: None,
            global: false,
            reads: Vec::new(),
            team: None,
            names_root: true,
            remove: false,
            dry_run: false,
        }
    }
}

pub(crate) fn connect(root: &Root, connection: &Connection) -> Result<Outcome<Connected>> {
    let Connection { host, remove, dry_run, .. } = *connection;
    let directory = &connection.directory;
    let directory =
        directory.canonicalize().map_err(|cause| Error::io("find", directory.display(), &cause))?;
    let is_global = connection.global || host == Host::ClaudeDesktop;
    let project = (!is_global).then(|| Checkout::around(&directory).top);
    let agent_name = match (&connection.agent, &project) {
        (Some(agent_name), _) => agent_name.clone(),
        (None, Some(project)) if remove => {
            project::agent_for(root, project).or_else(|_| root.default_agent(None))?
        }
        (None, Some(project)) => project::agent_for(root, project)?,
        (None, None) => root.default_agent((host == Host::ClaudeDesktop).then_some(&directory))?,
    };
    let agent = Agent::open(root, &agent_name)?.with_actor("connect");
    let is_new = agent.folder()?.is_none();
    let team = connection.team.as_ref().map(|folder| directory.join(folder));
    let is_for_all = connection.global && connection.agent.is_none();
    let sharing = Sharing::plan(root, &agent_name, (&connection.reads, is_for_all), team)?;

    let mut files = (host.profile().files)(project.as_deref())?;
    // What a worktree shares with a main checkout that is connected itself belongs to that one.
    let checkout = Checkout::around(&directory);
    let is_in_worktree = !is_global && checkout.main() != checkout.top;
    let main_agent = is_in_worktree
        .then(|| host.commands(HostScope::Project, checkout.main(), |file| !file.has_hooks()));
    let main_agent = main_agent.and_then(|commands| survey::agent_in(&commands.concat()));
    files.retain(|file| main_agent.is_none() || file.path.starts_with(&checkout.top));
    let mut launch = launch_command(root, connection, &agent_name)?;
    launch.old_words = files.iter().flat_map(|file| file.commands(&launch)).flatten().collect();
    let mut notes = changes_of_course(root, connection, &launch, project.as_deref(), &agent_name)?;
    notes.extend(sharing.note.clone());
    if remove && host == Host::ClaudeCode && main_agent.is_some() {
        let main = checkout.main().display();
        notes.push(format!(
            "this worktree also has the connection of {main}; remove that one there"
        ));
    }
    let (mut allowed, mut to_import) = (Vec::new(), Vec::new());
    if host.profile().allows_tools {
        allowed.push("the model may call mem's tools; `mem undo` reverses what it changes".into());
    }
    if host == Host::ClaudeCode {
        match claude_code::redirect_memory(&mut files, &agent)? {
            _ if remove => {}
            Some(folder) if folder == agent.real_path() => {}
            Some(folder) => notes.push(format!(
                "Claude Code keeps its own memory in {}, as you have set, where mem refuses secrets but does not recall; to manage it, `mem adopt` it and connect with that agent",
                folder.display()
            )),
            None => {
                allowed.push("Claude Code keeps its own memory in the agent's directory".into());
                to_import.extend(project.iter().flat_map(|it| claude_code::own_notes(root, it)));
            }
        }
    }
    let edits = files.iter().map(|it| Edit::plan(&it.path, |text| it.edit(text, &launch, remove)));
    let edits = edits.collect::<Result<Vec<_>>>()?;

    let connected = project.as_deref().filter(|_| !remove);
    let recorded = connected.map(|project| project::recorded(root, project)).transpose()?;
    let unrecorded = connected.filter(|_| recorded.flatten().as_ref() != Some(&agent_name));
    if !dry_run {
        if !sharing.agents.is_empty() {
            sharing.apply(root, &agent_name, is_for_all)?;
        }
        if is_new && !remove {
            commands::init(&agent)?;
        }
        unrecorded.iter().try_for_each(|project| root.set_project(project, &agent_name))?;
        connected.iter().try_for_each(|project| root.note_identity(project))?;
        edits.iter().try_for_each(Edit::save)?;
        project.iter().for_each(|project| edits.iter().for_each(|edit| edit.prune(project)));
    }
    let changed = unrecorded.is_some()
        || sharing.added_to(&agent.settings.reads).is_some()
        || edits.iter().any(Edit::is_change);
    let files = edits.into_iter().zip(&files).map(|(edit, file)| HostFile {
        action: edit.action(),
        path: edit.path,
        entries: file.describe(&launch),
    });
    let to_approve = host.profile().to_approve[usize::from(is_global)];
    let connected = Connected {
        host,
        agent: agent_name,
        path: agent.path(),
        project,
        reads: sharing.agents,
        files: files.collect(),
        changed,
        stored: stored(&agent, host),
        allowed: if remove { Vec::new() } else { allowed },
        to_approve: Some(to_approve).filter(|text| !text.is_empty() && !remove),
        to_import,
    };
    let warnings =
        notes.iter().map(|note| Warning::new(WarningKind::Connection, root.redact(note)));
    Ok(Outcome::new(connected, warnings.collect()))
}

fn launch_command(
    root: &Root,
    connection: &Connection,
    agent: &AgentName,
) -> Result<LaunchCommand> {
    let Connection { host, global, .. } = *connection;
    let mut flags = Vec::new();
    if connection.names_root {
        flags.extend(["--root", as_text(root.path())?].map(str::to_owned));
    }
    if connection.agent.is_some() || !global || host == Host::ClaudeDesktop {
        flags.extend(["--agent".to_owned(), agent.to_string()]);
    }
    let program = as_text(&connection.program)?.to_owned();
    // Other hosts run the hooks in Claude Code's settings too, so those name no host.
    let host = (host != Host::ClaudeCode).then(|| host.into());
    Ok(LaunchCommand { host, program, flags, is_global: global, old_words: Vec::new() })
}

/// Says where a host or the terminal has been using another memory, and what stays connected.
fn changes_of_course(
    root: &Root,
    connection: &Connection,
    launch: &LaunchCommand,
    project: Option<&Path>,
    agent: &AgentName,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if connection.remove {
        if project.is_some() && connection.host.is_connected_globally() {
            notes.push("mem is in your own settings too, and goes on here; add --global to take it out of those".to_owned());
        }
        return Ok(notes);
    }
    let old = survey::agent_in(&launch.old_words).filter(|old| old != agent);
    notes.extend(old.map(|old| {
        format!("the host used {old} until now; connect again with `-a {old}` to keep that memory")
    }));
    let old = survey::value_in(&launch.old_words, &["--root"])
        .filter(|old| Path::new(old) != root.path());
    notes.extend(old.map(|old| {
        format!(
            "the host used the store {old} until now; connect again with that as --root to keep it"
        )
    }));
    if let Some(project) = project {
        match project::recorded(root, project)? {
            Some(old) if old != *agent => notes.push(format!("this project's agent was {old}; other hosts keep that until they are connected again")),
            None if connection.agent.is_none() && root.agent_of_same_project(project, true)?.is_some() => {
                notes.push(format!("this project is connected at another path too, and keeps its agent {agent}; `-a NAME` gives it another"));
            }
            None if connection.host.is_connected_globally() => {
                let old = root.default_agent(Some(project)).ok().filter(|old| old != agent);
                notes.extend(old.map(|old| format!("hosts used {old} in this project until now, and what they stored stays there; connect with `-a {old}` to keep that memory")));
            }
            Some(_) if connection.agent.is_none() && root.has_changed_folder(project) => {
                notes.push(format!("another folder was at this path when it got the agent {agent}; if this is a new project, connect it with `-a NAME`"));
            }
            _ => {}
        }
    }
    if connection.host == Host::ClaudeCode && claude_desktop::overrides_projects() {
        notes.push("Claude Desktop has a server called `mem`, which replaces this one in its Code tab; run `mem connect claude-desktop` again, with its agent, to rename that".to_owned());
    }
    Ok(notes)
}

fn stored(agent: &Agent, host: Host) -> String {
    let span = |days: Option<u32>| {
        days.map_or_else(|| "forever".to_owned(), |days| format!("for {days} days"))
    };
    let retention = agent.settings.retention;
    let turns = match host.profile().events.is_empty() {
        false => format!(
            "Your prompts and the agent's final answers are stored too, as transcripts with secrets redacted, {}",
            span(retention.transcripts)
        ),
        true => "No transcript is stored".to_owned(),
    };
    format!(
        "Facts that the agent writes are stored until they are forgotten, and the history of changes {}. {turns}. \
        `mem consolidate` deletes what is older; `mem connect cron` schedules it.",
        span(retention.history)
    )
}
