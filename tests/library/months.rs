//! After months of chatter, the agent still knows what lasts, and what is true today.

use mem::{Action, Query};

use crate::store::{DraftBuilder, TestStore, fact};

const SMALL: &str = "caps: {topic: {soft: 1000, hard: 2000}, agent: {soft: 3000, hard: 6000}}\n";
const ALLERGY: &str = "Mr Okoro is allergic to penicillin.";

fn chatter(store: &mut TestStore, days: std::ops::RangeInclusive<u32>) {
    for day in days {
        store.set_day(&format!("2026-04-{day:02}"));
        let lines = (0..10).map(|n| match n % 2 {
            0 => format!("Rang Mr Okoro about parcel {day}{n}."),
            _ => format!("Tea with Mr Okoro at {day}:0{n}."),
        });
        store.write_batch(&Vec::from_iter(lines.map(fact))).unwrap();
    }
}

/// Returns a store in which a cap has archived all that `general` held.
fn capped(lines: &str) -> TestStore {
    let store = TestStore::with_topic("general", "# General\n");
    store.put(
        "archive/general/2026-01-02T090000Z.md",
        format!("---\nreason: cap\n---\n# General\n\n{lines}"),
    );
    store
}

fn recall(store: &TestStore, query: &str) -> mem::Recalled {
    store.recall(&Query::new(query)).unwrap().value
}

#[test]
fn chatter_goes_to_the_archive_first_and_comes_after_what_lasts() {
    let mut store = TestStore::with_settings("caps: {topic: {soft: 4000, hard: 8000}}\n");
    store.add(fact(ALLERGY));
    chatter(&mut store, 1..=20);
    assert!(store.texts().contains(&ALLERGY.to_owned()) && store.texts().len() < 150);
    assert_eq!(store.hits("Mr Okoro")[0], ALLERGY);
    let found = recall(&store, "parcel 14");
    assert!(
        found.hits[0].fact.archived && found.text.contains("(archived) Rang"),
        "{}",
        found.text
    );
    assert!(recall(&store, "").hits.iter().all(|hit| !hit.fact.archived));
}

#[test]
fn lines_that_recur_are_known_for_chatter_when_scattered_over_the_archive() {
    for chatter in ["Nothing much from Mr Okoro", "Must chase up Mr Okoro"] {
        let store = TestStore::with_topic("general", format!("- {ALLERGY} <!-- 2026-01-01 -->\n"));
        for day in 2..=9 {
            store.put(
                &format!("archive/general/2026-02-0{day}T090000Z.md"),
                format!("---\nreason: cap\n---\n- {chatter} ({day}). <!-- 2026-01-0{day} -->\n"),
            );
        }
        let hits = store.hits("Which drugs or medicines would harm Okoro?");
        assert!(hits[..2].contains(&ALLERGY.to_owned()), "{hits:?}");
    }
}

#[test]
fn a_formula_goes_before_a_fact_even_if_it_reads_like_a_rule() {
    let mut store = TestStore::with_settings(SMALL);
    for day in 1..=28 {
        store.set_day(&format!("2026-04-{day:02}"));
        store
            .write_batch(
                &[1, 2, 3].map(|n| fact(format!("Must tidy desk {day}{n} at some point."))),
            )
            .unwrap();
        if day == 5 {
            store.add(fact(ALLERGY));
        }
    }
    assert!(store.texts().contains(&ALLERGY.to_owned()) && store.texts().len() < 50);
    let mut query = Query::new("");
    query.limit = Some(1);
    assert_eq!(store.recall(&query).unwrap().value.hits[0].fact.text, ALLERGY);
}

#[test]
fn the_first_and_the_latest_facts_stay_when_all_are_worth_the_same() {
    let mut store = TestStore::with_settings(SMALL);
    let text = |day: u32, n: u32| format!("Box-{day}-{n} holds item-{day}-{n}.");
    for day in 1..=28 {
        store.set_day(&format!("2026-04-{day:02}"));
        store.write_batch(&[1, 2, 3].map(|n| fact(text(day, n)))).unwrap();
    }
    assert_eq!([1, 10, 28].map(|day| store.texts().contains(&text(day, 1))), [true, false, true]);
}

