//! Adding what an import has collected to what an agent has.

mod existing;
pub mod fit;
pub mod merge;
mod removed;
pub mod turns;

pub(crate) use self::fit::file_name;
pub(crate) use self::merge::AddedBundles;
use crate::document::Addition;

/// Facts that belong in one file, and what that file says of itself.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bundle {
    pub topic: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// The lines between the fences of its front matter.
    pub front_matter: Option<String>,
    /// Set if the facts belong in the archive.
    pub archive_info: Option<ArchiveInfo>,
    /// Whether the live file points at the archive.
    pub has_stub: bool,
    /// Whether it is a copy of a file of mem's own, to be made again as it was: its repeats are
    /// kept, and it may be empty or the index.
    pub is_copy: bool,
    pub facts: Vec<IncomingFact>,
}

/// What is known of an archive file.
#[derive(Debug, Clone, Default)]
pub(crate) struct ArchiveInfo {
    /// Its name without `.md`, which orders it among the topic's others.
    pub name: Option<String>,
    pub reason: Option<String>,
}

/// One fact of a bundle.
#[derive(Debug, Clone)]
pub(crate) struct IncomingFact {
    pub fact: Addition,
    /// The caller's number for it.
    pub record: usize,
    /// Whether its place is part of what it says, so that it may repeat another by right.
    pub may_repeat: bool,
}

/// What became of a record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum RecordOutcome {
    /// It was added, perhaps with something to say about that.
    Added(Option<&'static str>),
    Duplicate(&'static str),
    Skipped(&'static str),
}
