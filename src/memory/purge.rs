//! Destroying every fact, turn and record that holds a phrase.
//!
//! A fact or turn goes whole. In a heading, a name or front matter only the phrase goes, since the
//! facts under it do not hold it and their loss could not be undone.

use std::collections::BTreeSet;

use serde::Serialize;

use super::layout::{self, CONVERSATIONS};
use super::records::{Record, Records};
use super::scrub::{self, FILLER, Scrubbed, given_name};
use super::{CapRule, Memory, Transaction, history, page, topics};

use crate::error::{Error, Outcome, Result, Warning};
use crate::store::history::Entry;
use crate::store::{ASIDE, OWN_FOLDER, SYNC_FILE, alias, base};
use crate::text::encoding::{self, readable};

use crate::text::phrase::Phrase;
use crate::text::visible::some_of;

const STILL_ON_THE_REMOTE: &str = "the git remote still holds all that was pushed: the next `mem sync` \
    takes it out of its files, but not out of its history. To remove that, run `mem sync`, replace the \
    remote repository with an empty one, and sync again; run this purge on every other machine too";

/// The result of a purge.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Purged {
    /// How many facts, turns and records held the text.
    pub removed: usize,
    /// Live and archived facts.
    pub facts: usize,
    /// Turns of transcripts.
    pub turns: usize,
    /// Entries of the history, parts of states, headings and other lines.
    pub records: usize,
    /// The files that held it, with the text taken out of their names.
    pub paths: BTreeSet<String>,
    /// Files in the directory that hold it still, because they are not mem's or cannot be read.
    pub unreached: Vec<String>,
}

impl Memory {
    /// Destroys all that holds `text` as whole words, in any case. This cannot be undone.
    pub fn purge(&self, text: &str) -> Result<Outcome<Purged>> {
        let phrase = phrase(text)?;
        let mut outcome =
            self.change(history::PURGE, |transaction| purge(transaction, text, &phrase))?.outcome;
        // Git's objects cannot be searched, so all go. A sync may be waiting for the agent's lock,
        // so this comes after that is given up.
        let git_data = self.root.git_data(self.writable_agent()?);
        if let Err(error) = git_data.clear() {
            let message =
                format!("the local git data may hold it still: {error}; {}", error.hint());
            outcome.warnings.push(Warning::new("unreached", self.redact(&message)));
            outcome.value.unreached.push(self.redact(&git_data.path().to_string_lossy()));
        }
        Ok(outcome)
    }

    /// Returns what [`Self::purge`] would destroy, and changes nothing.
    pub fn rehearse_purge(&self, text: &str) -> Result<Outcome<Purged>> {
        let phrase = phrase(text)?;
        Ok(self.rehearse(|transaction| purge(transaction, text, &phrase))?.outcome)
    }

    /// Returns the live and archived facts that a purge of `text` would destroy.
    #[cfg(feature = "dashboard")]
    pub(crate) fn facts_to_purge(&self, text: &str) -> Result<Vec<super::Fact>> {
        let phrase = phrase(text)?;
        let found = self.read(|snapshot| {
            let (mut transaction, mut facts) = (Transaction::new(snapshot), Vec::new());
            for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
                let path = &file.head.path;
                // A purge passes over such a file too, and reports it as unreached.
                let Ok(page) = transaction.page(path) else { continue };
                let document = page.document();
                let blocks = document.facts().map(|(at, _)| at);
                let blocks =
                    blocks.filter(|at| scrub::holds(&phrase, path, document, *at)).collect();
                facts.extend(transaction.facts_at(path, &blocks)?);
            }
            Ok(facts)
        })?;
        Ok(found.value)
    }
}

fn phrase(text: &str) -> Result<Phrase> {
    Phrase::new(text).ok_or_else(|| {
        Error::usage(
            "the text to purge is empty or too long",
            "give a name, a value or a few words",
        )
    })
}

