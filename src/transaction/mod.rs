//! A change in the making, and the steps that every change goes through.
//!
//! A command calls `run` with its edit. The edit opens files in a `Transaction` and changes them in
//! memory; `run` then guards, caps, indexes, records and commits, as the operation's `policy` says.

pub mod archive;
mod base_check;
pub mod caps;
pub mod events;
pub mod hand_edits;
pub mod history;
pub mod index;
mod limits;
pub mod open_file;
pub mod past;
mod policy;
pub mod proposals;
pub mod reference;
pub mod review;
mod run;
pub mod secrets;
pub mod text;
pub mod turn_edits;

use std::cell::OnceCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;

pub(crate) use self::open_file::OpenFile;
pub(crate) use self::policy::OperationKind;
use self::policy::Policy;
pub(crate) use self::run::{Changed, rehearse, run};
use self::turn_edits::TurnEdit;
use crate::agent::TopicName;
use crate::agent::topic_name::Spellings;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::removals::{Event, EventKind, REMOVALS, RemovalKey, Removals};
use crate::snapshot::{FileSet, Snapshot, topics};
use crate::store;
use crate::store::layout::{self, INDEX_TOPIC};
use crate::text::names;

/// What a command edits. Nothing reaches the disk until [`run()`] commits it.
pub(crate) struct Transaction<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub kind: OperationKind,
    pub policy: Policy,
    pub open_files: BTreeMap<String, OpenFile>,
    pub turn_edits: Vec<TurnEdit>,
    /// What the history says the change was for. It quotes no fact.
    pub reason: String,
    /// The archive files that were made.
    pub archived: Vec<String>,
    /// What it adds to the record of removals besides what follows from its open files.
    pub events: Vec<(EventKind, RemovalKey)>,
    /// A time that its events must not be before, though another machine's clock is ahead of ours.
    pub not_before: i64,
    /// The events of the hand edits that are recorded ahead of it.
    pub events_by_hand: Vec<Event>,
    /// The record as it was read, with those events.
    removals: OnceCell<Rc<Removals>>,
    /// What retention takes, which the history records as an operation that is final.
    pub retention: Option<String>,
    /// The hand edits that are recorded ahead of it.
    pub hand_edit: Option<store::history::Entry>,
    /// The operation that this one reverses.
    pub undoes: Option<String>,
    /// Whether it has destroyed text that a cache may hold.
    pub clears_caches: bool,
    /// Files to overwrite or delete with no record, as purge and retention do.
    pub erasures: BTreeMap<String, Option<Vec<u8>>>,
    /// New contents for files in `.mem`, which change with the rest but are not in the history.
    pub own_files: BTreeMap<&'static str, String>,
    /// The identities of the facts just written, each with its place in the order of writing.
    pub fresh: HashMap<u64, usize>,
    /// How many facts were written, which is the place of the last.
    pub written: usize,
    /// The descriptions that topics had before they were last changed, by path.
    pub old_descriptions: BTreeMap<String, Option<String>>,
    /// The files that grew outside mem, to which the caps apply as if this had made them grow.
    pub grown: BTreeSet<String>,
    /// The ids of the proposals that it makes in place of its changes.
    pub proposed: Vec<String>,
    /// Whether a file turned out to have changed since the snapshot read it.
    pub is_overtaken: bool,
}

