//! Forgetting, which undo reverses, and purging, which nothing reverses.

use mem::{ErrorKind, Utterance};

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn forgetting_everything_takes_the_archive_and_is_undone_whole() {
    let store = TestStore::new();
    store.add(fact("One").topic("a"));
    store.archive("a").unwrap();
    store.add(fact("Two").topic("b"));
    let before = store.files();
    store.forget_everything().unwrap();
    assert_eq!(Vec::from_iter(store.files().into_keys()), ["MEMORY.md"]);
    store.undo(None).unwrap();
    assert_eq!(store.files(), before);
}

#[test]
fn forgetting_a_topic_leaves_its_archive() {
    let store = TestStore::with_topic("a", "- Old\n");
    store.archive("a").unwrap();
    store.add(fact("New").topic("a"));
    store.forget_topic("a").unwrap();
    assert_eq!(store.texts_with_archive(), ["Old"]);
}

#[test]
fn what_was_replaced_or_forgotten_does_not_come_back() {
    let store = TestStore::new();
    for draft in [fact("A").key("k"), fact("Other"), fact("B").key("k")] {
        store.add(draft);
    }
    store.forget(&["general#k"]).unwrap();
    store.consolidate().unwrap();
    store.restore("general").unwrap();
    assert_eq!(store.texts(), ["Other"]);
}

#[test]
fn a_purge_leaves_the_words_in_no_file_and_cannot_be_undone() {
    let store = TestStore::new();
    store.add(fact("Zorblat is late").topic("a"));
    store.archive("a").unwrap();
    store.add(fact("Ask Zorblat").key("contact"));
    store.add(fact("Ask Dana").key("contact"));
    store.log(&[Utterance::new("chat", "user", "Hi, Zorblat!")]).unwrap();
    let purge = store.purge("zorblat").unwrap();
    assert_eq!((purge.value.facts, purge.value.turns), (1, 1));
    assert!(store.files_with("Zorblat").is_empty());
    assert_eq!(store.texts(), ["Ask Dana"]);
    store.refuses(ErrorKind::Conflict, |memory| memory.undo(purge.operation.as_deref()));
}
