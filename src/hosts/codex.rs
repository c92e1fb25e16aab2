//! Codex.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::{Content, Entry, SettingsFile};
use super::profile::{Event, Moment, Profile, moved_by};
use crate::error::Result;

pub(super) const PROFILE: Profile = Profile {
    title: "Codex",
    programs: &["codex"],
    folder,
    files,
    events: &[
        Event::new("SessionStart", Moment::Start),
        Event::new("SubagentStart", Moment::SubagentStart),
        Event::new("UserPromptSubmit", Moment::Prompt),
        Event::new("PreToolUse", Moment::BeforeEdit).of_tools("apply_patch"),
        Event::new("Stop", Moment::Answer),
    ],
    allows_tools: true,
    to_approve: [
        "trust this project, then trust mem's hooks in /hooks; none runs before that",
        "trust mem's hooks in /hooks; none runs before that",
    ],
};

fn folder() -> Result<PathBuf> {
    moved_by("CODEX_HOME", ".codex")
}

fn files(project: Option<&Path>) -> Result<Vec<SettingsFile>> {
    let folder = project.map_or_else(folder, |project| Ok(project.join(".codex")))?;
    let hooks = Entry::GroupedHooks(PROFILE.events, json!({"type": "command", "timeout": 10}));
    Ok(vec![
        SettingsFile::new(folder.join("config.toml"), Content::Toml),
        SettingsFile::json(folder.join("hooks.json"), [hooks]),
    ])
}
