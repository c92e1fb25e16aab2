//! Taking many blocks out of a document, and putting documents together from blocks.

use std::collections::{BTreeSet, HashMap};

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
pub fn compose<'a>(model: &Document, pieces: &[Piece<'a>]) -> Result<Document, Unplaceable> {
    let reading = |piece: &Piece<'a>| match piece {
        Piece::Block(from, at) => from.reading(*at),
        Piece::Lines(_) => None,
    };
    let expected: Vec<_> = pieces.iter().filter_map(reading).collect();
    let ending = model.ending();
    let wall = format!("{ending}{SEPARATOR}{ending}{ending}");
    let mut attempts =
        [None, Some(wall.as_str())].into_iter().map(|wall| join(model, pieces, wall));
    attempts.find(|joined| joined.reads_as(&expected)).ok_or_else(|| model.unplaceable_at_end())
}

fn join(model: &Document, pieces: &[Piece<'_>], wall: Option<&str>) -> Document {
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
    Document::parse_as(source, model.is_index)
}

/// The blocks that stand directly under one heading, or under none.
struct Group {
    heading: Option<usize>,
    blocks: Vec<usize>,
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

    /// Returns this document with the blocks `coming` from an `older` one put back, each at the
    /// start of its section. Sections keep the order that they had in either.
    pub fn with_older(&self, older: &Self, coming: &BTreeSet<usize>) -> Result<Self, Unplaceable> {
        let head: Vec<usize> =
            self.head().into_iter().chain(self.find(|body| *body == Body::Stub)).collect();
        let own = self.groups((0..self.blocks.len()).filter(|at| !head.contains(at)));
        let mut places: HashMap<Option<&str>, usize> = HashMap::new();
        for (at, group) in own.iter().enumerate() {
            places.entry(self.path_of(group)).or_insert(at);
        }
        let mut pieces: Vec<Piece<'_>> = head.iter().map(|at| Piece::Block(self, *at)).collect();
        let whole = |group: &'_ Group| -> Vec<Piece<'_>> {
            group.heading.iter().chain(&group.blocks).map(|at| Piece::Block(self, *at)).collect()
        };
        let mut next = 0;
        for group in older.groups(older.with_headings(coming.iter().copied()).into_iter()) {
            let theirs = group.blocks.iter().map(|at| Piece::Block(older, *at));
            if let Some(&at) = places.get(&older.path_of(&group)).filter(|at| **at >= next) {
                pieces.extend(own[next..at].iter().flat_map(whole));
                pieces.extend(own[at].heading.map(|at| Piece::Block(self, at)));
                pieces
                    .extend(theirs.chain(own[at].blocks.iter().map(|at| Piece::Block(self, *at))));
                next = at + 1;
            } else {
                // Subsections of the section before must stay with it.
                while next < own.len() && self.level_of(&own[next]) > older.level_of(&group) {
                    pieces.extend(whole(&own[next]));
                    next += 1;
                }
                pieces.extend(
                    group.heading.map(|at| Piece::Block(older, at)).into_iter().chain(theirs),
                );
            }
        }
        pieces.extend(own[next..].iter().flat_map(whole));
        compose(self, &pieces).or_else(|_| {
            // Headings that no longer nest as they did: keep the sections and give up the order.
            let mut joined = self.clone();
            for at in coming.iter().filter(|at| older.blocks[**at].statement().is_some()) {
                joined.adopt(older.section_of(*at), older, *at)?;
            }
            Ok(joined)
        })
    }

    fn groups(&self, blocks: impl Iterator<Item = usize>) -> Vec<Group> {
        let mut groups = vec![Group { heading: None, blocks: Vec::new() }];
        for at in blocks {
            match (&self.blocks[at].body, groups.last_mut()) {
                (Body::Section(_), _) | (_, None) => {
                    groups.push(Group { heading: Some(at), blocks: Vec::new() })
                }
                (_, Some(group)) => group.blocks.push(at),
            }
        }
        groups
    }

    fn path_of(&self, group: &Group) -> Option<&str> {
        Some(&self.blocks[group.heading?].heading()?.path)
    }

    fn level_of(&self, group: &Group) -> usize {
        group.heading.and_then(|at| self.blocks[at].heading()).map_or(0, |heading| heading.level)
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

    fn reading(&self, block: usize) -> Option<(Option<&str>, &Wording)> {
        Some((self.section_of(block), &self.blocks[block].statement()?.wording))
    }

    fn reads_as(&self, expected: &[(Option<&str>, &Wording)]) -> bool {
        (0..self.blocks.len()).filter_map(|at| self.reading(at)).eq(expected.iter().copied())
    }

    fn unplaceable_at_end(&self) -> Unplaceable {
        Unplaceable { line: self.blocks.last().map_or(1, |block| block.line) }
    }
}
