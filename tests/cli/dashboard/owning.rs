//! What the owner audits and approves, and that the pages tell the truth about it.

use serde_json::json;

use super::actions::{editor, refused};
use super::client::{Form, Ui};
use super::furnished;
use crate::store::Store;

#[test]
fn a_notice_quotes_what_changed_and_a_refusal_has_no_id_or_comment() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let (id, pin) = (store.id_of("Prefers"), ui.page("facts").form_after("Prefers", "pin"));
    let saved = ui.send(&editor(&store, &ui, "Prefers").form("edit").with("text", "Prefers noon."));
    saved.says("It read “calls: Prefers mornings.”");
    assert!(
        !refused(&store, &ui, &pin, 409)
            .says("That fact was changed or removed")
            .text()
            .contains(&id)
    );

    let forgotten = ui.send(&ui.page("facts").form_after("Prefers", "forget"));
    forgotten.says("Forgotten. “calls: Prefers noon.”");
    let page = refused(&store, &ui, &saved.form("undo"), 409);
    assert!(
        !page.says("That change cannot be undone: “calls: Prefers noon.”").text().contains("<!--")
    );
    ui.send(&forgotten.form("undo")).says("Back: “calls: Prefers noon.”");
}

#[test]
fn an_expired_fact_is_not_said_to_reach_the_agent() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    ui.send(&ui.page("facts").form_after("Dana is on", "pin"))
        .says("not given this fact")
        .omits("every task");
    store.ok(&format!("unpin {}", store.id_of("Dana is on")));
    store.ok("consolidate");
    ui.send(&ui.page("archive").form_after("Dana is on", "restore"))
        .says("but the agent is not given it");
}

#[test]
fn a_relative_date_keeps_its_day() {
    let store = Store::new();
    store.ok("write --on 2026-03-02 'The audit is next Tuesday.'");
    let ui = Ui::start(&store, "");
    refused(&store, &ui, &ui.page("consolidation").form("accept"), 422)
        .says("as it was (\"next Tuesday\" =");
    ui.send(
        &editor(&store, &ui, "audit").form("edit").with("text", "The tax audit is next Tuesday."),
    );
    assert_eq!(store.json("show")["facts"][0]["date"], "2026-03-02");
}

#[test]
fn a_topic_over_its_soft_cap_is_named_wherever_that_shows() {
    let store = Store::with_settings("caps: {topic: {soft: 100}}\n");
    store.put(
        "clients.md",
        (0..9).map(|n| format!("- Client {n} pays late.\n")).collect::<String>(),
    );
    let ui = Ui::start(&store, "");
    assert!(ui.page("/").says("Over a soft cap: clients").html.contains("meter warn"));
    ui.page("problems")
        .says("The topic “clients” is over its soft cap")
        .omits("no cap is exceeded");
}

#[test]
fn a_consolidation_names_what_it_deletes_and_a_stale_preview_is_not_run() {
    let store = furnished();
    store.set_time("2027-03-31T09:00:00Z");
    let ui = Ui::start(&store, "");
    let form =
        ui.page("consolidation").says("no undo brings them back: ticket-1").form("consolidate");
    refused(&store, &ui, &form, 422).says("Tick the box");
    store.ok("write --until 2027-01-01 'The sale is on.'");
    let page = refused(&store, &ui, &form.with("confirm", "on"), 409);
    ui.send(&page.says("has changed after that preview").form("consolidate").with("confirm", "on"));
    assert_eq!(store.places_of("my parcel"), [""; 0]);
}

#[test]
fn a_save_that_meets_a_hand_edit_shows_both_texts() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let form = editor(&store, &ui, "5th").form("edit").with("text", "Invoices go out weekly.");
    store.put("billing.md", store.read("billing.md").replace("on the 5th", "daily"));
    let page = refused(&store, &ui, &form, 409);
    let again = page.says("Invoices go out daily.").says("now reads as shown above").form("edit");
    assert_eq!(
        (&again.fields["id"], &*again.fields["text"]),
        (&store.id_of("daily"), "Invoices go out weekly.")
    );
}

#[test]
fn undoing_a_rename_leads_to_the_topic_under_its_old_name() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let renamed = ui.send(&ui.page("facts?topic=clients").form("rename").with("name", "people"));
    assert_eq!(ui.send(&renamed.form("undo")).texts(), ["Prefers mornings."]);
}

