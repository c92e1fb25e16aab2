//! Newer beats older, a correction changes only what it names, and undo keeps up with later changes.

use serde_json::json;

use crate::store::Store;

fn operation(store: &Store, line: &str) -> String {
    store.json(line)["operation"].as_str().unwrap().to_owned()
}

#[test]
fn an_older_value_for_a_key_goes_to_the_archive() {
    let store = Store::new();
    store.ok("write -k day Thursday --on 2026-03-01");
    let before = store.files();
    let said = store.ok("write -k day Monday --on 2026-01-01 --pin");
    assert!(said.starts_with("superseded") && said.contains("Thursday"), "{said}");
    assert!(!said.contains("hard cap"), "{said}");
    assert_eq!(store.texts(""), ["Thursday"]);
    assert!(store.read("archive/general/2026-03-31T090000Z.md").contains("reason: superseded"));
    assert_eq!(store.hits("recall --archived Monday"), ["Monday"]);
    store.ok("undo");
    assert_eq!(store.files(), before);
    store.ok("update general#day Monday --on 2026-01-01");
    assert_eq!(store.texts(""), ["Monday"]);
}

#[test]
fn the_newest_line_of_a_batch_keeps_its_key_in_any_order() {
    let store = Store::new();
    let line = |month| json!({"key": "day", "text": format!("Month {month}"), "on": format!("2026-0{month}-01")});
    let results = store.batch("write", [2, 3, 1].map(line))["results"].clone();
    assert_eq!(results[1]["replaced"]["text"], "Month 2");
    assert_eq!(results[2]["superseded_by"]["text"], "Month 3");
    assert_eq!(results[2]["fact"]["archived"], true);
    assert_eq!(store.texts(""), ["Month 3"]);
}

#[test]
fn a_date_that_lies_ahead_does_not_keep_a_key_from_todays_value() {
    let store = Store::new();
    assert!(store.run("write -k day Thursday --on 2062-03-01").err.contains("check its year"));
    store.ok("write -k day Monday");
    assert_eq!(store.texts(""), ["Monday"]);
}

#[test]
fn an_update_keeps_the_last_day_and_the_source_until_told_otherwise() {
    let store = Store::new();
    store.ok("write -k leave 'Dana is on laeve.' --until 2026-05-01 --source email");
    let fact = store.json("update general#leave 'Dana is on leave.'")["fact"].clone();
    assert_eq!((&fact["until"], &fact["source"]), (&json!("2026-05-01"), &json!("email")));
    let cleared = store.json("update general#leave 'Dana is on leave.' --until never");
    assert_eq!(cleared["fact"]["until"], json!(null));

    store.ok("write -k offer 'Ten off.' --until 2026-05-01");
    assert_eq!(store.json("write -k offer 'No offer.'")["fact"]["until"], json!(null));
}

#[test]
fn a_keyed_write_shows_what_it_replaced_and_where() {
    let store = Store::new();
    store.ok("write -t clients --section Acme -k contact Dana");
    let said = store.ok("write -t clients -k contact Ben");
    assert!(said.contains("[clients > Acme]") && said.contains("Dana"), "{said}");
    assert_eq!(store.json("write -t clients -k contact Cy")["replaced"]["text"], "Ben");
}

#[test]
fn undo_follows_a_topic_that_was_renamed() {
    let store = Store::new();
    let first = operation(&store, "write -t notes One");
    let second = operation(&store, "write -t notes Two");
    store.ok("write -t notes Three");
    let forget = operation(&store, &format!("forget {}", store.id_of("Three")));
    store.ok("topic rename notes plans");
    std::fs::rename(store.path("plans.md"), store.path("later.md")).unwrap();
    store.ok(&format!("undo {second}"));
    store.ok(&format!("undo {forget}"));
    assert_eq!(store.texts("later"), ["One", "Three"]);
    store.ok(&format!("undo {first}"));
    assert_eq!(store.texts("later"), ["Three"]);
    assert_eq!(Vec::from_iter(store.files().into_keys()), ["MEMORY.md", "later.md"]);
    assert_eq!(store.read("MEMORY.md").matches("](").count(), 1);
}

#[test]
fn undo_follows_a_renamed_topics_archive() {
    let store = Store::new();
    store.ok("write -t notes One");
    let archive = operation(&store, "archive notes");
    store.ok("topic rename notes plans");
    store.ok(&format!("undo {archive}"));
    assert_eq!(store.texts("plans"), ["One"]);
    assert_eq!(Vec::from_iter(store.files().into_keys()), ["MEMORY.md", "plans.md"]);
}

#[test]
fn undo_follows_a_fact_that_was_only_confirmed() {
    let store = Store::new();
    store.ok("write -k day Monday");
    let replace = operation(&store, "write -k day Friday");
    let add = operation(&store, "write Wrong");
    store.set_time("2026-04-02T09:00:00Z");
    store.ok("write -k day Friday");
    store.ok("write Wrong --source again");
    store.ok(&format!("undo {add}"));
    store.ok(&format!("undo {replace}"));
    assert_eq!(store.texts(""), ["Monday"]);
}

#[test]
fn undoing_a_clear_lists_each_topic_once() {
    for line in ["forget --everything", "forget --topic a"] {
        let store = Store::new();
        store.ok("write -t a One");
        store.ok("write -t b Two");
        store.ok("topic describe a 'About one'");
        let clear = operation(&store, line);
        store.ok("write -t a Three");
        store.ok(&format!("undo {clear}"));
        assert_eq!(store.read("MEMORY.md").matches("(a.md)").count(), 1, "{line}");
        assert_eq!(store.texts(""), ["One", "Three", "Two"]);
    }
}
