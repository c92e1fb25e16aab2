//! `mem init` and `mem agents`.

use mem::Result;
use serde_json::{Value, json};

use super::reply::Reply;
use super::session::Session;

pub fn init(session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let (name, path) =
        (memory.agent().map(ToString::to_string), memory.path().display().to_string());
    let outcome = memory.init()?.map(|()| json!({"agent": name, "path": path}));
    Ok(session.reply(outcome, |_| format!("{} is in {path}\n", name.unwrap_or_default())))
}

pub fn list(session: &Session) -> Result<Reply> {
    let names: Vec<String> = session
        .root
        .agents()?
        .iter()
        .map(|agent| session.root.redact(&agent.to_string()))
        .collect();
    let mut reply =
        Reply { text: names.iter().map(|name| format!("{name}\n")).collect(), ..Reply::default() };
    reply.fields.insert(
        "agents".to_owned(),
        names.iter().map(|name| json!({"name": name})).collect::<Value>(),
    );
    Ok(reply)
}
