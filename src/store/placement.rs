//! Directories that the settings place outside the store, such as an adopted folder.
//!
//! Such a directory can be moved or unmounted, which must not pass for an agent that is new. The
//! store therefore keeps a note of the path once memory has been there. The directory may also lie
//! in a git repository, which must not pick up prompts, history or caches.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::OWN_FOLDER;
use super::agent::AgentName;
use super::folder::Folder;
use super::platform::absent_is_none;
use super::root::Root;
use crate::error::{Error, ErrorKind, Result};

/// Returns where the root has the note of an agent's path.
pub(super) fn note_of(name: &AgentName) -> String {
    format!("{}/.{}.path", name.tenant(), name.agent())
}

impl Root {
    /// Opens the directory at an agent's `path`, if it exists. Fails if memory was there and is gone.
    pub(super) fn open_placed(&self, name: &AgentName, path: &Path) -> Result<Option<Folder>> {
        let folder = absent_is_none(Folder::open(path))
            .map_err(|cause| Error::io("open", path.display(), &cause))?;
        // Where a disk is unmounted, an empty folder stays.
        let is_empty = |folder: &Folder| {
            folder.stat(OWN_FOLDER).is_none() && folder.names("").is_ok_and(|all| all.is_empty())
        };
        if folder.as_ref().is_none_or(is_empty) && self.has_noted(name, path) {
            return Err(Error::new(
                ErrorKind::Io,
                format!("the memory of {name} is gone from {}", path.display()),
                "mount or restore that folder, or give its new place to `mem adopt`",
            ));
        }
        Ok(folder.map(Folder::hidden_from_git))
    }

    fn has_noted(&self, name: &AgentName, path: &Path) -> bool {
        let noted = std::fs::read(self.path().join(note_of(name)));
        noted.is_ok_and(|noted| noted == path.as_os_str().as_bytes())
    }

    /// Notes that an agent has memory at `path`. One that is confined to its directory cannot, and
    /// leaves it to the next command that can.
    pub(crate) fn note_path(&self, name: &AgentName, path: &Path) {
        if !self.has_noted(name, path) {
            let _ = Folder::open(self.path())
                .and_then(|root| root.overwrite(&note_of(name), path.as_os_str().as_bytes()));
        }
    }
}
