//! Three machines that remove things, take that back, and lose their bookkeeping, at random.
//!
//! Every fact and turn has a word of its own. The model knows, for each, the last thing that
//! anyone did to it on purpose, and that alone decides whether it is there in the end.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;

use super::remote::Remote;
use crate::store::{Store, each};

const STEPS: i64 = 220;
const LOSABLE: [&str; 6] = [
    ".mem/sync",
    ".mem/cache",
    ".mem/history.jsonl",
    ".mem/base",
    ".mem/consolidated",
    "../../.sync",
];

#[derive(Clone, Copy, PartialEq, Debug)]
enum Fate {
    Kept,
    Forgotten,
    /// Only a new write ends this, and no undo.
    Purged,
}

struct Machine {
    store: Store,
    /// How many days it keeps turns.
    days: Option<i64>,
    /// The writes and forgets that an undo would reverse, the last at the end.
    undoable: Vec<(String, String, Fate)>,
    turns: BTreeSet<String>,
}

struct Run {
    remote: Remote,
    machines: [Machine; 3],
    random: fastrand::Rng,
    facts: BTreeMap<String, Fate>,
    /// When each turn that is not purged was said.
    turns: BTreeMap<String, DateTime<Utc>>,
    now: DateTime<Utc>,
    log: Vec<String>,
}

fn topic_of(word: &str) -> &'static str {
    ["clients", "notes", "site/map"][word[1..].parse::<usize>().unwrap() % 3]
}

impl Machine {
    fn keep_turns_for(&mut self, days: Option<i64>, remote: &Remote) {
        let kept = days.map_or("forever".to_owned(), |days| format!("{days}d"));
        let settings = format!(
            "remote: {}\nsync: {{conversations: true}}\nretention: {{transcripts: {kept}}}\n",
            remote.url
        );
        self.store.settings("mem.yaml", &settings);
        self.days = days;
    }

    /// Returns the words of the records of one kind.
    fn words(&self, kind: &str) -> Vec<String> {
        let records = self.store.json("export")["records"].as_array().unwrap().clone();
        let own = records.into_iter().filter(|record| record["type"] == kind).collect();
        let mut words: Vec<String> = each(&own, "text")
            .iter()
            .map(|text| text.split(' ').next().unwrap().to_owned())
            .collect();
        words.sort();
        words
    }
}

impl Run {
    fn run(&mut self, number: usize, line: &str) -> Value {
        self.log.push(format!("{} {number}: {line}", self.now));
        let ran = self.machines[number].store.run(&format!("--json {line}"));
        assert_eq!(ran.code, 0, "{ran:?}\n{}", self.log.join("\n"));
        ran.json()
    }

    fn sync(&mut self, number: usize) {
        self.log.push(format!("{} {number}: sync", self.now));
        let ran = self.machines[number].store.run("sync");
        // So many facts may have been forgotten that it asks.
        if ran.code != 0 {
            assert!(ran.err.contains("most of its facts"), "{ran:?}\n{}", self.log.join("\n"));
            self.run(number, "sync --yes");
        }
    }

    fn write(&mut self, number: usize, word: String) {
        let answer = self.run(number, &format!("write -t {} '{word} holds'", topic_of(&word)));
        let undoable = &mut self.machines[number].undoable;
        undoable.retain(|(_, own, _)| *own != word);
        if answer["action"] == "added" {
            undoable.push((
                answer["operation"].as_str().unwrap().to_owned(),
                word.clone(),
                Fate::Forgotten,
            ));
        }
        self.facts.insert(word, Fate::Kept);
    }

    fn forget(&mut self, number: usize) {
        let live = self.machines[number].store.json("show")["facts"].as_array().unwrap().clone();
        let Some(fact) = self.random.choice(&live) else { return };
        let word = fact["text"].as_str().unwrap().replace(" holds", "");
        let answer = self.run(number, &format!("forget {}", fact["id"].as_str().unwrap()));
        let undoable = &mut self.machines[number].undoable;
        undoable.retain(|(_, own, _)| *own != word);
        undoable.push((answer["operation"].as_str().unwrap().to_owned(), word.clone(), Fate::Kept));
        self.change(word, Fate::Forgotten);
    }

    fn change(&mut self, word: String, fate: Fate) {
        self.facts
            .entry(word)
            .and_modify(|own| *own = if *own == Fate::Purged { *own } else { fate });
    }

    fn undo(&mut self, number: usize) {
        let Some((operation, word, fate)) = self.machines[number].undoable.pop() else { return };
        let before = self.machines[number].words("fact");
        // It is refused if its line has gone since, or a purge or a loss has taken it from the history.
        let ran = self.machines[number].store.run(&format!("undo {operation}"));
        assert!([0, 4].contains(&ran.code), "{ran:?}");
        if self.machines[number].words("fact") != before {
            self.log.push(format!("{} {number}: undo, so that {word} is {fate:?}", self.now));
            self.change(word, fate);
        }
    }

