//! Telling which block of one version of a file is which of another.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Sides;
use crate::document::{Block, Body, Document, Gist, Wording};
use crate::text::{lines, names};

/// Names a block in every version that has it: a fact by its section, its lead-in and its key or
/// else its text.
pub(super) type BlockId = u64;

/// A document with the id of each block.
pub(super) struct Outline<'a> {
    pub document: &'a Document,
    pub ids: Vec<BlockId>,
    blocks: HashMap<BlockId, usize>,
}

/// A block as one side has it.
#[derive(Clone, Copy)]
pub(super) struct BlockVersion<'a> {
    pub outline: &'a Outline<'a>,
    pub at: usize,
}

/// Outlines the three versions. Without `has_keys`, as in the archive, a key may have many values.
pub(super) fn of(documents: &Sides<Document>, has_keys: bool) -> Sides<Outline<'_>> {
    let keys = if has_keys { single_keys(documents) } else { HashSet::default() };
    let base = names_of_facts(&documents.base, &keys);
    documents.map(|document| {
        let mut names = names_of_facts(document, &keys);
        follow_lead_ins((&documents.base, &base), (document, &mut names));
        Outline::new(document, &names)
    })
}

/// By block, the gist of a fact's key if that stands for it, and else its own.
type Names = BTreeMap<usize, Gist>;

fn names_of_facts(document: &Document, keys: &HashSet<Gist>) -> Names {
    let name = |gist: Gist| gist.of_key().filter(|key| keys.contains(key)).unwrap_or(gist);
    document.gists().map(|(at, gist)| (at, name(gist))).collect()
}

/// Where a side reworded, added or removed a lead-in, gives that and its facts the names that they
/// have in the base. Otherwise they would count as new, and bring back what the other side removed.
fn follow_lead_ins((base, old): (&Document, &Names), (side, names): (&Document, &mut Names)) {
    let [had, has] = [old, &*names].map(|names| names.values().copied().collect::<HashSet<Gist>>());
    let is_gone = |at: &usize| !has.contains(&old[at]);
    let parted = old.keys().filter(|at| is_gone(at));
    let mut parted: HashMap<Gist, usize> =
        parted.map(|at| (old[at].under_any_lead_in(), *at)).collect();
    let (mut renamed, mut taken) = (Names::new(), HashSet::default());
    for (at, gist) in side.gists().filter(|(at, _)| !had.contains(&names[at])) {
        let bare = gist.under_any_lead_in();
        let Some(was) = parted.remove(&bare).or_else(|| parted.remove(&bare.of_key()?)) else {
            continue;
        };
        // While its old list is there, a fact says something new in another old list, or in new
        // words.
        let has_left = base.blocks()[was].lead_in.is_some_and(|lead_in| !is_gone(&lead_in));
        let is_in_old_list =
            side.blocks()[at].lead_in.is_some_and(|lead_in| had.contains(&names[&lead_in]));
        if has_left && (is_in_old_list || base.gist(was).map(Gist::under_any_lead_in) != Some(bare))
        {
            continue;
        }
        for (at, was) in side.lead_ins(at).zip(base.lead_ins(was)).chain([(at, was)]) {
            if !had.contains(&names[&at])
                && is_gone(&was)
                && !renamed.contains_key(&at)
                && taken.insert(was)
            {
                renamed.insert(at, old[&was]);
            }
        }
    }
    names.extend(renamed);
}

/// Returns the keys that stand for one fact. People repeat labels such as `Why`, and a label that
/// each side has only just typed, with no date, may well be one of those.
fn single_keys(documents: &Sides<Document>) -> HashSet<Gist> {
    let (mut single, mut repeated) = (HashSet::default(), HashSet::default());
    for (document, is_base) in
        [(&documents.base, true), (&documents.ours, false), (&documents.theirs, false)]
    {
        let mut seen = HashSet::default();
        for (at, fact) in document.facts() {
            let Some(key) = document.gist(at).and_then(Gist::of_key) else { continue };
            repeated.extend((!seen.insert(key)).then_some(key));
            single.extend((is_base || fact.wording.stamp.date.is_some()).then_some(key));
        }
    }
    &single - &repeated
}

impl<'a> Outline<'a> {
    fn new(document: &'a Document, facts: &Names) -> Self {
        let mut seen: HashMap<u64, usize> = HashMap::default();
        let id = |(at, block): (usize, &Block)| {
            let section = document.section_of(at).unwrap_or_default();
            let name = match &block.body {
                Body::Fact(_) => facts[&at].number(),
                Body::Section(heading) => names::hash_parts(["section", &heading.path]),
                Body::Link(link) => names::hash_parts(["link", &names::fold(&link.target)]),
                Body::Layout | Body::Rule => {
                    names::hash_parts(["layout", section, document.lines_of(at).trim()])
                }
                Body::FrontMatter => names::hash_parts(["front matter"]),
                Body::Title(_) => names::hash_parts(["title"]),
                Body::Stub => names::hash_parts(["stub"]),
                Body::Fold => names::hash_parts(["fold"]),
            };
            name.wrapping_add(*seen.entry(name).and_modify(|count| *count += 1).or_default() as u64)
        };
        let ids: Vec<BlockId> = document.blocks().iter().enumerate().map(id).collect();
        Self { document, blocks: ids.iter().copied().zip(0..).collect(), ids }
    }

    pub fn get(&'a self, id: BlockId) -> Option<BlockVersion<'a>> {
        Some(BlockVersion { outline: self, at: *self.blocks.get(&id)? })
    }

    /// Returns the blank lines between two blocks, if they are neighbours here. `None` for a block
    /// stands for that end of the file.
    pub fn gap(&self, above: Option<BlockId>, below: Option<BlockId>) -> Option<&'a str> {
        let (source, blocks) = (self.document.source(), self.document.blocks());
        let next = above.map_or(Some(0), |id| Some(self.blocks.get(&id)? + 1))?;
        let start = next.checked_sub(1).map_or(0, |at| blocks[at].span.end);
        let end = blocks.get(next).map_or(source.len(), |block| block.span.start);
        (self.ids.get(next).copied() == below).then(|| &source[start..end])
    }
}

impl<'a> BlockVersion<'a> {
    pub fn document(self) -> &'a Document {
        self.outline.document
    }

    pub fn body(self) -> &'a Body {
        &self.document().blocks()[self.at].body
    }

    pub fn lines(self) -> &'a str {
        self.document().lines_of(self.at)
    }

    pub fn wording(self) -> Option<&'a Wording> {
        Some(&self.document().blocks()[self.at].statement()?.wording)
    }

    /// Returns the lead-in that it stands under, or else the heading.
    pub fn parent(self) -> Option<BlockId> {
        let document = self.document();
        // A comment in a list belongs where the item after it does.
        let next = document.blocks().get(self.at + 1).filter(|_| *self.body() == Body::Layout);
        let own = &document.blocks()[self.at];
        Some(self.outline.ids[own.lead_in.or(next.and_then(|next| next.lead_in)).or(own.under)?])
    }
}

/// Versions are equal if they differ at most in their line ends.
impl PartialEq for BlockVersion<'_> {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|side| lines::split(side.lines()).map(lines::content));
        own.eq(others)
    }
}
