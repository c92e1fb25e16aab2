//! GitHub Copilot CLI.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::Entry;
use super::event::{Event, Moment};
use super::file::SettingsFile;
use super::profile::{Profile, moved_by};
use crate::error::Result;

pub(super) const PROFILE: Profile = Profile {
    title: "Copilot CLI",
    programs: &["copilot"],
    folder,
    files,
    projects: |_, checkout| vec![&checkout.top],
    events: &[
        Event::new("sessionStart", Moment::Start),
        // What a command answers to `userPromptSubmitted` is discarded.
        Event::new("userPromptTransformed", Moment::Prompt),
        Event::new("postToolUse", Moment::AfterEdit).of_tools("create|edit|apply_patch"),
        Event::new("agentStop", Moment::Answer),
        Event::new("preCompact", Moment::Compact),
    ],
    keeps_opening: false,
    allows_tools: false,
    to_approve: [
        "trust this folder, and allow mem's tools when asked or with `--allow-tool mem`",
        "allow mem's tools when asked, or with `--allow-tool mem`",
    ],
};

fn folder() -> Result<PathBuf> {
    moved_by("COPILOT_HOME", ".copilot")
}

fn files(project: Option<&Path>) -> Result<Vec<SettingsFile>> {
    let (folder, servers) = match project {
        Some(project) => (project.join(".github"), "mcp.json"),
        None => (folder()?, "mcp-config.json"),
    };
    let server = Entry::server(json!({"type": "local", "tools": ["*"]}));
    let hooks = Entry::FlatHooks(PROFILE.events, json!({"type": "command", "timeoutSec": 10}));
    Ok(vec![
        SettingsFile::json(folder.join(servers), [server]),
        SettingsFile::json(folder.join("hooks/mem.json"), [hooks]),
    ])
}
