//! Search over transcript turns.
//!
//! Transcripts only grow, so their index is a list of immutable [`Segment`]s. A [`SegmentBuilder`]
//! makes one from *runs*: consecutive turns of one conversation. A segment knows its runs only by
//! number; for each query the caller says where every run belongs, or that it is dead
//! ([`IndexPart`]). The live runs are laid end to end (`timeline`) before anything is counted, so
//! the answer does not depend on how the turns were split into runs and segments.

mod builder;
mod dictionary;
mod encoding;
mod evidence;
mod lookup;
mod pages;
mod rank;
mod scorer;
mod segment;
#[cfg(test)]
mod tests;
mod timeline;
mod window;

use std::io;

pub use self::builder::{SegmentBuilder, Turn};
pub use self::pages::ReadAt;
pub use self::rank::{
    TurnHit, TurnRequest, rank_turns, rank_turns_with_meaning, turn_query_to_embed,
};
pub use self::segment::Segment;

/// A segment, and what has become of its runs.
#[derive(Clone, Copy, Debug)]
pub struct IndexPart<'a> {
    /// The index of the runs.
    pub segment: &'a Segment,
    /// Where each run belongs, by its number. `None`, or no entry, marks a dead run, which has no
    /// effect on the answer.
    pub runs: &'a [Option<RunPlace>],
}

/// Where a run belongs among all the turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunPlace {
    /// Any number that stands for the conversation. It breaks ties between hits, so it should
    /// survive a rebuild of the index, as a hash of the conversation's id does.
    pub conversation: u64,
    /// Orders the runs of one conversation, such as the file's day and then the run's byte offset.
    pub order: (u64, u64),
}

/// Where a turn is in the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TurnPlace {
    /// The position of its [`IndexPart`] in the list given.
    pub part: usize,
    /// The number of its run in that segment.
    pub run: usize,
    /// Its position in that run.
    pub turn: usize,
}

/// Why a segment cannot be used. Either way, the cure is to build it again.
#[derive(Debug, thiserror::Error)]
pub enum SegmentError {
    /// The bytes are not those that were built.
    #[error("the search index is damaged")]
    Damaged,
    /// The bytes cannot be read.
    #[error("the search index cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

type Result<T> = std::result::Result<T, SegmentError>;
