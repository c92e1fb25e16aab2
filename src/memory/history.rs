//! The history as callers see it, and the making and rewriting of its entries.

use crate::error::WarningKind;
use crate::memory::OperationKind;
use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::screen::Screen;
use super::{Memory, Snapshot, Transaction, hand_edits, layout, page, turn_edits};
use crate::document::Document;
use crate::error::{ErrorKind, Outcome, Result, Warning};
use crate::store::history::{Entry, History, NOTHING, PATH};
use crate::store::{Patch, TextFile};
use crate::text::encoding::readable;
use crate::text::visible::counted;
use crate::text::{lines, names};

/// How many unchanged lines of a fact are kept on each side of a change to it.
const REST_LINES: usize = 40;

/// A part of the history.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Operations {
    /// The operations, newest first.
    pub operations: Vec<Operation>,
    /// Whether there are older ones than the limit let through.
    pub more: bool,
}

/// One change to memory.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Operation {
    /// What [`Memory::undo`] takes.
    pub id: String,
    /// When it was recorded.
    pub at: DateTime<Utc>,
    /// The command that made it, or `hand-edit`.
    pub kind: String,
    /// The door that it came through, or `hand`.
    pub actor: String,
    /// What it was for.
    pub reason: String,
    /// The operation that it reversed, if it is an undo.
    pub undoes: Option<String>,
    /// What it did to each file.
    pub changes: Vec<Change>,
}

/// The lines that an operation changed in one file, redacted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The file, relative to the agent's directory.
    pub path: String,
    /// The topic that the file belongs to.
    pub topic: Option<String>,
    /// The lines that went, blank ones aside.
    pub removed: Vec<String>,
    /// The lines that came, blank ones aside.
    pub added: Vec<String>,
}

impl Memory {
    /// Returns the last `limit` operations, or those that changed one topic. Hand edits that no
    /// transaction has recorded yet come first, under the id that they will get.
    pub fn history(&self, topic: Option<&str>, limit: usize) -> Result<Outcome<Operations>> {
        self.read(|snapshot| {
            // A topic that is gone has a history too.
            let topic = topic.map(|name| {
                match super::topics::existing(snapshot, name, &snapshot.topic_names()?) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {
                        super::topic_name::TopicName::new(&self.guard, name)
                            .map(|name| name.into_string())
                    }
                    found => found,
                }
            });
            let topic = topic.transpose()?;
            let is_in_topic = |patch: &Patch, topic: &str| {
                layout::topic_of(&patch.path).is_some_and(|own| names::same(own, topic))
            };
            let is_meant = |entry: &Entry| {
                topic
                    .as_ref()
                    .is_none_or(|topic| entry.patches.iter().any(|patch| is_in_topic(patch, topic)))
            };
            let history = History::read(&snapshot.view)?;
            let by_hand = hand_edits::pending(snapshot)?;
            let mut entries =
                by_hand.into_iter().chain(newest_first(snapshot, &history)).filter(is_meant);
            let operations = entries
                .by_ref()
                .take(limit)
                .map(|entry| Operation::of(&snapshot.screen, self, entry))
                .collect();
            Ok(Operations { operations, more: entries.next().is_some() })
        })
    }
}

impl Operation {
    pub(super) fn of(screen: &Screen<'_>, memory: &Memory, mut entry: Entry) -> Self {
        // The guard may have become stricter since the entry was made.
        redact(screen, &mut entry);
        let shown = |lines: &[String]| -> Vec<String> {
            let lines = lines.iter().filter(|line| !lines::is_blank(line));
            lines.map(|line| readable(lines::content(line)).into_owned()).collect()
        };
        let change = |patch: &Patch| {
            let path = screen.redact_path(&patch.path);
            Change {
                topic: layout::topic_of(&path).map(str::to_owned),
                path,
                removed: patch.hunks.iter().flat_map(|hunk| shown(&hunk.removed)).collect(),
                added: patch.hunks.iter().flat_map(|hunk| shown(&hunk.added)).collect(),
            }
        };
        let Entry { id, at, kind, actor, reason, undoes, patches } = entry;
        Self {
            id,
            at,
            kind,
            actor,
            reason: memory.redact(&reason),
            undoes,
            changes: patches.iter().map(change).collect(),
        }
    }
}

/// Returns the entries, newest first, and warns if it passes over a damaged one.
pub(super) fn newest_first<'h>(
    snapshot: &'h Snapshot<'_>,
    history: &'h History,
) -> impl Iterator<Item = Entry> + 'h {
    history.lines().rev().filter_map(|(_, entry)| {
        if entry.is_none() {
            let message = format!(
                "{PATH} has damaged lines, which are passed over; `mem check` locates them"
            );
            snapshot.warn(Warning::new(WarningKind::History, message));
        }
        entry
    })
}

/// Redacts the lines of an entry, and tells whether that changed any.
pub(super) fn redact(screen: &Screen<'_>, entry: &mut Entry) -> bool {
    let mut is_changed = false;
    for patch in &mut entry.patches {
        if turn_edits::is_of_turns(patch) {
            is_changed |= turn_edits::redact(screen, patch);
            continue;
        }
        for hunk in &mut patch.hunks {
            // A section's heading, which the entry lacks, may have overruled the topic's name.
            let is_named = patch.path == layout::INDEX || !hunk.near.is_in_section();
            let path = if is_named { patch.path.as_str() } else { "" };
            for run in hunk.lines_mut().into_iter().filter(|run| !run.is_empty()) {
                let text = run.concat();
                let redacted = screen.redact_file(path, &text);
                if redacted != text {
                    *run = lines::split(&redacted).map(str::to_owned).collect();
                    is_changed = true;
                }
            }
        }
    }
    is_changed
}

