//! Three machines that do random things, against a model of what they were told.

use std::collections::BTreeSet;

use serde_json::Value;

use super::remote::{Remote, archived, settle};
use crate::store::Store;

const STEPS: usize = 300;
/// Low enough that caps archive facts all through the run.
const CAPS: &str = "caps: {topic: {soft: 500, hard: 900}}\n";

/// Each fact has a text of its own, so that it can be followed.
#[derive(Default)]
struct Model {
    acknowledged: BTreeSet<String>,
    /// What was forgotten, replaced, or changed by hand.
    removed: BTreeSet<String>,
}

struct Run {
    random: fastrand::Rng,
    model: Model,
    conflicts: usize,
}

impl Run {
    fn step(&mut self, store: &Store, step: usize) {
        let text = format!("Fact {step} holds.");
        let topic = self.random.choice(["clients", "notes", "site/map"]).unwrap();
        let live: Vec<Value> = store.json("show")["facts"].as_array().unwrap().clone();
        let field = |fact: &Value, name: &str| fact[name].as_str().unwrap().to_owned();
        let some =
            self.random.choice(&live).map(|it| ["id", "text", "path"].map(|name| field(it, name)));
        let mut is_written = true;
        match (self.random.usize(..100), some) {
            (..14, _) => {
                let key = format!("k{}", self.random.usize(..3));
                let old = live.iter().filter(|fact| fact["topic"] == topic && fact["key"] == key);
                self.model.removed.extend(old.map(|fact| field(fact, "text")));
                store.ok(&format!("write -t {topic} -k {key} '{text}'"));
            }
            (..22, Some([id, old, _])) => {
                store.ok(&format!("update {id} '{text}'"));
                self.model.removed.insert(old);
            }
            (..28, Some([_, old, path])) => {
                store.put(&path, store.read(&path).replace(&old, &text));
                self.model.removed.insert(old);
            }
            (..33, Some([.., path])) => store.append(&path, &format!("\n{text}\n")),
            (..58, _) | (..72, None) => {
                let flags =
                    ["", "", "--section Later", "--section 'Later > Still'", "--until tomorrow"];
                store.ok(&format!(
                    "write -t {topic} {} '{text}'",
                    self.random.choice(flags).unwrap()
                ));
            }
            (choice, some) => {
                is_written = false;
                self.other_step(store, choice, some, topic);
            }
        }
        self.model.acknowledged.extend(is_written.then_some(text));
    }

    fn other_step(&mut self, store: &Store, choice: usize, some: Option<[String; 3]>, topic: &str) {
        match (choice, some) {
            (..65, Some([id, old, _])) => {
                store.ok(&format!("forget {id}"));
                self.model.removed.insert(old);
            }
            (..67, Some([_, old, path])) => {
                let file = store.read(&path);
                store.put(
                    &path,
                    file.split_inclusive('\n').filter(|it| !it.contains(&old)).collect::<String>(),
                );
                self.model.removed.insert(old);
            }
            // Onto a key that is taken, a move is refused.
            (..70, Some([id, ..])) => {
                assert!([0, 4].contains(&store.run(&format!("move {id} -t {topic}")).code))
            }
            (..72, Some(_)) => {
                assert!([0, 4].contains(&store.run(&format!("restore {topic}")).code))
            }
            (..78, _) => _ = store.ok("consolidate"),
            _ => self.conflicts += store.json("sync")["conflicts"].as_array().unwrap().len(),
        }
    }
}

fn simulate(remote: &Remote, seed: u64) {
    let stores = [(); 3].map(|()| Store::with_settings(&format!("{CAPS}remote: {}\n", remote.url)));
    let mut run =
        Run { random: fastrand::Rng::with_seed(seed), model: Model::default(), conflicts: 0 };
    for step in 0..STEPS {
        let store = run.random.choice(&stores).unwrap();
        // Steps share their second, so that two machines make archive files of one name.
        store.set_time(&format!("2026-04-{:02}T{:02}:00:00Z", 1 + step / 40, step % 40 / 10));
        run.step(store, step);
    }
    settle(&Vec::from_iter(&stores));

    let (live, archive) = (stores[0].texts(""), archived(&stores[0]));
    let Model { acknowledged, removed } = run.model;
    let mut found = [&live[..], &archive].concat();
    found.sort();
    // A fact that two machines each replaced by the other's may be archived, but is never live.
    assert_eq!(live.iter().find(|text| removed.contains(*text)), None, "seed {seed}");
    found.retain(|text| !removed.contains(text));
    assert_eq!(found, Vec::from_iter(&acknowledged - &removed), "seed {seed}");
    assert!(
        run.conflicts > 0 && !archive.is_empty() && live.len() > 10,
        "seed {seed} tried too little"
    );
    assert_eq!(remote.git("rev-list --merges HEAD", ""), "");
    assert_eq!(remote.machine().files(), stores[0].files());
}

#[test]
fn three_machines_converge_through_a_daemon() {
    simulate(&Remote::behind_a_daemon(), 0);
}

/// `MEM_SYNC_SEEDS` sets how many runs there are.
#[test]
fn three_machines_converge_through_a_path() {
    let seeds = std::env::var("MEM_SYNC_SEEDS").map_or(1, |count| count.parse().unwrap());
    (1..=seeds).for_each(|seed| simulate(&Remote::new(), seed));
}
