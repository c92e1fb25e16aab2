//! Works out what each fact, and the facts written with it, have of the query.

use foldhash::HashMap;

use super::corpus::{Corpus, Holder};
use super::term_table::Field;
use crate::search::query::{Query, QueryTerm};
use crate::search::score::{rarity, saturate};
use crate::search::spelling;
use crate::text::terms::Kind;

/// What one fact has of the query. A query term's value grows with its weight and its rarity.
#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    /// The values of the query terms that it holds, by the strength of their fields.
    pub words: f32,
    /// The share of `words` that the key holds.
    pub in_key: f32,
    /// The values of the query terms of which it holds only a relative.
    pub relatives: f32,
    /// The values of the query terms that only the fact before or after it holds, written the same
    /// day.
    pub nearby: f32,
    /// The plain weights of the query terms that it holds.
    pub weight: f32,
    /// How many query terms its own key and text hold.
    pub count: u32,
    /// A fingerprint of which query terms it holds.
    pub query_terms: u32,
    pub has_subject: bool,
    pub has_identifier: bool,
    pub has_name: bool,
    pub in_named_topic: bool,
    /// Whether the query names its topic before any other, as a sentence does its subject.
    pub in_first_topic: bool,
}

pub(super) struct Evidence {
    /// For each fact, its position in `found`. Most match nothing, and share position 0.
    slots: Vec<u32>,
    found: Vec<Match>,
    /// The values of the query terms among the facts of each day.
    pub days: HashMap<i32, f32>,
    /// The `Match::words` of a fact that held every query term.
    pub total: f32,
}

impl Evidence {
    pub fn gather(corpus: &Corpus<'_>, query: &Query) -> Self {
        let terms: Vec<&[u8]> =
            query.query_terms.iter().map(|query_term| query_term.term.as_bytes()).collect();
        let mut lists: Vec<(Vec<Holder>, f32)> =
            corpus.holders(&terms).into_iter().map(|list| (list, 1.0)).collect();
        for (index, word) in spelling::unknown_words(query, |index| !lists[index].0.is_empty()) {
            lists[index] = corpus.guess(&word).unwrap_or_default();
        }

        let mut evidence = Self {
            slots: vec![0; corpus.len],
            found: vec![Match::default()],
            days: HashMap::default(),
            total: 0.0,
        };
        let mut has_named_topic = false;
        for (query_term, (holders, likeness)) in query.query_terms.iter().zip(&lists) {
            // A description speaks for a whole file, and must not make its words seem common.
            let count = holders.iter().filter(|holder| holder.field > Field::Description).count();
            let value = value_of(query_term, count, corpus);
            evidence.total += value;
            evidence.add_holders(query_term, holders, value * likeness, !has_named_topic);
            if holders.iter().any(|holder| holder.in_topic) {
                has_named_topic |= query_term.names_subject();
            } else {
                evidence.add_surroundings(corpus, holders, value * likeness);
            }
            if let Some(family) = spelling::Family::of(query_term, query) {
                let mut relatives = corpus.relatives(&family);
                relatives.retain(|relative| !holds(holders, relative.number));
                let value = value_of(query_term, count + relatives.len(), corpus);
                for relative in relatives {
                    evidence.entry(relative.number).relatives += value * strength(relative.field);
                }
            }
        }
        evidence
    }

    /// Returns the match of each fact, in the order of their numbers.
    pub fn matches(&self) -> impl Iterator<Item = &Match> {
        self.slots.iter().map(|&slot| &self.found[slot as usize])
    }

    fn entry(&mut self, number: u32) -> &mut Match {
        let slot = &mut self.slots[number as usize];
        if *slot == 0 {
            *slot = self.found.len() as u32;
            self.found.push(Match::default());
        }
        &mut self.found[*slot as usize]
    }

    fn add_holders(
        &mut self,
        query_term: &QueryTerm,
        holders: &[Holder],
        value: f32,
        is_first_topic: bool,
    ) {
        let fingerprint = xxhash_rust::xxh3::xxh3_64(query_term.term.as_bytes()) as u32;
        let is_identifier = query_term.kind == Kind::Identifier && !query_term.is_part;
        for holder in holders {
            let in_named_topic = holder.in_topic && query_term.names_subject();
            let matched = self.entry(holder.number);
            matched.words += value * strength(holder.field);
            matched.in_key += if holder.field == Field::Key { value } else { 0.0 };
            matched.weight += query_term.weight();
            matched.count += u32::from(holder.field >= Field::Common);
            matched.query_terms ^= fingerprint;
            // Even a general word is the subject of a fact that it labels, as in `**name**: Ann`.
            matched.has_subject |= query_term.names_subject() || holder.field == Field::Key;
            matched.has_identifier |= is_identifier && holder.field >= Field::Text;
            matched.has_name |= query_term.is_name;
            matched.in_named_topic |= in_named_topic;
            matched.in_first_topic |= in_named_topic && is_first_topic;
        }
    }

    /// Facts of one day mostly come from one conversation, and each leaves out what the others say.
    fn add_surroundings(&mut self, corpus: &Corpus<'_>, holders: &[Holder], value: f32) {
        let mut counts: HashMap<i32, f32> = HashMap::default();
        let mut credited = None;
        for holder in holders.iter().filter(|holder| holder.field >= Field::Common) {
            let place = corpus.place(holder.number);
            let day = corpus.row(place).day_number();
            *counts.entry(day).or_default() += 1.0;
            for beside in corpus.beside(place) {
                let number = corpus.number(beside);
                if corpus.row(beside).day_number() == day
                    && !holds(holders, number)
                    && credited.replace(number) != Some(number)
                {
                    self.entry(number).nearby += value;
                }
            }
        }
        for (day, count) in counts {
            *self.days.entry(day).or_default() += value * saturate(count, 1.0);
        }
    }
}

/// A memory is too small for its counts to say much about a word, so rarity is damped.
fn value_of(query_term: &QueryTerm, holders: usize, corpus: &Corpus<'_>) -> f32 {
    query_term.weight() * rarity(holders, corpus.len).sqrt()
}

fn holds(holders: &[Holder], number: u32) -> bool {
    holders.binary_search_by_key(&number, |holder| holder.number).is_ok()
}

/// Returns how much a term in `field` says about the fact itself.
fn strength(field: Field) -> f32 {
    match field {
        Field::Description => 0.25,
        Field::Topic => 0.5,
        Field::Section => 0.75,
        Field::Filler | Field::Common | Field::Text | Field::Key => 1.0,
    }
}
