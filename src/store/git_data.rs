//! Where `mem sync` keeps its git data: `.sync/<tenant>/<agent>/` under the root.
//!
//! Whoever can edit a repository's settings can run commands as the one who uses it, so this lies
//! outside every agent's directory, and `mem run` does not grant it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::agent::AgentName;
use super::folder::Folder;
use super::platform::absent_is_none;
use super::root::Root;
use crate::error::{Error, Result};

/// No tenant's name starts with a dot.
pub(super) const FOLDER: &str = ".sync";

/// One agent's git data, which need not exist.
pub struct GitData<'a> {
    root: &'a Root,
    place: String,
}

/// A hold on the git data, which one sync has from its start to its end.
pub struct HeldGitData {
    repository: PathBuf,
    _lock: File,
}

impl Root {
    pub(crate) fn git_data(&self, agent: &AgentName) -> GitData<'_> {
        GitData { root: self, place: format!("{FOLDER}/{agent}") }
    }
}

impl GitData<'_> {
    pub fn path(&self) -> PathBuf {
        self.root.path().join(&self.place)
    }

    /// Waits for any other sync of the agent. The caller must not hold the agent's lock, which
    /// that sync may need.
    pub fn lock(&self) -> Result<HeldGitData> {
        let lock = || {
            let root: Folder = self.root.create()?;
            let (file, _) = root.open_to_write(&format!("{}/lock", self.place))?;
            file.lock()?;
            if root.stat(&self.place).is_none() {
                return Err(io::Error::other("the agent was removed meanwhile"));
            }
            io::Result::Ok(HeldGitData { repository: self.path().join("git"), _lock: file })
        };
        lock().map_err(|cause| Error::io("lock", self.path().display(), &cause))
    }

    /// Destroys the repository, if there is one. The next sync fetches what it needs again.
    pub fn clear(&self) -> Result<()> {
        let failed = |cause: io::Error| Error::io("clear", self.path().display(), &cause);
        if absent_is_none(self.path().symlink_metadata()).map_err(failed)?.is_none() {
            return Ok(());
        }
        absent_is_none(std::fs::remove_dir_all(self.lock()?.path())).map(drop).map_err(failed)
    }
}

impl HeldGitData {
    /// Returns where the bare repository is, or is to be.
    pub fn path(&self) -> &Path {
        &self.repository
    }
}
