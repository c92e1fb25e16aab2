//! Forgetting, pinning and moving facts.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::layout::{self, CONVERSATIONS, INDEX};
use super::page::Page;
use super::reference::Finder;
use super::write::section_named;
use super::{Fact, Memory, Transaction, fact};
use crate::document::{Body, Document, Revision, Wording};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning};
use crate::text::visible::{archived_line, counted, some_of};

/// How many facts an answer lists before it only counts them.
const LISTED: usize = 5;

/// The result of forgetting.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The facts as they were.
    pub removed: Vec<Fact>,
}

/// The result of pinning or unpinning.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Pinned {
    /// The fact as it now stands.
    pub fact: Fact,
}

/// The result of moving facts.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Moved {
    /// The facts in their new topic, with their new ids.
    pub moved: Vec<Fact>,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

impl Forgotten {
    /// Says what was removed.
    pub fn text(&self) -> String {
        listed("forgot", &self.removed)
    }
}

impl Moved {
    /// Says what was moved.
    pub fn text(&self) -> String {
        listed("moved", &self.moved) + &archived_line(&self.archived)
    }
}

fn listed(verb: &str, facts: &[Fact]) -> String {
    let items: String =
        if facts.len() <= LISTED { facts.iter().map(Fact::item).collect() } else { String::new() };
    format!("{verb} {}\n{items}", counted(facts.len(), "fact"))
}

impl Memory {
    /// Removes facts, live or archived, each named by its id or as `topic#key`.
    pub fn forget(&self, references: &[impl AsRef<str>]) -> Result<Outcome<Forgotten>> {
        self.forgetting(|transaction| {
            let mut removed = Vec::new();
            for (path, blocks) in find_all(transaction, references)? {
                removed.extend(take_out(transaction, &path, &blocks)?);
            }
            Ok(removed)
        })
    }

    /// Removes a topic's live file. What it has in the archive stays there.
    pub fn forget_topic(&self, topic: &str) -> Result<Outcome<Forgotten>> {
        self.forgetting(|transaction| {
            let topic = transaction.existing_topic(topic)?;
            let removed = empty(transaction, &transaction.snapshot.live_path(&topic))?;
            if transaction.archives().contains_key(&topic) {
                let message = format!("{topic} still has facts in the archive; `mem recall --archived -t {topic}` lists them");
                transaction.snapshot.warn(Warning::new("archive-remains", message));
            }
            Ok(removed)
        })
    }

    /// Removes all live and archived facts. Transcripts remain, and so does the history.
    pub fn forget_everything(&self) -> Result<Outcome<Forgotten>> {
        self.forgetting(|transaction| {
            let snapshot = transaction.snapshot;
            let mut removed = Vec::new();
            for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
                match empty(transaction, &file.head.path) {
                    Err(error) if error.kind() == ErrorKind::Secret => snapshot.warn_of_skipped(&error),
                    facts => removed.extend(facts?),
                }
            }
            let message = format!(
                "transcripts remain in {CONVERSATIONS}/, and the history keeps these facts for undo; `mem purge` destroys text"
            );
            snapshot.warn(Warning::new("transcripts-remain", message));
            Ok(removed)
        })
    }

    fn forgetting(
        &self,
        remove: impl Fn(&mut Transaction<'_>) -> Result<Vec<Fact>>,
    ) -> Result<Outcome<Forgotten>> {
        let changed = self.change("forget", |transaction| {
            let removed = remove(transaction)?;
            transaction.reason = format!("forgot {}", described(&removed));
            Ok(Forgotten { removed })
        })?;
        Ok(changed.outcome)
    }

    /// Pins a fact, so that every recall returns it and no cap archives it.
    pub fn pin(&self, reference: &str) -> Result<Outcome<Pinned>> {
        self.set_pin("pin", reference, true)
    }

    /// Takes the pin off a fact.
    pub fn unpin(&self, reference: &str) -> Result<Outcome<Pinned>> {
        self.set_pin("unpin", reference, false)
    }

    fn set_pin(
        &self,
        kind: &'static str,
        reference: &str,
        pinned: bool,
    ) -> Result<Outcome<Pinned>> {
        let changed = self.change(kind, |transaction| {
            let found = transaction.find_live(reference)?;
            let page = transaction.page(&found.path)?;
            let mut wording = wording_at(page.document(), found.block);
            let mut block = found.block;
            if wording.stamp.pinned != pinned {
                wording.stamp.pinned = pinned;
                block = page.edit(|document| document.reword(block, &wording))?;
            }
            let fact = transaction.facts_at(&found.path, &[block].into())?.remove(0);
            transaction.mark_fresh(fact::identity_of(&fact));
            transaction.is_always_recorded = true;
            transaction.reason = format!("{kind}ned a fact in {}", fact.topic);
            Ok(fact)
        })?;
        let (live, outcome) = (changed.live, changed.outcome);
        Ok(outcome.map(|fact| Pinned { fact: live.find_again(&fact).unwrap_or(fact) }))
    }

    /// Moves facts, live or archived, to a topic, each under the section that it had.
    pub fn move_to(&self, references: &[impl AsRef<str>], topic: &str) -> Result<Outcome<Moved>> {
        let changed = self.change("move", |transaction| {
            let topic = transaction.topic_named(topic)?;
            let target = transaction.snapshot.live_path(&topic);
            let mut moved = Vec::new();
            let (here, elsewhere): (Vec<_>, Vec<_>) = find_all(transaction, references)?
                .into_iter()
                .partition(|(path, _)| *path == target);
            for (path, blocks) in here {
                moved.extend(transaction.facts_at(&path, &blocks)?);
            }
            let (mut sources, mut taken) = (Vec::new(), Vec::new());
            for (path, blocks) in elsewhere {
                let from = transaction.page(&path)?.document().clone();
                taken.push(take_out(transaction, &path, &blocks)?);
                sources.push((from, blocks));
            }
            if !sources.is_empty() {
                let arrivals = sources.iter().zip(&taken).flat_map(|((from, blocks), facts)| {
                    blocks
                        .iter()
                        .zip(facts)
                        .map(move |(at, fact)| (from, *at, fact.section.as_deref()))
                });
                let sections = adopt(transaction.topic_page(&topic)?, arrivals)?;
                for (fact, section) in taken.into_iter().flatten().zip(sections) {
                    let (topic, path) = (topic.clone(), target.clone());
                    let fact = Fact { topic, path, section, archived: false, ..fact };
                    transaction.mark_fresh(fact::identity_of(&fact));
                    moved.push(fact);
                }
            }
            transaction.is_always_recorded = true;
            transaction.reason = format!("moved {} to {topic}", counted(moved.len(), "fact"));
            Ok(moved)
        })?;
        let archived = changed.archived.iter().map(|file| file.head.path.clone()).collect();
        let shelf = changed.live.with(
            changed.archived.iter().map(|file| (file.head.path.as_str(), Some(file.clone()))),
        );
        Ok(changed.outcome.map(|moved| {
            let found = shelf.find_all_again(&moved).into_iter().zip(moved);
            Moved { moved: found.map(|(found, fact)| found.unwrap_or(fact)).collect(), archived }
        }))
    }
}

