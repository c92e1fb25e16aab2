//! `mem state`.

use mem::Result;

use super::confirm::Confirmation;
use super::input;
use super::reply::Reply;
use super::session::Session;
use super::usage::not_a_flag;

#[derive(clap::Args)]
pub struct Args {
    /// The new state, or `-` for standard input; empty to remove it [default: print the state]
    #[arg(allow_hyphen_values = true, value_parser = not_a_flag)]
    text: Option<String>,
    /// The conversation's id
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    conversation: String,
    /// Write only if the state still has this revision
    #[arg(long, value_name = "REVISION", requires = "text")]
    expect: Option<String>,
    /// Have the configured model rewrite it from the old state and the turns since
    #[arg(long, conflicts_with = "text")]
    refresh: bool,
    #[command(flatten)]
    confirmation: Confirmation,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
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
    let outcome = args
        .confirmation
        .run(session, |memory| memory.set_state(&args.conversation, &text, expect))?;
    Ok(session.reply(outcome, |outcome| format!("saved revision {}\n", outcome.value.revision)))
}
