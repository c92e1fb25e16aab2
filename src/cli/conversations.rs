//! `mem conversations`.

use mem::Result;

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The most conversations to list [default: all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    Ok(session.reply(session.memory()?.conversations(args.limit)?, |outcome| outcome.value.text()))
}
