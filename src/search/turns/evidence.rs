//! Finds the turns that hold each query term of the query, and what each sitting has of it.

use std::ops::Range;

use bitflags::bitflags;

use super::Result;
use super::encoding::{Posting, Traits};
use super::lookup::Lookup;
use super::timeline::Timeline;
use crate::search::query::{Query, QueryTerm};
use crate::search::score::{rarity, saturate};
use crate::search::spelling::{self, Family};
use crate::text::terms::Kind;

/// Of a whole prompt, only this many of the most telling query terms are followed.
const MAX_QUERY_TERMS: usize = 32;
/// How much more a term can count by being repeated in a sitting (BM25's `k1`).
const SITTING_REPEATS: f32 = 1.0;

pub(super) struct Evidence<'q> {
    /// The query terms that are followed.
    pub turns_by_term: Vec<TermTurns<'q>>,
    /// The turns whose speaker the query names.
    pub spoken: Vec<Posting>,
    /// By position.
    pub traits: Vec<Traits>,
    /// The values of the query terms in each sitting.
    pub sittings: Vec<f32>,
    /// The sum of all query terms' values, which a turn that held them all would have.
    pub total: f32,
    /// Whether the query names a speaker and no other subject.
    pub asks_only_speaker: bool,
    /// Whether a query term also counts for the turns around its holder.
    pub has_neighbours: bool,
    /// By position; empty if no turn is left out.
    left_out: Vec<bool>,
}

/// A query term, and the turns that have to do with it. Each list is in order.
pub(super) struct TermTurns<'q> {
    pub query_term: &'q QueryTerm,
    pub value: f32,
    pub holders: Vec<Posting>,
    /// The first holder in each sitting.
    pub firsts: Vec<Posting>,
    /// The first holder in each sitting that holds a code too.
    pub first_codes: Vec<Posting>,
    /// The turns that hold only a relative of the query term, and what that is worth.
    pub relatives: Vec<Posting>,
    pub relative_value: f32,
}

impl<'q> Evidence<'q> {
    pub fn gather(timeline: &Timeline<'_>, query: &'q Query) -> Result<Self> {
        let lookup = Lookup::new(timeline)?;
        let mut evidence = Self {
            turns_by_term: Vec::new(),
            spoken: Vec::new(),
            traits: timeline.traits()?,
            sittings: vec![0.0; timeline.sittings.len()],
            total: 0.0,
            asks_only_speaker: false,
            has_neighbours: !query.is_literal,
            left_out: Vec::new(),
        };
        let is_speaker = evidence.find_speakers(&lookup, query)?;
        let mut turns_by_term = turns_by_term(&lookup, query, &is_speaker, timeline.turns)?;
        // A speaker's name in a text is mostly the other party's greeting.
        if !evidence.asks_only_speaker {
            let mut is_speaker = is_speaker.iter();
            turns_by_term.retain(|_| is_speaker.next() != Some(&true));
        }

        evidence.total = turns_by_term.iter().map(|term_turns| term_turns.value).sum();
        turns_by_term.sort_by(|a, b| {
            a.holders.is_empty().cmp(&b.holders.is_empty()).then(b.value.total_cmp(&a.value))
        });
        turns_by_term.truncate(MAX_QUERY_TERMS);
        for term_turns in &mut turns_by_term {
            if let Some(family) = Family::of(term_turns.query_term, query) {
                term_turns.set_relatives(lookup.relatives(&family)?, timeline.turns);
            }
            if !query.is_literal {
                evidence.add_to_sittings(term_turns, timeline);
            }
        }
        Ok(Self { turns_by_term, ..evidence })
    }

