//! `mem setup`, with a stand-in for `crontab`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::store::{Store, put, run};

const CRONTAB: &str = r#"if [ "$1" = -l ]; then
    [ -f "$HOME/table" ] || { echo "no crontab for you" >&2; exit 1; }
    /bin/cat "$HOME/table"
else
    /bin/cat >"$HOME/table"
fi"#;

fn set_up(store: &Store, flags: &str, crontab: &str) -> Value {
    let program = store.home().join("bin/crontab");
    put(&program, format!("#!/bin/sh\n{crontab}\n"));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
    let mut command = store.command(&format!("setup --json {flags}"));
    // An address that is no URL fails as being offline does, and without the network.
    command.env("PATH", store.home().join("bin")).env("HF_ENDPOINT", "nowhere");
    let ran = run(&mut command, "");
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.json()
}

#[test]
fn without_the_model_or_a_terminal_it_makes_the_store_and_says_what_is_lost() {
    let store = Store::new();
    for flags in ["", "--no-model"] {
        let answer = set_up(&store, flags, CRONTAB);
        assert!(answer["model"].is_null() && answer["scheduled"] == false);
        assert!(answer["notes"][0].as_str().unwrap().contains("by words alone"));
    }
    assert!(store.path("MEMORY.md").exists() && !store.home().join("table").exists());
}

#[test]
fn the_schedule_is_added_once_and_the_other_lines_stay() {
    for before in [None, Some("0 0 * * * backup")] {
        let (store, kept) = (Store::new(), before.map(|it| format!("{it}\n")).unwrap_or_default());
        before.inspect(|table| put(&store.home().join("table"), table));
        for _ in 0..2 {
            assert_eq!(set_up(&store, "--yes --no-model", CRONTAB)["scheduled"], true);
        }
        let table = fs::read_to_string(store.home().join("table")).unwrap();
        assert_eq!(table, kept + &store.ok("connect cron"));
    }
}

#[test]
fn a_crontab_that_cannot_be_read_is_not_replaced() {
    let (store, failing) = (Store::new(), CRONTAB.replace("no crontab for you", "disk error"));
    let answer = set_up(&store, "--yes --no-model", &failing);
    assert!(answer["notes"][1].as_str().unwrap().contains("disk error"));
    assert!(answer["scheduled"] == false && !store.home().join("table").exists());
}

#[test]
fn installed_hosts_are_connected_only_with_consent() {
    let store = Store::new();
    put(&store.home().join("bin/codex"), "");
    put(&store.home().join(".gemini/settings.json"), "{");
    let answer = set_up(&store, "--no-model", CRONTAB);
    assert!(answer["notes"].to_string().contains("mem connect codex --global"));
    assert!(!store.home().join(".codex").exists());
    let answer = set_up(&store, "--yes --no-model", CRONTAB);
    assert_eq!(answer["hosts"], serde_json::json!(["codex"]));
    let notes = answer["notes"].to_string();
    assert!(notes.contains("/hooks") && notes.contains("not valid JSON"), "{notes}");
}
