//! Which files travel, and reading them from the agent's directory and from a commit. Of `.mem`,
//! the format and the record of removals do, and with conversations the keys for aliases.

use std::collections::{BTreeMap, BTreeSet};

use super::expiry::{CLAIMS, Claims};
use super::repository::{Entry, Repository};
use super::{Difference, merge};
use crate::config::check_format;
use crate::error::{Error, ErrorKind, Result};
use crate::guard::Kind;
use crate::memory::layout::{self, CONVERSATIONS, TRANSCRIPT};
use crate::memory::removals::{REMOVALS, Removals};
use crate::memory::{Record, Records, Snapshot};
use crate::store::alias::{self, Keys};
use crate::store::{DEEPEST, FORMAT_FILE, LARGEST_TOPIC, OWN_FOLDER, TextFile};
use crate::text::visible::size;
use crate::text::{encoding, lines};

const LARGEST_TRANSCRIPT: u64 = 64 << 20;
/// All that travels is held in memory, several times over.
const LARGEST_WHOLE: u64 = 512 << 20;
const LONGEST_NAME: usize = 255;
const OWN_FILES: [&str; 4] = [FORMAT_FILE, REMOVALS, CLAIMS, alias::KEY];

/// Text files by path. Modes do not travel, so all have the default one.
pub type Files = BTreeMap<String, TextFile>;

/// One side's files.
#[derive(Clone, Default)]
pub struct Side {
    pub files: Files,
    /// The files and folders that are there but cannot be taken, each with the reason.
    pub held: BTreeMap<String, String>,
    pub has_format: bool,
    /// These three are read only from a commit.
    pub removals: Removals,
    pub claims: Claims,
    pub keys: Keys,
}

pub fn is_conversation(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, _)| folder == CONVERSATIONS)
}

/// Tells whether a path is of a kind that travels. Other files on the remote are left to be.
fn travels(path: &str, with_conversations: bool) -> bool {
    match path.split('/').collect::<Vec<_>>()[..] {
        ref parts if parts.iter().any(|part| part.starts_with('.')) => false,
        [CONVERSATIONS, _, name] => {
            with_conversations && (name == layout::STATE || name.ends_with(TRANSCRIPT))
        }
        _ => layout::topic_of(path).is_some(),
    }
}

/// Says why a path must not be written, if it must not.
fn fault_in(path: &str) -> Option<&'static str> {
    let has_part = |test: fn(&str) -> bool| path.split('/').any(test);
    if has_part(|part| matches!(part, "" | "." | "..")) {
        Some("its path could lead out of the directory")
    } else if has_part(|part| [".git", OWN_FOLDER].iter().any(|own| part.eq_ignore_ascii_case(own)))
    {
        Some("it would lie among git's or mem's own files")
    } else if path.contains(|c: char| c.is_control() || c == '\\') {
        Some("its name holds a backslash or a control character")
    } else if path.matches('/').count() > DEEPEST || has_part(|part| part.len() > LONGEST_NAME) {
        Some("its path is too long")
    } else {
        None
    }
}

fn excess(path: &str, bytes: u64) -> Option<String> {
    let limit = if layout::stem(path).is_some() { LARGEST_TOPIC } else { LARGEST_TRANSCRIPT };
    (bytes > limit).then(|| format!("it has {}, over the limit of {}", size(bytes), size(limit)))
}

fn refuse_excess(whose: &str, bytes: u64) -> Result<()> {
    if bytes <= LARGEST_WHOLE {
        return Ok(());
    }
    let message =
        format!("{whose} files have {}, and sync takes {}", size(bytes), size(LARGEST_WHOLE));
    Err(Error::new(
        ErrorKind::Limit,
        message,
        "leave conversations out, or keep fewer days of them",
    ))
}

