//! `mem edit`.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use mem::plain::{archived_line, read_input, visible};
use mem::{Buffer, Error, ErrorKind, Memory, Result};

use super::reply::Reply;
use super::session::{Session, usage};

#[derive(clap::Args)]
pub struct Args {
    /// The topic, which need not exist [default: the only one, or else the index]
    topic: Option<String>,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let (memory, editor) = (session.memory()?, editor()?);
    let buffer = memory.open_buffer(args.topic.as_deref())?.value;
    let failed = |cause: io::Error| {
        Error::new(ErrorKind::Io, format!("cannot use the editor's file: {cause}"), "check TMPDIR")
    };
    // The folder is private, and takes the editor's swap and backup files with it.
    let folder = private_folder().map_err(failed)?;
    let file = folder.path().join(format!("{}.md", buffer.topic.replace('/', "-")));
    fs::write(&file, &buffer.text).map_err(failed)?;
    loop {
        launch(&editor, &file, session.is_json())?;
        let bytes = fs::read(&file).map_err(failed)?;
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

fn private_folder() -> io::Result<tempfile::TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix("mem-").permissions(private).tempdir()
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
fn launch(editor: &str, file: &Path, is_json: bool) -> Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]).arg(file);
    if is_json {
        command.stdout(Stdio::from(io::stderr()));
    }
    let cause = match command.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::new(
        ErrorKind::Io,
        format!("the editor failed ({cause}), so nothing was saved"),
        "check EDITOR",
    ))
}

fn wants_another_try(error: &Error) -> bool {
    if !io::stdin().is_terminal() {
        return false;
    }
    let _ = write!(
        io::stderr(),
        "{}\nEdit it again? [Y/n] ",
        visible(&format!("{error}; {}", error.hint()))
    );
    let answer = io::stdin().lines().next().and_then(Result::ok);
    answer.is_some_and(|answer| !answer.trim().to_lowercase().starts_with('n'))
}

/// Keeps what was typed, less its secrets, and says where.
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
