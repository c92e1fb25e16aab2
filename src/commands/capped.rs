//! Commands reach the facts that a cap archived as they reach live ones, since a recall gives both.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::move_to::transfer;
use super::selection::take_out;
use crate::agent::TopicName;
use crate::document::Gist;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{ArchiveReason, Fact};
use crate::store::layout;
use crate::text::lines;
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
