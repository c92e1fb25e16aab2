//! `mem pin` and `mem unpin`.

pub use mem::requests::Pin as Args;
use mem::{Outcome, Pinned, Result};

use super::reply::Reply;
use super::session::Session;

pub fn pin(args: &Args, session: &Session) -> Result<Reply> {
    Ok(reply("pinned", session.memory()?.pin(&args.reference)?, session))
}

pub fn unpin(args: &Args, session: &Session) -> Result<Reply> {
    Ok(reply("unpinned", session.memory()?.unpin(&args.reference)?, session))
}

fn reply(verb: &str, outcome: Outcome<Pinned>, session: &Session) -> Reply {
    session.reply(outcome, |outcome| {
        format!("{verb} {} in {}\n", outcome.value.fact.id, outcome.value.fact.topic)
    })
}
