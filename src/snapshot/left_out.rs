//! Markdown files that lie among the topics and are no memory: a sync service's conflict copies,
//! and what instructs the agent in an OpenClaw workspace. Reading and import go by the same rules.

use std::collections::BTreeSet;

use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::store::layout::{self, SUFFIX};

/// What OpenClaw loads as its agent's instructions. `USER.md` is knowledge, and is not among them.
const INSTRUCTIONS: [&str; 7] =
    ["SOUL.md", "IDENTITY.md", "AGENTS.md", "TOOLS.md", "HEARTBEAT.md", "BOOTSTRAP.md", "BOOT.md"];
const INSTRUCTION_FOLDERS: [&str; 2] = ["skills", "hooks"];

/// What Dropbox, Nextcloud and Obsidian Sync put in brackets, in their more common languages.
const CONFLICT_WORDS: [&str; 11] = [
    "conflicted copy",
    "case conflict",
    "in konflikt stehende kopie",
    "copie en conflit",
    "copia en conflicto",
    "cópia em conflito",
    "copia in conflitto",
    "конфликтующая копия",
    "競合コピー",
    "冲突副本",
    "충돌된 사본",
];
/// Parts of the names that computers come with, which OneDrive adds to a file's.
const COMPUTERS: [&str; 8] =
    ["DESKTOP-", "LAPTOP-", "-PC", "MacBook", "iMac", "Mac mini", "Mac-mini", "safeBackup"];

/// Why a file is no topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum LeftOut {
    /// It is a conflict copy of the file at this path.
    ConflictCopy(String),
    Instructions,
}

impl LeftOut {
    /// Judges the file at `path` in a folder. `exists` and `read` look at the folder's other files.
    pub fn of(
        path: &str,
        is_workspace: bool,
        exists: impl Fn(&str) -> bool,
        read: impl Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        if is_workspace && is_instructions(path) {
            return Some(Self::Instructions);
        }
        let stem = layout::stem(path)?;
        let (folder, name) = stem.split_at(stem.rfind('/').map_or(0, |at| at + 1));
        // This runs for each file on each command, and most names have none of a copy's marks.
        // An archive file's name ends as in `T090000Z`.
        let timeless = name.strip_suffix('Z').and_then(|name| name.split_once('T'));
        let timeless = timeless.filter(|(_, time)| time.bytes().all(|byte| byte.is_ascii_digit()));
        let plain = timeless.filter(|_| layout::is_archived(path)).map_or(name, |(day, _)| day);
        if plain.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            return None;
        }
        let beside = |name: &str| format!("{folder}{name}{SUFFIX}");
        if let Some(original) = marked_as_copy(name) {
            return Some(Self::ConflictCopy(beside(original)));
        }
        let is_copy = |(original, needs_title): &(String, bool)| {
            exists(original)
                && read(original)
                    .zip(read(path))
                    .is_some_and(|(a, b)| are_versions(a, b, *needs_title))
        };
        let mut originals =
            possible_originals(name).map(|(name, needs_title)| (beside(name), needs_title));
        originals.find(is_copy).map(|(original, _)| Self::ConflictCopy(original))
    }

    /// Says why it is left out, and what to do if that is not meant.
    pub fn reason(&self) -> (String, &'static str) {
        match self {
            Self::ConflictCopy(original) => (
                format!("it is a sync service's conflict copy of {original}"),
                "move what still holds to that file and delete the copy, or rename it if it is a topic of its own",
            ),
            Self::Instructions => (
                "it is OpenClaw's instructions to the agent, and no memory".to_owned(),
                "give it to `mem import` by name to have it as facts",
            ),
        }
    }

    /// Returns the error for a change that names the file.
    pub fn refusal(&self, path: &str) -> Error {
        let (cause, hint) = self.reason();
        Error::new(ErrorKind::Name, format!("{path} is no topic: {cause}"), hint)
    }
}

/// Tells whether a folder is an OpenClaw workspace. `AGENTS.md` and `TOOLS.md` are in other folders
/// too.
pub(crate) fn is_workspace(exists: impl Fn(&str) -> bool) -> bool {
    INSTRUCTIONS[..2].iter().any(|name| exists(name))
        && INSTRUCTIONS.iter().filter(|name| exists(name)).count() > 1
}

/// Tells whether a file of a workspace is instructions.
fn is_instructions(path: &str) -> bool {
    // A skill is a folder. `skills/rust.md` is a note.
    let is_in_folder = path
        .split_once('/')
        .is_some_and(|(top, rest)| INSTRUCTION_FOLDERS.contains(&top) && rest.contains('/'));
    INSTRUCTIONS.contains(&path) || is_in_folder || path.ends_with("/SKILL.md")
}

/// Returns the name of the original, if a name says outright that it is a copy.
fn marked_as_copy(name: &str) -> Option<&str> {
    let dated = [".sync-conflict-", "_conflict-"].into_iter().find_map(|mark| {
        let (original, time) = name.split_once(mark)?;
        time.as_bytes().first_chunk::<8>()?.iter().all(u8::is_ascii_digit).then_some(original)
    });
    dated.or_else(|| {
        let says_so = |at: &usize| {
            let remark = name[*at..].to_lowercase();
            CONFLICT_WORDS.iter().any(|words| remark.contains(words))
        };
        let at = name.rmatch_indices(['(', '（']).map(|(at, _)| at).find(says_so)?;
        Some(name[..at].trim_end())
    })
}

/// Returns the names that a name could be a copy's of: iCloud adds ` 2`, Google Drive ` (1)`, and
/// OneDrive a computer's name. That can be any in capitals, and then only the same title gives it
/// away.
fn possible_originals(name: &str) -> impl Iterator<Item = (&str, bool)> {
    let numbered = name.rsplit_once(' ').filter(|(_, number)| {
        // Obsidian numbers new notes from 1, and iCloud copies from 2.
        *number != "1"
            && number.trim_matches(['(', ')']).parse::<u8>().is_ok_and(|number| number < 100)
    });
    let by_computer = name.match_indices('-').filter_map(|(at, _)| {
        let added = &name[at..];
        let is_known = COMPUTERS.iter().any(|part| added.contains(part));
        (is_known || (added.contains(char::is_uppercase) && !added.contains(char::is_lowercase)))
            .then_some((&name[..at], !is_known))
    });
    numbered.map(|(original, _)| (original, false)).into_iter().chain(by_computer)
}

/// Tells two versions of one file from two notes of one series: they have the same title or none,
/// and two thirds of the copy's words are in the original. Numbers are what changes, and do not
/// count.
fn are_versions(original: String, copy: String, needs_title: bool) -> bool {
    let documents = [original, copy].map(Document::parse);
    let [title, other_title] = documents.each_ref().map(|document| {
        document.title().and_then(|at| document.blocks()[at].heading()).map(|title| &title.text)
    });
    let [known, words] = documents.each_ref().map(|document| {
        let said = document
            .facts()
            .flat_map(|(_, fact)| fact.wording.key.iter().chain([&fact.wording.text]));
        let words = said.chain(title).flat_map(|text| {
            // Where words have no spaces between them, each letter stands for one.
            text.split_inclusive(|c: char| !c.is_alphabetic() || c >= '\u{2E80}')
        });
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphabetic()));
        words.filter(|word| !word.is_empty()).collect::<BTreeSet<_>>()
    });
    let shared = words.intersection(&known).count();
    title == other_title
        && (title.is_some() || !needs_title)
        && shared > 0
        && 3 * shared >= 2 * words.len()
}
