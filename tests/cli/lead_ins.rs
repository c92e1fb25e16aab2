//! A fact is never served, compared, moved or archived without the line that introduces it.

use serde_json::{Value, json};

use crate::store::{Store, put};

const DEPLOY: &str = "# Deploy\n\nAlways do:\n- run the migrations first\n- restart the workers\n\n\
                      Never do on a Friday:\n- restart the workers\n- drop the cache\n\n\
                      To reset the sandbox, run:\n\n```sh\nmake nuke seed\n```\n";
const NEVER: &str = "Never do on a Friday:";
const SMALL_CAPS: &str = "caps: {topic: {soft: 600, hard: 900}}";

fn with(text: &str) -> Store {
    let store = Store::new();
    store.put("deploy.md", text);
    store
}

/// Returns the lead-in and text of each fact.
fn pairs(facts: &Value) -> Vec<(&str, &str)> {
    let facts = facts.as_array().unwrap().iter();
    facts
        .map(|fact| (fact["lead_in"].as_str().unwrap_or(""), fact["text"].as_str().unwrap()))
        .collect()
}

#[test]
fn an_item_is_served_under_its_lead_in() {
    let store = with(DEPLOY);
    let id = store.id_of("cache");
    let plain = format!("- [deploy] {NEVER}\n  - {id} undated drop the cache\n");
    assert_eq!(store.ok("recall cache"), plain);
    assert_eq!(pairs(&store.json("recall cache")["hits"]), [(NEVER, "drop the cache")]);
    assert!(store.ok("context 'what about the cache'").contains(&plain));
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": store.home(), "prompt": "drop the cache?"});
    assert!(store.pipe("hook -a main", event.to_string()).ok().contains(NEVER));
    assert!(store.ok("write -t ops 'Drop the cache hourly.'").contains(NEVER));
}

#[test]
fn a_lead_in_brings_what_it_introduces_and_is_given_once() {
    let store = with(DEPLOY);
    let found = store.json("recall reset sandbox");
    assert_eq!(
        pairs(&found["hits"]),
        [("To reset the sandbox, run:", "```sh\nmake nuke seed\n```")]
    );
    assert_eq!(found["omitted"], 0);
    assert_eq!(store.hits("recall friday"), ["restart the workers", "drop the cache"]);
    assert_eq!(store.json("recall restart on friday")["hits"][0]["lead_in"], NEVER);
    for line in ["recall friday", "recall", "show", "context friday", "consolidate --brief"] {
        assert_eq!(store.ok(line).matches(NEVER).count(), 1, "{line}");
    }
}

#[test]
fn no_budget_or_limit_leaves_an_item_bare() {
    let store = with(DEPLOY);
    let lines = (10..90).step_by(4).flat_map(|tokens| {
        [format!("recall --budget {tokens}"), format!("recall workers cache --budget {tokens}")]
    });
    for line in lines.chain(["recall -n 2".to_owned(), "recall -n 1 cache".to_owned()]) {
        let text = store.ok(&line);
        assert!(text.contains(NEVER) || !text.contains("drop the cache"), "{line}: {text}");
    }
    assert_eq!(store.hits("recall -n 1 friday").len(), 1);
}

#[test]
fn lead_ins_are_told_by_their_marks_in_any_language() {
    let introducing = [
        "金曜日は禁止：\n",
        "Jamais le vendredi :\n\n",
        "**Never on Fridays**\n\n",
        "**Never:**\n",
        "**Never**:\n\n",
        "__Nie am Freitag__\n\n",
        "🚫 **Never**\n\n",
        "Never: 🚫\n\n",
        "Things to avoid\n\n",
        "What must not happen?\n\n",
        "None is allowed on a Friday.\n",
        "These must never run in production.\n\n",
        "Never do any of these things\non a Friday:\n\n",
    ];
    for above in introducing {
        let store = with(&format!("{above}- restart\n\n- drop the cache\n"));
        assert_eq!(store.json("recall cache")["hits"][0]["lead_in"], above.trim_end());
    }
    for above in [
        "We deploy daily.\n\n",
        "**Owner**: Dana\n\n",
        "Never:\n\n---\n\n",
        "Never:\n- a\n\nDone.\n\n",
        "- Owner:\n",
        "Thanks :)\nall good.\n\n",
    ] {
        let store = with(&format!("{above}- drop the cache\n"));
        assert_eq!(store.json("recall cache")["hits"][0]["lead_in"], Value::Null, "{above}");
    }
}

