//! Destroying every fact, turn and record that holds a phrase.
//!
//! A fact or turn goes whole. In a heading, a name or front matter only the phrase goes, since the
//! facts under it do not hold it and their loss could not be undone.

mod order;
pub mod scrub;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::order::purge_files;
use self::order::{CLOCK_DRIFT, PhraseFinder, PurgeOrder};
use self::scrub::{FILLER, Scrubbed, given_name};
use super::topic;
use crate::agent::Agent;
use crate::agent::model_state::PROPOSALS;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot::removals::{EventKind, RemovalKey, Removals};
use crate::snapshot::{self, TranscriptFile, TranscriptLine};
use crate::store::history::{Entry, PATH};
use crate::store::layout::{self, CONVERSATIONS};
use crate::store::{self, ASIDE, OWN_FOLDER, alias, base};
use crate::text::encoding::{self, readable};
use crate::text::phrase::Phrase;
use crate::text::visible::{counted, some_of};
use crate::transaction::{self, OperationKind, Transaction};

const STILL_ON_THE_REMOTE: &str = "the git remote still holds all that was pushed: the next `mem sync` \
    takes it out of its files. To clear the \
    remote's history too, replace the remote repository with an empty one, and sync again";
const SENT: &str = "Each other machine carries this purge out when it syncs";
const NOT_SENT: &str = "These words look like a secret, so not even their hash is sent; run the same \
    purge on each other machine that may hold them";

/// The result of a purge.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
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

/// What the owner of this machine has said to the purges of others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consent {
    Given,
    Refused,
    Unasked,
}

impl Purged {
    /// Returns the files that held the text, apart from mem's own bookkeeping.
    pub(crate) fn files(&self) -> impl Iterator<Item = &String> {
        let is_derived = |path: &str| path == store::INDEX && self.facts == 0;
        self.paths.iter().filter(move |path| !path.starts_with(OWN_FOLDER) && !is_derived(path))
    }

    pub(crate) fn summary(&self) -> String {
        let (facts, turns) = (counted(self.facts, "fact"), counted(self.turns, "turn"));
        let files = some_of(&Vec::from_iter(self.files()), 5);
        match self.facts + self.turns {
            0 => format!("its words in {files}"),
            _ => format!("{facts} and {turns} in {files}"),
        }
    }
}

pub(crate) fn purge(agent: &Agent, text: &str) -> Result<Outcome<Purged>> {
    let order = PurgeOrder::given(phrase(text)?, agent.clock().now());
    let mut outcome = transaction::run(agent, OperationKind::Purge, |transaction| {
        purge_now(transaction, text, &order)
    })?
    .outcome;
    // Git's objects cannot be searched, so all go. A sync may be waiting for the agent's lock,
    // so this comes after that is given up.
    let git_data = agent.root.git_data(agent.writable_name()?);
    if let Err(error) = git_data.clear() {
        let message = format!("the local git data may hold it still: {error}; {}", error.hint());
        outcome.warnings.push(Warning::new(WarningKind::Unreached, agent.redact(&message)));
        outcome.value.unreached.push(agent.redact(&git_data.path().to_string_lossy()));
    }
    Ok(outcome)
}

pub(crate) fn rehearse_purge(agent: &Agent, text: &str) -> Result<Outcome<Purged>> {
    let order = PurgeOrder::given(phrase(text)?, agent.clock().now());
    Ok(transaction::rehearse(agent, OperationKind::Purge, |transaction| {
        purge_now(transaction, text, &order)
    })?
    .outcome)
}

