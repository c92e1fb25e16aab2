use crate::store::{Store, each, run};

#[test]
fn no_agent_sees_another() {
    let store = Store::new();
    for line in ["write Zebra --pin -t zebra", "log Zebra -c c --role user", "state Zebra -c c"] {
        store.ok(&format!("-a a {line}"));
    }
    for agent in ["b", "other/a"] {
        store.ok(&format!("-a {agent} write Okapi"));
        for line in [
            "recall",
            "recall zebra --archived",
            "show",
            "history",
            "status",
            "check",
            "search zebra",
            "state -c c",
            "context zebra -c c",
            "consolidate --brief",
        ] {
            let ran = store.run(&format!("-a {agent} {line}"));
            assert!(
                ran.code == 0 && !(ran.out + &ran.err).to_lowercase().contains("zebra"),
                "{agent} {line}"
            );
        }
    }
    assert_eq!(each(&store.json("agents")["agents"], "name"), ["local/a", "local/b", "other/a"]);
}

#[test]
fn a_missing_or_empty_name_cannot_pool_customers() {
    let store = Store::new();
    store.ok("write One -a acme/booker");
    assert!(store.fails(2, "write Two").contains("MEM_AGENT"));
    for name in ["''", "/booker", "acme/", "../x", "a/b/c", "ACME/booker", "acme/Booker"] {
        store.fails(2, &format!("write Two -a {name}"));
    }
    assert_eq!(run(store.command("recall").env("MEM_AGENT", ""), "").code, 2);
}

#[test]
fn the_agent_is_the_flag_then_the_variable_then_the_project_then_the_default() {
    let store = Store::with_settings("default_agent: fallback\n");
    let agent = |command: &mut std::process::Command| run(command, "").json()["agent"].clone();
    assert_eq!(agent(&mut store.command("init --json")), "local/fallback");
    store.settings("projects.yaml", &format!("{}: acme/site\n", store.home().display()));
    assert_eq!(agent(&mut store.command("init --json")), "acme/site");
    assert_eq!(agent(store.command("init --json").env("MEM_AGENT", "variable")), "local/variable");
    assert_eq!(
        agent(store.command("init --json -a flag").env("MEM_AGENT", "variable")),
        "local/flag"
    );
}

#[test]
fn a_message_that_looks_like_an_option_cannot_name_a_second_agent() {
    let store = Store::new();
    store.ok("-a shop/ben write --pin 'Lives at Elm Road'");
    assert!(
        store.fails(2, "-a shop/ana recall --agent=shop/ben").contains("--agent is given twice")
    );
    assert!(store.fails(2, "--root a recall --root=b").contains("--root is given twice"));
    assert!(!store.ok("-a shop/ana recall -- --agent=shop/ben").contains("Elm Road"));
    assert!(store.ok("-a shop/ben recall -a shop/ben").contains("Elm Road"));
}

#[test]
fn an_agents_own_settings_override_the_stores() {
    let store = Store::with_settings("caps: {fact: 5}\n");
    store.settings("local/roomy.yaml", "caps: {fact: 50}\npath: ../../elsewhere\n");
    store.fails(5, "write 'Over five'");
    store.ok("write 'Over five' -a roomy");
    assert!(store.home().join("elsewhere/general.md").exists());
    assert_eq!(each(&store.json("agents")["agents"], "name"), ["local/roomy"]);
}

/// Only root can act as other users, so `scripts/test-extended` runs this.
#[test]
#[ignore = "needs root"]
fn as_root_tenants_of_different_unix_users_are_apart() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::os::unix::process::CommandExt;

    let store = Store::with_settings("# shared\n");
    let binary = store.home().join("mem");
    fs::copy(env!("CARGO_BIN_EXE_mem"), &binary).unwrap();
    for (path, mode) in [
        (store.home().to_owned(), 0o755),
        (store.root(), 0o711),
        (store.root().join("mem.yaml"), 0o644),
    ] {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }
    for (tenant, user) in [("acme", 61001), ("globex", 61002)] {
        fs::create_dir(store.root().join(tenant)).unwrap();
        fs::set_permissions(store.root().join(tenant), Permissions::from_mode(0o700)).unwrap();
        chown(store.root().join(tenant), Some(user), Some(user)).unwrap();
    }
    let as_user = |user: u32, line: &str| {
        let mut command = std::process::Command::new(&binary);
        store.enter(command.args(shlex::split(line).unwrap()).uid(user).gid(user));
        run(&mut command, "")
    };
    as_user(61001, "-a acme/bot write Zebra --until 2026-01-01").ok();
    as_user(61002, "-a globex/bot write Okapi").ok();
    let refused = as_user(61002, "-a acme/bot show");
    assert!(refused.code == 1 && refused.err.contains("Permission denied"), "{refused:?}");

    // Root's cron job leaves nothing that the tenant cannot use.
    store.ok("consolidate --all");
    let acme = store.root().join("acme");
    assert!(
        crate::store::tree(&acme)
            .keys()
            .all(|path| acme.join(path).metadata().unwrap().uid() == 61001)
    );
    assert!(as_user(61001, "-a acme/bot undo").ok().contains("Zebra"));

    // A store that its user may only read still answers.
    assert!(
        std::process::Command::new("chmod")
            .args(["-R", "a-w"])
            .arg(&acme)
            .status()
            .unwrap()
            .success()
    );
    assert!(as_user(61001, "-a acme/bot show").ok().contains("Zebra"));
    assert_eq!(as_user(61001, "-a acme/bot write More").code, 1);
}
