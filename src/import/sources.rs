//! The files that an import names, and reading them within the limits.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{FileType, WalkDir};

use super::format::Format;
use super::{Import, over_limit};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::LeftOut;
use crate::snapshot::left_out::is_workspace;
use crate::store::{LARGEST_TOPIC, OWN_FOLDER};
use crate::text::encoding;
use crate::text::visible::size;

/// Transcripts are mostly tool output, of which little is kept.
const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_IMPORT: u64 = 1 << 30;
pub(super) const MOST_FILES: usize = 10_000;
const DEEPEST_FOLDER: usize = 32;

const MARKDOWN: [&str; 3] = ["md", "markdown", "mdc"];
const JSON: [&str; 4] = ["json", "jsonl", "ndjson", "af"];
const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";

/// A file that was named, or found in a folder that was.
pub(super) struct Source {
    /// Its path as the caller would spell it.
    pub shown: PathBuf,
    /// Its path from the named folder, or else its name.
    pub relative: String,
    pub is_named: bool,
    /// Whether the named folder is an agent's directory.
    pub is_agents: bool,
    /// Why it is not read.
    pub left_out: Option<String>,
}

/// What a file holds.
pub(super) struct Content {
    pub text: String,
    pub is_cut_short: bool,
    /// Whether it is an agent's file with bytes that are not UTF-8, read as that agent shows them.
    pub is_guessed: bool,
    /// Where it holds a zero byte. That costs JSON Lines only the lines in question.
    fault: Option<Error>,
}

/// How many bytes an import has read, after decompression.
#[derive(Default)]
pub(super) struct BytesRead(u64);

/// Lists the files, and refuses at once what their number and sizes show to be over a limit.
pub(super) fn find(agent: &Agent, import: &Import) -> Result<Vec<Source>> {
    let store = agent.root.path().canonicalize().ok();
    let mut walk =
        Walk { import, store, workspace: None, found: Vec::new(), budget: BytesRead::default() };
    for path in &import.paths {
        let found = (path != Path::new("-"))
            .then(|| fs::metadata(path).map_err(|cause| unreadable(path, cause)));
        match found.transpose()? {
            Some(found) if found.is_dir() => {
                if path.canonicalize().ok() == agent.path().canonicalize().ok() {
                    let message = format!("{} is this agent's own directory", path.display());
                    return Err(Error::usage(message, "name the agent to import into with -a"));
                }
                walk.take_folder(path)?;
            }
            found => {
                let relative = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let (shown, left_out) = (path.clone(), None);
                let source = Source { shown, relative, is_named: true, is_agents: false, left_out };
                walk.take(source, found.map_or(0, |found| found.len()))?;
            }
        }
    }
    Ok(walk.found)
}

struct Walk<'a> {
    import: &'a Import,
    store: Option<PathBuf>,
    /// The OpenClaw workspace that was entered last.
    workspace: Option<PathBuf>,
    found: Vec<Source>,
    budget: BytesRead,
}

