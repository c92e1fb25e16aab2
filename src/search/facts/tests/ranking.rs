use proptest::prelude::*;

use super::{day, entry, find, find_in, request, term_table};
use crate::search::facts::Place;
use crate::search::facts::neighbours::Neighbours;
use crate::search::facts::rank::rank;
use crate::search::facts::term_table::{FactToIndex, TermTable};

#[test]
fn punctuation_is_never_syntax() {
    let cases = [
        ("pre-edit", "The pre-edit hook runs the linter."),
        ("2026-03-31", "The contract ends on 2026-03-31."),
        ("don't", "Don't deploy on Fridays."),
        ("GB/s", "The link carries 12 GB/s."),
        ("NEAR", "The office is near the station."),
        ("\"open", "The shop is open on Sundays."),
        ("--force", "Never push with --force."),
        ("->", "Traffic goes edge -> origin."),
        ("🚀", "Releases are announced with 🚀."),
    ];
    let decoys =
        ["Edit the pre flight list.", "The lease began on 2026-01-31.", "Force a restart."];
    let texts: Vec<&str> = cases.iter().map(|(_, text)| *text).chain(decoys).collect();
    for (query, text) in cases {
        assert_eq!(find(&texts, query).first(), Some(&text), "{query}");
    }
}

#[test]
fn an_exact_identifier_comes_before_near_ones() {
    let texts = ["The engine is in C++.", "The tools are in C#.", "The driver is in C."];
    for (query, text) in ["C++", "C#", "C"].into_iter().zip(texts) {
        assert_eq!(find(&texts, query)[0], text);
    }
    let texts = ["SHOP-1432 rounds tax wrongly.", "SHOP-1423 shows a stale count."];
    assert_eq!(find(&texts, "shop-1432")[0], texts[0]);
}

#[test]
fn unspaced_scripts_are_found_by_word_and_by_question() {
    let texts = ["明日は東京で会議", "用Slack发消息", "서울에서 회의가 있습니다", "京都の天気"];
    for (query, fact) in [
        ("東京", 0),
        ("会議はどこですか", 0),
        ("Slack", 1),
        ("消息", 1),
        ("我应该怎么发消息？", 1),
        ("서울", 2),
    ] {
        assert_eq!(find(&texts, query).first(), Some(&texts[fact]), "{query}");
    }
}

const OFFICE: [&str; 4] = [
    "Bob is on leave until January.",
    "Invoices go out on the 5th.",
    "The staging database is reset nightly.",
    "Zoë runs the café.",
];

#[test]
fn a_sentence_or_a_whole_prompt_finds_partial_matches() {
    assert_eq!(find(&OFFICE, "why is Bob not replying"), [OFFICE[0]]);
    let prompt = "I have been refactoring the importer all morning and something odd keeps \
        happening: rows that I insert by script vanish overnight from the staging database, although \
        the logs show a clean commit, the foreign keys look valid and nobody else admits touching \
        those tables. Could you read the migration, list plausible causes and propose a patch?";
    assert_eq!(find(&OFFICE, prompt)[0], OFFICE[2]);
}

#[test]
fn a_subject_that_no_fact_touches_finds_nothing() {
    for query in
        ["Who is our accountant?", "okay so what do I do now", "go kayaking", "", " \n", "?!"]
    {
        assert_eq!(find(&OFFICE, query), [""; 0], "{query}");
    }
}

#[test]
fn accents_and_typos_are_forgiven_but_other_words_and_numbers_are_not() {
    assert_eq!(find(&OFFICE, "zoe cafe"), [OFFICE[3]]);
    assert_eq!(find(&OFFICE, "invocies"), [OFFICE[1]]);
    assert_eq!(find(&OFFICE, "databse"), [OFFICE[2]]);
    assert_eq!(find(&["Order 48213 is a batch of desks."], "48214 botany"), [""; 0]);
}

#[test]
fn a_relative_of_a_word_breaks_a_tie() {
    let texts = ["Sam cooks healthier meals.", "Tax is due.", "Sam cooks quick meals."];
    assert_eq!(find(&texts, "Sam health")[0], texts[0]);
}

#[test]
fn the_newer_of_two_rivals_comes_first() {
    let (old, new) = ("Ann works at Acme.", "Ann works at the Birchwood public library.");
    let later = FactToIndex { date: Some(day("2026-12-20")), ..entry(new) };
    for query in ["where does Ann work", "Ann", "works at"] {
        assert_eq!(find_in(&[later.clone(), entry(old)], query), [new, old], "{query}");
        assert_eq!(find(&[old, new], query), [new, old], "{query}");
    }
    assert_eq!(find(&["works at A", "works at B"], "works at"), ["works at B", "works at A"]);
}

