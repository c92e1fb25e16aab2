//! `mem tool`.

use std::path::Path;

use mem::{Result, ToolResult};
use serde_json::json;

use super::input;
use super::reply::Reply;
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
        Err(error) => {
            (ToolResult::failure(super::reply::without_secrets(&error)), None, Vec::new())
        }
    };
    let mut reply = Reply { error: result.error, ..Reply::default() };
    if is_json {
        let fields = [("content", json!(result.content)), ("is_error", json!(result.is_error))];
        let fields = fields.into_iter().chain(operation.map(|id| ("operation", json!(id))));
        reply.fields = fields.map(|(name, value)| (name.to_owned(), value)).collect();
        reply.warnings = warnings;
    } else {
        reply.text = result.content + "\n";
        reply.passed_on = reply.error.take().as_ref().map(super::reply::exit_code);
    }
    reply
}
