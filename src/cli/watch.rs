//! `mem watch`.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mem::plain::{archived_line, visible};
use mem::{Noticed, Result, Watcher};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::reply::{Reply, json_line, one_line};
use super::session::{Session, usage};

#[derive(clap::Args)]
pub struct Args {
    /// Watch every agent, also those that are made meanwhile
    #[arg(long)]
    all: bool,
    /// Look at the files this often instead of asking for events, for network drives
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "1", value_parser = seconds)]
    poll: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().trim_end_matches('s').parse().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds, such as 2")
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    if session.globals.dir.is_some() {
        return Err(usage(
            "a folder opened with --dir is read-only",
            "`mem adopt` it, and watch that agent",
        ));
    }
    let agent = (!args.all)
        .then(|| session.memory())
        .transpose()?
        .and_then(|memory| memory.agent().cloned());
    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends even a wait for the lock.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_stopped));
        let _ = signal_hook::flag::register(signal, Arc::clone(&is_stopped));
    }
    let mut watcher = Watcher::new(&session.root, agent, args.poll);
    let mut noticed = watcher.step()?;
    let mut printed = announce(&watcher, session);
    while printed.is_ok() && !is_stopped.load(Ordering::Relaxed) {
        printed = noticed.into_iter().try_for_each(|noticed| print_event(noticed, session));
        noticed = watcher.step()?;
    }
    Ok(Reply::already_printed())
}

fn announce(watcher: &Watcher, session: &Session) -> io::Result<()> {
    let agents: Vec<_> = watcher
        .agents()
        .map(|(name, is_polled)| (session.root.redact(&name.to_string()), is_polled))
        .collect();
    let polled = agents.iter().filter(|(_, is_polled)| *is_polled).count();
    let line = match &agents[..] {
        _ if session.is_json() => {
            let names: Vec<&String> = agents.iter().map(|(name, _)| name).collect();
            json_line(&json!({"watching": names, "polled": polled, "warnings": []}))
        }
        [(name, false)] => format!("watching {name}; Ctrl-C stops\n"),
        [(name, true)] => format!("watching {name} by polling; Ctrl-C stops\n"),
        _ if polled == 0 => format!("watching {} agents; Ctrl-C stops\n", agents.len()),
        _ => format!("watching {} agents, {polled} by polling; Ctrl-C stops\n", agents.len()),
    };
    io::stdout().write_all(visible(&line).as_bytes())
}

/// With `--json`, standard output has had its one object, so events go to standard error.
fn print_event(noticed: Noticed, session: &Session) -> io::Result<()> {
    let agent = session.root.redact(&noticed.agent.to_string());
    let mut reply = noticed.result.map_or_else(Reply::failure, |outcome| {
        session.reply(outcome, |outcome| {
            let taken = &outcome.value;
            let (ids, paths) = (taken.edits.join(", "), taken.edited.join(", "));
            let recorded = if ids.is_empty() { ids } else { format!("recorded {ids}: {paths}\n") };
            recorded + &archived_line(&taken.archived)
        })
    });
    if session.is_json() {
        reply.fields.insert("agent".to_owned(), agent.into());
        return io::stderr().write_all(json_line(&reply.into_json()).as_bytes());
    }
    let warnings = reply.warnings.iter().map(|warning| format!("warning: {warning}"));
    let error = reply.error.iter().map(|error| format!("error: {error}; {}", error.hint()));
    let lines = reply.text.lines().map(str::to_owned).chain(warnings).chain(error);
    let lines: String = lines.map(|line| one_line(format!("{agent}: {line}"))).collect();
    io::stdout().write_all(lines.as_bytes())
}
