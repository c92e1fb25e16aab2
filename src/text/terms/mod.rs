//! Splits text into the terms by which it is searched.
//!
//! Stored text and queries go through the same [`Analyzer`], so no character is search syntax. Text
//! is first folded (`fold`), then cut into runs: words and identifiers (`compound`), scripts that
//! are written without spaces (`unspaced`), emoji and punctuation. Words are stemmed and graded by
//! how much they say (`lexicon`).

mod compound;
mod fold;
mod lexicon;
#[cfg(test)]
mod tests;
mod unspaced;

use std::cell::Cell;

use foldhash::HashMap;
use unicode_normalization::char::is_combining_mark;

pub use self::lexicon::{stem, tells_time};

/// Longer terms are cut, which bounds the work that one pasted blob can cause.
const MAX_TERM_BYTES: usize = 96;

/// How much a term says about the text that holds it, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A run of punctuation, such as `->`.
    Symbol,
    /// A function word, such as "the" or "don't".
    Stop,
    /// A word that turns up under any subject, such as "get" or "thing".
    Common,
    /// A word that names a subject.
    Word,
    /// A name that must be matched exactly, such as `SW-3182`, `C++` or `--force`.
    Identifier,
}

/// One searchable unit of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term<'a> {
    /// What is indexed and looked up. Never empty, and free of spaces and control characters.
    pub text: &'a str,
    /// The word before stemming.
    pub spelling: &'a str,
    /// How much the term says.
    pub kind: Kind,
    /// Whether this is one of several terms that stand for the same written word.
    pub is_part: bool,
}

/// The stem and kind of each word, by its lower case.
type Stems = HashMap<Box<str>, (Box<str>, Kind)>;

/// About two megabytes.
const MOST_STEMS_HANDED_ON: usize = 16_384;

thread_local! {
    /// What the last analyzer knew. Files and agents share most of their words.
    static STEMS: Cell<Stems> = Cell::default();
}

/// Finds the terms of texts. It remembers the words it has stemmed, and hands them on to the next.
pub struct Analyzer {
    stems: Stems,
    lowercase: String,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self { stems: STEMS.try_with(Cell::take).unwrap_or_default(), lowercase: String::new() }
    }
}

impl Drop for Analyzer {
    fn drop(&mut self) {
        if self.stems.len() <= MOST_STEMS_HANDED_ON {
            let _ = STEMS.try_with(|stems| stems.set(std::mem::take(&mut self.stems)));
        }
    }
}

impl Analyzer {
    /// Calls `visit` with each term of `text`, in order, repeats included.
    pub fn terms(&mut self, text: &str, mut visit: impl FnMut(Term<'_>)) {
        let text = fold::fold(text);
        let mut sink = Sink {
            analyzer: self,
            visit: &mut visit,
            is_shouted: text.len() > 3 && !text.chars().any(char::is_lowercase),
        };
        let mut at = 0;
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let class = Class::of(first);
            let run = || &rest[..run_length(rest, class)];
            at += match class {
                Class::Space => first.len_utf8(),
                Class::Letter => compound::read(&text[..at], rest, &mut sink),
                Class::Unspaced => unspaced::read(run(), &mut sink),
                Class::Emoji => read_emoji(rest, &mut sink),
                Class::Punctuation => read_punctuation(run(), &mut sink),
            };
        }
    }
}

/// Where the readers of each kind of run send what they find.
struct Sink<'a> {
    analyzer: &'a mut Analyzer,
    visit: &'a mut dyn FnMut(Term<'_>),
    /// In a text that is all capitals, capitals do not mark an acronym.
    is_shouted: bool,
}

impl Sink<'_> {
    /// Emits `text` as it is.
    fn verbatim(&mut self, text: &str, kind: Kind, is_part: bool) {
        let text = clip(text);
        (self.visit)(Term { text, spelling: text, kind, is_part });
    }

    /// Emits the stem of a word.
    fn word(&mut self, word: &str, is_part: bool) {
        let Analyzer { stems, lowercase } = &mut *self.analyzer;
        lowercase.clear();
        fold::push_lowercase(lowercase, clip(word));
        let (text, kind) = match stems.get(lowercase.as_str()) {
            Some(known) => known,
            None => &*stems.entry(lowercase.as_str().into()).or_insert(lexicon::look_up(lowercase)),
        };
        // The `e` of `e-mail` and the `03` of a date are found in too many other things.
        let is_scrap = is_part && text.len() <= 2;
        let kind = if is_scrap { Kind::Common.min(*kind) } else { *kind };
        (self.visit)(Term { text, spelling: lowercase, kind, is_part });

        let is_acronym = kind == Kind::Stop
            && matches!(word.len(), 2 | 3)
            && word.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_acronym && !self.is_shouted {
            // "IT" and "US" keep their capitals, which sets them apart from "it" and "us".
            self.verbatim(word, Kind::Word, is_part);
        }
    }
}

fn clip(mut text: &str) -> &str {
    if text.len() > MAX_TERM_BYTES {
        let end = (0..=MAX_TERM_BYTES).rfind(|&end| text.is_char_boundary(end));
        text = &text[..end.unwrap_or(0)];
    }
    text
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Space,
    Letter,
    Unspaced,
    Emoji,
    Punctuation,
}

impl Class {
    #[inline]
    fn of(character: char) -> Self {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' => Self::Letter,
            // Quotes and backticks wrap a term and are never part of it.
            '\0'..=' ' | '"' | '`' | '\x7f' => Self::Space,
            '!'..='~' => Self::Punctuation,
            _ => Self::of_non_ascii(character),
        }
    }

    fn of_non_ascii(character: char) -> Self {
        match character {
            '\u{2300}'..='\u{23ff}'
            | '\u{2600}'..='\u{27bf}'
            | '\u{2b00}'..='\u{2bff}'
            | '\u{1f000}'..='\u{1faff}' => Self::Emoji,
            _ if unspaced::holds(character) => Self::Unspaced,
            _ if character.is_alphanumeric() || is_combining_mark(character) => Self::Letter,
            _ if character.is_whitespace() || character.is_control() => Self::Space,
            _ => Self::Punctuation,
        }
    }
}

/// Returns the length in bytes of the run of `class` that `text` starts with.
#[inline]
fn run_length(text: &str, class: Class) -> usize {
    text.find(|character| Class::of(character) != class).unwrap_or(text.len())
}

fn read_emoji(text: &str, sink: &mut Sink<'_>) -> usize {
    let is_flag_half = |character: &char| ('\u{1f1e6}'..='\u{1f1ff}').contains(character);
    let is_flag = text.chars().take(2).filter(is_flag_half).count() == 2;
    let length = text.chars().take(1 + usize::from(is_flag)).map(char::len_utf8).sum();
    sink.verbatim(&text[..length], Kind::Word, false);
    length
}

fn read_punctuation(run: &str, sink: &mut Sink<'_>) -> usize {
    let symbol = match run.strip_suffix(['.', ',']) {
        Some(before) if !before.ends_with('.') => before,
        _ => run,
    };
    if !symbol.is_empty() {
        sink.verbatim(symbol, Kind::Symbol, false);
    }
    run.len()
}
