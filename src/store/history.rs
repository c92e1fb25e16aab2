//! The history: one line of JSON per operation, oldest first. Its text is always redacted.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::patch::Patch;
use super::view::{Source, View};
use crate::error::Result;

pub const PATH: &str = ".mem/history.jsonl";

/// What a history with no operation holds, so that one which was emptied by accident is noticed.
pub const NOTHING: &str = "\n";

/// How many bytes are read at a time from the end.
const CHUNK: usize = 32 << 10;

/// One recorded operation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub at: DateTime<Utc>,
    pub kind: String,
    pub actor: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<String>,
    pub patches: Vec<Patch>,
}

/// The whole history file, parsed as far as it is asked for.
pub struct History {
    bytes: Vec<u8>,
}

/// The lines of the history, newest first. The file is read only as far back as they are taken.
pub struct Backwards<'a> {
    view: &'a View<'a>,
    file: Box<dyn Source>,
    /// Where in the file `unread` starts.
    start: u64,
    unread: Vec<u8>,
}

impl Entry {
    pub fn line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }
}

impl History {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { bytes }
    }

    pub fn read(view: &View<'_>) -> Result<Self> {
        Ok(Self { bytes: view.read(PATH)?.unwrap_or_default() })
    }

    /// Returns the entries that lie wholly in a range of the file, oldest first. What cannot be
    /// read is passed over, so this serves for notices and not for undo.
    pub fn between(view: &View<'_>, range: Range<u64>) -> Vec<Entry> {
        let mut bytes = Vec::new();
        if let Ok(mut file) = view.open(PATH)
            && file.seek(SeekFrom::Start(range.start)).is_ok()
        {
            let _ = file.take(range.end.saturating_sub(range.start)).read_to_end(&mut bytes);
        }
        Self { bytes }.lines().filter_map(|(_, entry)| entry).collect()
    }

    /// Returns each line with its entry, oldest first; `None` for a damaged line.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (&[u8], Option<Entry>)> {
        self.bytes[self.first_line() - 1..]
            .split_inclusive(|byte| *byte == b'\n')
            .map(|line| (line, serde_json::from_slice(line).ok()))
    }

    /// Returns the number of the first of [`Self::lines`].
    pub fn first_line(&self) -> usize {
        1 + usize::from(self.bytes.starts_with(NOTHING.as_bytes()))
    }
}

impl<'a> Backwards<'a> {
    pub fn of(view: &'a View<'a>) -> Result<Self> {
        let mut file = view.open(PATH)?;
        let start = file.seek(SeekFrom::End(0)).map_err(|cause| view.unreadable(PATH, &cause))?;
        Ok(Self { view, file, start, unread: Vec::new() })
    }

    fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            let inner = &self.unread[..self.unread.len().saturating_sub(1)];
            if let Some(end) = memchr::memrchr(b'\n', inner) {
                return Ok(Some(self.unread.split_off(end + 1)));
            } else if self.start == 0 {
                let first = std::mem::take(&mut self.unread);
                return Ok((!first.is_empty() && first != NOTHING.as_bytes()).then_some(first));
            }
            // Doubling keeps a long line linear.
            let length = self.start.min(self.unread.len().max(CHUNK) as u64);
            let mut bytes = vec![0; length as usize];
            self.file.seek(SeekFrom::Start(self.start - length))?;
            self.file.read_exact(&mut bytes)?;
            bytes.append(&mut self.unread);
            (self.start, self.unread) = (self.start - length, bytes);
        }
    }
}

impl Iterator for Backwards<'_> {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.line().map_err(|cause| self.view.unreadable(PATH, &cause)).transpose()
    }
}

/// Returns the time of the oldest entry, without building any. That need not be the first, since a
/// clock may have been set back.
pub fn earliest(view: &View<'_>) -> Result<Option<DateTime<Utc>>> {
    #[derive(Deserialize)]
    struct Dated {
        at: DateTime<Utc>,
    }
    Backwards::of(view)?.try_fold(None, |earliest, line| {
        let at = serde_json::from_slice::<Dated>(&line?).ok().map(|dated| dated.at);
        Ok(at.into_iter().chain(earliest).min())
    })
}

/// Returns the length of the history, and whether it ends as a sound one does.
pub fn probe(view: &View<'_>) -> Result<(u64, bool)> {
    const END: &[u8] = b"]}\n";
    if view.has_pending_commit() {
        let bytes = History::read(view)?.bytes;
        return Ok((bytes.len() as u64, bytes == NOTHING.as_bytes() || bytes.ends_with(END)));
    }
    let Some((mut file, stat)) =
        view.folder().map(|folder| folder.open_to_read(PATH)).transpose()?.flatten()
    else {
        return Ok((0, false));
    };
    let sound = if stat.size == NOTHING.len() as u64 { NOTHING.as_bytes() } else { END };
    let mut end = vec![0; sound.len()];
    let read =
        file.seek(SeekFrom::End(-(end.len() as i64))).and_then(|_| file.read_exact(&mut end));
    Ok((stat.size, read.is_ok() && end == sound))
}
