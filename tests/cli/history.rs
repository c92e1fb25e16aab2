use std::fs;

use serde_json::json;

use crate::store::{Store, each};

#[test]
fn bare_undo_walks_backwards_past_undos_and_hand_edits() {
    let store = Store::new();
    store.ok("write One");
    store.ok("write Two");
    store.append("general.md", "- By hand\n");
    store.ok("write Three");
    assert!(store.ok("undo").contains("Three"));
    store.ok("undo");
    assert_eq!(store.texts(""), ["One", "By hand"]);
    store.ok("undo");
    assert_eq!(store.read("general.md"), "# General\n\n- By hand\n");
    assert!(store.read("MEMORY.md").contains("(general.md)"));
    assert_eq!(store.ok("undo"), "nothing to undo\n");
    let kinds = each(&store.json("history")["operations"], "kind");
    assert_eq!(kinds, ["undo", "undo", "undo", "write", "hand-edit", "write", "write"]);
}

#[test]
fn an_earlier_operation_is_undone_by_its_lines_alone() {
    let store = Store::new();
    store.ok("write One -k k");
    let second = store.json("write Two -k k")["operation"].as_str().unwrap().to_owned();
    store.ok("write Later");
    let undo = store.json(&format!("undo {second}"))["operation"].as_str().unwrap().to_owned();
    assert_eq!(store.texts(""), ["One", "Later"]);
    store.fails(4, &format!("undo {second}"));
    store.ok(&format!("undo {undo}"));
    assert_eq!(store.texts(""), ["Two", "Later"]);
    store.ok("write Three -k k");
    assert!(store.fails(4, &format!("undo {second}")).contains("has changed since"));
}

#[test]
fn a_line_that_comes_back_does_not_run_into_its_new_neighbour() {
    let store = Store::new();
    store.put("a.md", "- First\n- Second\n");
    let forgotten = store.json(&format!("forget {}", store.id_of("First")));
    store.put("a.md", "Prose\n");
    store.ok(&format!("undo {}", forgotten["operation"].as_str().unwrap()));
    assert_eq!(store.texts("a"), ["First", "Prose"]);
}

#[test]
fn undo_tells_the_same_line_in_two_sections_apart() {
    let store = Store::new();
    store.ok("write open -k status --section Ann");
    store.ok("write open -k status --section Bob");
    let replaced = store.json("write done -k status --section Bob");
    store.ok("write tea --section Ann");
    store.ok(&format!("undo {}", replaced["operation"].as_str().unwrap()));
    assert_eq!(store.texts(""), ["open", "tea", "open"]);
}

#[test]
fn files_that_vanish_are_reported_and_brought_back() {
    let store = Store::new();
    store.batch("write", (0..5).map(|n| json!({"topic": format!("t{n}"), "text": "Precious"})));
    (0..4).for_each(|n| fs::remove_file(store.path(&format!("t{n}.md"))).unwrap());
    let pending = store.json("history -n 1")["operations"][0].clone();
    assert_eq!((&pending["kind"], &pending["actor"]), (&json!("hand-edit"), &json!("hand")));
    let id = pending["id"].as_str().unwrap();
    assert!(store.run("write Other").err.contains(&format!("`mem undo {id}`")));
    store.ok(&format!("undo {id}"));
    assert_eq!(store.texts("").len(), 6);
    assert_eq!(store.read("MEMORY.md").matches("](").count(), 6);
}

#[test]
fn history_holds_lines_and_filters_by_topic() {
    let store = Store::new();
    store.ok("write One -t a");
    store.ok("write Two -t a");
    store.ok("write Three -t b");
    let operations = &store.json("history -t A -n 1")["operations"];
    assert_eq!(
        operations[0]["changes"],
        json!([{"path": "a.md", "topic": "a", "removed": [], "added": ["- Two <!-- 2026-03-31 -->"]}])
    );
    assert_eq!(
        (&operations[0]["actor"], &operations[0]["at"]),
        (&json!("cli"), &json!(crate::store::NOW))
    );
}

#[test]
fn a_damaged_history_stops_neither_reading_nor_writing() {
    let store = Store::new();
    store.ok("write One");
    store.append(".mem/history.jsonl", "{\"id\":\"torn");
    assert_eq!(store.json("write Two")["warnings"][0]["kind"], "history");
    store.ok("undo");
    assert_eq!(store.texts(""), ["One"]);
    assert_eq!(store.run("check").code, 1);
    store.ok("check --fix");
    fs::remove_dir_all(store.path(".mem")).unwrap();
    store.ok("write Three");
    assert_eq!(store.texts(""), ["One", "Three"]);
}
