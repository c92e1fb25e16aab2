//! Where a belief came from: one fact's history, sources, and past days.

use crate::store::{Store, each};

fn refunds() -> (Store, String) {
    let store = Store::new();
    store.set_time("2026-03-01T09:00:00Z");
    store.ok("write -t rules --source handbook 'Refunds take 14 days.'");
    store.ok("write -t rules 'Dogs are welcome.'");
    let first = store.id_of("Refunds");
    store.set_time("2026-03-10T09:00:00Z");
    store.ok(&format!(
        "update {first} 'Money is paid back within a week.' --source 'inbound e-mail'"
    ));
    store.set_time("2026-03-20T09:00:00Z");
    store.ok(&format!("move {} -t billing", store.id_of("Money")));
    store.ok("write -t billing 'Cards are accepted.'");
    (store, first)
}

#[test]
fn a_fact_is_followed_through_its_wordings_from_either_end() {
    let (store, first) = refunds();
    store.put("billing.md", store.read("billing.md").replace("a week", "two days"));
    for id in [first, store.id_of("Money")] {
        let operations = store.json(&format!("history {id}"))["operations"].take();
        assert_eq!(each(&operations, "kind"), ["hand-edit", "move", "write", "write"]);
        let after =
            |at: usize, field: &str| operations[at]["after"][field].as_str().unwrap().to_owned();
        assert_eq!([after(3, "text"), after(3, "source")], ["Refunds take 14 days.", "handbook"]);
        assert_eq!(
            [after(0, "text"), after(0, "source")],
            ["Money is paid back within two days.", "inbound e-mail"]
        );
        let text = store.ok(&format!("history {id}"));
        assert!(
            text.contains("by hand") && !text.contains("Dogs") && !text.contains("Cards"),
            "{text}"
        );
    }
    assert!(store.fails(4, "history rules#nothing").contains("no fact"));
}

#[test]
fn the_history_is_searched_by_words_and_by_author() {
    let (store, _) = refunds();
    let kinds = |words: &str| {
        each(&store.json(&format!("history --search '{words}'"))["operations"], "kind")
    };
    assert_eq!(kinds("REFUNDS 14"), ["write", "write"]);
    assert_eq!(kinds("cli dogs"), ["write"]);
    assert_eq!(kinds("mcp dogs"), [""; 0]);
}

#[test]
fn a_past_day_is_answered_until_retention_takes_it() {
    let (store, _) = refunds();
    assert_eq!(store.hits("recall --as-of 2026-03-09 refunds"), ["Refunds take 14 days."]);
    assert_eq!(store.hits("recall --as-of 2026-03-10 refunds"), [""; 0]);
    assert_eq!(store.hits("recall --as-of 2026-02-28"), [""; 0]);
    assert_eq!(store.hits("recall refunds"), [""; 0]);
    store.fails(2, "recall --as-of 2026-03-21");

    store.settings("mem.yaml", "retention: {history: 15d}\n");
    store.ok("consolidate");
    let refusal = store.fails(4, "recall --as-of 2026-03-02");
    assert!(refusal.contains("earliest day that it can tell is 2026-03-05"), "{refusal}");
    assert_eq!(store.hits("recall --as-of 2026-03-05 refunds"), ["Refunds take 14 days."]);
}

#[test]
fn a_source_is_shown_listed_and_forgotten() {
    let (store, _) = refunds();
    for line in ["recall money", "context 'When is money paid back?'"] {
        assert!(store.ok(line).contains(r#"(source: "inbound e-mail") Money"#), "{line}");
    }
    assert_eq!(store.texts("--source 'Inbound E-mail'"), ["Money is paid back within a week."]);
    assert!(
        store.fails(4, "forget --source 'inbound email'").contains("did you mean `inbound e-mail`")
    );
    store.ok("forget --source 'inbound e-mail'");
    assert_eq!(store.texts(""), ["Cards are accepted.", "Dogs are welcome."]);
}
