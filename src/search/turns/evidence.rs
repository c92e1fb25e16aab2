//! Finds the turns that hold each clue of the query, and what each sitting has of it.

use std::ops::Range;

use super::Result;
use super::encoding::{Posting, Traits};
use super::lookup::Lookup;
use super::timeline::Timeline;
use super::window::{Marks, Sum};
use crate::search::query::{Clue, Query};
use crate::search::score::{rarity, saturate};
use crate::search::spelling::{self, Family};
use crate::text::terms::Kind;

/// Of a whole prompt, only this many of the most telling clues are followed.
const MAX_CLUES: usize = 32;
/// How much more a term can count by being repeated in a sitting (BM25's `k1`).
const SITTING_REPEATS: f32 = 1.0;

pub(super) struct Evidence<'q> {
    /// The clues that are followed.
    pub trails: Vec<Trail<'q>>,
    /// The turns whose speaker the query names.
    pub spoken: Vec<Posting>,
    /// By position.
    pub traits: Vec<Traits>,
    /// The values of the clues in each sitting.
    pub sittings: Vec<f32>,
    /// The sum of all clues' values, which a turn that held them all would have.
    pub total: f32,
    /// Whether the query names a speaker and no other subject.
    pub asks_only_speaker: bool,
    /// Whether a clue also counts for the turns around its holder.
    pub has_neighbours: bool,
    /// By position; empty if no turn is left out.
    left_out: Vec<bool>,
}

/// A clue, and the turns that have to do with it. Each list is in order.
pub(super) struct Trail<'q> {
    pub clue: &'q Clue,
    pub value: f32,
    pub holders: Vec<Posting>,
    /// The first holder in each sitting.
    pub firsts: Vec<Posting>,
    /// The first holder in each sitting that holds a code too.
    pub first_codes: Vec<Posting>,
    /// The turns that hold only a relative of the clue, and what that is worth.
    pub relatives: Vec<Posting>,
    pub relative_value: f32,
}

impl<'q> Evidence<'q> {
    pub fn gather(timeline: &Timeline<'_>, query: &'q Query) -> Result<Self> {
        let lookup = Lookup::new(timeline)?;
        let mut evidence = Self {
            trails: Vec::new(),
            spoken: Vec::new(),
            traits: timeline.traits()?,
            sittings: vec![0.0; timeline.sittings.len()],
            total: 0.0,
            asks_only_speaker: false,
            has_neighbours: !query.is_literal,
            left_out: Vec::new(),
        };
        let is_speaker = evidence.find_speakers(&lookup, query)?;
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
        trails.truncate(MAX_CLUES);
        for trail in &mut trails {
            if let Some(family) = Family::of(trail.clue, query) {
                trail.set_relatives(lookup.relatives(&family)?, timeline.turns);
            }
            if !query.is_literal {
                evidence.add_to_sittings(trail, timeline);
            }
        }
        Ok(Self { trails, ..evidence })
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

    /// Returns for each clue whether it names a speaker.
    fn find_speakers(&mut self, lookup: &Lookup<'_>, query: &Query) -> Result<Vec<bool>> {
        let mut is_speaker = vec![false; query.clues.len()];
        let mut has_other_subject = false;
        for (clue, is_speaker) in query.clues.iter().zip(&mut is_speaker) {
            if clue.names_subject() {
                let spoken = lookup.spoken_by(&clue.term)?;
                *is_speaker = !spoken.is_empty();
                has_other_subject |= !*is_speaker;
                self.spoken.extend(spoken);
            }
        }
        self.spoken.sort();
        self.asks_only_speaker = !has_other_subject && is_speaker.contains(&true);
        Ok(is_speaker)
    }

    fn add_to_sittings(&mut self, trail: &mut Trail<'_>, timeline: &Timeline<'_>) {
        let mut pieces = timeline.pieces.iter().peekable();
        let mut counts: Vec<(usize, f32)> = Vec::new();
        let mut last_with_code = None;
        for posting in &trail.holders {
            while pieces.next_if(|piece| piece.positions().end <= posting.turn()).is_some() {}
            let Some(piece) = pieces.peek() else { break };
            if trail.clue.kind == Kind::Word
                && last_with_code != Some(piece.sitting)
                && self.traits[posting.turn()].has(Traits::HOLDS_CODE)
            {
                last_with_code = Some(piece.sitting);
                trail.first_codes.push(*posting);
            }
            match counts.last_mut() {
                Some((sitting, count)) if *sitting == piece.sitting => *count += 1.0,
                _ => {
                    counts.push((piece.sitting, 1.0));
                    trail.firsts.push(*posting);
                }
            }
        }
        for (sitting, count) in counts {
            self.sittings[sitting] += trail.value * saturate(count, SITTING_REPEATS);
        }
    }
}

impl<'q> Trail<'q> {
    fn new(clue: &'q Clue, holders: Vec<Posting>, value: f32) -> Self {
        let [firsts, first_codes, relatives] = Default::default();
        Self { clue, value, holders, firsts, first_codes, relatives, relative_value: 0.0 }
    }

    /// Returns the marks that every holder gets.
    pub fn marks(&self) -> Marks {
        let mut marks = Marks::empty();
        marks.set(Marks::SUBJECT, self.clue.names_subject());
        marks.set(Marks::IDENTIFIER, self.clue.kind == Kind::Identifier && !self.clue.is_part);
        marks
    }

    fn set_relatives(&mut self, mut relatives: Vec<Posting>, turns: usize) {
        let holds = |turn| self.holders.binary_search_by_key(&turn, |holder| holder.turn()).is_ok();
        relatives.retain(|relative| !holds(relative.turn()));
        self.relative_value = value(self.clue, self.holders.len() + relatives.len(), turns);
        self.relatives = relatives;
    }
}

/// Returns at least one step of a [`Sum`], or a word that nearly every turn holds would find none.
fn value(clue: &Clue, holders: usize, turns: usize) -> f32 {
    (clue.weight() * rarity(holders, turns)).max(1.0 / Sum::STEPS)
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
        Trail::new(clue, holders, value)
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
