//! Cuts a line into words, numbers, mixed strings and punctuation.

pub mod phrases;

use std::ops::Range;

use super::fold::MARK;
use super::lexicon::{Phrase, Role, is_letter, is_unspaced};

/// How a token is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Letters only.
    Word,
    /// Chinese, Japanese, Korean or Thai characters.
    Unspaced,
    /// Digits, in one or several groups: `4821#`, `(415) 555-0142`.
    Number,
    /// Anything else without a space in it: `hunter2`, `wi-fi`, a URL.
    Mixed,
    Punctuation,
    /// A value that is already redacted.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub form: Form,
    pub role: Role,
}

impl Token<'_> {
    /// Joins a label to the text under it.
    pub const COLON: Token<'static> =
        Token { text: ":", start: 0, form: Form::Punctuation, role: Role::IS.union(Role::COLON) };

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is(&self, role: Role) -> bool {
        self.role.intersects(role)
    }
}

const OPENERS: &[char] = &['(', '[', '{', '<', '*', '_', '¿', '¡'];
const CLOSERS: &[char] = &[')', ']', '}', '>', '*', '_', '.', ',', ';', ':', '!', '?'];

/// No card, account or recovery number is longer, in bytes, with its separators.
const LONGEST_NUMBER: usize = 56;
const LONGEST_NAME: usize = 64;

/// Appends the tokens of `text[line]`.
pub fn lex<'a>(text: &'a str, line: Range<usize>, tokens: &mut Vec<Token<'a>>) {
    let first = tokens.len();
    let mut lexer = Lexer { text: &text[..line.end], tokens };
    let mut at = line.start;
    while let Some(c) = lexer.text[at..].chars().next() {
        at = if c == ' ' {
            at + 1
        } else if is_delimiter(c) {
            lexer.delimiter(at, c)
        } else {
            lexer.chunk(at)
        };
    }
    phrases::join(text, tokens, first);
}

struct Lexer<'a, 'b> {
    text: &'a str,
    tokens: &'b mut Vec<Token<'a>>,
}

impl Lexer<'_, '_> {
    fn delimiter(&mut self, at: usize, c: char) -> usize {
        let span = at..at + c.len_utf8();
        match c {
            MARK => self.push(span.clone(), Form::Mark),
            '\'' if is_apostrophe(self.text, at) => {}
            _ if is_unspaced(c) => self.push(span.clone(), Form::Unspaced),
            _ if c.is_whitespace() => {}
            _ => self.punctuation(span.clone()),
        }
        span.end
    }

    /// Reads up to the next delimiter, and returns where it stopped.
    fn chunk(&mut self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let letters = bytes[start..].iter().take_while(|b| b.is_ascii_alphabetic());
        let word_end = start + letters.count();
        if bytes.get(word_end).is_none_or(|&b| b == b' ') {
            self.push(start..word_end, Form::Word);
            return word_end;
        }
        if word_end > start
            && matches!(
                bytes[word_end..],
                [b',' | b'.' | b'!' | b'?'] | [b',' | b'.' | b'!' | b'?', b' ', ..]
            )
        {
            self.push(start..word_end, Form::Word);
            self.punctuation(word_end..word_end + 1);
            return word_end + 1;
        }
        let end = chunk_end(self.text, word_end);
        let mut at = start;
        while at < end {
            at = self.piece(at, end);
        }
        at
    }

