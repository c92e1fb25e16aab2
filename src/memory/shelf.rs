//! The digests of the live files or of the archive, and the cache that spares making them again.

use std::rc::Rc;

use bytes::{Buf, Bytes};
use foldhash::HashMap;

use super::digest::Digest;
use super::{Fact, Snapshot, fact, layout, page};
use crate::error::Error;
use crate::search::Sheet;
use crate::store::{Folder, Listed, Listing, Stat, cache};

/// Up to this many bytes of files, a writer keeps the cache current, which costs next to nothing.
const SMALL: u64 = 32 * 1024;
/// Past `SMALL`, a writer saves the cache only when this much had to be read afresh.
const WORTH_SAVING: u64 = 16 * 1024;

/// The digests of a set of files, sorted by path.
#[derive(Default)]
pub(crate) struct Shelf {
    pub files: Vec<Rc<Digest>>,
    /// The files and folders that could not be read, each with the reason.
    pub skipped: Vec<(String, Error)>,
    /// For each file, the stat at which its digest holds, and whether that stat can be trusted.
    stats: Vec<(Stat, bool)>,
    /// How many bytes of files had to be read; `None` while the cache is current.
    reread: Option<u64>,
}

impl Shelf {
    /// Digests the listed files, taking from the cache called `name` what still holds.
    pub(super) fn load(snapshot: &Snapshot<'_>, name: &str, listing: &Listing) -> Self {
        let cached = snapshot.cache().filter(|_| !listing.files.is_empty());
        let cached = cached.and_then(|folder| cache::load(folder, name, snapshot.cache_rules()));
        let cached = cached.and_then(entries).unwrap_or_default();
        let mut shelf = Self { skipped: listing.skipped.clone(), ..Self::default() };
        let known: HashMap<&str, _> =
            cached.iter().map(|entry| (entry.0.head.path.as_str(), entry)).collect();
        for file in &listing.files {
            let is_settled = snapshot.view.is_settled(file);
            let known = known.get(file.path.as_str());
            let digest = match known {
                Some((digest, (stat, true))) if *stat == file.stat && is_settled => {
                    Ok(Some(digest.clone()))
                }
                _ => read(snapshot, file, known.map(|(digest, _)| digest)),
            };
            match digest {
                Ok(Some(digest)) => {
                    let stat = (file.stat, is_settled);
                    let is_current =
                        known.is_some_and(|known| known.1 == stat && Rc::ptr_eq(&known.0, &digest));
                    if !is_current && digest.head.secret_in_name.is_none() {
                        *shelf.reread.get_or_insert(0) += file.stat.size;
                    }
                    shelf.files.push(digest);
                    shelf.stats.push(stat);
                }
                Ok(None) => {}
                Err(error) => shelf.skipped.push((file.path.clone(), error)),
            }
        }
        if cached.len() > shelf.files.len() {
            shelf.reread.get_or_insert(0);
        }
        shelf
    }

    /// Returns this shelf with some files replaced, added or, for `None`, gone.
    pub(super) fn with<'p>(
        &self,
        changes: impl Iterator<Item = (&'p str, Option<Rc<Digest>>)>,
    ) -> Self {
        let changes: HashMap<&str, _> = changes.collect();
        let own = self.files.iter().cloned().zip(self.stats.iter().copied());
        let kept = own.filter(|(file, _)| !changes.contains_key(file.head.path.as_str()));
        let come = changes.values().flatten().map(|file| (file.clone(), (Stat::default(), false)));
        let mut all: Vec<_> = kept.chain(come).collect();
        all.sort_by(|a, b| a.0.head.path.cmp(&b.0.head.path));
        let written = changes.values().flatten().map(|file| file.head.bytes);
        let reread = self
            .reread
            .or((!changes.is_empty()).then_some(0))
            .map(|read| read + written.sum::<u64>());
        let (files, stats) = all.into_iter().unzip();
        Self { files, stats, skipped: self.skipped.clone(), reread }
    }

    /// Saves the cache if it is out of date.
    pub(super) fn save(&self, snapshot: &Snapshot<'_>, folder: &Folder, name: &str) {
        if self.reread.is_none() {
            return;
        }
        let mut bytes = Vec::new();
        for (file, (stat, is_trusted)) in self.files.iter().zip(&self.stats) {
            if file.head.secret_in_name.is_none() {
                bytes.extend(stat.to_bytes());
                bytes.push(u8::from(*is_trusted));
                file.save(&mut bytes);
            }
        }
        cache::save(folder, name, snapshot.cache_rules(), bytes);
    }

    /// Tells whether a writer should spend time on the cache, or leave that to the next reader.
    pub(super) fn is_worth_saving(&self) -> bool {
        self.reread.is_some_and(|read| read >= WORTH_SAVING || self.bytes() <= SMALL)
    }

    pub fn get(&self, path: &str) -> Option<&Rc<Digest>> {
        self.files.iter().find(|file| file.head.path == path)
    }

    /// Returns a fact with the id and line that it has here, if it is here.
    pub(super) fn find_again(&self, fact: &Fact) -> Option<Fact> {
        let identity = fact::identity_of(fact);
        let files = self.files.iter().filter(|file| file.topic() == fact.topic);
        let alike = files.flat_map(|file| {
            file.rows()
                .enumerate()
                .filter(|(_, row)| row.identity == identity)
                .map(|(at, _)| file.fact(at))
        });
        alike.min_by_key(|found| (found.archived, found.id != fact.id))
    }

    pub fn topics(&self) -> impl Iterator<Item = &Rc<Digest>> {
        self.files.iter().filter(|file| file.is_topic())
    }

    /// Returns the size that counts against the agent's cap.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.head.bytes).sum()
    }

    pub fn fact_count(&self) -> usize {
        self.files.iter().map(|file| file.head.facts).sum()
    }

    /// Returns the size of the text of all pinned facts.
    pub fn pinned_bytes(&self) -> u64 {
        let sizes = self
            .files
            .iter()
            .flat_map(|file| file.head.pinned.iter().map(|at| file.row(*at).text.len()));
        sizes.sum::<usize>() as u64
    }

    pub fn sheets(&self) -> Vec<&Sheet> {
        self.files.iter().map(|file| file.sheet()).collect()
    }
}

type Cached = (Rc<Digest>, (Stat, bool));

fn entries(mut bytes: Bytes) -> Option<Vec<Cached>> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let stat = Stat::take_from(&mut bytes)?;
        let is_trusted = bytes.try_get_u8().ok()? == 1;
        entries.push((Rc::new(Digest::load(&mut bytes)?), (stat, is_trusted)));
    }
    Some(entries)
}

/// Reads a file, and digests it unless its text is that of the `known` digest.
fn read(
    snapshot: &Snapshot<'_>,
    file: &Listed,
    known: Option<&Rc<Digest>>,
) -> Result<Option<Rc<Digest>>, Error> {
    let Some(content) = snapshot.view.read_text(&file.path)? else {
        return Ok(None);
    };
    // The same text in another encoding has another size.
    let size = crate::text::encoding::size(&content.text, content.encoding);
    let is_same = |known: &&Rc<Digest>| {
        known.head.hash == content.hash()
            && (known.head.bytes == size || file.path == layout::INDEX)
    };
    if let Some(known) = known.filter(is_same) {
        return Ok(Some(known.clone()));
    }
    let document = page::parse(&file.path, content.text);
    let topic = layout::topic_of(&file.path).unwrap_or_default();
    let findings = snapshot.screen.findings(topic, &document);
    Ok(Some(Rc::new(Digest::build(&snapshot.screen, &file.path, size, &document, &findings))))
}
