//! Passwords made of ordinary words, which only grammar tells from talk about a password.

use std::ops::Range;

use crate::guard::claim::{Candidate, LinkStrength, REACH};
use crate::guard::lexer::{Form, Token};
use crate::guard::lexicon::Role;
use crate::guard::shape;

/// Endings of adjectives and participles, which describe a password and are not one.
const ENGLISH_ENDINGS: &[&str] = &[
    "ed", "ing", "ally", "tly", "rly", "ely", "hly", "kly", "ily", "dly", "sly", "able", "ible",
    "tive", "sive", "ous", "less", "ful", "tory", "ical", "ient", "tion",
];
/// Those of the Romance languages and Polish.
const ROMANCE_ENDINGS: &[&str] = &[
    "ada", "ado", "ida", "ido", "adas", "ados", "idas", "ble", "vel", "mente", "ment", "oria",
    "ória", "aria", "ária", "iva", "ante", "ente", "é", "ée", "és", "ées", "aire", "oire", "if",
    "ísima", "íssima", "osa", "eux", "ique", "ica", "ata", "ato", "uta", "ile", "ale", "ane",
    "one", "owe", "lne", "zne", "żne", "bne", "nne", "łe", "kie",
];
const GERMAN_ENDINGS: &[&str] = &[
    "ig", "lich", "bar", "iert", "isch", "los", "end", "gebunden", "bezogen", "sam", "haft",
    "frei", "weit", "lijk", "baar", "eerd",
];
const GERMAN_PREFIXES: &[&str] = &["ge", "ver", "be", "er", "ab", "un", "an", "auf", "aus", "ein"];

/// Judges "the password is pineapple" against "the password is required".
pub fn is_plain_word(candidate: &Candidate) -> bool {
    let word = candidate.token.text;
    let is_generated = word.len() >= 8
        && shape::has_both_cases(&word[word.chars().next().map_or(0, char::len_utf8)..])
        && !shape::is_readable(word)
        && shape::wordiness(word) < 0.5;
    let is_framed = match candidate.bond(Role::PASSWORD) {
        Some(LinkStrength::Stated) => {
            !candidate.is_bound(Role::PLURAL, LinkStrength::Stated)
                || candidate.link.contains(Role::COLON)
        }
        Some(LinkStrength::Adjacent) => {
            is_generated || is_handed_over(candidate) && !candidate.follows(Role::PLURAL)
        }
        Some(LinkStrength::Listed) => {
            let is_alone = candidate.at == candidate.sentence.first
                && !candidate.sentence.heading.contains(Role::PLURAL);
            is_generated
                || (is_alone
                    || candidate.follows(Role::COLON) && word.starts_with(char::is_lowercase))
                    && candidate
                        .following()
                        .iter()
                        .take(2)
                        .all(|next| next.is(Role::STOP | Role::QUOTE))
                    && candidate.explained.is_empty()
        }
        // "user=dana pass=mango", "--user dana --pass mango".
        _ if candidate.is_bound(Role::PASS, LinkStrength::Adjacent)
            && (candidate.follows_word(&[":", "="]) || is_argument(candidate)) =>
        {
            candidate.nearby.intersects(Role::USER | Role::LOGIN)
        }
        // "The archive unlocks with tangerine-harbor-violin."
        _ => {
            word.matches('-').count() >= 2
                && candidate.before(1).is_some_and(|link| link.form != Form::Unspaced)
                && word.split('-').all(|part| part.len() >= 4)
                && candidate.link.contains(Role::WITH)
                && candidate
                    .is_bound(Role::UNLOCK | Role::LOGIN | Role::PASS, LinkStrength::Indirect)
        }
    };
    let is_subject = !candidate.link.contains(Role::IS)
        && candidate.precedes(Role::IS)
        && !candidate.precedes(Role::COLON);
    let ends_value = candidate.following().first().is_none_or(|next| {
        let ending = Role::PUNCTUATION | Role::PREPOSITION | Role::CONJUNCTION | Role::FILLER;
        (next.is(ending) || next.form == Form::Unspaced && next.is(Role::CHANGE))
            && !next.is(Role::OF)
            && !matches!(next.text, "has" | "have" | "had" | "will" | "should" | "must" | "would")
            // An adjective's complement: "hard to guess", "propre à chacun".
            && !matches!(next.text, "to" | "zu" | "à" | "au" | "aux")
            && next.text != ":"
            && next.text != "="
            && !(next.is(Role::QUOTE) && next.start > candidate.token.end())
            && !(next.form == Form::Unspaced && next.is(Role::PREPOSITION))
    });
    let is_assigned = candidate.sentence.text[..candidate.token.start].ends_with('=');
    // "She uses mango as her password."
    let is_used = candidate.link.intersects(Role::WITH | Role::FILLER)
        && candidate
            .following()
            .first()
            .is_some_and(|next| matches!(next.text, "as" | "als" | "comme" | "como"))
        && word.starts_with(char::is_lowercase);
    let is_placed = if is_assigned || is_used || is_argument(candidate) {
        true
    } else if is_subject {
        candidate.before(1).is_none_or(|previous| previous.is(Role::PUNCTUATION))
            && word.starts_with(char::is_lowercase)
    } else {
        ends_value
            && (candidate.link.contains(Role::IS)
                || candidate.bond(Role::PASSWORD) < Some(LinkStrength::Stated))
    };
    is_framed
        && is_placed
        && word.len() >= 4
        && !is_remark(candidate)
        && !is_description(&candidate.token, language(candidate))
}

