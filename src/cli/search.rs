//! `mem search`.

use mem::Result;
pub use mem::requests::Search as Args;

use super::input;
use super::reply::Reply;
use super::session::Session;

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let (memory, query) = (session.memory()?, input::query(&args.query)?);
    let args = Args { query: vec![query.clone()], ..args };
    Ok(match args.sources {
        true => session.reply(args.in_sources(&memory)?, |outcome| outcome.value.text(&query)),
        false => session.reply(args.in_turns(&memory)?, |outcome| outcome.value.text(&query)),
    })
}
