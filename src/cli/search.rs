//! `mem search`.

use mem::{Result, Search};

use super::input;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Any words, or a whole question; with none, the latest turns of a time or a conversation
    #[arg(required_unless_present_any = ["since", "until", "conversation"])]
    query: Vec<String>,
    /// Look in this conversation only
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    conversation: Option<String>,
    /// The most hits to give
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Only turns on or after this day or time
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only turns on or before this day or time
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// Show this many turns on each side of a hit
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0, requires = "query")]
    around: usize,
    /// Search the agent's reference folders instead
    #[arg(long, conflicts_with_all = ["conversation", "since", "until", "around"])]
    sources: bool,
    /// Show why each hit ranks where it does
    #[arg(long)]
    explain: bool,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let (memory, query) = (session.memory()?, input::query(&args.query)?);
    if args.sources {
        let outcome = memory.search_sources(&query, args.limit, args.explain)?;
        return Ok(session.reply(outcome, |outcome| outcome.value.text(&query)));
    }
    let span = |text: &Option<String>| {
        text.as_deref().map(|text| memory.clock().parse_span(text)).transpose()
    };
    let mut search = Search::new(query.as_str());
    (search.since, search.before) =
        (span(&args.since)?.map(|span| span.start), span(&args.until)?.map(|span| span.end));
    (search.conversation, search.limit, search.around, search.explain) =
        (args.conversation, args.limit, args.around, args.explain);
    Ok(session.reply(memory.search(&search)?, |outcome| outcome.value.text(&query)))
}
