//! `mem tool`.

use std::path::Path;

use mem::{Result, ToolResult};

use super::input;
use super::reply::{Reply, exit_code, without_secrets};
use super::session::{Globals, Session};

/// Answers on standard output whatever goes wrong, since that is what the model is given.
pub fn run(globals: Globals) -> Reply {
    let is_json = globals.json;
    let attempt = || -> Result<_> {
        let memory = Session::open(globals)?.memory()?;
        Ok(memory.run_tool(&input::file(Path::new("-"))?))
    };
    let (result, operation, warnings) = match attempt() {
        Ok(outcome) => (outcome.value, outcome.operation, outcome.warnings),
        Err(error) => (ToolResult::failure(without_secrets(&error)), None, Vec::new()),
    };
    if !is_json {
        let raw_exit_code = result.error.as_ref().map(exit_code);
        return Reply { raw_exit_code, ..Reply::new(result.content + "\n") };
    }
    let reply = Reply { error: result.error, warnings, ..Reply::default() }
        .with_field("content", result.content)
        .with_field("is_error", result.is_error);
    match operation {
        Some(id) => reply.with_field("operation", id),
        None => reply,
    }
}
