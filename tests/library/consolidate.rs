//! What consolidation does without a model.

use mem::Tokens;

use crate::store::{DraftBuilder, TestStore, fact};

#[test]
fn only_true_duplicates_go_and_other_files_stay() {
    let store = TestStore::with_topic(
        "ann",
        "- Ann likes tea <!-- 2026-01-01 pinned -->\n- Ann likes jazz\n\
         - ann likes tea. <!-- 2026-02-02 -->\n\n## Work\n- Ann likes jazz\n",
    );
    store.put("notes.json", "{}");
    store.put("ann.md~", "- Old\n- Old\n");
    let applied = store.consolidate().unwrap().value.applied;
    let steps = applied.iter().map(|step| serde_json::json!(step)["op"].take());
    assert_eq!(Vec::from_iter(steps), ["duplicates", "index"]);
    assert_eq!(
        store.read("ann.md"),
        "- Ann likes tea <!-- 2026-02-02 pinned -->\n- Ann likes jazz\n\n## Work\n- Ann likes jazz\n"
    );
    assert_eq!([store.read("notes.json"), store.read("ann.md~")], ["{}", "- Old\n- Old\n"]);
}

#[test]
fn expired_facts_are_archived_and_not_restored() {
    let mut store = TestStore::new();
    store.add(fact("Dana is on leave").until("2026-04-06"));
    store.set_day("2026-04-07");
    store.consolidate().unwrap();
    let archive = store.files().into_keys().find(|path| path.starts_with("archive/general/"));
    assert!(store.read(&archive.unwrap()).starts_with("---\nreason: expired\n"));
    store.restore("general").unwrap();
    assert!(store.texts().is_empty());
    assert_eq!(store.hits_with_archive("Dana"), ["Dana is on leave"]);
}

#[test]
fn a_dry_run_gives_a_diff_and_changes_nothing() {
    let store = TestStore::with_topic("a", "- Twice\n- Twice\n");
    let before = store.files();
    let diff = store.rehearse_consolidation().unwrap().value.diff.unwrap();
    assert!(diff.contains("--- a/a.md\n+++ b/a.md\n@@ -1,2 +1 @@\n - Twice\n-- Twice\n"));
    assert_eq!(store.files(), before);
    assert_eq!(store.status(Tokens::Estimated).unwrap().value.last_consolidation, None);
}
