//! Turns cannot be brought back, so only a purge or an undone import takes them from another machine.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use super::remote::{Remote, settle, with_git};
use crate::store::{Store, put, run};

const FOR_EVER: &str = "sync: {conversations: true}\nretention: {transcripts: forever}\n";
const FOR_A_WEEK: &str = "sync: {conversations: true}\nretention: {transcripts: 7d}\n";
const OLD_DAY: &str = "conversations/chat/2026-03-01.jsonl";

/// Returns two stores that share a turn which is a month old.
fn pair(remote: &Remote) -> [Store; 2] {
    let stores = [FOR_EVER; 2].map(Store::with_settings);
    stores[0].ok("log 'old parcel' -c chat --role user --at 2026-03-01T10:00:00Z");
    stores.iter().for_each(|store| _ = remote.join(store));
    stores
}

fn parcels(store: &Store) -> usize {
    store.hits("search parcel").iter().filter(|text| text.contains("parcel")).count()
}

fn sync(stores: &[&Store]) {
    stores.iter().for_each(|store| _ = store.ok("sync"));
}

#[test]
fn one_machines_retention_leaves_the_others_their_turns() {
    for settings in [FOR_A_WEEK, FOR_EVER] {
        let remote = Remote::new();
        let [a, b] = pair(&remote);
        b.settings("mem.yaml", FOR_A_WEEK);
        b.ok("consolidate");
        b.settings("mem.yaml", settings);
        sync(&[&b, &a, &b]);
        assert_eq!([&a, &b].map(parcels), [1, usize::from(settings == FOR_EVER)]);
        assert!(remote.files().contains_key(OLD_DAY));
    }
}

#[test]
fn the_remote_keeps_a_day_until_no_machine_does() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    b.ok("log Today -c chat --role user");
    [&a, &b].iter().for_each(|store| store.settings("mem.yaml", FOR_A_WEEK));
    sync(&[&b]);
    a.ok("consolidate");
    sync(&[&a, &b]);
    // The second machine has not applied its retention yet, and does not send the day again.
    assert!(parcels(&b) == 1 && !remote.files().contains_key(OLD_DAY));
    let tip = remote.tip();
    sync(&[&a, &b]);
    assert_eq!(remote.tip(), tip);
}

#[test]
fn a_machine_that_has_gone_silent_does_not_hold_the_remotes_days_for_ever() {
    let remote = Remote::new();
    let [_, b] = pair(&remote);
    b.settings("mem.yaml", FOR_A_WEEK);
    b.set_time("2027-06-01T09:00:00Z");
    b.ok("consolidate");
    sync(&[&b]);
    assert!(!remote.files().contains_key(OLD_DAY));
}

#[test]
fn a_file_that_is_missing_is_no_order_to_delete() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    a.ok("state Waiting -c chat");
    settle(&[&a, &b]);
    let all = a.files();
    remote.edit(|clone| fs::remove_dir_all(clone.join("conversations")).unwrap());
    settle(&[&a, &b]);
    fs::remove_dir_all(b.path("conversations")).unwrap();
    settle(&[&b, &a]);
    assert_eq!(a.files(), all);
}

#[test]
fn a_turn_that_was_corrected_and_a_torn_line_that_was_deleted_travel() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    let sound = a.read(OLD_DAY);
    a.append(OLD_DAY, "{\"torn\n");
    settle(&[&a, &b]);
    a.put(OLD_DAY, sound.replace("old parcel", "older parcel"));
    b.ok("log Later -c chat --role user --at 2026-03-01T11:00:00Z");
    settle(&[&a, &b]);
    assert_eq!(b.hits("search parcel -n 1"), ["older parcel"]);
    assert_eq!(b.read(OLD_DAY).lines().count(), 2);
}

