//! Directories that the settings place outside the store, such as an adopted folder.
//!
//! Such a directory can be moved or unmounted, which must not pass for an agent that is new. The
//! store therefore keeps a note of the path once memory has been there. The directory may also lie
//! in a git repository, which must not pick up prompts, history or caches.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::folder::absent_is_none;
use super::{AgentName, Folder, OWN_FOLDER, Root};
use crate::error::{Error, ErrorKind, Result};

/// By folder, the lines of its `.gitignore`. A person's own files under `conversations` are spared.
const IGNORED: [(&str, &str); 2] =
    [(OWN_FOLDER, "*\n"), ("conversations", "/.gitignore\n/*/*.jsonl\n/*/state.md\n")];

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

/// Has git pass over what mem keeps in `folder`, if that is one of its own.
pub(super) fn hide_from_git(directory: &Folder, folder: &str) -> io::Result<()> {
    let Some((_, lines)) = IGNORED.iter().find(|(own, _)| *own == folder) else {
        return Ok(());
    };
    let path = format!("{folder}/.gitignore");
    let old = directory.read(&path).map_err(io::Error::other)?.unwrap_or_default();
    if memchr::memmem::find(&old, lines.as_bytes()).is_some() {
        return Ok(());
    }
    let gap = if old.last().is_none_or(|last| *last == b'\n') { "" } else { "\n" };
    directory.overwrite(&path, &[&old, gap.as_bytes(), lines.as_bytes()].concat())
}
