//! A topic that is open in a person's editor. No lock is held meanwhile, so saving merges.

use serde::Serialize;

use crate::agent::Agent;
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::{self, Scanner, Snapshot};
use crate::store::layout::{self, INDEX_TOPIC};
use crate::store::patch::merge;
use crate::store::{INDEX, Patch, TextFile};
use crate::text::lines;
use crate::text::visible::counted;
use crate::transaction::{self, OperationKind, Transaction};

/// A topic's file as it was when it was opened.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Buffer {
    /// The topic.
    pub topic: String,
    /// Its text, with suspect values redacted.
    pub text: String,
    path: String,
    is_new: bool,
}

/// The result of saving a [`Buffer`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Saved {
    /// The topic.
    pub topic: String,
    /// Whether the text was changed at all.
    pub changed: bool,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

pub(crate) fn open_buffer(agent: &Agent, topic: Option<&str>) -> Result<Outcome<Buffer>> {
    agent.writable_name()?;
    snapshot::read(agent, |snapshot| {
        let mut transaction = Transaction::new(snapshot, OperationKind::Edit);
        let name = topic.map_or_else(|| obvious_topic(snapshot), |name| Ok(name.to_owned()))?;
        let path = match snapshot.file_of(layout::stem(&name).unwrap_or(&name))? {
            Some(path) => path,
            None => snapshot.live_path(&transaction.topic_named(&name)?),
        };
        let topic = layout::topic_of(&path).unwrap_or_default().to_owned();
        let is_new = !transaction.open(&path)?.exists();
        let text = match is_new {
            true => format!("# {}\n\n", layout::title_for(&topic)),
            false => transaction.shown_text(&path)?,
        };
        Ok(Buffer { topic, text, path, is_new })
    })
}

pub(crate) fn redact_buffer(agent: &Agent, buffer: &Buffer, edited: &str) -> String {
    Scanner::new(agent).redact_file(&buffer.path, edited)
}

pub(crate) fn save_buffer(agent: &Agent, buffer: &Buffer, edited: &str) -> Result<Outcome<Saved>> {
    let Buffer { topic, text: opened, path, is_new } = buffer;
    let mut saved = Saved { topic: topic.clone(), changed: edited != opened, archived: Vec::new() };
    if !saved.changed {
        return Ok(Outcome::new(saved, Vec::new()));
    }
    let changed = transaction::run(agent, OperationKind::Edit, |transaction| {
        let is_still_new = *is_new && !transaction.open(path)?.exists();
        let current = transaction.shown_text(path)?;
        let text = match is_still_new || current == *opened {
            true => edited.to_owned(),
            false => merged(transaction.snapshot, buffer, edited, &current),
        };
        transaction.reason = format!("edited {topic}");
        transaction.save_text(path, &text)
    })?;
    saved.archived = changed.archived.iter().map(|file| file.info.path.clone()).collect();
    Ok(changed.outcome.map(|()| saved))
}

fn obvious_topic(snapshot: &Snapshot<'_>) -> Result<String> {
    let live = snapshot.live()?;
    let topics: Vec<&str> = live.topics().map(|file| file.topic()).collect();
    Ok(match topics[..] {
        [] => layout::DEFAULT_TOPIC,
        [first, ..] if topics.len() == 1 || live.get(INDEX).is_none() => first,
        _ => INDEX_TOPIC,
    }
    .to_owned())
}

/// Makes the person's changes on top of the `current` text. Where both changed a line, both
/// versions stay.
fn merged(snapshot: &Snapshot<'_>, buffer: &Buffer, edited: &str, current: &str) -> String {
    let [opened, edited, current] =
        [&buffer.text, edited, current].map(|text| TextFile::new(text.to_owned()));
    let patch = Patch::between(&buffer.path, Some(&opened), Some(&edited));
    let contested =
        merge::apply(&patch, &lines::split(&current.text).collect::<Vec<_>>(), false).missing.len();
    let mut message =
        format!("{} changed while it was open, and both changes are kept", buffer.path);
    if contested > 0 {
        message.push_str(&format!("; check {} that both touched", counted(contested, "line")));
    }
    snapshot.warn(Warning::new(WarningKind::Merged, message));
    patch.finish(Some(&current)).map(|file| file.text).unwrap_or_default()
}