#[test]
fn lead_ins_nest() {
    let store = with(
        "**Staging**\n\nAlways:\n- seed\n\nNever:\n- wipe\n\n**Production**\n\nNever:\n- wipe\n",
    );
    let found = store.json("recall wipe");
    assert_eq!(
        pairs(&found["hits"]),
        [("**Production**\nNever:", "wipe"), ("**Staging**\nNever:", "wipe")]
    );
    let store = with("To release:\n1. Build it:\n```\nmake dist\n```\n2. Upload it\n");
    assert_eq!(store.json("recall dist")["hits"][0]["lead_in"], "To release:\n1. Build it:");
    assert_eq!(store.json("recall upload")["hits"][0]["lead_in"], "To release:");
}

#[test]
fn two_commands_with_a_word_between_them_share_a_lead_in() {
    let text = "# Deploy\n\nNever run:\n\n```\nwipe\n```\n\nor\n\n```\nnuke\n```\n";
    let store = with(text);
    assert_eq!(store.json("recall nuke")["hits"][0]["lead_in"], "Never run:\nor");
    store.ok(&format!("move {} -t other", store.id_of("Never")));
    assert_eq!(store.read("other.md"), text.replace("Deploy", "Other"));
}

#[test]
fn a_step_goes_where_its_number_belongs_and_a_long_list_has_no_hole() {
    let store = Store::new();
    for text in ["1. stop\n2. start\n", "1. back up\n2. stop\n3. start\n"] {
        put(&store.home().join("deploy.md"), text);
        store.ok("import deploy.md");
    }
    for topic in ["other", "deploy"] {
        store.ok(&format!("move {} -t {topic}", store.id_of("start")));
    }
    assert_eq!(store.texts("deploy"), ["back up", "stop", "start"]);

    let steps: Vec<String> =
        (1..=25).map(|number| format!("{number}. Do thing {number}\n")).collect();
    let found = with(&format!("Release steps:\n{}", steps.concat())).json("recall release steps");
    assert_eq!(
        (&found["hits"][19]["step"], &found["hits"][20], &found["omitted"]),
        (&json!(20), &Value::Null, &json!(5))
    );
}

#[test]
fn what_may_stand_under_a_lead_in_by_accident_is_pointed_out() {
    let store = with("Old setup:\n- **host**: a\n- Bob likes tea <!-- 2026-01-01 -->\n");
    assert_eq!(store.json("check")["advice"][0]["line"], 3);
    assert!(store.ok("write -t deploy -k host b").contains("under \"Old setup:\""));
}

#[test]
fn consolidate_and_import_change_nothing() {
    let steps = "# Deploy\n\n1. Run the tests\n2. Tag it\n3. Run the tests\n";
    let repeats =
        "# Deploy\n\nRust is fast.\n\nPros:\n- mature\n\nGo is simple.\n\nPros:\n- mature\n";
    for text in [DEPLOY, steps, repeats] {
        let store = with(text);
        assert_eq!(store.json("consolidate")["suggestions"], json!([]), "{text}");
        assert_eq!(store.read("deploy.md"), text);

        let other = Store::new();
        put(&other.home().join("deploy.md"), text);
        assert_eq!(other.json("import deploy.md")["duplicate"], 0);
        assert_eq!(other.json("import deploy.md")["facts"], 0);
        assert_eq!(other.read("deploy.md"), text);

        let copy = Store::new();
        copy.pipe("import -", store.ok("export")).ok();
        assert_eq!(copy.read("deploy.md"), text);
    }
}

#[test]
fn a_repeat_within_one_list_is_a_duplicate() {
    let store = with("Never:\n- wipe\n- Wipe.\n\n<!-- -->\n\n- wipe\n");
    store.ok("consolidate");
    assert_eq!(store.read("deploy.md"), "Never:\n- wipe\n\n<!-- -->\n\n- wipe\n");
}

