//! The hosts that mem knows.

use std::env;

use serde::Serialize;
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use super::profile::Profile;
use super::{claude_code, claude_desktop, codex, copilot, cursor, gemini, opencode};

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