    /// Reads one part of a chunk. A spaced number may run past the chunk's `end`.
    fn piece(&mut self, at: usize, end: usize) -> usize {
        if let Some(length) = number_length(&self.text[at..]) {
            self.push(at..at + length, Form::Number);
            return at + length;
        }
        let rest = &self.text[at..end];
        if matches!(rest, "-" | "--" | "/" | "=" | "->" | "=>" | ":=" | "==" | "|" | "#") {
            self.punctuation(at..end);
            return end;
        }
        // Arabic and Hebrew join a preposition to a value.
        let foreign = rest.trim_start_matches(|c| matches!(c, '\u{5D0}'..='\u{64A}'));
        let value = foreign.strip_prefix('-').unwrap_or(foreign);
        if foreign.len() < rest.len() && value.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            self.push(at..end - foreign.len(), Form::Word);
            return end - value.len();
        }
        // A row of stars is a masked value, not emphasis.
        let is_mask = rest.starts_with("****");
        if let Some(c) = rest.chars().next().filter(|c| !is_mask && OPENERS.contains(c)) {
            self.punctuation(at..at + c.len_utf8());
            return at + c.len_utf8();
        }
        if rest.starts_with([':', '=']) && !rest.starts_with("::") {
            self.punctuation(at..at + 1);
            return at + 1;
        }
        if let Some(length) = element_name_length(rest).filter(|_| self.text[..at].ends_with('<')) {
            self.core(at..at + length);
            self.tokens.push(Token { start: at + length, ..Token::COLON });
            return at + length + 1;
        }
        if let Some(length) = self.name_length(rest) {
            self.core(at..at + length);
            return at + length;
        }
        let piece = &rest[..piece_length(rest)];
        let core = if is_mask { piece } else { piece.trim_end_matches(CLOSERS) };
        self.core(at..at + core.len());
        for closer in at + core.len()..at + piece.len() {
            self.punctuation(closer..closer + 1);
        }
        at + piece.len()
    }

    /// Returns the length of `name` if `rest` is `name=value` or `name:value`.
    fn name_length(&self, rest: &str) -> Option<usize> {
        let (length, separator) = (rest.char_indices().take(LONGEST_NAME))
            .find(|&(_, c)| !(is_letter(c) || matches!(c, '0'..='9' | '_' | '-' | '.')))?;
        let (name, value) = (&rest[..length], &rest[length + separator.len_utf8()..]);
        if !matches!(separator, '=' | ':' | '#' | '(') || name.is_empty() || value.starts_with("//")
        {
            return None;
        }
        let is_known = || phrases::role_of(name).intersects(Role::CUE | Role::HARMLESS);
        // After a link the whole chunk is the value, whatever punctuation it holds.
        let follows_link = self.tokens.last().is_some_and(|last| last.is(Role::IS));
        let is_name = match separator {
            '=' if value.trim_matches(['=', '.', ',', ')']).is_empty() => {
                name.len() < 20 || is_known()
            }
            '=' => !follows_link || is_known(),
            ':' => {
                // A file's line, as in `pool.cpp:362`.
                let is_place =
                    name.contains('.') && phrases::role_of(name).contains(Role::ATTRIBUTE);
                !(is_place || value.starts_with(':') || phrases::role_of(name).contains(Role::USER))
                    && is_known()
            }
            // "Room#318" is a label and a number, but "Lobby#2030" is one password.
            _ => {
                let labels = (Role::CUE - Role::WEAK_CUE) | Role::CODE | Role::REFERENCE;
                !follows_link
                    && value.starts_with(|c: char| c.is_ascii_digit())
                    && phrases::role_of(name).intersects(labels)
            }
        };
        is_name.then_some(length)
    }

    fn core(&mut self, span: Range<usize>) {
        let core = &self.text[span.clone()];
        if core.chars().all(|c| is_letter(c) || c == '\'') {
            if !core.is_empty() {
                self.push(span, Form::Word);
            }
        } else {
            self.push(span, Form::Mixed);
        }
    }

    fn push(&mut self, span: Range<usize>, form: Form) {
        let text = &self.text[span.clone()];
        let role = match form {
            Form::Word | Form::Mixed => phrases::role_of(text),
            Form::Unspaced => Phrase::EMPTY.then(text).role(),
            Form::Number | Form::Punctuation | Form::Mark => Role::empty(),
        };
        self.tokens.push(Token { text, start: span.start, form, role });
    }

    fn punctuation(&mut self, span: Range<usize>) {
        let text = &self.text[span.clone()];
        let previous = self.tokens.last_mut();
        let role = match text {
            "." => match previous {
                Some(word) if word.is(Role::ABBREVIATION) && word.end() == span.start => {
                    if word.text.eq_ignore_ascii_case("no") || word.text == "n" {
                        word.role = Role::NUMBER;
                    }
                    return;
                }
                // An initial, as in "M. Roux".
                Some(word)
                    if word.text.len() == 1
                        && word.form == Form::Word
                        && word.text != "I"
                        && word.text.starts_with(char::is_uppercase) =>
                {
                    return;
                }
                _ => Role::STOP,
            },
            // "The door code? 4821."
            "?" if previous.is_some_and(|cue| cue.is(Role::CUE))
                && starts_with_value(&self.text[span.end..]) =>
            {
                Token::COLON.role
            }
            "!" | "?" | "。" => Role::STOP,
            "," | ";" | "，" | "；" | "、" | "|" => Role::COMMA,
            ":" | "=" | "->" | "=>" | ":=" | "==" | "→" | "-" | "--" | "—" => Token::COLON.role,
            "\"" | "'" | "`" => Role::QUOTE,
            "(" | "（" | "【" | "[" | "{" | "<" => Role::OPEN,
            ")" | "）" | "】" | "]" | "}" | ">" => Role::CLOSE,
            "/" | "・" => Role::SLASH,
            "#" => Role::NUMBER,
            _ => return,
        };
        self.tokens.push(Token { text, start: span.start, form: Form::Punctuation, role });
    }
}

