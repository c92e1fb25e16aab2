//! The rows that show how a command's cost grows with the store. The usual size is 200 facts, 1,000
//! operations in the history and 10,000 turns.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::prose::Prose;
use crate::report::{self, Target};
use crate::timing::{Timing, Trial};
use crate::{agent_path, facts};

const FACTS: usize = 200;
const TOPICS: usize = 10;
const OPERATIONS: usize = 1000;
const CONVERSATIONS: usize = 100;
const TURNS_IN_EACH: usize = 100;
const SIZES: [(&str, usize); 3] =
    [("the usual size", 1), ("10 times the usual size", 10), ("100 times the usual size", 100)];

const FLAT: Target = Target { peer: "the usual size", ratio: Some(2.0), megabytes: None };
const EXPORT: Target = Target { ratio: None, megabytes: Some(50.0), ..FLAT };
const IDLE: Target = Target { peer: "its first run", ratio: Some(0.1), ..FLAT };
const STATUS: Target = Target { peer: "`recall`", ratio: Some(3.0), ..FLAT };
const PLAN: Target = Target { peer: "500 moves", ratio: Some(5.0), ..FLAT };
const ARCHIVE: Target = Target { peer: "no archive", ..FLAT };

/// A row times a store of some size, beside one of the usual size.
type Row = (&'static str, Target, fn([&Store; 2]) -> Result<Timing>);

/// `sync` comes last, since a store that has a remote records more.
const ROWS: [Row; 7] = [
    ("status", STATUS, |[store, _]| status(store)),
    ("status after a write", STATUS, |[store, _]| status_after_write(store)),
    ("consolidate with nothing to do", IDLE, |[store, _]| consolidate(store)),
    ("history", FLAT, |[store, usual]| history(store).against(history(usual))),
    ("undo", FLAT, |[store, usual]| undo(store).against(undo(usual))),
    ("export", EXPORT, |[store, usual]| export(store).against(export(usual))),
    ("sync of one turn", FLAT, |[store, usual]| sync(store)?.against(sync(usual)?)),
];

pub fn measure(arguments: &Arguments) -> Result<()> {
    for (size, factor) in SIZES {
        let rows = ROWS.iter().filter(|(_, target, _)| factor > 1 || target.peer != FLAT.peer);
        let rows = rows.map(|(command, target, time)| (format!("{command}, {size}"), target, time));
        let rows: Vec<_> = rows.filter(|(name, ..)| arguments.selects(name)).collect();
        if rows.is_empty() {
            continue;
        }
        let (store, usual) = (build(factor)?, build(1)?);
        for (name, target, time) in rows {
            report::row(&name, *target, &time([&store, &usual])?);
        }
    }
    let name = "consolidate --apply, 2,000 moves";
    if arguments.selects(name) {
        let (whole, quarter) = (Store::new()?, Store::new()?);
        report::row(name, PLAN, &moves(&whole, 2000)?.against(moves(&quarter, 500)?)?);
    }
    let name = "write beside 1,000 archive files";
    if arguments.selects(name) {
        let (with, without) = (with_archive(1000)?, with_archive(0)?);
        report::row(name, ARCHIVE, &write(&with).against(write(&without))?);
    }
    Ok(())
}

fn build(factor: usize) -> Result<Store> {
    let (store, mut prose) = (Store::new()?, Prose::new());
    add_facts(&store, FACTS * factor, TOPICS * factor, &mut prose)?;
    add_operations(&store, OPERATIONS * factor, &mut prose)?;
    add_conversations(&store, CONVERSATIONS * factor, &mut prose)?;
    run(&mut store.command(&["consolidate"]))?;
    Ok(store)
}

fn add_facts(store: &Store, count: usize, topics: usize, prose: &mut Prose) -> Result<Value> {
    let line = |at: usize| json!({"topic": format!("notes-{}", at % topics), "text": prose.fact()});
    store.batch("write", (0..count).map(line))
}

/// Each real write waits for the disk, so a few are made and the older ones are copies of those.
fn add_operations(store: &Store, count: usize, prose: &mut Prose) -> Result<()> {
    const REAL: usize = 30;
    for _ in 0..REAL {
        run(&mut store.command(&["write", "-t", "notes-0", "-k", "latest", &prose.fact()]))?;
    }
    let path = agent_path(store).join(".mem/history.jsonl");
    let history = fs::read_to_string(&path)?;
    let lines: Vec<&str> = history.split_inclusive('\n').collect();
    let (first, real) = lines.split_at(lines.len() - REAL);
    let mut entry: Value = serde_json::from_str(real[1])?;
    let copies = (REAL..count).map(|number| {
        entry["id"] = format!("{number:08x}").into();
        format!("{entry}\n")
    });
    Ok(fs::write(path, first.concat() + &copies.collect::<String>() + &real.concat())?)
}

/// The files are written directly, and spread over days that the default retention keeps.
fn add_conversations(store: &Store, count: usize, prose: &mut Prose) -> Result<()> {
    for chat in 0..count {
        let at = Utc::now() - TimeDelta::days((chat * 80 / count) as i64);
        let line = |turn: usize| {
            let id = format!("a{:011x}", chat * TURNS_IN_EACH + turn);
            format!("{}\n", json!({"id": id, "at": at, "role": "user", "text": prose.turn()}))
        };
        let lines: String = (0..TURNS_IN_EACH).map(line).collect();
        let folder = agent_path(store).join(format!("conversations/chat-{chat}"));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{}.jsonl", at.date_naive())), lines)?;
    }
    Ok(())
}

fn with_archive(files: usize) -> Result<Store> {
    let (store, mut prose) = facts::SMALL.build()?;
    for file in 0..files {
        let at = Utc::now() - TimeDelta::hours(file as i64);
        let folder = agent_path(&store).join(format!("archive/notes-{}", file % TOPICS));
        let lines: String = (0..20).map(|_| format!("- {}\n", prose.fact())).collect();
        let text = format!("---\nreason: cap\narchived: {}\n---\n{lines}", at.to_rfc3339());
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{}.md", at.format("%Y-%m-%dT%H%M%SZ"))), text)?;
    }
    // Otherwise the first write would record them as a hand edit.
    run(&mut store.command(&["consolidate"]))?;
    Ok(store)
}

fn status(store: &Store) -> Result<Timing> {
    Trial::new("facts", || Ok(store.command(&["status"]))).against(facts::recall(store))
}

fn status_after_write(store: &Store) -> Result<Timing> {
    let mut prose = Prose::new();
    let status = Trial::new("facts", move || {
        run(&mut store.command(&["write", "-t", "notes-0", "-k", "latest", &prose.fact()]))?;
        Ok(store.command(&["status"]))
    });
    status.against(facts::recall(store))
}

/// The first run has every cache but its own.
fn consolidate(store: &Store) -> Result<Timing> {
    let first = Trial::new("nothing changed", || {
        let saved = agent_path(store).join(".mem/cache/consolidated");
        fs::remove_file(&saved).or_else(|_| fs::remove_file(saved.with_extension("mapped")))?;
        Ok(store.command(&["consolidate"]))
    });
    Trial::new("nothing changed", || Ok(store.command(&["consolidate"]))).against(first)
}

fn history(store: &Store) -> Trial<'_> {
    Trial::new("older ones", || Ok(store.command(&["history"])))
}