#[test]
fn bare_undo_passes_over_a_sync_and_none_takes_its_turns() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    a.ok("log 'new parcel' -c chat --role user");
    sync(&[&a]);
    b.ok("write Mistake");
    let received = b.json("sync")["operation"].clone();
    b.ok("undo");
    b.ok(&format!("undo {}", received.as_str().unwrap()));
    settle(&[&b, &a]);
    assert_eq!((parcels(&a), a.texts("").len()), (2, 0));
}

#[test]
fn an_undone_import_and_a_cleared_state_travel_and_can_be_redone() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    let turn = json!({"type": "turn", "conversation": "c", "text": "wrong parcel", "at": "2026-03-30T09:00:00Z"});
    put(&a.home().join("turn.json"), turn.to_string());
    a.ok("state Waiting -c chat");
    a.ok("import turn.json");
    settle(&[&a, &b]);
    a.ok("undo");
    a.ok("state '' -c chat");
    settle(&[&a, &b]);
    assert_eq!((parcels(&b), &b.json("state -c chat")["text"]), (1, &json!("")));
    a.ok("import turn.json");
    a.ok("state Again -c chat");
    settle(&[&a, &b]);
    assert_eq!((parcels(&b), &b.json("state -c chat")["text"]), (2, &json!("Again")));
}

#[test]
fn a_purge_takes_what_was_said_before_it_and_is_reported_as_final() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    b.ok("log 'unsent parcel' -c other --role user");
    a.set_time("2026-03-31T10:00:00Z");
    a.ok("purge parcel --yes");
    assert_eq!(a.json("sync")["sent"]["turns_removed"], 1);
    b.set_time("2026-03-31T11:00:00Z");
    b.ok("log 'later parcel' -c other --role user");
    let ran = b.run("sync");
    assert!(
        ran.out.contains("0 turns added, 2 removed") && !ran.out.contains("reverses"),
        "{ran:?}"
    );
    assert!(ran.err.contains("no undo"), "{ran:?}");
    settle(&[&a, &b]);
    assert_eq!(a.hits("search parcel"), ["later parcel"]);
}

#[test]
fn a_purge_reaches_turns_that_only_the_remote_still_has() {
    for settings in [FOR_A_WEEK, ""] {
        let remote = Remote::new();
        let [a, b] = pair(&remote);
        b.settings("mem.yaml", FOR_A_WEEK);
        b.ok("consolidate");
        b.ok("sync");
        b.settings("mem.yaml", settings);
        assert_eq!(b.json("purge parcel --yes")["removed"], 0);
        sync(&[&b]);
        assert!(!remote.files().contains_key(OLD_DAY));
        sync(&[&a]);
        assert!(a.places_of("parcel").is_empty() && !remote.files().contains_key(OLD_DAY));
    }
}

#[test]
fn a_conversation_that_is_named_by_a_phone_number_stays_one() {
    for has_met_first in [true, false] {
        let remote = Remote::new();
        let [a, b] = pair(&remote);
        a.ok("log Apples -c +14155550123 --role user");
        a.ok("state Waiting -c +14155550123");
        if has_met_first {
            settle(&[&a, &b]);
        }
        b.set_time("2026-03-31T10:00:00Z");
        b.ok("log Pears -c +14155550123 --role user");
        settle(&[&a, &b]);
        for store in [&a, &b] {
            let block = store.ok("context -c +14155550123");
            assert!(
                block.contains("Waiting")
                    && block.find("Apples") < block.find("Pears")
                    && block.contains("Apples"),
                "{block}"
            );
            assert_eq!(store.hits("search apples pears -c +14155550123").len(), 2);
        }
        a.set_time("2026-03-31T11:00:00Z");
        a.ok("purge +14155550123 --yes");
        settle(&[&a, &b]);
        assert_eq!(
            Vec::from_iter(b.files().into_keys().filter(|path| path.contains("alias"))),
            [""; 0]
        );
    }
}

