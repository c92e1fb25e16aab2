use super::{entry, request, term_table};
use crate::search::facts::rank::{query_to_embed, rank, rank_with_meaning};
use crate::search::facts::term_table::{FactToIndex, fact_to_embed};

const TEXTS: [&str; 3] =
    ["Bins are collected on Tuesdays.", "Fixtures live in tests/data.", "SW-3182 is a login bug."];

fn find(query: &str, cosines: [Option<f32>; 3]) -> Vec<usize> {
    let term_table = term_table("general", &TEXTS);
    let hits = rank_with_meaning(&[&term_table], &request(query), |place| cosines[place.fact]);
    hits.iter().map(|hit| hit.place.fact).collect()
}

#[test]
fn a_close_fact_is_found_without_any_of_the_words() {
    assert_eq!(find("rubbish", [0.5, 0.25, 0.1].map(Some)), [0, 1]);
}

#[test]
fn loosely_related_facts_alone_are_no_answer() {
    assert_eq!(find("rubbish", [0.25, 0.25, 0.1].map(Some)), [0; 0]);
}

#[test]
fn a_distant_fact_is_an_answer_only_if_it_stands_out() {
    assert_eq!(find("rubbish", [0.3, 0.0, 0.0].map(Some)), [0]);
    assert_eq!(find("rubbish", [0.3, 0.2, 0.2].map(Some)), [0; 0]);
}

#[test]
fn close_facts_are_answers_although_none_stands_out() {
    assert_eq!(find("rubbish", [0.37, 0.36, 0.35].map(Some)), [0, 1, 2]);
}

#[test]
fn small_talk_needs_a_close_fact() {
    assert_eq!(find("okay, thanks", [0.3, 0.0, 0.0].map(Some)), [0; 0]);
}

#[test]
fn one_shared_word_in_another_sense_is_no_answer() {
    assert_eq!(find("which vendor supplies live chat", [Some(0.1); 3]), [0; 0]);
    assert_eq!(find("live", [Some(0.1); 3]), [1]);
}

#[test]
fn an_exact_identifier_beats_a_closer_meaning() {
    assert_eq!(find("SW-3182", [0.6, 0.1, 0.3].map(Some))[0], 2);
}

#[test]
fn facts_without_usable_vectors_rank_as_without_a_model() {
    let (term_table, request) =
        (term_table("general", &TEXTS), request("which vendor supplies live chat"));
    let hits =
        rank_with_meaning(&[&term_table], &request, |place| (place.fact > 0).then_some(f32::NAN));
    assert_eq!(hits[0].signals, rank(&[&term_table], &request)[0].signals);
}

#[test]
fn a_fact_is_embedded_with_the_labels_that_it_does_not_repeat() {
    let fact = FactToIndex { key: Some("contact-time"), ..entry("Ann prefers calls.") };
    assert_eq!(fact_to_embed("clients", &fact), "clients: contact time: Ann prefers calls.");
    assert_eq!(fact_to_embed("ann", &fact), "contact time: Ann prefers calls.");
}

#[test]
fn a_query_is_embedded_without_the_names_of_topics() {
    let term_tables = [&term_table("ann", &[]), &term_table("pricing", &[])];
    assert_eq!(query_to_embed(&term_tables, "What is Ann's pricing?"), "What is pricing pricing");
    assert_eq!(query_to_embed(&term_tables, "Who is Ann?"), "Who is Ann Ann");
}

#[test]
fn only_a_short_sentence_is_embedded_with_its_content_repeated() {
    let question = "When does the lease end?";
    assert_eq!(query_to_embed(&[], question), "When does the lease end lease end");
    for query in ["lease end", "what is it?", "", &[question; 5].join(" ")] {
        assert_eq!(query_to_embed(&[], query), query);
    }
}
