//! Works out what each turn, its neighbours and its sitting have of the query.

use std::ops::Range;

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

use super::Result;
use super::encoding::{Posting, Traits};
use super::lookup::Lookup;
use super::timeline::{REACH, Timeline};
use crate::search::query::{Clue, Query};
use crate::search::score::{rarity, saturate};
use crate::search::spelling::{self, Family};
use crate::text::terms::Kind;

/// Of a whole prompt, only this many of the most telling clues are followed.
const MAX_CLUES: usize = 32;

/// What a term counts for the turns around its own. An answer seldom repeats the question's words,
/// so they count more for the turns after than for those before.
const TWO_BEFORE: f32 = 0.1;
const ONE_BEFORE: f32 = 0.25;
const ONE_AFTER: f32 = 0.3;
const TWO_AFTER: f32 = 0.3;
/// In place of [`ONE_AFTER`], when the turn that holds the term is a question.
const ANSWER: f32 = 1.0;

/// How much more a term can count by being repeated around a turn, and in a sitting (BM25's `k1`).
const NEARBY_REPEATS: f32 = 0.5;
const SITTING_REPEATS: f32 = 1.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Marks(u8);

bitflags! {
    impl Marks: u8 {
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
        /// The turn is outside the times searched. It still counts for its neighbours.
        const LEFT_OUT = 1 << 6;
    }
}

/// A sum of clues' values in two bytes. Every turn has several, and touching their memory is most
/// of what a query costs.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Sum(u16);

impl Sum {
    /// This leaves room for [`MAX_CLUES`] of the greatest value.
    pub const STEPS: f32 = 1024.0;

    fn add(&mut self, value: f32) {
        self.0 = self.0.saturating_add((value * Self::STEPS + 0.5) as u16);
    }

    pub fn steps(self) -> u16 {
        self.0
    }

    pub fn get(self) -> f32 {
        f32::from(self.0) / Self::STEPS
    }
}

/// What one turn has of the query.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Match {
    /// The values of the clues that it holds.
    pub own: Sum,
    /// What its neighbours' clues add.
    pub nearby: Sum,
    /// The values of the clues that it is the first of its sitting to hold.
    pub first: Sum,
    /// The values of the clues of which it holds only a relative.
    pub relatives: Sum,
    /// How many clues it holds.
    pub clues: u8,
    pub marks: Marks,
}

pub(super) struct Evidence<'t> {
    /// By position.
    pub turns: &'t mut [Match],
    /// By position.
    pub traits: Vec<Traits>,
    /// The values of the clues in each sitting.
    pub sittings: Vec<f32>,
    /// Every mark that any turn has from the words of the query.
    pub marks: Marks,
    /// The sum of all clues' values, which a turn that held them all would have.
    pub total: f32,
    /// Whether the query names a speaker and no other subject.
    pub asks_only_speaker: bool,
}

/// A clue, and the turns that hold it.
struct Trail<'a> {
    clue: &'a Clue,
    holders: Vec<Posting>,
    value: f32,
}

impl<'t> Evidence<'t> {
    /// `turns` has a zeroed place for each position.
    pub fn gather(timeline: &Timeline<'_>, query: &Query, turns: &'t mut [Match]) -> Result<Self> {
        let lookup = Lookup::new(timeline)?;
        let mut evidence = Self {
            turns,
            sittings: vec![0.0; timeline.sittings.len()],
            traits: timeline.traits()?,
            marks: Marks::empty(),
            total: 0.0,
            asks_only_speaker: false,
        };
        let is_speaker = evidence.mark_speakers(&lookup, query)?;
        let mut trails = trails(&lookup, query, &is_speaker, timeline.turns)?;
        // A speaker's name in a text is mostly the other party's greeting.
        if !evidence.asks_only_speaker {
            let mut is_speaker = is_speaker.iter();
            trails.retain(|_| is_speaker.next() != Some(&true));
        }

        evidence.total = trails.iter().map(|trail| trail.value).sum();
        trails.sort_by(|a, b| {
            a.holders.is_empty().cmp(&b.holders.is_empty()).then(b.value.total_cmp(&a.value))
        });
        for trail in trails.iter().take(MAX_CLUES) {
            if let Some(family) = Family::of(trail.clue, query) {
                evidence.add_relatives(trail, lookup.relatives(&family)?, timeline.turns);
            }
            evidence.add_to_holders(trail);
            if !query.is_literal {
                evidence.add_to_neighbours(trail);
                evidence.add_to_sittings(trail, timeline);
            }
        }
        Ok(evidence)
    }

