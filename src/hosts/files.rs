//! Which files each host reads, and which of the entries each holds.

use std::env;
use std::path::{Path, PathBuf};

use super::entries::{Content, LaunchCommand};
use super::{Host, json, toml};
use crate::error::{Error, Result};
use crate::text::encoding::read_stored;

/// A settings file, and what mem keeps in it.
pub(super) struct SettingsFile {
    pub path: PathBuf,
    content: Content,
}

pub(super) fn of(host: Host, project: Option<&Path>) -> Result<Vec<SettingsFile>> {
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
    Ok(files.into_iter().map(|(path, content)| SettingsFile { path, content }).collect())
}

impl SettingsFile {
    /// Returns the text with mem's entries set or removed, or why that cannot be done.
    pub fn edit(&self, text: &str, launch: &LaunchCommand, remove: bool) -> Result<String, String> {
        match self.content {
            Content::TomlServer => toml::edit(text, launch, remove),
            content => json::edit(text, content, launch, remove),
        }
    }

    /// Returns the words after the program in each of mem's entries that the file has now.
    pub fn entries(&self, launch: &LaunchCommand) -> Vec<Vec<String>> {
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

    pub fn describe(&self, launch: &LaunchCommand) -> String {
        match self.content {
            Content::Hooks | Content::HooksAndApproval => {
                format!("hooks that run `{}`", launch.shell_line("hook"))
            }
            _ => format!("the MCP server `{}`", launch.shell_line("mcp")),
        }
    }
}
