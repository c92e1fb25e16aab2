//! Lays the live turns of all segments end to end, conversation by conversation.
//!
//! A turn's place on this line is its *position*. Within a conversation, the line is the same
//! however the turns are stored.

use std::ops::Range;

use foldhash::HashMap;

use super::encoding::{Row, Stretch, Traits, day_of};
use super::segment::Section;
use super::{IndexPart, Result, RunPlace, TurnPlace};

/// How far a turn's words count for its neighbours. As many positions stay empty on both sides of
/// every conversation.
pub(super) const REACH: usize = 2;
/// The most turns in a *span*: a part of a piece, whose turns are scored together.
pub(super) const SPAN: usize = 256;

/// A live stretch.
pub(super) struct Piece {
    pub stretch: Stretch,
    /// Where its first turn is in the index.
    pub first: TurnPlace,
    /// The number of its first turn in its segment.
    pub number: usize,
    /// The position of its first turn.
    pub position: usize,
    /// The number of its sitting: consecutive turns of one conversation on one UTC day.
    pub sitting: usize,
    pub run: RunPlace,
}

impl Piece {
    pub fn positions(&self) -> Range<usize> {
        self.position..self.position + self.stretch.len
    }

    pub fn numbers(&self) -> Range<usize> {
        self.number..self.number + self.stretch.len
    }

    pub fn day(&self) -> i64 {
        day_of(self.stretch.earliest)
    }

    pub fn place(&self, position: usize) -> TurnPlace {
        TurnPlace { turn: self.first.turn + position - self.position, ..self.first }
    }
}

pub(super) struct Timeline<'a> {
    pub parts: &'a [IndexPart<'a>],
    /// In the order of their positions.
    pub pieces: Vec<Piece>,
    /// For each part, which of `pieces` it holds, in the order of their numbers.
    pub pieces_of_parts: Vec<Vec<usize>>,
    /// The number of positions, empty ones included.
    pub len: usize,
    pub turns: usize,
    /// The position at which each sitting starts.
    pub sittings: Vec<usize>,
}

impl<'a> Timeline<'a> {
    pub fn new(parts: &'a [IndexPart<'a>], conversation: Option<u64>) -> Result<Self> {
        let mut pieces = live_pieces(parts, conversation)?;
        // With conversations in the order in which they are stored, postings need little sorting.
        let mut ranks: HashMap<u64, usize> = HashMap::default();
        pieces.sort_by_cached_key(|piece| {
            let next = ranks.len();
            (*ranks.entry(piece.run.conversation).or_insert(next), piece.run.order)
        });

        let mut pieces_of_parts = vec![Vec::new(); parts.len()];
        let (mut len, mut turns, mut sittings) = (0, 0, Vec::new());
        let mut previous = None;
        for (index, piece) in pieces.iter_mut().enumerate() {
            let sitting = (piece.run.conversation, piece.day());
            if previous.is_none_or(|(conversation, _)| conversation != sitting.0) {
                len += REACH;
            }
            if previous.replace(sitting) != Some(sitting) {
                sittings.push(len);
            }
            (piece.position, piece.sitting) = (len, sittings.len() - 1);
            len += piece.stretch.len;
            turns += piece.stretch.len;
            pieces_of_parts[piece.first.part].push(index);
        }
        for indexes in &mut pieces_of_parts {
            indexes.sort_by_key(|&index| pieces[index].number);
        }
        Ok(Self { parts, pieces, pieces_of_parts, len: len + REACH, turns, sittings })
    }

    /// Returns every span, in order.
    pub fn spans(&self) -> impl Iterator<Item = (&Piece, Range<usize>)> {
        self.pieces.iter().flat_map(|piece| {
            let end = piece.positions().end;
            piece.positions().step_by(SPAN).map(move |start| (piece, start..end.min(start + SPAN)))
        })
    }

    /// Returns the piece that holds a turn's position.
    pub fn piece_at(&self, position: usize) -> &Piece {
        &self.pieces[self.pieces.partition_point(|piece| piece.position <= position) - 1]
    }

    /// Returns the rows of some positions within `piece`.
    pub fn rows(&self, piece: &Piece, positions: Range<usize>) -> Result<Vec<Row>> {
        let first = piece.number + positions.start - piece.position;
        self.parts[piece.first.part].segment.rows(first..first + positions.len())
    }

    /// Returns the traits of the turn at each position.
    pub fn traits(&self) -> Result<Vec<Traits>> {
        let mut traits = vec![Traits::default(); self.len];
        for (part, indexes) in self.parts.iter().zip(&self.pieces_of_parts) {
            let (Some(&first), Some(&last)) = (indexes.first(), indexes.last()) else { continue };
            let start = self.pieces[first].number;
            let end = self.pieces[last].numbers().end;
            let bytes =
                part.segment.read(Section::Traits, start * Traits::BYTES..end * Traits::BYTES)?;
            for piece in indexes.iter().map(|&index| &self.pieces[index]) {
                let stored = &bytes.as_chunks().0[piece.number - start..];
                for (traits, &bytes) in traits[piece.positions()].iter_mut().zip(stored) {
                    *traits = Traits(u16::from_le_bytes(bytes));
                }
            }
        }
        Ok(traits)
    }
}

fn live_pieces(parts: &[IndexPart<'_>], conversation: Option<u64>) -> Result<Vec<Piece>> {
    let is_wanted = |run: &RunPlace| conversation.is_none_or(|wanted| wanted == run.conversation);
    let mut pieces = Vec::new();
    for (part, IndexPart { segment, runs }) in parts.iter().enumerate() {
        if !runs.iter().flatten().any(is_wanted) {
            continue;
        }
        let (mut number, mut first) = (0, TurnPlace { part, run: 0, turn: 0 });
        for stretch in segment.stretches()? {
            if stretch.run != first.run {
                first = TurnPlace { part, run: stretch.run, turn: 0 };
            }
            if let Some(run) = runs.get(stretch.run).copied().flatten().filter(is_wanted) {
                pieces.push(Piece { stretch, first, number, position: 0, sitting: 0, run });
            }
            number += stretch.len;
            first.turn += stretch.len;
        }
    }
    Ok(pieces)
}
