use serde_json::json;

use crate::store::{Store, each, run};

#[test]
fn a_key_holds_one_value_and_undo_restores_the_bytes() {
    let store = Store::new();
    store.ok("write -t clients -k contact-time 'Prefers morning calls.'");
    let before = store.files();
    assert_eq!(
        store.json("write -t clients -k contact-time 'Prefers afternoon calls.'")["action"],
        "replaced"
    );
    assert_eq!(
        store.read("clients.md"),
        "# Clients\n\n- **contact-time**: Prefers afternoon calls. <!-- 2026-03-31 -->\n"
    );
    assert!(
        store
            .ok("recall when should I call")
            .contains("2026-03-31 [clients] **contact-time**: Prefers afternoon calls.")
    );
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn a_fact_in_json_has_every_field() {
    let store = Store::new();
    let written = store.json("write Away. -t team -k dana --section Leave --pin --until 2026-04-06 --on 2026-03-30 --source 'an email'");
    let id = &written["fact"]["id"];
    let fact = json!({"id": id, "topic": "team", "key": "dana", "section": "Leave", "lead_in": null, "text": "Away.", "date": "2026-03-30",
        "until": "2026-04-06", "source": "an email", "pinned": true, "archived": false, "path": "team.md", "line": 5});
    assert_eq!(
        written,
        json!({"action": "added", "fact": fact, "similar": [], "archived": [], "operation": written["operation"], "warnings": []})
    );
    assert_eq!(store.json("show")["facts"], json!([fact]));
    assert_eq!(store.json("history")["operations"][0]["id"], written["operation"]);
}

#[test]
fn a_duplicate_renews_the_date_and_drops_a_past_until() {
    let store = Store::new();
    store.ok(
        "write 'Invoices go out on the 5th.' --on 2026-01-01 --until 2026-02-01 --source email",
    );
    assert_eq!(store.json("write 'invoices  go out on the 5th' --pin")["action"], "confirmed");
    assert!(
        store.read("general.md").ends_with(
            "\n\n- Invoices go out on the 5th. <!-- 2026-03-31 pinned source=email -->\n"
        )
    );
    assert_eq!(store.json("write 'Invoices go out on the 15th.'")["action"], "added");
}

#[test]
fn undo_after_a_write_that_changed_nothing_keeps_the_fact() {
    let store = Store::new();
    store.ok("write Same");
    store.ok("write Same");
    store.ok("undo");
    assert_eq!(store.texts(""), ["Same"]);
}

#[test]
fn update_keeps_key_and_pin_and_a_stale_id_is_a_conflict() {
    let store = Store::new();
    store.ok("write Basic -t acme -k plan --pin");
    let id = store.id_of("Basic");
    let fact = &store.json(&format!("update {id} Premium"))["fact"];
    assert_eq!((&fact["key"], &fact["pinned"]), (&json!("plan"), &json!(true)));
    assert!(store.fails(4, &format!("update {id} Free")).contains("mem recall"));
    store.ok("update 'Acme#Plan' Free");
    assert_eq!(store.texts(""), ["Free"]);
}

#[test]
fn a_repeated_key_is_never_resolved_unasked() {
    let store = Store::new();
    store.put("rules.md", "## A\n- **Why:** one\n\n## B\n- **Why:** two\n");
    assert!(store.fails(4, "write three -t rules -k why").contains("lines 2, 5"));
    store.fails(4, "forget 'rules#why'");
    store.ok("write three -t rules -k why --section b");
    assert_eq!(
        store.read("rules.md"),
        "## A\n- **Why:** one\n\n## B\n- **Why:** three <!-- 2026-03-31 -->\n"
    );
}

#[test]
fn a_write_names_the_fact_that_it_may_make_untrue() {
    let store = Store::new();
    store.ok("write 'Sam works at Acme' --on 2026-01-01");
    store.ok("write 'The boiler is serviced in May'");
    assert_eq!(
        each(&store.json("write 'Sam works at Globex'")["similar"], "text"),
        ["Sam works at Acme"]
    );
    assert_eq!(
        store.hits("recall where does Sam work"),
        ["Sam works at Globex", "Sam works at Acme"]
    );
}

#[test]
fn text_that_looks_like_markup_comes_back_as_written() {
    let texts = [
        "a --> b",
        "# Title",
        "---",
        "**x**: y",
        "x <!-- pinned -->",
        "x <!-- mem:stub -->",
        "[redacted: token]",
        "one\n\n- two\n## three",
        "```\nopen",
        "- item",
        "-5 degrees",
        "| a |\n|---|",
        "\u{1b}[31mred",
    ];
    let store = Store::new();
    for text in texts {
        store.pipe("write -", text).ok();
    }
    let facts = &store.json("show")["facts"];
    assert_eq!(each(facts, "text"), texts);
    assert!(
        facts
            .as_array()
            .unwrap()
            .iter()
            .all(|fact| fact["pinned"] == false && fact["key"].is_null())
    );
    assert!(!store.ok("show").contains('\u{1b}') && !store.ok("history").contains('\u{1b}'));
}

#[test]
fn a_batch_is_all_or_none_and_names_the_line_at_fault() {
    let store = Store::new();
    for (bad, code) in [
        (r#"{"text": "The PIN is 4821"}"#, 3),
        (r#"{"txt": "a"}"#, 2),
        ("[", 2),
        (r#"{"text": "a", "replace": "zzzzzzzz"}"#, 4),
    ] {
        let ran = store.pipe("write --batch", format!("{{\"text\": \"Fine\"}}\n\n{bad}\n"));
        assert_eq!(ran.code, code);
        assert!(ran.err.starts_with("error: line 3: "), "{ran:?}");
        assert!(!store.root().exists());
    }
    let written =
        store.batch("write -t n", (1..=3).map(|n| json!({"key": "count", "text": n.to_string()})));
    assert_eq!(each(&written["results"], "action"), ["added", "replaced", "replaced"]);
    assert_eq!(store.texts("n"), ["3"]);
    assert_eq!(store.json("history")["operations"].as_array().unwrap().len(), 1);
}

#[test]
fn names_neither_collide_nor_split() {
    let store = Store::new();
    for (number, topic) in [
        "Site Roadmap",
        "site-roadmap",
        "会议",
        "проект",
        "🚀",
        "🎯",
        "café",
        "cafe\u{301}",
        "Clients/a",
        "clients/b",
    ]
    .iter()
    .enumerate()
    {
        store.ok(&format!("write 'Note {number}' -t '{topic}'"));
    }
    let names = each(&store.json("recall")["topics"], "name");
    assert_eq!(
        names,
        ["Clients/a", "Clients/b", "Site Roadmap", "café", "проект", "会议", "🎯", "🚀"]
    );
    assert!(store.read("MEMORY.md").contains("- [Site Roadmap](Site%20Roadmap.md)\n"));
}

#[test]
fn bad_input_gets_one_line_and_changes_nothing() {
    let store = Store::new();
    store.ok("write First");
    for topic in [
        "../b/x",
        "x/..",
        "/abs",
        "",
        "a//b",
        ".mem/x",
        "archive/x",
        "conversations/x",
        "MEMORY",
        "memory",
    ] {
        store.fails(2, &format!("write x -t '{topic}'"));
    }
    for line in [
        "write ' '",
        "write a b",
        "write --pinn",
        "write a --until soon",
        "write a -k ''",
        "forget",
        "recall -n many",
        "wrte",
    ] {
        store.fails(2, line);
    }
    store.fails(5, &format!("write {}", "word".repeat(1025)));
    for line in [
        "forget zzzzzzzz",
        "pin 'general#none'",
        "archive nowhere",
        "undo zzzzzzzz",
        "topic rename nowhere x",
    ] {
        store.fails(4, line);
    }
    let error = &store.run("write --json").json()["error"];
    assert_eq!(error["kind"], "usage");
    assert!(error["message"].is_string() && error["hint"].is_string());
    assert_eq!(run(store.command("recall").env("MEM_NOW", "noon"), "").code, 2);
}

#[test]
fn pinned_facts_have_a_cap() {
    let store = Store::with_settings("caps: {pinned: 10}\n");
    store.ok("write Short --pin");
    store.fails(5, "write 'Too long' --pin");
    store.ok("write 'Too long' -k k");
    store.fails(5, "pin 'general#k'");
}

#[test]
fn facts_move_with_their_section_and_flags() {
    let store = Store::new();
    store.ok("write Net-30 -t a -k terms --section Billing --pin --on 2026-01-01");
    let moved = &store.json("move 'a#terms' -t b")["moved"];
    assert_eq!(
        store.read("b.md"),
        "# B\n\n## Billing\n\n- **terms**: Net-30 <!-- 2026-01-01 pinned -->\n"
    );
    assert_eq!(*moved, store.json("show")["facts"]);
    store.ok("write Net-60 -t a -k terms --section Billing");
    store.fails(4, "move 'a#terms' -t b");
}

#[test]
fn a_topic_is_renamed_with_its_archive_and_its_line() {
    let store = Store::new();
    store.ok("write Old -t notes");
    store.ok("topic describe notes 'What: came up'");
    store.ok("archive notes");
    let before = store.files();
    store.ok("topic rename notes team/log");
    assert_eq!(store.read("MEMORY.md"), "# Memory\n\n- [Log](team/log.md) — What: came up\n");
    assert!(store.read("team/log.md").contains("(../archive/team/log/2026-03-31T090000Z.md)"));
    assert_eq!(store.json("recall old --archived")["hits"][0]["topic"], "team/log");
    store.ok("check");
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn forgetting_everything_takes_the_archive_and_is_undone_whole() {
    let store = Store::new();
    store.ok("write One -t a");
    store.ok("archive a");
    store.ok("write Two -t b");
    let before = store.files();
    assert!(store.ok("forget --everything").contains("transcripts remain"));
    assert_eq!(store.files().keys().collect::<Vec<_>>(), ["MEMORY.md"]);
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn a_topic_gives_its_fields_and_what_is_missing() {
    let store = Store::new();
    store.put(
        "deal.md",
        "---\nrequires: [budget, Close Date, champion]\n---\n- **close-date**: May\n- Likes golf\n",
    );
    store.ok("write 40k -t deal -k budget");
    let shown = store.json("show deal");
    assert_eq!(
        (&shown["fields"], &shown["missing"]),
        (&json!({"close-date": "May", "budget": "40k"}), &json!(["champion"]))
    );
}

const NOTES: &str = "# Notes\n\n* Opens at nine.\n* **Owner:** Ana\n\n## Rooms\n* **Size**: small\n\n\
                     A paragraph.\n\n### Cellar\n\n1. Damp.\n<!-- more to come -->\n## Staff\n";

/// Returns the default agent's topics. The index lists them in the order in which they came.
fn topics_of(store: &Store) -> Vec<(String, String)> {
    let paths = store.files().into_keys().filter(|path| path != "MEMORY.md");
    paths.map(|path| (store.read(&path), path)).collect()
}

#[test]
fn a_batch_does_what_its_lines_do_one_by_one() {
    let (together, singly) = (Store::new(), Store::new());
    for store in [&together, &singly] {
        store.put("general.md", NOTES);
    }
    let lines = [
        json!({"text": "opens at nine", "source": "the door"}),
        json!({"text": "Ben", "key": "owner"}),
        json!({"text": "Dry since May.", "replace": together.id_of("Damp")}),
        json!({"text": "Two cooks.", "section": "staff"}),
        json!({"text": "Roses.", "section": "Garden > Beds"}),
        json!({"text": "Has wine.", "section": "cellar"}),
        json!({"text": "Closes at six."}),
        json!({"text": "Empty.", "section": "Rooms > Attic", "key": "State"}),
        json!({"text": "A van.", "section": "Yard"}),
        json!({"text": "Faces south.", "section": "garden"}),
        json!({"text": "Tulips.", "section": "beds"}),
        json!({"text": "Full.", "key": "state", "pin": true}),
        json!({"text": "Closes at six", "until": "2027-01-01"}),
        json!({"text": "One.", "topic": "Trips/Rome"}),
        json!({"text": "Two.", "topic": "trips/rome"}),
        json!({"text": "Three.", "topic": "trips/Oslo"}),
        json!({"text": "large", "replace": "general#size", "key": "Area"}),
        json!({"text": "larger", "replace": "general#area"}),
        json!({"text": "Cleo", "replace": "general#owner"}),
        json!({"text": "tiny", "key": "Size"}),
    ];
    let outline = |result: &serde_json::Value| {
        (
            result["action"].clone(),
            ["id", "section", "path"].map(|name| result["fact"][name].clone()),
        )
    };
    let expected = lines.clone().map(|line| outline(&singly.batch("write", [line])["results"][0]));
    let batch = together.batch("write", lines);
    assert_eq!(Vec::from_iter(batch["results"].as_array().unwrap().iter().map(outline)), expected);
    assert_eq!(topics_of(&together), topics_of(&singly));
}

#[test]
fn a_key_that_a_batch_itself_repeats_is_ambiguous() {
    let store = Store::new();
    store.put("general.md", NOTES);
    let lines = [
        json!({"text": "four", "key": "size", "section": "Staff"}),
        json!({"text": "five", "key": "size"}),
    ];
    let ran = store.pipe("write --batch", lines.map(|line| format!("{line}\n")).concat());
    assert!(ran.err.contains("have the key `size`, on lines 7, 17"), "{ran:?}");
    assert_eq!(store.read("general.md"), NOTES);
}

#[test]
fn facts_move_together_as_they_do_one_by_one() {
    let (together, singly) = (Store::new(), Store::new());
    for store in [&together, &singly] {
        store.put("general.md", NOTES);
        store.put(
            "shop.md",
            "# Shop\n\n- Sells tea.\n\n## rooms\n\n- One floor.\n\n## Other\n\n- Last.\n",
        );
    }
    let ids = each(&together.json("show general")["facts"], "id");
    let moved = together.json(&format!("move -t shop {}", ids.join(" ")));
    let move_one = |id: &String| each(&singly.json(&format!("move -t shop {id}"))["moved"], "id");
    assert_eq!(each(&moved["moved"], "id"), Vec::from_iter(ids.iter().flat_map(move_one)));
    assert_eq!(together.read("shop.md"), singly.read("shop.md"));
    assert!(together.texts("general").is_empty());
}
