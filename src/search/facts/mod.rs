//! Search over facts.
//!
//! A [`TermTable`] holds the terms of one file's facts. A `Corpus` numbers the facts of several
//! term tables and finds terms in them; [`rank()`] and [`Neighbours`] score what it finds.

mod corpus;
mod evidence;
mod floor;
mod neighbours;
mod rank;
pub mod term_table;
#[cfg(test)]
mod tests;
mod unasked;

pub use self::corpus::traits_of;
pub use self::neighbours::Neighbours;
pub use self::rank::{Hit, Request, put_ahead, query_to_embed, rank, rank_with_meaning};
pub use self::term_table::{FactToIndex, FileLabels, TermTable, Traits};

/// Where a fact is: its term table's position in the list given, and its position in that term table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// The position of the term table.
    pub term_table: usize,
    /// The position of the fact in the term table.
    pub fact: usize,
}
