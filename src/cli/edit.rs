//! `mem edit`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, ensure};
use mem::plain::{archived_line, read_input};
use mem::{Buffer, Error, Memory, Result};
use tempfile::TempDir;

use super::confirm::ask;
use super::reply::{Reply, WithHint};
use super::session::{Session, usage};

#[derive(clap::Args)]
pub struct Args {
    /// The topic, which need not exist [default: the only one, or else the index]
    topic: Option<String>,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let (memory, editor) = (session.memory()?, editor()?);
    let buffer = memory.open_buffer(args.topic.as_deref())?.value;
    let (_folder, file) =
        temporary_copy(&buffer).context("cannot create the editor's file").hint("check TMPDIR")?;
    loop {
        launch(&editor, &file, session.is_json())
            .context("nothing was saved")
            .hint("check EDITOR")?;
        let bytes =
            fs::read(&file).context("cannot read the editor's file").hint("check TMPDIR")?;
        match read_input(&bytes).and_then(|edited| memory.save_buffer(&buffer, &edited)) {
            Ok(outcome) => {
                return Ok(session.reply(outcome, |outcome| match outcome.value.changed {
                    true => format!(
                        "saved {}\n{}",
                        outcome.value.topic,
                        archived_line(&outcome.value.archived)
                    ),
                    false => "nothing changed\n".to_owned(),
                }));
            }
            Err(error) if wants_another_try(&error) => {}
            Err(error) => {
                let edited = read_input(&bytes).unwrap_or(String::from_utf8_lossy(&bytes).into());
                return Err(with_draft_kept(error, &memory, &buffer, &edited));
            }
        }
    }
}

/// Writes the text to a private folder. Dropping that also deletes the editor's swap and backup files.
fn temporary_copy(buffer: &Buffer) -> io::Result<(TempDir, PathBuf)> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("mem-").permissions(private).tempdir()?;
    let file = folder.path().join(format!("{}.md", buffer.topic.replace('/', "-")));
    fs::write(&file, &buffer.text)?;
    Ok((folder, file))
}

fn editor() -> Result<String> {
    let named = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| env::var(name).ok().filter(|line| !line.trim().is_empty()));
    named.or_else(|| io::stdin().is_terminal().then(|| "vi".to_owned())).ok_or_else(|| {
        usage(
            "there is no terminal, and EDITOR is not set",
            "set EDITOR, or use `mem write` and `mem update`",
        )
    })
}

/// Runs the editor as git does: its name is a shell line, and the file's name stays one argument.
fn launch(editor: &str, file: &Path, is_json: bool) -> anyhow::Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]).arg(file);
    if is_json {
        command.stdout(Stdio::from(io::stderr()));
    }
    let status = command.status().context("cannot start the editor")?;
    ensure!(status.success(), "the editor failed ({status})");
    Ok(())
}

fn wants_another_try(error: &Error) -> bool {
    io::stdin().is_terminal()
        && ask(&format!("{error}; {}\nEdit it again? [Y/n] ", error.hint()))
            .is_some_and(|answer| !answer.starts_with(['n', 'N']))
}

/// Keeps what was typed, with its secrets redacted, and says where.
fn with_draft_kept(error: Error, memory: &Memory, buffer: &Buffer, edited: &str) -> Error {
    let keep = || {
        let (mut file, path) =
            tempfile::Builder::new().prefix("mem-draft-").suffix(".md").tempfile()?.keep()?;
        file.write_all(memory.redact_buffer(buffer, edited).as_bytes())?;
        io::Result::Ok(path)
    };
    match keep() {
        Ok(path) => Error::new(
            error.kind(),
            error.to_string(),
            format!("{}. Your text is kept in {}", error.hint(), path.display()),
        ),
        Err(_) => error,
    }
}