#[test]
fn a_purge_takes_a_turn_whose_time_lies_ahead() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    b.ok("log 'slipped parcel' -c chat --role user --at 2062-03-01");
    settle(&[&b, &a]);
    a.ok("purge parcel --yes");
    settle(&[&a, &b]);
    assert_eq!([a.places_of("parcel"), b.places_of("parcel")].concat(), [""; 0]);
}

/// Has the stores learn which of their files are as on the remote. A sync goes by the stat only of
/// a file that has been still for a tick of the clock, and not at all if it has nothing to do.
fn compare_files(stores: &[&Store]) {
    settle(stores);
    thread::sleep(Duration::from_millis(50));
    stores[0].ok("log Hello -c other --role user");
    sync(stores);
}

/// Syncs, and returns all that git's objects gave for it.
fn read_by_sync(store: &Store) -> String {
    let log = store.home().join("read");
    let body = format!(
        r#"case "$*" in *--batch) real "$@" | tee -a {};; *) real "$@";; esac"#,
        log.display()
    );
    run(&mut with_git(store, "sync", &body), "").ok();
    fs::read_to_string(log).unwrap()
}

#[test]
fn a_sync_of_one_turn_reads_no_other_day_and_no_fact() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    a.ok("write 'Ann likes tea'");
    a.ok("state Waiting -c chat");
    compare_files(&[&a, &b]);
    a.ok("log 'new parcel' -c other --role user");
    for read in [&a, &b].map(read_by_sync) {
        assert!(read.contains("Hello"), "{read}");
        assert!(
            ["old parcel", "Waiting", "tea", "stated"].iter().all(|it| !read.contains(it)),
            "{read}"
        );
    }
    assert_eq!((parcels(&b), b.texts("").len()), (2, 1));
    assert_eq!(a.files(), b.files());
}

#[test]
fn a_file_that_changes_after_it_was_found_unchanged_is_sent() {
    for (path, line) in [(OLD_DAY, "torn"), ("general.md", "- Late"), ("new.md", "- Late")] {
        let remote = Remote::new();
        let [a, b] = pair(&remote);
        a.ok("write One");
        compare_files(&[&a, &b]);
        a.ok("log Again -c other --role user");
        let edit = format!("echo '{line}' >>{}", a.path(path).display());
        let body = format!(r#"case "$*" in *--batch) {edit};; esac; real "$@""#);
        run(&mut with_git(&a, "sync", &body), "").ok();
        assert!(String::from_utf8_lossy(&remote.files()[path]).contains(line));
    }
}

#[test]
fn purges_and_retention_reach_files_that_were_found_unchanged() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    compare_files(&[&a, &b]);
    a.ok("purge parcel --yes");
    sync(&[&a, &b, &a]);
    assert_eq!([&a, &b].map(parcels), [0, 0]);
    assert!(!remote.files().contains_key(OLD_DAY));

    // The state is older than retention, and stays for the day that is beside it.
    let (remote, a) = (Remote::new(), Store::with_settings(FOR_A_WEEK));
    a.ok("state Waiting -c chat");
    a.set_time("2026-04-20T09:00:00Z");
    a.ok("log Later -c chat --role user");
    a.ok("consolidate");
    remote.join(&a);
    compare_files(&[&a]);
    let state = "conversations/chat/state.md";
    a.put(state, a.read(state));
    sync(&[&a]);
    assert!(remote.files().contains_key(state));
}

#[test]
fn a_turn_whose_import_was_undone_stays_out_while_the_facts_are_left_unread() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    let turn = json!({"type": "turn", "conversation": "c", "text": "wrong parcel", "at": "2026-03-30T09:00:00Z"});
    put(&a.home().join("turn.json"), turn.to_string());
    a.ok("import turn.json");
    let day = "conversations/c/2026-03-30.jsonl";
    let copy = a.read(day);
    a.ok("undo");
    compare_files(&[&a, &b]);
    remote.edit(|clone| put(&clone.join(day), &copy));
    sync(&[&a]);
    assert_eq!(parcels(&a), 1);
}
