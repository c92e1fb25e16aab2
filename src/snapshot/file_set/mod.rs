//! The facts of the live files or of the archive, and the cache that spares reading them again.

pub mod cache;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use self::cache::{CacheSlot, SavedCache};
use super::Snapshot;
use super::fact::{self, Fact};
use super::file_facts::FileFacts;
use super::left_out::LeftOut;
use crate::error::Error;
use crate::search::TermTable;
use crate::store::{self, Folder, Listed, Listing};
use crate::text::encoding;

/// The facts of a set of files, sorted by path.
#[derive(Default)]
pub(crate) struct FileSet {
    pub files: Vec<Rc<FileFacts>>,
    /// The files and folders that could not be read, each with the reason.
    pub skipped: Vec<(String, Error)>,
    /// The files that are no memory.
    pub left_out: Vec<(String, LeftOut)>,
    slots: Vec<CacheSlot>,
    /// Whether the cache holds a file that is gone.
    has_lost: bool,
    /// Whether a file has a redacted name, which stands where its own name sorts.
    is_out_of_order: bool,
}

impl FileSet {
    /// Reads the listed files, taking from the cache called `name` what still holds.
    pub(crate) fn load(snapshot: &Snapshot<'_>, name: &str, listing: &Listing) -> Self {
        let cached = snapshot
            .cache_folder()
            .map(|folder| cache::load(snapshot, folder, name))
            .unwrap_or_default();
        let mut known: HashMap<&str, _> =
            cached.iter().map(|entry| (entry.0.info.path.as_str(), entry)).collect();
        let mut file_set = Self { skipped: listing.skipped.clone(), ..Self::default() };
        let today = snapshot.agent.clock().today();
        let judge = snapshot.left_out_test(listing);
        for file in &listing.files {
            if let Some(why) = judge(&file.path) {
                file_set.left_out.push((file.path.clone(), why));
                continue;
            }
            let mut slot = CacheSlot {
                stat: file.stat,
                is_trusted: snapshot.view.is_settled(file),
                saved: SavedCache::Not,
            };
            let known = known.remove(file.path.as_str());
            let known = known.filter(|(file_facts, _)| file_facts.info.calendar.holds(today));
            let same =
                known.filter(|(_, old)| (old.stat, old.is_trusted) == (slot.stat, slot.is_trusted));
            let file_facts = match same {
                Some((file_facts, _)) if slot.is_trusted => Ok(Some(file_facts.clone())),
                _ => read(snapshot, file, known.map(|(file_facts, _)| file_facts)),
            };
            match file_facts {
                Ok(Some(file_facts)) => {
                    slot.saved = same
                        .filter(|(old, _)| Rc::ptr_eq(old, &file_facts))
                        .map_or(SavedCache::Not, |(_, old)| old.saved);
                    file_set.files.push(file_facts);
                    file_set.slots.push(slot);
                }
                Ok(None) => {}
                Err(error) => file_set.skipped.push((file.path.clone(), error)),
            }
        }
        let is_out_of_order = file_set.files.iter().any(|file| file.info.secret_in_name.is_some());
        Self { has_lost: !known.is_empty(), is_out_of_order, ..file_set }
    }

    /// Returns this set with some files replaced, added or, for `None`, gone.
    pub(crate) fn with<'p>(
        &self,
        changes: impl Iterator<Item = (&'p str, Option<Rc<FileFacts>>)>,
    ) -> Self {
        let changes: HashMap<&str, _> = changes.collect();
        let own = self.files.iter().cloned().zip(self.slots.iter().copied());
        let kept = own.filter(|(file, _)| !changes.contains_key(file.info.path.as_str()));
        let come = changes.values().flatten().map(|file| (file.clone(), CacheSlot::default()));
        let mut all: Vec<_> = kept.chain(come).collect();
        all.sort_by(|a, b| a.0.info.path.cmp(&b.0.info.path));
        let (files, slots) = all.into_iter().unzip();
        let has_lost = self.has_lost || changes.values().any(Option::is_none);
        let (skipped, left_out) = (self.skipped.clone(), self.left_out.clone());
        Self { files, slots, skipped, left_out, has_lost, is_out_of_order: false }
    }

