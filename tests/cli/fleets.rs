//! Many agents in one store: `--all`, `--tenant` and `mem agents remove`.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::store::{Store, comes_true, each, put, token, tree};
use crate::sync::remote::Remote;

const COMMANDS: [&str; 3] = ["consolidate", "status", "check"];

fn fleet() -> Store {
    let store = Store::new();
    for agent in ["acme/b", "acme/a", "beta/a"] {
        store.ok(&format!("write -a {agent} 'Fact of {agent}'"));
    }
    store
}

#[test]
fn a_tenant_is_done_alone() {
    let store = fleet();
    for command in COMMANDS {
        let agents =
            |flags: &str| each(&store.json(&format!("{command} {flags}"))["agents"], "agent");
        assert_eq!(agents("--all --jobs 3"), ["acme/a", "acme/b", "beta/a"]);
        assert_eq!(agents("--all --tenant acme"), ["acme/a", "acme/b"]);
        assert_eq!(agents("--tenant beta"), ["beta/a"]);
        let unknown = store.json(&format!("{command} --tenant gamma"));
        assert_eq!(
            (&unknown["agents"], each(&unknown["warnings"], "kind")),
            (&json!([]), vec!["no-agent".into()])
        );
        for name in ["''", "ACME", "..", "acme/a"] {
            store.fails(2, &format!("{command} --all --tenant {name}"));
        }
    }
    assert_eq!(store.json("status --tenant acme")["facts"], 2);
    assert_eq!(
        Store::new().json("check --all"),
        json!({"agents": [], "problems": [], "warnings": []})
    );
    assert_eq!(store.ok("agents --tenant beta"), "beta/a\n");
    assert_eq!(store.run("consolidate --tenant acme --brief").code, 2);
}

#[test]
fn a_broken_agent_does_not_stop_the_rest() {
    let store = fleet();
    store.settings("acme/a.yaml", "caps: nonsense\n");
    store.settings("acme/b/.mem/format", "9\n");
    for command in COMMANDS {
        let ran = store.run(&format!("{command} --all --json"));
        let has_error = |agent: &Value| agent["error"].is_object();
        assert_eq!(
            Vec::from_iter(ran.json()["agents"].as_array().unwrap().iter().map(has_error)),
            [true, true, false]
        );
        assert_eq!(
            (ran.code, &ran.json()["error"]["message"]),
            (1, &json!("failed for acme/a, acme/b"))
        );
        let ran = store.run(&format!("{command} --all"));
        assert!(ran.out.starts_with("beta/a: ") && ran.err.lines().count() == 3, "{ran:?}");
    }
}

#[test]
fn one_agent_that_waits_does_not_hold_up_the_others() {
    let store = fleet();
    let lock = File::open(store.root().join("acme/a/.mem/lock")).unwrap();
    lock.lock().unwrap();
    let mut all = store.command("consolidate --all --quiet --jobs 2").spawn().unwrap();
    let is_done = |agent: &str| store.root().join(agent).join(".mem/consolidated").exists();
    assert!(comes_true(|| is_done("beta/a")) && !is_done("acme/a"));
    lock.unlock().unwrap();
    assert!(all.wait().unwrap().success() && is_done("acme/a"));
}

#[test]
fn an_unchanged_agent_is_skipped_also_on_a_later_day() {
    let store = Store::new();
    store.put("notes.md", "- Typed\n- Typed\n");
    COMMANDS.iter().for_each(|command| _ = store.ok(&format!("{command} --all")));
    // Whatever reads the agent's files has to wait for this lock.
    let lock = File::open(store.path(".mem/lock")).unwrap();
    lock.lock().unwrap();
    for (command, day) in [("status", "03-31"), ("check", "04-20"), ("consolidate", "04-20")] {
        store.set_time(&format!("2026-{day}T10:00:00Z"));
        let mut child = store
            .command(&format!("{command} --all"))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let is_skipped = comes_true(|| child.try_wait().unwrap().is_some());
        child.kill().unwrap();
        assert!(is_skipped && child.wait().unwrap().success(), "{command}");
    }
    lock.unlock().unwrap();
    assert_eq!(store.json("status")["last_consolidation"], "2026-04-20T10:00:00Z");
}

