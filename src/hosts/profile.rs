//! What mem knows of a host. Each host's file has one [`Profile`].

use std::env;
use std::path::{Path, PathBuf};

use serde::Serialize;
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use super::entries::SettingsFile;
use super::{claude_code, claude_desktop, codex, copilot, cursor, gemini, opencode};
use crate::error::{Error, Result};
use crate::store::Checkout;

/// A program that runs agents. It parses from, and displays as, its name in `mem connect`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    EnumIter,
    EnumString,
    IntoStaticStr,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Host {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Cursor.
    Cursor,
    /// Gemini CLI.
    Gemini,
    /// opencode.
    Opencode,
    /// GitHub Copilot CLI.
    Copilot,
    /// Claude Desktop, which has no projects and no hooks.
    ClaudeDesktop,
}

/// Where a host's connection is set. Where there are several, the first of these acts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HostScope {
    /// In a project's settings.
    Project,
    /// In the user's own settings.
    Global,
    /// In a plugin.
    Plugin,
}

pub(crate) struct Profile {
    pub title: &'static str,
    /// Any of these on `PATH` shows that the host is installed, and so does its folder.
    pub programs: &'static [&'static str],
    pub folder: fn() -> Result<PathBuf>,
    /// The files that get entries, in a project or with `None` for all projects.
    pub files: fn(Option<&Path>) -> Result<Vec<SettingsFile>>,
    /// The folders whose project files it reads in a checkout.
    pub projects: fn(&Checkout) -> Vec<&Path>,
    pub events: &'static [Event],
    /// Whether a conversation that is resumed still has what the hook gave at its start.
    pub keeps_opening: bool,
    /// Whether the entries let the model call the tools without a question.
    pub allows_tools: bool,
    /// What the user must still approve in the host, for a project and for all projects.
    pub to_approve: [&'static str; 2],
}

/// One of a host's events that mem's hook is run for.
pub(crate) struct Event {
    pub name: &'static str,
    pub moment: Moment,
    /// The tools that it is for.
    pub matcher: Option<&'static str>,
}

/// What an event means, in any host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Start,
    SubagentStart,
    Prompt,
    BeforeEdit,
    AfterEdit,
    Answer,
    /// The conversation is about to be summarised, in a host that does not start it again then.
    Compact,
}

impl Event {
    pub(super) const fn new(name: &'static str, moment: Moment) -> Self {
        Self { name, moment, matcher: None }
    }

    pub(super) const fn of_tools(self, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..self }
    }
}

impl Host {
    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Self::ClaudeCode => &claude_code::PROFILE,
            Self::Codex => &codex::PROFILE,
            Self::Cursor => &cursor::PROFILE,
            Self::Gemini => &gemini::PROFILE,
            Self::Opencode => &opencode::PROFILE,
            Self::Copilot => &copilot::PROFILE,
            Self::ClaudeDesktop => &claude_desktop::PROFILE,
        }
    }

    /// Returns the name that its maker gives it.
    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// Returns the hosts that are on `PATH`, or have their folder in the user's home.
    pub fn installed() -> Vec<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let is_on_path =
            |program: &&str| env::split_paths(&path).any(|folder| folder.join(program).is_file());
        let is_installed = |host: &Self| {
            let Profile { programs, folder, .. } = host.profile();
            programs.iter().any(is_on_path) || folder().is_ok_and(|folder| folder.is_dir())
        };
        Self::iter().filter(is_installed).collect()
    }
}

pub(super) fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::usage("there is no home directory", "set HOME"))
}

/// Returns the folder that a variable names, or else the `usual` one in the home directory.
pub(super) fn moved_by(variable: &str, usual: &str) -> Result<PathBuf> {
    let moved = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    moved.map_or_else(|| Ok(home()?.join(usual)), Ok)
}
