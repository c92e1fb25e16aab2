//! `mem conversations`.

use mem::Result;
pub use mem::requests::Conversations as Args;

use super::reply::Reply;
use super::session::Session;

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    Ok(session.reply(session.memory()?.conversations(args.limit)?, |outcome| outcome.value.text()))
}
