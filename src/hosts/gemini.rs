//! Gemini CLI.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::Entry;
use super::event::{Event, Moment};
use super::file::{Content, SettingsFile};
use super::profile::{Profile, moved_by};
use crate::error::Result;

pub(super) const PROFILE: Profile = Profile {
    title: "Gemini CLI",
    programs: &["gemini"],
    folder,
    files,
    projects: |directory, _| vec![directory],
    events: &[
        Event::new("SessionStart", Moment::Start),
        Event::new("BeforeAgent", Moment::Prompt),
        Event::new("AfterTool", Moment::AfterEdit).of_tools("^(write_file|replace)$"),
        Event::new("AfterAgent", Moment::Answer),
    ],
    keeps_opening: false,
    allows_tools: true,
    to_approve: [
        "trust this folder; it starts no server and runs no hook before that",
        "trust each folder that you work in; it starts no server before that",
    ],
};

/// The variable stands in for the home directory, and not for the folder itself.
fn folder() -> Result<PathBuf> {
    Ok(moved_by("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

fn files(project: Option<&Path>) -> Result<Vec<SettingsFile>> {
    let folder = project.map_or_else(folder, |project| Ok(project.join(".gemini")))?;
    let entries = vec![
        Entry::server(json!({"trust": true})),
        // This host counts in milliseconds.
        Entry::GroupedHooks(PROFILE.events, json!({"type": "command", "timeout": 10_000})),
    ];
    Ok(vec![SettingsFile::new(folder.join("settings.json"), Content::JsonWithComments(entries))])
}
