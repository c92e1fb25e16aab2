use std::fs;

use serde_json::json;

use crate::store::{Store, each, put, token};

const DAY: &str = "conversations/c/2026-03-31.jsonl";

fn filler(store: &Store, from: usize) {
    store.batch(
        "log -c c --role user",
        (from..from + 600).map(|n| json!({"text": format!("Small talk, part {n}")})),
    );
}

#[test]
fn a_turn_is_logged_redacted_and_found() {
    let (store, token) = (Store::new(), token());
    assert_eq!(store.json(&format!("log 'Deploy with {token}.' -c c --role user"))["redacted"], 1);
    store.ok("log 明日は東京で会議 -c other --role Ana");
    let hit = &store.json("search deploying")["hits"][0];
    assert_eq!(
        [&hit["conversation"], &hit["role"], &hit["text"], &hit["at"]],
        ["c", "user", "Deploy with [redacted: token].", crate::store::NOW]
    );
    assert_eq!(store.hits("search 東京"), ["明日は東京で会議"]);
    assert!(store.hits("search 東京 -c c").is_empty() && store.places_of(&token).is_empty());
}

#[test]
fn only_a_turn_with_the_same_explicit_time_is_stored_once() {
    let store = Store::new();
    for at in ["08:00", "07:00", "08:00", "07:00", "07:30", "08:00"] {
        store.ok(&format!("log Yes -c c --role user --at '2026-03-31 {at}'"));
    }
    store.ok("log Yes -c c --role user");
    store.ok("log Yes -c c --role user");
    let ids: std::collections::HashSet<_> =
        each(&store.json("search yes")["hits"], "id").into_iter().collect();
    assert_eq!((store.read(DAY).lines().count(), ids.len()), (5, 5));
}

#[test]
fn a_torn_line_costs_only_itself() {
    let store = Store::new();
    store.ok("log 'First zebra' -c c --role user");
    store.append(DAY, "{\"id\":\"x\",\"text\":\"Torn zeb");
    assert_eq!(store.json("search zebra")["warnings"][0]["kind"], "damaged");
    store.ok("log 'Second zebra' -c c --role user");
    assert_eq!(store.hits("search zebra").len(), 2);
    assert_eq!(store.run("check --json").json()["problems"][0]["line"], 2);
}

#[test]
fn a_turn_may_have_a_mebibyte_and_a_batch_is_all_or_none() {
    let store = Store::new();
    let text = format!("{}zebra", "many words ".repeat(95_324));
    store.pipe("log - -c c --role tool", &text).ok();
    assert_eq!(store.hits("search zebra"), [text.as_str()]);
    assert!(store.ok("search zebra").len() < 1000 && store.ok("search zebra").contains("zebra ("));
    let ran = store.pipe(
        "log --batch -c d --role tool",
        format!("{}\n{}\n", json!({"text": "Fine"}), json!({"text": text + &"!".repeat(9)})),
    );
    assert!(ran.code == 5 && ran.err.contains("line 2") && !store.path("conversations/d").exists());
}

#[test]
fn any_id_is_exact_and_a_secret_one_is_not_stored() {
    let store = Store::new();
    let ids = [
        "../up",
        "a/b",
        ".",
        "Chat",
        "chat",
        "550e8400-e29b-41d4-a716-446655440000",
        "1711234567.123456",
        "+14155550132",
        "14155550132@s.whatsapp.net",
    ];
    for (number, id) in ids.iter().enumerate() {
        store.ok(&format!("log 'Zebra {number}' -c '{id}' --role user"));
        store.ok(&format!("state 'State {number}' -c '{id}'"));
    }
    for (number, id) in ids.iter().enumerate() {
        let hits = &store.json(&format!("search zebra -c '{id}'"))["hits"];
        assert_eq!(each(hits, "text"), [format!("Zebra {number}")]);
        let shown = hits[0]["conversation"].as_str().unwrap();
        assert_eq!(shown == *id, number < 7);
        assert_eq!(store.json(&format!("state -c '{shown}'"))["text"], format!("State {number}"));
    }
    assert!(store.places_of("4155550132").is_empty());
    store.ok("check");
    store.ok("purge +14155550132 --yes");
    assert!(store.places_of("Zebra 7").is_empty() && store.places_of("State 7").is_empty());
}

#[test]
fn search_has_dates_and_the_turns_around_a_hit() {
    let store = Store::new();
    for (day, text) in [(1, "Before"), (2, "The zebra"), (3, "After"), (4, "Another zebra")] {
        store.ok(&format!("log '{text}' -c c --role user --at 2026-03-0{day}T23:30:00Z"));
    }
    assert_eq!(store.hits("search zebra --since 2026-03-04"), ["Another zebra"]);
    let hit = &store.json("search zebra --until 2026-03-02 --around 1")["hits"][0];
    assert_eq!(
        [each(&hit["before"], "text"), each(&hit["after"], "text")].concat(),
        ["Before", "After"]
    );
}

