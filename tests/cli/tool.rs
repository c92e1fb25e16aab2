//! `mem tool`, the back end for Anthropic's memory tool.

use serde_json::{Value, json};

use crate::store::{Ran, Store, each, token};

fn tool(store: &Store, input: Value) -> Ran {
    store.pipe("tool", input.to_string())
}

#[track_caller]
fn says(store: &Store, input: Value) -> String {
    tool(store, input).ok().trim_end_matches('\n').to_owned()
}

/// Runs a command that must fail and change nothing.
#[track_caller]
fn refuses(store: &Store, input: Value) -> String {
    let before = store.files();
    let ran = tool(store, input);
    assert!(ran.code != 0 && store.files() == before, "{ran:?}");
    ran.out.trim_end().to_owned()
}

fn create(path: &str, text: &str) -> Value {
    json!({"command": "create", "path": path, "file_text": text})
}

fn view(path: &str) -> Value {
    json!({"command": "view", "path": path})
}

fn replace(path: &str, old: &str, new: &str) -> Value {
    json!({"command": "str_replace", "path": path, "old_str": old, "new_str": new})
}

fn insert(path: &str, line: i64, text: &str) -> Value {
    json!({"command": "insert", "path": path, "insert_line": line, "insert_text": text})
}

fn delete(path: &str) -> Value {
    json!({"command": "delete", "path": path})
}

fn rename(old: &str, new: &str) -> Value {
    json!({"command": "rename", "old_path": old, "new_path": new})
}

const LISTING: &str = "Here're the files and directories up to 2 levels deep in /memories, excluding hidden items and node_modules:";

#[test]
fn all_six_commands_answer_in_the_documented_words_and_can_be_undone() {
    let (store, path) = (Store::new(), "/memories/team/notes.md");
    assert_eq!(says(&store, view("/memories")), format!("{LISTING}\n0B\t/memories"));
    assert!(!store.root().exists());
    assert_eq!(
        says(&store, create(path, "- one\n- two\n")),
        format!("File created successfully at: {path}")
    );
    assert_eq!(
        says(&store, insert(path, 2, "- three")),
        format!("The file {path} has been edited.")
    );
    assert!(
        says(&store, replace(path, "two", "2")).starts_with("The memory file has been edited.")
    );
    assert_eq!(
        says(&store, view(path)),
        format!(
            "Here's the content of {path} with line numbers:\n     1\t- one\n     2\t- 2\n     3\t- three"
        )
    );
    assert!(
        says(&store, json!({"command": "view", "path": path, "view_range": [3, -1]}))
            .ends_with("numbers:\n     3\t- three")
    );
    assert!(
        says(&store, view("/memories"))
            .ends_with("\n18B\t/memories/team\n18B\t/memories/team/notes.md")
    );
    assert_eq!(
        says(&store, rename("/memories/team", "/memories/crew")),
        "Successfully renamed /memories/team to /memories/crew"
    );
    assert_eq!(store.texts("crew/notes"), ["one", "2", "three"]);
    assert_eq!(says(&store, delete("/memories/crew/")), "Successfully deleted /memories/crew/");
    assert_eq!(each(&store.json("history")["operations"], "actor"), ["tool"; 5]);
    (0..4).for_each(|_| drop(store.ok("undo")));
    assert_eq!(store.read("team/notes.md"), "- one\n- two\n");
}

#[test]
fn errors_have_the_documented_words() {
    let (store, a, gone) = (Store::new(), "/memories/a.md", "/memories/gone.md");
    says(&store, create(a, "x\n\ny\n\nx\n"));
    says(&store, create("/memories/dir/b.md", "b"));
    let missing = format!("The path {gone} does not exist");
    for (input, sentence) in [
        (view(gone), format!("{missing}. Please provide a valid path.")),
        (replace(gone, "a", "b"), format!("Error: {missing}. Please provide a valid path.")),
        (insert(gone, 0, "a"), format!("Error: {missing}")),
        (insert("/memories/dir", 0, "a"), "Error: The path /memories/dir does not exist".to_owned()),
        (delete(gone), format!("Error: {missing}")),
        (rename(gone, a), format!("Error: {missing}")),
        (create(a, "z"), format!("Error: File {a} already exists")),
        (create("/memories/A.md", "z"), "Error: File /memories/A.md already exists".to_owned()),
        (rename("/memories/dir/b.md", a), format!("Error: The destination {a} already exists")),
        (replace(a, "z", ""), format!("No replacement was performed, old_str `z` did not appear verbatim in {a}.")),
        (replace(a, "x", ""), "No replacement was performed. Multiple occurrences of old_str `x` in lines: 1, 5. Please ensure it is unique".to_owned()),
        (insert(a, -1, "z"), "Error: Invalid `insert_line` parameter: -1. It should be within the range of lines of the file: [0, 5]".to_owned()),
    ] {
        assert_eq!(refuses(&store, input), sentence);
    }
    let ran = store.pipe("tool --json", view(gone).to_string());
    assert_eq!((ran.code, &ran.json()["is_error"]), (4, &json!(true)));
    assert_eq!(store.pipe("tool --json", view(a).to_string()).json()["is_error"], false);
    for garbage in ["", "[]", "{\"command\": \"view\"}", "{\"command\": \"format\"}", "\0"] {
        let ran = store.pipe("tool", garbage);
        assert!(ran.code == 2 && ran.out.starts_with("Error: "), "{ran:?}");
    }
}

