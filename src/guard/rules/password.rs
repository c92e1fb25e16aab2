//! Passwords and passphrases. The less a value looks like one, the firmer its cue must be.

use std::ops::Range;

use crate::guard::claim::{Bond, Candidate, REACH};
use crate::guard::lexer::{Form, Token};
use crate::guard::lexicon::Role;
use crate::guard::phrases::role_of;
use crate::guard::shape::{self, Digits};
use crate::guard::{Finding, Kind};

/// Endings of adjectives and participles, which describe a password and are not one.
const ENGLISH_ENDINGS: &[&str] = &[
    "ed", "ing", "ally", "tly", "rly", "ely", "hly", "kly", "ily", "dly", "sly", "able", "ible",
    "tive", "sive", "ous", "less", "ful", "tory", "ical", "ient", "tion",
];
const ROMANCE_ENDINGS: &[&str] = &[
    "ada", "ado", "ida", "ido", "adas", "ados", "idas", "ble", "vel", "mente", "ment", "oria",
    "ória", "aria", "ária", "iva", "ante", "ente", "é", "ée", "és", "ées", "aire", "oire", "if",
    "ísima", "íssima", "osa", "eux", "ique", "ica",
];
const GERMAN_ENDINGS: &[&str] = &["ig", "lich", "bar", "iert", "isch", "los", "end"];
const GERMAN_PREFIXES: &[&str] = &["ge", "ver", "be", "er", "ab", "un", "an", "auf", "aus"];

/// How much a string resembles a password.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Look {
    /// Letters only: `pineapple`, `correct-horse`.
    Words,
    /// Has a digit or symbol, but so do host names: `db-prod-2`.
    Fair,
    /// A word and a number: `pineapple42`.
    Typical,
    /// Mixed case with digits, as products also have: `BrightMoon_61`.
    Strong,
    /// Written as little else is: `Winter2031!`, `upl0ad_m3`.
    Unmistakable,
}

pub fn judge_number(candidate: &Candidate, digits: &Digits) -> Option<Finding> {
    let is_introduced = candidate.nearby.contains(Role::PASSWORD)
        && candidate.link.contains(Role::COLON)
        && candidate.explained.is_empty()
        && !digits.is_round();
    let is_password =
        match candidate.bond(Role::PASSWORD).max(is_introduced.then_some(Bond::Indirect))? {
            Bond::Stated => true,
            Bond::Adjacent | Bond::Listed => !digits.is_year(),
            Bond::Indirect => digits.count() >= 6 && digits.groups.len() == 1,
            Bond::Loose => false,
        };
    let is_other = candidate.is_quantity() || digits.is_date() || digits.is_dotted();
    (is_password && digits.count() >= 4 && !is_other)
        .then(|| finding(candidate, candidate.token.span()))
}

pub fn judge(candidate: &Candidate) -> Option<Finding> {
    let cues = Role::PASSWORD
        | Role::PASS
        | Role::SEED
        | Role::LOGIN
        | Role::USER
        | Role::WIFI
        | Role::UNLOCK;
    if !candidate.nearby.intersects(cues) && candidate.bond(cues).is_none() {
        return None;
    }
    let span = (quoted(candidate))
        .or_else(|| second_of_pair(candidate))
        .or_else(|| several_words(candidate))
        .or_else(|| is_single(candidate).then(|| candidate.token.span()))?;
    Some(finding(candidate, span))
}

fn look(value: &str) -> Option<Look> {
    if value.len() > 128 || shape::is_reference(value) || shape::is_measure(value) {
        return None;
    }
    let letters = value.chars().filter(|c| c.is_alphabetic()).count();
    let digits = shape::count(value, u8::is_ascii_digit);
    let symbols = shape::count(value, |b| b"!#$%&*@?^+=~".contains(b));
    let ends_in_number = value.trim_end_matches(|c: char| c.is_ascii_digit()).len() == letters;
    let is_code = value.starts_with(['-', '&', '#']) && digits == 0
        || value.contains(['(', '<', '[']) && symbols == 0;
    Some(match (digits, symbols) {
        _ if letters == 0 && symbols == 0 || letters + digits < 3 || is_code => return None,
        (0, 0) => Look::Words,
        _ if value.len() < 6 || letters < 2 || shape::is_ticket(value) => Look::Fair,
        (_, 1..) if has_password_symbol(value) => Look::Unmistakable,
        (_, 1..) => Look::Strong,
        _ if shape::is_hex(value) || shape::is_uuid(value) => Look::Fair,
        _ if value.len() >= 8 && (shape::has_both_cases(value) || has_digit_for_letter(value)) => {
            Look::Strong
        }
        (2.., _) if ends_in_number && letters >= 4 => Look::Typical,
        _ => Look::Fair,
    })
}

