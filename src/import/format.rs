//! The formats that can be imported.

use std::str::FromStr;

use serde::Serialize;

use crate::error::Error;
use crate::text::names;
use crate::text::visible::excerpt;

/// The tool whose files are imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&'static str")]
#[non_exhaustive]
pub enum Format {
    /// Any Markdown, such as `CLAUDE.md` and `AGENTS.md`.
    Markdown,
    /// Claude Code's memory folder and transcripts.
    ClaudeCode,
    /// An OpenClaw workspace.
    OpenClaw,
    /// Cline's memory bank.
    Cline,
    /// Letta's memory folder, or its blocks and archival passages as JSON.
    Letta,
    /// Basic Memory's notes.
    BasicMemory,
    /// Hermes's entries, set apart by `§`.
    Hermes,
    /// The knowledge graph of MCP's reference memory server.
    ServerMemory,
    /// The result of mem0's `get_all`.
    Mem0,
    /// Codex's rollouts.
    Codex,
    /// What `mem export` writes, or an agent's directory.
    Mem,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Markdown,
        Self::ClaudeCode,
        Self::OpenClaw,
        Self::Cline,
        Self::Letta,
        Self::BasicMemory,
        Self::Hermes,
        Self::ServerMemory,
        Self::Mem0,
        Self::Codex,
        Self::Mem,
    ];

    /// Returns the name that it has on the command line and in JSON.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// Returns its name, then what else people call it.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Markdown => &["markdown", "md", "claude-md", "agents-md"],
            Self::ClaudeCode => &["claude-code", "claude"],
            Self::OpenClaw => &["openclaw"],
            Self::Cline => &["cline"],
            Self::Letta => &["letta"],
            Self::BasicMemory => &["basic-memory"],
            Self::Hermes => &["hermes"],
            Self::ServerMemory => &["server-memory", "mcp", "mcp-memory"],
            Self::Mem0 => &["mem0"],
            Self::Codex => &["codex"],
            Self::Mem => &["mem", "export"],
        }
    }

    /// Tells whether the tool writes text files, and whether it writes JSON.
    pub(super) fn writes(self) -> (bool, bool) {
        match self {
            Self::Markdown | Self::OpenClaw | Self::Cline | Self::BasicMemory | Self::Hermes => {
                (true, false)
            }
            Self::ClaudeCode | Self::Letta | Self::Mem => (true, true),
            Self::ServerMemory | Self::Mem0 | Self::Codex => (false, true),
        }
    }
}

impl From<Format> for &'static str {
    fn from(format: Format) -> Self {
        format.name()
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_meant = |format: &&Self| format.names().iter().any(|own| names::same(own, name));
        Self::ALL.iter().find(is_meant).copied().ok_or_else(|| {
            let all: Vec<&str> = Self::ALL.iter().map(|format| format.name()).collect();
            let message = format!("there is no format `{}`", excerpt(name, 40));
            Error::usage(message, format!("use one of: {}", all.join(", ")))
        })
    }
}
