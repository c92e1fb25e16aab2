//! Sums up the evidence for a few turns at a time.
//!
//! A sum for every turn at once would be gone through many times, and fits in no processor's cache.

use std::ops::Range;

use super::encoding::{Posting, Traits};
use super::evidence::{Evidence, Marks, Sum, TermTurns};
use super::timeline::{REACH, SPAN};
use crate::search::score::saturate;
use crate::text::terms::Kind;

/// What a term counts for the turns around its own. An answer seldom repeats the question's words,
/// so they count more for the turns after than for those before.
const TWO_BEFORE: f32 = 0.1;
const ONE_BEFORE: f32 = 0.25;
const ONE_AFTER: f32 = 0.3;
const TWO_AFTER: f32 = 0.3;
/// In place of [`ONE_AFTER`], when the turn that holds the term is a question.
const ANSWER: f32 = 1.0;
/// How much more a term can count by being repeated around a turn (BM25's `k1`).
const NEARBY_REPEATS: f32 = 0.5;

/// The ways in which a turn can stand to a holder of a term. A *pattern* has a bit for each.
const STANCES: [f32; 6] = [TWO_AFTER, ANSWER, ONE_AFTER, 1.0, ONE_BEFORE, TWO_BEFORE];
const HOLDS: usize = 1 << 3;
/// The bits that a holder gives the turns in its reach, in their order: a statement's, a question's,
/// and a long turn's, which holds too many words for them to say much of its neighbours.
const PATTERNS: [[u8; 2 * REACH + 1]; 3] =
    [[32, 16, 8, 4, 1], [32, 16, 8, 2, 1], [0, 32, 8, 32, 0]];

/// Holders within reach of a span reach as far again beyond it.
const MARGIN: usize = 2 * REACH;
const ROOM: usize = SPAN + 2 * MARGIN;

/// What one turn has of the query.
#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub position: usize,
    /// The values of the query terms that it holds.
    pub own: Sum,
    /// What its neighbours' query terms add.
    pub nearby: Sum,
    /// The values of the query terms that it is the first of its sitting to hold.
    pub first: Sum,
    /// The values of the query terms of which it holds only a relative.
    pub relatives: Sum,
    /// How many query terms it holds.
    pub query_terms: u8,
    pub marks: Marks,
    /// The `own` of the turn before, if that holds a subject of the query.
    pub subject_before: Sum,
}

/// The fields of [`Match`] for a span and its margins, each in an array, which makes for quick
/// sweeps.
struct Sums {
    own: [Sum; ROOM],
    nearby: [Sum; ROOM],
    first: [Sum; ROOM],
    relatives: [Sum; ROOM],
    query_terms: [u8; ROOM],
    marks: [Marks; ROOM],
}

impl Sums {
    const NONE: Self = Self {
        own: [Sum(0); ROOM],
        nearby: [Sum(0); ROOM],
        first: [Sum(0); ROOM],
        relatives: [Sum(0); ROOM],
        query_terms: [0; ROOM],
        marks: [Marks::empty(); ROOM],
    };
}

/// The rest of a list of postings.
struct Cursor<'e>(&'e [Posting]);

impl<'e> Cursor<'e> {
    /// Drops what comes before `positions`, and returns what is within them.
    fn within(&mut self, positions: &Range<usize>) -> &'e [Posting] {
        let before = |list: &[Posting], end| list.iter().take_while(|at| at.turn() < end).count();
        self.0 = &self.0[before(self.0, positions.start)..];
        &self.0[..before(self.0, positions.end)]
    }
}

/// A query term's turns, and how far they have been read.
struct TermCursor<'e> {
    term_turns: &'e TermTurns<'e>,
    /// What the query term adds to a turn's `nearby`, by pattern.
    shares: [Sum; 1 << STANCES.len()],
    holders: Cursor<'e>,
    relatives: Cursor<'e>,
    firsts: Cursor<'e>,
    first_codes: Cursor<'e>,
}

