//! The history: one line of JSON per operation, oldest first. Its text is always redacted.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::patch::Patch;
use super::view::View;
use crate::error::Result;

pub const PATH: &str = ".mem/history.jsonl";

/// What a history with no operation holds, so that one which was emptied by accident is noticed.
pub const NOTHING: &str = "\n";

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

    /// Returns the time of the oldest entry, without building any.
    pub fn earliest(&self) -> Option<DateTime<Utc>> {
        #[derive(Deserialize)]
        struct Dated {
            at: DateTime<Utc>,
        }
        let lines = self.bytes.split(|byte| *byte == b'\n');
        lines.filter_map(|line| Some(serde_json::from_slice::<Dated>(line).ok()?.at)).min()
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
