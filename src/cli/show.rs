//! `mem show`.

use mem::Result;

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The topic [default: all]
    topic: Option<String>,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let outcome = session.memory()?.show(args.topic.as_deref())?;
    Ok(session.reply(outcome, |outcome| match outcome.value.missing.as_deref() {
        None | Some([]) => outcome.value.text(),
        Some(missing) => format!("{}Missing: {}\n", outcome.value.text(), missing.join(", ")),
    }))
}
