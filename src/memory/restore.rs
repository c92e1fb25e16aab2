//! Bringing a topic's facts back from the archive.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::page::Page;
use super::screen::{Screen, redact_span};
use super::{CapRule, Memory, Reason, Transaction};
use crate::document::{Body, Document, Wording};
use crate::error::{Outcome, Result, Warning};
use crate::text::visible::counted;
use crate::text::{lines, names};

/// The result of restoring a topic.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// The topic.
    pub topic: String,
    /// How many facts came back.
    pub restored: usize,
    /// How many stay archived because a live fact has their key or their text.
    pub skipped: usize,
}

impl Memory {
    /// Brings back what a cap or [`Self::archive`] moved, never over a live key or beside a live
    /// duplicate. Caps are not applied.
    pub fn restore(&self, topic: &str) -> Result<Outcome<Restored>> {
        let changed = self.change("restore", |transaction| {
            let topic = transaction.existing_topic(topic)?;
            let mut result = Restored { topic, restored: 0, skipped: 0 };
            // Newest first, so that of two values of one key the later comes back.
            for path in
                transaction.archives().remove(&result.topic).unwrap_or_default().iter().rev()
            {
                restore_file(transaction, path, &mut result)?;
            }
            let page = transaction.page(&transaction.snapshot.live_path(&result.topic))?;
            if page.is_changed() {
                page.edit(|document| {
                    document.remove(&document.find(|body| *body == Body::Stub).collect())
                })?;
            }
            if result.skipped > 0 {
                let message = format!(
                    "left in the archive, since a live fact has the same key or text: {}",
                    counted(result.skipped, "fact")
                );
                transaction.snapshot.warn(Warning::new("skipped", message));
            }
            transaction.caps = CapRule::Nowhere;
            transaction.moves_only = true;
            transaction.reason =
                format!("restored {} of {}", counted(result.restored, "fact"), result.topic);
            Ok(result)
        })?;
        Ok(changed.outcome)
    }
}

fn restore_file(
    transaction: &mut Transaction<'_>,
    path: &str,
    result: &mut Restored,
) -> Result<()> {
    let archive = transaction.page(path)?;
    let (older, head) =
        (archive.document().clone(), archive.with_text(original_head(archive.document())));
    let reason = older.front_matter().and_then(|front| front.text("reason"));
    // A file that a person put in the archive has no reason, and is as good as archived by hand.
    if reason.is_some_and(|reason| {
        ![Reason::Cap, Reason::Manual].iter().any(|ours| ours.name() == reason)
    }) {
        return Ok(());
    }
    let screen = &transaction.snapshot.screen;
    let live = transaction.page(&transaction.snapshot.live_path(&result.topic))?;
    let older = with_headings_of(live, screen, older);
    let blocked = blocked(live.document(), &older);
    let is_content = |body: &Body| !matches!(body, Body::FrontMatter | Body::Title(_) | Body::Stub);
    let held = older.with_headings(blocked.iter().copied());
    let coming: BTreeSet<usize> = older.find(is_content).filter(|at| !held.contains(at)).collect();
    result.skipped += blocked.len();
    result.restored += older.facts().count() - blocked.len();
    if !live.exists() {
        live.set(Some(head));
    } else if coming.is_empty() && !blocked.is_empty() {
        return Ok(());
    }
    live.edit(|document| document.with_older(&older, &coming).map(|joined| *document = joined))?;
    let archive = transaction.page(path)?;
    if blocked.is_empty() {
        archive.set(None);
        return Ok(());
    }
    archive.edit(|document| document.remove(&coming))
}

/// Returns an archive file with each heading that is the redacted copy of a live one spelled as
/// that is, so that the two count as one section.
fn with_headings_of(live: &Page, screen: &Screen<'_>, archive: Document) -> Document {
    let (document, findings) = (live.document(), live.findings(screen));
    let suspect = document
        .find(|body| matches!(body, Body::Section(_)))
        .filter(|at| live.is_suspect(screen, *at));
    let copy = |at: usize| {
        (
            redact_span(document.source(), findings, document.blocks()[at].span.clone()),
            document.lines_of(at),
        )
    };
    let copies: Vec<(String, &str)> = suspect.map(copy).collect();
    let original =
        |line| copies.iter().find(|(copy, _)| copy == line).map_or(line, |(_, original)| *original);
    if copies.is_empty() {
        archive
    } else {
        Document::parse(lines::split(archive.source()).map(original).collect())
    }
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

/// Returns the facts of an archive file that a live fact stands in the way of.
fn blocked(live: &Document, older: &Document) -> BTreeSet<usize> {
    let label = |document: &Document, at: usize, wording: &Wording| {
        Some((document.section_of(at).map(str::to_owned), names::fold(wording.key.as_deref()?)))
    };
    let content = |document: &Document, at: usize, wording: &Wording| {
        let key = wording.key.as_deref().map(names::fold);
        (document.section_of(at).map(str::to_owned), key, wording.essence())
    };
    let texts: HashSet<_> =
        live.facts().map(|(at, fact)| content(live, at, &fact.wording)).collect();
    let mut uses: HashMap<_, (usize, usize, bool)> = HashMap::default();
    for (document, is_live) in [(live, true), (older, false)] {
        for (at, fact) in document.facts() {
            if let Some(label) = label(document, at, &fact.wording) {
                let (in_live, in_archive, is_written) = uses.entry(label).or_default();
                *if is_live { in_live } else { in_archive } += 1;
                *is_written |= is_live && fact.wording.stamp.date.is_some();
            }
        }
    }
    let is_taken = |(section, key): (Option<String>, String)| {
        // A keyed write with no section would have replaced this fact, had it been live.
        let is_rewritten =
            uses.get(&(None, key.clone())).is_some_and(|(.., is_written)| *is_written);
        // A label that a person repeats, such as `Why`, is no key of any one fact.
        let is_held = |&(in_live, in_archive, is_written): &(usize, usize, bool)| {
            is_written || (in_live, in_archive) == (1, 1)
        };
        is_rewritten || uses.get(&(section, key)).is_some_and(is_held)
    };
    let is_blocked = |at: usize, wording: &Wording| {
        texts.contains(&content(older, at, wording))
            || label(older, at, wording).is_some_and(is_taken)
    };
    older.facts().filter(|(at, fact)| is_blocked(*at, &fact.wording)).map(|(at, _)| at).collect()
}
