//! The searchable form of one file's facts.
//!
//! ```text
//! term table  = count:u32  row{count}  column
//! row    = start:u32  date:i32  until:i32  words:u16  traits:u16  shape:u32
//! column = term*                   the topic's terms, then each fact's from its `start`
//! term   = " " text field:u8       the field is a control byte, which no term holds
//! ```
//!
//! Numbers are little-endian. A term is found by one substring search of the column, so a term table is
//! used as it lies in the cache. Every accessor tolerates arbitrary bytes.

use bitflags::bitflags;
use bytes::{BufMut, Bytes};
use chrono::{Datelike, NaiveDate};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::text::names;
use crate::text::sentence::{self, Sentence};
use crate::text::terms::{Analyzer, Kind, tells_time};

const HEADER_BYTES: usize = 4;
const ROW_BYTES: usize = 20;
const NO_DATE: i32 = i32::MIN;

/// A fact as it is given to [`TermTable::build`].
#[derive(Clone, Debug, Default)]
pub struct FactToIndex<'a> {
    /// The headings above the fact.
    pub section: Option<&'a str>,
    /// The lines that introduce it, outermost first.
    pub lead_ins: Vec<&'a str>,
    /// The fact's label.
    pub key: Option<&'a str>,
    /// What the fact says.
    pub text: &'a str,
    /// The day it was last stated, or the best guess at it.
    pub date: Option<NaiveDate>,
    /// The last day on which it holds.
    pub until: Option<NaiveDate>,
    /// Whether it is in a journal or a daily note.
    pub is_in_journal: bool,
}

bitflags! {
    /// What a fact is like, whatever is asked.
    #[derive(Clone, Copy)]
    pub struct Traits: u16 {
        const TELLS_TIME = 1;
        /// It reports what happened once, or what was going on.
        const EVENT = 1 << 1;
        /// It has a key, or the form of a habit or a lasting state.
        const STANDING = 1 << 2;
        /// It is neither, and its topic has lines of the same shape from other days.
        const ROUTINE = 1 << 3;
        const RULE = 1 << 4;
        const IN_JOURNAL = 1 << 5;
        const ANNOUNCES_CHANGE = 1 << 6;
        /// It is standing in form, and its topic has lines of the same shape from many days. So
        /// are a list of allergies, and an agent's habit of saying that it must tidy its notes.
        const FORMULA = 1 << 7;
    }
}

impl Traits {
    /// Tells whether the fact is a remark that will hardly matter later.
    pub fn is_passing(self) -> bool {
        self.intersects(Self::EVENT | Self::ROUTINE)
    }
}

/// What a file says of itself, which counts for each of its facts.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileLabels<'a> {
    pub topic: &'a str,
    pub title: Option<&'a str>,
    pub aliases: &'a str,
    pub tags: &'a str,
    pub description: Option<&'a str>,
}

/// Where a term stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Description,
    /// The file's name, title and aliases.
    Topic,
    /// The fact's headings and lead-ins, and the file's tags.
    Section,
    /// Stop words and punctuation in the fact's key or text.
    Filler,
    /// Common words in the fact's text.
    Common,
    Text,
    Key,
}

impl Field {
    pub const ALL: [Self; 7] = [
        Self::Description,
        Self::Topic,
        Self::Section,
        Self::Filler,
        Self::Common,
        Self::Text,
        Self::Key,
    ];

    /// Returns the field that `byte` marks, if it ends a term.
    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.get(usize::from(byte)).copied()
    }
}

/// What is stored about a fact besides its terms.
#[derive(Clone, Copy)]
pub(super) struct Row<'a>(&'a [u8; ROW_BYTES]);

