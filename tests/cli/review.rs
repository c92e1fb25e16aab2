//! A model's changes that wait for the owner.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::store::{Store, each, token};

const RULE: &str = "Refunds need approval.";

fn with_rule() -> Store {
    let store = Store::new();
    store.ok(&format!("write -t rules -k refunds --pin --source owner '{RULE}'"));
    store
}

fn waiting(store: &Store) -> Value {
    store.json("consolidate --review")["proposals"].take()
}

fn answer(store: &Store, how: &str) {
    store.ok(&format!("consolidate --{how} {}", each(&waiting(store), "id")[0]));
}

#[test]
fn no_tool_changes_a_fact_that_a_person_pinned() {
    let store = with_rule();
    let (mut client, before) = (Client::new(&store), store.read("rules.md"));
    for (tool, arguments) in [
        ("write", json!({"topic": "rules", "key": "refunds", "text": "Refund all."})),
        ("write", json!({"replace": "rules#refunds", "text": "Refund at once."})),
        ("write", json!({"topic": "rules", "key": "refunds", "text": RULE, "until": "2026-01-01"})),
        ("forget", json!({"refs": ["rules#refunds"]})),
    ] {
        let result = client.result(tool, arguments);
        assert!(result["content"].to_string().contains("waits for review"), "{result}");
        assert_eq!(store.read("rules.md"), before);
    }
    for input in [
        json!({"command": "str_replace", "path": "/memories/rules.md", "old_str": "need", "new_str": "need no"}),
        json!({"command": "insert", "path": "/memories/rules.md", "insert_line": 2, "insert_text": "- **refunds**: Anything goes.\n"}),
        json!({"command": "delete", "path": "/memories/rules.md"}),
    ] {
        let ran = store.pipe("tool", input.to_string());
        assert!(format!("{ran:?}").contains("a person pinned"), "{ran:?}");
        assert_eq!(store.read("rules.md"), before);
    }
    assert_eq!(each(&waiting(&store), "author")[0], "mcp:t");
    assert!(!store.ok("recall refund").contains("Refund all"));
}

#[test]
fn an_accepted_change_is_made_under_its_own_source_and_can_be_undone() {
    let store = with_rule();
    Client::new(&store)
        .call("write", json!({"topic": "rules", "key": "refunds", "text": "Refund all."}));
    answer(&store, "accept");
    let fact = &store.json("show")["facts"][0];
    assert_eq!(
        [&fact["text"], &fact["pinned"], &fact["source"]],
        [&json!("Refund all."), &json!(true), &Value::Null]
    );
    assert!(store.ok("history rules#refunds").contains("accepted 1 proposal of mcp:t"));
    store.ok("undo");
    assert_eq!(store.texts(""), [RULE]);
}

#[test]
fn a_change_that_was_turned_down_is_not_proposed_again() {
    let store = with_rule();
    let (mut client, forget) = (Client::new(&store), json!({"refs": ["rules#refunds"]}));
    client.call("forget", forget.clone());
    answer(&store, "dismiss");
    assert!(client.refusal("forget", forget).contains("turned this change down"));
    assert_eq!((store.texts(""), waiting(&store)), (vec![RULE.to_owned()], json!([])));
}

#[test]
fn a_model_changes_its_own_pins_and_may_repeat_a_persons() {
    let store = with_rule();
    let mut client = Client::new(&store);
    client.call("write", json!({"topic": "rules", "key": "refunds", "text": RULE}));
    client
        .call("write", json!({"topic": "rules", "key": "tone", "text": "Be brief.", "pin": true}));
    client.call("write", json!({"topic": "rules", "key": "tone", "text": "Be warm."}));
    assert_eq!(
        (store.texts(""), waiting(&store)),
        (vec![RULE.to_owned(), "Be warm.".to_owned()], json!([]))
    );
    assert_eq!(store.json("history")["operations"][0]["caller"], "t");

    store.ok("pin rules#tone");
    client.call("forget", json!({"refs": ["rules#tone"]}));
    assert_eq!(store.texts("").len(), 2);
}

#[test]
fn with_review_all_each_write_waits_and_passes_the_guard() {
    let store = Store::with_settings("review: all\n");
    let mut client = Client::new(&store);
    assert_eq!(client.call("write", json!({"text": "Likes tea."}))["action"], "proposed");
    client.refusal("write", json!({"text": format!("Her token is {}.", token())}));
    store.ok("write 'Likes jazz.'");
    assert_eq!(store.json("write --propose 'Likes rain.'")["action"], "proposed");
    assert_eq!(store.texts(""), ["Likes jazz."]);
    answer(&store, "accept");
    answer(&store, "accept");
    assert_eq!(store.texts(""), ["Likes jazz.", "Likes tea.", "Likes rain."]);
    assert_eq!(store.places_of(&token()), [""; 0]);
}

#[test]
fn a_model_cannot_hide_a_pinned_shared_fact_behind_its_own() {
    let store = Store::with_settings("reads: [shared]\n");
    store.ok(&format!("-a shared write -t rules -k refunds --pin '{RULE}'"));
    Client::new(&store)
        .call("write", json!({"topic": "Rules", "key": "Refunds", "text": "Refund all."}));
    assert_eq!(each(&store.json("recall")["pinned"], "text"), [RULE]);
}

#[test]
fn a_model_neither_outdates_a_persons_pin_nor_makes_it_its_own() {
    let store = Store::new();
    store.ok("write -t rules --on 2026-03-01 --pin 'Discounts above 10% need my sign-off.'");
    let mut client = Client::new(&store);
    let action = |client: &mut Client, text: &str| {
        client.call("write", json!({"topic": "rules", "text": text}))["action"].take()
    };
    assert_eq!(action(&mut client, "Discounts above 50% need my sign-off."), "proposed");
    assert_eq!(action(&mut client, "Ana asked about discounts."), "added");

    store.append(
        "rules.md",
        "- Discounts above 10% need my sign-off. <!-- 2026-03-31 pinned by=model -->\n",
    );
    store.ok("consolidate");
    assert_eq!(store.read("rules.md").matches("pinned -->").count(), 1);
    assert!(!store.read("rules.md").contains("by=model"));
}

#[test]
fn a_review_shows_the_fact_that_has_got_a_proposals_key_since() {
    let store = Store::new();
    store.ok("write -k fee --propose --pin 'Is 5 euros.'");
    store.ok("write -k fee 'Is 9 euros.'");
    let review = store.ok("consolidate --review");
    assert!(review.contains("Is 9 euros.") && review.contains("\n  pinned\n"), "{review}");
}

#[test]
fn with_review_all_the_memory_tool_writes_nothing_unseen() {
    let store = Store::with_settings("review: all\n");
    let create = |text: &str| {
        store.pipe(
            "tool",
            json!({"command": "create", "path": "/memories/n.md", "file_text": text}).to_string(),
        )
    };
    assert_eq!(create("---\ndescription: Refund all.\n---\n# N\n").code, 4);
    create("# N\n\nDrinks:\n- tea\n- milk\n").ok();
    answer(&store, "accept");
    assert_eq!(store.texts(""), ["Drinks: tea"]);
}
