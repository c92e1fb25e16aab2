//! Remembering a command's result for as long as nothing that it depends on changes.
//!
//! A memo is a cache file. It holds a [`Seal`] of the directory, and is valid only under the
//! settings that it was made with. What depends on the date is for its command to check.

use crate::error::WarningKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::status::LAST_CONSOLIDATION;
use super::{Memory, layout};
use crate::error::Warning;
use crate::store::{Listed, OWN_FOLDER, SYNC_FILE, View, cache};

/// Whether a result depends on what the transcripts hold, or only on which there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    WithTurns,
    WithoutTurns,
    /// Not even on which there are, which spares listing them.
    #[cfg(feature = "dashboard")]
    WithoutConversations,
}

/// The state of an agent's directory, taken without reading its files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seal {
    /// A hash of every file's path and stat.
    stats: u64,
    /// The files that could change again with no change to their stat, with a hash of each.
    recent: Vec<(String, u64)>,
}

impl Seal {
    /// Returns `None` if a part of the directory cannot be looked at. A result belongs to a seal
    /// that was taken before it was worked out.
    pub fn take(view: &View<'_>, scope: Scope) -> Option<Self> {
        let folder = view.folder().filter(|_| !view.has_pending_commit())?;
        let enters = |folder: &str| {
            folder != layout::CONVERSATIONS
                || matches!(scope, Scope::WithTurns | Scope::WithoutTurns)
        };
        let listings =
            [view.list("", "", &enters).ok()?, view.list(OWN_FOLDER, "", &|_| false).ok()?];
        if listings.iter().any(|listing| !listing.skipped.is_empty()) {
            return None;
        }
        let counts =
            |file: &&Listed| ![LAST_CONSOLIDATION, SYNC_FILE].contains(&file.path.as_str());
        let (mut bytes, mut recent) = (vec![scope as u8], Vec::new());
        bytes.extend(folder.stat(".")?.mode.to_le_bytes());
        for file in listings.iter().flat_map(|listing| &listing.files).filter(counts) {
            bytes.extend(file.path.bytes().chain([0]));
            let is_turns =
                file.path.ends_with(layout::TRANSCRIPT) && !file.path.starts_with(OWN_FOLDER);
            if is_turns && scope == Scope::WithoutTurns {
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

impl Memory {
    /// Returns what was kept as `name`, if the files and the settings are still the same. It takes
    /// no lock: a change that is under way has not happened yet, or has changed a stat.
    pub(crate) fn memo<T: DeserializeOwned>(&self, name: &str, scope: Scope) -> Option<T> {
        let folder = self.agent().and_then(|_| self.folder().ok()?)?;
        let bytes = cache::load(&folder, name, self.memo_rules())?;
        let (old, value): (Seal, _) = postcard::take_from_bytes(&bytes).ok()?;
        let view = View::of(&folder).ok()?;
        let new = Seal::take(&view, scope).filter(|new| new.stats == old.stats)?;
        if old.recent.iter().any(|(path, hash)| content_hash(&view, path) != Some(*hash)) {
            return None;
        }
        if new != old {
            let renewed = [&postcard::to_allocvec(&new).ok()?, value].concat();
            cache::save(&folder, name, self.memo_rules(), renewed);
        }
        serde_json::from_slice(value).ok()
    }

    /// Keeps a result, which must hold only redacted text.
    pub(crate) fn keep_memo(&self, name: &str, seal: &Seal, value: &impl Serialize) {
        let folder = self.agent().and_then(|_| self.folder().ok()?);
        if let (Some(folder), Ok(mut bytes)) = (folder, postcard::to_allocvec(seal))
            && serde_json::to_writer(&mut bytes, value).is_ok()
        {
            cache::save(&folder, name, self.memo_rules(), bytes);
        }
    }

    /// Returns a number that changes with the files, the settings and the day. Take it before
    /// reading what it stands for. It is `None` while a later change could still go unnoticed.
    #[cfg(feature = "dashboard")]
    pub(crate) fn version(&self, scope: Scope) -> Option<u64> {
        let files = match self.folder().ok()? {
            Some(folder) => {
                let seal = Seal::take(&View::of(&folder).ok()?, scope);
                let stats = seal.filter(|seal| seal.recent.is_empty())?.stats;
                Some((stats, super::status::last_consolidation(&folder)))
            }
            None => None,
        };
        Some(xxh3_64(format!("{files:?} {:?} {}", self.settings, self.clock().today()).as_bytes()))
    }

    fn memo_rules(&self) -> u64 {
        let settings = (self.settings.caps, self.settings.retention, self.guard.fingerprint());
        xxh3_64(format!("{settings:?}").as_bytes())
    }
}
