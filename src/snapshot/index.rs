//! Reading `MEMORY.md`: its link lines, and the size of the rest.

use crate::document::{Body, Document, Link, SEPARATOR};
use crate::text::{lines, names};

/// What the file is kept to, which is a little under what hosts such as Claude Code load.
pub(crate) const MOST_LINES: usize = 200;

pub(crate) const MOST_BYTES: usize = 24_000;

/// Room for the fold line and the blank lines around a new list.
pub(crate) const SLACK: (usize, usize) = (3, 128);

/// The description of a topic that is only in the archive.
pub(crate) const MENTION: &str = "archived; `mem restore` brings it back";

/// Returns a hash of which files are linked, in any order, and which of them are described.
pub(crate) fn fingerprint<'a>(links: impl Iterator<Item = &'a Link>) -> u64 {
    let hash = |link: &Link| {
        names::hash_parts(
            [link.target.as_str()].into_iter().chain(link.description.as_ref().map(|_| "")),
        )
    };
    links.map(hash).fold(0, u64::wrapping_add)
}

pub(crate) fn fingerprint_of(index: &Document) -> Option<u64> {
    let is_roomy = lines::split(index.source()).count() + SLACK.0 < MOST_LINES
        && index.source().len() + SLACK.1 < MOST_BYTES;
    let is_whole = index.find(|body| *body == Body::Fold).next().is_none();
    (is_roomy && is_whole).then(|| fingerprint(links(index).map(|(_, link)| link)))
}

/// Returns the link lines of the index, each with its block.
pub(crate) fn links(index: &Document) -> impl Iterator<Item = (usize, &Link)> {
    index.blocks().iter().enumerate().filter_map(|(at, block)| match &block.body {
        Body::Link(link) => Some((at, link)),
        _ => None,
    })
}

/// Returns what of the index counts against the caps: its own text, which does not change as link
/// lines, and what sets them apart, come and go.
pub(crate) fn own_size(index: &Document) -> u64 {
    let own = index.find(|body| !matches!(body, Body::Link(_) | Body::Fold));
    let own = own.map(|at| lines::content(index.lines_of(at))).filter(|text| *text != SEPARATOR);
    let size: usize = own.map(|text| text.len() + 1).sum();
    if index.facts().next().is_some() { size as u64 } else { 0 }
}
