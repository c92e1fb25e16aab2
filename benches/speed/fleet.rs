//! The rows of `--all`, over many agents of 200 facts each.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use walkdir::WalkDir;

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::facts::SMALL;
use crate::prose::{Prose, WORD};
use crate::report::{self, Target};
use crate::timing::Trial;

const FIND: &str = "`find -printf`";
const FIRST: Target = Target { peer: "`rg -c`", ratio: Some(30.0), megabytes: Some(200.0) };
const UNCHANGED: Target = Target { peer: FIND, ratio: Some(3.0), megabytes: Some(200.0) };
const OTHER: Target = Target { ratio: None, ..UNCHANGED };

const SIZES: [(usize, &str); 2] = [(1000, "1,000"), (10_000, "10,000")];
/// How many agents `mem` itself writes. The others are copies of them.
const ORIGINALS: usize = 50;
pub const PER_TENANT: usize = 100;
/// What each command prints of the last agent of the first tenant.
const LAST: &str = "tenant-0/agent-99";

pub fn measure(arguments: &Arguments) -> Result<()> {
    for (agents, size) in SIZES {
        let rows = [
            ("consolidate --all, first pass", "consolidate --all", FIRST),
            ("consolidate --all --json, first pass", "consolidate --all --json", FIRST),
            ("consolidate --all, unchanged", "consolidate --all", UNCHANGED),
            ("consolidate --all --json, unchanged", "consolidate --all --json", UNCHANGED),
            ("status --all, unchanged", "status --all", OTHER),
            ("check --all, unchanged", "check --all", OTHER),
        ];
        let rows =
            rows.map(|(name, line, target)| (format!("{name}, {size} agents"), line, target));
        let mut rows = rows.iter().filter(|(name, ..)| arguments.selects(name)).peekable();
        if rows.peek().is_none() {
            continue;
        }
        let store = build(agents, None)?;
        for (name, line, target) in rows {
            let command = || store.command(&Vec::from_iter(line.split(' ')));
            let timing = if target.peer == FIND {
                Trial::new(LAST, || Ok(command())).against(find(&store))?
            } else {
                let afresh = || drop_caches(&store, agents).map(|()| command());
                Trial::new(LAST, afresh).against(ripgrep(&store))?
            };
            report::row(name, *target, &timing);
        }
    }
    Ok(())
}

pub fn name(number: usize) -> String {
    format!("tenant-{}/agent-{}", number / PER_TENANT, number % PER_TENANT)
}

/// With a `model`, each agent's facts are embedded.
pub fn build(agents: usize, model: Option<&PathBuf>) -> Result<Store> {
    let (store, mut prose) = (Store::new()?, Prose::new());
    // The default caps, as a fleet would have.
    fs::write(store.root().join("mem.yaml"), "")?;
    for original in 0..ORIGINALS {
        SMALL.write_to(&store, &mut prose)?;
        model.iter().try_for_each(|folder| store.use_model(folder))?;
        for number in (original..agents).step_by(ORIGINALS) {
            copy(&crate::agent_path(&store), &store.root().join(name(number)))?;
        }
        run(&mut store.command(&["agents", "remove", "local/main", "--yes"]))?;
    }
    Ok(store)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.relative_path());
        if entry.file_type().is_dir() {
            fs::create_dir_all(&copy)?;
            fs::set_permissions(&copy, entry.path().metadata()?.permissions())?;
        } else {
            fs::copy(entry.path(), &copy)?;
        }
    }
    Ok(())
}

/// With no cache, every fact is read, guarded and compared again.
fn drop_caches(store: &Store, agents: usize) -> Result<()> {
    for number in 0..agents {
        fs::remove_dir_all(store.root().join(name(number)).join(".mem/cache"))?;
    }
    Ok(())
}

fn find(store: &Store) -> Trial<'_> {
    Trial::new(".", || {
        let mut command = Command::new("find");
        command.arg(store.root()).args(["-type", "f", "-printf", "%s %T@"]);
        Ok(command)
    })
}

fn ripgrep(store: &Store) -> Trial<'_> {
    Trial::new(LAST, || {
        let mut command = Command::new("rg");
        command.env_remove("RIPGREP_CONFIG_PATH").args(["-c", WORD]).arg(store.root());
        Ok(command)
    })
}