/// Whether a symbol sits in a word, other than as in `react@18`, `PR#412`, `US$20` or `Sheet1!A2`.
fn has_password_symbol(value: &str) -> bool {
    let Some((word, rest)) = value.split_once(['!', '#', '$', '%', '&', '*', '@', '^']) else {
        return false;
    };
    let is_cell = rest.len() <= 8
        && rest.starts_with(char::is_uppercase)
        && rest.contains(|c: char| c.is_ascii_digit())
        && !rest.contains(char::is_lowercase);
    word.len() >= 3
        && value.len() >= 8
        && shape::has_both_cases(value)
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(['/', '.', '=', '(', ':'])
        && !is_cell
        && !role_of(word).intersects(Role::REFERENCE | Role::TERM)
}

/// Whether a digit stands for a letter inside a word, as in `upl0ad`.
fn has_digit_for_letter(value: &str) -> bool {
    let is_swap = |w: &[u8]| {
        w[0].is_ascii_lowercase() && b"0134".contains(&w[1]) && w[2].is_ascii_lowercase()
    };
    // An id such as `k3x9a7mq` has other digits, and too few vowels once these are read as letters.
    let spelt = || value.replace(['0', '1', '3', '4'], "e");
    value.as_bytes().windows(3).any(is_swap) && value.len() != 8 && shape::wordiness(&spelt()) > 0.8
}

fn is_single(candidate: &Candidate) -> bool {
    let token = &candidate.token;
    if token.form == Form::Unspaced || token.is(Role::TERM) {
        return false;
    }
    let value = &candidate.sentence.text[whole_value(candidate, token.span())];
    let Some(look) = look(if token.form == Form::Word { token.text } else { value }) else {
        return false;
    };
    if look == Look::Words {
        return is_plain_word(candidate);
    }
    let is_named_thing =
        candidate.is_circumstance() || token.is(Role::UNIT) || candidate.precedes(Role::COLON);
    let by_password = match candidate.bond(Role::PASSWORD) {
        Some(Bond::Stated) => true,
        Some(Bond::Adjacent | Bond::Listed) => {
            !is_named_thing
                && token.text.len() >= 5
                && !shape::is_ticket(value)
                && !is_username(candidate)
        }
        Some(Bond::Indirect) => {
            let is_destination =
                candidate.before(1).is_some_and(|t| matches!(t.text, "to" | "into"))
                    && !candidate.link.contains(Role::IS);
            look >= Look::Typical && !is_username(candidate) && !is_destination
        }
        Some(Bond::Loose) => {
            look >= Look::Typical
                && !is_named_thing
                && !is_username(candidate)
                && (look >= Look::Strong || candidate.follows(Role::PUNCTUATION))
        }
        None => false,
    };
    let is_free = !is_named_thing && !is_username(candidate) && !candidate.is_labelled_harmless();
    let is_typed = candidate.follows(Role::UNLOCK)
        || candidate.precedes(Role::UNLOCK)
        || candidate.link.contains(Role::WITH);
    let is_near = |cues| candidate.nearby.intersects(cues);
    let by_look = match look {
        Look::Unmistakable => {
            !candidate.before(1).is_some_and(|t| matches!(t.text, "a" | "an"))
                && !is_username(candidate)
                && !names_network(candidate)
        }
        Look::Typical | Look::Strong => {
            let is_afterthought = candidate.follows(Role::COMMA)
                && candidate.following().first().is_none_or(|next| next.is(Role::STOP));
            is_free
                && (is_near(Role::PASSWORD) && (is_typed || is_afterthought)
                    || candidate.precedes(Role::UNLOCK))
        }
        Look::Fair => {
            is_free
                && value.len() >= 6
                && candidate.follows(Role::UNLOCK)
                && is_near(Role::PASSWORD)
        }
        Look::Words => false,
    };
    let is_wifi_key = is_near(Role::WIFI)
        && candidate.is_bound(Role::KEY | Role::CODE, Bond::Adjacent)
        && value.len() >= 8;
    // A long random string beside a weaker cue is a token, and is left to that rule.
    let is_token = token.text.len() >= 20 && shape::is_random(token.text);
    let has_symbol = value.contains(['!', '#', '$', '%', '&', '*', '@', '^']);
    let is_handed_over = candidate.link.contains(Role::WITH);
    let by_weaker_cue = match look {
        _ if is_named_thing || is_token => false,
        _ if !candidate.explained.is_empty() => {
            look >= Look::Typical && candidate.is_bound(Role::PASS, Bond::Stated)
        }
        Look::Words => false,
        Look::Fair => {
            let is_beside_user = candidate.nearby.intersects(Role::USER | Role::LOGIN | Role::WIFI);
            is_beside_user && value.len() >= 6 && candidate.is_bound(Role::PASS, Bond::Adjacent)
        }
        Look::Typical | Look::Strong | Look::Unmistakable => {
            candidate.is_bound(Role::PASS, Bond::Indirect)
                || candidate.is_bound(Role::LOGIN | Role::WIFI | Role::UNLOCK, Bond::Indirect)
                    && is_handed_over
                || candidate.is_bound(Role::LOGIN | Role::WIFI, Bond::Indirect) && has_symbol
                || candidate.is_bound(Role::WIFI, Bond::Listed)
                    && look == Look::Typical
                    && !names_network(candidate)
                || candidate.is_bound(Role::LOGIN, Bond::Listed)
                    && look >= Look::Strong
                    && !is_username(candidate)
        }
    };
    by_password || by_weaker_cue || !is_token && (by_look || is_wifi_key)
}

