//! Markdown files as facts, without loss.
//!
//! A [`Document`] is its source text plus the spans of its top-level [`Block`]s. Nothing is ever
//! rendered afresh: edits splice the source, then parse it again and check that every other fact
//! still reads the same, because in Markdown a line can change the meaning of its neighbours.
//! A fact's meaning includes the headings above it and its lead-in, the line that introduces it.

mod addition;
mod append;
mod aside;
mod edit;
mod front;
mod gist;
mod lead_in;
mod link;
mod parse;
mod put_back;
mod reading;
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

pub use self::addition::Addition;
pub use self::edit::Unplaceable;
pub use self::front::FrontMatter;
pub use self::gist::Gist;
pub use self::lead_in::last_words;
pub use self::link::Link;
pub use self::reading::{FactInContext, SEPARATOR};
pub use self::rearrange::{Piece, compose};
pub use self::reference::Reference;
pub use self::revision::{Placement, PlannedFact, Revision};
pub use self::stamp::Stamp;
pub use self::statement::{Form, Statement, Wording, task_box};
use crate::text::{dates, lines};

/// Joins nested headings into the name of a section.
pub const SECTION_SEPARATOR: &str = " > ";
/// Ends the line of a stub that points at the archive.
pub const STUB_MARK: &str = "<!-- mem:stub -->";
/// Ends the line of the index that stands for the topics left out of it.
pub const FOLD_MARK: &str = "<!-- mem:folded -->";
/// Stands in an archive file above a lead-in that also stayed behind, with others of its facts.
pub const COPY_MARK: &str = "<!-- mem:copy -->";

/// A Markdown file and the places of its parts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    source: String,
    blocks: Vec<Block>,
    /// Kept since it is asked for at every fact and every edit, and a long file may have none.
    first_heading: Option<usize>,
    role: Role,
    has_entries: bool,
}

/// What a file's name says of how to read it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Topic,
    /// `MEMORY.md`, whose link lines are not facts. Hermes keeps entries under that name too.
    Index,
    /// Any other file that has a name under which Hermes keeps entries.
    MaybeEntries,
    /// A file that is known to be Hermes's.
    Entries,
}

impl Role {
    /// Returns the role of the file at a path from an agent's directory.
    pub fn of(path: &str) -> Self {
        match path.rsplit('/').next() {
            _ if path == "MEMORY.md" => Self::Index,
            Some("MEMORY.md" | "USER.md") => Self::MaybeEntries,
            _ => Self::Topic,
        }
    }
}

/// A run of whole lines at the top level of a document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub span: Range<usize>,
    /// The 1-based number of its first line.
    pub line: usize,
    /// The block of the section heading above it.
    pub under: Option<usize>,
    /// For a fact, the block of the fact that introduces it.
    pub lead_in: Option<usize>,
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
    /// A comment or empty list item.
    Layout,
    /// A horizontal rule.
    Rule,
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

    pub fn is_item(&self) -> bool {
        matches!(
            self.body,
            Body::Link(_) | Body::Fold | Body::Fact(Statement { form: Form::Item(_), .. })
        )
    }
}

impl Document {
    /// Parses a topic. Any text is a valid one.
    pub fn parse(source: String) -> Self {
        Self::parse_as(source, Role::Topic)
    }

    pub fn parse_as(source: String, role: Role) -> Self {
        let mut document = Self { source, role, ..Self::default() };
        document.parse_from(0, 1);
        document
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Tells whether the facts are Hermes's entries, set apart by `§`.
    pub fn has_entries(&self) -> bool {
        self.has_entries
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

    /// Returns, for each fact, the best guess at when it was stated: its stamp, else a date that
    /// opens it or is in its section's name, else the file's `day`, else the guess for the fact
    /// above.
    pub fn recency(&self, day: Option<NaiveDate>) -> Vec<Option<NaiveDate>> {
        let mut above = None;
        let guess = |(at, statement): (usize, &Statement)| {
            above = statement.wording.stamp.date.or_else(|| self.entry_date(at)).or(day).or(above);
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

    /// Returns the day that opens a heading above a block, or the title. One to come is a plan's.
    pub fn journal_day(&self, block: usize, today: NaiveDate) -> Option<NaiveDate> {
        let headings = self.headings_above(block).chain(self.title());
        let mut days =
            headings.filter_map(|at| dates::opening_day(&self.blocks[at].heading()?.text));
        days.find(|day| *day <= today)
    }

    fn ending(&self) -> &'static str {
        lines::ending(&self.source)
    }
}
