//! Passwords in command lines, by the patterns of `lexicon::programs`.

use std::ops::Range;

use super::url::is_password;
use crate::guard::Finding;
use crate::guard::kind::Kind;
use crate::guard::lexer::Token;
use crate::guard::lexer::phrases::role_of;
use crate::guard::lexicon::programs::PROGRAMS;
use crate::guard::lexicon::{Role, is_unspaced};

/// How far a command is read, in words and in bytes. The bounds keep scanning linear.
const MOST_WORDS: usize = 40;
const LONGEST: usize = 400;

/// Adds the passwords that are given to `program`.
pub fn find(text: &str, program: &Token, found: &mut Vec<Finding>) {
    let name = program
        .text
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .trim_end_matches(".exe")
        .to_ascii_lowercase();
    let is_in_code = text[..program.start].ends_with('`');
    let is_named = |names: &str| {
        names.contains(&name) && names.split(',').any(|known| known.trim_start() == name)
    };
    let words = words(text, program.start);
    let patterns = PROGRAMS.iter().filter(|(names, _)| is_named(names));
    let mut patterns: Vec<_> = patterns.flat_map(|(_, patterns)| patterns.split(", ")).collect();
    for at in 0..words.len() {
        let may_begin = |pattern: &str| match pattern.as_bytes()[0] {
            b'^' | b'<' => at == 0,
            b'_' | b'*' | b'[' => true,
            first => text.as_bytes()[words[at].start] == first,
        };
        let matched = |(index, pattern): (usize, &&str)| {
            Some((index, may_begin(pattern).then(|| matches(text, pattern, &words, at))??))
        };
        if let Some((index, span)) = patterns.iter().enumerate().find_map(matched) {
            // The same option further on is another program's, as in `sshpass -p … ssh -p 22`.
            let has_option = patterns.remove(index).contains(['-', '[', '<', ':']);
            let goes_on = text[span.end..]
                .strip_prefix(' ')
                .is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
            let (value, before) = (&text[span.clone()], &text[..span.start]);
            // A command that is only spoken of is followed by prose.
            let is_prose = before.ends_with(' ')
                && value.chars().all(char::is_alphabetic)
                && (!value.is_ascii()
                    || !(role_of(value) - Role::USER).is_empty()
                    || goes_on && !has_option && !is_in_code);
            let is_path = value.starts_with('/') && !before.ends_with(['\'', '"']);
            if is_password(value)
                && !is_prose
                && !value.ends_with(':')
                && !is_path
                && !value.contains("$(")
            {
                found.push(Finding { kind: Kind::UrlCredential, span });
            }
        }
    }
}

/// Returns the words of the command that begins at `start`, with their quotes. A substitution is one word.
fn words(text: &str, start: usize) -> Vec<Range<usize>> {
    let end = text.floor_char_boundary(start + LONGEST);
    let (mut words, mut from, mut quote) = (Vec::new(), start, None);
    for (at, c) in text[start..end].char_indices().chain([(end - start, '\n')]) {
        let at = start + at;
        // An entry of `.netrc` may have a line for each field.
        let is_field = |name| text[at..end].trim_start().starts_with(name);
        let is_continued = c == '\n'
            && (text[..at].ends_with('\\') || is_field("login ") || is_field("password "));
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            ('(', None) if text[..at].ends_with('$') => quote = Some(')'),
            _ if quote == Some(c) => quote = None,
            ('\n', _) | (' ' | '`', None) => {
                let word = text[from..at].trim_end();
                if matches!(word, "|" | "&&" | "||" | "#") {
                    break;
                }
                words.extend((!matches!(word, "" | "\\")).then_some(from..from + word.len()));
                from = at + 1;
                let ends = c != ' ' && !is_continued || text[..at].ends_with(';');
                if ends || words.len() == MOST_WORDS {
                    break;
                }
            }
            _ => {}
        }
    }
    words
}

/// Returns the password if `pattern` fits the words from `at` on.
fn matches(text: &str, pattern: &str, words: &[Range<usize>], at: usize) -> Option<Range<usize>> {
    let (mut rest, mut password) = (words[at..].iter(), None);
    for (index, part) in pattern.split(' ').enumerate() {
        if let Some(shape) = part.strip_suffix('<') {
            let input = input(text, words)?;
            return fit(text, &format!("{shape}*"), input)?;
        }
        if part == "^" {
            rest.next();
            continue;
        }
        let is_option = |word: &&Range<usize>| text[word.start..].starts_with('-');
        let word = rest.find(|word| match part.as_bytes() {
            _ if index == 0 => true,
            [b'-', ..] => text[(*word).clone()] == *part,
            [b'*'] => true,
            _ => !is_option(word),
        })?;
        if part == "*" && is_option(&word) {
            return None;
        }
        password = password.or(fit(text, part, word.clone())?);
    }
    password
}

/// Matches one word. The inner value is the password, if `part` has one.
fn fit(text: &str, part: &str, word: Range<usize>) -> Option<Option<Range<usize>>> {
    let written = &text[word.clone()];
    if let Some(letters) = part.strip_prefix('[') {
        let group = written.strip_prefix('-').filter(|group| group.len() <= 5)?;
        return letters.chars().all(|c| c == ']' || group.contains(c)).then_some(None);
    }
    let Some((before, after)) = part.split_once('*') else {
        let is_any = part.strip_suffix('_').is_some_and(|prefix| written.starts_with(prefix));
        return (is_any || written == part).then_some(None);
    };
    let word = unquoted(text, word);
    let (prefix, separator) = before.split_once('_').unwrap_or((before, ""));
    let (user, mut value) = text[word.clone()].strip_prefix(prefix)?.split_once(separator)?;
    let start = word.end - value.len();
    if let Some(separator) = after.strip_suffix('_') {
        value = value.rsplit_once(separator)?.0;
    }
    let is_other = [user, value].iter().all(|it| it.parse::<u32>().is_ok())
        || user.starts_with('@')
        || value.starts_with("//");
    (!is_other).then(|| Some(unquoted(text, start..start + value.len())))
}

/// Returns `word` without its quotes, or else without the prose that follows it.
fn unquoted(text: &str, word: Range<usize>) -> Range<usize> {
    let written = &text[word.clone()];
    if let Some(rest) = written.strip_prefix(['\'', '"'])
        && let Some(length) = rest.find(&written[..1])
    {
        // What `echo -e` feeds a program ends at its first line.
        let length = rest[..length].find("\\n").unwrap_or(length);
        return word.start + 1..word.start + 1 + length;
    }
    let value =
        written.split(|c| is_unspaced(c) || "。，、".contains(c)).next().unwrap_or_default();
    word.start..word.start + value.trim_end_matches(['.', ',', ';', ')']).len()
}

/// Returns the word of `echo WORD | command` or `command <<< WORD`.
fn input(text: &str, words: &[Range<usize>]) -> Option<Range<usize>> {
    if let Some(pair) = words.windows(2).find(|pair| &text[pair[0].clone()] == "<<<") {
        return Some(pair[1].clone());
    }
    let start = text.floor_char_boundary(words[0].start.saturating_sub(LONGEST / 2));
    let before = text[start..words[0].start].trim_end().trim_end_matches("sudo").trim_end();
    let before = before.strip_suffix('|')?;
    let echo = before.rfind("echo ").max(before.rfind("printf "))?;
    let last = self::words(&text[..start + before.len()], start + echo).pop()?;
    (text[last.end..start + before.len()].trim().is_empty()).then_some(last)
}
