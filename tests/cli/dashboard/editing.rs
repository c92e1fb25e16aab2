//! An edit changes what the person changed, and nothing else.

use serde_json::json;

use super::actions::{act, editor, refused};
use super::client::Ui;
use super::furnished;
use crate::store::{Store, token};

#[test]
fn a_stale_edit_is_aimed_at_no_other_fact() {
    for (ann, bob) in [("", ""), ("**ann**: ", "**bob**: ")] {
        let (store, bobs) = (Store::new(), format!("- {bob}Bob is allergic to peanuts.\n"));
        store.put("guests.md", format!("- {ann}Ann is allergic to peanuts.\n{bobs}"));
        let ui = Ui::start(&store, "");
        let form = editor(&store, &ui, "Ann").form("edit").with("key", "bob");
        store.put("guests.md", &bobs);
        let page = refused(&store, &ui, &form, 409);
        assert!(page.forms().iter().all(|form| form.name() != "edit"));
        let new = page.says("add it as a new fact").form("add");
        assert_eq!(new.fields["text"], "Ann is allergic to peanuts.");
    }
}

#[test]
fn what_another_changed_meanwhile_is_not_reverted() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let change =
        |old: &str, new: &str| store.put("clients.md", store.read("clients.md").replace(old, new));
    let form = editor(&store, &ui, "Prefers").form("edit").with("text", "Prefers noon.");
    change("source=email", "until=2026-05-01 source=call");
    act(&store, &ui, &form, "write")
        .says("Prefers noon. 31 Mar 2026 Source: call Until 1 May 2026");

    let form = editor(&store, &ui, "Prefers").form("edit").with("source", "mine");
    change("until=2026-05-01 source=call", "until=2026-06-01 source=theirs");
    let page = refused(&store, &ui, &form, 409);
    let again = page.says("Source: theirs").says("source was changed while").form("edit");
    act(&store, &ui, &again, "write").says("Source: mine Until 1 Jun 2026");
}

#[test]
fn direction_marks_survive_an_edit() {
    let (store, marked) = (Store::new(), "\u{2067}שלום\u{2069} \u{202B}a\u{202C}");
    store.batch(
        "write",
        [json!({"text": format!("Greets {marked}"), "key": marked, "source": marked})],
    );
    let (before, ui) = (store.read("general.md"), Ui::start(&store, ""));
    let form = editor(&store, &ui, "Greets").form("edit");
    let text = form.fields["text"].replace("Greets", "Says");
    act(&store, &ui, &form.with("text", &text), "write").says("Says \\u{2067}");
    assert_eq!(store.read("general.md"), before.replace("Greets", "Says"));
}

#[test]
fn an_edit_that_reaches_the_hard_cap_says_so() {
    let store = Store::with_settings("caps: {topic: {soft: 500, hard: 1000}}");
    store.ok(&format!("write '{}'", "aha ".repeat(150)));
    store.ok("write Short.");
    let ui = Ui::start(&store, "");
    ui.page("facts").says("The topic “general” is over its soft cap of 500 B.");
    let form = editor(&store, &ui, "Short").form("edit").with("text", &"oho ".repeat(150));
    act(&store, &ui, &form, "write").says("It read “Short.”. The hard cap was reached");
}

#[test]
fn a_refusal_marks_the_field_at_fault_by_the_name_that_the_form_has() {
    let (store, secret) = (furnished(), token());
    let ui = Ui::start(&store, "");
    let add = ui.page("facts").form("add").with("text", "Harmless.");
    for (field, value, reason) in [
        ("source", &*secret, "the source holds"),
        ("key", &secret, "the label holds"),
        ("key", "a**b", "cannot be a label"),
        ("topic", "../x", "cannot name a topic"),
        ("until", "someday", "someday"),
        ("text", &secret, "the text holds"),
    ] {
        let page = refused(&store, &ui, &add.clone().with(field, value), 422);
        let tags = page.says(reason).html.split('<');
        let marked: Vec<&str> = tags.filter(|tag| tag.contains("aria-invalid")).collect();
        assert!(
            matches!(marked[..], [tag] if tag.contains(&format!("name=\"{field}\""))),
            "{marked:?}"
        );
    }
}

#[test]
fn forgetting_a_suspected_secret_is_warned_of() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let warning = "forgetting destroys that value for good. Forget anyway";
    for (tab, path) in [("facts", "typed.md"), ("archive", "archive/old/typed.md")] {
        ui.page(tab).omits("Forget anyway");
        store.put(path, format!("- Uses {}\n", token()));
        ui.page(tab).says(warning);
    }
}

#[test]
fn a_redacted_source_that_was_not_touched_keeps_its_value() {
    let (store, secret) = (Store::new(), token());
    store.put("notes.md", format!("- Deploys weekly. <!-- 2026-03-01 source={secret} -->\n"));
    let ui = Ui::start(&store, "");
    let form = editor(&store, &ui, "Deploys").form("edit").with("text", "Deploys daily.");
    act(&store, &ui, &form, "write").omits(&secret);
    assert!(store.read("notes.md").contains(&secret));
    assert_eq!(store.places_of(&secret).len(), 1);
}
