//! opencode. Its hooks are functions, so a plugin turns them into events for `mem hook`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::{Content, Edited, Entry, LaunchCommand, SERVER, SettingsFile, place};
use super::profile::{Event, Moment, Profile, moved_by};
use crate::error::Result;

const PLUGIN: &str = include_str!("opencode.ts");
/// Opens the plugin's line that has the hook's command, as a JSON list.
const COMMAND: &str = "const COMMAND: string[] = ";

pub(super) const PROFILE: Profile = Profile {
    title: "opencode",
    programs: &["opencode"],
    folder,
    files,
    projects: |checkout| vec![&checkout.top],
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

pub(super) fn edit_plugin(text: &str, launch: &LaunchCommand, remove: bool) -> Edited<String> {
    let is_anothers =
        !text.is_empty() && !plugin_command(text).is_some_and(|it| launch.is_mem(&it));
    match (remove, is_anothers) {
        (true, true) => Ok(text.to_owned()),
        (true, false) => Ok(String::new()),
        (false, true) => Err("it is another plugin of this name".to_owned()),
        (false, false) => {
            let line = format!("{COMMAND}{}", json!(launch.hook()));
            Ok(PLUGIN.replacen(&format!("{COMMAND}[]"), &line, 1))
        }
    }
}

pub(super) fn plugin_command(text: &str) -> Option<Vec<String>> {
    let list = text.lines().find_map(|line| line.strip_prefix(COMMAND))?;
    serde_json::from_str(list.trim_end().trim_end_matches(';')).ok()
}
