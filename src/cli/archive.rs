//! `mem archive` and `mem restore`.

use mem::plain::counted;
pub use mem::requests::Topic as Args;
use mem::{Archived, Restored, Result};

use super::reply::Reply;
use super::session::Session;

pub fn archive(args: &Args, session: &Session) -> Result<Reply> {
    Ok(session.reply(session.memory()?.archive(&args.topic)?, |outcome| {
        let Archived { topic, moved, archived, .. } = &outcome.value;
        match archived.first() {
            Some(path) => format!("archived {} of {topic} in {path}\n", counted(*moved, "fact")),
            None if *moved > 0 => format!("archived {} of {topic}\n", counted(*moved, "fact")),
            None => format!("{topic} has nothing to archive\n"),
        }
    }))
}

pub fn restore(args: &Args, session: &Session) -> Result<Reply> {
    Ok(session.reply(session.memory()?.restore(&args.topic)?, |outcome| {
        let Restored { topic, restored, .. } = &outcome.value;
        format!("restored {} of {topic}\n", counted(*restored, "fact"))
    }))
}
