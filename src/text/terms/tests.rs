use proptest::prelude::*;

use super::lexicon::{self, tells_time};
use super::{Analyzer, Kind};

/// Returns the terms of `text` that are of the kind `least` or better.
fn terms_from(least: Kind, text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    Analyzer::default().terms(text, |term| {
        if term.kind >= least {
            terms.push(term.text.to_owned());
        }
    });
    terms
}

fn terms(text: &str) -> Vec<String> {
    terms_from(Kind::Symbol, text)
}

#[test]
fn forms_of_a_word_share_a_term() {
    for (one, other) in [
        ("Booking", "booked"),
        ("bought", "buys"),
        ("children", "child's"),
        ("café", "CAFE\u{301}"),
        ("Straße", "strasse"),
        ("Ｓｌａｃｋ", "slack"),
        ("don’t", "dont"),
        ("проекты", "Проект"),
    ] {
        assert_eq!(terms(one), terms(other));
    }
}

#[test]
fn a_compound_gives_its_whole_and_its_parts() {
    assert_eq!(terms("Pre-Edit"), ["pre-edit", "preedit", "pre", "edit"]);
    assert_eq!(terms("HTTPServer"), ["httpserver", "http", "server"]);
}

#[test]
fn identifiers_are_kept_as_written() {
    let text = "Use C++ or C# with --force on SW-3182, then see src/main.rs (order 88213) in 2026.";
    let expected =
        ["c++", "c#", "--force", "sw-3182", "sw3182", "3182", "src/main.rs", "main.rs", "88213"];
    assert_eq!(terms_from(Kind::Identifier, text), expected);
}

#[test]
fn only_words_that_name_a_subject_are_words() {
    assert_eq!(terms_from(Kind::Word, "Okay, so how do I get the latex thing?"), ["latex"]);
    assert_eq!(terms_from(Kind::Word, "ask IT about it"), ["IT"]);
}

#[test]
fn unspaced_scripts_give_pairs() {
    assert_eq!(terms_from(Kind::Word, "明日は東京で会議"), ["明日", "東京", "会議"]);
}

#[test]
fn times_are_recognised_after_stemming() {
    let tells = |text| terms(text).iter().any(|term| tells_time(term));
    assert!(
        ["on Tuesdays", "at 16:30", "by 9am", "in February", "since 2019"].into_iter().all(tells)
    );
    assert!(!tells("room 12 holds 40 people"));
}

#[test]
fn the_list_of_common_words_holds_stems() {
    for word in ["already", "everything", "people", "remember", "usually", "tried"] {
        assert!(lexicon::COMMON.split(' ').any(|stem| stem == lexicon::stem(word)), "{word}");
    }
}

proptest! {
    #[test]
    fn terms_are_never_empty_and_hold_no_separator(text in r"(?s)(.|[-a-cA-C0-2_./:'+#@ ]{1,6}|n't|東){0,24}") {
        for term in terms(&text) {
            prop_assert!(!term.is_empty() && term.bytes().all(|byte| byte > b' '), "{term:?}");
        }
    }
}
