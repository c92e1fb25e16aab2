//! Secrets, hostile and damaged remotes, lost facts, and purge.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::remote::{Remote, git_data, objects, script, settle};
use crate::store::{Store, each, put, token, tree};

const SIX: [&str; 6] = ["One", "Two", "Three", "Four", "Five", "Six"];

#[test]
fn a_suspect_value_stops_the_push_but_not_what_arrives() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    b.ok("write -t notes Two");
    b.ok("sync");
    a.append("notes.md", &format!("- Use {}\n", token()));
    let (tip, ran) = (remote.tip(), a.run("sync --json"));
    assert_eq!((ran.code, &ran.json()["received"]["added"]), (3, &json!(1)));
    assert!(ran.out.contains("notes.md:5 ("), "{ran:?}");
    assert!(a.fails(3, "sync").contains("notes.md:5 ("));
    assert!(!ran.out.contains(&token()) && !objects(&git_data(&a)).contains(&token()));
    assert_eq!(
        (remote.tip(), a.places_of(&token())),
        (tip, vec!["local/main/notes.md".to_owned()])
    );
    a.ok("check --fix --yes");
    settle(&[&a, &b]);
    assert!(!objects(&remote.path()).contains(&token()));

    for path in [format!("{}.md", token()), "conversations/c/2026-03-31.jsonl".to_owned()] {
        a.put(
            &path,
            if path.ends_with("md") { json!("x") } else { json!({"text": token()}) }.to_string(),
        );
        let ran = a.run("sync --conversations");
        assert!(ran.code == 3 && !ran.err.contains(&token()), "{ran:?}");
        fs::remove_file(a.path(&path)).unwrap();
    }
}

#[test]
fn a_suspect_value_on_the_remote_is_not_copied() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One"]);
    remote.edit(|clone| put(&clone.join("keys.md"), format!("- Fine\n- Use {}\n", token())));
    let error = a.fails(3, "sync");
    assert!(error.contains("keys.md:2 (") && !error.contains(&token()), "{error}");
    assert!(a.places_of(&token()).is_empty() && !objects(&git_data(&a)).contains(&token()));
    remote.edit(|clone| put(&clone.join("keys.md"), "- Fine\n"));
    a.ok("sync");
    assert!(a.texts("keys") == ["Fine"] && !objects(&git_data(&a)).contains(&token()));
}

#[test]
fn links_and_paths_that_leave_the_directory_are_refused() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One"]);
    remote.edit(|clone| {
        fs::remove_file(clone.join("notes.md")).unwrap();
        symlink("../../mem.yaml", clone.join("notes.md")).unwrap();
        symlink("..", clone.join("up")).unwrap();
        put(&clone.join(".mem/history.jsonl"), "planted");
        put(&clone.join("back\\slash.md"), "- planted\n");
        put(&clone.join("binary.md"), "planted\0");
        put(&clone.join("huge.md"), "- planted\n".repeat(2 << 20));
        put(&clone.join("fine.md"), "- Fine\n");
    });
    let blob = remote.git("hash-object -w --stdin", "- planted\n");
    let inner = remote.git("mktree", &format!("100644 blob {blob}\tout.md\n"));
    let (tip, top) = (remote.tip(), remote.git("ls-tree HEAD", ""));
    let more = format!(
        "040000 tree {inner}\t..\n040000 tree {inner}\t.GIT\n160000 commit {tip}\tsub.md\n"
    );
    let top = remote.git("mktree", &format!("{top}\n{more}"));
    let commit = remote.git(&format!("commit-tree -m bad -p HEAD {top}"), "");
    remote.git(&format!("update-ref HEAD {commit}"), "");

    let warnings = a.json("sync")["warnings"].clone();
    assert_eq!(each(&warnings, "kind"), ["refused"]);
    for path in
        ["notes.md", "up", ".mem/history", "slash", "binary", "huge", "../out", ".GIT", "sub.md"]
    {
        assert!(warnings.to_string().contains(path), "{path}: {warnings}");
    }
    assert_eq!(a.texts(""), ["Fine", "One"]);
    assert!(a.places_of("planted").is_empty() && !a.path("up").exists());
    assert_eq!(each(&a.json("sync")["warnings"], "kind"), ["refused"]);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One"]);
    remote.edit(|clone| put(&clone.join(".mem/format"), "2\n"));
    a.ok("write Two");
    let tip = remote.tip();
    assert!(a.fails(1, "sync").contains("upgrade mem") && remote.tip() == tip);
}

