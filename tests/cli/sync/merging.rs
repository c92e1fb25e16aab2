//! What travels, and how it is merged.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::remote::{Remote, archived, calls, settle, with_git};
use crate::store::{Store, each, put, run};

#[test]
fn a_new_machine_gets_the_bytes_and_nothing_of_mems_own() {
    let (remote, a) = (Remote::new(), Store::with_settings("# mine\n"));
    a.put("crlf.md", "---\r\ndescription: see #7\r\n---\r\n*  One <!-- ask -->\r\n\r\n\r\nTwo");
    a.put("latin.MD", b"- caf\xE9\n");
    let wide = "\u{FEFF}- 東京\n".encode_utf16().flat_map(u16::to_le_bytes);
    a.put("clients/\"wide\" 会议.md", wide.collect::<Vec<_>>());
    a.ok("write -t notes 'Dana signs'");
    a.ok("archive notes");
    let travelling = a.files();
    a.put(".notes.md.swp", "- swap\n");
    a.put("photo.png", "png");
    a.ok("log hello -c chat --role user");
    assert_eq!(remote.join(&a), "sent 6 files: 5 facts added, 0 removed\n");

    let mut on_remote = remote.files();
    assert_eq!(on_remote.remove(".mem/format").unwrap(), b"1\n");
    assert!(on_remote.remove(".mem/removals").is_some());
    assert_eq!(on_remote, travelling);
    let b = remote.machine();
    assert_eq!(b.files(), travelling);
    assert_eq!(fs::metadata(b.path("crlf.md")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(b.ok("check"), "no problems\n");
    assert_eq!(b.ok("sync"), format!("up to date with {}\n", remote.url));
    assert_eq!(remote.git("rev-list --count HEAD", ""), "1");
}

#[test]
fn additions_are_kept_and_removals_are_not_undone() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["Gone", "-k day Monday", "Stays"]);
    a.ok(&format!("forget {}", a.id_of("Gone")));
    a.ok("write -t notes -k day Tuesday");
    a.ok("write -t left Left");
    b.ok("write -t right Right");
    b.append("notes.md", "- Typed\n");
    settle(&[&a, &b]);
    assert_eq!(a.texts("notes"), ["Tuesday", "Stays", "Typed"]);
    assert!(["left.md", "right.md"].iter().all(|link| a.read("MEMORY.md").contains(link)));
    assert!(!a.path("archive").exists());
}

#[test]
fn the_later_write_of_a_key_wins_whoever_syncs_first() {
    for is_later_first in [true, false] {
        let remote = Remote::new();
        let [earlier, later] = remote.pair(&["-k day Monday"]);
        for (store, day, time) in [(&earlier, "Tuesday", "10"), (&later, "Friday", "11")] {
            store.set_time(&format!("2026-03-31T{time}:00:00Z"));
            store.ok(&format!("write -t notes -k day {day}"));
        }
        earlier.set_time("2026-03-31T12:00:00Z");
        let [first, second] = if is_later_first { [&later, &earlier] } else { [&earlier, &later] };
        first.ok("sync");
        let answer = second.json("sync");
        let kept = if is_later_first { "remote" } else { "local" };
        assert_eq!(answer["conflicts"], json!([{"topic": "notes", "key": "day", "kept": kept}]));
        assert_eq!(each(&answer["warnings"], "kind"), ["conflict"]);
        settle(&[first, second]);
        assert_eq!(
            (first.texts("notes"), archived(first)),
            (vec!["Friday".into()], vec!["Tuesday".into()])
        );
    }
}

#[test]
fn what_arrives_is_one_operation_that_can_be_undone() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["Old", "Stays"]);
    a.ok(&format!("forget {}", a.id_of("Old")));
    a.ok("write -t other New");
    a.ok("sync");
    let (before, answer) = (b.files(), b.json("sync"));
    let received =
        json!({"added": 1, "removed": 1, "files": ["MEMORY.md", "notes.md", "other.md"]});
    assert_eq!((&answer["received"], &answer["commit"]), (&received, &json!(remote.tip())));
    let last = &b.json("history")["operations"][0];
    assert_eq!((&last["kind"], &last["id"]), (&json!("sync"), &answer["operation"]));
    b.ok(&format!("undo {}", last["id"].as_str().unwrap()));
    settle(&[&b, &a]);
    assert_eq!(a.files(), before);
}

