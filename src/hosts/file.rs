//! A host's settings file, in whichever syntax.

use std::path::{Path, PathBuf};

use super::entries::{Edited, Entry, LaunchCommand, described_hooks, described_server};
use super::{json, plugin, toml};
use crate::text::encoding::read_stored;

/// A settings file, and what mem keeps in it.
pub(crate) struct SettingsFile {
    pub path: PathBuf,
    pub(super) content: Content,
}

pub(super) enum Content {
    Json(Vec<Entry>),
    JsonWithComments(Vec<Entry>),
    /// Codex's server.
    Toml,
    /// opencode's plugin, which is mem's as a whole.
    Plugin,
}

impl SettingsFile {
    pub(super) fn new(path: PathBuf, content: Content) -> Self {
        Self { path, content }
    }

    pub(super) fn json(path: PathBuf, entries: impl Into<Vec<Entry>>) -> Self {
        Self::new(path, Content::Json(entries.into()))
    }

    /// Returns the text with mem's entries set or removed, or why that cannot be done.
    pub(super) fn edit(&self, text: &str, launch: &LaunchCommand, remove: bool) -> Edited<String> {
        match &self.content {
            Content::Json(entries) => json::edit(text, false, entries, launch, remove),
            Content::JsonWithComments(entries) => json::edit(text, true, entries, launch, remove),
            Content::Toml => toml::edit(text, launch, remove),
            Content::Plugin => plugin::edit(text, launch, remove),
        }
    }

    /// Returns the words of each of mem's commands that the file has now.
    pub(super) fn commands(&self, launch: &LaunchCommand) -> Vec<Vec<String>> {
        let text = text_of(&self.path);
        let mut commands = match &self.content {
            Content::Json(entries) | Content::JsonWithComments(entries) => {
                json::commands(&text, entries)
            }
            Content::Toml => Vec::from_iter(toml::command(&text)),
            Content::Plugin => Vec::from_iter(plugin::command(&text)),
        };
        commands.retain(|words| launch.is_mem(words));
        commands
    }

    pub(super) fn has_hooks(&self) -> bool {
        let is_hooks = |entry| matches!(entry, &Entry::GroupedHooks(..) | &Entry::FlatHooks(..));
        match &self.content {
            Content::Json(all) | Content::JsonWithComments(all) => all.iter().any(is_hooks),
            Content::Toml => false,
            Content::Plugin => true,
        }
    }

    pub(super) fn describe(&self, launch: &LaunchCommand) -> String {
        match &self.content {
            Content::Json(entries) | Content::JsonWithComments(entries) => {
                Vec::from_iter(entries.iter().filter_map(|it| it.describe(launch))).join(", and ")
            }
            Content::Toml => described_server(launch),
            Content::Plugin => described_hooks(launch),
        }
    }
}

/// Returns the text of a settings file; empty if it cannot be read.
pub(super) fn text_of(path: &Path) -> String {
    std::fs::read(path).ok().and_then(|bytes| read_stored(&bytes)).unwrap_or_default()
}
