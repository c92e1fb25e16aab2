//! `mem consolidate`.

use mem::plain::size;
use mem::{Consolidated, Error, ErrorKind, Memory, Outcome, Result};

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Do every agent; one that fails does not stop the rest
    #[arg(long)]
    all: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    /// Print the part that needs judgement as a task for the calling agent, and change nothing
    #[arg(long, conflicts_with_all = ["all", "dry_run"])]
    brief: bool,
    /// Print only what needs attention, for cron
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    if args.brief {
        return Ok(session.reply(session.memory()?.brief()?, |outcome| outcome.value.brief.clone()));
    }
    let consolidate = |memory: &Memory| {
        let outcome =
            if args.dry_run { memory.rehearse_consolidation()? } else { memory.consolidate()? };
        let unreadable = outcome.value.unreadable.join(", ");
        let mut reply = session
            .reply(outcome, |outcome| if args.quiet { String::new() } else { spell(outcome) });
        // Cron has to hear of it when a part of memory is beyond care.
        if !unreadable.is_empty() {
            let hint = "the rest is consolidated; `mem check` says what is wrong";
            reply.error =
                Some(Error::new(ErrorKind::Damaged, format!("could not read {unreadable}"), hint));
        }
        Ok(reply)
    };
    if args.all { session.for_every_agent(consolidate) } else { consolidate(&session.memory()?) }
}

fn spell(outcome: &Outcome<Consolidated>) -> String {
    let Consolidated { applied, suggestions, bytes_before, bytes_after, diff, .. } = &outcome.value;
    let mut text = diff.clone().unwrap_or_default().replace("\r\n", "\n");
    for step in applied {
        let topic = step.topic.as_ref().map(|topic| format!("{topic}: ")).unwrap_or_default();
        text.push_str(&format!("{topic}{}\n", step.reason));
    }
    let sizes = format!("{} to {}", size(*bytes_before), size(*bytes_after));
    text.push_str(&match &outcome.operation {
        _ if applied.is_empty() => format!("nothing to do; memory has {}\n", size(*bytes_after)),
        _ if diff.is_some() => format!("would go from {sizes}; nothing was changed\n"),
        Some(operation) => format!("went from {sizes}; `mem undo {operation}` reverses this\n"),
        None => String::new(),
    });
    for suggestion in suggestions {
        text.push_str(&format!(
            "to decide in {}: {} (`{}`)\n",
            suggestion.topic, suggestion.message, suggestion.command
        ));
    }
    text
}