#[test]
fn a_correction_outranks_a_fact_that_has_better_surroundings() {
    let new = FactToIndex { date: Some(day("2026-12-20")), ..entry("Ann works at Birchwood.") };
    let entries = [entry("Ann works at Acme."), entry("The office is in Leeds."), new];
    let found = find_in(&entries, "which office does Ann work at");
    assert_eq!(found[..2], [entries[2].text, entries[0].text]);
}

#[test]
fn a_store_of_one_fact_answers() {
    let fact = FactToIndex { key: Some("contact-time"), ..entry("Prefers afternoon calls.") };
    for query in ["when should I call", "contact-time", "contact"] {
        assert_eq!(find_in(std::slice::from_ref(&fact), query), [fact.text], "{query}");
    }
}

#[test]
fn a_general_word_finds_a_fact_when_it_is_all_that_is_asked_or_the_key() {
    let entries = [entry("Works at Acme."), FactToIndex { key: Some("name"), ..entry("Ann Lee") }];
    assert_eq!(find_in(&entries, "where does the user work"), [entries[0].text]);
    assert_eq!(find_in(&entries, "sign the letter with my name"), [entries[1].text]);
}

#[test]
fn a_word_that_every_fact_holds_finds_them_all() {
    let texts: Vec<String> = (0..50).map(|number| format!("Client {number} pays late.")).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    assert_eq!(find(&texts, "client").len(), 50);
}

#[test]
fn stop_words_alone_find_only_a_fact_with_all_of_them() {
    let texts = ["Her motto is to be or not to be.", "Backups are not kept."];
    assert_eq!(find(&texts, "to be or not to be"), [texts[0]]);
}

#[test]
fn a_date_in_the_query_favours_facts_of_that_day() {
    let on = |date, text| FactToIndex { date: Some(day(date)), ..entry(text) };
    let entries =
        [on("2026-03-03", "The pump leaked."), on("2026-12-24", "The pump was replaced.")];
    assert_eq!(find_in(&entries, "the pump in March")[0], entries[0].text);
    assert_eq!(find_in(&entries, "what happened yesterday"), [entries[1].text]);
}

#[test]
fn a_named_topic_is_favoured() {
    let (ann, bob) = (term_table("ann", &["Likes jazz."]), term_table("bob", &["Likes jazz."]));
    assert_eq!(rank(&[&ann, &bob], &request("does Ann like jazz"))[0].place.term_table, 0);
}

#[test]
fn an_expired_fact_is_found_only_on_request() {
    let until = |date| FactToIndex { until: Some(day(date)), ..entry("Dana is on leave.") };
    let term_table =
        TermTable::build("team", None, [until("2026-12-24"), until("2026-12-25")].into_iter());
    let mut request = request("Dana");
    assert_eq!(
        rank(&[&term_table], &request).iter().map(|hit| hit.place.fact).collect::<Vec<_>>(),
        [1]
    );
    request.include_expired = true;
    assert_eq!(rank(&[&term_table], &request).len(), 2);
}

proptest! {
    #[test]
    fn signals_add_up_and_scores_descend(
        texts in prop::collection::vec(r"((pump|pumps|tax|ann|the|A-123|東京|\PC) ){0,6}", 0..12),
        query in r"((pump|taxx|ann|when|yesterday|A-123|東京|\PC) ){0,5}",
    ) {
        let built = term_table("ann", &texts.iter().map(String::as_str).collect::<Vec<_>>());
        let stored = TermTable::from_bytes(built.as_bytes().to_vec().into()).unwrap();
        let hits = rank(&[&stored], &request(&query));
        prop_assert!(hits.is_sorted_by(|a, b| a.score >= b.score));
        for hit in hits {
            let sum: f32 = hit.signals.iter().map(|signal| signal.value).sum();
            prop_assert!((sum - hit.score).abs() < 1e-4);
        }
    }

    #[test]
    fn a_damaged_sheet_causes_no_panic(
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..8),
    ) {
        let mut bytes = term_table("bob", &OFFICE).as_bytes().to_vec();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Some(term_table) = TermTable::from_bytes(bytes.into()) {
            rank(&[&term_table, &term_table], &request("when did Bob reset the staging databse in March"));
            for lookups in [1, 100] {
                Neighbours::new(&[&term_table, &term_table], lookups).of(Place { term_table: 1, fact: 2 });
            }
        }
    }
}
