//! What could be taken for something else is read rightly, or refused with its cause.

use std::fs;

use crate::store::{Store, each, put, run};

#[test]
fn a_file_in_a_legacy_encoding_is_not_taken_for_garbage() {
    for (encoding, text) in [
        (encoding_rs::SHIFT_JIS, "明日は東京で会議があります"),
        (encoding_rs::WINDOWS_1251, "Завтра встреча в Москве"),
        (encoding_rs::WINDOWS_1252, "Café à Zürich"),
    ] {
        let store = Store::new();
        let files = [
            ("a.md", format!("# A\n- {text}\n")),
            ("a.json", format!("\n[{{\"memory\": \"{text}\"}}]")),
        ];
        for (name, text) in &files {
            put(&store.home().join(name), encoding.encode(text).0);
            let error = store.fails(2, &format!("import {name}"));
            assert!(error.contains("line 2: its encoding is not UTF-8"), "{error}");
        }
        assert!(store.pipe("write -", encoding.encode(text).0).err.contains("encoding"));

        store.put("a.md", encoding.encode(&files[0].1).0);
        assert_eq!(each(&store.json("show")["warnings"], "kind"), ["encoding"]);
        assert_eq!(store.texts("a").len(), 1);
        store.ok("init");
        let copy = format!("-a copy import {}", store.path("").display());
        assert!(store.run(&copy).err.contains("a.md: its encoding is not UTF-8"));
    }
}

#[test]
fn an_adopted_folder_that_was_moved_or_unmounted_is_an_error() {
    for is_unmounted in [false, true] {
        let store = Store::new();
        let [old, new] = ["old", "new"].map(|name| store.home().join(name));
        put(&old.join("notes.md"), "- One\n");
        store.ok("adopt old");
        fs::rename(&old, new).unwrap();
        if is_unmounted {
            fs::create_dir(&old).unwrap();
        }
        for line in ["write Two", "log Two -c c --role user", "recall one", "consolidate"] {
            assert!(store.fails(1, line).contains("is gone from"), "{line}");
        }
        assert_eq!(fs::read_dir(&old).map(Iterator::count).ok(), is_unmounted.then_some(0));
        store.ok("adopt new");
        assert_eq!(store.texts(""), ["One"]);
    }
}

#[test]
fn a_tilde_in_the_root_is_the_home() {
    let store = Store::new();
    run(store.command("write One").env("MEM_ROOT", "~/m"), "").ok();
    assert!(store.ok("--root '~/m' recall").contains("One"));
    assert!(store.home().join("m/local/main/general.md").exists());
    store.fails(2, "--root '~ana/m' write One");
    assert_eq!(fs::read_dir(store.home()).unwrap().count(), 1);
}

#[test]
fn a_date_has_no_stray_letters_and_one_far_ahead_is_questioned() {
    let store = Store::new();
    store.fails(2, "write One --until '3rubbish Jan 2099'");
    for line in [
        "write A --until 2099-01-03",
        "write B --on 2027-03-31",
        "log C -c c --role user --at 2062-01-01",
    ] {
        assert_eq!(each(&store.json(line)["warnings"], "kind"), ["future-date"], "{line}");
    }
    assert_eq!(store.run("write D --until '3rd Jan 2030'").err, "");
}

#[test]
fn a_key_or_topic_with_a_hash_sign_can_be_addressed() {
    let store = Store::new();
    for (topic, key) in [("notes", "c#d"), ("notes", "c#"), ("c#", "style"), ("f#", "c#")] {
        store.ok(&format!("write -t '{topic}' -k '{key}' One"));
        assert_eq!(each(&store.json(&format!("forget '{topic}#{key}'"))["removed"], "key"), [key]);
    }
}

#[test]
fn files_whose_names_are_spelled_alike_stay_two_topics() {
    let store = Store::new();
    put(&store.home().join("in/a b.md"), "- **owner**: Ana\n");
    put(&store.home().join("in/a-b.md"), "- **owner**: Ben\n");
    assert!(store.run("import in").err.contains("`a-b-2`"));
    assert_eq!(each(&store.json("show")["facts"], "topic"), ["a b", "a-b-2"]);
    assert_eq!(store.json("import in")["duplicate"], 2);
}

#[test]
fn a_list_of_birthdays_is_no_log() {
    let lists =
        [("people", "People", 70), ("people", "Birthdays", 1), ("birthdays-kids", "Kids", 1)];
    for (topic, title, years) in lists {
        let store = Store::new();
        let line = |n| {
            format!(
                "- {}-{:02}-{:02}: Person {n}, who likes a card in the post and a call\n",
                2025 - n % years,
                1 + n % 12,
                1 + n % 28
            )
        };
        store.put(
            &format!("{topic}.md"),
            format!("# {title}\n\n") + &(0..150).map(line).collect::<String>(),
        );
        assert!(store.run("consolidate").err.contains("soft cap"));
        assert_eq!(store.texts(topic).len(), 150);
    }
}

#[test]
fn an_older_value_does_not_go_live_because_the_newer_one_is_archived() {
    let store = Store::new();
    store.ok("write -t notes -k day Thursday --on 2026-03-01");
    store.ok("archive notes");
    let answer = store.json("write -t notes -k day Monday --on 2026-01-01");
    assert_eq!([&answer["action"], &answer["superseded_by"]["text"]], ["superseded", "Thursday"]);
    assert_eq!(store.json("write -t notes -k day Friday")["action"], "added");
}