/// Finds facts before any of them is changed, and groups their blocks by file.
fn find_all(
    transaction: &mut Transaction<'_>,
    references: &[impl AsRef<str>],
) -> Result<BTreeMap<String, BTreeSet<usize>>> {
    let mut files: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    let mut finder = Finder::of(references.iter().map(AsRef::as_ref));
    for reference in references {
        let found = finder.find(transaction, reference.as_ref())?;
        files.entry(found.path).or_default().insert(found.block);
    }
    Ok(files)
}

/// Removes facts from a file and returns them. An archive file goes with its last fact.
pub(super) fn take_out(
    transaction: &mut Transaction<'_>,
    path: &str,
    blocks: &BTreeSet<usize>,
) -> Result<Vec<Fact>> {
    let facts = transaction.facts_at(path, blocks)?;
    let page = transaction.page(path)?;
    page.edit(|document| document.remove(blocks))?;
    if layout::is_archived(path) && page.document().facts().next().is_none() {
        page.set(None);
    }
    Ok(facts)
}

/// Deletes a file and returns its facts. Of the index, only the facts go.
fn empty(transaction: &mut Transaction<'_>, path: &str) -> Result<Vec<Fact>> {
    let blocks =
        transaction.page(path)?.document().find(|body| matches!(body, Body::Fact(_))).collect();
    if path == INDEX {
        return take_out(transaction, path, &blocks);
    }
    let facts = transaction.facts_at(path, &blocks)?;
    transaction.page(path)?.set(None);
    Ok(facts)
}

/// Puts facts of other documents into a page, each given by its block and the name of its section.
/// Returns the sections that they are now in.
pub(super) fn adopt<'a>(
    page: &mut Page,
    facts: impl IntoIterator<Item = (&'a Document, usize, Option<&'a str>)>,
) -> Result<Vec<Option<String>>> {
    let (mut revision, mut sections) = (Revision::of(page.document()), Vec::new());
    for (from, block, section) in facts {
        let section = section.map(|name| section_named(&revision, name)).transpose()?;
        let wording = wording_at(from, block);
        if let Some(key) = &wording.key
            && revision.rivals_in(page.document(), section.as_deref(), &wording).next().is_some()
        {
            let message = format!("{} has a fact with the key `{key}` already", page.path);
            return Err(Error::new(
                ErrorKind::Conflict,
                message,
                "forget or update one of the two first",
            ));
        }
        revision.adopt(section.clone(), from, block);
        sections.push(section);
    }
    page.revise(revision).map_err(|(_, error)| error)?;
    Ok(sections)
}

fn wording_at(document: &Document, block: usize) -> Wording {
    document.blocks()[block].statement().map(|fact| fact.wording.clone()).unwrap_or_default()
}

fn described(facts: &[Fact]) -> String {
    let topics: BTreeSet<&str> = facts.iter().map(|fact| fact.topic.as_str()).collect();
    let topics = some_of(&topics.into_iter().collect::<Vec<_>>(), 3);
    if facts.is_empty() {
        "a topic with no facts".to_owned()
    } else {
        format!("{} in {topics}", counted(facts.len(), "fact"))
    }
}
