//! `mem mcp`.

use mem::Result;

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Offer only the tools that read
    #[arg(long)]
    read_only: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let memory = match (
        super::hook::project_directory(),
        &session.globals.dir,
        session.globals.named_agent()?,
    ) {
        (Some(project), None, None) => {
            mem::Memory::open(&session.root, &session.root.default_agent(Some(&project))?)?
        }
        _ => session.memory()?,
    };
    memory.serve_mcp(args.read_only)?;
    // Standard output is the protocol's alone, also with --json.
    Ok(Reply::already_printed())
}
