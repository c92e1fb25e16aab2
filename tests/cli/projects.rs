//! A project keeps its agent at another path.

use std::fs;
use std::process::Command;

use crate::store::{Ran, Store, run, tree};

fn git(store: &Store, line: &str) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=a", "-c", "user.email=a@example.org"]).args(line.split(' '));
    store.enter(&mut git);
    assert_eq!(run(&mut git, "").code, 0, "{line}");
}

fn run_in(store: &Store, folder: &str, line: &str) -> Ran {
    run(store.command(line).current_dir(store.home().join(folder)), "")
}

fn agent_in(store: &Store, folder: &str) -> String {
    run_in(store, folder, "status").ok().split(' ').next().unwrap().to_owned()
}

fn repository(store: &Store, name: &str, origin: Option<&str>) {
    git(store, &format!("init -q {name}"));
    git(store, &format!("-C {name} commit -q --allow-empty -m first"));
    origin.inspect(|url| git(store, &format!("-C {name} remote add origin {url}")));
}

#[test]
fn a_worktree_a_clone_and_a_renamed_folder_are_the_same_project() {
    let store = Store::new();
    repository(&store, "shop", None);
    run_in(&store, "shop", "connect cursor").ok();
    git(&store, "-C shop worktree add -q ../fix");
    git(&store, "clone -q shop second");
    fs::create_dir(store.home().join("fix/src")).unwrap();
    assert_eq!([agent_in(&store, "fix/src"), agent_in(&store, "second")], ["local/shop"; 2]);

    fs::rename(store.home().join("shop"), store.home().join("market")).unwrap();
    assert_eq!(agent_in(&store, "market"), "local/shop");
    let connected = run_in(&store, "market", "connect codex --json").json();
    assert_eq!(connected["agent"], "local/shop");
    repository(&store, "other", None);
    assert_eq!(agent_in(&store, "other"), "local/main");
}

#[test]
fn a_folder_that_is_no_repository_is_known_when_renamed() {
    let store = Store::new();
    fs::create_dir_all(store.home().join("thesis/notes")).unwrap();
    run_in(&store, "thesis", "connect cursor").ok();
    fs::rename(store.home().join("thesis"), store.home().join("book")).unwrap();
    assert_eq!(
        [agent_in(&store, "book/notes"), agent_in(&store, "")],
        ["local/thesis", "local/main"]
    );
}

#[test]
fn clones_with_different_agents_leave_a_third_undecided() {
    let store = Store::new();
    repository(&store, "a", Some("git@example.org:acme/shop.git"));
    repository(&store, "b", Some("https://dana:sesame@example.org/acme/shop"));
    repository(&store, "c", Some("https://example.org/acme/shop.git"));
    run_in(&store, "a", "connect cursor").ok();
    assert_eq!(agent_in(&store, "c"), "local/a");
    run_in(&store, "b", "connect cursor -a b").ok();
    let ran = run_in(&store, "c", "write 'Opens at 9.'");
    assert!(ran.code == 2 && ran.err.contains("local/a") && ran.err.contains("local/b"), "{ran:?}");
    assert!(store.places_of("sesame").is_empty());
    git(&store, "-C b worktree add -q ../b-fix");
    assert_eq!(agent_in(&store, "b-fix"), "local/b");
    run_in(&store, "c", "connect cursor -a a").ok();
    assert_eq!(agent_in(&store, "c"), "local/a");
}

#[test]
fn another_repository_does_not_get_a_projects_agent() {
    let store = Store::new();
    repository(&store, "template", None);
    git(&store, "clone -q template a");
    run_in(&store, "a", "connect cursor").ok();
    git(&store, "-C a remote set-url origin https://example.org/a");
    git(&store, "clone -q template b");
    assert_eq!(agent_in(&store, "b"), "local/main");

    fs::rename(store.home().join("a"), store.home().join("legacy")).unwrap();
    repository(&store, "a", Some("https://example.org/new"));
    assert!(run_in(&store, "a", "recall").err.contains("held another repository"));
    run_in(&store, "a", "connect cursor -a new").ok();
    assert_eq!(agent_in(&store, "a"), "local/new");
}

#[test]
fn a_worktree_may_have_an_agent_of_its_own() {
    for (host, hooks) in [
        ("claude-code", &["hook -a shop", "hook -a trial"][..]),
        ("codex", &["hook -a shop --host codex"]),
    ] {
        let store = Store::new();
        repository(&store, "shop", None);
        run_in(&store, "shop", &format!("connect {host}")).ok();
        git(&store, "-C shop worktree add -q ../fix");
        // An entry for a folder above them all does not take the worktree from its repository.
        store.ok("connect cursor");
        assert_eq!(agent_in(&store, "fix"), "local/shop");

        let before = tree(&store.home().join("shop"));
        run_in(&store, "fix", &format!("connect {host} -a trial")).ok();
        let event = serde_json::json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hello", "cwd": store.home().join("fix")});
        hooks.iter().for_each(|line| drop(store.pipe(line, event.to_string()).ok()));
        assert_eq!(
            ["shop", "trial"].map(|it| store.hits(&format!("search -a {it} hello")).len()),
            [0, 1]
        );
        run_in(&store, "fix", &format!("connect {host} --remove")).ok();
        assert_eq!(tree(&store.home().join("shop")), before);
    }
}
