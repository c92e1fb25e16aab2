//! Asking the owner before something is destroyed for good.

use std::io::{self, IsTerminal, Write};

use mem::plain::visible;
use mem::{Error, ErrorKind, Memory, Result};

use super::session::Session;

// The flag of the commands that could take a suspect value with them. clap would show a doc
// comment here as the description of each of those commands.
#[derive(Default, clap::Args)]
pub struct Order {
    /// Go ahead even if that destroys a suspected secret for good
    #[arg(long)]
    pub yes: bool,
}

impl Order {
    /// Makes a change. If it would destroy a suspect value, that takes `--yes` or an answer.
    pub fn run<T>(&self, session: &Session, change: impl Fn(&Memory) -> Result<T>) -> Result<T> {
        let memory = session.memory()?;
        if self.yes {
            return change(&memory.destroying_secrets());
        }
        match change(&memory) {
            Err(error) if error.kind() != ErrorKind::Unconfirmed => Err(error),
            Err(error) if may_ask(session) && is_confirmed(&format!("{error}\n")) => {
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

pub fn may_ask(session: &Session) -> bool {
    io::stdin().is_terminal() && !session.is_json()
}

/// Shows what would be destroyed, and asks.
pub fn is_confirmed(rehearsal: &str) -> bool {
    let _ =
        write!(io::stderr(), "{}This cannot be undone. Type yes to go on: ", visible(rehearsal));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok() && answer.trim() == "yes"
}
