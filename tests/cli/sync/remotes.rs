//! Naming and reaching a remote, and git as the user has set it up.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::remote::{Remote, create, git, script, settle, with_git};
use crate::store::{Store, each, put, run, tree};

#[test]
fn the_remote_is_remembered_beside_the_other_settings() {
    let store = Store::new();
    assert!(store.fails(2, "sync").contains("--remote URL"));
    store.settings("local/main.yaml", "# mine\ncaps: {fact: 1KiB}\n");
    store.ok("write One");
    create(&store.home().join("near by.git"));
    store.ok("sync --remote 'near by.git'");
    let settings = fs::read_to_string(store.root().join("local/main.yaml")).unwrap();
    let url = store.home().canonicalize().unwrap().join("near by.git");
    assert_eq!(settings, format!("# mine\ncaps: {{fact: 1KiB}}\nremote: {}\n", json!(url)));
    assert_eq!(run(store.command("sync --json").current_dir("/"), "").json()["branch"], "trunk");
    assert_eq!(store.ok("agents"), "local/main\n");
}

#[test]
fn an_empty_remote_makes_no_agent() {
    let store = Remote::new().machine();
    assert!(!store.path("").exists());
}

#[test]
fn a_remote_with_long_ids_works() {
    let remote = Remote::new();
    fs::remove_dir_all(remote.path()).unwrap();
    fs::create_dir(remote.path()).unwrap();
    remote.git("init --bare --object-format=sha256 -b main", "");
    let first = remote.git(&format!("commit-tree -m first {}", remote.git("mktree", "")), "");
    remote.git(&format!("update-ref HEAD {first}"), "");
    let [_, b] = remote.pair(&["One"]);
    assert_eq!((b.texts(""), remote.tip().len()), (vec!["One".to_owned()], 64));
}

#[test]
fn a_template_keeps_tenants_apart() {
    let store = Store::with_settings("remote: '../git/{tenant}-{agent}.git'\n");
    for (agent, repository) in [("a/one", "a-one"), ("b/one", "b-one"), ("a-b/c", "a-b-c")] {
        create(&store.home().join(format!("git/{repository}.git")));
        store.ok(&format!("write -a {agent} 'Fact of {agent}'"));
    }
    assert_eq!(each(&store.json("sync --tenant a")["agents"], "agent"), ["a/one"]);
    store.ok("sync --all");
    assert_eq!(store.texts("-a b/one"), ["Fact of b/one"]);
    assert!(store.fails(1, "sync -a a/b-c").contains("an agent other than a/b-c"));
    assert!(!store.root().join("a/b-c").exists());

    store.settings("mem.yaml", "remote: '../git/a-{agent}.git'\n");
    assert!(store.fails(1, "sync -a b/one").contains("{tenant}"));
    assert_eq!(store.run("sync --all --remote git/a-one.git").code, 1);
    assert_eq!(store.texts("-a b/one"), ["Fact of b/one"]);
}

#[test]
fn a_template_that_was_given_once_keeps_tenants_apart_for_good() {
    let store = Store::new();
    create(&store.home().join("a-b-c.git"));
    store.ok("write -a a/b-c Ours");
    // With nothing to send, this one finds the remote empty, and remembers it too.
    store.ok("sync -a a-b/c --remote '{tenant}-{agent}.git'");
    store.ok("sync --all --remote '{tenant}-{agent}.git'");
    fs::create_dir_all(store.root().join("a-b/c")).unwrap();
    for _ in 0..2 {
        assert_eq!(store.run("sync --all").code, 1);
    }
    assert_eq!([store.texts("-a a/b-c").len(), store.texts("-a a-b/c").len()], [1, 0]);
}

#[test]
fn merging_with_another_tenant_needs_a_yes() {
    let (store, remote) = (Store::new(), Remote::new());
    let sync = |agent: &str| format!("sync -a {agent} --remote {}", remote.url);
    for agent in ["acme/x", "acme/renamed", "beta/y"] {
        store.ok(&format!("write -a {agent} 'Fact of {agent}'"));
    }
    store.ok(&sync("acme/x"));
    store.ok(&sync("acme/renamed"));
    let tip = remote.tip();
    assert!(store.fails(1, &sync("beta/y")).contains("--yes"));
    assert_eq!((store.texts("-a beta/y").len(), remote.tip()), (1, tip));
    assert_eq!(remote.machine().texts("").len(), 2);
    store.ok(&sync("beta/y --yes"));
    store.ok("sync -a acme/x");
    assert_eq!(store.texts("-a acme/x").len(), 3);
}

