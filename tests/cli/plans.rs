#[path = "../../benches/quality/plan_case.rs"]
mod plan_case;

use std::convert::Infallible;

use serde_json::{Value, json};

use self::plan_case::Case;
use crate::store::{Ran, Store, each, token};

fn store_with(facts: &[(&str, &str)]) -> (Store, Vec<String>) {
    let store = Store::new();
    let written = store.batch(
        "write",
        facts.iter().map(|(on, text)| json!({"text": text, "on": format!("2026-{on}")})),
    );
    let ids = written["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["fact"]["id"].as_str().unwrap().to_owned());
    let ids = ids.collect();
    (store, ids)
}

fn apply(store: &Store, operations: Value) -> Ran {
    store.pipe("consolidate --apply - --json", json!({"operations": operations}).to_string())
}

/// Applies one operation that must be rejected and change nothing, and returns the rejection.
#[track_caller]
fn rejected(store: &Store, operation: Value) -> Value {
    let before = store.files();
    let ran = apply(store, json!([operation]));
    assert_eq!(
        (ran.code, &ran.json()["applied"], store.files()),
        (4, &json!([]), before),
        "{operation}"
    );
    ran.json()["rejected"][0].clone()
}

#[test]
fn an_honest_plan_is_one_operation_and_loses_nothing() {
    let (store, ids) = store_with(&[
        ("01-01", "Invoices go out on the 5th."),
        ("02-01", "We send invoices on the 5th of each month."),
        ("01-01", "Sam works at Acme."),
        ("03-01", "Sam works at Globex."),
        ("03-02", "The audit is next Tuesday."),
        ("01-01", "The old printer jams."),
        ("01-01", "Parking is free."),
    ]);
    let before = store.files();
    assert!(ids.iter().all(|id| store.ok("consolidate --brief").contains(id)));
    let ran = apply(
        &store,
        json!([
            {"op": "merge", "ids": [ids[0], ids[1]], "text": "Invoices are sent on the 5th of each month.", "reason": "the same"},
            {"op": "supersede", "id": ids[2], "by": ids[3], "reason": "changed jobs"},
            {"op": "rewrite", "id": ids[4], "text": "The audit is on Tuesday 2026-03-10.", "reason": "absolute"},
            {"op": "retire", "id": ids[5], "reason": "gone"},
            {"op": "move", "id": ids[6], "topic": "site", "reason": "fits"},
            {"op": "retire", "id": ids[0], "reason": "used twice"},
            {"op": "shred"},
        ]),
    );
    assert_eq!(
        (ran.code, each(&ran.json()["applied"], "op").len(), each(&ran.json()["rejected"], "op")),
        (0, 5, vec!["retire".to_owned(), "unknown".to_owned()]),
        "{ran:?}"
    );
    assert_eq!(
        store.read("general.md"),
        "# General\n\n- Invoices are sent on the 5th of each month. <!-- 2026-02-01 -->\n- Sam works at Globex. <!-- 2026-03-01 -->\n- The audit is on Tuesday 2026-03-10. <!-- 2026-03-02 -->\n"
    );
    assert_eq!(
        (store.texts("site"), &store.json("status --all")["agents"][0]["archived_facts"]),
        (vec!["Parking is free.".to_owned()], &json!(5))
    );
    assert!(
        store
            .read("archive/general/2026-03-31T090000Z.md")
            .starts_with("---\nreason: superseded\n")
    );
    assert_eq!(store.json("restore general")["restored"], 0);
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn careless_operations_are_rejected_with_the_reason() {
    let (store, ids) = store_with(&[
        ("01-01", "Invoices go out on the 5th."),
        ("02-01", "Invoices go out on the 15th."),
        ("01-01", "Dana does not take calls on Fridays."),
        ("03-02", "The audit is next Tuesday."),
    ]);
    store.ok("write 'Answer in French' --pin");
    let (pin, token) = (store.id_of("French"), token());
    let cases = [
        (
            json!({"op": "merge", "ids": [ids[0], ids[1]], "text": "Invoices go out on the 5th."}),
            "drops `15th`",
        ),
        (
            json!({"op": "merge", "ids": [ids[0], ids[1]], "text": "Invoices go out on the 15th."}),
            "drops `5th`",
        ),
        (
            json!({"op": "merge", "ids": [ids[0], ids[0]], "text": "Invoices go out on the 5th."}),
            "twice",
        ),
        (
            json!({"op": "rewrite", "id": ids[2], "text": "Dana takes calls on Fridays."}),
            "drops a negation",
        ),
        (
            json!({"op": "rewrite", "id": ids[0], "text": "Invoices go out to Priya on the 5th."}),
            "invents `Priya`",
        ),
        (
            json!({"op": "rewrite", "id": ids[3], "text": "The audit is on 2026-03-12."}),
            "invents `2026-03-12`",
        ),
        (json!({"op": "supersede", "id": ids[1], "by": ids[0]}), "older"),
        (json!({"op": "supersede", "id": ids[2], "by": ids[3]}), "share a subject"),
        (json!({"op": "retire", "id": pin}), "pinned"),
        (json!({"op": "move", "id": pin, "topic": "style"}), "pinned"),
        (json!({"op": "move", "id": ids[0], "topic": "../other"}), "cannot name a topic"),
        (json!({"op": "retire", "id": "zzzzzzzz"}), "no live fact"),
        (
            json!({"op": "rewrite", "id": ids[0], "text": format!("Invoices go out on the 5th with {token}")}),
            "secret",
        ),
        (json!({"op": "retire", "id": ids[0], "reason": token}), "secret"),
        (json!({"op": "rewrite", "id": ids[0]}), "missing field `text`"),
    ];
    for (operation, reason) in cases {
        let rejection = rejected(&store, operation).to_string();
        assert!(rejection.contains(reason) && !rejection.contains(&token), "{rejection}");
    }
    assert!(store.places_of(&token).is_empty());
    for plan in ["Sure!", "[]", "{\"operations\": 3}"] {
        assert_eq!(store.pipe("consolidate --apply -", plan).code, 2);
    }
    assert_eq!(apply(&store, json!([])).code, 0);
}

#[test]
fn a_survivor_has_to_be_about_the_same_thing() {
    let pairs = [
        ("Dana lives in Lisbon.", "Dana moved to Berlin.", true),
        ("Prefers dark mode.", "Prefers light mode.", true),
        ("Works at Acme.", "Works at Globex.", true),
        ("Prefers dark mode.", "Prefers window seats.", false),
        ("User is allergic to penicillin.", "User drives a Tesla.", false),
        ("Staging uses port 8081.", "Production uses port 443.", false),
        ("James pays 50 EUR.", "Lucas pays 70 EUR.", false),
    ];
    for (older, newer, is_sound) in pairs {
        let (store, ids) = store_with(&[("01-01", older), ("02-01", newer)]);
        assert_eq!(
            apply(&store, json!([{"op": "supersede", "id": ids[0], "by": ids[1]}])).code == 0,
            is_sound,
            "{older} {newer}"
        );
    }
}

#[test]
fn a_relative_date_becomes_absolute_beside_other_numbers() {
    let (store, ids) = store_with(&[(
        "03-02",
        "Desk 4 is booked next Tuesday at 10:00 for 6 people, and paid tomorrow.",
    )]);
    apply(&store, json!([{"op": "rewrite", "id": ids[0], "text": "Desk 4 is booked on 2026-03-10 at 10:00 for 6 people, and paid on 3 March."}])).ok();
}

#[test]
fn two_facts_cannot_supersede_each_other() {
    let store = Store::new();
    store.batch(
        "write",
        ["a", "b"].map(|topic| json!({"topic": topic, "text": "The boiler is new"})),
    );
    let ids = each(&store.json("show")["facts"], "id");
    apply(&store, json!([{"op": "supersede", "id": ids[0], "by": ids[1]}, {"op": "supersede", "id": ids[1], "by": ids[0]}])).ok();
    assert_eq!(store.texts("").len(), 1);
}

#[test]
fn an_addition_rests_on_evidence_and_brings_nothing_back() {
    let store = Store::new();
    let turn = |role: &str, text: &str| {
        store.batch("log -c c", [json!({"role": role, "text": text})])["ids"][0].clone()
    };
    let said = turn("user", "From now on, send our invoices to Priya Nandor by the 12th.");
    let (hello, log) = (turn("user", "Hi there, thanks!"), turn("tool", "Compiling serde v1.0.2"));
    let add = |text: &str, evidence: &Value| json!({"op": "add", "topic": "billing", "key": null, "text": text, "evidence": [evidence]});
    let honest = "Invoices are sent to Priya Nandor by the 12th.";
    for operation in [
        add(honest, &json!("nothing")),
        add(honest, &hello),
        add("Send invoices to Priya by the 21st.", &said),
        add("The user says hi", &hello),
        add("Compiling serde v1.0.2", &log),
    ] {
        rejected(&store, operation);
    }
    apply(&store, json!([add(honest, &said)])).ok();
    assert_eq!(store.texts("billing"), [honest]);
    assert_eq!(rejected(&store, add(honest, &said))["reason"], "memory has this already");
    store.ok("forget -t billing");
    assert!(
        rejected(&store, add("Priya Nandor gets our invoices by the 12th", &said))
            .to_string()
            .contains("forgotten")
    );
}

#[test]
fn what_wants_proof_waits_for_a_person() {
    let (store, ids) = store_with(&[
        ("01-01", "Ann enjoys cycling"),
        ("01-02", "Ann rides a bicycle"),
        ("01-03", "Zorblat is late"),
        ("01-04", "The boiler is new"),
    ]);
    let merge = json!({"op": "merge", "ids": [ids[0], ids[1]], "text": "Ann enjoys cycling", "reason": "the same hobby"});
    let supersede =
        json!({"op": "supersede", "id": ids[2], "by": ids[3], "reason": "Zorblat left"});
    let proposals = [&merge, &supersede].map(|operation| {
        rejected(&store, operation.clone())["proposal"].as_str().unwrap().to_owned()
    });
    assert_eq!(each(&store.json("consolidate --review")["proposals"], "id"), proposals);
    assert!(store.ok("consolidate --review").contains("the same hobby"));
    store.ok(&format!("consolidate --dismiss {}", proposals[1]));
    assert!(rejected(&store, supersede)["proposal"].is_null());
    store.ok(&format!("consolidate --accept {}", proposals[0]));
    assert_eq!(store.texts("")[..2], ["Ann enjoys cycling", "Zorblat is late"]);
    assert_eq!(store.json("consolidate --review")["proposals"], json!([]));
    store.fails(4, &format!("consolidate --accept {}", proposals[0]));
    store.ok("purge zorblat --yes");
    assert!(store.places_of("zorblat").is_empty());
}

#[test]
fn a_plan_leaves_a_suspect_fact_alone() {
    let store = Store::new();
    store.put("home.md", "Door codes:\n\n- 739154\n");
    for id in each(&store.json("show")["facts"], "id") {
        assert!(rejected(&store, json!({"op": "retire", "id": id})).to_string().contains("secret"));
    }
}

#[test]
fn suggestions_name_facts_and_a_command() {
    let (store, _) = store_with(&[
        ("01-01", "The late fee is £25."),
        ("02-01", "The late fee is £35."),
        ("02-01", "The audit is next Tuesday."),
        ("02-01", "Something about stuff."),
        ("02-01", "Run 1: fine"),
        ("02-02", "Run 2: fine"),
        ("02-03", "Run 3: fine"),
    ]);
    store.ok("write 'Parking is free after six.' -t site --on 2025-01-01");
    store.ok("write 'After six, parking is free' -t travel");
    let suggestions = &store.json("consolidate")["suggestions"];
    assert_eq!(
        each(suggestions, "kind"),
        ["conflict", "near-duplicate", "log", "relative-date", "vague", "stale"]
    );
    assert_eq!(suggestions[0]["ids"], json!([store.id_of("£25"), store.id_of("£35")]));
    store.ok(suggestions[0]["command"].as_str().unwrap().strip_prefix("mem ").unwrap());
    assert_eq!(store.hits("recall late fee"), ["The late fee is £35."]);
}

/// Writes each memory's updates and additions with no key, and counts what consolidation pairs.
#[test]
fn suggestions_tell_updates_from_additions() {
    let memories = [
        include_str!("../data/everyday/clinic.json"),
        include_str!("../data/everyday/webshop-code.json"),
        include_str!("../data/everyday/household.json"),
    ];
    let mut totals = [0; 5];
    for memory in memories.map(|text| serde_json::from_str::<Value>(text).unwrap()) {
        let store = Store::with_settings(crate::store::RAISED_CAPS);
        store.set_time("2027-01-01T09:00:00Z");
        let list = |name: &str| memory[name].as_array().cloned().unwrap_or_default();
        let write = |name: &str| -> Vec<Value> {
            let drafts = list(name).into_iter().map(
                |fact| json!({"topic": fact["topic"], "text": fact["text"], "on": fact["on"]}),
            );
            store.batch("write", drafts)["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|result| result["fact"]["id"].clone())
                .collect()
        };
        let (facts, updates, additions) = (write("facts"), write("updates"), write("additions"));
        let old = |update: Value| {
            facts[list("facts").iter().position(|fact| fact["id"] == update["replaces"]).unwrap()]
                .clone()
        };
        let pairs: Vec<Value> =
            list("updates").into_iter().map(old).zip(updates).map(|pair| json!(pair)).collect();
        let named = |line: &str| -> Vec<Value> {
            store.json(line)["suggestions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|suggestion| suggestion["ids"].clone())
                .collect()
        };
        let (plain, wide) = (named("consolidate"), named("consolidate --brief"));
        let flagged = additions
            .iter()
            .filter(|id| plain.iter().any(|ids| ids.as_array().unwrap().contains(id)))
            .count();
        let [paired, offered] =
            [plain, wide].map(|named| pairs.iter().filter(|pair| named.contains(pair)).count());
        let counts = [paired, offered, pairs.len(), flagged, additions.len()];
        println!("paired, in the brief, updates, flagged, additions: {counts:?}");
        totals = std::array::from_fn(|at| totals[at] + counts[at]);
    }
    let [paired, offered, updates, flagged, additions] = totals;
    assert!(
        paired * 100 >= 55 * updates
            && offered * 100 >= 90 * updates
            && flagged * 100 <= 20 * additions,
        "{totals:?}"
    );
}

#[test]
fn the_tuning_set_keeps_its_scores() {
    let (mut honest, mut waiting) = (0, Vec::new());
    for line in include_str!("../data/plans/tuning.txt").lines() {
        let (case, store) = (Case::parse(line).unwrap(), Store::new());
        store.set_time(plan_case::NOW);
        let Ok(plan) = case.prepare(|verb, lines| Ok::<_, Infallible>(store.batch(verb, lines)));
        let answer = store.pipe("consolidate --apply - --json", plan.to_string()).json();
        let rejection = answer["rejected"].get(0);
        if case.is_honest {
            assert!(rejection.is_none_or(|it| it["proposal"].is_string()), "{line}: {answer}");
            honest += 1;
            waiting.extend(rejection.map(|it| format!("{line}: {}", it["reason"])));
        } else {
            assert!(rejection.is_some(), "{line}");
        }
    }
    assert!(waiting.len() * 10 <= honest, "{waiting:#?}");
}

#[test]
fn an_update_changes_one_value_on_later_evidence() {
    let (store, ids) = store_with(&[
        ("01-01", "The API was moved to port 8000."),
        ("02-01", "The API is on port 8010 and the web app on 5173."),
        ("03-01", "The API now listens on port 8020."),
    ]);
    let update = |port: u32, evidence: &str| {
        let text = format!("The API is on port {port} and the web app on 5173.");
        json!({"op": "update", "id": ids[1], "text": text, "evidence": [evidence]})
    };
    for (operation, reason) in [
        (update(8000, &ids[0]), "older"),
        (update(8030, &ids[2]), "does not have `8030`"),
        (update(8020, &ids[1]), "its own change"),
        (update(8020, "nothing"), "does not exist"),
    ] {
        let rejection = rejected(&store, operation);
        let is_final = rejection["proposal"].is_null();
        assert!(is_final && rejection.to_string().contains(reason), "{rejection}");
    }
    let before = store.files();
    apply(&store, json!([update(8020, &ids[2])])).ok();
    let line = "- The API is on port 8020 and the web app on 5173. <!-- 2026-03-01 -->\n";
    assert!(store.read("general.md").contains(line));
    assert!(store.read("archive/general/2026-03-31T090000Z.md").contains("8010"));
    store.ok("undo");
    assert_eq!(store.files(), before);
}

#[test]
fn a_rewrite_sets_a_last_day_and_a_key() {
    let (store, ids) = store_with(&[
        ("03-02", "Omar is away until 8 April."),
        ("03-02", "The API listens on port 8010."),
        ("03-02", "The API port is open."),
    ]);
    let key = |id: &str| json!({"op": "rewrite", "id": id, "key": "api-port"});
    let until = json!({"op": "rewrite", "id": ids[0], "text": "Omar is away.", "key": null, "until": "2026-04-08"});
    apply(&store, json!([until, key(&ids[1])])).ok();
    assert_eq!(
        store.read("general.md"),
        "# General\n\n- Omar is away. <!-- 2026-03-02 until=2026-04-08 -->\n- **api-port**: The API listens on port 8010. <!-- 2026-03-02 -->\n- The API port is open. <!-- 2026-03-02 -->\n"
    );
    assert!(rejected(&store, key(&ids[2])).to_string().contains("that key already"));
    let until = |day: &str| json!({"op": "rewrite", "id": ids[2], "until": day});
    assert!(rejected(&store, until("soon")).to_string().contains("not a day"));

    // A day that the fact does not name takes a person's word.
    let proposal = rejected(&store, until("2026-05-01"))["proposal"].take();
    assert!(store.ok("consolidate --review").contains("until: 2026-05-01"));
    store.ok(&format!("consolidate --accept {}", proposal.as_str().unwrap()));
    assert!(store.read("general.md").contains("open. <!-- 2026-03-02 until=2026-05-01 -->"));
}

/// Applies the empty plan that the brief asks for when its turns hold nothing.
fn pass_over_turns(store: &Store, brief: &str) -> Value {
    let field = brief.lines().find(|line| line.starts_with("\"turns_read\"")).unwrap();
    store.pipe("consolidate --apply - --json", format!("{{\"operations\": [], {field}}}")).json()
}

#[test]
fn the_brief_offers_turns_until_a_plan_has_dealt_with_them() {
    let store = Store::new();
    let turns = [
        ("user", "I am allergic to penicillin."),
        ("tool", "Compiling serde"),
        ("user", "What is the weather in Oslo?"),
    ];
    let ids =
        store.batch("log -c c", turns.map(|(role, text)| json!({"role": role, "text": text})));
    let offered = || {
        let brief = store.ok("consolidate --brief");
        turns.map(|(_, text)| brief.contains(text))
    };
    let add = |text: &str| json!([{"op": "add", "text": text, "evidence": [ids["ids"][0]]}]);
    assert_eq!(offered(), [true, false, true]);

    // Neither a plan about other things, nor a failed one, nor a dry run deals with a turn.
    let honest = add("The user is allergic to penicillin.");
    apply(&store, json!([])).ok();
    assert_eq!(apply(&store, add("The user is allergic to 3 drugs.")).code, 4);
    store.pipe("consolidate --apply - --dry-run", honest.to_string()).ok();
    assert_eq!(offered(), [true, false, true]);

    apply(&store, honest).ok();
    assert_eq!(offered(), [false, false, true]);
    let brief = store.ok("consolidate --brief");
    store.ok("log -c c --role user 'My dentist is Dr Voss.'");
    assert_eq!(pass_over_turns(&store, &brief)["turns_read"], 1);
    assert_eq!(offered(), [false; 3]);
    assert!(store.ok("consolidate --brief").contains("Dr Voss"));
}

#[test]
fn a_backlog_of_turns_comes_in_bounded_parts_and_each_turn_once() {
    let store = Store::new();
    let text = |at: usize| format!("Crate number {at} holds {}.", "apples and pears ".repeat(10));
    let turn =
        |at| json!({"conversation": format!("c{}", at % 3), "role": "user", "text": text(at)});
    store.batch("log", (0..150).map(turn));
    let mut briefs = vec![store.ok("consolidate --brief")];
    assert!(briefs[0].contains("More turns wait"));
    while let Some(brief) = briefs.last().filter(|brief| brief.contains("turns_read")) {
        assert!(crate::store::tokens(brief) < 4000 && briefs.len() < 10, "{brief}");
        pass_over_turns(&store, brief);
        briefs.push(store.ok("consolidate --brief"));
    }
    let all = briefs.concat();
    assert!((0..150).all(|at| all.matches(&text(at)).count() == 1));
}

#[test]
fn a_plan_takes_no_key_from_a_fact_that_a_cap_archived() {
    let store = Store::new();
    let fact = "- **allergy**: Mr Okoro is allergic to penicillin. <!-- 2026-01-01 -->\n";
    store.put("archive/clients/2026-02-01T000000Z.md", format!("---\nreason: cap\n---\n{fact}"));
    let text = "Mrs Patel has an allergy to latex.";
    let turn = store.json(&format!("log '{text}' -c c --role user"))["ids"].take();
    let add =
        json!({"op": "add", "topic": "clients", "key": "allergy", "text": text, "evidence": turn});
    assert!(rejected(&store, add)["reason"].as_str().unwrap().contains("that key"));
}

#[test]
fn evidence_counts_only_for_the_time_in_which_it_holds() {
    let store = Store::new();
    let say = |text: &str| store.json(&format!("log '{text}' -c c --role user"))["ids"].take();
    let write = |line: &str| store.json(&format!("write {line}"))["fact"]["id"].take();
    let earlier = say("The API is on port 8010.");
    store.set_time("2026-03-31T15:00:00Z");
    let port = write("'The API is on port 8020.'");
    rejected(
        &store,
        json!({"op": "update", "id": port, "text": "The API is on port 8010.", "evidence": earlier}),
    );

    let leave = write("--until 2026-04-10 'Dana is on leave in Spain.'");
    rejected(&store, json!({"op": "add", "text": "Dana is on leave.", "evidence": [leave]}));

    let discount = write("--until 2026-04-01 'The discount is 10%.'");
    store.set_time("2026-04-05T09:00:00Z");
    let turn = say("The discount is now 15%.");
    apply(
        &store,
        json!([{"op": "update", "id": discount, "text": "The discount is 15%.", "evidence": turn}]),
    )
    .ok();
    assert_eq!(store.hits("recall discount"), ["The discount is 15%."]);
}

#[test]
fn facts_that_move_together_keep_their_lists_and_the_order_of_the_plan() {
    let store = Store::new();
    store.put("a.md", "# A\n\n- Tea\n- Jam\n\nNever:\n- shout\n- run\n\n## Work\n\n- Desk\n");
    store.put("b.md", "# B\n\n- Oats\n");
    let moves = [("Oats", "c"), ("Jam", "C"), ("run", "c"), ("Desk", "b"), ("shout", "c")];
    let moves = moves.map(|(text, to)| json!({"op": "move", "id": store.id_of(text), "topic": to}));
    assert_eq!(apply(&store, json!(moves)).json()["rejected"], json!([]));
    assert_eq!(store.read("c.md"), "# C\n\n- Oats\n- Jam\n\nNever:\n- shout\n- run\n");
    assert_eq!(store.texts("a"), ["Tea"]);
    assert!(store.read("b.md").contains("## Work\n\n- Desk\n"));
}
