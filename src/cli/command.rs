//! The list of commands, and the function that runs each.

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
    adopt, agents, archive, check, completions, connect, consolidate, context, conversations, edit,
    export, forget, history, hook, import, init, log, man, r#move, pin, purge, recall, search,
    setup, show, state, status, sync, tool, topic, undo, write,
};
#[cfg(feature = "server")]
use super::{call, serve, token};

// Only the arguments of the command that is run are built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a fact, or replace the one with the same key
    Write(write::WriteArgs),
    /// Get the pinned facts and the best matches, within a token budget
    Recall(recall::Args),
    /// List the live facts of a topic, or all of them
    Show(show::Args),
    /// Replace a fact in place
    Update(write::UpdateArgs),
    /// Remove facts; undo brings them back
    Forget(forget::Args),
    /// Reverse the last operation, or a given one
    Undo(undo::Args),
    /// List who changed what, when and why
    History(history::Args),
    /// Show size and tokens against each cap
    Status(status::Args),
    /// Pin a fact, so that every recall returns it
    Pin(pin::Args),
    /// Unpin a fact
    Unpin(pin::Args),
    /// Move facts to another topic
    Move(r#move::Args),
    /// Rename or describe a topic
    #[command(subcommand)]
    Topic(topic::Command),
    /// Edit a topic in your editor; the guard and the caps apply when you save
    Edit(edit::Args),
    /// Move a topic's facts to the archive, all but the pinned ones
    Archive(archive::Args),
    /// Bring a topic's facts back from the archive
    Restore(archive::Args),
    /// Drop duplicates, archive what is stale, apply caps and retention
    Consolidate(consolidate::Args),
    /// Look for secrets, damage, caps, permissions and dead links
    Check(check::Args),
    /// Destroy every fact, turn and record that holds some words, for good
    Purge(purge::Args),
    /// Append a turn to a conversation's transcript
    Log(log::Args),
    /// List the conversations, latest first
    Conversations(conversations::Args),
    /// Search the transcripts, or the reference folders
    Search(search::Args),
    /// Read or rewrite a conversation's rolling state
    State(state::Args),
    /// Get a block for the prompt: pinned facts, state, relevant facts, last turns
    Context(context::Args),
    /// Import other tools' memory files and transcripts, or an export
    Import(import::Args),
    /// Print the whole memory as JSON Lines that import reads back
    Export(export::Args),
    /// Manage a directory of Markdown files in place, as this agent's memory
    Adopt(adopt::Args),
    /// Record hand edits as they are saved, update the index, apply caps, report secrets
    #[cfg(feature = "watch")]
    Watch(watch::Args),
    /// Merge with a git remote, so that memory follows an agent across machines
    Sync(sync::Args),
    /// Set up a host such as Claude Code to use this memory
    Connect(connect::Args),
    /// Open a web page on which to see, correct and clean memory
    #[cfg(feature = "dashboard")]
    Ui(ui::Args),
    /// Serve one agent's memory over the Model Context Protocol, on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    /// Answer a host's hook event from standard input
    Hook(hook::Args),
    /// Carry out a command of Anthropic's memory tool from standard input
    Tool,
    /// Run a command that the kernel confines to one agent's memory
    #[cfg(feature = "confine")]
    Run(run::Args),
    /// Serve the store over HTTP, as JSON and as MCP, to those who have a token
    #[cfg(feature = "server")]
    Serve(serve::Args),
    /// Create, list and revoke the server's tokens
    #[cfg(feature = "server")]
    #[command(subcommand)]
    Token(token::Command),
    /// Carry out one of the server's commands here, with its JSON from standard input
    #[cfg(feature = "server")]
    Call(call::Args),
    /// Create the store, download the model, and offer to connect hosts and to tidy nightly
    Setup(setup::Args),
    /// Create the store and the agent; the first write does this too
    Init,
    /// List or remove agents, or get the agent for a customer's id
    Agents(agents::Args),
    /// Match by meaning too, with a small local model
    #[cfg(feature = "semantic")]
    #[command(subcommand)]
    Semantic(semantic::Command),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the man page, or write one for each command into a folder
    Man(man::Args),
}

pub fn run(command: Command, globals: Globals) -> Result<Reply> {
    let session = || Session::open(globals.clone());
    match command {
        Command::Write(args) => write::write(args, &session()?),
        Command::Recall(args) => recall::run(args, &session()?),
        Command::Show(args) => show::run(args, &session()?),
        Command::Update(args) => write::update(args, &session()?),
        Command::Forget(args) => forget::run(&args, &session()?),
        Command::Undo(args) => undo::run(&args, &session()?),
        Command::History(args) => history::run(&args, &session()?),
        Command::Status(args) => status::run(&args, &session()?),
        Command::Pin(args) => pin::pin(&args, &session()?),
        Command::Unpin(args) => pin::unpin(&args, &session()?),
        Command::Move(args) => r#move::run(&args, &session()?),
        Command::Topic(command) => topic::run(command, &session()?),
        Command::Edit(args) => edit::run(&args, &session()?),
        Command::Archive(args) => archive::archive(&args, &session()?),
        Command::Restore(args) => archive::restore(&args, &session()?),
        Command::Consolidate(args) => consolidate::run(&args, &session()?),
        Command::Check(args) => check::run(&args, &session()?),
        Command::Purge(args) => purge::run(args, &session()?),
        Command::Log(args) => log::run(args, &session()?),
        Command::Conversations(args) => conversations::run(&args, &session()?),
        Command::Search(args) => search::run(args, &session()?),
        Command::State(args) => state::run(args, &session()?),
        Command::Context(args) => context::run(args, &session()?),
        Command::Import(args) => import::run(args, &session()?),
        Command::Export(args) => export::run(&args, &session()?),
        Command::Adopt(args) => adopt::run(args, &session()?),
        #[cfg(feature = "watch")]
        Command::Watch(args) => watch::run(&args, &session()?),
        Command::Sync(args) => sync::run(&args, &session()?),
        Command::Connect(args) => connect::run(&args, &session()?),
        #[cfg(feature = "dashboard")]
        Command::Ui(args) => ui::run(args, &session()?),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => mcp::run(&args, &session()?),
        #[cfg(feature = "confine")]
        Command::Run(args) => run::run(args, &session()?),
        #[cfg(feature = "server")]
        Command::Serve(args) => serve::run(&args, &session()?),
        #[cfg(feature = "server")]
        Command::Token(command) => token::run(command, &session()?),
        #[cfg(feature = "server")]
        Command::Call(args) => Ok(call::run(&args, globals)),
        Command::Setup(args) => setup::run(&args, &session()?),
        Command::Init => init::run(&session()?),
        Command::Agents(args) => agents::run(args, &session()?),
        #[cfg(feature = "semantic")]
        Command::Semantic(command) => semantic::run(command, &session()?),
        // These report a store that does not open in the form that their host expects.
        Command::Hook(args) => Ok(hook::run(&args, &globals)),
        Command::Tool => Ok(tool::run(globals)),
        // These need no store.
        Command::Completions(args) => Ok(completions::run(&args)),
        Command::Man(args) => man::run(&args),
    }
}
