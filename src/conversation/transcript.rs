//! Turns as callers get them, and reading a transcript file from either end.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use chrono::{DateTime, Local, NaiveDate, NaiveTime, Utc};
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::place::{self, Conversation};
use super::plain::LfFile;
use crate::error::Result;
use crate::snapshot::{Snapshot, StoredTurn};
use crate::store::alias;
use crate::store::layout::TRANSCRIPT;
use crate::text::visible::visible;
use crate::text::{dates, encoding, names};

/// Stands for the end of a file, whatever its length.
pub(super) const END: u64 = u64::MAX;
const ID_LENGTH: usize = 12;

/// One thing that was said. Suspect values in it are redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Turn {
    /// Its id.
    pub id: String,
    /// The conversation's id or, if that looks like a secret, an alias that can be used for it.
    pub conversation: String,
    /// Who said it.
    pub role: String,
    /// What was said.
    pub text: String,
    /// When.
    pub at: DateTime<Utc>,
}

/// Returns a turn's time, or else the start of the day that its file is named for.
pub(super) fn time_of(line: &StoredTurn<'_>, path: &str) -> DateTime<Utc> {
    line.at.or_else(|| Some(day_of(path)?.and_time(NaiveTime::MIN).and_utc())).unwrap_or_default()
}

/// Returns a stored turn as callers get it, redacted.
pub(crate) fn to_turn(line: StoredTurn<'_>, snapshot: &Snapshot<'_>, path: &str) -> Turn {
    let (agent, at, name) = (snapshot.agent, time_of(&line, path), place::name_in(path));
    let (role, text) = (agent.redact(&line.role), agent.redact(&line.text));
    Turn {
        id: if line.id.is_empty() { id(&[path, &role, &text]) } else { agent.redact(&line.id) },
        conversation: match (alias::is_alias(name), line.conversation) {
            (true, Some(id)) => agent.redact(&id),
            (true, None) => name.to_owned(),
            (false, _) => agent.redact(name),
        },
        role,
        text,
        at,
    }
}

impl Turn {
    /// Renders time, speaker and text as a list item that is safe to print.
    pub(crate) fn item(&self, label: &str, text: &str) -> String {
        let at = self.at.with_timezone(&Local).format("%Y-%m-%d %H:%M");
        visible(&format!("- {at} {label}{}: {text}", self.role).replace("\r\n", "\n"))
            .replace('\n', "\n  ")
            + "\n"
    }
}

/// Returns the id of a new turn. `place` tells it from one with the same time and words.
pub(crate) fn id_of(
    conversation: &Conversation,
    at: DateTime<Utc>,
    place: u64,
    role: &str,
    text: &str,
) -> String {
    id(&[&conversation.name, &format!("{} {place}", at.timestamp_micros()), role, text])
}

/// Returns a turn's id. It is longer than a fact's, since a repeat is known by it.
fn id(parts: &[&str]) -> String {
    let hash = names::hash_parts(parts.iter().copied());
    names::short_id(hash) + &names::short_id(hash >> 40)[..4]
}

/// Tells whether mem wrote a line: it has one of mem's ids or is spelled just as mem does, or it is
/// the start of such a line that a crash has torn.
pub fn is_logged(bytes: &[u8]) -> bool {
    let is_own_id = |id: &str| {
        id.len() == ID_LENGTH
            && id.is_ascii()
            && names::hash_in(&id[..8]).and(names::hash_in(&id[4..])).is_some()
    };
    let bytes = encoding::without_mark(bytes).trim_ascii();
    match StoredTurn::parse(bytes) {
        Some(line) => {
            let is_as_spelled = || serde_json::to_vec(&line).is_ok_and(|own| own == bytes);
            line.at.is_some() && (is_own_id(&line.id) || is_as_spelled())
        }
        None => {
            let id = bytes.strip_prefix(b"{\"id\":\"").and_then(|rest| rest.get(..ID_LENGTH));
            !bytes.ends_with(b"}") && id.is_some_and(|id| str::from_utf8(id).is_ok_and(is_own_id))
        }
    }
}

/// Returns the day that a transcript file is named for.
pub fn day_of(path: &str) -> Option<NaiveDate> {
    dates::iso_day(path.rsplit('/').next()?.strip_suffix(TRANSCRIPT)?)
}

/// A transcript file that is open for reading.
pub(super) struct TranscriptReader<'a> {
    snapshot: &'a Snapshot<'a>,
    path: &'a str,
    file: BufReader<LfFile>,
}

impl<'a> TranscriptReader<'a> {
    pub fn open(snapshot: &'a Snapshot<'a>, path: &'a str) -> Result<Self> {
        let file = LfFile::of(snapshot.view.open(path)?)
            .map_err(|cause| snapshot.view.unreadable(path, &cause))?;
        Ok(Self { snapshot, path, file: BufReader::with_capacity(32 * 1024, file) })
    }

    /// Visits each line from `start` on, with its offset, for as long as `visit` says yes.
    pub fn each_line(
        &mut self,
        mut start: u64,
        mut visit: impl FnMut(u64, &[u8]) -> bool,
    ) -> Result<()> {
        let mut read = || {
            self.file.seek(SeekFrom::Start(start))?;
            let mut line = Vec::new();
            while self.file.read_until(b'\n', &mut line)? > 0 && visit(start, &line) {
                start += line.len() as u64;
                line.clear();
            }
            Ok(())
        };
        read().map_err(|cause| self.snapshot.view.unreadable(self.path, &cause))
    }

