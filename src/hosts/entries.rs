//! The entries that mem has in a host's settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::profile::{Event, Host};
use super::{json, opencode, toml};
use crate::text::encoding::read_stored;

/// The name of the MCP server in a host's settings.
pub(super) const SERVER: &str = "mem";
/// The server's flags that are the user's to add, and stay when a host is connected again.
const USERS_FLAGS: [&str; 2] = ["--read-only", "--structured"];

/// How a host is to start mem.
pub(super) struct LaunchCommand {
    pub host: Host,
    pub program: String,
    /// What goes after the command: the store and the agent.
    pub flags: Vec<String>,
    pub is_global: bool,
    /// The words of the entries that are there already.
    pub old_words: Vec<String>,
}

impl LaunchCommand {
    /// Returns a command that is good only for telling which entries are mem's.
    pub fn to_recognise(host: Host) -> Self {
        let program = std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
        Self { host, program, flags: Vec::new(), is_global: false, old_words: Vec::new() }
    }

    pub fn server(&self) -> Vec<&str> {
        let kept =
            USERS_FLAGS.into_iter().filter(|flag| self.old_words.iter().any(|it| it == flag));
        let flags = self.flags.iter().map(String::as_str);
        [self.program.as_str(), "mcp"].into_iter().chain(flags).chain(kept).collect()
    }

    /// Other hosts run the hooks in Claude Code's settings too, so those name no host.
    pub fn hook(&self) -> Vec<&str> {
        let host = (self.host != Host::ClaudeCode).then(|| ["--host", self.host.into()]);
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

/// A settings file, and what mem keeps in it.
pub(crate) struct SettingsFile {
    pub path: PathBuf,
    pub(super) content: Content,
}

pub(super) enum Content {
    Json(Vec<Entry>),
    JsonWithComments(Vec<Entry>),
    /// Codex's server.
    Toml,
    /// opencode's plugin, which is mem's as a whole.
    Plugin,
}

/// Something that mem keeps in a JSON file. A `place` is the names that lead to it from the top.
pub(super) enum Entry {
    /// The MCP server, with fields that it gets unless the user has set them.
    Server { place: Vec<String>, defaults: Value },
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

    fn describe(&self, launch: &LaunchCommand) -> Option<String> {
        match self {
            Self::Server { .. } | Self::ListedServer { .. } => Some(described_server(launch)),
            Self::GroupedHooks(..) | Self::FlatHooks(..) => Some(described_hooks(launch)),
            Self::MemoryFolder { name, .. } => Some(format!("`{name}`")),
            Self::FormerServer(_) | Self::Member { .. } => None,
        }
    }
}

pub(super) fn place(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

impl SettingsFile {
    pub(super) fn new(path: PathBuf, content: Content) -> Self {
        Self { path, content }
    }

    pub(super) fn json(path: PathBuf, entries: impl Into<Vec<Entry>>) -> Self {
        Self::new(path, Content::Json(entries.into()))
    }

    /// Returns the text with mem's entries set or removed, or why that cannot be done.
    pub(super) fn edit(&self, text: &str, launch: &LaunchCommand, remove: bool) -> Edited<String> {
        match &self.content {
            Content::Json(entries) => json::edit(text, false, entries, launch, remove),
            Content::JsonWithComments(entries) => json::edit(text, true, entries, launch, remove),
            Content::Toml => toml::edit(text, launch, remove),
            Content::Plugin => opencode::edit_plugin(text, launch, remove),
        }
    }

    /// Returns the words of each of mem's commands that the file has now.
    pub(super) fn commands(&self, launch: &LaunchCommand) -> Vec<Vec<String>> {
        let text = text_of(&self.path);
        let mut commands = match &self.content {
            Content::Json(entries) | Content::JsonWithComments(entries) => {
                json::commands(&text, entries)
            }
            Content::Toml => Vec::from_iter(toml::command(&text)),
            Content::Plugin => Vec::from_iter(opencode::plugin_command(&text)),
        };
        commands.retain(|words| launch.is_mem(words));
        commands
    }

    pub(super) fn has_hooks(&self) -> bool {
        let is_hooks = |entry| matches!(entry, &Entry::GroupedHooks(..) | &Entry::FlatHooks(..));
        match &self.content {
            Content::Json(all) | Content::JsonWithComments(all) => all.iter().any(is_hooks),
            Content::Toml => false,
            Content::Plugin => true,
        }
    }

    pub(super) fn describe(&self, launch: &LaunchCommand) -> String {
        match &self.content {
            Content::Json(entries) | Content::JsonWithComments(entries) => {
                Vec::from_iter(entries.iter().filter_map(|it| it.describe(launch))).join(", and ")
            }
            Content::Toml => described_server(launch),
            Content::Plugin => described_hooks(launch),
        }
    }
}

fn described_server(launch: &LaunchCommand) -> String {
    format!("the MCP server `{}`", shell_line(launch.server()))
}

fn described_hooks(launch: &LaunchCommand) -> String {
    format!("hooks that run `{}`", shell_line(launch.hook()))
}

/// Returns the text of a settings file; empty if it cannot be read.
pub(super) fn text_of(path: &Path) -> String {
    std::fs::read(path).ok().and_then(|bytes| read_stored(&bytes)).unwrap_or_default()
}

/// The result of an edit, or why the file cannot be edited.
pub(super) type Edited<T = ()> = Result<T, String>;

pub(super) fn taken_by_another(name: &str) -> String {
    format!("it has another server called `{name}`")
}
