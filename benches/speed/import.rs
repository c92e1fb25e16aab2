//! The rows of `import` and `export`. Each is timed against a quarter of its input, so a ratio of
//! about four or less shows that its cost is linear.

use std::fs;
use std::path::Path;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use serde_json::json;

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::prose::Prose;
use crate::report::{self, Target};
use crate::timing::Trial;

const RECORDS: usize = 40_000;
const LINEAR: Target = Target { peer: "a quarter as many", ratio: Some(5.0), megabytes: None };

/// Fills a folder with so many records.
type Fill = fn(&Path, usize, &mut Prose) -> Result<()>;

const INPUTS: [(&str, Fill); 3] = [
    ("40,000 facts in one file", |folder, count, prose| notes(folder, 1, count, prose)),
    ("40,000 facts in 2,000 files", |folder, count, prose| notes(folder, count / 20, 20, prose)),
    ("40,000 turns", transcript),
];

pub fn measure(arguments: &Arguments) -> Result<()> {
    for (input, fill) in INPUTS {
        let [importing, exporting] = ["import", "export"].map(|verb| format!("{verb}, {input}"));
        if !arguments.selects(&importing) && !arguments.selects(&exporting) {
            continue;
        }
        let (whole, quarter) = (build(fill, RECORDS)?, build(fill, RECORDS / 4)?);
        if arguments.selects(&importing) {
            report::row(&importing, LINEAR, &import(&whole).against(import(&quarter))?);
        }
        if arguments.selects(&exporting) {
            report::row(&exporting, LINEAR, &export(&whole).against(export(&quarter))?);
        }
    }
    Ok(())
}

fn build(fill: Fill, count: usize) -> Result<Store> {
    let store = Store::new()?;
    fs::create_dir(store.scratch("in"))?;
    fill(&store.scratch("in"), count, &mut Prose::new())?;
    run(store.command(&["import"]).arg(store.scratch("in")))?;
    Ok(store)
}

fn notes(folder: &Path, files: usize, facts: usize, prose: &mut Prose) -> Result<()> {
    for file in 0..files {
        let lines: String = (0..facts).map(|_| format!("- {}\n", prose.fact())).collect();
        fs::write(folder.join(format!("notes-{file}.md")), lines)?;
    }
    Ok(())
}

fn transcript(folder: &Path, count: usize, prose: &mut Prose) -> Result<()> {
    let start = Utc::now() - TimeDelta::days(2);
    let line = |number: usize| {
        let (session, at) =
            (format!("chat-{}", number / 200), start + TimeDelta::seconds(number as i64));
        let message = json!({"role": "user", "content": prose.turn()});
        format!(
            "{}\n",
            json!({"type": "user", "sessionId": session, "timestamp": at, "message": message})
        )
    };
    Ok(fs::write(folder.join("chats.jsonl"), (0..count).map(line).collect::<String>())?)
}

fn import(store: &Store) -> Trial<'_> {
    Trial::new("reverses it", || {
        fs::remove_dir_all(crate::agent_path(store))?;
        let mut command = store.command(&["import"]);
        command.arg(store.scratch("in"));
        Ok(command)
    })
}

fn export(store: &Store) -> Trial<'_> {
    Trial::new("\"text\"", || Ok(store.command(&["export"])))
}
