//! Turns cannot be brought back, so only a purge or an undone import takes them from another machine.

use std::fs;

use serde_json::json;

use super::remote::{Remote, settle};
use crate::store::{Store, put};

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
