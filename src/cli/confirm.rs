//! Questions to the person at the terminal, above all before something is destroyed for good.

use std::io::{self, Write};

use mem::plain::visible;
use mem::{Error, ErrorKind, Memory, Result};

use super::session::Session;

// The `--yes` of the commands whose change may destroy a suspected secret. clap would show a doc
// comment here as the description of each of those commands.
#[derive(clap::Args)]
pub struct Confirmation {
    /// Go ahead even if that destroys a suspected secret for good
    #[arg(long)]
    yes: bool,
}

impl Confirmation {
    /// Makes a change. If it would destroy a suspected secret, that takes `--yes` or a typed yes.
    pub fn run<T>(&self, session: &Session, change: impl Fn(&Memory) -> Result<T>) -> Result<T> {
        let memory = session.memory()?;
        if self.yes {
            return change(&memory.destroying_secrets());
        }
        match change(&memory) {
            Err(error) if error.kind() != ErrorKind::Unconfirmed => Err(error),
            Err(error) if session.is_interactive() && is_confirmed(&format!("{error}\n")) => {
                change(&memory.destroying_secrets())
            }
            Err(error) => Err(Error::new(
                error.kind(),
                error.to_string(),
                "nothing was changed; add --yes to destroy the value, or list it under guard.allow if it is harmless",
            )),
            done => done,
        }
    }
}

/// Shows what would be destroyed, and asks whether to go on.
pub fn is_confirmed(preview: &str) -> bool {
    ask(&format!("{preview}This cannot be undone. Type yes to go on: ")).as_deref() == Some("yes")
}

/// Asks a question to which an empty answer means yes.
pub fn agrees(question: &str) -> bool {
    let answer = ask(&format!("{question}[Y/n] "));
    answer.is_some_and(|answer| ["", "y", "yes"].contains(&answer.to_lowercase().as_str()))
}

/// Asks on standard error. Returns the trimmed answer, or `None` if the input has ended.
pub fn ask(question: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{}", visible(question));
    Some(io::stdin().lines().next()?.ok()?.trim().to_owned())
}
