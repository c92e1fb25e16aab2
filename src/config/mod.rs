//! The owner's settings: `mem.yaml`, and an agent's overrides of it.
//!
//! A command that has to write these files changes one setting, and leaves the other lines alone.

mod edit;
mod model;
mod node;
mod units;

use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

pub use self::edit::with_setting;
#[cfg(feature = "http-models")]
pub use self::model::{Api, Server};
pub use self::model::{ModelSettings, Provider};
use self::node::Node;
pub use self::node::SettingsFile;
use crate::error::{Error, ErrorKind, Result};

/// The store format that this version reads and writes.
pub const FORMAT: u64 = 1;

const KIB: u64 = 1024;
const SHARED_KEYS: [&str; 8] =
    ["format", "caps", "retention", "guard", "model", "semantic", "remote", "sync"];

/// Everything that the owner can set, with defaults filled in.
#[derive(Debug, Clone)]
pub struct Settings {
    pub default_agent: Option<String>,
    pub caps: Caps,
    pub retention: Retention,
    pub guard: GuardLists,
    /// The language model for consolidation.
    pub model: Option<ModelSettings>,
    /// The embedding model: a hub name or a folder.
    pub semantic: Option<String>,
    /// Where the agent's directory is, if not under the root.
    pub path: Option<PathBuf>,
    /// Read-only reference folders.
    pub sources: Vec<PathBuf>,
    /// The git repository to sync with.
    pub remote: Option<RemoteSetting>,
    /// Whether the agent's own file sets `remote`, if only to `null`.
    pub has_own_remote: bool,
    /// Whether transcripts and states are synced too.
    pub syncs_conversations: bool,
}

/// A git URL or path, in which `{tenant}` and `{agent}` stand for an agent's names.
#[derive(Clone)]
pub struct RemoteSetting {
    pub url: String,
    /// Where a relative path starts.
    pub folder: PathBuf,
    /// Whether it is set for all agents at once.
    pub is_shared: bool,
}

/// The URL may hold credentials.
impl std::fmt::Debug for RemoteSetting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RemoteSetting").finish_non_exhaustive()
    }
}

/// The size limits of one agent, in bytes.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Caps {
    /// One topic file.
    pub topic: Cap,
    /// All live topic files together.
    pub agent: Cap,
    /// The text of one fact.
    pub fact: u64,
    /// The text of all pinned facts together.
    pub pinned: u64,
    /// The rolling state of one conversation.
    pub state: u64,
}

/// A pair of limits in bytes: over `soft` mem warns, over `hard` it archives.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cap {
    /// The size over which every write and recall asks for consolidation.
    pub soft: u64,
    /// The size over which older facts move to the archive.
    pub hard: u64,
}

/// How many days things are kept; `None` is forever.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    pub transcripts: Option<u32>,
    pub history: Option<u32>,
}

impl Retention {
    /// Returns the time before which things that are kept for `days` are too old at `now`.
    pub fn cutoff(days: u32, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        now.checked_sub_signed(TimeDelta::days(days.into()))
    }
}

/// The owner's changes to the guard.
#[derive(Debug, Clone, Default)]
pub struct GuardLists {
    pub allow_kinds: Vec<String>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_agent: None,
            caps: Caps {
                topic: Cap { soft: 8 * KIB, hard: 16 * KIB },
                agent: Cap { soft: 64 * KIB, hard: 128 * KIB },
                fact: 4 * KIB,
                pinned: 4 * KIB,
                state: 4 * KIB,
            },
            retention: Retention { transcripts: Some(90), history: Some(90) },
            guard: GuardLists::default(),
            model: None,
            semantic: None,
            path: None,
            sources: Vec::new(),
            remote: None,
            has_own_remote: false,
            syncs_conversations: false,
        }
    }
}

impl Settings {
    /// Reads `mem.yaml`.
    pub fn of_store(file: &SettingsFile) -> Result<Self> {
        let mut settings = Self::default();
        let top = file.top();
        settings.take_shared(&top, &["default_agent"])?;
        settings.take_remote(file, true)?;
        if let Some(node) = top.get("default_agent") {
            settings.default_agent = Some(node.text()?);
        }
        Ok(settings)
    }

    /// Lays an agent's own settings file over these.
    pub fn overridden_by(&self, file: &SettingsFile) -> Result<Self> {
        let mut settings = self.clone();
        let top = file.top();
        settings.take_shared(&top, &["path", "sources"])?;
        settings.take_remote(file, false)?;
        if let Some(node) = top.get("path") {
            settings.path = Some(node.path()?);
        }
        if let Some(node) = top.get("sources") {
            settings.sources = node.items().iter().map(Node::path).collect::<Result<_>>()?;
        }
        Ok(settings)
    }

    /// Returns the `path` of an agent's file, whatever else is wrong with that.
    pub(crate) fn path_in(file: &SettingsFile) -> Option<PathBuf> {
        file.top().get("path")?.path().ok()
    }

