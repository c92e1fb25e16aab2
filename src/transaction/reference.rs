//! Finding the fact that a ref means: an id, or `topic#key`.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::Transaction;
use super::open_file::OpenFile;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{self, Fact, FileFacts, Snapshot, fact};
use crate::store::layout;
use crate::text::names;
use crate::text::visible::{excerpt, some_of};

const NAME_IT: &str = "run `mem recall` or `mem show` for its current id, or name it as TOPIC#KEY";

/// A fact in an open file.
pub(crate) struct FactPlace {
    pub path: String,
    pub block: usize,
    pub is_archived: bool,
}

/// By id, the path of a fact's file and its position there.
type Places = HashMap<String, (String, usize)>;

/// Finds the facts that some refs mean, with one pass over the files for all their ids.
pub(crate) struct RefResolver {
    identities: HashSet<u64>,
    live: Option<Places>,
    archived: Option<Places>,
}

impl RefResolver {
    pub fn of<'r>(references: impl IntoIterator<Item = &'r str>) -> Self {
        let identities = references.into_iter().map(|id| id.trim().to_ascii_lowercase());
        let identities = identities.filter_map(|id| identity_in(&id)).collect();
        Self { identities, live: None, archived: None }
    }

    /// Finds a fact and opens its file. An id means the fact that had it before the transaction.
    pub fn find(
        &mut self,
        transaction: &mut Transaction<'_>,
        reference: &str,
    ) -> Result<FactPlace> {
        let reference = reference.trim();
        // Topics and keys can both hold a `#`, as `c#` does.
        let splits =
            reference.rmatch_indices('#').map(|(at, _)| (&reference[..at], &reference[at + 1..]));
        let mut splits: Vec<(&str, &str)> = splits.collect();
        if splits.len() > 1 {
            splits.sort_by_key(|(topic, key)| {
                key.is_empty() || transaction.existing_topic(topic).is_err()
            });
        }
        let (path, block) = match splits.first().copied() {
            Some((topic, key)) => transaction.holder_of(topic, key)?,
            None => match self.place_of(transaction.snapshot, &reference.to_ascii_lowercase())? {
                Some((path, position)) => {
                    if transaction
                        .snapshot
                        .loaded_file(&path)
                        .is_some_and(|file| position == file.info.facts)
                    {
                        let message = format!("`{reference}` stands for the properties of {path}");
                        return Err(Error::usage(
                            message,
                            "change them in that file's front matter",
                        ));
                    }
                    let block = transaction.block_of(&path, position)?;
                    (path, block)
                }
                None => (String::new(), None),
            },
        };
        let block = block.ok_or_else(|| {
            let reference = excerpt(&transaction.snapshot.agent.redact(reference), 60);
            Error::new(
                ErrorKind::NotFound,
                format!("no fact `{reference}`: it was changed or removed, or never existed"),
                match transaction.snapshot.agent.settings.reads.is_empty() {
                    true => NAME_IT.to_owned(),
                    false => format!(
                        "{NAME_IT}; a fact that is `from` another agent cannot be changed here"
                    ),
                },
            )
        })?;
        Ok(FactPlace { is_archived: layout::is_archived(&path), path, block })
    }

    fn place_of(&mut self, snapshot: &Snapshot<'_>, id: &str) -> Result<Option<(String, usize)>> {
        if identity_in(id).is_none() {
            return Ok(None);
        }
        for (places, is_archive) in [(&mut self.live, false), (&mut self.archived, true)] {
            if places.is_none() {
                *places = Some(places_of(snapshot, &self.identities, is_archive)?);
            }
            if let Some(place) = places.as_ref().and_then(|places| places.get(id)) {
                return Ok(Some(place.clone()));
            }
        }
        Ok(None)
    }
}

fn identity_in(id: &str) -> Option<u64> {
    names::hash_in(id.split('-').next()?)
}

