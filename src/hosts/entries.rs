//! The entries that mem has in a host's settings.

use std::path::Path;

use serde_json::Value;

use super::event::Event;

/// The name of the MCP server in a host's settings.
pub(super) const SERVER: &str = "mem";
/// The server's flags that are the user's to add, and stay when a host is connected again.
const USERS_FLAGS: [&str; 2] = ["--read-only", "--structured"];

/// How a host is to start mem.
pub(super) struct LaunchCommand {
    /// The name by which the hook is told its host, if it is.
    pub host: Option<&'static str>,
    pub program: String,
    /// What goes after the command: the store and the agent.
    pub flags: Vec<String>,
    pub is_global: bool,
    /// The words of the entries that are there already.
    pub old_words: Vec<String>,
}

impl LaunchCommand {
    /// Returns a command that is good only for telling which entries are mem's.
    pub fn to_recognise() -> Self {
        let program = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
        Self { host: None, program, flags: Vec::new(), is_global: false, old_words: Vec::new() }
    }

    pub fn server(&self) -> Vec<&str> {
        let kept =
            USERS_FLAGS.into_iter().filter(|flag| self.old_words.iter().any(|it| it == flag));
        let flags = self.flags.iter().map(String::as_str);
        [self.program.as_str(), "mcp"].into_iter().chain(flags).chain(kept).collect()
    }

    pub fn hook(&self) -> Vec<&str> {
        let host = self.host.map(|name| ["--host", name]);
        [self.program.as_str(), "hook"]
            .into_iter()
            .chain(self.is_global.then_some("--global"))
            .chain(host.into_iter().flatten())
            .chain(self.flags.iter().map(String::as_str))
            .collect()
    }

    /// Tells whether a command runs mem, wherever that was installed when the entry was made.
    pub fn is_mem(&self, words: &[String]) -> bool {
        words
            .first()
            .is_some_and(|program| *program == self.program || Path::new(program).ends_with("mem"))
    }
}

pub(super) fn shell_line(words: Vec<&str>) -> String {
    shlex::try_join(words).unwrap_or_default()
}

/// Something that mem keeps in a JSON file. A `place` is the names that lead to it from the top.
pub(super) enum Entry {
    /// The MCP server, with fields that it gets unless the user has set them.
    Server { place: Vec<String>, defaults: Value },
    /// A server that names no agent, since it serves worktrees that may have their own.
    RepositoryServer { place: Vec<String>, defaults: Value },
    /// A server that has the program and its arguments in one list.
    ListedServer { place: Vec<String>, defaults: Value },
    /// The name of a server of mem's that is taken out wherever it is found.
    FormerServer(&'static str),
    /// A group for each event, with a hook that has these fields beside its command.
    GroupedHooks(&'static [Event], Value),
    /// Hooks that stand directly in each event's list, in a file that has a `version`.
    FlatHooks(&'static [Event], Value),
    /// An item of a list.
    Member { place: &'static [&'static str], item: &'static str },
    /// The setting that says where the host keeps its own memory.
    MemoryFolder { name: &'static str, path: String },
}

impl Entry {
    /// Returns the server at its usual place.
    pub fn server(defaults: Value) -> Self {
        Self::Server { place: place(&["mcpServers", SERVER]), defaults }
    }

    pub fn describe(&self, launch: &LaunchCommand) -> Option<String> {
        match self {
            Self::Server { .. } | Self::ListedServer { .. } => Some(described_server(launch)),
            Self::RepositoryServer { .. } => Some("the MCP server for worktrees".to_owned()),
            Self::GroupedHooks(..) | Self::FlatHooks(..) => Some(described_hooks(launch)),
            Self::MemoryFolder { name, .. } => Some(format!("`{name}`")),
            Self::FormerServer(_) | Self::Member { .. } => None,
        }
    }
}

pub(super) fn place(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

pub(super) fn described_server(launch: &LaunchCommand) -> String {
    format!("the MCP server `{}`", shell_line(launch.server()))
}

pub(super) fn described_hooks(launch: &LaunchCommand) -> String {
    format!("hooks that run `{}`", shell_line(launch.hook()))
}

/// The result of an edit, or why the file cannot be edited.
pub(super) type Edited<T = ()> = Result<T, String>;

pub(super) fn taken_by_another(name: &str) -> String {
    format!("it has another server called `{name}`")
}