#[test]
fn a_procedure_is_served_whole_and_in_order() {
    let steps: String = (1..=8).map(|number| format!("{number}. Do thing {number}\n")).collect();
    for above in ["## Release\n\n", "To release:\n"] {
        let store = with(&format!("{above}{steps}"));
        let text = store.ok("recall release");
        let places: Vec<_> = steps.lines().map(|step| text.find(step).unwrap()).collect();
        assert!(places.is_sorted(), "{text}");
    }
}

#[test]
fn a_short_section_that_is_asked_for_by_name_is_served_whole() {
    let items =
        |name: &str| (1..=4).map(|number| format!("- {name} part {number}\n")).collect::<String>();
    let store = with(&format!(
        "## Checklist\n### Before\n{}### After\n{}## Owners\n- Dana\n",
        items("early"),
        items("late")
    ));
    assert_eq!(store.ok("recall what is on the deploy checklist").matches(" part ").count(), 8);
    assert_eq!(store.hits("recall -n 2 checklist").len(), 2);
    let tasks: String =
        ('a'..='g').map(|name| format!("- TODO: {name}x\n- DONE: {name}y\n")).collect();
    assert_eq!(with(&format!("## Plan\n{tasks}")).ok("recall todo").matches("TODO").count(), 7);
}

#[test]
fn a_cap_leaves_each_item_with_its_lead_in_and_restore_joins_the_list() {
    let items: String = (0..60).map(|number| format!("- forbidden act {number}\n")).collect();
    let text = format!("# Deploy\n\nAlways do:\n- test\n\n{NEVER}\n{items}");
    let store = Store::with_settings(SMALL_CAPS);
    store.put("deploy.md", &text);
    store.ok("consolidate");
    let found = store.json("recall --archived -n 99 --budget 9000 forbidden");
    assert_eq!(pairs(&found["hits"]).iter().filter(|(lead_in, _)| *lead_in == NEVER).count(), 60);
    assert!((2..30).contains(&store.texts("deploy").len()));
    assert!(!store.read("deploy.md").contains("Always"));
    assert_eq!(store.json("restore deploy")["skipped"], 0);
    assert_eq!(store.read("deploy.md"), text);
}

#[test]
fn a_pin_or_a_last_day_on_a_lead_in_holds_for_its_items() {
    let store = with(&format!(
        "{DEPLOY}\nDuring the freeze: <!-- until=2026-01-01 -->\n- ask Dana\n- call Eve <!-- until=2027-01-01 -->\n"
    ));
    assert!(store.hits("recall Dana").is_empty());
    store.ok(&format!("pin {}", store.id_of("Friday")));
    assert!(store.ok("recall migrations").contains("drop the cache"));
    store.ok("consolidate");
    assert_eq!(store.json("recall Eve")["hits"][0]["lead_in"], "During the freeze:");
    store.ok("archive deploy");
    assert_eq!(store.texts("deploy"), [NEVER, "restart the workers", "drop the cache"]);
    assert_eq!(store.json("recall --archived Dana")["hits"][0]["lead_in"], "During the freeze:");
}

#[test]
fn a_new_fact_stands_apart_from_the_list_that_ends_the_file() {
    let text = format!("# Deploy\n\n{NEVER}\n- drop the cache\n");
    let store = with(&text);
    let written = store.json("write -t deploy 'drop the cache'");
    assert_eq!((&written["action"], &written["fact"]["lead_in"]), (&json!("added"), &Value::Null));
    assert_eq!(
        store.read("deploy.md"),
        format!("{text}\n<!-- -->\n\n- drop the cache <!-- 2026-03-31 -->\n")
    );
    store.ok(&format!("forget {}", written["fact"]["id"].as_str().unwrap()));
    assert_eq!(store.read("deploy.md"), text);

    store.batch("write", ["One.", "Two."].map(|text| json!({"text": text, "topic": "deploy"})));
    assert_eq!(pairs(&store.json("show")["facts"])[2..], [("", "One."), ("", "Two.")]);
}

