//! Merging transcripts by turn, and rolling states by their time.

use chrono::{DateTime, Utc};
use foldhash::HashSet;
use serde_json::Value;

use super::Sides;
use crate::conversation::Stored;
use crate::error::Warning;
use crate::memory::layout;
use crate::memory::layout::TRANSCRIPT;
use crate::store::TextFile;
use crate::text::{lines, names};

pub(super) fn merge(
    path: &str,
    versions: Sides<Option<&TextFile>>,
    warnings: &mut Vec<Warning>,
) -> Option<TextFile> {
    if layout::stem(path).is_none() {
        return transcript(versions);
    }
    if versions.ours.and(versions.theirs).is_some() {
        let message = format!("{path} was rewritten on both sides, and the later version is kept");
        warnings.push(Warning::new("conflict", message));
    }
    let states = versions.ours.into_iter().chain(versions.theirs);
    states.max_by_key(|file| (Stored::parse(&file.text).state.updated, file.hash())).cloned()
}

/// Keeps the turns that neither side removed, in the order of their times.
fn transcript(versions: Sides<Option<&TextFile>>) -> Option<TextFile> {
    let turns = versions.map(|file| {
        let lines = lines::split(file.map_or("", |file| &file.text));
        let lines = lines.map(lines::content).filter(|line| !lines::is_blank(line));
        lines.map(|line| (label(line), line)).collect::<Vec<_>>()
    });
    let has = turns.map(|turns| turns.iter().map(|(label, _)| label).collect::<HashSet<_>>());
    let theirs =
        turns.theirs.iter().filter(|(it, _)| has.ours.contains(it) || !has.base.contains(it));
    let ours =
        turns.ours.iter().filter(|(it, _)| !has.theirs.contains(it) && !has.base.contains(it));
    let mut merged: Vec<_> = theirs.chain(ours).collect();
    merged.sort_by_key(|((at, _), _)| *at);
    let text: String = merged.into_iter().flat_map(|(_, line)| [line, "\n"]).collect();
    (!text.is_empty()).then(|| TextFile::new(text))
}

/// Returns the distinct turns in some files.
pub fn turns<'a>(files: impl IntoIterator<Item = (&'a String, &'a TextFile)>) -> HashSet<u64> {
    let mut turns = HashSet::default();
    for (path, file) in files.into_iter().filter(|(path, _)| path.ends_with(TRANSCRIPT)) {
        let lines =
            lines::split(&file.text).map(lines::content).filter(|line| !lines::is_blank(line));
        turns.extend(lines.map(|line| names::hash_parts([path.as_str(), &label(line).1])));
    }
    turns
}

/// Returns a turn's time, and what tells it from other turns. The same turn, logged on two machines,
/// may differ in its note of the latest time so far.
fn label(line: &str) -> (Option<DateTime<Utc>>, String) {
    let Ok(Value::Object(mut fields)) = serde_json::from_str(line) else {
        return (None, line.to_owned());
    };
    fields.shift_remove("latest");
    let at = fields.get("at").and_then(|at| at.as_str()?.parse().ok());
    (at, Value::Object(fields).to_string())
}
