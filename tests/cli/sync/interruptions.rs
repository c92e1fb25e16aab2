//! Kills, races, and changes that are made while a sync is under way.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use super::remote::{Remote, calls, git_data, settle, with_git};
use crate::store::{Store, put, run, tree};

/// Kills a sync before and after each of its calls to git, and then has `check` finish the job.
fn kill_at_every_step<T>(prepare: impl Fn() -> (Store, T), check: impl Fn(&Store, T)) {
    let (store, _others) = prepare();
    run(&mut with_git(&store, "sync", "real \"$@\""), "").ok();
    let steps = calls(&store).len();
    assert!(steps >= 4);
    for (step, first) in (1..=steps).flat_map(|step| [(step, ":"), (step, "real")]) {
        let (store, others) = prepare();
        let body = format!(
            "[ $call = {step} ] || {{ real \"$@\"; exit; }}\n{first} \"$@\"; kill -9 $PPID"
        );
        let status = with_git(&store, "sync", &body).output().unwrap().status;
        assert_eq!(status.signal(), Some(9), "step {step}");
        check(&store, others);
    }
}

#[test]
fn a_kill_at_any_step_of_a_merge_loses_nothing() {
    let prepare = || {
        let remote = Remote::new();
        let [a, b] = remote.pair(&["Gone", "-k day Monday"]);
        b.ok("write -t notes Theirs");
        b.ok(&format!("forget {}", b.id_of("Gone")));
        b.ok("sync");
        a.ok("write -t notes -k day Tuesday");
        a.ok("write -t notes Ours");
        (a, (remote, b))
    };
    kill_at_every_step(prepare, |a, (_remote, b)| {
        // Whatever the killed sync took in or sent, changing it now is a change and no conflict.
        a.ok("write -t notes -k day Friday");
        a.ok(&format!("forget {}", a.id_of("Ours")));
        let has_arrived = a.texts("").contains(&"Theirs".to_owned());
        if has_arrived {
            a.ok(&format!("forget {}", a.id_of("Theirs")));
        }
        assert_eq!(a.run("sync").err, "");
        b.ok("sync");
        assert_eq!(b.texts(""), ["Friday", "Theirs"][..if has_arrived { 1 } else { 2 }]);
        assert_eq!((a.files(), a.path("archive").exists()), (b.files(), false));
    });
}

#[test]
fn a_kill_at_any_step_of_the_first_push_loses_nothing() {
    let prepare = || {
        let remote = Remote::new();
        let store = Store::with_settings(&format!("remote: {}\n", remote.url));
        store.ok("write One");
        (store, remote)
    };
    kill_at_every_step(prepare, |store, remote| {
        store.ok("sync");
        assert_eq!(remote.machine().texts(""), ["One"]);
    });
}

#[test]
fn a_kill_at_any_step_after_a_purge_brings_nothing_back() {
    let prepare = || {
        let remote = Remote::new();
        let [a, _] = remote.pair(&["One", "Dana"]);
        a.ok("purge Dana --yes");
        (a, remote)
    };
    kill_at_every_step(prepare, |a, remote| {
        a.ok("sync");
        assert_eq!([a.texts(""), remote.machine().texts("")], [["One"], ["One"]]);
        assert!(!super::remote::objects(&git_data(a)).contains("Dana"));
    });
}

#[test]
fn stale_locks_and_damaged_git_data_are_no_obstacle() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    let empty = |prefix: &str| {
        for path in tree(&git_data(&a)).keys().filter(|path| path.starts_with(prefix)) {
            fs::remove_file(git_data(&a).join(path)).unwrap();
            put(&git_data(&a).join(path), "\u{1}");
        }
    };
    for damage in ["lock", "objects", "refs", "config", ""] {
        match damage {
            "lock" => put(&git_data(&a).join("refs/mem/tip.lock"), ""),
            prefix => empty(prefix),
        }
        a.ok(&format!("write 'Ours {damage}'"));
        b.ok(&format!("write 'Theirs {damage}'"));
        settle(&[&b, &a]);
    }
    assert_eq!(a.texts("").len(), 11);
}

/// Spells a shell command that runs `mem` on a store.
fn mem(store: &Store, line: &str) -> String {
    format!("{} --root {} {line} >/dev/null", env!("CARGO_BIN_EXE_mem"), store.root().display())
}

#[test]
fn writes_and_hand_edits_during_a_sync_survive() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    b.ok("write -t notes Theirs");
    b.ok("sync");
    // A write would wait for ever if the agent's lock were held while git runs.
    let (write, file) = (mem(&a, "write -t notes \"Written $call\""), a.path("notes.md"));
    let body = format!("{write}; echo \"- Typed $call\" >>{}; real \"$@\"", file.display());
    run(&mut with_git(&a, "sync", &body), "").ok();
    settle(&[&a, &b]);
    assert_eq!(b.texts("").len(), 2 + 2 * calls(&a).len());
}

#[test]
fn a_lost_race_is_run_again_and_never_forced() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    a.ok("write -t notes Ours");
    let (write, sync) = (mem(&b, "write -t notes \"Theirs $call\""), mem(&b, "sync"));
    let body = format!(
        "case \"$*\" in *' push '*) [ $call -lt 20 ] && {write} && {sync};; esac; real \"$@\""
    );
    run(&mut with_git(&a, "sync", &body), "").ok();
    let pushes = calls(&a).into_iter().filter(|call| call.contains(" push ")).collect::<Vec<_>>();
    assert!(
        pushes.len() > 2
            && pushes.iter().all(|call| !call.contains("force") && !call.contains('+'))
    );
    settle(&[&b, &a]);
    assert_eq!(b.texts("").len(), 1 + pushes.len());
}

#[test]
fn many_machines_can_sync_at_once() {
    let remote = Remote::new();
    let stores: Vec<Store> =
        (0..5).map(|_| Store::with_settings(&format!("remote: {}\n", remote.url))).collect();
    stores
        .iter()
        .zip(0..)
        .for_each(|(store, number)| _ = store.ok(&format!("write 'Fact {number}'")));
    let spawn = |store: &Store| store.command("sync --quiet").spawn().unwrap();
    let syncs: Vec<_> = stores.iter().chain(&stores).map(spawn).collect();
    syncs.into_iter().for_each(|mut sync| assert!(sync.wait().unwrap().success()));
    settle(&Vec::from_iter(&stores));
    assert_eq!(stores[0].texts("").len(), 5);
}
