//! The programs that `mem` is compared with.

use std::fs;
use std::process::Command;

use anyhow::{Result, bail};
use walkdir::WalkDir;

use crate::common::store::{Store, run};
use crate::prose::{Prose, WORD};
use crate::timing::{TIME, Trial};

pub fn check_installed() -> Result<()> {
    let programs = [
        ("rg", "--version", "ripgrep"),
        ("sqlite3", "--version", "sqlite3"),
        (TIME, "true", "time"),
    ];
    for (program, argument, package) in programs {
        if run(Command::new(program).arg(argument)).is_err() {
            bail!("cannot run `{program}`: install the package {package}");
        }
    }
    Ok(())
}

/// Searches the store's files. `rg` passes over `.mem`, as it does over any hidden folder.
pub fn ripgrep(store: &Store) -> Trial<'_> {
    Trial::new(WORD, || {
        let mut command = Command::new("rg");
        command.env_remove("RIPGREP_CONFIG_PATH").args(["-i", WORD]).arg(crate::agent_path(store));
        Ok(command)
    })
}

/// Inserts one fact durably into a table that holds as many as the store.
pub fn sqlite(store: &Store, facts: usize) -> Result<Trial<'_>> {
    let mut prose = Prose::new();
    let mut insert = move || format!("INSERT INTO facts VALUES ('{}');", prose.fact());
    let shell = || {
        let mut command = Command::new("sqlite3");
        command.arg(store.scratch("facts.db"));
        command
    };
    let (script, rows) = (store.scratch("facts.sql"), (0..facts).map(|_| insert()));
    fs::write(
        &script,
        format!("BEGIN; CREATE TABLE facts (text); {} COMMIT;", String::from_iter(rows)),
    )?;
    run(shell().stdin(fs::File::open(script)?))?;
    Ok(Trial::new("1", move || {
        let mut command = shell();
        let durable = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;";
        command.arg(format!("{durable} {} SELECT changes();", insert()));
        Ok(command)
    }))
}

/// Loads the store's transcripts, as the JSON Lines that they are, into a new FTS5 table that stems
/// its words.
pub fn full_text_load(store: &Store) -> Result<Trial<'_>> {
    let mut lines = Vec::new();
    for day in WalkDir::new(crate::agent_path(store).join("conversations")).min_depth(2) {
        lines.extend(fs::read(day?.path())?);
    }
    fs::write(store.scratch("turns.jsonl"), lines)?;
    Ok(Trial::new("loaded", || {
        fs::write(store.scratch("turns.db"), "")?;
        let mut command = Command::new("sqlite3");
        command.current_dir(store.scratch("")).args([
            "turns.db",
            "CREATE TEMP TABLE lines (line); CREATE VIRTUAL TABLE turns USING fts5(text, tokenize = porter);",
            ".mode ascii",
            r#".separator "\t" "\n""#,
            ".import turns.jsonl lines",
            "INSERT INTO turns SELECT line ->> 'text' FROM lines; SELECT 'loaded' FROM turns LIMIT 1;",
        ]);
        Ok(command)
    }))
}
