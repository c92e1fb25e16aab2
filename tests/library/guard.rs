//! A secret is neither written, copied nor served, and is destroyed only on request.

use mem::ErrorKind;

use crate::store::{DraftBuilder, TestStore, fact};

const CODE: &str = "739154";

#[test]
fn a_secret_is_refused_without_being_quoted_or_stored() {
    let store = TestStore::new();
    store.add(fact("Harmless"));
    let draft = fact(format!("The door code is {CODE}"));
    let error = store.refuses(ErrorKind::Secret, |memory| memory.write(&draft));
    assert!(!format!("{error:?}").contains(CODE));
    assert!(store.files_with(CODE).is_empty());
}

#[test]
fn text_is_judged_with_its_key_its_headings_and_its_topic() {
    let store = TestStore::with_topic("home", "- **wifi-password**: ask Dana\n");
    for draft in [
        fact("pineapple").key("wifi-password"),
        fact(CODE).section("Door codes"),
        fact("pineapple").replacing("home#wifi-password"),
    ] {
        store.refuses(ErrorKind::Secret, |memory| memory.write(&draft));
    }
    store.add(fact(CODE).topic("orders"));
    store.refuses(ErrorKind::Secret, |memory| memory.rename_topic("orders", "door-codes"));
}

#[test]
fn identifiers_that_only_resemble_secrets_are_accepted() {
    let store = TestStore::new();
    let texts = [
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "Tenant 3f2b8c1e-7a4d-4e2b-9c1f-5d6e7f8a9b0c",
        "Branch fix-1234-slice2-emit",
        "keys go in authorized_keys",
    ];
    store.write_batch(&texts.map(fact)).unwrap();
    assert_eq!(store.texts(), texts);
}

#[test]
fn a_hand_typed_secret_is_served_redacted_and_stays_in_its_file_alone() {
    let store = TestStore::with_topic("home", format!("- The door code is {CODE}\n"));
    store.add(fact("Ring twice").topic("home"));
    assert_eq!(store.hits("door"), ["The door code is [redacted: access-code]"]);
    assert_eq!(store.problems(), ["secret"]);
    assert_eq!(store.files_with(CODE), ["local/main/home.md"]);
}

#[test]
fn destroying_a_suspected_secret_takes_an_explicit_request() {
    let store = TestStore::with_topic("home", format!("- **door**: The door code is {CODE}\n"));
    store.refuses(ErrorKind::Unconfirmed, |memory| memory.forget(&["home#door"]));
    store.clone().destroying_secrets().forget(&["home#door"]).unwrap();
    assert!(store.files_with(CODE).is_empty());
}
