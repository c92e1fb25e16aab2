//! The agent's lock, and the format version that is checked before it is taken.
//!
//! The kernel holds the lock, so it ends with its process and can never be stale. The file is
//! never deleted: two processes could then each lock a file of that name.

use std::fs::{File, TryLockError};
use std::io;

use super::folder::{Folder, Kind};
use super::layout::{FORMAT_FILE, LOCK};
use super::platform::Stat;
use crate::config::{FORMAT, check_format};
use crate::error::{Result, Warning, WarningKind};

/// Those who append beside readers take turns by this one.
const APPEND: &str = ".mem/append";

/// A hold on an agent's directory, released when dropped.
#[derive(Debug)]
pub struct Lock {
    /// `None` for a reader of a directory that no writer has locked yet.
    file: Option<File>,
    /// Whether this is a reader who may not open the lock, and goes without.
    is_forgone: bool,
}

impl Lock {
    /// Waits until no writer is at work. Creates nothing.
    pub fn to_read(folder: &Folder) -> Result<Self> {
        let (file, is_forgone) = match folder.open_to_read(LOCK) {
            Err(error) if folder.is_forbidden(LOCK) => {
                let message = format!(
                    "{error}, so a change that is under way may show in part; {}",
                    error.hint()
                );
                folder.warn(Warning::new(WarningKind::Lock, message));
                (None, true)
            }
            opened => (opened?.map(|(file, _)| file), false),
        };
        if let Some(file) = &file {
            retrying(|| file.lock_shared()).map_err(|cause| folder.error("lock", LOCK, &cause))?;
        }
        read_format(folder)?;
        Ok(Self { file, is_forgone })
    }

    /// Waits until nobody else reads or writes.
    pub fn to_write(folder: &Folder) -> Result<Self> {
        let has_format = read_format(folder)?;
        let lock = || loop {
            let (file, held) = folder.making_way(LOCK, Kind::File, || open_lock(folder))?;
            retrying(|| file.lock())?;
            // Somebody may have deleted `.mem` during the wait.
            if folder.stat(LOCK).is_some_and(|named| named.is_same_file(&held)) {
                if !has_format {
                    folder.overwrite(FORMAT_FILE, format!("{FORMAT}\n").as_bytes())?;
                }
                folder.hide_from_git(LOCK)?;
                return io::Result::Ok(file);
            }
        };
        let file = lock().map_err(|cause| folder.error("lock", LOCK, &cause))?;
        Ok(Self { file: Some(file), is_forgone: false })
    }

    /// Tells whether anybody reads or writes just now.
    pub fn is_held(folder: &Folder) -> bool {
        folder
            .open_to_read(LOCK)
            .ok()
            .flatten()
            .is_some_and(|(file, _)| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// If others are reading, joins them, and returns the holds under which one line may be
    /// appended. A reader may take many seconds, and one more whole line does it no harm.
    pub fn to_append_beside_readers(folder: &Folder) -> Result<Option<(Self, File)>> {
        if !Self::is_held(folder) {
            return Ok(None);
        }
        let shared = Self::to_read(folder)?;
        let turn = folder.open_to_write(APPEND).and_then(|(file, _)| {
            retrying(|| file.lock())?;
            Ok(file)
        });
        Ok(Some((shared, turn.map_err(|cause| folder.error("lock", APPEND, &cause))?)))
    }

    /// Tells whether writers were kept out, which a reader must ask after it has read: the first
    /// writer of all may have come meanwhile.
    pub fn kept_writers_out(&self, folder: &Folder) -> bool {
        self.file.is_some() || self.is_forgone || folder.stat_as(LOCK, Kind::File).is_none()
    }
}

fn open_lock(folder: &Folder) -> io::Result<(File, Stat)> {
    let (file, _) = folder.open_to_write(LOCK)?;
    let metadata = cap_std::fs::Metadata::from_file(&file)?;
    // A pipe can be opened and locked, but readers pass it over.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, Stat::of(&metadata)))
}

fn retrying(lock: impl Fn() -> io::Result<()>) -> io::Result<()> {
    loop {
        match lock() {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            done => return done,
        }
    }
}

/// Refuses a newer format, and tells whether the directory states one at all.
fn read_format(folder: &Folder) -> Result<bool> {
    let text = String::from_utf8(folder.read(FORMAT_FILE)?.unwrap_or_default()).unwrap_or_default();
    let Some(digits) = text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())
    else {
        return Ok(false);
    };
    check_format(
        digits.parse().unwrap_or(u64::MAX),
        &folder.path().join(FORMAT_FILE).to_string_lossy(),
    )?;
    Ok(true)
}
