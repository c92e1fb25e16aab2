//! Which facts a session has been given, so that no prompt repeats them.
//!
//! A file for each session, and each subagent, holds their ids. Without it facts are only given once more, so a
//! failure to read or write it is no failure.

use std::collections::BTreeSet;
use std::time::Duration;

use super::HookEvent;
use crate::agent::Agent;
use crate::store::Folder;
use crate::text::names;

const FOLDER: &str = ".mem/shown";
/// A session that has ended may be resumed for as long as hosts keep its transcript.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) struct GivenFacts {
    pub ids: BTreeSet<String>,
    file: Option<(Folder, String)>,
}

impl GivenFacts {
    pub fn nothing(agent: &Agent, event: &HookEvent) -> Self {
        let hash = |id| names::hash_parts([id].into_iter().chain(event.subagent()));
        let path = event.session().map(|id| format!("{FOLDER}/{:016x}", hash(id)));
        Self { ids: BTreeSet::new(), file: agent.folder().ok().flatten().zip(path) }
    }

    pub fn load(agent: &Agent, event: &HookEvent) -> Self {
        let mut shown = Self::nothing(agent, event);
        let bytes = shown.file.as_ref().and_then(|(folder, path)| folder.read(path).ok()?);
        shown.ids = String::from_utf8_lossy(&bytes.unwrap_or_default())
            .lines()
            .map(str::to_owned)
            .collect();
        shown
    }

    pub fn save(&self) {
        let Some((folder, path)) = &self.file else { return };
        let text: String = self.ids.iter().flat_map(|id| [id, "\n"]).collect();
        let _ = if text.is_empty() {
            folder.remove(path)
        } else {
            folder.overwrite(path, text.as_bytes())
        };
    }

    pub fn drop_ended_sessions(&self) {
        let Some((folder, _)) = &self.file else { return };
        for file in folder.list(FOLDER, "", &|_| false).unwrap_or_default().files {
            if file.stat.modified().elapsed().is_ok_and(|age| age > LIFETIME) {
                let _ = folder.remove(&file.path);
            }
        }
    }
}
