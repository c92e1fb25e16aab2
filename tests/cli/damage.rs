//! What `mem` does when its own files, or its output, are not as it left them.

use std::fs;
use std::process::Stdio;

use crate::store::{Store, each, tree};

fn filled() -> Store {
    let store = Store::new();
    store.ok("write -t old 'Invoices went out on the 1st.'");
    store.ok("archive old");
    store.ok("write -t billing --pin 'Invoices go out on the 5th.'");
    let turn = |number| serde_json::json!({"text": format!("Turn {number} is about an invoice that came late."), "conversation": "c", "role": "user"});
    store.batch("log", (0..400).map(turn));
    store
}

fn answers(store: &Store) -> Vec<String> {
    ["recall invoices --archived", "show", "search invoice 17", "context invoice -c c"]
        .map(|line| store.ok(line))
        .into()
}

/// The ways in which a file is found damaged; `None` for gone.
fn damages(bytes: &[u8]) -> [Option<Vec<u8>>; 5] {
    let mut flipped = bytes.to_vec();
    flipped.iter_mut().skip(bytes.len() / 2).take(9).for_each(|byte| *byte ^= 0x5A);
    let garbage = (0..5000_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    [None, Some(Vec::new()), Some(bytes[..bytes.len() / 2].to_vec()), Some(flipped), Some(garbage)]
}

fn damage(store: &Store, path: &str, bytes: Option<Vec<u8>>) {
    match bytes {
        Some(bytes) => store.put(path, bytes),
        None => fs::remove_file(store.path(path)).unwrap(),
    }
}

#[test]
fn no_damage_to_a_cache_changes_an_answer() {
    let store = filled();
    let expected = answers(&store);
    let caches = tree(&store.path(".mem/cache"));
    assert!(caches.len() >= 4, "{:?}", caches.keys());
    for (name, bytes) in &caches {
        for damaged in damages(bytes) {
            caches.iter().for_each(|(name, bytes)| store.put(&format!(".mem/cache/{name}"), bytes));
            damage(&store, &format!(".mem/cache/{name}"), damaged);
            assert_eq!(answers(&store), expected, "{name}");
        }
    }
    fs::remove_dir_all(store.path(".mem/cache")).unwrap();
    store.put(".mem/cache", "a file in the folder's place");
    assert_eq!(answers(&store), expected);
    store.ok("write 'Still works.'");
}

#[test]
fn with_a_damaged_history_facts_answer_and_writes_work_with_a_warning() {
    for number in 0..5 {
        let store = filled();
        let (expected, path) = (answers(&store), ".mem/history.jsonl");
        damage(&store, path, damages(store.read(path).as_bytes())[number].clone());
        assert_eq!(answers(&store), expected);
        let mut warned = each(&store.json("write 'Still works.'")["warnings"], "kind");
        warned.extend(each(&store.json("history")["warnings"], "kind"));
        assert!(warned.contains(&"history".to_owned()), "{number}");
        store.ok("undo");
        assert_eq!(answers(&store), expected);
    }
}

#[test]
fn no_damage_to_mems_other_files_loses_a_fact_or_stops_a_write() {
    for path in [".mem/commit", ".mem/base/billing.md", ".mem/lock"] {
        for number in 0..5 {
            let store = Store::new();
            store.ok("write -t billing 'Invoices go out on the 5th.'");
            damage(&store, path, damages(&fs::read(store.path(path)).unwrap())[number].clone());
            store.ok("write -t billing 'Still works.'");
            assert_eq!(store.texts("").len(), 2, "{path} {number}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_any_command_quietly() {
    let store = filled();
    for line in [
        "recall",
        "show --json",
        "history",
        "export",
        "search invoice",
        "status",
        "--help",
        "completions bash",
        "man",
        "write Saved.",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = store.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(
            (ran.status.code(), String::from_utf8(ran.stderr).unwrap()),
            (Some(0), String::new()),
            "{line}"
        );
    }
    assert_eq!(store.texts("general"), ["Saved."]);
}
