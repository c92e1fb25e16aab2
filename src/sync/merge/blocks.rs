//! Merging two versions of one file, block by block, with no conflict markers.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashMap;

use super::interleave::interleave;
use super::outline::{self, BlockId, Outline};
use super::verdict::{BlockMerger, MergedBlock};
use super::{ChangeTimes, Sides};
use crate::document::{Body, Document, FactInContext, Form, SEPARATOR};
use crate::error::Warning;
use crate::store::layout;
use crate::sync::Clash;
use crate::text::lines;

pub(super) struct MergedFile<'a> {
    pub document: Document,
    /// The facts that lost their key, each as a block of ours or theirs.
    pub losers: Vec<(&'a Document, usize)>,
    pub clashes: Vec<Clash>,
    pub warnings: Vec<Warning>,
}

/// Returns `None` if no spelling of the result has every fact read as it did.
pub(super) fn merge<'a>(
    path: &str,
    documents: &'a Sides<Document>,
    times: &ChangeTimes<'_>,
) -> Option<MergedFile<'a>> {
    let outlines = outline::of(documents, !layout::is_archived(path));
    let order = interleave(outlines.map(|outline| &outline.ids[..]));
    let mut merger = BlockMerger::new(path, times);
    let pick = |id: &BlockId| Some((*id, merger.pick(outlines.map(|outline| outline.get(*id)))?));
    let mut picks: HashMap<BlockId, MergedBlock<'_>> = order.iter().filter_map(pick).collect();
    keep_headings(&outlines, &mut picks);
    let blocks = arranged(&order, &picks);

    // Two sides can nest two lead-ins each under the other, and then neither has a place.
    if blocks.len() < picks.len() {
        return None;
    }

    let expected = blocks.iter().filter_map(|(_, pick)| {
        let above = std::iter::successors(Some(*pick), |pick| picks.get(&pick.parent?)).skip(1);
        Some(FactInContext {
            section: pick.from.document().section_of(pick.from.at),
            depth: above.take_while(|pick| pick.wording.is_some()).count(),
            wording: pick.wording.as_deref()?,
        })
    });
    let expected: Vec<_> = expected.collect();
    let has_entries = documents.ours.has_entries() || documents.theirs.has_entries();
    let attempts = if has_entries {
        &[Separators::Divided][..]
    } else {
        &[Separators::AsTheyWere, Separators::Blank, Separators::Walled]
    };
    let document = attempts.iter().find_map(|seams| {
        documents.ours.respelled(spelled(&outlines, &blocks, *seams), &expected)
    })?;
    let side_of = |document: &Document| -> &'a Document {
        match std::ptr::eq(document, &documents.ours) {
            true => &documents.ours,
            false => &documents.theirs,
        }
    };
    let losers = merger.losers.iter().map(|loser| (side_of(loser.document()), loser.at)).collect();
    Some(MergedFile { document, losers, clashes: merger.clashes, warnings: merger.warnings })
}

/// Brings back the headings and lead-ins that one side removed and the other still has a use for.
/// If one side removed the whole file, its front matter and title are among those.
fn keep_headings<'a>(
    outlines: &'a Sides<Outline<'a>>,
    picks: &mut HashMap<BlockId, MergedBlock<'a>>,
) {
    let mut needed: Vec<BlockId> = picks.values().filter_map(|pick| pick.parent).collect();
    for (side, other) in [(&outlines.ours, &outlines.theirs), (&outlines.theirs, &outlines.ours)] {
        if other.ids.is_empty() {
            needed.extend(side.document.head().into_iter().map(|at| side.ids[at]));
        }
    }
    while let Some(id) = needed.pop() {
        let heading = outlines.theirs.get(id).or_else(|| outlines.ours.get(id));
        if let Some(heading) = heading.filter(|_| !picks.contains_key(&id)) {
            needed.extend(heading.parent());
            picks.insert(id, MergedBlock::of(heading));
        }
    }
}

