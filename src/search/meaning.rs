//! Says which texts an embedding model should be given. The model itself is the caller's.

use crate::text::terms::Analyzer;

/// Returns the text to embed for a turn.
pub fn turn_to_embed(text: &str) -> &str {
    text.trim()
}

/// Returns a cosine between 0 and 1, whatever the caller gave.
pub(super) fn usable(cosine: Option<f32>) -> f32 {
    cosine.filter(|cosine| cosine.is_finite()).map_or(0.0, |cosine| cosine.clamp(0.0, 1.0))
}

/// Returns `text` without the words whose terms are `names`, or all of it if no subject would be left.
pub(super) fn without_names(text: &str, names: &[String]) -> String {
    let mut analyzer = Analyzer::default();
    let mut has_subject = false;
    let is_kept = |word: &&str| {
        let (mut is_name, mut is_other) = (false, false);
        analyzer.terms(word, |term| {
            let is_listed = names.iter().any(|name| name == term.text);
            is_name |= is_listed;
            is_other |= !is_listed && term.kind >= crate::text::terms::Kind::Word;
        });
        has_subject |= is_other;
        is_other || !is_name
    };
    let kept: Vec<&str> = text.split_whitespace().filter(is_kept).collect();
    if has_subject { kept.join(" ") } else { text.trim().to_owned() }
}