impl Walk<'_> {
    fn take_folder(&mut self, top: &Path) -> Result<()> {
        let is_agents = top.join(OWN_FOLDER).is_dir();
        let source_at = |path: &Path| {
            let relative = path.strip_prefix(top).unwrap_or(path).to_string_lossy().into_owned();
            Source { shown: path.to_owned(), relative, is_named: false, is_agents, left_out: None }
        };
        let holds_workspace = |folder: &Path| is_workspace(|name| folder.join(name).is_file());
        let is_stated = self.import.format == Some(Format::OpenClaw);
        self.workspace = (is_stated || holds_workspace(top)).then(|| top.to_owned());
        let mut entries = WalkDir::new(top).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let source = source_at(error.path().unwrap_or(top));
                    let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                    if source.relative.is_empty() {
                        return Err(unreadable(top, cause));
                    }
                    let left_out = Some(format!("it cannot be read: {cause}"));
                    self.take(Source { left_out, ..source }, 0)?;
                    continue;
                }
            };
            let (source, kind) = (source_at(entry.path()), entry.file_type());
            let left_out = self.reason_to_skip(&source, &entry.file_name().to_string_lossy(), kind);
            let left_out = left_out.map(str::to_owned).or_else(|| self.no_memory(&source));
            if kind.is_dir() && left_out.is_none() {
                if entry.depth() > DEEPEST_FOLDER {
                    let message = format!("folders are nested over {DEEPEST_FOLDER} deep");
                    return Err(over_limit(message).at(entry.path().display()));
                } else if holds_workspace(entry.path()) {
                    self.workspace = Some(entry.into_path());
                }
                continue;
            } else if kind.is_dir() {
                entries.skip_current_dir();
            }
            if source.relative != OWN_FOLDER {
                let length = entry.metadata().map_or(0, |found| found.len());
                self.take(Source { left_out, ..source }, length)?;
            }
        }
        Ok(())
    }

    /// Says why something in a folder is left out, if it is.
    fn reason_to_skip(&self, source: &Source, name: &str, kind: FileType) -> Option<&'static str> {
        let (takes_text, takes_json) = self.import.format.map_or((true, true), Format::writes);
        let is_store = || self.store.is_some() && source.shown.canonicalize().ok() == self.store;
        if kind.is_symlink() {
            Some("a link is not followed; name it to import it")
        } else if name.starts_with('.') || name == "node_modules" {
            Some("hidden, or not the project's own; name it to import it")
        } else if kind.is_dir() {
            (source.shown.join(OWN_FOLDER).is_dir() || is_store())
                .then_some("an agent's memory is imported only by naming its directory")
        } else if !kind.is_file() {
            Some("it is not a regular file")
        } else if (takes_text && source.is_one_of(&MARKDOWN))
            || (takes_json && source.is_one_of(&JSON))
        {
            None
        } else {
            Some("not a kind of file that is imported")
        }
    }

    /// Says why a file or folder is not memory, such as a conflict copy, if it is not.
    fn no_memory(&self, source: &Source) -> Option<String> {
        let workspace = self.workspace.as_deref().filter(|top| source.shown.starts_with(top));
        let top = workspace.or(source.shown.parent())?;
        let size = |path: &str| {
            fs::symlink_metadata(top.join(path))
                .ok()
                .filter(fs::Metadata::is_file)
                .map(|found| found.len())
        };
        let read = |path: &str| {
            size(path).filter(|size| *size <= LARGEST_TOPIC)?;
            encoding::read_stored(&fs::read(top.join(path)).ok()?)
        };
        let path = source.shown.strip_prefix(top).ok()?.to_str()?;
        let why = LeftOut::of(path, workspace.is_some(), |path| size(path).is_some(), read)?;
        Some(format!("{}; name it to import it", why.reason().0))
    }

    fn take(&mut self, source: Source, length: u64) -> Result<()> {
        if source.left_out.is_none() {
            self.budget
                .spend(length, source.limit())
                .map_err(|error| error.at(source.shown.display()))?;
        }
        self.found.push(source);
        if self.found.len() > MOST_FILES {
            return Err(over_limit(format!("the import has over {MOST_FILES} files")));
        }
        Ok(())
    }
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    let message = format!("cannot read {}: {cause}", path.display());
    Error::usage(message, "give a file or folder, or `-` for standard input")
}

impl BytesRead {
    fn spend(&mut self, length: u64, limit: u64) -> Result<()> {
        self.0 = self.0.saturating_add(length);
        if length > limit {
            Err(too_large(limit))
        } else if self.0 > LARGEST_IMPORT {
            Err(over_limit("with this file the import is over 1 GiB".to_owned()))
        } else {
            Ok(())
        }
    }
}

fn too_large(limit: u64) -> Error {
    over_limit(format!("it holds over {}, the limit for a file of its kind", size(limit)))
}

impl Source {
    /// Returns its relative path without `.zst`, divided at the dot before its extension.
    pub fn stem_and_extension(&self) -> (&str, &str) {
        let path = self.relative.strip_suffix(".zst").unwrap_or(&self.relative);
        let split =
            path.rsplit_once('.').filter(|(stem, last)| !stem.is_empty() && !last.contains('/'));
        split.unwrap_or((path, ""))
    }

