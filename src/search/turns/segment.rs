//! An immutable index of turns, read a piece at a time.
//!
//! ```text
//! content = end:u64{6}  stretches  traits  rows  guide  terms  postings
//! ```
//!
//! The header gives the end of each section. `traits` and `rows` have an entry for each turn, and
//! the last three sections are the `dictionary`. The content is stored in checked `pages`.

use std::fmt;
use std::ops::Range;

use super::encoding::{Reader, Row, Stretch, Traits};
use super::pages::{self, Pages, ReadAt};
use super::{Result, SegmentError};

const SECTIONS: usize = 6;
const HEADER_BYTES: usize = SECTIONS * size_of::<u64>();

#[derive(Clone, Copy)]
pub(super) enum Section {
    Stretches,
    Traits,
    Rows,
    Guide,
    Terms,
    Postings,
}

/// Returns the stored form of a segment, given its sections in the order of [`Section`].
pub(super) fn assemble(sections: [Vec<u8>; SECTIONS]) -> Vec<u8> {
    let mut content = Vec::new();
    let mut end = HEADER_BYTES;
    for section in &sections {
        end += section.len();
        content.extend((end as u64).to_le_bytes());
    }
    content.reserve_exact(end - HEADER_BYTES);
    sections.into_iter().for_each(|section| content.extend(section));
    pages::seal(&content)
}

/// An index of turns, as [`super::SegmentBuilder`] made it.
///
/// Only what a query needs is read, and all that is read is checked. Damage therefore shows as an
/// error from [`Self::open`] or from a later query, and never as a wrong answer.
pub struct Segment {
    pages: Pages,
    /// The start of each section, and the end of the last.
    bounds: [usize; SECTIONS + 1],
}

impl Segment {
    /// Opens the bytes that [`super::SegmentBuilder::finish`] gave, reading only their header.
    pub fn open(source: impl ReadAt + 'static) -> Result<Self> {
        let pages = Pages::open(Box::new(source))?;
        let header = pages.read(0..HEADER_BYTES)?;
        let mut reader = Reader(&header);
        let mut bounds = [HEADER_BYTES; SECTIONS + 1];
        for end in &mut bounds[1..] {
            *end = usize::try_from(u64::from_le_bytes(reader.array()?)).unwrap_or(usize::MAX);
        }
        if !bounds.is_sorted() || bounds[SECTIONS] != pages.len {
            return Err(SegmentError::Damaged);
        }
        Ok(Self { pages, bounds })
    }

    /// Returns the number of turns, those of dead runs included.
    pub fn len(&self) -> usize {
        self.span(Section::Traits).len() / Traits::BYTES
    }

    pub(super) fn span(&self, section: Section) -> Range<usize> {
        self.bounds[section as usize]..self.bounds[section as usize + 1]
    }

    pub(super) fn read_all(&self, section: Section) -> Result<Vec<u8>> {
        self.pages.read(self.span(section))
    }

    pub(super) fn read(&self, section: Section, range: Range<usize>) -> Result<Vec<u8>> {
        let span = self.span(section);
        if range.start > range.end || range.end > span.len() {
            return Err(SegmentError::Damaged);
        }
        self.pages.read(span.start + range.start..span.start + range.end)
    }

    /// Returns the stretches in order. Their lengths add up to [`Self::len`].
    pub(super) fn stretches(&self) -> Result<Vec<Stretch>> {
        let bytes = self.read_all(Section::Stretches)?;
        let (mut reader, mut stretches, mut turns) = (Reader(&bytes), Vec::new(), 0_usize);
        while !reader.is_done() {
            let stretch = Stretch::read(&mut reader)?;
            turns = turns.saturating_add(stretch.len);
            stretches.push(stretch);
        }
        if turns == self.len() { Ok(stretches) } else { Err(SegmentError::Damaged) }
    }

    pub(super) fn rows(&self, turns: Range<usize>) -> Result<Vec<Row>> {
        let bytes = self.read(Section::Rows, turns.start * Row::BYTES..turns.end * Row::BYTES)?;
        let mut reader = Reader(&bytes);
        turns.map(|_| Row::read(&mut reader)).collect()
    }
}

impl fmt::Debug for Segment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Segment").field("len", &self.len()).finish_non_exhaustive()
    }
}
