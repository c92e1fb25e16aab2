//! Codex.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::Entry;
use super::event::{Event, Moment};
use super::file::{Content, SettingsFile};
use super::profile::{Profile, moved_by};
use crate::error::Result;
use crate::store::Checkout;

pub(super) const PROFILE: Profile = Profile {
    title: "Codex",
    programs: &["codex"],
    folder,
    files,
    projects: |_, checkout| {
        Vec::from_iter(Some(&*checkout.top).filter(|top| top.join(".codex").is_dir()))
    },
    events: &[
        Event::new("SessionStart", Moment::Start),
        Event::new("SubagentStart", Moment::SubagentStart),
        Event::new("UserPromptSubmit", Moment::Prompt),
        Event::new("PreToolUse", Moment::BeforeEdit).of_tools("apply_patch"),
        Event::new("Stop", Moment::Answer),
    ],
    keeps_opening: true,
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
    let inside = |project: Option<&Path>| project.map_or_else(folder, |it| Ok(it.join(".codex")));
    // A worktree has settings of its own, but gets its hooks from the main checkout.
    let checkout = project.map(Checkout::around);
    let hooks_file = inside(checkout.as_ref().map(Checkout::main))?.join("hooks.json");
    // Past 10,000 bytes the middle of the block would be cut out, and other scripts reach that soon.
    let fields = json!({"type": "command", "timeout": 10, "additionalContextLimit": 8000});
    Ok(vec![
        SettingsFile::new(inside(project)?.join("config.toml"), Content::Toml),
        SettingsFile::json(hooks_file, [Entry::GroupedHooks(PROFILE.events, fields)]),
    ])
}
