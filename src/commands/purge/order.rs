//! What one purge takes: all that holds its words or, if it was ordered on another machine, what
//! of that was there at the time.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};

use super::scrub::{self, FILLER, Scrubbed, given_name};
use crate::document::Document;
use crate::snapshot::removals::Removals;
use crate::snapshot::{self, TranscriptFile, TranscriptLine};
use crate::store::TextFile;
use crate::store::layout::{self, CONVERSATIONS, STATE_MARK};
use crate::text::encoding::readable;
use crate::text::lines;
use crate::text::phrase::Phrase;

/// How far the clock of another machine may be ahead.
pub(crate) const CLOCK_DRIFT: TimeDelta = TimeDelta::days(1);

pub(crate) struct PurgeOrder<'a> {
    pub phrase: Phrase,
    /// For a purge from elsewhere, its time and the record that tells what was stated since.
    earlier: Option<(i64, &'a Removals)>,
    now: DateTime<Utc>,
}

/// Finds the words of some purges, which are known only by their hashes, in files.
pub(crate) struct PhraseFinder<'a> {
    purges: &'a Removals,
    found: BTreeMap<String, i64>,
}

impl<'a> PhraseFinder<'a> {
    pub fn of(purges: &'a Removals) -> Self {
        Self { purges, found: BTreeMap::new() }
    }

    pub fn look_in(&mut self, path: &str, file: &TextFile) {
        let mut texts = vec![given_name(path).to_owned()];
        match layout::stem(path) {
            Some(_) => texts.push(readable(&file.text).into_owned()),
            None => texts
                .extend(TranscriptFile::of_file(file.bytes()).iter().flat_map(|line| line.texts())),
        }
        self.found.extend(texts.iter().flat_map(|text| self.purges.purged_in(text)));
    }

    /// Returns the words that were found, each with its order. `record` has what was stated when.
    pub fn orders(
        self,
        record: &Removals,
        now: DateTime<Utc>,
    ) -> impl Iterator<Item = (String, PurgeOrder<'_>)> {
        self.found.into_iter().filter_map(move |(words, time)| {
            let order =
                PurgeOrder { phrase: Phrase::new(&words)?, earlier: Some((time, record)), now };
            Some((words, order))
        })
    }
}

