//! Nothing reaches a git repository, another user or a reader that should not have it.

use serde_json::json;

use crate::store::{Store, each, put, run};
use crate::sync::remote::git;

#[test]
fn git_stages_only_the_topics_the_index_and_the_archive_of_an_adopted_folder() {
    let store = Store::new();
    let project = store.home().join("project");
    put(&project.join("memory/notes.md"), "- One\n");
    put(&project.join("memory/conversations/mum.md"), "Her letters.\n");
    run(git(&project).arg("init"), "").ok();
    let staged = || {
        run(git(&project).args(["add", "-A"]), "").ok();
        run(git(&project).arg("ls-files"), "").ok().replace("memory/", "")
    };
    store.ok("adopt project/memory");
    store.ok("recall one");
    assert_eq!(staged(), "conversations/mum.md\nnotes.md\n");
    for line in ["log Prompt -c c --role user", "state Busy -c c", "archive notes", "search prompt"]
    {
        store.ok(line);
    }
    let archive = "archive/notes/2026-03-31T090000Z.md";
    assert_eq!(staged(), format!("MEMORY.md\n{archive}\nconversations/mum.md\nnotes.md\n"));
}

#[test]
fn an_agents_deny_list_adds_to_the_stores() {
    let store = Store::with_settings("guard: {deny: ['CUST-[0-9]+']}");
    for own in ["['CASE-[0-9]+']", "[]"] {
        store.settings("local/main.yaml", &format!("guard: {{deny: {own}}}"));
        store.fails(3, "write 'See CUST-12'");
        assert_eq!(store.run("write 'See CASE-12'").code == 3, own != "[]");
    }
}

#[test]
fn mem0s_javascript_fields_are_read_and_its_users_are_not_pooled() {
    let memory = |user: &str| {
        json!({"memory": format!("{user} likes tea"), "userId": user,
               "createdAt": "2026-01-05T10:00:00Z", "expirationDate": "2026-09-01"})
    };
    let store = Store::new();
    put(&store.home().join("all.json"), json!([memory("ana"), memory("ben")]).to_string());
    let error = store.fails(2, "import all.json");
    assert!(error.contains("(ana, ben)") && error.contains("--user"), "{error}");
    store.ok("import all.json --user ben");
    let facts = store.json("show")["facts"].clone();
    let fields = ["text", "date", "until"].map(|name| each(&facts, name).concat());
    assert_eq!(fields, ["ben likes tea", "2026-01-05", "2026-09-01"]);
    assert!(store.fails(2, "import all.json --user ana").contains("has `users/ben`"));
    store.ok("import all.json --user ben");
}

#[test]
fn an_undo_does_not_take_away_the_words_that_mark_a_secret() {
    let store = Store::new();
    store.put("notes.md", "# Notes\n\n- pineapple77\n");
    store.ok("init");
    store.put("notes.md", "# Notes\n\n## Wi-Fi password\n\n- pineapple77\n\n## Other\n");
    store.ok("write -t other One");
    let edit = each(&store.json("history")["operations"], "id").remove(1);
    store.run(&format!("undo {edit}"));
    assert!(!store.ok("show").contains("pineapple77"));
}

#[test]
fn a_cap_does_not_part_a_secret_from_the_entry_that_marks_it() {
    for before in 0..12 {
        let store = Store::with_settings("caps: {topic: {soft: 400, hard: 500}}");
        let entry = |number| format!("Entry number {number} says something that is long enough.");
        let mut entries: Vec<String> = (0..12).map(entry).collect();
        entries.splice(before..before, ["Wi-Fi password:".to_owned(), "pineapple77".to_owned()]);
        store.put("USER.md", entries.join("\n§\n"));
        assert!(store.ok("consolidate").contains("hard cap"));
        assert!(!store.ok("export").contains("pineapple77"), "{before}");
        assert_eq!(store.places_of("pineapple77").len(), 1);
    }
}
