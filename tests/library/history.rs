//! Each change is recorded, with who made it and the lines that it changed.

use std::fs;

use serde_json::json;

use crate::store::{DraftBuilder, TestStore, fact, kinds};

#[test]
fn an_operation_has_its_id_its_actor_and_its_lines() {
    let store = TestStore::new();
    store.add(fact("One").topic("a"));
    let written = store.clone().with_actor("booker").write(&fact("Two").topic("a")).unwrap();
    store.add(fact("Three").topic("b"));
    let history = store.history(Some("A"), 1).unwrap().value;
    let operation = &history.operations[0];
    assert_eq!((Some(&operation.id), &*operation.actor), (written.operation.as_ref(), "booker"));
    assert_eq!(
        json!(operation.changes),
        json!([{"path": "a.md", "topic": "a", "removed": [], "added": ["- Two <!-- 2026-03-31 -->"]}])
    );
    assert!(history.more);
}

#[test]
fn files_deleted_by_hand_are_reported_and_can_be_brought_back() {
    let store = TestStore::new();
    let topics = ["a", "b", "c", "d", "e"];
    store.write_batch(&topics.map(|topic| fact("Precious").topic(topic))).unwrap();
    for topic in &topics[1..] {
        fs::remove_file(store.path().join(format!("{topic}.md"))).unwrap();
    }
    let edit = store.history(None, 1).unwrap().value.operations.remove(0);
    assert_eq!((&*store.operation_kinds()[0], &*edit.actor), ("hand-edit", "hand"));
    let (warnings, advice) = (store.add(fact("Other")).warnings, format!("`mem undo {}`", edit.id));
    assert!(warnings.iter().any(|warning| warning.message.contains(&advice)));
    store.undo(Some(&edit.id)).unwrap();
    assert_eq!(store.texts().len(), 6);
    assert_eq!(store.read("MEMORY.md").matches("](").count(), 6);
}

#[test]
fn a_damaged_history_stops_neither_reading_nor_writing() {
    let store = TestStore::new();
    store.add(fact("One"));
    store.append(".mem/history.jsonl", "{\"id\":\"torn");
    assert_eq!(kinds(&store.add(fact("Two")).warnings), ["history"]);
    store.undo(None).unwrap();
    assert_eq!(store.texts(), ["One"]);
    assert_eq!(store.problems().len(), 1);
    assert!(store.fix().unwrap().value.problems.is_empty());
}

#[test]
fn deleting_the_history_loses_no_fact() {
    let store = TestStore::new();
    store.add(fact("One"));
    fs::remove_dir_all(store.path().join(".mem")).unwrap();
    store.add(fact("Two"));
    assert_eq!(store.texts(), ["One", "Two"]);
}

#[test]
fn a_long_history_is_read_whole_from_its_end() {
    let store = TestStore::new();
    let mut written = Vec::new();
    // The lines of the history are both far shorter and far longer than what is read at a time.
    for (round, count) in [1, 900, 1, 1, 200, 1].into_iter().enumerate() {
        let draft = |n| fact(format!("Parcel {n} of round {round} waits at the northern depot"));
        let drafts = Vec::from_iter((0..count).map(|n| draft(n).topic(&format!("t{}", n % 9))));
        written.extend(store.write_batch(&drafts).unwrap().operation);
    }
    let history = store.history(None, usize::MAX).unwrap();
    assert!(history.warnings.is_empty());
    assert!(history.value.operations.iter().rev().map(|it| &it.id).eq(&written));
}

#[test]
fn a_short_history_of_a_fact_is_the_start_of_its_whole_one() {
    let store = TestStore::new();
    for day in ["Monday", "Tuesday", "Friday", "Sunday"] {
        store.add(fact(day).topic("a").key("day"));
    }
    let whole = store.history_of("a#day", 9).unwrap().value.operations;
    for limit in 0..=4 {
        let part = store.history_of("a#day", limit).unwrap();
        assert_eq!(json!(part.value.operations), json!(whole[..limit]));
        assert_eq!((part.value.more, part.warnings.len()), (limit < 4, 0));
    }
}
