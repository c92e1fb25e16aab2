//! The facts that a cap archived and that a write repeats or gives another value.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Draft;
use crate::commands::move_to::transfer;
use crate::document::Gist;
use crate::error::Result;
use crate::snapshot::FileFacts;
use crate::store::layout;
use crate::text::names;
use crate::transaction::Transaction;

/// Makes the rivals of some drafts live, so that each is confirmed or replaced. Otherwise the old one
/// would answer again once the new one is forgotten.
pub(super) fn bring_back(transaction: &mut Transaction<'_>, drafts: &[Draft]) -> Result<()> {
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
