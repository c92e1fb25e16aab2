use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{Server, token};
use crate::store::{Store, comes_true, each};

fn served(flags: &str) -> (Store, Server, String) {
    let store = Store::new();
    let (owner, server) = (token(&store, "--tenant local"), Server::start(&store, flags));
    (store, server, owner)
}

#[test]
fn an_answer_is_the_commands_json_and_the_files_stay_the_truth() {
    let (store, server, owner) = served("");
    server.ok(
        "local/main/write",
        &owner,
        json!({"text": "Likes tea.", "topic": "drinks", "pin": true, "until": null}),
    );
    server.ok(
        "local/main/log",
        &owner,
        json!({"conversation": "c", "role": "user", "batch": [{"text": "Tea, please."}]}),
    );
    store.ok("write 'Tea is in the top drawer.'");
    store.put("typed.md", "- Dana buys the tea.\n");
    for (command, body, line) in [
        ("recall", json!({"query": "tea", "limit": 2}), "recall tea --limit 2"),
        ("show", json!({"topic": "typed"}), "show typed"),
        ("search", json!({"query": "tea"}), "search tea"),
        (
            "context",
            json!({"text": "Who buys tea?", "conversation": "c"}),
            "context 'Who buys tea?' -c c",
        ),
        ("conversations", json!({}), "conversations"),
        ("history", json!({}), "history"),
        ("purge", json!({"text": "Dana", "dry-run": true}), "purge Dana --dry-run"),
        ("consolidate", json!({"dry_run": true}), "consolidate --dry-run"),
    ] {
        assert_eq!(server.ok(&format!("local/main/{command}"), &owner, body), store.json(line));
    }
    store.settings("mem.yaml", "caps: {fact: 5}\n");
    assert_eq!(
        server.post("local/main/write", &owner, json!({"text": "Too long now."})).status,
        413
    );
}

#[test]
fn the_status_follows_the_exit_code_and_no_log_or_error_holds_text() {
    let (store, mut server, owner) = served("");
    for (command, body, status, kind) in [
        ("write", json!({}), 400, "usage"),
        ("write", json!({"text": ["Zebra"]}), 400, "usage"),
        ("write", json!({"text": "x", "pin": "Zebra"}), 400, "usage"),
        ("write", json!("Zebra"), 400, "usage"),
        ("update", json!({"text": "Zebra"}), 400, "usage"),
        ("forget", json!({"refs": ["a"], "everything": true}), 400, "usage"),
        ("forget", json!({}), 400, "usage"),
        ("purge", json!({"text": "Zebra"}), 400, "usage"),
        ("remove", json!({}), 400, "usage"),
        ("write", json!({"text": "Zebra: the door code is 4821"}), 422, "secret"),
        (
            "write",
            json!({"batch": [{"text": "Zebra"}, {"text": "The door code is 4821"}]}),
            422,
            "secret",
        ),
        ("forget", json!({"refs": ["aaaaaaaa"]}), 409, "not-found"),
        ("write", json!({"text": "Zebra ".repeat(1000)}), 413, "limit"),
    ] {
        let reply = server.post(&format!("local/main/{command}"), &owner, body);
        assert_eq!(
            (reply.status, &reply.json["error"]["kind"]),
            (status, &json!(kind)),
            "{reply:?}"
        );
        assert!(!reply.json.to_string().contains("Zebra"));
    }
    assert!(store.texts("").is_empty());
    assert_eq!(server.send("GET /v1/agents/local/main/recall", &owner, "", "").status, 405);
    assert_eq!(server.send("GET /healthz", "", "", "").status, 200);
    server.ok("local/main/write", &owner, json!({"text": "Zebra", "topic": "zebra"}));
    store.settings("mem.yaml", "caps: [\n");
    assert_eq!(server.post("local/main/recall", &owner, json!({})).status, 500);
    assert_eq!(server.send("GET /healthz", "", "", "").status, 503);

    server.signal(Signal::TERM);
    assert!(server.exits_cleanly());
    let lines: Value =
        server.log().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(each(&lines, "event").len(), 19);
    assert_eq!((&lines[1]["agent"], &lines[1]["command"]), (&json!("local/main"), &json!("write")));
    assert!(!server.log().to_lowercase().contains("zebra") && !server.log().contains(&owner));
}

#[test]
fn the_nightly_run_consolidates_every_agent() {
    let store = Store::new();
    for agent in ["a/one", "b/two"] {
        store.ok(&format!("-a {agent} write --until 2020-01-01 'Closed for works.'"));
    }
    store.settings("a/broken.yaml", "caps: [\n");
    store.set_time("2026-04-01T03:16:59Z");
    let server = Server::start(&store, "--consolidate-at 03:17");
    assert!(comes_true(|| server.log().contains(r#""agents":3,"failed":1"#)), "{}", server.log());
    assert!(store.texts("-a a/one").is_empty() && store.texts("-a b/two").is_empty());
}
