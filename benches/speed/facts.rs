//! The rows of `recall` and `write`, by words.

use std::fs::{self, File};
use std::process::Command;

use anyhow::Result;
use chrono::{Days, Utc};
use serde_json::json;

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::peers;
use crate::prose::{Prose, QUESTION, WORD};
use crate::report::{self, Target};
use crate::timing::{Timing, Trial};

const RECALL: Target = Target { peer: "`rg -i`", ratio: None, megabytes: Some(20.0) };
const WRITE: Target = Target { peer: "`sqlite3` insert", ..RECALL };

#[derive(Clone, Copy)]
pub struct Layout {
    pub name: &'static str,
    pub facts: usize,
    files: usize,
    /// The targets of `recall` and of `write`.
    ratios: [Option<f64>; 2],
}

pub const SMALL: Layout =
    Layout { name: "200 facts", facts: 200, files: 10, ratios: [Some(0.6), Some(1.5)] };
pub const LARGE: Layout = Layout { name: "2,000 facts", facts: 2000, files: 100, ..SMALL };
const ONE_FILE: Layout =
    Layout { name: "2,000 facts in one file", files: 1, ratios: [None; 2], ..LARGE };
pub const HUGE: Layout =
    Layout { name: "20,000 facts", facts: 20_000, files: 1000, ratios: [Some(1.0), Some(2.5)] };

impl Layout {
    pub fn write_to(self, store: &Store, prose: &mut Prose) -> Result<()> {
        let today = Utc::now().date_naive();
        let line = |number: usize| {
            let on = today - Days::new((365 - number * 365 / self.facts) as u64);
            json!({"topic": format!("notes-{}", number % self.files), "text": prose.fact(), "on": on})
        };
        store.batch("write", (0..self.facts).map(line)).map(drop)
    }

    pub fn build(self) -> Result<(Store, Prose)> {
        let (store, mut prose) = (Store::new()?, Prose::new());
        self.write_to(&store, &mut prose)?;
        Ok((store, prose))
    }
}

pub fn measure(arguments: &Arguments) -> Result<()> {
    for layout in [SMALL, LARGE, ONE_FILE, HUGE] {
        let names = ["recall", "recall after a write", "write"];
        let names = names.map(|command| format!("{command}, {}", layout.name));
        if !names.iter().any(|name| arguments.selects(name)) {
            continue;
        }
        let (store, mut prose) = layout.build()?;
        let [at_rest, after_write, writing] = &names;
        let megabytes = RECALL.megabytes.filter(|_| layout.facts <= LARGE.facts);
        let (to_recall, to_write) = (
            Target { ratio: layout.ratios[0], megabytes, ..RECALL },
            Target { ratio: layout.ratios[1], megabytes, ..WRITE },
        );
        if arguments.selects(at_rest) {
            report::row(at_rest, to_recall, &recall(&store).against(peers::ripgrep(&store))?);
        }
        if arguments.selects(after_write) {
            let trial = recall_after_write(&store, &mut prose);
            report::row(after_write, to_recall, &trial.against(peers::ripgrep(&store))?);
        }
        if arguments.selects(writing) {
            let trial = Trial::new("added", || Ok(write(&store, &mut prose)));
            report::row(writing, to_write, &trial.against(peers::sqlite(&store, layout.facts)?)?);
        }
    }
    let name = "write after 10,000 writes, 2,000 facts";
    if arguments.selects(name) {
        report::row(name, Target { ratio: LARGE.ratios[1], ..WRITE }, &write_late()?)
    }
    Ok(())
}

/// The earlier writes replace keyed facts, so the history grows and the memory does not.
fn write_late() -> Result<Timing> {
    let (store, mut prose) = LARGE.build()?;
    let root = mem::Root::open(store.root(), mem::Clock::default())?;
    let memory = mem::Memory::open(&root, &"main".parse()?)?;
    for number in 0..10_000 {
        let mut draft = mem::Draft::new(prose.fact());
        (draft.topic, draft.key) =
            (Some(format!("notes-{}", number % LARGE.files)), Some("latest".to_owned()));
        memory.write(&draft)?;
    }
    let trial = Trial::new("added", || Ok(write(&store, &mut prose)));
    trial.against(peers::sqlite(&store, LARGE.facts)?)
}

/// Each prompt is logged, and gets facts that its session has not had.
pub fn prompt_hook(store: &Store) -> Result<Trial<'_>> {
    let event =
        json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": QUESTION});
    fs::write(store.scratch("event.json"), event.to_string())?;
    Ok(Trial::new(WORD, || {
        let shown = fs::read_dir(crate::agent_path(store).join(".mem/shown"));
        shown.into_iter().flatten().try_for_each(|file| fs::write(file?.path(), "other\n"))?;
        let mut command = store.command(&["hook"]);
        command.stdin(File::open(store.scratch("event.json"))?);
        Ok(command)
    }))
}

pub fn recall_after_write<'a>(store: &'a Store, prose: &'a mut Prose) -> Trial<'a> {
    Trial::new(WORD, move || {
        run(&mut write(store, prose))?;
        Ok(store.command(&["recall", QUESTION]))
    })
}

pub fn recall(store: &Store) -> Trial<'_> {
    Trial::new(WORD, || Ok(store.command(&["recall", QUESTION])))
}

pub fn write(store: &Store, prose: &mut Prose) -> Command {
    store.command(&["write", "-t", "notes-0", &prose.fact()])
}