fn purge(transaction: &mut Transaction<'_>, text: &str, phrase: &Phrase) -> Result<Purged> {
    let snapshot = transaction.snapshot;
    (transaction.destroys, transaction.caps) = (true, CapRule::Nowhere);
    let mut purge = Purge { phrase, result: Purged::default() };
    // A conversation whose id is the text goes whole, even if only an alias of that is on disk.
    let key = snapshot.view.folder().map_or(Ok(None), |folder| alias::Key::of(folder, false));
    let key = key.inspect_err(|error| {
        let message =
            format!("{error}, so no aliased conversation is found by its id; {}", error.hint());
        snapshot.warn(Warning::new("alias", message));
    });
    let alias = key.ok().flatten().map(|key| key.alias(text.trim()));
    let is_named = |id: &str| phrase.is_in(id) || alias.as_deref() == Some(id);
    let everything = snapshot.view.list("", "", &|_| true)?;
    let mut unreached: Vec<String> =
        everything.skipped.iter().map(|(path, _)| path.clone()).collect();
    for path in everything.files.iter().map(|file| &file.path) {
        let conversation =
            Some(given_name(path)).filter(|id| path.starts_with(&format!("{CONVERSATIONS}/{id}/")));
        let reached = if conversation.is_some() && path.ends_with(layout::TRANSCRIPT) {
            purge.transcript(transaction, path, conversation.is_some_and(is_named))
        } else if conversation.is_some_and(is_named) {
            purge.count(path, 0, 0, 1);
            transaction.erasures.insert(path.clone(), None);
            Ok(())
        } else if layout::stem(path).is_some() {
            purge.markdown(transaction, path)
        } else {
            unreached.extend(purge.is_in_file(transaction, path).then(|| path.clone()));
            Ok(())
        };
        match reached {
            Err(error) if transaction.is_overtaken => return Err(error),
            Err(_) => unreached.extend(purge.is_in_file(transaction, path).then(|| path.clone())),
            Ok(()) => {}
        }
    }
    unreached.extend(purge.hidden_files(transaction));
    purge.names(transaction)?;
    purge.base(transaction)?;
    let turns = purge.result.turns;
    purge.transcript(transaction, super::PROPOSALS, false)?;
    purge.result.records += std::mem::replace(&mut purge.result.turns, turns) - turns;
    let holds = |line: &[u8]| Record::of(line).texts().iter().any(|text| phrase.is_in(text));
    let is_aliased = |entry: &Entry| {
        alias
            .as_ref()
            .is_some_and(|alias| entry.patches.iter().any(|patch| patch.path.contains(alias)))
    };
    let entries = transaction.rewrite_history(
        |entry| !is_aliased(entry) && scrub::entry(phrase, entry),
        |line| !holds(line),
    )?;
    purge.count(crate::store::history::PATH, 0, 0, entries);

    let mut result = purge.result;
    result.unreached = unreached
        .iter()
        .map(|path| snapshot.screen.redact_path(&phrase.replaced(path, FILLER)))
        .collect();
    result.paths = result.paths.iter().map(|path| snapshot.screen.redact_path(path)).collect();
    if !result.unreached.is_empty() {
        let message = format!(
            "not mem's own or not readable, so look at these yourself: {}",
            some_of(&result.unreached, 8)
        );
        snapshot.warn(Warning::new("unreached", message));
    }
    let message = "purge cannot reach remotes, backups, copies that editors keep, other agents, or what a model was already sent";
    snapshot.warn(Warning::new("out-of-reach", message));
    if snapshot.memory.settings.remote.is_some() || snapshot.view.exists(SYNC_FILE) {
        snapshot.warn(Warning::new("remote", STILL_ON_THE_REMOTE));
    }
    transaction.is_always_recorded = result.removed > 0;
    transaction.reason = format!(
        "destroyed {} facts, {} turns and {} records",
        result.facts, result.turns, result.records
    );
    Ok(result)
}

struct Purge<'a> {
    phrase: &'a Phrase,
    result: Purged,
}

