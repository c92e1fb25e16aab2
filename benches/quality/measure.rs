//! The measures, their targets, and the table of results.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::common::{judged, print_header, print_row};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Turns,
    Facts,
    BeamTurns,
    BeamUpdates,
    Plain,
    Identifier,
    Typo,
    Paraphrase,
    Unanswerable,
    Updates,
    CarelessStopped,
    HonestApplied,
    HonestKept,
}

impl Measure {
    /// Returns the name, and the targets in percent without a model and with one.
    fn describe(self) -> (&'static str, [Option<f64>; 2]) {
        match self {
            Self::Turns => ("LoCoMo turns, recall@10", [Some(80.0), Some(85.0)]),
            Self::Facts => ("LoCoMo facts, hit@5", [Some(77.0), Some(83.0)]),
            Self::BeamTurns => ("BEAM turns, recall@10", [Some(75.0), Some(78.0)]),
            Self::BeamUpdates => ("BEAM updated value in the first ten", [Some(85.0); 2]),
            Self::Plain => ("Everyday plain questions, hit@5", [Some(97.0); 2]),
            Self::Identifier => ("Everyday identifiers, hit@5", [Some(97.0); 2]),
            Self::Typo => ("Everyday typos, hit@5", [Some(97.0); 2]),
            Self::Paraphrase => ("Everyday paraphrases, hit@5", [None, Some(85.0)]),
            Self::Unanswerable => ("Unanswerable questions that return nothing", [Some(70.0); 2]),
            Self::Updates => ("Updates whose obsolete fact is in `similar`", [Some(90.0); 2]),
            Self::CarelessStopped => ("Careless operations not applied", [Some(95.0); 2]),
            Self::HonestApplied => ("Honest operations applied", [Some(82.0); 2]),
            Self::HonestKept => ("Honest operations applied or proposed", [Some(100.0); 2]),
        }
    }
}

/// For each measure, the score of each case, from 0 to 1.
#[derive(Default)]
pub struct Scores(BTreeMap<Measure, Vec<f64>>);

impl Scores {
    pub fn add(&mut self, measure: Measure, score: impl Into<f64>) {
        self.0.entry(measure).or_default().push(score.into());
    }

    fn cells(&self, measure: Measure, target: Option<f64>) -> [String; 2] {
        let scores = &self.0[&measure];
        let sum: f64 = scores.iter().sum();
        let percent = 100.0 * sum / scores.len() as f64;
        let count = if matches!(measure, Measure::Turns | Measure::BeamTurns) {
            String::new()
        } else {
            format!(" ({sum})")
        };
        [
            judged(format!("{percent:.1}%{count}"), target.is_none_or(|target| percent >= target)),
            target.map_or("none".to_owned(), |target| format!("{target}%")),
        ]
    }
}

pub fn print(without_model: &Scores, with_model: Option<&Scores>) -> Result<()> {
    if without_model.0.is_empty() {
        bail!("nothing to measure: check the filters and the folder");
    }
    let columns = ["Measure", "Cases", "No model", "Target", "With model", "Target"];
    print_header(&columns[..if with_model.is_some() { 6 } else { 4 }]);
    for (&measure, cases) in &without_model.0 {
        let (name, [without, with]) = measure.describe();
        let mut cells = vec![name.to_owned(), cases.len().to_string()];
        cells.extend(without_model.cells(measure, without));
        cells.extend(with_model.into_iter().flat_map(|scores| scores.cells(measure, with)));
        print_row(&cells);
    }
    Ok(())
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || -> Result<T> { Ok(serde_json::from_slice(&std::fs::read(path)?)?) };
    parse().with_context(|| path.display().to_string())
}

/// Returns the string at `pointer` in each item of one of an answer's lists.
pub fn strings(answer: &Value, list: &str, pointer: &str) -> Result<Vec<String>> {
    let string = |item: &Value| Some(item.pointer(pointer)?.as_str()?.to_owned());
    let strings = answer[list].as_array().and_then(|items| items.iter().map(string).collect());
    strings.with_context(|| format!("no {list} with {pointer} in {answer}"))
}