impl Side {
    /// Reads the agent's directory.
    pub fn here(snapshot: &Snapshot<'_>, with_conversations: bool) -> Result<Self> {
        let conversations = with_conversations
            .then(|| snapshot.view.list(CONVERSATIONS, "", &|_| true))
            .transpose()?;
        let listings = [snapshot.live_listing()?, snapshot.archive_listing()];
        let listings = || listings.into_iter().chain(&conversations);
        let listed = || {
            let files = listings().flat_map(|listing| &listing.files);
            files.filter(|file| travels(&file.path, with_conversations))
        };
        let sizes = listed().filter(|file| excess(&file.path, file.stat.size).is_none());
        refuse_excess("this agent's", sizes.map(|file| file.stat.size).sum())?;
        let mut side = Self::default();
        let cause = |path: &str, error: &Error| {
            error.to_string().trim_start_matches(&format!("{path}: ")).to_owned()
        };
        for (path, error) in listings().flat_map(|listing| &listing.skipped) {
            side.held.insert(path.clone(), cause(path, error));
        }
        for file in listed() {
            let path = &file.path;
            let fault = fault_in(path).map(str::to_owned).or_else(|| excess(path, file.stat.size));
            let read = || snapshot.view.read_text(path).map_err(|error| cause(path, &error));
            match fault.map_or_else(read, Err) {
                // Half a file would read as facts forgotten.
                Ok(Some(content)) if !snapshot.view.is_being_saved(file) => {
                    let encoding = content.encoding;
                    side.files
                        .insert(path.clone(), TextFile { encoding, ..TextFile::new(content.text) });
                }
                Ok(_) => _ = side.held.insert(path.clone(), "it is being saved".to_owned()),
                Err(fault) => _ = side.held.insert(path.clone(), fault),
            }
        }
        Ok(side)
    }

    /// Reads a commit. One of a newer format is refused.
    pub fn at(repository: &Repository<'_>, commit: &str, with_conversations: bool) -> Result<Self> {
        let (mut side, mut wanted) = (Self::default(), Vec::new());
        for entry in repository.entries(commit)? {
            let path = String::from_utf8_lossy(&entry.path).into_owned();
            match admits(&path, &entry, with_conversations) {
                Ok(true) => wanted.push((path, entry)),
                Ok(false) => {}
                Err(fault) => _ = side.held.insert(path, fault),
            }
        }
        refuse_excess("the remote's", wanted.iter().map(|(_, entry)| entry.size).sum())?;
        let ids: Vec<&str> = wanted.iter().map(|(_, entry)| entry.id.as_str()).collect();
        for (bytes, (path, _)) in repository.blobs(&ids)?.into_iter().zip(wanted) {
            match encoding::decode(&bytes) {
                Ok((text, _)) if path == FORMAT_FILE => {
                    // A version that is no number is not one that this mem wrote.
                    check_format(text.trim().parse().unwrap_or(u64::MAX), "the remote")?;
                    side.has_format = true;
                }
                Ok((text, _)) if path == REMOVALS => side.removals = Removals::parse(&text),
                Ok((text, _)) if path == CLAIMS => side.claims = Claims::parse(&text),
                Ok((text, _)) if path == alias::KEY => {
                    side.keys = Keys::parse(&text).unwrap_or_default()
                }
                Ok((text, encoding)) => {
                    side.files.insert(path, TextFile { encoding, ..TextFile::new(text) });
                }
                Err(fault) => _ = side.held.insert(path, fault.cause.to_owned()),
            }
        }
        Ok(side)
    }

    /// Tells whether a path is held, or lies in a folder that is.
    pub fn holds(&self, path: &str) -> bool {
        let mut steps = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        steps.any(|step| self.held.contains_key(step))
    }

    /// Returns the files, with those of `other` standing in for what is held. A file that cannot
    /// be read is thus one that did not change, and never one that was deleted.
    pub fn filled_from(&self, other: &Files) -> Files {
        let standing_in = other.iter().filter(|(path, _)| self.holds(path));
        standing_in.chain(&self.files).map(|(path, file)| (path.clone(), file.clone())).collect()
    }
}

