//! What was removed stays removed on every machine, until someone states it again.

use std::fs;
use std::path::Path;

use super::remote::{Remote, archived, settle};
use crate::store::{Store, put, token, tree};

fn at(store: &Store, hour: u32) -> &Store {
    store.set_time(&format!("2026-03-31T{hour}:00:00Z"));
    store
}

#[test]
fn a_purged_fact_does_not_come_back_whatever_another_machine_did() {
    let deeds: [&dyn Fn(&Store); 6] = [
        &|b| _ = b.ok("pin notes#who"),
        &|b| _ = b.ok("move notes#who -t other"),
        &|b| ["forget notes#who", "undo"].iter().for_each(|line| _ = b.ok(line)),
        &|b| fs::remove_file(b.path(".mem/sync")).unwrap(),
        &|b| fs::remove_dir_all(b.path(".mem")).unwrap(),
        &|b| _ = b.ok("archive notes"),
    ];
    for (number, deed) in deeds.iter().enumerate() {
        for is_b_first in [true, false] {
            let remote = Remote::new();
            let [a, b] = remote.pair(&["One", "-k who 'Dana Roth is ill'"]);
            at(&a, 10).ok("purge 'Dana Roth' --yes");
            deed(at(&b, 11));
            settle(&if is_b_first { [&b, &a] } else { [&a, &b] });
            b.ok("undo");
            settle(&[&b, &a]);
            assert_eq!(
                [a.places_of("Dana"), b.places_of("Dana")].concat(),
                [""; 0],
                "deed {number}"
            );
            assert_eq!([a.texts(""), archived_or_none(&a)].concat(), ["One"], "deed {number}");
        }
    }
}

#[test]
fn moving_a_fact_away_and_back_does_not_undo_another_machines_forget() {
    let deeds = [
        ["archive notes", "restore notes"],
        ["archive notes", "undo"],
        ["move notes#who -t other", "move other#who -t notes"],
    ];
    for (deed, is_b_first) in deeds.iter().flat_map(|deed| [(deed, true), (deed, false)]) {
        let remote = Remote::new();
        let [a, b] = remote.pair(&["One", "-k who 'Dana is ill'"]);
        at(&a, 10).ok("forget notes#who");
        deed.iter().for_each(|line| _ = at(&b, 11).ok(line));
        settle(&if is_b_first { [&b, &a] } else { [&a, &b] });
        assert_eq!([a.texts(""), archived_or_none(&a)].concat(), ["One"], "{deed:?}");
    }
}

fn archived_or_none(store: &Store) -> Vec<String> {
    if store.path("archive").exists() { archived(store) } else { Vec::new() }
}

#[test]
fn a_purge_takes_what_another_machine_wrote_before_it_and_not_after() {
    for is_b_first in [true, false] {
        let remote = Remote::new();
        let [a, b] = remote.pair(&["'Dana is ill'", "--section Dana 'Likes tea'"]);
        at(&b, 10).ok("write -t dana-notes 'Ask Dana first'");
        at(&a, 11).ok("purge Dana --yes");
        at(&b, 12).ok("write -t dana 'Dana is back'");
        settle(&if is_b_first { [&b, &a] } else { [&a, &b] });
        assert_eq!(a.texts(""), ["Dana is back"]);
        assert!(!a.read("notes.md").contains("## ") && a.read("dana.md").starts_with("# Dana"));
        at(&a, 13).ok("write -t notes 'Dana is ill'");
        settle(&[&a, &b]);
        assert!(b.texts("notes").contains(&"Dana is ill".to_owned()));
    }
}

#[test]
fn a_purge_spares_a_fact_of_unknown_age_on_a_machine_that_joins() {
    let (remote, b) = (Remote::new(), Store::new());
    let [a, _] = remote.pair(&["'Dana is ill'"]);
    a.ok("purge Dana --yes");
    a.ok("sync");
    b.put("people.md", "- Dana Smith runs the shop\n- Dana is ill\n");
    b.ok(&format!("sync --yes --remote {}", remote.url));
    assert_eq!(b.texts(""), ["Dana Smith runs the shop"]);
}

#[test]
fn memory_that_joins_a_remote_is_not_purged_unasked() {
    for (flag, left) in [("--yes", 1), ("--keep", 2)] {
        let (remote, b) = (Remote::new(), Store::new());
        let [a, _] = remote.pair(&["'Dana is ill'", "Stays"]);
        at(&b, 10).ok("write -t people 'Dana Smith runs the shop'");
        at(&a, 11).ok("purge Dana --yes");
        a.ok("sync");
        let join = format!("sync --remote {}", remote.url);
        for _ in 0..2 {
            assert!(at(&b, 12).fails(4, &join).contains("1 fact and 0 turns in people.md"));
        }
        b.ok(&format!("{join} {flag}"));
        settle(&[&a, &b]);
        assert_eq!(a.texts("").len(), left, "{flag}");
    }
}

#[test]
fn a_purge_from_elsewhere_spares_later_titles_and_files_that_never_travel() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["'Dana is ill'", "Stays"]);
    b.put("old.md", "# About Dana\n\n- Old\n");
    b.put("conversations/dana/letters.md", "Dear Dana\n");
    at(&b, 10).ok("sync");
    a.ok("sync");
    at(&a, 11).ok("purge Dana --yes");
    a.ok("sync");
    at(&b, 12).put("team.md", "# Dana's team\n\n- Meets on Monday\n");
    b.ok("topic describe notes 'What Dana asked for'");
    assert!(b.run("sync").err.contains("notes.md, old.md"));
    a.ok("sync");
    for store in [&a, &b] {
        assert!(store.read("team.md").starts_with("# Dana's team"));
        assert!(store.read("notes.md").contains("What Dana asked for"));
        assert!(!store.path("old.md").exists());
    }
    assert_eq!(b.read("conversations/dana/letters.md"), "Dear Dana\n");
}

