//! The setting `reads`, and agents for a product's own ids.

use std::fs;

use serde_json::json;

use crate::store::{Store, each, put, run, tokens, tree};

fn salon() -> Store {
    let store = Store::with_settings("reads: [shared]\ndefault_agent: salon/ana\n");
    store.ok("-a salon/shared write -t hours --pin 'Open from 9 to 18.'");
    store.ok("-a salon/shared write -t policy -k cancel 'Cancelling costs 20 euros.'");
    store.ok("-a salon/shared write -t parking 'Parking is behind the bakery.'");
    store
}

#[test]
fn a_new_agent_is_given_the_shared_facts_and_stays_empty() {
    let store = salon();
    let answer = store.json("recall parking");
    assert_eq!(each(&answer["pinned"], "agent"), ["salon/shared"]);
    assert_eq!(each(&answer["hits"], "text"), ["Parking is behind the bakery."]);
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Is there parking behind the bakery?"});
    assert_eq!(store.hits("recall -t Parking").len(), 1);
    assert!(!store.root().join("salon/ana").exists());
    for text in [
        store.ok("recall"),
        store.ok("context 'Is there parking behind the bakery?'"),
        store
            .pipe("hook", json!({"hook_event_name": "SessionStart", "session_id": "t"}).to_string())
            .ok(),
        store.pipe("hook", prompt.to_string()).ok(),
    ] {
        assert!(text.contains("(from salon/shared) Parking is behind"), "{text}");
    }
    assert!(store.texts("").is_empty());
}

#[test]
fn what_a_task_loads_includes_the_shared_facts_as_they_are_now() {
    let store = salon();
    store.ok("write 'Ana likes short cuts.'");
    for fact in ["Gift cards are valid for a year.", "Dogs may wait in the yard."] {
        assert_eq!(store.json("status")["recall_tokens"], tokens(&store.ok("recall")));
        store.ok(&format!("-a salon/shared write '{fact}'"));
    }
}

#[test]
fn the_agents_own_key_wins_also_where_only_the_shared_words_match() {
    let store = salon();
    store.ok("write -t Policy -k cancel 'Free of charge.'");
    store.ok("write -t parking 'Parking is behind the bakery.'");
    for line in ["recall 20 euros", "recall cancel", "recall -t policy"] {
        assert_eq!(store.hits(line), ["Free of charge."], "{line}");
    }
    assert_eq!(each(&store.json("recall parking")["hits"], "agent"), ["salon/ana"]);
    assert!(!store.ok("recall").contains("euros"));

    store.ok("-a salon/shared pin policy#cancel");
    assert_eq!(
        each(&store.json("recall")["pinned"], "text"),
        ["Open from 9 to 18.", "Free of charge."]
    );
    assert_eq!(store.ok("recall").matches("Free of charge.").count(), 1);
    store.ok("update policy#cancel 'Free of charge.' --until 2026-01-01");
    assert_eq!(store.hits("recall cancel"), ["Cancelling costs 20 euros."]);
}

#[test]
fn a_key_of_another_topic_is_another_key() {
    let store = salon();
    store.ok("write -t gym -k cancel 'She wants to cancel her membership.'");
    assert_eq!(store.hits("recall cancel").len(), 2);
}

#[test]
fn sharing_is_read_only_and_reaches_no_further() {
    let store = salon();
    store.settings("salon/shared.yaml", "reads: [books]\n");
    store.ok("-a salon/books write 'Zebra accounts.'");
    store.ok("-a other/shared write --pin 'Zebra crossing.'");
    store.ok("-a salon/shared log 'Zebra talk.' -c c --role user");
    store.ok("-a salon/shared state 'Zebra state.' -c c");
    store.ok("-a salon/shared write -t old 'Zebra put away.'");
    store.ok("-a salon/shared archive old");
    for line in
        ["recall", "recall zebra --archived", "search zebra", "context zebra -c c", "export"]
    {
        assert!(!store.ok(line).contains("Zebra"), "{line}");
    }
    let (id, before) =
        (store.json("recall parking")["hits"][0]["id"].clone(), store.ok("-a salon/shared show"));
    for line in [format!("forget {id}"), format!("pin {id}"), format!("update {id} New")] {
        assert!(store.fails(4, &line).contains("another agent"));
    }
    store.ok("forget --everything");
    store.ok("purge bakery --yes");
    assert_eq!(store.ok("-a salon/shared show"), before);

    for name in ["other/shared", "../other/shared"] {
        store.settings("salon/ana.yaml", &format!("reads: [{name}]\n"));
        assert!(store.fails(1, "recall").contains("ana.yaml:1"));
    }
    store.settings("salon/ana.yaml", "reads: []\n");
    assert!(store.hits("recall parking").is_empty());
}

