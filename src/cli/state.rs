//! `mem state`.

use mem::{Result, requests};

use super::confirm::Confirmation;
use super::input;
use super::reply::Reply;
use super::session::Session;
use super::usage::text_or_input;

#[derive(clap::Args)]
#[command(mut_arg("text", |it| text_or_input(it.help("The new state; empty to remove it, and left out to print it"))))]
pub struct Args {
    #[command(flatten)]
    state: requests::State,
    #[command(flatten)]
    confirmation: Confirmation,
}

pub fn run(Args { state: args, confirmation }: Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let Some(text) = args.text else {
        let outcome = if args.refresh {
            memory.refresh_state(&args.conversation)?
        } else {
            memory.state(&args.conversation)?
        };
        return Ok(session.reply(outcome, |outcome| match outcome.value.text.as_str() {
            "" => format!("(no state; revision {})\n", outcome.value.revision),
            text => {
                format!("{text}\n(revision {})\n", outcome.value.revision)
            }
        }));
    };
    let (text, expect) = (input::text(text)?, args.expect.as_deref());
    let outcome =
        confirmation.run(session, |memory| memory.set_state(&args.conversation, &text, expect))?;
    Ok(session.reply(outcome, |outcome| format!("saved revision {}\n", outcome.value.revision)))
}
