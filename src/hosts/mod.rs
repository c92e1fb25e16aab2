//! Setting up a host: a few entries in its settings files, and an agent for the project.

mod entries;
mod files;
mod json;
mod project;
mod toml;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::entries::LaunchCommand;
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::store::{AgentName, Root, as_text, platform};
use crate::text::encoding;

/// A program that runs agents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Host {
    /// Claude Code, which gets the MCP server and the hooks.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Cursor.
    Cursor,
    /// Gemini CLI.
    Gemini,
    /// Claude Desktop, which has no projects.
    ClaudeDesktop,
}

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
    /// The host's settings files.
    pub files: Vec<HostFile>,
    /// Whether any file changes.
    pub changed: bool,
    /// What will be stored, and for how long.
    pub stored: String,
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
            names_root: true,
            remove: false,
            dry_run: false,
        }
    }
}

pub(crate) fn connect(root: &Root, connection: &Connection) -> Result<Outcome<Connected>> {
    let Connection { host, directory, remove, dry_run, .. } = connection;
    let is_global = connection.global || *host == Host::ClaudeDesktop;
    let directory =
        directory.canonicalize().map_err(|cause| Error::io("find", directory.display(), &cause))?;
    let project = (!is_global).then(|| project::top_of(&directory));
    let agent_name = match (&connection.agent, &project) {
        (Some(agent_name), _) => agent_name.clone(),
        (None, Some(project)) => project::agent_for(root, project)?,
        (None, None) => root.default_agent(Some(&directory))?,
    };
    let agent = Agent::open(root, &agent_name)?;
    agent.folder()?;

    let mut flags = Vec::new();
    if connection.names_root {
        flags.extend(["--root", as_text(root.path())?].map(str::to_owned));
    }
    if connection.agent.is_some() || !connection.global || *host == Host::ClaudeDesktop {
        flags.extend(["--agent".to_owned(), agent_name.to_string()]);
    }
    let launch =
        LaunchCommand { program: as_text(&connection.program)?.to_owned(), flags, is_global };
    let warnings = changes_of_course(root, connection, &launch, project.as_deref(), &agent_name)?;

    let mut edits = Vec::new();
    for file in files::of(*host, project.as_deref())? {
        let edit = Edit::plan(&file.path, |text| file.edit(text, &launch, *remove))?;
        edits.push((edit, file.describe(&launch)));
    }

    let unrecorded = match project.as_deref().filter(|_| !remove) {
        Some(project) if project::recorded(root, project)?.as_ref() != Some(&agent_name) => {
            Some(project)
        }
        _ => None,
    };
    if !dry_run {
        unrecorded.iter().try_for_each(|project| root.set_project(project, &agent_name))?;
        edits.iter().try_for_each(|(edit, _)| edit.save())?;
    }
    let changed = unrecorded.is_some() || edits.iter().any(|(edit, _)| edit.old != edit.new);
    let files = edits.into_iter().map(|(edit, entries)| HostFile {
        action: edit.action(),
        path: edit.path,
        entries,
    });
    let (path, stored) = (agent.path(), stored(&agent, *host));
    Ok(Outcome::new(
        Connected {
            host: *host,
            agent: agent_name,
            path,
            project,
            files: files.collect(),
            changed,
            stored,
        },
        warnings,
    ))
}

/// Says where a host or the terminal has been using another memory, and what stays connected.
fn changes_of_course(
    root: &Root,
    connection: &Connection,
    launch: &LaunchCommand,
    project: Option<&Path>,
    agent: &AgentName,
) -> Result<Vec<Warning>> {
    let entries = |project| {
        Ok::<Vec<_>, Error>(
            files::of(connection.host, project)?
                .iter()
                .flat_map(|file| file.entries(launch))
                .collect(),
        )
    };
    let mut notes = Vec::new();
    if connection.remove {
        if project.is_some() && entries(None).is_ok_and(|entries| !entries.is_empty()) {
            notes.push("mem is in your own settings too, and goes on here; add --global to take it out of those".to_owned());
        }
    } else {
        for words in entries(project)? {
            let value = |flags: &[&str]| {
                words
                    .windows(2)
                    .find(|pair| flags.contains(&pair[0].as_str()))
                    .map(|pair| pair[1].clone())
            };
            let old = value(&["-a", "--agent"])
                .and_then(|name| name.parse::<AgentName>().ok())
                .filter(|old| old != agent);
            notes.extend(old.map(|old| format!("the host used {old} until now; connect again with `-a {old}` to keep that memory")));
            let old = value(&["--root"]).filter(|old| Path::new(old) != root.path());
            notes.extend(old.map(|old| format!("the host used the store {old} until now; connect again with that as --root to keep it")));
        }
        let old = project
            .map(|project| project::recorded(root, project))
            .transpose()?
            .flatten()
            .filter(|old| old != agent);
        notes.extend(old.map(|old| format!("this project's agent was {old}; other hosts keep that until they are connected again")));
    }
    notes.sort();
    notes.dedup();
    Ok(notes.iter().map(|note| Warning::new(WarningKind::Connection, root.redact(note))).collect())
}

