use serde_json::json;

use crate::store::{Store, each, token};

const CODE: &str = "739154";

#[test]
fn a_refused_write_echoes_nothing_and_leaves_nothing() {
    let (store, token) = (Store::new(), token());
    store.ok("write Harmless");
    let error = store.fails(3, "write 'The door code is 4821'");
    assert!(
        error.contains("access-code")
            && error.contains("characters 18 to 21")
            && !error.contains("4821")
    );
    assert!(store.places_of("is 4821").is_empty());
    for line in [
        "write @",
        "write x -k @",
        "write x -t @",
        "write x -t a/@",
        "write x --section @",
        "write x --source @",
        "write x -a @",
        "topic describe general @",
        "topic rename general @",
        "state @ -c c",
    ] {
        assert!(!store.fails(3, &line.replace('@', &token)).contains(&token), "{line}");
    }
    for line in [
        "forget @",
        "write x @",
        "write x --@",
        "write --sorce @ x",
        "write --sorce=@ x",
        "write x --pin=@",
        "write x --until @",
        "undo @",
        "recall -n @",
        "@",
        "show @",
        "forget 'general#@'",
        "--root /dev/null/@ recall",
    ] {
        let ran = store.run(&format!("--json {}", line.replace('@', &token)));
        assert!(ran.code != 0 && !(ran.out + &ran.err).contains(&token), "{line}");
    }
    assert!(store.places_of(&token).is_empty());
}

#[test]
fn only_the_owners_settings_change_the_guard() {
    let store = Store::with_settings(
        "guard: {allow_kinds: [phone], allow: ['4821'], deny: ['Project \\w+']}\n",
    );
    store.ok("write 'Call Dana on +1 415 555 0132'");
    store.ok("write 'The door code is 4821'");
    store.fails(3, "write 'Project Falcon starts in May'");
    store.settings("mem.yaml", "guard: {allow_kinds: [password]}\n");
    assert!(store.fails(1, "recall").contains("mem.yaml"));
}

#[test]
fn a_hand_typed_secret_is_never_served_or_copied() {
    let typed = [
        format!("- The door code is {CODE}\n"),
        format!("\nDoor codes:\n\n- {CODE}\n"),
        format!("\n## Door code {CODE}\n\n- Ring twice\n- Stays <!-- pinned -->\n"),
        format!("- Noted <!-- 2026-01-01 source=\"door code is {CODE}\" -->\n"),
        format!("- **door code is {CODE}**: ring twice\n"),
    ];
    for line in typed {
        let store = Store::with_settings("caps: {topic: {soft: 400, hard: 800}}\n");
        store.ok("write 'Ann likes tea' -t home");
        store.append("home.md", &line);
        let long = format!("write '{}' -t home", "Plenty of words. ".repeat(45));
        let lines = [
            "recall",
            "recall door",
            "write More -t home",
            "consolidate --dry-run",
            "consolidate",
            "archive home",
            "recall door --archived",
            "undo",
            "show",
            "history",
            "archive home",
            "restore home",
            &long,
            "undo",
            "topic rename home house",
            "undo",
            "consolidate --brief",
            "context door",
            "status",
        ];
        for command in lines.iter().flat_map(|line| {
            [(*line).to_owned(), "--json history".to_owned(), "--json show".to_owned()]
        }) {
            let ran = store.run(&command);
            assert!(
                ran.code == 0 && !ran.out.contains(CODE) && !ran.err.contains(CODE),
                "{line} {command}: {ran:?}"
            );
            assert_eq!(
                store.places_of(CODE).len(),
                1,
                "{line} {command}: {:?}",
                store.places_of(CODE)
            );
        }
        assert!(
            store.read("home.md").contains(CODE)
                && store.json("show").to_string().contains("[redacted: access-code]"),
            "{line}"
        );
        assert!(
            store.hits(&format!("recall {CODE}")).is_empty()
                && !store.read("home.md").contains("[redacted")
        );
        let ran = store.run("check --json");
        assert_eq!(
            (ran.code, each(&ran.json()["problems"], "kind")),
            (1, vec!["secret".to_owned()])
        );
        assert!(store.run("check --fix --yes").err.contains("destroyed"));
        assert!(store.places_of(CODE).is_empty());
        store.ok("check");
    }
}

#[test]
fn forgetting_a_suspect_fact_destroys_its_value() {
    let store = Store::new();
    store.put("home.md", format!("- The door code is {CODE}\n"));
    let forgotten = store.json(&format!("forget {} --yes", store.id_of("door")));
    assert_eq!(forgotten["warnings"][0]["kind"], "secret-destroyed");
    store.ok("undo");
    assert_eq!(store.read("home.md"), "- The door code is [redacted: access-code]\n");
    assert!(store.places_of(CODE).is_empty());
}

