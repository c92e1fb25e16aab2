//! One pass over all of an agent's files for one phrase.

use std::collections::BTreeSet;

use super::named::NamedLines;
use super::order::{CLOCK_DRIFT, PurgeOrder};
use super::report::{Doomed, NearMatch, Purged};
use super::scrub::{self, FILLER, Scrubbed, given_name};
use crate::agent::model_state::PROPOSALS;
use crate::commands::topic;
use crate::document::{Body, STUB_MARK};
use crate::error::{Result, Warning, WarningKind};
use crate::snapshot::scanner::redact_span;
use crate::snapshot::{self, TranscriptFile, TranscriptLine};
use crate::store::history::{Entry, PATH};
use crate::store::layout::{self, CONVERSATIONS};
use crate::store::{ASIDE, INDEX, OWN_FOLDER, alias, base};
use crate::text::encoding::{self, readable};
use crate::text::lines;
use crate::text::phrase::Phrase;
use crate::text::visible::{counted, some_of};
use crate::transaction::Transaction;

/// Adds to `result` what it destroys.
pub(super) fn purge_in<'a>(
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
    let everything = snapshot.view.list("", "", &|_| true)?;
    let mut aliases = keys.unwrap_or_default().aliases(text.trim());
    // The turns of an aliased conversation have its id, unless that is a secret.
    for path in
        everything.files.iter().map(|file| &file.path).filter(|it| it.ends_with(layout::TRANSCRIPT))
    {
        let name = given_name(path).to_owned();
        let is_named = |turns: TranscriptFile| {
            turns.iter().any(|it| it.field("/conversation").is_some_and(|id| phrase.is_in(id)))
        };
        if alias::is_alias(&name)
            && !aliases.contains(&name)
            && TranscriptFile::read(&snapshot.view, path).is_ok_and(is_named)
        {
            aliases.push(name);
        }
    }
    let mut topics = BTreeSet::new();
    for path in snapshot.live_listing()?.files.iter().map(|file| &file.path) {
        if transaction.open(path).is_ok_and(|file| scrub::is_named(phrase, path, file.document())) {
            topics.insert(given_name(path).to_owned());
        }
    }
    let mut purge = Purge {
        order,
        phrase,
        result,
        topics,
        aliases: aliases.clone(),
        is_in_a_turn: false,
        ids: BTreeSet::new(),
    };
    let is_named = |id: &str| phrase.is_in(id) || aliases.iter().any(|alias| alias == id);
    let mut unreached: Vec<String> =
        everything.skipped.iter().map(|(path, _)| path.clone()).collect();
    for path in everything.files.iter().map(|file| &file.path).filter(|path| order.reaches(path)) {
        let conversation =
            Some(given_name(path)).filter(|id| path.starts_with(&format!("{CONVERSATIONS}/{id}/")));
        let reached = if conversation.is_some() && path.ends_with(layout::TRANSCRIPT) {
            purge.transcript(transaction, path, conversation.is_some_and(is_named))
        } else if conversation.is_some_and(is_named) {
            let text =
                snapshot.view.read_text(path).ok().flatten().map(|it| it.text).unwrap_or_default();
            if !order.spares_state(&text) && !transaction.erasures.contains_key(path) {
                let text = snapshot.scanner.redact_file(path, &text);
                purge.list(
                    "state",
                    path,
                    text.split(layout::STATE_MARK).next().unwrap_or_default(),
                );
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
    let named = NamedLines::find(snapshot, phrase, &purge.topics)?;
    let mut earlier = BTreeSet::new();
    let entries = transaction.rewrite_history(
        |entry| {
            let before = wordings_in(entry);
            let stays = !is_aliased(entry) && scrub::entry(phrase, entry, |it| named.drop_from(it));
            earlier.extend(&before - &if stays { wordings_in(entry) } else { BTreeSet::new() });
            stays
        },
        |line| !holds(line),
    )?;
    purge.count(PATH, 0, 0, entries);
    let listed: BTreeSet<String> =
        purge.result.items.iter().flat_map(|it| it.text.lines().map(plain)).collect();
    // The head of an archive file is mem's own.
    let is_head =
        |line: &String| ["reason: ", "archived: "].iter().any(|field| line.starts_with(field));
    earlier.retain(|line| !is_head(line));
    // A fact that was moved out from under the name stays, though its time there is forgotten.
    let staying = transaction
        .live()?
        .files
        .iter()
        .flat_map(|file| file.facts())
        .flat_map(|it| it.text.lines().map(plain).collect::<Vec<_>>())
        .collect::<BTreeSet<_>>();
    earlier.retain(|line| {
        !staying.contains(line)
            && line.split_once("**: ").is_none_or(|(_, text)| !staying.contains(text))
    });
    let topics = transaction.topic_names()?;
    for topic in named.renamed_to.iter().filter(|topic| topics.contains(topic.as_str())) {
        let examples = vec![format!("the topic {topic} had that name before it was renamed")];
        purge.result.near.push(NearMatch { words: topic.clone(), count: 1, examples });
    }
    (&earlier - &listed)
        .iter()
        .for_each(|line| purge.list("history", PATH, &snapshot.scanner.redact_text(line)));

    let result = &mut purge.result;
    for path in unreached.iter().map(|path| snapshot.scanner.redact_path(path)) {
        result.unreached.extend((!result.unreached.contains(&path)).then_some(path));
    }
    result.items.iter_mut().for_each(|item| item.path = snapshot.scanner.redact_path(&item.path));
    result.paths = result.paths.iter().map(|path| snapshot.scanner.redact_path(path)).collect();
    if !result.unreached.is_empty() {
        let message = format!(
            "not mem's own or not readable, so look at these yourself: {}",
            some_of(&result.unreached, 8)
        );
        snapshot.warn(Warning::new(WarningKind::Unreached, message));
    }
    if result.removed > 0 {
        let counts = [(result.facts, "fact"), (result.turns, "turn"), (result.records, "record")];
        let [facts, turns, records] = counts.map(|(count, noun)| counted(count, noun));
        transaction.reason = format!("destroyed {facts}, {turns} and {records}");
    }
    Ok(purge)
}

/// Returns the words of the lines that an entry has of topics and states.
fn wordings_in(entry: &Entry) -> BTreeSet<String> {
    let patches =
        entry.patches.iter().filter(|it| layout::stem(&it.path).is_some() && it.path != INDEX);
    let lines =
        patches.flat_map(|it| &it.hunks).flat_map(|hunk| hunk.removed.iter().chain(&hunk.added));
    lines
        .filter(|line| !line.starts_with(['#', '<']) && !line.contains(STUB_MARK))
        .map(|line| plain(&readable(line)))
        .collect()
}

fn plain(line: &str) -> String {
    lines::unstamped(line).trim().trim_start_matches("- ").to_owned()
}

/// Dates the purge after something that it takes, so that no other machine spares that as later.
fn come_after(transaction: &mut Transaction<'_>, time: i64) {
    if time < (transaction.snapshot.agent.clock().now() + CLOCK_DRIFT).timestamp_millis() {
        transaction.not_before = transaction.not_before.max(time);
    }
}

pub(super) struct Purge<'a> {
    order: &'a PurgeOrder<'a>,
    phrase: &'a Phrase,
    pub result: Purged,
    /// The topics that are named for the phrase, and so go whole.
    topics: BTreeSet<String>,
    /// The ids of the facts that go.
    ids: BTreeSet<String>,
    /// The names that the text would have as a conversation's id.
    pub aliases: Vec<String>,
    pub is_in_a_turn: bool,
}

impl Purge<'_> {
    /// Notes something that goes, for a rehearsal to show. The text must be redacted.
    fn list(&mut self, kind: &'static str, path: &str, text: &str) {
        let text = Vec::from_iter(readable(text).lines().map(plain)).join("\n").trim().to_owned();
        if text.contains(char::is_alphanumeric) && !text.starts_with("<!--") {
            self.result.items.push(Doomed { kind, path: path.to_owned(), text });
        }
    }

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
        let scanner = &transaction.snapshot.scanner;
        let open_file = transaction.open(path)?;
        let (document, is_topic) = (open_file.document(), layout::topic_of(path).is_some());
        let goes_whole = is_topic && self.topics.contains(given_name(path));
        let scrubbed = open_file.exists().then(|| self.order.document(path, document, goes_whole));
        let Some(Scrubbed { text, blocks, facts }) = scrubbed.flatten() else { return Ok(()) };
        let counted = if is_topic { facts } else { 0 };
        self.count(path, counted, 0, (blocks.len() - counted).max(usize::from(counted == 0)));
        for at in blocks.iter().filter(|at| document.blocks()[**at].body != Body::Stub) {
            let block = &document.blocks()[*at];
            let kind = match block.statement() {
                _ if !is_topic => "state",
                Some(_) => "fact",
                // The head of an archive file is mem's own.
                None if layout::is_archived(path) && !self.phrase.is_in(document.lines_of(*at)) => {
                    continue;
                }
                None => "line",
            };
            self.list(
                kind,
                path,
                &redact_span(document.source(), open_file.findings(scanner), block.span.clone()),
            );
        }
        if let Some(file) = open_file.file_facts(scanner).filter(|_| is_topic) {
            let positions = blocks.iter().filter_map(|at| open_file.fact_position(*at));
            self.ids.extend(positions.map(|position| file.fact(position).id));
        }
        let gists = blocks.iter().filter_map(|at| document.gist(*at));
        let stated = gists.filter_map(|gist| record.last_stated(gist)).max();
        open_file.set(text.map(|text| open_file.with_text(text)));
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
        let is_about_what_goes = |line: &TranscriptLine<'_>| {
            path == PROPOSALS
                && (line.field("/operation/topic").is_some_and(|it| self.topics.contains(it))
                    || ["id", "by", "ids/0", "ids/1"]
                        .iter()
                        .filter_map(|it| line.field(&format!("/operation/{it}")))
                        .any(|id| self.ids.contains(id)))
        };
        let (gone, kept): (Vec<_>, Vec<_>) = records
            .iter()
            .partition(|turn| self.order.takes_turn(turn, goes_whole || is_about_what_goes(turn)));
        gone.iter()
            .filter_map(TranscriptLine::time)
            .for_each(|time| come_after(transaction, time.timestamp_millis()));
        for line in &gone {
            let (kind, text) =
                match (line.field("/role"), line.field("/text"), line.field("/operation/text")) {
                    (Some(role), Some(text), _) => ("turn", format!("{role}: {text}")),
                    (.., Some(text)) => ("proposal", text.to_owned()),
                    _ if path == PROPOSALS => (
                        "proposal",
                        format!(
                            "A proposal to {} one of these facts",
                            line.field("/operation/op").unwrap_or("change")
                        ),
                    ),
                    _ => ("turn", line.texts().join(" ")),
                };
            self.list(kind, path, &transaction.snapshot.scanner.redact_text(&text));
        }
        self.is_in_a_turn |= !goes_whole && !gone.is_empty();
        self.count(path, 0, gone.len(), 0);
        if !gone.is_empty() || (goes_whole && kept.is_empty()) {
            let bytes: Vec<u8> = kept.iter().flat_map(|record| record.line).copied().collect();
            transaction.erasures.insert(path.to_owned(), (!bytes.is_empty()).then_some(bytes));
        }
        Ok(())
    }

    /// Renames the topics whose names hold the phrase and of which something stays, as it may after a
    /// purge on another machine.
    fn names(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        let named = transaction.snapshot.topic_names()?.into_iter();
        for old in named.filter(|topic| *topic != layout::INDEX_TOPIC && self.phrase.is_in(topic)) {
            let path = transaction.snapshot.live_path(old);
            let is_gone = transaction.open(&path).is_ok_and(|open_file| !open_file.exists());
            if is_gone && transaction.archives_of(old).is_empty() {
                continue;
            }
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
                is_named
                    || self
                        .order
                        .document(path, &document, self.topics.contains(given_name(path)))
                        .is_some()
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