#[test]
fn a_purge_that_cannot_travel_says_so() {
    let [a, _] = Remote::new().pair(&["One"]);
    assert!(a.run("purge Dana --yes").err.contains("Each other machine carries this purge out"));
    assert!(a.run(&format!("purge {} --yes", token())).err.contains("run the same purge on each"));
}

#[test]
fn the_later_of_a_removal_and_a_pin_or_last_day_stands() {
    for edit in ["pin notes#k", "update notes#k Fact --until 2026-12-01"] {
        for (hour, is_a_first) in [(10, true), (10, false), (12, true), (12, false)] {
            let remote = Remote::new();
            let [a, b] = remote.pair(&["-k k Fact", "Stays"]);
            at(&a, hour).ok(edit);
            at(&b, 11).ok("forget notes#k");
            settle(&if is_a_first { [&a, &b] } else { [&b, &a] });
            assert_eq!(
                a.texts("").len(),
                if hour > 11 { 2 } else { 1 },
                "{edit} {hour} {is_a_first}"
            );
        }
    }
}

#[test]
fn a_topic_file_that_is_missing_comes_back_and_one_that_was_renamed_does_not() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One", "Two", "-k gone Gone"]);
    a.ok("forget notes#gone");
    fs::remove_file(a.path("notes.md")).unwrap();
    assert!(a.run("sync").err.contains("taken from the remote again: notes.md"));
    settle(&[&a, &b]);
    assert_eq!(b.texts("notes"), ["One", "Two"]);

    a.put("other.md", a.read("notes.md").replace("Two", "Three"));
    fs::remove_file(a.path("notes.md")).unwrap();
    settle(&[&a, &b]);
    assert_eq!(b.texts(""), ["One", "Three"]);
    a.ok("forget --topic other");
    settle(&[&a, &b]);
    assert_eq!(b.texts(""), [""; 0]);
}

#[test]
fn the_later_of_a_removal_and_a_restatement_stands() {
    for removal in
        ["forget notes#k", "archive notes", "forget --topic notes", "write -t notes -k k Other"]
    {
        for (is_restated_later, is_a_first) in
            [(true, true), (true, false), (false, true), (false, false)]
        {
            let remote = Remote::new();
            let [a, b] = remote.pair(&["-k k Fact"]);
            at(&a, if is_restated_later { 12 } else { 10 }).ok("write -t notes -k k Fact");
            at(&b, 11).ok(removal);
            settle(&if is_a_first { [&a, &b] } else { [&b, &a] });
            let [live, shelved] =
                [a.texts(""), archived_or_none(&a)].map(|texts| texts.contains(&"Fact".to_owned()));
            let is_shelved = !is_restated_later && removal.starts_with("archive");
            assert_eq!((live, shelved), (is_restated_later, is_shelved), "{removal} {is_a_first}");
        }
    }
}

#[test]
fn a_lost_bookmark_undoes_no_removal_move_or_archiving() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["-k gone Gone", "-k day Monday", "-k moved Moved", "Typo", "Stays"]);
    a.ok("write -t old Shelved");
    a.ok("write -t before Renamed");
    settle(&[&a, &b]);
    let lines = [
        "forget notes#gone",
        "update notes#day Friday",
        "move notes#moved -t other",
        "archive old",
    ];
    lines.iter().chain(&["topic rename before after"]).for_each(|line| _ = a.ok(line));
    a.put("notes.md", a.read("notes.md").replace("Typo", "Corrected"));
    a.ok("sync");
    fs::remove_file(b.path(".mem/sync")).unwrap();
    settle(&[&b, &a]);
    assert_eq!(a.texts(""), ["Renamed", "Friday", "Corrected", "Stays", "Moved"]);
    assert_eq!(archived(&a), ["Shelved"]);
    assert!(!a.path("before.md").exists());
}

#[test]
fn a_line_that_is_deleted_on_the_remote_by_hand_goes_and_stays_gone() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One", "Two"]);
    remote.edit(|clone| put(&clone.join("notes.md"), "# Notes\n\n- One <!-- 2026-03-31 -->\n"));
    a.ok("sync");
    fs::remove_file(b.path(".mem/sync")).unwrap();
    settle(&[&b, &a]);
    assert_eq!(a.texts(""), ["One"]);
}

#[test]
fn machines_of_a_released_version_go_on_syncing_with_their_remote() {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released-sync");
    ["0.1.0", "0.2.0"].iter().for_each(|version| assert_syncing_goes_on(&all.join(version)));
}

fn assert_syncing_goes_on(released: &Path) {
    let remote = Remote::new();
    remote.git("fast-import --quiet", &fs::read_to_string(released.join("remote.txt")).unwrap());
    let [a, b] = ["a", "b"].map(|name| {
        let store = Store::with_settings(&format!(
            "remote: {}\nsync: {{conversations: true}}\n",
            remote.url
        ));
        tree(&released.join(name))
            .iter()
            .for_each(|(path, bytes)| put(&store.root().join(path), bytes));
        assert!(store.read(".mem/sync").contains(&remote.tip()));
        store
    });
    settle(&[&a, &b]);
    assert_eq!(a.texts(""), ["Stays.", "Friday.", "Only on a."]);
    for store in [&a, &b] {
        let block = store.ok("context -c 'chat/with a slash'");
        assert!(
            ["Waiting.", "Sent from a.", "Only on b."].iter().all(|text| block.contains(text)),
            "{block}"
        );
        store.ok("check");
    }
}
