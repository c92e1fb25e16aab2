//! Inputs as people save and type them give the same results as clean ones.

use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use crate::import::{counts, listed};
use crate::store::{Store, each, put};

/// Returns a text as various programs save it, each way with its name.
fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let mut ends = ["\r", "\n", "\r\n"].into_iter().cycle();
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    vec![
        ("clean", text.into()),
        ("CR", text.replace('\n', "\r").into()),
        (
            "mixed ends",
            text.lines().flat_map(|line| [line, ends.next().unwrap()]).collect::<String>().into(),
        ),
        ("no final newline", text.trim_end().into()),
        ("blank lines", format!("\n \n{}", text.replace('\n', "\n\n")).into()),
        ("no-break spaces", text.replace("  ", "\u{A0}\u{A0}").replace(": ", ":\u{A0}").into()),
        ("tabs", text.replace("  ", "\t").into()),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(text).0.into()),
        ("UTF-16 LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&marked, u16::to_be_bytes)),
        ("bare UTF-16 LE", utf16(text, u16::to_le_bytes)),
        ("bare UTF-16 BE", utf16(text, u16::to_be_bytes)),
        ("mark and CRLF", marked.into()),
    ]
}

/// Leaves out the ways that only a guess could tell. A store's own files may be saved so, and input not.
fn unambiguous(mut savings: Vec<(&'static str, Vec<u8>)>) -> Vec<(&'static str, Vec<u8>)> {
    savings.retain(|(name, _)| *name != "Windows-1252" && !name.starts_with("bare"));
    savings
}

/// Returns JSON records as [`savings`] does, and as an array or spread over lines too.
fn json_savings(records: &[serde_json::Value]) -> Vec<(&'static str, Vec<u8>)> {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let spread: String = records.iter().map(|record| format!("{record:#}\n")).collect();
    [lines, spread, format!("{}\n", json!(records)), format!("{:#}\n", json!(records))]
        .iter()
        .flat_map(|text| savings(text))
        .collect()
}

#[test]
fn settings() {
    let text = "# Café\ncaps:\n  fact: 10 bytes\n  topic:\n    soft: 8kb\nretention:\n  history: 6 months\n";
    for file in ["mem.yaml", "local/main.yaml"] {
        for (name, bytes) in savings(text) {
            let store = Store::new();
            put(&store.root().join(file), bytes);
            assert!(store.fails(5, "write 'Eleven byte'").contains("cap of 10 B"), "{name}");
        }
    }
}

#[test]
fn a_retention_in_months() {
    let store = Store::with_settings("retention: {transcripts: 6 Months}");
    store.ok("log Old -c c --role user --at '28 Sept 2025'");
    store.ok("log Kept -c c --role user --at 'Sep 30, 2025 9:15 pm'");
    store.ok("consolidate");
    assert_eq!(listed(&store, "turn", "at text"), ["2025-09-30T21:15:00Z | Kept"]);
}

#[test]
fn batches() {
    let records = [json!({"text": "Café à 5 €", "on": "6 Jan 2026"}), json!({"text": "Second"})];
    for (name, bytes) in unambiguous(json_savings(&records)) {
        let store = Store::new();
        store.pipe("write --batch", bytes).ok();
        let expected = ["2026-01-06 | Café à 5 €", "2026-03-31 | Second"];
        assert_eq!(listed(&store, "fact", "date text"), expected, "{name}");
    }
}

#[test]
fn a_fault_in_a_batch_is_located_in_any_layout() {
    for (input, place) in [
        ("{\"text\": \"a\"}\r\r{\"text\": \"\"}", "line 3:"),
        ("[{\"text\": \"a\"}, {\"txt\": \"b\"}]", "line 1, item 2:"),
        ("[\n{\"text\": \"a\"},\n{\"text\": \"b\"}", "line 3"),
    ] {
        let store = Store::new();
        let ran = store.pipe("write --batch", input);
        assert!(ran.code == 2 && ran.err.contains(place), "{ran:?}");
        assert!(!store.root().exists());
    }
}

#[test]
fn plans() {
    let store = Store::new();
    store.ok("write 'The café is closed.'");
    let operation =
        json!({"op": "move", "id": store.id_of("café"), "topic": "café", "reason": "Tidier"});
    let plan = json!({"operations": [operation]});
    let fenced = savings(&format!("Here it is:\n```json\n{plan:#}\n```\n"));
    let bare = json_savings(&[operation]);
    for (name, bytes) in unambiguous([savings(&format!("{plan:#}\n")), fenced, bare].concat()) {
        put(&store.home().join("plan.json"), bytes);
        let diff = store.ok("consolidate --apply plan.json --dry-run");
        assert!(diff.contains("café.md"), "{name}: {diff}");
    }
}

#[test]
fn transcripts_are_read_extended_and_purged() {
    let turns = [
        json!({"role": "user", "text": "Café à Zürich"}),
        json!({"at": "31 Mar 2026 08:00", "text": "Second"}),
    ];
    for (name, bytes) in json_savings(&turns) {
        let store = Store::new();
        store.put("conversations/c/2026-03-31.jsonl", &bytes);
        let found = store.json("search zürich -n 1");
        assert_eq!(
            (each(&found["hits"], "text"), &found["warnings"]),
            (vec!["Café à Zürich".to_owned()], &json!([])),
            "{name}"
        );
        assert!(store.ok("context -c c").contains("08:00 : Second"), "{name}");
        store.ok("log Third -c c --role user");
        assert_eq!(listed(&store, "turn", "text"), ["Café à Zürich", "Second", "Third"], "{name}");
        store.put("conversations/c/2026-03-31.jsonl", &bytes);
        assert_eq!(store.json("purge zürich --yes")["turns"], 1, "{name}");
        assert_eq!(listed(&store, "turn", "text"), ["Second"], "{name}");
    }
}

#[test]
fn imports() {
    let graph = [
        json!({"type": "entity", "name": "Café", "observations": ["Crème à 5 €"]}),
        json!({"type": "entity", "name": "Café", "observations": ["Second"]}),
    ];
    let files = [
        ("Café.md", savings("## Menu\n\n* Crème à 5 €\n* Second\n")),
        ("MEMORY.md", savings("Crème à 5 €\n§\nSecond\n")),
        ("memory.json", json_savings(&graph)),
    ];
    for (file, savings) in files {
        for (name, bytes) in unambiguous(savings) {
            let store = Store::new();
            put(&store.home().join(file), bytes);
            store.ok(&format!("import {file}"));
            assert_eq!(store.texts(""), ["Crème à 5 €", "Second"], "{file}, {name}");
        }
    }
}

#[test]
fn an_import_in_the_other_normal_form_is_a_duplicate() {
    let (store, text) = (Store::new(), "## Thé\n- **Clé**: Crème brûlée\n");
    put(&store.home().join("a/Café.md"), text);
    put(&store.home().join("b/Cafe\u{301}.md"), text.nfd().collect::<String>());
    store.ok("import a");
    assert_eq!(counts(&store.json("import b")), [0, 1, 0, 0]);
}

#[test]
fn bare_utf16_opens_in_a_store_and_is_named_as_input() {
    for (name, bytes) in
        savings("明日は会議\n").into_iter().filter(|(name, _)| name.starts_with("bare"))
    {
        let store = Store::new();
        assert!(store.pipe("write -", &bytes).err.contains("UTF-16 with no byte-order mark"));
        store.put("notes.md", bytes);
        assert_eq!(store.texts(""), ["明日は会議"], "{name}");
    }
}

#[test]
fn dates() {
    let store = Store::new();
    for date in [
        "2027/01/16",
        "2027-1-16",
        "2027.01.16",
        "16 Jan 2027",
        "Jan 16, 2027",
        "16\u{A0}January\u{A0}2027",
        "Sat, 16th of January 2027",
        "16-JAN-2027",
        "16/01/2027",
        "1/16/2027",
        "2027年1月16日",
        "2027-01-16 18:00",
    ] {
        assert_eq!(
            store.json(&format!("write A --until '{date}'"))["fact"]["until"],
            "2027-01-16",
            "{date}"
        );
        assert_eq!(store.json(&format!("log A -c c --role user --at '{date}'"))["redacted"], 0);
        assert!(
            !store.hits(&format!("search A --since '{date}' --until '{date}'")).is_empty(),
            "{date}"
        );
    }
    for line in
        ["write B --until", "write B --on", "log B -c c --role user --at", "search B --since"]
    {
        let error = store.fails(2, &format!("{line} 01/02/2027"));
        assert!(
            error.contains("ambiguous") && error.contains("2027-02-01 or 2027-01-02"),
            "{error}"
        );
        for date in ["2027-02-30", "'16 Jan 20270'", "16/01/27", "'2027-01-16 25:00'", "soon"] {
            assert!(store.fails(2, &format!("{line} {date}")).contains("is not a"), "{date}");
        }
    }
}

#[test]
fn deep_or_exploding_input_is_refused() {
    let aliases = (1..30).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1));
    let bomb = "k0: &k0 [x]\n".to_owned() + &aliases.collect::<String>();
    for yaml in [bomb, "[".repeat(500_000), "- ".repeat(400_000), "# A comment\n".repeat(100_000)] {
        assert!(Store::with_settings(&yaml).fails(5, "recall").contains("mem.yaml:"));
    }
    let (store, deep) = (Store::new(), "{\"text\":".repeat(100_000) + "1" + &"}".repeat(100_000));
    assert_eq!(store.pipe("consolidate --apply -", &deep).code, 5);
    assert_eq!(store.pipe("import -", &deep).code, 5);
    assert_eq!(store.pipe("write --batch", &deep).code, 2);
    store.put("conversations/c/2026-03-31.jsonl", format!("{deep}\n{{\"text\": \"Sound\"}}\n"));
    assert_eq!(store.hits("search sound"), ["Sound"]);
}