#[test]
fn an_outdated_fact_is_settled_with_one_click() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let page = ui.page("facts");
    ui.send(&page.says("A later fact says “Invoices go out on the 10th.”").form("settle"));
    assert_eq!(store.texts("billing"), ["Invoices go out on the 10th."]);
}

#[test]
fn shared_facts_are_shown_and_have_no_actions() {
    let store = Store::with_settings("reads: [shared]\n");
    store.ok("-a shared write -t hours 'Open from 9 to 18.'");
    store.ok("write 'Likes tea.'");
    let ui = Ui::start(&store, "");
    for place in ["facts?topic=hours", "facts?q=open"] {
        let page = ui.page(place);
        assert!(
            page.says("Shared by local/shared").forms().iter().all(|form| form.name() == "add")
        );
    }
    ui.page("facts").says("hours, shared by local/shared");
}

#[test]
fn a_fact_leads_to_its_history_its_source_and_its_past() {
    let store = furnished();
    store.set_time("2026-04-05T09:00:00Z");
    store.ok("update clients#calls 'Prefers evenings.' --source call");
    let ui = Ui::start(&store, "");
    let history = ui.get(
        &ui.page("facts?topic=clients")
            .links()
            .into_iter()
            .find(|it| it.contains("fact="))
            .unwrap(),
    );
    assert_eq!(
        history.says("Reworded").says("through the command line").says("Source: email").texts(),
        ["Prefers evenings.", "Prefers mornings."]
    );
    ui.page("history?q=evenings").says("Prefers evenings.").omits("Invoices");

    let past = ui.page("facts?topic=clients&as-of=2026-04-04");
    assert_eq!((past.texts(), past.forms().len()), (vec!["Prefers mornings.".to_owned()], 0));
    ui.send(&ui.page("facts?source=call").form("forget-source"))
        .says("Forgot 1 fact. “calls: Prefers evenings.”");
}

#[test]
fn a_held_change_shows_on_the_overview_and_with_its_author() {
    let store = Store::new();
    store.ok("write -t rules --pin 'Refunds need approval.'");
    let input = json!({"command": "str_replace", "path": "/memories/rules.md", "old_str": "need", "new_str": "need no"});
    store.pipe("tool", input.to_string()).ok();
    let ui = Ui::start(&store, "");
    ui.page("/").says("1 to review");
    let page = ui.page("consolidation");
    ui.send(&page.says("Change this fact through the memory tool").form("accept-proposal"))
        .says("Proposed: “Refunds need no approval.”");
    assert_eq!(store.texts(""), ["Refunds need no approval."]);
}

#[test]
fn a_transcripts_neighbours_stand_apart_from_its_matches() {
    let store = furnished();
    store.ok("log -c ticket-1 --role assistant 'Let me look.'");
    let text = Ui::start(&store, "").page("conversations?q=parcel").text();
    let places = ["my parcel", "Without these words", "Let me look"]
        .map(|words| text.find(words).expect(words));
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn the_owner_overrules_the_guard_in_a_form_and_among_the_problems() {
    let (store, text) =
        (furnished(), |what: &str| format!("The {what} code is {} in the novel.", 4800 + 21));
    store.put("books.md", format!("- {}\n", text("door")));
    let ui = Ui::start(&store, "");
    let stale = ui.page("problems").form("accept-finding");
    store.put("books.md", format!("- {}\n", text("safe")));
    refused(&store, &ui, &stale, 409);
    ui.send(&ui.page("problems").form("accept-finding")).says("No problems");

    let form = ui.page("facts").form("add").with("topic", "books").with("text", &text("alarm"));
    refused(&store, &ui, &form, 422).says("The guard is wrong");
    ui.send(&form.with("harmless", "on"));
    assert_eq!(store.texts("books"), [text("safe"), text("alarm")]);
}

#[test]
fn the_context_is_given_also_where_nothing_may_change() {
    let store = furnished();
    let ui = Ui::start(&store, "--read-only");
    let ask = Form { action: ui.with_token("/agents/local/main/context"), fields: [].into() };
    let page = ui.post(&ask.with("message", "invoices"), &[]);
    assert_eq!(page.says("Invoices go out").status, 200);
}
