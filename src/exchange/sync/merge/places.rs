//! A fact lives in one place.
//!
//! File by file, a move is a removal here and an addition there. If the other side forgot the fact,
//! replaced it or moved it elsewhere, that addition would bring it back or double it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{Files, Sides, content_of, parse};
use crate::memory::layout;

/// The copies of one fact in one section of one file.
#[derive(Default)]
struct Copies {
    base: usize,
    ours: usize,
    theirs: usize,
    /// Their blocks in the merged file.
    merged: Vec<usize>,
}

/// By path and section.
type Places<'a> = BTreeMap<(&'a str, Option<String>), Copies>;

/// Removes the copies that the merge of single files has left over.
pub(super) fn settle(sides: &Sides<Files>, merged: &mut Files) {
    let made: Vec<String> = merged.keys().cloned().collect();
    let mut facts: HashMap<u64, Places<'_>> = HashMap::default();
    for path in sides.paths().into_iter().chain(&made).collect::<BTreeSet<_>>() {
        let Sides { base, ours, theirs } = sides.at(path);
        let versions = [base, ours, theirs, merged.get(path)];
        if layout::topic_of(path).is_none() || versions.iter().all(|file| *file == base) {
            continue;
        }
        for (side, file) in versions.into_iter().enumerate() {
            let document = parse(path, file);
            for (at, fact) in document.facts() {
                let place = (path.as_str(), document.section_of(at).map(str::to_owned));
                let places = facts.entry(content_of(&fact.wording)).or_default();
                let copies = places.entry(place).or_default();
                match side {
                    0 => copies.base += 1,
                    1 => copies.ours += 1,
                    2 => copies.theirs += 1,
                    _ => copies.merged.push(at),
                }
            }
        }
    }
    let mut gone: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for (path, block) in facts.values().flat_map(surplus) {
        gone.entry(path).or_default().insert(block);
    }
    for (path, blocks) in gone {
        let Some(file) = merged.get_mut(path) else { continue };
        let mut document = parse(path, Some(file));
        // A copy that cannot be taken out safely stays: too much is better than too little.
        if document.remove(&blocks).is_ok() {
            file.text = document.source().to_owned();
        }
        if layout::is_archived(path) && document.facts().next().is_none() {
            merged.remove(path);
        }
    }
}

/// Returns the path and block of each copy of a fact that should go. Only copies in new places do.
fn surplus<'a>(places: &Places<'a>) -> Vec<(&'a str, usize)> {
    let total = |count: fn(&Copies) -> usize| places.values().map(count).sum::<usize>();
    let removed_by_both = total(|it| it.base.saturating_sub(it.ours.max(it.theirs)));
    let kept_by_an_edit =
        total(|it| it.merged.len().min(it.base).saturating_sub(it.ours.min(it.theirs)));
    let moved_alike = total(|it| it.ours.min(it.theirs).saturating_sub(it.base));
    let contested = (removed_by_both + kept_by_an_edit).saturating_sub(moved_alike);
    // What both sides still have, the result has too.
    let spare =
        total(|it| it.merged.len()).saturating_sub(total(|it| it.ours).min(total(|it| it.theirs)));

    let mut new: Vec<_> = places
        .iter()
        .flat_map(|((path, _), it)| it.merged.iter().skip(it.base).map(move |at| (*path, it, *at)))
        .collect();
    new.sort_by_key(|(path, it, _)| (!layout::is_archived(path), it.theirs > it.base));
    let count = contested.max(usize::from(is_shelved_twice(places))).min(spare);
    new.into_iter().take(count).map(|(path, _, at)| (path, at)).collect()
}

/// Tells whether each side has the fact newly in one topic, and one of them in its archive. This
/// happens where two stores with no common past hold the same facts.
fn is_shelved_twice(places: &Places<'_>) -> bool {
    let only = |is_new: fn(&Copies) -> bool| places.iter().filter(move |(_, it)| is_new(it));
    only(|it| it.ours > it.base.max(it.theirs)).any(|((ours, section), _)| {
        only(|it| it.theirs > it.base.max(it.ours)).any(|((theirs, other), _)| {
            (layout::topic_of(ours), section) == (layout::topic_of(theirs), other)
                && (layout::is_archived(ours) || layout::is_archived(theirs))
        })
    })
}
