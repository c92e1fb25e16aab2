//! Says which texts an embedding model should be given. The model itself is the caller's.

use super::Entry;
use crate::text::terms::{Analyzer, Kind};

/// Returns the text to embed for a fact: its key and its text. The topic and section are left out,
/// so that a fact keeps its vector when it is moved.
pub fn fact_to_embed(entry: &Entry<'_>) -> String {
    match entry.key {
        Some(key) => format!("{}: {}", key.replace(['-', '_'], " "), entry.text.trim()),
        None => entry.text.trim().to_owned(),
    }
}

/// Returns the text to embed for a turn.
pub fn turn_to_embed(text: &str) -> &str {
    text.trim()
}

/// Returns a cosine between 0 and 1, whatever the caller gave.
pub(super) fn usable(cosine: Option<f32>) -> f32 {
    cosine.filter(|cosine| cosine.is_finite()).map_or(0.0, |cosine| cosine.clamp(0.0, 1.0))
}

/// Returns `text` without its names, or all of it if no subject would be left. `is_name` is given
/// a word as written and one of its terms.
pub(super) fn without_names(text: &str, is_name: impl Fn(&str, &str) -> bool) -> String {
    let mut analyzer = Analyzer::default();
    let mut has_subject = false;
    let is_kept = |word: &&str| {
        let (mut has_name, mut is_other) = (false, false);
        analyzer.terms(word, |term| {
            let is_listed = is_name(word, term.text);
            has_name |= is_listed;
            is_other |= !is_listed && term.kind >= Kind::Word;
        });
        has_subject |= is_other;
        is_other || !has_name
    };
    let kept: Vec<&str> = text.split_whitespace().filter(is_kept).collect();
    if has_subject { kept.join(" ") } else { text.trim().to_owned() }
}

const CLOSE: f32 = 0.35;
const LOOSE: f32 = 0.2;
pub(super) fn close() -> f32 {
    CLOSE
}
pub(super) fn loose() -> f32 {
    LOOSE
}
