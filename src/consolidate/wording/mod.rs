//! What a sentence says, as far as code can tell: its values, its subjects and its negations.
//!
//! [`ContentWords`] has the words that say most. By them, `cover` holds the values of one text
//! against others, `relation` tells an update from an addition, and `relative` resolves dates such
//! as "next Tuesday". `tokens` has every word, classed by the `vocabulary`. By those, `meaning`
//! proves a rewording, `replacement` a change to the same `subject`, and `labels` a key or a last
//! day. The word lists are English, with the negations of a few other languages; in the rest,
//! numbers, names and shared words still count.

pub mod alike;
pub mod cover;
pub mod labels;
pub mod meaning;
pub mod relation;
mod relative;
pub mod replacement;
mod subject;
pub mod tokens;
mod vocabulary;

use std::borrow::Cow;

use chrono::{Datelike, Month, NaiveDate, Weekday};

use crate::text::dates::iso_day;
use crate::text::terms::{Analyzer, Kind};

const NEGATIONS: [&str; 24] = [
    "avoid", "avoids", "cannot", "jamais", "kein", "keine", "neither", "never", "nicht", "nie",
    "no", "nobody", "non", "none", "nor", "not", "nothing", "nunca", "não", "ohne", "pas", "sans",
    "sin", "without",
];
const UNSPACED_NEGATIONS: [&str; 6] = ["不", "没", "沒", "禁止", "ない", "ません"];
/// Words that turn a value into a bound, or a fact into an exception.
const LIMITS: [&str; 17] = [
    "above", "after", "before", "below", "except", "fewer", "least", "less", "maximum", "minimum",
    "more", "only", "over", "under", "unless", "until", "within",
];
const NUMBERS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
const ORDINALS: [&str; 11] = [
    "zeroth", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
    "tenth",
];
const TENS: [&str; 7] = ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const PARTS_OF_DAY: [&str; 11] = [
    "today",
    "tomorrow",
    "tonight",
    "yesterday",
    "afternoon",
    "evening",
    "midnight",
    "morning",
    "night",
    "noon",
    "weekend",
];
const CONJUNCTIONS: [&str; 6] = ["and", "but", "although", "though", "whereas", "while"];

/// What a number may count. After one, these are part of the value.
const MEASURES: &str = "am pm ms second minute hour day week month year mg mcg g kg ml l km m cm mm mile kb mb gb tb percent";
/// Words that often open a fact, as an order or as a role, and are no names.
const OPENERS: &str = "add always ask book build call check client company customer deploy email format invoice keep \
    next pay payment prefer project remember reply run send ship staff status team test update use user write";

/// What a word does in its sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Number,
    Year,
    Month,
    /// A time, a weekday or a part of the day.
    Time,
    /// A currency, or what a number counts.
    Unit,
    Identifier,
    Name,
    Limit,
    Negation,
    /// A word that names a subject.
    Subject,
    /// A word that turns up under any subject.
    Common,
}

#[derive(Debug, Clone)]
pub(super) struct Word {
    /// The form in which two spellings of it are equal.
    pub term: String,
    pub spelling: String,
    pub role: Role,
    /// Whether it opens a sentence with a capital, and so may or may not be a name.
    pub is_opening: bool,
}

/// The words of a text that say something, clause by clause.
#[derive(Debug, Clone, Default)]
pub(super) struct ContentWords {
    pub clauses: Vec<Vec<Word>>,
}

impl Role {
    /// Tells whether a word in this role must be kept exactly.
    pub fn is_value(self) -> bool {
        !matches!(self, Self::Negation | Self::Subject | Self::Common)
    }
}

impl Word {
    fn weight(&self) -> f32 {
        if self.role == Role::Common { 0.5 } else { 1.0 }
    }
}

impl ContentWords {
    pub fn of(analyzer: &mut Analyzer, text: &str) -> Self {
        let (mut reading, mut clause, mut is_opening) = (Self::default(), Vec::new(), true);
        let spaced = match text.is_ascii() {
            true => Cow::Borrowed(text),
            false => text.replace(['。', '；', '，', '、'], "; ").into(),
        };
        let mut follows_number = false;
        let mut tokens = spaced.split_whitespace().peekable();
        while let Some(token) = tokens.next() {
            let (core, next) = (core_of(token), tokens.peek().copied().unwrap_or_default());
            let lower = core.to_lowercase();
            let rules_out =
                [("rather", "than"), ("instead", "of")].contains(&(lower.as_str(), next));
            if rules_out || CONJUNCTIONS.contains(&lower.as_str()) {
                reading.close(&mut clause);
            }
            let signs = token.chars().filter(|c| {
                matches!(c, '$' | '€' | '£' | '¥' | '₹' | '%')
                    || (matches!(c, '<' | '>' | '≤' | '≥') && token.len() < 4)
            });
            clause.extend(signs.map(|sign| word(&sign.to_string(), token, Role::Unit)));
            let first = clause.len();
            match follows_number.then(|| measure(&lower)).flatten() {
                _ if rules_out => clause.push(word("not", core, Role::Negation)),
                // The number of a list's item says nothing.
                _ if is_opening
                    && token.ends_with(['.', ')'])
                    && lower.len() < 3
                    && number(&lower).is_some()
                    && !next.is_empty() =>
                {
                    continue;
                }
                Some(unit) => clause.push(word(unit, core, Role::Unit)),
                None => read_word(analyzer, core, &mut clause),
            }
            follows_number = number(&lower).is_some();
            let is_label = token.trim_end_matches('*').ends_with(':');
            if let Some(word) = clause
                .get_mut(first)
                .filter(|word| (is_opening || is_label) && word.role == Role::Name)
            {
                word.role = role_of_opening(analyzer, core, next);
                word.is_opening = word.role != Role::Name || !is_third_person(next);
            }
            let end = token.trim_end_matches(['"', '”', ')', '*', '`']);
            is_opening = end.ends_with(['.', '!', '?', ':']) || (is_opening && core.is_empty());
            if end.ends_with(['.', '!', '?', ';', ',']) {
                reading.close(&mut clause);
            }
        }
        reading.close(&mut clause);
        reading
    }