/// Returns the places of the live facts, or of the archived ones, that have one of `identities`.
fn places_of(
    snapshot: &Snapshot<'_>,
    identities: &HashSet<u64>,
    is_archive: bool,
) -> Result<Places> {
    let file_set = if is_archive { snapshot.archive() } else { snapshot.live()? };
    let mut places = Places::default();
    for (number, file) in file_set.files.iter().enumerate() {
        for (at, row) in (0..file.searched()).map(|at| (at, file.row(at))) {
            let place = || (file.info.path.clone(), at);
            if identities.contains(&row.identity) {
                let id = match is_archive {
                    true => snapshot.archived_fact(number, at)?.id,
                    false => fact::id(row.identity, row.earlier),
                };
                places.entry(id).or_insert_with(place);
            }
            if let Some(identity) = row.identity_as_written.filter(|own| identities.contains(own)) {
                places.entry(fact::id(identity, 0)).or_insert_with(place);
            }
        }
    }
    Ok(places)
}

impl Transaction<'_> {
    /// Returns the path and block of the fact with a key: the live one, or else the one that a cap
    /// archived last.
    fn holder_of(&mut self, name: &str, key: &str) -> Result<(String, Option<usize>)> {
        let (snapshot, topic) = (self.snapshot, self.existing_topic(name)?);
        let path = snapshot.live_path(&topic);
        if let Some(block) = by_key(self.open(&path)?, name, None, key)? {
            return Ok((path, Some(block)));
        }
        let has_key = |file: &&FileFacts| {
            file.rows().any(|row| row.key.is_some_and(|own| names::same(own, key)))
        };
        match snapshot.capped_files(&topic).into_iter().find(has_key) {
            Some(file) => {
                Ok((file.info.path.clone(), by_key(self.open(&file.info.path)?, name, None, key)?))
            }
            None => Ok((path, None)),
        }
    }

    /// Returns facts of a file as callers get them.
    pub(crate) fn facts_at(&mut self, path: &str, blocks: &BTreeSet<usize>) -> Result<Vec<Fact>> {
        let snapshot = self.snapshot;
        let open_file = self.open(path)?;
        let positions =
            open_file.document().facts().enumerate().filter(|(_, (at, _))| blocks.contains(at));
        let is_as_listed = layout::is_archived(path) && !open_file.is_changed();
        let listed = is_as_listed.then(|| snapshot.archive().position(path));
        match (listed.flatten(), open_file.file_facts(&snapshot.scanner)) {
            (Some(file), _) => {
                positions.map(|(position, _)| snapshot.archived_fact(file, position)).collect()
            }
            (None, Some(file_facts)) => {
                Ok(positions.map(|(position, _)| file_facts.fact(position)).collect())
            }
            (None, None) => Ok(Vec::new()),
        }
    }

    /// Returns the block that now holds the fact which was at `position` when the file was read.
    fn block_of(&mut self, path: &str, position: usize) -> Result<Option<usize>> {
        let open_file = self.open(path)?;
        let now = open_file.document();
        if !open_file.is_changed() {
            return Ok(open_file.fact_block(position));
        }
        let then = snapshot::parse(
            path,
            open_file.before.as_ref().map(|file| file.text.clone()).unwrap_or_default(),
        );
        let Some((block, fact)) = then.facts().nth(position) else {
            return Ok(None);
        };
        let alike = |document: &Document| -> Vec<usize> {
            let same = document.facts().filter(|(at, other)| {
                (&other.wording.text, &other.wording.key) == (&fact.wording.text, &fact.wording.key)
                    && document.section_of(*at) == then.section_of(block)
            });
            same.map(|(at, _)| at).collect()
        };
        let repeat = alike(&then).iter().position(|at| *at == block).unwrap_or_default();
        let candidates = alike(now);
        Ok(candidates.get(repeat).or(candidates.last()).copied())
    }
}

/// Finds the one fact with a key, in `section` or, with `None`, anywhere in the topic.
pub(crate) fn by_key(
    open_file: &OpenFile,
    topic: &str,
    section: Option<&str>,
    key: &str,
) -> Result<Option<usize>> {
    let document = open_file.document();
    let is_meant = |at: &usize| section.is_none() || document.section_of(*at) == section;
    let blocks: Vec<usize> = open_file.holders(key).iter().copied().filter(is_meant).collect();
    if blocks.len() <= 1 {
        return Ok(blocks.first().copied());
    }
    let lines: Vec<String> =
        blocks.iter().map(|at| document.blocks()[*at].line.to_string()).collect();
    Err(Error::new(
        ErrorKind::Ambiguous,
        format!(
            "{} facts in `{topic}` have the key `{key}`, on lines {}",
            blocks.len(),
            some_of(&lines, 6)
        ),
        format!("name one by its id from `mem show {topic}`, or give its --section"),
    ))
}
