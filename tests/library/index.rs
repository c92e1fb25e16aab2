//! `MEMORY.md` lists the topics, and keeps what a person wrote in it.

use std::fs;

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn the_index_follows_new_described_and_forgotten_topics() {
    let store = TestStore::new();
    store.add(fact("One").topic("clients"));
    store.add(fact("Two").topic("Site Roadmap"));
    store.describe_topic("clients", "How to reach them").unwrap();
    let clients = "# Memory\n\n- [Clients](clients.md) — How to reach them\n";
    assert_eq!(store.read("MEMORY.md"), format!("{clients}- [Site Roadmap](Site%20Roadmap.md)\n"));
    store.forget_topic("Site Roadmap").unwrap();
    assert_eq!(store.read("MEMORY.md"), clients);
}

#[test]
fn the_index_follows_hand_edits_and_keeps_a_persons_note() {
    let store = TestStore::new();
    store.add(fact("Ann likes tea").topic("ann"));
    store.put("bob.md", "---\ndescription: About Bob\n---\n- Bob likes jazz");
    fs::remove_file(store.path().join("ann.md")).unwrap();
    assert_eq!(store.texts(), ["Bob likes jazz"]);
    assert_eq!(store.problems(), ["dead-link"]);

    store.append("MEMORY.md", "\nMy own note.\n");
    store.consolidate().unwrap();
    assert_eq!(
        store.read("MEMORY.md"),
        "# Memory\n\n- [Bob](bob.md) — About Bob\n\nMy own note.\n"
    );

    store.put("bob.md", store.read("bob.md").replace("About", "All about"));
    store.consolidate().unwrap();
    assert!(store.read("MEMORY.md").contains("— All about Bob\n"));
}

#[test]
fn a_fix_removes_a_dead_link() {
    let store = TestStore::new();
    store.add(fact("One"));
    let index = store.read("MEMORY.md");
    store.append("MEMORY.md", "- [Gone](gone.md)\n");
    assert_eq!(store.fix().unwrap().value.fixed.len(), 1);
    assert_eq!(store.read("MEMORY.md"), index);
}
