//! Arguments in, text or JSON out. Each command has a file with its arguments and a `run`.

mod adopt;
mod agents;
mod archive;
mod check;
mod command;
mod confirm;
mod connect;
mod consolidate;
mod context;
mod curate;
mod edit;
mod examples;
mod export;
mod fleet;
mod history;
mod hook;
mod import;
mod input;
mod log;
mod manual;
#[cfg(feature = "mcp")]
mod mcp;
mod progress;
mod purge;
mod recall;
mod reply;
#[cfg(feature = "confine")]
mod run;
mod search;
#[cfg(feature = "semantic")]
mod semantic;
mod session;
mod show;
mod state;
mod status;
mod sync;
mod tool;
mod topic;
#[cfg(feature = "dashboard")]
mod ui;
mod usage;
#[cfg(feature = "watch")]
mod watch;
mod write;

use std::process::ExitCode;

use clap::Parser;

use self::reply::Reply;

/// An AI agent's memory as Markdown files, kept current, small and free of secrets
#[derive(Parser)]
#[command(name = "mem", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: command::Command,
    #[command(flatten)]
    globals: session::Globals,
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // The examples are added only now, so that no other run pays for them.
        Err(error) => {
            return usage::report(&examples::documented().try_get_matches().err().unwrap_or(error));
        }
    };
    let json = cli.globals.json;
    command::run(cli.command, cli.globals).unwrap_or_else(Reply::failure).print(json)
}
