//! A segment's terms in sorted order, each with the list of the turns that hold it.
//!
//! ```text
//! guide    = (first_term  block_start)*                      one entry for each block
//! terms    = block*
//! block    = postings_start  (term  postings_length)*
//! postings = posting*                                        each term's list, in turn order
//! ```
//!
//! With the guide in memory, a term costs two small reads: its block and its list.

use std::ops::Range;

use super::Result;
use super::encoding::{Posting, Reader, put_number, put_text};
use super::segment::{Section, Segment};

const TERMS_PER_BLOCK: usize = 128;

/// Returns the guide, terms and postings sections for terms in sorted order and their lists.
pub(super) fn write(sorted: &[(&str, &[u8])]) -> [Vec<u8>; 3] {
    let [mut guide, mut terms, mut postings] = [const { Vec::new() }; 3];
    for block in sorted.chunks(TERMS_PER_BLOCK) {
        put_text(&mut guide, block[0].0.as_bytes());
        put_number(&mut guide, terms.len());
        put_number(&mut terms, postings.len());
        for (term, list) in block {
            put_text(&mut terms, term.as_bytes());
            put_number(&mut terms, list.len());
            postings.extend_from_slice(list);
        }
    }
    [guide, terms, postings]
}

pub(super) struct Dictionary<'a> {
    segment: &'a Segment,
    guide: Vec<u8>,
    /// For each block, where its first term is in `guide` and where it starts in the terms.
    blocks: Vec<(Range<usize>, usize)>,
}

impl<'a> Dictionary<'a> {
    pub fn open(segment: &'a Segment) -> Result<Self> {
        let guide = segment.read_all(Section::Guide)?;
        let (mut reader, mut blocks) = (Reader(&guide), Vec::new());
        while !reader.is_done() {
            let length = reader.text()?.len();
            let end = guide.len() - reader.0.len();
            blocks.push((end - length..end, reader.number()?));
        }
        Ok(Self { segment, guide, blocks })
    }

    /// Returns where the postings of `term` are.
    pub fn find(&self, term: &[u8]) -> Result<Option<Range<usize>>> {
        let mut found = None;
        self.scan(term, term, |_, list| found = Some(list))?;
        Ok(found)
    }

    /// Calls `visit` with each term from `first` to `last`, and where its postings are.
    pub fn scan(
        &self,
        first: &[u8],
        last: &[u8],
        mut visit: impl FnMut(&[u8], Range<usize>),
    ) -> Result<()> {
        let blocks_up_to = |term: &[u8]| {
            self.blocks.partition_point(|(text, _)| self.guide[text.clone()] <= *term)
        };
        let end_of_terms = self.segment.span(Section::Terms).len();
        let start = |block: usize| self.blocks.get(block).map_or(end_of_terms, |(_, start)| *start);
        for block in blocks_up_to(first).saturating_sub(1)..blocks_up_to(last) {
            let bytes = self.segment.read(Section::Terms, start(block)..start(block + 1))?;
            let mut reader = Reader(&bytes);
            let mut offset = reader.number()?;
            while !reader.is_done() {
                let term = reader.text()?;
                let list = offset..offset.saturating_add(reader.number()?);
                offset = list.end;
                if term > last {
                    break;
                }
                if term >= first {
                    visit(term, list);
                }
            }
        }
        Ok(())
    }

    /// Calls `visit` with each posting of a list, in the order of their turns.
    pub fn postings(&self, list: Range<usize>, mut visit: impl FnMut(Posting)) -> Result<()> {
        let bytes = self.segment.read(Section::Postings, list)?;
        let (mut reader, mut turn) = (Reader(&bytes), 0_usize);
        while !reader.is_done() {
            let step = Posting(reader.number()?);
            turn = turn.wrapping_add(step.turn());
            visit(Posting::new(turn, step.is_beside_code()));
        }
        Ok(())
    }
}