    /// Saves the cache if it is out of date.
    pub(crate) fn save(&self, snapshot: &Snapshot<'_>, folder: &Folder, name: &str) {
        let entries = self.files.iter().map(|file| &**file).zip(self.slots.iter().copied());
        let entries: Vec<_> =
            entries.filter(|(file, _)| file.info.secret_in_name.is_none()).collect();
        cache::save(snapshot, folder, name, &entries, self.has_lost);
    }

    pub fn get(&self, path: &str) -> Option<&Rc<FileFacts>> {
        self.position(path).map(|at| &self.files[at])
    }

    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        match self.is_out_of_order {
            true => self.files.iter().position(|file| file.info.path == path),
            false => self.files.binary_search_by(|file| file.info.path.as_str().cmp(path)).ok(),
        }
    }

    /// Returns a fact with the id and line that it has here, if it is here.
    pub(crate) fn find_again(&self, fact: &Fact) -> Option<Fact> {
        self.find_all_again(std::slice::from_ref(fact)).pop().flatten()
    }

    /// Does [`Self::find_again`] for many. Of repeats, live ones are preferred, and then the one
    /// with the same id.
    pub(crate) fn find_all_again(&self, facts: &[Fact]) -> Vec<Option<Fact>> {
        let topics: HashSet<&str> = facts.iter().map(|fact| fact.topic.as_str()).collect();
        let identities: HashSet<u64> = facts.iter().map(fact::identity_of).collect();
        let mut found: HashMap<(bool, String), Fact> = HashMap::default();
        for file in self.files.iter().filter(|file| topics.contains(file.topic())) {
            let rows =
                file.rows().enumerate().filter(|(_, row)| identities.contains(&row.identity));
            for fact in rows.map(|(at, _)| file.fact(at)) {
                found.entry((fact.archived, fact.id.clone())).or_insert(fact);
            }
        }
        let again = |fact: &Fact| {
            let first = fact::id(fact::identity_of(fact), 0);
            let own = if fact.id.starts_with(&first) { &fact.id } else { &first };
            let mut choices =
                [(false, own), (false, &first), (true, own), (true, &first)].into_iter();
            choices.find_map(|(archived, id)| found.get(&(archived, id.clone()))).cloned()
        };
        facts.iter().map(again).collect()
    }

    pub fn topics(&self) -> impl Iterator<Item = &Rc<FileFacts>> {
        self.files.iter().filter(|file| file.is_topic())
    }

    /// Returns the size that counts against the agent's cap.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.info.bytes).sum()
    }

    pub fn fact_count(&self) -> usize {
        self.files.iter().map(|file| file.info.facts).sum()
    }

    /// Returns the size of the text of all pinned facts.
    pub fn pinned_bytes(&self) -> u64 {
        let sizes = self
            .files
            .iter()
            .flat_map(|file| file.info.pinned.iter().map(|at| file.row(*at).text.len()));
        sizes.sum::<usize>() as u64
    }

    pub fn term_tables(&self) -> Vec<&TermTable> {
        self.files.iter().map(|file| file.term_table()).collect()
    }
}

/// Reads a file, and parses it unless its text is that of the `known` entry.
fn read(
    snapshot: &Snapshot<'_>,
    file: &Listed,
    known: Option<&Rc<FileFacts>>,
) -> Result<Option<Rc<FileFacts>>, Error> {
    let Some(content) = snapshot.view.read_text(&file.path)? else {
        return Ok(None);
    };
    // The same text in another encoding has another size.
    let size = encoding::size(&content.text, content.encoding);
    let is_same = |known: &&Rc<FileFacts>| {
        known.info.hash == content.hash() && (known.info.bytes == size || file.path == store::INDEX)
    };
    if let Some(known) = known.filter(is_same) {
        return Ok(Some(known.clone()));
    }
    let file_facts = FileFacts::of_text(&snapshot.scanner, (&file.path, size), content.text);
    Ok(Some(Rc::new(file_facts.following(known.cloned()))))
}