/// Whether words begin a remark: they follow a dash or bracket, or name something in a program.
fn is_remark(candidate: &Candidate) -> bool {
    let after_dash = candidate.follows_word(&["—", "-", "--", "→", "->"]);
    after_dash && (candidate.link.contains(Role::CLOSE) || !candidate.ends_clause())
        || candidate.follows_word(&[":"]) && candidate.before(2).is_some_and(|t| t.is(Role::COMMA))
        // Hardly anyone types a password in another script.
        || candidate.token.text.starts_with(|c: char| c >= '\u{370}')
}

/// Returns the roles of the link, and the language of a cue whose "is" may look English.
fn language(candidate: &Candidate) -> Role {
    let is_germanic = candidate.is_bound(Role::GERMAN, LinkStrength::Adjacent);
    if is_germanic { candidate.link | Role::GERMAN } else { candidate.link }
}

/// Whether it follows an option such as `--password`.
fn is_argument(candidate: &Candidate) -> bool {
    candidate
        .before(1)
        .is_some_and(|cue| cue.is(Role::PASSWORD | Role::PASS) && cue.text.starts_with('-'))
}

/// Whether "password X" follows "with", a user's name or a dash, and so gives the value.
fn is_handed_over(candidate: &Candidate) -> bool {
    let mut before = (2..=6).filter_map(|distance| candidate.before(distance));
    let lead = before.find(|token| !token.is(Role::DETERMINER));
    // "Login with email/password works".
    let is_compound = candidate.before(1).is_some_and(|cue| cue.text.contains('/'));
    // A word in Latin letters stands out after a cue in another script.
    let stands_out =
        candidate.before(1).is_some_and(|cue| cue.text.starts_with(|c| c >= '\u{370}'))
            && candidate.sentence.tokens.len() <= REACH / 2
            && candidate.token.text.len() >= 6
            && candidate.token.text.bytes().all(|b| b.is_ascii_lowercase())
            && candidate.following().first().is_none_or(|next| next.is(Role::GRAMMAR));
    is_argument(candidate)
        || stands_out
        || lead.filter(|_| !is_compound).is_some_and(|lead| {
            lead.is(Role::WITH)
                || matches!(lead.text, "pour" | "como" | "als" | "comme")
                    && candidate.before(2).is_some_and(|t| t.start == lead.start)
                || matches!(lead.text, "has" | "tiene" | "hat" | "tem")
                    && candidate.before(2).is_some_and(|t| t.is(Role::DETERMINER))
                || lead.is(Role::COMMA | Role::CONJUNCTION | Role::SLASH)
                    && candidate.nearby.intersects(Role::USER | Role::WIFI | Role::LOGIN)
        })
}