#[test]
fn a_change_that_names_the_old_value_is_served_with_it() {
    let mut store = TestStore::new();
    store.add(fact("Transactional email goes out through Relay."));
    store.set_day("2026-06-01");
    store.add(fact("Relay was replaced by Courier."));
    assert!(store.hits("transactional email").contains(&"Relay was replaced by Courier.".into()));
}

#[test]
fn keyed_typed_and_confirmed_facts_outlast_newer_ones() {
    let mut store = TestStore::with_settings(SMALL);
    store.put("general.md", "- The lift is slow.\n");
    store.add(fact("Mornings.").key("calls"));
    store.add(fact("Only once."));
    for day in ["2026-04-01", "2026-04-02", "2026-04-03"] {
        store.set_day(day);
        store.add(fact(ALLERGY));
    }
    store.set_day("2026-05-01");
    let newer = (0..60).map(|n| fact(format!("Client {n} prefers plain invoices.")));
    store.write_batch(&Vec::from_iter(newer)).unwrap();
    assert_eq!(store.texts()[..3], ["The lift is slow.", "Mornings.", ALLERGY]);
}

#[test]
fn over_the_agents_cap_the_oldest_daily_notes_go_and_the_curated_file_stays() {
    let store = TestStore::with_settings(SMALL);
    let curated: String =
        (0..40).map(|n| format!("- Client {n} prefers plain invoices\n")).collect();
    store.put("clients.md", &curated);
    for day in 1..=28 {
        store.put(
            &format!("memory/2026-02-{day:02}.md"),
            format!("- Note {day} {}\n", "and on ".repeat(30)),
        );
    }
    store.consolidate().unwrap();
    assert_eq!(store.read("clients.md"), curated);
    let exists = |day: &str| store.path().join(format!("memory/2026-02-{day}.md")).exists();
    assert_eq!([exists("01"), exists("28")], [false, true]);
}

#[test]
fn what_expired_or_was_put_away_stays_out() {
    let store = capped("- The lift is slow.\n- The lift is shut. <!-- until=2026-02-01 -->\n");
    assert_eq!(store.hits("lift"), ["The lift is slow."]);
    assert_eq!(store.archive("general").unwrap().value.moved, 2);
    assert!(store.hits("lift").is_empty());
    assert_eq!(store.hits_with_archive("lift").len(), 2);
    store.undo(None).unwrap();
    store.forget_topic("general").unwrap();
    assert!(store.hits_with_archive("lift").is_empty());
}

#[test]
fn an_archived_fact_is_replaced_confirmed_and_pinned_like_a_live_one() {
    let lines = "- **rent**: 900 <!-- 2026-01-01 -->\n- The lift is slow. <!-- 2026-01-01 -->\n- Ann likes tea.\n- **desk**: North\n";
    let store = capped(lines);
    assert_eq!(store.add(fact("950").key("rent")).value.action, Action::Replaced);
    assert_eq!(store.add(fact("the lift is slow")).value.action, Action::Confirmed);
    assert!(store.pin(&recall(&store, "tea").hits[0].fact.id).unwrap().value.fact.pinned);
    store.add(fact("South").replacing("general#desk"));
    assert_eq!(store.texts_with_archive(), ["950", "Ann likes tea.", "South", "The lift is slow."]);
    assert_eq!(store.texts().len(), 4);
}

#[test]
fn an_archived_value_does_not_answer_beside_a_later_one_or_after_it() {
    let store = capped("- **rent**: 900 <!-- 2026-01-01 -->\n");
    store.append("general.md", "\n- **rent**: 950 <!-- 2026-03-01 -->\n");
    assert_eq!(store.hits("rent"), ["950"]);
    store.forget(&["general#rent"]).unwrap();
    assert!(store.hits("rent").is_empty());
}