impl<'e> TermCursor<'e> {
    fn new(term_turns: &'e TermTurns<'e>) -> Self {
        let share = |pattern: usize| {
            let stances = STANCES.iter().enumerate().filter(|(bit, _)| pattern >> bit & 1 == 1);
            let count = stances.map(|(_, count)| count).sum();
            let own = f32::from(pattern & HOLDS != 0);
            Sum::of(term_turns.value * (saturate(count, NEARBY_REPEATS) - own))
        };
        Self {
            term_turns,
            shares: std::array::from_fn(share),
            holders: Cursor(&term_turns.holders),
            relatives: Cursor(&term_turns.relatives),
            firsts: Cursor(&term_turns.firsts),
            first_codes: Cursor(&term_turns.first_codes),
        }
    }
}

/// What the turns of one span have of the query. It moves along the timeline, and only forward.
pub(super) struct Window<'e> {
    evidence: &'e Evidence<'e>,
    term_cursors: Vec<TermCursor<'e>>,
    spoken: Cursor<'e>,
    span: Range<usize>,
    sums: Sums,
}

impl<'e> Window<'e> {
    pub fn new(evidence: &'e Evidence<'e>) -> Self {
        let term_cursors = evidence.turns_by_term.iter().map(TermCursor::new).collect();
        Self {
            evidence,
            term_cursors,
            spoken: Cursor(&evidence.spoken),
            span: 0..0,
            sums: Sums::NONE,
        }
    }

    pub fn move_to(&mut self, span: Range<usize>) {
        let Self { evidence, sums, .. } = self;
        *sums = Sums::NONE;
        let index = |posting: &Posting| posting.turn() + MARGIN - span.start;
        let in_reach = span.start - REACH..span.end + REACH;
        let mut patterns = [0_u8; ROOM];
        for term_cursor in &mut self.term_cursors {
            let TermTurns { query_term, value, relative_value, .. } = *term_cursor.term_turns;
            let (value, relative_value) = (Sum::of(value), Sum::of(relative_value));
            let (marks, holders) =
                (term_cursor.term_turns.marks(), term_cursor.holders.within(&in_reach));
            for holder in holders {
                let at = index(holder);
                let is_beside_code = holder.is_beside_code() & (query_term.kind == Kind::Word);
                sums.own[at].add(value);
                sums.query_terms[at] += 1;
                sums.marks[at] |= if is_beside_code { marks | Marks::BESIDE_CODE } else { marks };
            }
            if evidence.has_neighbours {
                let reach = |holder: &Posting| index(holder) - REACH..index(holder) + REACH + 1;
                let near =
                    if query_term.names_subject() { Marks::NEAR_SUBJECT } else { Marks::empty() };
                for holder in holders {
                    let traits = evidence.traits[holder.turn()];
                    let bits = PATTERNS
                        [if traits.is_long() { 2 } else { traits.has(Traits::ASKS).into() }];
                    patterns[reach(holder)].iter_mut().zip(bits).for_each(|(all, bit)| *all |= bit);
                }
                // A pattern is used up, so a turn in reach of two holders gets its share once.
                for at in holders.iter().flat_map(reach) {
                    let pattern = usize::from(std::mem::take(&mut patterns[at]));
                    sums.nearby[at].add(term_cursor.shares[pattern]);
                    sums.marks[at] |= near;
                }
            }
            for relative in term_cursor.relatives.within(&span) {
                sums.relatives[index(relative)].add(relative_value);
            }
            for first in term_cursor.firsts.within(&span) {
                sums.first[index(first)].add(value);
            }
            for first in term_cursor.first_codes.within(&span) {
                sums.marks[index(first)] |= Marks::FIRST_CODE;
            }
        }
        for turn in self.spoken.within(&span) {
            sums.marks[index(turn)] |= Marks::SPEAKER;
        }
        self.span = span;
    }

    /// Returns the turns of the span.
    #[inline]
    pub fn turns(&self) -> impl Iterator<Item = Match> {
        let (sums, start) = (&self.sums, self.span.start);
        (MARGIN..MARGIN + self.span.len().min(SPAN)).map(move |at| Match {
            position: start + at - MARGIN,
            own: sums.own[at],
            nearby: sums.nearby[at],
            first: sums.first[at],
            relatives: sums.relatives[at],
            query_terms: sums.query_terms[at],
            marks: sums.marks[at],
            subject_before: if sums.marks[at - 1].contains(Marks::SUBJECT) {
                sums.own[at - 1]
            } else {
                Sum(0)
            },
        })
    }
}
