//! One directory, and no way out of it. Links are reported and never followed.

mod ignore;
mod listing;
mod text_file;
mod wrong_kind;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, File, Metadata};

pub use self::listing::{DEEPEST, Listed, Listing};
pub use self::text_file::{LARGEST_TOPIC, TextFile};
pub use self::wrong_kind::{ASIDE, Kind};
use super::INDEX;
use super::layout::{CACHE_FOLDER, FORMAT_FILE};
use super::platform::{self, Stat, absent_is_none};
use crate::durable;
use crate::error::{Error, ErrorKind, Result, Warning};

/// A handle on an agent's directory. Paths are relative to it, with `/` between their parts.
#[derive(Debug)]
pub struct Folder {
    dir: Dir,
    path: PathBuf,
    /// The first time that the disk or the system itself failed.
    fault: OnceLock<Error>,
    notes: Mutex<Notes>,
    /// How the index's name is spelled here.
    index: OnceLock<&'static str>,
    /// Whether mem's own folders get a `.gitignore`.
    is_hidden_from_git: bool,
}

/// What was found wrong with mem's own files, short of stopping the work.
#[derive(Debug, Default)]
struct Notes {
    /// The entries of the wrong kind that are still in place, each with what belongs there.
    wrong_kinds: BTreeMap<String, Kind>,
    warnings: Vec<Warning>,
}

