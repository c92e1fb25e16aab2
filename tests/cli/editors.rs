//! People edit while agents write: with `mem edit`, or with any editor.

use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use crate::store::{Ran, Store, each, run};

/// Runs `mem edit` with a shell script as the editor.
fn edit(store: &Store, topic: &str, script: &str) -> Ran {
    let editor = format!("f() {{ {script}; }}; f");
    run(
        store.command(&format!("edit {topic}")).env("EDITOR", editor).env("TMPDIR", store.home()),
        "",
    )
}

#[test]
fn an_edit_is_one_operation_and_keeps_what_an_agent_wrote_meanwhile() {
    let store = Store::new();
    store.put("Café menu.MD", b"* th\xe9\r\n* The door code is 4821\r\n");
    let script =
        r#"! grep -q 4821 "$1" && printf '* milk\r\n' >> "$1" && mem write -t 'café menu' juice"#;
    assert!(edit(&store, "'café menu'", script).err.contains("both changes are kept"));
    let bytes = &store.files()["Café menu.MD"];
    assert!(
        bytes.starts_with(b"* th\xe9\r\n* The door code is 4821\r\n"),
        "{}",
        bytes.escape_ascii()
    );
    assert_eq!(store.texts("").len(), 4);
    store.ok("undo");
    assert_eq!(store.texts("").last().unwrap(), "juice");
    assert_eq!(store.texts("").len(), 3);
}

#[test]
fn an_edit_that_is_refused_or_given_up_changes_nothing_and_keeps_the_draft() {
    let store = Store::new();
    assert_eq!(edit(&store, "new", "true").ok(), "nothing changed\n");
    assert_eq!(edit(&store, "new", r#"echo x >> "$1"; false"#).code, 1);
    assert_eq!(store.run("edit new").code, 2);
    let ran =
        edit(&store, "new", r#"printf -- '- Opens at 9.\n\n## Door code\n\n- 4821\n' >> "$1""#);
    assert!(ran.code == 3 && ran.err.contains("line 7"), "{ran:?}");
    let draft = fs::read_to_string(ran.err.trim().rsplit_once("kept in ").unwrap().1).unwrap();
    assert!(draft.contains("Opens at 9.") && !draft.contains("4821"));
    assert_eq!(fs::read_dir(store.home()).unwrap().count(), 1);
    edit(&store, "", r#"echo '- Opens at 9.' >> "$1""#).ok();
    assert_eq!(store.texts("general"), ["Opens at 9."]);
}

#[test]
fn a_stale_buffer_is_reported_and_its_undo_brings_the_facts_back() {
    let store = Store::new();
    store.ok("write -k day 'Deploys run on Tuesdays.'");
    let stale = store.read("general.md");
    store.ok("write -k day 'Deploys run on Fridays.'");
    store.ok("write 'Dana signs.'");
    store.put("general.md", stale + "- Typed by hand.\n");
    let warning = store.run("write -t other 'Later.'").err;
    assert!(warning.contains("general.md was saved without 2 facts"), "{warning}");
    store.ok(warning.split('`').nth(1).unwrap().strip_prefix("mem ").unwrap());
    assert_eq!(store.texts("general"), ["Deploys run on Fridays.", "Dana signs."]);

    store.put("other.md", store.read("other.md").replace("Later", "Much later"));
    assert_eq!(store.run("write 'A correction is no loss.'").err, "");

    let corrected = store.read("general.md").replace("Dana", "Ann");
    store.ok("write 'No nuts.'");
    store.put("general.md", corrected);
    assert!(store.run("check").err.contains("saved without 1 fact"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_is_not_replaced_under_an_editor_that_is_still_writing_it() {
    for truncates in [true, false] {
        let store = Store::new();
        store.ok("write 'First.'");
        let old = store.read("general.md");
        let mut file = File::options()
            .write(true)
            .truncate(truncates)
            .append(!truncates)
            .open(store.path("general.md"))
            .unwrap();
        store.ok("write -t other 'Elsewhere.'");
        let mut writer =
            store.command("write Agent.").stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(300));
        assert!(writer.try_wait().unwrap().is_none());
        writeln!(file, "{}- Person.", if truncates { &old } else { "" }).unwrap();
        drop(file);
        assert!(writer.wait().unwrap().success());
        assert_eq!(store.texts("general"), ["First.", "Person.", "Agent."]);
        assert_eq!(
            each(&store.json("history")["operations"], "kind"),
            ["write", "hand-edit", "write", "write"]
        );
    }
}

#[test]
fn a_link_may_be_typed_before_its_file_is_written() {
    let store = Store::new();
    store.ok("write One.");
    edit(&store, "MEMORY", r#"echo '- [Plans](plans.md) — ship in Q3' >> "$1""#).ok();
    store.ok("write -t plans Two.");
    assert!(store.read("MEMORY.md").ends_with("- [Plans](plans.md) — ship in Q3\n"));
}
