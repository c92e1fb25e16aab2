//! `mem mcp`, spoken to line by line. The official clients are in `tests/extended`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::store::{Store, each, token, tokens};

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    /// Whether to speak the revision that has no handshake.
    is_stateless: bool,
}

impl Client {
    fn start(store: &Store, line: &str, is_stateless: bool) -> Self {
        let mut server =
            store.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, answers, is_stateless };
        if !is_stateless {
            let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
            assert_eq!(client.ask("initialize", hello)["result"]["protocolVersion"], "2025-06-18");
            client.say(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        }
        client
    }

    pub fn new(store: &Store) -> Self {
        Self::start(store, "mcp --structured", false)
    }

    fn say(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn send(&mut self, id: usize, method: &str, mut params: Value) {
        if self.is_stateless {
            params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        }
        self.say(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
    }

    fn hear(&mut self) -> Value {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(1, method, params);
        std::iter::repeat_with(|| self.hear()).find(|answer| answer["id"] == 1).unwrap()
    }

    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.result(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.result(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn both_generations_write_recall_and_forget() {
    for is_stateless in [false, true] {
        let store = Store::new();
        let mut client = Client::start(&store, "mcp --structured", is_stateless);
        let written = client.call(
            "write",
            json!({"text": "Deploys run on Tuesdays.", "topic": "deploys", "key": "day"}),
        );
        let id = &written["fact"]["id"];
        assert_eq!(
            client.call("recall", json!({"query": "when do deploys run"}))["hits"][0]["id"],
            *id
        );
        assert_eq!(client.call("pin", json!({"ref": "deploys#day"}))["fact"]["pinned"], true);
        assert_eq!(client.call("forget", json!({"refs": [id]}))["removed"][0]["id"], *id);
        assert_eq!(each(&store.json("history")["operations"], "actor"), ["mcp"; 3]);
        store.ok("undo");
        assert_eq!(store.texts("deploys"), ["Deploys run on Tuesdays."]);
        assert_eq!(client.result("recall", json!({}))["resultType"].is_string(), is_stateless);
    }
}

#[test]
fn the_tools_are_few_small_and_truly_annotated() {
    let store = Store::new();
    let tools = Client::new(&store).ask("tools/list", json!({}))["result"]["tools"].take();
    assert!(tools.to_string().len() < 6000, "{}", tools.to_string().len());
    assert_eq!(each(&tools, "name"), ["recall", "write", "forget", "pin", "search", "consolidate"]);
    for tool in tools.as_array().unwrap() {
        let reads = ["recall", "search"].contains(&tool["name"].as_str().unwrap());
        assert_eq!(tool["annotations"]["readOnlyHint"], reads);
        let removes = ["forget", "consolidate"].contains(&tool["name"].as_str().unwrap());
        assert_eq!(tool["annotations"]["destructiveHint"], removes);
        assert_eq!(tool["annotations"]["openWorldHint"], false);
        assert!(
            ["agent", "path", "root"]
                .iter()
                .all(|name| tool["inputSchema"]["properties"][name].is_null())
        );
    }
    assert!(!store.root().exists());
}

#[test]
fn refusals_say_what_to_do_and_hold_no_secret() {
    let store = Store::new();
    let mut client = Client::new(&store);
    let refused = client.refusal("write", json!({"text": "The door code is 4821"}));
    assert!(refused.contains("store who knows it") && !refused.contains("4821"), "{refused}");
    assert!(
        client
            .refusal("write", json!({"text": "x", "agent": "other"}))
            .contains("no argument `agent`")
    );
    assert!(client.refusal("write", json!({})).contains("`text` is missing"));
    assert!(
        client
            .refusal("write", json!({"text": "x", "topic": "../other/x"}))
            .contains("cannot name")
    );
    assert!(client.refusal("forget", json!({"refs": []})).contains("one or more"));
    for arguments in [
        json!({"text": [token()]}),
        json!({"text": "x", token(): 1}),
        json!({"text": "x", "replace": token()}),
        json!({"text": "x", "until": token()}),
    ] {
        assert!(!client.result("write", arguments).to_string().contains(&token()));
    }
    assert_eq!(client.ask("tools/call", json!({"name": "purge"}))["error"]["code"], -32602);
    client.say(r#"{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "recall", "arguments": {"query": "\ud83d"}}}"#);
    assert_eq!(client.hear()["id"], 7);
    client.say("not JSON");
    assert_eq!(client.call("recall", json!({"query": "door"}))["hits"], json!([]));
    assert!(!store.root().exists());
}

#[test]
fn writes_that_are_sent_at_once_all_land_before_it_exits() {
    let store = Store::new();
    let mut client = Client::new(&store);
    for id in 0..25 {
        client.send(
            id,
            "tools/call",
            json!({"name": "write", "arguments": {"text": format!("Shelf {id} holds paper.")}}),
        );
    }
    drop(client.server.stdin.take());
    assert!((0..25).all(|_| client.hear()["result"]["isError"] == false));
    assert_eq!(store.texts("").len(), 25);
}

#[test]
fn hand_edits_of_files_and_settings_count_in_the_next_call() {
    let store = Store::new();
    let mut client = Client::new(&store);
    client.call("write", json!({"text": "Invoices go out on the 5th."}));
    store.append("general.md", "- Dana signs the contracts.\n");
    assert_eq!(
        client.call("recall", json!({"query": "who signs"}))["hits"][0]["text"],
        "Dana signs the contracts."
    );
    store.settings("mem.yaml", "caps: {topic: {soft: 300, hard: 600}}\n");
    let write = |number| {
        client.call(
            "write",
            json!({"text": format!("Room {number} has a projector and a long table.")}),
        )
    };
    assert!((0..12).map(write).any(|written| written["archived"] != json!([])));
    store.settings("mem.yaml", "caps: {topic: {soft: 10, hard: 600}}\n");
    let text =
        client.result("write", json!({"text": "One more."}))["content"][0]["text"].to_string();
    assert!(text.starts_with("\"Memory is over its soft cap"), "{text}");
}

#[test]
fn resources_are_the_index_and_the_topics_redacted() {
    let store = Store::new();
    store.ok("write -t 'clients/café nord' 'Pays late.'");
    store.ok("write -a other 'Hidden.'");
    store.put("office.md", "- The door code is 4821\n");
    let mut client = Client::new(&store);
    let uris = each(&client.ask("resources/list", json!({}))["result"]["resources"], "uri");
    assert_eq!(
        uris,
        ["mem://index", "mem://topics/clients/caf%C3%A9%20nord", "mem://topics/office"]
    );
    let mut read = |uri: &str| client.ask("resources/read", json!({"uri": uri}));
    assert!(
        read(&uris[1])["result"]["contents"][0]["text"].as_str().unwrap().contains("Pays late.")
    );
    assert_eq!(
        read(&uris[2])["result"]["contents"][0]["text"],
        "- The door code is [redacted: access-code]\n"
    );
    for uri in
        ["mem://topics/../other/general", "mem://topics/.mem/base/office", "file:///etc/passwd"]
    {
        assert_eq!(read(uri)["error"]["code"], -32002);
    }
}

#[test]
fn consolidation_is_a_brief_then_a_plan() {
    let store = Store::new();
    store.ok("write --on 2026-01-05 'Ann works at Acme.'");
    store.ok("write 'Ann works at Globex.'");
    let (old, new) = (store.id_of("Acme"), store.id_of("Globex"));
    let mut client = Client::new(&store);
    assert!(client.ask("prompts/get", json!({"name": "consolidate"})).to_string().contains(&old));
    assert!(
        client.call("consolidate", json!({}))["brief"]
            .as_str()
            .unwrap()
            .contains("argument `plan`")
    );
    let plan = json!({"plan": {"operations": [{"op": "supersede", "id": old, "by": new, "reason": "moved"}]}});
    assert_eq!(client.call("consolidate", plan.clone())["applied"][0]["op"], "supersede");
    assert!(client.refusal("consolidate", plan).starts_with("rejected operation 1"));
    assert_eq!(store.texts(""), ["Ann works at Globex."]);
}

#[test]
fn read_only_offers_and_does_no_change() {
    let store = Store::new();
    store.ok("log 'The parcel is late.' -c chat --role user");
    let before = store.files();
    for line in ["mcp --read-only", "mcp --json --dir store/local/main"] {
        let mut client = Client::start(&store, &format!("{line} --structured"), false);
        assert_eq!(
            each(&client.ask("tools/list", json!({}))["result"]["tools"], "name"),
            ["recall", "search"]
        );
        assert!(client.refusal("write", json!({"text": "x"})).contains("read-only"));
        assert_eq!(
            client.call("search", json!({"query": "parcel"}))["hits"][0]["text"],
            "The parcel is late."
        );
    }
    assert_eq!(store.files(), before);
    assert_eq!(store.ok("mcp"), "");
}

#[test]
fn a_model_cannot_destroy_a_suspect_value() {
    let store = Store::new();
    store.put("notes.md", "- **door**: The door code is 4821\n");
    let mut client = Client::new(&store);
    for (tool, arguments) in [
        ("forget", json!({"refs": ["notes#door"]})),
        ("write", json!({"topic": "notes", "key": "door", "text": "Ring"})),
    ] {
        let refusal = client.refusal(tool, arguments);
        assert!(refusal.contains("only the owner") && !refusal.contains("4821"), "{refusal}");
    }
    assert!(store.read("notes.md").contains("4821"));
}

#[test]
fn a_store_that_has_gone_is_an_error_and_is_not_made_anew() {
    for place in ["", "local/main"] {
        let store = Store::new();
        store.ok("write One");
        let (mut client, path) = (Client::new(&store), store.root().join(place));
        std::fs::rename(&path, store.home().join("away")).unwrap();
        assert!(client.refusal("recall", json!({"query": "one"})).contains("is gone"));
        assert!(client.refusal("write", json!({"text": "Two"})).contains("is gone"));
        assert!(!path.exists());
        std::fs::rename(store.home().join("away"), &path).unwrap();
        assert_eq!(client.call("write", json!({"text": "Two"}))["action"], "added");
    }
}

#[test]
fn by_default_a_result_is_text_that_keeps_to_the_budget_with_its_warnings() {
    let store = Store::new();
    let lines = (0..80).map(|number| format!("- Supplier {number} sends invoices by post.\n"));
    store.put("suppliers.md", format!("---\na: [\n---\n{}", lines.collect::<String>()));
    let mut client = Client::start(&store, "mcp", false);
    assert!(!client.ask("tools/list", json!({})).to_string().contains("outputSchema"));
    let result = client.result("recall", json!({"query": "invoices", "limit": 80, "budget": 300}));
    let text = result["content"][0]["text"].as_str().unwrap();
    assert!(text.contains("not valid YAML") && (200..=300).contains(&tokens(text)), "{text}");
    for result in [&result, &client.result("write", json!({})), &client.result("search", json!({}))]
    {
        assert!(result["structuredContent"].is_null(), "{result}");
    }
}