impl Purge<'_> {
    fn count(&mut self, path: &str, facts: usize, turns: usize, records: usize) {
        let result = &mut self.result;
        (result.facts, result.turns, result.records) =
            (result.facts + facts, result.turns + turns, result.records + records);
        result.removed += facts + turns + records;
        if facts + turns + records > 0 {
            let is_named = self.phrase.is_in(given_name(path));
            result.paths.insert(if is_named {
                self.phrase.replaced(path, FILLER)
            } else {
                path.to_owned()
            });
        }
    }

    fn markdown(&mut self, transaction: &mut Transaction<'_>, path: &str) -> Result<()> {
        let page = transaction.page(path)?;
        let Some(Scrubbed { text, facts, others }) =
            scrub::document(self.phrase, path, page.document())
        else {
            return Ok(());
        };
        let is_topic = layout::topic_of(path).is_some();
        self.count(
            path,
            if is_topic { facts } else { 0 },
            0,
            if is_topic { others } else { facts + others },
        );
        page.set_text(text);
        if facts > 0 && layout::is_archived(path) && page.document().facts().next().is_none() {
            page.set(None);
        }
        Ok(())
    }

    fn transcript(
        &mut self,
        transaction: &mut Transaction<'_>,
        path: &str,
        goes_whole: bool,
    ) -> Result<()> {
        let records = Records::read(&transaction.snapshot.view, path)?;
        let holds = |record: &Record<'_>| {
            goes_whole || record.texts().iter().any(|text| self.phrase.is_in(text))
        };
        let (gone, kept): (Vec<_>, Vec<_>) = records.iter().partition(holds);
        self.count(path, 0, gone.len(), 0);
        if goes_whole || !gone.is_empty() {
            let bytes: Vec<u8> = kept.iter().flat_map(|record| record.line).copied().collect();
            transaction.erasures.insert(path.to_owned(), (!bytes.is_empty()).then_some(bytes));
        }
        Ok(())
    }

    /// Renames the topics whose names hold the phrase.
    fn names(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        let named = transaction.snapshot.topic_names()?.into_iter();
        for old in named.filter(|topic| *topic != layout::INDEX_TOPIC && self.phrase.is_in(topic)) {
            let (stem, taken) = (self.phrase.replaced(old, FILLER), transaction.topic_names()?);
            let numbered = (1..)
                .map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
            let new = numbered
                .into_iter()
                .find(|name| !taken.contains(name.as_str()))
                .unwrap_or_default();
            topics::rename(transaction, old, &new)?;
            self.count(&transaction.snapshot.live_path(old), 0, 0, 1);
            let message = format!(
                "a topic's name held the text, and it is now `{new}`; its other facts are kept"
            );
            transaction.snapshot.warn(Warning::new("renamed", message));
        }
        Ok(())
    }

    /// Drops the copies in the base that hold the phrase. The commit makes new ones of the files
    /// that it changes; this is for those that cannot be read any more.
    fn base(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        for copy in transaction.snapshot.view.list(base::FOLDER, "", &|_| true)?.files {
            let path = &copy.path[base::FOLDER.len() + 1..];
            let holds = |text: String| {
                scrub::document(self.phrase, path, &page::parse(path, text)).is_some()
            };
            let content = base::copy_of(&transaction.snapshot.view, path);
            if self.phrase.is_in(given_name(path))
                || content.map_or(true, |text| text.is_some_and(holds))
            {
                transaction.erasures.insert(copy.path, None);
            }
        }
        Ok(())
    }

    /// Returns the hidden files beside the topics, such as an editor's, and what was set aside in
    /// `.mem`, as far as they may hold the phrase.
    fn hidden_files(&self, transaction: &Transaction<'_>) -> Vec<String> {
        let Some(folder) = transaction.snapshot.view.folder() else {
            return Vec::new();
        };
        let topics =
            transaction.snapshot.live_listing().into_iter().flat_map(|listing| &listing.files);
        let own = format!("{OWN_FOLDER}/");
        let folders: BTreeSet<&str> = topics
            .map(|file| file.path.rfind('/').map_or("", |at| &file.path[..=at]))
            .chain(["", &own])
            .collect();
        let mut found = Vec::new();
        for prefix in folders {
            for (name, is_folder) in folder.names(prefix.trim_end_matches('/')).unwrap_or_default()
            {
                let path = format!("{prefix}{name}");
                if name.starts_with(if prefix == own { ASIDE } else { "." })
                    && path != OWN_FOLDER
                    && (is_folder || self.is_in_file(transaction, &path))
                {
                    found.push(path);
                }
            }
        }
        found
    }

    /// Tells whether any file holds the phrase, or cannot be read to find out.
    fn is_in_file(&self, transaction: &Transaction<'_>, path: &str) -> bool {
        let holds = |bytes: Vec<u8>| match encoding::decode(&bytes) {
            Ok((text, _)) => self.phrase.is_in(&readable(&text)),
            Err(_) => self.phrase.is_in(&String::from_utf8_lossy(&bytes)),
        };
        self.phrase.is_in(path)
            || transaction.snapshot.view.read(path).map_or(true, |bytes| bytes.is_some_and(holds))
    }
}
