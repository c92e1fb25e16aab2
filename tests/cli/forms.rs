//! Topic files as people save them, and the limits on them.

use serde_json::{Value, json};

use crate::store::{RAISED_CAPS, Store, each};

const CLEAN: &str =
    "# Café\n\n- **Call**: Zoë at the café. <!-- 2026-03-01 pinned -->\n- Pay the rent.\n";

fn facts(store: &Store) -> Vec<Value> {
    let facts = store.json("show")["facts"].as_array().unwrap().clone();
    facts
        .iter()
        .map(|fact| json!([fact["id"], fact["topic"], fact["key"], fact["date"], fact["pinned"]]))
        .collect()
}

#[test]
fn every_form_gives_the_same_facts_and_keeps_its_bytes() {
    let clean = Store::new();
    clean.put("notes.md", CLEAN);
    let listed = ["* ", "+ ", "1. ", "1) ", "-\t", "- [ ] ", "* [x] ", "1)\u{a0}"]
        .map(|marker| CLEAN.replace("\n- ", &format!("\n{marker}")));
    let respelled = [
        CLEAN.replace('é', "e\u{301}"),
        CLEAN.replace("the ", "the\u{a0}"),
        CLEAN.trim_end().replace('\n', "\r\n"),
    ];
    for (text, path) in
        listed.into_iter().chain(respelled).zip(["notes.md", "notes.MD"].into_iter().cycle())
    {
        let store = Store::new();
        store.put(path, &text);
        assert_eq!(facts(&store), facts(&clean), "{text}");
        assert_eq!(store.json("write -t notes -k call Bob")["action"], "replaced", "{text}");
        let (before, after) = (text.split_once("Zo").unwrap().0, text.split_once("-->").unwrap().1);
        assert_eq!(store.read(path), format!("{before}Bob <!-- 2026-03-31 pinned -->{after}"));
        assert_eq!(store.json("write -t notes 'pay the rent'")["action"], "confirmed", "{text}");
        assert!(store.read("MEMORY.md").contains(path) && store.ok("check") == "no problems\n");
    }
}

#[test]
fn a_tasks_box_is_shown_and_travels_with_it() {
    let store = Store::new();
    store.put("todo.md", "- [x] Pay the rent.\n- [ ] Pay the rent.\n");
    store.ok("write -t todo '[x] is how a tick is typed'");
    store.ok("consolidate");
    std::fs::write(store.home().join("all.jsonl"), store.ok("export")).unwrap();
    store.ok("import -a copy all.jsonl");
    let copied = store.json("show -a copy")["facts"].take();
    assert_eq!([0, 1, 2].map(|at| copied[at]["done"].as_bool()), [Some(true), Some(false), None]);
    assert_eq!(copied[2]["text"], "[x] is how a tick is typed");
    assert!(store.ok("recall rent").contains("[todo] [ ] Pay the rent."));
}

#[test]
fn a_mangled_comment_hides_no_fact() {
    for above in [
        "| a |\n|---|\n| b |\n<!-- 2026-01-01 pinned",
        "```\nx\n```\n<!-- pinned ->",
        "<!-- todo",
        "- One. <!-- 2026-01-01",
        "- One. <!- 2026 -->",
    ] {
        for below in ["- No nuts. <!-- 2026-01-03 pinned -->", "- No nuts."] {
            let store = Store::new();
            store.put("a.md", format!("{above}\n\n{below}\n"));
            store.ok("write -t a 'Then x --> y.'");
            assert!(
                store.texts("a").ends_with(&["No nuts.".to_owned(), "Then x --> y.".to_owned()]),
                "{above}"
            );
        }
    }
    let store = Store::new();
    store.put("a.md", "<!--\n- Commented out.\n-->\n- One. <!-- 2026-01-03 -->\n");
    assert_eq!(store.texts("a"), ["One."]);
}

#[test]
fn a_persons_words_in_the_index_are_archived_and_not_dropped() {
    let store = Store::new();
    let line = |number| format!("- [T](t{number}.md) — hook{number} {}\n", "and so on ".repeat(20));
    (0..125).for_each(|number| store.put(&format!("t{number}.md"), "- One.\n"));
    let index = (0..125).map(line).collect::<String>() + "- [Deploy](gone.md) — never on Fridays\n";
    store.put("MEMORY.md", &index);
    assert_eq!(each(&store.json("write Hello.")["warnings"], "kind"), ["index-lines"]);
    let all = String::from_utf8(store.files().into_values().flatten().collect()).unwrap();
    assert!(
        store.read("MEMORY.md").len() <= 24_000 && index.lines().all(|line| all.contains(line))
    );
    assert_eq!(store.hits("recall --archived Fridays").len(), 1);
    store.ok("undo");
    assert_eq!(store.read("MEMORY.md"), index);
}

#[test]
fn a_file_over_the_limit_is_refused_and_the_others_answer() {
    let store = Store::with_settings(RAISED_CAPS);
    store.put("huge.md", "- One.\n".repeat((16 << 20) / 7 + 1));
    store.put(&format!("{}deep.md", "a/".repeat(40)), "- One.\n");
    store.put("long.md", format!("# T\n## {}\n- Two.\n", "word ".repeat(10_000)));
    assert!(store.fails(5, "write -t huge Three.").contains("over the limit of 16 MiB"));
    let shown = store.json("show");
    assert_eq!(each(&shown["facts"], "text"), ["Two."]);
    assert!(each(&shown["facts"], "section")[0].ends_with('…'));
    assert_eq!(each(&shown["warnings"], "kind"), ["damaged"; 2]);
}

#[test]
fn an_index_with_a_capital_suffix_is_the_index() {
    let [plain, capital] = ["MEMORY.md", "MEMORY.MD"].map(|name| {
        let store = Store::new();
        store.put(name, "# Memory\n\n- [A](a.md) — about\n- A note about Falcon.\n");
        store.put("a.md", "- One.\n");
        for line in ["write -t b Two.", "write -t c Three.", "undo", "purge Falcon --yes"] {
            store.ok(line);
        }
        assert_eq!(store.files().len(), 3);
        (store.read(name), store.ok("show"))
    });
    assert!(plain.0.contains("b.md") && !plain.0.contains("Falcon"));
    assert_eq!(plain.0, capital.0);
    assert_eq!(plain.1, capital.1);
}
