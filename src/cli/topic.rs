//! `mem topic`.

use mem::Result;

use super::input;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Give a topic, with its archive, another name
    Rename {
        /// The topic
        old: String,
        /// Its new name
        new: String,
    },
    /// Say what a topic is about, in its front matter and in the index
    Describe {
        /// The topic
        topic: String,
        /// One line, or `-` for standard input; empty to remove the description
        text: String,
    },
}

pub fn run(command: Command, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let (verb, outcome) = match command {
        Command::Rename { old, new } => ("renamed to", memory.rename_topic(&old, &new)?),
        Command::Describe { topic, text } => {
            ("described", memory.describe_topic(&topic, &input::text(text)?)?)
        }
    };
    Ok(session.reply(outcome, |outcome| format!("{verb} {}\n", outcome.value.topic)))
}
