//! What `mem` does when its own files, or its output, are not as it left them.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::store::{Ran, Store, each, tree};

fn filled() -> Store {
    let store = Store::new();
    store.ok("write -t old 'Invoices went out on the 1st.'");
    store.ok("archive old");
    store.ok("write -t billing --pin 'Invoices go out on the 5th.'");
    let turn = |number| serde_json::json!({"text": format!("Turn {number} is about an invoice that came late."), "conversation": "c", "role": "user"});
    store.batch("log", (0..400).map(turn));
    store
}

fn answers(store: &Store) -> Vec<String> {
    ["recall invoices --archived", "show", "search invoice 17", "context invoice -c c"]
        .map(|line| store.ok(line))
        .into()
}

/// The ways in which a file is found damaged; `None` for gone.
fn damages(bytes: &[u8]) -> [Option<Vec<u8>>; 5] {
    let mut flipped = bytes.to_vec();
    flipped.iter_mut().skip(bytes.len() / 2).take(9).for_each(|byte| *byte ^= 0x5A);
    let garbage = (0..5000_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    [None, Some(Vec::new()), Some(bytes[..bytes.len() / 2].to_vec()), Some(flipped), Some(garbage)]
}

fn damage(store: &Store, path: &str, bytes: Option<Vec<u8>>) {
    match bytes {
        Some(bytes) => store.put(path, bytes),
        None => fs::remove_file(store.path(path)).unwrap(),
    }
}

#[test]
fn no_damage_to_a_cache_changes_an_answer() {
    let store = filled();
    let expected = answers(&store);
    let caches = tree(&store.path(".mem/cache"));
    assert!(caches.len() >= 4, "{:?}", caches.keys());
    for (name, bytes) in &caches {
        for damaged in damages(bytes) {
            caches.iter().for_each(|(name, bytes)| store.put(&format!(".mem/cache/{name}"), bytes));
            damage(&store, &format!(".mem/cache/{name}"), damaged);
            assert_eq!(answers(&store), expected, "{name}");
        }
    }
    fs::remove_dir_all(store.path(".mem/cache")).unwrap();
    store.put(".mem/cache", "a file in the folder's place");
    assert_eq!(answers(&store), expected);
    store.ok("write 'Still works.'");
}

#[test]
fn with_a_damaged_history_facts_answer_and_writes_work_with_a_warning() {
    for number in 0..5 {
        let store = filled();
        let (expected, path) = (answers(&store), ".mem/history.jsonl");
        damage(&store, path, damages(store.read(path).as_bytes())[number].clone());
        assert_eq!(answers(&store), expected);
        let mut warned = each(&store.json("write 'Still works.'")["warnings"], "kind");
        warned.extend(each(&store.json("history")["warnings"], "kind"));
        assert!(warned.contains(&"history".to_owned()), "{number}");
        store.ok("undo");
        assert_eq!(answers(&store), expected);
    }
}

#[test]
fn no_damage_to_mems_other_files_loses_a_fact_or_stops_a_write() {
    for path in [".mem/commit", ".mem/base/billing.md", ".mem/lock"] {
        for number in 0..5 {
            let store = Store::new();
            store.ok("write -t billing 'Invoices go out on the 5th.'");
            damage(&store, path, damages(&fs::read(store.path(path)).unwrap())[number].clone());
            store.ok("write -t billing 'Still works.'");
            assert_eq!(store.texts("").len(), 2, "{path} {number}");
        }
    }
}

fn warnings(store: &Store, line: &str) -> Vec<String> {
    each(&store.json(line)["warnings"], "kind")
}

fn problems(store: &Store) -> Vec<String> {
    each(&store.run("check --json").json()["problems"], "path")
}

fn hand_edits(store: &Store) -> usize {
    let kinds = each(&store.json("history")["operations"], "kind");
    kinds.iter().filter(|kind| *kind == "hand-edit").count()
}

fn with_clients() -> Store {
    let store = Store::new();
    store.ok("write -t clients 'Invoices go out on the 5th.'");
    store.ok("write -t clients 'Dana signs.'");
    store
}

/// Puts a file in the place of a folder in `.mem`, and a folder in the place of anything else.
fn put_wrong_kind(store: &Store, name: &str) {
    let path = format!(".mem/{name}");
    if fs::remove_dir_all(store.path(&path)).is_ok() {
        store.put(&path, "Zanzibar");
    } else {
        let _ = fs::remove_file(store.path(&path));
        store.put(&format!("{path}/notes"), "Zanzibar");
    }
}

#[test]
fn an_entry_of_the_wrong_kind_is_passed_over_by_readers_and_set_aside_by_writers() {
    for name in [
        "lock",
        "commit",
        "format",
        "history.jsonl",
        "tmp",
        "base",
        "base/clients.md",
        "consolidated",
        "key",
    ] {
        let store = with_clients();
        put_wrong_kind(&store, name);
        assert_eq!(store.hits("recall invoices"), ["Invoices go out on the 5th."], "{name}");
        if ["lock", "commit", "format"].contains(&name) {
            assert_eq!(warnings(&store, "recall invoices"), ["misfit"], "{name}");
        }
        store.ok("history");
        assert!(problems(&store).contains(&format!(".mem/{name}")), "{name}");
        assert!(store.places_of("Zanzibar")[0].contains(&format!(".mem/{name}")), "{name}");

        let writes =
            ["write -t clients New.", "undo", "consolidate", "log hi -c +14155552671 --role user"];
        let warned: Vec<String> =
            writes.iter().flat_map(|line| each(&store.json(line)["warnings"], "message")).collect();
        let told = warned.iter().filter(|message| message.contains("set aside as .mem/aside-1-"));
        assert_eq!(told.count(), 1, "{name}: {warned:?}");
        assert!(store.places_of("Zanzibar")[0].contains(".mem/aside-1-"), "{name}");
        assert_eq!((store.texts("").len(), hand_edits(&store)), (2, 0), "{name}");
        assert_eq!(warnings(&store, "write -t clients Again."), [""; 0], "{name}");
        store.ok("check");
        let purged = store.json("purge Zanzibar --yes");
        assert!(purged["unreached"][0].as_str().unwrap().starts_with(".mem/aside-1-"), "{name}");
    }
}

#[test]
fn a_pipe_among_mems_files_is_set_aside_too() {
    for name in ["lock", "commit", "format", "history.jsonl", "base/clients.md"] {
        let (store, path) = (with_clients(), format!(".mem/{name}"));
        fs::remove_file(store.path(&path)).unwrap();
        assert!(Command::new("mkfifo").arg(store.path(&path)).status().unwrap().success());
        assert_eq!(store.texts("").len(), 2, "{name}");
        assert!(warnings(&store, "write -t clients New.").contains(&"misfit".to_owned()), "{name}");
        assert!(store.path(&path).is_file(), "{name}");
    }
}

#[test]
fn fix_sets_aside_all_that_is_of_the_wrong_kind_and_overwrites_nothing() {
    let store = with_clients();
    for _ in 0..2 {
        ["tmp", "sync", "history.jsonl"].iter().for_each(|name| put_wrong_kind(&store, name));
        store.ok("check --fix");
        assert_eq!(warnings(&store, "write New."), [""; 0]);
    }
    assert_eq!(store.places_of("Zanzibar").len(), 6);
}

#[test]
fn a_link_among_mems_files_stays_refused() {
    for name in ["lock", "commit", "format", "history.jsonl", "tmp"] {
        let (store, path) = (with_clients(), format!(".mem/{name}"));
        fs::rename(store.path(&path), store.path(".mem/real")).unwrap();
        symlink("real", store.path(&path)).unwrap();
        assert!(store.fails(1, "write New.").contains("it is a link"), "{name}");
        assert!(store.path(&path).is_symlink());
    }
}

#[test]
fn writers_that_all_find_a_folder_in_the_locks_place_take_turns() {
    for _ in 0..5 {
        let store = with_clients();
        put_wrong_kind(&store, "lock");
        // All of them wait here, having seen the folder.
        let folder_lock = fs::File::open(store.path(".mem")).unwrap();
        folder_lock.lock().unwrap();
        let start = |number| {
            let mut command = store.command(&format!("write -t clients 'Fact {number}.'"));
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let writers: Vec<_> = (0..6).map(start).collect();
        std::thread::sleep(Duration::from_millis(200));
        drop(folder_lock);
        assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
        assert_eq!(store.texts("").len(), 8);
        assert!(!store.path(".mem/aside-2-lock").exists());
    }
}

#[test]
fn a_damaged_copy_in_the_base_is_renewed_and_is_no_hand_edit() {
    let path = ".mem/base/clients.md";
    for (number, has_cache) in (0..6).flat_map(|number| [(number, true), (number, false)]) {
        let store = with_clients();
        let copy = store.read(path);
        let lagging = copy[..copy.find("- Dana").unwrap()].into();
        let damaged = damages(copy.as_bytes()).get(number).cloned().unwrap_or(Some(lagging));
        damage(&store, path, damaged);
        if !has_cache {
            fs::remove_dir_all(store.path(".mem/cache")).unwrap();
        }
        assert_eq!(hand_edits(&store), 0, "{number}");
        assert_eq!(warnings(&store, "write foo"), ["base"], "{number}");
        assert_eq!((hand_edits(&store), store.read(path)), (0, copy), "{number}");
        store.append("clients.md", "- By hand.\n");
        assert_eq!((warnings(&store, "write bar").len(), hand_edits(&store)), (0, 1), "{number}");
    }
}

#[test]
fn a_damaged_copy_is_told_beside_a_hand_edit_and_with_no_history_of_its_file() {
    for is_adopted in [false, true] {
        let store = if is_adopted { Store::new() } else { with_clients() };
        if is_adopted {
            store.put("clients.md", "# Clients\n\n- Invoices go out on the 5th.\n");
            store.ok("write foo");
        }
        store.put(".mem/base/clients.md", "# Clients\n");
        store.append("clients.md", "- By hand.\n");
        assert_eq!(warnings(&store, "write bar"), ["base"]);
        assert_eq!(hand_edits(&store), 0);
    }
}

#[test]
fn a_damaged_copy_is_told_by_a_change_far_back_in_the_history() {
    let store = with_clients();
    let last = store.read(".mem/history.jsonl").lines().last().unwrap().replace("clients", "other");
    store.append(".mem/history.jsonl", &format!("{last}\n").repeat(1 + (300 << 10) / last.len()));
    fs::remove_dir_all(store.path(".mem/cache")).unwrap();
    store.put(".mem/base/clients.md", "");
    assert_eq!(warnings(&store, "write foo"), ["base"]);
}

#[test]
fn a_hand_edit_after_a_purge_is_recorded() {
    let store = with_clients();
    store.ok("purge Dana --yes");
    store.append("clients.md", "- By hand.\n");
    assert_eq!((warnings(&store, "write foo").len(), hand_edits(&store)), (0, 1));
}

#[test]
fn a_short_alias_key_is_refused_and_a_missing_one_is_warned_of() {
    let (store, log) = (Store::new(), "log hi -c +14155552671 --role user");
    assert_eq!(warnings(&store, log), [""; 0]);
    store.put(".mem/key", &store.read(".mem/key")[..16]);
    for line in [log, "context x -c +14155552671"] {
        assert!(store.fails(1, line).contains(".mem/key: it is not a key"));
    }
    assert_eq!(problems(&store), [".mem/key"]);

    fs::remove_file(store.path(".mem/key")).unwrap();
    assert_eq!(warnings(&store, "context x -c ticket-1"), [""; 0]);
    assert_eq!(warnings(&store, "check"), ["alias"]);
    for line in ["context x -c +14155552671", log] {
        assert_eq!(warnings(&store, line), ["alias"], "{line}");
    }
}

#[test]
fn check_names_a_history_that_is_emptied_or_gone_and_fix_starts_a_new_one() {
    for damaged in [None, Some(Vec::new())] {
        let store = with_clients();
        damage(&store, ".mem/history.jsonl", damaged);
        assert_eq!(problems(&store), [".mem/history.jsonl"]);
        assert_eq!(each(&store.json("check --fix")["fixed"], "path"), [".mem/history.jsonl"]);
        assert_eq!(warnings(&store, "write foo"), [""; 0]);
    }
}

/// Returns a way to run `mem` that permissions bind. Root may read anything, so it runs a copy of the
/// binary as another user.
fn unprivileged(store: &Store) -> impl Fn(&str) -> Ran {
    let user = (store.home().metadata().unwrap().uid() == 0).then_some(61001);
    let binary = store.home().join("mem");
    let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_mem")).arg(&binary).status();
    assert!(copied.unwrap().success());
    chown(store.home(), user, user).unwrap();
    move |line| {
        let mut command = Command::new(&binary);
        store.enter(command.args(line.split(' ')));
        user.map(|user| command.uid(user).gid(user));
        crate::store::run(&mut command, "")
    }
}

#[test]
fn a_folder_that_cannot_be_searched_is_named_in_place_of_its_files() {
    let store = Store::new();
    let run = unprivileged(&store);
    for topic in ["general", "sub/a", "sub/b", "sub/deep/c"] {
        run(&format!("write Zebra -t {topic}")).ok();
    }
    for mode in [0o000, 0o300, 0o600] {
        fs::set_permissions(store.path("sub"), fs::Permissions::from_mode(mode)).unwrap();
        let read = run("recall zebra");
        fs::set_permissions(store.path("sub"), fs::Permissions::from_mode(0o700)).unwrap();
        assert!(read.out.contains("[general] Zebra"), "{read:?}");
        assert!(read.err.lines().count() == 1 && read.err.contains("/sub:"), "{read:?}");
    }
}

#[test]
fn an_unreadable_lock_stops_only_writers_and_an_unreadable_commit_or_format_everyone() {
    let store = Store::new();
    let run = unprivileged(&store);
    run("write Zebra").ok();
    for (name, code) in [("lock", 0), ("commit", 1), ("format", 1)] {
        let path = store.path(&format!(".mem/{name}"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o000)).unwrap();
        let read = run("recall zebra");
        assert_eq!((read.code, read.out.contains("Zebra")), (code, code == 0), "{read:?}");
        assert!(read.err.contains(name) && read.err.contains("check its owner"), "{read:?}");
        assert_eq!(run("write Okapi").code, 1);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    }
}

#[test]
fn a_closed_pipe_ends_any_command_quietly() {
    let store = filled();
    for line in [
        "recall",
        "show --json",
        "history",
        "export",
        "search invoice",
        "status",
        "--help",
        "completions bash",
        "man",
        "write Saved.",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = store.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(
            (ran.status.code(), String::from_utf8(ran.stderr).unwrap()),
            (Some(0), String::new()),
            "{line}"
        );
    }
    assert_eq!(store.texts("general"), ["Saved."]);
}
