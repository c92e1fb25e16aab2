//! Merging transcripts by turn, and rolling states by their time.
//!
//! What is missing on one side says nothing here, since retention, a lost file or a slip could be
//! the cause and no undo could fix it. Turns and states go only by the record of removals.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use foldhash::HashSet;
use serde_json::Value;

use super::Sides;
use crate::conversation::StoredState;
use crate::error::{Warning, WarningKind};
use crate::store::TextFile;
use crate::store::layout::{self, TRANSCRIPT};
use crate::sync::files::Files;
use crate::text::{json, lines, names};

pub fn merge(sides: &Sides<Files>, warnings: &mut Vec<Warning>) -> Files {
    let merged = |path: &String| {
        let versions = sides.at(path);
        let file = match (versions.ours, versions.theirs) {
            (Some(ours), Some(theirs)) if ours != theirs => match layout::stem(path) {
                Some(_) => state(path, versions, warnings)?,
                None => transcript(versions),
            },
            (ours, theirs) => ours.or(theirs)?.clone(),
        };
        Some((path.clone(), file))
    };
    sides.paths().into_iter().filter_map(merged).collect()
}

fn state(
    path: &str,
    versions: Sides<Option<&TextFile>>,
    warnings: &mut Vec<Warning>,
) -> Option<TextFile> {
    if let Some(agreed) = versions.agreed() {
        return agreed.cloned();
    }
    let message = format!("{path} was rewritten on both sides, and the later version is kept");
    warnings.push(Warning::new(WarningKind::Conflict, message));
    let states = versions.ours.into_iter().chain(versions.theirs);
    states.max_by_key(|file| (StoredState::parse(&file.text).state.updated, file.hash())).cloned()
}

/// Keeps the turns of both sides, in the order of their times. A line of the base gives way to one
/// with its id, or goes if it has none, so that a person can fix a turn or delete a torn line.
fn transcript(versions: Sides<Option<&TextFile>>) -> TextFile {
    let texts = versions.map(|file| file.map(text_of).unwrap_or_default());
    let turns = texts.map(|text| lines_of(text).map(Turn::of).collect::<Vec<_>>());
    let labels = turns.map(|turns| turns.iter().map(|turn| &turn.label).collect::<HashSet<_>>());
    let ids =
        turns.map(|turns| turns.iter().filter_map(|turn| turn.id.as_ref()).collect::<HashSet<_>>());
    let stays = |turn: &Turn<'_>, ids: &HashSet<&String>| {
        !labels.base.contains(&turn.label) || turn.id.as_ref().is_some_and(|id| !ids.contains(id))
    };
    let theirs =
        turns.theirs.iter().filter(|it| labels.ours.contains(&it.label) || stays(it, &ids.ours));
    let ours =
        turns.ours.iter().filter(|it| !labels.theirs.contains(&it.label) && stays(it, &ids.theirs));
    let mut merged: Vec<&Turn<'_>> = theirs.chain(ours).collect();
    let all: HashSet<&String> = merged.iter().map(|turn| &turn.label).collect();
    // A file that has them all is taken byte for byte, and first one that alone has changed.
    let mut whole = [(versions.theirs, &labels.theirs), (versions.ours, &labels.ours)];
    whole.sort_by_key(|(file, _)| *file == versions.base);
    if let Some((Some(file), _)) = whole.into_iter().find(|(_, labels)| **labels == all) {
        return file.clone();
    }
    merged.sort_by_key(|turn| turn.at);
    TextFile::new(merged.into_iter().flat_map(|turn| [turn.line, "\n"]).collect())
}

/// Returns a transcript as JSON Lines, however an editor has saved it.
fn text_of(file: &TextFile) -> Cow<'_, str> {
    let converted = json::is_resaved(file.text.as_bytes()).then(|| json::as_lines(&file.bytes()));
    converted.flatten().map_or(Cow::Borrowed(&file.text), Cow::Owned)
}

fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    lines::split(text).map(lines::content).filter(|line| !lines::is_blank(line))
}

/// Returns the distinct turns in some files.
pub fn turns<'a>(files: impl IntoIterator<Item = (&'a String, &'a TextFile)>) -> HashSet<u64> {
    let mut turns = HashSet::default();
    for (path, file) in files.into_iter().filter(|(path, _)| path.ends_with(TRANSCRIPT)) {
        let hash = |line: &str| {
            let Turn { id, label, .. } = Turn::of(line);
            names::hash_parts([path.as_str(), &id.unwrap_or(label)])
        };
        turns.extend(lines_of(&text_of(file)).map(hash));
    }
    turns
}

struct Turn<'a> {
    line: &'a str,
    id: Option<String>,
    at: Option<DateTime<Utc>>,
    /// What tells it from other turns. The same turn, logged on two machines, may differ in its note
    /// of the latest time so far.
    label: String,
}

impl<'a> Turn<'a> {
    fn of(line: &'a str) -> Self {
        let Ok(Value::Object(mut fields)) = serde_json::from_str(line) else {
            return Self { line, id: None, at: None, label: line.to_owned() };
        };
        fields.shift_remove("latest");
        let text = |name: &str| fields.get(name)?.as_str();
        let (id, at) = (text("id").map(str::to_owned), text("at").and_then(|at| at.parse().ok()));
        Self { line, id, at, label: Value::Object(fields).to_string() }
    }
}
