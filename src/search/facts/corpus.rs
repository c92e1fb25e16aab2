//! Finds terms in a list of term tables, whose facts it numbers from zero.

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::Place;
use super::term_table::{Field, Row, TermTable, Traits, term_at};
use crate::search::spelling::{Family, Unknown};

/// Up to this many terms, a substring search for each beats one pass that hashes every term.
const MAX_SCANS: usize = 24;
/// On how many days lines of one shape must have been written to be a routine, and a formula.
const ROUTINE_DAYS: usize = 3;
const FORMULA_DAYS: usize = 5;

/// A fact that holds a term.
#[derive(Clone, Copy)]
pub(super) struct Holder {
    pub number: u32,
    /// The most telling of the fields in which the term stands.
    pub field: Field,
    /// Whether the term stands in the name of the fact's topic.
    pub in_topic: bool,
}

pub(super) struct Corpus<'a> {
    pub term_tables: &'a [&'a TermTable],
    /// The number of each term table's first fact.
    starts: Vec<usize>,
    pub len: usize,
    /// The traits of each fact, by its number.
    pub traits: Vec<Traits>,
}

impl<'a> Corpus<'a> {
    pub fn new(term_tables: &'a [&'a TermTable]) -> Self {
        let mut len = 0;
        let mut starts = Vec::with_capacity(term_tables.len());
        for term_table in term_tables {
            starts.push(len);
            len += term_table.len();
        }
        Self { term_tables, starts, len, traits: traits_of(term_tables) }
    }

    pub fn traits(&self, place: Place) -> Traits {
        self.traits[self.number(place) as usize]
    }

    pub fn number(&self, place: Place) -> u32 {
        (self.starts[place.term_table] + place.fact) as u32
    }

    pub fn place(&self, number: u32) -> Place {
        let term_table = self.starts.partition_point(|&start| start <= number as usize) - 1;
        Place { term_table, fact: number as usize - self.starts[term_table] }
    }

    /// Returns every place, in the order of their numbers.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let term_tables = self.term_tables.iter().enumerate();
        term_tables.flat_map(|(term_table, facts)| {
            (0..facts.len()).map(move |fact| Place { term_table, fact })
        })
    }

    /// Returns the facts just before and after one, in its term table.
    pub fn beside(&self, place: Place) -> impl Iterator<Item = Place> {
        let after =
            Some(place.fact + 1).filter(|&fact| fact < self.term_tables[place.term_table].len());
        place.fact.checked_sub(1).into_iter().chain(after).map(move |fact| Place { fact, ..place })
    }

    pub fn row(&self, place: Place) -> Row<'a> {
        self.term_tables[place.term_table].row(place.fact)
    }

    pub fn terms(&self, place: Place) -> impl Iterator<Item = (&'a [u8], Field)> + use<'a> {
        self.term_tables[place.term_table].terms(Some(place.fact))
    }

    /// Returns a key that orders facts from oldest to newest. Files grow at the end.
    pub fn recency(&self, place: Place) -> (i32, Place) {
        (self.row(place).day_number(), place)
    }

    /// Returns the holders of each of the distinct `terms`, in the order of their numbers.
    pub fn holders(&self, terms: &[&[u8]]) -> Vec<Vec<Holder>> {
        let mut lists = vec![Vec::new(); terms.len()];
        if terms.len() > MAX_SCANS {
            let positions: HashMap<&[u8], usize> = terms.iter().copied().zip(0..).collect();
            for (index, term_table) in self.term_tables.iter().enumerate() {
                for fact in std::iter::once(None).chain((0..term_table.len()).map(Some)) {
                    for (term, field) in term_table.terms(fact) {
                        if let Some(&position) = positions.get(term) {
                            self.note(&mut lists[position], index, fact, field);
                        }
                    }
                }
            }
            return lists;
        }
        let needles: Vec<_> = terms.iter().map(|term| [b" ", *term].concat()).collect();
        let finders: Vec<_> = needles.iter().map(Finder::new).collect();
        // With the term tables outermost, each is fetched from memory once.
        for (index, term_table) in self.term_tables.iter().enumerate() {
            let column = term_table.column();
            for (finder, list) in finders.iter().zip(&mut lists) {
                for offset in finder.find_iter(column) {
                    let end = column.get(offset + finder.needle().len());
                    if let Some(field) = end.and_then(|&byte| Field::from_byte(byte)) {
                        self.note(list, index, term_table.fact_at(offset), field);
                    }
                }
            }
        }
        lists
    }

    /// Returns the holders of the terms that are most like an unknown word, and how alike they are.
    pub fn guess(&self, word: &Unknown<'_>) -> Option<(Vec<Holder>, f32)> {
        let needle = [" ", word.initial()].concat();
        let finder = Finder::new(&needle);
        let mut verdicts: HashMap<&[u8], Option<f32>> = HashMap::default();
        let (mut list, mut best) = (Vec::new(), 0.0);
        for (index, term_table) in self.term_tables.iter().enumerate() {
            let column = term_table.column();
            for offset in finder.find_iter(column) {
                let Some((term, field)) = term_at(&column[offset..]) else {
                    continue;
                };
                if matches!(field, Field::Filler | Field::Common) || !word.may_resemble(term) {
                    continue;
                }
                let Some(likeness) = *verdicts.entry(term).or_insert_with(|| word.likeness(term))
                else {
                    continue;
                };
                if likeness > best {
                    list.clear();
                    best = likeness;
                }
                if likeness == best {
                    self.note(&mut list, index, term_table.fact_at(offset), field);
                }
            }
        }
        (!list.is_empty()).then_some((list, best))
    }

    /// Returns the holders of the other words of a family.
    pub fn relatives(&self, family: &Family<'_>) -> Vec<Holder> {
        let needle = [b" ", family.root()].concat();
        let finder = Finder::new(&needle);
        let mut list = Vec::new();
        for (index, term_table) in self.term_tables.iter().enumerate() {
            let column = term_table.column();
            for offset in finder.find_iter(column) {
                if let Some((term, field)) = term_at(&column[offset..])
                    && !matches!(field, Field::Filler | Field::Common)
                    && family.includes(term)
                {
                    self.note(&mut list, index, term_table.fact_at(offset), field);
                }
            }
        }
        list
    }

    /// Adds one occurrence to a list of holders. Without a fact, it counts for the whole term table.
    fn note(&self, list: &mut Vec<Holder>, term_table: usize, fact: Option<usize>, field: Field) {
        let facts = fact.map_or(0..self.term_tables[term_table].len(), |fact| fact..fact + 1);
        for fact in facts {
            let number = self.number(Place { term_table, fact });
            let in_topic = field == Field::Topic;
            match list.last().and_then(|last| last.number.checked_sub(number)) {
                None => list.push(Holder { number, field, in_topic }),
                // The fact is either the last one, or in a term table that was added as a whole.
                Some(back) => {
                    if let Some(holder) = list.iter_mut().nth_back(back as usize) {
                        holder.field = holder.field.max(field);
                        holder.in_topic |= in_topic;
                    }
                }
            }
        }
    }
}

/// Returns the traits of each fact of some term tables, in order. A cap moves lines to the archive
/// a few at a time, so a routine shows only across files.
pub fn traits_of(term_tables: &[&TermTable]) -> Vec<Traits> {
    let rows = || term_tables.iter().flat_map(|facts| (0..facts.len()).map(|fact| facts.row(fact)));
    let mut days: HashMap<u32, ([i32; FORMULA_DAYS], usize)> = HashMap::default();
    for (shape, day) in rows().filter_map(|row| Some((row.shape()?, row.day_number()))) {
        let (seen, count) = days.entry(shape).or_default();
        if *count < FORMULA_DAYS && !seen[..*count].contains(&day) {
            seen[*count] = day;
            *count += 1;
        }
    }
    let traits = |row: Row<'_>| {
        let (mut traits, days) = (row.own_traits(), row.shape().map_or(0, |shape| days[&shape].1));
        let is_standing = traits.contains(Traits::STANDING);
        traits.set(Traits::ROUTINE, !is_standing && days >= ROUTINE_DAYS);
        traits.set(Traits::FORMULA, is_standing && days >= FORMULA_DAYS);
        traits
    };
    rows().map(traits).collect()
}
