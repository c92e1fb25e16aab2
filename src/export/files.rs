//! The topics and the archive as records, redacted.

use foldhash::HashMap;

use crate::document::{Document, Statement};
use crate::error::Result;
use crate::import::records::{FactRecord, Record, Shape, TopicRecord};
use crate::snapshot::{self, Fact, FileFacts, Snapshot, index};
use crate::store::{INDEX, layout};
use crate::text::encoding::readable;
use crate::text::lines;

/// Visits each live file and then each archive file, and after each one its facts.
pub(super) fn each_record(
    snapshot: &Snapshot<'_>,
    mut visit: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let live = snapshot.live()?;
    let index = live.get(INDEX).and_then(|file| redacted(snapshot, file)).unwrap_or_default();
    let listed: HashMap<&str, &String> = index::links(&index)
        .filter_map(|(_, link)| Some((link.target.as_str(), link.description.as_ref()?)))
        .collect();
    let archive = snapshot.archive().files.iter().zip((0..).map(Some));
    for (file, in_archive) in live.topics().map(|file| (file, None)).chain(archive) {
        let (head, document) = (&file.info, redacted(snapshot, file).unwrap_or_default());
        let archived = layout::is_archived(&head.path);
        let reason = head.reason.clone().filter(|_| archived);
        let typed = listed.get(head.path.as_str()).filter(|_| !archived);
        visit(Record::Topic(TopicRecord {
            topic: file.topic().to_owned(),
            path: head.path.clone(),
            title: head.title.clone(),
            description: head.description.as_ref().or(typed.copied()).cloned(),
            front_matter: document
                .front_matter()
                .filter(|front| front.broken_at().is_none() || head.broken_front.is_some())
                .map(|front| lines::with_ending(&readable(front.fields()), "\n")),
            has_stub: head.has_stub,
            archived,
            reason: reason.clone(),
        }))?;
        let by_line: HashMap<usize, _> =
            document.facts().map(|(at, fact)| (document.blocks()[at].line, fact)).collect();
        for position in 0..head.facts {
            let fact = match in_archive {
                Some(number) => snapshot.archived_fact(number, position)?,
                None => file.fact(position),
            };
            let statement = by_line.get(&fact.line).copied();
            visit(Record::Fact(record_of(fact, statement, reason.clone())))?;
        }
    }
    Ok(())
}

/// Only the `statement` in the file tells what kind of block a fact is, and what else its comment
/// says.
fn record_of(fact: Fact, statement: Option<&Statement>, reason: Option<String>) -> FactRecord {
    let stamp = statement.map(|statement| &statement.wording.stamp);
    let intact = stamp.filter(|stamp| stamp.source == fact.source);
    FactRecord {
        id: fact.id,
        topic: fact.topic,
        key: fact.key,
        section: fact.section,
        lead_in: Some(fact.lead_in),
        text: fact.text,
        date: fact.date,
        // A last day that a fact has from its lead-in is not its own.
        until: stamp.map_or(fact.until, |stamp| stamp.until),
        source: fact.source,
        pinned: fact.pinned,
        done: fact.done,
        step: fact.step,
        archived: fact.archived,
        path: fact.path,
        line: fact.line,
        reason,
        form: statement.and_then(|statement| Shape::of(statement.form)),
        flags: intact.map(|stamp| stamp.unknown.clone()).unwrap_or_default(),
        asides: statement.map(|own| own.wording.asides.clone()).unwrap_or_default(),
    }
}

/// Reads the file that the facts are from, unless it has been edited since or its name is withheld.
fn redacted(snapshot: &Snapshot<'_>, file: &FileFacts) -> Option<Document> {
    let (path, hash) = (&file.info.path, file.info.hash);
    let text = snapshot.view.read_text(path).ok()?.filter(|file| file.hash() == hash)?.text;
    let is_clean = file.info.secrets.is_empty();
    Some(snapshot::parse(
        path,
        if is_clean { text } else { snapshot.scanner.redact_file(path, &text) },
    ))
}