    /// Marks the turns whose time is not within `times`.
    pub fn leave_out_all_but(&mut self, times: Range<i64>, timeline: &Timeline<'_>) -> Result<()> {
        for piece in &timeline.pieces {
            let (earliest, latest) = (piece.stretch.earliest, piece.stretch.latest);
            let turns = self.turns[piece.positions()].iter_mut();
            if latest < times.start || earliest >= times.end {
                turns.for_each(|turn| turn.marks |= Marks::LEFT_OUT);
            } else if earliest < times.start || latest >= times.end {
                for (turn, row) in turns.zip(timeline.rows(piece, piece.positions())?) {
                    turn.marks.set(Marks::LEFT_OUT, !times.contains(&row.time));
                }
            }
        }
        Ok(())
    }

    /// Returns for each clue whether it names a speaker.
    fn mark_speakers(&mut self, lookup: &Lookup<'_>, query: &Query) -> Result<Vec<bool>> {
        let mut is_speaker = vec![false; query.clues.len()];
        let mut has_other_subject = false;
        for (clue, is_speaker) in query.clues.iter().zip(&mut is_speaker) {
            if clue.names_subject() {
                for posting in lookup.spoken_by(&clue.term)? {
                    self.turns[posting.turn()].marks |= Marks::SPEAKER;
                    self.marks |= Marks::SPEAKER;
                    *is_speaker = true;
                }
                has_other_subject |= !*is_speaker;
            }
        }
        self.asks_only_speaker = !has_other_subject && is_speaker.contains(&true);
        Ok(is_speaker)
    }

    fn add_to_holders(&mut self, Trail { clue, holders, value }: &Trail<'_>) {
        let mut marks = Marks::empty();
        marks.set(Marks::SUBJECT, clue.names_subject());
        marks.set(Marks::IDENTIFIER, clue.kind == Kind::Identifier && !clue.is_part);
        self.marks |= marks;
        for posting in holders {
            let turn = &mut self.turns[posting.turn()];
            turn.own.add(*value);
            turn.clues += 1;
            turn.marks |= marks;
            if posting.is_beside_code() && clue.kind == Kind::Word {
                turn.marks |= Marks::BESIDE_CODE;
            }
        }
    }

