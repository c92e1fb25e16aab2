//! `mem call`.

use std::path::Path;

use mem::Result;

use super::input;
use super::reply::{Reply, exit_code, json_line};
use super::session::{Globals, Session};

#[derive(clap::Args)]
pub struct Args {
    /// The last part of the command's route, such as recall
    command: String,
    /// Carry out a command on this tenant, and not on one agent
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

/// Answers in JSON whatever goes wrong, since a program reads it.
pub fn run(args: &Args, globals: Globals) -> Reply {
    let attempt = || -> Result<_> {
        let (session, body) = (Session::open(globals)?, input::file(Path::new("-"))?);
        match &args.tenant {
            Some(tenant) => mem::api::call_on_tenant(&session.root, tenant, &args.command, &body),
            None => mem::api::call(session.memory()?, &args.command, &body),
        }
    };
    let (json, error) = match attempt() {
        Ok(answer) => (answer.json, answer.error),
        Err(error) => (Reply::failure(error.clone()).into_json(), Some(error)),
    };
    Reply {
        raw_exit_code: Some(error.as_ref().map_or(0, exit_code)),
        ..Reply::new(json_line(&json))
    }
}
