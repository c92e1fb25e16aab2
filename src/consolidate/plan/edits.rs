//! The edits that a plan is made of. Whatever they take out of a topic goes to the archive.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use crate::commands::move_to::transfer;
use crate::document::Wording;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{self, ArchiveReason, Fact, Snapshot};
use crate::store::history::History;
use crate::store::layout;
use crate::transaction::archive::{self, Cut};
use crate::transaction::hand_edits::HandEdits;
use crate::transaction::history::newest_first;
use crate::transaction::{OperationKind, Transaction, open_file};

/// What takes the place of a fact.
#[derive(Clone)]
pub(crate) struct Successor {
    pub key: Option<String>,
    pub text: String,
    pub date: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
}

/// Moves live facts to the archive, in one file for each topic, and puts each one's successor
/// where it stood.
pub(crate) fn retire(
    transaction: &mut Transaction<'_>,
    facts: &[(Fact, Option<Successor>)],
    reason: ArchiveReason,
) -> Result<()> {
    let mut files: BTreeMap<&str, BTreeMap<usize, Option<&Successor>>> = BTreeMap::new();
    for (fact, successor) in facts {
        let taken = files.entry(&fact.path).or_default();
        let block = block_now(transaction, fact, |at| !taken.contains_key(&at))?;
        taken.insert(block, successor.as_ref());
    }
    for (path, blocks) in files {
        let open_file = transaction.open(path)?;
        let document = open_file.document();
        let (mut rest, mut gone) = (document.clone(), BTreeSet::new());
        let leaving = blocks.iter().filter(|(_, successor)| successor.is_none());
        let leaving = document.departing(leaving.map(|(block, _)| *block).collect());
        // From the bottom up, so that the numbers of the blocks above hold.
        for (block, successor) in blocks.into_iter().rev() {
            let Some((old, successor)) = document.reading(block).zip(successor) else {
                continue;
            };
            let Successor { key, text, date, until } = successor.clone();
            // A fact whose words stay has not left.
            gone.extend((text != old.wording.text).then_some(block));
            let mut wording = Wording { key, text, ..old.wording.clone() };
            (wording.stamp.date, wording.stamp.until) = (date, until);
            rest.reword(block, &wording).map_err(|fault| open_file::unplaceable(path, &fault))?;
        }
        let now = document.facts().zip(rest.facts()).filter(|((was, _), _)| leaving.contains(was));
        let now = now.map(|(_, (at, _))| at).collect();
        rest.remove(&now).map_err(|fault| open_file::unplaceable(path, &fault))?;
        gone.extend(leaving);
        if gone.is_empty() {
            open_file.set_text(rest.source().to_owned());
        } else {
            archive::apply(transaction, path, Cut::leaving(gone, rest), reason)?;
        }
    }
    Ok(())
}

/// Moves a live fact to a topic, under the section and lead-in that it had.
pub(crate) fn move_fact(transaction: &mut Transaction<'_>, fact: &Fact, topic: &str) -> Result<()> {
    let block = block_now(transaction, fact, |_| true)?;
    let topic = transaction.topic_named(topic)?;
    transfer(transaction, vec![(fact.path.clone(), [block].into())], &topic).map(drop)
}

/// Finds the block that holds a fact, after other edits may have moved it.
fn block_now(
    transaction: &mut Transaction<'_>,
    fact: &Fact,
    is_free: impl Fn(usize) -> bool,
) -> Result<usize> {
    let scanner = &transaction.snapshot.scanner;
    let open_file = transaction.open(&fact.path)?;
    let (document, file_facts) = (open_file.document(), open_file.file_facts(scanner));
    let rows = file_facts.iter().flat_map(|file| file.rows());
    let alike = document.facts().zip(rows).filter(|((at, _), row)| {
        (row.section, row.key, row.text, row.pinned, row.step)
            == (fact.section.as_deref(), fact.key.as_deref(), &fact.text, fact.pinned, fact.step)
            && row.lead_ins.iter().map(|own| own.1).eq(fact.lead_ins.iter().map(|own| &own.1))
            && is_free(*at)
    });
    alike.min_by_key(|(_, row)| row.line.abs_diff(fact.line)).map(|((at, _), _)| at).ok_or_else(
        || {
            Error::new(
                ErrorKind::Conflict,
                format!("fact {} has changed", fact.id),
                "make the plan again",
            )
        },
    )
}

/// Returns the texts that were forgotten, replaced, deleted by hand, superseded or retired.
/// Some may have been stated again since.
pub(crate) fn discarded(snapshot: &Snapshot<'_>) -> Result<Vec<String>> {
    let (history, mut texts) = (History::read(&snapshot.view)?, Vec::new());
    let pending = HandEdits::find(snapshot)?.entry(snapshot);
    for entry in pending.into_iter().chain(newest_first(snapshot, &history)) {
        let kinds = [
            OperationKind::Forget,
            OperationKind::Write,
            OperationKind::Undo,
            OperationKind::HandEdit,
        ];
        if !kinds.iter().any(|kind| kind.is_kind_of(&entry)) {
            continue;
        }
        let said = |is_removed: bool| -> BTreeSet<String> {
            let patches =
                entry.patches.iter().filter(|patch| layout::topic_of(&patch.path).is_some());
            let runs = patches.flat_map(|patch| {
                patch
                    .hunks
                    .iter()
                    .map(move |hunk| (patch, if is_removed { &hunk.removed } else { &hunk.added }))
            });
            let documents = runs.map(|(patch, run)| snapshot::parse(&patch.path, run.concat()));
            documents
                .flat_map(|document| {
                    document.facts().map(|(_, fact)| fact.wording.text.clone()).collect::<Vec<_>>()
                })
                .collect()
        };
        texts.extend(said(true).difference(&said(false)).cloned());
    }
    let is_final = |reason: &String| {
        [ArchiveReason::Superseded, ArchiveReason::Retired, ArchiveReason::Expired]
            .iter()
            .any(|own| own.name() == reason)
    };
    let files = snapshot
        .archive()
        .files
        .iter()
        .filter(|file| file.info.reason.as_ref().is_some_and(is_final));
    texts.extend(files.flat_map(|file| file.rows().map(|row| row.text.to_owned())));
    Ok(texts)
}
