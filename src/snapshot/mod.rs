//! An agent's files at one moment, read as far as they are asked for.
//!
//! A command that reads calls [`read`]. Its `Snapshot` has a `FileSet` for the live files and one
//! for the archive. Each is cached, and holds a `FileFacts` for each file, with the facts already
//! redacted and ready to search.

mod capped;
pub mod changes;
pub mod dating;
pub mod fact;
pub mod fact_list;
mod file_facts;
mod file_info;
pub mod file_set;
pub mod index;
mod journal;
pub mod left_out;
pub mod limits;
pub mod meaning;
pub mod memo;
mod parse;
pub mod removals;
pub mod scanner;
pub mod shared;
mod shown;
pub mod stub;
pub mod topics;
mod transcript;
pub mod updates;
#[cfg_attr(not(feature = "semantic"), path = "no_vectors.rs")]
mod vectors;
mod worth;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;

pub use self::fact::Fact;
pub(crate) use self::fact_list::FactList;
pub(crate) use self::file_facts::FileFacts;
pub(crate) use self::file_set::FileSet;
pub(crate) use self::left_out::LeftOut;
use self::left_out::is_workspace;
use self::limits::MOST_TOPICS;
pub(crate) use self::parse::parse;
pub(crate) use self::scanner::Scanner;
pub(crate) use self::stub::ArchiveReason;
pub use self::topics::Topic;
pub(crate) use self::transcript::{StoredTurn, TranscriptFile, TranscriptLine};
pub(crate) use self::vectors::{QueryText, Vectors};
pub(crate) use self::worth::{Priority, Worth, priorities};
use crate::agent::Agent;
use crate::error::{Error, Outcome, Result, Warning, WarningKind};
use crate::store::layout::{self, ARCHIVE, CONVERSATIONS, SUFFIX};
use crate::store::{Folder, Listing, Lock, View};
use crate::text::visible::{counted, some_of};

pub(crate) const LIVE_CACHE: &str = "facts";
const ARCHIVE_CACHE: &str = "archive";
const FLAWS_NAMED: usize = 3;

