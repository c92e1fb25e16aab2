//! `mem mcp`.

use mem::{Host, HostScope, Result};

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Offer only the tools that read
    #[arg(long)]
    read_only: bool,
    /// Also send each result as JSON, for a program; a model is better served by the text alone
    #[arg(long)]
    structured: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let memory = match (
        super::hook::project_directory(),
        &session.globals.dir,
        session.globals.named_agent()?,
    ) {
        (Some(project), None, None) => {
            // The tools must use the agent that the project's hooks do.
            let named = Host::ClaudeCode.named_agent(HostScope::Project, &project);
            session.open_agent(
                &named.map_or_else(|| session.root.default_agent(Some(&project)), Ok)?,
            )?
        }
        _ => session.memory()?,
    };
    match args.structured {
        true => memory.serve_structured_mcp(args.read_only)?,
        false => memory.serve_mcp(args.read_only)?,
    }
    // Standard output is the protocol's alone, also with --json.
    Ok(Reply::already_printed())
}
