//! `mem export`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use mem::plain::{counted, sync_all};
use mem::{Error, ErrorKind, Export, Exported, Result, WarningKind};
use serde_json::Value;

use super::reply::{Reply, WithHint, json_line};
use super::session::{Session, usage};

#[derive(clap::Args)]
pub struct Args {
    /// Write to this file, which only you can read, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep conversation ids that look like secrets working after an import; they can then be guessed from the export
    #[arg(long)]
    with_alias_key: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let mut export = Export::default();
    export.with_alias_key = args.with_alias_key;
    let memory = session.memory()?;
    let mut outcome = memory.export(&export)?;
    let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
    if let Some(path) = output {
        // A mistyped name must not put an empty export in the place of a backup.
        if let Some(absence) =
            outcome.warnings.iter().find(|warning| warning.kind == WarningKind::NoAgent)
        {
            let hint = "nothing was written";
            return Err(Error::new(ErrorKind::NotFound, absence.message.clone(), hint));
        }
        let shown = session.root.redact(&path.to_string_lossy());
        let hint = "choose a file in a folder that you can write to";
        let path = resolved(path).context(format!("cannot write {shown}")).hint(hint)?;
        if is_in_memory(&path, [session.root.path(), &memory.path()]) {
            let message = format!("{shown} is in the store, or in an agent's directory");
            return Err(usage(message, "choose a file outside it"));
        }
        let records = std::mem::take(&mut outcome.value.records);
        save(&path, &records).context(format!("cannot write {shown}")).hint(hint)?;
    }
    // A backup that lacks something must not exit with 0.
    let has_failed = !outcome.value.complete;
    let reply = session.reply(outcome, |outcome| {
        let Exported { facts, turns, states, records, .. } = &outcome.value;
        let counts = [(facts, "fact"), (turns, "turn"), (states, "state")];
        let counts = counts.map(|(count, noun)| counted(*count, noun)).join(", ");
        match output {
            Some(path) => {
                format!("exported {counts} to {}\n", session.root.redact(&path.to_string_lossy()))
            }
            None => records.iter().map(json_line).collect(),
        }
    });
    Ok(Reply { has_failed, ..reply })
}

/// Returns where a file is or would be, with every link followed.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    path.canonicalize().or_else(|cause| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Err(cause),
    })
}

/// Tells whether a file is under one of `folders`, or under any that has an agent's history.
fn is_in_memory(path: &Path, folders: [&Path; 2]) -> bool {
    folders.iter().filter_map(|folder| folder.canonicalize().ok()).any(|own| path.starts_with(own))
        || path.ancestors().any(|above| above.join(".mem/history.jsonl").is_file())
}

/// Replaces the file only once the new one is whole.
fn save(path: &Path, records: &[Value]) -> anyhow::Result<()> {
    ensure!(path.is_file() || !path.exists(), "it is not a regular file");
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let mut writer = BufWriter::new(file.as_file());
    records.iter().try_for_each(|record| writer.write_all(json_line(record).as_bytes()))?;
    writer.flush()?;
    sync_all(file.as_file())?;
    drop(writer);
    file.persist(path).map_err(io::Error::from)?;
    Ok(())
}
