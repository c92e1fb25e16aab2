//! Cursor. Its hook for a prompt can only look, so facts come at the start and after an edit.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::Entry;
use super::event::{Event, Moment};
use super::file::SettingsFile;
use super::profile::{Profile, home};
use crate::error::Result;

pub(super) const PROFILE: Profile = Profile {
    title: "Cursor",
    programs: &["cursor", "cursor-agent"],
    folder,
    files,
    projects: |_, checkout| vec![&checkout.top],
    events: &[
        Event::new("sessionStart", Moment::Start),
        Event::new("beforeSubmitPrompt", Moment::Prompt),
        Event::new("postToolUse", Moment::AfterEdit).of_tools("Write"),
        Event::new("afterAgentResponse", Moment::Answer),
    ],
    keeps_opening: true,
    allows_tools: false,
    to_approve: ["switch on the MCP server `mem` in the settings, and allow its tools"; 2],
};

fn folder() -> Result<PathBuf> {
    Ok(home()?.join(".cursor"))
}

fn files(project: Option<&Path>) -> Result<Vec<SettingsFile>> {
    let folder = project.map_or_else(folder, |project| Ok(project.join(".cursor")))?;
    let hooks = Entry::FlatHooks(PROFILE.events, json!({"timeout": 10}));
    Ok(vec![
        SettingsFile::json(folder.join("mcp.json"), [Entry::server(json!({}))]),
        SettingsFile::json(folder.join("hooks.json"), [hooks]),
    ])
}
