//! Which files each host reads, and which entries mem has in them.

use std::env;
use std::path::{Path, PathBuf};

use super::{Host, json, toml};
use crate::error::{Error, Result};
use crate::text::encoding::read_stored;

/// The name of the MCP server in every host's settings.
pub(super) const SERVER: &str = "mem";

/// How a host is to start mem.
pub(super) struct Launch {
    pub program: String,
    /// What goes after the command: the store and the agent.
    pub flags: Vec<String>,
    pub is_global: bool,
}

impl Launch {
    /// Returns the server's arguments. A `--read-only` among the `old` ones stays.
    pub fn server_arguments<'a>(&'a self, mut old: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let flags = self.flags.iter().map(String::as_str);
        ["mcp"].into_iter().chain(flags).chain(old.find(|flag| *flag == "--read-only")).collect()
    }

    pub fn shell_line(&self, command: &str) -> String {
        let words = [self.program.as_str(), command]
            .into_iter()
            .chain((self.is_global && command == "hook").then_some("--global"))
            .chain(self.flags.iter().map(String::as_str));
        shlex::try_join(words).unwrap_or_default()
    }

    /// Tells whether a program is mem, wherever it was installed when the entry was made.
    pub fn is_mem(&self, program: &str) -> bool {
        program == self.program || Path::new(program).file_name().is_some_and(|name| name == "mem")
    }
}

/// A settings file, and what mem keeps in it.
pub(super) struct File {
    pub path: PathBuf,
    content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Server,
    /// Gemini CLI allows comments in its JSON.
    ServerAmidComments,
    TomlServer,
    Hooks,
    /// Claude Code starts a project's server only once it is approved.
    HooksAndApproval,
}

pub(super) fn of(host: Host, project: Option<&Path>) -> Result<Vec<File>> {
    let home =
        || env::home_dir().ok_or_else(|| Error::usage("there is no home directory", "set HOME"));
    let moved =
        |variable: &str| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let own = |variable: &str, usual: &str| {
        moved(variable).map_or_else(|| Ok(home()?.join(usual)), Ok::<_, Error>)
    };
    let base = || project.map_or_else(home, |project| Ok(project.to_owned()));
    let files = match (host, project) {
        (Host::ClaudeCode, Some(project)) => vec![
            (project.join(".mcp.json"), Content::Server),
            (project.join(".claude/settings.local.json"), Content::HooksAndApproval),
        ],
        (Host::ClaudeCode, None) => vec![
            (own("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"), Content::Server),
            (own("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"), Content::Hooks),
        ],
        (Host::Codex, Some(project)) => {
            vec![(project.join(".codex/config.toml"), Content::TomlServer)]
        }
        (Host::Codex, None) => {
            vec![(own("CODEX_HOME", ".codex")?.join("config.toml"), Content::TomlServer)]
        }
        (Host::Cursor, _) => vec![(base()?.join(".cursor/mcp.json"), Content::Server)],
        (Host::Gemini, _) => {
            vec![(base()?.join(".gemini/settings.json"), Content::ServerAmidComments)]
        }
        (Host::ClaudeDesktop, _) => {
            let folder = match cfg!(target_os = "macos") {
                true => home()?.join("Library/Application Support"),
                false => own("XDG_CONFIG_HOME", ".config")?,
            };
            vec![(folder.join("Claude/claude_desktop_config.json"), Content::Server)]
        }
    };
    Ok(files.into_iter().map(|(path, content)| File { path, content }).collect())
}

impl File {
    /// Returns the text with mem's entries set or removed, or why that cannot be done.
    pub fn edit(&self, text: &str, launch: &Launch, remove: bool) -> Result<String, String> {
        match self.content {
            Content::TomlServer => toml::edit(text, launch, remove),
            content => json::edit(text, content, launch, remove),
        }
    }

    /// Returns the words after the program in each of mem's entries that the file has now.
    pub fn entries(&self, launch: &Launch) -> Vec<Vec<String>> {
        let text = std::fs::read(&self.path)
            .ok()
            .and_then(|bytes| read_stored(&bytes))
            .unwrap_or_default();
        let mut commands = match self.content {
            Content::TomlServer => Vec::from_iter(toml::command(&text)),
            _ => json::commands(&text),
        };
        commands.retain(|words| words.first().is_some_and(|program| launch.is_mem(program)));
        commands.into_iter().map(|words| words[1..].to_vec()).collect()
    }

    pub fn describe(&self, launch: &Launch) -> String {
        match self.content {
            Content::Hooks | Content::HooksAndApproval => {
                format!("hooks that run `{}`", launch.shell_line("hook"))
            }
            _ => format!("the MCP server `{}`", launch.shell_line("mcp")),
        }
    }
}

pub(super) fn taken_by_another() -> String {
    format!("it has another server called `{SERVER}`")
}
