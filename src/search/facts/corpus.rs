//! Finds terms in a list of term tables, whose facts it numbers from zero.

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::Place;
use super::term_table::{Field, Row, TermTable, Traits, term_at};
use crate::search::spelling::{Family, Unknown};

/// Up to this many terms, a substring search for each beats one pass that looks for all.
const MAX_SCANS: usize = 5;
/// An odd number whose product with four bytes has all of them in its high bits.
const MIXER: u32 = 0x9E37_79B1;
/// On how many days lines of one shape must have been written to be a routine, and a formula.
const ROUTINE_DAYS: usize = 3;
const FORMULA_DAYS: usize = 5;

/// A fact that holds a term.
#[derive(Clone, Copy, Debug, PartialEq)]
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
        if terms.len() > MAX_SCANS {
            return self.holders_in_one_pass(terms);
        }
        let mut lists = vec![Vec::new(); terms.len()];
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

    /// Looks only at the terms whose first bytes are as those of one that is sought. Finding the end
    /// of every term takes several times as long, for the branches that the CPU guesses wrong.
    fn holders_in_one_pass(&self, terms: &[&[u8]]) -> Vec<Vec<Holder>> {
        let slot = |bytes: [u8; 4]| (u32::from_le_bytes(bytes).wrapping_mul(MIXER) >> 18) as usize;
        let mut is_opening = [false; 1 << 14];
        for (term, field) in terms.iter().flat_map(|term| Field::ALL.map(|field| (term, field))) {
            let mut spelled = b" ".iter().chain(*term).copied().chain([field as u8]);
            is_opening[slot(std::array::from_fn(|_| spelled.next().unwrap_or(b' ')))] = true;
        }
        let positions: HashMap<&[u8], usize> = terms.iter().copied().zip(0..).collect();
        let mut lists = vec![Vec::new(); terms.len()];
        for (index, term_table) in self.term_tables.iter().enumerate() {
            let column = term_table.column();
            each_space(column, |offset| {
                if column[offset..].first_chunk().is_none_or(|bytes| is_opening[slot(*bytes)])
                    && let Some((term, field)) = term_at(&column[offset..])
                    && let Some(&position) = positions.get(term)
                {
                    self.note(&mut lists[position], index, term_table.fact_at(offset), field);
                }
            });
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

/// Visits the offset of each space. They are too close together for `memchr`, so they are found 64
/// bytes at a time, as the bits of a number.
fn each_space(bytes: &[u8], mut visit: impl FnMut(usize)) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let flags = block.map(|byte| u8::from(byte == b' '));
        // The product has the low bit of each of eight bytes in its top byte.
        let gather =
            |flags| (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let mut spaces =
            u64::from_le_bytes(std::array::from_fn(|at| gather(flags.as_chunks().0[at])));
        while spaces != 0 {
            visit(64 * number + spaces.trailing_zeros() as usize);
            spaces &= spaces - 1;
        }
    }
}

/// Returns the traits of each fact of some term tables, in order. A cap moves lines to the archive
/// a few at a time, so a routine shows only across files.
pub fn traits_of(term_tables: &[&TermTable]) -> Vec<Traits> {
    let rows = || term_tables.iter().flat_map(|facts| facts.all_rows());
    let mut traits: Vec<Traits> = Vec::with_capacity(term_tables.iter().map(|it| it.len()).sum());
    // Most shapes occur once or twice, which a small table of counts shows.
    let mut counts = vec![0_u8; (2 * traits.capacity()).next_power_of_two()];
    let mask = counts.len() - 1;
    rows().for_each(|row| {
        traits.push(row.own_traits());
        if let Some(count) = row.shape().map(|shape| &mut counts[shape as usize & mask]) {
            *count = count.saturating_add(1);
        }
    });
    let is_frequent = |shape: &u32| usize::from(counts[*shape as usize & mask]) >= ROUTINE_DAYS;
    let mut frequent = Vec::new();
    rows().enumerate().for_each(|(number, row)| {
        frequent.extend(row.shape().filter(is_frequent).map(|it| (it, row.day_number(), number)));
    });
    frequent.sort_unstable();
    for alike in frequent.chunk_by(|a, b| a.0 == b.0) {
        let days = alike.chunk_by(|a, b| a.1 == b.1).count();
        for (.., number) in alike {
            let traits = &mut traits[*number];
            let is_standing = traits.contains(Traits::STANDING);
            traits.set(Traits::ROUTINE, !is_standing && days >= ROUTINE_DAYS);
            traits.set(Traits::FORMULA, is_standing && days >= FORMULA_DAYS);
        }
    }
    traits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::facts::term_table::FactToIndex;

    #[test]
    fn one_pass_finds_what_a_search_for_each_term_does() {
        let words = ["7", "x", "db", "dbs", "tea", "team", "teams", "東京", "invoice", "in"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            || Vec::from_iter((0..5).map(|_| words[random.usize(..words.len())])).join(" ");
        let tables = ["tea", "notes", "x"].map(|topic| {
            let texts: Vec<String> = (0..30).map(|_| text()).collect();
            let entry = |text| FactToIndex { text, ..FactToIndex::default() };
            TermTable::build(topic, None, texts.iter().map(String::as_str).map(entry))
        });
        let tables = tables.each_ref();
        let corpus = Corpus::new(&tables);
        let mut terms: Vec<_> =
            corpus.places().flat_map(|at| corpus.terms(at)).map(|it| it.0).collect();
        terms.sort_unstable();
        terms.dedup();
        assert!(terms.len() > MAX_SCANS);
        for (term, found) in terms.iter().zip(corpus.holders(&terms)) {
            assert_eq!(found, corpus.holders(&[term])[0]);
        }
    }
}
