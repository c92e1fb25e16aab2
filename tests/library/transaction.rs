//! Every change is whole or absent, and reading changes nothing.

use std::thread;

use mem::{ErrorKind, Query, Search, Tokens};

use crate::store::{DraftBuilder, TestStore, fact, kinds};

#[test]
fn a_batch_with_one_bad_fact_writes_none_and_names_that_one() {
    let store = TestStore::new();
    store.add(fact("Basic").key("plan"));
    for (bad, kind) in [
        (fact("The PIN is 4821"), ErrorKind::Secret),
        (fact("Lost").replacing("zzzzzzzz"), ErrorKind::NotFound),
        (fact("Outside").topic("../other"), ErrorKind::Name),
        (fact("word ".repeat(1000)), ErrorKind::Limit),
    ] {
        let batch = [fact("Premium").key("plan"), fact("New").topic("new"), bad];
        assert_eq!(store.refuses(kind, |memory| memory.write_batch(&batch)).item(), Some(2));
    }
}

#[test]
fn one_unknown_reference_stops_a_whole_forget_or_move() {
    let store = TestStore::with_topic("a", "- **plan**: Basic\n");
    let references = ["a#plan", "a#nothing"];
    store.refuses(ErrorKind::NotFound, |memory| memory.forget(&references));
    store.refuses(ErrorKind::NotFound, |memory| memory.move_to(&references, "b"));
}

#[test]
fn a_refused_first_write_creates_no_store() {
    let store = TestStore::new();
    store.refuses(ErrorKind::Secret, |memory| memory.write(&fact("The PIN is 4821")));
    assert!(!store.root().exists());
}

#[test]
fn a_batch_over_several_topics_is_one_operation() {
    let store = TestStore::new();
    store.add(fact("First"));
    let before = store.files();
    store.write_batch(&["a", "b", "c"].map(|topic| fact("Noted").topic(topic))).unwrap();
    assert_eq!(store.operation_kinds(), ["write", "write"]);
    store.undo(None).unwrap();
    assert_eq!(store.files(), before);
}

#[test]
fn threads_that_share_a_memory_lose_no_write() {
    let store = &TestStore::new();
    thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                for n in 0..10 {
                    store.add(fact(format!("Fact {n} from writer {writer}")));
                }
            });
        }
    });
    assert_eq!((store.texts().len(), store.operation_kinds().len()), (40, 40));
}

#[test]
fn reading_creates_no_agent() {
    let store = TestStore::new();
    assert_eq!(kinds(&store.recall(&Query::new("tea")).unwrap().warnings), ["no-agent"]);
    store.show(None).unwrap();
    store.history(None, 10).unwrap();
    store.status(Tokens::Estimated).unwrap();
    store.check().unwrap();
    store.search(&Search::new("tea")).unwrap();
    store.context(Some("chat"), "tea", 500).unwrap();
    assert!(!store.root().exists());
}

#[test]
fn a_change_reaches_only_its_own_agent() {
    let store = TestStore::new();
    store.add(fact("Ann likes tea").pinned());
    let (other, before) = (store.other_agent("other"), store.files());
    assert!(other.show(None).unwrap().value.facts.is_empty());
    other.write(&fact("Ann likes gin")).unwrap();
    other.forget_everything().unwrap();
    other.purge("Ann").unwrap();
    assert_eq!(store.files(), before);
}
