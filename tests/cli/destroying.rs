//! Only the owner's explicit command, or retention of what mem itself wrote, destroys anything.

use serde_json::json;

use crate::store::{Store, each};

const SUSPECT: &str = "# Notes\n\n- **door**: The door code is 4821 until spring\n- Opens at 9.\n";

fn with_a_suspect() -> Store {
    let store = Store::new();
    store.put("notes.md", SUSPECT);
    store
}

#[test]
fn a_repair_leaves_suspect_values_and_shows_the_words_around_them() {
    let store = with_a_suspect();
    store.put("code.md", "- Code: 1200 -> 1310 lines\n");
    store.put("MEMORY.md", "- [Gone](gone.md)\n");
    let ran = store.run("check --fix");
    assert!(ran.out.contains("dead-link: fixed") && !ran.out.contains("4821"), "{ran:?}");
    assert!(ran.out.contains("The door code is [redacted: access-code] until spring"), "{ran:?}");
    assert_eq!(store.read("notes.md"), SUSPECT);
    assert_eq!(store.read("code.md"), "- Code: 1200 -> 1310 lines\n");
    store.ok("check --fix --yes");
    assert!(store.places_of("4821").is_empty());
}

#[test]
fn a_change_that_would_destroy_a_suspect_value_needs_yes() {
    for line in [
        "forget notes#door",
        "forget --topic notes",
        "forget --everything",
        "update notes#door Ring",
        "write -t notes -k door Ring",
    ] {
        let store = with_a_suspect();
        let error = store.fails(4, line);
        assert!(error.contains("until spring") && error.contains("--yes"), "{error}");
        assert!(!error.contains("4821"), "{error}");
        store.ok(&format!("{line} --yes"));
        assert!(store.places_of("4821").is_empty(), "{line}");
    }
}

#[test]
fn undoing_the_edit_that_typed_a_suspect_value_needs_yes() {
    let store = Store::new();
    store.ok("write -t notes 'Opens at 9.'");
    store.append("notes.md", "- The door code is 4821\n");
    let edit = each(&store.json("history")["operations"], "id").remove(0);
    assert!(store.fails(4, &format!("undo {edit}")).contains("--yes"));
    store.ok(&format!("undo {edit} --yes"));
}

#[test]
fn the_memory_tool_cannot_destroy_a_suspect_value() {
    let path = "/memories/notes.md";
    for command in [
        json!({"command": "delete", "path": path}),
        json!({"command": "create", "path": path, "file_text": "- Opens at 9.\n"}),
        json!({"command": "str_replace", "path": path, "old_str": "until spring", "new_str": ""}),
    ] {
        let store = with_a_suspect();
        let ran = store.pipe("tool --json", command.to_string());
        assert_eq!(ran.json()["is_error"], true, "{ran:?}");
        assert_eq!(store.read("notes.md"), SUSPECT);
    }
}

#[test]
fn retention_takes_only_what_mem_wrote() {
    let store = Store::new();
    let own = [
        (
            "conversations/mum/2020-01-01.jsonl",
            r#"{"id": "1", "at": "2020-01-01T09:00:00Z", "text": "Hi"}"#,
        ),
        ("conversations/mum/state.md", "She likes tulips.\n"),
        ("conversations/mum/2020-01-02.jsonl", "not JSON at all\n"),
    ];
    own.iter().for_each(|(path, text)| store.put(path, text));
    store.ok("log Logged -c chat --role user --at 2020-01-01");
    store.append("conversations/chat/2020-01-01.jsonl", "{\"text\": \"Typed\"}\n");
    store.set_time("2099-01-01T09:00:00Z");
    assert!(store.ok("consolidate").contains("takes 1 turn and 0 states"));
    own.iter().for_each(|(path, text)| assert_eq!(store.read(path), *text));
    assert_eq!(store.read("conversations/chat/2020-01-01.jsonl"), "{\"text\": \"Typed\"}\n");
}

#[test]
fn a_retention_of_null_is_refused() {
    for settings in ["retention: {transcripts: null}", "retention:\n  history:\n", "retention: ~"] {
        assert!(Store::with_settings(settings).fails(1, "consolidate").contains("forever"));
    }
    Store::with_settings("retention:\n  # history: 30d\n").ok("consolidate");
}

#[test]
fn retention_is_recorded_and_is_never_called_reversible() {
    let store = Store::new();
    store.ok("write Kept");
    assert!(store.run("log Old -c c --role user --at 2025-01-05").err.contains("destroys 1 turn"));
    assert!(!store.ok("consolidate").contains("undo"));
    let last = store.json("history")["operations"][0].clone();
    assert_eq!(last["kind"], "retention");
    assert!(last["reason"].as_str().unwrap().contains("took 1 turn"), "{last}");
    assert!(store.fails(4, &format!("undo {}", last["id"].as_str().unwrap())).contains("final"));
    assert!(store.run("undo").err.contains("retention, which is final"));
    assert_eq!(store.texts(""), ["Kept"]);

    store.ok("log Old -c c --role user --at 2025-01-05");
    store.append("general.md", "- Kept\n");
    assert!(store.ok("consolidate").contains("but retention is final"));
    assert!(store.run("undo").err.contains("this stays so: retention took 1 turn"));
    assert_eq!(store.texts(""), ["Kept", "Kept"]);
}

#[test]
fn more_than_a_weeks_worth_is_said_even_to_cron() {
    for (days, is_said) in [(1, false), (7, false), (8, true)] {
        let store = Store::new();
        let turn = |day| json!({"text": "Old", "at": format!("2025-01-{day:02}")});
        store.batch("log -c c --role user", (1..=days).map(turn));
        let ran = store.run("consolidate --quiet");
        assert_eq!(ran.err.contains("for good (2025-01-01 to"), is_said, "{ran:?}");
    }
}