#[test]
fn a_value_is_not_taken_away_from_the_words_that_hide_it() {
    let store = Store::new();
    store.put("home.md", format!("Door codes:\n\n- {CODE}\n"));
    store.fails(3, &format!("update {} Numbers:", store.id_of("Door")));
    store.fails(4, &format!("forget {}", store.id_of("Door")));
    store.ok(&format!("move {} -t other", store.id_of("redacted")));
    assert_eq!(store.read("other.md"), format!("# Other\n\nDoor codes:\n- {CODE}\n"));
    assert!(!store.ok("show").contains(CODE));
}

#[test]
fn a_stricter_guard_reaches_history_and_transcripts() {
    let store = Store::new();
    for line in [
        "write 'Falcon starts in May' -k k",
        "write Later -k k",
        "log 'About Falcon' -c c --role user",
        "state 'On Falcon' -c c",
    ] {
        store.ok(line);
    }
    store.settings("mem.yaml", "guard: {deny: [Falcon]}\n");
    for line in ["history", "search about", "state -c c", "context -c c"] {
        assert!(!store.ok(line).contains("Falcon"), "{line}");
    }
    let paths = each(&store.run("check --json").json()["problems"], "path");
    assert_eq!(
        paths,
        [
            ".mem/history.jsonl",
            ".mem/history.jsonl",
            ".mem/history.jsonl",
            "conversations/c/2026-03-31.jsonl",
            "conversations/c/state.md"
        ]
    );
    store.ok("check --fix --yes");
    assert_eq!(store.places_of("Falcon"), ["mem.yaml"]);
}

#[test]
fn a_secret_in_a_files_name_is_not_copied() {
    let (store, token) = (Store::new(), token());
    store.put(&format!("{token}.md"), "- Ann likes tea\n");
    for line in ["recall", "write More", "consolidate", "status", "history", "check"] {
        let ran = store.run(line);
        assert!(!(ran.out + &ran.err).contains(&token), "{line}");
    }
    assert_eq!((store.hits("recall tea").len(), store.places_of(&token).len()), (1, 1));
    assert!(store.run("forget --everything").err.contains("rename the file"));
    store.ok(&format!("purge {token} --yes"));
    assert_eq!((store.hits("recall tea").len(), store.places_of(&token).len()), (0, 0));
}

#[test]
fn purge_leaves_the_words_nowhere_and_nothing_brings_them_back() {
    let store = Store::new();
    let lines = [
        "write 'Zorblat is late\nand rude' -t a",
        "archive a",
        "write 'Ask ZORBLAT' -t b -k k",
        "write 'Ask Dana' -t b -k k",
        "write Zorblatonia -t b",
        "write Innocent -t zorblat",
        "write Filed -t c --section 'On Zorblat'",
        "topic describe c 'About zorblat'",
        "state 'Wait for Zorblat' -c c",
        "log 'Hi, Zorblat!' -c c --role user",
        "log Hi -c zorblat --role user",
        "log Hi -c c --role Zorblat",
    ];
    lines.iter().for_each(|line| drop(store.ok(line)));
    store.batch(
        "log -c c --role user",
        (0..900).map(|n| json!({"text": format!("Filler turn {n}")})),
    );
    store.ok("search zorblat");
    store.ok("recall zorblat --archived");
    store.append("b.md", "- By hand: zorblat\n- Also by hand\n");
    let before = store.files();
    store.fails(2, "purge zorblat");
    let rehearsed = store.json("purge zorblat --dry-run");
    assert_eq!(store.files(), before);
    let purged = store.json("purge zorblat --yes");
    assert_eq!(
        [&purged["facts"], &purged["turns"], &rehearsed["facts"], &rehearsed["turns"]],
        [4, 3, 4, 3]
    );
    assert!(purged["warnings"].to_string().contains("backups"));
    assert_eq!(store.texts(""), ["Ask Dana", "Zorblatonia", "Also by hand"]);
    for id in each(&store.json("history")["operations"], "id") {
        store.run(&format!("undo {id}"));
        store.run("restore a");
        assert_eq!(store.places_of("zorblat"), store.places_of("zorblaton"));
    }
    assert!(store.places_of("rude").is_empty());
}

#[test]
fn purge_names_the_files_that_are_not_its_own() {
    let store = Store::new();
    store.ok("write 'Zorblat is late'");
    store.put("general.md~", "- Zorblat is late\n");
    store.put(".general.md.swp", b"\0\0Zorblat\0");
    assert_eq!(
        store.json("purge zorblat --yes")["unreached"],
        json!(["general.md~", ".general.md.swp"])
    );
}

