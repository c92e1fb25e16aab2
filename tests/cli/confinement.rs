//! Most of these need a kernel with Landlock, so `scripts/test-extended` runs them.

use std::fs;

use crate::store::{Ran, Store, run, tree};

fn two_agents() -> Store {
    let store = Store::new();
    store.ok("write Zebra -a acme/other");
    store.settings("acme/booker.yaml", "caps: {fact: 100}\n");
    fs::create_dir(store.home().join("work")).unwrap();
    store
}

fn confined(store: &Store, flags: &str, script: &str) -> Ran {
    run(
        store
            .command(&format!("run -a acme/booker {flags} -- sh -c"))
            .arg(script)
            .current_dir(store.home().join("work")),
        "",
    )
}

#[test]
#[ignore = "needs Landlock"]
fn with_landlock_a_command_has_its_own_memory_and_no_other() {
    let store = two_agents();
    let own = "mem write Mine && mem recall mine && cat $MEM_ROOT/acme/booker/general.md && mem archive general && mem undo \
               && mem log Hello -c c --role user && mem search hello && echo x > here && echo x > $TMPDIR/x && echo $TMPDIR";
    let output = confined(&store, "", own).ok();
    assert!(output.contains("[general] Mine"));
    assert!(!std::path::Path::new(output.lines().last().unwrap()).exists());

    let not_its_own = || {
        let mut files = tree(&store.root());
        files.retain(|path, _| !path.starts_with("acme/booker/"));
        files
    };
    let before = not_its_own();
    for script in [
        "cat $MEM_ROOT/acme/other/general.md",
        "mem -a acme/other recall",
        "mem -a acme/other write x",
        "mem -a acme/new write x",
        "ls $MEM_ROOT/acme",
        "echo >> $MEM_ROOT/mem.yaml",
        "truncate -s 0 $MEM_ROOT/acme/booker.yaml",
        "rm $MEM_ROOT/acme/booker.yaml",
        "echo > $MEM_ROOT/projects.yaml",
        "ln $MEM_ROOT/acme/other/general.md linked",
        "ln -s $MEM_ROOT/acme/other/general.md link; cat link",
    ] {
        let ran = confined(&store, "", script);
        assert!(ran.code != 0 && !ran.out.contains("Zebra"), "{script}: {ran:?}");
    }
    assert_eq!(not_its_own(), before);
    assert_eq!(confined(&store, "", &format!("mem write {}", "long".repeat(30))).code, 5);
}

#[test]
#[ignore = "needs Landlock"]
fn with_landlock_more_can_be_allowed() {
    let store = two_agents();
    crate::store::put(&store.home().join("data/file"), "granted");
    assert_ne!(confined(&store, "", "cat ../data/file").code, 0);
    assert_eq!(
        confined(&store, "--allow ../data", "cat ../data/file && echo > ../data/new").ok(),
        "granted"
    );
    assert_ne!(confined(&store, "--allow-read ../data", "echo > ../data/file").code, 0);
    assert_eq!(confined(&store, "", "exit 7").code, 7);
}

#[test]
fn a_grant_that_covers_the_store_or_another_agent_is_refused() {
    let store = two_agents();
    store.settings("acme/moved.yaml", "path: ../../outside/moved\n");
    store.ok("write Okapi -a acme/moved");
    std::os::unix::fs::symlink(store.root(), store.home().join("alias")).unwrap();
    for path in [
        "..",
        "../store",
        "../store/acme",
        "../store/acme/other",
        "../store/mem.yaml",
        "../alias",
        "../outside",
        "/",
        "missing",
    ] {
        let ran = confined(&store, &format!("--allow {path}"), "echo ran");
        assert_eq!((ran.code, ran.out.as_str()), (2, ""), "{path}: {ran:?}");
    }
    assert!(store.fails(2, "run -a acme/booker -- true").contains("would open the store"));
    assert!(!store.root().join("acme/booker").exists());
}

#[test]
#[ignore = "needs Landlock"]
fn with_landlock_a_command_reads_the_shared_facts_and_nothing_else_of_that_agent() {
    let store = two_agents();
    store.settings("acme/booker.yaml", "reads: [other]\n");
    store.ok("log Hello -c c --role user -a acme/other");
    let recalled = confined(&store, "", "mem recall zebra");
    assert!(
        recalled.out.contains("(from acme/other) Zebra") && recalled.err.is_empty(),
        "{recalled:?}"
    );
    for script in [
        "cat $MEM_ROOT/acme/other/conversations/c/*.jsonl",
        "cat $MEM_ROOT/acme/other/.mem/history.jsonl",
        "mem -a acme/other write x",
    ] {
        assert_ne!(confined(&store, "", script).code, 0, "{script}");
    }
}
