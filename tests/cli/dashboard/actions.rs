//! What the forms do.

use serde_json::json;

use super::client::{Form, Page, Ui};
use super::furnished;
use crate::store::{Store, each, token};

/// Sends a form, and checks that the history has its change from the dashboard.
#[track_caller]
pub(super) fn act(store: &Store, ui: &Ui, form: &Form, kind: &str) -> Page {
    let last = || store.json("history -n 1")["operations"][0].clone();
    let (before, page, after) = (last(), ui.send(form), last());
    assert_ne!(before["id"], after["id"]);
    assert_eq!((&after["actor"], &after["kind"]), (&json!("dashboard"), &json!(kind)));
    page
}

/// Sends a form that must be refused and change nothing.
#[track_caller]
pub(super) fn refused(store: &Store, ui: &Ui, form: &Form, status: u16) -> Page {
    let (before, page) = (store.files(), ui.post(form, &[]));
    assert_eq!((page.status, store.files()), (status, before), "{}", page.text());
    page.omits("`mem ").omits("“mem ");
    page
}

pub(super) fn editor(store: &Store, ui: &Ui, text: &str) -> Page {
    ui.page(&format!("facts?edit={}", store.id_of(text)))
}

#[test]
fn a_first_fact_can_be_added_to_an_empty_store() {
    let store = Store::new();
    let ui = Ui::start(&store, "");
    let page = ui.get(&ui.page("/").link("Add a first fact yourself"));
    let form = page.says("remembers nothing yet").form("add").with("text", "Two\r\nlines.");
    let form = form.with("topic", "Büro/a&b").with("key", "k").with("pin", "on");
    let form = form.with("until", "2026-05-01").with("source", "Mara");
    let page = act(&store, &ui, &form, "write");
    page.says("Added to Büro/a&b.").says("Pinned 31 Mar 2026 Source: Mara Until 1 May 2026");
    assert_eq!(store.texts("'Büro/a&b'"), ["Two\nlines."]);
    act(&store, &ui, &form.with("text", "Other."), "write").says("Replaced the fact");
}

#[test]
fn a_fact_is_corrected_to_the_letter() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let form = editor(&store, &ui, "Prefers").form("edit").with("text", "Prefers afternoons.");
    act(&store, &ui, &form, "write").says("Saved.");
    let line = "- **calls**: Prefers afternoons. <!-- 2026-03-31 source=email -->\n";
    assert!(store.read("clients.md").ends_with(line));

    // To a write, these would only confirm the fact.
    let form = editor(&store, &ui, "Prefers").form("edit").with("text", "prefers afternoons");
    act(&store, &ui, &form.with("key", "").with("source", ""), "write");
    assert!(store.read("clients.md").ends_with("\n- prefers afternoons <!-- 2026-03-31 -->\n"));
}

#[test]
fn facts_are_pinned_moved_and_forgotten_and_that_is_undone() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let page = act(&store, &ui, &ui.page("facts").form_after("Prefers", "pin"), "pin");
    assert_eq!(each(&store.json("recall")["pinned"], "text"), ["Prefers mornings."]);
    act(&store, &ui, &page.form("unpin"), "unpin");

    let moving = editor(&store, &ui, "Prefers").form("move");
    let page = refused(&store, &ui, &moving.clone().with("topic", "../x"), 422);
    assert_eq!(page.says("cannot name a topic").form("move").fields["topic"], "../x");
    let page = act(&store, &ui, &moving.with("topic", "people"), "move");
    assert_eq!(store.texts("people"), ["Prefers mornings."]);

    let (before, forget) = (store.files(), page.form_after("Prefers", "forget"));
    let page = act(&store, &ui, &forget, "forget");
    assert!(store.texts("people").is_empty());
    refused(&store, &ui, &forget, 409).says("That fact was changed or removed");
    act(&store, &ui, &page.says("Forgotten.").form("undo"), "undo");
    assert_eq!(store.files(), before);
}