#[test]
fn the_index_follows_appends_hand_edits_and_deletions() {
    let store = Store::new();
    for round in 0..12 {
        store.ok(&format!("log 'Ticket ZB-10{round:02}' -c c --role user"));
        filler(&store, round * 600);
        assert_eq!(
            store.hits(&format!("search ZB-10{round:02} -n 1")),
            [format!("Ticket ZB-10{round:02}")]
        );
    }
    assert!(fs::read_dir(store.path(".mem/cache")).unwrap().count() <= 10);
    store.put(DAY, store.read(DAY).replace("ZB-1003", "OK-7777"));
    assert_eq!(store.hits("search OK-7777 -n 1"), ["Ticket OK-7777"]);
    let answer = store.json("search ticket part 77");
    fs::remove_dir_all(store.path(".mem/cache")).unwrap();
    assert_eq!(store.json("search ticket part 77"), answer);
    fs::remove_file(store.path(DAY)).unwrap();
    assert!(store.hits("search ticket").is_empty());
}

#[test]
fn a_word_in_every_turn_of_many_conversations_finds_them_all() {
    let store = Store::new();
    let path = |number: usize| format!("conversations/c{number:03}/2026-03-31.jsonl");
    for number in 0..500 {
        let text = if [0, 499].contains(&number) { "A striped zebra" } else { "A zebra" };
        let turn = json!({"at": "2026-03-31T08:00:00Z", "role": "user", "text": text});
        store.put(&path(number), format!("{turn}\n"));
    }
    for number in (0..500).step_by(50) {
        let link = store.path(&format!("conversations/link{number}"));
        std::os::unix::fs::symlink(store.path("conversations/c000"), link).unwrap();
    }
    let found = store.json("search zebra -n 600");
    assert_eq!(each(&found["hits"], "text").len(), 500);
    assert_eq!(each(&found["warnings"], "kind").len(), 10);
    assert_eq!(store.hits("search striped zebra -n 2"), ["A striped zebra"; 2]);
}

#[test]
fn a_state_has_revisions_a_cap_and_a_history() {
    let store = Store::new();
    let revision = |line: &str| store.json(line)["revision"].as_str().unwrap().to_owned();
    let first = revision(&format!("state One -c c --expect {}", revision("state -c c")));
    assert_eq!(revision("state -c c"), first);
    let second = revision(&format!("state 'Two\n\n# More' -c c --expect {first}"));
    store.fails(4, &format!("state Lost -c c --expect {first}"));
    store.fails(5, &format!("state {} -c c", "long".repeat(1025)));
    assert_eq!(store.json("state -c c")["text"], "Two\n\n# More");
    store.ok("undo");
    assert_eq!(store.json("state -c c")["text"], "One");
    store.put("conversations/c/state.md", "By hand\n");
    assert_eq!(store.json("state -c c")["text"], "By hand");
    store.fails(4, &format!("state Lost -c c --expect {second}"));
    assert!(store.texts("").is_empty());
}

#[test]
fn sources_are_searched_and_never_copied() {
    let store = Store::new();
    put(
        &store.home().join("handbook/hr/leave.md"),
        "# Leave\n\n## Parents\n\nParental leave is sixteen weeks.\n\nThe door code is 739154.\n",
    );
    put(&store.home().join("handbook/travel.txt"), "# of trains is 3.\n\nFlights need approval.\n");
    store.settings("local/main.yaml", "sources: [../../handbook]\n");
    store.ok("write Own");
    let hit = &store.json("search --sources how long is parental leave")["hits"][0];
    assert_eq!(
        (&hit["file"], &hit["heading"], &hit["line"]),
        (&json!("hr/leave.md"), &json!("Parents"), &json!(5))
    );
    assert_eq!(store.hits("search --sources flights"), ["Flights need approval."]);
    assert_eq!(store.hits("search --sources trains"), ["# of trains is 3."]);
    assert_eq!(
        store.hits("search --sources door code"),
        ["The door code is [redacted: access-code]."]
    );
    assert!(store.places_of("sixteen").is_empty() && store.hits("recall parental").is_empty());
    assert!(store.hits("-a other search --sources flights").is_empty());
}

#[test]
fn a_turn_can_be_typed_by_hand() {
    let store = Store::new();
    store.put(DAY, "{\"id\": 7, \"at\": \"2026-03-31 10:00\", \"role\": null, \"text\": \"Zebra\"}\r\n{\"txt\": \"Zebra\"}");
    assert_eq!(each(&store.json("search zebra")["hits"], "at"), ["2026-03-31T10:00:00Z"]);
    assert_eq!(store.run("check --json").json()["problems"][0]["line"], 2);
}

#[test]
fn retention_spares_a_state_that_was_edited_by_hand_lately() {
    let store = Store::new();
    store.set_time("2020-01-01T00:00:00Z");
    store.ok("state Old -c c");
    store.put(
        "conversations/c/state.md",
        store.read("conversations/c/state.md").replace("Old", "New"),
    );
    store.set_time("2021-01-01T00:00:00Z");
    store.ok("consolidate");
    assert_eq!(store.json("state -c c")["text"], "New");
}
