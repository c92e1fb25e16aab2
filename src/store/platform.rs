//! Everything that depends on the operating system. Linux and macOS are supported.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::DirBuilderExt as _;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{
    Dir, DirBuilder, DirBuilderExt, File, Metadata, MetadataExt, OpenOptions, OpenOptionsExt,
    Permissions, PermissionsExt,
};
use rustix::fs::{Access, AtFlags, FileType, Mode, OFlags, RenameFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::durable::sync_all;

pub const FILE_MODE: u32 = 0o600;
pub const FOLDER_MODE: u32 = 0o700;
/// Whether opening `Booker` may well open `booker`.
pub const MAY_IGNORE_CASE: bool = cfg!(target_os = "macos");

const NANOS: i64 = 1_000_000_000;

/// What the file system says about a file, enough to notice any change to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub size: u64,
    inode: u64,
    modified: i64,
    changed: i64,
    pub mode: u32,
}

impl Stat {
    pub(super) fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
            mode: metadata.mode() & 0o7777,
        }
    }

    /// Returns the form in which a cache holds it, which has the same length for every file.
    pub fn to_bytes(self) -> impl Iterator<Item = u8> {
        let words =
            [self.size, self.inode, self.modified as u64, self.changed as u64, self.mode.into()];
        words.into_iter().flat_map(u64::to_le_bytes)
    }

    /// Takes what [`Self::to_bytes`] gave off the front of `bytes`.
    pub fn take_from(bytes: &mut impl bytes::Buf) -> Option<Self> {
        let mut word = || bytes.try_get_u64_le().ok();
        Some(Self {
            size: word()?,
            inode: word()?,
            modified: word()? as i64,
            changed: word()? as i64,
            mode: word()? as u32,
        })
    }

    pub fn modified(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.modified.try_into().unwrap_or(0))
    }

    /// Tells whether the file had been still for long enough at `time` that any later change
    /// must show in its times. File clocks tick every few milliseconds, or, where they show no
    /// fraction, every second or two.
    pub fn was_settled_at(&self, time: SystemTime) -> bool {
        let tick = if self.changed % NANOS == 0 { 2 * NANOS } else { NANOS / 50 };
        let time = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        i128::from(self.changed) + i128::from(tick) < time as i128
    }

    pub(super) fn is_same_file(&self, other: &Self) -> bool {
        self.inode == other.inode
    }
}

fn nanos(seconds: i64, part: i64) -> i64 {
    seconds.saturating_mul(NANOS).saturating_add(part)
}

/// A folder, open for a walk. cap-std takes twelve system calls for a folder of one file, and this
/// five. It goes by single names and follows no link, so it cannot leave the folder either.
pub(super) struct ListedFolder {
    dir: rustix::fs::Dir,
    /// Each name, with what it is if the file system tells that unasked.
    pub names: Vec<(CString, FileType)>,
}

impl ListedFolder {
    pub fn of(dir: &Dir) -> io::Result<Self> {
        Self::read(dir, c".")
    }

    /// Opens the folder that one of [`Self::names`] stands for.
    pub fn enter(&self, name: &CStr) -> io::Result<Self> {
        Self::read(self.dir.fd()?, name)
    }

    fn read(parent: impl AsFd, name: &CStr) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut dir =
            rustix::fs::Dir::new(rustix::fs::openat(parent, name, flags, Mode::empty())?)?;
        let mut names = Vec::new();
        for entry in &mut dir {
            let entry = entry?;
            if ![c".", c".."].contains(&entry.file_name()) {
                names.push((entry.file_name().to_owned(), entry.file_type()));
            }
        }
        Ok(Self { dir, names })
    }

    /// Returns what the file system says about one of [`Self::names`].
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub fn look_at(&self, name: &CStr) -> io::Result<(FileType, Stat)> {
        let raw = rustix::fs::statat(self.dir.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)?;
        let stat = Stat {
            size: raw.st_size as u64,
            inode: raw.st_ino as u64,
            modified: nanos(raw.st_mtime as i64, raw.st_mtime_nsec as i64),
            changed: nanos(raw.st_ctime as i64, raw.st_ctime_nsec as i64),
            mode: raw.st_mode as u32 & 0o7777,
        };
        Ok((FileType::from_raw_mode(raw.st_mode), stat))
    }
}

/// Options that follow no link, do not wait on a pipe, and create private files.
pub(super) fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.follow(FollowSymlinks::No).mode(FILE_MODE).custom_flags(OFlags::NONBLOCK.bits() as i32);
    options
}

