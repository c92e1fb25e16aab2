//! Forgetting, pinning and moving facts.

use super::topic_name::TopicName;
use crate::error::WarningKind;
use crate::memory::OperationKind;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::layout::{self, CONVERSATIONS, INDEX};
use super::reference::Finder;
use super::removals::{Key, Kind};
use super::write::section_named;
use super::{Fact, Listing, Memory, Transaction, fact};
use crate::document::{Addition, Body, Document, Form, Revision, Wording};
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
        if facts.len() <= LISTED { Listing::of(facts).text() } else { String::new() };
    format!("{verb} {}\n{items}", counted(facts.len(), "fact"))
}

impl Memory {
    /// Removes facts, live or archived, each named by its id or as `topic#key`. A line that only
    /// introduces others has to be named together with them.
    pub fn forget(&self, references: &[impl AsRef<str>]) -> Result<Outcome<Forgotten>> {
        self.forgetting(|transaction| {
            let mut removed = Vec::new();
            for (path, blocks) in find_all(transaction, references)? {
                refuse_to_strand(transaction, &path, &blocks)?;
                removed.extend(transaction.facts_at(&path, &blocks)?);
                take_out(transaction, &path, &blocks)?;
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
                transaction.snapshot.warn(Warning::new(WarningKind::ArchiveRemains, message));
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
            snapshot.warn_of_instructions()?;
            let message = format!(
                "transcripts remain in {CONVERSATIONS}/, and the history keeps these facts for undo; `mem purge` destroys text"
            );
            snapshot.warn(Warning::new(WarningKind::TranscriptsRemain, message));
            Ok(removed)
        })
    }

    fn forgetting(
        &self,
        remove: impl Fn(&mut Transaction<'_>) -> Result<Vec<Fact>>,
    ) -> Result<Outcome<Forgotten>> {
        let changed = self.change(OperationKind::Forget, |transaction| {
            let removed = remove(transaction)?;
            transaction.reason = format!("forgot {}", described(&removed));
            Ok(Forgotten { removed })
        })?;
        Ok(changed.outcome)
    }

    /// Pins a fact, so that every recall returns it and no cap archives it.
    pub fn pin(&self, reference: &str) -> Result<Outcome<Pinned>> {
        self.set_pin(reference, true)
    }

    /// Takes the pin off a fact.
    pub fn unpin(&self, reference: &str) -> Result<Outcome<Pinned>> {
        self.set_pin(reference, false)
    }

    fn set_pin(&self, reference: &str, pinned: bool) -> Result<Outcome<Pinned>> {
        let kind = if pinned { OperationKind::Pin } else { OperationKind::Unpin };
        let changed = self.change(kind, |transaction| {
            let found = transaction.find_live(reference)?;
            let page = transaction.page(&found.path)?;
            let mut wording = wording_at(page.document(), found.block);
            let mut block = found.block;
            if wording.stamp.pinned != pinned {
                wording.stamp.pinned = pinned;
                block = page.edit(|document| document.reword(block, &wording))?;
            }
            let key = page.document().gist(block).map(|gist| Key::in_file(&found.path, gist));
            if !pinned && page.document().is_pinned(block) {
                let message = "the line that introduces this fact is pinned, so every recall still gives it; unpin that line";
                transaction.snapshot.warn(Warning::new(WarningKind::LeadIn, message));
            }
            let fact = transaction.facts_at(&found.path, &[block].into())?.remove(0);
            transaction.events.extend(key.filter(|_| pinned).map(|key| (Kind::Pinned, key)));
            transaction.mark_fresh(fact::identity_of(&fact));
            transaction.reason = format!("{}ned a fact in {}", kind.name(), fact.topic);
            Ok(fact)
        })?;
        let (live, outcome) = (changed.live, changed.outcome);
        Ok(outcome.map(|fact| Pinned { fact: live.find_again(&fact).unwrap_or(fact) }))
    }

    /// Moves facts, live or archived, to a topic, each under the section and lead-in that it had. A
    /// lead-in takes its facts along.
    pub fn move_to(&self, references: &[impl AsRef<str>], topic: &str) -> Result<Outcome<Moved>> {
        let changed = self.change(OperationKind::Move, |transaction| {
            let topic = transaction.topic_named(topic)?;
            let target = transaction.snapshot.live_path(&topic);
            let mut moved = Vec::new();
            let (here, elsewhere): (Vec<_>, Vec<_>) = find_all(transaction, references)?
                .into_iter()
                .partition(|(path, _)| *path == target);
            for (path, blocks) in here {
                moved.extend(transaction.facts_at(&path, &blocks)?);
            }
            if !elsewhere.is_empty() {
                moved.extend(transfer(transaction, elsewhere, &topic)?);
            }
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

/// Refuses to remove a lead-in without which its facts would say something else. One that is a
/// statement by itself may go, with a warning.
fn refuse_to_strand(
    transaction: &mut Transaction<'_>,
    path: &str,
    gone: &BTreeSet<usize>,
) -> Result<()> {
    for at in gone {
        let document = transaction.page(path)?.document();
        let stranded: BTreeSet<usize> =
            document.introduced_by(*at).filter(|at| !gone.contains(at)).collect();
        if stranded.is_empty() {
            continue;
        }
        let block = &document.blocks()[*at];
        let is_statement = block
            .statement()
            .is_some_and(|fact| fact.form == Form::Paragraph && !fact.wording.is_label());
        let message = format!(
            "{path}:{}: this line introduces {}",
            block.line,
            counted(stranded.len(), "more fact")
        );
        if !is_statement {
            let ids: Vec<String> =
                transaction.facts_at(path, &stranded)?.into_iter().map(|fact| fact.id).collect();
            let hint = format!(
                "forget those with it ({}), or change its words with `mem update`",
                some_of(&ids, 30).replace(',', "")
            );
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("{message}, which would mean something else without it"),
                hint,
            ));
        }
        transaction.snapshot.warn(Warning::new(
            WarningKind::LeadIn,
            format!("{message}, which now stand without it"),
        ));
    }
    Ok(())
}

/// Removes facts from a file. An archive file loses its lead-ins with their last facts, and goes
/// with the last of all.
fn take_out(transaction: &mut Transaction<'_>, path: &str, blocks: &BTreeSet<usize>) -> Result<()> {
    let page = transaction.page(path)?;
    if !layout::is_archived(path) {
        return page.edit(|document| document.remove(blocks));
    }
    page.edit(|document| document.remove(&(blocks | &document.departing(blocks.clone()))))?;
    if page.document().facts().next().is_none() {
        page.set(None);
    }
    Ok(())
}

/// Deletes a file and returns its facts. Of the index, only the facts go.
fn empty(transaction: &mut Transaction<'_>, path: &str) -> Result<Vec<Fact>> {
    let blocks =
        transaction.page(path)?.document().find(|body| matches!(body, Body::Fact(_))).collect();
    let facts = transaction.facts_at(path, &blocks)?;
    match path {
        INDEX => take_out(transaction, path, &blocks)?,
        _ => transaction.page(path)?.set(None),
    }
    Ok(facts)
}

/// Moves facts, given by file and block, to a topic, and returns them as they stand there.
pub(super) fn transfer(
    transaction: &mut Transaction<'_>,
    sources: Vec<(String, BTreeSet<usize>)>,
    topic: &TopicName,
) -> Result<Vec<Fact>> {
    let mut arrivals: Vec<Addition> = Vec::new();
    for (path, blocks) in sources {
        let blocks = transaction.page(&path)?.document().with_introduced(blocks);
        let facts = transaction.facts_at(&path, &blocks)?;
        let page = transaction.page(&path)?;
        let from = page.document();
        let additions = from.additions(blocks.iter().copied(), |at, addition| {
            addition.lines = Some(from.lines_of(at).to_owned());
            // The day in the file's name stays behind.
            addition.wording.stamp.date =
                addition.wording.stamp.date.or(page.dating.date_of(from, at));
        });
        // A heading may hold a suspect value, which must not be copied.
        arrivals.extend(
            additions
                .into_values()
                .zip(facts)
                .map(|(own, fact)| Addition { section: fact.section, ..own }),
        );
        let gone = from.departing(blocks);
        take_out(transaction, &path, &gone)?;
    }
    let page = transaction.topic_page(topic)?;
    let (mut revision, mut spots) = (Revision::of(page.document()), Vec::new());
    for mut arrival in arrivals {
        arrival.section =
            arrival.section.map(|name| section_named(&revision, &name)).transpose()?;
        let key = arrival.wording.key.as_ref().filter(|_| !arrival.wording.text.is_empty());
        if let Some(key) = key.filter(|_| revision.has_key_of(page.document(), &arrival)) {
            let message = format!("{} has a fact with the key `{key}` already", page.path);
            let hint = "forget or update one of the two first";
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }
        spots.push(revision.add(arrival));
    }
    let (placement, path) = (page.revise(revision).map_err(|(_, error)| error)?, page.path.clone());
    let moved = transaction
        .facts_at(&path, &spots.into_iter().map(|spot| placement.block_of(spot)).collect())?;
    moved.iter().for_each(|fact| transaction.mark_fresh(fact::identity_of(fact)));
    Ok(moved)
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
