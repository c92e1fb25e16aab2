//! The parts that every score is made of.

use serde::Serialize;

/// One part of a score. A hit's signals add up to its score.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Signal {
    /// What was measured.
    pub name: &'static str,
    /// What it added to the score.
    pub value: f32,
}

/// Returns the signals that had a part in a score.
pub(super) fn explain(parts: impl IntoIterator<Item = (&'static str, f32)>) -> Vec<Signal> {
    let parts = parts.into_iter().filter(|(_, value)| *value != 0.0);
    parts.map(|(name, value)| Signal { name, value }).collect()
}

/// Returns how much it says that a text holds a term which `holders` of `total` texts hold.
///
/// This is BM25's inverse document frequency over that of a term held once. It is therefore 1 for
/// the rarest term in a store of any size, and above 0 for a term that every text holds.
pub(super) fn rarity(holders: usize, total: usize) -> f32 {
    let idf = |holders: usize| ((total.max(holders) as f32 + 1.0) / (holders as f32 + 0.5)).ln();
    idf(holders.max(1)) / idf(1)
}

/// Returns the value of a signal that is either present or absent.
pub(super) fn when(is_present: bool, value: f32) -> f32 {
    if is_present { value } else { 0.0 }
}
