//! `mem export`.

use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use mem::plain::{counted, sync_all};
use mem::{Error, ErrorKind, Export, Exported, Memory, Result, WarningKind};
use tempfile::{NamedTempFile, SpooledTempFile};

use super::reply::{Reply, WithHint};
use super::session::{Session, usage};

/// An export of more bytes than this waits in a temporary file to be printed.
const MOST_HELD: usize = 2 << 20;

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
    match args.output.as_deref().filter(|path| *path != Path::new("-")) {
        Some(path) => save(&memory, &export, path, session),
        None => print(&memory, &export, session),
    }
}

/// Replaces the file only once the new one is whole.
fn save(memory: &Memory, export: &Export, path: &Path, session: &Session) -> Result<Reply> {
    let shown = session.root.redact(&path.to_string_lossy());
    let unwritable = |cause: io::Error| {
        let hint = "choose a file in a folder that you can write to";
        Error::new(ErrorKind::Io, format!("cannot write {shown}: {cause}"), hint)
    };
    let path = resolved(path).map_err(unwritable)?;
    if is_in_memory(&path, [session.root.path(), &memory.path()]) {
        let message = format!("{shown} is in the store, or in an agent's directory");
        return Err(usage(message, "choose a file outside it"));
    } else if path.exists() && !path.is_file() {
        return Err(unwritable(io::Error::other("it is not a regular file")));
    }
    let new = NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(unwritable)?;
    let emptied = || new.as_file().set_len(0).and_then(|()| new.reopen());
    let outcome = memory.export_to(export, emptied)?.map(|(counts, _)| counts);
    // A mistyped name must not put an empty export in the place of a backup.
    if let Some(absence) = outcome.warnings.iter().find(|it| it.kind == WarningKind::NoAgent) {
        return Err(Error::new(
            ErrorKind::NotFound,
            absence.message.clone(),
            "nothing was written",
        ));
    }
    sync_all(new.as_file()).map_err(unwritable)?;
    new.persist(&path).map_err(|fault| unwritable(fault.error))?;
    // A backup that lacks something must not exit with 0.
    let has_failed = !outcome.value.complete;
    let reply = session.reply(outcome, |outcome| {
        let Exported { facts, turns, states, .. } = outcome.value;
        let counts = [(facts, "fact"), (turns, "turn"), (states, "state")];
        let counts = counts.map(|(count, noun)| counted(count, noun)).join(", ");
        format!("exported {counts} to {shown}\n")
    });
    Ok(Reply { has_failed, ..reply })
}

/// Prints the export once it is whole. A slow reader then holds up no writer, and JSON can have the
/// counts ahead of the records.
fn print(memory: &Memory, export: &Export, session: &Session) -> Result<Reply> {
    // A confined process may have no folder for temporary files.
    let most_held = if tempfile::tempfile().is_ok() { MOST_HELD } else { usize::MAX };
    let outcome = memory.export_to(export, || Ok(SpooledTempFile::new(most_held)))?;
    let (counts, lines) = outcome.value;
    match put(lines, session.is_json().then_some(&counts)) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {}
        printed => printed.context("cannot print the export").hint("save it with -o")?,
    }
    let (warnings, has_failed) = (outcome.warnings, !counts.complete);
    Ok(Reply { warnings, has_failed, is_begun: true, ..Reply::default() })
}

/// With `counts`, the lines become the `records` of a JSON object, which is left open.
fn put(mut lines: SpooledTempFile, counts: Option<&Exported>) -> io::Result<()> {
    lines.rewind()?;
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let Some(Exported { facts, turns, states, complete, .. }) = counts else {
        return io::copy(&mut lines, &mut out).and_then(|_| out.flush());
    };
    write!(
        out,
        r#"{{"facts":{facts},"turns":{turns},"states":{states},"complete":{complete},"records":["#
    )?;
    for (number, line) in BufReader::new(lines).split(b'\n').enumerate() {
        out.write_all(if number == 0 { b"" } else { b"," })?;
        out.write_all(&line?)?;
    }
    out.write_all(b"]").and_then(|()| out.flush())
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
