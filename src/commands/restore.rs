//! Bringing a topic's facts back from the archive.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::Agent;
use crate::document::{Body, COPY_MARK, Document, Gist};
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::scanner::redact_span;
use crate::snapshot::{ArchiveReason, Scanner};
use crate::text::lines;
use crate::text::visible::counted;
use crate::transaction::{self, OpenFile, OperationKind, Transaction};

/// The result of restoring a topic.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restored {
    /// The topic.
    pub topic: String,
    /// How many facts came back.
    pub restored: usize,
    /// How many stay archived because a live fact has their key or their text.
    pub skipped: usize,
}

pub(crate) fn restore(agent: &Agent, topic: &str) -> Result<Outcome<Restored>> {
    let changed = transaction::run(agent, OperationKind::Restore, |transaction| {
        let topic = transaction.existing_topic(topic)?;
        let result = bring_back(transaction, topic)?;
        let open_file = transaction.open(&transaction.snapshot.live_path(&result.topic))?;
        if open_file.is_changed() {
            open_file.edit(|document| {
                document.remove(&document.find(|body| *body == Body::Stub).collect())
            })?;
        }
        if result.skipped > 0 {
            let message = format!(
                "left in the archive, since a live fact has the same key or text: {}",
                counted(result.skipped, "fact")
            );
            transaction.snapshot.warn(Warning::new(WarningKind::Skipped, message));
        }
        transaction.reason =
            format!("restored {} of {}", counted(result.restored, "fact"), result.topic);
        Ok(result)
    })?;
    Ok(changed.outcome)
}

/// Takes from each of a topic's archive files what may come back, and puts it all in the live file.
fn bring_back(transaction: &mut Transaction<'_>, topic: String) -> Result<Restored> {
    let (scanner, live_path) =
        (&transaction.snapshot.scanner, transaction.snapshot.live_path(&topic));
    let paths = transaction.archives_of(&topic);
    let mut result = Restored { topic, restored: 0, skipped: 0 };
    let live = transaction.open(&live_path)?;
    let mut present = LiveFacts::default();
    present.note_blocks(live, scanner, live.document(), live.document().find(|_| true));
    let (before, mut returning) = (live.document().facts().count(), Vec::new());
    // Newest first, so that of two values of one key the later comes back.
    for path in paths.iter().rev() {
        let archive = transaction.open(path)?;
        if !is_restorable(archive.document()) {
            continue;
        }
        let head = archive.with_text(original_head(archive.document()));
        let older = present.with_own_headings(archive.document());
        let blocked = present.blocked(&older);
        let is_content =
            |body: &Body| !matches!(body, Body::FrontMatter | Body::Title(_) | Body::Stub);
        let held = older.with_context(blocked.iter().copied());
        let is_mark = |at: usize| older.is_separator(at) || older.lines_of(at).trim() == COPY_MARK;
        let coming: BTreeSet<usize> =
            older.find(is_content).filter(|at| !held.contains(at) && !is_mark(*at)).collect();
        result.skipped += blocked.len();
        present.note_blocks(archive, scanner, &older, older.with_context(coming.iter().copied()));
        if blocked.is_empty() {
            archive.set(None);
        } else if coming.is_empty() {
            continue;
        } else {
            archive.edit(|document| document.remove(&coming))?;
        }
        let live = transaction.open(&live_path)?;
        if !live.exists() {
            live.set(Some(head));
        }
        returning.push((older, coming));
    }
    let live = transaction.open(&live_path)?;
    live.edit(|document| document.put_back(&returning))?;
    result.restored = live.document().facts().count() - before;
    Ok(result)
}

/// A file that a person put in the archive has no reason, and is as good as archived by hand.
fn is_restorable(archive: &Document) -> bool {
    let reason = archive.front_matter().and_then(|front| front.text("reason"));
    reason.is_none_or(|reason| {
        [ArchiveReason::Cap, ArchiveReason::Manual].iter().any(|ours| ours.name() == reason)
    })
}

