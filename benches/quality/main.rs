//! Measures what the real binary finds, without a model and with one.
//!
//! `cargo bench --bench quality -- [--locomo FILE] [--beam FILE] [--everyday DIR] [--model FOLDER] [FILTER…]`.
//! A filter selects by name among `turns`, `facts`, `beam`, `plans` and the everyday files.

mod beam;
#[path = "../common/mod.rs"]
mod common;
mod everyday;
mod locomo;
mod measure;
mod plan_case;
mod plans;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use common::Arguments;
use measure::Scores;

const EVERYDAY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/everyday");

fn main() -> ExitCode {
    common::main(&["--locomo", "--beam", "--everyday", "--model"], benchmark)
}

fn benchmark(arguments: &Arguments) -> Result<()> {
    let without = score(arguments, None)?;
    let with = arguments.path("--model").map(|model| score(arguments, Some(model))).transpose()?;
    measure::print(&without, with.as_ref())?;
    for (flag, what) in
        [("--locomo", "LoCoMo"), ("--beam", "BEAM"), ("--model", "Ranking with a model")]
    {
        if arguments.path(flag).is_none() {
            eprintln!("{what} was not measured: it needs {flag}");
        }
    }
    Ok(())
}

fn score(arguments: &Arguments, model: Option<&Path>) -> Result<Scores> {
    let mut scores = Scores::default();
    if let Some(file) = arguments.path("--locomo") {
        for sample in measure::read::<Vec<locomo::Sample>>(file)? {
            if arguments.selects("turns") {
                sample.score_turns(model, &mut scores)?;
            }
            if arguments.selects("facts") {
                sample.score_facts(model, &mut scores)?;
            }
        }
    }
    if let Some(file) = arguments.path("--beam").filter(|_| arguments.selects("beam")) {
        for chat in measure::read::<Vec<beam::Chat>>(file)? {
            chat.score(model, &mut scores)?;
        }
    }
    if arguments.selects("plans") {
        plans::score(&mut scores)?;
    }
    let folder = arguments.path("--everyday").map_or(Path::new(EVERYDAY), |folder| folder);
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(".json") && arguments.selects(&name) {
            measure::read::<everyday::Memory>(&entry.path())?.score(model, &mut scores)?;
        }
    }
    Ok(scores)
}