/// Carries out the purges that were ordered on other machines and are new here. `record_of`
/// gives those purges, and the record by which to tell what was stated since.
pub(crate) fn take_purges(
    agent: &Agent,
    record_of: impl Fn(&Transaction<'_>) -> Result<(Removals, Removals)>,
    consent: Consent,
) -> Result<Outcome<Purged>> {
    let changed = transaction::run(agent, OperationKind::RemotePurge, |transaction| {
        let (purges, record) = record_of(transaction)?;
        let (view, mut finder) = (&transaction.snapshot.view, PhraseFinder::of(&purges));
        let listed = [view.list("", "", &|_| true)?, view.list(OWN_FOLDER, "", &|_| true)?];
        let paths = listed.iter().flat_map(|listing| &listing.files).map(|file| &file.path);
        for path in
            paths.filter(|path| layout::stem(path).is_some() || path.ends_with(layout::TRANSCRIPT))
        {
            view.read_text(path).ok().flatten().inspect(|file| finder.look_in(path, file));
        }
        let mut result = Purged::default();
        let orders = finder.orders(&record, agent.clock().now());
        for (words, order) in orders.filter(|_| consent != Consent::Refused) {
            result = purge_in(transaction, &words, &order, result)?.result;
        }
        if consent == Consent::Unasked && result.files().next().is_some() {
            return Err(Error::new(
                ErrorKind::Unconfirmed,
                format!("the remote's memory had a purge that would destroy {}", result.summary()),
                "nothing was changed; sync with --yes to destroy that here too, or with --keep to keep it and send it",
            ));
        }
        if result.removed > 0 {
            transaction.reason.push_str(", as a purge on another machine ordered");
        }
        let mut own = Removals::clone(&*transaction.removals()?);
        own.join(&purges);
        transaction.set_removals(&own);
        Ok(result)
    })?;
    Ok(changed.outcome)
}

/// Returns the live and archived facts that a purge of `text` would destroy.
#[cfg(feature = "dashboard")]
pub(crate) fn facts_to_purge(agent: &Agent, text: &str) -> Result<Vec<snapshot::Fact>> {
    let phrase = phrase(text)?;
    let found = snapshot::read(agent, |snapshot| {
        let (mut transaction, mut facts) =
            (Transaction::new(snapshot, OperationKind::Purge), Vec::new());
        for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
            let path = &file.info.path;
            // A purge passes over such a file too, and reports it as unreached.
            let Ok(open_file) = transaction.open(path) else { continue };
            let document = open_file.document();
            let blocks = document.facts().map(|(at, _)| at);
            let blocks = blocks.filter(|at| scrub::holds(&phrase, path, document, *at)).collect();
            facts.extend(transaction.facts_at(path, &blocks)?);
        }
        Ok(facts)
    })?;
    Ok(found.value)
}

fn phrase(text: &str) -> Result<Phrase> {
    Phrase::new(text).ok_or_else(|| {
        Error::usage(
            "the text to purge is empty or too long",
            "give a name, a value or a few words",
        )
    })
}

/// Carries out a purge that is ordered here, and records it for imports and other machines.
fn purge_now(
    transaction: &mut Transaction<'_>,
    text: &str,
    order: &PurgeOrder<'_>,
) -> Result<Purged> {
    let snapshot = transaction.snapshot;
    let Purge { result, aliases, is_in_a_turn, .. } =
        purge_in(transaction, text, order, Purged::default())?;
    // A guess can be tried against a hash, so a secret leaves none. It never travelled either.
    let is_secret = !snapshot.agent.guard.scan(text).is_empty()
        || transaction.changed().any(|open_file| {
            let before = open_file.before.as_ref().map_or("", |file| &file.text);
            let mut values =
                open_file.secrets_before.iter().map(|found| &before[found.span.clone()]);
            values.any(|value| order.phrase.is_in(value) || text.contains(value))
        });
    let travels = is_in_a_turn || !is_secret;
    if result.removed > 0 || snapshot.is_synced() {
        let words = aliases.iter().map(String::as_str).chain(travels.then_some(text));
        transaction
            .events
            .extend(words.map(|words| (EventKind::Purged, RemovalKey::of_phrase(words))));
    }
    let message = "purge cannot reach remotes, backups, copies that editors keep, other agents, or what a model was already sent";
    snapshot.warn(Warning::new(WarningKind::OutOfReach, message));
    if snapshot.is_synced() {
        let others = if travels { SENT } else { NOT_SENT };
        snapshot.warn_verbatim(Warning::new(
            WarningKind::Remote,
            format!("{STILL_ON_THE_REMOTE}. {others}"),
        ));
    }
    Ok(result)
}

