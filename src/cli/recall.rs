//! `mem recall`.

use mem::Result;
pub use mem::requests::Recall as Args;

use super::input;
use super::reply::Reply;
use super::session::Session;

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let args = Args { query: vec![input::query(&args.query)?], ..args };
    Ok(session.reply(args.run(&session.memory()?)?, |outcome| outcome.value.text.clone()))
}
