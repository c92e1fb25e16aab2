//! `mem undo`.

use mem::{Result, requests};

use super::confirm::Confirmation;
use super::history::changed_lines;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    undo: requests::Undo,
    #[command(flatten)]
    confirmation: Confirmation,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let outcome =
        args.confirmation.run(session, |memory| memory.undo(args.undo.operation.as_deref()))?;
    Ok(session.reply(outcome, |outcome| match &outcome.value.undone {
        Some(undone) => format!(
            "reversed {} {}: {}\n{}",
            undone.kind,
            undone.id,
            undone.reason,
            changed_lines(undone, ['+', '-'])
        ),
        None => "nothing to undo\n".to_owned(),
    }))
}