/// Tells whether Claude Code's settings in a project run mem's hook.
pub(crate) fn has_hooks(project: &Path) -> bool {
    let program = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
    let launch = LaunchCommand { program, flags: Vec::new(), is_global: false };
    let entries = files::of(Host::ClaudeCode, Some(project))
        .into_iter()
        .flatten()
        .flat_map(|file| file.entries(&launch));
    entries.flatten().any(|word| word == "hook")
}

fn stored(agent: &Agent, host: Host) -> String {
    let span = |days: Option<u32>| {
        days.map_or_else(|| "forever".to_owned(), |days| format!("for {days} days"))
    };
    let retention = agent.settings.retention;
    let turns = match host {
        Host::ClaudeCode => format!(
            "Your prompts and the agent's final answers are stored too, as transcripts with secrets redacted, {}",
            span(retention.transcripts)
        ),
        _ => "No transcript is stored".to_owned(),
    };
    format!(
        "Facts that the agent writes are stored until they are forgotten, and the history of changes {}. {turns}. \
        `mem consolidate` deletes what is older; `mem connect cron` schedules it.",
        span(retention.history)
    )
}

/// A settings file before and after; `None` where it does not exist.
struct Edit {
    path: PathBuf,
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
}

impl Edit {
    /// `edit` returns an empty text when nothing is left in the file, or else why it cannot edit it.
    fn plan(path: &Path, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<Self> {
        let unfit = |cause: &str| {
            let message = format!("{}: {cause}, so nothing was changed", path.display());
            Error::new(ErrorKind::Settings, message, "fix that file and run this again")
        };
        let old = Self::read(path)?;
        let (text, encoding) = encoding::decode(old.as_deref().unwrap_or_default())
            .map_err(|fault| unfit(fault.cause))?;
        let new = match edit(&text).map_err(|cause| unfit(&cause))? {
            new if new == text => old.clone(),
            new if new.is_empty() && !path.is_symlink() => None,
            new if new.is_empty() && path.extension().is_some_and(|suffix| suffix == "json") => {
                Some(b"{}\n".to_vec())
            }
            new => Some(encoding::encode(&new, encoding)),
        };
        Ok(Self { path: path.to_owned(), old, new })
    }

    fn read(path: &Path) -> Result<Option<Vec<u8>>> {
        match std::fs::read(path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|cause| Error::io("read", path.display(), &cause)),
        }
    }

    fn action(&self) -> &'static str {
        match (&self.old, &self.new) {
            (old, new) if old == new => "unchanged",
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "changed",
        }
    }

    fn save(&self) -> Result<()> {
        if self.old == self.new {
            return Ok(());
        }
        // A host that is running writes to some of these files too.
        if Self::read(&self.path)? != self.old {
            let message = format!("{} changed just now", self.path.display());
            return Err(Error::new(ErrorKind::Conflict, message, "run this again"));
        }
        let saved = match &self.new {
            None => std::fs::remove_file(&self.path),
            // The file may be a link into the owner's dotfiles, which has to stay one.
            Some(bytes) => {
                self.path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| {
                    platform::replace_ambient_file(
                        &self.path.canonicalize().unwrap_or_else(|_| self.path.clone()),
                        bytes,
                    )
                })
            }
        };
        saved.map_err(|cause| Error::io("write", self.path.display(), &cause))
    }
}