    fn add_to_neighbours(&mut self, Trail { clue, holders, value }: &Trail<'_>) {
        let spread = [TWO_BEFORE, ONE_BEFORE, 1.0, ONE_AFTER, TWO_AFTER];
        let marks = if clue.names_subject() { Marks::NEAR_SUBJECT } else { Marks::empty() };
        let alone = [ONE_AFTER, ANSWER].map(|next| {
            [(TWO_BEFORE, 0.0), (ONE_BEFORE, 0.0), (1.0, 1.0), (next, 0.0), (TWO_AFTER, 0.0)].map(
                |(count, own)| {
                    let mut share = Sum::default();
                    share.add(value * (saturate(count, NEARBY_REPEATS) - own));
                    share
                },
            )
        });
        let mut done = 0;
        for (index, posting) in holders.iter().enumerate() {
            // Earlier holders have dealt with every position that they reach.
            let end = posting.turn() + REACH + 1;
            // Most holders have no other in reach, and give their neighbours the same each time.
            if done + REACH <= posting.turn()
                && holders.get(index + 1).is_none_or(|next| next.turn() >= end + REACH)
            {
                let shares = &alone[usize::from(self.traits[posting.turn()].has(Traits::ASKS))];
                for (turn, share) in self.turns[posting.turn() - REACH..end].iter_mut().zip(shares)
                {
                    turn.nearby.0 = turn.nearby.0.saturating_add(share.0);
                    turn.marks |= marks;
                }
                done = end;
                continue;
            }
            for position in done.max(posting.turn() - REACH)..end {
                let (mut count, mut own) = (0.0, 0.0);
                for holder in holders[index..].iter().take_while(|h| h.turn() <= position + REACH) {
                    let is_answer = holder.turn() + 1 == position
                        && self.traits[holder.turn()].has(Traits::ASKS);
                    count +=
                        if is_answer { ANSWER } else { spread[position + REACH - holder.turn()] };
                    own += f32::from(holder.turn() == position);
                }
                let turn = &mut self.turns[position];
                turn.nearby.add(value * (saturate(count, NEARBY_REPEATS) - own));
                turn.marks |= marks;
            }
            done = end;
        }
    }

    fn add_relatives(&mut self, trail: &Trail<'_>, mut relatives: Vec<Posting>, turns: usize) {
        let holds =
            |turn| trail.holders.binary_search_by_key(&turn, |holder| holder.turn()).is_ok();
        relatives.retain(|relative| !holds(relative.turn()));
        let value = value(trail.clue, trail.holders.len() + relatives.len(), turns);
        for relative in relatives {
            self.turns[relative.turn()].relatives.add(value);
        }
    }

    fn add_to_sittings(&mut self, trail: &Trail<'_>, timeline: &Timeline<'_>) {
        let mut pieces = timeline.pieces.iter().peekable();
        let mut counts: Vec<(usize, f32)> = Vec::new();
        let mut last_with_code = None;
        for posting in &trail.holders {
            while pieces.next_if(|piece| piece.positions().end <= posting.turn()).is_some() {}
            let Some(piece) = pieces.peek() else { break };
            if trail.clue.kind == Kind::Word
                && self.traits[posting.turn()].has(Traits::HOLDS_CODE)
                && last_with_code.replace(piece.sitting) != Some(piece.sitting)
            {
                self.turns[posting.turn()].marks |= Marks::FIRST_CODE;
            }
            match counts.last_mut() {
                Some((sitting, count)) if *sitting == piece.sitting => *count += 1.0,
                _ => {
                    counts.push((piece.sitting, 1.0));
                    self.turns[posting.turn()].first.add(trail.value);
                }
            }
        }
        for (sitting, count) in counts {
            self.sittings[sitting] += trail.value * saturate(count, SITTING_REPEATS);
        }
    }
}

fn value(clue: &Clue, holders: usize, turns: usize) -> f32 {
    clue.weight() * rarity(holders, turns)
}

/// Returns a trail for each clue, in order.
fn trails<'a>(
    lookup: &Lookup<'_>,
    query: &'a Query,
    is_speaker: &[bool],
    turns: usize,
) -> Result<Vec<Trail<'a>>> {
    let trail = |clue: &'a Clue, holders: Vec<Posting>, likeness: f32| {
        let value = likeness * value(clue, holders.len(), turns);
        Trail { clue, holders, value }
    };
    let mut trails = Vec::with_capacity(query.clues.len());
    for clue in &query.clues {
        trails.push(trail(clue, lookup.holders(&clue.term)?, 1.0));
    }
    let is_known = |index: usize| is_speaker[index] || !trails[index].holders.is_empty();
    for (index, word) in spelling::unknown_words(query, is_known) {
        let (holders, likeness) = lookup.guess(&word)?;
        trails[index] = trail(&query.clues[index], holders, likeness);
    }
    Ok(trails)
}
