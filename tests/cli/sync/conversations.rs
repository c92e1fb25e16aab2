//! Turns cannot be brought back, so few things may destroy them on another machine.

use std::fs;

use super::remote::Remote;
use crate::store::Store;

const FOR_EVER: &str = "sync: {conversations: true}\nretention: {transcripts: forever}\n";

/// Returns two stores that share one old turn.
fn pair(remote: &Remote) -> [Store; 2] {
    let stores = [FOR_EVER; 2].map(Store::with_settings);
    stores[0].ok("log 'old parcel' -c chat --role user --at 2025-01-05T10:00:00Z");
    stores.iter().for_each(|store| _ = remote.join(store));
    stores
}

#[test]
fn one_machines_retention_leaves_the_others_their_turns() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    a.settings("mem.yaml", "sync: {conversations: true}\n");
    a.ok("consolidate");
    a.ok("sync");
    a.settings("mem.yaml", FOR_EVER);
    a.ok("write One");
    a.ok("sync");
    b.ok("sync");
    assert_eq!([&a, &b].map(|store| store.hits("search parcel").len()), [0, 1]);

    b.ok("log 'late parcel' -c chat --role user --at 2025-01-05T11:00:00Z");
    [&b, &a, &b].iter().for_each(|store| _ = store.ok("sync"));
    assert_eq!(b.hits("search parcel").len(), 2);
}

#[test]
fn turns_that_were_removed_by_hand_need_a_decision() {
    for (flag, left) in [("--yes", 0), ("--keep", 1)] {
        let remote = Remote::new();
        let [a, _] = pair(&remote);
        remote.edit(|clone| fs::remove_dir_all(clone.join("conversations")).unwrap());
        assert!(a.fails(4, "sync").contains("lost 1 turn"));
        a.ok(&format!("sync {flag}"));
        assert_eq!(a.hits("search parcel").len(), left);
    }
}

#[test]
fn a_purge_travels_and_is_reported_as_final() {
    let remote = Remote::new();
    let [a, b] = pair(&remote);
    a.settings("mem.yaml", "sync: {conversations: true}\n");
    a.ok("purge parcel --yes");
    assert_eq!(a.json("sync")["sent"]["turns_removed"], 1);
    let ran = b.run("sync");
    assert!(
        ran.out.contains("0 turns added, 1 removed") && !ran.out.contains("reverses this"),
        "{ran:?}"
    );
    assert!(ran.err.contains("no undo") && b.hits("search parcel").is_empty(), "{ran:?}");
}
