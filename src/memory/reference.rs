//! Finding the fact that a ref means: an id, or `topic#key`.

use std::collections::BTreeSet;

use super::page;
use super::{Fact, Transaction, layout};
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::text::names;
use crate::text::visible::{excerpt, some_of};

/// A fact in an open page.
pub(super) struct Found {
    pub path: String,
    pub block: usize,
    pub is_archived: bool,
}

impl Transaction<'_> {
    /// Finds a fact and opens its file. An id means the fact that had it before the transaction.
    pub(super) fn find(&mut self, reference: &str) -> Result<Found> {
        let reference = reference.trim();
        let (path, block) = match reference.rsplit_once('#') {
            Some((topic, key)) => {
                let path = self.snapshot.live_path(&self.existing_topic(topic)?);
                let block = by_key(self.page(&path)?.document(), topic, None, key)?;
                (path, block)
            }
            None => match self.place_of(&reference.to_ascii_lowercase())? {
                Some((path, position)) => {
                    let block = self.block_of(&path, position)?;
                    (path, block)
                }
                None => (String::new(), None),
            },
        };
        let block = block.ok_or_else(|| {
            let reference = excerpt(&self.snapshot.memory.redact(reference), 60);
            Error::new(
                ErrorKind::NotFound,
                format!("no fact `{reference}`: it was changed or removed, or never existed"),
                "run `mem recall` or `mem show` for its current id, or name it as TOPIC#KEY",
            )
        })?;
        Ok(Found { is_archived: layout::is_archived(&path), path, block })
    }

    /// Finds a fact that is live.
    pub(super) fn find_live(&mut self, reference: &str) -> Result<Found> {
        let found = self.find(reference)?;
        if !found.is_archived {
            return Ok(found);
        }
        let topic = layout::topic_of(&found.path).unwrap_or_default();
        let hint = format!("bring it back first with `mem move {reference} -t {topic}`");
        Err(Error::new(ErrorKind::Conflict, format!("fact `{reference}` is in the archive"), hint))
    }

    /// Returns facts of a file as callers get them.
    pub(crate) fn facts_at(&mut self, path: &str, blocks: &BTreeSet<usize>) -> Result<Vec<Fact>> {
        let snapshot = self.snapshot;
        let page = self.page(path)?;
        let positions =
            page.document().facts().enumerate().filter(|(_, (at, _))| blocks.contains(at));
        let is_as_listed = layout::is_archived(path) && !page.is_changed();
        let listed = is_as_listed
            .then(|| snapshot.archive().files.iter().position(|file| file.head.path == path));
        match (listed.flatten(), page.digest(&snapshot.screen)) {
            (Some(file), _) => {
                positions.map(|(position, _)| snapshot.archived_fact(file, position)).collect()
            }
            (None, Some(digest)) => {
                Ok(positions.map(|(position, _)| digest.fact(position)).collect())
            }
            (None, None) => Ok(Vec::new()),
        }
    }

    /// Returns the file and position of the fact with an id.
    fn place_of(&self, id: &str) -> Result<Option<(String, usize)>> {
        let Some(identity) = names::hash_in(id.split('-').next().unwrap_or_default()) else {
            return Ok(None);
        };
        let positions = |file: &super::digest::Digest| -> Vec<usize> {
            file.rows()
                .enumerate()
                .filter(|(_, row)| row.identity == identity)
                .map(|(at, _)| at)
                .collect()
        };
        for file in &self.snapshot.live()?.files {
            if let Some(position) = positions(file).into_iter().find(|at| file.fact(*at).id == id) {
                return Ok(Some((file.head.path.clone(), position)));
            }
        }
        for (number, file) in self.snapshot.archive().files.iter().enumerate() {
            for position in positions(file) {
                if self.snapshot.archived_fact(number, position)?.id == id {
                    return Ok(Some((file.head.path.clone(), position)));
                }
            }
        }
        Ok(None)
    }

    /// Returns the block that now holds the fact which was at `position` when the file was read.
    fn block_of(&mut self, path: &str, position: usize) -> Result<Option<usize>> {
        let page = self.page(path)?;
        let now = page.document();
        if !page.is_changed() {
            return Ok(now.facts().nth(position).map(|(at, _)| at));
        }
        let then = page::parse(
            path,
            page.before.as_ref().map(|file| file.text.clone()).unwrap_or_default(),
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
pub(super) fn by_key(
    document: &Document,
    topic: &str,
    section: Option<&str>,
    key: &str,
) -> Result<Option<usize>> {
    let is_meant = |at: usize| section.is_none() || document.section_of(at) == section;
    let keyed = document.facts().filter(|(at, fact)| fact.wording.has_key(key) && is_meant(*at));
    let blocks: Vec<usize> = keyed.map(|(at, _)| at).collect();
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