/// Whether a word says something about a password, in the language of its `link`.
pub fn is_description(word: &Token, link: Role) -> bool {
    let text = word.text;
    let ends_in = |endings: &[&str]| {
        endings.iter().any(|ending| text.len() > ending.len() + 2 && text.ends_with(ending))
    };
    if text.contains(':') {
        return true;
    }
    if text.matches(['-', '_', '.']).count() >= 2 && !word.is(Role::PREDICATE) {
        return word.is(Role::CUE - Role::WEAK_CUE) && text.contains('_');
    }
    let is_inflected = if link.contains(Role::HEAD_FIRST) {
        ends_in(ROMANCE_ENDINGS)
    } else if link.contains(Role::GERMAN) {
        let is_participle = ends_in(&["t", "d", "en"])
            && GERMAN_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
        text.starts_with(char::is_lowercase) && (is_participle || ends_in(GERMAN_ENDINGS))
    } else {
        ends_in(ENGLISH_ENDINGS)
    };
    let is_self_reference = word.is(Role::PASSWORD | Role::PASS | Role::TOKEN)
        && (link.contains(Role::COLON) || text != "password");
    is_inflected
        || text.ends_with("iert")
        || is_self_reference
        || word.is(Role::GRAMMAR
            | Role::PREDICATE
            | Role::HARMLESS
            | Role::TERM
            | Role::UNIT
            | Role::DIGIT)
}

/// Returns an unquoted passphrase: "the passphrase is velvet otter climbs ladders".
pub fn several_words(candidate: &Candidate) -> Option<Range<usize>> {
    let first = &candidate.token;
    if !candidate.link.contains(Role::IS)
        || is_remark(candidate)
            && !candidate.is_bound(Role::PASSPHRASE | Role::SEED, LinkStrength::Stated)
        || !candidate.is_bound(Role::PASSWORD | Role::SEED, LinkStrength::Stated)
    {
        return None;
    }
    let is_word = |token: &&Token| matches!(token.form, Form::Word | Form::Mixed | Form::Number);
    let rest = candidate.following().iter().take(REACH).take_while(is_word).count();
    let words = &candidate.sentence.tokens[candidate.at..=candidate.at + rest];
    let is_opening = first.form == Form::Word
        && (!is_description(first, language(candidate))
            || first.is(Role::DIGIT)
                && (first.text.starts_with(char::is_uppercase)
                    || words.len() >= 4 && words[1..3].iter().all(|word| word.role.is_empty())));
    let is_content = |word: &Token| {
        !word.is(Role::GRAMMAR | Role::UNIT | Role::TERM | Role::HARMLESS | Role::PASSWORD)
    };
    let content = words.iter().take_while(|word| is_content(word)).count();
    let length = if candidate.is_bound(Role::SEED, LinkStrength::Stated) {
        let is_listed = words.iter().filter(|word| is_content(word)).count() >= 9 && content >= 4;
        if is_listed { words.len() } else { 0 }
    } else if content >= 4
        && first.form == Form::Word
        && !first.is(Role::GRAMMAR)
        && !ENGLISH_ENDINGS.iter().any(|ending| first.text.ends_with(ending))
    {
        content
    } else if !is_opening
        || words.get(1).is_some_and(|second| {
            second.is(Role::GRAMMAR) && words.len() < 4
                || second.is(Role::POSSESSIVE | Role::UNIT | Role::PREPOSITION)
        })
    {
        0
    } else if candidate.is_bound(Role::PASSPHRASE, LinkStrength::Stated) {
        words.len()
    } else if content >= 3
        || content == 2
            && words[1].form != Form::Word
            && !words.get(2).is_some_and(|next| next.is(Role::UNIT))
    {
        content
    } else {
        0
    };
    // A password of several words is all that its clause says.
    let is_whole = length == words.len()
        || length >= 4
        || words.get(length.saturating_sub(1)).is_some_and(|last| last.form != Form::Word);
    let is_code = |word: &Token| shape::is_reference(word.text) || word.text.starts_with('-');
    let is_whole = is_whole && !words.get(length).is_some_and(|next| next.is(Role::UNIT));
    (length >= 2 && is_whole && !words[..length].iter().any(is_code))
        .then(|| first.start..words[length - 1].end())
}
