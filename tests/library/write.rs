//! Adding, confirming and replacing facts.

use mem::{Action, ErrorKind};

use crate::store::{DraftBuilder, TestStore, date, fact};

#[test]
fn a_key_holds_one_value() {
    let store = TestStore::new();
    store.add(fact("Prefers morning calls.").topic("clients").key("contact-time"));
    let written =
        store.add(fact("Prefers afternoon calls.").topic("clients").key("contact-time")).value;
    assert_eq!(written.action, Action::Replaced);
    assert_eq!(written.replaced.unwrap().text, "Prefers morning calls.");
    assert_eq!(
        store.read("clients.md"),
        "# Clients\n\n- **contact-time**: Prefers afternoon calls. <!-- 2026-03-31 -->\n"
    );
}

#[test]
fn a_duplicate_renews_the_date_and_drops_a_past_until() {
    let store = TestStore::new();
    let text = "Invoices go out on the 5th.";
    store.add(fact(text).on("2026-01-01").until("2026-02-01").source("email"));
    let again = store.add(fact("invoices  go out on the 5th").pinned());
    assert_eq!(again.value.action, Action::Confirmed);
    assert_eq!(
        store.read("general.md"),
        format!("# General\n\n- {text} <!-- 2026-03-31 pinned source=email -->\n")
    );
    assert_eq!(store.add(fact("Invoices go out on the 15th.")).value.action, Action::Added);
}

#[test]
fn an_update_keeps_the_key_and_the_pin_and_makes_the_old_id_stale() {
    let store = TestStore::new();
    let id = store.add(fact("Basic").topic("acme").key("plan").pinned()).value.fact.id;
    let updated = store.add(fact("Premium").replacing(&id)).value.fact;
    assert_eq!((updated.key.as_deref(), updated.pinned), (Some("plan"), true));
    let error = store.refuses(ErrorKind::NotFound, |it| it.write(&fact("Free").replacing(&id)));
    assert!(error.hint().contains("mem recall"));
    store.add(fact("Free").replacing("Acme#Plan"));
    assert_eq!(store.texts(), ["Free"]);
}

#[test]
fn an_update_keeps_the_last_day_and_the_source_until_told_otherwise() {
    let store = TestStore::new();
    store.add(fact("Dana is on laeve.").key("leave").until("2026-05-01").source("email"));
    let update = || fact("Dana is on leave.").replacing("general#leave");
    let updated = store.add(update()).value.fact;
    assert_eq!(updated.until, Some(date("2026-05-01")));
    assert_eq!(updated.source.as_deref(), Some("email"));
    assert_eq!(store.add(update().with(|draft| draft.clears_until = true)).value.fact.until, None);
}

#[test]
fn a_new_value_for_a_key_does_not_inherit_the_last_day() {
    let store = TestStore::new();
    store.add(fact("Ten off.").key("offer").until("2026-05-01"));
    assert_eq!(store.add(fact("No offer.").key("offer")).value.fact.until, None);
}

#[test]
fn a_key_in_two_sections_needs_the_section() {
    let store = TestStore::with_topic("rules", "## A\n- **Why:** one\n\n## B\n- **Why:** two\n");
    let draft = fact("three").topic("rules").key("why");
    let error = store.refuses(ErrorKind::Ambiguous, |memory| memory.write(&draft));
    assert!(error.to_string().contains("lines 2, 5"));
    store.refuses(ErrorKind::Ambiguous, |memory| memory.forget(&["rules#why"]));
    store.add(draft.section("b"));
    assert_eq!(
        store.read("rules.md"),
        "## A\n- **Why:** one\n\n## B\n- **Why:** three <!-- 2026-03-31 -->\n"
    );
}

#[test]
fn a_write_names_the_fact_that_it_may_make_untrue() {
    let store = TestStore::new();
    store.add(fact("Sam works at Acme").on("2026-01-01"));
    store.add(fact("The boiler is serviced in May"));
    let similar = store.add(fact("Sam works at Globex")).value.similar;
    assert_eq!(Vec::from_iter(similar.iter().map(|fact| &fact.text)), ["Sam works at Acme"]);
    assert_eq!(store.hits("where does Sam work"), ["Sam works at Globex", "Sam works at Acme"]);
}

#[test]
fn an_older_value_for_a_key_goes_to_the_archive() {
    let store = TestStore::new();
    store.add(fact("Thursday").key("day").on("2026-03-01"));
    let before = store.files();
    let older = store.add(fact("Monday").key("day").on("2026-01-01").pinned()).value;
    assert_eq!(older.action, Action::Superseded);
    assert!(store.read(&older.fact.path).contains("reason: superseded"));
    assert_eq!(store.texts(), ["Thursday"]);
    assert_eq!(store.hits_with_archive("Monday"), ["Thursday", "Monday"]);
    store.undo(None).unwrap();
    assert_eq!(store.files(), before);
}

#[test]
fn an_explicit_update_replaces_a_newer_value() {
    let store = TestStore::new();
    store.add(fact("Thursday").key("day").on("2026-03-01"));
    store.add(fact("Monday").replacing("general#day").on("2026-01-01"));
    assert_eq!(store.texts(), ["Monday"]);
}

#[test]
fn the_newest_fact_of_a_batch_keeps_its_key_in_any_order() {
    let store = TestStore::new();
    let draft = |month| fact(format!("Month {month}")).key("day").on(&format!("2026-0{month}-01"));
    let results = store.write_batch(&[2, 3, 1].map(draft)).unwrap().value.results;
    assert_eq!(results[1].replaced.as_ref().unwrap().text, "Month 2");
    assert_eq!(results[2].superseded_by.as_ref().unwrap().text, "Month 3");
    assert!(results[2].fact.archived);
    assert_eq!(store.texts(), ["Month 3"]);
}

#[test]
fn a_value_dated_in_the_future_gets_a_warning_and_does_not_block_its_key() {
    let store = TestStore::new();
    let warnings = store.add(fact("Thursday").key("day").on("2062-03-01")).warnings;
    assert!(warnings[0].message.contains("check its year"));
    store.add(fact("Monday").key("day"));
    assert_eq!(store.texts(), ["Monday"]);
}
