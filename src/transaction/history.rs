//! Making, reading and rewriting the entries of the history.

use std::ops::Range;

use super::policy::{CapRule, OperationKind};
use super::{Transaction, turn_edits};
use crate::document::Document;
use crate::error::{Result, Warning, WarningKind};
use crate::snapshot::{self, ArchiveReason, Scanner, Snapshot};
use crate::store::history::{Backwards, Entry, History, NOTHING, PATH};
use crate::store::{self, Patch, TextFile};
use crate::text::visible::counted;
use crate::text::{lines, names};

/// How many unchanged lines of a fact are kept on each side of a change to it.
const REST_LINES: usize = 40;

/// Returns the hand edits that are not recorded yet and then the entries, newest first, reading no
/// more than is taken. It warns if it passes over a damaged one.
pub(crate) fn newest_first<'s>(
    snapshot: &'s Snapshot<'s>,
    by_hand: Option<Entry>,
) -> Result<impl Iterator<Item = Result<Entry>> + 's> {
    let parse = |line: Vec<u8>| {
        let entry = serde_json::from_slice(&line).ok();
        if entry.is_none() {
            let message = format!(
                "{PATH} has damaged lines, which are passed over; `mem check` locates them"
            );
            snapshot.warn(Warning::new(WarningKind::History, message));
        }
        entry
    };
    let recorded = Backwards::of(&snapshot.view)?.filter_map(move |it| it.map(parse).transpose());
    Ok(by_hand.map(Ok).into_iter().chain(recorded))
}

/// Redacts the lines of an entry, and tells whether that changed any.
pub(crate) fn redact(scanner: &Scanner<'_>, entry: &mut Entry) -> bool {
    let mut is_changed = false;
    for patch in &mut entry.patches {
        if turn_edits::is_of_turns(patch) {
            is_changed |= turn_edits::redact(scanner, patch);
            continue;
        }
        for hunk in &mut patch.hunks {
            // A section's heading, which the entry lacks, may have overruled the topic's name.
            let is_named = patch.path == store::INDEX || !hunk.near.is_in_section();
            let path = if is_named { patch.path.as_str() } else { "" };
            for run in hunk.lines_mut().into_iter().filter(|run| !run.is_empty()) {
                let text = run.concat();
                let redacted = scanner.redact_file(path, &text);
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
pub(crate) fn patch(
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
                let document =
                    document.get_or_insert_with(|| snapshot::parse(path, text.to_owned()));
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
pub(crate) fn entry(
    transaction: &Transaction<'_>,
    history_length: u64,
    patches: Vec<Patch>,
) -> Entry {
    let agent = transaction.snapshot.agent;
    let (kind, at) = (transaction.kind.name(), agent.clock().now());
    let mut reason = transaction.reason.clone();
    if reason.is_empty() {
        reason.push_str("brought the index up to date");
    }
    let cause = |path| transaction.open_files.get(path)?.document().front_matter()?.text("reason");
    let causes = transaction.archived.iter().filter_map(cause);
    let capped = causes.filter(|cause| cause == ArchiveReason::Cap.name()).count();
    if capped > 0 && transaction.policy.caps == CapRule::WhereGrown {
        reason.push_str(&format!("; a hard cap made {}", counted(capped, "archive file")));
    }
    Entry {
        id: operation_id(history_length, &format!("{kind} {at}"), &patches),
        at,
        kind: kind.to_owned(),
        actor: agent.actor.clone(),
        caller: agent.caller.clone(),
        reason,
        undoes: transaction.undoes.clone(),
        patches,
    }
}

/// Returns the entry that says what retention took. It holds none of that.
pub(crate) fn retention(snapshot: &Snapshot<'_>, history_length: u64, reason: String) -> Entry {
    let (kind, at) = (OperationKind::Retention.name(), snapshot.agent.clock().now());
    Entry {
        id: operation_id(history_length, &format!("{kind} {at}"), &[]),
        at,
        kind: kind.to_owned(),
        actor: snapshot.agent.actor.clone(),
        caller: snapshot.agent.caller.clone(),
        reason,
        undoes: None,
        patches: Vec::new(),
    }
}

/// Returns an id that depends only on the operation and its place in the history, so that a
/// simulation with a fixed clock gives the same ids each time.
pub(crate) fn operation_id(history_length: u64, label: &str, patches: &[Patch]) -> String {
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
