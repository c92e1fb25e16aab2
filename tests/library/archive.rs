//! Archiving facts and bringing them back.

use mem::{ErrorKind, Query};

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn archiving_leaves_the_pinned_facts_and_loses_none() {
    let store = TestStore::with_topic("a", "- Goes\n- Stays <!-- pinned -->\n");
    assert_eq!(store.archive("a").unwrap().value.moved, 1);
    assert_eq!(store.texts(), ["Stays"]);
    assert_eq!(store.texts_with_archive(), ["Goes", "Stays"]);
}

#[test]
fn restore_never_goes_over_a_live_key_or_beside_a_duplicate() {
    let store = TestStore::with_topic(
        "a",
        "# A\n\n- **plan**: Basic\n- Likes tea\n- Likes jazz\n- **Why:** one\n- **Why:** two\n",
    );
    store.archive("a").unwrap();
    assert!(store.texts().is_empty());
    store.add(fact("Premium").topic("a").key("plan"));
    store.add(fact("Likes tea").topic("a"));
    assert_eq!(store.restore("a").unwrap().value.skipped, 2);
    assert_eq!(store.texts(), ["Likes jazz", "one", "two", "Premium", "Likes tea"]);
    assert_eq!(store.hits_with_archive("Basic"), ["Basic"]);
}

#[test]
fn an_archived_fact_can_be_forgotten_or_moved_back_but_not_updated() {
    let store = TestStore::with_topic("a", "# A\n\n- Likes tea\n- Likes jazz\n");
    store.archive("a").unwrap();
    let mut query = Query::new("");
    query.archived = true;
    let hits = store.recall(&query).unwrap().value.hits;
    let [tea, jazz] = [0, 1].map(|at| &hits[at].fact.id);
    store.refuses(ErrorKind::Conflict, |memory| memory.write(&fact("Other").replacing(tea)));
    store.forget(&[tea]).unwrap();
    store.move_to(&[jazz], "a").unwrap();
    assert_eq!(store.read("a.md"), "# A\n\n- Likes jazz\n");
}

#[test]
fn archive_files_are_restored_together_as_they_are_one_by_one() {
    let newest_first = [
        "- **Plan**: new\n- Twice.\n\n## B\n\n- b3\n",
        "## A\n\n- a2\n\n### X\n\nProse.\n\n## C\n\n- c2\n",
        "- **Plan**: old\n- Twice.\n- Live.\n- First.\n\n## A\n\n- a1\n\n## C\n\n- c1\n",
    ];
    let live = "# T\n\n- Live.\n\n## A\n\n- a\n\n## B\n\n- b\n";
    let (together, singly) = (TestStore::with_topic("t", live), TestStore::with_topic("t", live));
    for (text, day) in newest_first.into_iter().zip([3, 2, 1]) {
        for store in [&together, &singly] {
            store.put(&format!("archive/t/2026-01-0{day}T000000Z.md"), text);
        }
        singly.restore("t").unwrap();
    }
    let restored = together.restore("t").unwrap().value;
    assert_eq!((restored.restored, restored.skipped), (9, 3));
    assert_eq!(together.files(), singly.files());
}
