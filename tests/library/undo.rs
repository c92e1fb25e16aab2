//! Undo reverses one operation's lines, and keeps what has changed since.

use std::fs;

use mem::ErrorKind;

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn undo_restores_hand_written_layout() {
    let before = "*  Deploys run on Friday <!-- ask Ana -->\r\n";
    let store = TestStore::with_topic("deploys", before);
    store.forget(&[store.id_of("Deploys run on Friday")]).unwrap();
    store.undo(None).unwrap();
    assert_eq!(store.read("deploys.md"), before);
}

#[test]
fn undo_of_a_replacement_restores_every_byte() {
    let store = TestStore::new();
    store.add(fact("Prefers morning calls.").key("contact-time"));
    let before = store.files();
    store.add(fact("Prefers afternoon calls.").key("contact-time"));
    store.undo(None).unwrap();
    assert_eq!(store.files(), before);
}

#[test]
fn undo_after_a_write_that_changed_nothing_keeps_the_fact() {
    let store = TestStore::new();
    store.add(fact("Same"));
    store.add(fact("Same"));
    store.undo(None).unwrap();
    assert_eq!(store.texts(), ["Same"]);
}

#[test]
fn repeated_undo_walks_backwards_past_undos_and_hand_edits() {
    let store = TestStore::new();
    store.add(fact("One"));
    store.add(fact("Two"));
    store.append("general.md", "- By hand\n");
    store.add(fact("Three"));
    store.undo(None).unwrap();
    store.undo(None).unwrap();
    assert_eq!(store.texts(), ["One", "By hand"]);
    store.undo(None).unwrap();
    assert_eq!(store.read("general.md"), "# General\n\n- By hand\n");
    assert!(store.read("MEMORY.md").contains("(general.md)"));
    assert!(store.undo(None).unwrap().value.undone.is_none());
    assert_eq!(
        store.operation_kinds(),
        ["undo", "undo", "undo", "write", "hand-edit", "write", "write"]
    );
}

#[test]
fn an_earlier_operation_is_undone_once_and_that_can_be_undone_too() {
    let store = TestStore::new();
    store.add(fact("One").key("k"));
    let second = store.add(fact("Two").key("k")).operation;
    store.add(fact("Later"));
    let undo = store.reverse(&second);
    assert_eq!(store.texts(), ["One", "Later"]);
    store.refuses(ErrorKind::Conflict, |memory| memory.undo(second.as_deref()));
    store.reverse(&undo);
    assert_eq!(store.texts(), ["Two", "Later"]);
}

#[test]
fn an_operation_whose_line_has_changed_since_is_a_conflict() {
    let store = TestStore::new();
    store.add(fact("One").key("k"));
    let second = store.add(fact("Two").key("k")).operation;
    store.add(fact("Three").key("k"));
    let error = store.refuses(ErrorKind::Conflict, |memory| memory.undo(second.as_deref()));
    assert!(error.to_string().contains("has changed since"));
}

#[test]
fn a_line_that_comes_back_does_not_run_into_its_new_neighbour() {
    let store = TestStore::with_topic("a", "- First\n- Second\n");
    let forget = store.forget(&[store.id_of("First")]).unwrap().operation;
    store.put("a.md", "Prose\n");
    store.reverse(&forget);
    assert_eq!(store.texts(), ["First", "Prose"]);
}

#[test]
fn undo_tells_the_same_line_in_two_sections_apart() {
    let store = TestStore::new();
    store.add(fact("open").key("status").section("Ann"));
    store.add(fact("open").key("status").section("Bob"));
    let replace = store.add(fact("done").key("status").section("Bob")).operation;
    store.add(fact("tea").section("Ann"));
    store.reverse(&replace);
    assert_eq!(store.texts(), ["open", "tea", "open"]);
}

#[test]
fn undo_follows_a_topic_that_was_renamed() {
    let store = TestStore::new();
    let [first, second, _] =
        ["One", "Two", "Three"].map(|text| store.add(fact(text).topic("notes")).operation);
    let forget = store.forget(&[store.id_of("Three")]).unwrap().operation;
    store.rename_topic("notes", "plans").unwrap();
    fs::rename(store.path().join("plans.md"), store.path().join("later.md")).unwrap();
    store.reverse(&second);
    store.reverse(&forget);
    assert_eq!(store.texts_in("later"), ["One", "Three"]);
    store.reverse(&first);
    assert_eq!(store.texts_in("later"), ["Three"]);
    assert_eq!(Vec::from_iter(store.files().into_keys()), ["MEMORY.md", "later.md"]);
    assert_eq!(store.read("MEMORY.md").matches("](").count(), 1);
}

#[test]
fn undo_follows_a_renamed_topics_archive() {
    let store = TestStore::new();
    store.add(fact("One").topic("notes"));
    let archive = store.archive("notes").unwrap().operation;
    store.rename_topic("notes", "plans").unwrap();
    store.reverse(&archive);
    assert_eq!(store.texts_in("plans"), ["One"]);
    assert_eq!(Vec::from_iter(store.files().into_keys()), ["MEMORY.md", "plans.md"]);
}

#[test]
fn undo_follows_a_fact_that_was_only_confirmed() {
    let mut store = TestStore::new();
    store.add(fact("Monday").key("day"));
    let replace = store.add(fact("Friday").key("day")).operation;
    let add = store.add(fact("Wrong")).operation;
    store.set_day("2026-04-02");
    store.add(fact("Friday").key("day"));
    store.add(fact("Wrong").source("again"));
    store.reverse(&add);
    store.reverse(&replace);
    assert_eq!(store.texts(), ["Monday"]);
}

#[test]
fn a_forgotten_topic_that_was_written_again_is_listed_once_after_the_undo() {
    for is_everything in [true, false] {
        let store = TestStore::new();
        store.add(fact("One").topic("a"));
        store.add(fact("Two").topic("b"));
        store.describe_topic("a", "About one").unwrap();
        let forget =
            if is_everything { store.forget_everything() } else { store.forget_topic("a") };
        store.add(fact("Three").topic("a"));
        store.reverse(&forget.unwrap().operation);
        assert_eq!(store.read("MEMORY.md").matches("(a.md)").count(), 1);
        assert_eq!(store.texts(), ["One", "Three", "Two"]);
    }
}
