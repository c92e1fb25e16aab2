//! Which files travel, and reading them from the agent's directory and from a commit. Of `.mem`,
//! the format and the record of removals do, and with conversations the keys for aliases.

use std::collections::BTreeMap;

use super::expiry::{CLAIMS, RetentionClaims};
use super::files::Files;
use super::repository::{Repository, TreeEntry};
use super::unchanged::{Unchanged, fingerprint};
use crate::config::check_format;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::Snapshot;
use crate::snapshot::removals::{REMOVALS, Removals};
use crate::store::alias::{self, Keys};
use crate::store::layout::{self, CONVERSATIONS, TRANSCRIPT};
use crate::store::{DEEPEST, FORMAT_FILE, LARGEST_TOPIC, Listed, Listing, OWN_FOLDER, TextFile};
use crate::text::encoding;
use crate::text::visible::size;

const LARGEST_TRANSCRIPT: u64 = 64 << 20;

/// All that travels is held in memory, several times over.
const LARGEST_WHOLE: u64 = 512 << 20;

const LONGEST_NAME: usize = 255;

const OWN_FILES: [&str; 4] = [FORMAT_FILE, REMOVALS, CLAIMS, alias::KEY];

/// One side's files.
#[derive(Clone, Default)]
pub struct Side {
    pub files: Files,
    /// The files and folders that are there but cannot be taken, each with the reason.
    pub held: BTreeMap<String, String>,
    pub has_format: bool,
    /// The files here whose stat will show any later change.
    settled: Vec<Listed>,
    /// The object id of each file that was read from a commit.
    ids: BTreeMap<String, String>,
    /// These three are read only from a commit.
    pub removals: Removals,
    pub claims: RetentionClaims,
    pub keys: Keys,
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

/// Lists the files here that travel as they are, and the record of removals.
fn list(snapshot: &Snapshot<'_>, with_conversations: bool) -> Result<Listing> {
    let mut listing = match with_conversations {
        true => snapshot.view.list(CONVERSATIONS, "", &|_| true)?,
        false => Listing::default(),
    };
    for facts in [snapshot.live_listing()?, snapshot.archive_listing()] {
        listing.files.extend_from_slice(&facts.files);
        listing.skipped.extend_from_slice(&facts.skipped);
    }
    listing.files.retain(|file| travels(&file.path, with_conversations));
    let record = snapshot.view.folder().and_then(|folder| folder.stat(REMOVALS));
    listing.files.extend(record.map(|stat| Listed { path: REMOVALS.to_owned(), stat }));
    Ok(listing)
}

/// Finds the files that are known to be here as they are in a commit with these entries.
pub fn unchanged(
    snapshot: &Snapshot<'_>,
    entries: &[TreeEntry],
    with_conversations: bool,
) -> Result<Unchanged> {
    let files = entries.iter().filter(|entry| entry.is_file);
    let there = files.filter_map(|entry| Some((str::from_utf8(&entry.path).ok()?, &*entry.id)));
    let there = there.filter(|(path, _)| *path == REMOVALS || travels(path, with_conversations));
    Unchanged::find(snapshot, &list(snapshot, with_conversations)?.files, &there.collect())
}

impl Side {
    /// Reads the agent's directory, but for what is `unchanged`.
    pub fn here(
        snapshot: &Snapshot<'_>,
        with_conversations: bool,
        unchanged: &Unchanged,
    ) -> Result<Self> {
        let Listing { files, skipped } = list(snapshot, with_conversations)?;
        unchanged.confirm(snapshot, &files)?;
        let listed = || files.iter().filter(|file| file.path != REMOVALS);
        let sizes = listed().filter(|file| excess(&file.path, file.stat.size).is_none());
        refuse_excess("this agent's", sizes.map(|file| file.stat.size).sum())?;
        let is_new = |file: &&Listed| !unchanged.contains(&file.path);
        let settled = files.iter().filter(is_new).filter(|file| snapshot.view.is_settled(file));
        let mut side = Self { settled: settled.cloned().collect(), ..Self::default() };
        let cause = |path: &str, error: &Error| {
            error.to_string().trim_start_matches(&format!("{path}: ")).to_owned()
        };
        for (path, error) in &skipped {
            side.held.insert(path.clone(), cause(path, error));
        }
        for file in listed().filter(is_new) {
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

    /// Reads a commit's entries, but for what is `unchanged`. One of a newer format is refused.
    pub fn at(
        repository: &Repository<'_>,
        entries: &[TreeEntry],
        with_conversations: bool,
        unchanged: &Unchanged,
    ) -> Result<Self> {
        let (mut side, mut wanted) = (Self::default(), Vec::new());
        for entry in entries {
            let path = String::from_utf8_lossy(&entry.path).into_owned();
            match admits(&path, entry, with_conversations) {
                Ok(true) => wanted.push((path, entry)),
                Ok(false) => {}
                Err(fault) => _ = side.held.insert(path, fault),
            }
        }
        refuse_excess("the remote's", wanted.iter().map(|(_, entry)| entry.size).sum())?;
        wanted.retain(|(path, _)| !unchanged.contains(path));
        side.removals = unchanged.record.clone().unwrap_or_default();
        let ids: Vec<&str> = wanted.iter().map(|(_, entry)| entry.id.as_str()).collect();
        for (bytes, (path, entry)) in repository.blobs(&ids)?.into_iter().zip(wanted) {
            side.ids.insert(path.clone(), entry.id.clone());
            match encoding::decode(&bytes) {
                Ok((text, _)) if path == FORMAT_FILE => {
                    // A version that is no number is not one that this mem wrote.
                    check_format(text.trim().parse().unwrap_or(u64::MAX), "the remote")?;
                    side.has_format = true;
                }
                Ok((text, _)) if path == REMOVALS => side.removals = Removals::parse(&text),
                Ok((text, _)) if path == CLAIMS => side.claims = RetentionClaims::parse(&text),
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

    /// Returns the fingerprints of the files here that `theirs` has alike, given the `record` here.
    pub fn equal_to(&self, theirs: &Self, record: &Removals) -> Vec<u64> {
        let is_equal = |file: &&Listed| match file.path.as_str() {
            REMOVALS => *record == theirs.removals,
            path => self.files.get(path).is_some_and(|own| theirs.files.get(path) == Some(own)),
        };
        let hash = |it: &Listed| Some(fingerprint(&it.path, it.stat, theirs.ids.get(&it.path)?));
        self.settled.iter().filter(is_equal).filter_map(hash).collect()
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

fn admits(path: &str, entry: &TreeEntry, with_conversations: bool) -> Result<bool, String> {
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
