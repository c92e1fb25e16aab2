//! Search over facts.
//!
//! A [`Sheet`] holds the terms of one file's facts. A `Corpus` numbers the facts of several sheets
//! and finds terms in them; [`rank`] and [`Neighbours`] score what it finds.

mod corpus;
mod evidence;
mod floor;
mod neighbours;
mod rank;
mod sheet;

pub use neighbours::Neighbours;
pub use rank::{Hit, Request, query_to_embed, rank, rank_with_meaning};
pub use sheet::{About, Entry, Sheet};

/// Where a fact is: its sheet's position in the list given, and its position in that sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// The position of the sheet.
    pub sheet: usize,
    /// The position of the fact in the sheet.
    pub fact: usize,
}

#[cfg(test)]
mod tests;
