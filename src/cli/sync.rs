//! `mem sync`.

use std::io::{self, IsTerminal};
use std::time::Duration;

use mem::plain::counted;
use mem::{
    Difference, Error, ErrorKind, Memory, OnLoss, Outcome, Result, SyncOptions, Synced, WarningKind,
};

use super::confirm::ask;
use super::fleet::{Selection, Work};
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The git repository; it is remembered. `{tenant}` and `{agent}` stand for the agent's names
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    #[command(flatten)]
    fleet: Selection,
    /// Sync transcripts and states too
    #[arg(long)]
    conversations: bool,
    /// Go ahead where sync would stop to ask: what the remote has lost is removed here too
    #[arg(long)]
    yes: bool,
    /// If the remote has lost facts, keep them and send them again
    #[arg(long, conflicts_with = "yes")]
    keep: bool,
    /// How long the remote has to answer, when no terminal is there
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Print only what needs attention, for cron
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let mut options = SyncOptions::default();
    options.remote = args.remote.clone();
    options.conversations = args.conversations;
    options.timeout = Duration::from_secs(args.timeout);
    options.on_loss = match (args.yes, args.keep) {
        (true, _) => OnLoss::Accept,
        (_, true) => OnLoss::Keep,
        _ => OnLoss::Stop,
    };
    let reply = |outcome: Outcome<Synced>| Reply {
        error: outcome.value.failure.clone(),
        ..session.reply(outcome, |outcome| if args.quiet { String::new() } else { render(outcome) })
    };
    if args.fleet.is_wanted() {
        options.is_template = true;
        let sync = |memory: &Memory| match memory.has_remote_with(&options) {
            true => memory.sync(&options).map(reply),
            false => Ok(without_remote(args.quiet)),
        };
        return args.fleet.run(session, Work::Waiting, sync, |_, _| {});
    }
    let memory = session.memory()?;
    options.may_prompt = io::stdin().is_terminal();
    match memory.sync(&options) {
        Err(loss) if loss.kind() == ErrorKind::Unconfirmed && session.is_interactive() => {
            options.on_loss = ask_about(&loss).ok_or(loss)?;
            memory.sync(&options)
        }
        synced => synced,
    }
    .map(reply)
}

fn without_remote(is_quiet: bool) -> Reply {
    let text = if is_quiet { "" } else { "no remote, so not synced\n" };
    Reply::new(text).with_field("remote", serde_json::Value::Null)
}

fn ask_about(loss: &Error) -> Option<OnLoss> {
    match ask(&format!("{loss}; {}\nType yes or keep: ", loss.hint()))?.as_str() {
        "yes" => Some(OnLoss::Accept),
        "keep" => Some(OnLoss::Keep),
        _ => None,
    }
}

fn render(outcome: &Outcome<Synced>) -> String {
    let Synced { remote, received, sent, .. } = &outcome.value;
    let line = |verb: &str, change: &Difference| {
        let Difference { added, removed, turns_added, turns_removed, files, .. } = change;
        let (facts, files) = (counted(*added, "fact"), counted(files.len(), "file"));
        let turns = match turns_added + turns_removed {
            0 => String::new(),
            _ => format!("; {} added, {turns_removed} removed", counted(*turns_added, "turn")),
        };
        format!("{verb} {files}: {facts} added, {removed} removed{turns}")
    };
    let mut text = String::new();
    if !received.files.is_empty() {
        let is_purged =
            outcome.warnings.iter().any(|warning| warning.kind == WarningKind::Destroyed);
        let reach = match received.turns_added + received.turns_removed {
            _ if is_purged => "what it did to the other facts",
            0 => "this",
            _ => "what it did to the facts",
        };
        let has_facts = received.files.iter().any(|path| !path.starts_with("conversations/"));
        let undo = outcome
            .operation
            .as_ref()
            .filter(|_| has_facts)
            .map(|id| format!("; `mem undo {id}` reverses {reach}"));
        text.push_str(&format!("{}{}\n", line("received", received), undo.unwrap_or_default()));
    }
    if !sent.files.is_empty() {
        text.push_str(&format!("{}\n", line("sent", sent)));
    }
    if text.is_empty() { format!("up to date with {remote}\n") } else { text }
}