#[test]
fn a_topic_is_described_renamed_archived_and_restored() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let describe = ui.page("facts?topic=billing").form("describe").with("description", "Money");
    let page = act(&store, &ui, &describe, "describe");
    refused(&store, &ui, &page.form("rename").with("name", "clients"), 409).says("exists already");
    let page = act(&store, &ui, &page.form("rename").with("name", "money"), "rename");
    act(&store, &ui, &page.says("money Money").form("archive"), "archive");
    assert!(store.texts("money").is_empty());

    let archive = ui.page("archive");
    act(&store, &ui, &archive.form_after("The kiln", "restore"), "move").says("Restored to old.");
    act(&store, &ui, &archive.form_after(">money<", "restore-topic"), "restore");
    assert_eq!((store.texts("old").len(), store.texts("money").len()), (1, 2));
    ui.page("archive").says("The archive is empty");
}

#[test]
fn a_restore_that_reaches_the_hard_cap_says_so() {
    let store = Store::with_settings("caps: {topic: {soft: 500, hard: 1000}}");
    for letter in ["a", "b"] {
        store.ok(&format!("write '{}'", format!("{letter}ha ").repeat(150)));
    }
    let ui = Ui::start(&store, "");
    act(&store, &ui, &ui.page("archive").form("restore"), "move").says("The hard cap was reached");
}

#[test]
fn a_secret_is_refused_beside_its_field_and_only_it_is_not_sent_back() {
    let (store, secret) = (furnished(), token());
    let ui = Ui::start(&store, "");
    let text = format!("Deploys use {secret} on Fridays.");
    let forms = [
        ui.page("facts").form("add"),
        editor(&store, &ui, "Prefers").form("edit"),
        ui.page("conversations?conversation=ticket-1").form("state"),
    ];
    for form in &forms {
        let page = refused(&store, &ui, &form.clone().with("text", &text), 422);
        page.omits(&secret).says("on Fridays. Refused: the").says("looks like a secret (token)");
        assert_eq!(
            page.form(form.name()).fields["text"],
            "Deploys use [redacted: token] on Fridays."
        );
    }
    for field in ["key", "source", "topic", "until"] {
        let form = forms[0].clone().with("text", "Harmless.").with(field, &secret);
        assert_eq!(
            refused(&store, &ui, &form, 422).omits(&secret[..20]).form("add").fields["text"],
            "Harmless."
        );
    }
    let by_label = forms[0].clone().with("key", "door code").with("text", "48217");
    refused(&store, &ui, &by_label, 422).omits(">48217");
    assert!(store.places_of(&secret).is_empty());
}

#[test]
fn a_stale_edit_is_explained_and_what_was_typed_is_kept() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let form = editor(&store, &ui, "Prefers").form("edit").with("text", "Mine.");
    store.ok("write -t clients -k calls Theirs.");
    let page = refused(&store, &ui, &form, 409);
    page.says("Theirs.").says("Mine. Not saved: this fact was changed while you were editing");
    act(&store, &ui, &page.form("edit"), "write");
    assert_eq!(store.texts("clients"), ["Mine."]);

    store.ok("forget clients#calls");
    let page = refused(&store, &ui, &form, 409);
    act(&store, &ui, &page.says("add it as a new fact").form("add"), "write");
    assert_eq!(store.texts("clients"), ["Mine."]);

    let state = ui.page("conversations?conversation=ticket-1").form("state").with("text", "Mine.");
    store.ok("state -c ticket-1 Theirs.");
    act(&store, &ui, &refused(&store, &ui, &state, 409).says("Theirs.").form("state"), "state");
    assert_eq!(store.json("state -c ticket-1")["text"], "Mine.");
}

#[test]
fn the_history_undoes_a_hand_edit_and_says_what_it_cannot() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let before = store.files();
    store.put("clients.md", store.read("clients.md").replace("mornings", "evenings"));
    let page = ui.page("history");
    assert_eq!(
        page.says("edited by hand").texts()[..2],
        ["calls: Prefers mornings.", "calls: Prefers evenings."]
    );
    refused(&store, &ui, &page.form_after("Wrote 5 facts", "undo"), 409).says("has changed since");
    act(&store, &ui, &page.form("undo"), "undo").says("edited by hand Undone");
    assert_eq!(store.files(), before);
}

#[test]
fn consolidation_is_previewed_and_run() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let page = ui.page("consolidation");
    assert!(
        page.says("Archives 1 fact whose last day has passed.")
            .html
            .contains(r#"<del><span class="text">Dana is on leave."#)
    );
    act(&store, &ui, &page.form("consolidate"), "consolidate")
        .says("no duplicates or expired facts");
    assert!(store.texts("staff").is_empty());
    ui.page("archive").says("staff Expired");
}

