//! Changing several files as one step that survives a crash at any point.
//!
//! 1. Each new version is written to `.mem/tmp` and synced. A full disk stops the commit here.
//! 2. The record, `.mem/commit`, is written and synced. From now on the commit has happened:
//!    readers overlay it (see [`super::View`]) and the next writer finishes it.
//! 3. The files are renamed into place, those that gain lines first, and their folders synced.
//! 4. The history and other append-only files get their lines, and are synced.
//! 5. The record is cleared.

use std::collections::BTreeSet;
use std::io;

use super::base;
use super::folder::{Folder, TextFile, parent};
use super::patch::Patch;
use super::platform::{self, absent_is_none};
use super::record::{Append, CommitRecord, Erasure, STAGE, staged};
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};

/// How often a file is merged again while an editor keeps saving it.
const MERGE_ROUNDS: u32 = 100;
/// How often to wait for an editor to close a file. That makes six seconds.
pub const MOST_ATTEMPTS: u32 = 50;

/// Changes to make, all or none. The caller holds the write lock.
#[derive(Default)]
pub struct Commit {
    files: Vec<Replacement>,
    appends: Vec<(String, String)>,
    copies: Vec<(String, Option<String>)>,
    erasures: Vec<(String, Option<Vec<u8>>)>,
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

impl Committed {
    fn unfinished(error: &Error) -> Self {
        let hint = error.hint();
        let message =
            format!("the change is saved, and the next write will finish it: {error}; {hint}");
        Self::Unfinished(Warning::new(WarningKind::Unfinished, message))
    }
}

impl Commit {
    /// Replaces, creates or deletes a file that must still be as `before`.
    pub fn replace(&mut self, path: &str, before: Option<TextFile>, after: Option<TextFile>) {
        self.files.push(Replacement { path: path.to_owned(), before, after });
    }

    /// Replaces a file whole, or deletes it, whatever it holds, and keeps its text out of the record.
    pub fn erase(&mut self, path: &str, content: Option<Vec<u8>>) {
        self.erasures.push((path.to_owned(), content));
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
        folder.set_wrong_kinds_aside()?;
        if self.files.is_empty()
            && self.appends.is_empty()
            && self.copies.is_empty()
            && self.erasures.is_empty()
        {
            return Ok(Committed::Done);
        }
        let size = |file: &Option<TextFile>| file.as_ref().map_or(0, |file| file.text.len());
        self.files
            .sort_by_key(|file| (file.before.is_some(), size(&file.after) < size(&file.before)));
        let record = match self.prepare(folder) {
            Ok(Some(record)) => record,
            stopped => {
                // The error that stopped the commit is the one to report. A record that stays is
                // finished by the next writer, which needs the stage.
                let cleared = CommitRecord::clear(folder, true).and_then(|()| clear_stage(folder));
                if let (Ok(None), Err(error)) = (&stopped, &cleared)
                    && !CommitRecord::pending(folder).is_ok_and(|record| record.is_none())
                {
                    // To try again would make the change a second time.
                    return Ok(Committed::unfinished(error));
                }
                self.files
                    .iter()
                    .filter(|file| file.before.is_none())
                    .for_each(|file| folder.prune_above(&file.path));
                return stopped.map(|_| Committed::Overtaken);
            }
        };
        let finished = self.install(folder, &record).and_then(|()| complete(folder, &record));
        Ok(match finished {
            Ok(()) => Committed::Done,
            Err(error) => {
                // The disk may be full, and but for erasures the record has all that is needed.
                if record.erasures.is_empty() {
                    let _ = clear_stage(folder);
                }
                Committed::unfinished(&error)
            }
        })
    }