/// Returns the history's record of a change to one file.
pub(super) fn patch(
    path: &str,
    redacted: [Option<&TextFile>; 2],
    raw: [Option<&TextFile>; 2],
) -> Patch {
    let mut patch = Patch::aligned(path, redacted, raw);
    for (side, file) in
        redacted.into_iter().enumerate().filter(|_| redacted.iter().all(Option::is_some))
    {
        let text = file.map_or("", |file| &file.text);
        let all: Vec<&str> = lines::split(text).collect();
        // Nearly every change is of whole one-line items, which needs no parsing to tell.
        let is_edge = |at: usize| at == 0 || all.get(at).is_none_or(|line| line.starts_with("- "));
        let mut document = None;
        for hunk in &mut patch.hunks {
            let (start, length) = if side == 0 {
                (hunk.at.0, hunk.removed.len())
            } else {
                (hunk.at.1, hunk.added.len())
            };
            if !(is_edge(start) && is_edge(start + length)) {
                let document = document.get_or_insert_with(|| page::parse(path, text.to_owned()));
                let around = lines_of_fact(document, start).start
                    ..lines_of_fact(document, start + length).end;
                let rest = (around.start.max(start.saturating_sub(REST_LINES))..start)
                    .chain((start + length..around.end).take(REST_LINES));
                let rest: Vec<String> = rest
                    .map(|at| all[at].to_owned())
                    .filter(|line| !hunk.rest.contains(line))
                    .collect();
                hunk.rest.extend(rest);
            }
        }
    }
    patch
}

/// Returns the indexes of the lines of the fact that runs on across the start of line `index`, or
/// an empty range there if none does.
fn lines_of_fact(document: &Document, index: usize) -> Range<usize> {
    let above = document.blocks().partition_point(|block| block.line <= index).checked_sub(1);
    let range = |at: usize| {
        let first = document.blocks()[at].line - 1;
        first..first + lines::split(document.lines_of(at)).count()
    };
    let fact = above.filter(|at| document.blocks()[*at].statement().is_some());
    fact.map(range).filter(|lines| lines.contains(&index)).unwrap_or(index..index)
}

/// Returns the entry that records a transaction.
pub(super) fn entry(
    transaction: &Transaction<'_>,
    history_length: u64,
    patches: Vec<Patch>,
) -> Entry {
    let memory = transaction.snapshot.memory;
    let (kind, at) = (transaction.kind.name(), memory.clock().now());
    let mut reason = transaction.reason.clone();
    if reason.is_empty() {
        reason.push_str("brought the index up to date");
    }
    let cause = |path| transaction.pages.get(path)?.document().front_matter()?.text("reason");
    let causes = transaction.archived.iter().filter_map(cause);
    let capped = causes.filter(|cause| cause == super::Reason::Cap.name()).count();
    if capped > 0 && transaction.policy.caps == super::CapRule::WhereGrown {
        reason.push_str(&format!("; a hard cap made {}", counted(capped, "archive file")));
    }
    Entry {
        id: operation_id(history_length, &format!("{kind} {at}"), &patches),
        at,
        kind: kind.to_owned(),
        actor: memory.actor.clone(),
        reason,
        undoes: transaction.undoes.clone(),
        patches,
    }
}

/// Returns the entry that says what retention took. It holds none of that.
pub(super) fn retention(snapshot: &Snapshot<'_>, history_length: u64, reason: String) -> Entry {
    let (kind, at) = (OperationKind::Retention.name(), snapshot.memory.clock().now());
    Entry {
        id: operation_id(history_length, &format!("{kind} {at}"), &[]),
        at,
        kind: kind.to_owned(),
        actor: snapshot.memory.actor.clone(),
        reason,
        undoes: None,
        patches: Vec::new(),
    }
}

/// Returns an id that depends only on the operation and its place in the history, so that a
/// simulation with a fixed clock gives the same ids each time.
pub(super) fn operation_id(history_length: u64, label: &str, patches: &[Patch]) -> String {
    let length = history_length.to_string();
    let versions = patches.iter().flat_map(|patch| [&patch.before, &patch.after]).flatten();
    let parts = patches
        .iter()
        .map(|patch| patch.path.as_str())
        .chain(versions.map(|version| version.hash.as_str()));
    names::short_id(names::hash_parts(parts.chain([length.as_str(), label])))
}

impl Transaction<'_> {
    /// Changes past entries, and drops those for which `keep` says no. A damaged line stays if
    /// `keep_damaged` says so. Returns how many entries were changed or dropped.
    pub(crate) fn rewrite_history(
        &mut self,
        mut keep: impl FnMut(&mut Entry) -> bool,
        keep_damaged: impl Fn(&[u8]) -> bool,
    ) -> Result<usize> {
        let history = match self.erasures.get(PATH) {
            Some(rewritten) => History::of(rewritten.clone().unwrap_or_default()),
            None => History::read(&self.snapshot.view)?,
        };
        let (mut bytes, mut changed) = (Vec::new(), 0);
        for (line, entry) in history.lines() {
            let Some(old) = entry else {
                let stays = keep_damaged(line);
                changed += usize::from(!stays);
                bytes.extend(if stays { line } else { &[] });
                continue;
            };
            let mut new = old.clone();
            let stays = keep(&mut new);
            changed += usize::from(!stays || new != old);
            bytes.extend(if stays { new.line().into_bytes() } else { Vec::new() });
        }
        if changed > 0 {
            let bytes = if bytes.is_empty() { NOTHING.into() } else { bytes };
            self.erasures.insert(PATH.to_owned(), Some(bytes));
        }
        self.hand_edit =
            self.hand_edit.take().and_then(|mut entry| keep(&mut entry).then_some(entry));
        Ok(changed)
    }
}