    /// Returns a hash of the bytes in a range.
    pub fn hash(&mut self, range: std::ops::Range<u64>) -> Result<u64> {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        let mut read = || {
            self.file.seek(SeekFrom::Start(range.start))?;
            let mut rest = (&mut self.file).take(range.end - range.start);
            while !rest.fill_buf()?.is_empty() {
                let length = rest.fill_buf().inspect(|chunk| hasher.update(chunk))?.len();
                rest.consume(length);
            }
            Ok(())
        };
        read().map_err(|cause| self.snapshot.view.unreadable(self.path, &cause))?;
        Ok(hasher.digest())
    }

    /// Returns up to `count` turns from `start` on.
    pub fn after(&mut self, start: u64, count: usize) -> Result<Vec<Turn>> {
        let (snapshot, path, mut turns) = (self.snapshot, self.path, Vec::new());
        self.each_line(start, |_, line| {
            turns.extend(
                StoredTurn::parse(line)
                    .filter(|_| turns.len() < count)
                    .map(|line| to_turn(line, snapshot, path)),
            );
            turns.len() < count
        })?;
        Ok(turns)
    }

    /// Returns up to `count` turns that end before `end`, newest first.
    pub fn before(&mut self, end: u64, count: usize) -> Result<Vec<Turn>> {
        let lines = last_lines(&mut self.file, end, count)
            .map_err(|cause| self.snapshot.view.unreadable(self.path, &cause))?;
        Ok(lines
            .iter()
            .filter_map(|line| StoredTurn::parse(line))
            .map(|line| to_turn(line, self.snapshot, self.path))
            .collect())
    }
}

/// Returns the last `count` lines before `end` that are turns, newest first, reading little else.
pub(super) fn last_lines(
    file: &mut (impl Read + Seek),
    end: u64,
    count: usize,
) -> io::Result<Vec<Vec<u8>>> {
    let (end, mut length) = (end.min(file.seek(SeekFrom::End(0))?), 4096);
    loop {
        let (start, mut bytes) = (end.saturating_sub(length), Vec::new());
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(end - start).read_to_end(&mut bytes)?;
        let mut lines = bytes.split(|byte| *byte == b'\n');
        if start > 0 {
            lines.next();
        }
        let turns: Vec<_> = lines
            .rev()
            .filter(|line| StoredTurn::parse(line).is_some())
            .take(count)
            .map(<[u8]>::to_vec)
            .collect();
        if turns.len() == count || start == 0 {
            return Ok(turns);
        }
        length *= 8;
    }
}

/// Returns the turns that have these ids, from any conversation.
pub(crate) fn turns_with_ids(snapshot: &Snapshot<'_>, ids: &[&str]) -> Result<Vec<Turn>> {
    let (ids, mut turns) = (HashSet::from_iter(ids.iter().copied()), Vec::new());
    for file in if ids.is_empty() { Vec::new() } else { place::transcripts(snapshot, None)? } {
        TranscriptReader::open(snapshot, &file.path)?.each_line(0, |_, line| {
            // A line that was typed with no id gets one as it is read.
            let line = StoredTurn::parse(line)
                .filter(|line| line.id.is_empty() || ids.contains(&&*line.id));
            turns.extend(
                line.map(|line| to_turn(line, snapshot, &file.path))
                    .filter(|turn| ids.contains(&turn.id.as_str())),
            );
            true
        })?;
    }
    Ok(turns)
}

impl Conversation {
    /// Returns every conversation that has a transcript.
    pub fn all(snapshot: &Snapshot<'_>) -> Result<Vec<Self>> {
        let files = place::transcripts(snapshot, None)?;
        let mut names: Vec<&str> = files.iter().map(|file| place::name_in(&file.path)).collect();
        names.dedup();
        Ok(names.into_iter().map(Self::named).collect())
    }

    /// Returns the turns after the one with the id `seen`, oldest first; all, if there is no such
    /// turn.
    pub fn turns_after(&self, snapshot: &Snapshot<'_>, seen: Option<&str>) -> Result<Vec<Turn>> {
        let mut count = 1;
        loop {
            let mut turns = self.last_turns(snapshot, count)?;
            let end = turns.iter().position(|turn| Some(turn.id.as_str()) == seen);
            if end.is_some() || turns.len() < count {
                turns.truncate(end.unwrap_or(usize::MAX));
                turns.reverse();
                return Ok(turns);
            }
            count *= 16;
        }
    }

    /// Returns the last `count` turns, newest first.
    pub fn last_turns(&self, snapshot: &Snapshot<'_>, count: usize) -> Result<Vec<Turn>> {
        let mut turns = Vec::new();
        if !self.twins.is_empty() {
            for name in self.names() {
                turns.extend(Self::named(name).last_turns(snapshot, count)?);
            }
            turns.sort_by_key(|turn| std::cmp::Reverse(turn.at));
            turns.truncate(count);
            return Ok(turns);
        }
        for file in place::transcripts(snapshot, Some(self))?.iter().rev() {
            if turns.len() < count {
                match TranscriptReader::open(snapshot, &file.path)
                    .and_then(|mut reader| reader.before(END, count - turns.len()))
                {
                    Ok(more) => turns.extend(more),
                    Err(error) => snapshot.warn_of_skipped(&error),
                }
            }
        }
        Ok(turns)
    }
}