    /// Does all that can fail for want of space or permission, then makes the record durable.
    fn prepare(&mut self, folder: &Folder) -> Result<Option<CommitRecord>> {
        folder.create_folders(STAGE).map_err(|cause| folder.error("create", STAGE, &cause))?;
        let mut record =
            CommitRecord { copies: std::mem::take(&mut self.copies), ..CommitRecord::default() };
        for (number, Replacement { path, before, after }) in self.files.iter().enumerate() {
            let stage = || {
                folder.create_folders(parent(path))?;
                folder.check_writable(parent(path))?;
                after.as_ref().map_or(Ok(()), |after| {
                    folder.create(&staged(number), &after.bytes(), after.mode)
                })
            };
            stage().map_err(|cause| folder.error("write", path, &cause))?;
            record.patches.push(Patch::between(path, before.as_ref(), after.as_ref()));
        }
        record.erasures = self.stage_erasures(folder)?;
        for (path, text) in std::mem::take(&mut self.appends) {
            let replaced = self
                .files
                .iter()
                .find(|file| file.path == path)
                .and_then(|file| file.after.as_ref());
            let erased = self.erasures.iter().find(|(erased, _)| *erased == path);
            let length = erased.map(|(_, content)| content.as_ref().map_or(0, Vec::len));
            let at = match length.or_else(|| replaced.map(|after| after.bytes().len())) {
                Some(length) => length as u64,
                None => appendable_length(folder, &path)
                    .map_err(|cause| folder.error("write", &path, &cause))?,
            };
            record.appends.push(Append { path, at, text });
        }
        folder.refuse_after_fault()?;
        record.save(folder)?;
        // Editors take no lock, so this look comes as late as it can.
        for file in &self.files {
            if folder.is_being_saved(&file.path) || folder.read_text(&file.path)? != file.before {
                return Ok(None);
            }
        }
        Ok(Some(record))
    }

    fn stage_erasures(&self, folder: &Folder) -> Result<Vec<Erasure>> {
        let stage = |((path, content), number): (&(String, Option<Vec<u8>>), usize)| {
            let staged = content.as_ref().map(|bytes| {
                let mode = folder.stat(path).map_or(platform::FILE_MODE, |stat| stat.mode);
                folder.create(&staged(number), bytes, mode).map(|()| staged(number))
            });
            let staged = absent_is_none(folder.check_writable(parent(path)))
                .and_then(|_| staged.transpose());
            Ok(Erasure {
                path: path.clone(),
                staged: staged.map_err(|cause| folder.error("rewrite", path, &cause))?,
            })
        };
        let erasures =
            self.erasures.iter().zip(self.files.len()..).map(stage).collect::<Result<Vec<_>>>()?;
        if !erasures.is_empty() {
            // These cannot be made again from the record, so their names have to be durable too.
            folder.sync_folder(STAGE).map_err(|cause| folder.error("sync", STAGE, &cause))?;
        }
        Ok(erasures)
    }

    fn install(&self, folder: &Folder, record: &CommitRecord) -> Result<()> {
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

/// Waits a little longer with each try that an editor has got in the way of.
pub fn let_editor_finish(tries: u32) {
    if tries > 1 {
        std::thread::sleep(std::time::Duration::from_millis(5) * tries);
    }
}

/// Finishes a commit that was interrupted, and clears away what one left behind.
pub fn finish_pending(folder: &Folder) -> Result<()> {
    let Some(record) = CommitRecord::pending(folder)? else {
        return clear_stage(folder).and_then(|()| folder.set_wrong_kinds_aside());
    };
    folder.refuse_after_fault()?;
    for patch in &record.patches {
        settle(folder, patch.clone())
            .map_err(|error| error.at("finishing an interrupted change"))?;
    }
    base::forget_what_was_seen(folder);
    complete(folder, &record)
}

fn complete(folder: &Folder, record: &CommitRecord) -> Result<()> {
    record.erasures.iter().try_for_each(|erasure| erasure.carry_out(folder))?;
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
    // Patches and appends can tell that they are done. A deletion would take a later file too.
    CommitRecord::clear(folder, !record.erasures.is_empty())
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
            for tries in (0..MOST_ATTEMPTS).take_while(|_| folder.is_being_saved(staged)) {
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
        merged
            .as_ref()
            .map_or(Ok(()), |merged| folder.create(&staged, &merged.bytes(), merged.mode))
            .map_err(failed)?;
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
