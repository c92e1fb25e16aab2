//! Gives roles to tokens: single words, phrases of several, and compounds such as `DB_PASSWORD`.

use super::{Form, Token};
use crate::guard::lexicon::{COMPOUND_HEADS, Phrase, Role, is_hangul};

const LONGEST_WORD: usize = 64;

/// Returns the role of one word, which may be a compound.
pub fn role_of(word: &str) -> Role {
    if word.len() > LONGEST_WORD {
        return Role::empty();
    }
    let mut role = Phrase::EMPTY.then(word).role();
    let bytes = word.as_bytes();
    if (2..=4).contains(&bytes.len()) && bytes.iter().all(u8::is_ascii_uppercase) {
        let in_capitals = Phrase::CAPITALS.then(word).role();
        if !in_capitals.is_empty() {
            role = in_capitals | (role & Role::PREFIX);
        }
    }
    if !(role - Role::PREFIX).is_empty() || bytes.len() < 4 {
        role
    } else if (bytes[0] == b'-' || !bytes[1..].iter().all(u8::is_ascii_lowercase))
        && (1..bytes.len()).any(|at| starts_part(bytes, at))
    {
        role | joined_compound(word)
    } else {
        role | closed_compound(word)
    }
}

/// Merges the tokens from `first` on that form a phrase, and runs of unknown unspaced characters.
pub fn join<'a>(text: &'a str, tokens: &mut Vec<Token<'a>>, first: usize) {
    let (mut read, mut kept) = (first, first);
    while let Some(&(mut token)) = tokens.get(read) {
        if token.is(Role::PREFIX) {
            let (more, role) = longest_phrase(&tokens[read..]);
            read += more;
            token.role = (role - Role::PREFIX) | (token.role & Role::PROGRAM);
            token.text = &text[token.start..tokens[read].end()];
        }
        if token.is(Role::PASS | Role::PIN | Role::BANK)
            || token.form == Form::Unspaced && !token.role.is_empty()
        {
            token.role = sense(text, &token, tokens[first..kept].last(), tokens.get(read + 1));
        }
        let is_unknown = |token: &Token| token.form == Form::Unspaced && token.role.is_empty();
        match tokens[first..kept].last_mut() {
            Some(last) if is_unknown(&token) && is_unknown(last) => {
                last.text = &text[last.start..token.end()];
            }
            _ => {
                tokens[kept] = token;
                kept += 1;
            }
        }
        read += 1;
    }
    tokens.truncate(kept);
}

/// Returns the role that a word keeps between these neighbours.
fn sense(text: &str, token: &Token, previous: Option<&Token>, next: Option<&Token>) -> Role {
    if token.text.len() == 3 && token.text.starts_with(is_hangul) {
        // Any syllable also occurs inside longer words. A particle ends a word; a noun begins one.
        let rest = next.filter(|next| next.start == token.end() && next.form == Form::Unspaced);
        let is_whole = if token.is(Role::GRAMMAR) {
            rest.is_none()
        } else {
            !text[..token.start].ends_with(is_hangul)
                && (token.is(Role::UNIT) || rest.is_none_or(|rest| rest.is(Role::GRAMMAR)))
        };
        return if is_whole { token.role } else { Role::empty() };
    }
    // "845 pass" and "lint PASS" are the results of tests.
    let is_result = token.is(Role::PASS)
        && token.text.eq_ignore_ascii_case("pass")
        && next.is_some_and(|next| !matches!(next.text, "=" | ":"))
        && (token.text == "PASS" || previous.is_some_and(|count| count.form == Form::Number));
    // "Pin the version".
    let is_verb = token.is(Role::PIN)
        && next.is_some_and(|next| next.text == "the")
        && token.text != "PIN"
        && token.text.len() <= 4;
    // "Routing" is a bank's only before its number.
    let is_network = token.text.eq_ignore_ascii_case("routing")
        && !next.is_some_and(|next| {
            next.form == Form::Number || next.is(Role::IS | Role::NUMBER | Role::FOR)
        });
    match (is_result, is_verb || is_network) {
        (true, _) => Role::UNIT,
        (_, true) => Role::empty(),
        _ => token.role,
    }
}

/// Returns what a heading or compound is about: "door codes" names a secret, "password policy"
/// does not.
pub fn subject_of(tokens: &[Token]) -> Role {
    let mut subject = Role::empty();
    let mut in_modifier = false;
    for (at, token) in tokens.iter().enumerate() {
        let token = &Token { role: as_modifier(token, tokens.get(at + 1)), ..*token };
        let is_named = subject.intersects(Role::CUE - Role::WEAK_CUE);
        // In "length of the password" the first noun has already decided.
        let is_owner = token.is(Role::OF)
            || token.is(Role::HEAD_FIRST)
                && !token.text.is_ascii()
                && tokens[..at].last().is_some_and(|noun| noun.is(Role::HARMLESS));
        if is_owner && subject.intersects(Role::HARMLESS) {
            break;
        }
        if token.is(Role::PREPOSITION | Role::OPEN | Role::CONJUNCTION | Role::COMMA) {
            in_modifier = is_named;
        } else if token.is(Role::HARMLESS) && !token.is(Role::CUE - Role::WEAK_CUE) {
            let names_document = subject.contains(Role::DOCUMENT) && token.is(Role::OPAQUE);
            if !(in_modifier || names_document) {
                subject = token.role & Role::HARMLESS;
            }
        } else if token.is(Role::CUE - Role::WEAK_CUE) {
            subject = (subject - Role::HARMLESS) | (token.role - Role::GRAMMAR - Role::HARMLESS);
            // A session's id may be either.
            if token.role.contains(Role::TOKEN | Role::OPAQUE) {
                subject |= Role::OPAQUE;
            }
        } else if token.is(Role::CHANGE) && is_named && !in_modifier {
            subject = Role::ATTRIBUTE;
        } else if !subject.intersects(Role::REFERENCE | Role::OPAQUE) {
            subject |= token.role & (Role::CUE | Role::SETTING);
        }
    }
    let marks = Role::PLURAL | Role::HTTP_HEADER | Role::HEAD_FIRST | Role::GERMAN;
    subject & (Role::CUE | Role::SETTING | Role::HARMLESS | marks)
}