#[test]
fn purge_does_not_match_dates_flags_or_mems_own_lines() {
    let store = Store::new();
    for line in [
        "write Old -t a",
        "archive a",
        "write 'Likes tea' -t a --pin --source email",
        "log Hello -c c --role user",
        "state Waiting -c c",
    ] {
        store.ok(line);
    }
    store.put("b.md", "31. Numbered\n");
    store.ok("consolidate");
    let before = store.files();
    for text in ["31", "2026", "source", "pinned", "user", "mem", "archive", "md", "manual", "base"]
    {
        store.ok(&format!("purge {text} --yes"));
        assert_eq!(store.files(), before, "{text}");
    }
    assert_eq!(store.json("purge email --yes")["facts"], 1);
}

#[test]
fn purge_takes_every_line_of_a_fact_out_of_the_history() {
    let store = Store::new();
    for (number, condition) in ["diabetes", "asthma"].iter().enumerate() {
        store.put(
            "people.md",
            format!("- Ann Lee\n  - has {condition}\n- Bob\n  - likes {number} jazz\n"),
        );
        store.ok("write Tick");
    }
    store.ok("purge Ann --yes");
    assert!(store.places_of("diabetes").is_empty() && store.places_of("asthma").is_empty());
    assert!(!store.places_of("likes 0 jazz").is_empty());
}

#[test]
fn purge_does_not_uncover_a_secret() {
    let store = Store::new();
    store.put("home.md", format!("Ann's door code for the old flat:\n\n- {CODE}\n"));
    store.ok("purge Ann --yes");
    assert!(!store.ok("show").contains(CODE));
    assert!(store.run("purge 'door code' --yes").err.contains("destroyed too"));
    assert!(store.places_of(CODE).is_empty());
}

#[test]
fn undo_gives_each_line_its_own_secret_back() {
    let store = Store::new();
    let expired = |code: u32| format!("- The door code is {code} <!-- until=2026-01-01 -->\n");
    store.put("trips.md", expired(111_193));
    store.put("trips/2025.md", expired(222_284));
    store
        .put("a.md", "## Front\n- The door code is 333375\n\n## Back\n- The door code is 444466\n");
    store.put("b.md", "## Back\n- Steep\n\n## Front\n- Flat\n");
    store.put("c.md", "- North\n  The door code is 555557\n- South\n  The door code is 666648\n");
    store.ok("init");
    let before = store.files();
    let ids = each(&store.json("show a")["facts"], "id").join(" ");
    for line in [
        "consolidate".to_owned(),
        format!("move {ids} -t b"),
        format!("move {} -t b", store.id_of("South")),
    ] {
        store.ok(&line);
        store.ok("undo");
        assert_eq!(store.files(), before, "{line}");
    }
}

#[test]
fn mems_own_lines_are_no_secrets_and_automatic_steps_destroy_none() {
    let store = Store::new();
    for line in [
        "write 'Ask Dana about this one' -t passwords",
        "topic describe passwords Logins",
        "archive passwords",
        "check",
    ] {
        store.ok(line);
    }
    store.append("MEMORY.md", &format!("- [Gone](gone.md) — door code is {CODE}\n"));
    store.ok("write More");
    assert_eq!(store.places_of(CODE), ["local/main/MEMORY.md"]);
}

#[test]
fn undo_spares_a_value_that_the_heading_above_it_makes_harmless() {
    let store = Store::new();
    store.put("door-codes.md", "- 7310\n\n## Order numbers\n\n- 4821\n- 9033\n");
    assert_eq!(store.texts("door-codes"), ["[redacted: access-code]", "4821", "9033"]);
    store.put("pins.md", "# Order numbers\n\n- 5512\n- 6640\n");
    store.ok("init");
    let before = store.files();
    store.ok(&format!("forget {}", store.id_of("4821")));
    assert_eq!(each(&store.run("check --json").json()["problems"], "path"), ["door-codes.md"]);
    store.ok("undo");
    store.ok(&format!("forget {}", store.id_of("5512")));
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn undo_returns_a_value_in_a_comment_to_its_own_line() {
    let store = Store::new();
    store.put("a.md", "- Gate <!-- 2026-03-01 -->\n- Gate <!-- source=\"door code 4821\" -->\n");
    store.ok("init");
    assert!(!store.ok("show a --json").contains("4821"));
    let before = store.files();
    store.ok("archive a");
    store.ok("undo");
    assert_eq!(store.files(), before);
}
