//! `mem semantic`.

use std::io::{self, IsTerminal, Write};

use mem::plain::{size, visible};
use mem::{DEFAULT_MODEL, Memory, Progress, Result};

use super::fleet::{Selection, Work};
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
    let mut root = session.root.clone();
    let index = |memory: &Memory| {
        memory.embed_all(|left| tell(&format!("{left} texts to go\n")))?;
        Ok(done("embedded", true.into(), "all facts and turns are embedded"))
    };
    match command {
        Command::On { model } => {
            let endpoint =
                std::env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
            let mut shown = None;
            let model = root.switch_semantic_on(&model, endpoint.as_deref(), &mut |progress| {
                show(progress, &mut shown)
            });
            tell(if shown.is_some() && io::stderr().is_terminal() { "\r\x1b[K" } else { "" });
            let model = model?;
            Ok(done(
                "model",
                model.as_str().into(),
                &format!("recall, search and context now match by meaning too, with {model}"),
            ))
        }
        Command::Off => root
            .switch_semantic_off()
            .map(|()| done("model", ().into(), "matching is by words alone")),
        Command::Index { fleet } if fleet.is_wanted() => {
            fleet.run(session, Work::Embedding, index, |_, _| {})
        }
        Command::Index { .. } => index(&session.memory()?),
    }
}

fn done(field: &str, value: serde_json::Value, text: &str) -> Reply {
    Reply {
        fields: [(field.to_owned(), value)].into_iter().collect(),
        text: format!("{text}\n"),
        ..Reply::default()
    }
}

/// On a terminal, redraws one line with each megabyte. Elsewhere, names each file once.
fn show(progress: Progress<'_>, shown: &mut Option<u64>) {
    let Progress { file, received, total } = progress;
    let total = total.map(|total| format!(" of {}", size(total))).unwrap_or_default();
    if !io::stderr().is_terminal() && received == 0 {
        tell(&format!("downloading {}{}\n", visible(file), total.replace(" of", ",")));
    } else if io::stderr().is_terminal() && (received == 0 || *shown != Some(received >> 20)) {
        tell(&format!("\r\x1b[Kdownloading {}: {}{total}", visible(file), size(received)));
    }
    *shown = Some(received >> 20);
}

fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
