//! Passwords and passphrases. The less a value looks like one, the firmer its cue must be.

pub mod look;
mod pair;
mod words;

use std::ops::Range;

use self::look::{PasswordLikeness, look};
use self::words::{is_plain_word, several_words};
use crate::guard::Finding;
use crate::guard::claim::{Candidate, LinkStrength, REACH};
use crate::guard::fold::MARK;
use crate::guard::kind::Kind;
use crate::guard::lexer::Form;
use crate::guard::lexicon::Role;
use crate::guard::shape::{self, Digits};

pub fn judge_number(candidate: &Candidate, digits: &Digits) -> Option<Finding> {
    if candidate.follows(Role::SLASH) && pair::find(candidate).is_some() {
        return Some(candidate.as_finding(Kind::Password));
    }
    let is_introduced = candidate.nearby.contains(Role::PASSWORD)
        && candidate.link.contains(Role::COLON)
        && candidate.explained.is_empty()
        && !digits.is_round();
    let is_password = match candidate
        .bond(Role::PASSWORD)
        .max(is_introduced.then_some(LinkStrength::Indirect))?
    {
        LinkStrength::Stated => true,
        LinkStrength::Adjacent | LinkStrength::Listed => {
            !digits.is_year() && !digits.text.starts_with('#')
        }
        LinkStrength::Indirect => {
            let is_given = candidate.ends_clause() && !digits.is_year() && !digits.is_round();
            (digits.count() >= 6 || is_given) && digits.groups.len() == 1
        }
        LinkStrength::Loose => false,
    };
    let is_setting = candidate.follows_word(&["="])
        && !candidate.is_bound(Role::PASSWORD, LinkStrength::Adjacent);
    let is_other = is_setting || candidate.is_quantity() || digits.is_date() || digits.is_dotted();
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
        return Some(finding(candidate, pair::find(candidate)?));
    }
    let span = (quoted(candidate))
        .or_else(|| pair::find(candidate))
        .or_else(|| several_words(candidate))
        .or_else(|| is_single(candidate).then(|| candidate.token.span()))?;
    Some(finding(candidate, span))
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
    if look == PasswordLikeness::Words {
        return is_plain_word(candidate);
    }
    // A long random string without a firm cue is a token, and is left to that rule.
    let is_token = token.text.len() >= 20 && shape::is_random(token.text);
    is_called_password(candidate, value, look)
        || !is_token
            && (is_used_as_password(candidate, value, look)
                || has_weaker_cue(candidate, value, look))
}

/// Whether the grammar ties it to a word for "password" firmly enough for its look.
fn is_called_password(candidate: &Candidate, value: &str, look: PasswordLikeness) -> bool {
    match candidate.bond(Role::PASSWORD) {
        // An arrow or dash leads on to anything.
        Some(LinkStrength::Stated) if candidate.follows_word(&["→", "->", "—"]) => {
            look > PasswordLikeness::Fair || candidate.ends_clause()
        }
        Some(LinkStrength::Stated) => true,
        _ if is_username(candidate) => false,
        Some(LinkStrength::Adjacent | LinkStrength::Listed) => {
            !is_named_thing(candidate)
                && (look > PasswordLikeness::Fair
                    || candidate.follows(Role::PASSWORD)
                    || candidate.ends_clause() && value.contains(char::is_numeric))
                && candidate.token.text.len() >= 5
                && !shape::is_ticket(value)
        }
        Some(LinkStrength::Indirect) => {
            let is_destination =
                candidate.follows_word(&["to", "into"]) && !candidate.link.contains(Role::IS);
            let is_numbered =
                is_numbered(value) && candidate.link.contains(Role::IS) && candidate.ends_clause();
            (look >= PasswordLikeness::Typical || is_numbered) && !is_destination
        }
        Some(LinkStrength::Loose) => {
            !is_named_thing(candidate)
                && (look >= PasswordLikeness::Strong
                    || look == PasswordLikeness::Typical && candidate.follows(Role::PUNCTUATION))
        }
        None => false,
    }
}

/// Whether its look, or what is done with it, gives it away where the grammar is unclear.
fn is_used_as_password(candidate: &Candidate, value: &str, look: PasswordLikeness) -> bool {
    if is_username(candidate) {
        return false;
    }
    if look == PasswordLikeness::Unmistakable {
        return !candidate.follows_word(&["a", "an"]) && !names_network(candidate);
    }
    if is_named_thing(candidate) || candidate.is_labelled_harmless() {
        return false;
    }
    let is_near_cue = candidate.nearby.contains(Role::PASSWORD);
    if look == PasswordLikeness::Fair {
        return is_near_cue && value.len() >= 6 && candidate.follows(Role::UNLOCK);
    }
    let next = candidate.following().first();
    let is_typed = candidate.follows(Role::UNLOCK)
        || candidate.precedes(Role::UNLOCK)
        || candidate.link.contains(Role::WITH);
    let is_afterthought =
        candidate.follows(Role::COMMA) && next.is_none_or(|next| next.is(Role::STOP));
    // A bare verb, as in "the Uint8Array type", is as often a noun.
    let opens_something = next.is_some_and(|verb| {
        verb.is(Role::UNLOCK) && (verb.is(Role::LOCK) || verb.text.contains(' '))
    });
    is_near_cue && (is_typed || is_afterthought) || opens_something
}