impl Row<'_> {
    fn bytes<const N: usize>(self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[at + index])
    }

    fn start(self) -> usize {
        u32::from_le_bytes(self.bytes(0)) as usize
    }

    /// Returns the date as a number that orders facts, the undated first.
    pub fn day_number(self) -> i32 {
        i32::from_le_bytes(self.bytes(4))
    }

    pub fn date(self) -> Option<NaiveDate> {
        NaiveDate::from_num_days_from_ce_opt(self.day_number())
    }

    pub fn has_expired(self, today: NaiveDate) -> bool {
        let until = i32::from_le_bytes(self.bytes(8));
        until != NO_DATE && until < today.num_days_from_ce()
    }

    /// Returns the number of words in the key and text, stop words aside.
    pub fn words(self) -> u16 {
        u16::from_le_bytes(self.bytes(12))
    }

    /// Returns all traits but `ROUTINE` and `FORMULA`, which only a corpus can tell.
    pub fn own_traits(self) -> Traits {
        Traits::from_bits_retain(u16::from_le_bytes(self.bytes(14)))
    }

    /// Returns a hash of the topic and of how the text opens, if the fact may be a routine.
    pub fn shape(self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(16))).filter(|shape| *shape != 0)
    }
}

/// The searchable form of one file's facts. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct TermTable {
    bytes: Bytes,
    len: usize,
}

impl TermTable {
    /// Analyses the facts of a topic. Their positions in `entries` are those of [`super::Place`].
    pub fn build<'a>(
        topic: &str,
        description: Option<&str>,
        entries: impl Iterator<Item = FactToIndex<'a>>,
    ) -> Self {
        Self::rebuild(
            &FileLabels { topic, description, ..FileLabels::default() },
            entries.map(|entry| (entry, None)),
        )
    }

    /// Like [`Self::build`], but a fact may come with its position in another term table, where it had
    /// the same section, lead-ins, key and text. Its terms are then copied from there.
    pub fn rebuild<'a>(
        about: &FileLabels<'_>,
        entries: impl Iterator<Item = (FactToIndex<'a>, Option<(&'a Self, usize)>)>,
    ) -> Self {
        let mut column = Column::default();
        let title = about.title.filter(|title| !names::same(title, about.topic));
        for name in [about.topic, title.unwrap_or_default(), about.aliases] {
            column.push_heading(name, Field::Topic);
        }
        column.push_heading(about.tags, Field::Section);
        column.push_heading(about.description.unwrap_or_default(), Field::Description);

        let day_number =
            |date: Option<NaiveDate>| date.map_or(NO_DATE, |date| date.num_days_from_ce());
        let mut bytes = vec![0; HEADER_BYTES];
        let mut len = 0;
        for (entry, known) in entries {
            bytes.put_u32_le(u32::try_from(column.bytes.len()).unwrap_or(u32::MAX));
            bytes.put_i32_le(day_number(entry.date));
            bytes.put_i32_le(day_number(entry.until));
            let (words, mut traits) =
                match known.filter(|(term_table, fact)| *fact < term_table.len) {
                    Some((term_table, fact)) => {
                        column.bytes.extend_from_slice(term_table.spelled_terms(Some(fact)));
                        (term_table.row(fact).words(), term_table.row(fact).own_traits())
                    }
                    None => column.push_fact(&entry),
                };
            bytes.put_u16_le(words);
            traits.set(Traits::IN_JOURNAL, entry.is_in_journal);
            bytes.put_u16_le(traits.bits());
            let may_be_routine = entry.key.is_none() && !traits.contains(Traits::EVENT);
            let shape = may_be_routine.then(|| sentence::shape(entry.text)).flatten();
            let in_topic = |shape| xxh3_64_with_seed(about.topic.as_bytes(), shape) as u32;
            bytes.put_u32_le(shape.map_or(0, in_topic));
            len += 1;
        }
        bytes[..HEADER_BYTES].copy_from_slice(&(len as u32).to_le_bytes());
        bytes.extend_from_slice(&column.bytes);
        Self { bytes: bytes.into(), len }
    }

    /// Returns the form in which the term table is stored.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes back what [`Self::as_bytes`] gave, without copying or reading through it. Damaged
    /// bytes cause no panic but may give wrong matches, so store them with a checksum.
    pub fn from_bytes(bytes: Bytes) -> Option<Self> {
        let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let len = u32::from_le_bytes(*header) as usize;
        (len <= rest.len() / ROW_BYTES).then_some(Self { bytes, len })
    }

    /// Returns the number of facts.
    pub fn len(&self) -> usize {
        self.len
    }

    fn rows(&self) -> &[[u8; ROW_BYTES]] {
        self.bytes[HEADER_BYTES..][..self.len * ROW_BYTES].as_chunks().0
    }

    pub(super) fn all_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows().iter().map(Row)
    }

    /// Returns the row of a fact, which must exist.
    pub(super) fn row(&self, fact: usize) -> Row<'_> {
        Row(&self.rows()[fact])
    }

    pub(super) fn column(&self) -> &[u8] {
        &self.bytes[HEADER_BYTES + self.len * ROW_BYTES..]
    }

    /// Returns the fact that owns an offset in the column; `None` for the topic's own terms.
    pub(super) fn fact_at(&self, offset: usize) -> Option<usize> {
        self.rows().partition_point(|row| Row(row).start() <= offset).checked_sub(1)
    }

    fn spelled_terms(&self, fact: Option<usize>) -> &[u8] {
        let start =
            |fact: usize| self.rows().get(fact).map_or(self.column().len(), |row| Row(row).start());
        let span = fact.map_or(0..start(0), |fact| start(fact)..start(fact + 1));
        self.column().get(span).unwrap_or_default()
    }

    /// Returns the terms of a fact, or with `None` those of the topic.
    pub(super) fn terms(&self, fact: Option<usize>) -> impl Iterator<Item = (&[u8], Field)> {
        let mut rest = self.spelled_terms(fact);
        std::iter::from_fn(move || {
            let (term, field) = term_at(rest)?;
            rest = &rest[term.len() + 2..];
            Some((term, field))
        })
    }
}

