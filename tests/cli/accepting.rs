//! The owner's word that one of the guard's findings is no secret.

use std::fs;

use crate::store::{Store, each};

fn code(last: u32) -> String {
    (4820 + last).to_string()
}

#[test]
fn one_finding_is_accepted_without_its_value_in_the_settings() {
    let (store, code) = (Store::new(), code(1));
    let text = format!("The door code is {code} in the novel.");
    store.put("books.md", format!("- {text}\n- The safe code is {code}.\n"));
    store.ok("write 'Reads a lot.'");
    assert!(store.run("check").out.contains("`mem check --accept books.md:1`"));
    store.set_time("2026-04-02T09:00:00Z");
    store.ok("check --accept books.md:1");
    assert!(store.ok("history -n 1").contains("by cli: accepted a finding"));
    assert!(!store.ok("recall --as-of 2026-04-01").contains(&code));

    assert_eq!(store.texts("books"), [text.as_str(), "The safe code is [redacted: access-code]."]);
    assert!(store.ok("context 'the door in the novel'").contains(&text));
    assert_eq!(each(&store.run("check --json").json()["problems"], "accept"), ["books.md:2"]);
    let settings = fs::read_to_string(store.root().join("local/main.yaml")).unwrap();
    assert!(settings.starts_with("accepted: [") && !settings.contains(&code), "{settings}");

    store.ok(&format!("move {} -t novels", store.id_of("novel")));
    store.ok("undo");
    assert!(store.read("books.md").contains(&text));
    assert!(store.fails(3, &format!("write 'The door code is {code}.'")).contains("secret"));
    assert!(store.fails(3, &format!("-a other write '{text}'")).contains("secret"));
}

#[test]
fn of_two_findings_on_a_line_only_the_named_one_is_accepted() {
    let store = Store::new();
    store.put(
        "a.md",
        format!("- The door code is {}, and the alarm code is {}.\n", code(1), code(2)),
    );
    assert!(store.fails(4, "check --accept a.md:1").contains("several findings"));
    assert!(store.fails(4, "check --accept a.md:2").contains("no finding"));
    store.ok("check --accept a.md:1:2");
    let shown = store.ok("show");
    assert!(!shown.contains(&code(1)) && shown.contains(&code(2)), "{shown}");
}

#[test]
fn what_the_owners_own_pattern_denies_cannot_be_accepted() {
    let store = Store::with_settings("guard: {deny: ['Project X']}\n");
    store.put("a.md", "- Project X is late.\n");
    assert!(!store.run("check").out.contains("--accept"));
    store.fails(4, "check --accept a.md:1");
}
