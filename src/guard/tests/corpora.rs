//! Accuracy on the labelled sets in `tests/data/guard`. Run with `--nocapture` to see each error.
//!
//! In the `.txt` sets, `[kind]` or `[allow]` labels the rows below it, `⟦…⟧` marks a value, `⏎` is a
//! line end, and a row may begin with `«key:name»` or `«under:outer > inner»`.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use super::fake::Faker;
use super::guard;
use crate::guard::Labels;
use crate::guard::redaction::redact;

/// Each set is filled this many times, since a rule may depend on the luck of a random value.
const SEEDS: u64 = 20;
const REWORDED_SETS: usize = 11;

#[derive(Default)]
struct Row {
    label: String,
    key: Option<String>,
    headings: Vec<String>,
    text: String,
    values: Vec<Range<usize>>,
}

fn json_row(line: &str, rng: &mut Rng) -> Row {
    let row: serde_json::Value = serde_json::from_str(line).unwrap();
    let mut faker = Faker::new(rng);
    let text = faker.fill(row["text"].as_str().unwrap());
    let value = row["secret"].as_str().map(|secret| {
        let secret = faker.fill(secret);
        let start = text.find(&secret).unwrap();
        start..start + secret.len()
    });
    Row {
        label: row["kind"].as_str().unwrap().to_owned(),
        values: value.into_iter().collect(),
        text,
        ..Row::default()
    }
}

fn marked_rows(set: &str, rng: &mut Rng) -> Vec<Row> {
    let mut label = "";
    let mut rows = Vec::new();
    for line in set.lines() {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(name) if !name.contains(' ') => label = name,
            _ => rows.push(marked_row(label, &Faker::new(rng).fill(&line.replace('⏎', "\n")))),
        }
    }
    rows
}

fn marked_row(label: &str, mut line: &str) -> Row {
    let mut row = Row::default();
    label.clone_into(&mut row.label);
    while let Some((filing, rest)) = line.strip_prefix('«').and_then(|l| l.split_once("» ")) {
        match filing.split_once(':').unwrap() {
            ("key", key) => row.key = Some(key.to_owned()),
            (_, headings) => row.headings = headings.split(" > ").map(str::to_owned).collect(),
        }
        line = rest;
    }
    for (index, part) in line.split(['⟦', '⟧']).enumerate() {
        if index % 2 == 1 {
            row.values.push(row.text.len()..row.text.len() + part.len());
        }
        row.text += part;
    }
    row
}

/// A secret counts as caught only if every one of its values is covered whole.
fn assert_accuracy(name: &str, rows: impl Fn(&mut Rng) -> Vec<Row>, caught: f64, refused: f64) {
    let guard = guard();
    let (mut secrets, mut missed, mut misnamed, mut harmless, mut flagged) = (0, 0, 0, 0, 0);
    let mut reported = BTreeSet::new();
    for seed in 0..SEEDS {
        for (index, row) in rows(&mut Rng::with_seed(seed)).iter().enumerate() {
            let headings: Vec<&str> = row.headings.iter().map(String::as_str).collect();
            let (headings, key) = (headings.as_slice(), row.key.as_deref());
            let labels = Labels { headings, key };
            let findings = guard.scan_under(labels, &row.text);
            let redacted = redact(&row.text, &findings);
            assert_eq!(guard.scan_under(labels, &redacted), [], "{redacted}");

            let cover = |value: &Range<usize>| {
                (findings.iter()).find(|f| f.span.start <= value.start && value.end <= f.span.end)
            };
            *(if row.values.is_empty() { &mut harmless } else { &mut secrets }) += 1;
            let (error, count) = match row.values.first().map(cover) {
                None if findings.is_empty() => continue,
                None => ("flagged", &mut flagged),
                _ if !row.values.iter().all(|value| cover(value).is_some()) => {
                    ("missed", &mut missed)
                }
                Some(Some(finding)) if finding.kind.name() == row.label => continue,
                Some(_) => ("misnamed", &mut misnamed),
            };
            *count += 1;
            if reported.insert(index) {
                println!("{error} (seed {seed}, {}): {:?} => {redacted:?}", row.label, row.text);
            }
        }
    }
    let percent = |part: u32, whole: u32| 100.0 * f64::from(part) / f64::from(whole);
    let figures = (percent(secrets - missed, secrets), percent(flagged, harmless));
    println!(
        "{name}: {:.1}% of {} caught ({:.1}% under another kind), {:.1}% of {} refused",
        figures.0,
        u64::from(secrets) / SEEDS,
        percent(misnamed, secrets),
        figures.1,
        u64::from(harmless) / SEEDS,
    );
    assert!(figures.0 >= caught && figures.1 <= refused);
}

fn read(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/guard/");
    std::fs::read_to_string(format!("{folder}{name}")).unwrap()
}

#[test]
fn facts_are_told_apart() {
    let set = read("facts.jsonl");
    let rows = |rng: &mut Rng| set.lines().map(|line| json_row(line, rng)).collect();
    assert_accuracy("facts.jsonl", rows, 98.5, 0.5);
}

#[test]
fn reworded_facts_are_told_apart() {
    for number in 1..=REWORDED_SETS {
        let name = format!("reworded-{number}.txt");
        let set = read(&name);
        assert_accuracy(&name, |rng| marked_rows(&set, rng), 97.0, 1.0);
    }
}