#[test]
fn both_memories_keep_to_one_budget_and_a_capped_shared_fact_is_found() {
    let store = salon();
    store.settings("salon/shared.yaml", "caps: {topic: {soft: 1KiB, hard: 2KiB}}\n");
    for agent in ["shared", "ana"] {
        let facts = (0..80).map(|n| json!({"text": format!("Shelf {agent}{n} holds towels.")}));
        store.batch(&format!("-a salon/{agent} write -t shelves"), facts);
    }
    for line in ["recall", "recall towels -n 200", "context 'Which shelf holds towels?'"] {
        assert!(tokens(&store.ok(&format!("{line} --budget 300"))) <= 300, "{line}");
    }
    assert_eq!(store.hits("recall towels -n 200 --budget 100000").len(), 160);
    assert!(store.texts("shelves -a salon/shared").len() < 80);
    assert_eq!(store.texts("shelves --capped -a salon/shared").len(), 80);
}

#[test]
fn a_shared_memory_that_fails_is_named_and_the_own_one_answers() {
    let store = salon();
    store.ok("write 'Likes tea.'");
    store.settings("salon/shared.yaml", "caps: [\n");
    store.settings("salon/ana.yaml", "reads: [shared, sharde]\n");
    let answer = store.json("recall tea");
    assert_eq!(each(&answer["hits"], "text"), ["Likes tea."]);
    assert_eq!(each(&answer["warnings"], "kind"), ["shared", "shared"]);
}

#[test]
fn what_the_reader_denies_is_redacted_in_shared_facts() {
    let store = salon();
    store.settings("salon/ana.yaml", "guard: {deny: [bakery]}\n");
    assert_eq!(store.hits("recall parking"), ["Parking is behind the [redacted: denied]."]);
    assert_eq!(store.hits("-a salon/ben recall parking"), ["Parking is behind the bakery."]);
}

#[test]
fn connect_shares_preferences_with_every_project_and_a_teams_folder_with_one() {
    let store = Store::new();
    let inside = |project: &str, line: &str| {
        fs::create_dir_all(store.home().join(project).join(".git")).unwrap();
        run(store.command(line).current_dir(store.home().join(project)), "").ok()
    };
    put(&store.home().join("shop/docs/memory/deploys.md"), "- Deploys are on Tuesdays.\n");
    let before = tree(store.home());
    inside("shop", "connect codex --team docs/memory --reads me --dry-run");
    assert_eq!(tree(store.home()), before);

    inside("shop", "connect codex --team docs/memory");
    inside("blog", "connect codex --team notes");
    inside("wiki", "connect codex --global --reads me");
    assert!(inside("shop", "connect codex --team docs/memory").contains("connected already"));
    assert!(!store.ok("-a salon/ben recall --json").contains("left out"));
    inside("shop-copy", "connect codex -a shop --team docs/memory");
    store.ok("-a me write 'Prefers tabs.'");
    store.ok("-a blog-team write 'Posts need a picture.'");
    let known = |project: &str| {
        ["tabs", "Tuesdays", "picture"].map(|word| inside(project, "recall").contains(word))
    };
    assert_eq!(
        ["shop", "blog", "wiki"].map(known),
        [[true, true, false], [true, false, true], [true, false, false]]
    );
    assert!(store.home().join("blog/notes/general.md").is_file());
}

#[test]
fn any_id_gets_an_agent_of_its_own_and_is_not_stored() {
    let store = Store::with_settings("guard: {deny: ['[a-z0-9]{8}-']}\n");
    let ids =
        ["+1 415 555 0134", "cus_AbC1", "cus_abc1", "../x", "shared", "ana@example.org", "-a"];
    let name = |id: &str| {
        store.pipe("agents name --tenant salon -", format!("{id}\n")).ok().trim().to_owned()
    };
    for (number, id) in ids.iter().enumerate() {
        store.ok(&format!("-a {} write 'Sits in chair {number}.'", name(id)));
    }
    for (number, id) in ids.iter().enumerate() {
        assert_eq!(store.texts(&format!("-a {}", name(id))), [format!("Sits in chair {number}.")]);
    }
    assert_eq!(store.ok("agents name --tenant salon cus_AbC1").trim(), name("cus_AbC1"));
    assert!(["555 0134", "cus_", "ana@"].iter().all(|part| store.places_of(part).is_empty()));

    fs::remove_file(store.root().join("salon/.key")).unwrap();
    assert!(
        store.fails(1, "agents name --tenant salon cus_abc1").contains("salon/.key is missing")
    );
}
