//! A remote that was replaced with an empty one, and filled again by some machine.

use super::remote::{Remote, git_data, objects, settle};
use crate::store::put;

#[test]
fn a_forced_push_to_a_replaced_remote_removes_nothing_unasked() {
    let (remote, a) = (Remote::new(), crate::store::Store::new());
    a.ok("write One");
    remote.join(&a);
    remote.begin_anew();
    a.ok("sync");
    let b = remote.machine();
    b.ok("write Two");
    b.ok("sync");
    remote.git("update-ref HEAD HEAD~", "");
    remote.edit(|clone| put(&clone.join("other.txt"), "Other"));
    assert!(b.fails(4, "sync").contains("rewritten"));
    assert_eq!(b.texts(""), ["One", "Two"]);
}

#[test]
fn what_was_purged_does_not_return_when_a_stale_machine_fills_the_remote() {
    for is_sent in [true, false] {
        let remote = Remote::new();
        let [a, stale] = remote.pair(&["One", "Dana"]);
        a.ok("purge Dana --yes");
        if is_sent {
            a.ok("sync");
        }
        remote.begin_anew();
        settle(&[&stale, &a]);
        assert_eq!(a.texts(""), ["One"]);
        assert!([&a, &stale].iter().all(|store| !objects(&git_data(store)).contains("Dana")));
        assert_eq!(remote.machine().texts(""), ["One"]);
    }
}

#[test]
fn stale_machines_that_fill_the_remote_drop_no_fact_and_bring_none_back() {
    for order in [[0, 1], [1, 0], [0, 0]] {
        let remote = Remote::new();
        let [newest, first] = remote.pair(&["One", "-k gone Gone", "-k moved Moved"]);
        newest.ok("write -t notes Two");
        newest.ok("sync");
        let stale = [first, remote.machine()];
        for line in
            ["write -t notes Three", "forget notes#gone", "move notes#moved -t other", "sync"]
        {
            newest.ok(line);
        }
        for machine in order {
            remote.begin_anew();
            stale[machine].ok("sync");
        }
        settle(&[&newest, &stale[0], &stale[1]]);
        assert_eq!(newest.texts(""), ["One", "Two", "Three", "Moved"], "{order:?}");
    }
}

#[test]
fn a_forget_holds_after_a_stale_machine_fills_the_remote() {
    for is_sent_again in [true, false] {
        let remote = Remote::new();
        let [a, stale] = remote.pair(&["One"]);
        a.ok("write Passing");
        a.ok("sync");
        let c = remote.machine();
        remote.begin_anew();
        stale.ok("sync");
        if is_sent_again {
            a.ok("sync");
        }
        a.ok(&format!("forget {}", a.id_of("Passing")));
        settle(&[&a, &c, &stale]);
        assert_eq!(a.texts(""), ["One"]);
    }
}