#[test]
fn no_path_leads_out_or_changes_what_mem_keeps() {
    let store = Store::new();
    store.ok("write -a other 'Theirs.'");
    store.ok("write -t old 'Archived.'");
    store.ok("archive old");
    store.ok("state 'Waiting.' -c chat");
    std::os::unix::fs::symlink("../other", store.path("link")).unwrap();
    for path in [
        "/etc/passwd",
        "/memoriesX/a.md",
        "/memories/../other/general.md",
        "/memories/..\\other",
        "/memories/%2e%2e/other",
        "/memories/.mem/history.jsonl",
        "/memories/link/general.md",
    ] {
        for input in [view(path), create(path, "x"), delete(path), rename("/memories/old.md", path)]
        {
            assert!(!refuses(&store, input).contains("Theirs"));
        }
    }
    let archive = "/memories/archive/old/2026-03-31T090000Z.md";
    for (path, text) in
        [(archive, "Archived."), ("/memories/conversations/chat/state.md", "Waiting.")]
    {
        assert!(says(&store, view(path)).contains(text));
        for input in [
            replace(path, text, "x"),
            insert(path, 0, "x"),
            delete(path),
            rename(path, "/memories/x.md"),
            rename("/memories/old.md", path),
        ] {
            assert!(refuses(&store, input).contains("not changed"));
        }
    }
    for input in [
        delete("/memories"),
        delete("/memories/./"),
        rename("/memories", "/memories/x"),
        delete("/memories/archive"),
        create("/memories/Archive/x.md", "x"),
    ] {
        refuses(&store, input);
    }
}

#[test]
fn a_secret_is_refused_and_one_typed_by_hand_is_neither_shown_guessed_nor_lost() {
    let (store, path) = (Store::new(), "/memories/office.md");
    assert_eq!(tool(&store, create(path, "# Office\n\nThe door code is 4821\n")).code, 3);
    store.put("office.md", "- Opens at 9.\n- The door code is 4821\n");
    for input in [
        insert(path, 0, &format!("- {}", token())),
        replace(path, &token(), "x"),
        create(&format!("/memories/{}.md", token()), "x"),
        view(&format!("/memories/{}", token())),
    ] {
        assert!(!refuses(&store, input).contains(&token()));
    }
    assert!(refuses(&store, replace(path, "48", "x")).contains("did not appear"));
    assert!(says(&store, replace(path, "at 9", "at 8")).ends_with("[redacted: access-code]"));
    assert_eq!(store.read("office.md"), "- Opens at 8.\n- The door code is 4821\n");
    assert_eq!(store.places_of("4821"), ["local/main/office.md"]);
}

#[test]
fn caps_hold_and_are_told() {
    let store = Store::with_settings("caps: {topic: {soft: 300, hard: 600}, fact: 200}\n");
    assert_eq!(tool(&store, create("/memories/a.md", &"word ".repeat(50))).code, 5);
    let rooms: String = (0..20)
        .map(|number| format!("- Room {number} has a projector and a long table.\n"))
        .collect();
    assert!(
        says(&store, create("/memories/rooms.md", &rooms))
            .contains("moved to /memories/archive/rooms/")
    );
    assert!(store.texts("rooms").last().unwrap().starts_with("Room 19"));
    assert_eq!(store.hits("recall -n 50 --archived projector").len(), 20);
    store.ok("undo");
    assert!(store.files().keys().all(|path| !path.contains("rooms")));
    assert!(says(&store, create("/memories/some.md", &rooms[..400])).contains("over its soft cap"));
}

#[test]
fn files_keep_the_name_the_model_gave_and_the_form_a_person_saved() {
    let store = Store::new();
    says(&store, create("/memories/progress.txt", "The parser is done."));
    assert!(says(&store, view("/memories")).ends_with("\t/memories/progress.txt"));
    assert_eq!(store.hits("recall parser"), ["The parser is done."]);
    store.put("Menu.MD", b"- caf\xe9\r\n- tea\r\n- milk\r\n");
    says(&store, replace("/memories/Menu.MD", "tea\n- milk", "th\u{e9}\n- lait"));
    assert_eq!(store.files()["Menu.MD"], b"- caf\xe9\r\n- th\xe9\r\n- lait\r\n");
}

#[test]
fn a_long_file_is_cut_at_a_line_and_says_how_to_go_on() {
    let store = Store::new();
    store.put(
        "long.md",
        (1..=2000).map(|number| format!("- Line number {number}.\n")).collect::<String>(),
    );
    let shown = says(&store, view("/memories/long.md"));
    let last = shown.lines().count() - 2;
    assert!(shown.len() <= 16_000);
    assert!(shown.ends_with(&format!(
        "number {last}.\n(Truncated: view_range [{}, 2000] shows the rest.)",
        last + 1
    )));
}

#[test]
fn a_slip_in_a_parameter_is_named_or_understood() {
    let (store, path) = (Store::new(), "/memories/a.md");
    store
        .pipe(
            "tool",
            r#"{"command": "create", "path": "/memories/a.md", "file_text": "- Tea \ud83d\n"}"#,
        )
        .ok();
    let slip =
        json!({"command": "str_replace", "path": path, "old_str": "Tea", "new_string": "Coffee"});
    assert!(refuses(&store, slip).contains("no argument `new_string`"));
    assert!(
        refuses(&store, json!({"command": "view", "path": path, "view_range": 1}))
            .contains("`view_range`")
    );
    says(
        &store,
        json!({"command": "insert", "path": path, "insert_line": "1", "insert_text": "- Milk", "old_str": null}),
    );
    says(&store, rename(path, "/memories/drinks/"));
    assert_eq!(store.texts("drinks/a"), ["Tea \u{fffd}", "Milk"]);
}

#[test]
fn the_index_follows_an_edited_description() {
    let store = Store::new();
    says(&store, create("/memories/a.md", "---\ndescription: Tea\n---\n- One.\n"));
    says(&store, replace("/memories/a.md", "Tea", "Coffee"));
    assert!(store.read("MEMORY.md").ends_with("(a.md) — Coffee\n"));
}
