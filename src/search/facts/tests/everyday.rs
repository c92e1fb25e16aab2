//! Holds the ranking to its promised quality on the invented memories in `tests/data/everyday`.

use chrono::NaiveDate;
use serde::Deserialize;

use super::{entry, request};
use crate::search::facts::Place;
use crate::search::facts::neighbours::Neighbours;
use crate::search::facts::rank::rank;
use crate::search::facts::term_table::{FactToIndex, TermTable};

#[derive(Deserialize)]
struct Memory {
    facts: Vec<Fact>,
    questions: Vec<Question>,
    unanswerable: Vec<String>,
    updates: Vec<Fact>,
}

#[derive(Deserialize)]
struct Fact {
    id: Option<String>,
    topic: String,
    text: String,
    on: Option<NaiveDate>,
    replaces: Option<String>,
}

#[derive(Deserialize)]
struct Question {
    text: String,
    kind: String,
    answers: Vec<String>,
}

struct Store<'a> {
    topics: Vec<Vec<&'a Fact>>,
    term_tables: Vec<TermTable>,
}

impl<'a> Store<'a> {
    fn new(facts: impl IntoIterator<Item = &'a Fact>) -> Self {
        let mut facts: Vec<&Fact> = facts.into_iter().collect();
        facts.sort_by_key(|fact| &fact.topic);
        let topics: Vec<_> = facts.chunk_by(|a, b| a.topic == b.topic).map(<[_]>::to_vec).collect();
        let term_table = |facts: &Vec<&Fact>| {
            let entries =
                facts.iter().map(|fact| FactToIndex { date: fact.on, ..entry(&fact.text) });
            TermTable::build(&facts[0].topic, None, entries)
        };
        Self { term_tables: topics.iter().map(term_table).collect(), topics }
    }

    fn id(&self, place: Place) -> Option<&'a String> {
        self.topics[place.term_table][place.fact].id.as_ref()
    }

    fn recall(&self, query: &str) -> Vec<&'a String> {
        let hits = rank(&self.term_tables.iter().collect::<Vec<_>>(), &request(query));
        hits.iter().take(5).filter_map(|hit| self.id(hit.place)).collect()
    }
}

/// Asserts that over all memories at least `percent` of the trials succeed.
#[track_caller]
fn assert_share(percent: usize, trials: impl Fn(&Memory) -> Vec<bool>) {
    let mut outcomes = Vec::new();
    for name in ["clinic", "webshop-code", "household", "restaurant", "lab"] {
        let path = format!("{}/tests/data/everyday/{name}.json", env!("CARGO_MANIFEST_DIR"));
        outcomes.extend(trials(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()));
    }
    let (passed, all) = (outcomes.iter().filter(|&&passed| passed).count(), outcomes.len());
    assert!(all > 0 && passed * 100 >= all * percent, "{passed} of {all}");
}

#[test]
fn plain_identifier_and_typo_questions_are_answered() {
    assert_share(97, |memory| {
        let store = Store::new(&memory.facts);
        let is_answered = |question: &Question| {
            store.recall(&question.text).iter().any(|id| question.answers.contains(id))
        };
        let questions = memory.questions.iter();
        questions.filter(|question| question.kind != "paraphrase").map(is_answered).collect()
    });
}

#[test]
fn unanswerable_questions_find_nothing() {
    assert_share(75, |memory| {
        let store = Store::new(&memory.facts);
        memory.unanswerable.iter().map(|query| store.recall(query).is_empty()).collect()
    });
}

#[test]
fn updates_name_the_fact_that_they_replace() {
    assert_share(90, |memory| {
        let names_the_old = |update| {
            let store = Store::new(memory.facts.iter().chain([update]));
            let Fact { topic, replaces, .. } = update;
            let term_table =
                store.topics.iter().position(|facts| facts[0].topic == *topic).unwrap();
            let place = Place { term_table, fact: store.topics[term_table].len() - 1 };
            let neighbours =
                Neighbours::new(&store.term_tables.iter().collect::<Vec<_>>(), 1).of(place);
            neighbours.into_iter().any(|place| store.id(place) == replaces.as_ref())
        };
        memory.updates.iter().map(names_the_old).collect()
    });
}
