//! What recall finds, and how much of it.

use mem::Query;

use crate::store::{DraftBuilder, TestStore, fact};

fn store_with(texts: &[&str]) -> TestStore {
    let store = TestStore::new();
    store.write_batch(&Vec::from_iter(texts.iter().copied().map(fact))).unwrap();
    store
}

#[test]
fn punctuation_and_cjk_are_text() {
    let cases = [
        ("pre-edit", "Run the pre-edit hook"),
        ("2026-03-31", "Due 2026-03-31"),
        ("don't", "We don't deploy Fridays"),
        ("GB/s", "The link does 4 GB/s"),
        ("NEAR", "NEAR is a blockchain"),
        ("\"open", "The shop is \"open late"),
        ("C++", "Engine in C++"),
        ("C#", "Tools in C#"),
        ("C", "Driver in C"),
        ("--force", "Never push with --force"),
        ("東京", "明日は東京で会議"),
        ("消息", "用Slack发消息"),
    ];
    let store = store_with(&cases.map(|(_, text)| text));
    for (query, text) in cases {
        assert_eq!(store.hits(query)[0], text);
    }
    assert_eq!(store.hits("Slack"), ["用Slack发消息"]);
}

#[test]
fn a_sentence_finds_partial_matches_and_an_unknown_subject_gets_the_topics() {
    let store = store_with(&["Bob replies only on weekdays", "The boiler is serviced in May"]);
    assert_eq!(store.hits("why is Bob not replying"), ["Bob replies only on weekdays"]);
    let answer = store.recall(&Query::new("what is the capital of Peru")).unwrap().value;
    assert!(answer.hits.is_empty());
    assert_eq!(Vec::from_iter(answer.topics.iter().map(|topic| &topic.name)), ["general"]);
}

#[test]
fn a_pinned_fact_comes_first_and_only_once() {
    let store = store_with(&["Dana is on leave"]);
    store.add(fact("Answer in French").topic("style").pinned());
    let text = |words| store.recall(&Query::new(words)).unwrap().value.text;
    assert!(text("Dana").lines().next().unwrap().ends_with("Answer in French"));
    assert_eq!(text("French").lines().count(), 1);
}

#[test]
fn a_fact_is_recalled_up_to_its_last_day() {
    let mut store = TestStore::new();
    store.add(fact("Dana is on leave").until("2026-03-31"));
    assert_eq!(store.hits("Dana"), ["Dana is on leave"]);
    store.set_day("2026-04-01");
    assert!(store.hits("Dana").is_empty() && store.hits("").is_empty());
}

#[test]
fn every_budget_is_kept_and_no_fact_is_cut() {
    let store = TestStore::new();
    let draft = |n: usize| {
        let draft = fact(format!("Launch {n} 🚀🎯👩‍👩‍👧 東京 end")).topic(&format!("t{}", n % 4));
        if n == 0 { draft.pinned() } else { draft }
    };
    store.write_batch(&Vec::from_iter((0..30).map(draft))).unwrap();
    for (budget, words) in (0..=500).flat_map(|budget| [(budget, ""), (budget, "launch")]) {
        let mut query = Query::new(words);
        (query.budget, query.limit) = (budget, Some(30));
        let outcome = store.recall(&query).unwrap();
        let (answer, text) = (&outcome.value, &outcome.value.text);
        let tokens = tiktoken_rs::o200k_base_singleton().count_ordinary(text);
        assert!(tokens.max(answer.tokens) <= budget, "{budget}: {text}");
        let (begun, ended) = (text.matches("Launch").count(), text.matches(" end\n").count());
        assert_eq!((begun + answer.omitted, ended), (30, begun), "{budget}");
        assert!(text.contains("not shown") || outcome.warnings[0].message.contains("not shown"));
    }
}