    /// Returns its name without folders and extension.
    pub fn name(&self) -> &str {
        self.stem_and_extension().0.rsplit('/').next().unwrap_or_default()
    }

    /// Tells whether it is to be read as JSON or else as Markdown, and fails if it looks like
    /// neither.
    pub fn is_json(&self, given: Option<Format>, text: &str) -> Result<bool> {
        let opening = text.trim_start();
        let opens_like_json =
            opening.strip_prefix('[').map_or(opening, str::trim_start).starts_with('{');
        match given.map(Format::writes) {
            Some((takes_text, takes_json)) if takes_text != takes_json => Ok(takes_json),
            _ if self.is_one_of(&MARKDOWN) => Ok(false),
            _ if self.is_one_of(&JSON) || opens_like_json => Ok(true),
            _ if given.is_some() || self.is_one_of(&["", "txt"]) => Ok(false),
            _ => Err(Error::usage(
                "its name and content show none of the formats that can be imported",
                "name one with --from, such as --from markdown",
            )),
        }
    }

    pub fn read(&self, budget: &mut BytesRead) -> Result<Content> {
        let (limit, mut bytes) = (self.limit(), Vec::new());
        let read = match self.shown == Path::new("-") {
            true => io::stdin().take(limit + 1).read_to_end(&mut bytes),
            false => File::open(&self.shown)
                .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)),
        };
        read.map_err(|cause| Error::io("read", "it", &cause))?;
        let mut is_cut_short = false;
        if bytes.starts_with(ZSTD_MAGIC) && bytes.len() as u64 <= limit {
            let compressed = std::mem::take(&mut bytes);
            is_cut_short = decompress(&compressed, limit + 1, &mut bytes).is_err();
        }
        budget.spend(bytes.len() as u64, limit)?;
        if is_cut_short && bytes.is_empty() {
            let hint = "check it with `zstd --test`";
            return Err(Error::new(ErrorKind::Damaged, "its compressed data is damaged", hint));
        }
        // A log that is being written, or was cut, may end in the middle of a character.
        if let Err(fault) = str::from_utf8(&bytes)
            && fault.error_len().is_none()
            && (is_cut_short || self.is_one_of(&JSON))
        {
            bytes.truncate(fault.valid_up_to());
        }
        let input = encoding::read_input(&bytes);
        let stored =
            (self.is_agents && input.is_err()).then(|| encoding::read_stored(&bytes)).flatten();
        let is_guessed = stored.is_some() && !encoding::is_utf16(&bytes);
        let (text, fault) = match stored.map_or(input, Ok) {
            Ok(text) => (text, None),
            Err(fault) if bytes.iter().take(2).any(|byte| *byte == 0) => return Err(fault),
            Err(fault) => (String::from_utf8(bytes).map_err(|_| fault.clone())?, Some(fault)),
        };
        Ok(Content { text, is_cut_short, is_guessed, fault })
    }

    fn is_one_of(&self, extensions: &[&str]) -> bool {
        extensions.iter().any(|known| self.stem_and_extension().1.eq_ignore_ascii_case(known))
    }

    fn limit(&self) -> u64 {
        if self.is_one_of(&MARKDOWN) { LARGEST_TOPIC } else { LARGEST_FILE }
    }
}

impl Content {
    /// Returns the text, if it can be that of a Markdown file.
    pub fn as_document(&self) -> Result<&str> {
        match &self.fault {
            Some(fault) => Err(fault.clone()),
            // No encoding takes less than a third of what UTF-8 does.
            None if self.text.len() as u64 > 3 * LARGEST_TOPIC => Err(too_large(LARGEST_TOPIC)),
            None => Ok(&self.text),
        }
    }
}

/// Decompresses frame after frame, as a file that was appended to has them, up to `most` bytes.
fn decompress(mut compressed: &[u8], most: u64, into: &mut Vec<u8>) -> io::Result<()> {
    while !compressed.is_empty() && (into.len() as u64) < most {
        let frame = ruzstd::decoding::StreamingDecoder::new(&mut compressed);
        frame.map_err(io::Error::other)?.take(most - into.len() as u64).read_to_end(into)?;
    }
    Ok(())
}
