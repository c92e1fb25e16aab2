use serde_json::{Value, json};

use super::client::{Server, token};
use crate::store::{Store, each};

const ANA: &str = "/v1/agents/salon/ana";

/// Each form of each route: its body, whether it changes memory, and whether it is the owner's.
fn routes() -> Vec<(String, Value, bool, bool)> {
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let turn = json!({"text": "Hello", "conversation": "c", "role": "user"});
    let on_agent = [
        ("recall", json!({}), false, false),
        ("show", json!({}), false, false),
        ("status", json!({}), false, false),
        ("context", json!({}), false, false),
        ("conversations", json!({}), false, false),
        ("search", json!({"query": "x"}), false, false),
        ("search", json!({"query": "x", "sources": true}), false, false),
        ("state", json!({"conversation": "c"}), false, false),
        ("list-tools", json!({}), false, false),
        ("consolidate", json!({"brief": true}), false, false),
        ("write", json!({"text": "New."}), true, false),
        ("write", json!({"batch": [{"text": "New."}]}), true, false),
        ("update", json!({"refs": ["general#k"], "text": "New."}), true, false),
        ("pin", json!({"refs": ["general#k"]}), true, false),
        ("unpin", json!({"ref": "general#k"}), true, false),
        ("forget", json!({"refs": ["general#k"]}), true, false),
        ("log", turn.clone(), true, false),
        ("log", json!({"batch": [turn]}), true, false),
        ("state", json!({"conversation": "c", "text": ""}), true, false),
        ("state", json!({"conversation": "c", "refresh": true}), true, false),
        ("run-tool", json!({"name": "write", "input": {"text": "New."}}), true, false),
        ("run-tool", json!({"name": "recall", "input": {}}), false, false),
        ("tool", json!({"input": {"command": "view", "path": "/memories"}}), false, false),
        (
            "tool",
            json!({"input": {"command": "create", "path": "/memories/a.md", "file_text": "- A."}}),
            true,
            false,
        ),
        ("consolidate", json!({"dry_run": true}), false, false),
        ("purge", json!({"text": "Zebra", "dry_run": true}), false, true),
        ("forget", json!({"source": "email"}), true, true),
        ("consolidate", json!({}), true, false),
        ("consolidate", json!({"apply": {"operations": []}}), true, false),
        ("history", json!({}), false, true),
        ("export", json!({}), false, true),
        ("consolidate", json!({"review": true}), false, true),
        ("consolidate", json!({"accept": ["x"]}), true, true),
        ("consolidate", json!({"dismiss": ["x"]}), true, true),
        ("write", json!({"text": "New.", "yes": true}), true, true),
        ("move", json!({"refs": ["x"], "topic": "t"}), true, true),
        ("archive", json!({"topic": "general"}), true, true),
        ("restore", json!({"topic": "general"}), true, true),
        ("forget", json!({"topic": "general"}), true, true),
        ("forget", json!({"everything": true}), true, true),
        ("undo", json!({}), true, true),
        ("purge", json!({"text": "Zebra", "yes": true}), true, true),
        ("remove", json!({"yes": true}), true, true),
    ];
    let others = [
        ("/mcp/salon/ana", call, false, false),
        ("/v1/tenants/salon/agents", json!({}), false, true),
        ("/v1/tenants/salon/purge", json!({"text": "Okapi", "yes": true}), true, true),
        ("/v1/tenants/salon/name", json!({"id": "x"}), false, true),
    ];
    let others = others.map(|(route, body, changes, owns)| (route.to_owned(), body, changes, owns));
    let on_agent =
        on_agent.map(|(name, body, changes, owns)| (format!("{ANA}/{name}"), body, changes, owns));
    others.into_iter().chain(on_agent).collect()
}

