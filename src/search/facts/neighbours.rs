//! Finds the facts that a new fact may repeat or make obsolete.

use std::cell::RefCell;

use foldhash::HashMap;

use super::Place;
use super::corpus::Corpus;
use super::term_table::{Field, TermTable, Traits};
use crate::search::score::rarity;

const MAX_NEIGHBOURS: usize = 3;
const LEAST_LIKENESS: f32 = 0.25;

/// From this many lookups on, listing every term's holders once beats a scan for each lookup.
const LOOKUPS_WORTH_INVERTING: usize = 16;

/// How many holders one lookup visits, rarest terms first. This keeps a large batch linear.
const MAX_VISITS: usize = 256;
const MAX_PASSED_OVER: usize = 16 * MAX_VISITS;

/// How many of the facts visited are compared in full.
const MAX_COMPARED: usize = 24;

/// The numbers of the facts that hold each term in their key or text, in order.
type Holders<'a> = HashMap<&'a [u8], Vec<u32>>;

/// The near matches of facts, for a write to report.
pub struct Neighbours<'a> {
    corpus: Corpus<'a>,
    inverted: Option<Holders<'a>>,
    /// During a lookup, each visited fact's place in the shortlist, from 1. Otherwise all are 0.
    slots: RefCell<Vec<u16>>,
}

/// A word of the fact whose neighbours are sought.
struct Word<'a> {
    holders: &'a [u32],
    weight: f32,
    names_subject: bool,
}

impl<'a> Neighbours<'a> {
    /// Prepares for about `lookups` calls of [`Self::of`]. The number affects only the speed.
    pub fn new(term_tables: &'a [&'a TermTable], lookups: usize) -> Self {
        let corpus = Corpus::new(term_tables);
        let inverted = (lookups >= LOOKUPS_WORTH_INVERTING).then(|| invert(&corpus));
        Self { slots: vec![0; corpus.len].into(), corpus, inverted }
    }

    /// Prepares for questions about these facts alone, with one pass for all their terms.
    pub fn only_of(term_tables: &'a [&'a TermTable], places: &[Place]) -> Self {
        let corpus = Corpus::new(term_tables);
        let terms = places.iter().flat_map(|place| corpus.terms(*place));
        let mut terms: Vec<_> = terms.filter(|(_, field)| *field >= Field::Common).collect();
        terms.sort_unstable();
        terms.dedup_by_key(|(term, _)| *term);
        Self { slots: vec![0; corpus.len].into(), inverted: Some(scan(&corpus, &terms)), corpus }
    }

    pub fn traits(&self, place: Place) -> Traits {
        self.corpus.traits(place)
    }

    /// Returns a fact's date as a number that orders facts, the undated first.
    pub fn day_number(&self, place: Place) -> i32 {
        self.corpus.row(place).day_number()
    }

    /// Returns at most three other facts on the same subject, the most alike first.
    pub fn of(&self, place: Place) -> Vec<Place> {
        let scored = self.scored(place, |_| true);
        let least = scored.first().map_or(0.0, |(best, _)| best * 0.5).max(LEAST_LIKENESS);
        let close = scored.iter().take_while(|(likeness, _)| *likeness >= least);
        close.take(MAX_NEIGHBOURS).map(|(_, other)| *other).collect()
    }

    /// Returns the facts that share most words with one and are no passing remarks, the most alike
    /// first. One that shares few counts only if either of the two announces a change.
    pub fn lasting_near(&self, place: Place) -> Vec<Place> {
        let is_lasting = |number: u32| !self.corpus.traits[number as usize].is_passing();
        let announces = |place| self.traits(place).contains(Traits::ANNOUNCES_CHANGE);
        let mut scored = self.scored(place, is_lasting);
        scored.retain(|(likeness, other)| {
            *likeness >= LEAST_LIKENESS || announces(*other) || announces(place)
        });
        scored.into_iter().map(|(_, other)| other).collect()
    }

    fn scored(&self, place: Place, is_wanted: impl Fn(u32) -> bool) -> Vec<(f32, Place)> {
        let corpus = &self.corpus;
        if corpus
            .term_tables
            .get(place.term_table)
            .is_none_or(|term_table| place.fact >= term_table.len())
        {
            return Vec::new();
        }
        let mut terms: Vec<_> =
            corpus.terms(place).filter(|(_, field)| *field >= Field::Common).collect();
        terms.sort_unstable();
        terms.dedup_by_key(|(term, _)| *term);

        let scanned;
        let holders = match &self.inverted {
            Some(inverted) => inverted,
            None => {
                scanned = scan(corpus, &terms);
                &scanned
            }
        };
        let word = |(term, field): &(&[u8], Field)| {
            let holders = holders.get(*term).map_or(&[][..], Vec::as_slice);
            let names_subject = *field != Field::Common;
            let by_kind = if names_subject { 1.0 } else { 0.5 };
            let weight = by_kind * rarity(holders.len().saturating_sub(1), corpus.len);
            Word { holders, weight, names_subject }
        };
        let mut words: Vec<Word<'_>> = terms.iter().map(word).collect();
        words.sort_by_key(|word| (!word.names_subject, word.holders.len()));

        let mut scored: Vec<(f32, Place)> =
            shortlist(&words, corpus.number(place), is_wanted, &mut self.slots.borrow_mut())
                .into_iter()
                .map(|number| corpus.place(number))
                .filter_map(|other| Some((self.likeness(place, &words, other)?, other)))
                .collect();
        scored.sort_unstable_by(|a, b| {
            b.0.total_cmp(&a.0).then_with(|| corpus.recency(b.1).cmp(&corpus.recency(a.1)))
        });
        scored
    }

    /// Returns something like the cosine of two facts' words; `None` if they are unrelated.
    fn likeness(&self, place: Place, words: &[Word<'_>], other: Place) -> Option<f32> {
        let number = self.corpus.number(other);
        let (mut shared, mut total, mut count, mut shares_subject) = (0.0, 0.0, 0_u16, false);
        for word in words {
            total += word.weight;
            if word.holders.binary_search(&number).is_ok() {
                shared += word.weight;
                shares_subject |= word.names_subject;
                count = count.saturating_add(1);
            }
        }
        // General words tie facts together only by opening both, as in "Works at A", "Works at B".
        let opening = |place| self.corpus.terms(place).find(|(_, field)| *field >= Field::Common);
        if !shares_subject && opening(place) != opening(other) {
            return None;
        }
        let other_length = self.corpus.row(other).words().max(count);
        let overlap =
            (shared / total).powf(0.75) * (f32::from(count) / f32::from(other_length)).powf(0.25);
        Some(if other.term_table == place.term_table { overlap * 2.0 } else { overlap })
    }
}

