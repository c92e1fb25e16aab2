//! `mem semantic`.

use std::io::{self, Write};

use mem::plain::{size, visible};
use mem::{DEFAULT_MODEL, Hub, Memory, Progress, Result};
use serde_json::Value;

use super::fleet::{Selection, Work};
use super::progress;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download a model, or take its folder, and use it for every agent
    On {
        /// A name on Hugging Face, or a folder
        #[arg(default_value = DEFAULT_MODEL)]
        model: String,
    },
    /// Go back to matching by words alone
    Off,
    /// Embed a backlog of facts and turns now, and not in the first searches
    Index {
        #[command(flatten)]
        fleet: Selection,
    },
}

pub fn run(command: Command, session: &Session) -> Result<Reply> {
    match command {
        Command::On { model } => switch_on(&model, session),
        Command::Off => {
            session.root.clone().switch_semantic_off()?;
            Ok(Reply::new("matching is by words alone\n").with_field("model", Value::Null))
        }
        Command::Index { fleet } if fleet.is_wanted() => {
            fleet.run(session, Work::Embedding, index, |_, _| {})
        }
        Command::Index { .. } => index(&session.memory()?),
    }
}

fn switch_on(model: &str, session: &Session) -> Result<Reply> {
    let model = download(model, session)?;
    let text = format!("recall, search and context now match by meaning too, with {model}\n");
    Ok(Reply::new(text).with_field("model", model))
}

/// Fetches a model unless it is there, switches it on, and returns its name in the settings.
pub fn download(model: &str, session: &Session) -> Result<String> {
    let hub = Hub::from_variables(&|name| std::env::var(name).ok());
    let bar = progress::bar("bytes", 0);
    let mut show_progress = |Progress { file, received, total }: Progress<'_>| {
        if received == 0 {
            let size = total.map(|total| format!(", {}", size(total))).unwrap_or_default();
            let _ = bar.suspend(|| writeln!(io::stderr(), "downloading {}{size}", visible(file)));
        }
        bar.set_length(total.unwrap_or(received));
        bar.set_position(received);
    };
    session.root.clone().switch_semantic_on_from(model, hub, &mut show_progress)
}

pub fn index(memory: &Memory) -> Result<Reply> {
    memory.embed_all(|left| _ = writeln!(io::stderr(), "{left} texts to go"))?;
    Ok(Reply::new("all facts and turns are embedded\n").with_field("embedded", true))
}
