//! A password that is given after its user's name: `admin:hunter2`, `dana / Winter2031`.

use std::ops::Range;

use super::look::PasswordLikeness::{self, Fair, Strong, Typical, Unmistakable, Words};
use super::look::look;
use super::whole_value;
use super::words::is_description;
use crate::guard::claim::{Candidate, LinkStrength};
use crate::guard::lexer::phrases::role_of;
use crate::guard::lexer::{Form, Token};
use crate::guard::lexicon::Role;
use crate::guard::shape;

/// Returns the password, if the candidate is such a pair or its second half.
pub fn find(candidate: &Candidate) -> Option<Range<usize>> {
    let token = &candidate.token;
    if token.form == Form::Unspaced {
        return None;
    }
    let mut before = (1..=9)
        .filter_map(|distance| candidate.before(distance))
        .filter(|token| !token.is(Role::QUOTE));
    let (value, least) = match token.text.split_once([':', '/']) {
        Some((user, value)) => {
            let is_base64 = token.text.len() > 32 && !token.text.contains(':');
            if !user.starts_with(char::is_alphanumeric)
                || is_base64
                || value.contains(['/', ':', '\\'])
            {
                return None;
            }
            let is_free = candidate.explained.is_empty() && !candidate.is_circumstance();
            let is_announced = candidate.is_bound(Role::USER, LinkStrength::Stated);
            (value, after_slash(candidate, user, is_free, is_announced, before)?)
        }
        None => {
            let (separator, user) = (before.next()?, before.next()?);
            let least = match separator.text {
                _ if candidate.precedes(Role::SLASH) => return None,
                "/" => {
                    let cues = Role::LOGIN | Role::PASSWORD | Role::WIFI;
                    let is_announced = candidate.bond(cues).is_some()
                        || candidate.is_bound(Role::KEY, LinkStrength::Loose)
                            && candidate.ends_clause()
                        || user.is(Role::USER);
                    after_slash(candidate, user.text, true, is_announced, before)?
                }
                ":" if is_mailbox(user.text) => Typical,
                // The label may be a word for "password" in any language.
                ":" if !user.is(Role::HARMLESS | Role::WIFI) => Unmistakable,
                // Any program's `-u dana -p Winter2031`.
                "-p" | "-P"
                    if before.any(|option| matches!(option.text, "-u" | "-U" | "--user")) =>
                {
                    Typical
                }
                _ => after_comma(candidate, separator, user)?,
            };
            (token.text, least)
        }
    };
    let span = token.end() - value.len()..token.end();
    let whole = &candidate.sentence.text[whole_value(candidate, span.clone())];
    let word = Token { text: value, role: role_of(value), ..*token };
    let is_password = match look(whole) {
        _ if word.is(Role::TERM) => false,
        None => least == Words && value.len() >= 4 && value.bytes().all(|b| b.is_ascii_digit()),
        Some(Words) => {
            least == Words
                && value.is_ascii()
                && value != "user"
                && !is_description(&word, Role::empty())
        }
        Some(Fair) => {
            least <= Fair
                && value.len() >= 5
                && value.matches(['-', '.']).count() < 2
                && !shape::is_ticket(value)
        }
        Some(Unmistakable) if least == Unmistakable => !value.contains(['_', '@']),
        Some(look) => look >= least,
    };
    is_password.then_some(span)
}

/// Returns how much like a password the value after a slash or colon must look.
///
/// The pair `is_free` if no noun or preposition accounts for it. `before` leads back from the user.
fn after_slash<'a>(
    candidate: &Candidate,
    user: &str,
    is_free: bool,
    is_announced: bool,
    mut before: impl Iterator<Item = &'a Token<'a>>,
) -> Option<PasswordLikeness> {
    let (mark, label) = (before.next(), before.next());
    let role = role_of(user);
    // "User" and "Benutzer" label a name, whereas "admin" is one.
    let is_account =
        role.contains(Role::USER) && user.is_ascii() && !user.starts_with(['u', 'U', 'b', 'B']);
    // As in `ci.example.com (admin:hunter2)`.
    let follows_site = mark.is_some_and(|mark| mark.is(Role::OPEN))
        && candidate.precedes(Role::CLOSE)
        && label.is_some_and(|site| is_address(site.text));
    // As in "User/password: dana / mango".
    let is_labelled = mark.is_some_and(|mark| mark.is(Role::IS))
        && label.is_some_and(|cue| cue.is(Role::PASSWORD | Role::PASS))
        && candidate.ends_clause();
    let is_login = is_free && candidate.is_bound(Role::LOGIN, LinkStrength::Indirect);
    Some(if is_labelled || is_account && (is_login || follows_site) {
        Words
    } else if is_login {
        Fair
    } else if is_free && is_announced
        || mark.is_some_and(|mark| mark.is(Role::IS)) && label.is_some_and(|cue| cue.is(Role::USER))
        || is_account && (is_free || mark.is_some_and(|mark| mark.is(Role::OPEN)))
        || is_mailbox(user)
        || follows_site && !role.intersects(Role::HARMLESS)
    {
        Typical
    } else if role.is_empty() && user.starts_with(char::is_lowercase) {
        Unmistakable
    } else {
        return None;
    })
}

/// The same for "log in with admin and hunter2" and `login("dana", "hunter2")`.
fn after_comma(candidate: &Candidate, separator: &Token, user: &Token) -> Option<PasswordLikeness> {
    const CALLS: &[&str] = &["login(", "auth=(", "Auth(", "Credential(", "WiFi.begin("];

    if !separator.is(Role::CONJUNCTION | Role::COMMA | Role::WITH) {
        return None;
    }
    let lead = candidate.sentence.text.get(..user.start)?.strip_suffix(['"', '\'']);
    let is_argument = lead.is_some_and(|lead| CALLS.iter().any(|call| lead.ends_with(call)));
    if is_argument || matches!(user.text, "admin" | "root") {
        return Some(Typical);
    }
    let is_user = user.is(Role::USER) || user.text.contains('@');
    (candidate.bond(Role::LOGIN).filter(|_| !separator.is(Role::WITH)))
        .map(|_| if is_user { Typical } else { Strong })
}

fn is_address(text: &str) -> bool {
    shape::is_location(text) && text.contains('.') || text.matches('.').count() == 3
}

fn is_mailbox(text: &str) -> bool {
    text.contains('@') && is_address(text)
}