#[test]
fn a_template_for_all_leaves_an_agents_own_remote_alone() {
    let (store, remote) = (Store::new(), Remote::new());
    for agent in ["off", "own", "plain"] {
        store.ok(&format!("write -a {agent} {agent}"));
        create(&store.home().join(format!("{agent}.git")));
    }
    store.settings("local/off.yaml", "remote: null\n");
    store.settings("local/own.yaml", &format!("remote: {}\n", remote.url));
    let settings = || {
        ["off", "own"].map(|it| fs::read(store.root().join(format!("local/{it}.yaml"))).unwrap())
    };
    let before = settings();
    assert!(store.ok("sync --all --remote '{agent}.git'").contains("local/off: no remote"));
    let is_used = |agent| store.home().join(format!("{agent}.git/refs/heads/trunk")).exists();
    assert_eq!((["off", "own", "plain"].map(is_used), settings()), ([false, false, true], before));
    assert_eq!(remote.machine().texts(""), ["own"]);
}

#[test]
fn syncing_all_goes_past_an_agent_with_a_bad_remote_or_none() {
    let (store, remote) = (Store::new(), Remote::new());
    ["bad", "good", "none"].iter().for_each(|agent| _ = store.ok(&format!("write -a {agent} One")));
    store.settings("local/bad.yaml", "remote: missing.git\n");
    store.settings("local/good.yaml", &format!("remote: {}\n", remote.url));
    let ran = store.run("sync --all");
    let said =
        "local/good: sent 2 files: 1 fact added, 0 removed\nlocal/none: no remote, so not synced\n";
    assert_eq!((ran.code, ran.out.as_str()), (1, said));
    assert!(ran.err.contains("local/bad: cannot reach the remote"), "{ran:?}");
}

#[test]
fn an_unreachable_remote_changes_nothing_and_is_not_remembered() {
    let remote = Remote::new();
    let [a, _] = remote.pair(&["One"]);
    a.append("notes.md", "- Typed\n");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let hanging = format!("--timeout 1 --remote git://{}/a.git", silent.local_addr().unwrap());
    let before = tree(&a.root().join("local"));
    assert!(a.fails(1, &format!("sync {hanging}")).contains("no answer in 1 second"));
    assert!(a.fails(1, "sync --remote missing.git").contains("cannot reach the remote"));
    let without_git = run(a.command("sync --json").env("PATH", a.home()), "");
    assert_eq!(without_git.json()["error"]["message"], "there is no `git` on PATH");
    assert_eq!(tree(&a.root().join("local")), before);
    assert!(a.ok("sync").starts_with("sent 1 file"));
}

#[test]
fn an_address_that_would_run_a_command_is_refused() {
    let store = Store::new();
    store.ok("write One");
    create(&store.path("inner.git"));
    let inner = store.path("inner.git").display().to_string();
    for url in ["--upload-pack=touch ran", "ext::touch ran", "", &inner] {
        store.fails(2, &format!("sync '--remote={url}'"));
    }
    assert!(store.fails(2, "sync --dir . --remote a.git").contains("read-only"));
    assert!(!store.root().join(".sync").exists());
}

/// Serves an empty repository to whoever sends the password.
fn serve_behind_a_password() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            // That is `ana:rhubarb`.
            let (status, body) = match request.contains("YW5hOnJodWJhcmI=") {
                true if request.contains("/HEAD") => ("200 OK", "ref: refs/heads/main\n"),
                true => ("200 OK", ""),
                false => ("401 Unauthorized\r\nWWW-Authenticate: Basic", ""),
            };
            let length = body.len();
            let head =
                format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close");
            write!(stream, "{head}\r\n\r\n{body}").unwrap();
        }
    });
    address
}

#[test]
fn credentials_are_used_but_neither_stored_nor_printed() {
    let (store, address) = (Store::new(), serve_behind_a_password());
    let with = |password: &str| {
        store.run(&format!("sync --json --remote http://ana:{password}@{address}/a"))
    };
    let (wrong, right) = (with("radish"), with("rhubarb"));
    assert_eq!((wrong.code, right.code), (1, 0), "{wrong:?} {right:?}");
    assert_eq!(right.json()["remote"], format!("http://{address}/a"));
    for password in ["radish", "rhubarb"] {
        assert!(
            !format!("{wrong:?} {right:?}").contains(password)
                && store.places_of(password).is_empty()
        );
    }
    assert!(store.fails(1, "sync").contains("terminal prompts disabled"));
    let helper =
        "[credential]\nhelper = \"!f() { echo username=ana; echo password=rhubarb; }; f\"\n";
    put(&store.home().join(".gitconfig"), helper);
    store.ok("sync");
}

