//! `mem serve`.

use std::io::{self, Write};

use anyhow::Context;
use chrono::NaiveTime;
use mem::{Result, Server};
use serde_json::json;

use super::reply::{Reply, WithHint};
use super::session::{Session, usage};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen, as HOST:PORT or a port on 127.0.0.1; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8420")]
    listen: String,
    /// Consolidate every agent each night at this local time, such as 03:17
    #[arg(long, value_name = "TIME", value_parser = time_of_day)]
    consolidate_at: Option<NaiveTime>,
}

fn time_of_day(text: &str) -> Result<NaiveTime, &'static str> {
    NaiveTime::parse_from_str(text, "%H:%M").map_err(|_| "give a time such as 03:17")
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    if session.globals.dir.is_some() || session.globals.agent.is_some() {
        let hint = "leave out -a and --dir; a token says what its holder reaches";
        return Err(usage("the server serves the whole store", hint));
    }
    let mut server = Server::bind(&session.root, &args.listen)?;
    if let Some(time) = args.consolidate_at {
        server = server.consolidating_at(time);
    }
    let url = server.url();
    let line =
        if session.is_json() { json!({"url": url, "warnings": []}).to_string() } else { url };
    writeln!(io::stdout(), "{line}")
        .and_then(|()| io::stdout().flush())
        .context("cannot print the address")
        .hint("keep standard output open for its first line")?;
    server.serve(io::stderr())?;
    // The one object that `--json` promises has been printed.
    Ok(Reply::already_printed())
}
