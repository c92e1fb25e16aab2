//! `mem recall`.

use mem::{Query, Result};

use super::input;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Any words, or a whole question; with none, as much of the memory as fits
    query: Vec<String>,
    /// Look in this topic only
    #[arg(short, long)]
    topic: Option<String>,
    /// The most hits to give [default: 5 for a query]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// The most tokens to print
    #[arg(long, value_name = "TOKENS", default_value_t = 2000)]
    budget: usize,
    /// Look also at what expired, was superseded or was archived by hand
    #[arg(long)]
    archived: bool,
    /// Show why each hit ranks where it does
    #[arg(long)]
    explain: bool,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let mut query = Query::new(input::query(&args.query)?);
    (query.topic, query.limit, query.budget) = (args.topic, args.limit, args.budget);
    (query.archived, query.explain) = (args.archived, args.explain);
    Ok(session.reply(session.memory()?.recall(&query)?, |outcome| outcome.value.text.clone()))
}