#[test]
fn caps_are_not_applied_and_a_cap_elsewhere_does_not_bring_a_fact_back() {
    let (remote, caps) = (Remote::new(), "caps: {topic: {soft: 300, hard: 600}}\n");
    let [a, b] = remote.pair(&["'Forget me'", "-k day Monday", "'Keep me'"]);
    a.settings("mem.yaml", caps);
    let many = |from: usize| {
        (from..from + 20).map(|n| json!({"topic": "notes", "text": format!("Item {n}")}))
    };
    a.batch("write", many(0));
    assert!(archived(&a).contains(&"Forget me".to_owned()));
    b.ok(&format!("forget {}", b.id_of("Forget me")));
    b.ok("write -t notes -k day Friday");
    b.batch("write", many(20));
    b.ok("sync");
    assert!(each(&a.json("sync")["warnings"], "kind").contains(&"hard-cap".to_owned()));
    settle(&[&a, &b]);
    let mut all = [a.texts("notes"), archived(&a)].concat();
    all.retain(|text| !text.starts_with("Item"));
    assert_eq!(all, ["Friday", "Keep me"]);
    assert_eq!(a.texts("notes").len() + archived(&a).len(), 42);
    assert_eq!(b.ok("check"), "no problems\n");
}

#[test]
fn writes_follow_a_rename_and_a_move_does_not_outlive_a_forget() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One", "Two", "Three", "Four"]);
    a.ok(&format!("move {} -t other", a.id_of("One")));
    a.ok("topic rename notes clients/acme");
    b.ok(&format!("forget {}", b.id_of("One")));
    b.ok("write -t notes Five");
    settle(&[&a, &b]);
    assert_eq!(a.texts(""), ["Two", "Three", "Four", "Five"]);
    assert!(!a.path("notes.md").exists() && !a.read("MEMORY.md").contains("notes.md"));
}

#[test]
fn two_agents_with_no_common_past_are_joined() {
    let (remote, [a, b]) = (Remote::new(), [Store::new(), Store::new()]);
    a.ok("write -t 'Site Map' Ours");
    a.ok("write Both");
    b.ok("write -t site-map Theirs");
    b.ok("write Both");
    b.append("MEMORY.md", "\nTyped into the index.\n");
    remote.join(&a);
    remote.join(&b);
    settle(&[&a, &b]);
    assert_eq!((a.texts("site-map").len(), a.texts("general").len()), (2, 1));
    assert_eq!(a.texts("MEMORY"), ["Typed into the index."]);
    assert_eq!(a.read("MEMORY.md").matches(".md)").count(), 2);
}

#[test]
fn a_folded_index_settles() {
    let (remote, [a, b]) = (Remote::new(), [Store::new(), Store::new()]);
    for (store, name) in [(&a, "a"), (&b, "b")] {
        store.batch(
            "write",
            (0..150).map(|n| json!({"topic": format!("{name}{n}"), "text": "Fact"})),
        );
        remote.join(store);
    }
    settle(&[&a, &b]);
    let tip = remote.tip();
    settle(&[&a, &b, &remote.machine()]);
    assert!(a.read("MEMORY.md").lines().count() <= 200 && remote.tip() == tip);
}

#[test]
fn other_peoples_files_stay_on_the_remote_and_their_edits_arrive() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One"]);
    remote.edit(|clone| {
        put(&clone.join("LICENSE"), "text");
        put(&clone.join(".github/notes.md"), "- Hidden\n");
        put(&clone.join(".gitattributes"), "*.md eol=crlf\n");
        put(&clone.join("typed.md"), "- Typed on the web\n");
    });
    a.ok("write Two");
    assert_eq!(a.json("sync")["warnings"], json!([]));
    assert_eq!(
        Vec::from_iter(a.files().keys()),
        ["MEMORY.md", "general.md", "notes.md", "typed.md"]
    );
    assert!(
        ["LICENSE", ".github/notes.md", "general.md"]
            .iter()
            .all(|it| remote.files().contains_key(*it))
    );
}

#[test]
fn conversations_travel_only_when_asked() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    a.ok("log 'first parcel' -c chat --role user");
    a.ok("state Early -c chat");
    a.ok("sync --conversations");
    b.ok("write Two");
    b.ok("sync");
    assert!(!b.path("conversations").exists());

    b.set_time("2026-03-31T10:00:00Z");
    b.ok("log 'second parcel' -c chat --role user");
    b.ok("state Late -c chat");
    assert_eq!(b.hits("search parcel").len(), 1);
    for store in [&a, &b] {
        store.settings("mem.yaml", "sync: {conversations: true}\n");
    }
    settle(&[&a, &b]);
    assert_eq!(
        (b.hits("search parcel").len(), &a.json("state -c chat")["text"]),
        (2, &json!("Late"))
    );
    a.ok("purge second --yes");
    settle(&[&a, &b]);
    assert_eq!(b.hits("search parcel"), ["first parcel"]);
}

#[test]
fn with_nothing_to_do_git_is_run_once_and_a_hand_edit_is_still_seen() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One"]);
    run(&mut with_git(&a, "sync", "real \"$@\""), "").ok();
    assert_eq!(calls(&a).len(), 1);
    a.put("notes.md", a.read("notes.md").replace("One", "Uno"));
    assert_eq!(a.ok("sync"), "sent 1 file: 1 fact added, 1 removed\n");
}
