//! The rows with the sentence model switched on.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{Days, Utc};

use crate::common::Arguments;
use crate::common::store::{Store, run};
use crate::facts::{self, HUGE, LARGE, SMALL};
use crate::peers;
use crate::prose::Prose;
use crate::report::{self, Target};
use crate::timing::{Timing, Trial, in_turn};

const RECALL: Target = Target { peer: "`rg -i`", ratio: Some(1.0), megabytes: None };
const ARCHIVE: Target = Target { peer: "no archive", ratio: Some(1.5), ..RECALL };
const WRITE: Target = Target { peer: "`sqlite3` insert", ratio: Some(2.5), ..RECALL };
const BACKLOG: Target = Target { peer: "onnxruntime", ratio: Some(1.5), ..RECALL };
const UNBOUND: Target = Target { ratio: None, ..RECALL };

pub fn measure(arguments: &Arguments, model: &Path) -> Result<()> {
    if !arguments.selects("with the model") {
        return Ok(());
    }
    let build = |layout: facts::Layout| {
        let (store, prose) = layout.build()?;
        store.use_model(model).map(|()| (store, prose))
    };
    for layout in [SMALL, HUGE] {
        let (store, _) = build(layout)?;
        let timing = facts::recall(&store).against(peers::ripgrep(&store))?;
        report::row(&format!("recall with the model, {}", layout.name), UNBOUND, &timing);
    }

    let ((store, mut prose), (aged, mut other_prose)) = (build(LARGE)?, build(LARGE)?);
    write_archive(&aged, &mut other_prose)?;
    aged.use_model(model)?;
    let row = |command: &str, more: &str, target: Target, timing: Timing| {
        report::row(&format!("{command} with the model, {}{more}", LARGE.name), target, &timing);
    };
    let year = " and a year's archive";
    row("recall", "", RECALL, facts::recall(&store).against(peers::ripgrep(&store))?);
    row("recall", year, ARCHIVE, facts::recall(&aged).against(facts::recall(&store))?);
    let hook = facts::prompt_hook;
    row("prompt hook", "", RECALL, hook(&store)?.beside(peers::ripgrep(&store))?);
    row("prompt hook", year, ARCHIVE, hook(&aged)?.beside(hook(&store)?)?);
    match arguments.path("--onnx") {
        Some(onnx) => row("embedding", "", BACKLOG, backlog(&store, onnx)?),
        None => eprintln!("Embedding a backlog was not measured: it needs --onnx"),
    }
    let after_write = facts::recall_after_write(&store, &mut prose);
    row("recall after a write", "", UNBOUND, after_write.against(peers::ripgrep(&store))?);
    let write = Trial::new("added", || Ok(facts::write(&store, &mut prose)));
    row("write", "", WRITE, write.against(peers::sqlite(&store, LARGE.facts)?)?);
    Ok(())
}

/// Writes what the caps make of twenty remarks a day: a file each night.
fn write_archive(store: &Store, prose: &mut Prose) -> Result<()> {
    for age in 1..=365 {
        let day = Utc::now().date_naive() - Days::new(age);
        let folder = crate::agent_path(store).join(format!("archive/notes-{}", age % 10));
        let lines: String =
            (0..20).map(|_| format!("- {} <!-- {day} -->\n", prose.fact())).collect();
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join(format!("{day}T030000Z.md")),
            format!("---\nreason: cap\n---\n{lines}"),
        )?;
    }
    Ok(())
}

/// Times `mem semantic index` from no vectors, and onnxruntime on the same texts and cores.
fn backlog(store: &Store, onnx: &Path) -> Result<Timing> {
    let shown = store.json(&["show"])?;
    let line = |fact: &serde_json::Value| {
        Some(format!("{}: {}\n", fact["topic"].as_str()?.replace('-', " "), fact["text"].as_str()?))
    };
    let lines: Option<String> =
        shown["facts"].as_array().and_then(|facts| facts.iter().map(line).collect());
    fs::write(store.scratch("texts"), lines.context("show gave no facts")?)?;
    let mut own = Trial::new("are embedded", || {
        fs::remove_file(crate::agent_path(store).join(".mem/cache/vectors-facts.mapped"))?;
        Ok(store.command(&["semantic", "index"]))
    });
    let mut peer = Command::new("python3");
    peer.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/speed/onnx_peer.py"));
    peer.args([onnx, &store.scratch("texts")]);
    peer.arg(std::thread::available_parallelism()?.to_string());
    let time_peer = || {
        let seconds = String::from_utf8(run(&mut peer)?.stdout)?.trim().parse()?;
        Ok(Duration::from_secs_f64(seconds))
    };
    let (own, peer) = in_turn(|| own.time(), time_peer)?;
    Ok(Timing { own, peer, peak_megabytes: None })
}
