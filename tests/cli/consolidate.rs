use std::process::Stdio;

use serde_json::json;

use crate::store::{Store, comes_true, tokens};

/// An agent that appended an entry per run: 492 KB in all, 165 KB in the largest file.
fn journal() -> Store {
    let store = Store::new();
    let start = chrono::NaiveDate::from_ymd_opt(2019, 1, 1).unwrap();
    let entries: [fn(usize, chrono::NaiveDate) -> String; 5] = [
        |n, day| {
            format!("- {day}: run {n} looked at the queue and left ticket Q{n}x for the morning\n")
        },
        |n, day| {
            format!(
                "## {day}\n\nThe import of batch {n} went through.\n\n- Retried supplier {n} twice\n\n"
            )
        },
        |n, _| format!("Supplier {n} wants paper invoices and pays late.\n\n"),
        |n, _| format!("### Run {n}\n* Nothing new in inbox {n}\r\n\n"),
        |n, day| format!("1. **order-{n}**: shipped <!-- {day} -->\n"),
    ];
    for ((name, size), entry) in
        [("runs", 165), ("imports", 120), ("suppliers", 90), ("inbox", 70), ("orders", 47)]
            .into_iter()
            .zip(entries)
    {
        let mut text = format!("# {name}\n\n");
        for n in 0.. {
            if text.len() >= size * 1000 {
                break;
            }
            text.push_str(&entry(n, start + chrono::Days::new(n as u64)));
        }
        store.put(&format!("{name}.md"), text);
    }
    store
}

