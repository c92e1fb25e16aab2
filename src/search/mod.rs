//! Ranks facts and transcript turns against a query, without a model.
//!
//! Both rankers read the query alike (`query`), forgive the same typos (`spelling`) and add up
//! named [`Signal`]s to a score. Facts are few and change in place, so each file's facts form a
//! [`Sheet`] that is scanned. Nothing here touches a file or the clock. `docs/ranking.md` gives the
//! reasons for the signals and their weights.

mod facts;
mod query;
mod score;
mod spelling;

pub use facts::{Entry, Hit, Neighbours, Place, Request, Sheet, rank};
pub use score::Signal;

/// The version of the terms and of every stored layout. A cache of another version must be rebuilt.
pub const FORMAT: u32 = 1;
