use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::store::{Store, each, put, tree};

#[test]
fn new_files_and_folders_are_private() {
    let store = Store::new();
    store.ok("write One -t a/b");
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert!(tree(&store.root()).keys().all(|path| mode(&store.root().join(path)) == 0o600));
    assert_eq!([mode(&store.root()), mode(&store.path("")), mode(&store.path("a"))], [0o700; 3]);
    fs::set_permissions(store.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(each(&store.run("check --json").json()["problems"], "kind"), ["permissions"]);
    store.ok("check --fix");
    assert_eq!(mode(&store.path("")), 0o700);
}

#[test]
fn a_damaged_file_is_located_and_the_others_answer() {
    let store = Store::new();
    store.ok("write Sound -t good");
    store.ok("write Precious -t bad");
    store.put("bad.md", b"- Precious\n\0\0\0");
    store.put("merged.md", "- A\n\n<<<<<<< ours\n- B\n=======\n- C\n>>>>>>> theirs\n");
    let answer = store.json("recall sound");
    assert_eq!(each(&answer["hits"], "text"), ["Sound"]);
    let places: Vec<String> = each(&answer["warnings"], "message")
        .iter()
        .map(|text| text.split(": ").next().unwrap().to_owned())
        .collect();
    assert_eq!(places, ["bad.md:2", "merged.md:3"]);
    store.fails(1, "write Over -t bad");
    store.ok("write More -t good");
    assert!(store.read("MEMORY.md").contains("(bad.md)"));
    let problems = &store.run("check --json").json()["problems"];
    assert_eq!(
        (each(problems, "kind"), &problems[0]["line"]),
        (vec!["damaged".to_owned(), "conflict".to_owned()], &json!(2))
    );
    assert_eq!(store.run("consolidate").code, 1);
}

#[test]
fn links_are_reported_and_not_followed() {
    let store = Store::new();
    store.ok("write Hidden -a other");
    store.ok("write Mine");
    let other = store.root().join("local/other");
    symlink(other.join("general.md"), store.path("file.md")).unwrap();
    symlink(&other, store.path("folder")).unwrap();
    let before = tree(&other);
    let ran = store.run("show");
    assert!(
        !ran.out.contains("Hidden")
            && ran.err.contains("file.md: it is a link")
            && ran.err.contains("folder: it is a link")
    );
    store.fails(1, "write x -t file");
    store.fails(1, "write x -t folder/general");
    assert_eq!(tree(&other), before);
}

#[test]
fn the_root_may_be_a_link() {
    let store = Store::new();
    fs::create_dir(store.home().join("real")).unwrap();
    symlink("real", store.root()).unwrap();
    store.ok("write One");
    assert!(store.home().join("real/local/main/general.md").exists());
}

#[test]
fn a_newer_store_is_refused_untouched() {
    for (path, text) in
        [("mem.yaml", "format: 2\nnovel: true\n"), ("local/main/.mem/format", "2\n")]
    {
        let store = Store::new();
        store.ok("write One");
        store.settings(path, text);
        let before = tree(&store.root());
        for line in ["write Two", "recall", "consolidate", "log x -c c --role user"] {
            assert!(store.fails(1, line).contains("upgrade mem"));
        }
        assert_eq!(tree(&store.root()), before);
    }
}

#[test]
fn a_wrong_setting_is_located_with_a_suggestion() {
    let store = Store::with_settings("# mine\ncaps:\n  topics: {soft: 1KiB}\n");
    let error = store.fails(1, "recall");
    assert!(error.contains("mem.yaml:3") && error.contains("did you mean `topic`?"), "{error}");
}

#[test]
fn any_folder_can_be_looked_at_and_is_left_as_it_is() {
    let store = Store::new();
    let folder = store.home().join("notes");
    put(&folder.join("a.md"), "Ann likes tea.\n");
    let before = tree(&folder);
    assert_eq!(store.hits("--dir notes -a ignored recall tea"), ["Ann likes tea."]);
    for line in ["show", "status", "check", "history", "consolidate --dry-run", "search tea"] {
        store.ok(&format!("--dir notes {line}"));
    }
    for line in
        ["write x", "consolidate", "check --fix", "undo", "log x -c c --role r", "purge tea --yes"]
    {
        store.fails(2, &format!("--dir notes {line}"));
    }
    assert_eq!(
        (tree(&folder), fs::read_dir(&folder).unwrap().count(), store.root().exists()),
        (before, 1, false)
    );
}