/// One store keeps its caches and the other loses them before every command.
#[test]
fn skipping_never_changes_an_answer() {
    let stores = [Store::new(), Store::new()];
    let mut seen = String::new();
    let mut after = |change: &dyn Fn(&Store)| {
        stores.iter().for_each(change);
        for command in ["check", "status", "consolidate", "consolidate", "status", "check"] {
            let _ = fs::remove_dir_all(stores[1].path(".mem/cache"));
            let [cached, fresh] =
                stores.each_ref().map(|store| store.run(&format!("{command} --all --json")));
            assert_eq!((cached.code, &cached.out), (fresh.code, &fresh.out), "{command}");
            seen.push_str(&cached.out);
        }
    };
    after(&|store| {
        store.ok("write 'Dana is on leave' --until 2026-04-02");
        store.ok("write 'The deploy is tomorrow' --on 2025-10-10");
        store.ok("log hello -c old --role user --at 2026-01-05T10:00:00Z");
        store.ok("state Waiting -c silent");
    });
    for day in
        ["04-02", "04-03", "04-05", "04-06", "04-08", "04-09", "04-01", "06-28", "06-30", "07-03"]
    {
        after(&|store| store.set_time(&format!("2026-{day}T12:00:00Z")));
    }
    after(&|store| store.put("notes.md", "- Same\n- Sane\n"));
    after(&|store| store.put("notes.md", "- Same\n- Same\n"));
    after(&|store| store.settings("local/main.yaml", "caps: {agent: {soft: 20, hard: 9000}}\n"));
    after(&|store| store.settings("mem.yaml", "guard: {deny: [Same]}\n"));
    after(&|store| store.settings("mem.yaml", ""));
    after(&|store| store.put("conversations/c/2026-07-03.jsonl", "{\"text\":\"fine\"}\n"));
    after(&|store| {
        store.append("conversations/c/2026-07-03.jsonl", &json!({"text": token()}).to_string())
    });
    after(&|store| fs::remove_dir_all(store.path("conversations")).unwrap());
    after(&|store| fs::set_permissions(store.path(""), fs::Permissions::from_mode(0o755)).unwrap());
    after(&|store| store.append(".mem/history.jsonl", "torn"));
    after(&|store| store.put("binary.md", "\0"));
    let kinds =
        ["expired", "stale", "relative-date", "duplicates", "soft-cap", "secret", "permissions"];
    for sign in kinds.into_iter().chain(["1 turn", "1 state", "from the history", "damaged"]) {
        assert!(seen.contains(sign), "{sign}");
    }
}

#[test]
fn removal_needs_confirmation_and_takes_only_what_is_named() {
    let (store, remote) = (fleet(), Remote::new());
    store.ok(&format!("sync -a acme/a --remote {}", remote.url));
    let before = tree(&store.root());
    assert!(store.fails(2, "agents remove acme/a").contains("--yes"));
    assert!(store.fails(4, "agents remove acme --yes").contains("--tenant acme"));
    for names in
        ["acme/", "ACME/a", "--tenant ''", "--tenant ..", "--tenant .sync", "acme/a --dir ."]
    {
        store.fails(2, &format!("agents remove {names} --yes"));
    }
    store.fails(2, "agents --tenant acme remove a --yes");
    assert_eq!(store.run("agents remove -a acme/a --yes").code, 2);
    assert_eq!(
        store.json("agents remove --tenant acme --dry-run --yes")["removed"],
        json!(["acme/a", "acme/b"])
    );
    assert_eq!(tree(&store.root()), before);

    let removed = store.json("agents remove acme/a --yes");
    assert_eq!(
        (&removed["removed"], each(&removed["warnings"], "kind")),
        (&json!(["acme/a"]), vec!["remote".into()])
    );
    let mut left = before;
    left.retain(|path, _| !path.contains("acme/a"));
    assert_eq!(tree(&store.root()), left);
    store.ok("agents remove --tenant acme --yes");
    assert_eq!((store.ok("agents").as_str(), store.places_of("acme")), ("beta/a\n", vec![]));
    store.ok("agents remove beta/a --yes");
    store.ok("write 'The default agent is back'");
}

#[test]
fn removal_leaves_a_directory_that_lies_elsewhere_and_takes_a_broken_agent() {
    let store = fleet();
    put(&store.home().join("own/notes.md"), "- Mine\n");
    store.settings("acme/adopted.yaml", "path: ../../own\n");
    store.settings("acme/a.yaml", "caps: nonsense\n");
    std::os::unix::fs::symlink(store.home().join("own"), store.root().join("acme/link")).unwrap();
    assert!(store.run("agents remove acme/adopted --yes").err.contains("stay where they are"));
    store.ok("agents remove acme/a --yes");
    store.ok("agents remove acme/link --yes");
    assert_eq!(store.ok("agents"), "acme/b\nbeta/a\n");
    assert_eq!(tree(&store.home().join("own")).len(), 1);
}

#[test]
fn removal_is_refused_if_it_would_take_another_agents_files() {
    let store = fleet();
    put(&store.root().join("acme/a/guest/notes.md"), "- Mine\n");
    for settings in ["path: ../acme/a/guest\n", "path: ../acme/a/guest\ncaps: nonsense\n"] {
        store.settings("beta/y.yaml", settings);
        let before = tree(&store.root());
        for names in ["--tenant acme", "acme/a", "acme/a --dry-run"] {
            assert!(store.fails(1, &format!("agents remove {names} --yes")).contains("beta/y"));
        }
        assert_eq!(tree(&store.root()), before);
    }
    store.ok("agents remove acme/b --yes");
}
