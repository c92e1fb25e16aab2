use serde_json::json;

use crate::store::{NOW, Store, each, run};

#[test]
fn a_fact_in_json_has_every_field() {
    let store = Store::new();
    let written = store.json("write Away. -t team -k dana --section Leave --pin --until 2026-04-06 --on 2026-03-30 --source 'an email'");
    let id = &written["fact"]["id"];
    let fact = json!({"id": id, "topic": "team", "key": "dana", "section": "Leave", "lead_in": null, "text": "Away.", "date": "2026-03-30",
        "until": "2026-04-06", "source": "an email", "pinned": true, "archived": false, "outdated_by": null, "agent": "local/main", "path": "team.md", "line": 5});
    assert_eq!(
        written,
        json!({"action": "added", "fact": fact, "similar": [], "archived": [], "operation": written["operation"], "warnings": []})
    );
    assert_eq!(store.json("show")["facts"], json!([fact]));
    let operation = &store.json("history")["operations"][0];
    assert_eq!((&operation["id"], &operation["at"]), (&written["operation"], &json!(NOW)));
}

#[test]
fn over_a_soft_cap_write_and_recall_say_so_first() {
    let store = Store::with_settings("caps: {topic: {soft: 500, hard: 2000}}\n");
    let line = |n| format!("- Client {n} prefers plain invoices\n");
    store.put("a.md", (0..20).map(line).collect::<String>());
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
fn bad_input_gets_one_line_and_changes_nothing() {
    let store = Store::new();
    store.ok("write First");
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