#[test]
fn the_users_ssh_command_is_used() {
    let (remote, store) = (Remote::new(), Store::new());
    let ssh = store.home().join("tunnel");
    script(&ssh, "[ \"$SSH_ASKPASS_REQUIRE\" = force ] && exec sh -c \"$2\"");
    let config = format!("[core]\nsshCommand = {}\n[ssh]\nvariant = simple\n", ssh.display());
    put(&store.home().join(".gitconfig"), config);
    store.ok("write One");
    store.ok(&format!("sync --remote somewhere:{}", remote.url));
    assert_eq!(remote.machine().texts(""), ["One"]);
}

#[test]
fn the_users_git_settings_and_surrounding_repository_do_not_matter() {
    let (remote, a) = (Remote::new(), Store::new());
    a.put("notes.md", "- One\r\n- Two\n");
    run(git(a.home()).arg("init"), "").ok();
    run(git(&a.path("")).arg("init"), "").ok();
    let home = a.home().display();
    for hook in ["pre-push", "reference-transaction", "pre-commit"] {
        script(&a.home().join("hooks").join(hook), "case $PWD in *bare.git) ;; *) exit 1 ;; esac");
    }
    put(&a.home().join("attributes"), "* text filter=broken\n");
    put(&a.home().join("ignore"), "*\n");
    let config = format!(
        "[core]\nautocrlf = true\nhooksPath = {home}/hooks\nattributesFile = {home}/attributes\n\
         excludesFile = {home}/ignore\n[filter \"broken\"]\nclean = false\nrequired\n\
         [commit]\ngpgSign\n[push]\ngpgSign = true\npushOption = x\nfollowTags\n[user]\nuseConfigOnly\n\
         [safe]\nbareRepository = explicit\n[fetch]\nprune\npruneTags\n[color]\nui = always\n"
    );
    put(&a.home().join(".gitconfig"), config);
    let around = || [a.home(), &a.path("")].map(|folder| tree(&folder.join(".git")));
    let before = around();
    let mut sync = a.command(&format!("sync --remote {}", remote.url));
    for (name, path) in
        [("GIT_DIR", ".git"), ("GIT_OBJECT_DIRECTORY", ".git/objects"), ("GIT_WORK_TREE", "")]
    {
        sync.env(name, a.home().join(path));
    }
    run(sync.env("GIT_NAMESPACE", "other"), "").ok();
    let b = remote.machine();
    assert_eq!(b.read("notes.md"), "- One\r\n- Two\n");
    b.ok("write Three");
    b.ok("sync");
    assert!(a.ok("sync").starts_with("received"));
    assert_eq!(around(), before);
    fs::remove_dir_all(a.path(".git")).unwrap();
    settle(&[&a, &b]);
}

/// Reftable needs git 2.47 to be the default, and hooks in the config need 2.54.
#[test]
fn reftable_and_hooks_in_the_users_config_do_not_matter() {
    let (remote, a) = (Remote::new(), Store::new());
    let log = a.home().join("ran");
    let config = format!(
        "[feature]\nexperimental\n[init]\ndefaultRefFormat = reftable\n[hook \"a=b.c\"]\n\
         event = reference-transaction\nevent = pre-push\ncommand = \"pwd >>{} #\"\n",
        log.display()
    );
    put(&a.home().join(".gitconfig"), config);
    a.ok("write One");
    let line = format!("sync --json --remote {}", remote.url);
    let body = r#"case "$*" in *' push '*) env >"$HOME/variables";; esac; real "$@""#;
    assert_eq!(run(&mut with_git(&a, &line, body), "").json()["branch"], "trunk");
    assert!(fs::read_to_string(a.home().join("variables")).unwrap().contains("hook.a=b.c.enabled"));
    assert!(!fs::read_to_string(log).unwrap_or_default().contains(".sync"));
    assert_eq!(remote.machine().texts(""), ["One"]);
}

#[test]
fn a_full_disk_here_is_not_blamed_on_the_remote() {
    let remote = Remote::new();
    let [a, b] = remote.pair(&["One"]);
    b.ok("write Two");
    b.ok("sync");
    let full = "case \"$*\" in *' fetch '*) echo 'fatal: write error: No space left on device' >&2; exit 128;; esac; real \"$@\"";
    let ran = crate::store::run(&mut super::remote::with_git(&a, "sync", full), "");
    assert!(ran.err.contains("free some disk space") && !ran.err.contains("remote"), "{ran:?}");
}
