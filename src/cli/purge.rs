//! `mem purge`.

use mem::plain::{counted, excerpt};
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
    /// Purge every agent of this tenant
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

pub fn run(Args { mut purge, tenant }: Args, session: &Session) -> Result<Reply> {
    purge.text = input::text(purge.text)?;
    let run = |dry_run| match &tenant {
        Some(tenant) => of_tenant(session, tenant, &purge.texts(), dry_run),
        None => {
            let outcome = session.memory()?.purge_all(&purge.texts(), dry_run)?;
            Ok(session.reply(outcome, |outcome| render(&outcome.value, dry_run)))
        }
    };
    if purge.dry_run {
        return run(true);
    }
    if !(purge.yes || (session.is_interactive() && is_confirmed(&preview(run(true)?)))) {
        return Err(usage(
            "nothing was purged, since a purge cannot be undone",
            "look first with --dry-run, then add --yes",
        ));
    }
    run(false)
}

fn preview(reply: Reply) -> String {
    reply.warnings.iter().fold(reply.text, |text, warning| format!("{text}{warning}\n"))
}

fn of_tenant(session: &Session, tenant: &str, texts: &[&str], dry_run: bool) -> Result<Reply> {
    if session.globals.dir.is_some() || session.globals.agent.is_some() {
        return Err(usage("--tenant cannot be used with -a or --dir", "leave one of them out"));
    }
    let outcome = session.root.purge_tenant(tenant, texts, "cli", dry_run)?;
    let error = outcome.value.error();
    let reply = session.reply(outcome, |outcome| {
        let agents = &outcome.value.agents;
        let found = agents.iter().filter(|it| it.purged.removed + it.purged.near.len() > 0);
        let found = found.map(|it| format!("{}: {}", it.agent, render(&it.purged, dry_run)));
        format!("{}looked through {}\n", found.collect::<String>(), counted(agents.len(), "agent"))
    });
    Ok(Reply { error, ..reply })
}

fn render(purged: &Purged, dry_run: bool) -> String {
    let Purged { facts, turns, records, paths, items, near, .. } = purged;
    let mut text = format!(
        "{} {}, {} and {}\n",
        if dry_run { "would destroy" } else { "destroyed" },
        counted(*facts, "fact"),
        counted(*turns, "turn"),
        counted(*records, "other record")
    );
    let files = items.chunk_by(|a, b| a.path == b.path);
    text.extend(paths.iter().filter(|_| !dry_run).map(|path| format!("- {path}\n")));
    for file in files {
        text += &format!("- {}\n", file[0].path);
        text.extend(file.iter().map(|item| format!("  - {}\n", excerpt(&item.text, 200))));
    }
    for it in near.iter().filter(|_| dry_run) {
        text +=
            &format!("near match, which stays: {} ({})\n", it.words, counted(it.count, "place"));
        text.extend(it.examples.iter().map(|example| format!("  - {example}\n")));
    }
    text
}
