use std::fs::File;
use std::io::Write;
use std::sync::Mutex;
use std::thread;

use rustix::process::Signal;
use serde_json::json;

use super::client::{Reply, Server, token};
use crate::store::{Store, comes_true};

const WRITE: &str = "POST /v1/agents/local/main/write";

#[test]
fn oversized_nested_and_stalled_requests_are_refused_and_hold_up_nobody() {
    let store = Store::new();
    let (owner, server) = (token(&store, "--tenant local"), Server::start(&store, ""));
    let half_a_body = server.head(WRITE, &owner, "Content-Length: 2000000\r\n") + "{";
    let stalled: Vec<_> = (0..100)
        .map(|_| [half_a_body.as_str(), "POST /v1/ag"].map(|text| server.begin(text)))
        .collect();

    // The length alone is enough: none of that body is ever sent.
    assert_eq!(
        Reply::read(server.begin(&server.head(WRITE, &owner, "Content-Length: 9999999999\r\n")))
            .status,
        413
    );
    let chunks = format!("10000\r\n{}\r\n", " ".repeat(0x10000)).repeat(100);
    assert_eq!(
        Reply::read(
            server.begin(&(server.head(WRITE, &owner, "Transfer-Encoding: chunked\r\n") + &chunks))
        )
        .status,
        413
    );
    assert_eq!(
        server.send(WRITE, &owner, &format!("X: {}\r\n", "x".repeat(100_000)), "").status,
        431
    );
    for line in [WRITE, "POST /mcp/local/main"] {
        assert_eq!(server.send(line, &owner, "", &" ".repeat(8 << 20)).status, 413);
        assert!((400..500).contains(&server.send(line, &owner, "", &"[".repeat(1 << 20)).status));
    }
    server.ok("local/main/write", &owner, json!({"text": "Still here."}));

    for [body, head] in stalled {
        assert_eq!([Reply::read(body).status, Reply::read(head).status], [408, 0]);
    }
}

#[test]
fn an_agent_whose_lock_is_held_holds_up_no_other() {
    let store = Store::new();
    store.ok("write First");
    let (owner, server) = (token(&store, "--tenant local"), Server::start(&store, ""));
    let lock = File::open(store.path(".mem/lock")).unwrap();
    lock.lock().unwrap();
    let send = |n: usize| {
        let body = json!({"text": format!("Shelf {n:02}.")}).to_string();
        server.begin(
            &(server.head(WRITE, &owner, &format!("Content-Length: {}\r\n", body.len())) + &body),
        )
    };
    let waiting: Vec<_> = (0..40).map(send).collect();
    server.ok("local/other/write", &owner, json!({"text": "Not held up."}));
    drop(lock);
    assert!(waiting.into_iter().all(|stream| Reply::read(stream).status == 200));
}

#[test]
fn a_stop_finishes_the_request_that_is_under_way() {
    let store = Store::new();
    let (owner, mut server) = (token(&store, "--tenant local"), Server::start(&store, ""));
    let body = r#"{"text": "Last words."}"#;
    let mut begun = server
        .begin(&server.head(WRITE, &owner, &format!("Content-Length: {}\r\n", body.len())))
        .unwrap();
    server.ok("local/main/recall", &owner, json!({}));
    server.signal(Signal::TERM);
    assert!(comes_true(|| server.begin("").is_none()));
    begun.write_all(body.as_bytes()).unwrap();
    assert_eq!(Reply::read(Some(begun)).status, 200);
    assert!(server.exits_cleanly());
    assert_eq!(store.texts(""), ["Last words."]);
}

#[test]
fn thirty_two_clients_lose_no_acknowledged_write_when_the_server_is_killed() {
    let store = Store::new();
    let (owner, acknowledged) = (token(&store, "--tenant local"), Mutex::new(Vec::new()));
    for round in 1..=4 {
        let server = Server::start(&store, "");
        thread::scope(|scope| {
            for client in 0..32 {
                let (server, owner, acknowledged) = (&server, &owner, &acknowledged);
                scope.spawn(move || {
                    for number in 0.. {
                        let text = format!("Shelf r{round}c{client}n{number} holds paper.");
                        match server
                            .post(
                                &format!("local/a{}/write", client % 4),
                                owner,
                                json!({"text": text}),
                            )
                            .status
                        {
                            200 => acknowledged.lock().unwrap().push((client % 4, text)),
                            status => return assert_eq!(status, 0),
                        }
                    }
                });
            }
            let is_busy = comes_true(|| acknowledged.lock().unwrap().len() >= 45 * round);
            server.signal(Signal::KILL);
            assert!(is_busy);
        });
    }
    let stored = [0, 1, 2, 3].map(|agent| store.texts(&format!("-a a{agent}")));
    for (agent, text) in acknowledged.into_inner().unwrap() {
        assert!(stored[agent].contains(&text), "{text}");
    }
    store.ok("check --all");
}