impl Folder {
    /// Opens any directory; `path` itself may be a link.
    pub fn open(path: &Path) -> io::Result<Self> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self::of(dir, path.to_owned()))
    }

    fn of(dir: Dir, path: PathBuf) -> Self {
        let (fault, notes, index) = Default::default();
        Self { dir, path, fault, notes, index, is_hidden_from_git: false }
    }

    pub(super) fn hidden_from_git(self) -> Self {
        Self { is_hidden_from_git: true, ..self }
    }

    /// Gives the folder at the top of `path` its `.gitignore`, if it is to have one.
    pub fn hide_from_git(&self, path: &str) -> io::Result<()> {
        let top = path.split('/').next().unwrap_or_default();
        match self.is_hidden_from_git && self.stat(top).is_some() {
            true => ignore::hide_from_git(self, top),
            false => Ok(()),
        }
    }

    /// Returns a path as it is on the disk. The index has one name above this layer, whatever the
    /// case of its suffix.
    fn on_disk<'p>(&self, path: &'p str) -> &'p str {
        let spelled = || {
            let names = [INDEX, "MEMORY.MD", "MEMORY.Md", "MEMORY.mD"];
            names.into_iter().find(|name| self.dir.symlink_metadata(name).is_ok()).unwrap_or(INDEX)
        };
        if path == INDEX { self.index.get_or_init(spelled) } else { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens a folder inside this one, refusing a link at any step.
    pub(super) fn subfolder(&self, path: &str) -> io::Result<Self> {
        let mut parts = path.split('/');
        let first = parts.next().filter(|part| !part.is_empty()).unwrap_or(".");
        let dir = parts.try_fold(self.dir.open_dir_nofollow(first)?, |dir, part| {
            dir.open_dir_nofollow(part)
        })?;
        Ok(Self::of(dir, self.path.join(path)))
    }

    /// Opens a file with the options that `configure` sets, refusing a link at any step.
    fn open_file(
        &self,
        path: &str,
        configure: impl FnOnce(&mut cap_std::fs::OpenOptions),
    ) -> io::Result<File> {
        let mut options = platform::options();
        configure(&mut options);
        match path.rsplit_once('/') {
            Some((parent, name)) => self.subfolder(parent)?.dir.open_with(name, &options),
            None => self.dir.open_with(self.on_disk(path), &options),
        }
    }

    /// Fails if the disk or the system has failed since this was opened. A reader leaves out what it
    /// cannot read and says so, but a change that rests on such a picture would be made in part.
    pub fn refuse_after_fault(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn warn(&self, warning: Warning) {
        let warnings = &mut self.notes().warnings;
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Returns what was found wrong with mem's own files since this was opened. It is not redacted.
    pub fn warnings(&self) -> Vec<Warning> {
        let notes = self.notes();
        notes
            .warnings
            .iter()
            .cloned()
            .chain(notes.wrong_kinds.iter().map(wrong_kind::warning))
            .collect()
    }

    fn note(&self, action: &str, path: &str, cause: &io::Error) {
        if platform::is_fault(cause) && !path.starts_with(CACHE_FOLDER) {
            self.fault.get_or_init(|| Error::io(action, self.path.join(path).display(), cause));
        }
    }

    pub fn error(&self, action: &str, path: &str, cause: &io::Error) -> Error {
        self.note(action, path, cause);
        let mut steps = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        match steps
            .find(|step| self.dir.symlink_metadata(step).is_ok_and(|found| found.is_symlink()))
        {
            Some(link) => link_error(link),
            None => Error::io(action, self.path.join(path).display(), cause),
        }
    }

    /// Returns what the file system says about a path, if anything is there.
    pub fn stat(&self, path: &str) -> Option<Stat> {
        self.metadata(path).as_ref().map(Stat::of)
    }

    fn metadata(&self, path: &str) -> Option<Metadata> {
        self.dir
            .symlink_metadata(self.on_disk(path))
            .inspect_err(|cause| self.note("read", path, cause))
            .ok()
    }

    /// Tells whether this user lacks the permission to read a file.
    pub(super) fn is_forbidden(&self, path: &str) -> bool {
        self.open_file(path, |options| _ = options.read(true))
            .is_err_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied)
    }

    /// Opens a regular file for reading. Only a missing file, or an entry of the wrong kind, is
    /// `None`.
    pub fn open_to_read(&self, path: &str) -> Result<Option<(std::fs::File, Stat)>> {
        let open = || {
            let file = self.open_file(path, |options| _ = options.read(true))?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            Ok((file.into_std(), Stat::of(&metadata)))
        };
        self.unless_absent(path, Kind::File, open())
            .map_err(|cause| self.error("read", path, &cause))
    }

    /// Tells whether some program has a file open for writing, as far as the system can tell.
    /// Whatever it writes after the file is replaced would be lost.
    pub fn is_being_saved(&self, path: &str) -> bool {
        let is_refused = |path: &str| {
            let file = self.open_to_read(path).ok().flatten();
            file.is_some_and(|(file, _)| platform::is_lease_refused(&file))
        };
        // Network file systems refuse every lease, also on a file that nobody writes.
        is_refused(path) && !is_refused(FORMAT_FILE)
    }

    /// Reads a file's bytes. Only a missing file is `None`.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.open_to_read(path)?.map(|(file, stat)| self.read_all(path, &file, stat)).transpose()
    }

    fn read_all(&self, path: &str, file: &std::fs::File, stat: Stat) -> Result<Vec<u8>> {
        platform::read_all(file, stat.size).map_err(|cause| self.error("read", path, &cause))
    }

    /// Opens a file to read and write, creating it and its folders if need be. Also returns
    /// whether it is new.
    pub fn open_to_write(&self, path: &str) -> io::Result<(std::fs::File, bool)> {
        self.making_way(path, Kind::File, || self.open_or_create(path))
    }

    fn open_or_create(&self, path: &str) -> io::Result<(std::fs::File, bool)> {
        let existing =
            absent_is_none(self.open_file(path, |options| _ = options.read(true).write(true)))?;
        if let Some(file) = existing {
            return Ok((file.into_std(), false));
        }
        self.create_folders(parent(path))?;
        let file =
            self.open_file(path, |options| _ = options.read(true).write(true).create(true))?;
        platform::hand_over(&self.dir, &file)?;
        Ok((file.into_std(), true))
    }

    /// Overwrites one of mem's own files in place, with no promise that it survives a crash.
    pub fn overwrite(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.making_way(path, Kind::File, || {
            // Cutting the file to nothing first would make ext4 flush it on close.
            let (mut file, _) = self.open_or_create(path)?;
            file.write_all(bytes)?;
            file.set_len(bytes.len() as u64)
        })
    }

    /// Replaces a file in one durable step, or with `None` deletes it, outside any commit. The
    /// caller holds the write lock.
    pub fn replace_durably(&self, path: &str, bytes: Option<&[u8]>) -> io::Result<()> {
        const STAGED: &str = ".mem/tmp/replacement";
        let Some(bytes) = bytes else {
            self.remove(path)?;
            absent_is_none(self.sync_folder(parent(path)))?;
            self.prune_above(path);
            return Ok(());
        };
        self.remove(STAGED)?;
        let (mut file, _) = self.open_to_write(STAGED)?;
        file.write_all(bytes)?;
        durable::sync_all(&file)?;
        self.put_in_place(STAGED, path)
    }

    /// Renames a file over another, durably. If it is gone, that was done before.
    pub(super) fn put_in_place(&self, staged: &str, path: &str) -> io::Result<()> {
        let path = self.on_disk(path);
        self.create_folders(parent(path))?;
        let rename = || self.dir.rename(staged, &self.subfolder(parent(path))?.dir, name(path));
        self.making_way(path, Kind::File, || absent_is_none(rename()))?;
        self.sync_folder(parent(path))
    }

    /// Writes a new file durably.
    pub(super) fn create(&self, path: &str, bytes: &[u8], mode: u32) -> io::Result<()> {
        let mut file = self.open_file(path, |options| _ = options.write(true).create_new(true))?;
        platform::hand_over(&self.dir, &file)?;
        platform::set_mode(&file, mode)?;
        file.write_all(bytes)?;
        durable::sync_all(&file.into_std())
    }

    /// Creates a folder and those above it, durably.
    pub fn create_folders(&self, path: &str) -> io::Result<()> {
        let open = || absent_is_none(self.subfolder(path));
        if path.is_empty() || self.making_way(path, Kind::Folder, open)?.is_some() {
            return Ok(());
        }
        self.create_folders(parent(path))?;
        match platform::create_folder(&self.dir, path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            created => {
                created.and_then(|()| self.hide_from_git(path))?;
                self.sync_folder(parent(path))
            }
        }
    }

    /// Makes a new file's name durable.
    pub fn sync_folder_of(&self, path: &str) -> io::Result<()> {
        self.sync_folder(parent(path))
    }

    pub(super) fn sync_folder(&self, path: &str) -> io::Result<()> {
        durable::sync_all(&self.dir.open(if path.is_empty() { "." } else { path })?.into_std())
    }

    pub(super) fn check_writable(&self, folder: &str) -> io::Result<()> {
        platform::check_writable(&self.subfolder(folder)?.dir)
    }

    /// See [`platform::rename`].
    pub(super) fn rename(&self, from: &str, to: &str, exchange: bool) -> io::Result<bool> {
        let (from, to) = (self.on_disk(from), self.on_disk(to));
        let (source, target) = (self.subfolder(parent(from))?, self.subfolder(parent(to))?);
        platform::rename((&source.dir, name(from)), (&target.dir, name(to)), exchange)
    }

    /// Removes a file, or a folder with all in it. Nothing there is no error.
    pub fn remove(&self, path: &str) -> io::Result<()> {
        let path = self.on_disk(path);
        let remove = || {
            let parent = self.subfolder(parent(path))?.dir;
            let is_folder = parent.symlink_metadata(name(path))?.is_dir();
            if is_folder {
                parent.remove_dir_all(name(path))
            } else {
                parent.remove_file(name(path))
            }
        };
        self.unless_absent(parent(path), Kind::Folder, remove()).map(drop)
    }

    /// Removes the folders above `path` as far as they are empty.
    pub(super) fn prune_above(&self, path: &str) {
        let folder = parent(path);
        if !folder.is_empty() && self.dir.remove_dir(folder).is_ok() {
            self.prune_above(folder);
        }
    }

    pub fn set_mode(&self, path: &str, mode: u32) -> io::Result<()> {
        platform::set_mode(&self.open_file(path, |options| _ = options.read(true))?, mode)
    }
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn link_error(path: &str) -> Error {
    let message = format!("{path}: it is a link, which mem does not follow");
    Error::new(
        ErrorKind::Damaged,
        message,
        "put the file or folder itself there, or remove the link",
    )
}