#[test]
fn either_of_two_competing_facts_can_be_kept() {
    for (side, kept, reason) in
        [("Newer", "10th", "Replaced by a newer"), ("Older", "5th", "No longer needed")]
    {
        let store = furnished();
        let ui = Ui::start(&store, "");
        let form = ui.page("consolidation").form_after(side, "accept");
        act(&store, &ui, &form, "consolidate").says("Nothing to decide");
        assert_eq!(store.texts("billing"), [format!("Invoices go out on the {kept}.")]);
        ui.page("archive").says(reason);
        refused(&store, &ui, &form, 409).says("no longer holds");
    }
}

#[test]
fn every_other_kind_of_suggestion_can_be_accepted() {
    let store = Store::with_settings("caps: {topic: {soft: 200, hard: 8KiB}}");
    store.ok("write -t plans 'The audit starts next week.'");
    store.ok("write -t ancient --on 2020-01-01 'The logo is green.'");
    for text in [
        "Ana runs payroll.",
        "Bo waters ferns.",
        "Cy signs leases.",
        "Di tunes pianos.",
        "Ed brews tea.",
        "Flo keeps bees.",
    ] {
        store.ok(&format!("write -t big '{text}'"));
    }
    let ui = Ui::start(&store, "");
    let page = ui.page("consolidation");
    let reword =
        page.form_after("not mean the same", "accept").with("text", "The audit starts on 6 April.");
    act(&store, &ui, &reword, "write");
    act(&store, &ui, &page.form_after("over its soft cap", "accept").with("topic", "half"), "move");
    let retire = page.form_after("half a year", "accept");
    store.ok(&format!("pin {}", store.id_of("logo")));
    refused(&store, &ui, &retire, 409);
    store.ok("undo");
    act(&store, &ui, &retire, "consolidate").says("Nothing to decide");
    assert_eq!(store.texts("plans"), ["The audit starts on 6 April."]);
    assert_eq!((store.texts("half").len(), store.texts("ancient").len()), (3, 0));
}

#[test]
fn a_pinned_fact_does_not_give_way() {
    let store = furnished();
    store.ok(&format!("pin {}", store.id_of("5th")));
    let ui = Ui::start(&store, "");
    refused(&store, &ui, &ui.page("consolidation").form("accept"), 409).says("is pinned");
}

#[test]
fn a_dismissed_suggestion_is_made_to_nobody_until_it_is_asked_for() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let suggested = || each(&store.json("consolidate --dry-run")["suggestions"], "kind");
    let before = store.files();
    assert_eq!(suggested(), ["conflict"]);
    let page = ui.send(&ui.page("consolidation").form("dismiss"));
    page.says("Nothing to decide").says("1 suggestion dismissed");
    assert_eq!((suggested().len(), store.files()), (0, before));
    ui.send(&page.form("reconsider")).says("may contradict");
}

#[test]
fn a_proposal_is_accepted_or_dismissed() {
    for (action, left) in [("accept", 0), ("dismiss", 1)] {
        let store = furnished();
        let ui = Ui::start(&store, "");
        ui.page("/").says("1 to review");
        let page = ui.page("consolidation");
        page.says("Now calls Prefers mornings.").says("Would stay Invoices go out on the 10th.");
        let form = page.form(&format!("{action}-proposal"));
        if action == "accept" {
            act(&store, &ui, &form, "consolidate")
        } else {
            ui.send(&form)
        };
        assert_eq!(store.texts("clients").len(), left);
        ui.page("/").omits("to review");
    }
}

#[test]
fn problems_are_listed_and_repaired() {
    let (store, secret) = (furnished(), token());
    store.append("billing.md", &format!("- Uses {secret}\n"));
    let ui = Ui::start(&store, "");
    ui.page("/").says("1 problem");
    let page = ui.page("problems");
    let form =
        page.says("(token) in “Uses [redacted: token]”. secret billing.md, line 5").form("fix");
    ui.send(&form).says("1 problem");
    let forget = ui.page("facts").form_after("[redacted: token]", "forget");
    assert_eq!(ui.post(&forget, &[]).says("Nothing was changed").status, 409);
    assert!(store.read("billing.md").contains(&secret));
    act(&store, &ui, &form.with("destroy", "on"), "fix").says("No problems");
    assert!(store.places_of(&secret).is_empty());
}

