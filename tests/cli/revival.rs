//! Without sync too, what was forgotten or purged does not come back in silence.

use serde_json::json;

use crate::store::{Store, each, put, token};

const NOTES: &str = "# Notes\n\n- **tea**: Likes tea\n- Dana Roth is ill\n- Stays\n\n## Dana Roth\n\n- Rides a bike\n";

fn imported() -> Store {
    let store = Store::new();
    put(&store.home().join("notes.md"), NOTES);
    store.ok("import notes.md");
    store
}

#[test]
fn a_second_import_skips_what_was_removed_and_says_so() {
    let removals: [&[&str]; 7] = [
        &["forget notes#tea"],
        &["update notes#tea 'Likes coffee'"],
        &["purge tea --yes"],
        &["move notes#tea -t other", "forget other#tea"],
        &["topic rename notes other", "forget other#tea"],
        &["forget --everything"],
        &["archive notes", "forget --everything"],
    ];
    for lines in removals {
        let store = imported();
        lines.iter().for_each(|line| _ = store.ok(line));
        let said = store.ok("import notes.md");
        assert!(said.contains("here; --include-removed takes it anyway: notes.md:3"), "{said}");
        assert!(!store.ok("export").contains("Likes tea"), "{lines:?}");
        store.ok("import notes.md --include-removed");
        assert!(
            store.texts("").contains(&"Likes tea".to_owned()) || lines[0].starts_with("update")
        );
    }
}

#[test]
fn an_import_brings_back_nothing_of_a_purge_and_a_write_still_works() {
    let store = imported();
    let turn = |day: u32| json!({"type": "turn", "conversation": "c", "text": format!("Dana Roth {day}"), "at": format!("2026-03-{day}T12:00:00Z")});
    put(&store.home().join("turns.json"), json!([turn(30)]).to_string());
    put(&store.home().join("dana-roth.md"), "# Dana Roth\n\n- Lives in Leeds\n");
    store.ok("import turns.json");
    store.ok("purge 'Dana Roth' --yes");
    assert_eq!(store.json("import notes.md turns.json dana-roth.md")["skipped"], 4);
    assert_eq!(store.places_of("Dana"), [""; 0]);
    put(&store.home().join("turns.json"), json!([turn(31)]).to_string());
    assert_eq!(store.json("import turns.json")["turns"], 1);
    assert_eq!(store.json("write -t notes 'Dana Roth is ill'")["action"], "added");
}

#[test]
fn an_undone_import_or_a_lost_file_is_no_removal() {
    let store = imported();
    store.ok("undo");
    assert_eq!(store.json("import notes.md")["facts"], 4);
    std::fs::remove_file(store.path("notes.md")).unwrap();
    assert_eq!(store.json("import notes.md")["facts"], 4);
    store.put("notes.md", store.read("notes.md").replace("- Stays\n", ""));
    assert_eq!(store.json("import notes.md")["skipped"], 1);
}

#[test]
fn the_same_words_in_another_topic_are_another_fact() {
    let store = imported();
    store.ok("forget notes#tea");
    put(&store.home().join("ben.md"), "- **tea**: Likes tea\n");
    let answer = store.json("import ben.md");
    assert_eq!(answer["facts"], 1);
    assert_eq!(each(&answer["warnings"], "kind"), ["revived"]);
}

#[test]
fn an_import_does_not_bring_back_a_state_that_was_cleared() {
    let store = Store::new();
    store.ok("state Waiting -c c");
    put(&store.home().join("all.jsonl"), store.ok("export"));
    store.ok("state '' -c c");
    assert_eq!(store.json("import all.jsonl")["skipped"], 1);
    assert!(!store.ok("export").contains("Waiting"));
}

#[test]
fn a_stale_buffer_that_brings_a_fact_back_is_reported_with_its_undo() {
    for removal in ["forget notes#tea", "purge 'likes tea' --yes"] {
        let store = imported();
        let stale = store.read("notes.md");
        store.ok(removal);
        store.put("notes.md", &stale);
        assert_eq!(each(&store.json("check")["warnings"], "kind"), ["revived"]);
        let warning = store.run("write Later").err;
        assert!(
            warning.contains("notes.md was saved with 1 fact that had been forgotten"),
            "{warning}"
        );
        assert!(store.texts("notes").contains(&"Likes tea".to_owned()));
        store.ok(warning.split('`').nth(1).unwrap().strip_prefix("mem ").unwrap());
        assert_eq!(store.json("import notes.md")["facts"], 0);
        assert!(!store.texts("notes").contains(&"Likes tea".to_owned()));
    }
}

#[test]
fn the_record_has_no_text_and_no_hash_of_a_secret() {
    let store = imported();
    store.append("notes.md", &format!("- Use {}\n", token()));
    store.ok(&format!("purge {} --yes", token()));
    store.ok("forget notes#tea");
    let line = regex::Regex::new("^removed [0-9]+ [0-9a-f]{16} [0-9a-f]{8}$").unwrap();
    let record = store.read(".mem/removals");
    assert!(
        record.lines().count() == 2 && record.lines().all(|own| line.is_match(own)),
        "{record}"
    );
}
