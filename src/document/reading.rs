//! How a fact reads, which no edit may change by accident.

use super::Document;
use super::statement::Wording;

/// Each round repairs the first of each run of facts that read wrongly, and lead-ins nest four deep.
const ROUNDS: usize = 5;

/// A fact and what it stands under.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FactInContext<'a> {
    pub section: Option<&'a str>,
    /// How many lead-ins it has. With the order of the facts, that settles which they are.
    pub depth: usize,
    pub wording: &'a Wording,
}

impl Document {
    /// Returns how a block reads, if it is a fact.
    pub fn reading(&self, block: usize) -> Option<FactInContext<'_>> {
        let wording = &self.blocks[block].statement()?.wording;
        Some(FactInContext { section: self.section_of(block), depth: self.depth(block), wording })
    }

    pub(super) fn depth(&self, block: usize) -> usize {
        self.lead_ins(block).count()
    }

    /// Parses a new text for this file, and returns it if its facts read as `expected`. A fact that
    /// has come under a lead-in is first set apart from it, and one that has lost its own is moved
    /// up to it.
    pub fn respelled(&self, source: String, expected: &[FactInContext<'_>]) -> Option<Self> {
        let mut document = Self::parse_as(source, self.role);
        for _ in 0..ROUNDS {
            let facts: Vec<usize> = document.facts().map(|(at, _)| at).collect();
            if facts.len() != expected.len() {
                return None;
            }
            let (mut source, mut copied, mut is_above_right) = (String::new(), 0, true);
            for (at, expected) in facts.into_iter().zip(expected) {
                let depth = document.depth(at);
                if document.reading(at) != Some(FactInContext { depth, ..*expected }) {
                    return None;
                }
                if depth != expected.depth && is_above_right {
                    source.push_str(
                        &document.source[copied..document.blocks[at.checked_sub(1)?].span.end],
                    );
                    source.extend((depth > expected.depth).then(|| document.wall()));
                    copied = document.blocks[at].span.start;
                }
                is_above_right = depth == expected.depth;
            }
            if copied == 0 {
                return Some(document);
            }
            document = Self::parse_as(source + &document.source[copied..], self.role);
        }
        None
    }

    /// Returns a [`SEPARATOR`] with a blank line on either side.
    pub(super) fn wall(&self) -> String {
        let ending = self.ending();
        format!("{ending}{SEPARATOR}{ending}{ending}")
    }
}

/// An empty comment, which keeps two blocks apart where a blank line would not, and ends a list.
pub const SEPARATOR: &str = "<!-- -->";