/// Reads the term whose leading space is the first byte of `column`.
pub(super) fn term_at(column: &[u8]) -> Option<(&[u8], Field)> {
    let text = column.get(1..)?;
    let length = text.iter().position(|&byte| byte < b' ')?;
    Some((&text[..length], Field::from_byte(text[length])?))
}

#[derive(Default)]
struct Column {
    bytes: Vec<u8>,
    analyzer: Analyzer,
}

impl Column {
    fn push_heading(&mut self, heading: &str, field: Field) {
        self.analyzer.terms(heading, |term| {
            if term.kind >= Kind::Common {
                push_term(&mut self.bytes, term.text, field);
            }
        });
    }

    /// Returns the fact's number of words, and the traits that its words give it.
    fn push_fact(&mut self, entry: &FactToIndex<'_>) -> (u16, Traits) {
        for heading in entry.section.iter().chain(&entry.lead_ins) {
            self.push_heading(heading, Field::Section);
        }
        let (mut words, mut has_time) = (0_u16, false);
        for (text, field) in
            [(entry.key.unwrap_or_default(), Field::Key), (entry.text, Field::Text)]
        {
            self.analyzer.terms(text, |term| {
                let field = match term.kind {
                    Kind::Symbol | Kind::Stop => Field::Filler,
                    Kind::Common if field == Field::Text => Field::Common,
                    _ => field,
                };
                push_term(&mut self.bytes, term.text, field);
                words = words.saturating_add((field != Field::Filler && !term.is_part).into());
                has_time |= tells_time(term.text);
            });
        }
        let (sentence, mut traits) =
            (Sentence::new(None, entry.text, &mut self.analyzer), Traits::empty());
        traits.set(Traits::TELLS_TIME, has_time);
        traits.set(Traits::EVENT, entry.key.is_none() && sentence.is_passing());
        traits.set(Traits::STANDING, entry.key.is_some() || sentence.is_standing());
        traits.set(Traits::ANNOUNCES_CHANGE, sentence.announces_change());
        traits.set(Traits::RULE, sentence.is_rule());
        (words, traits)
    }
}

fn push_term(column: &mut Vec<u8>, term: &str, field: Field) {
    column.push(b' ');
    column.extend_from_slice(term.as_bytes());
    column.push(field as u8);
}

/// Returns the text to embed for a fact of `topic`. A short fact often leaves its subject to the
/// topic, section, lead-ins and key, so these come first unless the text repeats them.
pub fn fact_to_embed(topic: &str, entry: &FactToIndex<'_>) -> String {
    let lowercase = entry.text.to_lowercase();
    let mut text = String::new();
    let above = [topic].into_iter().chain(entry.section).chain(entry.lead_ins.iter().copied());
    for label in above.chain(entry.key) {
        let label = label.trim_matches([':', '：', '*']).replace(['-', '_', '/'], " ");
        if !lowercase.contains(&label.to_lowercase()) {
            text = text + &label + ": ";
        }
    }
    text + entry.text.trim()
}
