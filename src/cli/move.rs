//! `mem move`.

use mem::Result;
pub use mem::requests::Move as Args;

use super::reply::Reply;
use super::session::Session;

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let outcome = session.memory()?.move_to(&args.refs, &args.topic)?;
    Ok(session.reply(outcome, |outcome| outcome.value.text()))
}
