//! Stores that released versions wrote open whole. `tests/data/released/README.md` says how to add one.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::store::{Store, put, tree};

/// Asserts that an answer still has all that it had. Fields may be added.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| {
                let place = format!("{place}.{name}");
                assert_holds(now.get(name).expect(&place), then, &place)
            });
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn every_released_store_gives_the_answers_that_it_gave() {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released");
    let folders = fs::read_dir(released).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let store = Store::new();
        tree(&folder.join("store"))
            .iter()
            .for_each(|(path, bytes)| put(&store.root().join(path), bytes));
        let answers = fs::read_to_string(folder.join("answers.jsonl")).unwrap();
        for line in answers.lines() {
            let then: Value = serde_json::from_str(line).unwrap();
            let command = then["command"].as_str().unwrap();
            assert_holds(&store.json(command), &then["answer"], command);
        }
        assert!(answers.lines().count() > 5);
    }
}
