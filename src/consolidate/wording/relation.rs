//! How two facts that share words stand to one another.
//!
//! Overlap alone cannot tell an update from an addition, so this looks at what differs: the
//! subject, a value, or a negation.

use super::{ContentWords, Role, Word};

/// Words by which a sentence says that something has changed.
const CHANGES: [&str; 26] = [
    "anymore",
    "changed",
    "closed",
    "ended",
    "fixed",
    "increased",
    "instead",
    "lowered",
    "migrated",
    "moved",
    "now",
    "ported",
    "postponed",
    "quit",
    "raised",
    "reduced",
    "relocated",
    "removed",
    "renamed",
    "replaced",
    "replaces",
    "rescheduled",
    "sold",
    "stopped",
    "switched",
    "upgraded",
];
const CHANGING_PHRASES: [&str; 9] = [
    "cut back",
    "down to",
    "gave up",
    "no longer",
    "taken over",
    "took over",
    "up to",
    "was cancelled",
    "went up",
];
/// What only one person does to a thing at a time.
const OFFICES: [&str; 6] = ["chairs", "heads", "leads", "maintains", "manages", "owns"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// They seem to say the same.
    Repeats,
    /// The newer seems to make the older untrue.
    Contradicts,
}

pub fn between(older: &ContentWords, newer: &ContentWords) -> Option<Relation> {
    let differs = |a: &ContentWords, b: &ContentWords| {
        a.words().any(|word| word.role.is_value() && !word.is_opening && !b.has(word))
    };
    let is_frame = |word: &Word| !word.role.is_value() && word.role != Role::Negation;
    let (kept, reused) = (older.share_in(newer, is_frame), newer.share_in(older, is_frame));
    // Every relation below needs at least this much, and most pairs end here.
    if kept.max(reused) < 0.7 {
        return None;
    }
    let is_flipped = older.is_negated() != newer.is_negated();
    if has_other_name(older, newer) {
        let is_office = newer.words().any(|word| OFFICES.contains(&word.spelling.as_str()));
        return (is_office && kept.min(reused) == 1.0).then_some(Relation::Contradicts);
    }
    if !is_flipped
        && !differs(older, newer)
        && !differs(newer, older)
        && kept.min(reused) >= 0.5
        && kept.max(reused) >= 0.8
    {
        return Some(Relation::Repeats);
    }
    let is_same_frame =
        kept.max(reused) >= 0.75 && kept.min(reused) >= 0.4 && has_same_head(older, newer);
    let is_alike =
        kept.min(reused) >= 0.7 && older.words().count() > 4 && has_same_head(older, newer);
    ((is_same_frame && (has_new_value(older, newer) || is_flipped)) || is_alike)
        .then_some(Relation::Contradicts)
}

/// Tells whether a fact says in so many words that something about the older one's subject has
/// changed.
pub fn announces_change(older: &ContentWords, newer: &ContentWords, newer_text: &str) -> bool {
    let subjects: Vec<&Word> = older
        .words()
        .filter(|word| matches!(word.role, Role::Subject | Role::Name | Role::Identifier))
        .collect();
    let shared: Vec<&&Word> = subjects.iter().filter(|word| newer.has(word)).collect();
    // Many things are true of one person, so a full name in common is not enough.
    let is_one_name = shared.len() == 2 && shared.iter().all(|word| word.role == Role::Name);
    let is_about_it =
        !is_one_name && (shared.len() >= 2 || (shared.len() == 1 && subjects.len() <= 3));
    is_about_it && tells_of_change(newer_text) && !has_other_name(older, newer)
}

fn has_new_value(older: &ContentWords, newer: &ContentWords) -> bool {
    let mut gone = older.words().filter(|old| old.role.is_value() && !newer.has(old));
    gone.any(|old| newer.words().any(|new| new.role == old.role && !older.has(new)))
}

fn tells_of_change(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.any(|word| CHANGES.contains(&word))
        || CHANGING_PHRASES.iter().any(|phrase| text.contains(phrase))
}

/// Tells whether each opens with a name that the other does not have.
fn has_other_name(a: &ContentWords, b: &ContentWords) -> bool {
    let is_foreign = |own: &ContentWords, other: &ContentWords| {
        let mut names = own.words().take_while(|word| word.role == Role::Name).peekable();
        names.peek().is_some() && names.any(|word| !other.has(word))
    };
    is_foreign(a, b) && is_foreign(b, a)
}

/// Tells whether the first words, where a sentence names its subject, are in both.
fn has_same_head(a: &ContentWords, b: &ContentWords) -> bool {
    let heads_in = |own: &ContentWords, other: &ContentWords| {
        let head = own.words().filter(|word| {
            word.role != Role::Negation && !(word.is_opening && word.role == Role::Common)
        });
        let head: Vec<&Word> = head.collect();
        // Of a short fact, the last word is its value.
        head.iter().take(2.min(head.len().saturating_sub(1)).max(1)).all(|word| other.has(word))
    };
    heads_in(a, b) && heads_in(b, a)
}
