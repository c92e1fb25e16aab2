//! The files are the truth, and the bytes that a change does not address stay.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn an_update_changes_only_that_facts_bytes() {
    let text = "---\r\ntags: [a]  # mine\r\n---\r\nTitle\r\n=====\r\n\r\nSome prose.\r\n\r\n\r\n\
                | a | b |\r\n|---|---|\r\n| 1 | 2 |\r\n\r\n\
                *   **plan:** Basic <!-- 2026-01-01 by=ana -->\r\n*   Other\r\n\r\n\
                ```sh\r\n- not a fact\r\n```";
    let store = TestStore::with_topic("a", text);
    let path = store.path().join("a.md");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    store.add(fact("Premium").topic("a").key("plan"));
    let expected = text.replace("Basic <!-- 2026-01-01", "Premium <!-- 2026-03-31");
    assert_eq!(store.read("a.md"), expected);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_forget_removes_only_that_facts_line() {
    let store = TestStore::with_topic("a", "Title\r\n===\r\n\r\n*  One\r\n*  Two  \r\n*  Three");
    store.forget(&[store.id_of("One")]).unwrap();
    assert_eq!(store.read("a.md"), "Title\r\n===\r\n\r\n*  Two  \r\n*  Three");
}

#[test]
fn a_file_keeps_its_encoding() {
    let utf16 = |text: &str| -> Vec<u8> {
        [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
    };
    let added = "- More <!-- 2026-03-31 -->\n";
    for (before, after) in [
        ("\u{FEFF}- Café\n".into(), format!("\u{FEFF}- Café\n{added}").into_bytes()),
        (utf16("- Café\n"), utf16(&format!("- Café\n{added}"))),
        (b"- Caf\xE9\n".to_vec(), [b"- Caf\xE9\n", added.as_bytes()].concat()),
    ] {
        let store = TestStore::with_topic("a", &before);
        assert_eq!(store.hits("cafe"), ["Café"]);
        store.add(fact("More").topic("a"));
        assert_eq!(store.files()["a.md"], after);
        store.forget_topic("a").unwrap();
        store.undo(None).unwrap();
        store.undo(None).unwrap();
        assert_eq!(store.files()["a.md"], before);
    }
}

#[test]
fn a_hand_edit_counts_at_once_even_if_the_size_stays() {
    let store = TestStore::new();
    store.add(fact("Ann likes tea").topic("ann"));
    assert_eq!(store.hits("tea").len(), 1);
    store.put("ann.md", store.read("ann.md").replace("tea", "gin"));
    assert_eq!(store.hits("gin"), ["Ann likes gin"]);
}

#[test]
fn an_editors_swap_and_backup_files_are_not_topics() {
    let store = TestStore::with_topic("bob", "- Bob likes jazz");
    for name in [".bob.md.swp", "bob.md~", "bob.tmp"] {
        store.put(name, "- Draft");
    }
    assert_eq!(store.texts(), ["Bob likes jazz"]);
}

#[test]
fn damaged_front_matter_is_kept_and_located() {
    for (line, is_damaged) in [
        ("description: see PR #762", false),
        ("description: rule: read first", true),
        ("tags: [a", true),
    ] {
        let text = format!("---\n{line}\n---\n- One\n");
        let store = TestStore::with_topic("a", &text);
        let warnings = store.add(fact("Two").topic("a")).warnings;
        let is_located = warnings.iter().any(|warning| warning.message.starts_with("a.md:2: "));
        assert_eq!(is_located, is_damaged, "{warnings:?}");
        assert!(store.read("a.md").starts_with(&text));
        assert_eq!(store.texts(), ["One", "Two"]);
    }
}
