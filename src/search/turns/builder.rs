//! Makes a segment from turns.

use chrono::{DateTime, Utc};
use foldhash::HashMap;

use super::encoding::{Posting, Row, SPEAKER_MARK, Stretch, Traits, day_of, put_number};
use super::{dictionary, segment};
use crate::text::terms::{Analyzer, Kind, Term, tells_time};

/// How many words from a code, stop words aside, a word still counts as its label.
const CODE_REACH: usize = 3;

/// Roles that name nobody. In a query these words are nearly always a subject, as in "user table".
const NAMELESS_ROLES: [&str; 12] = [
    "agent",
    "ai",
    "assistant",
    "bot",
    "client",
    "customer",
    "developer",
    "human",
    "model",
    "system",
    "tool",
    "user",
];

const ASSISTANT_ROLES: [&str; 6] = ["agent", "ai", "assistant", "bot", "model", "tool"];

/// A turn as it is given to [`SegmentBuilder::push`].
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    /// Who spoke: a name, or a word such as "user".
    pub role: &'a str,
    /// What was said.
    pub text: &'a str,
    /// When it was said. It is kept to the microsecond.
    pub at: DateTime<Utc>,
    /// Any number by which the caller finds the turn again, such as its byte offset.
    pub locator: u64,
}

/// Collects runs of turns, and gives the bytes of a [`super::Segment`].
#[derive(Default)]
pub struct SegmentBuilder {
    analyzer: Analyzer,
    lists: Lists,
    runs: usize,
    stretches: Vec<Stretch>,
    traits: Vec<u8>,
    rows: Vec<u8>,
    /// The current turn's terms as their list's number and the count of words up to them.
    occurrences: Vec<(usize, usize)>,
}

impl SegmentBuilder {
    /// Starts a run, and returns its number. Runs are numbered from zero, and may stay empty.
    pub fn start_run(&mut self) -> usize {
        self.runs += 1;
        self.runs - 1
    }

    /// Adds a turn to the end of the latest run, starting the first run if there is none.
    pub fn push(&mut self, turn: &Turn<'_>) {
        let time = turn.at.timestamp_micros();
        self.runs = self.runs.max(1);
        self.extend_stretch(time);
        self.index_speaker(turn.role);
        let traits = self.index_text(turn.text);
        let is_assistant = ASSISTANT_ROLES.iter().any(|role| role.eq_ignore_ascii_case(turn.role));
        // An assistant only repeats a change, or suggests one.
        let traits = match is_assistant {
            true => traits.0 & !Traits::CHANGES_VALUE | Traits::BY_ASSISTANT,
            false => traits.0,
        };
        self.traits.extend(traits.to_le_bytes());
        Row { locator: turn.locator, time }.put(&mut self.rows);
    }

    /// Returns the number of turns so far.
    pub fn len(&self) -> usize {
        self.traits.len() / Traits::BYTES
    }

    /// Returns the bytes to store, which [`super::Segment::open`] takes back.
    pub fn finish(self) -> Vec<u8> {
        let Lists { numbers, lists } = &self.lists;
        let mut sorted: Vec<(&str, &[u8])> =
            numbers.iter().map(|(term, &number)| (&**term, &*lists[number].bytes)).collect();
        sorted.sort_unstable_by_key(|(term, _)| *term);
        let [guide, terms, postings] = dictionary::write(&sorted);
        let mut stretches = Vec::new();
        self.stretches.iter().for_each(|stretch| stretch.put(&mut stretches));
        segment::assemble([stretches, self.traits, self.rows, guide, terms, postings])
    }

    fn extend_stretch(&mut self, time: i64) {
        let run = self.runs - 1;
        match self.stretches.last_mut() {
            Some(last) if last.run == run && day_of(last.latest) == day_of(time) => {
                last.len += 1;
                last.earliest = last.earliest.min(time);
                last.latest = last.latest.max(time);
            }
            _ => self.stretches.push(Stretch { run, len: 1, earliest: time, latest: time }),
        }
    }

    fn index_speaker(&mut self, role: &str) {
        let turn = self.len();
        self.analyzer.terms(role, |term| {
            if term.kind >= Kind::Word && !NAMELESS_ROLES.contains(&term.spelling) {
                let list = self.lists.number(&format!("{SPEAKER_MARK}{}", term.text));
                self.lists.lists[list].add(turn, false);
            }
        });
    }

    fn index_text(&mut self, text: &str) -> Traits {
        let turn = self.len();
        let (mut words, mut flags, mut codes) = (0, 0, Vec::new());
        let mut tells_of_change = false;
        self.occurrences.clear();
        self.analyzer.terms(text, |term| {
            tells_of_change |= is_change_word(term.spelling);
            words += usize::from(term.kind >= Kind::Common && !term.is_part);
            self.occurrences.push((self.lists.number(term.text), words));
            if term.kind >= Kind::Common && tells_time(term.text) {
                flags |= Traits::TELLS_TIME;
            } else if is_code(&term) {
                flags |= Traits::HOLDS_CODE;
                codes.push(words);
            }
        });
        for &(list, word) in &self.occurrences {
            let next = codes.get(codes.partition_point(|code| code + CODE_REACH < word));
            self.lists.lists[list].add(turn, next.is_some_and(|&code| code <= word + CODE_REACH));
        }
        if text.trim_end().ends_with(['?', '？']) {
            flags |= Traits::ASKS;
        }
        if tells_of_change && text.contains(char::is_numeric) {
            flags |= Traits::CHANGES_VALUE;
        }
        Traits::new(words, flags)
    }
}

#[rustfmt::skip]
fn is_change_word(spelling: &str) -> bool {
    matches!(
        spelling,
        "adjusted" | "bumped" | "changed" | "decreased" | "extended" | "increased" | "instead"
            | "lowered" | "moved" | "now" | "postponed" | "pushed" | "raised" | "reduced"
            | "rescheduled" | "revised" | "shortened" | "switched" | "updated"
    )
}

/// Tells `SW-3182` and `88213` from identifiers that single nothing out, such as `and/or` and `2.5`.
fn is_code(term: &Term<'_>) -> bool {
    let count = |class: fn(&u8) -> bool| term.text.bytes().filter(class).count();
    term.kind == Kind::Identifier
        && count(u8::is_ascii_digit) >= 2
        && count(u8::is_ascii_alphanumeric) >= 4
}

/// The postings of every term so far.
#[derive(Default)]
struct Lists {
    numbers: HashMap<Box<str>, usize>,
    lists: Vec<List>,
}

impl Lists {
    fn number(&mut self, term: &str) -> usize {
        if let Some(&number) = self.numbers.get(term) {
            return number;
        }
        self.numbers.insert(term.into(), self.lists.len());
        self.lists.push(List::default());
        self.lists.len() - 1
    }
}

#[derive(Default)]
struct List {
    bytes: Vec<u8>,
    last_turn: usize,
    last_start: usize,
}

impl List {
    fn add(&mut self, turn: usize, is_beside_code: bool) {
        if turn == self.last_turn && !self.bytes.is_empty() {
            // The flag is the lowest bit of a posting, and so of its first byte.
            self.bytes[self.last_start] |= u8::from(is_beside_code);
            return;
        }
        self.last_start = self.bytes.len();
        put_number(&mut self.bytes, Posting::new(turn - self.last_turn, is_beside_code).0);
        self.last_turn = turn;
    }
}
