//! Markdown files as facts, without loss.
//!
//! A [`Document`] is its source text plus the spans of its top-level [`Block`]s. Nothing is ever
//! rendered afresh: edits splice the source, then parse it again and check that every other fact
//! still reads the same, because in Markdown a line can change the meaning of its neighbours.

mod append;
mod edit;
mod escape;
mod front;
mod link;
mod parse;
mod rearrange;
mod reference;
mod revision;
mod sections;
mod stamp;
mod statement;
#[cfg(test)]
mod tests;

use std::ops::Range;

use chrono::NaiveDate;

pub use self::append::{Addition, Spacing};
pub use self::edit::{SEPARATOR, Unplaceable};
pub use self::front::FrontMatter;
pub use self::link::Link;
pub use self::rearrange::{Piece, compose};
pub use self::reference::Reference;
pub use self::revision::{Placement, Revision, Spot};
pub use self::stamp::Stamp;
pub use self::statement::{Form, Statement, Wording, task_box};
use crate::text::{dates, lines};

/// Joins nested headings into the name of a section.
pub const SECTION_SEPARATOR: &str = " > ";
/// Ends the line of a stub that points at the archive.
pub const STUB_MARK: &str = "<!-- mem:stub -->";
/// Ends the line of the index that stands for the topics left out of it.
pub const FOLD_MARK: &str = "<!-- mem:folded -->";

/// A Markdown file and the places of its parts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    source: String,
    blocks: Vec<Block>,
    /// Kept since it is asked for at every fact and every edit, and a long file may have none.
    first_heading: Option<usize>,
    /// In the index, link lines are not facts.
    is_index: bool,
}

/// A run of whole lines at the top level of a document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub span: Range<usize>,
    /// The 1-based number of its first line.
    pub line: usize,
    /// The block of the section heading above it.
    pub under: Option<usize>,
    pub body: Body,
}

/// What a block is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Body {
    FrontMatter,
    /// The first heading, if it is of level one.
    Title(Heading),
    Section(Heading),
    Fact(Statement),
    /// A topic's line in the index.
    Link(Link),
    /// The line that ends in [`STUB_MARK`].
    Stub,
    /// The line that ends in [`FOLD_MARK`].
    Fold,
    /// A comment, rule or empty list item.
    Layout,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    pub level: usize,
    pub text: String,
    pub text_span: Range<usize>,
    /// The headings down to this one, joined by [`SECTION_SEPARATOR`].
    pub path: String,
}

impl Block {
    pub fn statement(&self) -> Option<&Statement> {
        match &self.body {
            Body::Fact(statement) => Some(statement),
            _ => None,
        }
    }

    pub fn heading(&self) -> Option<&Heading> {
        match &self.body {
            Body::Title(heading) | Body::Section(heading) => Some(heading),
            _ => None,
        }
    }

    fn is_item(&self) -> bool {
        matches!(
            self.body,
            Body::Link(_) | Body::Fold | Body::Fact(Statement { form: Form::Item(_), .. })
        )
    }
}

impl Document {
    /// Parses a topic. Any text is a valid one.
    pub fn parse(source: String) -> Self {
        Self::parse_as(source, false)
    }

    /// Parses a topic, or with `is_index` the index.
    pub fn parse_as(source: String, is_index: bool) -> Self {
        let mut document = Self { source, is_index, ..Self::default() };
        document.parse_from(0, 1);
        document
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Returns the lines of a block.
    pub fn lines_of(&self, block: usize) -> &str {
        &self.source[self.blocks[block].span.clone()]
    }

    /// Returns each fact with the number of its block.
    pub fn facts(&self) -> impl DoubleEndedIterator<Item = (usize, &Statement)> {
        self.blocks.iter().enumerate().filter_map(|(at, block)| Some((at, block.statement()?)))
    }

    /// Returns the numbers of the blocks whose body passes a test.
    pub fn find(&self, test: impl Fn(&Body) -> bool) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.blocks.len()).filter(move |at| test(&self.blocks[*at].body))
    }

    /// Returns the block of the title.
    pub fn title(&self) -> Option<usize> {
        self.first_heading.filter(|at| matches!(self.blocks[*at].body, Body::Title(_)))
    }

    pub fn front_matter(&self) -> Option<FrontMatter<'_>> {
        (self.blocks.first()?.body == Body::FrontMatter).then(|| FrontMatter::new(self.lines_of(0)))
    }

    /// Returns the name of the section that a block is in.
    pub fn section_of(&self, block: usize) -> Option<&str> {
        Some(&self.blocks[self.blocks[block].under?].heading()?.path)
    }

    /// Returns the blocks of the section headings above a block, innermost first.
    pub fn headings_above(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[block].under, |at| self.blocks[*at].under)
    }

    /// Tells whether a block is a paragraph that ends in a colon, and so speaks of what follows.
    pub fn is_lead_in(&self, block: usize) -> bool {
        self.blocks[block].statement().is_some_and(|fact| {
            let words = self.source[fact.lead..fact.text_span.end].trim_end();
            fact.form == Form::Paragraph
                && words.trim_end_matches(['*', '_']).ends_with([':', '：'])
        })
    }

    /// Returns, for each fact, the best guess at when it was stated: its stamp, else a date that
    /// opens it or is in its section's name, else the guess for the fact above it.
    pub fn recency(&self) -> Vec<Option<NaiveDate>> {
        let mut above = None;
        let guess = |(at, statement): (usize, &Statement)| {
            above = statement.wording.stamp.date.or_else(|| self.entry_date(at)).or(above);
            above
        };
        self.facts().map(guess).collect()
    }

    /// Returns the date that a fact opens with, or that heads its section, as a journal's do.
    pub fn entry_date(&self, block: usize) -> Option<NaiveDate> {
        let Wording { key, text, .. } = &self.blocks[block].statement()?.wording;
        let headings = self.headings_above(block).filter_map(|at| self.blocks[at].heading());
        key.iter()
            .chain([text])
            .chain(headings.map(|heading| &heading.text))
            .find_map(|text| dates::opening_day(text))
    }

    fn ending(&self) -> &'static str {
        lines::ending(&self.source)
    }
}
