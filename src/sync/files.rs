//! A set of text files by path, as the two sides of a sync have them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use crate::document::{Document, Gist, Role};
use crate::guard::Kind;
use crate::snapshot::{Snapshot, TranscriptFile, TranscriptLine};
use crate::store::TextFile;
use crate::store::layout::{self, CONVERSATIONS, TRANSCRIPT};
use crate::text::{encoding, lines};

/// Text files by path. Modes do not travel, so all have the default one.
pub type Files = BTreeMap<String, TextFile>;

pub fn is_conversation(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, _)| folder == CONVERSATIONS)
}

/// Keeps of a transcript the turns that `stays` accepts. It goes with the last of them.
pub fn retain_turns(files: &mut Files, path: &str, stays: impl Fn(&TranscriptLine<'_>) -> bool) {
    let Some(records) = files.get(path).map(|file| TranscriptFile::of_file(file.bytes())) else {
        return;
    };
    let (kept, gone): (Vec<_>, Vec<_>) = records.iter().partition(stays);
    let rest: Vec<u8> = kept.iter().flat_map(|turn| turn.line).copied().collect();
    match encoding::decode(&rest) {
        _ if gone.is_empty() => {}
        Ok((text, _)) if !lines::is_blank(&text) => {
            _ = files.insert(path.to_owned(), TextFile::new(text))
        }
        _ => _ = files.remove(path),
    }
}

/// Returns the paths at which two sets of files differ.
pub fn changed<'a>(before: &'a Files, after: &'a Files) -> BTreeSet<&'a str> {
    let paths = before.keys().chain(after.keys());
    paths.filter(|path| before.get(*path) != after.get(*path)).map(String::as_str).collect()
}

/// Returns the place and kind of each suspect value in a file and its name, but for those on
/// lines that `known` has too.
pub fn suspects(
    snapshot: &Snapshot<'_>,
    path: &str,
    file: &TextFile,
    known: Option<&TextFile>,
) -> Vec<String> {
    let scanner = &snapshot.scanner;
    let shown = scanner.redact_path(path);
    if let Some(kind) = scanner.in_path(path) {
        return vec![format!("the name of {shown} ({kind})")];
    }
    let known: BTreeSet<&str> = known.iter().flat_map(|file| lines::split(&file.text)).collect();
    let all: Vec<&str> = lines::split(&file.text).collect();
    let is_new = |line: usize| all.get(line - 1).is_none_or(|text| !known.contains(text));
    let found: Vec<(usize, Kind)> = if path.ends_with(TRANSCRIPT) {
        let first_in = |line: usize| Some((line, scanner.in_turn(all[line - 1])?));
        (1..=all.len()).filter(|line| is_new(*line)).filter_map(first_in).collect()
    } else {
        let topic = layout::topic_of(path).unwrap_or_default();
        let findings = scanner.findings(topic, &parse(path, Some(file)));
        let found =
            findings.iter().map(|it| (lines::number_at(&file.text, it.span.start), it.kind));
        found.filter(|(line, _)| is_new(*line)).collect()
    };
    found.into_iter().map(|(line, kind)| format!("{shown}:{line} ({kind})")).collect()
}

/// Parses a file. One that is missing is empty.
pub fn parse(path: &str, file: Option<&TextFile>) -> Document {
    let text = file.map(|file| file.text.clone()).unwrap_or_default();
    Document::parse_as(text, Role::of(path))
}

/// Returns the distinct facts, live or archived, in some files.
pub fn contents<'a>(files: impl IntoIterator<Item = (&'a String, &'a TextFile)>) -> HashSet<Gist> {
    let mut contents = HashSet::default();
    for (path, file) in files.into_iter().filter(|(path, _)| layout::topic_of(path).is_some()) {
        contents.extend(parse(path, Some(file)).gists().map(|(_, gist)| gist.anywhere()));
    }
    contents
}