/// Whether `c` ends a chunk whatever surrounds it.
pub fn is_delimiter(c: char) -> bool {
    if c.is_ascii() {
        return c <= ' ' || matches!(c, '"' | '`' | '\'');
    }
    c.is_whitespace()
        || is_unspaced(c)
        || matches!(c, MARK | '—' | '→' | '，' | '；' | '（' | '）' | '・')
        || matches!(c, '\u{2600}'..='\u{27BF}' | '\u{3001}'..='\u{303F}' | '\u{1F000}'..)
}

fn starts_with_value(text: &str) -> bool {
    let word = text.bytes().skip(1).take(LONGEST_NAME).take_while(|&b| b != b' ');
    word.filter(u8::is_ascii_digit).count() >= 2
}

fn is_apostrophe(text: &str, at: usize) -> bool {
    text[..at].ends_with(|c: char| c.is_alphanumeric() && !is_unspaced(c))
        && text[at + 1..].starts_with(|c: char| c.is_alphabetic() && !is_unspaced(c))
}

fn chunk_end(text: &str, from: usize) -> usize {
    (text[from..].find(is_delimiter)).map_or(text.len(), |length| from + length)
}

/// Returns the length of `name` if `rest` is `name>value`, as in XML.
fn element_name_length(rest: &str) -> Option<usize> {
    let length = rest.bytes().take(LONGEST_NAME).position(|b| b == b'>')?;
    let has_value = rest[length + 1..].starts_with(char::is_alphanumeric);
    (has_value && phrases::role_of(&rest[..length]).intersects(Role::CUE)).then_some(length)
}

/// Returns how far a value runs before a link's target, a closing tag or another `;name=value`.
fn piece_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let mut in_url = false;
    for (at, &b) in bytes.iter().enumerate() {
        let after = &bytes[at + 1..];
        match b {
            b'?' => in_url = true,
            b'<' if at > 0 && after.starts_with(b"/") => return at,
            b'>' if after.starts_with(b"<") => return at + 1,
            b']' if after.starts_with(b"(") => return at + 1,
            b';' | b',' | b'&' if !(in_url && b == b'&') => {
                let is_name = |b: &&u8| b.is_ascii_alphabetic() || **b == b'_';
                let name = after.iter().take_while(is_name).count();
                if name >= 3 && after.get(name) == Some(&b'=') {
                    return if b == b'&' && at > 0 { at } else { at + 1 };
                }
            }
            _ => {}
        }
    }
    rest.len()
}

/// Returns the length of the number that `text` starts with, over all its groups.
fn number_length(text: &str) -> Option<usize> {
    let bytes = &text.as_bytes()[..text.len().min(LONGEST_NUMBER)];
    let digits_at = |at: usize| (bytes.iter().skip(at)).take_while(|b| b.is_ascii_digit()).count();
    let is_dialled = matches!(bytes.first(), Some(b'+' | b'0' | b'('));
    let is_keyed = bytes.starts_with(b"#");
    let mut at = usize::from(is_keyed || bytes.starts_with(b"+"));
    let mut longest = None;
    let mut is_punctuated = false;
    loop {
        if bytes.get(at) == Some(&b'(') {
            let inside = at + 1 + usize::from(bytes.get(at + 1) == Some(&b'+'));
            let digits = digits_at(inside);
            if !(1..=5).contains(&digits) || bytes.get(inside + digits) != Some(&b')') {
                return longest;
            }
            at = inside + digits + 1;
        } else {
            match digits_at(at) {
                0 => return longest,
                digits => at += digits,
            }
            let end = at + usize::from(bytes.get(at) == Some(&b'#'));
            let after = text[end..].chars().take(8).find(|c| !CLOSERS.contains(c));
            if after.is_none_or(is_delimiter)
                || ["](", "</"].iter().any(|mark| text[end..].starts_with(mark))
            {
                longest = Some(end);
            }
        }
        match bytes.get(at) {
            Some(b'-' | b'.' | b'/') => (at, is_punctuated) = (at + 1, true),
            // What follows "2030-03-14 " is another number, but "0171-392 0045" is one.
            Some(b' ') if is_dialled || !(is_punctuated || is_keyed) => at += 1,
            Some(b'(' | b'0'..=b'9') => {}
            _ => return longest,
        }
    }
}
