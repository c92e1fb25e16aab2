//! `mem context`.

use mem::Result;

use super::input;
use super::reply::Reply;
use super::session::Session;
use super::usage::not_a_flag;

#[derive(clap::Args)]
pub struct Args {
    /// The message that the model is about to answer, or `-` for standard input
    #[arg(allow_hyphen_values = true, value_parser = not_a_flag)]
    message: Option<String>,
    /// The conversation whose state and turns to include
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    conversation: Option<String>,
    /// The most tokens to print
    #[arg(long, value_name = "TOKENS", default_value_t = 2000)]
    budget: usize,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let message = args.message.map(input::text).transpose()?.unwrap_or_default();
    let outcome = session.memory()?.context(args.conversation.as_deref(), &message, args.budget)?;
    Ok(session.reply(outcome, |outcome| outcome.value.text.clone()))
}
