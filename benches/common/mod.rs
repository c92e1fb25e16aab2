//! What the benchmarks of the real binary share: arguments, temporary stores and tables.

pub mod store;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

/// The command line of a benchmark.
#[derive(Default)]
pub struct Arguments {
    paths: HashMap<String, PathBuf>,
    filters: Vec<String>,
}

impl Arguments {
    fn parse(mut words: impl Iterator<Item = String>, flags: &[&str]) -> Result<Self> {
        let mut arguments = Self::default();
        while let Some(word) = words.next() {
            if flags.contains(&word.as_str()) {
                let path = words.next().with_context(|| format!("{word} needs a path"))?;
                let path = std::fs::canonicalize(&path).with_context(|| path.clone())?;
                arguments.paths.insert(word, path);
            } else if word.starts_with("--") {
                bail!("unknown flag {word}; use {}", flags.join(", "));
            } else {
                arguments.filters.push(word);
            }
        }
        Ok(arguments)
    }

    pub fn path(&self, flag: &str) -> Option<&PathBuf> {
        self.paths.get(flag)
    }

    /// Returns whether `name` holds one of the filters, or there are none.
    pub fn selects(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }
}

/// Runs a benchmark whose `flags` each take a path. Only `cargo bench` passes `--bench`, so under
/// `cargo test` nothing runs.
pub fn main(flags: &[&str], benchmark: fn(&Arguments) -> Result<()>) -> ExitCode {
    if !std::env::args().any(|word| word == "--bench") {
        return ExitCode::SUCCESS;
    }
    let words = std::env::args().skip(1).filter(|word| word != "--bench");
    match Arguments::parse(words, flags).and_then(|arguments| benchmark(&arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Starts a Markdown table.
pub fn print_header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn print_row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// Marks a figure that misses its target.
pub fn judged(figure: String, is_met: bool) -> String {
    if is_met { figure } else { format!("**{figure}** (missed)") }
}
