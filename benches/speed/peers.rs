//! The programs that `mem` is compared with.

use std::fs;
use std::process::Command;

use crate::common::Result;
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
            return Err(format!("cannot run `{program}`: install the package {package}").into());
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