    /// Ends a clause. One of values alone, as in "on the 5th and 15th", belongs to the one before.
    fn close(&mut self, clause: &mut Vec<Word>) {
        let is_whole = clause.iter().any(|word| !word.role.is_value() || word.role == Role::Name);
        match self.clauses.last_mut() {
            Some(last) if !is_whole => last.append(clause),
            _ if clause.is_empty() => {}
            _ => self.clauses.push(std::mem::take(clause)),
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.clauses.iter().flatten()
    }

    pub fn has(&self, word: &Word) -> bool {
        self.words().any(|own| own.term == word.term)
    }

    pub fn is_negated(&self) -> bool {
        self.words().any(|word| word.role == Role::Negation)
    }

    /// Returns the share of this text's words that `other` has, a common word counting half.
    pub fn share_in(&self, other: &Self, counts: impl Fn(&Word) -> bool) -> f32 {
        let all: f32 = self.words().filter(|word| counts(word)).map(Word::weight).sum();
        let shared: f32 =
            self.words().filter(|word| counts(word) && other.has(word)).map(Word::weight).sum();
        if all == 0.0 { 1.0 } else { shared / all }
    }
}

/// Returns the words of a day, as any spelling of it has them.
pub(super) fn words_of_day(day: NaiveDate) -> [Word; 3] {
    let (spelling, month) = (day.to_string(), day.format("%B").to_string().to_lowercase());
    [
        (day.year().to_string(), Role::Year),
        (month, Role::Month),
        (day.day().to_string(), Role::Number),
    ]
    .map(|(term, role)| word(&term, &spelling, role))
}

fn word(term: &str, spelling: &str, role: Role) -> Word {
    Word { term: term.to_owned(), spelling: spelling.to_owned(), role, is_opening: false }
}

/// Returns a token without the punctuation around it, and without a possessive ending.
fn core_of(token: &str) -> &str {
    let is_signed = token.starts_with(['-', '−'])
        && token.chars().nth(1).is_some_and(|c| c.is_ascii_digit() || c == '-');
    let core = token.trim_start_matches(|c: char| !c.is_alphanumeric() && !is_signed);
    let core = core.trim_end_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '+' | '#'));
    ["'s", "’s"].iter().find_map(|ending| core.strip_suffix(ending)).unwrap_or(core)
}

fn read_word(analyzer: &mut Analyzer, core: &str, words: &mut Vec<Word>) {
    let lower = match core.is_ascii() {
        true => core.to_ascii_lowercase(),
        false => core.to_lowercase().replace('’', "'"),
    };
    let is_capital = core.starts_with(char::is_uppercase);
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    let weekday = [&lower, singular]
        .iter()
        .find_map(|name| name.parse::<Weekday>().ok())
        .filter(|_| is_capital || lower.len() > 5);
    let month = lower.parse::<Month>().ok().filter(|_| is_capital || lower.len() > 5);
    if let Some(day) = iso_day(core) {
        words.extend(words_of_day(day));
    } else if NEGATIONS.contains(&lower.as_str()) || lower.ends_with("n't") {
        words.push(word("not", core, Role::Negation));
    } else if let Some((count, unit)) = lower
        .find(char::is_alphabetic)
        .map(|at| lower.split_at(at))
        .and_then(|(count, unit)| Some((number(count)?, measure(unit)?)))
    {
        words.extend([word(&count.0, core, count.1), word(unit, core, Role::Unit)]);
    } else if LIMITS.contains(&lower.as_str()) {
        words.push(word(&lower, core, Role::Limit));
    } else if let Some((number, role)) = number(&lower) {
        words.push(word(&number, core, role));
    } else if let Some(time) = weekday
        .map(|day| day.to_string())
        .or(PARTS_OF_DAY.contains(&singular).then(|| singular.to_owned()))
    {
        words.push(word(&time, core, Role::Time));
    } else if let Some(month) = month {
        words.push(word(&month.name().to_lowercase(), core, Role::Month));
    } else {
        read_terms(analyzer, core, words);
    }
}