#[test]
fn every_route_lets_in_only_the_tokens_that_reach_it() {
    let store = Store::new();
    store.ok("-a salon/ana write -k k Zebra");
    let [own, reader, owner, auditor, neighbour, namesake, stranger, revoked] = [
        "-a salon/ana",
        "-a salon/ana --read-only",
        "--tenant salon",
        "--tenant salon --read-only",
        "-a salon/an",
        "-a salon2/ana",
        "--tenant salon2",
        "--tenant salon --name old",
    ]
    .map(|flags| token(&store, flags));
    let server = Server::start(&store, "");
    server.ok("salon/ana/recall", &revoked, json!({}));
    store.ok("token revoke old");
    server.send("POST /v1/tenants/salon/name", &owner, "", r#"{"id": "x"}"#);

    let document = server.send("GET /openapi.json", "", "", "").json;
    for (path, item) in document["paths"].as_object().unwrap() {
        let path = path.replace("{tenant}", "salon").replace("{agent}", "ana");
        for form in item["post"]["x-forms"].as_array().unwrap() {
            let is_selected =
                |body: &Value| form["selector"].as_str().is_none_or(|it| body.get(it).is_some());
            assert!(
                routes().iter().any(|(route, body, ..)| *route == path && is_selected(body)),
                "{form}"
            );
        }
    }

    let (before, forged) =
        (store.without_caches(), format!("{}x", &owner[..owner.len() - 1]) + "y");
    for (route, body, changes, owns) in routes() {
        let refused = [
            (true, "", "", 401),
            (true, &revoked, "", 401),
            (true, &forged, "", 401),
            (true, "mem_../mem.y_x", "", 401),
            (true, &neighbour, "", 403),
            (true, &namesake, "", 403),
            (true, &stranger, "", 403),
            (true, &owner, "Origin: https://example.org\r\n", 403),
            (true, &owner, "Origin: null\r\n", 403),
            (owns, &own, "", 403),
            (owns || changes, &reader, "", 403),
            (changes, &auditor, "", 403),
        ];
        for (_, token, headers, status) in refused.into_iter().filter(|case| case.0) {
            let reply = server.send(&format!("POST {route}"), token, headers, &body.to_string());
            assert_eq!(reply.status, status, "{route} {body}: {reply:?}");
            assert!(
                reply.json["error"]["hint"].is_string()
                    && !reply.json.to_string().contains("Zebra")
            );
            assert_eq!(reply.head.contains("www-authenticate: Bearer"), status == 401);
        }
    }
    assert_eq!(store.without_caches(), before);

    for (route, body, changes, owns) in routes() {
        let least = [[&reader, &own], [&auditor, &owner]][usize::from(owns)][usize::from(changes)];
        let reply = server.send(&format!("POST {route}"), least, "", &body.to_string());
        let needs_more =
            ["refresh", "accept", "dismiss", "source"].iter().any(|it| body.get(it).is_some())
                || route.ends_with("/move");
        assert_eq!(reply.status == 200, !needs_more, "{route} {body}: {reply:?}");
        assert!(![401, 403].contains(&reply.status));
    }
    // Removing the agent has revoked its tokens.
    assert_eq!(server.post("salon/ana/write", &own, json!({"text": "Back."})).status, 401);
    assert!(!store.root().join("salon/ana").exists());
}

#[test]
fn an_odd_name_leads_to_no_other_place() {
    let store = Store::new();
    store.ok("-a other/bob write Zebra");
    store.ok("-a salon/ana write Tea");
    let (owner, own) = (token(&store, "--tenant salon"), token(&store, "-a salon/ana"));
    let (server, before) = (Server::start(&store, ""), store.without_caches());
    let long = "x".repeat(300);
    let names = [
        ("..", 400),
        ("%2e%2e", 400),
        ("..%2Fother%2Fbob", 400),
        ("ana%2F..%2F..%2Fother%2Fbob", 400),
        (".tokens", 400),
        (".key", 400),
        ("ana%00", 400),
        ("ana%0A", 400),
        ("ana%5C", 400),
        ("%20ana", 400),
        ("ana.yaml", 400),
        ("ANA", 400),
        ("%FF", 400),
        (&long, 400),
        ("%2B14155550134", 422),
    ];
    for (name, status) in names {
        for command in ["recall", "write", "remove"] {
            let body =
                if command == "remove" { json!({"yes": true}) } else { json!({"text": "Zebra"}) };
            let reply = server.post(&format!("salon/{name}/{command}"), &owner, body.clone());
            assert_eq!(reply.status, status, "{name}: {reply:?}");
            assert!(!reply.json.to_string().contains("4155550134"));
            assert!(
                [400, 403]
                    .contains(&server.post(&format!("salon/{name}/{command}"), &own, body).status)
            );
        }
    }
    for route in ["salon%2F..%2Fother/bob/recall", "Salon/ana/recall", "salon/../other/bob/recall"]
    {
        assert!([403, 404].contains(&server.post(route, &owner, json!({})).status), "{route}");
    }
    assert_eq!(store.without_caches(), before);
    assert!(!server.log().contains("4155550134"));
}

#[test]
fn no_request_names_a_path_a_program_or_a_url() {
    let store = Store::new();
    let (owner, plan) = (token(&store, "--tenant salon"), store.home().join("plan.json"));
    std::fs::write(&plan, r#"{"operations": []}"#).unwrap();
    let server = Server::start(&store, "");
    for command in ["import", "sync", "adopt", "run", "edit", "connect", "token", "semantic"] {
        assert_eq!(server.post(&format!("salon/ana/{command}"), &owner, json!({})).status, 404);
    }
    for (command, field) in [
        ("recall", "dir"),
        ("recall", "root"),
        ("recall", "agent"),
        ("export", "output"),
        ("consolidate", "apply"),
        ("consolidate", "all"),
    ] {
        let reply = server.post(&format!("salon/ana/{command}"), &owner, json!({field: plan}));
        assert_eq!(reply.status, 400, "{field}: {reply:?}");
    }
}

#[test]
fn a_token_is_kept_as_a_hash_and_named_in_the_history() {
    let store = Store::new();
    let created = store.json("token create -a salon/ana --name api-key");
    let (secret, id) = (created["token"].as_str().unwrap(), created["id"].as_str().unwrap());
    assert!(store.places_of(secret.rsplit('_').next().unwrap()).is_empty());
    assert!(!store.ok("token list --json").contains(secret));
    assert_eq!(store.run(&format!("-a salon/ana write 'Deploy with {secret}'")).code, 3);

    let server = Server::start(&store, "");
    server.ok("salon/ana/write", secret, json!({"text": "Likes tea."}));
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "write", "arguments": {"text": "Likes jazz."}}});
    server.send("POST /mcp/salon/ana", secret, "", &call.to_string());
    let operations = &store.json("-a salon/ana history")["operations"];
    assert_eq!(each(operations, "actor"), ["mcp", "http"]);
    assert_eq!(each(operations, "caller"), vec![format!("api-key ({id})"); 2]);

    let reader = token(&store, "-a salon/ana --read-only");
    assert_eq!(
        server.send("POST /mcp/salon/ana", &reader, "", &call.to_string()).json["result"]["isError"],
        true
    );
    store.pipe("token revoke -", secret).ok();
    assert_eq!(server.post("salon/ana/recall", secret, json!({})).status, 401);
    store.ok("agents remove --tenant salon --yes");
    assert_eq!(store.ok("token list"), "");
}
