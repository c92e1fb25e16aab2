//! Arguments in, text or JSON out.
//!
//! Each command, or pair such as `pin` and `unpin`, has a file with its arguments and a function
//! that calls the library and returns a [`Reply`]. A new command also needs a variant in
//! `command.rs`, a place in `help::GROUPS`, an example in `examples.rs` and a snapshot in
//! `tests/cli/snapshots.rs`.

// What the commands share.
mod command;
mod confirm;
mod examples;
mod fleet;
mod help;
mod input;
mod progress;
#[cfg(all(test, feature = "default"))]
mod reference;
mod reply;
mod schedule;
mod session;
mod usage;

// The commands.
mod adopt;
mod agents;
mod archive;
#[cfg(feature = "server")]
mod call;
mod check;
mod completions;
mod connect;
mod consolidate;
mod context;
mod conversations;
mod edit;
mod export;
mod forget;
mod history;
mod hook;
mod import;
mod init;
mod log;
mod man;
#[cfg(feature = "mcp")]
mod mcp;
mod r#move;
mod pin;
mod purge;
mod recall;
#[cfg(feature = "confine")]
mod run;
mod search;
#[cfg(feature = "semantic")]
mod semantic;
#[cfg(feature = "server")]
mod serve;
mod setup;
mod show;
mod state;
mod status;
mod sync;
#[cfg(feature = "server")]
mod token;
mod tool;
mod topic;
#[cfg(feature = "dashboard")]
mod ui;
mod undo;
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
        Err(error) => return usage::report(error),
    };
    let json = cli.globals.json;
    let reply =
        cli.globals.refuse_overrides().and_then(|()| command::run(cli.command, cli.globals));
    reply.unwrap_or_else(Reply::failure).print(json)
}
