mod everyday;
mod meaning;
mod neighbours;
mod ranking;

use chrono::NaiveDate;

use super::rank::{Request, rank};
use super::term_table::{FactToIndex, TermTable};

fn day(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

fn entry(text: &str) -> FactToIndex<'_> {
    FactToIndex { text, date: Some(day("2026-12-01")), ..FactToIndex::default() }
}

fn term_table(topic: &str, texts: &[&str]) -> TermTable {
    TermTable::build(topic, None, texts.iter().map(|text| entry(text)))
}

fn request(query: &str) -> Request<'_> {
    Request {
        query,
        today: day("2026-12-25"),
        include_expired: false,
        is_unasked: false,
        explain: usize::MAX,
    }
}

/// Returns the texts that `query` finds in a topic of `entries`, best first.
fn find_in<'a>(entries: &[FactToIndex<'a>], query: &str) -> Vec<&'a str> {
    let term_table = TermTable::build("general", None, entries.iter().cloned());
    rank(&[&term_table], &request(query)).iter().map(|hit| entries[hit.place.fact].text).collect()
}

fn find<'a>(texts: &[&'a str], query: &str) -> Vec<&'a str> {
    find_in(&texts.iter().map(|text| entry(text)).collect::<Vec<_>>(), query)
}