impl PurgeOrder<'_> {
    pub fn given(phrase: Phrase, now: DateTime<Utc>) -> Self {
        Self { phrase, earlier: None, now }
    }

    /// Returns a Markdown file without the words, or `None` if it stays as it is.
    pub fn document(&self, path: &str, document: &Document, goes_whole: bool) -> Option<Scrubbed> {
        if self.spares_state(document.source()) {
            return None;
        }
        let goes_whole = goes_whole || scrub::is_named(&self.phrase, path, document);
        scrub::document(&self.phrase, (path, goes_whole), document, &|document, at| {
            self.spares(path, document, at)
        })
    }

    /// Tells whether a fact was stated since the purge; `None` if nothing tells.
    fn is_later(&self, document: &Document, block: usize) -> Option<bool> {
        let Some((time, record)) = self.earlier else { return Some(false) };
        let date = document.reading(block)?.wording.stamp.date;
        record.is_later(document.gist(block)?, date, time)
    }

    fn is_later_line(&self, line: &str) -> bool {
        self.phrase.is_in(line)
            && self.earlier.is_some_and(|(time, record)| record.is_later_line(line, time))
    }

    /// Tells whether the purge may change a file. One from elsewhere reaches only those of a kind
    /// that is synced, since its owner has never seen the others.
    pub fn reaches(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.earlier.is_none()
            || layout::topic_of(path).is_some()
            || name == layout::STATE
            || name.ends_with(layout::TRANSCRIPT)
    }

    /// A fact of unknown age is spared, and so is all that a later one stands under.
    fn spares(&self, path: &str, document: &Document, block: usize) -> bool {
        if self.earlier.is_none() || layout::topic_of(path).is_none() {
            return false;
        }
        let mut later = document
            .facts()
            .map(|(at, _)| at)
            .filter(|at| self.is_later(document, *at) == Some(true));
        match document.reading(block) {
            Some(_) if self.is_later(document, block) != Some(false) => true,
            Some(_) if !document.is_lead_in(block) => false,
            None if document.head().contains(&block) => {
                self.spares_name(path, document)
                    || lines::split(document.lines_of(block)).any(|line| self.is_later_line(line))
            }
            _ => later.any(|at| document.with_context([at]).contains(&block)),
        }
    }

    /// Tells whether a topic keeps a name that holds the words, since someone wrote to it later.
    pub fn spares_name(&self, path: &str, document: &Document) -> bool {
        self.phrase.is_in(given_name(path))
            && document.facts().any(|(at, _)| self.is_later(document, at) == Some(true))
    }

    pub fn spares_state(&self, file: &str) -> bool {
        let time = file.rsplit_once(STATE_MARK).and_then(|(_, rest)| rest.split(' ').next());
        self.is_before(time.and_then(|time| time.parse().ok()))
    }

    /// A time that is far ahead says nothing of when something was said.
    fn is_before(&self, time: Option<DateTime<Utc>>) -> bool {
        let time = time.filter(|time| *time - self.now < CLOCK_DRIFT);
        self.earlier.zip(time).is_some_and(|((own, _), time)| own < time.timestamp_millis())
    }

    /// Tells whether a line of a transcript goes. If its conversation `is_named` by the words, it
    /// need not hold them.
    pub fn takes_turn(&self, turn: &TranscriptLine<'_>, is_named: bool) -> bool {
        !self.is_before(turn.time())
            && (is_named || turn.texts().iter().any(|text| self.phrase.is_in(text)))
    }

    /// Returns what is left of a file that is not in this directory, and under which name.
    fn file(&self, path: String, file: TextFile) -> Option<(String, TextFile)> {
        let is_named = self.phrase.is_in(given_name(&path));
        if layout::stem(&path).is_none() {
            let records = TranscriptFile::of_file(file.bytes());
            let (gone, kept): (Vec<_>, Vec<_>) =
                records.iter().partition(|turn| self.takes_turn(turn, is_named));
            let rest: Vec<u8> = kept.iter().flat_map(|turn| turn.line).copied().collect();
            return match (gone.is_empty(), kept.is_empty()) {
                (true, _) => Some((path, file)),
                (_, true) => None,
                _ => Some((path, TextFile::new(String::from_utf8_lossy(&rest).into_owned()))),
            };
        }
        if is_named && path.starts_with(&format!("{CONVERSATIONS}/")) {
            return self.spares_state(&file.text).then_some((path, file));
        }
        let document = snapshot::parse(&path, file.text.clone());
        let scrubbed = self.document(&path, &document, false);
        let is_emptied = |it: &Scrubbed| it.facts > 0 && it.facts == document.facts().count();
        if layout::is_archived(&path) && scrubbed.as_ref().is_some_and(is_emptied) {
            return None;
        }
        let name = given_name(&path);
        let renamed = match is_named && !self.spares_name(&path, &document) {
            true => path.replacen(name, &self.phrase.replaced(name, FILLER), 1),
            false => path.clone(),
        };
        Some((renamed, file.with_text(scrubbed.map_or(Some(file.text.clone()), |it| it.text)?)))
    }
}

/// Applies this record's purges to another machine's files, but for those that it `knows` of
/// and so has applied itself.
pub(crate) fn purge_files(
    removals: &Removals,
    files: &mut BTreeMap<String, TextFile>,
    knows: &Removals,
    now: DateTime<Utc>,
) {
    let purges = removals.purges_new_to(knows);
    let mut finder = PhraseFinder::of(&purges);
    files.iter().filter(|_| !purges.is_empty()).for_each(|(path, file)| finder.look_in(path, file));
    for (_, order) in finder.orders(removals, now) {
        let all = std::mem::take(files).into_iter();
        let left = all.filter_map(|(path, file)| Some((path.clone(), order.file(path, file)?)));
        let (same, renamed): (Vec<_>, Vec<_>) = left.partition(|(old, (new, _))| old == new);
        files.extend(same.into_iter().map(|(_, file)| file));
        for (_, (path, file)) in renamed {
            // As the purge itself does, where `purged` is taken.
            let numbered = (2..).map(|number| {
                format!("{}-{number}{}", layout::stem(&path).unwrap_or(&path), layout::SUFFIX)
            });
            let free =
                [path.clone()].into_iter().chain(numbered).find(|path| !files.contains_key(path));
            files.extend(free.map(|path| (path, file)));
        }
    }
}
