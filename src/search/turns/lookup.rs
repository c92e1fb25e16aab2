//! Finds the live turns that hold a term, across all segments.

use std::ops::Range;

use super::Result;
use super::dictionary::Dictionary;
use super::encoding::{Posting, SPEAKER_MARK};
use super::timeline::Timeline;
use crate::search::spelling::{Family, Unknown};

/// Every list that this returns holds positions on the timeline, in order.
pub(super) struct Lookup<'a> {
    timeline: &'a Timeline<'a>,
    /// The parts that have live turns.
    parts: Vec<Part<'a>>,
}

struct Part<'a> {
    dictionary: Dictionary<'a>,
    pieces: &'a [usize],
}

impl<'a> Lookup<'a> {
    pub fn new(timeline: &'a Timeline<'a>) -> Result<Self> {
        let mut parts = Vec::new();
        for (part, pieces) in timeline.parts.iter().zip(&timeline.pieces_of_parts) {
            if !pieces.is_empty() {
                parts.push(Part { dictionary: Dictionary::open(part.segment)?, pieces });
            }
        }
        Ok(Self { timeline, parts })
    }

    pub fn holders(&self, term: &str) -> Result<Vec<Posting>> {
        let mut holders = Vec::new();
        for part in &self.parts {
            if let Some(list) = part.dictionary.find(term.as_bytes())? {
                self.add_live(part, list, &mut holders)?;
            }
        }
        // The stable sort merges the ascending runs that it finds.
        holders.sort();
        Ok(holders)
    }

    /// Returns the turns whose speaker has `term` in their name.
    pub fn spoken_by(&self, term: &str) -> Result<Vec<Posting>> {
        self.holders(&format!("{SPEAKER_MARK}{term}"))
    }

    /// Returns the holders of the terms that are most like an unknown word, and how alike they are.
    pub fn guess(&self, word: &Unknown<'_>) -> Result<(Vec<Posting>, f32)> {
        let first = word.initial().as_bytes();
        let last = [first, &[u8::MAX]].concat();
        let mut guesses = Vec::new();
        for part in &self.parts {
            part.dictionary.scan(first, &last, |term, list| {
                if word.may_resemble(term) {
                    guesses.extend(word.likeness(term).map(|likeness| (likeness, part, list)));
                }
            })?;
        }
        guesses.sort_by(|a, b| b.0.total_cmp(&a.0));
        for equals in guesses.chunk_by(|a, b| a.0 == b.0) {
            let mut holders = Vec::new();
            for (_, part, list) in equals {
                self.add_live(part, list.clone(), &mut holders)?;
            }
            holders.sort();
            holders.dedup_by_key(|posting| posting.turn());
            if !holders.is_empty() {
                return Ok((holders, equals[0].0));
            }
        }
        Ok((Vec::new(), 0.0))
    }

    /// Returns the holders of the other words of a family.
    pub fn relatives(&self, family: &Family<'_>) -> Result<Vec<Posting>> {
        let mut holders = Vec::new();
        let root = family.root();
        for part in &self.parts {
            let mut lists = Vec::new();
            part.dictionary.scan(root, &[root, &[u8::MAX]].concat(), |term, list| {
                if family.includes(term) {
                    lists.push(list);
                }
            })?;
            lists.into_iter().try_for_each(|list| self.add_live(part, list, &mut holders))?;
        }
        holders.sort();
        holders.dedup_by_key(|posting| posting.turn());
        Ok(holders)
    }

    fn add_live(&self, part: &Part<'_>, list: Range<usize>, live: &mut Vec<Posting>) -> Result<()> {
        let mut pieces = part.pieces.iter().map(|&index| &self.timeline.pieces[index]).peekable();
        part.dictionary.postings(list, |posting| {
            let number = posting.turn();
            while pieces.next_if(|piece| piece.numbers().end <= number).is_some() {}
            if let Some(piece) = pieces.peek().filter(|piece| piece.number <= number) {
                let position = piece.position + number - piece.number;
                live.push(Posting::new(position, posting.is_beside_code()));
            }
        })
    }
}
