//! The owner's settings: `mem.yaml`, and an agent's overrides of it.
//!
//! Each file is deserialized into `RawSettings`, in which every key is optional, and applied to the
//! [`Settings`] so far: first the defaults, then `mem.yaml`, then the agent's file.
//!
//! A command that has to write these files changes one setting, and leaves the other lines alone.

mod edit;
mod file;
#[cfg(feature = "semantic")]
mod hub;
mod model;
mod raw;
mod values;
mod yaml;

use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::edit::with_setting;
pub use self::file::SettingsFile;
#[cfg(feature = "semantic")]
pub use self::hub::Hub;
#[cfg(feature = "http-models")]
pub use self::model::{Api, Effort, Server};
pub use self::model::{ModelSettings, Provider};
use crate::error::{Error, ErrorKind, Result};

/// The store format that this version reads and writes.
pub const FORMAT: u64 = 1;

const KIB: u64 = 1024;

/// Everything that the owner can set, with defaults filled in.
#[derive(Debug, Clone)]
pub struct Settings {
    pub default_agent: Option<String>,
    pub caps: Caps,
    pub retention: Retention,
    pub guard: GuardSettings,
    /// The language model for consolidation.
    pub model: Option<ModelSettings>,
    /// The embedding model: a hub name or a folder.
    pub semantic: Option<String>,
    /// Where the agent's directory is, if not under the root.
    pub path: Option<PathBuf>,
    /// Read-only reference folders.
    pub sources: Vec<PathBuf>,
    /// The agents of the same tenant whose facts are recalled too.
    pub reads: Vec<String>,
    /// Whether all of a model's changes wait for a person, and not only those to pinned facts.
    pub reviews_all: bool,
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
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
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
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cap {
    /// The size over which every write and recall asks for consolidation.
    pub soft: u64,
    /// The size over which the facts worth least move to the archive.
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

/// The `guard` section of the settings file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    /// Kinds to accept. Only `phone`, `room` and `document-id` may be named.
    pub allow_kinds: Vec<String>,
    /// Exact values to accept.
    pub allow: Vec<String>,
    /// Regular expressions whose matches are refused as `denied`.
    pub deny: Vec<String>,
    /// The hashes of single findings that the owner has accepted, from the setting `accepted`.
    #[serde(skip)]
    pub(crate) accepted: Vec<String>,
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
            guard: GuardSettings::default(),
            model: None,
            semantic: None,
            path: None,
            sources: Vec::new(),
            reads: Vec::new(),
            reviews_all: false,
            remote: None,
            has_own_remote: false,
            syncs_conversations: false,
        }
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
