//! Purging a person, and not a string.

use serde_json::json;

use crate::store::{Store, each};

/// All that is known of her, but for the fact that has her surname alone.
const HERS: [&str; 9] = [
    "Linden",
    "Elm Row",
    "asthma",
    "marta",
    "Marta",
    "eczema",
    "wheelchair",
    "sore knee",
    "Wants a refund",
];

fn clinic() -> Store {
    let store = Store::new();
    store.ok("write -t visits 'Marta Kowalski comes on Mondays.'");
    store.ok("write -t visits 'Mrs Kowalski pays in cash.'");
    store.ok("write -t visits 'Invoices go to marta.kowalski@example.com.'");
    store.ok("write -t visits 'Ben comes on Fridays.'");
    store.ok("write -k address 'Lives at 9 Elm Row.'");
    store.ok("move general#address -t marta-kowalski");
    store.ok("update marta-kowalski#address 'Lives at 4 Linden Street.'");
    store.ok("write -t marta-kowalski 'Has asthma.'");
    store.ok("archive marta-kowalski");
    store.ok("write -t marta-kowalski 'Has eczema.'");
    store.put(
        "notes.md",
        "# Notes\n\n## Márta Kowalski\n\n- Uses a wheelchair.\n\n## Ben\n\n- Cycles.\n",
    );
    store.ok("log -c desk --role 'Marta Kowalski' 'I have a sore knee.'");
    store.ok("log -c desk --role Ben 'I am fine.'");
    store.ok("state -c marta_kowalski 'Wants a refund.'");
    store
}

#[test]
fn the_preview_has_all_that_goes_and_what_nearly_matches() {
    let store = clinic();
    let before = store.without_caches();
    let preview = store.ok("purge 'Marta Kowalski' --dry-run");
    for words in HERS.iter().chain(&["near match, which stays: Kowalski", "Mrs Kowalski pays"]) {
        assert!(preview.contains(words), "{words}: {preview}");
    }
    assert!(!preview.contains("Ben") && !preview.contains("Cycles"), "{preview}");
    assert_eq!(store.without_caches(), before);
}

#[test]
fn what_is_named_for_her_goes_whole_and_from_the_history_too() {
    let store = clinic();
    let purged = store.json("purge 'Marta Kowalski' --yes");
    assert_eq!(each(&purged["near"], "words"), ["Kowalski"]);
    for words in HERS {
        assert_eq!(store.places_of(words), [""; 0], "{words}");
    }
    assert_eq!(store.texts(""), ["Cycles.", "Mrs Kowalski pays in cash.", "Ben comes on Fridays."]);
    assert!(store.ok("search fine").contains("I am fine."));
    store.ok("check");
}

#[test]
fn a_near_match_is_added_in_the_same_operation() {
    let store = clinic();
    let purged = store.json("purge 'Marta Kowalski' --also Kowalski --yes");
    assert_eq!(purged["near"], json!([]));
    assert_eq!(store.places_of("owalski"), [""; 0]);
    assert_eq!(store.texts("visits"), ["Ben comes on Fridays."]);
}

#[test]
fn a_tenant_is_purged_agent_by_agent_and_no_other_tenant_is() {
    let store = Store::new();
    for agent in ["acme/a", "acme/b", "other/a"] {
        store.ok(&format!("-a {agent} write 'Marta Kowalski called.'"));
    }
    store.fails(2, "purge 'Marta Kowalski' --tenant acme");
    let purged = store.json("purge 'Marta Kowalski' --tenant acme --yes");
    assert_eq!(each(&purged["agents"], "agent"), ["acme/a", "acme/b"]);
    let places = store.places_of("Marta");
    assert!(!places.is_empty() && places.iter().all(|path| path.contains("other/")), "{places:?}");
}

#[test]
fn a_proposal_about_her_or_for_her_topic_goes() {
    let store = clinic();
    store.ok("write --propose 'Marta Kowalski owes 40 euros.'");
    store.ok("write --propose -t marta-kowalski 'Is diabetic.'");
    store.ok("purge 'Marta Kowalski' --yes");
    assert_eq!([store.places_of("owes"), store.places_of("diabetic")].concat(), [""; 0]);
}

#[test]
fn forgetting_everything_says_that_states_remain() {
    let ran = clinic().run("forget --everything");
    assert!(ran.out.contains("transcripts and states remain"), "{ran:?}");
}

#[test]
fn she_is_followed_through_a_rename_an_alias_and_a_proposal() {
    let store = Store::new();
    store.ok("write -t client-17 'Had measles.'");
    store.ok("forget -t client-17");
    store.ok("write -t client-17 'Is coeliac.'");
    store.ok("topic rename client-17 ines-baptista");
    store.ok("log -c 'mail/Ines Baptista' --role user Hello.");
    store.ok("state -c 'mail/Ines Baptista' 'Has gout.'");
    store.ok("write -k note 'Ines Baptista is late.'");
    store.ok("write -k note --propose 'She has mumps.'");
    store.ok("purge 'Ines Baptista' --yes");
    for word in ["measles", "coeliac", "gout", "mumps", "baptista"] {
        assert_eq!(store.places_of(word), [""; 0], "{word}");
    }
}

#[test]
fn a_former_topic_and_other_spellings_are_near_matches() {
    let store = Store::new();
    store.ok("write -t jurgen-muller 'Is coeliac.'");
    store.ok("topic rename jurgen-muller client-17");
    store.ok("write 'Write to j.mueller@example.com.'");
    store.ok("write '山田さんは朝が早い。'");
    let preview = store.json("purge 'Jürgen Müller' --dry-run");
    assert_eq!(each(&preview["near"], "words"), ["client-17", "mueller"]);
    assert!(!preview["items"].to_string().contains("coeliac"), "{preview}");
    assert_eq!(each(&store.json("purge 山田太郎 --dry-run")["near"], "words"), ["山田"]);
}
