//! opencode. Its hooks are functions, so a plugin turns them into events for `mem hook`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::{Entry, SERVER, place};
use super::event::{Event, Moment};
use super::file::{Content, SettingsFile};
use super::profile::{Profile, moved_by};
use crate::error::Result;

pub(super) const PROFILE: Profile = Profile {
    title: "opencode",
    programs: &["opencode"],
    folder,
    files,
    projects: |_, checkout| vec![&checkout.top],
    events: &[
        Event::new("SessionStart", Moment::Start),
        Event::new("SubagentStart", Moment::SubagentStart),
        Event::new("UserPromptSubmit", Moment::Prompt),
        Event::new("PostToolUse", Moment::AfterEdit),
        Event::new("Stop", Moment::Answer),
    ],
    keeps_opening: false,
    allows_tools: true,
    to_approve: ["", ""],
};

fn folder() -> Result<PathBuf> {
    Ok(moved_by("XDG_CONFIG_HOME", ".config")?.join("opencode"))
}

fn files(project: Option<&Path>) -> Result<Vec<SettingsFile>> {
    let (settings, own) = match project {
        Some(project) => (project.to_owned(), project.join(".opencode")),
        None => (folder()?, folder()?),
    };
    let [plain, commented] = ["opencode.json", "opencode.jsonc"].map(|name| settings.join(name));
    let settings = if commented.exists() && !plain.exists() { commented } else { plain };
    let server =
        Entry::ListedServer { place: place(&["mcp", SERVER]), defaults: json!({"type": "local"}) };
    Ok(vec![
        SettingsFile::new(settings, Content::JsonWithComments(vec![server])),
        SettingsFile::new(own.join("plugins/mem.ts"), Content::Plugin),
    ])
}