#[test]
fn an_update_comes_first_and_the_old_fact_is_marked_and_kept() {
    let store = TestStore::new();
    let old = store.add(fact("Dana lives in Leeds.").on("2026-01-01")).value.fact;
    let written = store.add(fact("Dana moved to York.")).value;
    assert!(written.text().contains(&format!("`mem forget {}`", old.id)), "{}", written.text());
    let found = recall(&store, "who lives in Leeds");
    let facts =
        Vec::from_iter(found.hits.iter().map(|hit| (&hit.fact.id, hit.fact.outdated_by.as_ref())));
    assert_eq!(facts, [(&written.fact.id, None), (&old.id, Some(&written.fact.id))]);
    assert!(found.text.contains(&format!("(probably outdated by {})", written.fact.id)));
}

#[test]
fn a_typed_line_outdates_an_archived_fact() {
    let store = capped("- Dana lives in Leeds. <!-- 2026-01-01 -->\n");
    store.put("people.md", "- Dana moved to York.\n");
    assert_eq!(store.hits("where does Dana live"), ["Dana moved to York.", "Dana lives in Leeds."]);
}

#[test]
fn like_lines_of_a_typed_list_or_of_two_projects_do_not_outdate_each_other() {
    let store =
        TestStore::with_topic("buses", "- The bus leaves at 09:00.\n- The bus leaves at 17:00.\n");
    store.add(fact("The port is 8010.").topic("shop").on("2026-01-01"));
    store.add(fact("The port is 9090.").topic("blog"));
    let hits = recall(&store, "").hits;
    assert!(hits.len() == 4 && hits.iter().all(|hit| hit.fact.outdated_by.is_none()));
}

#[test]
fn a_relative_date_is_shown_with_its_day() {
    let store = TestStore::new();
    store.add(fact("The plumber comes tomorrow.").on("2026-03-02"));
    assert!(recall(&store, "plumber").text.contains("tomorrow. (\"tomorrow\" = 2026-03-03)"));
}

#[test]
fn a_memory_that_fits_as_plain_lines_is_given_whole() {
    let store = TestStore::new();
    let facts = (0..110).map(|n| fact(format!("Client {n} prefers plain invoices by post.")));
    store.write_batch(&Vec::from_iter(facts)).unwrap();
    let whole = recall(&store, "");
    assert_eq!((whole.hits.len(), whole.omitted), (110, 0));
    assert!(whole.text.contains("\n- Client 0 prefers"));
}

#[test]
fn a_message_gets_facts_only_if_they_clearly_bear_on_it() {
    let store = TestStore::new();
    for text in
        ["Flags are defined in config/flags.yaml.", "Branch names start with the ticket id."]
    {
        store.add(fact(text));
    }
    let is_offered =
        |message| store.context(None, message, 2000).unwrap().value.text.contains("## Facts");
    assert!(is_offered("Make a branch for my fix"));
    for message in [
        "ok, start",
        "convert this JSON to YAML: {\"branch\": \"main\", \"ticket\": 4}",
        "How does branch prediction in a processor work?",
    ] {
        assert!(!is_offered(message), "{message}");
    }
}

#[test]
fn an_update_that_a_cap_archived_still_marks_what_is_loaded() {
    let store = capped("- Dana moved to York. <!-- 2026-01-02 -->\n");
    store.put("general.md", "- Dana lives in Leeds. <!-- 2026-01-01 -->\n");
    let loaded = recall(&store, "").hits;
    assert!(loaded.len() == 1 && loaded[0].fact.outdated_by.is_some());
}

#[test]
fn a_formula_outdates_no_fact() {
    let calls = (2..=9).map(|day| {
        format!("- Transferred a call to Priya Raman at {day}:15. <!-- 2026-01-0{day} -->\n")
    });
    let lines = format!(
        "- Priya Raman always asks for Dr Amaro. <!-- 2026-01-01 -->\n{}",
        calls.collect::<String>()
    );
    let store = TestStore::with_topic("general", lines);
    assert!(
        recall(&store, "Who does Priya Raman ask for?").hits.iter().all(|hit| !hit
            .fact
            .text
            .contains("Amaro")
            || hit.fact.outdated_by.is_none())
    );
}
