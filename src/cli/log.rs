//! `mem log`.

use mem::plain::counted;
use mem::requests::Log;
use mem::{Logged, Result};

use super::input::{self, Batch};
use super::reply::Reply;
use super::session::Session;
use super::usage::text_or_input;

#[derive(clap::Args)]
#[command(
    mut_arg("text", |it| text_or_input(it).required_unless_present("batch")),
    mut_arg("conversation", |it| it.required_unless_present("batch")),
    mut_arg("role", |it| it.required_unless_present("batch"))
)]
pub struct Args {
    #[command(flatten)]
    turn: Log,
    /// Read JSON Lines from standard input and log all or none; other flags are defaults
    #[arg(long, conflicts_with = "text")]
    batch: bool,
}

pub fn run(Args { mut turn, batch }: Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let outcome = if batch {
        let batch = Batch::read(|item: Log| item.utterance(&turn, memory.clock()))?;
        memory.log(&batch.items).map_err(|error| batch.locate(error))?
    } else {
        turn.text = turn.text.map(input::text).transpose()?;
        memory.log(&[turn.utterance(&turn, memory.clock())?])?
    };
    Ok(session.reply(outcome, |outcome| {
        let Logged { logged, duplicates, redacted, .. } = outcome.value;
        let duplicates =
            if duplicates > 0 { format!(", {duplicates} there already") } else { String::new() };
        let redacted = if redacted > 0 {
            format!(", {} redacted", counted(redacted, "value"))
        } else {
            String::new()
        };
        format!("logged {}{duplicates}{redacted}\n", counted(logged, "turn"))
    }))
}