impl<'a> Transaction<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, kind: OperationKind) -> Self {
        Self {
            snapshot,
            kind,
            policy: kind.policy(),
            open_files: BTreeMap::new(),
            turn_edits: Vec::new(),
            reason: String::new(),
            archived: Vec::new(),
            events: Vec::new(),
            not_before: 0,
            events_by_hand: Vec::new(),
            removals: OnceCell::new(),
            retention: None,
            hand_edit: None,
            undoes: None,
            clears_caches: false,
            erasures: BTreeMap::new(),
            own_files: BTreeMap::new(),
            fresh: HashMap::default(),
            written: 0,
            old_descriptions: BTreeMap::new(),
            grown: BTreeSet::new(),
            proposed: Vec::new(),
            is_overtaken: false,
        }
    }

    /// Returns it without any of the command's changes. The hand edits are still to be recorded.
    fn cleared(&mut self) -> Self {
        Self {
            hand_edit: self.hand_edit.take(),
            events_by_hand: std::mem::take(&mut self.events_by_hand),
            old_descriptions: std::mem::take(&mut self.old_descriptions),
            policy: OperationKind::RecordEdits.policy(),
            ..Self::new(self.snapshot, self.kind)
        }
    }

    /// Opens a file, which need not exist.
    pub fn open(&mut self, path: &str) -> Result<&mut OpenFile> {
        let vacant = match self.open_files.entry(path.to_owned()) {
            Entry::Occupied(open) => return Ok(open.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let (scanner, known) = (&self.snapshot.scanner, self.snapshot.loaded_file(path));
        let is_misnamed = match known {
            Some(known) => known.info.secret_in_name.is_some(),
            None => {
                !self.policy.erases()
                    && layout::topic_of(path).is_some()
                    && scanner.in_path(path).is_some()
            }
        };
        if is_misnamed {
            return Err(Error::new(
                ErrorKind::Secret,
                format!("{}: its name looks like a secret", scanner.redact_path(path)),
                "rename the file by hand; until then it is read but not changed",
            ));
        }
        let file = self.snapshot.view.read_text(path)?;
        if known.is_some_and(|known| Some(known.info.hash) != file.as_ref().map(|file| file.hash()))
        {
            self.is_overtaken = true;
            return Err(keeps_changing(path));
        }

        let today = self.snapshot.agent.clock().today();
        Ok(vacant.insert(OpenFile::open(scanner, path, file, known.cloned(), today)))
    }

    /// Returns the error that has [`run()`] make the change again, since a file changed under it.
    pub fn overtaken(&mut self, path: &str) -> Error {
        self.is_overtaken = true;
        keeps_changing(path)
    }

    /// Opens a topic's live file, creating it with a title if need be.
    pub fn open_topic(&mut self, topic: &TopicName) -> Result<&mut OpenFile> {
        let path = self.snapshot.live_path(topic);
        self.refuse_left_out(&path)?;
        let open_file = self.open(&path)?;
        if !open_file.exists() {
            open_file.set_text(format!("# {}\n", layout::title_for(topic)));
        }
        Ok(open_file)
    }

    /// Refuses a file whose facts would never be served.
    pub fn refuse_left_out(&self, path: &str) -> Result<()> {
        let is_known =
            self.open_files.contains_key(path) || self.snapshot.loaded_file(path).is_some();
        let listing = self.snapshot.live_listing()?;
        let why = (!is_known).then(|| self.snapshot.left_out_test(listing)(path)).flatten();
        why.map_or(Ok(()), |why| Err(why.refusal(path)))
    }

    pub fn changed(&self) -> impl Iterator<Item = &OpenFile> {
        self.open_files.values().filter(|open_file| open_file.is_changed())
    }

    /// Tells whether any file has changed so far, transcripts included.
    pub fn has_changes(&self) -> bool {
        self.changed().next().is_some() || !self.turn_edits.is_empty()
    }

    /// Returns the live files as they stand now.
    pub fn live(&self) -> Result<FileSet> {
        let is_live = |open_file: &&OpenFile| {
            layout::topic_of(&open_file.path).is_some() && !layout::is_archived(&open_file.path)
        };
        let changes = self.changed().filter(is_live);
        let files = changes.map(|open_file| {
            (open_file.path.as_str(), open_file.file_facts(&self.snapshot.scanner))
        });
        Ok(self.snapshot.live()?.with(files))
    }

    /// Returns the paths of the archive files of some topics as they stand now, oldest first.
    pub fn archives(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<String, Vec<String>> {
        let listed = self.snapshot.archive_listing().files.iter().map(|file| &file.path);
        let opened = self
            .open_files
            .values()
            .filter(|open_file| open_file.exists())
            .map(|open_file| &open_file.path);
        let paths = listed.filter(|path| !self.open_files.contains_key(*path)).chain(opened);
        let mut archives: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for path in paths.filter(|path| layout::is_archived(path)) {
            let topic = layout::topic_of(path).unwrap_or_default();
            if is_wanted(topic) {
                archives.entry(topic.to_owned()).or_default().push(path.clone());
            }
        }
        for paths in archives.values_mut() {
            paths.sort_by(|a, b| layout::archive_order(a).cmp(&layout::archive_order(b)));
        }
        archives
    }

    pub fn archives_of(&self, topic: &str) -> Vec<String> {
        self.archives(|own| own == topic).remove(topic).unwrap_or_default()
    }

    /// Returns the topic that `name` means, for writing to: an existing one that differs only in
    /// spelling, or else a new one.
    pub fn topic_named(&self, name: &str) -> Result<TopicName> {
        self.topic_among(name, &mut None)
    }

    /// As [`Self::topic_named`], for many names: `spellings` is made once, when it is first needed.
    pub fn topic_among(&self, name: &str, spellings: &mut Option<Spellings>) -> Result<TopicName> {
        let name = TopicName::new(&self.snapshot.agent.guard, name)?;
        let topic = match spellings {
            Some(spellings) => name.as_in(spellings),
            None if self.has_live_file(&name) => name.clone(),
            None => name.as_in(spellings.insert(Spellings::of(&self.topic_names()?))),
        };
        let index_has_facts = || {
            self.snapshot
                .live()
                .is_ok_and(|live| live.get(store::INDEX).is_some_and(|index| index.is_topic()))
        };
        if names::same(&topic, INDEX_TOPIC) {
            let is_existing = &*topic != INDEX_TOPIC && self.topic_names()?.contains(&*topic);
            let is_existing = is_existing || (&*topic == INDEX_TOPIC && index_has_facts());
            if !is_existing {
                let message =
                    format!("`{name}` cannot name a topic: {} is the index", store::INDEX);
                return Err(Error::new(ErrorKind::Name, message, "choose another name"));
            }
        }
        Ok(topic)
    }

    /// Returns the existing topic that `name` means.
    pub fn existing_topic(&self, name: &str) -> Result<String> {
        if self.has_live_file(name) {
            return Ok(name.to_owned());
        }
        topics::existing(self.snapshot, name, &self.topic_names()?)
    }

    /// Tells whether a topic of exactly this name was read, which spares listing them all.
    fn has_live_file(&self, topic: &str) -> bool {
        let file = self.snapshot.loaded_file(&layout::live_path(topic));
        file.is_some_and(|file| file.topic() == topic && file.info.secret_in_name.is_none())
    }

    pub fn topic_names(&self) -> Result<BTreeSet<&str>> {
        let mut topics = self.snapshot.topic_names()?;
        let created = self.open_files.values().filter(|open_file| open_file.exists());
        topics.extend(created.filter_map(|open_file| layout::topic_of(&open_file.path)));
        Ok(topics)
    }

    /// Returns the record of removals as it is ahead of this change.
    pub fn removals(&self) -> Result<Rc<Removals>> {
        if let Some(removals) = self.removals.get() {
            return Ok(removals.clone());
        }
        let mut removals = self.snapshot.read_removals()?;
        self.events_by_hand.iter().for_each(|event| removals.follow(*event));
        Ok(self.removals.get_or_init(|| removals.into()).clone())
    }

    /// Replaces the record with one that has all of this change in it, so that no event is added.
    pub fn set_removals(&mut self, removals: &Removals) {
        self.own_files.insert(REMOVALS, removals.render());
    }

    /// Notes that a fact was just written, so that the caps move it last of all.
    pub fn mark_fresh(&mut self, identity: u64) {
        self.written += 1;
        self.fresh.insert(identity, self.written);
    }
}

pub(crate) fn keeps_changing(what: &str) -> Error {
    let hint = "let the program that writes it finish, then try again";
    Error::new(
        ErrorKind::Conflict,
        format!("{what} keeps changing, or is held open for writing"),
        hint,
    )
}