fn read_terms(analyzer: &mut Analyzer, core: &str, words: &mut Vec<Word>) {
    let is_spaced = core.is_ascii() || core.chars().all(|c| c < '\u{2E80}');
    let is_code = core
        .contains(|c: char| matches!(c, '0'..='9' | '_' | '/' | '@' | '.' | '+' | '#' | '='))
        || core.starts_with("--");
    // "30-minute" is a number and a word; "SW-3182" is one thing.
    let counted = core.split_once('-').filter(|(count, unit)| {
        number(count).is_some() && unit.len() > 2 && unit.chars().all(char::is_lowercase)
    });
    if let Some((count, unit)) = counted {
        read_word(analyzer, count, words);
        return read_word(analyzer, unit, words);
    } else if is_spaced && is_code {
        return words.push(word(&core.to_lowercase(), core, Role::Identifier));
    }
    words.extend(
        UNSPACED_NEGATIONS
            .iter()
            .find(|negation| !is_spaced && core.contains(**negation))
            .map(|negation| word("not", negation, Role::Negation)),
    );
    let is_capital = is_spaced && core.contains(char::is_uppercase) && core != "I";
    for part in core.split('-') {
        analyzer.terms(part, |term| {
            let role = match term.kind {
                _ if term.text.starts_with(|c: char| c.is_ascii_digit()) => Role::Number,
                // A single capital, as in "plan A", names something.
                _ if is_capital && term.kind != Kind::Symbol => Role::Name,
                Kind::Symbol | Kind::Stop => return,
                Kind::Common => Role::Common,
                _ => Role::Subject,
            };
            words.push(word(term.text, part, role));
        });
    }
}

fn measure(lower: &str) -> Option<&'static str> {
    MEASURES.split(' ').find(|unit| lower == *unit || lower.strip_suffix('s') == Some(unit))
}

/// Tells whether a word looks like what one person does, as in "James approves".
fn is_third_person(word: &str) -> bool {
    word.len() > 3
        && word.ends_with('s')
        && !word.ends_with("ss")
        && word.chars().all(char::is_lowercase)
}

/// Guesses whether the capital of a sentence's first word is that of a name.
fn role_of_opening(analyzer: &mut Analyzer, core: &str, next: &str) -> Role {
    let (lower, mut kind) = (core.to_lowercase(), Kind::Stop);
    analyzer.terms(&lower, |term| kind = kind.max(term.kind));
    let ends_in =
        |endings: &[&str]| core.len() > 4 && endings.iter().any(|ending| core.ends_with(ending));
    let is_opener = OPENERS
        .split_whitespace()
        .any(|opener| lower.strip_prefix(opener).is_some_and(|rest| ["", "s"].contains(&rest)));
    // A plural is not followed by a singular verb.
    let is_singular = (is_third_person(next)
        || ["is", "has", "was"].contains(&next)
        || ends_in(&["as", "os", "us"]))
        && !ends_in(&["ing", "tion", "ment", "ed", "fers", "kes", "ses", "nts", "eds", "rks"]);
    let is_inflected = ends_in(&["s", "ed", "ing", "ly", "tion", "ment"]) && !is_singular;
    match kind {
        Kind::Symbol | Kind::Stop | Kind::Common => Role::Common,
        _ if is_opener => Role::Subject,
        _ if next.starts_with(char::is_uppercase) => Role::Name,
        _ if is_inflected || ["a", "an", "the", "all", "every"].contains(&next) => Role::Subject,
        _ => Role::Name,
    }
}

/// Reads `5`, `5th`, `five`, `1,200.50` or `08:30`.
fn number(lower: &str) -> Option<(String, Role)> {
    let lower = [("twice", "2"), ("thrice", "3")]
        .iter()
        .find(|(word, _)| *word == lower)
        .map_or(lower, |(_, digits)| digits);
    let lower = lower.strip_suffix(".00").unwrap_or(lower);
    let place = |list: &[&str]| list.iter().position(|known| *known == lower);
    if let Some(number) =
        place(&NUMBERS).or(place(&ORDINALS)).or(place(&TENS).map(|tens| 30 + 10 * tens))
    {
        return Some((number.to_string(), Role::Number));
    }
    let digits = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|ending| lower.strip_suffix(ending))
        .unwrap_or(lower);
    let is_number = digits.ends_with(|c: char| c.is_ascii_digit())
        && digits.trim_start_matches('-').chars().all(|c| c.is_ascii_digit() || ",.:".contains(c));
    if !is_number {
        return None;
    }
    let is_grouped = digits
        .split(',')
        .skip(1)
        .all(|group| group.split('.').next().is_some_and(|group| group.len() == 3));
    let plain = if is_grouped { digits.replace(',', "") } else { digits.to_owned() };
    Some(match plain.parse::<u32>() {
        Ok(1900..=2100) if plain == digits => (plain, Role::Year),
        _ if plain.contains(':') => {
            (plain.strip_prefix('0').unwrap_or(&plain).to_owned(), Role::Time)
        }
        _ => (plain, Role::Number),
    })
}
