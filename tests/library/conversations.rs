//! Turns, states and the context block. `tests/cli` has the transcript files and their index.

use mem::{ErrorKind, Search, Utterance};

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn a_secret_in_a_turn_is_redacted_and_the_rest_is_kept() {
    let store = TestStore::new();
    let logged = store.log(&[Utterance::new("chat", "user", "The door code is 739154")]).unwrap();
    assert_eq!(logged.value.redacted, 1);
    let hits = store.search(&Search::new("door")).unwrap().value.hits;
    assert_eq!(hits[0].turn.text, "The door code is [redacted: access-code]");
    assert!(store.files_with("739154").is_empty());
}

#[test]
fn a_state_is_not_written_over_a_revision_that_the_writer_has_not_seen() {
    let store = TestStore::new();
    let seen = store.set_state("chat", "Waiting.", None).unwrap().value.revision;
    store.set_state("chat", "Shipped.", Some(&seen)).unwrap();
    store.refuses(ErrorKind::Conflict, |memory| memory.set_state("chat", "Lost.", Some(&seen)));
    assert_eq!(store.state("chat").unwrap().value.text, "Shipped.");
}

#[test]
fn the_context_has_the_pins_and_only_its_own_conversation() {
    let store = TestStore::new();
    store.add(fact("Answer in French.").pinned());
    for (conversation, text) in [("mine", "Where is my parcel?"), ("theirs", "My parcel is wet.")] {
        store.log(&[Utterance::new(conversation, "user", text)]).unwrap();
    }
    let text = store.context(Some("mine"), "parcel", 500).unwrap().value.text;
    assert!(text.contains("Answer in French.") && text.contains("Where is my parcel?"), "{text}");
    assert!(!text.contains("wet"), "{text}");
}
