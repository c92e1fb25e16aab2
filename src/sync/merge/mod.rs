//! The three-way merge of two sets of files, by fact. It reads no file and no clock.
//!
//! `align` first gives a file the same path on all sides. A file that only one side changed is then
//! taken as it is. One that both changed is merged by its `blocks`, each of which gets a `verdict`.
//! Last, `places` looks across files, for facts that one side moved and the other removed.

mod align;
mod blocks;
mod conversations;
mod interleave;
mod outline;
mod places;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};

pub use self::conversations::{merge as conversations, turns};
use super::Clash;
use super::files::{Files, is_conversation, parse};
use crate::document::{Document, Gist, Piece, Wording, compose};
use crate::error::{Warning, WarningKind};
use crate::snapshot::ArchiveReason;
use crate::store::{TextFile, layout};
use crate::text::dates::rfc3339;
use crate::text::encoding::{Encoding, readable};

/// The same thing as the two sides last shared it, as it is here, and as it is on the remote.
#[derive(Debug, Clone, Copy)]
pub struct Sides<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

/// What the record of removals says of the order of changes.
pub struct ChangeTimes<'a> {
    /// Tells when a fact was written, given whether it is ours.
    pub stated: &'a dyn Fn(&Wording, bool) -> DateTime<Utc>,
    /// Tells whether a fact was removed after it was last stated or pinned.
    pub was_removed_last: &'a dyn Fn(Gist) -> bool,
}

#[derive(Default)]
pub struct Merged {
    pub files: Files,
    pub clashes: Vec<Clash>,
    pub warnings: Vec<Warning>,
}

impl<T> Sides<T> {
    fn map<'a, U>(&'a self, convert: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides {
            base: convert(&self.base),
            ours: convert(&self.ours),
            theirs: convert(&self.theirs),
        }
    }
}

impl<T: PartialEq> Sides<T> {
    /// Returns the side that changed, or `None` if both did in different ways.
    fn agreed(self) -> Option<T> {
        if self.ours == self.base {
            Some(self.theirs)
        } else {
            (self.theirs == self.base || self.theirs == self.ours).then_some(self.ours)
        }
    }
}

impl Sides<Files> {
    fn at(&self, path: &str) -> Sides<Option<&TextFile>> {
        self.map(|files| files.get(path))
    }

    fn paths(&self) -> BTreeSet<&String> {
        self.base.keys().chain(self.ours.keys()).chain(self.theirs.keys()).collect()
    }
}

/// Merges the files. `now` names the archive files that it makes.
pub fn merge(mut sides: Sides<Files>, times: &ChangeTimes<'_>, now: DateTime<Utc>) -> Merged {
    let [base, ours, theirs] = [&mut sides.base, &mut sides.ours, &mut sides.theirs].map(|files| {
        let said;
        (said, *files) =
            std::mem::take(files).into_iter().partition(|(path, _)| is_conversation(path));
        said
    });
    let mut merged = facts(sides, times, now);
    merged.files.extend(conversations(&Sides { base, ours, theirs }, &mut merged.warnings));
    merged
}

fn facts(mut sides: Sides<Files>, times: &ChangeTimes<'_>, now: DateTime<Utc>) -> Merged {
    if let Some(files) = sides.map(|files| files).agreed() {
        return Merged { files: files.clone(), ..Merged::default() };
    }
    align::paths(&mut sides);
    let (mut merged, mut archive_info) = (Merged::default(), Vec::new());
    for path in sides.paths() {
        let versions = sides.at(path);
        let file = match versions.agreed() {
            Some(file) => file.cloned(),
            None => {
                let topic = layout::topic_of(path).unwrap_or_default();
                let (file, archives) = merged.topic_file(path, versions, times, now);
                archive_info.extend(archives.into_iter().map(|archive| (topic, archive)));
                file
            }
        };
        merged.files.extend(file.map(|file| (path.clone(), file)));
    }
    for (topic, archive) in archive_info {
        let time = now.format("%Y-%m-%dT%H%M%SZ");
        let wanted = format!("{}/{topic}/{time}{}", layout::ARCHIVE, layout::SUFFIX);
        merged.files.insert(align::free_archive_path(&wanted, &sides, &merged.files), archive);
    }
    places::settle(&sides, times, &mut merged.files, &mut merged.warnings);
    merged
}