fn admits(path: &str, entry: &Entry, with_conversations: bool) -> Result<bool, String> {
    if !entry.is_file {
        return Err("it is a link or a submodule".to_owned());
    }
    let is_own = OWN_FILES.contains(&path);
    if let Some(fault) = fault_in(path).filter(|_| !is_own) {
        return Err(fault.to_owned());
    }
    if !is_own && !travels(path, with_conversations) {
        return Ok(false);
    }
    if path.as_bytes() != entry.path {
        return Err("its name is not UTF-8".to_owned());
    }
    excess(path, entry.size).map_or(Ok(true), Err)
}

/// Keeps of a transcript the turns that `stays` accepts. It goes with the last of them.
pub fn retain_turns(files: &mut Files, path: &str, stays: impl Fn(&Record<'_>) -> bool) {
    let Some(records) = files.get(path).map(|file| Records::of_file(file.bytes())) else { return };
    let (kept, gone): (Vec<_>, Vec<_>) = records.iter().partition(stays);
    let rest: Vec<u8> = kept.iter().flat_map(|turn| turn.line).copied().collect();
    match encoding::decode(&rest) {
        _ if gone.is_empty() => {}
        Ok((text, _)) if !lines::is_blank(&text) => {
            _ = files.insert(path.to_owned(), TextFile::new(text))
        }
        _ => _ = files.remove(path),
    }
}

/// Returns the paths at which two sets of files differ.
pub fn changed<'a>(before: &'a Files, after: &'a Files) -> BTreeSet<&'a str> {
    let paths = before.keys().chain(after.keys());
    paths.filter(|path| before.get(*path) != after.get(*path)).map(String::as_str).collect()
}

impl Difference {
    pub(super) fn between(before: &Files, after: &Files) -> Self {
        let paths = changed(before, after);
        let [old, new] = [before, after].map(|files| {
            let changed = || files.iter().filter(|(path, _)| paths.contains(path.as_str()));
            (merge::contents(changed()), merge::turns(changed()))
        });
        Self {
            added: new.0.difference(&old.0).count(),
            removed: old.0.difference(&new.0).count(),
            turns_added: new.1.difference(&old.1).count(),
            turns_removed: old.1.difference(&new.1).count(),
            files: paths.into_iter().map(str::to_owned).collect(),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        (self.added, self.removed) = (self.added + other.added, self.removed + other.removed);
        self.turns_added += other.turns_added;
        self.turns_removed += other.turns_removed;
        self.files.extend(other.files);
        self.files.sort();
        self.files.dedup();
    }
}

/// Returns the place and kind of each suspect value in a file and its name, but for those on
/// lines that `known` has too.
pub fn suspects(
    snapshot: &Snapshot<'_>,
    path: &str,
    file: &TextFile,
    known: Option<&TextFile>,
) -> Vec<String> {
    let screen = &snapshot.screen;
    let shown = screen.redact_path(path);
    if let Some(kind) = screen.in_path(path) {
        return vec![format!("the name of {shown} ({kind})")];
    }
    let known: BTreeSet<&str> = known.iter().flat_map(|file| lines::split(&file.text)).collect();
    let all: Vec<&str> = lines::split(&file.text).collect();
    let is_new = |line: usize| all.get(line - 1).is_none_or(|text| !known.contains(text));
    let found: Vec<(usize, Kind)> = if path.ends_with(TRANSCRIPT) {
        let first_in = |line: usize| Some((line, screen.in_turn(all[line - 1])?));
        (1..=all.len()).filter(|line| is_new(*line)).filter_map(first_in).collect()
    } else {
        let topic = layout::topic_of(path).unwrap_or_default();
        let findings = screen.findings(topic, &merge::parse(path, Some(file)));
        let found =
            findings.iter().map(|it| (lines::number_at(&file.text, it.span.start), it.kind));
        found.filter(|(line, _)| is_new(*line)).collect()
    };
    found.into_iter().map(|(line, kind)| format!("{shown}:{line} ({kind})")).collect()
}
