//! The edits that a plan is made of. Whatever they take out of a topic goes to the archive.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use foldhash::HashMap;

use crate::agent::TopicName;
use crate::commands::move_to::{cut, paste};
use crate::document::Wording;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{self, ArchiveReason, Fact, Snapshot};
use crate::store::layout;
use crate::transaction::archive::{self, Cut};
use crate::transaction::{OperationKind, Transaction, open_file, past};

/// The numbers of some facts, by path and block.
type Places<'f> = BTreeMap<&'f str, BTreeMap<usize, usize>>;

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
    for (path, blocks) in places_now(transaction, facts.iter().map(|(fact, _)| fact))? {
        let open_file = transaction.open(path)?;
        let document = open_file.document();
        let (mut gone, mut leaving, mut reworded) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (block, number) in blocks {
            let Some((old, successor)) = document.reading(block).zip(facts[number].1.clone())
            else {
                leaving.insert(block);
                continue;
            };
            let Successor { key, text, date, until } = successor;
            // A fact whose words stay has not left.
            gone.extend((text != old.wording.text).then_some(block));
            let mut wording = Wording { key, text, ..old.wording.clone() };
            (wording.stamp.date, wording.stamp.until) = (date, until);
            reworded.push((block, wording));
        }
        let (leaving, mut rest) = (document.departing(leaving), document.clone());
        rest.reword_all(&reworded).map_err(|(_, fault)| open_file::unplaceable(path, &fault))?;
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

/// Moves live facts to topics, under the sections and lead-ins that they had. Each file is edited
/// once for all that leave it, and once for all that come.
pub(crate) fn move_facts(
    transaction: &mut Transaction<'_>,
    moves: &[(Fact, TopicName)],
) -> Result<()> {
    let mut moving = Vec::new();
    for (path, blocks) in places_now(transaction, moves.iter().map(|(fact, _)| fact))? {
        let additions = cut(transaction, path, blocks.keys().copied().collect())?;
        moving.extend(additions.into_iter().map(|(block, addition)| (blocks[&block], addition)));
    }
    // They come in the plan's order, but the items of one list stay together and in theirs.
    let list = |number: usize| (&moves[number].0.path, moves[number].0.list);
    let firsts: HashMap<_, _> = (0..moves.len()).rev().map(|at| (list(at), at)).collect();
    moving.sort_by_cached_key(|(number, _)| firsts[&list(*number)]);
    let mut topics: BTreeMap<&str, (&TopicName, Vec<_>)> = BTreeMap::new();
    for (number, addition) in moving {
        let topic = &moves[number].1;
        topics.entry(topic).or_insert((topic, Vec::new())).1.push(addition);
    }
    topics.into_values().try_for_each(|(topic, facts)| paste(transaction, facts, topic).map(drop))
}

/// Finds the blocks that hold some facts, after other edits may have moved them.
fn places_now<'f>(
    transaction: &mut Transaction<'_>,
    facts: impl Iterator<Item = &'f Fact>,
) -> Result<Places<'f>> {
    let mut files: BTreeMap<&str, Vec<(usize, &Fact)>> = BTreeMap::new();
    facts.enumerate().for_each(|it| files.entry(&it.1.path).or_default().push(it));
    let (scanner, mut places) = (&transaction.snapshot.scanner, Places::new());
    for (path, facts) in files {
        let open_file = transaction.open(path)?;
        let file_facts = open_file.file_facts(scanner);
        let rows = file_facts.iter().flat_map(|file| file.rows());
        // The line and block of each fact that reads alike.
        let mut alike: HashMap<_, Vec<(usize, usize)>> = HashMap::default();
        for ((block, _), row) in open_file.document().facts().zip(rows) {
            let lead_ins: Vec<&str> = row.lead_ins.iter().map(|own| own.1).collect();
            let reading = (row.section, row.key, row.text, row.pinned, row.step, lead_ins);
            alike.entry(reading).or_default().push((row.line, block));
        }
        for (number, fact) in facts {
            let Fact { id, section, key, text, pinned, step, line, .. } = fact;
            let lead_ins = fact.lead_ins.iter().map(|own| own.1.as_str()).collect();
            let reading = (section.as_deref(), key.as_deref(), &**text, *pinned, *step, lead_ins);
            let free = alike.entry(reading).or_default();
            let Some(nearest) = (0..free.len()).min_by_key(|at| free[*at].0.abs_diff(*line)) else {
                let message = format!("fact {id} has changed");
                return Err(Error::new(ErrorKind::Conflict, message, "make the plan again"));
            };
            places.entry(path).or_default().insert(free.remove(nearest).1, number);
        }
    }
    Ok(places)
}

/// Returns the texts that were forgotten, replaced, deleted by hand, superseded or retired.
/// Some may have been stated again since.
pub(crate) fn discarded(snapshot: &Snapshot<'_>) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in past::entries(snapshot)? {
        let entry = entry?;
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