#[test]
fn a_scripts_records_may_spell_their_dates_in_any_way() {
    let store = Store::new();
    let records = json!([
        {"type": "fact", "topic": "t", "text": "A", "date": "6 Jan 2026", "until": "2027/1/6"},
        {"type": "turn", "conversation": "c", "text": "B", "at": "2026-03-01 09:00 +01:00"},
        {"type": "fact", "topic": "t", "text": "C", "date": "01/02/2026"},
        {"type": "fact", "topic": "t", "text": "D", "pinned": 3},
        {"type": "turn", "conversation": "c", "text": "E"},
    ]);
    let answer = store.pipe("import - --json", records.to_string()).json();
    assert_eq!(listed(&store, "fact", "date until"), ["2026-01-06 | 2027-01-06"]);
    assert_eq!(listed(&store, "turn", "at"), ["2026-03-01T08:00:00Z"]);
    assert_eq!(
        each(&answer["details"], "reason"),
        [
            "`date` is ambiguous or no date; write it as YYYY-MM-DD",
            "`pinned` has a value of the wrong kind",
            "`at` is missing",
        ]
    );
}

#[test]
fn half_an_emoji_costs_neither_a_batch_nor_a_plan() {
    let store = Store::new();
    store.pipe("write --batch", r#"{"text": "Cut \ud83d"}"#).ok();
    assert_eq!(store.texts("general"), ["Cut \u{FFFD}"]);
    let id = store.id_of("Cut");
    let plan = format!(r#"{{"op": "move", "id": "{id}", "topic": "t", "reason": "\ud83d"}}"#);
    put(&store.home().join("plan.json"), plan);
    store.ok("consolidate --apply plan.json");
    assert_eq!(store.texts("t"), ["Cut \u{FFFD}"]);
}

#[test]
fn a_setting_that_takes_keys_names_them() {
    let ran = Store::with_settings("caps: {topic: 8kb}").run("write A");
    assert!(ran.code != 0 && ran.err.contains("with the keys soft, hard"), "{ran:?}");
}

#[test]
fn a_wrong_setting_is_named_and_its_value_is_not_shown() {
    for (file, settings, expected) in [
        ("mem.yaml", "guard: hunter2", "mem.yaml:1: `guard` has a value"),
        ("mem.yaml", "hunter2", "mem.yaml:1: the file has a value"),
        ("mem.yaml", "\nguard: {allow: a, hunter2}", "mem.yaml:2: unknown setting;"),
        ("mem.yaml", "guard: {allow: [{a: hunter2}]}", "`guard.allow` has a value"),
        ("mem.yaml", "guard: {allow: !!int hunter2}", "give it an integer"),
        ("mem.yaml", "remote: false", "`remote` has a value"),
        ("mem.yaml", "caps: {agent: {soft: 2, hard: 1}}", "`caps.agent` has a value"),
        ("mem.yaml", "path: hunter2", "move them to the agent's own file"),
        ("local/main.yaml", "default_agent: hunter2", "move it to mem.yaml"),
    ] {
        let store = Store::new();
        store.settings(file, settings);
        let error = store.fails(1, "recall");
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}