#[test]
fn a_file_that_cannot_be_read_is_not_taken_for_deleted() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    let sound = a.read("notes.md");
    a.put("notes.md", "bin\0ary");
    a.ok("write Two");
    assert!(each(&a.json("sync")["warnings"], "kind").contains(&"not-sent".to_owned()));
    b.ok("write -t notes Three");
    b.ok("sync");
    assert_eq!(b.texts(""), ["Two", "One", "Three"]);
    assert!(a.fails(1, "sync").contains("the remote has changed notes.md"));
    a.put("notes.md", sound);
    settle(&[&a, &b]);
    assert_eq!(a.texts("notes"), ["One", "Three"]);
}

#[test]
fn a_remote_that_lost_most_facts_needs_a_decision() {
    for (flag, left) in [("--yes", 1), ("--keep", 7)] {
        let remote = Remote::new();
        let [a, b] = remote.pair(&SIX);
        remote.edit(|clone| fs::remove_file(clone.join("notes.md")).unwrap());
        a.ok("write New");
        let tip = remote.tip();
        assert!(a.fails(4, "sync").contains("it had 6 and has 0") && remote.tip() == tip);
        a.ok(&format!("sync {flag}"));
        b.ok(&format!("sync {flag}"));
        settle(&[&a, &b]);
        assert_eq!(b.texts("").len(), left);
    }
}

#[test]
fn archiving_is_no_loss() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&SIX);
    a.ok("archive notes");
    settle(&[&a, &b]);
}

#[test]
fn a_deleted_or_restored_directory_takes_nothing_from_the_remote() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    let backup = tree(&a.path(""));
    a.ok("write -t notes Two");
    a.ok("sync");
    fs::remove_dir_all(a.path("")).unwrap();
    backup.iter().for_each(|(path, bytes)| a.put(path, bytes));
    fs::remove_dir_all(b.path("")).unwrap();
    b.ok("write -t notes Three");
    settle(&[&a, &b]);
    assert_eq!(a.texts("notes"), ["One", "Two", "Three"]);
}

#[test]
fn a_remote_that_was_set_back_or_lost_gets_its_facts_again() {
    let remote = Remote::new();
    let [stale, current] = remote.pair(&["One"]);
    current.ok("write -t notes Two");
    current.ok("sync");
    remote.git("update-ref HEAD HEAD~", "");
    assert_eq!(current.json("sync")["sent"]["added"], 1);
    remote.begin_anew();
    settle(&[&stale, &current]);
    assert_eq!(stale.texts(""), ["One", "Two"]);
}

#[test]
fn a_history_that_was_rewritten_by_hand_removes_nothing_unasked() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One", "Dana"]);
    remote.edit(|clone| put(&clone.join("notes.md"), "# Notes\n\n- One <!-- 2026-03-31 -->\n"));
    let orphan = remote.git("commit-tree -m anew HEAD^{tree}", "");
    remote.git(&format!("update-ref HEAD {orphan}"), "");
    assert!(a.fails(4, "sync").contains("rewritten"));
    a.ok("write Two");
    a.ok("sync --yes");
    assert_eq!(a.texts(""), ["Two", "One"]);
    assert!(!remote.git("log -p", "").contains("Dana"));
}

#[test]
fn what_is_purged_leaves_the_git_data_and_does_not_come_back() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One", "'Dana is ill'"]);
    let behind = remote.machine();
    assert!(objects(&git_data(&a)).contains("Dana"));
    a.ok("purge Dana --dry-run");
    assert!(git_data(&a).exists());
    let said = a.run("purge Dana --yes").err;
    assert!(
        said.contains("the git remote still holds") && said.contains("replace the remote"),
        "{said}"
    );
    assert!(!git_data(&a).exists());

    b.ok("write -t notes Two");
    settle(&[&b, &a]);
    assert_eq!(b.texts(""), ["One", "Two"]);
    assert!(!objects(&git_data(&a)).contains("Dana") && a.places_of("Dana").is_empty());

    remote.begin_anew();
    behind.ok("write -t notes Three");
    settle(&[&a, &behind, &b]);
    assert_eq!(a.texts(""), ["One", "Two", "Three"]);
    assert!(!objects(&remote.path()).contains("Dana"));
}

#[test]
fn a_refused_push_is_reported_and_not_repeated() {
    let (remote, store) = (Remote::new(), Store::new());
    script(&remote.path().join("hooks/pre-receive"), "echo >>tries; echo 'not today'; exit 1");
    store.ok("write One");
    assert!(store.fails(1, &format!("sync --remote {}", remote.url)).contains("not today"));
    assert_eq!(fs::read(remote.path().join("tries")).unwrap(), b"\n");
    fs::remove_file(remote.path().join("hooks/pre-receive")).unwrap();
    assert!(store.ok("sync").starts_with("sent"));
}
