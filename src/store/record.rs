//! The record of a commit, `.mem/commit`: all that is needed to finish it after a crash.
//!
//! It is JSON, a line with the checksum of that, and zeros. Between commits the file is all zeros
//! and, unless it grew large, keeps its size: syncing blocks that exist costs the file system no
//! journal entry.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::OWN_FOLDER;
use super::folder::{Folder, parent};
pub(super) use super::layout::RECORD;
use super::patch::Patch;
use crate::durable;
use crate::error::Result;

pub(super) const STAGE: &str = ".mem/tmp";
const BLOCK: usize = 4096;
/// Up to this size the file is kept, which is room for a change to a topic at its default cap.
const MOST_KEPT: u64 = 24 * 1024;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CommitRecord {
    pub patches: Vec<Patch>,
    pub appends: Vec<Append>,
    /// New contents for `.mem/base`.
    pub copies: Vec<(String, Option<String>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub erasures: Vec<Erasure>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Append {
    pub path: String,
    /// The length of the file before.
    pub at: u64,
    pub text: String,
}

/// A file that is replaced whole or deleted. The record holds none of its text, old or new.
#[derive(Serialize, Deserialize)]
pub(super) struct Erasure {
    pub path: String,
    /// Where the new content waits until it is in place; `None` if the file goes.
    pub staged: Option<String>,
}

/// Returns where the new version of a commit's file waits, and afterwards the old one lies.
pub(super) fn staged(number: usize) -> String {
    format!("{STAGE}/{number}")
}

impl CommitRecord {
    /// Reads the record of an interrupted commit. One that is cut short never became durable, so
    /// its commit did not happen, and it reads as a record of nothing.
    pub fn pending(folder: &Folder) -> Result<Option<Self>> {
        let Some(bytes) = folder.read(RECORD)?.filter(|bytes| bytes.iter().any(|byte| *byte != 0))
        else {
            return Ok(None);
        };
        let mut record = Self::parse(&bytes).unwrap_or_default();
        // A file whose old version is in the stage was renamed into place. That spares a guess, if
        // it has been edited since, at whether a line that it removes is gone already.
        for (number, patch) in record.patches.iter_mut().enumerate() {
            if folder
                .read_text(&staged(number))
                .is_ok_and(|old| old.is_some() && patch.starts_from(old.as_ref()))
            {
                patch.hunks.clear();
            }
        }
        Ok(Some(record))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut lines = bytes.split(|byte| *byte == 0).next()?.split(|byte| *byte == b'\n');
        let json = lines.next()?;
        // JSON that is whole with nothing after it has not been mixed with an older record.
        let is_whole = lines.next().is_none_or(|line| line == checksum(json).as_bytes());
        is_whole.then(|| serde_json::from_slice(json).ok()).flatten()
    }

    /// Makes the record durable. From then on its commit has happened.
    pub fn save(&self, folder: &Folder) -> Result<()> {
        let save = || {
            let mut bytes = serde_json::to_vec(self)?;
            bytes.extend(format!("\n{}\0", checksum(&bytes)).into_bytes());
            bytes.resize(bytes.len().next_multiple_of(BLOCK), 0);
            let (mut file, is_new) = folder.open_to_write(RECORD)?;
            file.write_all(&bytes)?;
            durable::sync_data(&file)?;
            if is_new { folder.sync_folder(OWN_FOLDER) } else { Ok(()) }
        };
        save().map_err(|cause| folder.error("write", RECORD, &cause))
    }

    /// Takes the record away. That needs to be durable only if carrying it out a second time,
    /// after a power cut, would do harm.
    pub fn clear(folder: &Folder, is_durable: bool) -> Result<()> {
        let clear = |mut file: File| {
            // Cutting it off needs no room on the disk, where overwriting may.
            let size = file.metadata()?.len();
            if size > MOST_KEPT || file.write_all(&vec![0; size as usize]).is_err() {
                file.set_len(0)?;
            }
            if is_durable { durable::sync_data(&file) } else { Ok(()) }
        };
        let cleared = folder.open_to_write(RECORD).and_then(|(file, _)| clear(file));
        cleared.map_err(|cause| folder.error("write", RECORD, &cause))
    }
}

fn checksum(json: &[u8]) -> String {
    format!("{:016x}", xxh3_64(json))
}

impl Erasure {
    /// Does it, unless it is done.
    pub fn carry_out(&self, folder: &Folder) -> Result<()> {
        let erase = || match &self.staged {
            Some(staged) => folder.put_in_place(staged, &self.path),
            None => folder.replace_durably(&self.path, None),
        };
        erase().map_err(|cause| folder.error("rewrite", &self.path, &cause))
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

    pub fn write(&self, folder: &Folder) -> io::Result<()> {
        let (mut file, _) = folder.open_to_write(&self.path)?;
        let start = self.at.min(file.metadata()?.len());
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(start.saturating_sub(1)))?;
        file.read_to_end(&mut tail)?;
        let is_closed = tail.last().is_none_or(|byte| *byte == b'\n');
        file.write_all(
            &self.remainder(tail.get(usize::from(start > 0)..).unwrap_or_default(), is_closed),
        )?;
        durable::sync_data(&file)?;
        if start == 0 { folder.sync_folder(parent(&self.path)) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_is_torn_anywhere_is_none() {
        let json = br#"{"patches":[],"appends":[{"path":"a","at":0,"text":"one"}],"copies":[]}"#;
        let whole = [&json[..], b"\n", checksum(json).as_bytes(), &[0; 9]].concat();
        assert!(CommitRecord::parse(&whole).is_some());
        for at in 0..json.len() {
            for byte in [0, b'x'].into_iter().filter(|byte| whole[at] != *byte) {
                let mut torn = whole.clone();
                torn[at] = byte;
                assert!(CommitRecord::parse(&torn).is_none(), "{at}");
            }
        }
    }
}
