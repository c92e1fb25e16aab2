//! `mem context`.

use mem::{Result, requests};

use super::input;
use super::reply::Reply;
use super::session::Session;
use super::usage::text_or_input;

#[derive(clap::Args)]
#[command(mut_arg("text", text_or_input))]
pub struct Args {
    #[command(flatten)]
    context: requests::Context,
}

pub fn run(Args { mut context }: Args, session: &Session) -> Result<Reply> {
    context.text = context.text.map(input::text).transpose()?;
    Ok(session.reply(context.run(&session.memory()?)?, |outcome| outcome.value.text.clone()))
}
