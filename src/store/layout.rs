//! Where things lie in an agent's directory.

use crate::text::names;

/// The topic that any text in the index forms.
pub const INDEX_TOPIC: &str = "MEMORY";
pub const ARCHIVE: &str = "archive";
pub const CONVERSATIONS: &str = "conversations";
pub const SUFFIX: &str = ".md";
/// The suffix of a transcript.
pub const TRANSCRIPT: &str = ".jsonl";
/// The name of a conversation's rolling state.
pub const STATE: &str = "state.md";
/// Opens the comment that ends a state's file: `<!-- mem:state TIME REVISION after TURN -->`.
pub const STATE_MARK: &str = "<!-- mem:state ";
/// The topic of a fact for which none is given.
pub const DEFAULT_TOPIC: &str = "general";

/// Returns a Markdown file's path without its suffix; `None` for any other file.
pub fn stem(path: &str) -> Option<&str> {
    names::without_suffix(path, SUFFIX)
}

/// Returns the path that a new topic gets. `Snapshot::live_path` knows that of an existing one.
pub fn live_path(topic: &str) -> String {
    format!("{topic}{SUFFIX}")
}

pub fn is_archived(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, _)| folder == ARCHIVE)
}

/// Returns the topic that a live or archive file belongs to; `None` for any other file.
pub fn topic_of(path: &str) -> Option<&str> {
    let stem = stem(path)?;
    match stem.split_once('/') {
        Some((CONVERSATIONS, _)) => None,
        Some((ARCHIVE, rest)) => Some(rest.rsplit_once('/').map_or(rest, |(topic, _)| topic)),
        _ => Some(stem),
    }
}

/// Returns what sorts archive files oldest first: the time in the name, then the number that
/// tells apart files of the same second.
pub fn archive_order(path: &str) -> (&str, u64) {
    let stem = stem(path).unwrap_or(path);
    let numbered = stem.rsplit_once('-').filter(|(time, _)| time.ends_with('Z'));
    numbered.and_then(|(time, number)| Some((time, number.parse().ok()?))).unwrap_or((stem, 1))
}

/// Returns the title of a new file of a topic: `clients/site-roadmap` gets `Site roadmap`.
pub fn title_for(topic: &str) -> String {
    let name = topic.rsplit('/').next().unwrap_or(topic);
    let is_words = !name.starts_with('-') && !name.contains(|c: char| c.is_ascii_digit());
    let name = if is_words { name.replace('-', " ") } else { name.to_owned() };
    let mut letters = name.trim_end().chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub const BASE_FOLDER: &str = ".mem/base";

pub(crate) fn base_path(path: &str) -> String {
    format!("{BASE_FOLDER}/{path}")
}

pub const CACHE_FOLDER: &str = ".mem/cache";

pub const FORMAT_FILE: &str = ".mem/format";

pub const LOCK: &str = ".mem/lock";
/// The record of a change in progress, which even readers have to look at.
pub const RECORD: &str = ".mem/commit";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_its_topic() {
        let paths = ["a/b.md", "archive/a/b/t.md", "archive/a.md", "conversations/c/state.md"];
        assert_eq!(paths.map(topic_of), [Some("a/b"), Some("a/b"), Some("a"), None]);
    }

    #[test]
    fn files_of_one_second_sort_by_their_number() {
        let order = ["a/1Z.md", "a/1Z-2.md", "a/1Z-10.md", "a/2Z.md"].map(archive_order);
        assert!(order.is_sorted());
    }
}
