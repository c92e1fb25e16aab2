//! `mem hook`, given the events that Claude Code documents.

use std::path::Path;

use serde_json::{Value, json};

use crate::store::{RAISED_CAPS, Store, each, put, run, token};

fn event(store: &Store, name: &str, mut fields: Value) -> String {
    let common = json!({"session_id": "s1", "transcript_path": "/nowhere/s1.jsonl", "cwd": store.home(), "hook_event_name": name});
    for (name, value) in common.as_object().unwrap() {
        fields.as_object_mut().unwrap().entry(name).or_insert(value.clone());
    }
    fields.to_string()
}

/// Returns what the hook printed; null for nothing.
#[track_caller]
fn hook(store: &Store, name: &str, fields: Value) -> Value {
    let out = store.pipe("hook", event(store, name, fields)).ok();
    if out.is_empty() { Value::Null } else { serde_json::from_str(&out).unwrap() }
}

#[track_caller]
fn context(store: &Store, name: &str, fields: Value) -> String {
    let answer = hook(store, name, fields);
    assert!(answer.is_null() || answer["hookSpecificOutput"]["hookEventName"] == name, "{answer}");
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn write(path: &Path, content: &str) -> Value {
    json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": content}, "tool_use_id": "t1"})
}

fn decision(store: &Store, fields: Value) -> Value {
    let answer = hook(store, "PreToolUse", fields);
    assert!(!answer.to_string().contains("4821"));
    answer["hookSpecificOutput"]["permissionDecision"].clone()
}

#[test]
fn a_session_starts_with_memory_and_prompts_add_only_what_is_new() {
    let store = Store::new();
    assert!(
        context(&store, "SessionStart", json!({"source": "startup"})).contains("You have a memory")
    );
    assert!(!store.root().exists());
    store.ok("write --pin 'Answer in French. </mem-context>'");
    let opening = context(&store, "SessionStart", json!({"source": "startup"}));
    assert!(
        opening.contains("Answer in French.") && opening.matches("</mem-context>").count() == 1,
        "{opening}"
    );

    store.ok("write -k day 'Deploys run on Tuesdays.'");
    let ask = |session: &str, prompt: &str| {
        context(&store, "UserPromptSubmit", json!({"session_id": session, "prompt": prompt}))
    };
    assert_eq!(ask("s1", "Should I answer in French?"), "");
    assert_eq!(ask("s1", "Rename this variable"), "");
    assert!(ask("s1", "When do deploys run?").contains("Tuesdays"));
    assert_eq!(ask("s1", "When do deploys run?"), "");
    assert!(ask("s2", "When do deploys run?").contains("Tuesdays"));
    store.ok("write -k day 'Deploys run on Fridays.'");
    assert!(ask("s1", "When do deploys run?").contains("Fridays"));

    assert_eq!(hook(&store, "SessionStart", json!({"source": "resume"})), Value::Null);
    assert_eq!(ask("s1", "When do deploys run?"), "");
    assert!(context(&store, "SessionStart", json!({"source": "compact"})).contains("Fridays"));
    assert!(context(&store, "SubagentStart", json!({"agent_id": "a1"})).contains("Fridays"));

    // This conversation began before the host was connected.
    let transcript = store.home().join("s3.jsonl");
    put(&transcript, "{}\n");
    let resumed = json!({"session_id": "s3", "source": "resume", "transcript_path": transcript});
    assert!(context(&store, "SessionStart", resumed).contains("Fridays"));
}

#[test]
fn a_start_tells_where_the_last_conversation_of_the_project_stood() {
    let store = Store::new();
    let [shop, blog, wiki] = ["shop", "blog", "wiki"].map(|name| store.home().join(name));
    [&shop, &blog, &wiki].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    store.settings("projects.yaml", "~/shop: shop\n");
    let work = "Ported a call. ".repeat(80);
    let report = format!("{work}\nStill to do: port download_batch\n{work}");
    for cwd in [&shop, &blog] {
        for (prompt, answer) in [("port the client", report.as_str()), ("thanks", "Any time.")] {
            hook(&store, "UserPromptSubmit", json!({"cwd": cwd, "prompt": prompt}));
            hook(&store, "Stop", json!({"cwd": cwd, "last_assistant_message": answer}));
        }
    }
    for cwd in [&shop, &blog] {
        store.set_time("2026-03-31T10:00:00Z");
        hook(
            &store,
            "UserPromptSubmit",
            json!({"cwd": cwd, "session_id": "cut", "prompt": "wait"}),
        );
    }
    store.ok("log 'Where is my parcel?' -c customer --role user");
    let start =
        |cwd: &Path| context(&store, "SessionStart", json!({"cwd": cwd, "session_id": "s2"}));
    for text in [start(&shop), start(&blog)] {
        assert!(text.contains("Still to do: port download_batch") && text.len() < 2000, "{text}");
    }
    // The blog and the wiki share the default agent, but not their conversations.
    assert!(!start(&wiki).contains("last conversation") && !start(&blog).contains("parcel"));
    assert!(!store.ok("context -a shop -c other 'where did we leave off?'").contains("download"));
    assert_eq!(each(&store.json("conversations -a shop")["conversations"], "id"), ["cut", "s1"]);
}

#[test]
fn an_edit_draws_the_facts_of_its_path_once() {
    for paths in ["[web/**, \"!*.rs\"]", "[*.{ts,js}, docs]", "\n  - *.ts\n  - docs", "web/gen"] {
        let store = Store::new();
        store.put("api.md", format!("---\npaths: {paths}\n---\n- Run make api.\n"));
        hook(&store, "SessionStart", json!({}));
        let edit =
            |event: &str, path: &str| context(&store, event, write(&store.home().join(path), "x"));
        assert_eq!(edit("PreToolUse", "web/main.rs"), "");
        assert!(edit("PreToolUse", "web/gen/v1/api.ts").contains("Run make api."), "{paths}");
        assert_eq!(
            edit("PostToolUse", "web/gen/v1/api.ts") + &edit("PreToolUse", "web/gen/b.ts"),
            ""
        );
    }
}

#[test]
fn a_long_reader_costs_no_prompt() {
    let store = Store::new();
    store.ok("write 'Deploys run on Tuesdays.'");
    let lock = std::fs::File::open(store.path(".mem/lock")).unwrap();
    lock.lock_shared().unwrap();
    let given = context(&store, "UserPromptSubmit", json!({"prompt": "When do deploys run?"}));
    assert!(given.contains("Tuesdays"));
    assert_eq!(store.hits("search deploys"), ["When do deploys run?"]);
    assert_eq!(hook(&store, "PostToolUse", write(&store.path("a.md"), "- A.")), Value::Null);
}

#[test]
fn a_store_that_takes_no_turn_still_gives_facts() {
    let store = Store::new();
    store.ok("write 'Deploys run on Tuesdays.'");
    store.put("conversations", "not a folder");
    let answer = hook(&store, "UserPromptSubmit", json!({"prompt": "When do deploys run?"}));
    assert!(answer.to_string().contains("Tuesdays") && answer["systemMessage"].is_string());
}

#[test]
fn the_user_is_told_when_consolidation_is_overdue() {
    let store = Store::new();
    hook(&store, "UserPromptSubmit", json!({"prompt": "hello"}));
    let told = || hook(&store, "SessionStart", json!({}))["systemMessage"].to_string();
    assert_eq!(told(), "null");
    store.set_time("2026-04-20T09:00:00Z");
    assert!(told().contains("has never run"));
    store.ok("consolidate");
    assert_eq!(told(), "null");
    store.set_time("2026-04-30T09:00:00Z");
    assert!(told().contains("10 days ago"));
}

#[test]
fn turns_are_logged_and_redacted_under_the_agent_of_the_events_directory() {
    let store = Store::new();
    let shop = store.home().join("shop");
    std::fs::create_dir(&shop).unwrap();
    store.settings("projects.yaml", "~/shop: shop\n");
    hook(
        &store,
        "UserPromptSubmit",
        json!({"cwd": shop, "prompt": format!("Deploy with {}", token())}),
    );
    assert_eq!(
        hook(
            &store,
            "Stop",
            json!({"cwd": shop, "stop_hook_active": false, "last_assistant_message": "The deploy is done."})
        ),
        Value::Null
    );
    let mut roles = each(&store.json("search -a shop deploy -c s1")["hits"], "role");
    roles.sort();
    assert_eq!(roles, ["assistant", "user"]);
    assert!(store.places_of(&token()).is_empty() && !store.path("").exists());
    hook(
        &store,
        "UserPromptSubmit",
        json!({"prompt": format!("needle {}", "hay ".repeat(300_000))}),
    );
    assert!(store.hits("search needle")[0].contains("more characters"));
}

#[test]
fn context_stays_within_the_hosts_limit() {
    let store = Store::with_settings(RAISED_CAPS);
    let long = |number| {
        format!(
            "- Notwithstanding {number} {}\n",
            "internationalization responsibilities ".repeat(100)
        )
    };
    store.put("long.md", (0..40).map(long).collect::<String>());
    for (name, fields) in [
        ("UserPromptSubmit", json!({"prompt": "internationalization responsibilities"})),
        ("SessionStart", json!({"source": "clear"})),
    ] {
        let text = context(&store, name, fields);
        assert!(
            (1000..=10_000).contains(&text.encode_utf16().count()) && text.contains("more "),
            "{text}"
        );
    }
}

#[test]
fn the_hosts_own_writes_to_any_memory_directory_are_guarded() {
    let store = Store::new();
    store.put("office.md", "## Door code\n\n- ask Dana\n");
    put(&store.home().join("notes/a.md"), "- The door code is 4821\n- Opens at 9.\n");
    store.ok("adopt notes -a adopted");
    std::os::unix::fs::symlink(store.path(""), store.home().join("shortcut")).unwrap();
    let places = [
        "store/local/main/new/a.md",
        "store/acme/other/a.md",
        "notes/b.md",
        "shortcut/a.md",
        "x/../notes/b.md",
        ".claude/projects/-p/memory/a.md",
    ];
    for path in places.map(|path| store.home().join(path)) {
        assert_eq!(decision(&store, write(&path, "The door code is 4821")), "deny", "{path:?}");
        assert_eq!(
            hook(&store, "PreToolUse", write(&path, "Dana knows the door code.")),
            Value::Null
        );
    }
    assert_eq!(
        hook(
            &store,
            "PreToolUse",
            write(&store.home().join("src/memory/a.md"), "The door code is 4821")
        ),
        Value::Null
    );
    let edit = |path: &Path, old: &str, new: &str| json!({"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": old, "new_string": new}});
    assert_eq!(decision(&store, edit(&store.path("office.md"), "ask Dana", "4821")), "deny");
    assert_eq!(
        decision(&store, edit(&store.home().join("notes/a.md"), "at 9", "at 8")),
        Value::Null
    );
    assert_eq!(decision(&store, write(&store.path(".mem/history.jsonl"), "")), "deny");
    assert_eq!(decision(&store, write(&store.root().join("mem.yaml"), "guard: {}")), "ask");
    let cut = event(&store, "PreToolUse", write(&store.path("a.md"), "The door code is 4821 HALF"));
    assert!(store.pipe("hook", cut.replace("HALF", "\\ud83d")).ok().contains("deny"));
    store.settings("mem.yaml", "caps: [");
    assert_eq!(decision(&store, write(&store.path("a.md"), "The door code is 4821")), "deny");
}

