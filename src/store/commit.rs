//! Changing several files as one step that survives a crash at any point.
//!
//! 1. Each new version is written to `.mem/tmp` and synced. A full disk stops the commit here.
//! 2. The record, `.mem/commit`, is written and synced. From now on the commit has happened:
//!    readers overlay it (see [`super::View`]) and the next writer finishes it.
//! 3. The files are renamed into place, those that gain lines first, and their folders synced.
//! 4. The history and other append-only files get their lines, and are synced.
//! 5. The record is emptied.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};

use super::folder::{Folder, TextFile, absent_is_none, parent};
use super::{OWN_FOLDER, Patch, base};
use crate::error::{Error, ErrorKind, Result, Warning};

const RECORD: &str = ".mem/commit";
const STAGE: &str = ".mem/tmp";
/// How often a file is merged again while an editor keeps saving it.
const MERGE_ROUNDS: u32 = 100;
/// How often to wait for an editor to close a file. That makes six seconds.
pub const PATIENCE: u32 = 50;

/// Changes to make, all or none. The caller holds the write lock.
#[derive(Default)]
pub struct Commit {
    files: Vec<Replacement>,
    appends: Vec<(String, String)>,
    copies: Vec<(String, Option<String>)>,
}

struct Replacement {
    path: String,
    before: Option<TextFile>,
    after: Option<TextFile>,
}

