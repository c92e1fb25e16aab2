//! Taking many blocks out of a document, and putting documents together from blocks.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::edit::SEPARATOR;
use super::{Body, Document, Unplaceable, Wording};
use crate::text::lines;

/// A part of a document to be.
#[derive(Clone)]
pub enum Piece<'a> {
    /// A block of an existing document, spelled as it is there.
    Block(&'a Document, usize),
    /// New lines that are no facts.
    Lines(String),
}

/// Joins pieces into a document like `model`, in which each fact reads as it did before.
pub fn compose(model: &Document, pieces: &[Piece<'_>]) -> Result<Document, Unplaceable> {
    let ending = model.ending();
    let wall = format!("{ending}{SEPARATOR}{ending}{ending}");
    let joined = [None, Some(wall.as_str())].into_iter().find_map(|wall| join(model, pieces, wall));
    joined.ok_or_else(|| model.unplaceable_at_end())
}

fn join(model: &Document, pieces: &[Piece<'_>], wall: Option<&str>) -> Option<Document> {
    let ending = model.ending();
    let mut source = String::new();
    let mut previous: Option<&Piece<'_>> = None;
    for piece in pieces {
        if !lines::is_closed(&source) {
            source.push_str(ending);
        }
        source.push_str(match (previous, piece) {
            (None, _) => "",
            (Some(Piece::Block(a, i)), Piece::Block(b, j))
                if std::ptr::eq(*a, *b) && i + 1 == *j =>
            {
                &a.source[a.blocks[*i].span.end..a.blocks[*j].span.start]
            }
            (Some(Piece::Block(a, i)), Piece::Block(b, j))
                if wall.is_none() && a.blocks[*i].is_item() && b.blocks[*j].is_item() =>
            {
                ""
            }
            (Some(Piece::Block(a, i)), _) if a.blocks[*i].body == Body::FrontMatter => "",
            (Some(Piece::Lines(text)), _) if text.starts_with("---") => "",
            _ => wall.unwrap_or(ending),
        });
        match piece {
            Piece::Block(from, at) => source.push_str(from.lines_of(*at)),
            Piece::Lines(text) => source.push_str(&lines::with_ending(text, ending)),
        }
        previous = Some(piece);
    }
    let expected = pieces.iter().filter_map(|piece| match piece {
        Piece::Block(from, at) => from.reading(*at),
        Piece::Lines(_) => None,
    });
    let joined = Document::parse_as(source, model.is_index);
    joined.reads_as(&Vec::from_iter(expected)).then_some(joined)
}

/// The blocks that stand directly under one heading, or under none.
struct Group<'a> {
    /// The document that has the heading.
    from: &'a Document,
    heading: Option<usize>,
    blocks: VecDeque<Piece<'a>>,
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

impl Document {
    /// Removes blocks, and no other bytes but the blank line that set a paragraph apart.
    pub fn remove(&mut self, gone: &BTreeSet<usize>) -> Result<(), Unplaceable> {
        let ending = self.ending();
        let kept = (0..self.blocks.len()).filter(|at| !gone.contains(at));
        let expected: Vec<_> = kept.filter_map(|at| self.reading(at)).collect();
        let wall = format!("{ending}{SEPARATOR}{ending}{ending}");
        let mut attempts = ["", ending, &wall].into_iter().map(|filler| self.without(gone, filler));
        let line = gone.first().map_or(1, |at| self.blocks[*at].line);
        *self = attempts.find(|rest| rest.reads_as(&expected)).ok_or(Unplaceable { line })?;
        Ok(())
    }

    /// Adds to `blocks` the section headings above them.
    pub fn with_headings(&self, blocks: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        blocks.into_iter().flat_map(|at| self.headings_above(at).chain([at])).collect()
    }

    /// Returns the blocks that open the document: its front matter and title.
    pub fn head(&self) -> Vec<usize> {
        self.front_matter().map(|_| 0).into_iter().chain(self.title()).collect()
    }

    /// Puts back some blocks of older documents, which are given newest first, each block at the
    /// start of its section. Sections keep the order that they had in any of them.
    pub fn put_back(&mut self, older: &[(Self, BTreeSet<usize>)]) -> Result<(), Unplaceable> {
        match older {
            [] => {}
            [(from, coming)] => match compose(self, &self.woven_with(older)) {
                Ok(joined) => *self = joined,
                // Headings that no longer nest as they did: keep the sections and give up the order.
                Err(_) => {
                    for at in coming.iter().filter(|at| from.blocks[**at].statement().is_some()) {
                        self.adopt(from.section_of(*at), from, *at)?;
                    }
                }
            },
            _ => match join(self, &self.woven_with(older), None) {
                Some(joined) => *self = joined,
                // Halving finds those that need more care.
                None => older
                    .chunks(older.len().div_ceil(2))
                    .try_for_each(|half| self.put_back(half))?,
            },
        }
        Ok(())
    }

    fn woven_with<'a>(&'a self, older: &'a [(Self, BTreeSet<usize>)]) -> Vec<Piece<'a>> {
        let head: Vec<usize> =
            self.head().into_iter().chain(self.find(|body| *body == Body::Stub)).collect();
        let mut groups = self.groups((0..self.blocks.len()).filter(|at| !head.contains(at)));
        let mut paths: HashSet<Option<&str>> = groups.iter().map(Group::path).collect();
        for (from, coming) in older {
            let mut next = 0;
            for group in from.groups(from.with_headings(coming.iter().copied()).into_iter()) {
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
        let body = groups.into_iter().flat_map(|Group { from, heading, blocks }| {
            heading.map(|at| Piece::Block(from, at)).into_iter().chain(blocks)
        });
        head.into_iter().map(|at| Piece::Block(self, at)).chain(body).collect()
    }

    fn groups(&self, blocks: impl Iterator<Item = usize>) -> VecDeque<Group<'_>> {
        let under = |heading| Group { from: self, heading, blocks: VecDeque::new() };
        let mut groups = VecDeque::from([under(None)]);
        for at in blocks {
            match (&self.blocks[at].body, groups.back_mut()) {
                (Body::Section(_), _) | (_, None) => groups.push_back(under(Some(at))),
                (_, Some(group)) => group.blocks.push_back(Piece::Block(self, at)),
            }
        }
        groups
    }

    fn without(&self, gone: &BTreeSet<usize>, filler: &str) -> Self {
        let mut source = String::with_capacity(self.source.len());
        let mut copied = 0;
        let mut gone = gone.iter().copied().peekable();
        while let Some(first) = gone.next() {
            let mut last = first;
            while let Some(next) = gone.next_if_eq(&(last + 1)) {
                last = next;
            }
            let above = first.checked_sub(1).map_or(0, |at| self.blocks[at].span.end);
            let below = self.blocks.get(last + 1).map_or(self.source.len(), |next| next.span.start);
            let (mut start, mut end) = (self.blocks[first].span.start, self.blocks[last].span.end);
            if first != last || !self.blocks[first].is_item() {
                if last + 1 == self.blocks.len() {
                    start = above;
                } else if above < start || first == 0 {
                    end = below;
                }
            }
            source.push_str(&self.source[copied..start]);
            source.push_str(filler);
            copied = end;
        }
        source.push_str(&self.source[copied..]);
        Self::parse_as(source, self.is_index)
    }

    pub(super) fn reading(&self, block: usize) -> Option<(Option<&str>, &Wording)> {
        Some((self.section_of(block), &self.blocks[block].statement()?.wording))
    }

    pub(super) fn reads_as(&self, expected: &[(Option<&str>, &Wording)]) -> bool {
        (0..self.blocks.len()).filter_map(|at| self.reading(at)).eq(expected.iter().copied())
    }

    fn unplaceable_at_end(&self) -> Unplaceable {
        Unplaceable { line: self.blocks.last().map_or(1, |block| block.line) }
    }
}
