//! Commands reach the facts that a cap archived as they reach live ones, since a recall gives both.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::Draft;
use super::move_to::transfer;
use super::selection::take_out;
use crate::agent::TopicName;
use crate::document::Gist;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{ArchiveReason, Fact, FileFacts};
use crate::store::layout;
use crate::text::{lines, names};
use crate::transaction::Transaction;
use crate::transaction::reference::{FactPlace, RefResolver};

/// Finds a fact to change. One that a cap archived is brought back first.
pub(super) fn find_live(
    transaction: &mut Transaction<'_>,
    finder: &mut RefResolver,
    reference: &str,
) -> Result<FactPlace> {
    let found = finder.find(transaction, reference)?;
    if !found.is_archived {
        return Ok(found);
    }
    let topic = layout::topic_of(&found.path).unwrap_or_default();
    let refusal = || {
        let hint = format!("bring it back first with `mem move {reference} -t {topic}`");
        Error::new(ErrorKind::Conflict, format!("fact `{reference}` is in the archive"), hint)
    };
    if !transaction.snapshot.archive().get(&found.path).is_some_and(|file| file.is_capped()) {
        return Err(refusal());
    }
    let sources = vec![(found.path.clone(), [found.block].into())];
    let moved = transfer(transaction, sources, &TopicName::of_file(&found.path))?;
    let Fact { path, position, .. } = moved.into_iter().next().ok_or_else(refusal)?;
    let block = transaction.open(&path)?.fact_block(position).ok_or_else(refusal)?;
    Ok(FactPlace { path, block, is_archived: false })
}

/// Brings back the facts that drafts repeat or give another value, so that each is confirmed or
/// replaced. Otherwise the old one would answer again once the new one is forgotten.
pub(super) fn bring_back_rivals(transaction: &mut Transaction<'_>, drafts: &[Draft]) -> Result<()> {
    let snapshot = transaction.snapshot;
    if snapshot.archive_listing().files.is_empty() {
        return Ok(());
    }
    let mut by_name: BTreeMap<&str, Vec<&Draft>> = BTreeMap::new();
    for draft in drafts.iter().filter(|draft| draft.replace.is_none()) {
        let name = draft.topic.as_deref().unwrap_or(layout::DEFAULT_TOPIC);
        by_name.entry(name).or_default().push(draft);
    }
    let mut spellings = None;
    for (name, drafts) in by_name {
        // The write itself reports a bad name, with the number of its draft.
        let Ok(topic) = transaction.topic_among(name, &mut spellings) else { continue };
        let files = snapshot.capped_files(&topic);
        if files.is_empty() {
            continue;
        }
        let live = snapshot.live()?.get(&snapshot.live_path(&topic)).map(|file| &**file);
        let mut sources = Vec::new();
        for (file, positions) in rivals(live, &files, &drafts) {
            let open_file = transaction.open(&file.info.path)?;
            // Positions hold only in a file as it was read.
            if !open_file.is_changed() {
                let blocks = positions.iter().filter_map(|at| open_file.fact_block(*at));
                sources.push((file.info.path.clone(), blocks.collect()));
            }
        }
        if !sources.is_empty() {
            transfer(transaction, sources, &topic)?;
        }
    }
    Ok(())
}

/// Returns, by file, the positions of the newest rival of each draft that has no live one.
fn rivals<'f>(
    live: Option<&'f FileFacts>,
    capped: &[&'f FileFacts],
    drafts: &[&Draft],
) -> Vec<(&'f FileFacts, Vec<usize>)> {
    let sought = |key: Option<&str>, text: &str| {
        Gist::new(None, 0, key, if key.is_some() { "" } else { text })
    };
    let mut open: HashMap<Gist, &Draft> =
        drafts.iter().map(|draft| (sought(draft.key.as_deref(), &draft.text), *draft)).collect();
    // Most facts are ruled out by their length, which is cheaper than their gist.
    let lengths: HashSet<usize> = drafts.iter().map(|draft| draft.text.len()).collect();
    let has_keys = drafts.iter().any(|draft| draft.key.is_some());
    let mut found = Vec::new();
    for file in live.iter().chain(capped) {
        let mut positions = Vec::new();
        for (position, row) in file.rows().enumerate().rev() {
            let length = row.text.len();
            let may_be = match row.key {
                Some(_) => has_keys,
                None => {
                    row.lead_ins.is_empty()
                        && (length.saturating_sub(1)..=length + 1).any(|it| lengths.contains(&it))
                }
            };
            let Some(gist) = may_be.then(|| sought(row.key, row.text)) else { continue };
            let is_meant =
                open.get(&gist).is_some_and(|draft| match (&draft.section, row.section) {
                    (Some(named), Some(own)) => names::same(named, own),
                    (None, own) => own.is_none() || draft.key.is_some(),
                    (Some(_), None) => false,
                });
            let draft = if is_meant { open.remove(&gist) } else { None };
            let is_backdated = |draft: &Draft| {
                draft.key.is_some() && draft.on.is_some_and(|on| Some(on.into()) < row.date)
            };
            positions.extend(draft.filter(|draft| !is_backdated(draft)).map(|_| position));
        }
        if file.is_capped() && !positions.is_empty() {
            found.push((*file, positions));
        }
    }
    found
}

/// Removes the archived facts that some forgotten facts of a file stood for, and so had hidden.
pub(super) fn forget_hidden(transaction: &mut Transaction<'_>, forgotten: &[Fact]) -> Result<()> {
    let snapshot = transaction.snapshot;
    let topics: BTreeSet<&str> = forgotten.iter().map(|fact| fact.topic.as_str()).collect();
    for file in topics.into_iter().flat_map(|topic| snapshot.capped_files(topic)) {
        let elsewhere = forgotten
            .iter()
            .filter(|fact| fact.topic == file.topic() && fact.path != file.info.path);
        let rows: Vec<_> = elsewhere
            .filter_map(|fact| Some(snapshot.loaded_file(&fact.path)?.row(fact.position)))
            .collect();
        let hidden =
            file.rows().filter(|own| !own.introduces && rows.iter().any(|row| row.stands_for(own)));
        let hidden: HashSet<Gist> = hidden.map(|row| row.gist()).collect();
        if !hidden.is_empty() {
            let gists = transaction.open(&file.info.path)?.document().gists();
            let blocks =
                gists.filter(|(_, gist)| hidden.contains(gist)).map(|(at, _)| at).collect();
            take_out(transaction, &file.info.path, &blocks)?;
        }
    }
    Ok(())
}

/// Marks what a cap took from a topic as archived by hand, and returns how many facts that is.
pub(crate) fn put_away(transaction: &mut Transaction<'_>, topic: &str) -> Result<usize> {
    let files = transaction.snapshot.capped_files(topic);
    for file in &files {
        let open_file = transaction.open(&file.info.path)?;
        let (cap, manual) = (ArchiveReason::Cap.name(), ArchiveReason::Manual.name());
        let mut lines: Vec<String> =
            lines::split(open_file.document().source()).map(str::to_owned).collect();
        if let Some(line) = lines.iter_mut().find(|line| line.starts_with("reason:")) {
            *line = line.replacen(cap, manual, 1);
        }
        open_file.set_text(lines.concat());
    }
    Ok(files.iter().map(|file| file.info.facts).sum())
}
