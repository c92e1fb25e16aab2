//! `mem ui`.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::Context;
use mem::{Dashboard, Result, Scope};
use serde_json::json;

use super::reply::{Reply, WithHint};
use super::session::{Session, usage};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// Refuse every change
    #[arg(long)]
    read_only: bool,
    /// Serve only this tenant's agents; -a serves only one agent
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let scope = scope(args.tenant, session)?;
    let dashboard = Dashboard::bind(&session.root, scope, args.port)?.read_only(args.read_only);
    let url = dashboard.url();
    let line =
        if session.is_json() { json!({"url": url, "warnings": []}).to_string() } else { url };
    writeln!(io::stdout(), "{line}")
        .and_then(|()| io::stdout().flush())
        .context("cannot print the address")
        .hint("keep standard output open for its first line")?;
    if !session.is_json() {
        let _ = writeln!(io::stderr(), "Anyone here with that address gets in. Ctrl-C stops it.");
    }
    if !args.no_open {
        open_browser(dashboard.single_use_url());
    }
    dashboard.serve()?;
    // The one object that `--json` promises has been printed.
    Ok(Reply::already_printed())
}

/// Only an agent that is named narrows the scope: the default one would hide all the others.
fn scope(tenant: Option<String>, session: &Session) -> Result<Scope> {
    match (&session.globals.dir, session.globals.named_agent()?, tenant) {
        (Some(_), _, Some(_)) => {
            Err(usage("--tenant cannot be used with --dir", "leave one of them out"))
        }
        (Some(dir), ..) => Ok(Scope::Folder(dir.to_owned())),
        (None, Some(agent), Some(tenant)) if agent.tenant() != tenant => Err(usage(
            format!("the agent {agent} is not of the tenant given"),
            "leave out --tenant, or else -a and MEM_AGENT",
        )),
        (None, Some(agent), _) => Ok(Scope::Agent(agent)),
        (None, None, Some(tenant)) => Ok(Scope::Tenant(tenant)),
        (None, None, None) => Ok(Scope::Store),
    }
}

fn open_browser(url: String) {
    let system = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let program = env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or(system.into());
    // The opener may run for as long as the browser does.
    thread::spawn(move || {
        let mut opener = Command::new(program);
        opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if !opener.status().is_ok_and(|status| status.success()) {
            let _ = writeln!(io::stderr(), "warning: no browser opened; open the address yourself");
        }
    });
}