#[test]
fn moved_items_take_their_lead_in_along_and_end_up_in_one_list() {
    let store = with(DEPLOY);
    store.ok(&format!("move {} -t friday", store.id_of("cache")));
    store.ok("write -t friday 'Lunch is at noon.'");
    let restart = store.json("recall -t deploy friday")["hits"][0]["id"].clone();
    store.ok(&format!("move {} -t friday", restart.as_str().unwrap()));
    assert!(store.read("friday.md").starts_with(&format!(
        "# Friday\n\n{NEVER}\n- drop the cache\n- restart the workers\n\n<!-- -->"
    )));
    assert!(!store.read("deploy.md").contains("Friday"));

    store.ok(&format!("move {} -t sandbox", store.id_of("sandbox")));
    assert_eq!(
        store.read("sandbox.md"),
        "# Sandbox\n\nTo reset the sandbox, run:\n\n```sh\nmake nuke seed\n```\n"
    );
}

#[test]
fn a_lead_in_goes_only_with_its_items_and_can_be_reworded() {
    let store = with(DEPLOY);
    let (lead_in, command) = (store.id_of("sandbox"), store.id_of("nuke"));
    assert!(store.fails(4, &format!("forget {lead_in}")).contains(&command));
    let plan = json!({"operations": [{"op": "retire", "id": lead_in}]}).to_string();
    assert!(store.pipe("consolidate --apply - --json", plan).out.contains("introduces others"));
    store.ok(&format!("forget {lead_in} {command}"));

    store.ok(&format!("update {} 'Do none of these at weekends.'", store.id_of("Friday")));
    assert_eq!(store.json("recall cache")["hits"][0]["lead_in"], "Do none of these at weekends.");
    store.ok("purge migrations --yes");
    store.ok("purge do: --yes");
    assert!(
        store.json("recall workers")["hits"]
            .as_array()
            .unwrap()
            .iter()
            .all(|hit| hit["lead_in"].is_string())
    );
}

#[test]
fn a_plan_does_not_take_one_list_for_another() {
    let store = with(DEPLOY);
    let id = store.id_of("restart");
    let operations = json!([
        {"op": "supersede", "id": id, "by": format!("{id}-2")},
        {"op": "merge", "ids": [id, format!("{id}-2")], "text": "restart the workers"},
        {"op": "add", "topic": "ops", "text": "Drop the cache on a Friday.", "evidence": [store.id_of("cache")]},
    ]);
    let ran =
        store.pipe("consolidate --apply - --json", json!({"operations": operations}).to_string());
    assert_eq!(ran.json()["applied"], json!([]));
}

#[test]
fn a_second_import_puts_a_new_item_in_its_list() {
    let store = Store::new();
    for text in [DEPLOY.to_owned(), DEPLOY.replace("first\n", "first\n- drop the cache\n")] {
        put(&store.home().join("deploy.md"), text);
        store.ok("import deploy.md");
    }
    assert_eq!(
        store.read("deploy.md"),
        DEPLOY.replacen("workers\n", "workers\n- drop the cache\n", 1)
    );
}

#[test]
fn an_export_that_was_filtered_or_names_no_lead_ins_keeps_them() {
    let export = with(DEPLOY).ok("export");
    let filtered = export.lines().find(|line| line.contains("cache")).unwrap();
    let without_field = export.lines().map(|line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().remove("lead_in");
        format!("{record}\n")
    });
    for records in [filtered.to_owned(), without_field.collect()] {
        let store = Store::new();
        store.pipe("import -", records).ok();
        assert_eq!(store.json("recall cache")["hits"][0]["lead_in"], NEVER);
    }
}

#[test]
fn a_fact_stays_out_of_the_list_when_the_write_that_ended_it_is_undone() {
    let store = with("Never do on a Friday:\n- drop the cache\n");
    let first = store.json("write -t deploy One")["operation"].clone();
    store.ok("write -t deploy Two");
    store.ok(&format!("undo {}", first.as_str().unwrap()));
    assert_eq!(pairs(&store.json("show")["facts"])[1..], [(NEVER, "drop the cache"), ("", "Two")]);
}
