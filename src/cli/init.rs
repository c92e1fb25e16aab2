//! `mem init`.

use mem::Result;
use serde_json::json;

use super::reply::Reply;
use super::session::Session;

pub fn run(session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let name = memory.agent().map(ToString::to_string);
    let path = memory.path().display().to_string();
    let outcome = memory.init()?.map(|()| json!({"agent": name, "path": path}));
    Ok(session.reply(outcome, |_| format!("{} is in {path}\n", name.unwrap_or_default())))
}
