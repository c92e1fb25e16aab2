//! Ranks facts and transcript turns against a query, by their words and, given cosines, by meaning.
//!
//! Both rankers read the query alike (`query`), forgive the same typos (`spelling`) and add up
//! named [`Signal`]s to a score. Facts are few and change in place, so each file's facts form a
//! [`TermTable`] that is scanned. Turns are many and only added, so they go into the inverted index
//! of a [`Segment`]. Nothing here touches a file or the clock.
//!
//! `docs/internals/ranking.md` gives the reasons for the signals and their weights.

mod facts;
mod meaning;
mod query;
pub mod score;
mod spelling;
mod turns;

pub use self::facts::term_table::fact_to_embed;
pub use self::facts::{
    FactToIndex, FileLabels, Hit, Neighbours, Place, Request, TermTable, Traits, put_ahead,
    query_to_embed, rank, rank_with_meaning, traits_of,
};
pub use self::meaning::turn_to_embed;
pub use self::score::Signal;
pub use self::turns::{
    IndexPart, ReadAt, RunPlace, Segment, SegmentBuilder, SegmentError, Turn, TurnHit, TurnPlace,
    TurnRequest, rank_turns, rank_turns_with_meaning, turn_query_to_embed,
};
