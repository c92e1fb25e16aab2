//! A fact lives in one place.
//!
//! File by file, a move is a removal here and an addition there. If the other side forgot the fact,
//! replaced it or moved it elsewhere, that addition would bring it back or double it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::verdict::is_edit;
use super::{ChangeTimes, Sides};
use crate::document::{Gist, Stamp, Wording};
use crate::error::{Warning, WarningKind};
use crate::store::layout;
use crate::sync::files::{Files, parse};

/// The copies of one fact in one section of one file.
#[derive(Default)]
struct Copies {
    base: usize,
    ours: usize,
    theirs: usize,
    /// Their blocks in the merged file.
    merged: Vec<usize>,
    /// The stamp of the last of them in the base, in ours and in theirs.
    stamps: [Option<Stamp>; 3],
}

/// By path and section.
type Places<'a> = BTreeMap<(&'a str, Option<String>), Copies>;

/// Removes the copies that the merge of single files has left over, and has flags follow a move.
pub(super) fn settle(
    sides: &Sides<Files>,
    times: &ChangeTimes<'_>,
    merged: &mut Files,
    warnings: &mut Vec<Warning>,
) {
    let made: Vec<String> = merged.keys().cloned().collect();
    let mut found = Vec::new();
    for path in sides.paths().into_iter().chain(&made).collect::<BTreeSet<_>>() {
        let Sides { base, ours, theirs } = sides.at(path);
        let versions = [base, ours, theirs, merged.get(path)];
        if layout::topic_of(path).is_none() || versions.iter().all(|file| *file == base) {
            continue;
        }
        for (side, file) in versions.into_iter().enumerate() {
            let document = parse(path, file);
            // A lead-in is copied to wherever one of its facts goes, and follows them.
            for ((at, fact), (_, gist)) in document
                .facts()
                .zip(document.gists())
                .filter(|((at, _), _)| !document.is_label(*at))
            {
                let place = (path.as_str(), document.section_of(at).map(str::to_owned));
                found.push((gist.anywhere(), side, place, at, fact.wording.stamp.clone()));
            }
        }
    }
    // One side may have reworded a lead-in, so that tells facts apart only where a side has both.
    let (mut first, mut twofold) = (HashMap::default(), HashSet::default());
    for (gist, side, ..) in &found {
        let bare = gist.under_any_lead_in();
        twofold.extend((*first.entry((bare, *side)).or_insert(*gist) != *gist).then_some(bare));
    }
    let mut facts: HashMap<Gist, Places<'_>> = HashMap::default();
    for (gist, side, place, at, stamp) in found {
        let content =
            Some(gist.under_any_lead_in()).filter(|bare| !twofold.contains(bare)).unwrap_or(gist);
        let copies = facts.entry(content).or_default().entry(place).or_default();
        if let Some(own) = copies.stamps.get_mut(side) {
            *own = Some(stamp);
        }
        match side {
            0 => copies.base += 1,
            1 => copies.ours += 1,
            2 => copies.theirs += 1,
            _ => copies.merged.push(at),
        }
    }
    let mut gone: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    let (mut edited, mut moved) = (BTreeSet::new(), Vec::new());
    for (content, places) in &facts {
        let surplus = surplus(places);
        match only_stamps(places) {
            Some([Some(old), Some(new), None] | [Some(old), None, Some(new)])
                if is_edit(old, new) && !(times.was_removed_last)(*content) =>
            {
                edited.extend(surplus.into_iter().map(|(path, _)| path));
                continue;
            }
            Some([Some(base), Some(ours), Some(theirs)]) if ours != theirs && places.len() > 1 => {
                let paths = places.keys().map(|(path, _)| *path);
                moved.extend(paths.map(|path| (path, *content, Sides { base, ours, theirs })));
            }
            _ => {}
        }
        for (path, block) in surplus {
            gone.entry(path).or_default().insert(block);
        }
    }
    warnings.extend(edited.into_iter().map(|path| {
        let message = "a fact was removed on one side, and moved here and edited on the other";
        Warning::new(WarningKind::Conflict, format!("{path}: {message}; it stays"))
    }));
    for (path, mut blocks) in gone {
        let Some(file) = merged.get_mut(path) else { continue };
        let mut document = parse(path, Some(file));
        // A lead-in that one side removed came back only for these.
        let places = facts
            .values()
            .flatten()
            .filter(|((own, _), it)| *own == path && it.base > it.ours.min(it.theirs));
        let lead_ins = document.with_context(blocks.iter().copied());
        blocks.extend(places.flat_map(|(_, it)| &it.merged).filter(|at| lead_ins.contains(at)));
        // A copy that cannot be taken out safely stays: too much is better than too little.
        if document.remove(&document.departing(blocks)).is_ok() {
            file.text = document.source().to_owned();
        }
        if layout::is_archived(path) && document.facts().next().is_none() {
            merged.remove(path);
        }
    }
    for (path, content, stamps) in moved {
        restamp(merged, path, content, stamps);
    }
}

/// Returns a fact's stamp in the base, in ours and in theirs, unless one of them has it twice.
fn only_stamps<'p>(places: &'p Places<'_>) -> Option<[Option<&'p Stamp>; 3]> {
    let is_single = |count: fn(&Copies) -> usize| places.values().map(count).sum::<usize>() <= 1;
    (is_single(|it| it.base) && is_single(|it| it.ours) && is_single(|it| it.theirs))
        .then(|| [0, 1, 2].map(|side| places.values().find_map(|it| it.stamps[side].as_ref())))
}

/// Gives the fact, if this file has it, the pin and the `until` that either side changed.
fn restamp(merged: &mut Files, path: &str, content: Gist, stamps: Sides<&Stamp>) {
    let Some(file) = merged.get_mut(path) else { return };
    let mut document = parse(path, Some(file));
    let is_meant = |gist: Gist| [gist, gist.under_any_lead_in()].contains(&content);
    let found = document
        .facts()
        .find(|(at, _)| document.gist(*at).map(Gist::anywhere).is_some_and(is_meant));
    let Some((at, old)) = found.map(|(at, fact)| (at, fact.wording.clone())) else { return };
    let stamp = Stamp {
        pinned: stamps.map(|it| it.pinned).agreed().unwrap_or(true),
        until: stamps.map(|it| it.until).agreed().unwrap_or(old.stamp.until),
        ..old.stamp.clone()
    };
    if stamp != old.stamp && document.reword(at, &Wording { stamp, ..old }).is_ok() {
        file.text = document.source().to_owned();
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
    let count = contested.max(usize::from(is_archived_twice(places))).min(spare);
    new.into_iter().take(count).map(|(path, _, at)| (path, at)).collect()
}

/// Tells whether each side has the fact newly in one topic, and one of them in its archive. This
/// happens where two stores with no common past hold the same facts.
fn is_archived_twice(places: &Places<'_>) -> bool {
    let only = |is_new: fn(&Copies) -> bool| places.iter().filter(move |(_, it)| is_new(it));
    only(|it| it.ours > it.base.max(it.theirs)).any(|((ours, section), _)| {
        only(|it| it.theirs > it.base.max(it.ours)).any(|((theirs, other), _)| {
            (layout::topic_of(ours), section) == (layout::topic_of(theirs), other)
                && (layout::is_archived(ours) || layout::is_archived(theirs))
        })
    })
}