    fn step(&mut self, step: i64) {
        self.now += TimeDelta::hours(3);
        let number = self.random.usize(..3);
        self.machines[number].store.set_time(&self.now.to_rfc3339());
        let known = self.random.choice(self.facts.keys()).cloned();
        match (self.random.usize(..100), known) {
            (..18, _) | (..42, None) => self.write(number, format!("f{step}")),
            (..25, Some(word)) => self.write(number, word),
            (..34, _) => self.forget(number),
            (..38, Some(word)) => {
                self.run(number, &format!("purge {word} --yes"));
                self.facts.insert(word, Fate::Purged);
            }
            (..44, _) => self.undo(number),
            (..56, _) => {
                self.run(number, &format!("log 't{step} said' -c chat-{} --role user", step % 2));
                self.turns.insert(format!("t{step}"), self.now);
            }
            (..58, _) => {
                if let Some(word) = self.random.choice(self.turns.keys()).cloned() {
                    self.run(number, &format!("purge {word} --yes"));
                    self.turns.remove(&word);
                }
            }
            (..63, _) => _ = self.run(number, "consolidate"),
            (..66, _) if number > 0 => {
                let days = self.random.choice([None, Some(2), Some(7)]).unwrap();
                self.log.push(format!("{number}: keeps {days:?}"));
                self.machines[number].keep_turns_for(days, &self.remote);
            }
            (..71, _) => {
                let lost = self.random.choice(LOSABLE).unwrap();
                self.log.push(format!("{number}: loses {lost}"));
                let path = self.machines[number].store.path(lost);
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
            (..72, _) => {
                self.log.push("the remote is replaced".to_owned());
                self.remote.begin_anew();
            }
            _ => self.sync(number),
        }
        self.check_turns(number);
    }

    /// Checks that a machine has lost no turn but by a purge, or its own retention just now.
    fn check_turns(&mut self, number: usize) {
        let machine = &mut self.machines[number];
        let held = BTreeSet::from_iter(machine.words("turn"));
        let was_tidied = self.log.last().is_some_and(|line| line.ends_with("consolidate"));
        for (word, said) in
            machine.turns.difference(&held).filter_map(|word| self.turns.get_key_value(word))
        {
            let is_expired = machine.days.is_some_and(|days| (self.now - *said).num_days() >= days);
            assert!(was_tidied && is_expired, "{number} lost {word}\n{}", self.log.join("\n"));
        }
        machine.turns = held;
    }
}

fn simulate(seed: u64) {
    let machine = || Machine {
        store: Store::new(),
        days: None,
        undoable: Vec::new(),
        turns: BTreeSet::new(),
    };
    let mut run = Run {
        remote: Remote::new(),
        machines: [machine(), machine(), machine()],
        random: fastrand::Rng::with_seed(seed),
        facts: BTreeMap::new(),
        turns: BTreeMap::new(),
        now: "2026-04-01T00:00:00Z".parse().unwrap(),
        log: vec![format!("seed {seed}")],
    };
    for machine in &mut run.machines {
        machine.keep_turns_for(None, &run.remote);
        machine.store.ok("init");
    }
    (0..STEPS).for_each(|step| run.step(step));
    for number in [0, 1, 2, 0, 1, 2] {
        run.machines[number].store.set_time(&run.now.to_rfc3339());
        run.sync(number);
        run.check_turns(number);
    }

    let log = run.log.join("\n");
    let with = |fate: Fate| {
        Vec::from_iter(
            run.facts.iter().filter(|(_, own)| **own == fate).map(|(word, _)| word.clone()),
        )
    };
    assert!(
        [Fate::Kept, Fate::Forgotten].iter().all(|fate| !with(*fate).is_empty()),
        "seed {seed} tried too little"
    );
    for machine in &run.machines {
        assert_eq!(machine.words("fact"), with(Fate::Kept), "{log}");
        assert!(machine.turns.iter().all(|word| run.turns.contains_key(word)), "{log}");
        // The first machine keeps all, and has all that any other still has.
        assert!(machine.turns.is_subset(&run.machines[0].turns), "{log}");
        for word in with(Fate::Purged) {
            assert_eq!(machine.store.places_of(&format!("{word} holds")), [""; 0], "{word}\n{log}");
        }
    }
}

/// `MEM_SYNC_SEEDS` sets how many runs there are.
#[test]
fn nothing_goes_without_an_order_and_nothing_returns_without_a_statement() {
    let seeds = std::env::var("MEM_SYNC_SEEDS").map_or(1, |count| count.parse().unwrap());
    (1..=seeds).for_each(simulate);
}
