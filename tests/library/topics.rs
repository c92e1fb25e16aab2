//! Naming, renaming and showing topics, and moving facts between them.

use mem::{ErrorKind, Query};
use serde_json::json;

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn spellings_of_one_name_share_a_topic_and_different_names_do_not() {
    let store = TestStore::new();
    let same = ["Site Roadmap", "site-roadmap", "café", "cafe\u{301}"];
    let different = ["会议", "проект", "🚀", "🎯", "Clients/a", "clients/b"];
    for (number, topic) in same.iter().chain(&different).enumerate() {
        store.add(fact(format!("Note {number}")).topic(topic));
    }
    let topics = store.recall(&Query::new("")).unwrap().value.topics;
    assert_eq!(
        Vec::from_iter(topics.iter().map(|topic| &topic.name)),
        ["Clients/a", "Clients/b", "Site Roadmap", "café", "проект", "会议", "🎯", "🚀"]
    );
}

#[test]
fn a_topic_cannot_leave_the_agent_or_take_a_reserved_name() {
    let store = TestStore::new();
    store.add(fact("First"));
    let malformed = ["../b/x", "x/..", "/abs", "", "a//b"];
    let reserved = [".mem/x", "archive/x", "conversations/x", "MEMORY", "memory"];
    for topic in malformed.into_iter().chain(reserved) {
        store.refuses(ErrorKind::Name, |memory| memory.write(&fact("x").topic(topic)));
    }
}

#[test]
fn a_topic_is_renamed_with_its_archive_and_its_line_in_the_index() {
    let store = TestStore::new();
    store.add(fact("Old").topic("notes"));
    store.describe_topic("notes", "What: came up").unwrap();
    let archive = store.archive("notes").unwrap().value.archived[0].replace("notes", "team/log");
    let before = store.files();
    store.rename_topic("notes", "team/log").unwrap();
    assert_eq!(store.read("MEMORY.md"), "# Memory\n\n- [Log](team/log.md) — What: came up\n");
    assert!(store.read("team/log.md").contains(&format!("(../{archive})")));
    assert!(store.read(&archive).contains("Old") && store.problems().is_empty());
    store.undo(None).unwrap();
    assert_eq!(store.files(), before);
}

#[test]
fn a_topic_gives_its_fields_and_the_required_ones_that_it_lacks() {
    let store = TestStore::with_topic(
        "deal",
        "---\nrequires: [budget, Close Date, champion]\n---\n- **close-date**: May\n- Likes golf\n",
    );
    store.add(fact("40k").topic("deal").key("budget"));
    let shown = json!(store.show(Some("deal")).unwrap());
    assert_eq!(shown["fields"], json!({"close-date": "May", "budget": "40k"}));
    assert_eq!(shown["missing"], json!(["champion"]));
}

#[test]
fn a_fact_moves_with_its_section_its_date_and_its_pin() {
    let store = TestStore::new();
    store.add(fact("Net-30").topic("a").key("terms").section("Billing").on("2026-01-01").pinned());
    let moved = store.move_to(&["a#terms"], "b").unwrap().value.moved;
    assert_eq!(
        store.read("b.md"),
        "# B\n\n## Billing\n\n- **terms**: Net-30 <!-- 2026-01-01 pinned -->\n"
    );
    assert_eq!(json!(moved), json!(store.show(None).unwrap().value.facts));
}

#[test]
fn a_move_never_overwrites_a_key() {
    let store = TestStore::new();
    store.add(fact("Net-60").topic("a").key("terms").section("Billing"));
    store.add(fact("Net-30").topic("b").key("terms").section("Billing"));
    store.refuses(ErrorKind::Conflict, |memory| memory.move_to(&["a#terms"], "b"));
}