impl Merged {
    /// Merges a topic or archive file that both sides changed. Also returns the archive files for
    /// what had to give way.
    fn topic_file(
        &mut self,
        path: &str,
        versions: Sides<Option<&TextFile>>,
        times: &ChangeTimes<'_>,
        now: DateTime<Utc>,
    ) -> (Option<TextFile>, Vec<TextFile>) {
        let documents = versions.map(|file| parse(path, *file));
        let encodings = versions.map(|file| file.map(|file| file.encoding));
        let encoding = encodings.agreed().flatten().or(encodings.theirs).or(encodings.ours);
        let saved = |text: &str| encoded(text, encoding.unwrap_or_default());
        let archive = |from: &Document, facts: Vec<usize>, reason: ArchiveReason| {
            saved(&archive_text(path, from, facts, reason, now))
        };
        let Some(joined) = blocks::merge(path, &documents, times) else {
            let message = format!(
                "{path} changed on both sides and cannot be joined, perhaps for an open code fence; \
                 it is now the remote's, and this machine's facts are in its archive: `mem restore`"
            );
            self.warnings.push(Warning::new(WarningKind::Conflict, message));
            let others = [&documents.base, &documents.theirs].into_iter().flat_map(Document::facts);
            let others: Vec<&Wording> = others.map(|(_, fact)| &fact.wording).collect();
            let ours = &documents.ours;
            let own = ours
                .facts()
                .filter(|(at, fact)| !others.contains(&&fact.wording) && !ours.is_label(*at));
            let own = own.map(|(at, _)| archive(ours, vec![at], ArchiveReason::Manual));
            return (versions.theirs.cloned(), own.collect());
        };
        self.warnings.extend(joined.warnings);
        self.clashes.extend(joined.clashes);
        let archives = [&documents.ours, &documents.theirs].into_iter().filter_map(|side| {
            let own = joined.losers.iter().filter(|(from, _)| std::ptr::eq(*from, side));
            let facts: Vec<usize> = own.map(|(_, at)| *at).collect();
            (!facts.is_empty()).then(|| archive(side, facts, ArchiveReason::Superseded))
        });
        let is_deleted = versions.ours.is_none() || versions.theirs.is_none();
        let stays = !is_deleted || joined.document.facts().next().is_some();
        (stays.then(|| saved(joined.document.source())), archives.collect())
    }
}

fn archive_text(
    path: &str,
    from: &Document,
    facts: Vec<usize>,
    reason: ArchiveReason,
    now: DateTime<Utc>,
) -> String {
    let front = format!("---\nreason: {}\narchived: {}\n---", reason.name(), rfc3339(now));
    let title = format!("# {}", layout::title_for(layout::topic_of(path).unwrap_or_default()));
    let blocks = from.with_context(facts);
    let head = [Piece::Lines(front.clone()), Piece::Lines(title.clone())];
    let pieces: Vec<_> =
        head.into_iter().chain(blocks.iter().map(|at| Piece::Block(from, *at))).collect();
    // However the lines will read, they must not be lost.
    compose(from, &pieces).map(|archive| archive.source().to_owned()).unwrap_or_else(|_| {
        let lines: String = blocks.iter().flat_map(|at| ["\n", from.lines_of(*at)]).collect();
        format!("{front}\n{title}\n{lines}")
    })
}

/// Stray bytes have no spelling in UTF-16, so there they become the characters that they stand for.
fn encoded(text: &str, encoding: Encoding) -> TextFile {
    let is_utf8 = matches!(encoding, Encoding::Utf8 | Encoding::Utf8Bom);
    let text = if is_utf8 { text.to_owned() } else { readable(text).into_owned() };
    TextFile { encoding, ..TextFile::new(text) }
}