/// Whether the value is given as the user's name, whatever else is near.
fn is_username(candidate: &Candidate) -> bool {
    let label = (1..=3)
        .filter_map(|distance| candidate.before(distance))
        .find(|token| !token.is(Role::IS | Role::QUOTE));
    candidate.precedes(Role::SLASH)
        || label.is_some_and(|label| {
            label.text == "as"
                || label.is(Role::USER)
                    && !label.is(Role::PASSWORD)
                    && label.text.to_ascii_lowercase().starts_with(['u', 'b', 'n'])
        })
}

fn names_network(candidate: &Candidate) -> bool {
    (1..=4).filter_map(|distance| candidate.before(distance)).any(|token| {
        let text = token.text.to_ascii_lowercase();
        text.contains("ssid") || text.contains("network")
    })
}

/// Judges "the password is pineapple" against "the password is required".
fn is_plain_word(candidate: &Candidate) -> bool {
    let word = candidate.token.text;
    let is_generated = word.len() >= 8
        && shape::has_both_cases(&word[word.chars().next().map_or(0, char::len_utf8)..])
        && shape::wordiness(word) < 0.5;
    let is_framed = match candidate.bond(Role::PASSWORD) {
        Some(Bond::Stated) => {
            !candidate.is_bound(Role::PLURAL, Bond::Stated) || candidate.link.contains(Role::COLON)
        }
        Some(Bond::Adjacent) => is_generated || is_handed_over(candidate),
        Some(Bond::Listed) => {
            let is_alone = candidate.at == candidate.sentence.first
                && !candidate.sentence.heading.contains(Role::PLURAL);
            is_generated
                || (is_alone
                    || candidate.link.contains(Role::COLON) && word.starts_with(char::is_lowercase))
                    && candidate
                        .following()
                        .iter()
                        .take(2)
                        .all(|next| next.is(Role::STOP | Role::QUOTE))
                    && candidate.explained.is_empty()
        }
        // "The archive unlocks with tangerine-harbor-violin."
        _ => {
            word.matches('-').count() >= 2
                && word.split('-').all(|part| part.len() >= 4)
                && candidate.link.contains(Role::WITH)
                && candidate.is_bound(Role::UNLOCK | Role::LOGIN | Role::PASS, Bond::Indirect)
        }
    };
    let is_subject = !candidate.link.contains(Role::IS)
        && candidate.precedes(Role::IS)
        && !candidate.precedes(Role::COLON);
    let ends_value = candidate.following().first().is_none_or(|next| {
        let ending = Role::PUNCTUATION | Role::PREPOSITION | Role::CONJUNCTION | Role::FILLER;
        next.is(ending)
            && !next.is(Role::OF)
            && !matches!(next.text, "à" | "au" | "aux")
            && next.text != ":"
            && next.text != "="
            && !(next.form == Form::Unspaced && next.is(Role::PREPOSITION))
    });
    let is_placed = if is_subject {
        candidate.before(1).is_none_or(|previous| previous.is(Role::PUNCTUATION))
            && word.starts_with(char::is_lowercase)
    } else {
        ends_value
            && (candidate.link.contains(Role::IS)
                || candidate.bond(Role::PASSWORD) < Some(Bond::Stated))
    };
    is_framed && is_placed && word.len() >= 4 && !is_description(&candidate.token, candidate.link)
}

