//! `mem export`, and importing what it wrote.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::import::{counts, import, listed};
use crate::store::{Store, each, run, token};

const PHONE: &str = "+14155550123";

/// Returns a store whose agent has one of everything.
fn lived_in() -> Store {
    let store = Store::new();
    store.ok(
        "write -t clients -k contact-time 'Afternoons.' --pin --source 'her email' --on 2026-01-05",
    );
    store.ok("write -t clients --section 'Billing > Refunds' 'Within 30 days.' --until 2026-06-01");
    store.ok("write -t clients 'Dana is on leave.' --until 2026-03-01");
    store.ok("topic describe clients 'Who: and when'");
    store.batch("write", [json!({"topic": "odd/Café", "text": "**x**: a --> b\n\n\u{1b}[2J\u{7f}\u{2028}\r<!-- pinned -->"})]);
    store.ok("write -t old 'Archived by hand.'");
    store.ok("archive old");
    store.ok("write -t old 'Archived by hand.'");
    store.ok("consolidate");
    store.put(
        "typed.md",
        "---\r\nrequires: [a]\r\n---\r\n**Why:** One.\r\n\r\n**Why:** Two. <!-- ask Ana -->\r\n\r\n## A\r\n* Same\r\n* Same\r\n\
         ## B\r\n| a |\r\n|---|\r\n| 1 |\r\n<!-- 2026-02-02 -->\r\n## A\r\n```\r\ncode\r\n```\r\n",
    );
    store.append("MEMORY.md", "\nA note in the index.\n");
    for conversation in ["plain", "team/a b", PHONE] {
        store.ok(&format!("log Yes -c '{conversation}' --role user"));
        store.ok(&format!("log Yes -c '{conversation}' --role user"));
        store.ok(&format!("state 'Waiting for an answer.' -c '{conversation}'"));
        store
            .ok(&format!("log Earlier -c '{conversation}' --role Ana --at 2026-03-30T09:00:00.5Z"));
    }
    store.append("conversations/plain/2026-03-31.jsonl", "{\"text\": \"Typed\"}\n");
    store
}

/// Returns an agent's records without what depends on the layout of its files.
fn records(store: &Store, agent: &str) -> Vec<String> {
    let mut records =
        store.json(&format!("export -a {agent}"))["records"].as_array().unwrap().clone();
    records.iter_mut().for_each(|record| _ = record.as_object_mut().unwrap().shift_remove("line"));
    records.retain(|record| record["type"] != "topic" || record["topic"] != "typed");
    // The order of conversations follows their aliases, which differ from agent to agent.
    records.sort_by_key(|record| (record["conversation"].as_str().map(str::to_owned),));
    records.iter().map(Value::to_string).collect()
}

#[test]
fn an_export_comes_back_whole_in_an_empty_agent() {
    let store = lived_in();
    let exported = store.ok("export");
    let answer = store.pipe("import - -a copy --json", &exported).json();
    assert_eq!(counts(&answer), [26, 0, 0, 0]);
    assert_eq!(records(&store, "copy"), records(&store, "main"));
    assert_eq!(
        listed(&store, "topic", "reason").iter().filter(|reason| !reason.is_empty()).count(),
        2
    );
    for line in ["context -c 'team/a b'", "show typed", "restore old", "show"] {
        assert_eq!(store.ok(&format!("{line} -a copy")), store.ok(line), "{line}");
    }
    assert_eq!(store.json("show typed -a copy")["missing"], json!(["a"]));
    store.ok("check -a copy");
}

#[test]
fn an_agent_has_all_of_its_own_export_already() {
    let store = lived_in();
    store.ok("export -o backup.jsonl");
    let mode = store.home().join("backup.jsonl").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    let before = store.files();
    assert_eq!(counts(&import(&store, "backup.jsonl")), [0, 26, 0, 0]);
    assert_eq!(store.files(), before);
}

#[test]
fn an_id_that_looks_like_a_secret_works_again_only_with_the_key() {
    let store = lived_in();
    assert_eq!(each(&store.json("export")["warnings"], "kind"), ["alias"]);
    let exported = store.ok("export --with-alias-key");
    assert!(!exported.contains("415555"));
    store.pipe("import - -a copy", exported).ok();
    assert_eq!(store.json(&format!("state -c {PHONE} -a copy"))["text"], "Waiting for an answer.");
    assert_eq!(store.hits(&format!("search earlier -c {PHONE} -a copy"))[0], "Earlier");
}

