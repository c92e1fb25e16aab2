//! Which agent a memory file belongs to.

use std::path::{Path, PathBuf};

use super::agent::AgentName;
use super::root::Root;
use crate::error::{Error, Result};

impl Root {
    /// Returns each agent whose directory is not under the root, with the real path of that.
    pub(crate) fn agents_elsewhere(&self) -> Result<Vec<(AgentName, PathBuf)>> {
        let placed = |name: AgentName| {
            let path = self.settings_of(&name).ok()?.path?;
            Some((name, path.canonicalize().unwrap_or(path)))
        };
        Ok(self.agents()?.into_iter().filter_map(placed).collect())
    }

    /// Returns the agent in whose directory a real path lies, and the path from there.
    pub(crate) fn agent_at(&self, file: &Path) -> Option<(AgentName, String)> {
        let inside =
            |folder: &Path| Some(file.strip_prefix(folder).ok()?.to_string_lossy().into_owned());
        let under_root = inside(&self.real_path()).and_then(|path| {
            let (at, _) = path.match_indices('/').nth(1)?;
            Some((path[..at].parse().ok()?, path[at + 1..].to_owned()))
        });
        under_root.or_else(|| {
            self.agents_elsewhere()
                .ok()?
                .into_iter()
                .find_map(|(name, folder)| Some((name, inside(&folder)?)))
        })
    }
}

/// Returns a path as settings files can hold it.
pub fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::usage(format!("the path {} is not UTF-8", path.display()), "rename it")
    })
}