#[test]
fn clearing_takes_a_confirmation_and_one_agent_alone() {
    let store = furnished();
    store.ok("-a other write Stays.");
    let ui = Ui::start(&store, "");
    let form = ui.page("erase").form("clear");
    refused(&store, &ui, &form, 422).says("Tick the box");
    act(&store, &ui, &form.with("confirm", "on"), "forget").says("Forgot 5 facts.");
    assert!(store.texts("").is_empty());
    assert_eq!(store.texts("-a other"), ["Stays."]);
}

#[test]
fn a_purge_is_previewed_and_needs_its_typed_confirmation() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let form = ui.page("erase").form("purge").with("words", "invoices");
    let preview = form.with("confirm", "purge").with("preview", "yes");
    let page = refused(&store, &ui, &preview, 200);
    page.says("A purge of “invoices” would destroy 2 facts");
    assert_eq!(
        page.texts(),
        [
            "Invoices go out on the 5th.",
            "Invoices go out on the 10th.",
            "A proposal to supersede one of these facts"
        ]
    );
    let form = page.form("purge");
    for typed in ["", "yes"] {
        let page = refused(&store, &ui, &form.clone().with("confirm", typed), 422);
        assert_eq!(page.says("Nothing was destroyed").form("purge").fields["words"], "invoices");
    }
    act(&store, &ui, &form.with("confirm", "purge"), "purge").says("Destroyed 2 facts");
    assert!(store.places_of("invoices").is_empty());
    assert!(ui.crawl().values().all(|page| !page.html.contains("Invoices")));
}

#[test]
fn a_purge_that_was_not_previewed_is_previewed_first() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let blank = ui.page("erase").form("purge").with("words", "parcel");
    refused(&store, &ui, &blank.clone().with("confirm", "purge"), 409).says("had not seen");
    let page = refused(&store, &ui, &blank, 200);
    assert_eq!(page.texts(), ["user: Where is my parcel?"]);

    let seen = page.form("purge").with("confirm", "purge");
    let page = refused(&store, &ui, &seen.clone().with("words", "kiln"), 409);
    page.says("A purge of “kiln”").says("The kiln fires on Fridays.").says("archive/old/");
    store.ok("write 'The parcel is lost.'");
    let page = refused(&store, &ui, &seen, 409);
    act(&store, &ui, &page.says("is lost").form("purge").with("confirm", "purge"), "purge");
}

#[test]
fn a_split_that_reaches_the_hard_cap_says_so() {
    let store = Store::with_settings("caps: {topic: {soft: 200, hard: 1000}}");
    for text in [
        "Ana runs payroll.",
        "Bo waters ferns.",
        "Cy signs leases.",
        "Di tunes pianos.",
        "Ed brews tea.",
        "Flo keeps bees.",
    ] {
        store.ok(&format!("write -t big '{text}'"));
    }
    store.ok(&format!("write -t full '{}'", "aha ".repeat(230)));
    let ui = Ui::start(&store, "");
    ui.page("facts").says("The topics “big”, “full” are each over their soft cap of 200 B.");
    let split = ui.page("consolidation").form_after("soft cap <small>in big", "accept");
    act(&store, &ui, &split.with("topic", "full"), "move").says("The hard cap was reached");
}

#[test]
fn a_change_too_small_to_show_is_not_spelled_as_one() {
    let store = Store::new();
    store.put("notes.md", format!("- {}\n- Hi.\n- Hi.\n", "a".repeat(5080)));
    store.ok("check --fix");
    let ui = Ui::start(&store, "");
    let form = ui.page("consolidation").says("memory would stay at").form("consolidate");
    act(&store, &ui, &form, "consolidate").says("Consolidated. Memory stays at");
}

#[test]
fn the_notice_says_what_the_checks_held_back_of_the_models_plan() {
    let store = Store::new();
    store.ok("write 'Ann likes tea.'");
    let plan = json!({"operations": [{"op": "retire", "id": "00000000", "reason": "old"}]});
    let command = json!(["echo", plan.to_string()]);
    store.settings("mem.yaml", &format!("model: {{command: {command}}}\n"));
    let ui = Ui::start(&store, "");
    ui.send(&ui.page("consolidation").form("consolidate"))
        .says("Consolidated. Nothing was changed.")
        .says("The checks held back 1 operation of the model");
}