/// Weakens a cue that qualifies an unknown noun, as in "token efficiency" and "key decisions".
pub fn as_modifier(cue: &Token, next: Option<&Token>) -> Role {
    const WEAKER: &[(Role, Role)] = &[
        (Role::PASS, Role::empty()),
        (Role::KEY, Role::empty()),
        (Role::LOGIN, Role::empty()),
        (Role::ROOM, Role::empty()),
        (Role::UNLOCK, Role::empty()),
        (Role::CALL, Role::empty()),
        (Role::PASSWORD, Role::PASS),
        (Role::TOKEN, Role::KEY),
        (Role::PHONE, Role::CALL),
    ];
    // A word in capitals is a label, as in `DB_PASSWORD_STAGING`.
    let is_noun = |next: &Token| {
        let is_word =
            next.form == Form::Word && next.text.ends_with(|c: char| c.is_ascii_lowercase());
        // "Password Netflix" says whose it is, unlike "password authentication".
        let is_word = is_word
            && (!cue.is(Role::PASSWORD)
                || next.is(Role::PREDICATE)
                || ["tion", "ing", "ment"].iter().any(|ending| next.text.ends_with(ending)));
        (is_word || next.form == Form::Unspaced)
            && (next.role - Role::PREDICATE - Role::VENUE).is_empty()
    };
    if !cue.is(Role::CUE) || cue.is(Role::HEAD_FIRST | Role::PLURAL) || !next.is_some_and(is_noun) {
        return cue.role;
    }
    let weaken = |role: Role, &(from, to)| if cue.is(from) { (role - from) | to } else { role };
    WEAKER.iter().fold(cue.role, weaken)
}

/// Returns how many further tokens the first one's phrase takes in, and the phrase's role.
fn longest_phrase(tokens: &[Token]) -> (usize, Role) {
    let mut longest = (0, tokens[0].role);
    let mut phrase = Phrase::EMPTY.then(tokens[0].text);
    for (more, token) in tokens.iter().enumerate().skip(1) {
        if token.text.len() > LONGEST_WORD {
            break;
        }
        phrase = phrase.then(token.text);
        let role = phrase.role();
        if !(role - Role::PREFIX).is_empty() {
            longest = (more, role);
        }
        if !role.contains(Role::PREFIX) {
            break;
        }
    }
    longest
}

fn is_joiner(byte: u8) -> bool {
    matches!(byte, b'-' | b'_' | b'.' | b'/')
}

fn starts_part(bytes: &[u8], at: usize) -> bool {
    is_joiner(bytes[at - 1]) || bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase()
}

/// Reads `wifi-password`, `DB_PASSWORD` or `apiKey` as the words it is made of.
fn joined_compound(word: &str) -> Role {
    let bytes = word.as_bytes();
    let is_part = |b: &u8| b.is_ascii_alphanumeric() || !b.is_ascii() || is_joiner(*b);
    if let Some(program) = word.strip_suffix(".exe") {
        return role_of(program) & Role::PROGRAM;
    }
    if word.starts_with(['/', '.']) || !bytes.iter().all(is_part) {
        return Role::empty();
    }
    let mut parts = Vec::with_capacity(8);
    let mut start = 0;
    for end in (1..=bytes.len()).filter(|&at| at == bytes.len() || starts_part(bytes, at)) {
        let text = word[start..end].trim_end_matches(['-', '_', '.', '/']);
        if !text.is_empty() {
            parts.push(Token { text, start, form: Form::Word, role: role_of(text) });
        }
        start = end;
    }
    if parts.iter().all(|part| part.role.is_empty()) {
        return Role::empty();
    }
    join(word, &mut parts, 0);
    let ending = parts.last().map_or(Role::empty(), |last| last.role);
    let role = subject_of(&parts) | (ending & (Role::PREDICATE | Role::UNIT));
    if word.ends_with("_PASS") {
        return Role::PASSWORD;
    }
    // `Bl4ckBox` may be a password, whatever its last part means.
    let is_odd = |part: &Token| part.role.is_empty() && part.text.contains(char::is_numeric);
    if parts.iter().any(is_odd) { role - Role::PREDICATE - Role::UNIT } else { role }
}

/// Reads a German or Dutch compound such as "Türcode" by its last noun.
fn closed_compound(word: &str) -> Role {
    let split = |head: &&str| word.strip_suffix(head).zip(Some(Phrase::EMPTY.then(head).role()));
    let Some((modifier, head)) = (COMPOUND_HEADS.iter())
        .find(|head| {
            head.as_bytes().last_chunk::<2>() == word.as_bytes().last_chunk()
                && word.ends_with(**head)
        })
        .and_then(split)
    else {
        return Role::empty();
    };
    let role = |word| Phrase::EMPTY.then(word).role();
    let unlinked = modifier.strip_suffix(['s', 'n']).unwrap_or(modifier);
    let modifier = (role(modifier) | role(unlinked)) & (Role::CUE | Role::HARMLESS);
    if head.intersects(Role::PASSWORD | Role::TOKEN | Role::KEY) {
        head & (Role::CUE | Role::GERMAN)
    } else if modifier.intersects(Role::CUE) {
        (head | modifier) & Role::CUE
    } else if head.contains(Role::PIN) {
        Role::empty()
    } else {
        Role::REFERENCE
    }
}