/// Answers from the files as they stand between transactions.
pub(crate) fn read<T>(
    agent: &Agent,
    look: impl Fn(&Snapshot<'_>) -> Result<T>,
) -> Result<Outcome<T>> {
    read_beside(agent, &[], look)
}

fn read_beside<T>(
    agent: &Agent,
    shared: &[Snapshot<'_>],
    look: impl Fn(&Snapshot<'_>) -> Result<T>,
) -> Result<Outcome<T>> {
    let answer = |view: View<'_>| {
        let snapshot = Snapshot { shared, ..Snapshot::new(agent, view) };
        if let (None, Some(agent_name)) = (snapshot.view.folder(), agent.name()) {
            let message = match &agent.settings.path {
                Some(path) => format!(
                    "{agent_name} has no memory at {}; if that moved, `mem adopt` it again",
                    path.display()
                ),
                None => format!("{agent_name} has no memory yet; `mem agents` lists those that do"),
            };
            snapshot.warn(Warning::new(WarningKind::NoAgent, message));
        }
        let value = look(&snapshot)?;
        Ok(Outcome::new(value, snapshot.close()))
    };
    let read = || {
        let Some(folder) = agent.folder()? else {
            return answer(View::of_nothing());
        };
        loop {
            let lock = Lock::to_read(&folder)?;
            let outcome = answer(View::of(&folder)?);
            if lock.kept_writers_out(&folder) {
                return outcome;
            }
        }
    };
    read().map_err(|error| agent.without_secrets(error))
}

/// What a reader, or a writer before its change, sees. The caller holds the lock.
pub(crate) struct Snapshot<'a> {
    pub agent: &'a Agent,
    pub view: View<'a>,
    pub scanner: Scanner<'a>,
    /// The memories that are shared with the agent, if the command draws on them.
    shared: &'a [Snapshot<'a>],
    live_listing: OnceCell<Listing>,
    archive_listing: OnceCell<Listing>,
    live: OnceCell<FileSet>,
    archive: OnceCell<FileSet>,
    /// By archive file, how many facts with each fact's identity are live or were archived
    /// earlier.
    repeats: RefCell<HashMap<usize, Vec<usize>>>,
    warnings: RefCell<Vec<Warning>>,
    #[cfg(feature = "semantic")]
    vectors: vectors::Opened,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn new(agent: &'a Agent, view: View<'a>) -> Self {
        Self {
            agent,
            view,
            scanner: Scanner::new(agent),
            shared: &[],
            live_listing: OnceCell::new(),
            archive_listing: OnceCell::new(),
            live: OnceCell::new(),
            archive: OnceCell::new(),
            repeats: RefCell::default(),
            warnings: RefCell::default(),
            #[cfg(feature = "semantic")]
            vectors: vectors::Opened::default(),
        }
    }

    pub fn live_listing(&self) -> Result<&Listing> {
        let is_topics = |folder: &str| folder != ARCHIVE && folder != CONVERSATIONS;
        filled(&self.live_listing, || {
            // A whole home directory is turned down before it is walked to its end.
            let folders = Cell::new(0);
            let enter = |folder: &str| {
                is_topics(folder) && folders.replace(folders.get() + 1) <= MOST_TOPICS
            };
            let listing = self.view.list("", SUFFIX, &enter)?;
            limits::refuse_excess_files(listing.files.len().max(folders.get()))?;
            Ok(listing)
        })
    }

    /// Returns the path of a topic's live file, whose suffix a person may have spelled `.MD`.
    pub fn live_path(&self, topic: &str) -> String {
        let usual = layout::live_path(topic);
        let Ok(listing) = self.live_listing() else { return usual };
        let from = listing.files.partition_point(|file| file.path < format!("{topic}.MD"));
        let near = listing.files[from..].iter().take_while(|file| file.path <= usual);
        let own = near.filter(|file| layout::stem(&file.path) == Some(topic)).last();
        own.map_or_else(|| usual.clone(), |file| file.path.clone())
    }

    /// Lists the archive. One that cannot be listed must not keep the topics from answering.
    pub fn archive_listing(&self) -> &Listing {
        self.archive_listing.get_or_init(|| {
            self.view.list(ARCHIVE, SUFFIX, &|_| true).unwrap_or_else(|error| Listing {
                files: Vec::new(),
                skipped: vec![(ARCHIVE.to_owned(), error)],
            })
        })
    }

    pub fn live(&self) -> Result<&FileSet> {
        filled(&self.live, || Ok(self.load(LIVE_CACHE, self.live_listing()?)))
    }

    pub fn archive(&self) -> &FileSet {
        self.archive.get_or_init(|| self.load(ARCHIVE_CACHE, self.archive_listing()))
    }

    /// Returns a function that says why a file of the listing is left out of memory, if it is.
    pub fn left_out_test(&self, listing: &Listing) -> impl Fn(&str) -> Option<LeftOut> {
        let exists = |path: &str| {
            listing.files.binary_search_by(|file| file.path.as_str().cmp(path)).is_ok()
        };
        let read = |path: &str| Some(self.view.read_text(path).ok()??.text);
        let is_workspace = is_workspace(exists);
        move |path| LeftOut::of(path, is_workspace, exists, read)
    }

    /// Returns the facts of a file, if its set has been read.
    pub(crate) fn loaded_file(&self, path: &str) -> Option<&Rc<FileFacts>> {
        let file_set = if layout::is_archived(path) { &self.archive } else { &self.live };
        file_set.get()?.get(path)
    }

    /// Returns a fact of the archive. Its id differs from that of any repeat, live or archived.
    pub fn archived_fact(&self, file: usize, position: usize) -> Result<Fact> {
        let file_facts = &self.archive().files[file];
        if !self.repeats.borrow().contains_key(&file) {
            self.count_repeats(file_facts.topic())?;
        }
        let earlier = self.repeats.borrow()[&file].get(position).copied().unwrap_or(0);
        let id = fact::id(file_facts.row(position).identity, earlier);
        Ok(Fact { id, ..file_facts.fact(position) })
    }

    fn count_repeats(&self, topic: &str) -> Result<()> {
        let mut seen: HashMap<u64, usize> = HashMap::default();
        let mut count = |file: &FileFacts| -> Vec<usize> {
            let rows = file.rows();
            rows.map(|row| *seen.entry(row.identity).and_modify(|n| *n += 1).or_default()).collect()
        };
        let live = self.live()?.files.iter().filter(|file| file.topic() == topic);
        live.for_each(|file| drop(count(file)));
        let own = self.archive().files.iter().enumerate().filter(|(_, file)| file.topic() == topic);
        self.repeats.borrow_mut().extend(own.map(|(number, file)| (number, count(file))));
        Ok(())
    }

    /// Returns the name of every topic, be it live, unreadable or only in the archive.
    pub fn topic_names(&self) -> Result<BTreeSet<&str>> {
        let live = self.live_listing()?;
        let files = live.files.iter().chain(&self.archive_listing().files).map(|file| &file.path);
        let paths = files.chain(live.skipped.iter().map(|(path, _)| path));
        Ok(paths.filter_map(|path| layout::topic_of(path)).collect())
    }

    /// Returns the folder in which caches may be kept.
    pub fn cache_folder(&self) -> Option<&'a Folder> {
        self.view.folder().filter(|_| self.agent.name().is_some())
    }

    pub fn warn(&self, mut warning: Warning) {
        // A soft-cap warning holds only checked names, and redacting it would take the size after a
        // name such as `rooms` for a secret.
        if warning.kind != WarningKind::SoftCap {
            warning.message = self.agent.redact(&warning.message);
        }
        self.warn_verbatim(warning);
    }

    /// Warns with a message that quotes nothing unchecked. One that speaks of a secret would have
    /// the path beside that word redacted.
    pub(crate) fn warn_verbatim(&self, warning: Warning) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            // The soft cap is the one warning that an agent has to act on, so it comes first.
            let at = if warning.kind == WarningKind::SoftCap { 0 } else { warnings.len() };
            warnings.insert(at, warning);
        }
    }

    /// Warns that a file is left out because of `error`.
    pub fn warn_of_skipped(&self, error: &Error) {
        self.warn(Warning::new(
            WarningKind::Damaged,
            format!("{error}, so it is left out; {}", error.hint()),
        ));
    }

    /// Names what an OpenClaw workspace has besides memory, for a command that is about all of it.
    pub fn warn_of_instructions(&self) -> Result<()> {
        let paths = self.live()?.left_out.iter().filter(|(_, why)| *why == LeftOut::Instructions);
        let mut names: Vec<&str> =
            paths.filter_map(|(path, _)| path.split_inclusive('/').next()).collect();
        names.dedup();
        if !names.is_empty() {
            let message = format!(
                "OpenClaw's instructions are no memory, and are left out: {}",
                some_of(&names, 10)
            );
            self.warn(Warning::new(WarningKind::Instructions, message));
        }
        Ok(())
    }

    /// Returns a hash of the settings that the caches of facts and turns depend on.
    pub fn cache_fingerprint(&self) -> u64 {
        self.agent.guard.fingerprint()
    }

    /// Embeds facts that have no vector yet, and returns how many are still without.
    #[cfg(feature = "semantic")]
    pub fn embed_facts(&self) -> Result<usize> {
        let files: Vec<&FileFacts> =
            self.live()?.files.iter().chain(&self.archive().files).map(|file| &**file).collect();
        let cosines = meaning::cosines(self, &files, true, &QueryText::new("")).unwrap_or_default();
        Ok(cosines.iter().filter(|cosine| cosine.is_none()).count())
    }

    pub(crate) fn take_warnings(&self) -> Vec<Warning> {
        let own = self.view.folder().into_iter().flat_map(|folder| self.agent.warnings_of(folder));
        own.for_each(|warning| self.warn_verbatim(warning));
        self.warnings.take()
    }

    /// Brings the caches up to date and returns the warnings.
    pub(crate) fn close(self) -> Vec<Warning> {
        self.save_caches();
        self.take_warnings()
    }

    fn save_caches(&self) {
        if let (Some(live), Some(folder)) = (self.live.get(), self.cache_folder()) {
            live.save(self, folder, LIVE_CACHE);
        }
        self.save_archive_cache();
    }

    pub(crate) fn save_archive_cache(&self) {
        if let (Some(archive), Some(folder)) = (self.archive.get(), self.cache_folder()) {
            archive.save(self, folder, ARCHIVE_CACHE);
        }
    }

    fn load(&self, cache: &str, listing: &Listing) -> FileSet {
        let file_set = FileSet::load(self, cache, listing);
        file_set.skipped.iter().for_each(|(_, error)| self.warn_of_skipped(error));
        // A memory from another tool may have one flaw in a hundred files, and every answer has
        // these.
        let flaws = file_set
            .files
            .iter()
            .flat_map(|file| file.info.flaws().map(|flaw| (&file.info.path, flaw)));
        let flaws =
            flaws.map(|(path, (kind, line, message))| (kind, format!("{path}:{line}: {message}")));
        let copies = file_set.left_out.iter().filter(|(_, why)| *why != LeftOut::Instructions).map(
            |(path, why)| {
                let (cause, hint) = why.reason();
                (WarningKind::ConflictCopy, format!("{path}: {cause}, so it is left out; {hint}"))
            },
        );
        let mut counts: BTreeMap<WarningKind, usize> = BTreeMap::new();
        for (kind, message) in flaws.chain(copies) {
            if *counts.entry(kind).and_modify(|count| *count += 1).or_insert(1) <= FLAWS_NAMED {
                self.warn(Warning::new(kind, message));
            }
        }
        for (kind, count) in counts.into_iter().filter(|(_, count)| *count > FLAWS_NAMED) {
            let more = counted(count - FLAWS_NAMED, "more file");
            self.warn(Warning::new(
                kind,
                format!("the same in {more} ({}); `mem check` lists them", kind.name()),
            ));
        }
        file_set
    }
}

fn filled<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
