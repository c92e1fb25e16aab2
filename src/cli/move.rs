//! `mem move`.

use mem::Result;

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The facts, live or archived: ids, or TOPIC#KEY
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
    /// The topic to move them to
    #[arg(short, long)]
    topic: String,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let outcome = session.memory()?.move_to(&args.references, &args.topic)?;
    Ok(session.reply(outcome, |outcome| outcome.value.text()))
}
