use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::store::{Store, each, put, tree};

#[test]
fn an_update_changes_only_that_facts_bytes() {
    let store = Store::new();
    let text = "---\r\ntags: [a]  # mine\r\n---\r\nTitle\r\n=====\r\n\r\nSome prose.\r\n\r\n\r\n| a | b |\r\n|---|---|\r\n| 1 | 2 |\r\n\r\n\
                *   **plan:** Basic <!-- 2026-01-01 by=ana -->\r\n*   Other\r\n\r\n```sh\r\n- not a fact\r\n```";
    store.put("a.md", text);
    fs::set_permissions(store.path("a.md"), fs::Permissions::from_mode(0o640)).unwrap();
    store.ok("write Premium -t a -k plan");
    assert_eq!(
        store.read("a.md"),
        text.replace("Basic <!-- 2026-01-01", "Premium <!-- 2026-03-31")
    );
    assert_eq!(store.path("a.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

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
fn encodings_are_read_rightly_and_saved_as_they_were() {
    let utf16 = |text: &str| {
        [0xFEFF]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let added = "- More <!-- 2026-03-31 -->\n";
    let cases = [
        ("\u{FEFF}- Café\n".into(), format!("\u{FEFF}- Café\n{added}").into_bytes()),
        (utf16("- Café\n"), utf16(&format!("- Café\n{added}"))),
        (b"- Caf\xE9\n".to_vec(), [b"- Caf\xE9\n", added.as_bytes()].concat()),
    ];
    for (before, after) in cases {
        let store = Store::new();
        store.put("a.md", &before);
        assert_eq!(store.hits("recall cafe"), ["Café"]);
        store.ok("write More -t a");
        assert_eq!(store.files()["a.md"], after);
        store.ok("forget -t a");
        store.ok("undo");
        store.ok("undo");
        assert_eq!(store.files()["a.md"], before);
    }
}

#[test]
fn hand_edits_count_on_the_next_command() {
    let store = Store::new();
    store.ok("write 'Ann likes tea' -t ann");
    assert_eq!(store.hits("recall tea").len(), 1);
    // The same size, at once.
    store.put("ann.md", store.read("ann.md").replace("tea", "gin"));
    assert_eq!(store.hits("recall gin"), ["Ann likes gin"]);
    store.put(".bob.md.swp", "- Swap");
    store.put("bob.md~", "- Backup");
    store.put("bob.tmp", "---\ndescription: About Bob\n---\n- Bob likes jazz");
    fs::rename(store.path("bob.tmp"), store.path("bob.md")).unwrap();
    fs::remove_file(store.path("ann.md")).unwrap();
    assert_eq!(store.texts(""), ["Bob likes jazz"]);
    assert_eq!(each(&store.run("check --json").json()["problems"], "kind"), ["dead-link"]);
    store.append("MEMORY.md", "\nMy own note.\n");
    store.ok("consolidate");
    assert_eq!(
        store.read("MEMORY.md"),
        "# Memory\n\n- [Bob](bob.md) — About Bob\n\nMy own note.\n"
    );
    store.put("bob.md", store.read("bob.md").replace("About", "All about"));
    store.ok("consolidate");
    assert!(store.read("MEMORY.md").contains("— All about Bob\n"));
}

#[test]
fn damaged_front_matter_is_kept_and_located() {
    for (line, is_broken) in [
        ("description: see PR #762", false),
        ("description: rule: read first", true),
        ("tags: [a", true),
    ] {
        let store = Store::new();
        let text = format!("---\n{line}\n---\n- One\n");
        store.put("a.md", &text);
        let warnings = each(&store.json("write Two -t a")["warnings"], "message");
        assert_eq!(
            warnings.iter().any(|warning| warning.starts_with("a.md:2: ")),
            is_broken,
            "{warnings:?}"
        );
        assert!(store.read("a.md").starts_with(&text));
        assert_eq!(store.texts("a"), ["One", "Two"]);
    }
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