pub(super) fn create_folder(dir: &Dir, path: &str) -> io::Result<()> {
    dir.create_dir_with(path, DirBuilder::new().mode(FOLDER_MODE))?;
    match heir(dir)? {
        Some((user, group)) => std::os::unix::fs::fchown(dir.open(path)?, Some(user), Some(group)),
        None => Ok(()),
    }
}

/// Creates a private folder, and those above it, outside any agent's directory.
pub fn create_ambient_folder(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(path)
}

/// Replaces a file outside any agent's directory in one durable step, keeping its mode and owner.
/// A new one is private.
pub fn replace_ambient_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt as _;
    let folder = path.parent().unwrap_or(path);
    let old = absent_is_none(path.metadata())?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut new, bytes)?;
    if let Some(old) = &old {
        new.as_file().set_permissions(old.permissions())?;
    }
    if rustix::process::geteuid().is_root() {
        let owned = old.map_or_else(|| folder.metadata(), Ok)?;
        std::os::unix::fs::fchown(new.as_file(), Some(owned.uid()), Some(owned.gid()))?;
    }
    sync_all(new.as_file())?;
    new.persist(path).map_err(|fault| fault.error)?;
    sync_all(&std::fs::File::open(folder)?)
}

/// Gives a new file to the owner of `dir`, so that root's cron job locks no tenant out.
pub(super) fn hand_over(dir: &Dir, file: &File) -> io::Result<()> {
    heir(dir)?
        .map_or(Ok(()), |(user, group)| std::os::unix::fs::fchown(file, Some(user), Some(group)))
}

fn heir(dir: &Dir) -> io::Result<Option<(u32, u32)>> {
    if !rustix::process::geteuid().is_root() {
        return Ok(None);
    }
    let metadata = dir.dir_metadata()?;
    Ok((metadata.uid() != 0).then(|| (metadata.uid(), metadata.gid())))
}

/// Reads a file that had `size` bytes a moment ago: as a rule with one call, into memory that is
/// not cleared first.
pub(super) fn read_all(file: &std::fs::File, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize + 1)?;
    loop {
        match rustix::io::read(file, rustix::buffer::spare_capacity(&mut bytes)) {
            Ok(0) => return Ok(bytes),
            // There was room for one byte more, and it did not come.
            Ok(_) if bytes.len() as u64 == size => return Ok(bytes),
            Ok(_) | Err(Errno::INTR) => bytes.try_reserve(1)?,
            Err(errno) => return Err(errno.into()),
        }
    }
}

pub fn read_exact_at(file: &std::fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

/// Tells whether the kernel refuses a read lease on a file, as it does while any process has the
/// file open for writing. No other call can tell that, and no crate wraps this one.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(super) fn is_lease_refused(file: &std::fs::File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: the descriptor is open, and each command used below takes an integer.
    let control = |command, value: libc::c_int| unsafe { libc::fcntl(descriptor, command, value) };
    // A writer that comes while the lease is held raises a signal, by default a fatal one.
    if control(F_SETSIG, libc::SIGURG) != 0 {
        return false;
    }
    if control(libc::F_SETLEASE, libc::F_RDLCK) == 0 {
        control(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
}

#[cfg(not(target_os = "linux"))]
pub(super) fn is_lease_refused(_: &std::fs::File) -> bool {
    false
}

pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// Tells whether an error says nothing about the file, only that the disk or the system failed.
pub(super) fn is_fault(cause: &io::Error) -> bool {
    let faults =
        [Errno::IO, Errno::NOMEM, Errno::MFILE, Errno::NFILE, Errno::STALE, Errno::TIMEDOUT];
    Errno::from_io_error(cause).is_some_and(|errno| faults.contains(&errno))
}

pub(super) fn check_writable(dir: &Dir) -> io::Result<()> {
    Ok(rustix::fs::accessat(dir, ".", Access::WRITE_OK, AtFlags::empty())?)
}

/// Renames, and with `exchange` leaves the file that was displaced under the old name; without
/// it, refuses to displace one. Where the file system can do neither, this is a plain rename.
/// Returns whether the two were exchanged.
pub(super) fn rename(from: (&Dir, &str), to: (&Dir, &str), exchange: bool) -> io::Result<bool> {
    let flags = if exchange { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
    match rustix::fs::renameat_with(from.0, from.1, to.0, to.1, flags) {
        Ok(()) => Ok(exchange),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            from.0.rename(from.1, to.0, to.1).map(|()| false)
        }
        Err(errno) => Err(errno.into()),
    }
}

pub(crate) fn absent_is_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
