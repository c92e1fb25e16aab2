//! `mem hook`, given events as each host spells them. The real hosts are in `tests/extended`.

use serde_json::{Value, json};

use crate::store::{Store, each, put};

fn answer(store: &Store, line: &str, event: Value) -> Value {
    let out = store.pipe(line, event.to_string()).ok();
    if out.is_empty() { Value::Null } else { serde_json::from_str(&out).unwrap() }
}

fn said(store: &Store) -> Vec<String> {
    store.hits("search --since 2026-01-01")
}

#[test]
fn each_host_is_answered_in_its_own_form() {
    const PROMPT: &str = "When do deploys run?";
    const ANSWER: &str = "On Tuesdays.";
    let claudes = "/hookSpecificOutput/additionalContext";
    let gemini = |name: &str| json!({"hook_event_name": name, "session_id": "s", "prompt": PROMPT, "prompt_response": ANSWER, "timestamp": "t", "transcript_path": "/a/.gemini/b"});
    let cursor = |name: &str| json!({"hook_event_name": name, "conversation_id": "s", "prompt": PROMPT, "text": ANSWER});
    let copilot = [
        json!({"sessionId": "s", "source": "new"}),
        json!({"sessionId": "s", "prompt": PROMPT, "transformedPrompt": PROMPT}),
        json!({"sessionId": "s", "stopReason": "end_turn", "transcriptPath": "events.jsonl"}),
    ];
    for ([start, prompt, end], at_start, at_prompt) in [
        (["SessionStart", "BeforeAgent", "AfterAgent"].map(gemini), claudes, Some(claudes)),
        (
            ["sessionStart", "beforeSubmitPrompt", "afterAgentResponse"].map(cursor),
            "/additional_context",
            None,
        ),
        (copilot, "/additionalContext", Some("/modifiedTransformedPrompt")),
    ] {
        let store = Store::new();
        let line = json!({"type": "assistant.message", "data": {"content": ANSWER}});
        put(&store.home().join("events.jsonl"), format!("{line}\n"));
        store.ok("write 'Prices are in euros.'");
        assert!(
            answer(&store, "hook", start).pointer(at_start).unwrap().to_string().contains("euros")
        );
        store.ok("write 'Deploys run on Tuesdays.'");
        let given = answer(&store, "hook", prompt);
        match at_prompt {
            Some(field) => assert!(given.pointer(field).unwrap().to_string().contains("Tuesdays")),
            None => assert_eq!(given, Value::Null),
        }
        assert_eq!(answer(&store, "hook", end), Value::Null);
        assert_eq!(said(&store), [ANSWER, PROMPT]);
    }
}

#[test]
fn claude_codes_hooks_keep_quiet_in_a_host_that_has_its_own() {
    let store = Store::new();
    let event = json!({"hook_event_name": "beforeSubmitPrompt", "conversation_id": "s", "prompt": "hello", "workspace_roots": [store.home()]});
    store.ok("connect cursor --global");
    for line in ["hook", "hook --global --host cursor"] {
        answer(&store, line, event.clone());
    }
    assert_eq!(said(&store), ["hello"]);
    let hosts = store.json("status")["hosts"].take();
    assert_eq!(each(&hosts, "host"), ["cursor"]);
    let runs =
        hosts[0]["hooks"].as_array().unwrap().iter().map(|hook| hook["last_ran"].is_string());
    assert_eq!(Vec::from_iter(runs), [false, true, false, false]);
}

#[test]
fn only_what_a_person_said_is_logged_and_draws_facts() {
    let store = Store::new();
    store.ok("write 'Deploys run on Tuesdays.'");
    let prompt = |text: &str, more: (&str, &str)| {
        let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text, more.0: more.1});
        answer(&store, "hook", event)
    };
    let asked = "When do deploys run?";
    for tag in ["task-notification", "teammate-message", "system-reminder", "hook_prompt"] {
        assert_eq!(
            prompt(&format!("<{tag} a=\"b\">{asked}</{tag}>"), ("source", "user")),
            Value::Null
        );
    }
    for more in [("source", "system"), ("source", "loop_wakeup"), ("agent_id", "a1")] {
        assert_eq!(prompt(asked, more), Value::Null);
    }
    assert!(said(&store).is_empty());

    prompt(
        "<system-reminder>x</system-reminder>Call <PRIVATE>Okoro <private>at</private> home</private> now",
        ("source", "sdk"),
    );
    prompt("Mind this: <private>Okoro is ill", ("source", "user"));
    assert_eq!(said(&store), ["Mind this: [redacted: private]", "Call [redacted: private] now"]);
    prompt(
        "Is `<private>` a tag? @a.txt\n--- Content from referenced files ---\nOkoro\n--- End of content ---",
        ("source", "user"),
    );
    assert_eq!(said(&store)[0], "Is `<private>` a tag? @a.txt");
    store.fails(3, "write 'Call <private>Okoro</private>.'");
    assert!(store.places_of("Okoro").is_empty());
    store.ok("write 'Log in with ssh -i <private>.'");
}

#[test]
fn an_import_adds_only_the_turns_that_the_hook_missed() {
    let store = Store::new();
    answer(
        &store,
        "hook",
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "yes"}),
    );
    let user = |text: &str, origin: &str| json!({"type": "user", "message": {"content": text}, "origin": {"kind": origin}});
    let queued = |text: &str, mode: &str| json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, "commandMode": mode}});
    let lines = [
        user("yes", "human"),
        user("yes", "human"),
        user("Rebase for me", "peer"),
        queued("and the docs", "prompt"),
        queued("Build done", "task-notification"),
    ];
    let lines = lines.into_iter().enumerate().map(|(second, mut line)| {
        (line["sessionId"], line["timestamp"]) =
            ("s".into(), format!("2026-03-31T09:00:0{}Z", second + 1).into());
        format!("{line}\n")
    });
    put(&store.home().join("s.jsonl"), lines.collect::<String>());
    for _ in 0..2 {
        store.ok("import s.jsonl");
        assert_eq!(said(&store), ["and the docs", "yes", "yes"]);
    }
}
