//! The parts that every score is made of.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// A cosine measures much the same thing as the words do, so beside one they count for less.
pub(super) const WORDS_BESIDE_MEANING: f32 = 0.7;

/// The share of the best score under which a hit is noise.
const TAIL: f32 = 0.3;

/// One part of a score. A hit's signals add up to its score.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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

/// Returns what `count` occurrences of a term are worth: 1 for one, and at most `1 + repeats`.
/// `repeats` is BM25's `k1`.
pub(super) fn saturate(count: f32, repeats: f32) -> f32 {
    count * (1.0 + repeats) / (count + repeats)
}

/// Returns the value of words that is scored as 1, given the best match's and the whole query's.
///
/// When even the best match holds little of the query, words are poor evidence, and the other
/// signals get more say. But a whole prompt is never matched whole, hence the limit.
pub(super) fn unit(best: f32, total: f32, has_meaning: bool) -> f32 {
    let unit = if best > 0.0 { (best * total).sqrt().min(2.0 * best) } else { total.max(1.0) };
    if has_meaning { unit / WORDS_BESIDE_MEANING } else { unit }
}

/// Returns the least score that is worth returning beside the best.
pub(super) fn least_beside(best: f32) -> f32 {
    best.min(best * TAIL)
}

/// Writes a score to four places. JSON would show the `f32` 1.4 as 1.399999976158142.
pub(crate) fn rounded<S: Serializer>(score: &Option<f32>, to: S) -> Result<S::Ok, S::Error> {
    score.map(|score| (f64::from(score) * 1e4).round() / 1e4).serialize(to)
}

/// Renders the parts of a score as a line under its hit, or nothing if there are none.
pub(crate) fn explanation(signals: &[Signal]) -> String {
    let parts: Vec<String> =
        signals.iter().map(|signal| format!("{} {:.2}", signal.name, signal.value)).collect();
    let score: f32 = signals.iter().map(|signal| signal.value).sum();
    if parts.is_empty() {
        String::new()
    } else {
        format!("  score {score:.2} = {}\n", parts.join(" + "))
    }
}
