//! Remembering a command's result for as long as nothing that it depends on changes.
//!
//! A memo is a cache file. It holds a [`DirectoryState`] of the directory, and is valid only under
//! the settings that it was made with. What depends on the date is for its command to check.

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Snapshot;
use crate::agent::Agent;
use crate::error::{Warning, WarningKind};
use crate::store::{Folder, Kind, Listed, OWN_FOLDER, SYNC_FILE, View, cache, layout};

/// Whether a result depends on what the transcripts hold, or only on which there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Coverage {
    WithTurns,
    WithoutTurns,
    /// Not even on which there are, which spares listing them.
    WithoutConversations,
}

/// The state of an agent's directory, taken without reading its files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DirectoryState {
    /// A hash of every file's path and stat.
    stats: u64,
    /// The files that could change again with no change to their stat, with a hash of each.
    recent: Vec<(String, u64)>,
}

impl DirectoryState {
    /// Returns `None` if a part of the directory cannot be looked at. A result belongs to a state
    /// that was taken before it was worked out.
    pub fn take(view: &View<'_>, coverage: Coverage) -> Option<Self> {
        let folder = view.folder().filter(|_| !view.has_pending_commit())?;
        let enters = |folder: &str| {
            folder != layout::CONVERSATIONS
                || matches!(coverage, Coverage::WithTurns | Coverage::WithoutTurns)
        };
        let listings =
            [view.list("", "", &enters).ok()?, view.list(OWN_FOLDER, "", &|_| false).ok()?];
        if listings.iter().any(|listing| !listing.skipped.is_empty()) {
            return None;
        }
        let counts =
            |file: &&Listed| ![LAST_CONSOLIDATION, SYNC_FILE].contains(&file.path.as_str());
        let (mut bytes, mut recent) = (vec![coverage as u8], Vec::new());
        bytes.extend(folder.stat(".")?.mode.to_le_bytes());
        bytes.push(view.exists(layout::BASE_FOLDER).into());
        for file in listings.iter().flat_map(|listing| &listing.files).filter(counts) {
            bytes.extend(file.path.bytes().chain([0]));
            let is_turns =
                file.path.ends_with(layout::TRANSCRIPT) && !file.path.starts_with(OWN_FOLDER);
            if is_turns && coverage == Coverage::WithoutTurns {
                continue;
            }
            bytes.extend(file.stat.to_bytes());
            if !view.is_settled(file) {
                recent.push((file.path.clone(), content_hash(view, &file.path)?));
            }
        }
        Some(Self { stats: xxh3_64(&bytes), recent })
    }
}

/// The one warning that a memo holds. Any other is of a fault, which each run should look at.
#[derive(Serialize, Deserialize)]
pub(crate) struct SoftCap(Option<String>);

impl SoftCap {
    /// Returns `None` if there are other warnings.
    pub fn alone_in(warnings: &[Warning]) -> Option<Self> {
        match warnings {
            [] => Some(Self(None)),
            [warning] if warning.kind == WarningKind::SoftCap => {
                Some(Self(Some(warning.message.clone())))
            }
            _ => None,
        }
    }

    pub fn warnings(self) -> Vec<Warning> {
        Vec::from_iter(self.0.map(|message| Warning::new(WarningKind::SoftCap, message)))
    }
}

fn content_hash(view: &View<'_>, path: &str) -> Option<u64> {
    let (mut file, mut hasher) = (view.open(path).ok()?, Xxh3Default::new());
    let mut buffer = [0; 16 << 10];
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.digest()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// Returns what was kept as `name`, if the files and the settings are still the same. It takes
/// no lock: a change that is under way has not happened yet, or has changed a stat.
pub(crate) fn memo<T: DeserializeOwned>(
    agent: &Agent,
    name: &str,
    coverage: Coverage,
) -> Option<T> {
    let folder = agent.name().and_then(|_| agent.folder().ok()?)?;
    let bytes = cache::load(&folder, name, memo_rules(agent))?;
    let (old, value): (DirectoryState, _) = postcard::take_from_bytes(&bytes).ok()?;
    let view = View::of(&folder).ok()?;
    let new = DirectoryState::take(&view, coverage).filter(|new| new.stats == old.stats)?;
    if old.recent.iter().any(|(path, hash)| content_hash(&view, path) != Some(*hash)) {
        return None;
    }
    if new != old {
        let renewed = [&postcard::to_allocvec(&new).ok()?, value].concat();
        cache::save(&folder, name, memo_rules(agent), renewed);
    }
    serde_json::from_slice(value).ok()
}

/// Keeps a result, which must hold only redacted text.
pub(crate) fn keep_memo(
    agent: &Agent,
    name: &str,
    directory_state: &DirectoryState,
    value: &impl Serialize,
) {
    let folder = agent.name().and_then(|_| agent.folder().ok()?);
    if let (Some(folder), Ok(mut bytes)) = (folder, postcard::to_allocvec(directory_state))
        && serde_json::to_writer(&mut bytes, value).is_ok()
    {
        cache::save(&folder, name, memo_rules(agent), bytes);
    }
}

/// Returns a number that changes with the files, the settings and the day. Take it before
/// reading what it stands for. It is `None` while a later change could still go unnoticed.
#[cfg(feature = "dashboard")]
pub(crate) fn version(agent: &Agent, coverage: Coverage) -> Option<u64> {
    let files = match agent.folder().ok()? {
        Some(folder) => {
            let directory_state = DirectoryState::take(&View::of(&folder).ok()?, coverage);
            let stats =
                directory_state.filter(|directory_state| directory_state.recent.is_empty())?.stats;
            Some((stats, last_consolidation(&folder)))
        }
        None => None,
    };
    Some(xxh3_64(format!("{files:?} {:?} {}", agent.settings, agent.clock().today()).as_bytes()))
}

fn memo_rules(agent: &Agent) -> u64 {
    let settings = (agent.settings.caps, agent.settings.retention, agent.guard.fingerprint());
    xxh3_64(format!("{settings:?}").as_bytes())
}

/// An empty file whose modification time is when consolidation last ran to its end. A run with
/// nothing to do thus changes no byte anywhere.
pub(crate) const LAST_CONSOLIDATION: &str = ".mem/consolidated";

pub(crate) fn last_consolidation(folder: &Folder) -> Option<DateTime<Utc>> {
    folder.stat_as(LAST_CONSOLIDATION, Kind::File).map(|stat| stat.modified().into())
}

impl Snapshot<'_> {
    /// Returns when consolidation, and so retention, last ran.
    pub(crate) fn last_consolidation(&self) -> Option<DateTime<Utc>> {
        last_consolidation(self.view.folder()?)
    }
}
