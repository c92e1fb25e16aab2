//! What passes for an answer.

use proptest::prelude::*;
use serde_json::json;

use super::assert_fault;
use crate::llm::answer::object_in;
use crate::llm::call::quoted;

const PLAN: &str = r#"{"operations": [{"op": "retire", "id": "é}"}, {"op": "retire", "id": "b"}]}"#;

#[test]
fn an_object_is_found_in_its_wrapping() {
    let expected: serde_json::Value = serde_json::from_str(PLAN).unwrap();
    for text in [
        format!("\u{feff} {PLAN}\n"),
        format!("```json\n{PLAN}\n```"),
        format!("Here is the plan {{as asked}} [1]:\n\n{PLAN}\n\nAnything else?"),
        format!("<think>Perhaps {{\"operations\": []}}? No.</think>\n{PLAN}"),
        format!("<answer>{PLAN}</answer>"),
        format!("{PLAN}\nOnce more: {PLAN}"),
    ] {
        assert_eq!(object_in(&text).unwrap(), expected, "{text}");
    }
    assert_eq!(object_in("```\n{}\n```").unwrap(), json!({}));
}

#[test]
fn anything_else_is_named_for_what_it_is() {
    for (text, cause) in [
        (" \n", "empty"),
        ("I have tidied your memory.", "prose"),
        ("<!DOCTYPE html><script>x = {\"a\": 1}</script>", "HTML"),
        ("[]", "JSON list"),
        ("```json\n[{\"op\": \"retire\"}]\n```", "JSON list"),
        ("\"{}\"", "JSON string"),
        ("null", "JSON null"),
        ("{\"a\": [{\"b\": 1},]}", "malformed"),
        ("{operations: [{\"op\": \"retire\"}]}", "JSON list"),
        ("{\"a\": 1} or {\"a\": 2}", "several"),
        ("<think>So {\"a\": 1}", "cut off"),
        (&"{\"a\":".repeat(10_000), "malformed"),
    ] {
        assert_fault(object_in(text).map_err(|it| it.error), cause);
    }
}

#[test]
fn no_part_of_half_a_plan_passes_for_the_whole() {
    for (end, _) in PLAN.char_indices().skip(1) {
        assert_fault(object_in(&PLAN[..end]).map_err(|it| it.error), "cut off");
        assert!(object_in(&format!("```json\n{}\n```", &PLAN[..end])).is_err(), "{end}");
    }
}

#[test]
fn a_quote_is_one_harmless_line_of_whole_words() {
    assert_eq!(quoted(" no\n\u{1b}[2Jway "), ": no \\u{1b}[2Jway");
    assert_eq!(quoted(&format!("key {}", "k".repeat(400))), ": key …");
    assert_eq!(quoted("\n"), "");
}

proptest! {
    #[test]
    fn any_text_gives_an_object_or_an_error(text in r#"([{}\[\]":,\\ a1é🚀]|</?think>){0,24}"#) {
        prop_assert!(object_in(&text).ok().is_none_or(|value| value.is_object()));
    }
}
