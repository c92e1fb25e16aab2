//! `mem connect`.

use std::env;
use std::path::PathBuf;

use mem::plain::{counted, visible};
use mem::{Connected, Connection, Host, Import, Result};

use super::confirm::agrees;
use super::reply::Reply;
use super::schedule::crontab_line;
use super::session::{Session, own_path, usage};

#[derive(clap::Args)]
pub struct Args {
    /// What to connect
    #[arg(value_name = "HOST")]
    target: Target,
    /// Edit your own settings, for every project, and not this project's
    #[arg(long)]
    global: bool,
    /// Recall this agent's facts too, such as your own preferences; with --global, in every project
    #[arg(long, value_name = "AGENT", conflicts_with = "remove")]
    reads: Vec<String>,
    /// Recall the team's memory too, from this folder of the repository
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["remove", "global"])]
    team: Option<PathBuf>,
    /// Take mem out of the host's settings; the memory stays
    #[arg(long)]
    remove: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// Claude Code
    ClaudeCode,
    /// Codex
    Codex,
    /// Cursor
    Cursor,
    /// Gemini CLI
    Gemini,
    /// opencode
    Opencode,
    /// GitHub Copilot CLI
    Copilot,
    /// Claude Desktop, which gets the MCP server and has no hooks
    ClaudeDesktop,
    /// Print a crontab line that consolidates every agent
    Cron,
    /// Print a paragraph for AGENTS.md, for an agent with a shell
    Instructions,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let host = match args.target {
        Target::ClaudeCode => Host::ClaudeCode,
        Target::Codex => Host::Codex,
        Target::Cursor => Host::Cursor,
        Target::Gemini => Host::Gemini,
        Target::Opencode => Host::Opencode,
        Target::Copilot => Host::Copilot,
        Target::ClaudeDesktop => Host::ClaudeDesktop,
        Target::Cron | Target::Instructions if args.remove => {
            return Err(usage(
                "this only prints, so there is nothing to remove",
                "delete the text where you put it",
            ));
        }
        Target::Cron => return Ok(Reply::of_text(crontab_line(session)?)),
        Target::Instructions => return Ok(Reply::of_text(mem::instructions())),
    };
    let mut connection = connection(host, args.global, session)?;
    (connection.remove, connection.dry_run) = (args.remove, args.dry_run);
    (connection.reads, connection.team) = (args.reads.clone(), args.team.clone());
    let outcome = session.root.connect(&connection)?;
    let offers = offer_imports(&outcome.value, args, session)?;
    Ok(session
        .reply(outcome, |outcome| visible(&render(&outcome.value, args, &offers)).into_owned()))
}

pub fn connection(host: Host, is_global: bool, session: &Session) -> Result<Connection> {
    if session.globals.dir.is_some() {
        return Err(usage(
            "a host cannot be connected to --dir",
            "use `mem adopt`, and name that agent",
        ));
    }
    // A project's files are shared between machines, and a desktop program has no shell's PATH.
    let is_found =
        !is_global && !matches!(host, Host::ClaudeDesktop | Host::Cursor) && is_on_path()?;
    let program = if is_found { "mem".into() } else { own_path()? };
    let mut connection = Connection::new(host, program, ".");
    (connection.agent, connection.names_root) =
        (session.globals.named_agent()?, session.globals.has_custom_root());
    connection.global = is_global;
    Ok(connection)
}

/// Imports the host's own notes if the user agrees, and returns what to say of them.
fn offer_imports(connected: &Connected, args: &Args, session: &Session) -> Result<String> {
    let mut text = String::new();
    for folder in connected.to_import.iter().filter(|_| connected.changed) {
        let (title, path) = (connected.host.title(), folder.to_string_lossy());
        let found =
            format!("{title} has notes of its own in {path}, which it will no longer load.");
        if session.is_interactive() && !args.dry_run && agrees(&format!("{found} Import them? ")) {
            let memory = session.open_agent(&connected.agent)?;
            let facts = memory.import(&Import::new([folder]), &|_| ())?.value.facts;
            text += &format!("Imported {} from {path}.\n", counted(facts, "fact"));
        } else {
            let path = shlex::try_quote(&path).unwrap_or_default();
            text += &format!("{found} To keep them: mem import {path}\n");
        }
    }
    Ok(text)
}

fn is_on_path() -> Result<bool> {
    let path = env::var_os("PATH").unwrap_or_default();
    let first = env::split_paths(&path).find_map(|folder| folder.join("mem").canonicalize().ok());
    Ok(first == own_path()?.canonicalize().ok())
}

fn render(connected: &Connected, args: &Args, offers: &str) -> String {
    let Connected {
        host, agent, path, project, files, stored, changed, allowed, to_approve, ..
    } = connected;
    let mut text = String::new();
    for file in files {
        let entries = match (args.remove, file.action) {
            (true, "unchanged") => "mem is not in it".to_owned(),
            (true, _) => "mem is taken out".to_owned(),
            (false, _) => file.entries.clone(),
        };
        let tense = if args.dry_run && file.action != "unchanged" { "would be " } else { "" };
        text.push_str(&format!("{}: {tense}{}; {entries}\n", file.path.display(), file.action));
    }
    if args.remove {
        return text + "No memory was removed; `mem agents` lists the agents.\n";
    }
    let place = if project.is_some() { "here" } else { "outside connected projects" };
    text.push_str(&format!("The agent {place} is {agent}, in {}.", path.display()));
    text.extend(
        project.iter().map(|project| {
            format!(" In a terminal under {}, `mem` means it too.", project.display())
        }),
    );
    text.extend(connected.reads.iter().map(|other| {
        format!("\nIt also recalls {other}, which it cannot change; you write there with `mem -a {other} write`.")
    }));
    text.push_str(&format!("\n{stored}\n"));
    text.extend(allowed.iter().map(|what| format!("Allowed: {what}.\n")));
    text.extend(to_approve.map(|what| format!("Left to you in {}: {what}.\n", host.title())));
    text.push_str(offers);
    text + &match changed {
        _ if args.dry_run => "Nothing was changed.\n".to_owned(),
        false => "It was connected already.\n".to_owned(),
        true => format!("Start {} again for this to take effect.\n", host.title()),
    }
}