/// Returns the front matter and title that the topic had when its file went to the archive.
fn original_head(archive: &Document) -> String {
    let ending = lines::ending(archive.source());
    let fields = archive.front_matter().map_or("", |front| front.fields());
    let mut ours = ["reason:", "archived:"].into_iter();
    let fields: String = lines::split(fields)
        .skip_while(|line| ours.next().is_some_and(|name| line.starts_with(name)))
        .collect();
    let front = if fields.is_empty() { fields } else { format!("---{ending}{fields}---{ending}") };
    front + archive.title().map_or("", |at| archive.lines_of(at))
}

/// What the live file holds, with all that has come back so far.
#[derive(Default)]
struct LiveFacts {
    /// Each fact, with its number if it is a step: two steps may say the same.
    facts: HashSet<(Gist, Option<u32>)>,
    /// How many facts have each key, and whether one of them was written with a date.
    keys: HashMap<Gist, (usize, bool)>,
    /// The lines of headings and lead-ins that hold a suspect value, by their redacted copies.
    originals: HashMap<String, String>,
}

impl LiveFacts {
    /// Takes in blocks of a `document`, which is the file's but for the spelling of its headings.
    fn note_blocks(
        &mut self,
        open_file: &OpenFile,
        scanner: &Scanner<'_>,
        document: &Document,
        blocks: impl IntoIterator<Item = usize>,
    ) {
        let own = open_file.document();
        for at in blocks {
            if let Some((gist, fact)) = document.gist(at).zip(document.reading(at)) {
                self.facts.insert((gist, fact.wording.step));
                if let Some(key) = gist.of_key() {
                    let (count, is_written) = self.keys.entry(key).or_default();
                    *count += 1;
                    *is_written |= fact.wording.stamp.date.is_some();
                }
            }
            if let Some(block) = own.blocks().get(at)
                && open_file.is_suspect(scanner, at)
                && (matches!(block.body, Body::Section(_)) || own.is_lead_in(at))
            {
                let copy =
                    redact_span(own.source(), open_file.findings(scanner), block.span.clone());
                for (copy, line) in lines::split(&copy).zip(lines::split(own.lines_of(at))) {
                    self.originals.entry(copy.to_owned()).or_insert_with(|| line.to_owned());
                }
            }
        }
    }

    /// Returns an archive file with each line that is the redacted copy of a live one spelled as
    /// that is, so that the two count as one section or lead-in.
    fn with_own_headings(&self, archive: &Document) -> Document {
        if self.originals.is_empty() {
            return archive.clone();
        }
        let lines = lines::split(archive.source());
        Document::parse(
            lines.map(|line| self.originals.get(line).map_or(line, String::as_str)).collect(),
        )
    }

    /// Returns the facts of an archive file that a live fact stands in the way of. A lead-in comes
    /// or stays with its facts.
    fn blocked(&self, older: &Document) -> BTreeSet<usize> {
        let mut in_archive: HashMap<Gist, usize> = HashMap::default();
        for key in older.gists().filter_map(|(_, gist)| gist.of_key()) {
            *in_archive.entry(key).or_default() += 1;
        }
        let is_taken = |key: Gist| {
            // A keyed write with no section would have replaced this fact, had it been live.
            let is_rewritten =
                self.keys.get(&key.anywhere()).is_some_and(|(_, is_written)| *is_written);
            // A label that a person repeats, such as `Why`, is no key of any one fact.
            let is_held = |&(in_live, is_written): &(usize, bool)| {
                is_written || (in_live, in_archive[&key]) == (1, 1)
            };
            is_rewritten || self.keys.get(&key).is_some_and(is_held)
        };
        let is_blocked = |&(at, gist): &(usize, Gist)| {
            let step = older.reading(at).and_then(|fact| fact.wording.step);
            let is_repeat = self.facts.contains(&(gist, step));
            !older.is_lead_in(at) && (is_repeat || gist.of_key().is_some_and(is_taken))
        };
        older.gists().filter(is_blocked).map(|(at, _)| at).collect()
    }
}
