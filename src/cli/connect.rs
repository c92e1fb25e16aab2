//! `mem connect`.

use std::env;

use mem::{Connected, Connection, Host, Result};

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
    /// Take mem out of the host's settings; the memory stays
    #[arg(long)]
    remove: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// The MCP server and the hooks
    ClaudeCode,
    /// The MCP server
    Codex,
    /// The MCP server
    Cursor,
    /// The MCP server, for Gemini CLI
    Gemini,
    /// The MCP server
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
    if session.globals.dir.is_some() {
        return Err(usage(
            "a host cannot be connected to --dir",
            "use `mem adopt`, and name that agent",
        ));
    }
    // A project's files are shared between machines, and a desktop program has no shell's PATH.
    let is_found =
        !args.global && !matches!(host, Host::ClaudeDesktop | Host::Cursor) && is_on_path()?;
    let program = if is_found { "mem".into() } else { own_path()? };
    let mut connection = Connection::new(host, program, ".");
    (connection.agent, connection.names_root) =
        (session.globals.named_agent()?, session.globals.has_custom_root());
    (connection.global, connection.remove, connection.dry_run) =
        (args.global, args.remove, args.dry_run);
    Ok(session.reply(session.root.connect(&connection)?, |outcome| render(&outcome.value, args)))
}

fn is_on_path() -> Result<bool> {
    let path = env::var_os("PATH").unwrap_or_default();
    let first = env::split_paths(&path).find_map(|folder| folder.join("mem").canonicalize().ok());
    Ok(first == own_path()?.canonicalize().ok())
}

fn render(connected: &Connected, args: &Args) -> String {
    let Connected { host, agent, path, project, files, stored, changed, .. } = connected;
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
    text.push_str(&format!("The agent here is {agent}, in {}.", path.display()));
    text.extend(
        project.iter().map(|project| {
            format!(" In a terminal under {}, `mem` means it too.", project.display())
        }),
    );
    text.push_str(&format!("\n{stored}\n"));
    text + match host {
        _ if args.dry_run => "Nothing was changed.\n",
        _ if !changed => "It was connected already.\n",
        Host::Codex if project.is_some() => {
            "Start Codex again. It reads this file only in a project that you trust.\n"
        }
        _ => "Start the host again for this to take effect.\n",
    }
}
