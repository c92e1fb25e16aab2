//! Says which texts an embedding model should be given. The model itself is the caller's.

use crate::text::terms::{Analyzer, Kind};

// These cosines are on the scale of all-MiniLM-L6-v2, to which any model is calibrated.

/// From this cosine on, a text bears on the query although it has none of its words.
pub(super) const CLOSE: f32 = 0.34;
/// The same for a fact that has one word of a longer query.
pub(super) const WITH_ONE_WORD: f32 = 0.25;
/// Below this cosine, a text is about something else.
pub(super) const LOOSE: f32 = 0.2;
/// From this cosine on, a fact may follow an answer. A terse fact lies far from any question.
pub(super) const FAINT: f32 = 0.15;
/// The cosine from which a fact stands out in a memory that has nothing else of the query.
const DISTINCT: f32 = 0.245;

/// In a query of more words than this, the form of a question weighs little.
const SHORT_QUERY: usize = 24;

/// Returns the cosine from which a fact stands out among all the `cosines`, at most [`CLOSE`].
///
/// A query from the memory's own field is somewhat like every fact, answerable or not.
pub(super) fn standing_out(cosines: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = cosines.fold((0.0, 0.0_f32), |(sum, count), it| (sum + it, count + 1.0));
    let mean = sum / count.max(1.0);
    (DISTINCT + mean / 2.0).min(CLOSE)
}

/// Returns the text to embed for a turn.
pub fn turn_to_embed(text: &str) -> &str {
    text.trim()
}

/// Returns a cosine between 0 and 1 or none, whatever the caller gave.
pub(super) fn usable(cosine: Option<f32>) -> Option<f32> {
    cosine.filter(|cosine| cosine.is_finite()).map(|cosine| cosine.clamp(0.0, 1.0))
}

/// Returns `text` without its names, or all of it if no subject would be left. `is_name` is
/// given a word as written and one of its terms.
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

/// Returns a short query with its content words repeated after it. Otherwise its form counts as
/// much as its subject, and "When does the lease end?" is close to any fact that tells a time.
pub(super) fn with_content_stressed(query: &str) -> String {
    let words: Vec<&str> = query.split_whitespace().collect();
    if words.len() > SHORT_QUERY {
        return query.to_owned();
    }
    let mut analyzer = Analyzer::default();
    let has_content = |word: &&str| {
        let mut has_content = false;
        analyzer.terms(word, |term| has_content |= term.kind >= Kind::Common);
        has_content
    };
    let bare = words.iter().map(|word| word.trim_end_matches(['?', ',', '.']));
    let content: Vec<&str> = bare.filter(has_content).collect();
    if content.is_empty() || content.len() == words.len() {
        return query.to_owned();
    }
    format!("{} {}", query.trim_end_matches('?'), content.join(" "))
}