/// Whether it belongs to "pass", "login" or "wifi", which have other things besides passwords.
fn has_weaker_cue(candidate: &Candidate, value: &str, look: PasswordLikeness) -> bool {
    let is_wifi_key = candidate.nearby.contains(Role::WIFI)
        && candidate.is_bound(Role::KEY | Role::CODE, LinkStrength::Adjacent)
        && value.len() >= 8;
    match look {
        _ if is_named_thing(candidate) || is_username(candidate) => false,
        _ if is_wifi_key => true,
        _ if !candidate.explained.is_empty() => {
            look >= PasswordLikeness::Typical
                && (candidate.is_bound(Role::PASS, LinkStrength::Stated)
                    || candidate.link.contains(Role::WITH)
                        && candidate.is_bound(Role::UNLOCK, LinkStrength::Indirect))
        }
        PasswordLikeness::Words | PasswordLikeness::Fair => {
            let is_beside_user = candidate.nearby.intersects(Role::USER | Role::LOGIN | Role::WIFI)
                || candidate.follows_word(&[":", "="])
                    && candidate.ends_clause()
                    && is_numbered(value);
            is_beside_user
                && value.len() >= 6
                && candidate.is_bound(Role::PASS, LinkStrength::Adjacent)
        }
        PasswordLikeness::Typical | PasswordLikeness::Strong | PasswordLikeness::Unmistakable => {
            let has_symbol = value.contains(['!', '#', '$', '%', '&', '*', '@', '^']);
            candidate.is_bound(Role::PASS, LinkStrength::Indirect)
                || candidate
                    .is_bound(Role::LOGIN | Role::WIFI | Role::UNLOCK, LinkStrength::Indirect)
                    && candidate.link.contains(Role::WITH)
                || candidate.is_bound(Role::LOGIN | Role::WIFI, LinkStrength::Indirect)
                    && has_symbol
                || candidate.is_bound(Role::WIFI, LinkStrength::Listed)
                    && look == PasswordLikeness::Typical
                    && !names_network(candidate)
                || candidate.is_bound(Role::LOGIN, LinkStrength::Listed)
                    && look >= PasswordLikeness::Strong
                    && (has_symbol || candidate.ends_clause())
        }
    }
}

/// Whether it is a word with a number after it: `mango-77`.
fn is_numbered(value: &str) -> bool {
    value.contains(char::is_lowercase)
        && value.bytes().rev().take(2).all(|b| b.is_ascii_digit())
        && value.matches(['-', '_', '.', '/', ':']).count() <= 1
        && !shape::is_hex(value)
}

fn is_named_thing(candidate: &Candidate) -> bool {
    candidate.is_circumstance() || candidate.token.is(Role::UNIT) || candidate.precedes(Role::COLON)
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

/// Returns whatever stands in quotes after the cue: `password is "open sesame"`.
fn quoted(candidate: &Candidate) -> Option<Range<usize>> {
    // French sets a space inside its quotes.
    let is_spaced = candidate.before(2).is_some_and(|link| link.is(Role::IS));
    let opening = (candidate.before(1)).filter(|quote| {
        quote.is(Role::QUOTE)
            && (quote.end() == candidate.token.start
                || is_spaced
                    && quote.text == "\""
                    && candidate.sentence.text[..quote.start].ends_with(' '))
    })?;
    // As in SQL's `IDENTIFIED BY 'mango'`.
    let is_clause = opening.text == "'"
        && candidate.before(2).is_some_and(|cue| cue.is(Role::PASS) && cue.text.contains(' '));
    let is_given = is_clause
        || candidate.is_bound(Role::PASSWORD, LinkStrength::Adjacent)
            && candidate.at > candidate.sentence.first;
    let closing =
        (candidate.following().iter().take(REACH)).find(|token| token.text == opening.text)?;
    let span = candidate.token.start..candidate.sentence.text[..closing.start].trim_end().len();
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
        || value.contains(MARK)
        || candidate.token.is(Role::PASSWORD | Role::PASS)
            && (candidate.link.intersects(Role::COLON) || value.contains(['_', '-']))
            && !value.contains(|c: char| c.is_ascii_digit());
    let is_stand_in = is_stand_in
        || value
            .split_once('=')
            .is_some_and(|(name, rest)| shape::is_readable(name) && rest.len() > 2)
        || value.ends_with('?') && value.contains(' ');
    (is_given && value.len() >= 3 && !(is_name || is_command || is_field || is_stand_in))
        .then_some(span)
}

fn finding(candidate: &Candidate, span: Range<usize>) -> Finding {
    let text = candidate.sentence.text;
    // As in `Server=db;User Id=sa;Password=…`.
    let in_connection_string = candidate.before(3).is_some_and(|token| token.text == ";")
        && text[..span.start].ends_with('=');
    let kind = if in_connection_string {
        Kind::UrlCredential
    } else if candidate.is_bound(Role::SEED, LinkStrength::Stated) {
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