/// How a commit ended, short of failing.
pub enum Committed {
    Done,
    /// It is durable, but the next writer has to finish it.
    Unfinished(Warning),
    /// A file is no longer as it was read, so nothing was changed.
    Overtaken,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub patches: Vec<Patch>,
    pub appends: Vec<Append>,
    /// New contents for `.mem/base`.
    pub copies: Vec<(String, Option<String>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Append {
    pub path: String,
    /// The length of the file before.
    pub at: u64,
    pub text: String,
}

impl Commit {
    /// Replaces, creates or deletes a file that must still be as `before`.
    pub fn replace(&mut self, path: &str, before: Option<TextFile>, after: Option<TextFile>) {
        self.files.push(Replacement { path: path.to_owned(), before, after });
    }

    /// Adds whole lines to the end of a file.
    pub fn append(&mut self, path: &str, lines: String) {
        self.appends.push((path.to_owned(), lines));
    }

    /// Sets or removes the copy of a memory file in `.mem/base`.
    pub fn copy_to_base(&mut self, path: &str, redacted: Option<String>) {
        self.copies.push((path.to_owned(), redacted));
    }

    pub fn run(mut self, folder: &Folder) -> Result<Committed> {
        if self.files.is_empty() && self.appends.is_empty() && self.copies.is_empty() {
            return Ok(Committed::Done);
        }
        let size = |file: &Option<TextFile>| file.as_ref().map_or(0, |file| file.text.len());
        self.files
            .sort_by_key(|file| (file.before.is_some(), size(&file.after) < size(&file.before)));
        let (record, record_file) = match self.prepare(folder) {
            Ok(Some(prepared)) => prepared,
            stopped => {
                // The error that stopped the commit is the one to report.
                let _ = folder
                    .open_to_write(RECORD)
                    .and_then(|(file, _)| file.set_len(0).and_then(|()| file.sync_data()));
                let _ = clear_stage(folder);
                self.files
                    .iter()
                    .filter(|file| file.before.is_none())
                    .for_each(|file| folder.prune_above(&file.path));
                return stopped.map(|_| Committed::Overtaken);
            }
        };
        let finished =
            self.install(folder, &record).and_then(|()| complete(folder, &record, &record_file));
        Ok(match finished {
            Ok(()) => Committed::Done,
            Err(error) => {
                let _ = clear_stage(folder);
                let message = format!(
                    "the change is saved, and the next write will finish it: {error}; {}",
                    error.hint()
                );
                Committed::Unfinished(Warning::new("unfinished", message))
            }
        })
    }

    /// Does all that can fail for want of space or permission, then makes the record durable.
    fn prepare(&mut self, folder: &Folder) -> Result<Option<(Record, File)>> {
        folder.create_folders(STAGE).map_err(|cause| folder.error("create", STAGE, &cause))?;
        let mut record = Record { copies: std::mem::take(&mut self.copies), ..Record::default() };
        for (number, Replacement { path, before, after }) in self.files.iter().enumerate() {
            let stage = || {
                folder.create_folders(parent(path))?;
                folder.check_writable(parent(path))?;
                after.as_ref().map_or(Ok(()), |after| folder.create(&staged(number), after))
            };
            stage().map_err(|cause| folder.error("write", path, &cause))?;
            record.patches.push(Patch::between(path, before.as_ref(), after.as_ref()));
        }
        for (path, text) in std::mem::take(&mut self.appends) {
            let replaced = self
                .files
                .iter()
                .find(|file| file.path == path)
                .and_then(|file| file.after.as_ref());
            let at = match replaced {
                Some(after) => after.bytes().len() as u64,
                None => appendable_length(folder, &path)
                    .map_err(|cause| folder.error("write", &path, &cause))?,
            };
            record.appends.push(Append { path, at, text });
        }
        let write = || {
            let (mut file, is_new) = folder.open_to_write(RECORD)?;
            file.write_all(&serde_json::to_vec(&record)?)?;
            file.sync_data()?;
            if is_new {
                folder.sync_folder(OWN_FOLDER)?;
            }
            io::Result::Ok(file)
        };
        let record_file = write().map_err(|cause| folder.error("write", RECORD, &cause))?;
        // Editors take no lock, so this look comes as late as it can.
        for file in &self.files {
            if folder.is_being_saved(&file.path) || folder.read_text(&file.path)? != file.before {
                return Ok(None);
            }
        }
        Ok(Some((record, record_file)))
    }

    fn install(&self, folder: &Folder, record: &Record) -> Result<()> {
        let mut swaps = Vec::new();
        for (number, file) in self.files.iter().enumerate() {
            swaps.push(swap(
                folder,
                &file.path,
                &staged(number),
                file.before.is_some(),
                file.after.is_some(),
            )?);
        }
        for path in self.files.iter().map(|file| parent(&file.path)).collect::<BTreeSet<_>>() {
            folder.sync_folder(path).map_err(|cause| folder.error("sync", path, &cause))?;
        }
        for (number, (file, swapped)) in self.files.iter().zip(swaps).enumerate() {
            let rest = leftover(
                folder,
                swapped,
                &record.patches[number],
                file.before.as_ref(),
                &staged(number),
            )?;
            rest.map_or(Ok(()), |rest| settle(folder, rest))?;
        }
        Ok(())
    }
}

impl Record {
    /// Reads the record of an interrupted commit. One that is cut short never became durable,
    /// so its commit did not happen.
    pub fn pending(folder: &Folder) -> Result<Option<Self>> {
        if folder.stat(RECORD).is_none_or(|stat| stat.size == 0) {
            return Ok(None);
        }
        let record: Option<Self> =
            folder.read(RECORD)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        // A file whose old version is in the stage was renamed into place. That spares a guess, if
        // it has been edited since, at whether a line that it removes is gone already.
        let is_installed = |number: usize, patch: &Patch| {
            folder
                .read_text(&staged(number))
                .is_ok_and(|old| old.is_some() && patch.starts_from(old.as_ref()))
        };
        Ok(record.map(|mut record| {
            for (number, patch) in record.patches.iter_mut().enumerate() {
                if is_installed(number, patch) {
                    patch.hunks.clear();
                }
            }
            record
        }))
    }
}

impl Append {
    /// Returns what is still to be written, given all that follows `at` in the file and whether
    /// the file's last line is closed.
    pub fn remainder(&self, tail: &[u8], is_closed: bool) -> Vec<u8> {
        let text = self.text.as_bytes();
        let begun = tail.strip_prefix(b"\n").unwrap_or(tail);
        if memchr::memmem::find(tail, text).is_some() {
            Vec::new()
        } else if !begun.is_empty() && text.starts_with(begun) {
            text[begun.len()..].to_vec()
        } else {
            // A torn last line must not take the new one down with it.
            [if is_closed { &b""[..] } else { b"\n" }, text].concat()
        }
    }

    fn write(&self, folder: &Folder) -> io::Result<()> {
        let (mut file, _) = folder.open_to_write(&self.path)?;
        let start = self.at.min(file.metadata()?.len());
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(start.saturating_sub(1)))?;
        file.read_to_end(&mut tail)?;
        let is_closed = tail.last().is_none_or(|byte| *byte == b'\n');
        file.write_all(
            &self.remainder(tail.get(usize::from(start > 0)..).unwrap_or_default(), is_closed),
        )?;
        file.sync_data()?;
        if start == 0 { folder.sync_folder(parent(&self.path)) } else { Ok(()) }
    }
}

/// Waits a little longer with each try that an editor has got in the way of.
pub fn let_editor_finish(tries: u32) {
    if tries > 1 {
        std::thread::sleep(std::time::Duration::from_millis(5) * tries);
    }
}

/// Finishes a commit that was interrupted, and clears away what one left behind.
pub fn finish_pending(folder: &Folder) -> Result<()> {
    if folder.stat(RECORD).is_none_or(|stat| stat.size == 0) {
        return clear_stage(folder);
    }
    let record = Record::pending(folder)?.unwrap_or_default();
    for patch in &record.patches {
        settle(folder, patch.clone())
            .map_err(|error| error.at("finishing an interrupted change"))?;
    }
    base::forget_what_was_seen(folder);
    let (file, _) =
        folder.open_to_write(RECORD).map_err(|cause| folder.error("write", RECORD, &cause))?;
    complete(folder, &record, &file)
}

fn complete(folder: &Folder, record: &Record, record_file: &File) -> Result<()> {
    for append in &record.appends {
        append.write(folder).map_err(|cause| folder.error("write", &append.path, &cause))?;
    }
    for (path, redacted) in &record.copies {
        base::store(folder, path, redacted.as_deref())?;
    }
    record
        .patches
        .iter()
        .filter(|patch| patch.after.is_none())
        .for_each(|patch| folder.prune_above(&patch.path));
    clear_stage(folder)?;
    // This needs no sync: finishing a finished commit changes nothing.
    record_file.set_len(0).map_err(|cause| folder.error("write", RECORD, &cause))
}

enum Swapped {
    /// The old version is now at the staged name.
    Displaced,
    Plainly,
    /// The file appeared or vanished just now, and nothing was done.
    Not,
}

fn swap(folder: &Folder, path: &str, staged: &str, existed: bool, stays: bool) -> Result<Swapped> {
    let renamed = match (existed, stays) {
        (_, true) => folder.rename(staged, path, existed),
        (true, false) => folder.rename(path, staged, false).map(|_| true),
        (false, false) => Ok(false),
    };
    match renamed {
        Ok(true) => Ok(Swapped::Displaced),
        Ok(false) => Ok(Swapped::Plainly),
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::AlreadyExists) =>
        {
            Ok(Swapped::Not)
        }
        Err(cause) => Err(folder.error("replace", path, &cause)),
    }
}