/// Puts each block under its own lead-in or heading, ahead of that heading's subsections.
fn arranged<'p, 'a>(
    order: &[BlockId],
    picks: &'p HashMap<BlockId, MergedBlock<'a>>,
) -> Vec<(BlockId, &'p MergedBlock<'a>)> {
    let mut children: HashMap<Option<BlockId>, Vec<(BlockId, &MergedBlock<'_>)>> =
        HashMap::default();
    for (id, pick) in order.iter().filter_map(|id| Some((*id, picks.get(id)?))) {
        children.entry(pick.parent).or_default().push((id, pick));
    }
    let mut below = |parent: Option<BlockId>| {
        let mut blocks = children.remove(&parent).unwrap_or_default();
        blocks.sort_by_key(|(_, pick)| match pick.from.body() {
            Body::FrontMatter => (0, Reverse(0)),
            Body::Title(_) if pick.from.at < pick.from.document().head().len() => (1, Reverse(0)),
            // A deeper heading after a shallower one would fall under it.
            Body::Section(heading) => (3, Reverse(heading.level)),
            _ => (2, Reverse(0)),
        });
        blocks.into_iter().rev()
    };
    let (mut waiting, mut arranged) = (below(None).collect::<Vec<_>>(), Vec::new());
    while let Some((id, pick)) = waiting.pop() {
        arranged.push((id, pick));
        waiting.extend(below(Some(id)));
    }
    arranged
}

/// What goes between blocks that were never neighbours, from the tidiest to the surest.
#[derive(Clone, Copy, PartialEq)]
enum Separators {
    AsTheyWere,
    Blank,
    Walled,
    /// The `§` between two of Hermes's entries.
    Divided,
}

fn spelled(
    outlines: &Sides<Outline<'_>>,
    blocks: &[(BlockId, &MergedBlock<'_>)],
    seams: Separators,
) -> String {
    let endings =
        outlines.map(|side| (!side.ids.is_empty()).then(|| lines::ending(side.document.source())));
    let ending = endings.agreed().flatten().or(endings.theirs).or(endings.ours).unwrap_or("\n");
    let (mut source, mut above) = (String::new(), None::<(BlockId, &MergedBlock<'_>)>);
    for below in blocks.iter().copied().map(Some).chain([None]) {
        let gaps = outlines.map(|side| side.gap(above.map(|it| it.0), below.map(|it| it.0)));
        let known = gaps.agreed().flatten().or(gaps.theirs).or(gaps.ours);
        let gap: Cow<'_, str> = match (known, above, below) {
            (Some(gap), ..) => gap.into(),
            (None, Some((_, above)), Some((_, below))) => seam(above, below, seams),
            _ => "".into(),
        };
        if !lines::is_closed(&source) && (below.is_some() || !gap.is_empty()) {
            source.push_str(ending);
        }
        push_lines(&mut source, &gap, ending);
        match below.map(|(_, pick)| pick) {
            Some(pick) if lines::ending(pick.from.document().source()) == ending => {
                source.push_str(&pick.lines);
            }
            Some(pick) => push_lines(&mut source, &pick.lines, ending),
            None => {}
        }
        above = below;
    }
    source
}

fn seam(above: &MergedBlock<'_>, below: &MergedBlock<'_>, seams: Separators) -> Cow<'static, str> {
    let is_item = |pick: &MergedBlock<'_>| match pick.from.body() {
        Body::Fact(fact) => matches!(fact.form, Form::Item(_)),
        body => matches!(body, Body::Link(_) | Body::Fold),
    };
    let is_introduced = below.from.document().blocks()[below.from.at].lead_in.is_some();
    match seams {
        _ if *above.from.body() == Body::FrontMatter => "".into(),
        Separators::Divided => "§\n".into(),
        Separators::Walled if is_introduced => "\n".into(),
        Separators::AsTheyWere if is_item(above) && is_item(below) => "".into(),
        Separators::AsTheyWere
            if is_introduced && is_item(below) && below.lines.starts_with(['-', '*', '+']) =>
        {
            "".into()
        }
        Separators::AsTheyWere | Separators::Blank => "\n".into(),
        Separators::Walled => format!("\n{SEPARATOR}\n\n").into(),
    }
}

fn push_lines(source: &mut String, text: &str, ending: &str) {
    for line in lines::split(text) {
        source.extend([lines::content(line), if lines::is_closed(line) { ending } else { "" }]);
    }
}
