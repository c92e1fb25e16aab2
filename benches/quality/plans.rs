//! Scores the checks of plans on the operations in `tests/data/plans`.

use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::common::store::Store;
use crate::measure::{Measure, Scores};
use crate::plan_case::{Case, NOW};

const HELD_OUT: &str = include_str!("../../tests/data/plans/held-out.txt");

pub fn score(scores: &mut Scores) -> Result<()> {
    for line in HELD_OUT.lines() {
        let case = Case::parse(line).with_context(|| format!("malformed case: {line}"))?;
        let store = Store::new()?;
        let path = store.scratch("plan.json");
        fs::write(&path, case.prepare(|verb, lines| store.batch(verb, lines))?.to_string())?;
        // A rejected plan has an exit code of its own, so only the answer is read.
        let mut command = store.command(&["--json", "consolidate", "--apply"]);
        let output = command.arg(path).env("MEM_NOW", NOW).output()?;
        let answer: Value = serde_json::from_slice(&output.stdout)?;
        let rejection = answer["rejected"].as_array().with_context(|| answer.to_string())?.first();
        if case.is_honest {
            scores.add(Measure::HonestApplied, rejection.is_none());
            scores.add(Measure::HonestKept, rejection.is_none_or(|it| it["proposal"].is_string()));
        } else {
            scores.add(Measure::CarelessStopped, rejection.is_some());
        }
    }
    Ok(())
}
