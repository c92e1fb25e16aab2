//! The rows of `search`, `log` and `context`.

use std::fs;
use std::process::Command;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use serde_json::json;

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::prose::{Prose, QUESTION, WORD};
use crate::report::{self, Target};
use crate::timing::{Timing, Trial};
use crate::{facts, peers};

const TURNS: i32 = 100_000;
/// The turns are spread evenly over the days up to now, within the default retention.
const SPAN: TimeDelta = TimeDelta::days(80);
/// The conversation that has the latest turns.
const LATEST: &str = "chat-0";
const LAYOUTS: [(&str, i32); 3] =
    [("1,000 conversations", 1000), ("100 conversations", 100), ("one conversation", 1)];

const SEARCH: Target = Target { peer: "`rg -i`", ratio: Some(1.0), megabytes: Some(50.0) };
const MILLION: Target = Target { ratio: Some(0.3), ..SEARCH };
const FIRST_SEARCH: Target = Target { peer: "FTS5 load", ratio: Some(2.0), ..SEARCH };
const CONTEXT: Target = Target { ratio: Some(1.5), megabytes: None, ..SEARCH };
const LOG: Target = Target { peer: "empty transcript", ratio: None, megabytes: None };

type Row = (&'static str, Target, fn(&Store, &mut Prose) -> Result<Timing>);

/// `context` comes last, since it adds facts that the peer of a search would read too.
const ROWS: [Row; 6] = [
    ("first search", FIRST_SEARCH, first_search),
    ("search", SEARCH, search),
    ("search after a log", SEARCH, search_after_log),
    ("log", LOG, |store, _| log_against_empty(store, log)),
    ("log --at", LOG, |store, _| log_against_empty(store, log_at)),
    ("context with 2,000 facts", CONTEXT, context),
];

pub fn measure(arguments: &Arguments) -> Result<()> {
    for (layout, conversations) in LAYOUTS {
        let rows =
            ROWS.map(|(command, target, time)| (format!("{command}, {layout}"), target, time));
        let rows: Vec<_> = rows.iter().filter(|(name, ..)| arguments.selects(name)).collect();
        if rows.is_empty() {
            continue;
        }
        let mut prose = Prose::new();
        let store = build(TURNS, conversations, &mut prose)?;
        for (name, target, time) in rows {
            report::row(name, *target, &time(&store, &mut prose)?);
        }
    }
    for (layout, conversations) in LAYOUTS {
        let name = format!("search of 1,000,000 turns, {layout}");
        if arguments.selects(&name) {
            let mut prose = Prose::new();
            report::row(
                &name,
                MILLION,
                &search(&build(10 * TURNS, conversations, &mut prose)?, &mut prose)?,
            );
        }
    }
    Ok(())
}

fn build(turns: i32, conversations: i32, prose: &mut Prose) -> Result<Store> {
    let (store, now) = (Store::new()?, Utc::now());
    let mut line = |age: i32| {
        json!({
            "conversation": format!("chat-{}", age / (turns / conversations)),
            "role": if age % 2 == 0 { "assistant" } else { "user" },
            "text": prose.turn(),
            "at": now - SPAN / turns * age,
        })
    };
    for first in (0..turns).step_by(TURNS as usize).rev() {
        store.batch("log", (first..first + TURNS).rev().map(&mut line))?;
    }
    Ok(store)
}

fn first_search(store: &Store, _: &mut Prose) -> Result<Timing> {
    let cache = crate::agent_path(store).join(".mem/cache");
    let trial = Trial::new(WORD, || {
        if cache.exists() {
            fs::remove_dir_all(&cache)?;
        }
        Ok(store.command(&["search", QUESTION]))
    });
    trial.against(peers::full_text_load(store)?)
}

fn search(store: &Store, _: &mut Prose) -> Result<Timing> {
    Trial::new(WORD, || Ok(store.command(&["search", QUESTION]))).against(peers::ripgrep(store))
}

fn search_after_log(store: &Store, prose: &mut Prose) -> Result<Timing> {
    let trial = Trial::new(WORD, || {
        run(&mut log(store, prose))?;
        Ok(store.command(&["search", QUESTION]))
    });
    trial.against(peers::ripgrep(store))
}

fn log_against_empty(store: &Store, log: fn(&Store, &mut Prose) -> Command) -> Result<Timing> {
    let empty = Store::new()?;
    let [full, empty] = [store, &empty].map(|store| {
        let mut prose = Prose::new();
        Trial::new("logged 1 turn", move || Ok(log(store, &mut prose)))
    });
    full.against(empty)
}

/// The facts are those of the prompt hook's row, of which some clearly bear on the question.
fn context(store: &Store, _: &mut Prose) -> Result<Timing> {
    facts::LARGE.write_to(store, &mut Prose::new())?;
    Trial::new(WORD, || Ok(store.command(&["context", QUESTION, "-c", LATEST])))
        .against(peers::ripgrep(store))
}

fn log(store: &Store, prose: &mut Prose) -> Command {
    store.command(&["log", &prose.turn(), "-c", LATEST, "--role", "user"])
}

/// An explicit time makes `log` look for the same turn among those stored.
fn log_at(store: &Store, prose: &mut Prose) -> Command {
    let mut command = log(store, prose);
    command.args(["--at", &Utc::now().to_rfc3339()]);
    command
}