/// Whether "password X" follows "with", a user's name or a dash, and so gives the value.
fn is_handed_over(candidate: &Candidate) -> bool {
    let mut before = (2..=6).filter_map(|distance| candidate.before(distance));
    let is_option = candidate.before(1).is_some_and(|cue| cue.text.starts_with("--"));
    let lead = before.find(|token| !token.is(Role::DETERMINER));
    is_option
        || lead.is_some_and(|lead| {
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
fn is_description(word: &Token, link: Role) -> bool {
    let text = word.text;
    let ends_in = |endings: &[&str]| {
        endings.iter().any(|ending| text.len() > ending.len() + 2 && text.ends_with(ending))
    };
    if text.matches(['-', '_', '.']).count() >= 2 && !word.is(Role::PREDICATE) {
        return word.is(Role::CUE - Role::WEAK_CUE) && text.contains('_');
    }
    let is_inflected = if link.contains(Role::ROMANCE) {
        ends_in(ROMANCE_ENDINGS)
    } else if link.contains(Role::GERMAN) {
        let is_participle =
            ends_in(&["t", "en"]) && GERMAN_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
        text.starts_with(char::is_lowercase) && (is_participle || ends_in(GERMAN_ENDINGS))
    } else {
        ends_in(ENGLISH_ENDINGS)
    };
    let is_self_reference =
        word.is(Role::PASSWORD | Role::TOKEN) && (link.contains(Role::COLON) || text != "password");
    is_inflected
        || is_self_reference
        || word.is(Role::GRAMMAR
            | Role::PREDICATE
            | Role::HARMLESS
            | Role::TERM
            | Role::UNIT
            | Role::DIGIT)
}

/// Returns whatever stands in quotes after the cue: `password is "open sesame"`.
fn quoted(candidate: &Candidate) -> Option<Range<usize>> {
    let opening = candidate
        .before(1)
        .filter(|quote| quote.is(Role::QUOTE) && quote.end() == candidate.token.start)?;
    let is_given = candidate.is_bound(Role::PASSWORD, Bond::Adjacent)
        && candidate.at > candidate.sentence.first;
    let closing =
        (candidate.following().iter().take(REACH)).find(|token| token.text == opening.text)?;
    let span = opening.end()..closing.start;
    let value = candidate.sentence.text.get(span.clone())?;
    let is_one_token = candidate.token.end() == closing.start;
    let is_name = is_one_token
        && candidate.token.is(Role::TERM | Role::HARMLESS | Role::PREDICATE)
        && candidate.token.form == Form::Word
        && value != "secret";
    // Backticks around several words hold a command that prints the password.
    let is_command = opening.text == "`" && value.contains(' ');
    let is_field = candidate.sentence.text[closing.end()..].starts_with(':');
    let is_stand_in = shape::is_reference(value)
        || value.contains(crate::guard::fold::MARK)
        || candidate.token.is(Role::PASSWORD)
            && candidate.link.intersects(Role::COLON)
            && !value.contains(|c: char| c.is_ascii_digit());
    (is_given && value.len() >= 3 && !(is_name || is_command || is_field || is_stand_in))
        .then_some(span)
}

/// Returns the password of `admin/hunter2`, `admin:hunter2` or `admin / hunter2`.
fn second_of_pair(candidate: &Candidate) -> Option<Range<usize>> {
    let token = &candidate.token;
    let is_login = candidate.is_bound(Role::LOGIN, Bond::Indirect);
    let is_password = |user: &str, value: &str| {
        let is_known_user =
            role_of(user).contains(Role::USER) && user != "user" && user != "username";
        let is_word = !role_of(value).intersects(Role::GRAMMAR | Role::HARMLESS | Role::PREDICATE);
        !role_of(value).contains(Role::TERM)
            && match look(value) {
                Some(Look::Words) => is_login && is_known_user && is_word,
                Some(Look::Fair) => is_login && value.len() >= 5 && !shape::is_ticket(value),
                Some(Look::Typical | Look::Strong | Look::Unmistakable) => true,
                None => {
                    is_login
                        && is_known_user
                        && value.len() >= 4
                        && value.bytes().all(|b| b.is_ascii_digit())
                }
            }
    };
    if let Some((user, value)) = token.text.split_once([':', '/']) {
        let is_base64 = user.len() + value.len() >= 32 && !token.text.contains(':');
        let is_pair =
            !user.is_empty() && !is_base64 && !value.contains('/') && !candidate.is_circumstance();
        let is_announced = is_login || candidate.is_bound(Role::USER, Bond::Stated);
        return (is_pair
            && is_announced
            && candidate.explained.is_empty()
            && is_password(user, value))
        .then(|| token.end() - value.len()..token.end());
    }
    let (separator, user) = (candidate.before(1)?, candidate.before(2)?);
    let is_announced =
        candidate.bond(Role::LOGIN | Role::PASSWORD).is_some() || user.is(Role::USER);
    let is_paired = if separator.is(Role::SLASH) {
        let is_login_pair = candidate.bond(Role::LOGIN).is_some()
            && user.is(Role::USER)
            && user.text != "user"
            && user.text != "username";
        (is_announced || candidate.bond(Role::WIFI).is_some())
            && !candidate.precedes(Role::SLASH)
            && (is_password(user.text, token.text)
                || is_login_pair && !is_description(token, Role::empty()))
    } else {
        let is_user = user.is(Role::USER) || user.text.contains('@');
        separator.is(Role::CONJUNCTION | Role::COMMA)
            && (candidate.bond(Role::LOGIN).is_some() || matches!(user.text, "admin" | "root"))
            && !token.is(Role::TERM)
            && look(token.text) >= Some(if is_user { Look::Typical } else { Look::Strong })
    };
    is_paired.then(|| token.span())
}

/// Returns an unquoted passphrase: "the passphrase is velvet otter climbs ladders".
fn several_words(candidate: &Candidate) -> Option<Range<usize>> {
    let first = &candidate.token;
    if !candidate.link.contains(Role::IS)
        || !candidate.is_bound(Role::PASSWORD | Role::SEED, Bond::Stated)
    {
        return None;
    }
    let is_word = |token: &&Token| matches!(token.form, Form::Word | Form::Mixed | Form::Number);
    let rest = candidate.following().iter().take(REACH).take_while(is_word).count();
    let words = &candidate.sentence.tokens[candidate.at..=candidate.at + rest];
    let is_opening = first.form == Form::Word
        && (!is_description(first, candidate.link)
            || first.is(Role::DIGIT)
                && (first.text.starts_with(char::is_uppercase)
                    || words.len() >= 4 && words[1..3].iter().all(|word| word.role.is_empty())));
    let is_content = |word: &Token| {
        !word.is(Role::GRAMMAR | Role::UNIT | Role::TERM | Role::HARMLESS | Role::PASSWORD)
    };
    let content = words.iter().take_while(|word| is_content(word)).count();
    let length = if candidate.is_bound(Role::SEED, Bond::Stated) {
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
    } else if candidate.is_bound(Role::PASSPHRASE, Bond::Stated) {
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
    (length >= 2).then(|| first.start..words[length - 1].end())
}

fn finding(candidate: &Candidate, span: Range<usize>) -> Finding {
    let text = candidate.sentence.text;
    // As in `Server=db;User Id=sa;Password=…`.
    let in_connection_string = candidate.before(3).is_some_and(|token| token.text == ";")
        && text[..span.start].ends_with('=');
    let kind = if in_connection_string {
        Kind::UrlCredential
    } else if candidate.is_bound(Role::SEED, Bond::Stated) {
        Kind::SeedPhrase
    } else {
        Kind::Password
    };
    let span = whole_value(candidate, span);
    Finding { kind, span }
}

/// Takes back the symbols at either end that the lexer read as punctuation.
fn whole_value(candidate: &Candidate, span: Range<usize>) -> Range<usize> {
    const MOST: usize = 8;
    let bytes = candidate.sentence.text.as_bytes();
    let leading =
        (bytes[..span.start].iter().rev().take(MOST)).take_while(|b| b"*_".contains(b)).count();
    let trailing =
        (bytes[span.end..].iter().take(MOST)).take_while(|b| b"!?*_".contains(b)).count();
    // The same marks on both sides are emphasis.
    let is_emphasis = leading > 0
        && trailing >= leading
        && bytes[span.start - leading] == bytes[span.end + trailing - 1];
    if is_emphasis {
        span.start..span.end + trailing - leading
    } else {
        span.start - leading..span.end + trailing
    }
}