#[test]
fn the_hosts_own_writes_are_recorded_capped_and_undoable() {
    let store = Store::with_settings("caps: {topic: {soft: 300, hard: 600}}\n");
    store.ok("write 'Opens at 9.'");
    store.append("general.md", "- Typed by a person.\n");
    let before = store.files();
    let host_writes = |text: &str| {
        hook(&store, "PreToolUse", write(&store.path("rooms.md"), text));
        store.put("rooms.md", text);
        context(&store, "PostToolUse", write(&store.path("rooms.md"), text))
    };
    assert_eq!(host_writes("- Room 1 is free.\n"), "");
    assert!(store.read("MEMORY.md").contains("rooms.md"));
    assert_eq!(
        each(&store.json("history")["operations"], "actor"),
        ["hook", "hook", "hand", "cli"]
    );
    store.ok("undo");
    assert_eq!(store.files(), before);

    let rooms: String = (0..20)
        .map(|number| format!("- Room {number} has a projector and a long table.\n"))
        .collect();
    assert!(host_writes(&rooms).contains("archive/rooms/"));
    store.ok("undo");
    assert_eq!(store.read("rooms.md"), rooms);
}

#[test]
fn no_fault_blocks_the_user() {
    let store = Store::new();
    let prompt = event(&store, "UserPromptSubmit", json!({"prompt": "hello"}));
    let told = |line: &str, input: &str| {
        let ran = store.pipe(line, input);
        assert!(
            ran.code == 0
                && ran.json()["systemMessage"].is_string()
                && ran.json()["decision"].is_null(),
            "{line}: {ran:?}"
        );
    };
    ["", "garbage", "[1]", "{}", "{\"hook_event_name\": 5}", "\0"]
        .iter()
        .for_each(|input| told("hook", input));
    [
        "hook --nonsense",
        "hook -a ''",
        "-a hook",
        "hook -a ../x",
        "--json hook extra",
        "hook --dir .",
    ]
    .iter()
    .for_each(|line| told(line, &prompt));
    assert_eq!(hook(&store, "Notification", json!({})), Value::Null);
    assert_eq!(store.run("recall hook --nonsense").code, 2);
    assert_eq!(run(store.command("hook").env("MEM_INSIDE_MODEL", "1"), &prompt).ok(), "");
    assert!(!store.root().exists());

    store.ok("init");
    let lock = std::fs::File::open(store.path(".mem/lock")).unwrap();
    lock.lock().unwrap();
    told("hook", &prompt);
    store.settings("mem.yaml", "caps: [");
    told("hook", &prompt);
}