#[test]
fn an_export_serves_no_secret() {
    let (store, token) = (Store::new(), token());
    store.put(
        "t.md",
        format!("---\nnote: {token}\n---\n# {token}\n## {token}\n- A {token} <!-- source={token} by={token} -->\n"),
    );
    store.put(&format!("{token}.md"), "- B\n");
    store.put("MEMORY.md", format!("- [T](t.md) — {token}\n"));
    store.put(
        &format!("conversations/{token}/2026-03-31.jsonl"),
        json!({"text": token}).to_string(),
    );
    store.put(&format!("conversations/{token}/state.md"), &token);
    let ran = store.run("export");
    assert!(!format!("{ran:?}").contains(&token));
    assert_eq!(counts(&store.pipe("import - -a copy --json", ran.ok()).json()), [4, 0, 0, 0]);
}

#[test]
fn with_json_it_is_one_object_that_can_be_imported_too() {
    let store = lived_in();
    let printed = store.ok("export --json");
    assert_eq!(printed.lines().count(), 1);
    store.pipe("import - -a copy", printed).ok();
    assert_eq!(records(&store, "copy"), records(&store, "main"));
}

#[test]
fn an_export_that_lacks_something_fails_and_says_what() {
    let store = lived_in();
    store.put("broken.md", b"one\n\0\0\0\0");
    let ran = store.run("export");
    assert!(
        ran.code == 1 && ran.err.contains("broken.md") && ran.out.contains("Afternoons"),
        "{ran:?}"
    );
}

#[test]
fn a_filtered_export_is_read_and_a_newer_one_is_refused() {
    let store = Store::new();
    store.pipe("import -", r#"{"type": "fact", "topic": "t", "text": "Bare."}"#).ok();
    assert_eq!(store.texts("t"), ["Bare."]);
    let ran = store.pipe("import -", r#"{"type": "export", "format": 2}"#);
    assert!(ran.code == 1 && ran.err.contains("format 2"), "{ran:?}");
}

#[test]
fn an_agent_that_does_not_exist_replaces_no_backup() {
    let store = Store::new();
    store.ok("write Kept");
    store.ok("export -o backup.jsonl");
    assert!(store.fails(4, "-a mistyped export -o backup.jsonl").contains("mistyped"));
    assert!(std::fs::read_to_string(store.home().join("backup.jsonl")).unwrap().contains("Kept"));
}

#[test]
fn an_export_is_not_written_into_memory() {
    let store = Store::new();
    store.ok("write Kept");
    store.ok("--root other write Kept");
    std::os::unix::fs::symlink(store.path("general.md"), store.home().join("link")).unwrap();
    for path in ["store/local/main/general.md", "store/mem.yaml", "link", "other/local/main/new.md"]
    {
        assert!(store.fails(2, &format!("export -o {path}")).contains("outside"), "{path}");
    }
}

#[test]
fn a_refused_import_leaves_no_agent_and_no_key() {
    let store = Store::new();
    let head = json!({"type": "export", "format": 1, "alias_key": "1".repeat(32)});
    let pinned =
        json!({"type": "fact", "topic": "t", "text": "word ".repeat(1000), "pinned": true});
    assert_eq!(store.pipe("import -", format!("{head}\n{pinned}\n")).code, 5);
    assert!(!store.root().exists());
}

#[test]
fn a_large_export_is_the_same_in_every_form() {
    let store = lived_in();
    let turn = json!({"text": "The parcel is at the depot. ".repeat(40)});
    store.put("conversations/long/2026-03-31.jsonl", format!("{turn}\n").repeat(2000));
    let printed = store.ok("export");
    assert!(printed.len() > 2 << 20);
    store.ok("export -o backup.jsonl");
    assert!(std::fs::read_to_string(store.home().join("backup.jsonl")).unwrap() == printed);
    let lines = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(store.json("export")["records"] == Value::from_iter(lines));
    let no_room = store.home().join("missing");
    assert!(run(store.command("export").env("TMPDIR", no_room), "").ok() == printed);
}

#[test]
fn an_export_that_nobody_reads_holds_up_no_writer() {
    let store = Store::new();
    store.ok("write Kept");
    store.put("conversations/long/2026-03-31.jsonl", "{\"text\":\"Yes\"}\n".repeat(5000));
    let mut export = store.command("export").stdout(Stdio::piped()).spawn().unwrap();
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert!(std::fs::File::open(store.path(".mem/lock")).unwrap().try_lock().is_ok());
    drop(export.stdout.take());
    assert!(export.wait().unwrap().success());
}

#[test]
fn a_state_beside_an_empty_transcript_keeps_its_conversation() {
    let store = Store::new();
    store.ok("log Yes -c a --role user");
    store.ok("state Waiting -c b");
    store.put("conversations/b/2026-03-31.jsonl", "");
    assert_eq!(listed(&store, "state", "conversation"), ["b"]);
}
