//! An agent's files as they stand once every commit that has happened is finished.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Seek};
use std::time::SystemTime;

use super::folder::{Folder, Listed, Listing, TextFile};
use super::layout;
use super::platform::Stat;
use super::record::{CommitRecord, Erasure};
use crate::error::{Error, Result};
use crate::text::names;

/// A file, or what it will hold once an interrupted commit is finished.
pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// A read-only look at an agent's directory, or at the nothing of an agent that does not exist.
pub struct View<'a> {
    folder: Option<&'a Folder>,
    /// The files of an interrupted commit, as they will be when it is finished.
    overlay: BTreeMap<String, Option<TextFile>>,
    opened_at: SystemTime,
}

impl<'a> View<'a> {
    /// Looks at a folder whose lock the caller holds.
    pub fn of(folder: &'a Folder) -> Result<Self> {
        let mut view = Self { folder: Some(folder), ..Self::of_nothing() };
        let Some(record) = CommitRecord::pending(folder)? else {
            return Ok(view);
        };
        // A file that cannot be read is left to be reported as such by whoever asks for it.
        for patch in &record.patches {
            if let Ok(current) = view.read_text(&patch.path) {
                view.overlay.insert(patch.path.clone(), patch.finish(current.as_ref()));
            }
        }
        for Erasure { path, staged } in record.erasures {
            match staged.map(|staged| folder.read(&staged)).transpose()? {
                None => _ = view.overlay.insert(path, None),
                Some(Some(bytes)) => {
                    let text = String::from_utf8_lossy(&bytes).into_owned();
                    view.overlay.insert(path, Some(TextFile::new(text)));
                }
                // It is in place already.
                Some(None) => {}
            }
        }
        for append in &record.appends {
            if let Ok(bytes) = view.read(&append.path) {
                let mut bytes = bytes.unwrap_or_default();
                let tail = bytes.get(append.at as usize..).unwrap_or_default();
                bytes
                    .extend(append.remainder(tail, bytes.last().is_none_or(|byte| *byte == b'\n')));
                let text = String::from_utf8_lossy(&bytes).into_owned();
                view.overlay.insert(append.path.clone(), Some(TextFile::new(text)));
            }
        }
        for (path, redacted) in record.copies {
            view.overlay.insert(layout::base_path(&path), redacted.map(TextFile::new));
        }
        Ok(view)
    }

    pub fn of_nothing() -> Self {
        Self { folder: None, overlay: BTreeMap::new(), opened_at: SystemTime::now() }
    }

    /// Returns this view with other contents for some files.
    pub fn with(&self, files: BTreeMap<String, Option<TextFile>>) -> Self {
        let overlay = self.overlay.clone().into_iter().chain(files).collect();
        Self { overlay, ..*self }
    }

    pub fn folder(&self) -> Option<&'a Folder> {
        self.folder
    }

    /// Returns the error for a file that [`Self::open`] gave, and notes a fault of the disk.
    pub fn unreadable(&self, path: &str, cause: &io::Error) -> Error {
        match self.folder() {
            Some(folder) => folder.error("read", path, cause),
            None => Error::io("read", path, cause),
        }
    }

    /// Tells whether an interrupted commit is waiting for the next writer.
    pub fn has_pending_commit(&self) -> bool {
        !self.overlay.is_empty()
    }

    /// Tells whether what is read from a file now may be trusted for as long as its stat stays.
    pub fn is_settled(&self, file: &Listed) -> bool {
        file.stat.was_settled_at(self.opened_at) && !self.overlay.contains_key(&file.path)
    }

    /// Tells whether a file is open for writing, or has changed since it was listed.
    pub fn is_being_saved(&self, file: &Listed) -> bool {
        let on_disk = self.folder.filter(|_| !self.overlay.contains_key(&file.path));
        on_disk.is_some_and(|folder| {
            folder.is_being_saved(&file.path) || folder.stat(&file.path) != Some(file.stat)
        })
    }

    /// See [`Folder::list`].
    pub fn list(&self, start: &str, suffix: &str, enter: &dyn Fn(&str) -> bool) -> Result<Listing> {
        let mut listing = self
            .folder
            .map(|folder| folder.list(start, suffix, enter))
            .transpose()?
            .unwrap_or_default();
        if self.overlay.is_empty() {
            return Ok(listing);
        }
        listing.files.retain(|file| !self.overlay.contains_key(&file.path));
        for (path, file) in &self.overlay {
            let inner = if start.is_empty() {
                Some(path.as_str())
            } else {
                path.strip_prefix(&format!("{start}/"))
            };
            let mut folders = path.match_indices('/').filter(|(at, _)| *at > start.len());
            if let Some(file) = file
                && inner.is_some_and(|inner| {
                    !inner.starts_with('.') && names::without_suffix(inner, suffix).is_some()
                })
                && folders.all(|(at, _)| enter(&path[..at]))
            {
                let mut stat = Stat::default();
                (stat.size, stat.mode) = (file.bytes().len() as u64, file.mode);
                listing.files.push(Listed { path: path.clone(), stat });
            }
        }
        listing.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }

    /// Opens a file that may be too large to read whole. One that has just vanished is empty.
    pub fn open(&self, path: &str) -> Result<Box<dyn Source>> {
        let on_disk = self.folder.filter(|_| !self.overlay.contains_key(path));
        Ok(match on_disk.map(|folder| folder.open_to_read(path)).transpose()?.flatten() {
            Some((file, _)) => Box::new(file),
            None => Box::new(Cursor::new(self.read(path)?.unwrap_or_default())),
        })
    }

    /// Tells whether anything is at a path.
    pub fn exists(&self, path: &str) -> bool {
        let is_on_disk = || self.folder.is_some_and(|folder| folder.stat(path).is_some());
        self.overlay.get(path).map_or_else(is_on_disk, Option::is_some)
    }

    pub fn read_text(&self, path: &str) -> Result<Option<TextFile>> {
        match (self.overlay.get(path), self.folder) {
            (Some(file), _) => Ok(file.clone()),
            (None, Some(folder)) => folder.read_text(path),
            (None, None) => Ok(None),
        }
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match (self.overlay.get(path), self.folder) {
            (Some(file), _) => Ok(file.as_ref().map(TextFile::bytes)),
            (None, Some(folder)) => folder.read(path),
            (None, None) => Ok(None),
        }
    }
}
