//! Arguments in, text or JSON out. Each command has a file with its arguments and a `run`.

mod adopt;
mod agents;
mod archive;
mod check;
mod connect;
mod consolidate;
mod context;
mod curate;
mod edit;
mod export;
mod fleet;
mod history;
mod hook;
mod import;
mod input;
mod log;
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

use clap::{Parser, Subcommand};
use mem::Result;

use self::reply::Reply;
use self::session::{Globals, Session};

const AFTER_HELP: &str = "\
Examples:
  mem write -t clients -k contact-time \"Prefers afternoon calls.\"
  mem recall when should I call
  mem undo

Exit codes: 0 done, 1 failed or problems found, 2 bad usage or name, 3 refused as a secret,
4 conflict, 5 over a limit.";

/// An AI agent's memory as Markdown files, kept current, small and free of secrets
#[derive(Parser)]
#[command(name = "mem", version, after_help = AFTER_HELP, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Subcommand)]
enum Command {
    /// Add a fact, or replace the one with the same key
    Write(write::WriteArgs),
    /// Replace a fact in place
    Update(write::UpdateArgs),
    /// Get the pinned facts and the best matches, within a token budget
    Recall(recall::Args),
    /// List the live facts of a topic, or all of them
    Show(show::Args),
    /// Remove facts; undo brings them back
    Forget(curate::ForgetArgs),
    /// Have every recall return a fact
    Pin(curate::PinArgs),
    /// Take the pin off a fact
    Unpin(curate::PinArgs),
    /// Move facts to another topic
    Move(curate::MoveArgs),
    /// Rename or describe a topic
    #[command(subcommand)]
    Topic(topic::Command),
    /// Open a topic in your editor, and save it through the guard and the caps
    Edit(edit::Args),
    /// Move a topic's facts to the archive, all but the pinned ones
    Archive(archive::Args),
    /// Bring a topic's facts back from the archive
    Restore(archive::Args),
    /// Drop duplicates, archive what is stale, apply caps and retention
    Consolidate(consolidate::Args),
    /// List who changed what, when and why
    History(history::HistoryArgs),
    /// Reverse the last operation, or a given one
    Undo(history::UndoArgs),
    /// Show size and tokens against each cap
    Status(status::Args),
    /// Look for secrets, damage, caps, permissions and dead links
    Check(check::Args),
    /// Destroy every fact, turn and record that holds some words, for good
    Purge(purge::Args),
    /// Manage a directory of Markdown files in place, as this agent's memory
    Adopt(adopt::Args),
    /// Record hand edits as they are saved, mend the index, apply caps, report secrets
    #[cfg(feature = "watch")]
    Watch(watch::Args),
    /// Take in other tools' memory files and transcripts, or an export
    Import(import::Args),
    /// Print the whole memory as JSON Lines that import reads back
    Export(export::Args),
    /// Merge with a git remote, so that memory follows an agent across machines
    Sync(sync::Args),
    /// Append a turn to a conversation's transcript
    Log(log::Args),
    /// Search the transcripts, or the reference folders
    Search(search::Args),
    /// Read or rewrite a conversation's rolling state
    State(state::Args),
    /// Get a block for the prompt: pinned facts, state, what bears on a message, last turns
    Context(context::Args),
    /// Match by meaning too, with a small local model
    #[cfg(feature = "semantic")]
    #[command(subcommand)]
    Semantic(semantic::Command),
    /// Run a command that the kernel confines to one agent's memory
    #[cfg(feature = "confine")]
    Run(run::Args),
    /// Open a web page on which to see, correct and clean memory
    #[cfg(feature = "dashboard")]
    Ui(ui::Args),
    /// Set up a host such as Claude Code to use this memory
    Connect(connect::Args),
    /// Serve one agent's memory over the Model Context Protocol, on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    /// Answer a Claude Code hook event from standard input
    Hook,
    /// Carry out a command of Anthropic's memory tool from standard input
    Tool,
    /// Create the store and the agent; the first write does this too
    Init,
    /// List the agents in the store, or remove some
    Agents(agents::Args),
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage::report(&error),
    };
    let json = cli.globals.json;
    run(cli.command, cli.globals).unwrap_or_else(Reply::failure).print(json)
}

fn run(command: Command, globals: Globals) -> Result<Reply> {
    // These two answer in their host's own way even when the store does not open.
    let session = match command {
        Command::Hook => return Ok(hook::run(&globals)),
        Command::Tool => return Ok(tool::run(globals)),
        _ => &Session::open(globals)?,
    };
    match command {
        Command::Write(args) => write::write(args, session),
        Command::Update(args) => write::update(args, session),
        Command::Recall(args) => recall::run(args, session),
        Command::Show(args) => show::run(&args, session),
        Command::Forget(args) => curate::forget(&args, session),
        Command::Pin(args) => curate::pin(&args, true, session),
        Command::Unpin(args) => curate::pin(&args, false, session),
        Command::Move(args) => curate::move_facts(&args, session),
        Command::Topic(command) => topic::run(command, session),
        Command::Archive(args) => archive::archive(&args, session),
        Command::Restore(args) => archive::restore(&args, session),
        Command::Consolidate(args) => consolidate::run(&args, session),
        Command::History(args) => history::history(&args, session),
        Command::Undo(args) => history::undo(&args, session),
        Command::Status(args) => status::run(&args, session),
        Command::Check(args) => check::run(&args, session),
        Command::Purge(args) => purge::run(args, session),
        Command::Import(args) => import::run(args, session),
        Command::Export(args) => export::run(&args, session),
        Command::Sync(args) => sync::run(&args, session),
        Command::Log(args) => log::run(args, session),
        Command::Search(args) => search::run(args, session),
        Command::State(args) => state::run(args, session),
        Command::Context(args) => context::run(args, session),
        #[cfg(feature = "semantic")]
        Command::Semantic(command) => semantic::run(command, session),
        #[cfg(feature = "confine")]
        Command::Run(args) => run::run(args, session),
        #[cfg(feature = "dashboard")]
        Command::Ui(args) => ui::run(args, session),
        Command::Edit(args) => edit::run(&args, session),
        Command::Adopt(args) => adopt::run(args, session),
        #[cfg(feature = "watch")]
        Command::Watch(args) => watch::run(&args, session),
        Command::Connect(args) => connect::run(&args, session),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => mcp::run(&args, session),
        Command::Hook | Command::Tool => Ok(Reply::default()),
        Command::Init => agents::init(session),
        Command::Agents(args) => agents::run(args, session),
    }
}
