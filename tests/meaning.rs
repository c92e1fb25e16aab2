//! A seeded property over notes as people write them: no step that `mem` takes by itself leaves an
//! item without its lead-in, or loses a pair of context and text. `PROPTEST_CASES` makes a longer run.

use std::collections::BTreeSet;
use std::fs;

use mem::{Clock, Draft, Export, Fact, Import, Memory, Query, Root};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

/// A section, a lead-in and a text.
type Pair = (Option<String>, Option<String>, String);

/// Few, so that they repeat. Each is given with what may stand between it and its list.
const LEAD_INS: [(&str, &str); 7] = [
    ("Always do:", ""),
    ("Never do:", "\n"),
    ("禁止：", ""),
    ("**On Fridays**", "\n"),
    ("**Checks:**", ""),
    ("Things to avoid", "\n"),
    ("Do none of these.", ""),
];
const STAMPS: [&str; 8] =
    ["", "", "", "", "", " <!-- 2026-01-05 -->", " <!-- pinned -->", " <!-- until=2026-01-01 -->"];

#[derive(Debug, Clone)]
enum Part {
    List { lead_in: Option<usize>, is_numbered: bool, items: Vec<(u8, usize)> },
    Command(u8),
    Prose(u8),
    Heading(u8),
}

#[derive(Debug, Clone)]
enum Step {
    Consolidate,
    Write(u8),
    Archive,
    Restore,
    Move(usize),
}

fn part() -> impl Strategy<Value = Part> {
    let items = prop::collection::vec((0..6_u8, 0..STAMPS.len()), 1..9);
    let list = (prop::option::weighted(0.8, 0..LEAD_INS.len()), prop::bool::weighted(0.25), items);
    prop_oneof![
        6 => list.prop_map(|(lead_in, is_numbered, items)| Part::List { lead_in, is_numbered, items }),
        1 => (0..2_u8).prop_map(Part::Command),
        1 => (0..3_u8).prop_map(Part::Prose),
        1 => (0..2_u8).prop_map(Part::Heading),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => Just(Step::Consolidate),
        3 => (0..6_u8).prop_map(Step::Write),
        1 => Just(Step::Archive),
        2 => Just(Step::Restore),
        2 => (0..99_usize).prop_map(Step::Move),
    ]
}

fn act(number: u8) -> String {
    format!("carry out act {number} with all due care")
}

/// Returns a file, and the pairs that its writer meant.
fn notes(parts: &[Part]) -> (String, BTreeSet<Pair>) {
    let (mut text, mut pairs, mut section) = ("# Notes\n".to_owned(), BTreeSet::new(), None);
    for part in parts {
        match part {
            Part::List { lead_in, is_numbered, items } => {
                let lead_in = lead_in.map(|number| LEAD_INS[number]);
                text += &lead_in
                    .map_or("\n---\n\n".to_owned(), |(line, gap)| format!("\n{line}\n{gap}"));
                for ((number, stamp), step) in items.iter().zip(1..) {
                    let marker = if *is_numbered { format!("{step}.") } else { "-".to_owned() };
                    text += &format!("{marker} {}{}\n", act(*number), STAMPS[*stamp]);
                    pairs.insert((
                        section.clone(),
                        lead_in.map(|(line, _)| line.to_owned()),
                        act(*number),
                    ));
                }
            }
            Part::Command(number) => {
                let code = format!("```\nact {number}\n```");
                text += &format!("\nThen run:\n\n{code}\n");
                pairs.insert((section.clone(), Some("Then run:".to_owned()), code));
            }
            Part::Prose(number) => {
                text += &format!("\nWe did act {number}.\n");
                pairs.insert((section.clone(), None, format!("We did act {number}.")));
            }
            Part::Heading(number) => {
                text += &format!("\n## Part {number}\n");
                section = Some(format!("Part {number}"));
            }
        }
    }
    (text, pairs)
}

/// Returns the facts, live and archived, that are not lead-ins.
fn acts(memory: &Memory) -> Vec<Fact> {
    let mut query = Query::new("");
    (query.archived, query.budget) = (true, usize::MAX / 2);
    let hits = memory.recall(&query).unwrap().value.hits.into_iter().map(|hit| hit.fact);
    let facts =
        memory.show(None).unwrap().value.facts.into_iter().chain(hits.filter(|fact| fact.archived));
    facts.filter(|fact| fact.text.contains("act ")).collect()
}

fn pairs(memory: &Memory) -> BTreeSet<Pair> {
    acts(memory).into_iter().map(|fact| (fact.section, fact.lead_in, fact.text)).collect()
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_pair_of_context_and_text_stays(
        parts in prop::collection::vec(part(), 1..12),
        steps in prop::collection::vec(step(), 1..8),
    ) {
        let home = TempDir::new().unwrap();
        fs::write(home.path().join("mem.yaml"), "caps: {topic: {soft: 700, hard: 900}}").unwrap();
        let root = Root::open(home.path(), Clock::fixed("2026-03-31T09:00:00Z".parse().unwrap())).unwrap();
        let open = |name: &str| Memory::open(&root, &name.parse().unwrap()).unwrap();
        let (memory, (text, mut meant)) = (open("own"), notes(&parts));
        fs::create_dir_all(memory.path()).unwrap();
        fs::write(memory.path().join("notes.md"), &text).unwrap();
        prop_assert_eq!(&pairs(&memory), &meant);

        open("imported").import(&Import::new([memory.path().join("notes.md")]), &|_| ()).unwrap();
        prop_assert_eq!(&pairs(&open("imported")), &meant);

        for step in &steps {
            match step {
                Step::Consolidate => prop_assert!(memory.consolidate().unwrap().warnings.iter().all(|it| it.kind != mem::WarningKind::Damaged)),
                Step::Archive => _ = memory.archive("notes").unwrap(),
                Step::Restore => _ = memory.restore("notes").unwrap(),
                Step::Write(number) => {
                    let mut draft = Draft::new(act(*number));
                    draft.topic = Some("notes".to_owned());
                    memory.write(&draft).unwrap();
                    meant.insert((None, None, act(*number)));
                }
                Step::Move(pick) => {
                    let facts = acts(&memory);
                    if let Some(fact) = facts.get(pick % facts.len().max(1)) {
                        memory.move_to(&[&fact.id], if fact.topic == "notes" { "other" } else { "notes" }).unwrap();
                    }
                }
            }
            prop_assert_eq!(&pairs(&memory), &meant, "after {:?} on\n{}", step, text);
        }

        let records = memory.export(&Export::default()).unwrap().value.records;
        let export = home.path().join("export.jsonl");
        fs::write(&export, records.iter().map(|record| format!("{record}\n")).collect::<String>()).unwrap();
        open("copy").import(&Import::new([export]), &|_| ()).unwrap();
        prop_assert_eq!(&pairs(&open("copy")), &meant);
    }
}