#[test]
fn the_journal_case() {
    let store = journal();
    let before = store.files();
    let result = store.json("consolidate");
    assert!(
        result["bytes_before"].as_u64() >= Some(492_000)
            && result["bytes_after"].as_u64() <= Some(64 * 1024)
    );
    let after = store.files();
    assert!(
        after.iter().all(|(path, bytes)| path.starts_with("archive/") || bytes.len() <= 16 * 1024)
    );
    assert!(tokens(&store.ok("recall")) <= 2000);
    let lines = |files: &crate::store::Tree| -> std::collections::HashSet<Vec<u8>> {
        files
            .values()
            .flat_map(|bytes| bytes.split(|byte| *byte == b'\n').map(<[u8]>::to_vec))
            .collect()
    };
    assert!(lines(&before).is_subset(&lines(&after)));
    assert_eq!(store.texts("runs").len(), 3);
    assert!(store.hits("recall --archived ticket Q0x")[0].starts_with("2019-01-01: run 0 "));
    store.ok("check");

    let again = store.json("consolidate");
    assert_eq!(
        (&again["applied"], again.get("operation"), store.files()),
        (&json!([]), None, after)
    );
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn one_broken_agent_does_not_stop_the_rest() {
    let store = Store::new();
    store.put("a.md", "- Twice\n- Twice\n");
    store.ok("write Fine -a acme/broken");
    let quiet = store.run("consolidate --all --quiet");
    assert_eq!((quiet.code, quiet.out + &quiet.err), (0, String::new()));
    store.append("a.md", "- Twice\n");
    store.settings("acme/broken.yaml", "capz: 1\n");
    let ran = store.run("consolidate --all --json");
    assert_eq!((ran.code, store.read("a.md")), (1, "- Twice\n".to_owned()));
    assert_eq!(ran.json()["agents"][0]["error"]["hint"], "did you mean `caps`?");
    assert!(store.run("consolidate --all --quiet").err.contains("acme/broken.yaml:1"));
}

#[test]
fn retention_destroys_old_history_transcripts_and_dead_states() {
    let store = Store::with_settings("retention: {transcripts: 30d, history: 60d}\n");
    for line in [
        "write Fleeting -k k",
        "write Lasting -k k",
        "log Zebra -c dead --role user",
        "state Okapi -c dead",
        "state Kept -c alive",
    ] {
        store.ok(line);
    }
    store.set_time("2026-05-15T00:00:00Z");
    store.ok("log Recent -c alive --role user");
    store.ok("consolidate");
    assert!(
        store.places_of("Zebra").is_empty()
            && store.places_of("Okapi").is_empty()
            && !store.path("conversations/dead").exists()
    );
    assert_eq!(store.json("state -c alive")["text"], "Kept");
    assert!(!store.places_of("Fleeting").is_empty());
    store.set_time("2026-06-01T00:00:00Z");
    store.ok("consolidate");
    assert!(store.places_of("Fleeting").is_empty());
    let settled = store.without_caches();
    assert_eq!(store.json("consolidate")["applied"], json!([]));
    let now = store.without_caches();
    assert!(settled.iter().all(|(path, bytes)| now[path] == *bytes));
}

#[test]
fn journals_of_other_styles_come_under_the_cap_and_stay_searchable() {
    let store = Store::new();
    let day = |n: u64| chrono::NaiveDate::from_ymd_opt(2024, 1, 1).unwrap() + chrono::Days::new(n);
    store.put(
        "lines.md",
        (0..700)
            .map(|n| format!("{} talked to client{n}x about the rent\n", day(n)))
            .collect::<String>(),
    );
    store.put(
        "headings.md",
        (0..700).map(|n| format!("### {} talked to somebody\n", day(n))).collect::<String>(),
    );
    store.put(
        "upward.md",
        (0..700)
            .rev()
            .map(|n| format!("## {}\nVisit {n}.\n\n", day(n).format("%B %-d, %Y")))
            .collect::<String>(),
    );
    store.put("code.md", format!("- Short\n\n```\n{}```\n", "a line of code\n".repeat(1400)));
    store.ok("consolidate");
    store.ok("check");
    assert_eq!(
        [store.texts("upward"), store.texts("code")].concat(),
        ["Visit 699.", "Visit 698.", "Visit 697.", "Short"]
    );
    let hit = &store.json("recall --archived talked to client5x")["hits"][0];
    assert!(hit["excerpt"] == true && hit["text"].as_str().unwrap().contains("client5x"));
}

#[test]
fn the_duplicate_that_stays_holds_for_as_long_as_any_did() {
    let store = Store::new();
    store.put(
        "a.md",
        "- Tea <!-- 2026-01-01 by=ana -->\n- Tea <!-- 2026-02-02 until=2026-05-05 -->\n",
    );
    store.ok("consolidate");
    assert_eq!(store.read("a.md"), "- Tea <!-- 2026-02-02 by=ana -->\n");
}

#[test]
fn a_run_with_nothing_to_do_needs_no_lock() {
    let store = Store::new();
    store.ok("write 'The deploy is tomorrow'");
    let first = store.ok("consolidate");
    let lock = std::fs::File::open(store.path(".mem/lock")).unwrap();
    lock.lock().unwrap();
    let mut second = store.command("consolidate").stdout(Stdio::piped()).spawn().unwrap();
    assert!(comes_true(|| second.try_wait().unwrap().is_some()));
    assert_eq!(second.wait_with_output().unwrap().stdout, first.as_bytes());
}

/// One store keeps its caches and the other loses them before every command.
#[test]
fn a_run_with_nothing_else_to_do_renews_a_deleted_base() {
    let store = Store::new();
    for line in ["write Hello.", "consolidate", "consolidate"] {
        store.ok(line);
    }
    std::fs::remove_dir_all(store.path(".mem/base")).unwrap();
    store.ok("consolidate");
    assert!(store.path(".mem/base/general.md").exists());
}

#[test]
fn what_is_remembered_of_a_run_changes_no_answer() {
    let stores = [Store::new(), Store::new()];
    let after = |sign: &str, change: &dyn Fn(&Store)| {
        stores.iter().for_each(change);
        let mut seen = String::new();
        for flags in ["", "--all", "--json", ""] {
            let _ = std::fs::remove_dir_all(stores[1].path(".mem/cache"));
            let [cached, fresh] =
                stores.each_ref().map(|it| it.run(&format!("consolidate {flags}")));
            assert_eq!((&cached.out, &cached.err), (&fresh.out, &fresh.err), "{sign} {flags}");
            seen.push_str(&cached.out);
        }
        assert!(seen.contains(sign), "{sign}: {seen}");
    };
    after("tomorrow", &|store| {
        store.settings("mem.yaml", "retention: {history: forever}\n");
        store.ok("write 'The deploy is tomorrow'");
        store.ok("write 'Dana is on leave' --until 2026-04-02");
    });
    after("until date", &|store| store.set_time("2026-04-03T12:00:00Z"));
    after("repeats", &|store| store.put("notes.md", "- Parking is free\n- Parking is free\n"));
    after("1 proposal", &|store| {
        let id = store.id_of("Parking is free");
        let plan = json!({"op": "rewrite", "id": id, "text": "Parking is cheap"});
        store.pipe("consolidate --apply -", plan.to_string());
    });
    after("\"pending\":0", &|store| store.set_time("2026-07-03T12:00:00Z"));
    after("nothing changed", &|store| store.put("2026-07-05.md", "- Ann sings in a choir\n"));
    after("nothing changed", &|store| store.set_time("2026-07-06T12:00:00Z"));
    after("to decide in 2026-07-05", &|store| {
        store.set_time("2027-01-03T12:00:00Z");
    });
    after("soft cap", &|store| store.settings("mem.yaml", "caps: {topic: {soft: 20}}\n"));
}
