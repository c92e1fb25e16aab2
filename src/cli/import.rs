//! `mem import`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mem::plain::counted;
use mem::{Format, Import, ImportProgress, Imported, Outcome, Remark, Result};

use super::progress;
use super::reply::Reply;
use super::session::Session;

/// How many places the plain answer gives for one reason. Files are all named.
const PLACES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_name = "FORMAT", help = formats())]
    from: Option<String>,
    /// Import only this user's memories from a mem0 file
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// Also import what was forgotten, replaced or purged here
    #[arg(long)]
    include_removed: bool,
    /// Say what would be imported, and change nothing
    #[arg(long)]
    dry_run: bool,
}

fn formats() -> String {
    let names: Vec<&str> = Format::ALL.iter().map(|format| format.name()).collect();
    format!("One of {} [default: detected]", names.join(", "))
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let mut import = Import::new(args.paths);
    import.format = args.from.as_deref().map(str::parse).transpose()?;
    (import.user, import.dry_run) = (args.user, args.dry_run);
    import.include_removed = args.include_removed;
    let bar = progress::bar("", 0);
    let show_progress = |ImportProgress { counting, done, total, .. }| {
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        if bar.message() != counting {
            bar.set_message(counting);
        }
    };
    let outcome = session.memory()?.import(&import, &show_progress)?;
    Ok(session.reply(outcome, render))
}

fn render(outcome: &Outcome<Imported>) -> String {
    let Imported { records, imported, duplicate, redacted, skipped, dry_run, .. } = outcome.value;
    let Imported { formats, facts, turns, states, topics, archived, details, .. } = &outcome.value;
    let formats: Vec<&str> = formats.iter().map(|format| format.name()).collect();
    let formats =
        if formats.is_empty() { String::new() } else { format!(" ({})", formats.join(", ")) };
    let mut text = format!(
        "{}{formats}: {imported} imported, {duplicate} duplicate, {redacted} redacted, {skipped} skipped\n",
        counted(records, "record")
    );
    let mut groups: BTreeMap<_, Vec<&Remark>> = BTreeMap::new();
    for remark in details {
        groups.entry((remark.outcome, &remark.reason)).or_default().push(remark);
    }
    for ((verdict, reason), remarks) in groups {
        text.push_str(&format!(
            "- {} {}, {reason}: {}\n",
            remarks.len(),
            verdict.name(),
            places(&remarks)
        ));
    }
    let added = [
        (*facts > 0)
            .then(|| format!("{} in {}", counted(*facts, "fact"), counted(topics.len(), "topic"))),
        (*turns > 0).then(|| counted(*turns, "turn")),
        (*states > 0).then(|| counted(*states, "state")),
    ];
    let added: Vec<String> = added.into_iter().flatten().collect();
    let added = if added.is_empty() { "nothing".to_owned() } else { added.join(", ") };
    let archived = match archived.len() {
        0 => String::new(),
        count => format!(
            ", and {} for what is superseded or over a hard cap",
            counted(count, "archive file")
        ),
    };
    text + &match (&outcome.operation, dry_run) {
        (_, true) => format!("Would add {added}{archived}.\n"),
        (Some(_), _) if facts + turns + states == 0 => {
            "Added nothing, but changed what was there; `mem undo` reverses it.\n".to_owned()
        }
        (Some(_), _) => format!("Added {added}{archived}; `mem undo` reverses it.\n"),
        (None, _) => "Added nothing.\n".to_owned(),
    }
}

fn places(remarks: &[&Remark]) -> String {
    let most =
        if remarks.iter().all(|remark| remark.line.is_none()) { usize::MAX } else { PLACES_SHOWN };
    let place = |Remark { path, line, item, .. }: &Remark| {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{path}{line}{}", item.map(|item| format!(" item {item}")).unwrap_or_default())
    };
    let shown: Vec<String> = remarks.iter().take(most).map(|remark| place(remark)).collect();
    let rest = if remarks.len() > shown.len() { ", and more that --json lists" } else { "" };
    shown.join(", ") + rest
}