    fn take_remote(&mut self, file: &SettingsFile, is_shared: bool) -> Result<()> {
        let top = file.top();
        if top.has("remote") {
            self.has_own_remote = !is_shared;
            let url = |node: Node<'_>| {
                node.parsed("a git URL or a path, in quotes", |url| Some(url.to_owned()))
            };
            let url = top.get("remote").map(url).transpose()?;
            self.remote = url.map(|url| RemoteSetting { url, folder: file.resolve(""), is_shared });
        }
        if let Some(node) = top.get("sync") {
            node.allow_keys(&["conversations"])?;
            let flag = node.get("conversations").map(|node| node.flag()).transpose()?;
            self.syncs_conversations = flag.unwrap_or(self.syncs_conversations);
        }
        Ok(())
    }

    fn take_shared(&mut self, top: &Node<'_>, own_keys: &[&str]) -> Result<()> {
        // The format comes first: a newer store may well have keys that are unknown here.
        if let Some(node) = top.get("format") {
            let format =
                node.parsed("a whole number", |text| text.parse().ok().filter(|n| *n > 0))?;
            check_format(format, &node.place())?;
        }
        top.allow_keys(&[&SHARED_KEYS, own_keys].concat())?;
        if let Some(node) = top.get("caps") {
            self.caps.take(&node)?;
        }
        if let Some(node) = top.get_even_if_null("retention").filter(|node| node.is_spelled_null())
        {
            return Err(node.expected("`{transcripts: forever, history: forever}` for no limit"));
        }
        if let Some(node) = top.get("retention") {
            node.allow_keys(&["transcripts", "history"])?;
            let Retention { transcripts, history } = &mut self.retention;
            for (key, days) in [("transcripts", transcripts), ("history", history)] {
                // Whoever writes `null` means no limit, and must not get the default.
                if let Some(node) = node.get_even_if_null(key) {
                    *days = node.parsed(
                        "a time such as 90d, 12w or 1y, or `forever` for no limit",
                        units::days,
                    )?;
                }
            }
        }
        if let Some(node) = top.get("guard") {
            node.allow_keys(&["allow_kinds", "allow", "deny"])?;
            let GuardLists { allow_kinds, allow, deny } = &mut self.guard;
            for (key, list) in [("allow_kinds", allow_kinds), ("allow", allow)] {
                if let Some(node) = node.get(key) {
                    *list = node.texts()?;
                }
            }
            // What the store refuses, no agent's own list lets through.
            deny.extend(node.get("deny").map(|node| node.texts()).transpose()?.unwrap_or_default());
        }
        if top.has("model") {
            self.model = top.get("model").map(|node| ModelSettings::read(&node)).transpose()?;
        }
        if top.has("semantic") {
            self.semantic = top.get("semantic").map(|node| semantic_model(&node)).transpose()?;
        }
        Ok(())
    }
}

/// Refuses a store that a newer version wrote.
pub fn check_format(format: u64, place: &str) -> Result<()> {
    if format <= FORMAT {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Format,
        format!("{place}: the store has format {format}, newer than this mem's format {FORMAT}"),
        "upgrade mem; nothing was changed",
    ))
}

fn semantic_model(node: &Node<'_>) -> Result<String> {
    node.allow_keys(&["model"])?;
    let model = node.get("model").ok_or_else(|| node.expected("{model: NAME}"))?;
    let name = model.text()?;
    Ok(if name.starts_with(['.', '~']) || model.path()?.is_dir() {
        model.path()?.to_string_lossy().into_owned()
    } else {
        name
    })
}

fn size_at(parent: &Node<'_>, key: &str) -> Result<Option<u64>> {
    parent.get(key).map(|node| node.parsed("a size such as 8KiB", units::bytes)).transpose()
}

impl Caps {
    fn take(&mut self, node: &Node<'_>) -> Result<()> {
        node.allow_keys(&["topic", "agent", "fact", "pinned", "state"])?;
        for (key, cap) in [("topic", &mut self.topic), ("agent", &mut self.agent)] {
            if let Some(node) = node.get(key) {
                cap.take(&node)?;
            }
        }
        let singles =
            [("fact", &mut self.fact), ("pinned", &mut self.pinned), ("state", &mut self.state)];
        for (key, bytes) in singles {
            *bytes = size_at(node, key)?.unwrap_or(*bytes);
        }
        Ok(())
    }
}

impl Cap {
    /// Takes the limits that are given. One given alone pulls the other along where they would
    /// otherwise cross.
    fn take(&mut self, node: &Node<'_>) -> Result<()> {
        node.allow_keys(&["soft", "hard"])?;
        *self = match (size_at(node, "soft")?, size_at(node, "hard")?) {
            (Some(soft), Some(hard)) if soft > hard => {
                return Err(node.expected("a soft cap no larger than the hard cap"));
            }
            (Some(soft), None) if soft > self.hard => Self { soft, hard: soft.saturating_mul(2) },
            (None, Some(hard)) if hard < self.soft => Self { soft: hard / 2, hard },
            (soft, hard) => {
                Self { soft: soft.unwrap_or(self.soft), hard: hard.unwrap_or(self.hard) }
            }
        };
        Ok(())
    }
}
