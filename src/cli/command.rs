//! The commands, in the order in which the help lists them, and the function that runs each.

use clap::Subcommand;
use mem::Result;

#[cfg(feature = "mcp")]
use super::mcp;
use super::reply::Reply;
#[cfg(feature = "confine")]
use super::run;
#[cfg(feature = "semantic")]
use super::semantic;
use super::session::{Globals, Session};
#[cfg(feature = "dashboard")]
use super::ui;
#[cfg(feature = "watch")]
use super::watch;
use super::{
    adopt, agents, archive, check, connect, consolidate, context, curate, edit, export, history,
    hook, import, log, manual, purge, recall, search, show, state, status, sync, tool, topic,
    write,
};

// Only the arguments of the command that is run are built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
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
    Hook(hook::Args),
    /// Carry out a command of Anthropic's memory tool from standard input
    Tool,
    /// Create the store and the agent; the first write does this too
    Init,
    /// List the agents in the store, or remove some
    Agents(agents::Args),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command into a folder
    Man(manual::ManArgs),
}

pub fn run(command: Command, globals: Globals) -> Result<Reply> {
    let session = || Session::open(globals.clone());
    match command {
        Command::Write(args) => write::write(args, &session()?),
        Command::Update(args) => write::update(args, &session()?),
        Command::Recall(args) => recall::run(args, &session()?),
        Command::Show(args) => show::run(&args, &session()?),
        Command::Forget(args) => curate::forget(&args, &session()?),
        Command::Pin(args) => curate::pin(&args, true, &session()?),
        Command::Unpin(args) => curate::pin(&args, false, &session()?),
        Command::Move(args) => curate::move_facts(&args, &session()?),
        Command::Topic(command) => topic::run(command, &session()?),
        Command::Archive(args) => archive::archive(&args, &session()?),
        Command::Restore(args) => archive::restore(&args, &session()?),
        Command::Consolidate(args) => consolidate::run(&args, &session()?),
        Command::History(args) => history::history(&args, &session()?),
        Command::Undo(args) => history::undo(&args, &session()?),
        Command::Status(args) => status::run(&args, &session()?),
        Command::Check(args) => check::run(&args, &session()?),
        Command::Purge(args) => purge::run(args, &session()?),
        Command::Import(args) => import::run(args, &session()?),
        Command::Export(args) => export::run(&args, &session()?),
        Command::Sync(args) => sync::run(&args, &session()?),
        Command::Log(args) => log::run(args, &session()?),
        Command::Search(args) => search::run(args, &session()?),
        Command::State(args) => state::run(args, &session()?),
        Command::Context(args) => context::run(args, &session()?),
        #[cfg(feature = "semantic")]
        Command::Semantic(command) => semantic::run(command, &session()?),
        #[cfg(feature = "confine")]
        Command::Run(args) => run::run(args, &session()?),
        #[cfg(feature = "dashboard")]
        Command::Ui(args) => ui::run(args, &session()?),
        Command::Edit(args) => edit::run(&args, &session()?),
        Command::Adopt(args) => adopt::run(args, &session()?),
        #[cfg(feature = "watch")]
        Command::Watch(args) => watch::run(&args, &session()?),
        Command::Connect(args) => connect::run(&args, &session()?),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => mcp::run(&args, &session()?),
        // These do not need the store, or answer in their host's way when it does not open.
        Command::Hook(args) => Ok(hook::run(&args, &globals)),
        Command::Tool => Ok(tool::run(globals)),
        Command::Completions(args) => Ok(manual::completions(&args)),
        Command::Man(args) => manual::man(&args),
        Command::Init => agents::init(&session()?),
        Command::Agents(args) => agents::run(args, &session()?),
    }
}
