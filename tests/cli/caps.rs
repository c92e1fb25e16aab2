use serde_json::json;

use crate::store::{Store, each};

const SMALL: &str = "caps: {topic: {soft: 1000, hard: 2000}, agent: {soft: 3000, hard: 6000}}\n";

fn lines(topic: &str, count: usize) -> String {
    (0..count)
        .map(|n| format!("- Client {n} of {topic} prefers plain invoices <!-- 2026-01-01 -->\n"))
        .collect()
}

fn everything(store: &Store) -> Vec<String> {
    let answer = store.json("recall --archived --budget 1000000");
    let mut texts = [each(&answer["pinned"], "text"), each(&answer["hits"], "text")].concat();
    texts.sort();
    texts
}

#[test]
fn over_a_soft_cap_write_and_recall_say_so_first() {
    let store = Store::with_settings(SMALL);
    store.put("a.md", lines("a", 20));
    for line in ["write More -t b", "recall", "recall invoices"] {
        let first = store.ok(line).lines().next().unwrap().to_owned();
        assert!(
            first.contains("mem consolidate --brief")
                && first.contains("replace rather than append"),
            "{first}"
        );
        assert_eq!(store.json(line)["warnings"][0]["kind"], "soft-cap");
    }
}

#[test]
fn a_hard_cap_leaves_a_stub_with_the_pins_and_the_correction() {
    let store = Store::with_settings(SMALL);
    let head = "---\ndescription: Ours\n---\n# Mine\n";
    store.put(
        "a.md",
        format!(
            "{head}\n## Rules\n\n- **first**: Old\n- Stays <!-- pinned -->\n\n## Clients\n\n{}",
            lines("a", 30)
        ),
    );
    let (before, mut expected) = (store.files(), everything(&store));
    let correction = format!("New{}", ", and longer".repeat(12));
    let written = store.json(&format!("update 'a#first' '{correction}' --on 2020-01-01"));
    assert_eq!(
        (&written["fact"]["archived"], &written["archived"]),
        (&json!(false), &json!(["archive/a/2026-03-31T090000Z.md"]))
    );
    let stub = store.read("a.md");
    assert!(
        stub.starts_with(head)
            && stub.len() <= 1000
            && stub.contains("(archive/a/2026-03-31T090000Z.md)"),
        "{stub}"
    );
    assert!(
        stub.contains("## Rules\n\n- **first**: New")
            && stub.contains("Stays")
            && stub.contains("Client 29 ")
            && !stub.contains("Client 0 ")
    );
    assert!(store.read("archive/a/2026-03-31T090000Z.md").starts_with("---\nreason: cap\n"));
    expected.retain(|text| text != "Old");
    expected.push(correction);
    expected.sort();
    assert_eq!(everything(&store), expected);
    assert!(store.json("recall client 3")["archived_matches"].as_u64() > Some(0));
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn a_batch_far_over_the_cap_reports_where_each_fact_is() {
    let store = Store::with_settings(SMALL);
    let written = store.batch(
        "write",
        (0..200).map(|n| json!({"text": format!("Client {n} prefers plain invoices")})),
    );
    assert_eq!([0, 199].map(|n| &written["results"][n]["fact"]["archived"]), [true, false]);
    assert_eq!(everything(&store).len(), 200);
}

#[test]
fn over_the_agents_cap_topics_are_cut_down_to_a_mention() {
    let store = Store::with_settings(SMALL);
    for n in 0..60 {
        store.put(
            &format!("t{n}.md"),
            format!(
                "---\ndescription: Topic {n}\n---\n# Title {n}\n\n{}",
                lines(&format!("t{n}"), 2)
            ),
        );
    }
    store.append("t7.md", "- Stays <!-- pinned -->\n");
    let (before, original) = (everything(&store), store.read("t30.md"));
    store.ok("write Fresh -t t9");
    assert!(store.json("status --all")["bytes"].as_u64() <= Some(3000));
    assert!(
        store.texts("t7").contains(&"Stays".to_owned())
            && store.texts("t9").contains(&"Fresh".to_owned())
    );
    assert_eq!(everything(&store).len(), before.len() + 1);
    assert!(store.read("MEMORY.md").contains("(archive/t30/2026-03-31T090000Z.md)"));
    store.ok("restore t30");
    assert_eq!(store.read("t30.md"), original);
    assert!(
        store.read("MEMORY.md").contains("- [Title 30](t30.md) — Topic 30")
            && !store.read("MEMORY.md").contains("archive/t30")
    );
}

#[test]
fn text_in_the_index_is_a_topic_with_a_cap() {
    let store = Store::with_settings(SMALL);
    store.put("a.md", "- One\n");
    store.put(
        "MEMORY.md",
        format!("# Memory\n\n- [Mine](a.md) — by hand\n\n## Notes\n\n{}", lines("index", 50)),
    );
    assert_eq!(store.texts("MEMORY").len(), 50);
    store.ok("consolidate");
    assert!(
        store.read("MEMORY.md").len() < 1000
            && store.read("MEMORY.md").contains("- [Mine](a.md) — by hand\n")
    );
    assert_eq!(everything(&store).len(), 51);
}

#[test]
fn restore_never_goes_over_a_live_key_or_beside_a_duplicate() {
    let store = Store::new();
    store.put(
        "a.md",
        "# A\n\n- **plan**: Basic\n- Likes tea\n- Likes jazz\n- **Why:** one\n- **Why:** two\n",
    );
    store.ok("archive a");
    assert!(store.texts("a").is_empty());
    store.ok("write Premium -t a -k plan");
    store.ok("write 'Likes tea' -t a");
    assert_eq!(store.json("restore a")["skipped"], 2);
    assert_eq!(store.texts("a"), ["Likes jazz", "one", "two", "Premium", "Likes tea"]);
    assert_eq!(store.hits("recall Basic --archived"), ["Basic"]);
}

#[test]
fn restore_applies_no_cap_and_warns() {
    let store = Store::with_settings(SMALL);
    let original = format!("# A\n\n{}", lines("a", 50));
    store.put("a.md", &original);
    store.ok("consolidate");
    assert!(each(&store.json("restore a")["warnings"], "kind").contains(&"hard-cap".to_owned()));
    assert_eq!(store.read("a.md"), original);
    assert!(!store.path("archive").exists());
}

#[test]
fn an_archived_fact_can_be_forgotten_or_moved_back() {
    let store = Store::new();
    store.put("a.md", "# A\n\n- Likes tea\n- Likes jazz\n");
    store.ok("archive a");
    let ids = each(&store.json("recall --archived")["hits"], "id");
    store.fails(4, &format!("update {} Other", ids[0]));
    store.ok(&format!("forget {}", ids[0]));
    store.ok(&format!("move {} -t a", ids[1]));
    assert_eq!(store.read("a.md"), "# A\n\n- Likes jazz\n");
}

#[test]
fn archive_files_are_restored_together_as_they_are_one_by_one() {
    let newest_first = [
        "- **Plan**: new\n- Twice.\n\n## B\n\n- b3\n",
        "## A\n\n- a2\n\n### X\n\nProse.\n\n## C\n\n- c2\n",
        "- **Plan**: old\n- Twice.\n- Live.\n- First.\n\n## A\n\n- a1\n\n## C\n\n- c1\n",
    ];
    let (together, singly) = (Store::new(), Store::new());
    for store in [&together, &singly] {
        store.put("t.md", "# T\n\n- Live.\n\n## A\n\n- a\n\n## B\n\n- b\n");
    }
    for (text, day) in newest_first.into_iter().zip([3, 2, 1]) {
        for store in [&together, &singly] {
            store.put(&format!("archive/t/2026-01-0{day}T000000Z.md"), text);
        }
        singly.ok("restore t");
    }
    let restored = together.json("restore t");
    assert_eq!([&restored["restored"], &restored["skipped"]], [9, 3]);
    assert_eq!(together.read("t.md"), singly.read("t.md"));
    assert_eq!(together.files(), singly.files());
}

#[test]
fn the_size_after_a_topics_name_is_not_taken_for_a_secret() {
    let store = Store::with_settings("caps: {topic: {soft: 100, hard: 1000}}\n");
    store.put("rooms.md", "- The hall has a very long table.\n".repeat(10));
    let warnings = store.json("recall hall")["warnings"].to_string();
    assert!(warnings.contains("rooms 340 B of 100 B"), "{warnings}");
    store.put("door-code-4821.md", "- Steep steps.\n".repeat(30));
    let warnings = store.json("recall hall")["warnings"].to_string();
    assert!(warnings.contains("450 B") && !warnings.contains("4821"), "{warnings}");
}
