//! Putting the blocks of archive files back where they stood.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::edit::Unplaceable;
use super::rearrange::{Piece, compose, join};
use super::{Body, COPY_MARK, Document};

/// The blocks that stand directly under one heading, or under none.
struct Group<'a> {
    /// The document that has the heading.
    from: &'a Document,
    heading: Option<usize>,
    blocks: VecDeque<(&'a Document, usize)>,
}

impl<'a> Group<'a> {
    fn path(&self) -> Option<&'a str> {
        Some(&self.from.blocks[self.heading?].heading()?.path)
    }

    fn level(&self) -> usize {
        self.heading
            .and_then(|at| self.from.blocks[at].heading())
            .map_or(0, |heading| heading.level)
    }
}

/// A block, and those that it introduces.
struct Branch<'a> {
    from: &'a Document,
    at: usize,
    below: Vec<Branch<'a>>,
}

impl Document {
    /// Puts back some blocks of older documents, which are given newest first, each block at the
    /// start of its section. Sections keep the order that they had in any of them.
    pub fn put_back(&mut self, older: &[(Self, BTreeSet<usize>)]) -> Result<(), Unplaceable> {
        match older {
            [] => {}
            [(from, coming)] => match compose(self, &self.woven_with(older)) {
                Ok(joined) => *self = joined,
                // Headings that no longer nest as they did: keep the sections and give up the order.
                Err(_) => self.append_from(from, coming)?,
            },
            _ => match join(self, &self.woven_with(older), false) {
                Some(joined) => *self = joined,
                // Halving finds those that need more care.
                None => older
                    .chunks(older.len().div_ceil(2))
                    .try_for_each(|half| self.put_back(half))?,
            },
        }
        Ok(())
    }

    fn append_from(&mut self, from: &Self, blocks: &BTreeSet<usize>) -> Result<(), Unplaceable> {
        let additions = from.additions(blocks.iter().copied(), |at, addition| {
            addition.lines = Some(from.lines_of(at).to_owned())
        });
        self.append(&Vec::from_iter(additions.values())).map(drop)
    }

    fn woven_with<'a>(&'a self, older: &'a [(Self, BTreeSet<usize>)]) -> Vec<Piece<'a>> {
        let head: Vec<usize> =
            self.head().into_iter().chain(self.find(|body| *body == Body::Stub)).collect();
        let mut groups = self.groups((0..self.blocks.len()).filter(|at| !head.contains(at)));
        let mut paths: HashSet<Option<&str>> = groups.iter().map(Group::path).collect();
        for (from, coming) in older {
            let mut next = 0;
            for group in from.groups(from.with_context(coming.iter().copied()).into_iter()) {
                let is_its_place =
                    |own: &Group<'_>| !std::ptr::eq(own.from, from) && own.path() == group.path();
                let is_new = paths.insert(group.path());
                let place = if is_new { None } else { groups.iter().position(is_its_place) };
                if let Some(at) = place.filter(|at| *at >= next) {
                    group
                        .blocks
                        .into_iter()
                        .rev()
                        .for_each(|block| groups[at].blocks.push_front(block));
                    next = at;
                } else {
                    // Subsections of the section before must stay with it.
                    next +=
                        groups.range(next..).take_while(|own| own.level() > group.level()).count();
                    groups.insert(next, group);
                }
                next += 1;
            }
        }
        let mut pieces: Vec<_> = head.into_iter().map(|at| Piece::Block(self, at)).collect();
        for Group { from, heading, blocks } in groups {
            pieces.extend(heading.map(|at| Piece::Block(from, at)));
            let mut branches = Vec::new();
            blocks.into_iter().for_each(|(from, at)| Branch::grow(&mut branches, from, at));
            Branch::rejoined(branches).into_iter().for_each(|branch| branch.push_to(&mut pieces));
        }
        pieces
    }

    fn groups(&self, blocks: impl Iterator<Item = usize>) -> VecDeque<Group<'_>> {
        let under = |heading| Group { from: self, heading, blocks: VecDeque::new() };
        let mut groups = VecDeque::from([under(None)]);
        for at in blocks {
            match (&self.blocks[at].body, groups.back_mut()) {
                (Body::Section(_), _) | (_, None) => groups.push_back(under(Some(at))),
                (_, Some(group)) => group.blocks.push_back((self, at)),
            }
        }
        groups
    }
}

impl<'a> Branch<'a> {
    /// Adds a block to some branches: to the last, if that introduces it.
    fn grow(branches: &mut Vec<Self>, from: &'a Document, at: usize) {
        // A comment in a list belongs where the item after it does.
        let fact = (at..from.blocks.len()).find(|at| !from.is_within_list(*at)).unwrap_or(at);
        let is_above = |last: &&mut Self| {
            std::ptr::eq(last.from, from) && from.lead_ins(fact).any(|lead_in| lead_in == last.at)
        };
        match branches.last_mut().filter(is_above) {
            Some(last) => Self::grow(&mut last.below, from, at),
            None => branches.push(Self { from, at, below: Vec::new() }),
        }
    }

    fn is_copy(&self) -> bool {
        self.at.checked_sub(1).is_some_and(|above| self.from.lines_of(above).trim() == COPY_MARK)
    }

    fn step(&self) -> Option<u32> {
        self.from.blocks[self.at].statement()?.wording.step
    }

    /// Makes one list again of each that was cut in two. The lead-in that stayed takes the place
    /// of its copy.
    fn rejoined(branches: Vec<Self>) -> Vec<Self> {
        if !branches.iter().any(Self::is_copy) {
            return branches;
        }
        let (mut later, mut nearest) = (Vec::<Option<Self>>::new(), HashMap::new());
        for mut branch in branches.into_iter().rev() {
            let twin =
                branch.from.gist(branch.at).and_then(|gist| nearest.insert(gist, later.len()));
            let is_original =
                |twin: &mut Self| branch.is_copy() && !std::ptr::eq(twin.from, branch.from);
            if let Some(original) = twin.and_then(|twin| later[twin].take_if(is_original)) {
                branch.below.extend(original.below);
                if branch.below.iter().all(|item| item.step().is_some()) {
                    branch.below.sort_by_key(Self::step);
                }
                branch = Self { below: Self::rejoined(branch.below), ..original };
            }
            later.push(Some(branch));
        }
        later.into_iter().rev().flatten().collect()
    }

    fn push_to(self, pieces: &mut Vec<Piece<'a>>) {
        pieces.push(Piece::Block(self.from, self.at));
        self.below.into_iter().for_each(|branch| branch.push_to(pieces));
    }
}
