//! One change to a host's settings file, planned before any is saved.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::store::platform;
use crate::text::encoding;

/// A settings file before and after; `None` where it does not exist.
pub(super) struct Edit {
    pub path: PathBuf,
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
}

impl Edit {
    /// `edit` returns an empty text when nothing is left in the file, or else why it cannot edit it.
    pub fn plan(path: &Path, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<Self> {
        let unfit = |cause: &str| {
            let message = format!("{}: {cause}, so nothing was changed", path.display());
            Error::new(ErrorKind::Settings, message, "fix that file and run this again")
        };
        let old = Self::read(path)?;
        let (text, encoding) = encoding::decode(old.as_deref().unwrap_or_default())
            .map_err(|fault| unfit(fault.cause))?;
        let new = match edit(&text).map_err(|cause| unfit(&cause))? {
            new if new == text => old.clone(),
            new if new.is_empty() && !path.is_symlink() => None,
            new if new.is_empty() && path.extension().is_some_and(|suffix| suffix == "json") => {
                Some(b"{}\n".to_vec())
            }
            new => Some(encoding::encode(&new, encoding)),
        };
        Ok(Self { path: path.to_owned(), old, new })
    }

    fn read(path: &Path) -> Result<Option<Vec<u8>>> {
        match std::fs::read(path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|cause| Error::io("read", path.display(), &cause)),
        }
    }

    pub fn action(&self) -> &'static str {
        match (&self.old, &self.new) {
            (old, new) if old == new => "unchanged",
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "changed",
        }
    }

    pub fn is_change(&self) -> bool {
        self.old != self.new
    }

    pub fn save(&self) -> Result<()> {
        if !self.is_change() {
            return Ok(());
        }
        // A host that is running writes to some of these files too.
        if Self::read(&self.path)? != self.old {
            let message = format!("{} changed just now", self.path.display());
            return Err(Error::new(ErrorKind::Conflict, message, "run this again"));
        }
        let saved = match &self.new {
            None => std::fs::remove_file(&self.path),
            // The file may be a link into the owner's dotfiles, which has to stay one.
            Some(bytes) => {
                self.path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| {
                    platform::replace_ambient_file(
                        &self.path.canonicalize().unwrap_or_else(|_| self.path.clone()),
                        bytes,
                    )
                })
            }
        };
        saved.map_err(|cause| Error::io("write", self.path.display(), &cause))
    }

    /// Removes the folders in a project that the deletion of this file has left empty.
    pub fn prune(&self, project: &Path) {
        let above = self.path.ancestors().skip(1);
        let inside = above.take_while(|folder| folder.starts_with(project) && *folder != project);
        if self.is_change() && self.new.is_none() {
            inside.for_each(|folder| _ = std::fs::remove_dir(folder));
        }
    }
}