/// Returns the numbers of the facts that share most of the first `words`.
fn shortlist(
    words: &[Word<'_>],
    own_number: u32,
    is_wanted: impl Fn(u32) -> bool,
    slots: &mut [u16],
) -> Vec<u32> {
    let visits = words.iter().flat_map(|word| {
        // Of a word that very many facts hold, those written just before this one are visited.
        let (before, after) =
            word.holders.split_at(word.holders.partition_point(|&number| number < own_number));
        before.iter().rev().chain(after.iter().skip(1)).map(|&number| (number, word.weight))
    });
    let mut shared: Vec<(u32, f32)> = Vec::with_capacity(MAX_VISITS);
    let visits = visits.take(MAX_PASSED_OVER).filter(|(number, _)| is_wanted(*number));
    visits.take(MAX_VISITS).for_each(|(number, weight)| {
        let slot = &mut slots[number as usize];
        if *slot == 0 {
            shared.push((number, 0.0));
            *slot = shared.len() as u16;
        }
        shared[usize::from(*slot) - 1].1 += weight;
    });
    shared.iter().for_each(|(number, _)| slots[*number as usize] = 0);
    if shared.len() > MAX_COMPARED {
        let nearness = |number: u32| (number.abs_diff(own_number), number);
        shared.select_nth_unstable_by(MAX_COMPARED, |a, b| {
            b.1.total_cmp(&a.1).then_with(|| nearness(a.0).cmp(&nearness(b.0)))
        });
    }
    shared.iter().take(MAX_COMPARED).map(|(number, _)| *number).collect()
}

fn scan<'a>(corpus: &Corpus<'a>, terms: &[(&'a [u8], Field)]) -> Holders<'a> {
    let terms: Vec<&[u8]> = terms.iter().map(|(term, _)| *term).collect();
    let lists = corpus.holders(&terms).into_iter().map(|list| {
        let in_text = list.iter().filter(|holder| holder.field >= Field::Common);
        in_text.map(|holder| holder.number).collect()
    });
    terms.iter().copied().zip(lists).collect()
}

fn invert<'a>(corpus: &Corpus<'a>) -> Holders<'a> {
    let mut holders = Holders::default();
    for (place, number) in corpus.places().zip(0..) {
        for (term, _) in corpus.terms(place).filter(|(_, field)| *field >= Field::Common) {
            let list = holders.entry(term).or_default();
            if list.last() != Some(&number) {
                list.push(number);
            }
        }
    }
    holders
}