/// Returns what a swap left undone: its own patch, or an edit that reached the old version in
/// the instant between the last look and the rename.
fn leftover(
    folder: &Folder,
    swapped: Swapped,
    patch: &Patch,
    before: Option<&TextFile>,
    staged: &str,
) -> Result<Option<Patch>> {
    Ok(match swapped {
        Swapped::Plainly => None,
        Swapped::Not => Some(patch.clone()),
        Swapped::Displaced => {
            for tries in (0..PATIENCE).take_while(|_| folder.is_being_saved(staged)) {
                let_editor_finish(tries);
            }
            let displaced = folder.read_text(staged)?;
            (displaced.as_ref() != before)
                .then(|| Patch::between(&patch.path, before, displaced.as_ref()))
        }
    })
}

/// Merges a patch into whatever its file holds now.
fn settle(folder: &Folder, mut patch: Patch) -> Result<()> {
    let path = patch.path.clone();
    let staged = format!("{STAGE}/merged");
    let failed = |cause: io::Error| folder.error("write", &path, &cause);
    for round in 0..MERGE_ROUNDS {
        let_editor_finish(round);
        let current = folder.read_text(&path)?;
        let merged = patch.finish(current.as_ref());
        if merged == current {
            return absent_is_none(folder.sync_folder(parent(&path))).map(drop).map_err(failed);
        }
        folder.create_folders(STAGE).and_then(|()| folder.remove(&staged)).map_err(failed)?;
        folder.create_folders(parent(&path)).map_err(failed)?;
        merged.as_ref().map_or(Ok(()), |merged| folder.create(&staged, merged)).map_err(failed)?;
        let swapped = swap(folder, &path, &staged, current.is_some(), merged.is_some())?;
        folder.sync_folder(parent(&path)).map_err(failed)?;
        match leftover(folder, swapped, &patch, current.as_ref(), &staged)? {
            Some(rest) => patch = rest,
            None => return Ok(()),
        }
    }
    Err(Error::new(
        ErrorKind::Conflict,
        format!("{path} keeps changing"),
        "let the program that writes it finish, then try again",
    ))
}

/// Returns the length of a file that lines will be added to, having checked that they can be.
fn appendable_length(folder: &Folder, path: &str) -> io::Result<u64> {
    if folder.stat(path).is_none() {
        folder.create_folders(parent(path))?;
        return folder.check_writable(parent(path)).map(|()| 0);
    }
    Ok(folder.open_to_write(path)?.0.metadata()?.len())
}

fn clear_stage(folder: &Folder) -> Result<()> {
    let clear = || {
        folder
            .names(STAGE)?
            .iter()
            .try_for_each(|(name, _)| folder.remove(&format!("{STAGE}/{name}")))
    };
    clear().map_err(|cause| folder.error("clear", STAGE, &cause))
}

fn staged(number: usize) -> String {
    format!("{STAGE}/{number}")
}