    /// Leaves out the turns whose time is not within `times`. They still count for their neighbours.
    pub fn leave_out_all_but(&mut self, times: Range<i64>, timeline: &Timeline<'_>) -> Result<()> {
        for piece in &timeline.pieces {
            let (earliest, latest) = (piece.stretch.earliest, piece.stretch.latest);
            if times.contains(&earliest) && times.contains(&latest) {
                continue;
            }
            self.left_out.resize(timeline.len, false);
            let turns = &mut self.left_out[piece.positions()];
            if latest < times.start || earliest >= times.end {
                turns.fill(true);
                continue;
            }
            for (turn, row) in turns.iter_mut().zip(timeline.rows(piece, piece.positions())?) {
                *turn = !times.contains(&row.time);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn is_left_out(&self, position: usize) -> bool {
        self.left_out.get(position).is_some_and(|is_left_out| *is_left_out)
    }

    pub fn leaves_out_any(&self, positions: Range<usize>) -> bool {
        self.left_out.get(positions).is_some_and(|turns| turns.contains(&true))
    }

    /// Returns for each query term whether it names a speaker.
    fn find_speakers(&mut self, lookup: &Lookup<'_>, query: &Query) -> Result<Vec<bool>> {
        let mut is_speaker = vec![false; query.query_terms.len()];
        let mut has_other_subject = false;
        for (query_term, is_speaker) in query.query_terms.iter().zip(&mut is_speaker) {
            if query_term.names_subject() {
                let spoken = lookup.spoken_by(&query_term.term)?;
                *is_speaker = !spoken.is_empty();
                has_other_subject |= !*is_speaker;
                self.spoken.extend(spoken);
            }
        }
        self.spoken.sort();
        self.asks_only_speaker = !has_other_subject && is_speaker.contains(&true);
        Ok(is_speaker)
    }

    fn add_to_sittings(&mut self, term_turns: &mut TermTurns<'_>, timeline: &Timeline<'_>) {
        let mut pieces = timeline.pieces.iter().peekable();
        let mut counts: Vec<(usize, f32)> = Vec::new();
        let mut last_with_code = None;
        for posting in &term_turns.holders {
            while pieces.next_if(|piece| piece.positions().end <= posting.turn()).is_some() {}
            let Some(piece) = pieces.peek() else { break };
            if term_turns.query_term.kind == Kind::Word
                && last_with_code != Some(piece.sitting)
                && self.traits[posting.turn()].has(Traits::HOLDS_CODE)
            {
                last_with_code = Some(piece.sitting);
                term_turns.first_codes.push(*posting);
            }
            match counts.last_mut() {
                Some((sitting, count)) if *sitting == piece.sitting => *count += 1.0,
                _ => {
                    counts.push((piece.sitting, 1.0));
                    term_turns.firsts.push(*posting);
                }
            }
        }
        for (sitting, count) in counts {
            self.sittings[sitting] += term_turns.value * saturate(count, SITTING_REPEATS);
        }
    }
}

impl<'q> TermTurns<'q> {
    fn new(query_term: &'q QueryTerm, holders: Vec<Posting>, value: f32) -> Self {
        let [firsts, first_codes, relatives] = Default::default();
        Self { query_term, value, holders, firsts, first_codes, relatives, relative_value: 0.0 }
    }

    /// Returns the marks that every holder gets.
    pub fn marks(&self) -> Marks {
        let mut marks = Marks::empty();
        marks.set(Marks::SUBJECT, self.query_term.names_subject());
        marks.set(
            Marks::IDENTIFIER,
            self.query_term.kind == Kind::Identifier && !self.query_term.is_part,
        );
        marks
    }

    fn set_relatives(&mut self, mut relatives: Vec<Posting>, turns: usize) {
        let holds = |turn| self.holders.binary_search_by_key(&turn, |holder| holder.turn()).is_ok();
        relatives.retain(|relative| !holds(relative.turn()));
        self.relative_value = value(self.query_term, self.holders.len() + relatives.len(), turns);
        self.relatives = relatives;
    }
}

/// Returns at least one step of a [`Sum`], or a word that nearly every turn holds would find none.
fn value(query_term: &QueryTerm, holders: usize, turns: usize) -> f32 {
    (query_term.weight() * rarity(holders, turns)).max(1.0 / Sum::STEPS)
}

/// Returns the turns of each query term, in order.
fn turns_by_term<'a>(
    lookup: &Lookup<'_>,
    query: &'a Query,
    is_speaker: &[bool],
    turns: usize,
) -> Result<Vec<TermTurns<'a>>> {
    let term_turns = |query_term: &'a QueryTerm, holders: Vec<Posting>, likeness: f32| {
        let value = likeness * value(query_term, holders.len(), turns);
        TermTurns::new(query_term, holders, value)
    };
    let mut turns_by_term = Vec::with_capacity(query.query_terms.len());
    for query_term in &query.query_terms {
        turns_by_term.push(term_turns(query_term, lookup.holders(&query_term.term)?, 1.0));
    }
    let is_known = |index: usize| is_speaker[index] || !turns_by_term[index].holders.is_empty();
    for (index, word) in spelling::unknown_words(query, is_known) {
        let (holders, likeness) = lookup.guess(&word)?;
        turns_by_term[index] = term_turns(&query.query_terms[index], holders, likeness);
    }
    Ok(turns_by_term)
}

/// A sum of query terms' values, in whole steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum(pub u16);

impl Sum {
    /// This leaves room for as many query terms as are followed, each of the greatest value.
    pub const STEPS: f32 = 1024.0;

    pub(crate) fn of(value: f32) -> Self {
        Self((value * Self::STEPS + 0.5) as u16)
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }

    pub fn get(self) -> f32 {
        f32::from(self.0) / Self::STEPS
    }
}

bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Marks: u8 {
        /// The turn holds a word that names a subject of the query.
        const SUBJECT = 1;
        /// A neighbour does.
        const NEAR_SUBJECT = 1 << 1;
        /// The turn holds a whole identifier of the query.
        const IDENTIFIER = 1 << 2;
        /// The turn holds a subject of the query beside a code.
        const BESIDE_CODE = 1 << 3;
        /// The query names the turn's speaker.
        const SPEAKER = 1 << 4;
        /// The turn is the first of its sitting to hold both a code and a subject of the query.
        const FIRST_CODE = 1 << 5;
    }
}