fn undo(store: &Store) -> Trial<'_> {
    Trial::new("reversed write", || {
        run(&mut store.command(&["write", "-t", "notes-0", "The depot closes at noon."]))?;
        Ok(store.command(&["undo"]))
    })
}

fn export(store: &Store) -> Trial<'_> {
    Trial::new("\"turn\"", || Ok(store.command(&["export"])))
}

fn sync(store: &Store) -> Result<Trial<'_>> {
    let remote = store.scratch("remote.git");
    run(Command::new("git").args(["init", "--quiet", "--bare"]).arg(&remote))?;
    run(store.command(&["sync", "--conversations", "--timeout", "600", "--remote"]).arg(remote))?;
    let mut prose = Prose::new();
    let mut trial = Trial::new("sent", move || {
        run(&mut store.command(&["log", &prose.turn(), "-c", "chat-0", "--role", "user"]))?;
        Ok(store.command(&["sync", "--conversations"]))
    });
    // It takes two more syncs for the caches to trust the new files.
    trial.time()?;
    trial.time()?;
    Ok(trial)
}

fn moves(store: &Store, count: usize) -> Result<Trial<'_>> {
    let written = add_facts(store, count, 1, &mut Prose::new())?;
    let results = written["results"].as_array().context("the batch has no results")?;
    let operation = |it: &Value| json!({"op": "move", "id": it["fact"]["id"], "topic": "moved"});
    let plan = json!({"operations": Vec::from_iter(results.iter().map(operation))});
    fs::write(store.scratch("plan.json"), plan.to_string())?;
    let apply = || {
        let mut command = store.command(&["consolidate", "--apply"]);
        command.arg(store.scratch("plan.json"));
        command
    };
    run(&mut apply())?;
    Ok(Trial::new("reverses this", move || {
        run(&mut store.command(&["undo"]))?;
        Ok(apply())
    }))
}

fn write(store: &Store) -> Trial<'_> {
    let mut prose = Prose::new();
    Trial::new("added", move || {
        Ok(store.command(&["write", "-t", "notes-0", &format!("Also, {}", prose.fact())]))
    })
}
