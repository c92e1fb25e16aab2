//! A cap limits what is loaded, not what is known.

use mem::{ErrorKind, Query, Tokens};

use crate::store::{DraftBuilder, TestStore, fact, kinds};

const SMALL: &str = "caps: {topic: {soft: 1000, hard: 2000}, agent: {soft: 3000, hard: 6000}}\n";

fn lines(topic: &str, count: usize) -> String {
    (0..count)
        .map(|n| format!("- Client {n} of {topic} prefers plain invoices <!-- 2026-01-01 -->\n"))
        .collect()
}

#[test]
fn a_soft_cap_warns_and_archives_nothing() {
    let store = TestStore::with_settings(SMALL);
    store.put("a.md", lines("a", 20));
    assert_eq!(kinds(&store.add(fact("More").topic("a")).warnings), ["soft-cap"]);
    assert_eq!(store.texts().len(), 21);
}

#[test]
fn a_hard_cap_leaves_a_stub_with_the_pins_the_newest_facts_and_the_one_just_written() {
    let store = TestStore::with_settings(SMALL);
    let head = "---\ndescription: Ours\n---\n# Mine\n";
    let rules = "## Rules\n\n- **first**: Old\n- Stays <!-- pinned -->\n";
    store.put("a.md", format!("{head}\n{rules}\n## Clients\n\n{}", lines("a", 30)));
    let (before, mut expected) = (store.files(), store.texts_with_archive());
    let correction = format!("New{}", ", and longer".repeat(12));

    let written = store.add(fact(&correction).replacing("a#first").on("2020-01-01")).value;

    let ([archive], stub) = (&written.archived[..], store.read("a.md")) else {
        panic!("{written:?}")
    };
    assert!(!written.fact.archived);
    assert!(stub.starts_with(head) && stub.len() <= 1000, "{stub}");
    for part in [&format!("({archive})"), "## Rules\n\n- **first**: New", "Stays", "Client 29 "] {
        assert!(stub.contains(part), "{part} in {stub}");
    }
    assert!(!stub.contains("Client 0 "));
    assert!(store.read(archive).starts_with("---\nreason: cap\n"));
    expected.retain(|text| text != "Old");
    expected.push(correction);
    expected.sort();
    assert_eq!(store.texts_with_archive(), expected);
    assert!(store.recall(&Query::new("client 3")).unwrap().value.archived_matches > 0);
    store.undo(None).unwrap();
    assert_eq!(store.files(), before);
}

#[test]
fn a_batch_far_over_the_cap_reports_where_each_fact_is() {
    let store = TestStore::with_settings(SMALL);
    let batch =
        Vec::from_iter((0..200).map(|n| fact(format!("Client {n} prefers plain invoices"))));
    let results = store.write_batch(&batch).unwrap().value.results;
    assert_eq!([0, 199].map(|n| results[n].fact.archived), [true, false]);
    assert_eq!(store.texts_with_archive().len(), 200);
}

#[test]
fn over_the_agents_cap_whole_topics_are_archived_and_can_be_restored() {
    let store = TestStore::with_settings(SMALL);
    for n in 0..60 {
        let facts = lines(&format!("t{n}"), 2);
        let text = format!("---\ndescription: Topic {n}\n---\n# Title {n}\n\n{facts}");
        store.put(&format!("t{n}.md"), text);
    }
    store.append("t7.md", "- Stays <!-- pinned -->\n");
    let (count, original) = (store.texts_with_archive().len(), store.read("t30.md"));

    store.add(fact("Fresh").topic("t9"));

    assert!(store.status(Tokens::Estimated).unwrap().value.bytes <= 3000);
    assert!(store.texts_in("t7").contains(&"Stays".to_owned()));
    assert!(store.texts_in("t9").contains(&"Fresh".to_owned()));
    assert_eq!(store.texts_with_archive().len(), count + 1);
    assert!(store.read("MEMORY.md").contains("(archive/t30/"));

    store.restore("t30").unwrap();
    assert_eq!(store.read("t30.md"), original);
    let index = store.read("MEMORY.md");
    assert!(index.contains("- [Title 30](t30.md) — Topic 30") && !index.contains("archive/t30"));
}

#[test]
fn text_in_the_index_is_a_topic_with_a_cap() {
    let store = TestStore::with_settings(SMALL);
    let link = "- [Mine](a.md) — by hand\n";
    store.put("a.md", "- One\n");
    store.put("MEMORY.md", format!("# Memory\n\n{link}\n## Notes\n\n{}", lines("index", 50)));
    assert_eq!(store.texts_in("MEMORY").len(), 50);
    store.consolidate().unwrap();
    assert!(store.read("MEMORY.md").len() < 1000 && store.read("MEMORY.md").contains(link));
    assert_eq!(store.texts_with_archive().len(), 51);
}

#[test]
fn restore_applies_no_cap_and_warns() {
    let store = TestStore::with_settings(SMALL);
    let original = format!("# A\n\n{}", lines("a", 50));
    store.put("a.md", &original);
    store.consolidate().unwrap();
    assert!(kinds(&store.restore("a").unwrap().warnings).contains(&"hard-cap".to_owned()));
    assert_eq!(store.read("a.md"), original);
    assert!(!store.path().join("archive").exists());
}

#[test]
fn a_pin_over_the_cap_is_refused_until_another_is_taken_off() {
    let store = TestStore::with_settings("caps: {pinned: 10}\n");
    let short = store.add(fact("Short").pinned()).value.fact.id;
    store.refuses(ErrorKind::Limit, |memory| memory.write(&fact("Too long").pinned()));
    let long = store.add(fact("Too long")).value.fact.id;
    store.refuses(ErrorKind::Limit, |memory| memory.pin(&long));
    store.unpin(&short).unwrap();
    assert!(store.pin(&long).unwrap().value.fact.pinned);
}

#[test]
fn the_size_after_a_topics_name_is_not_taken_for_a_secret() {
    let store = TestStore::with_settings("caps: {topic: {soft: 100, hard: 1000}}\n");
    let warnings = || format!("{:?}", store.recall(&Query::new("hall")).unwrap().warnings);
    store.put("rooms.md", "- The hall has a very long table.\n".repeat(10));
    assert!(warnings().contains("rooms 340 B of 100 B"), "{}", warnings());
    store.put("door-code-4821.md", "- Steep steps.\n".repeat(30));
    assert!(warnings().contains("450 B") && !warnings().contains("4821"), "{}", warnings());
}
