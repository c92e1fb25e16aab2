//! Claude Desktop, which has no projects and no hooks.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::entries::{Entry, LaunchCommand, SERVER, place};
use super::file::SettingsFile;
use super::profile::{Profile, home, moved_by};
use crate::error::Result;

const SETTINGS: &str = "claude_desktop_config.json";

pub(super) const PROFILE: Profile = Profile {
    title: "Claude Desktop",
    programs: &[],
    folder,
    files,
    projects: |_, _| Vec::new(),
    events: &[],
    keeps_opening: false,
    allows_tools: false,
    to_approve: ["allow each tool when it is first called"; 2],
};

fn folder() -> Result<PathBuf> {
    Ok(match cfg!(target_os = "macos") {
        true => home()?.join("Library/Application Support/Claude"),
        false => moved_by("XDG_CONFIG_HOME", ".config")?.join("Claude"),
    })
}

/// In the app's Code tab, a server here replaces a project's of the same name, and the tools would
/// then use another agent than the hooks. So this one has a name of its own.
fn files(_: Option<&Path>) -> Result<Vec<SettingsFile>> {
    let server =
        Entry::Server { place: place(&["mcpServers", "mem-desktop"]), defaults: json!({}) };
    Ok(vec![SettingsFile::json(folder()?.join(SETTINGS), [server, Entry::FormerServer(SERVER)])])
}

/// Tells whether the app has a server of mem's that replaces a project's.
pub(super) fn overrides_projects() -> bool {
    let launch = LaunchCommand::to_recognise();
    folder().is_ok_and(|own| {
        let file = SettingsFile::json(own.join(SETTINGS), [Entry::FormerServer(SERVER)]);
        !file.commands(&launch).is_empty()
    })
}
