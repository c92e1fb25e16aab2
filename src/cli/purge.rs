//! `mem purge`.

use mem::plain::counted;
use mem::{Purged, Result, requests};

use super::confirm::is_confirmed;
use super::input;
use super::reply::Reply;
use super::session::{Session, usage};
use super::usage::text_or_input;

#[derive(clap::Args)]
#[command(mut_arg("text", text_or_input))]
pub struct Args {
    #[command(flatten)]
    purge: requests::Purge,
}

pub fn run(Args { purge: args }: Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let text = input::text(args.text)?;
    if args.dry_run {
        return Ok(session.reply(memory.rehearse_purge(&text)?, |outcome| {
            render("would destroy", &outcome.value)
        }));
    }
    if !(args.yes
        || (session.is_interactive()
            && is_confirmed(&render("would destroy", &memory.rehearse_purge(&text)?.value))))
    {
        return Err(usage(
            "nothing was purged, since a purge cannot be undone",
            "look first with --dry-run, then add --yes",
        ));
    }
    Ok(session.reply(memory.purge(&text)?, |outcome| render("destroyed", &outcome.value)))
}

fn render(verb: &str, purged: &Purged) -> String {
    let Purged { facts, turns, records, paths, .. } = purged;
    let paths: String = paths.iter().map(|path| format!("- {path}\n")).collect();
    format!(
        "{verb} {}, {} and {}\n{paths}",
        counted(*facts, "fact"),
        counted(*turns, "turn"),
        counted(*records, "other record")
    )
}