/// Adds to `result` what it destroys.
fn purge_in<'a>(
    transaction: &mut Transaction<'_>,
    text: &str,
    order: &'a PurgeOrder<'a>,
    result: Purged,
) -> Result<Purge<'a>> {
    let (snapshot, phrase) = (transaction.snapshot, &order.phrase);
    // A conversation whose id is the text goes whole, even if only an alias of that is on disk.
    let keys = alias::Keys::read(&snapshot.view).inspect_err(|error| {
        let message =
            format!("{error}, so no aliased conversation is found by its id; {}", error.hint());
        snapshot.warn(Warning::new(WarningKind::Alias, message));
    });
    let aliases = keys.unwrap_or_default().aliases(text.trim());
    let mut purge = Purge { order, phrase, result, aliases: aliases.clone(), is_in_a_turn: false };
    let is_named = |id: &str| phrase.is_in(id) || aliases.iter().any(|alias| alias == id);
    let everything = snapshot.view.list("", "", &|_| true)?;
    let mut unreached: Vec<String> =
        everything.skipped.iter().map(|(path, _)| path.clone()).collect();
    for path in everything.files.iter().map(|file| &file.path).filter(|path| order.reaches(path)) {
        let conversation =
            Some(given_name(path)).filter(|id| path.starts_with(&format!("{CONVERSATIONS}/{id}/")));
        let reached = if conversation.is_some() && path.ends_with(layout::TRANSCRIPT) {
            purge.transcript(transaction, path, conversation.is_some_and(is_named))
        } else if conversation.is_some_and(is_named) {
            if !matches!(snapshot.view.read_text(path), Ok(Some(file)) if order.spares_state(&file.text))
            {
                purge.count(path, 0, 0, 1);
                transaction.erasures.insert(path.clone(), None);
            }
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
    purge.transcript(transaction, PROPOSALS, false)?;
    purge.result.records += std::mem::replace(&mut purge.result.turns, turns) - turns;
    let holds =
        |line: &[u8]| TranscriptLine::of(line).texts().iter().any(|text| phrase.is_in(text));
    let is_aliased = |entry: &Entry| {
        aliases.iter().any(|alias| entry.patches.iter().any(|patch| patch.path.contains(alias)))
    };
    let entries = transaction.rewrite_history(
        |entry| !is_aliased(entry) && scrub::entry(phrase, entry),
        |line| !holds(line),
    )?;
    purge.count(PATH, 0, 0, entries);

    let result = &mut purge.result;
    result.unreached = unreached
        .iter()
        .map(|path| snapshot.scanner.redact_path(&phrase.replaced(path, FILLER)))
        .collect();
    result.paths = result.paths.iter().map(|path| snapshot.scanner.redact_path(path)).collect();
    if !result.unreached.is_empty() {
        let message = format!(
            "not mem's own or not readable, so look at these yourself: {}",
            some_of(&result.unreached, 8)
        );
        snapshot.warn(Warning::new(WarningKind::Unreached, message));
    }
    if result.removed > 0 {
        transaction.reason = format!(
            "destroyed {} facts, {} turns and {} records",
            result.facts, result.turns, result.records
        );
    }
    Ok(purge)
}

/// Dates the purge after something that it takes, so that no other machine spares that as later.
fn come_after(transaction: &mut Transaction<'_>, time: i64) {
    if time < (transaction.snapshot.agent.clock().now() + CLOCK_DRIFT).timestamp_millis() {
        transaction.not_before = transaction.not_before.max(time);
    }
}

struct Purge<'a> {
    order: &'a PurgeOrder<'a>,
    phrase: &'a Phrase,
    result: Purged,
    /// The names that the text would have as a conversation's id.
    aliases: Vec<String>,
    is_in_a_turn: bool,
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
        let record = transaction.removals().unwrap_or_default();
        let open_file = transaction.open(path)?;
        let Some(Scrubbed { text, facts, others }) =
            self.order.document(path, open_file.document())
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
        let going = open_file
            .document()
            .gists()
            .filter(|(at, _)| scrub::holds(self.phrase, path, open_file.document(), *at));
        let stated = going.filter_map(|(_, gist)| record.last_stated(gist)).max();
        open_file.set_text(text);
        if facts > 0 && layout::is_archived(path) && open_file.document().facts().next().is_none() {
            open_file.set(None);
        }
        stated.into_iter().for_each(|time| come_after(transaction, time));
        Ok(())
    }

    fn transcript(
        &mut self,
        transaction: &mut Transaction<'_>,
        path: &str,
        goes_whole: bool,
    ) -> Result<()> {
        let records = match transaction.erasures.get(path) {
            Some(rest) => TranscriptFile::of(rest.clone().unwrap_or_default()),
            None => TranscriptFile::read(&transaction.snapshot.view, path)?,
        };
        let (gone, kept): (Vec<_>, Vec<_>) =
            records.iter().partition(|turn| self.order.takes_turn(turn, goes_whole));
        gone.iter()
            .filter_map(TranscriptLine::time)
            .for_each(|time| come_after(transaction, time.timestamp_millis()));
        self.is_in_a_turn |= !goes_whole && !gone.is_empty();
        self.count(path, 0, gone.len(), 0);
        if !gone.is_empty() || (goes_whole && kept.is_empty()) {
            let bytes: Vec<u8> = kept.iter().flat_map(|record| record.line).copied().collect();
            transaction.erasures.insert(path.to_owned(), (!bytes.is_empty()).then_some(bytes));
        }
        Ok(())
    }

    /// Renames the topics whose names hold the phrase.
    fn names(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        let named = transaction.snapshot.topic_names()?.into_iter();
        for old in named.filter(|topic| *topic != layout::INDEX_TOPIC && self.phrase.is_in(topic)) {
            let path = transaction.snapshot.live_path(old);
            if transaction
                .open(&path)
                .is_ok_and(|open_file| self.order.spares_name(&path, open_file.document()))
            {
                continue;
            }
            let (stem, taken) = (self.phrase.replaced(old, FILLER), transaction.topic_names()?);
            let numbered = (1..)
                .map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
            let new = numbered
                .into_iter()
                .find(|name| !taken.contains(name.as_str()))
                .unwrap_or_default();
            topic::rename(transaction, old, &new)?;
            self.count(&transaction.snapshot.live_path(old), 0, 0, 1);
            let message = format!(
                "a topic's name held the text, and it is now `{new}`; its other facts are kept"
            );
            transaction.snapshot.warn(Warning::new(WarningKind::Renamed, message));
        }
        Ok(())
    }

    /// Drops the copies in the base that hold the phrase. The commit makes new ones of the files
    /// that it changes; this is for those that cannot be read any more.
    fn base(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        for copy in transaction.snapshot.view.list(layout::BASE_FOLDER, "", &|_| true)?.files {
            let path = &copy.path[layout::BASE_FOLDER.len() + 1..];
            let holds = |text: String| {
                let document = snapshot::parse(path, text);
                let is_named =
                    self.phrase.is_in(given_name(path)) && !self.order.spares_name(path, &document);
                is_named || self.order.document(path, &document).is_some()
            };
            let content = base::copy_of(&transaction.snapshot.view, path);
            if content.map_or(true, |text| text.is_some_and(holds)) {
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
